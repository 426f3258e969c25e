//! The partial distance: the fewest edits from the shorter string to any span of the longer.
//!
//! Idea: in the edit table, the border along the longer string is all zero, so that a span may
//! start anywhere, and the answer is the least cell of the opposite border. Strings of one length
//! are tried both ways, which keeps the distance symmetric.
//! Source: Sellers (1980), with the step of Myers (1999).
//! Cost: about 20 word operations for each symbol and 64 rows.

use super::positions::STRIP;
use super::{Cell, Coded, Kernel, Lanes, Layout, Part, Row, Scratch, spare_rows};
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

/// Takes one strip of the lanes across the query, and shows `watch` each horizontal difference.
/// The first strip lies under `top`. Each leaves its last row in `borders` for the next.
#[inline(always)]
fn cross_strip<V: Lanes>(
    query: &Coded,
    (targets, strip): (Part<V>, usize),
    [mut column, top]: [Deltas<V>; 2],
    borders: &mut [Row<V::Cell>],
    mut watch: impl FnMut(Deltas<V>),
) -> Deltas<V> {
    let (zero, part) = (targets.zero, targets.at_strip(strip));
    for (&code, border) in query.symbols.iter().zip(borders) {
        let mut above = top;
        if strip > 0 {
            let packed = zero.load(&border.0);
            above = Deltas { plus: packed & zero.number(1), minus: packed.shifted_right(1) };
        }
        let across = column.step(part.positions(code), above);
        if strip + 1 < targets.strips {
            let minus = across.minus.highest_bit_as_one();
            (across.plus.highest_bit_as_one() + minus + minus).store(&mut border.0);
        }
        watch(across);
    }
    column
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
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        rows: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        _: &mut Checkpoint,
    ) -> Result<()> {
        let (zero, lens, len) = (targets.zero, targets.lens(), query.symbols.len());
        let (one, own_len) = (zero.number(1), zero.number(len));
        let (mut within_query, mut within_lane) = (lens, own_len);
        let (borders, level) = (spare_rows(rows, len)?, Deltas { plus: zero, minus: zero });
        if targets.shortest <= len {
            for strip in 0..targets.strips {
                let (ends, mut cell) = (targets.at_strip(strip).ends(), lens);
                cross_strip(
                    query,
                    (targets, strip),
                    [Deltas { plus: !zero, minus: zero }, level],
                    borders,
                    #[inline(always)]
                    |across| {
                        cell = cell + (across.plus & ends).any() - (across.minus & ends).any();
                        within_query = within_query.least(cell);
                    },
                );
            }
        }
        if targets.longest >= len {
            let (rising, mut cell) = (Deltas { plus: one, minus: zero }, own_len);
            for strip in 0..targets.strips {
                let column = cross_strip(query, (targets, strip), [level, rising], borders, drop);
                // Rows past a lane's end match nothing, so they never hold the least cell alone.
                for row in 0..V::Cell::BITS.min(targets.longest - strip * V::Cell::BITS) {
                    cell = cell + (column.plus.shifted_right(row) & one)
                        - (column.minus.shifted_right(row) & one);
                    within_lane = within_lane.least(cell);
                }
            }
        }
        let shorter = lens.least(own_len);
        let edits = shorter.if_equal(lens, within_query, !zero).least(shorter.if_equal(
            own_len,
            within_lane,
            !zero,
        ));
        targets.finish(
            [edits],
            distances,
            #[inline(always)]
            |own, [edits]| finish([len as f64, own], edits.real()),
        );
        Ok(())
    }
}
