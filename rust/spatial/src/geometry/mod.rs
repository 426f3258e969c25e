//! What the coordinates of a tree mean, and how far a query is from a page's entries.
//!
//! Searches compare *sums*: a metric before its final root, taken over the gaps between two boxes.
//! Sums only choose candidates. The distance that ranks them is the metric's reference evaluation.
//! Every geometry promises that of two sums that differ by one part in 2¹⁶, the larger belongs to
//! the larger distance, provided that it is above the probe's `floor`.

mod probe;
pub mod sphere;
mod sums;
mod whitening;

use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::{Additive, Metric, Space, Term};
use patternkit_core::runtime::Run;
pub use probe::Probe;
use whitening::Whitening;

use crate::tree::Tree;

/// Beyond these orders, powers are too inexact to prune with.
const PRUNABLE_ORDERS: std::ops::RangeInclusive<f64> = 1e-3..=1e4;
const TASK_ROWS: usize = 1 << 13;

pub struct Geometry {
    /// The number of coordinates of a point, as callers give it.
    pub(crate) dim: usize,
    space: Space,
    additive: Additive,
    /// One for each axis. `None` for the plain sum of squares.
    weights: Option<Vec<f64>>,
    /// How much a unit counts on each axis that distances depend on.
    pub(crate) scales: Vec<f64>,
    floor: f64,
    pub(crate) frame: Frame,
}

/// How the caller's coordinates become the tree's.
pub(crate) enum Frame {
    Unchanged,
    Whitened(Whitening),
    Sphere,
}

impl Geometry {
    /// `None` for a metric that bounding boxes cannot serve. `dim` is at least 1.
    pub fn new(metric: Metric, dim: usize) -> Option<Self> {
        let (order, frame) = match &metric {
            Metric::Minkowski { order, .. } => (*order, Frame::Unchanged),
            Metric::SquaredEuclidean { .. } => (2.0, Frame::Unchanged),
            Metric::Mahalanobis { factor } if factor.len() == dim * dim => {
                (2.0, Frame::Whitened(Whitening::new(factor.clone())))
            }
            _ => return None,
        };
        let additive = Additive::of(&metric, dim)?;
        let weights = metric.weights().map_or_else(|| vec![1.0; dim], <[f64]>::to_vec);
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let scale = |weight: &f64| (weight / heaviest).powf(order.recip().clamp(1e-3, 8.0));
        let is_plain = additive.term == Term::Square && metric.weights().is_none();
        let floor = match order {
            // A root below order 1 can underflow, which makes unequal sums tie.
            _ if order < 1.0 && PRUNABLE_ORDERS.contains(&order) => {
                1e-280_f64.powf(order) * heaviest.max(1.0)
            }
            _ if PRUNABLE_ORDERS.contains(&order) || order.is_infinite() => {
                2.0 * additive.smallest_safe_sum
            }
            _ => f64::INFINITY,
        };
        (weights.len() == dim).then(|| Self {
            dim,
            additive,
            scales: weights.iter().map(scale).collect(),
            weights: (!is_plain).then_some(weights),
            floor,
            frame,
            space: Space::without_targets(metric, dim),
        })
    }

    /// Points are (latitude, longitude) in degrees, and distances are in metres.
    pub fn sphere() -> Option<Self> {
        let chords = Self::new(Metric::Minkowski { order: 2.0, weights: None }, sphere::AXES)?;
        Some(Self { dim: 2, floor: sphere::FLOOR, frame: Frame::Sphere, ..chords })
    }

    pub(crate) fn tree_dim(&self) -> usize {
        if let Frame::Sphere = self.frame { sphere::DIM } else { self.dim }
    }

    pub(crate) fn takes_boxes(&self) -> bool {
        matches!(self.frame, Frame::Unchanged)
    }

    /// Writes a point or box as a box of the tree. Returns a bound on the error of doing so.
    #[inline]
    pub(crate) fn embed(&self, row: &[f64], bounds: &mut [f64]) -> f64 {
        let (low, high) = bounds.split_at_mut(self.tree_dim());
        let error = self.embed_point(&row[..self.dim], low);
        let source = if row.len() > self.dim { &row[self.dim..] } else { &*low };
        high.iter_mut().zip(source).for_each(|(high, &value)| *high = value);
        error
    }

    #[inline]
    fn embed_point(&self, point: &[f64], into: &mut [f64]) -> f64 {
        match &self.frame {
            Frame::Unchanged => into.iter_mut().zip(point).for_each(|(own, &value)| *own = value),
            Frame::Sphere => into.copy_from_slice(&sphere::embed(point[0], point[1])),
            Frame::Whitened(whitening) => return whitening.embed(point, into),
        }
        0.0
    }

    /// The rows in the tree's coordinates, if those differ, and the largest error among them.
    pub(crate) fn embed_all(&self, points: &Matrix, run: &Run) -> Result<Option<(Vec<f64>, f64)>> {
        if let Frame::Unchanged = self.frame {
            return Ok(None);
        }
        let width = self.tree_dim();
        let mut values = crate::tree::zeroed(points.rows * width);
        let mut errors = vec![0.0_f64; points.rows.div_ceil(TASK_ROWS)];
        let tasks = values.chunks_mut(TASK_ROWS * width).zip(&mut errors).enumerate();
        let cycles = 4 * width * width;
        let threads = run.threads_for((points.rows * cycles) as f64);
        run.each(threads, tasks.len(), tasks, |(task, (values, error)), checkpoint| {
            let mut point = Vec::new();
            for (row, into) in (task * TASK_ROWS..).zip(values.chunks_mut(width)) {
                points.read(row..row + 1, &mut point);
                *error = error.max(self.embed_point(&point, into));
                checkpoint.spend(cycles)?;
            }
            Ok(())
        })?;
        Ok(Some((values, errors.into_iter().fold(0.0, f64::max))))
    }

    /// Learns what it needs of the points before they are embedded.
    pub(crate) fn adopt(&mut self, points: &Matrix) {
        if let Frame::Whitened(whitening) = &mut self.frame {
            whitening.adopt(points);
        }
    }

    /// Learns what it needs of the finished tree, whose points are off by at most `error`.
    pub(crate) fn survey(&mut self, tree: &Tree, error: f64) {
        if let Frame::Whitened(whitening) = &mut self.frame {
            whitening.survey(tree, error);
        }
    }

    /// The sum that goes with a distance, to within rounding.
    #[inline]
    pub(crate) fn sum_at(&self, distance: f64) -> f64 {
        match self.frame {
            Frame::Sphere => sphere::squared_chord(distance),
            _ => self.additive.sum(distance),
        }
    }
}
