//! Runs a scan tile by tile and delivers each query's matches, in the order of the queries.
//!
//! Only the matches of unfinished tiles are held, never a block of the distance matrix.

use std::collections::BTreeMap;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::collector::{Collector, Match};
use super::tiling::Tiling;
use crate::error::{Error, Result};
use crate::kernels::rank::covering;
use crate::kernels::{Scan, Segment, Sink};
use crate::runtime::{Run, simd};

/// A tile reports its matches to the meter in batches of this size.
pub const METER_BATCH: usize = 1 << 12;

/// Hears of a batch of matches, and of how many queries have been begun. It may end the search.
pub type Meter<'a> = &'a (dyn Fn(usize, usize) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The most matches to keep for a query. With 0, matches are only metered.
    pub k: usize,
    pub radius: f64,
    pub meter: Meter<'a>,
}

pub fn collect(
    scan: &dyn Scan,
    tiling: &Tiling,
    goal: Goal,
    run: &Run,
    deliver: &mut (dyn FnMut(usize, &[Match]) + Send),
) -> Result<()> {
    let shares = tiling.shares().len();
    if shares == 0 {
        (0..tiling.plan.queries).for_each(|query| deliver(query, &[]));
        return Ok(());
    }
    let queue = Mutex::new(Queue {
        finished: BTreeMap::new(),
        next_task: 0,
        next_query: 0,
        shares,
        k: goal.k,
        deliver,
    });
    let tasks =
        tiling.chunks().flat_map(|chunk| tiling.shares().map(move |share| (chunk.clone(), share)));
    run.each(
        tiling.threads,
        tiling.task_count(),
        tasks.enumerate(),
        |(task, (chunk, share)), checkpoint| {
            let collectors = vec![Collector::new(goal.k, goal.radius); chunk.len()];
            let mut sink =
                Collectors { collectors, first_query: chunk.start, tiling, goal, unmetered: 0 };
            if let Some(tile) = tiling.tile(chunk, share) {
                scan.measure(tile, &mut sink, checkpoint)?;
            }
            let sorted = sink.collectors.into_iter().map(|collector| {
                let matches = collector.into_sorted();
                checkpoint.spend(matches.len() * 100).map(|()| matches)
            });
            let matches = sorted.collect::<Result<_>>()?;
            queue.lock().map_err(|_| Error::Stopped)?.submit(task, matches)
        },
    )
}

/// Holds the results of tasks that finish ahead of their turn.
struct Queue<'a> {
    finished: BTreeMap<usize, Vec<Vec<Match>>>,
    next_task: usize,
    next_query: usize,
    shares: usize,
    k: usize,
    deliver: &'a mut (dyn FnMut(usize, &[Match]) + Send),
}

impl Queue<'_> {
    fn submit(&mut self, task: usize, matches: Vec<Vec<Match>>) -> Result<()> {
        self.finished.insert(task, matches);
        while self.finished.range(..self.next_task + self.shares).count() == self.shares {
            let mut parts: Vec<_> = (0..self.shares)
                .filter_map(|_| Some(self.finished.pop_first()?.1.into_iter()))
                .collect();
            self.next_task += self.shares;
            while let Some(mut matches) = parts[0].next() {
                if self.shares > 1 {
                    matches.extend(parts[1..].iter_mut().filter_map(Iterator::next).flatten());
                    // The stable sort merges runs that are already in order.
                    matches.sort();
                    matches.truncate(self.k);
                }
                if let Some(last) = matches.last().filter(|last| last.distance == f64::INFINITY) {
                    return Err(Error::Overflow { query: self.next_query, target: last.id });
                }
                (self.deliver)(self.next_query, &matches);
                self.next_query += 1;
            }
        }
        Ok(())
    }
}

struct Collectors<'a> {
    collectors: Vec<Collector>,
    first_query: usize,
    tiling: &'a Tiling,
    goal: Goal<'a>,
    unmetered: usize,
}

impl Collectors<'_> {
    /// Offers every distance within the limit. Most runs hold none, which one vector test shows.
    #[inline(always)]
    fn sift<T: Copy + PartialOrd + Into<f64>>(
        &mut self,
        query: usize,
        first_target: usize,
        distances: &[T],
        narrow: impl Fn(f64) -> T,
    ) -> Result<()> {
        const RUN: usize = 32;
        let own = query - self.first_query;
        if self.collectors[own].is_empty()
            && let Some(enough) = covering(distances, self.goal.k)
        {
            self.collectors[own].restrict(enough.into());
        }
        let mut limit = narrow(self.collectors[own].limit_from(first_target));
        for (number, run) in distances.chunks(RUN).enumerate() {
            let is_hopeless = <&[T; RUN]>::try_from(run).is_ok_and(|run| {
                !run.iter().fold(false, |any, &distance| any | (distance <= limit))
            });
            if is_hopeless {
                continue;
            }
            let mut passed = (0..)
                .zip(run)
                .fold(0_u32, |bits, (at, &distance)| bits | u32::from(distance <= limit) << at);
            while passed != 0 {
                let at = passed.trailing_zeros() as usize;
                passed &= passed - 1;
                self.put_one(query, first_target + number * RUN + at, run[at].into())?;
            }
            limit = narrow(self.collectors[own].limit_from(first_target + (number + 1) * RUN));
        }
        Ok(())
    }
}

impl Sink for Collectors<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.collectors[query - self.first_query].limit()
    }

    fn keeps(&self) -> Option<usize> {
        Some(if self.goal.k == 0 { usize::MAX } else { self.goal.k })
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.tiling.first_target(query)
    }

    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        dispatch!(simd::level(), _ => match distances {
            Segment::Real(reals) => self.sift(query, first_target, reals, |limit| limit),
            Segment::Counts(counts) => self.sift(query, first_target, counts, |limit| limit as u16),
        })
    }

    #[inline]
    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        if distance > self.limit(query) || target < self.first_wanted(query) {
            return Ok(());
        }
        self.collectors[query - self.first_query].offer(distance, target);
        self.unmetered += 1;
        if self.unmetered == METER_BATCH {
            self.unmetered = 0;
            (self.goal.meter)(METER_BATCH, self.first_query + self.collectors.len())?;
        }
        Ok(())
    }
}
