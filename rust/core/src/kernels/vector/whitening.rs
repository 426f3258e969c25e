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
        // Dividing by the largest entry of a column keeps its squares in range.
        let (mut largest, mut gains) = (vec![f64::MIN_POSITIVE; features], vec![0.0; features]);
        for row in factor.chunks(features) {
            largest.iter_mut().zip(row).for_each(|(most, value)| *most = most.max(value.abs()));
        }
        for row in factor.chunks(features) {
            for ((square, value), most) in gains.iter_mut().zip(row).zip(&largest) {
                *square += (value / most) * (value / most);
            }
        }
        gains.iter_mut().zip(largest).for_each(|(gain, most)| *gain = f64::sqrt(*gain) * most);
        Self { rows, gains }
    }

    /// Maps one panel, with `dots` for the arithmetic.
    pub fn apply(&self, panel: &[Line], into: &mut Panels, dots: impl Fn(Crossed<f64, LANES>)) {
        into.resize(panel.len());
        for (own, sums) in self.rows.chunks_exact(panel.len()).zip(into.chunks_mut(LANES)) {
            dots(Crossed { own, rows: sums.len(), others: panel, sums });
        }
    }
}
