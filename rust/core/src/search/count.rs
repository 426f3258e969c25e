//! How many targets lie within each query's radius, without keeping them.

use std::sync::Mutex;

use super::Scope;
use super::tiling::Tiling;
use crate::error::{Error, Result};
use crate::kernels::{Scan, Segment, Sink};
use crate::runtime::{Run, memory};

pub fn count(scan: &dyn Scan, scope: Scope, run: &Run) -> Result<Vec<i64>> {
    let tiling = Tiling::new(scan.plan(), false, run);
    let totals = Mutex::new(memory::filled(0, tiling.plan.queries)?);
    run.each(tiling.threads, tiling.task_count(), tiling.tasks(), |(chunk, share), checkpoint| {
        let mut sink = Counters { counts: vec![0; chunk.len()], first_query: chunk.start, scope };
        if let Some(tile) = tiling.tile(chunk.clone(), share) {
            scan.measure(tile, &mut sink, checkpoint)?;
        }
        let mut totals = totals.lock().map_err(|_| Error::Stopped)?;
        totals[chunk].iter_mut().zip(sink.counts).for_each(|(total, count)| *total += count);
        Ok(())
    })?;
    totals.into_inner().map_err(|_| Error::Stopped)
}

struct Counters<'a> {
    counts: Vec<i64>,
    first_query: usize,
    scope: Scope<'a>,
}

impl Counters<'_> {
    fn add<T: Copy + Into<f64>>(&mut self, query: usize, first_target: usize, distances: &[T]) {
        let radius = self.limit(query);
        let are_near = distances.iter().map(|&distance| distance.into() <= radius);
        self.counts[query - self.first_query] += match self.scope.allowed {
            None => are_near.map(i64::from).sum::<i64>(),
            Some(allowed) => (are_near.zip(first_target as i64..))
                .map(|(is_near, id)| i64::from(is_near && allowed.contains(id)))
                .sum(),
        };
    }
}

impl Sink for Counters<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.scope.radius_of(query)
    }

    fn keeps(&self) -> Option<usize> {
        Some(usize::MAX)
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        self.put(query, target, Segment::Real(&[distance]))
    }

    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        match distances {
            Segment::Real(reals) => self.add(query, first_target, reals),
            Segment::Counts(counts) => self.add(query, first_target, counts),
        }
        Ok(())
    }
}
