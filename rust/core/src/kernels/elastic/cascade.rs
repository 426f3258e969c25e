//! Takes candidates for one query through the bounds, and measures the survivors eight at a time.
//!
//! A survivor waits until the lanes are full, so however many are pruned, no lane idles for them.

use std::ops::RangeInclusive;

use fearless_simd::dispatch;

use super::bounds::Bounds;
use super::group::{Group, MAX_LANE_VALUES, SINGLE_PAIRS, is_too_long};
use super::kernel::Elastic;
use super::pair::Pair;
use super::prune::{MARGIN, Pruner, Terms};
use super::summary::Outline;
use super::table::LANES;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// Where candidates come from, and where their distances go.
pub trait Candidates {
    /// Replaces the content of `into` with a candidate's values.
    fn read(&mut self, id: usize, into: &mut Vec<f64>);

    /// No greater distance is wanted. It never rises.
    fn limit(&self) -> f64;

    fn accept(&mut self, id: usize, distance: f64) -> Result<()>;
}

#[derive(Default)]
struct Survivor {
    id: usize,
    values: Vec<f64>,
    terms: Terms,
}

pub struct Cascade<'a> {
    elastic: &'a Elastic,
    /// Change it only when nothing waits, and then call `expect`.
    pub query: Vec<f64>,
    bounds: Bounds,
    survivors: [Survivor; LANES],
    waiting: usize,
    /// A rough cost of bounding candidates and of putting survivors into lanes, so far.
    cycles: usize,
    group: Group<'a>,
    pruner: Pruner,
}

impl<'a> Cascade<'a> {
    pub fn new(elastic: &'a Elastic) -> Self {
        let (query, bounds, survivors, pruner) = Default::default();
        let group = Group::new(elastic);
        Self { elastic, query, bounds, survivors, waiting: 0, cycles: 0, group, pruner }
    }

    /// Prepares for candidates whose lengths are of one class, and outlines the query for them.
    pub fn expect(&mut self, lens: RangeInclusive<usize>) -> Result<Vec<Outline>> {
        let channels = self.elastic.channels;
        self.bounds.prepare(&self.query, channels, self.elastic.band, &lens)?;
        let outline = |channel| {
            Outline::new(&self.query, &self.bounds.outer, channels, channel, *lens.start())
        };
        Ok((0..channels).map(outline).collect())
    }

    /// The greatest lower bound that a wanted candidate of `len` steps can have.
    #[inline]
    pub fn room(&self, candidates: &dyn Candidates, len: usize) -> f64 {
        let lens = [self.query.len() / self.elastic.channels, len];
        self.elastic.scoring().sum_limit(candidates.limit(), lens) * MARGIN
    }

    /// A rough cost of the work so far, on the scale of `ElasticScan::pair_cycles`.
    pub fn cycles(&self) -> f64 {
        let cell_cycles = 2 * (1 + self.elastic.table_channels());
        self.cycles as f64
            + (self.pruner.cells * cell_cycles) as f64 * self.elastic.scoring().cell_weight()
    }

    pub fn offer(
        &mut self,
        id: usize,
        candidates: &mut dyn Candidates,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let elastic = self.elastic;
        candidates.read(id, &mut self.survivors[self.waiting].values);
        let len = self.survivors[self.waiting].values.len() / elastic.channels;
        let room = self.room(candidates, len);
        let Survivor { id: own_id, values, terms } = &mut self.survivors[self.waiting];
        self.cycles += 250 + values.len();
        checkpoint.spend(2 * (values.len() + self.query.len()))?;
        let pair = Pair { rows: &self.query, columns: values, elastic };
        if self.bounds.of(&pair, room, terms) > room {
            return Ok(());
        }
        if is_too_long(len, elastic) || self.query.len() > MAX_LANE_VALUES {
            return report(id, pair.distance(candidates.limit(), checkpoint)?, candidates);
        }
        self.cycles += 250 + 4 * values.len();
        *own_id = id;
        self.waiting += 1;
        if self.waiting == LANES { self.flush(candidates, checkpoint) } else { Ok(()) }
    }

    /// Measures the survivors that wait.
    pub fn flush(
        &mut self,
        candidates: &mut dyn Candidates,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Self { elastic, query, group, pruner, .. } = self;
        let (survivors, limit) =
            (&mut self.survivors[..std::mem::take(&mut self.waiting)], candidates.limit());
        survivors.sort_by_key(|survivor| survivor.values.len());
        let mut totals = None;
        if survivors.len() > SINGLE_PAIRS {
            let last_lag = |values: &[f64]| {
                (values.len() as f64 - query.len() as f64) / elastic.channels as f64
            };
            let lanes = survivors.iter().map(|each| (&each.terms, last_lag(&each.values)));
            dispatch!(simd::level(), simd => {
                group.clear_columns(survivors[survivors.len() - 1].values.len() / elastic.channels);
                for (lane, survivor) in survivors.iter().enumerate() {
                    group.set_column(lane, &survivor.values);
                }
                pruner.reset(simd, lanes, elastic.scoring(), elastic.table_channels());
            });
            let rows = (&query[..], group.border_of(query));
            totals = Some(group.measure(Some(rows), limit, Some(pruner), checkpoint)?);
        }
        for (lane, Survivor { id, values, .. }) in survivors.iter().enumerate() {
            let pair = Pair { rows: query, columns: values, elastic };
            let distance = match totals {
                Some(totals) if pair.rescaling(totals.sums[lane], limit).is_none() => {
                    totals.distances[lane]
                }
                _ => pair.distance(candidates.limit(), checkpoint)?,
            };
            report(*id, distance, candidates)?;
        }
        Ok(())
    }
}

fn report(id: usize, distance: f64, candidates: &mut dyn Candidates) -> Result<()> {
    if distance <= candidates.limit() { candidates.accept(id, distance) } else { Ok(()) }
}
