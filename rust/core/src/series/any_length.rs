//! Finds the spans of a long series, of any length, that are nearest to a query and do not overlap.
//!
//! Idea: if a path may start in any column of the table, the last row holds the distance of the
//! best span that ends at each step. Only the least of each *stretch* of that row is kept.
//!
//! ```text
//! take the best end of all the stretches
//! find its start, by filling a table backward from it
//! fill the stretches on either side again, now that no path may enter the span
//! ```
//!
//! Cheapest paths never cross. So once a table that was started late agrees with the true last row
//! at one step, it does at all later ones. That ends each refill, and lets threads share the series.
//! Source: Müller (2007, section 4.4); Sakurai, Faloutsos and Yamamuro (2007).
//! Cost: query × series steps, and about seven times query × query for each span found.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::elastic::{Elastic, OpenTable, Pair, RESCALE, SMALLEST_SAFE_VALUE};
use crate::runtime::{Checkpoint, Run, memory};
use crate::search::Match;

/// Stretches grow in a longer series, so that their memory does not.
const MAX_STRETCHES: usize = 1 << 15;
const MIN_STRETCH: usize = 128;
/// About how many values are read at once, and the fewest steps that a thread takes of them.
const PIECE_VALUES: usize = 1 << 19;
const MIN_TASK_STEPS: usize = 1 << 13;
/// Below this, no sum of squared differences overflows.
const LARGEST_SAFE_VALUE: f64 = 1e140;

/// Replaces the content of a vector with some steps of the series, in which NaN marks a gap.
pub type ReadSteps<'a> = &'a mut dyn FnMut(Range<usize>, &mut Vec<f64>) -> Result<()>;

pub struct Span {
    pub steps: Range<usize>,
    pub distance: f64,
}

/// Up to `k` spans within `radius` of a query under DTW without a band, in a series of `len` steps.
/// Of equally near spans, the one that ends first is taken, and then the shortest.
pub fn best_spans(
    query: &[f64],
    elastic: &Elastic,
    (len, read): (usize, ReadSteps),
    (k, radius): (usize, f64),
    run: &Run,
) -> Result<Vec<Span>> {
    let channels = elastic.channels;
    let scale = match query.iter().fold(0.0, |most: f64, value| most.max(value.abs())) {
        _ if !elastic.is_squared() => 1.0,
        most if most > LARGEST_SAFE_VALUE => RESCALE.recip(),
        most if most > 0.0 && most < SMALLEST_SAFE_VALUE => RESCALE,
        _ => 1.0,
    };
    let scaled = if scale == 1.0 { elastic.clone() } else { elastic.rescaled(scale) };
    let mut reversed = memory::with_capacity(query.len())?;
    query.rchunks(channels).for_each(|step| reversed.extend_from_slice(step));
    let query_len = query.len() / channels;
    let mut search = Search {
        query,
        reversed: &reversed,
        elastic: &scaled,
        lead: 2 * query_len + 32,
        series: Reader { read, len, channels, held: 0..0, values: Vec::new(), largest: 0.0 },
        stretches: Stretches::default(),
        taken: BTreeMap::new(),
    };
    search.survey(query_len.max(MIN_STRETCH).max(len / MAX_STRETCHES), run)?;
    let limit = scaled.scoring().sum_limit(radius * scale, [query_len; 2]).min(f64::MAX);
    let mut spans = Vec::new();
    run.alone(|checkpoint| {
        while let Some(&best) = search.stretches.ranking.first()
            && best.distance <= limit
        {
            let steps = search.start_of(best, checkpoint)?..best.id + 1;
            let pair = Pair { rows: query, columns: search.series.get(steps.clone())?, elastic };
            let distance = pair.distance(radius, checkpoint)?;
            if distance <= radius {
                memory::push(&mut spans, Span { steps: steps.clone(), distance })?;
            }
            if spans.len() == k {
                break;
            }
            search.exclude(steps, checkpoint)?;
        }
        Ok(())
    })?;
    // An infinite sum was taken for a gap. It may have been an overflow, and a span that is wanted.
    let is_range_open = search.series.largest * scale > LARGEST_SAFE_VALUE && limit == f64::MAX;
    if let Some(next) = search.stretches.ranking.first()
        && is_range_open
        && spans.len() < k
    {
        return Err(Error::Overflow { query: 0, target: next.id });
    }
    spans.sort_unstable_by_key(|span| Match { distance: span.distance, id: span.steps.start });
    Ok(spans)
}

