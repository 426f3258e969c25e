//! Keeps the best matches of one query. The tie rule of every search lives here.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Matches are ordered by distance, then by id.
#[derive(Clone, Copy)]
pub struct Match {
    pub distance: f64,
    pub id: usize,
}

impl Ord for Match {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).then(self.id.cmp(&other.id))
    }
}

impl PartialOrd for Match {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Match {}

/// The `k` first matches among those within a radius.
#[derive(Clone)]
pub struct Collector {
    k: usize,
    limit: f64,
    worst_on_top: BinaryHeap<Match>,
}

impl Collector {
    pub fn new(k: usize, radius: f64) -> Self {
        Self { k, limit: radius, worst_on_top: BinaryHeap::new() }
    }

    /// No match farther than this can be kept.
    #[inline]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Offers a match that lies within the limit.
    #[inline]
    pub fn offer(&mut self, distance: f64, id: usize) {
        // Adding zero turns -0.0 into 0.0, so that the two tie.
        let candidate = Match { distance: distance + 0.0, id };
        if self.worst_on_top.len() < self.k {
            self.worst_on_top.push(candidate);
        } else if let Some(mut worst) = self.worst_on_top.peek_mut()
            && candidate < *worst
        {
            *worst = candidate;
        }
        if self.worst_on_top.len() == self.k
            && let Some(worst) = self.worst_on_top.peek()
        {
            self.limit = worst.distance;
        }
    }

    pub fn into_sorted(self) -> Vec<Match> {
        let mut matches = self.worst_on_top.into_vec();
        matches.sort_unstable();
        matches
    }
}
