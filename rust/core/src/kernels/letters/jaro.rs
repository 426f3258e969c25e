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
//! Source: Jaro (1989) and Winkler (1990).
//! Cost: about 14 word operations for each symbol. A long pair takes linear time.

use std::num::Wrapping;

use rustc_hash::FxHashMap;

use super::positions::STRIP;
use super::{Cell, Coded, Kernel, LANES, Lanes, Layout, Part, Row, Scratch};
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
    /// on, and keeps its first position in the lanes where `growth` is 1.
    #[inline(always)]
    fn take(&mut self, positions: V, growth: V) -> V {
        let found = (positions & self.window & !self.taken).lowest_bit();
        self.taken = self.taken | found;
        self.window = (self.window + self.window) | growth;
        found
    }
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

    #[inline(always)]
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        found: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
    ) {
        let (codes, zero) = (&query.symbols[..], targets.zero);
        let (one, len) = (zero.number(1), zero.number(codes.len()));
        let halves = (targets.lens() + len - targets.lens().least(len)).shifted_right(1);
        // For how many more symbols each lane's window grows.
        let mut growing = halves - halves.any();
        let shortest_reach = reach(codes.len().max(targets.shortest));
        let mut window = zero.splat(Cell::low_bits(shortest_reach + 1));
        for reach in shortest_reach..reach(targets.longest) {
            let is_wide_enough = growing.least(zero.number(reach));
            window = is_wide_enough.if_equal(growing, window, window + window + one);
        }
        let mut matching = Matching { window, taken: zero };
        if found.len() < codes.len() {
            found.resize(codes.len(), Row([Default::default(); LANES]));
        }
        for (&code, found) in codes.iter().zip(&mut *found) {
            matching.take(targets.positions(code), growing.any()).store(&mut found.0);
            growing = growing - growing.any();
        }
        let (mut left, mut out_of_order) = (matching.taken, zero);
        for (&code, found) in codes.iter().zip(&*found) {
            let next = zero.load(&found.0).if_equal(zero, zero, left.lowest_bit());
            left = left ^ next;
            out_of_order = out_of_order + (next & !targets.positions(code)).any();
        }
        let (mut agrees, mut prefix) = (one, zero);
        for (at, &code) in codes.iter().take(MAX_PREFIX).enumerate() {
            agrees = agrees & targets.positions(code).shifted_right(at);
            prefix = prefix + agrees;
        }
        targets.finish(
            [matching.taken, out_of_order.shifted_right(1), prefix],
            distances,
            #[inline(always)]
            |own, [taken, swaps, prefix]| {
                self.finish(
                    [codes.len() as f64, own],
                    taken.ones().real(),
                    swaps.real(),
                    prefix.real(),
                )
            },
        );
    }
}
