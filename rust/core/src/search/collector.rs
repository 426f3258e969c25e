//! Keeps the best matches of one query.

use std::collections::BinaryHeap;

use super::Match;

const FIRST_CAPACITY: usize = 16;

/// The `k` first matches among those within a radius.
#[derive(Clone)]
pub struct Collector {
    k: usize,
    limit: f64,
    /// Matches are only listed until there are `k`; then they move to the heap.
    listed: Vec<Match>,
    worst_on_top: BinaryHeap<Match>,
}

impl Collector {
    pub fn new(k: usize, radius: f64) -> Self {
        Self { k, limit: radius, listed: Vec::new(), worst_on_top: BinaryHeap::new() }
    }

    /// No match farther than this can be kept.
    #[inline]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Like `limit`, for matches from `id` on: a later one cannot win by a tie.
    #[inline]
    pub fn limit_from(&self, id: usize) -> f64 {
        match self.worst_on_top.peek() {
            Some(worst) if worst.id < id => self.limit.next_down(),
            _ => self.limit,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.worst_on_top.is_empty()
    }

    /// Whether it holds `k` matches.
    pub fn is_full(&self) -> bool {
        !self.worst_on_top.is_empty()
    }

    /// Lowers the limit to a distance that `k` matches are known to be within.
    #[inline]
    pub fn restrict(&mut self, distance: f64) {
        self.limit = self.limit.min(distance);
    }

    /// Offers a match that lies within the limit.
    #[inline]
    pub fn offer(&mut self, distance: f64, id: usize) {
        // Adding zero turns -0.0 into 0.0, so that the two tie.
        let candidate = Match { distance: distance + 0.0, id };
        if let Some(mut worst) = self.worst_on_top.peek_mut() {
            if candidate < *worst {
                *worst = candidate;
            }
        } else if self.k > 0 {
            if self.listed.is_empty() {
                self.listed.reserve_exact(self.k.min(FIRST_CAPACITY));
            }
            self.listed.push(candidate);
        }
        if self.listed.len() == self.k {
            self.worst_on_top = std::mem::take(&mut self.listed).into();
        }
        if let Some(worst) = self.worst_on_top.peek() {
            self.limit = worst.distance;
        }
    }

    pub fn into_unsorted(self) -> Vec<Match> {
        if self.listed.is_empty() { self.worst_on_top.into_vec() } else { self.listed }
    }

    pub fn into_sorted(self) -> Vec<Match> {
        let mut matches = self.into_unsorted();
        matches.sort_unstable();
        matches
    }
}
