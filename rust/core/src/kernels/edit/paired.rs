//! Counts the edits between the strings in each row of two collections, sixteen rows at a time.
//!
//! Idea: for short strings, loops that end with the string cost more in mispredicted branches than
//! in work. So a string of up to 32 bytes is read as a whole vector, along with whatever follows it,
//! and compared with a fixed number of the other's bytes. The surplus falls in rows and columns of
//! the table beyond the last cell, which never affect it. Symbols wider than a byte take two vectors.
//! Source: Myers (1999).
//! Cost: 16 or 32 vector comparisons for a pair, and one of Myers' steps for sixteen of them.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{prelude::*, u8x32, u32x16};

use super::batch::last_columns;
use super::costs::Steps;
use super::myers::Deltas;
use super::{Edit, Pairwise};
use crate::data::strings::WIDE;
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::{Sink, blocks};
use crate::runtime::Checkpoint;

const LANES: usize = 16;
const MAX_LEN: usize = 32;

#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    (edit, Steps { unit, transposes, .. }): (&Edit, Steps),
    rows: Range<usize>,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let (mut pairwise, mut matches) = (Pairwise::new(edit), [[0_u32; LANES]; MAX_LEN]);
    for group in blocks(rows, LANES) {
        // A lane of width 0 is unused.
        let (mut heights, mut widths) = ([0; LANES], [0_u32; LANES]);
        for (lane, row) in (0..LANES).zip(group.clone()) {
            let (Some(a), Some(b)) =
                (edit.queries.window::<MAX_LEN>(row), edit.targets.window::<MAX_LEN>(row))
            else {
                (heights[lane], widths[lane]) = match_wide(simd, edit, row, &mut matches, lane);
                continue;
            };
            let ((longer, height), (shorter, width)) =
                select_unpredictable(a.1 >= b.1, (a, b), (b, a));
            (heights[lane], widths[lane]) = (height, width as u32);
            let longer = u8x32::load_array_ref(simd, longer);
            for half in 0..2 {
                for column in half * MAX_LEN / 2..(half + 1) * MAX_LEN / 2 {
                    matches[column][lane] = longer.simd_eq(shorter[column]).to_bitmask() as u32;
                }
                if width <= MAX_LEN / 2 {
                    break;
                }
            }
        }
        let widest = widths.into_iter().fold(0, u32::max) as usize;
        let lanes = [u32x16::load_array(simd, widths), u32x16::splat(simd, 1)];
        let last = last_columns::<S, _, _>(simd, &matches[..widest], lanes, transposes);
        let [plus, minus] = [last.plus.to_array(), last.minus.to_array()];
        for (lane, row) in (0..LANES).zip(group) {
            if widths[lane] == 0 {
                pairwise.queue(row, row..row + 1, sink, checkpoint)?;
            } else {
                let column = Deltas::of(plus[lane].into(), minus[lane].into());
                let count = column.descend(widths[lane] as usize, heights[lane]) as u32;
                sink.put_one(row, row, f64::from(count) * unit)?;
            }
        }
        checkpoint.spend(80 * LANES)?;
    }
    pairwise.flush(sink)
}

/// Fills a lane for a pair that has a wide symbol, and gives the height and width of its table.
/// They are 0 if the pair does not fit.
#[inline(always)]
fn match_wide<S: Simd>(
    simd: S,
    edit: &Edit,
    row: usize,
    matches: &mut [[u32; LANES]; MAX_LEN],
    lane: usize,
) -> (usize, u32) {
    let [mut first, mut second] = [[0; MAX_LEN]; 2];
    let (Some(a), Some(b)) =
        (wide_window(edit.queries, row, &mut first), wide_window(edit.targets, row, &mut second))
    else {
        return (0, 0);
    };
    let ((longer, height), (shorter, width)) = select_unpredictable(a.1 >= b.1, (a, b), (b, a));
    let (top, bottom) = longer.split_at(MAX_LEN / 2);
    let (top, bottom) = (u32x16::from_slice(simd, top), u32x16::from_slice(simd, bottom));
    for (column, &symbol) in matches.iter_mut().zip(&shorter[..width]) {
        let rows =
            top.simd_eq(symbol).to_bitmask() | bottom.simd_eq(symbol).to_bitmask() << (MAX_LEN / 2);
        column[lane] = rows as u32;
    }
    (height, width as u32)
}

/// [`Strings::window`] in whole symbols. A narrow string is widened into `room`.
#[inline(always)]
fn wide_window<'a>(
    strings: &'a Strings,
    row: usize,
    room: &'a mut [Symbol; MAX_LEN],
) -> Option<(&'a [Symbol; MAX_LEN], usize)> {
    if let Some((bytes, len)) = strings.window::<MAX_LEN>(row) {
        for place in 0..MAX_LEN {
            room[place] = bytes[place].into();
        }
        return Some((room, len));
    }
    let (start, len, storage) = strings.entries[row];
    let symbols = strings.wide.get(start..)?.first_chunk()?;
    (storage == WIDE && len as usize <= MAX_LEN).then_some((symbols, len as usize))
}
