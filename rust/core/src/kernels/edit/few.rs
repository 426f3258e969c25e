//! Counts edits against a few dozen strings, which would leave most of a sliced group empty.
//!
//! Idea: each target takes one 32-bit lane of one or more words, and a table says for each symbol
//! which of its positions hold it. One of Myers' steps then moves a word of sixteen targets past a
//! symbol of the query.
//! Source: Hyyrö, Fredriksson and Navarro (2005).
//! Cost: for each word of sixteen targets, 8 kB of table and one step for each symbol of a query.

use std::ops::Range;

use fearless_simd::{prelude::*, u32x16};
use rustc_hash::FxHashMap;

use super::costs::Steps;
use super::myers::{Deltas, Rule, Strip};
use super::{Edit, Pairwise};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::Checkpoint;

const LANES: usize = 16;
const WORD: usize = 32;
/// With more targets than this, a sliced group is faster.
pub const MAX_TARGETS: usize = 6 * LANES;
/// Longer targets are faster alone, within a band.
const MAX_WORDS: usize = 32;
/// With fewer pairs than this, the table takes longer than the pairs do.
const MIN_PAIRS: usize = 24;
/// A larger table, as for long strings of a large alphabet, would not stay in the cache.
const MAX_TABLE_LEN: usize = 1 << 16;
/// Symbols below this are their own line of the table. This line is for those that no target has.
const ABSENT: u32 = 128;

/// Whether these targets are better measured here than packed.
pub fn suits(targets: &Strings, queries: &[usize], sink: &dyn Sink) -> bool {
    let (count, len) = (targets.count(), targets.mean_len());
    let misfits = || (0..count).filter(|&row| targets.len_of(row) > Some(WORD)).count();
    // Lanes cross the whole table, so for long strings they lose to a tight limit.
    let is_loose =
        || sink.keeps().is_none() && queries.iter().all(|&row| sink.limit(row) >= len / 8.0);
    count <= MAX_TARGETS
        && (len <= 64.0 && misfits() <= LANES || len <= (MAX_WORDS * WORD) as f64 && is_loose())
}

/// The words in a lane that cost least, given that longer targets go alone. It may be 0.
fn cheapest_words(strings: &Strings, targets: Range<usize>) -> usize {
    let (groups, mut alone) = (targets.len().div_ceil(LANES), [0; MAX_WORDS + 2]);
    // Costs are in cycles for each symbol of a query.
    for words in targets.filter_map(|row| Some(strings.len_of(row)?.div_ceil(WORD))) {
        alone[words.clamp(1, MAX_WORDS + 1)] += if words <= 4 { 14 } else { 24 };
    }
    let (mut best, mut saved, mut most_gain) = (0, 0, 0);
    for (words, cost) in alone.into_iter().enumerate().take(MAX_WORDS + 1) {
        saved += cost;
        let gain = saved - (groups * (6 + 6 * words)) as isize;
        if gain > most_gain {
            (best, most_gain) = (words, gain);
        }
    }
    best
}

#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    (edit, steps): (&Edit, Steps),
    queries: &[usize],
    targets: Range<usize>,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let queries = queries.iter().copied().filter(|&query| edit.queries.len_of(query).is_some());
    let is_worth_table = queries.clone().count() * targets.len() >= MIN_PAIRS;
    let words = if is_worth_table { cheapest_words(edit.targets, targets.clone()) } else { 0 };
    let mut in_lanes = 0;
    if let Some(mut table) = Table::new(simd, edit.targets, targets.clone(), words) {
        for query in queries.clone() {
            table.report(simd, (edit.queries, query), steps, sink, checkpoint)?;
        }
        in_lanes = table.used;
    }
    let is_left = |&target: &usize| {
        in_lanes >> (target - targets.start) & 1 == 0 && edit.targets.len_of(target).is_some()
    };
    let left = Vec::from_iter(targets.clone().filter(is_left));
    if left.is_empty() {
        return Ok(());
    }
    let mut pairwise = Pairwise::new(edit);
    for query in queries {
        pairwise.queue(query, left.iter().copied(), sink, checkpoint)?;
    }
    pairwise.flush(sink)
}

struct Table<S: Simd> {
    first_target: usize,
    groups: usize,
    words: usize,
    /// A line for each symbol: for each group and word, the positions that hold it. The line
    /// after [`ABSENT`] has all positions.
    matches: Vec<u32x16<S>>,
    line_of_wide: FxHashMap<Symbol, u32>,
    /// A bit for each lane that holds a string.
    used: u128,
    /// The lines of the current query.
    lines: Vec<u32>,
    strips: Vec<Strip<u32x16<S>>>,
}

impl<S: Simd> Table<S> {
    #[inline(always)]
    fn new(simd: S, strings: &Strings, targets: Range<usize>, words: usize) -> Option<Self> {
        let (groups, zero) = (targets.len().div_ceil(LANES), u32x16::splat(simd, 0));
        let width = Some(groups * words).filter(|&width| width > 0)?;
        let mut matches = Vec::with_capacity((ABSENT as usize + 32) * width);
        matches.resize((ABSENT as usize + 2) * width, zero);
        let (mut line_of_wide, mut used) = (FxHashMap::default(), 0);
        for (lane, target) in targets.clone().enumerate() {
            let Some(len) = strings.len_of(target).filter(|&len| len <= words * WORD) else {
                continue;
            };
            used |= 1 << lane;
            let (first, lane, mut row) = (lane / LANES * words, lane % LANES, 0);
            for word in 0..words {
                let unused = ((word + 1) * WORD).saturating_sub(len) as u32;
                matches[(ABSENT as usize + 1) * width + first + word][lane] =
                    u32::MAX.unbounded_shr(unused);
            }
            strings.for_each(
                target,
                #[inline(always)]
                |mut line| {
                    if line >= ABSENT {
                        line = line_for(&mut line_of_wide, line);
                        matches.resize(matches.len().max((line as usize + 1) * width), zero);
                    }
                    matches[line as usize * width + first + row / WORD][lane] |= 1 << (row % WORD);
                    row += 1;
                },
            );
            if matches.len() > MAX_TABLE_LEN {
                return None;
            }
        }
        let (first_target, lines, strips) = (targets.start, Vec::with_capacity(64), Vec::new());
        Some(Self { first_target, groups, words, matches, line_of_wide, used, lines, strips })
    }

