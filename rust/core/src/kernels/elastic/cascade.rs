//! Takes candidates for one query through the bounds, and measures the survivors eight at a time.
//!
//! A survivor waits until the lanes are full, so however many are pruned, no lane idles for them.

use std::ops::RangeInclusive;

use fearless_simd::{f64x8, prelude::*};

use super::bounds::{Bounds, MARGIN, Terms};
use super::lanes::{LANES, SINGLE_PAIRS, fill_lane, is_too_long};
use super::pair::Pair;
use super::prune::Frontier;
use super::rule::{Channels, OneChannel, Rule};
use super::summary::Outline;
use super::sweep::Table;
use super::warping::{Cost, Warping};
use crate::error::Result;
use crate::runtime::Checkpoint;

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

pub struct Cascade<S: Simd> {
    simd: S,
    channels: usize,
    warping: Warping,
    /// Change it only when nothing waits, and then call `expect`.
    pub query: Vec<f64>,
    bounds: Bounds,
    survivors: [Survivor; LANES],
    waiting: usize,
    /// A rough cost of bounding candidates and of dealing survivors into lanes, so far.
    cycles: usize,
    table: Table<f64x8<S>>,
    frontier: Frontier<f64x8<S>>,
}

impl<S: Simd> Cascade<S> {
    pub fn new(simd: S, channels: usize, warping: Warping) -> Self {
        let (query, bounds, survivors, table) = Default::default();
        let frontier = Frontier::new(channels);
        Self {
            simd,
            channels,
            warping,
            query,
            bounds,
            survivors,
            waiting: 0,
            cycles: 0,
            table,
            frontier,
        }
    }

    /// Prepares for candidates whose lengths are of one class, and outlines the query for them.
    pub fn expect(&mut self, lens: RangeInclusive<usize>) -> Vec<Outline> {
        self.bounds.prepare(&self.query, self.channels, self.warping.band, &lens);
        let outline = |channel| {
            Outline::new(&self.query, &self.bounds.outer, self.channels, channel, *lens.start())
        };
        (0..self.channels).map(outline).collect()
    }

    /// The greatest lower bound that a wanted candidate can have.
    #[inline]
    pub fn room(&self, candidates: &impl Candidates) -> f64 {
        self.warping.cost.sum_limit(candidates.limit()) * MARGIN
    }

    /// A rough cost of the work so far, on the scale of `Dtw::pair_cycles`.
    pub fn cycles(&self) -> usize {
        self.cycles + self.frontier.cells * 2 * (1 + self.channels)
    }

    pub fn offer(
        &mut self,
        id: usize,
        candidates: &mut impl Candidates,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let room = self.room(candidates);
        let Survivor { id: own_id, values, terms } = &mut self.survivors[self.waiting];
        candidates.read(id, values);
        self.cycles += 250 + values.len();
        checkpoint.spend(2 * (values.len() + self.query.len()))?;
        let pair = Pair {
            rows: &self.query,
            columns: values,
            channels: self.channels,
            warping: self.warping,
        };
        if self.bounds.of(&pair, room, terms) > room {
            return Ok(());
        }
        if is_too_long(values.len() / self.channels, self.channels, self.warping) {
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
        candidates: &mut impl Candidates,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (count, room) = (std::mem::take(&mut self.waiting), self.room(candidates));
        self.survivors[..count].sort_by_key(|survivor| survivor.values.len());
        let sums = match (self.channels, self.warping.cost) {
            _ if count <= SINGLE_PAIRS => None,
            (1, Cost::Squared) => {
                Some(self.sums(OneChannel::<true, true>, count, room, checkpoint)?)
            }
            (1, Cost::Absolute) => {
                Some(self.sums(OneChannel::<true, false>, count, room, checkpoint)?)
            }
            (channels, cost) => {
                Some(self.sums(Channels { channels, cost }, count, room, checkpoint)?)
            }
        };
        for (lane, Survivor { id, values, .. }) in self.survivors[..count].iter().enumerate() {
            let pair = Pair {
                rows: &self.query,
                columns: values,
                channels: self.channels,
                warping: self.warping,
            };
            let distance = match sums.map(|sums| sums[lane]) {
                Some(sum) if pair.rescaling(sum, room).is_none() => self.warping.cost.distance(sum),
                _ => pair.distance(candidates.limit(), checkpoint)?,
            };
            report(*id, distance, candidates)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn sums<R: Rule>(
        &mut self,
        rule: R,
        count: usize,
        room: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<[f64; LANES]> {
        let Self { simd, table, frontier, query, .. } = self;
        let (simd, survivors, band) = (*simd, &self.survivors[..count], self.warping.band);
        simd.vectorize(
            #[inline(always)]
            || {
                table.columns.clear();
                for (lane, survivor) in survivors.iter().enumerate() {
                    fill_lane(simd, lane, &survivor.values, &mut table.columns);
                }
                table.set_lens(survivors.iter().map(|each| each.values.len() / rule.channels()));
                frontier.reset(simd, survivors.iter().map(|survivor| &survivor.terms), room);
                // As many rows at once as the level's registers hold.
                let sums =
                    match S::f64s::LEN {
                        8 => table
                            .sweep_pruned::<S, R, 4>(simd, rule, query, band, frontier, checkpoint),
                        4 => table
                            .sweep_pruned::<S, R, 2>(simd, rule, query, band, frontier, checkpoint),
                        _ => table
                            .sweep_pruned::<S, R, 1>(simd, rule, query, band, frontier, checkpoint),
                    }?;
                Ok(sums.to_array())
            },
        )
    }
}

fn report(id: usize, distance: f64, candidates: &mut impl Candidates) -> Result<()> {
    if distance <= candidates.limit() { candidates.accept(id, distance) } else { Ok(()) }
}
