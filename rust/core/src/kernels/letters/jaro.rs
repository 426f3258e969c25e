//! The Jaro and Jaro-Winkler distances.
//!
//! Idea: each symbol of one string takes the first equal symbol of the other that is free and
//! within reach. With positions as bits, that is the lowest bit of three masks ANDed:
//!
//! ```text
//! for each symbol of the query:    taken |= lowest(positions[symbol] & window & !taken)
//! for each symbol that took one:   out_of_order += the next taken position holds another symbol
//! ```
//!
//! Lanes take both steps a strip at a time, each for the symbols that earlier strips left over.
//! Source: Jaro (1989) and Winkler (1990).
//! Cost: about 14 word operations for each symbol and strip. A long pair takes linear time.

use std::num::Wrapping;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::positions::STRIP;
use super::{Cell, Coded, Forecast, Kernel, Lanes, Layout, Part, Row, Scratch, spare_rows};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

const MAX_PREFIX: usize = 4;
/// A common prefix counts only for strings that are closer than this.
const BOOST_WITHIN: f64 = 0.3;

pub struct Jaro {
    /// From 0, for plain Jaro, to 0.25.
    pub prefix_weight: f64,
}

/// How far apart two equal symbols may stand, and still match.
#[inline(always)]
fn reach(longer: usize) -> usize {
    (longer / 2).saturating_sub(1)
}

/// The search for matches.
struct Matching<V> {
    window: V,
    taken: V,
}

impl<V: Lanes> Matching<V> {
    /// Matches the next symbol, and returns the position that it took, if any. The window slides
    /// on, and covers the lowest bit in the lanes where `growth` is 1.
    #[inline(always)]
    fn take(&mut self, positions: V, growth: V) -> V {
        let found = (positions & self.window & !self.taken).lowest_bit();
        self.taken = self.taken | found;
        self.window = (self.window + self.window) | growth;
        found
    }
}

/// The symbols of a query that can reach the strip from position `base`. That holds for the second
/// step too: if some pairing keeps within reach, so does the pairing in order.
#[inline(always)]
fn in_reach<V: Lanes>(len: usize, targets: Part<V>, base: usize) -> Range<usize> {
    let reach = reach(len.max(targets.longest));
    base.saturating_sub(reach).min(len)..len.min(base + V::Cell::BITS + reach)
}

/// Each lane's window for symbol `at`, which must not lie past `base`, in the strip from `base`.
#[inline(always)]
fn first_window<V: Lanes>(reaches: V, bounds: Range<usize>, at: usize, base: usize) -> V {
    let (gap, one) = (base - at, reaches.number(1));
    let mut window = reaches.splat(Cell::low_bits((bounds.start + 1).saturating_sub(gap)));
    for reach in bounds.start.max(gap.saturating_sub(1))..bounds.end {
        let capped = reaches.least(reaches.number(reach));
        window = capped.if_equal(reaches, window, window + window + one);
    }
    window
}

impl Jaro {
    #[inline(always)]
    fn finish(&self, [a, b]: [f64; 2], matches: f64, swaps: f64, prefix: f64) -> f64 {
        // One division of whole numbers, so that equal fractions tie, with the threshold too.
        let missed = (a - matches) * b * matches + (b - matches) * a * matches + swaps * (a * b);
        let jaro = missed / (3.0 * (a * b) * matches);
        let boost = if jaro < BOOST_WITHIN { prefix * self.prefix_weight } else { 0.0 };
        if matches == 0.0 { (a + b).min(1.0) } else { jaro * (1.0 - boost) }
    }
}

/// The numbers of matches and of those out of order, if both strings fit in a word.
fn match_short([a, b]: [&[Symbol]; 2], scratch: &mut Scratch) -> (usize, usize) {
    let (reach, positions) = (reach(a.len().max(b.len())), &mut scratch.positions);
    positions.load(b);
    let mut matching = Matching { window: Wrapping(u64::low_bits(reach + 1)), taken: Wrapping(0) };
    let mut matched = 0_u64;
    for (at, &symbol) in a.iter().enumerate() {
        matched |=
            u64::from(matching.take(positions.of(symbol), Wrapping((at < reach).into())).0 != 0)
                << at;
    }
    let (matches, mut taken, mut out_of_order) = (matched.count_ones(), matching.taken.0, 0);
    for _ in 0..matches {
        let (own, other) = (matched.trailing_zeros() as usize, taken.trailing_zeros() as usize);
        out_of_order += usize::from(a[own] != b[other]);
        (matched, taken) = (matched & (matched - 1), taken & (taken - 1));
    }
    (matches as usize, out_of_order)
}