    #[inline(always)]
    fn report(
        &mut self,
        simd: S,
        (strings, query): (&Strings, usize),
        Steps { unit, transposes, .. }: Steps,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.lines.clear();
        strings.for_each(
            query,
            #[inline(always)]
            |symbol| {
                let wide = || self.line_of_wide.get(&symbol).copied().unwrap_or(ABSENT);
                self.lines.push(if symbol < ABSENT { symbol } else { wide() });
            },
        );
        let len = self.lines.len();
        let mut counts = [[0; LANES]; MAX_TARGETS / LANES];
        if self.words == 1 {
            checkpoint.spend(self.groups * (100 + 10 * len))?;
            for first in (0..self.groups).step_by(2) {
                let groups = [first, (first + 1).min(self.groups - 1)];
                let found = match transposes {
                    false => self.cross_two(simd, groups, Rule::Edits),
                    true => self.cross_two(simd, groups, Rule::Transposes),
                };
                (counts[groups[0]], counts[groups[1]]) = (found[0].to_array(), found[1].to_array());
            }
        } else {
            for (group, counts) in counts.iter_mut().enumerate().take(self.groups) {
                let found = match transposes {
                    false => self.cross(simd, group, Rule::Edits, checkpoint),
                    true => self.cross(simd, group, Rule::Transposes, checkpoint),
                };
                found?.store_array(counts);
            }
        }
        // A search must not be given the lanes that hold no string.
        let (mut left, counts) = (self.used, counts.as_flattened());
        while left != 0 {
            let start = left.trailing_zeros() as usize;
            let lanes = start..start + (left >> start).trailing_ones() as usize;
            left &= u128::MAX << lanes.end;
            if unit == 1.0 && len <= u16::MAX.into() {
                let mut narrow = [0; MAX_TARGETS];
                narrow.iter_mut().zip(counts).for_each(|(narrow, &count)| *narrow = count as u16);
                sink.put(query, self.first_target + start, Segment::Counts(&narrow[lanes]))?;
            } else {
                let mut costs = [unit; MAX_TARGETS];
                costs.iter_mut().zip(counts).for_each(|(cost, &count)| *cost *= f64::from(count));
                sink.put(query, self.first_target + start, Segment::Real(&costs[lanes]))?;
            }
        }
        Ok(())
    }

    /// [`Self::cross`] for two groups of one word, which fill each other's waits.
    #[inline(always)]
    fn cross_two(&self, simd: S, [first, second]: [usize; 2], rule: Rule) -> [u32x16<S>; 2] {
        let zero = u32x16::splat(simd, 0);
        let mut strips = (Strip::new(zero), Strip::new(zero));
        for &number in &self.lines {
            let line = &self.matches[number as usize * self.groups..];
            strips.0.step_top(line[first], rule, zero + 1);
            strips.1.step_top(line[second], rule, zero + 1);
        }
        let rows = &self.matches[(ABSENT as usize + 1) * self.groups..];
        let top = zero + self.lines.len() as u32;
        [descend(top, strips.0.column, rows[first]), descend(top, strips.1.column, rows[second])]
    }

    /// Moves a group across the query, and returns its counts.
    #[inline(always)]
    fn cross(
        &mut self,
        simd: S,
        group: usize,
        rule: Rule,
        checkpoint: &mut Checkpoint,
    ) -> Result<u32x16<S>> {
        let (zero, words) = (u32x16::splat(simd, 0), self.words);
        let line =
            |line: u32| &self.matches[(line as usize * self.groups + group) * words..][..words];
        let (one, rows) = (zero + 1, line(ABSENT + 1));
        let mut count = u32x16::splat(simd, self.lines.len() as u32);
        self.strips.clear();
        self.strips.resize(words, Strip::new(zero));
        for lines in self.lines.chunks(1 << 12) {
            checkpoint.spend(100 + (8 + 6 * words) * lines.len())?;
            for &number in lines {
                let mut above = [one, zero, zero];
                for (strip, &matches) in self.strips.iter_mut().zip(line(number)) {
                    let passed = strip.step(matches, rule, above);
                    above = [passed[0] >> 31, passed[1] >> 31, passed[2] >> 31];
                }
            }
        }
        for (strip, &rows) in self.strips.iter().zip(rows) {
            count = descend(count, strip.column, rows);
        }
        Ok(count)
    }
}

/// The cells that lie some rows below `top`.
#[inline(always)]
fn descend<S: Simd>(top: u32x16<S>, column: Deltas<u32x16<S>>, rows: u32x16<S>) -> u32x16<S> {
    top + (column.plus & rows).count_ones() - (column.minus & rows).count_ones()
}

/// The line of a symbol from [`ABSENT`] on, which is new if the symbol is.
#[inline(never)]
fn line_for(line_of_wide: &mut FxHashMap<Symbol, u32>, symbol: Symbol) -> u32 {
    if line_of_wide.is_empty() {
        line_of_wide.reserve(28);
    }
    let next = ABSENT + 2 + line_of_wide.len() as u32;
    *line_of_wide.entry(symbol).or_insert(next)
}
