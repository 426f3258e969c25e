//! The distance of one pair under three whole weights, sixteen rows at a time.
//!
//! Idea: each cell is held less the cost of its row's deletions and its column's insertions, so
//! that moving down or across adds nothing, and the borders are zero. Each row takes a lane, and
//! runs one column behind the row above.
//! Source: Wagner and Fischer (1974), along anti-diagonals as in Wozniak (1997).
//! Cost: one vector step for 16 cells of the band, in memory for one row.

use fearless_simd::{dispatch, i32x16, prelude::*};

use super::band::{Band, widen};
use super::ends::trimmed;
use super::planes::WORD;
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, simd};

const LANES: usize = 16;
/// The first band of a long pair strays this many diagonals to either side.
const FIRST_REACH: f64 = 16.0;

/// Its memory is reused from pair to pair.
#[derive(Default)]
pub struct WholeMeter {
    /// The last row that has reached each column. It starts with `LANES` unused cells.
    row: Vec<i32>,
}

impl WholeMeter {
    /// Whether every cell of a pair fits in a lane.
    #[inline]
    pub fn suits([insert, delete, _]: [i64; 3], a: &[Symbol], b: &[Symbol]) -> bool {
        (insert + delete).saturating_mul(a.len().min(b.len()) as i64 + 1) <= i32::MAX.into()
    }

    /// The cost of turning `a` into `b`, or some number above `limit`.
    #[inline]
    pub fn distance(
        &mut self,
        [insert, delete, substitute]: [i64; 3],
        [a, b]: [&[Symbol]; 2],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let (_, [a, b]) = trimmed(a, b);
        let (both, (steps, borders)) =
            (insert + delete, shifted([insert, delete, substitute], a, b));
        let mut within = |band| {
            dispatch!(simd::level(), simd => self.corner(simd, [a, b], steps, band, checkpoint))
                .map(|corner| (borders + i64::from(corner)) as f64)
        };
        if a.len().min(b.len()) <= 2 * LANES {
            return within(Band::whole(a.len(), b.len()));
        }
        let (gap, both) = ((borders - a.len().min(b.len()) as i64 * both) as f64, both as f64);
        widen(gap + FIRST_REACH * both, a.len() as f64 / 16.0 * both, limit, |guess, _| {
            Band::new(a.len(), b.len()..=b.len(), guess, [insert as f64, delete as f64])
                .map_or(Ok(f64::INFINITY), &mut within)
        })
    }

    #[inline(always)]
    fn corner<S: Simd>(
        &mut self,
        simd: S,
        [rows, columns]: [&[Symbol]; 2],
        steps: [i32; 2],
        band: Band,
        checkpoint: &mut Checkpoint,
    ) -> Result<i32> {
        self.row.clear();
        self.row.resize(columns.len() + 2 * LANES, 0);
        let mut corner = 0;
        for strip in blocks(0..rows.len(), LANES) {
            let span = band.columns(strip.clone());
            checkpoint.spend(8 * (span.len() + LANES))?;
            let row = &mut self.row[span.start..];
            corner = cross(simd, [&rows[strip], &columns[span]], steps, row);
        }
        Ok(corner)
    }
}

/// The same for strings that fit in a word, which need neither a band nor memory.
#[inline]
pub fn short_distance(weights: [i64; 3], a: &[Symbol], b: &[Symbol]) -> i64 {
    let (_, [a, b]) = trimmed(a, b);
    let (steps, borders) = shifted(weights, a, b);
    if b.is_empty() {
        return borders;
    }
    dispatch!(simd::level(), simd => {
        let (mut row, mut corner) = ([0; WORD + 2 * LANES], 0);
        for rows in a.chunks(LANES) {
            corner = cross(simd, [rows, b], steps, &mut row);
        }
        borders + i64::from(corner)
    })
}

/// What keeping and changing a symbol add to a cell, and what the last cell is held less.
#[inline(always)]
fn shifted([insert, delete, substitute]: [i64; 3], a: &[Symbol], b: &[Symbol]) -> ([i32; 2], i64) {
    let steps = [-(insert + delete) as i32, (substitute - insert - delete).min(0) as i32];
    (steps, a.len() as i64 * delete + b.len() as i64 * insert)
}

/// Moves `row` down past up to `LANES` rows, and returns their last cell.
#[inline(always)]
fn cross<S: Simd>(
    simd: S,
    [rows, columns]: [&[Symbol]; 2],
    [kept, changed]: [i32; 2],
    row: &mut [i32],
) -> i32 {
    // Until its first column reaches it, a lane has no match and nothing to gain.
    let (mut facing, mut changes) = (i32x16::splat(simd, -1), i32x16::splat(simd, 0));
    let symbols = i32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| rows[lane.min(rows.len() - 1)] as i32,
    );
    let (kept, mut cells) = (i32x16::splat(simd, kept), i32x16::splat(simd, row[LANES - 1]));
    let mut diagonal = cells;
    for step in 0..columns.len() + rows.len() - 1 {
        let symbol = columns.get(step.min(columns.len().saturating_sub(1))).copied().unwrap_or(0);
        facing = facing.shift_elements_right::<1>(symbol as i32);
        changes = changes.shift_elements_right::<1>(changed);
        let above = cells.shift_elements_right::<1>(row[step + LANES]);
        let gain = facing.simd_eq(symbols).select(kept, changes);
        cells = cells.min(diagonal + gain).min(above);
        (diagonal, row[step + 1]) = (above, cells[LANES - 1]);
    }
    cells[rows.len() - 1]
}
