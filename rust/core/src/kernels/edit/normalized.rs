//! Turns the kernels' sums into reported distances: unscaled or, if normalised, as a share of the
//! largest distance that the two lengths allow.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Edit;
use super::costs::{Costs, SLACK};
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::simd;

impl Costs {
    /// A distance as it is reported, if it is within `raw_limit`.
    pub fn finish(
        &self,
        distance: f64,
        raw_limit: f64,
        query_len: usize,
        target_len: usize,
    ) -> f64 {
        self.reported(distance, raw_limit, query_len as f64, target_len as f64)
    }

    /// `finish` without a branch, so that a loop over it is vectorised.
    #[inline(always)]
    fn reported(&self, distance: f64, raw_limit: f64, query_len: f64, target_len: f64) -> f64 {
        let ceiling = self.real_ceiling(query_len, target_len);
        let (divisor, most) =
            if self.is_normalized { (ceiling, 1.0) } else { (self.scale, f64::MAX) };
        let share = distance / divisor;
        let share = if share < most { share } else { most };
        // An overflow must stay visible, and two empty strings have no ceiling.
        let is_kept = (distance == 0.0) | (distance == f64::INFINITY);
        let share = if is_kept { distance } else { share };
        if distance > raw_limit { f64::INFINITY } else { share }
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
    shares: Vec<f64>,
    /// The lengths of the targets of the latest row, which the next row usually has too.
    target_lens: Vec<f64>,
    targets: Range<usize>,
}

impl<'a> Normalizer<'a> {
    pub fn new(edit: &'a Edit, sink: &'a mut dyn Sink) -> Self {
        Self { edit, sink, shares: Vec::new(), target_lens: Vec::new(), targets: 0..0 }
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
        let (Edit { queries, targets, costs, .. }, limit) = (self.edit, self.limit(query));
        let query_len = queries.len_of(query).unwrap_or(0) as f64;
        self.shares.clear();
        dispatch!(simd::level(), _ => match distances {
            Segment::Real(reals) => self.shares.extend_from_slice(reals),
            Segment::Counts(counts) => self.shares.extend(counts.iter().map(|&count| f64::from(count))),
        });
        let span = first_target..first_target + self.shares.len();
        if span != self.targets {
            self.target_lens =
                span.clone().map(|target| targets.len_of(target).unwrap_or(0) as f64).collect();
            self.targets = span;
        }
        dispatch!(simd::level(), _ => {
            for (share, &target_len) in self.shares.iter_mut().zip(&self.target_lens) {
                *share = costs.reported(*share, limit, query_len, target_len);
            }
        });
        self.sink.put(query, first_target, Segment::Real(&self.shares))
    }
}