/// The same for any lengths. The positions of each symbol form a list, which is read only forwards.
fn match_long([a, b]: [&[Symbol]; 2], checkpoint: &mut Checkpoint) -> Result<(usize, usize)> {
    const END: u32 = u32::MAX;
    let reach = reach(a.len().max(b.len()));
    let (mut narrow_heads, mut wide_heads) = ([END; 256], FxHashMap::default());
    let mut next = memory::filled(END, b.len())?;
    for (at, &symbol) in b.iter().enumerate().rev() {
        let head = narrow_heads
            .get_mut(symbol as usize)
            .unwrap_or_else(|| wide_heads.entry(symbol).or_insert(END));
        next[at] = std::mem::replace(head, at as u32);
        checkpoint.spend(20)?;
    }
    let mut is_taken = memory::filled(false, b.len())?;
    let mut matched = memory::with_capacity(a.len())?;
    for (at, symbol) in a.iter().enumerate() {
        checkpoint.spend(20)?;
        let head = narrow_heads.get_mut(*symbol as usize).or_else(|| wide_heads.get_mut(symbol));
        let Some(head) = head else { continue };
        while *head != END && *head as usize + reach < at {
            *head = next[*head as usize];
        }
        if *head != END && *head as usize <= at + reach {
            is_taken[*head as usize] = true;
            *head = next[*head as usize];
            matched.push(*symbol);
        }
    }
    let taken = b.iter().zip(is_taken).filter(|&(_, is_taken)| is_taken);
    Ok((matched.len(), taken.zip(&matched).filter(|((other, _), own)| other != own).count()))
}

impl Kernel for Jaro {
    const LAYOUT: Layout = Layout::Positions;
    const MAX_LANE_LEN: usize = 1024;

    /// With `m` matches, Jaro's similarity is at most (m/a + m/b + 1) / 3.
    #[inline(always)]
    fn fewest_shared(&self, [a, b]: [f64; 2], limit: f64, start_alike: bool) -> f64 {
        let boost = if start_alike { MAX_PREFIX as f64 * self.prefix_weight } else { 0.0 };
        let jaro = (limit * (1.0 / (1.0 - boost))).min(BOOST_WITHIN).max(limit);
        (2.0 - 3.0 * jaro).max(0.0) * (a * b / (a + b).max(1.0))
    }

    fn pair(
        &self,
        [a, b]: [&[Symbol]; 2],
        _limit: f64,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        checkpoint.spend(400)?;
        let (matches, out_of_order) = match a.len().max(b.len()) {
            ..=STRIP => match_short([a, b], scratch),
            _ => match_long([a, b], checkpoint)?,
        };
        let prefix = a.iter().zip(b).take(MAX_PREFIX).take_while(|(a, b)| a == b).count();
        let lens = [a.len() as f64, b.len() as f64];
        Ok(self.finish(lens, matches as f64, (out_of_order / 2) as f64, prefix as f64))
    }

    /// A pair takes linear time, and lanes quadratic.
    fn forecast(
        &self,
        [_, target]: [&[Symbol]; 2],
        _limit: f64,
        _: &mut Checkpoint,
    ) -> Result<Forecast> {
        Ok(Forecast { share_of_pass: 12.0 / target.len().max(64) as f64, distance: None })
    }

    #[inline(always)]
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        rows: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        _: &mut Checkpoint,
    ) -> Result<()> {
        let (codes, zero) = (&query.symbols[..], targets.zero);
        let (one, len) = (zero.number(1), zero.number(codes.len()));
        let halves = (targets.lens() + len - targets.lens().least(len)).shifted_right(1);
        let reaches = halves - halves.any();
        let bounds =
            reach(codes.len().max(targets.shortest))..reach(codes.len().max(targets.longest));
        let (is_cut, rows) = (targets.strips > 1, spare_rows(rows, codes.len() + targets.strips)?);
        // Not zero for a symbol from when it takes a position until its order is checked.
        let (found, taken) = rows.split_at_mut(codes.len());
        if is_cut {
            for found in &mut *found {
                zero.store(&mut found.0);
            }
        }
        let mut matches = zero;
        for strip in 0..targets.strips {
            let (part, base) = (targets.at_strip(strip), strip * V::Cell::BITS);
            let near = in_reach(codes.len(), targets, base);
            let window = first_window(reaches, bounds.clone(), near.start, base);
            let mut matching = Matching { window, taken: zero };
            for at in near {
                let earlier = if is_cut { zero.load(&found[at].0) } else { zero };
                let positions = earlier.if_equal(zero, part.positions(codes[at]), zero);
                let gap = zero.number(base.abs_diff(at + 1));
                let growth = gap.least(reaches).if_equal(gap, one, zero);
                (earlier | matching.take(positions, growth)).store(&mut found[at].0);
            }
            matching.taken.store(&mut taken[strip].0);
            matches = matches + matching.taken.ones();
        }
        let mut out_of_order = zero;
        for strip in 0..targets.strips {
            let (part, mut left) = (targets.at_strip(strip), zero.load(&taken[strip].0));
            for at in in_reach(codes.len(), targets, strip * V::Cell::BITS) {
                let waiting = zero.load(&found[at].0);
                let next = waiting.if_equal(zero, zero, left.lowest_bit());
                if is_cut {
                    left.if_equal(zero, waiting, zero).store(&mut found[at].0);
                }
                left = left ^ next;
                out_of_order = out_of_order + (next & !part.positions(codes[at])).any();
            }
        }
        let (mut agrees, mut prefix) = (one, zero);
        for (at, &code) in codes.iter().take(MAX_PREFIX).enumerate() {
            agrees = agrees & targets.positions(code).shifted_right(at);
            prefix = prefix + agrees;
        }
        targets.finish(
            [matches, out_of_order.shifted_right(1), prefix],
            distances,
            #[inline(always)]
            |own, [matches, swaps, prefix]| {
                self.finish([codes.len() as f64, own], matches.real(), swaps.real(), prefix.real())
            },
        );
        Ok(())
    }
}
