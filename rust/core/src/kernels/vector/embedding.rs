//! Maps vectors so that their metric becomes Euclidean distance, and bounds the rounding error.
//!
//! Weights scale the axes, Mahalanobis distance whitens, and cosine distance is half the squared
//! distance between unit vectors. The filters then need to know only one metric.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::fold::FusedProduct;
use super::metric::Metric;
use super::panel::{LANES, Line, Panels, pack};
use super::space::Space;
use crate::data::Matrix;
use crate::runtime::simd;

/// The centre is the median of at most this many rows. A median keeps whole numbers whole.
const MAX_SAMPLE: usize = 31;

/// How a distance follows from the Euclidean distance `e` between embedded vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// e
    Length,
    /// e²
    Square,
    /// e²/2, for vectors of length 1
    Cosine,
}

impl Form {
    pub fn of(metric: &Metric) -> Option<Self> {
        match metric {
            Metric::Minkowski { order: 2.0, .. } | Metric::Mahalanobis { .. } => Some(Self::Length),
            Metric::SquaredEuclidean { .. } => Some(Self::Square),
            Metric::Cosine { .. } => Some(Self::Cosine),
            _ => None,
        }
    }

    /// The largest `e` whose distance can round to `limit`, which may have underflowed.
    pub fn embed_limit(self, limit: f64) -> f64 {
        match self {
            Self::Length => limit + f64::MIN_POSITIVE,
            Self::Square => (limit + f64::MIN_POSITIVE).sqrt(),
            Self::Cosine => (2.0 * limit + f64::MIN_POSITIVE).sqrt(),
        }
    }
}

pub struct Embedding {
    pub form: Form,
    /// Subtracting it keeps lengths small beside distances, which is what rounding depends on.
    centre: Vec<f64>,
    /// The factor for each feature: the root of its weight.
    stretch: Vec<f64>,
    /// For Mahalanobis distance, the length of each column of the transform.
    gains: Option<Vec<f64>>,
    /// The size of a typical embedded value.
    pub typical_size: f64,
}

/// Embedded vectors. Squares and errors have one line for each panel.
#[derive(Default)]
pub struct Embedded {
    pub panels: Panels,
    /// Squared lengths. NaN marks a vector whose embedding is unusable.
    pub squares: Vec<Line>,
    /// Bounds on how far rounding, here or in the reference, can move each vector.
    pub errors: Vec<Line>,
    spare: Panels,
}

impl Embedding {
    pub fn new(form: Form, metric: &Metric, targets: &Matrix) -> Self {
        let features = targets.columns;
        let stretch = metric
            .weights()
            .map_or(vec![1.0; features], |weights| weights.iter().map(|w| w.sqrt()).collect());
        let gains = match metric {
            Metric::Mahalanobis { factor } => Some(
                (0..features)
                    .map(|column| {
                        factor[column..]
                            .iter()
                            .step_by(features)
                            .fold(0.0, |length, &f| f.hypot(length))
                    })
                    .collect::<Vec<_>>(),
            ),
            _ => None,
        };
        let (mut centre, mut typical_size) = (vec![0.0; features], 0.0_f64);
        if form != Form::Cosine && targets.rows > 0 {
            let count = (targets.rows / 64).clamp(targets.rows.min(5), MAX_SAMPLE);
            let rows: Vec<_> =
                (0..count).map(|number| (2 * number + 1) * targets.rows / (2 * count)).collect();
            let mut sample = Vec::new();
            for (feature, centre) in centre.iter_mut().enumerate() {
                sample.clear();
                sample.extend(rows.iter().map(|&row| targets.get(row, feature)));
                sample.sort_unstable_by(f64::total_cmp);
                *centre = sample[count / 2];
                let gain = gains.as_ref().map_or(stretch[feature], |gains| gains[feature]);
                typical_size =
                    typical_size.max((sample[count - 1 - count / 4] - sample[count / 4]) * gain);
            }
        }
        let typical_size = if typical_size.is_normal() { typical_size } else { 1.0 };
        Self { form, centre, stretch, gains, typical_size }
    }

    pub fn embed(&self, space: &Space, matrix: &Matrix, rows: Range<usize>, into: &mut Embedded) {
        let Embedded { panels, squares, errors, spare } = into;
        pack(matrix, rows, 0..space.features, panels);
        squares.clear();
        errors.clear();
        for panel in panels.chunks_exact_mut(space.features) {
            let (square, error) =
                dispatch!(simd::level(), simd => self.embed_panel(simd, space, panel, spare));
            squares.push(square);
            errors.push(error);
        }
    }

    #[inline(always)]
    fn embed_panel<S: Simd>(
        &self,
        simd: S,
        space: &Space,
        panel: &mut [Line],
        spare: &mut Panels,
    ) -> (Line, Line) {
        let zero = f64x8::splat(simd, 0.0);
        let rounding = (space.features + 4) as f64 * f64::EPSILON;
        let mut square = zero;
        for ((line, &centre), &stretch) in panel.iter_mut().zip(&self.centre).zip(&self.stretch) {
            let value = (f64x8::load_array(simd, *line) - centre) * stretch;
            square = value.mul_add(value, square);
            *line = value.to_array();
        }
        let mut error = square.sqrt() * (2.0 * f64::EPSILON);
        if let Some(gains) = &self.gains {
            space.transform(panel, spare, |panels| dispatch!(simd::level(), simd => panels.multiply(simd, FusedProduct, |sum, _, _| sum)));
            (square, error) = (zero, zero);
            for ((line, &whitened), &gain) in panel.iter_mut().zip(spare.iter()).zip(gains) {
                error += f64x8::load_array(simd, *line).abs() * (gain * rounding);
                let value = f64x8::load_array(simd, whitened);
                square = value.mul_add(value, square);
                *line = whitened;
            }
        }
        let mut is_usable = square.simd_lt(1e300);
        if self.form == Form::Cosine {
            is_usable &= square.simd_gt(1e-280);
            let shrink = square.sqrt().recip();
            for line in panel {
                *line = (f64x8::load_array(simd, *line) * shrink).to_array();
            }
            (square, error) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, rounding));
        }
        (
            is_usable.select(square, f64x8::load_array(simd, [f64::NAN; LANES])).to_array(),
            error.to_array(),
        )
    }
}
