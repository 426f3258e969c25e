//! The reference distance of two sparse vectors: that of the columns which either has, in order.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::measure::Measure;
use super::postings::Overlap;
use crate::data::Sparse;
use crate::kernels::vector::panel::LANES;
use crate::kernels::vector::{Additive, Term, cosine, rescale};
use crate::runtime::simd;

/// Two vectors and their weights, without the columns where both are 0.
#[derive(Default)]
pub struct Merged {
    x: Vec<f64>,
    y: Vec<f64>,
    weights: Vec<f64>,
}

impl Merged {
    pub fn distance(
        &mut self,
        measure: Measure,
        (queries, query): (&Sparse, usize),
        (targets, target): (&Sparse, usize),
    ) -> f64 {
        let entries = queries.span(query).len() + targets.span(target).len();
        self.merge(queries.entries(query), targets.entries(target), measure.weights());
        let sum = |overlap: Overlap, x: &[f64], y: &[f64]| {
            let terms = x.iter().zip(y).zip(&self.weights);
            terms.fold(0.0, |sum, ((&x, &y), weight)| sum + overlap.of(x, y) * weight)
        };
        let sums = |overlap| {
            [(&self.x, &self.y), (&self.x, &self.x), (&self.y, &self.y)]
                .map(|(x, y)| sum(overlap, x, y))
        };
        let (formula, quick) = match measure {
            Measure::Counts(metric) => {
                let [both, query, target] = sums(Overlap::Presence);
                let mut cell = [both];
                metric.finish(targets.columns as f64, query, &[target], &mut cell);
                return cell[0];
            }
            Measure::Cosine(formula) => {
                (formula, cosine::from_sums(sums(Overlap::Product), entries as f64))
            }
            Measure::Sum(formula, additive) => (formula, self.sum(additive)),
        };
        if quick.is_nan() {
            return rescale::distance(formula, Some(&self.weights), &mut self.x, &mut self.y);
        }
        quick
    }

    /// Pads the result with zeros to whole SIMD vectors.
    fn merge(
        &mut self,
        x: impl Iterator<Item = (u32, f64)>,
        y: impl Iterator<Item = (u32, f64)>,
        weights: Option<&[f64]>,
    ) {
        let (mut x, mut y) = (x.peekable(), y.peekable());
        [&mut self.x, &mut self.y, &mut self.weights].into_iter().for_each(Vec::clear);
        while let Some(column) = x.peek().into_iter().chain(y.peek()).map(|entry| entry.0).min() {
            self.x.push(x.next_if(|entry| entry.0 == column).map_or(0.0, |entry| entry.1));
            self.y.push(y.next_if(|entry| entry.0 == column).map_or(0.0, |entry| entry.1));
            self.weights.push(weights.map_or(1.0, |weights| weights[column as usize]));
        }
        for values in [&mut self.x, &mut self.y, &mut self.weights] {
            values.resize(values.len().next_multiple_of(LANES), 0.0);
        }
    }

    /// The dense kernel's arithmetic, and so its bits. NaN if the sum is out of range.
    fn sum(&self, additive: Additive) -> f64 {
        let [xs, ys, weights] = [&self.x, &self.y, &self.weights].map(|all| all.as_chunks().0);
        let mut sum = 0.0_f64;
        dispatch!(simd::level(), simd => for ((&x, &y), &weights) in xs.iter().zip(ys).zip(weights) {
            let terms = additive.term.of(f64x8::load_array(simd, x), f64x8::load_array(simd, y));
            for term in (terms * f64x8::load_array(simd, weights)).to_array() {
                sum = if additive.term == Term::Largest { sum.max(term) } else { sum + term };
            }
        });
        if additive.is_in_range(sum) { additive.distance(sum) } else { f64::NAN }
    }
}
