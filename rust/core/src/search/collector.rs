//! Keeps the best matches of one query.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::{Match, buckets};

const FIRST_CAPACITY: usize = 16;
/// With a `k` in this range, a heap costs more than listing `2·k` matches and then dropping the
/// worse half. Above it, one such step would keep Ctrl-C waiting.
pub(super) const HALVED: Range<usize> = 32..1 << 21;

/// The `k` first matches among those within a radius.
#[derive(Clone)]
pub struct Collector {
    k: usize,
    limit: f64,
    /// Matches are only listed until there are `k`; then they move to the heap, unless `k` is `HALVED`.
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
        !self.worst_on_top.is_empty() || self.k > 0 && self.listed.len() >= self.k
    }

    /// Drops all but the `k` first matches. Until then, the limit for a large `k` may lag behind.
    pub fn tighten(&mut self) {
        if HALVED.contains(&self.k) && self.listed.len() >= self.k {
            self.limit = buckets::keep_first(&mut self.listed, self.k);
        }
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
        if HALVED.contains(&self.k) {
            self.listed.push(candidate);
            if self.listed.len() >= 2 * self.k {
                self.tighten();
            }
            return;
        }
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

    /// For a `HALVED` k, offers the distances at the set bits of `chosen`, which are within the limit.
    #[inline(always)]
    pub(super) fn list<T: Copy + Into<f64>>(
        &mut self,
        distances: &[T],
        first_id: usize,
        mut chosen: u32,
    ) {
        self.listed.extend((0..chosen.count_ones()).map(|_| {
            let at = chosen.trailing_zeros() as usize;
            chosen &= chosen - 1;
            Match { distance: distances[at].into() + 0.0, id: first_id + at }
        }));
        if self.listed.len() >= 2 * self.k {
            self.tighten();
        }
    }

    pub fn into_unsorted(mut self) -> Vec<Match> {
        self.tighten();
        if self.listed.is_empty() { self.worst_on_top.into_vec() } else { self.listed }
    }

    pub fn into_sorted(self) -> Vec<Match> {
        let mut matches = self.into_unsorted();
        buckets::sort(&mut matches);
        matches
    }
}
