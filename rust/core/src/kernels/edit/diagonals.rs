//! The number of edits between two strings that are nearly equal.
//!
//! Idea: cells never fall along a diagonal, so it is enough to know how far each diagonal gets on
//! `e` edits. One more edit starts from there or from a neighbour, and slides on over matches.
//! Source: Ukkonen (1985); Landau and Vishkin (1989); Berghel and Roach (1996) for transposition.
//! Cost: the square of the distance, plus the matches that it slides over.

use fearless_simd::{Simd, dispatch};

use super::ends::common_prefix;
use super::myers::Rule;
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

const CYCLES_PER_DIAGONAL: usize = 10;
/// What the narrowest band costs for each column. A dearer count is given up.
const CYCLES_PER_COLUMN: f64 = 16.0;
/// Keeping every round of this many edits takes 4 MB.
const MAX_KEPT_EDITS: usize = 1 << 10;

pub enum Count {
    Exactly(usize),
    AboveLimit,
    GivenUp,
}

/// Its memory is reused from pair to pair.
#[derive(Default)]
pub struct Diagonals {
    /// For each diagonal, one past the row reached, so that 0 is a diagonal not yet begun.
    reached: Vec<u32>,
    /// For each number of edits `e`, diagonals `-e - 2` to `e + 2` of `reached`.
    rounds: Vec<u32>,
}

impl Diagonals {
    #[inline]
    pub fn count(
        &mut self,
        strings: [&[Symbol]; 2],
        rule: Rule,
        limit: usize,
        is_kept: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Count> {
        dispatch!(simd::level(), simd => rule.fixed(#[inline(always)] |rule| self.spread(simd, strings, rule, limit, is_kept, checkpoint)))
    }

    #[inline(always)]
    fn spread<S: Simd>(
        &mut self,
        simd: S,
        [rows, columns]: [&[Symbol]; 2],
        rule: Rule,
        limit: usize,
        is_kept: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Count> {
        let len = rows.len().min(columns.len());
        let is_tight = limit.saturating_mul(limit) < len;
        let affordable = if is_tight { limit } else { 2 * (len as f32).sqrt() as usize };
        let most = limit.min(affordable).min(if is_kept { MAX_KEPT_EDITS } else { usize::MAX });
        let beyond = if most == limit { Count::AboveLimit } else { Count::GivenUp };
        if rows.len().abs_diff(columns.len()) > most {
            return Ok(beyond);
        }
        // On diagonal `main + d`, row `r` faces column `r + d`.
        let main = most + 2;
        let goal = main + columns.len() - rows.len();
        self.rounds.clear();
        let mut few = [0; 16];
        let reached = if 2 * main < few.len() {
            &mut few[..]
        } else {
            self.reached.clear();
            self.reached.resize(2 * main + 1, 0);
            &mut self.reached[..]
        };
        let (mut cycles, mut furthest) = (0, 1);
        for edits in 0..=most {
            let spare = most - edits;
            let first = (main - edits.min(rows.len())).max(goal.saturating_sub(spare));
            let last = (main + edits.min(columns.len())).min(goal + spare);
            let (mut below, mut slid) = (reached[first - 1] as usize, 0);
            for diagonal in first..last + 1 {
                let (own, above) = (reached[diagonal] as usize, reached[diagonal + 1] as usize);
                let end = rows.len().min(columns.len() + main - diagonal);
                let straight = match rule {
                    Rule::Gaps => own.saturating_sub(1),
                    Rule::Transposes if (1..end).contains(&own) && own + diagonal > main => {
                        let facing = own + diagonal - main;
                        let is_swapped =
                            (rows[own] == columns[facing - 1]) & (rows[own - 1] == columns[facing]);
                        own + usize::from(is_swapped)
                    }
                    _ => own,
                };
                let start = straight.max(above).max(below.saturating_sub(1)).min(end);
                let facing = &columns[start + diagonal - main..][..end - start];
                let run = common_prefix(simd, &rows[start..end], facing);
                (below, reached[diagonal]) = (own, (start + run + 1) as u32);
                (slid, furthest) = (slid + run, furthest.max(start + run));
            }
            if reached[goal] as usize > rows.len() {
                return Ok(Count::Exactly(edits));
            }
            if is_kept {
                self.rounds.extend_from_slice(&reached[main - edits - 2..=main + edits + 2]);
            }
            let spent = CYCLES_PER_DIAGONAL * (last + 1 - first) + slid / 8;
            checkpoint.spend(spent)?;
            cycles += spent;
            // Edits may come in a cluster, so the pace is judged only after a fair try.
            if cycles > if is_tight && limit <= 16 { 8 * len } else { 60 + len / 2 } {
                let share = (furthest as f64 / len as f64).min(1.0);
                if cycles as f64 > CYCLES_PER_COLUMN * len as f64 * share * share {
                    return Ok(Count::GivenUp);
                }
            }
        }
        Ok(beyond)
    }

    /// After a kept count, whether a cell is at most `edits`, which is less than that count. The
    /// cell must be a neighbour of one that a cheapest path reaches with one more edit.
    #[inline(always)]
    pub fn is_within(&self, edits: usize, row: usize, column: usize) -> bool {
        self.rounds[edits * (edits + 4) + edits + 2 + column - row] as usize > row
    }
}
