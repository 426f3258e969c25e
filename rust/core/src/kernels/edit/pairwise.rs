//! Measures strings that share no bit-sliced group: a word of cells at a time if edits need only be
//! counted or none substitutes, and otherwise by the plain recurrence, up to eight targets at a time.

use fearless_simd::{dispatch, f64x2, f64x8, prelude::*};

use super::Edit;
use super::band::{Band, widen};
use super::costs::{Costs, Steps};
use super::long::LongCounter;
use super::short::{MAX_SHORT_LEN, Short, count_short};
use super::weighted::Rows;
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::Sink;
use crate::runtime::{Checkpoint, simd};

const LANES: usize = 8;
/// Longer targets go alone, which takes a quarter of the memory.
const MAX_LEN_IN_COMPANY: usize = 1 << 14;
const ROWS_BETWEEN_CHECKS: usize = 8;
/// The first band of a long pair strays this many diagonals to either side.
const FIRST_REACH: f64 = 16.0;

/// The distance of one pair, before normalising, reusing its memory from pair to pair.
#[derive(Default)]
pub struct PairMeter {
    pub(super) long: LongCounter,
}

impl PairMeter {
    /// The distance from `a` to `b`, or some number above `limit` if it is above it.
    pub fn distance(
        &mut self,
        costs: &Costs,
        a: &[Symbol],
        b: &[Symbol],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        if let Some(gaps) = costs.only_gaps() {
            return self.long.gap_cost([a, b], gaps, limit, checkpoint);
        }
        let Some(Steps { unit, transposes, .. }) = costs.counted() else {
            return dispatch!(simd::level(), simd => weigh::<_, f64x2<_>>(simd, &mut Rows::default(), costs, a, &[b], limit, checkpoint).map(|lanes| lanes[0]));
        };
        checkpoint.spend(8 * (a.len() + b.len()))?;
        if a.len().abs_diff(b.len()) as f64 * unit > limit {
            return Ok(f64::INFINITY);
        }
        match count_short(a, b, transposes) {
            Ok(count) => Ok(count as f64 * unit),
            Err([longer, shorter]) => Ok(self.long.count(
                longer,
                shorter,
                (limit / unit).floor(),
                transposes,
                checkpoint,
            )? * unit),
        }
    }
}

/// The distances from `query` to some targets, one in each lane.
#[inline(always)]
fn weigh<S: Simd, V: SimdFloat<S, Element = f64>>(
    simd: S,
    table: &mut Rows<V>,
    costs: &Costs,
    query: &[Symbol],
    targets: &[impl AsRef<[Symbol]>],
    limit: f64,
    checkpoint: &mut Checkpoint,
) -> Result<V> {
    let lens = || targets.iter().map(|target| target.as_ref().len());
    let widths = lens().min().unwrap_or(0)..=lens().max().unwrap_or(0);
    table.columns.clear();
    table.columns.resize(*widths.end(), V::splat(simd, -1.0));
    for (lane, target) in targets.iter().enumerate() {
        for (column, &symbol) in table.columns.iter_mut().zip(target.as_ref()) {
            column[lane] = symbol.into();
        }
    }
    let (gaps, mut results) = ([costs.insert, costs.delete], V::splat(simd, f64::INFINITY));
    let per_diagonal = costs.insert + costs.delete;
    let gap = costs
        .ceiling(query.len().saturating_sub(*widths.start()), 0)
        .max(costs.ceiling(0, widths.end().saturating_sub(query.len())));
    widen(
        gap + FIRST_REACH * per_diagonal,
        query.len() as f64 / 16.0 * per_diagonal,
        limit,
        |guess, is_last| {
            simd.vectorize(
                #[inline(always)]
                || {
                    results = V::splat(simd, f64::INFINITY);
                    let Some(band) = Band::new(query.len(), widths.clone(), guess, gaps) else {
                        return Ok(f64::INFINITY);
                    };
                    table.start(simd, costs, band);
                    for done in 1..=query.len() {
                        checkpoint
                            .spend(20 + 6 * table.advance(simd, costs, band, &query[..done]))?;
                        if is_last
                            && done % ROWS_BETWEEN_CHECKS == 0
                            && guess < f64::INFINITY
                            && table.lowest(simd, band, done) > guess
                        {
                            return Ok(f64::INFINITY);
                        }
                    }
                    let mut farthest = 0.0;
                    for (lane, len) in lens().enumerate() {
                        results[lane] = table.cell(band, query.len(), 0, len, lane);
                        farthest = results[lane].max(farthest);
                    }
                    Ok(farthest)
                },
            )
        },
    )?;
    Ok(results)
}

