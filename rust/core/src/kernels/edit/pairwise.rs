//! Measures strings that share no bit-sliced group: a word of cells at a time if edits need only be
//! counted or none substitutes, and otherwise by the plain recurrence, up to eight targets at a time.

use fearless_simd::{dispatch, f64x2, f64x8, prelude::*};

use super::Edit;
use super::band::{Band, widen};
use super::batch::{Batch, MAX_COLUMNS, Queued};
use super::costs::{Costs, Steps};
use super::counter::Counter;
use super::myers::Rule;
use super::narrow::MAX_NARROW_LIMIT;
use super::short::{MAX_SHORT_LEN, Short};
use super::weighted::Rows;
use super::whole::WholeMeter;
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::Sink;
use crate::runtime::{Checkpoint, memory, simd};

const LANES: usize = 8;
/// Longer targets go alone, which takes a quarter of the memory.
const MAX_LEN_IN_COMPANY: usize = 1 << 14;
const ROWS_BETWEEN_CHECKS: usize = 8;
/// The first band of a long pair strays this many diagonals to either side.
const FIRST_REACH: f64 = 16.0;

/// The distance of one pair, before normalising, reusing its memory from pair to pair.
#[derive(Default)]
pub struct PairMeter {
    pub(super) counter: Counter,
    whole: WholeMeter,
}

impl PairMeter {
    /// The distance from `a` to `b`, or some number above `limit` if it is above it.
    #[inline]
    pub fn distance(
        &mut self,
        costs: &Costs,
        a: &[Symbol],
        b: &[Symbol],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        require_room(costs, a, b)?;
        if let Some(Steps { unit, transposes, .. }) = costs.counted() {
            let most = if unit == 1.0 { limit } else { limit / unit } as usize;
            let rule = Rule::of_edits(transposes);
            let count = self.counter.count([a, b], rule, most, checkpoint)?;
            return Ok(count.map_or(f64::INFINITY, |count| count as f64 * unit));
        }
        if let Some([insert, delete]) = costs.only_gaps() {
            // Beyond those that even out the lengths, insertions and deletions come in pairs.
            let gap = a.len().abs_diff(b.len());
            let least = gap as f64 * if a.len() < b.len() { insert } else { delete };
            let pairs = (limit - least) / (insert + delete);
            let most = (pairs as usize).saturating_mul(2).saturating_add(gap);
            let count = self.counter.count([a, b], Rule::Gaps, most, checkpoint)?;
            let cost = |count: usize| least + ((count - gap) / 2) as f64 * (insert + delete);
            return Ok(count.map_or(f64::INFINITY, cost));
        }
        if let Some(weights) = costs.whole_weights().filter(|&all| WholeMeter::suits(all, a, b)) {
            return self.whole.distance(weights, [a, b], limit, checkpoint);
        }
        dispatch!(simd::level(), simd => weigh::<_, f64x2<_>>(simd, &mut Rows::default(), costs, a, &[b], limit, checkpoint).map(|lanes| lanes[0]))
    }
}

/// Fails if the rows that a long pair needs would not fit in memory.
#[inline]
fn require_room(costs: &Costs, a: &[Symbol], b: &[Symbol]) -> Result<()> {
    let is_in_words = costs.counted().is_some() || costs.only_gaps().is_some();
    let bytes =
        if is_in_words { 8 * (a.len() + b.len()) } else { 4 * size_of::<[f64; 2]>() * b.len() };
    if bytes < 1 << 16 { Ok(()) } else { memory::require(bytes) }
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
    batch: Batch,
    /// For each byte, the rows of the current query that hold it. All zero between queries.
    rows_of_byte: [u64; 256],
}

impl<'a> Pairwise<'a> {
    pub fn new(edit: &'a Edit<'a>) -> Self {
        let (meter, query, targets, batch) = Default::default();
        Self { edit, meter, query, targets, batch, rows_of_byte: [0; 256] }
    }

