//! What a search has found so far. Its threads share it, and it outlives a search that is stopped.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::ranking::{Leaders, Scored, Tolerance};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Board {
    leaders: Mutex<Leaders>,
    /// The bits of the leaders' threshold, which is read far more often than it changes.
    threshold: AtomicU64,
}

#[derive(Clone)]
pub struct Account {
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

pub struct Ledger {
    pub ties: Tolerance,
    /// How many subsets of each size are wanted.
    pub wanted: usize,
    least_size: usize,
    boards: Vec<Board>,
    account: Mutex<Account>,
}

impl Ledger {
    /// It ignores subsets whose size is not among `sizes`.
    pub fn new(sizes: RangeInclusive<usize>, wanted: usize, ties: Tolerance) -> Self {
        let board = |_| Board {
            leaders: Mutex::new(Leaders::new(wanted, ties)),
            threshold: AtomicU64::new(f64::NEG_INFINITY.to_bits()),
        };
        let account =
            Account { path: Vec::new(), evaluations: 0, nodes: 0, done: 0.0, bound: f64::INFINITY };
        let (least_size, boards) = (*sizes.start(), sizes.map(board).collect());
        Self { ties, wanted, least_size, boards, account: Mutex::new(account) }
    }

    pub fn offer(&self, subset: &[usize], score: f64) {
        if let Some(board) = self.boards.get(subset.len().wrapping_sub(self.least_size)) {
            let mut leaders = lock(&board.leaders);
            leaders.offer(subset, score);
            board.threshold.store(leaders.threshold().to_bits(), Relaxed);
        }
    }

    /// The score below which a subset of this size is of no interest.
    #[inline]
    pub fn threshold(&self, size: usize) -> f64 {
        f64::from_bits(self.boards[size - self.least_size].threshold.load(Relaxed))
    }

    pub fn leaders(&self, size: usize) -> MutexGuard<'_, Leaders> {
        lock(&self.boards[size - self.least_size].leaders)
    }

    pub fn account(&self) -> MutexGuard<'_, Account> {
        lock(&self.account)
    }

    pub fn is_empty(&self) -> bool {
        self.boards.iter().all(|board| lock(&board.leaders).is_empty())
    }

    pub fn entries(&self) -> Vec<Scored> {
        self.boards.iter().flat_map(|board| lock(&board.leaders).entries().to_vec()).collect()
    }
}