/// Some consecutive cells of the last row.
#[derive(Clone, Copy)]
struct Stretch {
    end: usize,
    /// The first of the least cells, and its step.
    best: Match,
    last_cell: f64,
}

impl Stretch {
    fn of(first: usize, cells: &[f64]) -> Self {
        let least = cells.iter().fold(u64::MAX, |least, cell| least.min(cell.to_bits()));
        let place = cells.iter().take_while(|cell| cell.to_bits() != least).count();
        let best = Match { distance: cells[place], id: first + place };
        Self { end: first + cells.len(), best, last_cell: cells[cells.len() - 1] }
    }
}

/// They cover every step that is in no span.
#[derive(Default)]
struct Stretches {
    by_first_step: BTreeMap<usize, Stretch>,
    ranking: BTreeSet<Match>,
}

impl Stretches {
    fn insert(&mut self, first: usize, stretch: Stretch) {
        self.ranking.insert(stretch.best);
        self.by_first_step.insert(first, stretch);
    }

    fn holding(&self, step: usize) -> Option<(usize, Stretch)> {
        let (&first, &stretch) = self.by_first_step.range(..=step).next_back()?;
        (step < stretch.end).then_some((first, stretch))
    }

    fn take_holding(&mut self, step: usize) -> Option<(usize, Stretch)> {
        let (first, stretch) = self.holding(step)?;
        self.by_first_step.remove(&first);
        self.ranking.remove(&stretch.best);
        Some((first, stretch))
    }
}

struct Search<'a, 'r> {
    query: &'a [f64],
    reversed: &'a [f64],
    elastic: &'a Elastic,
    /// A table that starts this many steps early is usually true by the time that it is needed.
    lead: usize,
    series: Reader<'r>,
    stretches: Stretches,
    /// The end of each span that has been taken, by its start.
    taken: BTreeMap<usize, usize>,
}

/// What one thread makes of some steps.
struct Part<'a> {
    table: OpenTable<'a>,
    /// The cell before its first step, by which to tell whether it started early enough.
    cell_before: f64,
    stretches: Vec<(usize, Stretch)>,
}

