//! A metric together with what is worked out once for a set of targets.

use super::additive::Additive;
use super::embedding::{Embedding, Form};
use super::median::{MAX_NETWORK_FEATURES, Network};
use super::metric::Metric;
use super::panel::{LANES, Line, Panels, pack};
use super::product::Crossed;
use super::sketch::{Precision, Sketch};
use crate::data::{Matrix, Values};

/// Longer vectors are never packed whole: their panels would outgrow the memory allowance.
const MAX_PANEL_FEATURES: usize = 1 << 15;
const MIN_TARGETS_PER_KEPT_FOR_BYTES: usize = 200;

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
        let form = Form::of(&metric).filter(|_| targets.columns <= MAX_PANEL_FEATURES);
        let embedding = form.map(|form| Embedding::new(form, &metric, targets));
        Self { embedding, ..Self::without_targets(metric, targets.columns) }
    }

    /// A space that is quick to make.
    pub fn for_few_pairs(metric: Metric, targets: &Matrix) -> Self {
        match metric {
            // These have no tiles without an embedding.
            Metric::Cosine { .. } | Metric::Mahalanobis { .. } => Self::new(metric, targets),
            _ => Self::without_targets(metric, targets.columns),
        }
    }

    /// A space with none of the shortcuts that depend on the targets.
    pub fn without_targets(metric: Metric, features: usize) -> Self {
        let mut factor = Panels::default();
        if let Metric::Mahalanobis { factor: values } = &metric {
            let matrix = Matrix { values: Values::F64(values), rows: features, columns: features };
            pack(&matrix, 0..features, 0..features, &mut factor);
        }
        Self {
            features,
            additive: Additive::of(&metric, features),
            embedding: None,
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

    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    /// The precision of the filter for a search that keeps `k` of `targets`.
    pub(super) fn precision(&self, k: usize, targets: usize) -> Precision {
        // Bytes let several targets through for each one kept.
        let is_selective = k == usize::MAX || k <= targets / MIN_TARGETS_PER_KEPT_FOR_BYTES;
        self.sketches
            .first()
            .filter(|_| is_selective)
            .map_or(Precision::Short, |kept| kept.precision)
    }

    /// The sum, if the reference can be evaluated a whole tile at a time.
    pub(super) fn direct(&self) -> Option<Additive> {
        self.additive.filter(|_| self.factor.is_empty() && self.features <= MAX_PANEL_FEATURES)
    }

    /// Applies the Mahalanobis transform to one panel, with `dots` for the arithmetic.
    pub(super) fn transform(
        &self,
        panel: &[Line],
        into: &mut Panels,
        dots: impl Fn(Crossed<f64, LANES>),
    ) {
        into.resize(self.features);
        for (own, sums) in self.factor.chunks_exact(self.features).zip(into.chunks_mut(LANES)) {
            dots(Crossed { own, rows: sums.len(), others: panel, sums });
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
            _ => 0.8,
        };
        20.0 + self.tile_cycles() + per_feature * self.features as f64
    }

    /// The rough cost in cycles of one reference value, by the best route to a whole tile of them.
    pub(super) fn exact_cycles(&self) -> f64 {
        if self.direct().is_some() { self.tile_cycles() } else { self.reference_cycles() }
    }
}
