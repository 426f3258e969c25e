//! Maps vectors so that their metric becomes Euclidean distance, and bounds the rounding error.
//!
//! Weights scale the axes, Mahalanobis distance whitens, and cosine distance is half the squared
//! distance between unit vectors. The filters then need to know only one metric.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::cosine::to_directions;
use super::fold::FusedProduct;
use super::formula::Formula;
use super::panel::{LANES, Line, Panels, pack};
use super::whitening::Whitening;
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
    pub fn of(metric: &Formula) -> Option<Self> {
        match metric {
            Formula::Minkowski { order: 2.0, .. } | Formula::Mahalanobis { .. } => {
                Some(Self::Length)
            }
            Formula::SquaredEuclidean { .. } => Some(Self::Square),
            Formula::Cosine { .. } => Some(Self::Cosine),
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
    whitening: Option<Arc<Whitening>>,
    /// Whether the centre is subtracted. Directions that point every way go without one.
    is_centred: bool,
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
    pub fn new(
        form: Form,
        weights: Option<&[f64]>,
        whitening: Option<Arc<Whitening>>,
        targets: &Matrix,
    ) -> Self {
        let features = targets.columns;
        let stretch =
            weights.map_or(vec![1.0; features], |all| all.iter().map(|w| w.sqrt()).collect());
        let count = (targets.rows / 64).clamp(targets.rows.min(5), MAX_SAMPLE);
        let mut panels = Panels::default();
        let rows = (0..count).map(|number| (2 * number + 1) * targets.rows / (2 * count));
        pack(targets, rows, 0..features, &mut panels);
        if form == Form::Cosine {
            panels.chunks_exact_mut(features).for_each(|panel| to_directions(panel, weights));
        }
        let (mut centre, mut typical_size, mut sample) = (vec![0.0; features], 0.0_f64, Vec::new());
        for (feature, centre) in centre.iter_mut().enumerate() {
            sample.clear();
            let values =
                (0..count).map(|row| panels[row / LANES * features + feature][row % LANES]);
            sample.extend(values.filter(|value| !value.is_nan()));
            sample.sort_unstable_by(f64::total_cmp);
            if let Some(&median) = sample.get(sample.len() / 2) {
                let quarter = sample.len() / 4;
                let gain = whitening.as_ref().map_or(stretch[feature], |own| own.gains[feature]);
                let spread = sample[sample.len() - 1 - quarter] - sample[quarter];
                typical_size = typical_size.max(spread * gain);
                *centre = if form == Form::Cosine { median * stretch[feature] } else { median };
            }
        }
        let is_centred = form != Form::Cosine || centre.iter().map(|c| c * c).sum::<f64>() > 0.5;
        let typical_size = if is_centred && typical_size.is_normal() { typical_size } else { 1.0 };
        Self { form, centre, stretch, whitening, is_centred, typical_size }
    }

    pub fn embed(&self, matrix: &Matrix, rows: Range<usize>, into: &mut Embedded) {
        let Embedded { panels, squares, errors, spare } = into;
        pack(matrix, rows, 0..matrix.columns, panels);
        squares.clear();
        errors.clear();
        for panel in panels.chunks_exact_mut(matrix.columns) {
            let (square, error) = dispatch!(simd::level(), simd => {
                let (square, error) = match self.form {
                    Form::Cosine => self.embed_directions(simd, panel),
                    _ => self.embed_positions(simd, panel, spare),
                };
                (square.simd_lt(1e300).select(square, f64x8::splat(simd, f64::NAN)).to_array(), error.to_array())
            });
            squares.push(square);
            errors.push(error);
        }
    }

    /// The relative error of a sum over the features.
    fn rounding(&self) -> f64 {
        (self.centre.len() + 4) as f64 * f64::EPSILON
    }

    /// Embeds a panel in place, and returns its squared lengths and errors.
    #[inline(always)]
    fn embed_positions<S: Simd>(
        &self,
        simd: S,
        panel: &mut [Line],
        spare: &mut Panels,
    ) -> (f64x8<S>, f64x8<S>) {
        let zero = f64x8::splat(simd, 0.0);
        let mut square = zero;
        for ((line, &centre), &stretch) in panel.iter_mut().zip(&self.centre).zip(&self.stretch) {
            let value = (f64x8::load_array(simd, *line) - centre) * stretch;
            square = value.mul_add(value, square);
            *line = value.to_array();
        }
        let Some(whitening) = &self.whitening else {
            return (square, square.sqrt() * (2.0 * f64::EPSILON));
        };
        whitening.apply(panel, spare, |panels| dispatch!(simd::level(), simd => panels.multiply(simd, FusedProduct, |sum, _, _| sum)));
        let (mut square, mut error) = (zero, zero);
        for ((line, &whitened), &gain) in panel.iter_mut().zip(spare.iter()).zip(&whitening.gains) {
            error += f64x8::load_array(simd, *line).abs() * (gain * self.rounding());
            let value = f64x8::load_array(simd, whitened);
            square = value.mul_add(value, square);
            *line = whitened;
        }
        (square, error)
    }

    /// The same for cosine distance. Values such as 288 ± 3 all point nearly one way, and only
    /// centring makes their differences large beside their lengths.
    #[inline(always)]
    fn embed_directions<S: Simd>(&self, simd: S, panel: &mut [Line]) -> (f64x8<S>, f64x8<S>) {
        let (mut length, mut square) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (line, &stretch) in panel.iter_mut().zip(&self.stretch) {
            let value = f64x8::load_array(simd, *line) * stretch;
            length = value.mul_add(value, length);
            *line = value.to_array();
        }
        let (shrink, share) = (length.sqrt().recip(), f64::from(self.is_centred));
        for (line, &centre) in panel.iter_mut().zip(&self.centre) {
            let value = f64x8::load_array(simd, *line) * shrink - centre * share;
            square = value.mul_add(value, square);
            *line = value.to_array();
        }
        // Exactly 1 keeps vectors at right angles at a distance of exactly 1.
        let square = if self.is_centred { square } else { f64x8::splat(simd, 1.0) };
        let is_usable = length.simd_gt(1e-280) & length.simd_lt(1e300);
        (
            is_usable.select(square, f64x8::splat(simd, f64::NAN)),
            f64x8::splat(simd, 2.0 * self.rounding()),
        )
    }
}
