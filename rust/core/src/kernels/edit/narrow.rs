//! The number of edits between two long strings, when the limit leaves a band that fits in a word.
//!
//! Idea: one word of rows slides down the table's diagonal, eight rows for every eight columns.
//! Cells never fall along a diagonal, so the pair is given up as soon as the last cell's diagonal
//! exceeds the limit.
//! Source: Hyyrö (2003), on the band of Ukkonen (1985).
//! Cost: one of Myers' steps for each column, and unrelated strings stop within a few limits.

use std::num::Wrapping;

use fearless_simd::Simd;

use super::myers::{Deltas, Rule, Strip, Trail};
use super::short::{MAX_SHORT_LEN, matches};
use crate::data::Symbol;

const STRIDE: usize = 8;
/// The word holds the band for a stride of columns, and a row on each side for transpositions.
pub const MAX_NARROW_LIMIT: usize = MAX_SHORT_LEN - STRIDE - 2;

/// The number of edits, if it is at most `limit`. `rows` is the longer string.
#[inline(always)]
pub fn count_narrow<S: Simd>(
    simd: S,
    rows: &[Symbol],
    columns: &[Symbol],
    limit: usize,
    transposes: bool,
) -> Option<usize> {
    let gap = rows.len() - columns.len();
    let reach = limit.checked_sub(gap)? / 2 + 1;
    let mut strip = Strip::new(Wrapping(0));
    // The last windows reach past the rows, so they are read from a padded copy.
    let (tail_start, mut tail) = (rows.len().saturating_sub(MAX_SHORT_LEN), None);
    // The word starts under row `first_row`, whose cell in the current column is `top`.
    let (mut first_row, mut top, mut done, mut count) = (0, 0, 0_usize, gap);
    for symbols in columns.chunks(STRIDE) {
        let slide = done.saturating_sub(reach) - first_row;
        if slide > 0 {
            let Strip { column, trail } = strip;
            top = column.descend(top, slide);
            strip.column = Deltas::of(!(!column.plus.0 >> slide), column.minus.0 >> slide);
            strip.trail = Trail { matches: trail.matches >> slide, rose: trail.rose >> slide };
            first_row += slide;
        }
        let mut window = &rows[first_row..];
        if window.len() < MAX_SHORT_LEN {
            window = &tail.get_or_insert_with(|| {
                let mut padded = [0; 2 * MAX_SHORT_LEN];
                padded[..rows.len() - tail_start].copy_from_slice(&rows[tail_start..]);
                padded
            })[first_row - tail_start..];
        }
        let window = window[..MAX_SHORT_LEN].as_chunks().0;
        for &symbol in symbols {
            let matches = Wrapping(matches(simd, window, symbol));
            strip.step_top(matches, Rule::of_edits(transposes), Wrapping(1));
        }
        (top, done) = (top + symbols.len(), done + symbols.len());
        count = strip.column.descend(top, done + gap - first_row);
        if count > limit {
            return None;
        }
    }
    Some(count)
}
