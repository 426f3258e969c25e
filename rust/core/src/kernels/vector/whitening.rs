//! The linear map under which Mahalanobis distance is Euclidean, applied to a panel at a time.

use super::panel::{LANES, Line, Panels, pack};
use super::product::Crossed;
use crate::data::{Matrix, Values};

pub struct Whitening {
    /// The rows of the map.
    rows: Panels,
    /// The length of each column: the most that it can magnify an error in that feature.
    pub gains: Vec<f64>,
}

impl Whitening {
    /// `factor` is square and row-major.
    pub fn new(factor: &[f64], features: usize) -> Self {
        let matrix = Matrix { values: Values::F64(factor), rows: features, columns: features };
        let mut rows = Panels::default();
        pack(&matrix, 0..features, 0..features, &mut rows);
        let gain = |at| factor[at..].iter().step_by(features).copied().fold(0.0, f64::hypot);
        Self { rows, gains: (0..features).map(gain).collect() }
    }

    /// Maps one panel, with `dots` for the arithmetic.
    pub fn apply(&self, panel: &[Line], into: &mut Panels, dots: impl Fn(Crossed<f64, LANES>)) {
        into.resize(panel.len());
        for (own, sums) in self.rows.chunks_exact(panel.len()).zip(into.chunks_mut(LANES)) {
            dots(Crossed { own, rows: sums.len(), others: panel, sums });
        }
    }
}
