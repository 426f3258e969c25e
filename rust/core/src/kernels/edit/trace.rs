//! The edit script of a pair under equal costs, traced back through what a count recorded.
//!
//! Idea: keeping two equal symbols is always cheapest. At any other cell, two facts choose the
//! edit: whether the cell exceeds its diagonal neighbour, and whether it exceeds the cell above.
//! Every way of counting can record those, so all give the same script.
//! Source: Hyyrö (2004).
//! Cost: that of the count, and two bits for each cell of its band.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, dispatch};

use super::counter::Counter;
use super::diagonals::Count;
use super::ends::{common_suffix, trimmed};
use super::myers::Rule;
use super::short::{MAX_SHORT_LEN, Short};
use super::sweep::{Goal, Sweep};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// A larger record would leave the cache, and then halving the pair is faster.
const MAX_RECORD_BYTES: usize = 1 << 21;
/// Up to this many rows, the whole table costs little more than a band, which needs a count first.
const MAX_WHOLE_HEIGHT: usize = 1 << 10;

/// The values are the letters by which a script is passed on.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Operation {
    Keep = b'=',
    Substitute = b'S',
    Insert = b'I',
    Delete = b'D',
    /// It covers two symbols of each string.
    Transpose = b'T',
}

/// Builds a script, reusing its memory from pair to pair.
#[derive(Default)]
pub struct Tracer {
    pub script: Vec<u8>,
    /// The record of a short string.
    columns: Vec<[u64; 2]>,
}

impl Tracer {
    #[inline]
    pub fn repeat(&mut self, operation: Operation, times: usize) {
        self.script.resize(self.script.len() + times, operation as u8);
    }

    /// Appends the script of a pair and returns its number of edits, unless its record would be
    /// too large. That number may be `known`, which makes the record smaller.
    #[inline]
    pub fn trace(
        &mut self,
        Counter { diagonals, sweep }: &mut Counter,
        [a, b]: [&[Symbol]; 2],
        known: Option<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<usize>> {
        let (prefix, strings @ [rows, columns]) = trimmed(a, b);
        let (ends, height, width) =
            ([prefix, a.len() - prefix - rows.len()], rows.len(), columns.len());
        let Self { script, columns: record } = self;
        if height == 0 || width == 0 {
            dispatch!(simd::level(), simd => walk_back(simd, script, strings, ends, |_, _| [false; 2]));
            return Ok(Some(height + width));
        }
        if height <= MAX_SHORT_LEN {
            checkpoint.spend(20 * width)?;
            record.clear();
            record.reserve(width);
            return Ok(Some(dispatch!(simd::level(), simd => {
                let count = Short::new(rows).cross(simd, columns, Rule::Edits, #[inline(always)] |words| record.push(words));
                walk_back(simd, script, strings, ends, #[inline(always)] |row, column| record[column].map(|word| word >> row & 1 == 1));
                count
            })));
        }
        let limit = known.unwrap_or(height.max(width));
        if let Count::Exactly(count) =
            diagonals.count(strings, Rule::Edits, limit, true, checkpoint)?
        {
            let mut edits = count;
            dispatch!(simd::level(), simd => walk_back(simd, script, strings, ends, #[inline(always)] |row, column| {
                edits -= 1;
                [diagonals.is_within(edits, row, column), diagonals.is_within(edits, row, column + 1)]
            }));
            return Ok(Some(count));
        }
        if known.is_none() && height > MAX_WHOLE_HEIGHT
            || Sweep::record_bytes(height, width, limit) > MAX_RECORD_BYTES
        {
            return Ok(None);
        }
        let goal = Goal { depth: height as isize - width as isize, limit, may_tighten: false };
        sweep.load(rows, columns);
        sweep.cross(columns, Rule::Edits, goal, true, checkpoint)?;
        dispatch!(simd::level(), simd => walk_back(simd, script, strings, ends, #[inline(always)] |row, column| sweep.exceeds(row, column)));
        Ok(Some(sweep.corner()))
    }
}

/// Appends the script of two strings, between common ends of the given lengths. `exceeds` is asked
/// once for each edit, from the last, with the positions of two unequal symbols.
#[inline(always)]
fn walk_back<S: Simd>(
    simd: S,
    script: &mut Vec<u8>,
    [a, b]: [&[Symbol]; 2],
    [prefix, suffix]: [usize; 2],
    mut exceeds: impl FnMut(usize, usize) -> [bool; 2],
) {
    use Operation::{Delete, Insert, Keep, Substitute};
    let (start, mut i, mut j) = (script.len() + prefix, a.len(), b.len());
    script.resize(start + i + j + suffix, Keep as u8);
    let (room, mut free) = (&mut script[start..], i + j);
    while i > 0 && j > 0 {
        if a[i - 1] == b[j - 1] {
            let run = common_suffix(simd, &a[..i], &b[..j]);
            (i, j, free) = (i - run, j - run, free - run);
            continue;
        }
        let [diagonal, above] = exceeds(i - 1, j - 1);
        let gap = select_unpredictable(above, Delete, Insert);
        free -= 1;
        room[free] = select_unpredictable(diagonal, Substitute, gap) as u8;
        (i, j) = (i - usize::from(diagonal | above), j - usize::from(diagonal | !above));
    }
    room[free - i - j..free].fill(if i > 0 { Delete } else { Insert } as u8);
    script.drain(start..start + free - i - j);
}
