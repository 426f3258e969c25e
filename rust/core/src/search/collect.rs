//! Runs a scan tile by tile and delivers each query's matches, in the order of the queries.
//!
//! Only the matches of unfinished tiles are held, never a block of the distance matrix.
//!
//! Kernels know nothing of allowed ids, and may skip a pair that is not among the nearest of all.
//! So they are asked for some spare neighbours. If a query turns out to have more forbidden targets
//! within its limit than that, it is measured again with no such licence.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::buckets::{self, BUCKETED};
use super::collector::HALVED;
use super::order::merge_runs;
use super::tiling::Tiling;
use super::{Collector, Match, Scope, sort_in_steps};
use crate::error::{Error, Result};
use crate::kernels::rank::covering;
use crate::kernels::{Scan, Segment, Sink, Tile};
use crate::runtime::{Checkpoint, Run, memory, simd};

/// A tile reports its matches to the meter in batches of this size.
pub const METER_BATCH: usize = 1 << 12;
/// With `k` more, the spare neighbours that a search among allowed ids first asks for.
const SPARE_NEIGHBORS: usize = 12;

/// Hears of a batch of matches, and of how many queries have been begun. It may end the search.
pub type Meter<'a> = &'a (dyn Fn(usize, usize) -> Result<()> + Sync);

#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The most matches to keep for a query. With 0, matches are only metered.
    pub k: usize,
    pub scope: Scope<'a>,
    pub meter: Meter<'a>,
}

pub fn collect(
    scan: &dyn Scan,
    tiling: &Tiling,
    goal: Goal,
    run: &Run,
    deliver: &mut (dyn FnMut(usize, &[Match]) -> Result<()> + Send),
) -> Result<()> {
    let shares = tiling.shares().len();
    if shares == 0 {
        return (0..tiling.plan.queries).try_for_each(|query| deliver(query, &[]));
    }
    let queue = Mutex::new(Queue {
        finished: BTreeMap::new(),
        next_task: 0,
        next_query: 0,
        shares,
        k: goal.k,
        deliver,
    });
    let tasks = tiling.tasks().enumerate();
    run.each(tiling.threads, tiling.task_count(), tasks, |(task, (chunk, share)), checkpoint| {
        let collectors = match tiling.tile(chunk.clone(), share) {
            Some(tile) => search_tile(scan, tiling, goal, tile, checkpoint)?,
            None => vec![Collector::new(0, 0.0); chunk.len()],
        };
        let sorted = collectors.into_iter().map(|collector| {
            let mut matches = collector.into_unsorted();
            if matches.len() < BUCKETED.end {
                buckets::sort(&mut matches);
                checkpoint.spend(100 * matches.len())?;
            } else {
                sort_in_steps(&mut matches, checkpoint)?;
            }
            Ok(matches)
        });
        let matches = sorted.collect::<Result<_>>()?;
        queue.lock().map_err(|_| Error::Stopped)?.submit(task, matches, checkpoint)
    })
}

