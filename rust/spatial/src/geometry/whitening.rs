//! Mahalanobis distance as Euclidean distance between transformed points.
//!
//! The transform rounds, so the tree only finds candidates, within a bound on that error. They are
//! then measured from the original points, which ride along as further coordinates.
//!
//! The error grows with a point's distance from the centre. So that one outlier does not blunt
//! every search, it is recorded by *shell*: the binary exponent of the largest coordinate.

use patternkit_core::data::Matrix;

const CENTRE_SAMPLE: usize = 63;
pub const SHELLS: usize = 1 << 11;
/// An error is harmless in a distance that is this many times as large.
const OUTWEIGHS: f64 = (1 << 20) as f64;

pub struct Whitening {
    /// Row-major.
    factor: Vec<f64>,
    pub centre: Vec<f64>,
    /// For a query in each shell, the largest error of a point that can mislead it.
    pub errors: Vec<f64>,
}

pub fn shell_of(point: &[f64]) -> usize {
    point.iter().map(|value| (value.abs().to_bits() >> 52) as usize).max().unwrap_or(0)
}

impl Whitening {
    pub fn new(factor: Vec<f64>) -> Self {
        Self { factor, centre: Vec::new(), errors: vec![0.0; SHELLS] }
    }

    pub fn centre_on(&mut self, points: &Matrix) {
        let median = |axis| {
            let rows = (0..points.rows).step_by(points.rows / CENTRE_SAMPLE + 1);
            let mut sample: Vec<_> = rows.map(|row| points.get(row, axis)).collect();
            sample.sort_by(f64::total_cmp);
            sample.get(sample.len() / 2).copied().unwrap_or(0.0)
        };
        self.centre = (0..points.columns).map(median).collect();
    }

    /// Takes in the largest error among the points of each shell.
    pub fn record(&mut self, errors: &[f64]) {
        // A point two shells or more beyond a query is at least half its shell's radius from it.
        let is_harmful = |&(shell, &error): &(usize, &f64)| {
            4.0 * OUTWEIGHS * error > f64::from_bits((shell as u64) << 52) / 2.0
        };
        let harmful = errors.iter().enumerate().filter(is_harmful).map(|(_, &error)| error);
        let mut largest = harmful.fold(errors[0], f64::max);
        for (shell, own) in self.errors.iter_mut().enumerate() {
            largest = largest.max(errors[(shell + 1).min(SHELLS - 1)]);
            *own = largest;
        }
    }

    /// Transforms a point, and returns a bound on how far the result is from the true one.
    pub fn embed(&self, point: &[f64], into: &mut [f64]) -> f64 {
        let mut size = 0.0;
        for (own, row) in into.iter_mut().zip(self.factor.chunks_exact(point.len())) {
            *own = 0.0;
            for ((entry, value), centre) in row.iter().zip(point).zip(&self.centre) {
                let term = entry * (value - centre);
                *own += term;
                size += term.abs();
            }
        }
        if !size.is_finite() {
            into.fill(0.0);
            return f64::INFINITY;
        }
        size * (point.len() + 2) as f64 * f64::EPSILON
    }

    /// The sum above which one part in 2¹⁶ outweighs the errors of the transform and the reference.
    pub fn floor(&self, query: &[f64], query_error: f64) -> f64 {
        ((self.errors[shell_of(query)] + query_error) * OUTWEIGHS).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_the_transform_is_within_its_bound() {
        let whitening =
            Whitening { centre: vec![0.0; 2], ..Whitening::new(vec![3.0, -3.0, 1.0, 7.0]) };
        for step in 0..1000 {
            let (x, y): (i128, i128) = ((1 << 52) + 977 * step, (1 << 52) + 31 * step);
            let mut image = [0.0; 2];
            let bound = whitening.embed(&[x as f64, y as f64], &mut image);
            let off = [image[0] as i128 - 3 * (x - y), image[1] as i128 - (x + 7 * y)];
            assert!((off[0] as f64).hypot(off[1] as f64) <= bound);
        }
    }

    #[test]
    fn a_far_point_blunts_only_the_queries_that_it_can_mislead() {
        let (mut whitening, mut errors) = (Whitening::new(vec![1.0]), vec![0.0; SHELLS]);
        errors[shell_of(&[1e9])] = 1e-6;
        whitening.record(&errors);
        assert_eq!(whitening.floor(&[1.0], 0.0), 0.0);
        assert!(whitening.floor(&[1e9], 0.0) > 1.0);
        errors[shell_of(&[1e9])] = 1e6;
        whitening.record(&errors);
        assert!(whitening.floor(&[1.0], 0.0) > 1.0);
    }
}
