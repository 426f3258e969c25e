//! The Damerau-Levenshtein distance, in which swapped symbols may be edited again.
//!
//! Idea: a cheapest script never both inserts and deletes between two swapped symbols. So a cell
//! needs only two running costs beside its neighbours: that of a swap with deletions between, kept
//! for each column, and that of a swap with insertions between, kept along the row. Each restarts
//! at a match, and rises by 1 with every step away from it.
//! Source: Lowrance and Wagner (1975), in the linear space of Zhao and Sahni (2019).
//! Cost: about 15 operations for a cell. One pair fills only a band as wide as its distance.

use std::num::Wrapping;

use super::{Coded, EditScale, Kernel, LANES, Layout, Row, Scratch, Table, Word};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::edit::{Costs, PairMeter};
use crate::runtime::{Checkpoint, memory};

pub struct Damerau {
    scale: EditScale,
    /// The costs of the restricted distance, in which a swapped pair is not edited again.
    restricted: Costs,
}

/// One column of the table, as far as the next row needs it.
#[derive(Clone, Copy)]
struct Column<T> {
    above: T,
    two_above: T,
    /// The cost of a swap with deletions between.
    swap_down: T,
}

/// What a cell needs of those on its left.
#[derive(Clone, Copy)]
struct Behind<T> {
    left: T,
    /// The cells one row up and one left, one up and two left, and two up and one left.
    diagonal: T,
    wide: T,
    tall: T,
    /// The cost of a swap with insertions between.
    swap_across: T,
}

/// More than any distance, and small enough to be added to.
#[inline(always)]
fn never<W: Word>() -> W {
    W::ONE << (W::BITS - 1)
}

/// Fills one cell. `a` and `b` each hold the symbol before this one, and this one.
#[inline(always)]
fn step<W: Word>(behind: &mut Behind<W>, column: &mut Column<W>, a: [W; 2], b: [W; 2]) {
    let Behind { left, diagonal, wide, tall, swap_across } = *behind;
    let (is_match, choose) =
        (a[1] == b[1], |is_first, first: W, second: W| if is_first { first } else { second });
    let swap = choose(a[1] == b[0], column.swap_down, never()).min(choose(
        a[0] == b[1],
        swap_across,
        never(),
    ));
    let cell = choose(is_match, diagonal, diagonal.min(left).min(column.above).min(swap) + W::ONE);
    *behind = Behind {
        left: cell,
        diagonal: column.above,
        wide: diagonal,
        tall: column.two_above,
        swap_across: choose(is_match, tall, swap_across + W::ONE),
    };
    let swap_down = choose(is_match, wide, column.swap_down + W::ONE);
    *column = Column { above: cell, two_above: column.above, swap_down };
}

impl<W: Word> Column<W> {
    /// The top of column `number`, counting from 1.
    #[inline(always)]
    fn top(number: usize) -> Self {
        Self { above: W::of(number), two_above: never(), swap_down: never() }
    }
}

impl<W: Word> Behind<W> {
    /// The left border of row `number`, counting from 1.
    #[inline(always)]
    fn border(number: usize) -> Self {
        let tall = if number >= 2 { W::of(number - 2) } else { never() };
        let (left, diagonal) = (W::of(number), W::of(number - 1));
        Self { left, diagonal, wide: never(), tall, swap_across: never() }
    }
}

/// The distance, if it is at most `band`, and otherwise some larger number.
fn count_in_band(
    [a, b]: [&[Symbol]; 2],
    band: usize,
    checkpoint: &mut Checkpoint,
) -> Result<usize> {
    type Cell = Wrapping<u64>;
    let with_previous = |text: &[Symbol], at: usize| -> [Cell; 2] {
        [
            at.checked_sub(1).map_or(never(), |at| Wrapping(text[at].into())),
            Wrapping(text[at].into()),
        ]
    };
    let mut columns = memory::collect((0..b.len()).map(|at| Column::<Cell>::top(at + 1)))?;
    for row in 0..a.len() {
        let (first, end) = (row.saturating_sub(band), b.len().min(row + band + 1));
        checkpoint.spend(12 * (end - first))?;
        let mut behind = Behind::border(row + 1);
        if let Some(outside) = first.checked_sub(1).map(|at| columns[at]) {
            (behind.left, behind.diagonal, behind.tall) =
                (never(), outside.above, outside.two_above);
        }
        if let Some(entering) = columns.get_mut(row + band).filter(|_| row > 0) {
            entering.above = never();
        }
        for (at, column) in (first..).zip(&mut columns[first..end]) {
            step(&mut behind, column, with_previous(a, row), with_previous(b, at));
        }
    }
    Ok(columns.last().map_or(a.len(), |last| last.above.0 as usize))
}

