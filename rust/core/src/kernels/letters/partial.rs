//! The partial distance: the fewest edits from the shorter string to any span of the longer.
//!
//! Idea: in the edit table, the border along the longer string is all zero, so that a span may
//! start anywhere, and the answer is the least cell of the opposite border. Strings of one length
//! are tried both ways, which keeps the distance symmetric.
//! Source: Sellers (1980), with the step of Myers (1999).
//! Cost: about 20 word operations for each symbol and 64 rows.

use super::positions::STRIP;
use super::{Coded, Kernel, LANES, Layout, Row, Scratch, Table, Word};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::edit::myers::Deltas;
use crate::runtime::{Checkpoint, memory};

pub struct Partial;

/// An empty string is like no other, although it is a span of all.
#[inline(always)]
fn finish([a, b]: [f64; 2], edits: f64) -> f64 {
    if a.min(b) == 0.0 { a.max(b).min(1.0) } else { edits / a.min(b) }
}

fn edits_to_a_span(
    [pattern, text]: [&[Symbol]; 2],
    Scratch { positions, borders, .. }: &mut Scratch,
    checkpoint: &mut Checkpoint,
) -> Result<usize> {
    borders.clear();
    memory::reserve(borders, text.len())?;
    borders.resize(text.len(), Deltas::LEVEL);
    for strip in pattern.chunks(STRIP) {
        checkpoint.spend(12 * (STRIP + text.len()))?;
        positions.load(strip);
        let mut column = Deltas::LEFT_BORDER;
        for (&symbol, border) in text.iter().zip(&mut *borders) {
            *border = column.step(positions.of(symbol), *border).at(strip.len() - 1);
        }
    }
    let bottom = borders.iter().scan(pattern.len(), |cell, border| {
        *cell = border.descend(*cell, 1);
        Some(*cell)
    });
    Ok(bottom.fold(pattern.len(), usize::min))
}

/// Takes every lane's column past the query. `watch` sees the horizontal differences of each step.
#[inline(always)]
fn cross<W: Word>(
    query: &Coded,
    table: &Table<W>,
    [left, above]: [W; 2],
    mut watch: impl FnMut(usize, Deltas<W>),
) -> [[W; LANES]; 2] {
    let (mut plus, mut minus) = ([left; LANES], [W::ZERO; LANES]);
    for &code in &query.symbols {
        let positions = table.positions(code);
        for lane in 0..LANES {
            let mut column = Deltas { plus: plus[lane], minus: minus[lane] };
            watch(lane, column.step(positions[lane], Deltas { plus: above, minus: W::ZERO }));
            (plus[lane], minus[lane]) = (column.plus, column.minus);
        }
    }
    [plus, minus]
}

impl Kernel for Partial {
    const LAYOUT: Layout = Layout::Positions;

    /// Each letter of the shorter string that the other lacks takes an edit.
    #[inline(always)]
    fn fewest_shared(&self, [a, b]: [f64; 2], limit: f64, _: bool) -> f64 {
        a.min(b) * (1.0 - limit).max(0.0)
    }

    fn pair(
        &self,
        [a, b]: [&[Symbol]; 2],
        _limit: f64,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let mut edits = usize::MAX;
        for way in [[a, b], [b, a]].into_iter().filter(|way| way[0].len() <= way[1].len()) {
            edits = edits.min(edits_to_a_span(way, scratch, checkpoint)?);
        }
        Ok(finish([a.len() as f64, b.len() as f64], edits as f64))
    }

    #[inline(always)]
    fn lanes<W: Word>(
        &self,
        query: &Coded,
        table: &Table<W>,
        _: &mut Vec<Row<W>>,
        distances: &mut [f64; LANES],
    ) {
        let (len, lens) = (query.symbols.len(), &table.lens.0);
        let (mut within_query, mut within_lane) = (*lens, [W::of(len); LANES]);
        if table.shortest <= len {
            let (mut cells, mut last_rows) = (*lens, [W::ZERO; LANES]);
            for rows in table.shortest.max(1)..=table.longest {
                for lane in 0..LANES {
                    let bit = (W::ONE << (rows - 1)).only_if(lens[lane] == W::of(rows));
                    last_rows[lane] = last_rows[lane] | bit;
                }
            }
            cross(
                query,
                table,
                [!W::ZERO, W::ZERO],
                #[inline(always)]
                |lane, across| {
                    cells[lane] = cells[lane] + W::flag(across.plus & last_rows[lane] != W::ZERO)
                        - W::flag(across.minus & last_rows[lane] != W::ZERO);
                    within_query[lane] = within_query[lane].min(cells[lane]);
                },
            );
        }
        if table.longest >= len {
            let [plus, minus] = cross(query, table, [W::ZERO, W::ONE], |_, _| {});
            // Rows past the end of a lane match nothing, so they never hold the least cell alone.
            let mut cells = within_lane;
            for row in 0..table.longest {
                for lane in 0..LANES {
                    cells[lane] = cells[lane] + ((plus[lane] >> row) & W::ONE)
                        - ((minus[lane] >> row) & W::ONE);
                    within_lane[lane] = within_lane[lane].min(cells[lane]);
                }
            }
        }
        for lane in 0..LANES {
            let unless = |is_barred: bool| (!W::ZERO).only_if(is_barred);
            let edits = (within_query[lane] | unless(lens[lane] > W::of(len)))
                .min(within_lane[lane] | unless(lens[lane] < W::of(len)));
            distances[lane] = finish([len as f64, lens[lane].real()], edits.real());
        }
    }
}
