//! Counts the edits of eight unrelated short pairs at once, one in each SIMD lane.
//!
//! Idea: each step of Myers' method waits for the one before, so a single pair leaves the CPU
//! mostly idle. Pairs are queued instead, as the rows that each of their columns matches, and then
//! take their steps together.
//! Source: Myers (1999).
//! Cost: one table lookup for each symbol, and one vector step for eight of them.

use std::num::Wrapping;

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::myers::{Deltas, Rule, Strip};
use crate::runtime::simd;

const LANES: usize = 8;
/// A longer string would keep the other lanes waiting.
pub const MAX_COLUMNS: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct Queued {
    pub query: usize,
    pub target: usize,
    /// From 1 to 64.
    pub rows: usize,
    pub columns: usize,
}

#[derive(Default)]
pub struct Batch {
    /// For each column and lane, the rows that hold the column's symbol.
    matches: Vec<[u64; LANES]>,
    pairs: [Queued; LANES],
    len: usize,
}

impl Batch {
    /// Queues a pair, and returns whether the batch is then full.
    #[inline(always)]
    pub fn push(&mut self, pair: Queued, matches: impl Iterator<Item = u64>) -> bool {
        if self.matches.len() < pair.columns {
            self.matches.resize(pair.columns.next_multiple_of(32), [0; LANES]);
        }
        let lane = self.len % LANES;
        self.matches.iter_mut().zip(matches).for_each(|(column, matches)| column[lane] = matches);
        self.pairs[lane] = pair;
        self.len += 1;
        self.len == LANES
    }

    /// Empties the batch, giving each pair with its number of edits.
    pub fn drain(&mut self, transposes: bool) -> impl Iterator<Item = (Queued, usize)> {
        let len = std::mem::take(&mut self.len);
        let mut ends = [Deltas::LEFT_BORDER; LANES];
        if len > 2 {
            dispatch!(simd::level(), simd => self.cross_together(simd, len, transposes, &mut ends));
        } else {
            // Scalar steps have half the latency.
            for (lane, end) in ends[..len].iter_mut().enumerate() {
                let mut table = Strip::new(Wrapping(0));
                for column in &self.matches[..self.pairs[lane].columns] {
                    table.step_top(Wrapping(column[lane]), Rule::of_edits(transposes), Wrapping(1));
                }
                *end = table.column;
            }
        }
        let pairs = self.pairs[..len].iter().zip(ends);
        pairs.map(|(&pair, end)| (pair, end.descend(pair.columns, pair.rows)))
    }

    #[inline(always)]
    fn cross_together<S: Simd>(
        &self,
        simd: S,
        len: usize,
        transposes: bool,
        ends: &mut [Deltas; LANES],
    ) {
        let widest = self.pairs[..len].iter().map(|pair| pair.columns).max().unwrap_or(0);
        let widths = u64x8::load_array(simd, self.pairs.map(|pair| pair.columns as u64));
        let last = last_columns::<S, _, _>(
            simd,
            &self.matches[..widest],
            [widths, u64x8::splat(simd, 1)],
            transposes,
        );
        for (lane, end) in ends.iter_mut().enumerate() {
            *end = Deltas::of(last.plus[lane], last.minus[lane]);
        }
    }
}

/// Moves one table in each lane across its own number of columns, and returns the last of them.
/// `one` holds 1 in every lane.
#[inline(always)]
pub fn last_columns<S: Simd, V: SimdInt<S>, const N: usize>(
    simd: S,
    matches: &[[V::Element; N]],
    [widths, one]: [V; 2],
    transposes: bool,
) -> Deltas<V> {
    let mut table = Strip::new(one & !one);
    let (mut last, mut done) = (table.column, one & !one);
    for matches in matches {
        table.step_top(V::from_slice(simd, matches), Rule::of_edits(transposes), one);
        done += one;
        let is_last = done.simd_eq(widths);
        last = Deltas {
            plus: is_last.select(table.column.plus, last.plus),
            minus: is_last.select(table.column.minus, last.minus),
        };
    }
    last
}
