//! A metric together with what is worked out once for a set of targets.

use std::sync::Arc;

use super::additive::Additive;
use super::embedding::{Embedding, Form};
use super::formula::Formula;
use super::median::{MAX_NETWORK_FEATURES, Network};
use super::sketch::{Precision, Sketch};
use super::whitening::Whitening;
use crate::data::Matrix;

/// Longer vectors are never packed whole: their panels would outgrow the memory allowance.
pub const MAX_PANEL_FEATURES: usize = 1 << 15;
const MIN_TARGETS_PER_KEPT_FOR_BYTES: usize = 200;

/// `space` was made for `targets`, and `queries` has as many features.
pub struct Vectors<'a> {
    pub space: &'a Space,
    pub queries: Matrix<'a>,
    pub targets: Matrix<'a>,
}

pub struct Space {
    pub(super) metric: Formula,
    pub(super) features: usize,
    pub(super) additive: Option<Additive>,
    pub(super) embedding: Option<Embedding>,
    pub(super) network: Option<Network>,
    pub(super) whitening: Option<Arc<Whitening>>,
    /// One for each of the first blocks of targets.
    pub(super) sketches: Vec<Sketch>,
}

impl Space {
    /// `targets` has at least one feature, and only finite values.
    pub fn new(metric: Formula, targets: &Matrix) -> Self {
        let form = Form::of(&metric).filter(|_| targets.columns <= MAX_PANEL_FEATURES);
        let mut space = Self::without_targets(metric, targets.columns);
        let whitening = space.whitening.clone();
        space.embedding =
            form.map(|form| Embedding::new(form, space.metric.weights(), whitening, targets));
        space
    }

    /// A space with none of the shortcuts that depend on the targets.
    pub fn without_targets(metric: Formula, features: usize) -> Self {
        let whitening = match &metric {
            Formula::Mahalanobis { factor } => Some(Arc::new(Whitening::new(factor, features))),
            _ => None,
        };
        Self {
            features,
            additive: Additive::of(&metric, features),
            embedding: None,
            network: match metric {
                Formula::KMedian { rank } if features <= MAX_NETWORK_FEATURES => {
                    Some(Network::new(features, rank))
                }
                _ => None,
            },
            whitening,
            sketches: Vec::new(),
            metric,
        }
    }

    pub fn metric(&self) -> &Formula {
        &self.metric
    }

    /// The precision of the filter for a search that keeps `k` of `targets`.
    pub(super) fn precision(&self, k: usize, targets: usize) -> Precision {
        // Bytes are coarse, so several targets pass for each true neighbour. With a large `k`,
        // checking those costs more than bytes save.
        let is_selective = k == usize::MAX || k <= targets / MIN_TARGETS_PER_KEPT_FOR_BYTES;
        self.sketches
            .first()
            .filter(|_| is_selective)
            .map_or(Precision::Short, |kept| kept.precision)
    }

    /// Whether the reference can be evaluated a whole tile at a time.
    pub(super) fn has_exact_tiles(&self) -> bool {
        !matches!(self.metric, Formula::Mahalanobis { .. } | Formula::KMedian { .. })
            && self.features <= MAX_PANEL_FEATURES
    }

    /// The rough cost in cycles of one pair of a tile of sums.
    pub(super) fn tile_cycles(&self) -> f64 {
        3.0 + self.features as f64 * self.additive.map_or(0.3, |additive| additive.term.cycles())
    }

    /// The rough cost in cycles of one pair on its own.
    pub(super) fn reference_cycles(&self) -> f64 {
        let per_feature = match self.metric {
            Formula::Mahalanobis { .. } => 1.5 + 0.3 * self.features as f64,
            Formula::KMedian { .. } => 6.0,
            Formula::Cosine { .. } => 1.6,
            _ => 0.8,
        };
        20.0 + self.tile_cycles() + per_feature * self.features as f64
    }

    /// The rough cost in cycles of one reference value, by the best route to a whole tile of them.
    pub(super) fn exact_cycles(&self) -> f64 {
        if self.has_exact_tiles() { self.tile_cycles() } else { self.reference_cycles() }
    }
}
