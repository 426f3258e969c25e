//! Turns the kernels' sums into reported distances: unscaled or, if normalised, as a share of the
//! largest distance that the two lengths allow.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Edit;
use super::costs::{Costs, SLACK};
use crate::error::Result;
use crate::kernels::{Segment, Sink, blocks};
use crate::runtime::simd;

/// A row is passed on in pieces, so that one is divided while the last is still on its way to memory.
const PIECE: usize = 256;

impl Costs {
    /// A distance as it is reported, if it is within `raw_limit`.
    #[inline]
    pub fn finish(
        &self,
        distance: f64,
        raw_limit: f64,
        query_len: usize,
        target_len: usize,
    ) -> f64 {
        if self.is_reported_raw() {
            return if distance > raw_limit { f64::INFINITY } else { distance };
        }
        self.reported(distance, raw_limit, self.divisor(query_len as f64, target_len as f64))
    }

    #[inline(always)]
    fn divisor(&self, query_len: f64, target_len: f64) -> f64 {
        let ceiling = self.real_ceiling(query_len, target_len);
        // Two empty strings have no ceiling, and any divisor leaves their distance 0.
        let ceiling = if ceiling == 0.0 { 1.0 } else { ceiling };
        if self.is_normalized { ceiling } else { self.scale }
    }

    /// `finish` without a branch, so that a loop over it is vectorised.
    #[inline(always)]
    fn reported(&self, distance: f64, raw_limit: f64, divisor: f64) -> f64 {
        let (share, most) = (distance / divisor, if self.is_normalized { 1.0 } else { f64::MAX });
        let share = if share < most { share } else { most };
        // An overflow must stay visible.
        if distance > raw_limit.min(f64::MAX) { f64::INFINITY } else { share }
    }

    /// Lowers the result of `raw_limit`, given the range of the targets' lengths.
    pub fn raw_limit_among(&self, raw_limit: f64, query_len: usize, lens: [usize; 2]) -> f64 {
        if !self.is_normalized || raw_limit == 0.0 || raw_limit == f64::INFINITY {
            return raw_limit;
        }
        let limit = raw_limit / (raw_limit + self.dearest_per_symbol() * query_len as f64);
        let [first, last] = lens.map(|len| self.ceiling(query_len, len));
        raw_limit.min(limit * first.max(last) * SLACK)
    }

    /// The largest sum that can be within `limit`, whatever the target.
    ///
    /// A longer target raises the ceiling, but by no more than it raises the distance.
    #[inline]
    pub fn raw_limit(&self, limit: f64, query_len: usize) -> f64 {
        match limit {
            _ if self.is_reported_raw() => limit,
            _ if !self.is_normalized => limit * self.scale * SLACK,
            // Rounding can leave the greatest distance just short of 1.
            _ if limit * SLACK >= 1.0 => f64::INFINITY,
            _ => limit / (1.0 - limit) * self.dearest_per_symbol() * query_len as f64 * SLACK,
        }
    }
}

pub struct Normalizer<'a> {
    edit: &'a Edit<'a>,
    sink: &'a mut dyn Sink,
    /// The targets of the latest row and their lengths, which the next row usually has too.
    targets: Range<usize>,
    target_lens: Vec<f64>,
    /// Their divisors, for a query of this length. Queries come in order of length.
    divisors: Vec<f64>,
    query_len: Option<usize>,
}

impl<'a> Normalizer<'a> {
    pub fn new(edit: &'a Edit, sink: &'a mut dyn Sink) -> Self {
        let (target_lens, divisors) = Default::default();
        Self { edit, sink, targets: 0..0, target_lens, divisors, query_len: None }
    }

    fn find_divisors(&mut self, query: usize, span: Range<usize>) {
        let Edit { queries, targets, costs, .. } = self.edit;
        if span != self.targets {
            self.target_lens =
                span.clone().map(|target| targets.len_of(target).unwrap_or(0) as f64).collect();
            self.divisors.resize(span.len(), 0.0);
            (self.targets, self.query_len) = (span, None);
        }
        let query_len = queries.len_of(query).unwrap_or(0);
        if self.query_len.replace(query_len) != Some(query_len) {
            dispatch!(simd::level(), _ => {
                for (divisor, &target_len) in self.divisors.iter_mut().zip(&self.target_lens) {
                    *divisor = costs.divisor(query_len as f64, target_len);
                }
            });
        }
    }

    fn share(&self, query: usize, target: usize, distance: f64, raw_limit: f64) -> f64 {
        let Edit { queries, targets, costs, .. } = self.edit;
        costs.finish(
            distance,
            raw_limit,
            queries.len_of(query).unwrap_or(0),
            targets.len_of(target).unwrap_or(0),
        )
    }
}

impl Sink for Normalizer<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.edit
            .costs
            .raw_limit(self.sink.limit(query), self.edit.queries.len_of(query).unwrap_or(0))
    }

    fn keeps(&self) -> Option<usize> {
        self.sink.keeps()
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.sink.first_wanted(query)
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        self.sink.put_one(query, target, self.share(query, target, distance, self.limit(query)))
    }

    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        let len = match distances {
            Segment::Real(reals) => reals.len(),
            Segment::Counts(counts) => counts.len(),
        };
        self.find_divisors(query, first_target..first_target + len);
        let (costs, limit, mut shares) = (self.edit.costs, self.limit(query), [0.0; PIECE]);
        for piece in blocks(0..len, PIECE) {
            let (start, shares) = (first_target + piece.start, &mut shares[..piece.len()]);
            let divisors = &self.divisors[piece.clone()];
            dispatch!(simd::level(), _ => match distances {
                Segment::Real(reals) => divide(costs, &reals[piece], limit, divisors, shares),
                Segment::Counts(counts) => divide(costs, &counts[piece], limit, divisors, shares),
            });
            self.sink.put(query, start, Segment::Real(shares))?;
        }
        Ok(())
    }
}

#[inline(always)]
fn divide<T: Copy + Into<f64>>(
    costs: &Costs,
    sums: &[T],
    limit: f64,
    divisors: &[f64],
    shares: &mut [f64],
) {
    for ((share, &sum), &divisor) in shares.iter_mut().zip(sums).zip(divisors) {
        *share = costs.reported(sum.into(), limit, divisor);
    }
}
