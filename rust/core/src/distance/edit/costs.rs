//! What each edit costs, and the plain recurrence for costs that are not all equal.
//!
//! Idea: a cell is the cheapest of a substitution or match, a deletion and an insertion.
//! Source: Wagner and Fischer (1974).
//! Cost: the product of the lengths for a pair, eight pairs at a time, in linear memory.

use fearless_simd::prelude::*;

use crate::data::Strings;
use crate::distance::grid::{Lanes, Rule, Sequences};

/// Finite, non-negative costs of turning a query into a target.
#[derive(Clone, Copy)]
pub struct Costs {
    pub insert: f64,
    pub delete: f64,
    pub substitute: f64,
}

impl Costs {
    pub const UNIT: Self = Self { insert: 1.0, delete: 1.0, substitute: 1.0 };

    /// Up to here, `f64` holds every whole number.
    pub const MAX_WHOLE: f64 = (1_u64 << 53) as f64;

    pub fn are_whole(self) -> bool {
        let is_whole = |cost: f64| cost.fract() == 0.0 && cost <= Self::MAX_WHOLE;
        [self.insert, self.delete, self.substitute].into_iter().all(is_whole)
    }

    /// The one whole number that every edit costs, if there is one: then edits need only be counted.
    pub fn common(self) -> Option<f64> {
        let are_equal = self.insert == self.delete && self.insert == self.substitute;
        (are_equal && self.are_whole() && self.insert > 0.0).then_some(self.insert)
    }

    /// No query of at most `query_len` symbols is farther from a target of at most `target_len`.
    pub fn bound(self, query_len: usize, target_len: usize) -> f64 {
        query_len as f64 * self.delete + target_len as f64 * self.insert
    }
}

impl Rule for Costs {
    const IS_BANDED: bool = false;

    #[inline(always)]
    fn channels(self) -> usize {
        1
    }

    #[inline(always)]
    fn border_steps(self) -> (f64, f64) {
        (self.insert, self.delete)
    }

    #[inline(always)]
    fn cell<S: Simd, V: Lanes<S>>(self, x: &[V], y: &[V], _: V, diagonal: V, up: V, left: V) -> V {
        let simd = diagonal.token();
        let change =
            x[0].simd_ne(y[0]).select(V::splat(simd, self.substitute), V::splat(simd, 0.0));
        (diagonal + change).min(left + self.insert).min(up + self.delete)
    }
}

impl Sequences for Strings {
    fn count(&self) -> usize {
        self.count()
    }

    fn mean_len(&self) -> f64 {
        self.total_len() as f64 / self.count().max(1) as f64
    }

    fn len_of(&self, row: usize) -> Option<usize> {
        self.len_of(row)
    }

    fn read(&self, row: usize, into: &mut Vec<f64>) {
        self.read(row, into);
    }
}
