//! Mahalanobis distance as Euclidean distance between transformed points.
//!
//! The transform rounds, so the tree only finds candidates, within a bound on that error. They are
//! then measured from the original points.

use patternkit_core::data::Matrix;

use crate::tree::Tree;

const CENTRE_SAMPLE: usize = 63;

#[derive(Default)]
pub struct Whitening {
    /// Row-major.
    factor: Vec<f64>,
    centre: Vec<f64>,
    /// The original points, in the order of their ids.
    pub points: Vec<f64>,
    /// The largest error of a transformed point.
    error: f64,
    /// For leaves and for branches, whether all the originals beneath each page are one point.
    is_one_point: [Vec<bool>; 2],
}

impl Whitening {
    pub fn new(factor: Vec<f64>) -> Self {
        Self { factor, ..Self::default() }
    }

    pub fn adopt(&mut self, points: &Matrix) {
        points.read(0..points.rows, &mut self.points);
        let median = |axis| {
            let rows = (0..points.rows).step_by(points.rows / CENTRE_SAMPLE + 1);
            let mut sample: Vec<_> = rows.map(|row| points.get(row, axis)).collect();
            sample.sort_by(f64::total_cmp);
            sample.get(sample.len() / 2).copied().unwrap_or(0.0)
        };
        self.centre = (0..points.columns).map(median).collect();
    }

    pub fn survey(&mut self, tree: &Tree, error: f64) {
        self.error = error;
        self.is_one_point = [&tree.leaves, &tree.branches].map(|pages| vec![false; pages.count()]);
        for (level, pages) in tree.pages_by_level().into_iter().rev().enumerate().take(tree.height)
        {
            for page in pages {
                let first = self.point(tree.level(level).least[page]);
                let is_same = |&link: &i64| {
                    (level == 0 || self.is_one_point(level - 1, link as usize))
                        && self.point(tree.least_behind(level, link)) == first
                };
                let is_one_point = tree.level(level).page(page).links().iter().all(is_same);
                self.is_one_point[level.min(1)][page] = is_one_point;
            }
        }
    }

    pub fn is_one_point(&self, level: usize, page: usize) -> bool {
        self.is_one_point[level.min(1)][page]
    }

    pub fn point(&self, id: i64) -> &[f64] {
        &self.points[id as usize * self.centre.len()..][..self.centre.len()]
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
    pub fn floor(&self, query_error: f64) -> f64 {
        ((self.error + query_error) * f64::from(1 << 20)).powi(2)
    }
}