impl<'a> Search<'a, '_> {
    /// Fills the whole table, and keeps stretches of `size` steps.
    fn survey(&mut self, size: usize, run: &Run) -> Result<()> {
        let Self { query, elastic, lead, .. } = *self;
        let channels = elastic.channels;
        let task = MIN_TASK_STEPS.max(16 * lead).next_multiple_of(size);
        let mut previous: Option<(OpenTable, f64)> = None;
        for piece in blocks(0..self.series.len, (PIECE_VALUES / channels / task).max(2) * task) {
            let origin = piece.start.saturating_sub(lead);
            let values = self.series.get(origin..piece.end)?;
            let fill = |mut table: OpenTable<'a>,
                        lead: usize,
                        steps: Range<usize>,
                        at: &mut Checkpoint| {
                let own = (steps.start - lead - origin) * channels..(steps.end - origin) * channels;
                let row = table.extend(&values[own], at)?;
                let stretches = steps.step_by(size).zip(row[lead..].chunks(size));
                let stretches = stretches.map(|(first, cells)| (first, Stretch::of(first, cells)));
                let cell_before = row[lead.saturating_sub(1)];
                Ok(Part { table, cell_before, stretches: stretches.collect() })
            };
            let mut parts: Vec<_> =
                blocks(piece.clone(), task).map(|steps| (steps, None)).collect();
            let threads = run.threads_for((piece.len() * query.len()) as f64);
            run.each(threads, parts.len(), parts.iter_mut(), |(steps, part), checkpoint| {
                let table = OpenTable::new(elastic, query, true)?;
                *part = Some(fill(table, lead.min(steps.start), steps.clone(), checkpoint)?);
                Ok(())
            })?;
            run.alone(|checkpoint| {
                for (steps, part) in parts {
                    let mut part = part.ok_or(Error::Stopped)?;
                    if let Some((table, cell)) = previous.take()
                        && cell != part.cell_before
                    {
                        part = fill(table, 0, steps, checkpoint)?;
                    }
                    let last_cell = part.stretches[part.stretches.len() - 1].1.last_cell;
                    previous = Some((part.table, last_cell));
                    for (first, stretch) in part.stretches {
                        self.stretches.insert(first, stretch);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The first step from which nothing is taken up to `step`.
    fn free_from(&self, step: usize) -> usize {
        self.taken.range(..step).next_back().map_or(0, |(_, &end)| end)
    }

    /// The last step at which a span with the sum and the last step of `best` can start.
    fn start_of(&mut self, best: Match, checkpoint: &mut Checkpoint) -> Result<usize> {
        let mut table = OpenTable::new(self.elastic, self.reversed, false)?;
        let (floor, mut end) = (self.free_from(best.id), best.id + 1);
        let mut nearest = (f64::INFINITY, best.id);
        while end > floor {
            let size = (self.lead * 3 / 4).max(best.id - end.min(best.id)).min(PIECE_VALUES);
            let steps = end.saturating_sub(size).max(floor)..end;
            let values = self.series.get(steps.clone())?;
            let mut backward = memory::with_capacity(values.len())?;
            backward.extend(values.rchunks(self.elastic.channels).flatten());
            // Summed from the other end, the same path may round differently.
            let terms = (self.query.len() + best.id - steps.start) as f64;
            let enough = best.distance * (1.0 + 2.0 * terms * f64::EPSILON);
            for (start, sum) in steps.clone().rev().zip(table.extend(&backward, checkpoint)?) {
                if sum <= enough {
                    return Ok(start);
                } else if sum < nearest.0 {
                    nearest = (sum, start);
                }
            }
            end = steps.start;
        }
        Ok(nearest.1)
    }

    /// Takes a span out of the stretches, and mends those on either side.
    fn exclude(&mut self, span: Range<usize>, checkpoint: &mut Checkpoint) -> Result<()> {
        // The trees below grow by a few entries for each span.
        memory::require(256)?;
        let mut removed = span.start..span.start;
        let mut old_cell = f64::NAN;
        while removed.end < span.end
            && let Some((first, stretch)) = self.stretches.take_holding(removed.end)
        {
            (removed, old_cell) = (removed.start.min(first)..stretch.end, stretch.last_cell);
        }
        if removed.start < span.start {
            self.refill_before(removed.start..span.start, checkpoint)?;
        }
        self.taken.insert(span.start, span.end);
        let mut table = OpenTable::new(self.elastic, self.query, true)?;
        let mut steps = span.end..removed.end;
        loop {
            if !steps.is_empty() {
                let row = table.extend(self.series.get(steps.clone())?, checkpoint)?;
                let stretch = Stretch::of(steps.start, &row);
                self.stretches.insert(steps.start, stretch);
                if stretch.last_cell == old_cell {
                    return Ok(());
                }
            }
            let Some((first, next)) = self.stretches.take_holding(steps.end) else { return Ok(()) };
            (steps, old_cell) = (first..next.end, next.last_cell);
        }
    }

    /// Makes a stretch of the steps before a span, from a table that starts early enough.
    fn refill_before(&mut self, steps: Range<usize>, checkpoint: &mut Checkpoint) -> Result<()> {
        let floor = self.free_from(steps.start);
        let known = steps.start.checked_sub(1).and_then(|step| self.stretches.holding(step));
        let mut lead = self.lead;
        loop {
            let origin = steps.start.saturating_sub(lead).max(floor);
            let mut table = OpenTable::new(self.elastic, self.query, true)?;
            let row = table.extend(self.series.get(origin..steps.end)?, checkpoint)?;
            let (before, own) = row.split_at(steps.start - origin);
            if origin == floor || before.last().copied() == known.map(|(_, known)| known.last_cell)
            {
                self.stretches.insert(steps.start, Stretch::of(steps.start, own));
                return Ok(());
            }
            lead *= 4;
        }
    }
}

/// The series, of which the steps last read are held.
struct Reader<'a> {
    read: ReadSteps<'a>,
    len: usize,
    channels: usize,
    held: Range<usize>,
    values: Vec<f64>,
    largest: f64,
}

impl Reader<'_> {
    /// Gaps come as infinity, which no path crosses.
    fn get(&mut self, steps: Range<usize>) -> Result<&[f64]> {
        if steps.start < self.held.start || steps.end > self.held.end {
            // The next few calls will want the steps nearby.
            let margin = 8 * MIN_STRETCH;
            self.held = steps.start.saturating_sub(margin)..self.len.min(steps.end + margin);
            (self.read)(self.held.clone(), &mut self.values)?;
            let mut largest = self.largest;
            for value in &mut self.values {
                largest = if value.abs() > largest { value.abs() } else { largest };
                *value = if value.is_nan() { f64::INFINITY } else { *value };
            }
            self.largest = largest;
        }
        let first = steps.start - self.held.start;
        Ok(&self.values[first * self.channels..][..steps.len() * self.channels])
    }
}
