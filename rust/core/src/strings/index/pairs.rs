//! The close pairs within an index. Each string looks only among those of its length or longer.

use std::slice;
use std::sync::Mutex;

use super::{Search, StringIndex};
use crate::data::{Patterns, Strings};
use crate::error::{Error, Result};
use crate::kernels::edit::Costs;
use crate::kernels::{Scan, Sink, Tile, blocks};
use crate::metric::set_scratch_aside;
use crate::runtime::{Run, memory};
use crate::search::{METER_BATCH, Match, Meter, Pairs, within_memory};

type Found = Vec<(Match, usize)>;

impl StringIndex {
    /// Every pair within `radius`, under symmetric costs.
    pub fn pairs_within(&self, costs: &Costs, radius: f64, run: &Run) -> Result<Pairs> {
        let part = self.as_one_part(run)?;
        let mut queries = Strings::with_capacity(part.len)?;
        run.alone(|checkpoint| {
            part.items().try_for_each(|item| {
                queries.try_push_from(item.strings, item.row)?;
                checkpoint.spend(50)
            })
        })?;
        let _scratch = set_scratch_aside(&[Patterns::Strings(&queries); 2], run)?;
        let search =
            Search { parts: slice::from_ref(&part), queries: &queries, costs, is_self_join: true };
        let plan = search.plan();
        let threads = run.threads_for(plan.queries as f64 * plan.pair_cycles);
        let found = within_memory(plan.queries, |keeps, meter| {
            let (all, tasks) = (Mutex::new(Found::new()), blocks(0..plan.queries, plan.chunk));
            run.each(threads, tasks.len(), tasks, |queries, checkpoint| {
                let ids = &part.segment.ids;
                let mut sink = PairSink {
                    ids,
                    radius,
                    keeps,
                    meter,
                    begun: queries.end,
                    batch: Vec::new(),
                    all: &all,
                };
                search.measure(
                    Tile { queries, targets: 0..plan.targets },
                    &mut sink,
                    checkpoint,
                )?;
                sink.flush()
            })?;
            all.into_inner().map_err(|_| Error::Stopped)
        })?;
        Pairs::sorted(found, run)
    }
}

struct PairSink<'a> {
    /// The id of each query.
    ids: &'a [usize],
    radius: f64,
    keeps: bool,
    meter: Meter<'a>,
    begun: usize,
    batch: Found,
    all: &'a Mutex<Found>,
}

impl PairSink<'_> {
    fn flush(&mut self) -> Result<()> {
        (self.meter)(self.batch.len(), self.begun)?;
        if self.keeps {
            let mut all = self.all.lock().map_err(|_| Error::Stopped)?;
            memory::reserve(&mut all, self.batch.len())?;
            all.extend_from_slice(&self.batch);
        }
        self.batch.clear();
        Ok(())
    }
}

impl Sink for PairSink<'_> {
    fn limit(&self, _: usize) -> f64 {
        self.radius
    }

    fn keeps(&self) -> Option<usize> {
        Some(usize::MAX)
    }

    fn put_one(&mut self, query: usize, id: usize, distance: f64) -> Result<()> {
        let (first, second) = (self.ids[query].min(id), self.ids[query].max(id));
        if distance == f64::INFINITY {
            return Err(Error::Overflow { query: first, target: second });
        }
        self.batch.push((Match { distance, id: first }, second));
        if self.batch.len() < METER_BATCH { Ok(()) } else { self.flush() }
    }
}
