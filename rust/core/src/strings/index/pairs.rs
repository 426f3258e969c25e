//! The close pairs within an index. Each distinct string looks only among the later slots, which
//! are of its length or longer, and its copies share what it finds.

use std::sync::Mutex;

use super::StringIndex;
use super::segment::Segment;
use crate::data::Patterns;
use crate::error::{Error, Result};
use crate::kernels::edit::Costs;
use crate::kernels::{Scan, Sink, blocks};
use crate::metric::set_scratch_aside;
use crate::runtime::{Checkpoint, Run, memory};
use crate::search::{METER_BATCH, Meter, Pair, Pairs, within_memory};

impl StringIndex {
    /// Every pair within `radius`, under symmetric costs.
    pub fn pairs_within(&self, costs: &Costs, radius: f64, run: &Run) -> Result<Pairs> {
        let part = self.as_one_part(run)?;
        let segment = &*part.segment;
        let _scratch = set_scratch_aside(&[Patterns::Strings(&segment.slots); 2], run)?;
        let plan = self.search(&segment.slots, costs).plan();
        let threads = run.threads_for(plan.queries as f64 * plan.pair_cycles);
        let lists = within_memory(plan.queries, |keeps, meter| {
            let (lists, tasks) = (Mutex::new(Vec::new()), blocks(0..plan.queries, plan.chunk));
            run.each(threads, tasks.len(), tasks, |slots, checkpoint| {
                let mut sink = PairSink {
                    segment,
                    radius,
                    keeps,
                    meter,
                    begun: slots.end,
                    unmetered: 0,
                    batch: Vec::new(),
                    with_copies: Vec::new(),
                    lists: &lists,
                };
                let has_copies = |&slot: &usize| {
                    segment.members(slot).len() > 1 && segment.slots.len_of(slot).is_some()
                };
                slots.clone().filter(has_copies).try_for_each(|slot| sink.add(slot, slot, 0.0))?;
                segment.search(None, slots, costs, &mut sink, checkpoint)?;
                sink.finish(checkpoint)
            })?;
            lists.into_inner().map_err(|_| Error::Stopped)
        })?;
        Pairs::ordered(lists, run)
    }
}

/// Takes pairs of slots, and lists the pairs of their members.
struct PairSink<'a> {
    segment: &'a Segment,
    radius: f64,
    /// Whether pairs are kept, or only counted.
    keeps: bool,
    meter: Meter<'a>,
    begun: usize,
    unmetered: usize,
    batch: Vec<Pair>,
    /// Pairs of slots that may stand for so many that listing them must listen for Ctrl-C.
    with_copies: Vec<(usize, usize, f64)>,
    lists: &'a Mutex<Vec<Vec<Pair>>>,
}

impl PairSink<'_> {
    #[inline]
    fn add(&mut self, slot: usize, other: usize, distance: f64) -> Result<()> {
        let (own, others) = (self.segment.members(slot), self.segment.members(other));
        let count =
            if slot == other { own.len() * (own.len() - 1) / 2 } else { own.len() * others.len() };
        self.unmetered += count;
        if self.unmetered >= METER_BATCH {
            (self.meter)(std::mem::take(&mut self.unmetered), self.begun)?;
        }
        match (self.keeps, own.len() + others.len()) {
            (false, _) => Ok(()),
            (true, 2) => self.list(own.start, others.start, distance),
            (true, _) => memory::push(&mut self.with_copies, (slot, other, distance)),
        }
    }

    #[inline]
    fn list(&mut self, member: usize, other: usize, distance: f64) -> Result<()> {
        let (id, other) = (self.segment.ids[member], self.segment.ids[other]);
        let (first, second) = (id.min(other), id.max(other));
        if distance == f64::INFINITY {
            return Err(Error::Overflow { query: first, target: second });
        }
        self.batch.push(Pair::new(distance, first as i64, second as i64));
        if self.batch.len() < METER_BATCH { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let list = memory::collect(self.batch.drain(..))?;
        memory::push(&mut *self.lists.lock().map_err(|_| Error::Stopped)?, list)
    }

    fn finish(mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        (self.meter)(self.unmetered, self.begun)?;
        for (slot, other, distance) in std::mem::take(&mut self.with_copies) {
            let others = self.segment.members(other);
            for member in self.segment.members(slot) {
                let mut later = others.start.max(member + 1)..others.end;
                checkpoint.spend(20 * later.len())?;
                later.try_for_each(|other| self.list(member, other, distance))?;
            }
        }
        self.flush()
    }
}

impl Sink for PairSink<'_> {
    fn limit(&self, _: usize) -> f64 {
        self.radius
    }

    fn keeps(&self) -> Option<usize> {
        Some(usize::MAX)
    }

    fn first_wanted(&self, slot: usize) -> usize {
        slot + 1
    }

    fn put_one(&mut self, slot: usize, other: usize, distance: f64) -> Result<()> {
        if distance > self.radius || other <= slot {
            Ok(())
        } else {
            self.add(slot, other, distance)
        }
    }
}
