//! Chooses the best windows that do not overlap, from candidates that come in any order.
//!
//! The answer is defined greedily: the best window, then the best that overlaps none before it, and
//! so on, in the order of (distance, start). A candidate is held only until its fate is certain.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::runtime::memory;
use crate::search::{Collector, Match};

pub struct Selection {
    len: usize,
    k: usize,
    limit: f64,
    undecided: Vec<Match>,
    /// How many of them the last `settle` left.
    left_over: usize,
    chosen: Collector,
    /// Up to `k` candidates, so far apart that no window overlaps two. Each is either chosen or
    /// beaten by a window of its own, so the worst of `k` is a limit on the answer.
    witnesses: BTreeSet<Match>,
    witnesses_by_start: BTreeMap<usize, Match>,
}

impl Selection {
    /// For up to `k` windows of `len` steps, within `radius`. With `usize::MAX`, all of them.
    pub fn new(len: usize, k: usize, radius: f64) -> Self {
        let (undecided, witnesses, witnesses_by_start) = Default::default();
        let chosen = Collector::new(k, radius);
        Self {
            len,
            k,
            limit: radius,
            undecided,
            left_over: 0,
            chosen,
            witnesses,
            witnesses_by_start,
        }
    }

    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Returns false if the window is sure to come after all that are chosen.
    pub fn offer(&mut self, window: Match) -> Result<bool> {
        if self.witnesses.len() == self.k && self.witnesses.last() < Some(&window) {
            return Ok(false);
        }
        memory::push(&mut self.undecided, window)?;
        self.consider_as_witness(window);
        Ok(true)
    }

    fn consider_as_witness(&mut self, window: Match) {
        let apart = 2 * (self.len - 1);
        let near = window.id.saturating_sub(apart)..=window.id + apart;
        if self.k == usize::MAX
            || self.witnesses_by_start.range(near.clone()).any(|(_, rival)| *rival < window)
        {
            return;
        }
        while let Some((_, &rival)) = self.witnesses_by_start.range(near.clone()).next() {
            self.dismiss(rival);
        }
        self.witnesses.insert(window);
        self.witnesses_by_start.insert(window.id, window);
        if self.witnesses.len() > self.k
            && let Some(&worst) = self.witnesses.last()
        {
            self.dismiss(worst);
        }
        if self.witnesses.len() == self.k
            && let Some(worst) = self.witnesses.last()
        {
            self.limit = self.limit.min(worst.distance);
        }
    }

    fn dismiss(&mut self, witness: Match) {
        self.witnesses.remove(&witness);
        self.witnesses_by_start.remove(&witness.id);
    }

    /// Decides what can be decided, given that every window before `next_start` has been seen.
    pub fn settle(&mut self, next_start: usize) {
        // While the windows keep getting better, none can be decided. Trying again only once they
        // have doubled keeps the time from growing with the square of their number.
        if self.undecided.len() >= 2 * self.left_over {
            self.decide(next_start);
        }
    }

    fn decide(&mut self, next_start: usize) {
        let (mut taken, mut open) = (BTreeSet::new(), BTreeSet::new());
        self.undecided.sort_unstable();
        self.undecided.retain(|window| {
            let overlapping = window.id.saturating_sub(self.len - 1)..window.id + self.len;
            if window.distance > self.limit || taken.range(overlapping.clone()).next().is_some() {
                return false;
            }
            if overlapping.end > next_start || open.range(overlapping).next().is_some() {
                open.insert(window.id);
                return true;
            }
            taken.insert(window.id);
            self.chosen.offer(window.distance, window.id);
            self.limit = self.limit.min(self.chosen.limit());
            false
        });
        self.left_over = self.undecided.len();
    }

    pub fn finish(mut self) -> Vec<Match> {
        self.decide(usize::MAX);
        self.chosen.into_sorted()
    }
}