    /// The rough cost in cycles of a pair of `len` symbols, when only `edits` are of interest.
    pub fn cycles(&self, len: usize, edits: usize) -> usize {
        let (costs, edits) = (self.edit.costs, edits.min(len));
        if costs.counted().is_some() && len <= MAX_SHORT_LEN {
            50 + 4 * len
        } else if costs.counted().is_some() && edits <= MAX_NARROW_LIMIT {
            200 + len + 12 * len.min(2 * edits)
        } else if costs.counted().is_some() || costs.only_gaps().is_some() {
            // Most pairs are given up after about twice as many rows as there are edits.
            600 + 2 * len + len.min(2 * edits) * (16 + edits / 64)
        } else {
            200 + 2 * len * (edits + 2)
        }
    }

    /// It is fastest if targets of similar length come together. Distances are not normalised.
    pub fn measure(
        &mut self,
        query: usize,
        targets: impl Iterator<Item = usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.queue(query, targets, sink, checkpoint)?;
        self.flush(sink)
    }

    /// Like `measure`, but the last few pairs may wait for a later call, or for `flush`.
    #[inline]
    pub fn queue(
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
        let len = self.edit.queries.len_of(query).unwrap_or(0);
        if let Some(steps) = self.edit.costs.counted()
            && (1..=MAX_SHORT_LEN).contains(&len)
        {
            let (queries, most_edits) = (self.edit.queries, sink.limit(query) / steps.unit);
            let mut row = 1;
            queries.for_each(query, |symbol| {
                self.rows_of_byte
                    .get_mut(symbol as usize)
                    .into_iter()
                    .for_each(|rows| *rows |= row);
                row <<= 1;
            });
            let outcome = targets.try_for_each(|target| {
                self.queue_short(
                    Queued { query, target, rows: len, columns: 0 },
                    most_edits,
                    sink,
                    checkpoint,
                )
            });
            queries.for_each(query, |symbol| self.rows_of_byte[symbol as usize % 256] = 0);
            return outcome;
        }
        self.edit.queries.read(query, &mut self.query);
        if self.edit.costs.counted().is_none() && self.edit.costs.only_gaps().is_none() {
            return dispatch!(simd::level(), simd => self.in_company(simd, query, &mut targets, sink, checkpoint));
        }
        targets.try_for_each(|target| self.alone(query, target, sink, checkpoint))
    }

    /// Reports the pairs that are waiting.
    pub fn flush(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let Some(Steps { unit, transposes, .. }) = self.edit.costs.counted() else { return Ok(()) };
        self.batch.drain(transposes).try_for_each(|(pair, count)| {
            sink.put_one(pair.query, pair.target, count as f64 * unit)
        })
    }

    #[inline]
    fn queue_short(
        &mut self,
        mut pair: Queued,
        most_edits: f64,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (narrow, wide) = self.edit.targets.stored(pair.target).unwrap_or_default();
        pair.columns = narrow.len() + wide.len();
        checkpoint.spend(30 + 4 * pair.columns)?;
        if pair.rows.abs_diff(pair.columns) as f64 > most_edits {
            return sink.put_one(pair.query, pair.target, f64::MAX);
        }
        let is_full = if pair.columns > MAX_COLUMNS {
            self.edit.queries.read(pair.query, &mut self.query);
            return self.alone(pair.query, pair.target, sink, checkpoint);
        } else if wide.is_empty() {
            self.batch.push(pair, narrow.iter().map(|&byte| self.rows_of_byte[usize::from(byte)]))
        } else {
            self.edit.queries.read(pair.query, &mut self.query);
            let short = Short::new(&self.query);
            dispatch!(simd::level(), simd => {
                let matches = wide.iter().map(#[inline(always)] |&symbol| short.matches_any_length(simd, symbol));
                self.batch.push(pair, matches)
            })
        };
        if is_full { self.flush(sink) } else { Ok(()) }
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