/// Reads pairs out of two collections, measures them and reports them.
pub struct Pairwise<'a> {
    edit: &'a Edit<'a>,
    meter: PairMeter,
    query: Vec<Symbol>,
    targets: [Vec<Symbol>; LANES],
}

impl<'a> Pairwise<'a> {
    pub fn new(edit: &'a Edit<'a>) -> Self {
        Self { edit, meter: PairMeter::default(), query: Vec::new(), targets: Default::default() }
    }

    /// It is fastest if targets of similar length come together. Distances are not normalised.
    pub fn measure(
        &mut self,
        query: usize,
        targets: impl Iterator<Item = usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let first_wanted = sink.first_wanted(query);
        let mut targets = targets.filter(|&target| target >= first_wanted).peekable();
        if targets.peek().is_none() {
            return Ok(());
        }
        self.edit.queries.read(query, &mut self.query);
        match self.edit.costs.counted() {
            Some(steps) if (1..=MAX_SHORT_LEN).contains(&self.query.len()) => {
                dispatch!(simd::level(), simd => self.against_short(simd, query, steps, &mut targets, sink, checkpoint))
            }
            None if self.edit.costs.only_gaps().is_none() => {
                dispatch!(simd::level(), simd => self.in_company(simd, query, &mut targets, sink, checkpoint))
            }
            _ => targets.try_for_each(|target| self.alone(query, target, sink, checkpoint)),
        }
    }

    #[inline(always)]
    fn against_short<S: Simd>(
        &self,
        simd: S,
        query: usize,
        Steps { unit, transposes, .. }: Steps,
        targets: &mut dyn Iterator<Item = usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (short, limit) = (Short::new(&self.query), sink.limit(query) / unit);
        for target in targets {
            let (narrow, wide) = self.edit.targets.stored(target).unwrap_or_default();
            let count = match self.query.len().abs_diff(narrow.len() + wide.len()) {
                gap if gap as f64 > limit => gap,
                _ if wide.is_empty() => short.count(simd, narrow, transposes),
                _ => short.count(simd, wide, transposes),
            };
            sink.put_one(query, target, count as f64 * unit)?;
            checkpoint.spend(30 + 8 * (narrow.len() + wide.len()))?;
        }
        Ok(())
    }

    fn alone(
        &mut self,
        query: usize,
        target: usize,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.edit.targets.read(target, &mut self.targets[0]);
        let distance = self.meter.distance(
            self.edit.costs,
            &self.query,
            &self.targets[0],
            sink.limit(query),
            checkpoint,
        )?;
        sink.put_one(query, target, distance)
    }

    #[inline(always)]
    fn in_company<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        targets: &mut dyn Iterator<Item = usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut table = Rows::<f64x8<S>>::default();
        loop {
            let (mut batch, mut count) = ([0; LANES], 0);
            while count < LANES
                && let Some(target) = targets.next()
            {
                if self.edit.targets.len_of(target) > Some(MAX_LEN_IN_COMPANY) {
                    self.alone(query, target, sink, checkpoint)?;
                } else {
                    (batch[count], count) = (target, count + 1);
                }
            }
            if count == 0 {
                return Ok(());
            }
            for (&target, symbols) in batch[..count].iter().zip(&mut self.targets) {
                self.edit.targets.read(target, symbols);
            }
            let distances = weigh(
                simd,
                &mut table,
                self.edit.costs,
                &self.query,
                &self.targets[..count],
                sink.limit(query),
                checkpoint,
            )?;
            for (lane, &target) in batch[..count].iter().enumerate() {
                sink.put_one(query, target, distances[lane])?;
            }
        }
    }
}