impl Damerau {
    pub fn new(scale: EditScale) -> Self {
        Self { scale, restricted: Costs::new([1.0; 3], Some(1.0), Default::default(), false) }
    }
}

impl Kernel for Damerau {
    const LAYOUT: Layout = Layout::Columns;

    #[inline(always)]
    fn fewest_shared(&self, lens: [f64; 2], limit: f64, _: bool) -> f64 {
        self.scale.fewest_shared(lens, limit)
    }

    /// The restricted distance is quick to find. It is no less than this one, and no more than 1.5
    /// times it, since a swap with an edit between costs 2 here and 3 there.
    fn pair(
        &self,
        [a, b]: [&[Symbol]; 2],
        limit: f64,
        _: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let longer = a.len().max(b.len()) as f64;
        let most = (self.scale.most_edits(limit, longer) + 1e-6).floor().min(longer);
        let restricted =
            PairMeter::default().distance(&self.restricted, a, b, 1.5 * most, checkpoint)?;
        let gap = a.len().abs_diff(b.len()) as f64;
        if restricted > 1.5 * most || gap > most {
            return Ok(f64::INFINITY);
        }
        let edits = match restricted <= gap.max(2.0) {
            true => restricted,
            false => count_in_band([a, b], restricted.min(most) as usize, checkpoint)? as f64,
        };
        Ok(self.scale.report(edits, longer))
    }

    #[inline(always)]
    fn lanes<W: Word>(
        &self,
        query: &Coded,
        table: &Table<W>,
        rows: &mut Vec<Row<W>>,
        distances: &mut [f64; LANES],
    ) {
        rows.clear();
        for number in 1..=table.longest {
            let top = Column::top(number);
            rows.extend([top.above, top.two_above, top.swap_down].map(|cell| Row([cell; LANES])));
        }
        let (columns, mut a) = (rows.as_chunks_mut::<3>().0, [never(); 2]);
        let no_symbols = Row([!W::ZERO; LANES]);
        for (row, &code) in query.symbols.iter().enumerate() {
            a = [a[1], W::of(code.into())];
            let border = Behind::border(row + 1);
            let (mut left, mut diagonal) = ([border.left; LANES], [border.diagonal; LANES]);
            let (mut wide, mut tall) = ([border.wide; LANES], [border.tall; LANES]);
            let (mut swap_across, mut previous) = ([border.swap_across; LANES], &no_symbols);
            for (stored, symbols) in columns.iter_mut().zip(table.columns()) {
                let [mut above, mut two_above, mut swap_down] =
                    [stored[0].0, stored[1].0, stored[2].0];
                for lane in 0..LANES {
                    let mut behind = Behind {
                        left: left[lane],
                        diagonal: diagonal[lane],
                        wide: wide[lane],
                        tall: tall[lane],
                        swap_across: swap_across[lane],
                    };
                    let mut column = Column {
                        above: above[lane],
                        two_above: two_above[lane],
                        swap_down: swap_down[lane],
                    };
                    step(&mut behind, &mut column, a, [previous.0[lane], symbols.0[lane]]);
                    (left[lane], diagonal[lane]) = (behind.left, behind.diagonal);
                    (wide[lane], tall[lane], swap_across[lane]) =
                        (behind.wide, behind.tall, behind.swap_across);
                    (above[lane], two_above[lane]) = (column.above, column.two_above);
                    swap_down[lane] = column.swap_down;
                }
                (*stored, previous) = ([Row(above), Row(two_above), Row(swap_down)], symbols);
            }
        }
        let len = query.symbols.len() as f64;
        for (lane, distance) in distances.iter_mut().enumerate() {
            let own = table.lens.0[lane].real();
            let edits =
                (own as usize).checked_sub(1).map_or(len, |last| columns[last][0].0[lane].real());
            *distance = self.scale.report(edits, len.max(own));
        }
    }
}
