//! A metric together with what is worked out once for a set of targets.

use super::additive::Additive;
use super::embedding::{Embedded, Embedding, Form};
use super::fold::Operands;
use super::median::{MAX_NETWORK_FEATURES, Network};
use super::metric::Metric;
use super::panel::{LANES, Line, Panels, block_len, pack};
use super::sketch::Sketch;
use crate::data::{Matrix, Values};
use crate::distance::blocks;
use crate::error::Result;
use crate::runtime::Run;

/// Longer vectors are never packed whole: their panels would outgrow the memory allowance.
const MAX_PANEL_FEATURES: usize = 1 << 15;
/// The memory for kept sketches. Targets beyond it are sketched again for each chunk of queries.
const KEPT_SKETCH_BYTES: usize = 32 << 20;

pub struct Space {
    pub(super) metric: Metric,
    pub(super) features: usize,
    pub(super) additive: Option<Additive>,
    pub(super) embedding: Option<Embedding>,
    pub(super) network: Option<Network>,
    /// The rows of the Mahalanobis transform.
    factor: Panels,
    /// One for each of the first blocks of targets.
    pub(super) sketches: Vec<Sketch>,
}

impl Space {
    /// `targets` has at least one feature, and only finite values.
    pub fn new(metric: Metric, targets: &Matrix) -> Self {
        let features = targets.columns;
        let form = Form::of(&metric).filter(|_| features <= MAX_PANEL_FEATURES);
        let mut factor = Panels::default();
        if let Metric::Mahalanobis { factor: values } = &metric {
            let matrix = Matrix { values: Values::F64(values), rows: features, columns: features };
            pack(&matrix, 0..features, 0..features, &mut factor);
        }
        Self {
            features,
            additive: Additive::of(&metric, features),
            embedding: form.map(|form| Embedding::new(form, &metric, targets)),
            network: match metric {
                Metric::KMedian { rank } if features <= MAX_NETWORK_FEATURES => {
                    Some(Network::new(features, rank))
                }
                _ => None,
            },
            factor,
            sketches: Vec::new(),
            metric,
        }
    }

    /// Does ahead of time the work that every search would repeat.
    pub fn prepare_search(&mut self, targets: &Matrix, run: &Run) -> Result<()> {
        let Some(embedding) = &self.embedding else { return Ok(()) };
        let kept =
            KEPT_SKETCH_BYTES / (self.sketch_block() * Sketch::bytes_per_vector(self.features));
        let rows = blocks(0..targets.rows.min(kept * self.sketch_block()), self.sketch_block());
        let mut sketches: Vec<_> = rows.clone().map(|_| Sketch::default()).collect();
        let cycles = self.sketch_block() as f64 * self.reference_cycles();
        run.each(
            run.threads_for(rows.len() as f64 * cycles),
            rows.len(),
            rows.zip(&mut sketches),
            |(rows, sketch), _| {
                sketch.draw(self, embedding, targets, rows, &mut Embedded::default());
                Ok(())
            },
        )?;
        self.sketches = sketches;
        Ok(())
    }

    pub(super) fn sketch_block(&self) -> usize {
        block_len(Sketch::bytes_per_vector(self.features))
    }

    /// The sum, if the reference can be evaluated a whole tile at a time.
    pub(super) fn direct(&self) -> Option<Additive> {
        self.additive.filter(|_| self.factor.is_empty() && self.features <= MAX_PANEL_FEATURES)
    }

    /// Applies the Mahalanobis transform to one panel, with `dots` for the arithmetic.
    pub(super) fn transform(&self, panel: &[Line], into: &mut Panels, dots: impl Fn(Operands)) {
        into.resize(self.features);
        for (own, sums) in self.factor.chunks_exact(self.features).zip(into.chunks_mut(LANES)) {
            dots(Operands::Crossed { own, rows: sums.len(), others: panel, sums });
        }
    }

    /// The rough cost in cycles of one pair of a tile of sums.
    pub(super) fn tile_cycles(&self) -> f64 {
        3.0 + self.features as f64 * self.additive.map_or(0.3, |additive| additive.term.cycles())
    }

    /// The rough cost in cycles of one pair on its own.
    pub(super) fn reference_cycles(&self) -> f64 {
        let per_feature = match self.metric {
            Metric::Mahalanobis { .. } => 1.5 + 0.3 * self.features as f64,
            Metric::KMedian { .. } => 6.0,
            _ => 1.5,
        };
        20.0 + self.tile_cycles() + per_feature * self.features as f64
    }

    /// The rough cost in cycles of one reference value, by the best route to a whole tile of them.
    pub(super) fn exact_cycles(&self) -> f64 {
        if self.direct().is_some() { self.tile_cycles() } else { self.reference_cycles() }
    }
}
