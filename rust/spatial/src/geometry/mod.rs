//! What the coordinates of a tree mean, and how far a query is from a page's entries.
//!
//! Searches compare *sums*: a metric before its final root, taken over the gaps between two boxes.
//! Sums only choose candidates. The distance that ranks them is the metric's reference evaluation.
//! Every geometry promises that of two sums that differ by one part in 2¹⁶, the larger belongs to
//! the larger distance, provided that it is above the probe's `floor`.

mod packet;
pub mod periodic;
mod probe;
pub mod sphere;
mod sums;
mod whitening;

use std::sync::Mutex;

pub use packet::{Candidate, Packet};
use patternkit_core::data::Matrix;
use patternkit_core::error::{Error, Result};
use patternkit_core::kernels::vector::{Additive, Formula, Space, Term};
use patternkit_core::runtime::{Run, memory};
pub use probe::Probe;
use whitening::{SHELLS, Whitening, shell_of};

/// Beyond these orders, powers are too inexact to prune with.
const PRUNABLE_ORDERS: std::ops::RangeInclusive<f64> = 1e-3..=1e4;
const TASK_ROWS: usize = 1 << 13;

pub struct Geometry {
    /// The number of coordinates of a point, as callers give it.
    pub(crate) dim: usize,
    space: Space,
    additive: Additive,
    /// One for each axis.
    weights: Vec<f64>,
    /// Whether a sum is the plain sum of squares.
    is_plain: bool,
    /// Whether it is but for any periods.
    is_euclidean: bool,
    /// How much a unit counts on each axis that distances depend on.
    pub(crate) scales: Vec<f64>,
    floor: f64,
    pub(crate) frame: Frame,
}

/// How the caller's coordinates become the tree's. Where they change, the caller's follow the new
/// ones as further coordinates, which are bounded but never split.
pub enum Frame {
    Unchanged,
    Whitened(Whitening),
    Sphere,
    /// The period of each axis.
    Periodic(Vec<f64>),
}

impl Geometry {
    /// `None` for a metric that bounding boxes cannot serve. `dim` is at least 1.
    pub fn new(metric: Formula, dim: usize) -> Option<Self> {
        let (order, frame) = match &metric {
            Formula::Minkowski { order, .. } => (*order, Frame::Unchanged),
            Formula::SquaredEuclidean { .. } => (2.0, Frame::Unchanged),
            Formula::Mahalanobis { factor } if factor.len() == dim * dim => {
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
            weights,
            is_plain,
            is_euclidean: is_plain && matches!(metric, Formula::Minkowski { .. }),
            floor,
            frame,
            space: Space::without_targets(metric, dim),
        })
    }

    /// Points are (latitude, longitude) in degrees, and distances are in metres.
    pub fn sphere() -> Option<Self> {
        let chords = Self::new(Formula::Minkowski { order: 2.0, weights: None }, sphere::AXES)?;
        Some(Self { dim: 2, floor: sphere::FLOOR, frame: Frame::Sphere, ..chords })
    }

    /// The same geometry in a space that wraps round. `None` if it cannot.
    pub fn periodic(self, periods: Vec<f64>) -> Option<Self> {
        let suits = periods.len() == self.dim && periods.iter().all(|&period| period > 0.0);
        (suits && matches!(self.frame, Frame::Unchanged)).then_some(Self {
            frame: Frame::Periodic(periods),
            is_plain: false,
            ..self
        })
    }

    pub(crate) fn tree_dim(&self) -> usize {
        match self.frame {
            Frame::Unchanged | Frame::Periodic(_) => self.dim,
            Frame::Whitened(_) | Frame::Sphere => self.scales.len() + self.dim,
        }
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
            Frame::Periodic(periods) => (into.iter_mut().zip(point).zip(periods))
                .for_each(|((own, &value), &period)| *own = periodic::wrap(value, period)),
            Frame::Whitened(whitening) => {
                let (image, original) = into.split_at_mut(self.dim);
                original.copy_from_slice(point);
                return whitening.embed(point, image);
            }
        }
        0.0
    }

    fn is_embedded(&self, points: &Matrix) -> bool {
        match &self.frame {
            Frame::Periodic(periods) => (0..points.rows).all(|row| {
                let mut axes = periods.iter().enumerate();
                axes.all(|(axis, &period)| periodic::is_wrapped(points.get(row, axis), period))
            }),
            frame => matches!(frame, Frame::Unchanged),
        }
    }

    /// The rows in the tree's coordinates, if those differ, and the largest error in each shell.
    pub(crate) fn embed_all(
        &self,
        points: &Matrix,
        run: &Run,
    ) -> Result<(Option<Vec<f64>>, Vec<f64>)> {
        if self.is_embedded(points) {
            return Ok((None, Vec::new()));
        }
        let (width, errors) = (self.tree_dim(), Mutex::new(vec![0.0_f64; SHELLS]));
        let mut values = memory::huge_zeroed(points.rows * width)?;
        let tasks = values.chunks_mut(TASK_ROWS * width).enumerate();
        let cycles = 4 * width * width;
        let threads = run.threads_for((points.rows * cycles) as f64);
        run.each(threads, tasks.len(), tasks, |(task, values), checkpoint| {
            let (mut point, mut own) = (Vec::new(), vec![0.0_f64; SHELLS]);
            for (row, into) in (task * TASK_ROWS..).zip(values.chunks_mut(width)) {
                points.read(row..row + 1, &mut point);
                let error = self.embed_point(&point, into);
                if error > 0.0 {
                    let largest = &mut own[shell_of(&into[..self.dim])];
                    *largest = largest.max(error);
                }
                checkpoint.spend(cycles)?;
            }
            let mut errors = errors.lock().map_err(|_| Error::Stopped)?;
            errors.iter_mut().zip(own).for_each(|(all, own)| *all = all.max(own));
            Ok(())
        })?;
        Ok((Some(values), errors.into_inner().map_err(|_| Error::Stopped)?))
    }

    pub(crate) fn whitening_mut(&mut self) -> Option<&mut Whitening> {
        if let Frame::Whitened(whitening) = &mut self.frame { Some(whitening) } else { None }
    }

    /// What it has learnt from the points, as plain numbers.
    pub(crate) fn calibration(&self) -> Vec<f64> {
        match &self.frame {
            Frame::Whitened(whitening) => [&whitening.centre[..], &whitening.errors].concat(),
            _ => Vec::new(),
        }
    }

    /// Takes back a calibration. Returns whether it had the right length.
    pub(crate) fn calibrate(&mut self, mut numbers: Vec<f64>) -> bool {
        let dim = self.dim;
        match self.whitening_mut() {
            Some(whitening) if numbers.len() == dim + SHELLS => {
                whitening.errors = numbers.split_off(dim);
                whitening.centre = numbers;
                true
            }
            whitening => whitening.is_none() && numbers.is_empty(),
        }
    }

    /// The reference distance, if the sum alone settles it.
    #[inline(always)]
    pub(crate) fn distance_at(&self, sum: f64) -> Option<f64> {
        let is_direct = matches!(self.frame, Frame::Unchanged | Frame::Periodic(_));
        (is_direct && self.additive.is_in_range(sum)).then(|| self.additive.distance(sum))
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
