//! How a running kernel learns that it should stop, and how the caller learns how far it is.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

pub(super) const WATCH_INTERVAL: Duration = Duration::from_millis(40);
const CYCLES_BETWEEN_CHECKS: usize = 1 << 19;

/// Hears, on the calling thread only, what share of the work is done. Returns false to stop it.
pub type Watcher<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// What the threads of one job share.
#[derive(Default)]
pub(super) struct Status {
    pub stopped: AtomicBool,
    pub finished_tasks: AtomicUsize,
    pub tasks: usize,
}

/// One thread's link to its job.
pub struct Checkpoint<'a> {
    status: &'a Status,
    watcher: Option<Watcher<'a>>,
    last_watched: Option<Instant>,
    cycles: usize,
}

impl<'a> Checkpoint<'a> {
    pub(super) fn new(status: &'a Status, watcher: Option<Watcher<'a>>) -> Self {
        Self { status, watcher, last_watched: None, cycles: 0 }
    }

    /// Accounts for about `cycles` CPU cycles of work, and fails if the job has been stopped.
    #[inline]
    pub fn spend(&mut self, cycles: usize) -> Result<()> {
        self.cycles += cycles;
        if self.cycles < CYCLES_BETWEEN_CHECKS { Ok(()) } else { self.check() }
    }

    #[cold]
    pub(super) fn check(&mut self) -> Result<()> {
        self.cycles = 0;
        if self.status.stopped.load(Relaxed) {
            return Err(Error::Stopped);
        }
        if let Some(watcher) = self.watcher
            && self.last_watched.get_or_insert_with(Instant::now).elapsed() >= WATCH_INTERVAL
        {
            let finished = self.status.finished_tasks.load(Relaxed);
            if !watcher(finished as f64 / self.status.tasks.max(1) as f64) {
                self.status.stopped.store(true, Relaxed);
                return Err(Error::Stopped);
            }
            self.last_watched = Some(Instant::now());
        }
        Ok(())
    }
}
