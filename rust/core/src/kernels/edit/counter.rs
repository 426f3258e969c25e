//! The number of edits between two strings of any length. This file chooses the kernel for a pair.
//!
//! Nearly equal strings are followed along their diagonals. Others are swept within a band. The
//! distance is not known in advance, so a narrow band comes first, and how far that gets suggests
//! the width of the next.

use fearless_simd::dispatch;

use super::diagonals::{Count, Diagonals};
use super::ends::trimmed;
use super::myers::Rule;
use super::narrow::{MAX_NARROW_LIMIT, count_narrow};
use super::short::{MAX_SHORT_LEN, count_in_two_words, count_short};
use super::sweep::{Goal, Sweep};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// A narrow band is crossed without a pause, so only this far.
const MAX_NARROW_LEN: usize = 1 << 22;

/// Counts edits, reusing its memory from pair to pair.
#[derive(Default)]
pub struct Counter {
    pub diagonals: Diagonals,
    pub sweep: Sweep,
}

impl Counter {
    /// The number of edits, if it is at most `limit`.
    #[inline]
    pub fn count(
        &mut self,
        [a, b]: [&[Symbol]; 2],
        rule: Rule,
        limit: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<usize>> {
        checkpoint.spend(8 * (a.len() + b.len()))?;
        if a.len().abs_diff(b.len()) > limit {
            return Ok(None);
        }
        // Under a tight limit there are few diagonals, and they slide over common ends anyway.
        let is_tight = limit.saturating_mul(limit) < a.len().min(b.len());
        let [a, b] = if is_tight { [a, b] } else { trimmed(a, b).1 };
        let strings @ [rows, columns] = if a.len() >= b.len() { [a, b] } else { [b, a] };
        if is_tight || columns.len() > MAX_SHORT_LEN && rows.len() > 2 * MAX_SHORT_LEN {
            match self.diagonals.count(strings, rule, limit, false, checkpoint)? {
                Count::Exactly(count) => return Ok(Some(count)),
                Count::AboveLimit => return Ok(None),
                Count::GivenUp => {}
            }
        }
        self.count_in_columns(strings, rule, limit, checkpoint)
    }

    /// `rows` is the longer string.
    fn count_in_columns(
        &mut self,
        strings @ [rows, columns]: [&[Symbol]; 2],
        rule: Rule,
        limit: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<usize>> {
        let is_within = |&count: &usize| count <= limit;
        if columns.len() <= MAX_SHORT_LEN {
            return Ok(Some(count_short(rows, columns, rule)).filter(is_within));
        }
        if limit <= MAX_NARROW_LIMIT && rule != Rule::Gaps && rows.len() <= MAX_NARROW_LEN {
            let transposes = rule == Rule::Transposes;
            return Ok(
                dispatch!(simd::level(), simd => count_narrow(simd, rows, columns, limit, transposes)),
            );
        }
        if let Some(count) =
            dispatch!(simd::level(), simd => count_in_two_words(simd, strings, rule))
        {
            return Ok(Some(count).filter(is_within));
        }
        self.count_in_bands(strings, rule, limit, checkpoint)
    }

    /// `rows` is the longer string.
    fn count_in_bands(
        &mut self,
        [rows, columns]: [&[Symbol]; 2],
        rule: Rule,
        limit: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<usize>> {
        let (width, gap) = (columns.len(), rows.len() - columns.len());
        // The slack is what a path may cost beyond the gap.
        let most_slack = (limit - gap).min(if rule == Rule::Gaps { 2 * width } else { width });
        // A band of two vectors costs little more than one, and a wide gap makes any band dear.
        let mut slack = (width / 128).clamp(256, 768).max(gap / 4);
        let mut may_tighten = true;
        self.sweep.load(rows, columns);
        loop {
            let is_last = 2 * slack >= most_slack || rows.len() <= 1024;
            let limit = gap + if is_last { most_slack } else { slack };
            let goal = Goal { depth: gap as isize, limit, may_tighten };
            let crossed = self.sweep.cross(columns, rule, goal, false, checkpoint)?;
            let count = (crossed == width).then(|| self.sweep.corner());
            match count.filter(|&count| count <= self.sweep.limit) {
                None if self.sweep.limit < limit => may_tighten = false,
                None if !is_last => slack = next_slack(slack, crossed as f64 / width as f64),
                count => return Ok(count),
            }
        }
    }
}

/// The slack to try after one that lasted for `share` of the columns.
fn next_slack(slack: usize, share: f64) -> usize {
    // A guess that falls just short is the dearest, so it allows for chance in the pace of edits.
    let growth = (1.05 + 2.0 / (slack as f64).sqrt()) / share;
    // A far guess may stem from one cluster of edits. A try at a quarter of it costs a sixteenth.
    let growth = if growth <= 10.0 { growth.max(1.5) } else { (growth / 4.0).min(8.0) };
    (slack as f64 * growth) as usize
}
