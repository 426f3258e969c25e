//! Counts edits against a few dozen short strings, which would leave most of a sliced group empty.
//!
//! Idea: each target takes one 32-bit lane, and a table says for each byte which of its positions
//! hold it. One of Myers' steps then moves sixteen targets past a symbol of the query.
//! Source: Hyyrö, Fredriksson and Navarro (2005).
//! Cost: one vector step for each symbol of the query and sixteen targets, after a 16 kB table.

use std::ops::Range;

use fearless_simd::{prelude::*, u32x16};

use super::costs::Steps;
use super::myers::{Deltas, Trail};
use super::{Edit, Pairwise};
use crate::data::Strings;
use crate::error::Result;
use crate::kernels::{Segment, Sink, blocks};
use crate::runtime::Checkpoint;

const LANES: usize = 16;
/// With more targets than this, a sliced group is faster.
const MAX_TARGETS: usize = 6 * LANES;
/// With fewer pairs than this, the table takes longer than the pairs do.
const MIN_PAIRS: usize = 24;

/// The bytes of a string that fits in a lane.
fn fitting(strings: &Strings, row: usize) -> Option<&[u8]> {
    let (narrow, wide) = strings.stored(row)?;
    (wide.is_empty() && narrow.len() <= u32::BITS as usize).then_some(narrow)
}

/// Whether these targets are better measured here than packed.
pub fn are_few(targets: &Strings) -> bool {
    let misfits = || (0..targets.count()).filter(|&row| fitting(targets, row).is_none()).count();
    targets.count() <= MAX_TARGETS && misfits() <= LANES && targets.mean_len() <= 64.0
}

#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    (edit, Steps { unit, transposes, .. }): (&Edit, Steps),
    queries: &[usize],
    targets: Range<usize>,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let queries = queries.iter().filter_map(|&query| Some((query, edit.queries.len_of(query)?)));
    let is_worth_table = queries.clone().count() * targets.len() >= MIN_PAIRS;
    let in_lane = |target| fitting(edit.targets, target).filter(|_| is_worth_table);
    let mut symbols: Vec<u32> = Vec::new();
    for group in blocks(targets.clone(), LANES).filter(|_| is_worth_table) {
        // The last row is for every symbol that is not a byte.
        let (mut table, mut rows) = ([[0_u32; LANES]; 257], [0_u32; LANES]);
        let mut is_used = [false; LANES];
        for (lane, bytes) in
            group.clone().enumerate().filter_map(|(lane, row)| Some((lane, in_lane(row)?)))
        {
            (0..).zip(bytes).for_each(|(row, &byte)| table[usize::from(byte)][lane] |= 1 << row);
            (rows[lane], is_used[lane]) = (u32::MAX.unbounded_shr(32 - bytes.len() as u32), true);
        }
        let (zero, rows) = (u32x16::splat(simd, 0), u32x16::load_array(simd, rows));
        for (query, len) in queries.clone() {
            let (mut column, mut trail) =
                (Deltas { plus: !zero, minus: zero }, Trail { matches: zero, rose: zero });
            edit.queries.read(query, &mut symbols);
            for &symbol in &symbols {
                let matches = u32x16::load_array(simd, table[symbol.min(256) as usize]);
                column.step_top(
                    matches,
                    Deltas { plus: zero + 1, minus: zero },
                    transposes.then_some(&mut trail),
                );
            }
            let [plus, minus] = [(column.plus & rows).to_array(), (column.minus & rows).to_array()];
            let mut distances = [0.0; LANES];
            for lane in 0..LANES {
                let count = len as u32 + plus[lane].count_ones() - minus[lane].count_ones();
                distances[lane] = f64::from(count) * unit;
            }
            // A search must not be given the lanes that hold no string.
            let mut start = 0;
            for run in is_used[..group.len()].chunk_by(|a, b| a == b) {
                if run[0] {
                    sink.put(
                        query,
                        group.start + start,
                        Segment::Real(&distances[start..][..run.len()]),
                    )?;
                }
                start += run.len();
            }
            checkpoint.spend(100 + 14 * len)?;
        }
    }
    let is_left =
        |&target: &usize| in_lane(target).is_none() && edit.targets.len_of(target).is_some();
    let left = Vec::from_iter(targets.filter(is_left));
    if left.is_empty() {
        return Ok(());
    }
    let mut pairwise = Pairwise::new(edit);
    for (query, _) in queries {
        pairwise.queue(query, left.iter().copied(), sink, checkpoint)?;
    }
    pairwise.flush(sink)
}