fn search_tile(
    scan: &dyn Scan,
    tiling: &Tiling,
    goal: Goal,
    tile: Tile,
    checkpoint: &mut Checkpoint,
) -> Result<Vec<Collector>> {
    let mut attempt = |queries: Range<usize>, spare: usize| {
        let each =
            |k| queries.clone().map(move |query| Collector::new(k, goal.scope.radius_of(query)));
        let keeps = if goal.k == 0 { usize::MAX } else { goal.k.saturating_add(spare) };
        let is_bounded = keeps < usize::MAX;
        if is_bounded {
            // Growing lists, and a kernel's own, take a few times the size of the matches.
            memory::require(queries.len() * keeps.min(tile.targets.len()) * 80)?;
        }
        let mut sink = Collectors {
            collectors: each(goal.k).collect(),
            forbidden: if is_bounded && spare > 0 { each(spare + 1).collect() } else { Vec::new() },
            keeps,
            first_query: queries.start,
            tiling,
            goal,
            unmetered: 0,
        };
        scan.measure(Tile { queries, targets: tile.targets.clone() }, &mut sink, checkpoint)?;
        for collector in sink.collectors.iter_mut().chain(&mut sink.forbidden) {
            collector.tighten();
            checkpoint.spend(20 * keeps.min(tile.targets.len()))?;
        }
        Ok::<_, Error>((sink.collectors, sink.forbidden))
    };
    let spare = goal.scope.allowed.map_or(0, |_| goal.k.saturating_add(SPARE_NEIGHBORS));
    let (mut collectors, forbidden) = attempt(tile.queries.clone(), spare)?;
    let is_crowded: Vec<_> = (forbidden.iter().zip(&collectors))
        .map(|(forbidden, own)| forbidden.is_full() && forbidden.limit() <= own.limit())
        .collect();
    let mut first = 0;
    for alike in is_crowded.chunk_by(|a, b| a == b) {
        if alike[0] {
            let start = tile.queries.start + first;
            let (mut again, _) = attempt(start..start + alike.len(), usize::MAX)?;
            collectors[first..][..alike.len()].swap_with_slice(&mut again);
        }
        first += alike.len();
    }
    Ok(collectors)
}

/// Holds the results of tasks that finish ahead of their turn.
struct Queue<'a> {
    finished: BTreeMap<usize, Vec<Vec<Match>>>,
    next_task: usize,
    next_query: usize,
    shares: usize,
    k: usize,
    deliver: &'a mut (dyn FnMut(usize, &[Match]) -> Result<()> + Send),
}

impl Queue<'_> {
    fn submit(
        &mut self,
        task: usize,
        matches: Vec<Vec<Match>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.finished.insert(task, matches);
        while self.finished.range(..self.next_task + self.shares).count() == self.shares {
            let mut parts: Vec<_> = (0..self.shares)
                .filter_map(|_| Some(self.finished.pop_first()?.1.into_iter()))
                .collect();
            self.next_task += self.shares;
            while let Some(mut matches) = parts[0].next() {
                if self.shares > 1 {
                    matches.extend(parts[1..].iter_mut().filter_map(Iterator::next).flatten());
                    merge_runs(&mut matches, checkpoint)?;
                    matches.truncate(self.k);
                }
                if let Some(last) = matches.last().filter(|last| last.distance == f64::INFINITY) {
                    return Err(Error::Overflow { query: self.next_query, target: last.id });
                }
                (self.deliver)(self.next_query, &matches)?;
                self.next_query += 1;
            }
        }
        Ok(())
    }
}

struct Collectors<'a> {
    collectors: Vec<Collector>,
    /// For each query, the nearest targets that are not allowed. Empty if they do not matter.
    forbidden: Vec<Collector>,
    keeps: usize,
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
            && self.goal.scope.allowed.is_none()
            && let Some(enough) = covering(distances, self.goal.k)
        {
            self.collectors[own].restrict(enough.into());
        }
        let mut limit = narrow(self.collectors[own].limit_from(first_target));
        // A search for the `k` nearest has no triangle to skip and no meter to report to.
        let takes_runs = HALVED.contains(&self.goal.k) && self.goal.scope.allowed.is_none();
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
            if takes_runs {
                self.collectors[own].list(
                    run,
                    first_target + number * RUN,
                    std::mem::take(&mut passed),
                );
            }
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
        Some(self.keeps)
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.tiling.first_target(query)
    }

    fn wants(&self, target: usize) -> bool {
        self.goal.scope.allows(target as i64)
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
        let own = query - self.first_query;
        if !self.goal.scope.allows(target as i64) {
            if let Some(forbidden) = self.forbidden.get_mut(own) {
                forbidden.offer(distance, target);
            }
            return Ok(());
        }
        self.collectors[own].offer(distance, target);
        self.unmetered += 1;
        if self.unmetered == METER_BATCH {
            self.unmetered = 0;
            (self.goal.meter)(METER_BATCH, self.first_query + self.collectors.len())?;
        }
        Ok(())
    }
}
