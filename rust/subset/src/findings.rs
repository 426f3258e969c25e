//! What a search has found so far. Its threads share it, and it outlives a search that is stopped.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::ranking::{BestSubsets, Scored, Tolerance};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The best subsets of one size.
struct SizeEntry {
    best: Mutex<BestSubsets>,
    /// The bits of the threshold of `best`, which is read far more often than it changes.
    threshold: AtomicU64,
}

#[derive(Clone)]
pub struct Progress {
    /// The subsets that a sequential search has moved to.
    pub path: Vec<Scored>,
    /// Subsets that were scored or bounded.
    pub evaluations: u64,
    /// Nodes that branch and bound has opened.
    pub nodes: u64,
    /// The share of the work that is done.
    pub done: f64,
    /// No subset that has yet to be scored can exceed it.
    pub bound: f64,
}

pub struct Findings {
    pub ties: Tolerance,
    /// How many subsets of each size are wanted.
    pub wanted: usize,
    least_size: usize,
    by_size: Vec<SizeEntry>,
    progress: Mutex<Progress>,
}

impl Findings {
    /// It ignores subsets whose size is not among `sizes`.
    pub fn new(sizes: RangeInclusive<usize>, wanted: usize, ties: Tolerance) -> Self {
        let entry = |_| SizeEntry {
            best: Mutex::new(BestSubsets::new(wanted, ties)),
            threshold: AtomicU64::new(f64::NEG_INFINITY.to_bits()),
        };
        let progress = Progress {
            path: Vec::new(),
            evaluations: 0,
            nodes: 0,
            done: 0.0,
            bound: f64::INFINITY,
        };
        let (least_size, by_size) = (*sizes.start(), sizes.map(entry).collect());
        Self { ties, wanted, least_size, by_size, progress: Mutex::new(progress) }
    }

    pub fn offer(&self, subset: &[usize], score: f64) {
        if let Some(entry) = self.by_size.get(subset.len().wrapping_sub(self.least_size)) {
            let mut best = lock(&entry.best);
            best.offer(subset, score);
            entry.threshold.store(best.threshold().to_bits(), Relaxed);
        }
    }

    /// The score below which a subset of this size is of no interest.
    #[inline]
    pub fn threshold(&self, size: usize) -> f64 {
        f64::from_bits(self.by_size[size - self.least_size].threshold.load(Relaxed))
    }

    pub fn best(&self, size: usize) -> MutexGuard<'_, BestSubsets> {
        lock(&self.by_size[size - self.least_size].best)
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    pub fn is_empty(&self) -> bool {
        self.by_size.iter().all(|entry| lock(&entry.best).is_empty())
    }

    pub fn entries(&self) -> Vec<Scored> {
        self.by_size.iter().flat_map(|entry| lock(&entry.best).entries().to_vec()).collect()
    }
}
