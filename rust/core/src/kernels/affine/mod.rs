//! Alignment scores under a substitution table and affine gaps. This file chooses the kernel.
//!
//! The kernels evaluate the recurrence of Gotoh (1982), for `a` down the rows and `b` across:
//!
//! ```text
//! across[i][j] = max(best[i][j-1] - open, across[i][j-1] - extend)
//! down[i][j]   = max(best[i-1][j] - open, down[i-1][j] - extend)
//! best[i][j]   = max(best[i-1][j-1] + score(a[i], b[j]), across[i][j], down[i][j])
//! ```
//!
//! `lanes` scores one query against a target in each lane. `rows` spreads one pair over the lanes,
//! within a `band` that follows its differences. `reads` aligns a short pair of DNA in each lane.
//! For the last two, `trace` recovers the alignment.

mod band;
mod history;
mod lanes;
mod pair;
mod reads;
mod rows;
mod scoring;
#[cfg(test)]
mod tests;
mod trace;
mod width;

use std::cmp::Reverse;

use fearless_simd::{Level, dispatch, prelude::*};

use lanes::Block;
pub use pair::{align, score};
pub use reads::align_all;
pub use scoring::{MAX_LETTERS, Mode, Scoring};
pub use trace::Alignment;
use width::Width;

use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// The most targets that any level scores at once.
pub const MAX_LANES: usize = 64;
/// A cell costs about this many times as much in `rows` as in a full block of 16-bit `lanes`.
const ROW_CELL_COST: usize = 5;
/// Starting a row in `rows` costs about as much as this many vectors of its cells.
const ROW_START_VECTORS: usize = 16;
/// Where both sequences are this long, the chance that a narrow band will do is worth taking.
const MIN_BANDED_LEN: usize = 8192;

/// Calls `put(query, target, score)` for every pair, in any order.
///
/// All letters are of the scoring's alphabet, and the lengths within [`Scoring::max_total_len`].
pub fn score_all(
    scoring: &Scoring,
    queries: &[&[u8]],
    targets: &[&[u8]],
    put: &mut dyn FnMut(usize, usize, i32) -> Result<()>,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let mut order: Vec<_> = (0..targets.len()).collect();
    order.sort_by_key(|&target| Reverse(targets[target].len()));
    let mut job = Job { scoring, level: simd::level(), queries, targets, put, checkpoint };
    job.score::<i8>(&(0..queries.len()).collect::<Vec<_>>(), &order)
}

struct Job<'a, 'c> {
    scoring: &'a Scoring,
    level: Level,
    queries: &'a [&'a [u8]],
    targets: &'a [&'a [u8]],
    put: &'a mut dyn FnMut(usize, usize, i32) -> Result<()>,
    checkpoint: &'a mut Checkpoint<'c>,
}

impl Job<'_, '_> {
    /// Scores in lanes of `W` what fits them, and passes the rest on. Targets come longest first.
    fn score<W: Width>(&mut self, queries: &[usize], mut targets: &[usize]) -> Result<()> {
        if !W::holds_costs_of(self.scoring) {
            return self.score::<W::Wider>(queries, targets);
        }
        let lanes = dispatch!(self.level, simd => lane_count::<_, W>(simd));
        while !targets.is_empty() {
            let outliers = self.count_outliers(targets, lanes);
            let taken = if outliers > 0 { outliers } else { lanes.min(targets.len()) };
            let (group, rest) = targets.split_at(taken);
            match outliers {
                0 => self.score_block::<W>(queries, group)?,
                _ => self.score_singly(queries, group)?,
            }
            targets = rest;
        }
        Ok(())
    }

    /// How many of the first targets are so long, or so few, that a block would be mostly padding.
    fn count_outliers(&self, targets: &[usize], lanes: usize) -> usize {
        let len = |place: usize| targets.get(place).map_or(0, |&row| self.targets[row].len());
        let (mut letters, words) = (0, dispatch!(self.level, simd => lane_count::<_, i16>(simd)));
        let is_cheaper_singly = |&count: &usize| {
            letters += len(count - 1) + ROW_START_VECTORS * words;
            ROW_CELL_COST * letters <= words * (len(0) - len(count))
        };
        (1..=lanes.min(targets.len())).find(is_cheaper_singly).unwrap_or(0)
    }

    fn score_singly(&mut self, queries: &[usize], targets: &[usize]) -> Result<()> {
        for &query in queries {
            for &target in targets {
                let (a, b) = (self.queries[query], self.targets[target]);
                (self.put)(query, target, score(self.scoring, a, b, self.checkpoint)?)?;
            }
        }
        Ok(())
    }

    fn score_block<W: Width>(&mut self, queries: &[usize], targets: &[usize]) -> Result<()> {
        let letters: Vec<_> = targets.iter().map(|&target| self.targets[target]).collect();
        let mut block = Block::<W>::new(self.scoring, self.level, &letters);
        let mut too_wide = Vec::new();
        for (place, &query) in queries.iter().enumerate() {
            if self.queries[query].len().min(letters[letters.len() - 1].len()) >= MIN_BANDED_LEN {
                self.score_singly(&[query], targets)?;
                continue;
            }
            let scores = block.score(self.queries[query], self.checkpoint)?;
            let mut overflowed = Vec::new();
            for (&target, score) in targets.iter().zip(scores) {
                match score {
                    Some(score) => (self.put)(query, target, score)?,
                    None => overflowed.push(target),
                }
            }
            if overflowed.len() == targets.len() {
                too_wide.push(query);
            } else if !overflowed.is_empty() {
                self.score::<W::Wider>(&[query], &overflowed)?;
            }
            // Where most queries overflow, the rest are likely to.
            if too_wide.len() > 1 + place / 2 {
                too_wide.extend(&queries[place + 1..]);
                break;
            }
        }
        if too_wide.is_empty() { Ok(()) } else { self.score::<W::Wider>(&too_wide, targets) }
    }
}

#[inline(always)]
fn lane_count<S: Simd, W: Width>(_: S) -> usize {
    W::Vector::<S>::LEN
}
