//! Turns the kernels' sums into reported distances: unscaled or, if normalised, as a share of the
//! largest distance that the two lengths allow.

use super::Edit;
use super::costs::{Costs, SLACK};
use crate::error::Result;
use crate::kernels::{Segment, Sink};

impl Costs {
    /// A distance as it is reported, if it is within `raw_limit`.
    pub fn finish(
        &self,
        distance: f64,
        raw_limit: f64,
        query_len: usize,
        target_len: usize,
    ) -> f64 {
        match distance {
            _ if distance > raw_limit => f64::INFINITY,
            // An overflow must stay visible.
            0.0 | f64::INFINITY => distance,
            _ if self.is_normalized => (distance / self.ceiling(query_len, target_len)).min(1.0),
            _ => distance / self.scale,
        }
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
    pub edit: &'a Edit<'a>,
    pub sink: &'a mut dyn Sink,
    pub shares: Vec<f64>,
}

impl Normalizer<'_> {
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
        let (mut shares, limit) = (std::mem::take(&mut self.shares), self.limit(query));
        shares.clear();
        match distances {
            Segment::Real(reals) => shares.extend_from_slice(reals),
            Segment::Counts(counts) => shares.extend(counts.iter().map(|&count| f64::from(count))),
        }
        for (target, share) in (first_target..).zip(&mut shares) {
            *share = self.share(query, target, *share, limit);
        }
        self.shares = shares;
        self.sink.put(query, first_target, Segment::Real(&self.shares))
    }
}
