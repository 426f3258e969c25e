//! The Damerau-Levenshtein distance, in which swapped symbols may be edited again.
//!
//! Idea: a cheapest script never both inserts and deletes between two swapped symbols. So a cell
//! needs only two running costs beside its neighbours: that of a swap with deletions between, kept
//! for each column, and that of a swap with insertions between, kept along the row. Each restarts
//! at a match, and rises by 1 with every step away from it.
//! Source: Lowrance and Wagner (1975), in the linear space of Zhao and Sahni (2019).
//! Cost: about 15 operations for a cell. One pair fills only a band as wide as its distance.

use std::num::Wrapping;

use super::{
    Cell, Coded, EditScale, Forecast, Kernel, Lanes, Layout, Part, Row, Scratch, spare_rows,
};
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
fn never<V: Lanes>(any: V) -> V {
    any.splat(V::Cell::of(1) << (V::Cell::BITS - 1))
}

/// Fills one cell. `a` and `b` each hold the symbol before this one, and this one.
#[inline(always)]
fn step<V: Lanes>(behind: &mut Behind<V>, column: &mut Column<V>, a: [V; 2], b: [V; 2]) {
    let Behind { left, diagonal, wide, tall, swap_across } = *behind;
    let Column { above, two_above, swap_down } = *column;
    let (one, mut least) = (left.number(1), diagonal.least(above));
    least = a[1].if_equal(b[0], least.least(swap_down), least);
    least = a[0].if_equal(b[1], least.least(swap_across), least);
    let cell = a[1].if_equal(b[1], diagonal, least.least(left) + one);
    let swap_across = a[1].if_equal(b[1], tall, swap_across + one);
    let swap_down = a[1].if_equal(b[1], wide, swap_down + one);
    *behind = Behind { left: cell, diagonal: above, wide: diagonal, tall: two_above, swap_across };
    *column = Column { above: cell, two_above: above, swap_down };
}

impl<V: Lanes> Column<V> {
    /// The top of column `number`, counting from 1.
    #[inline(always)]
    fn top(zero: V, number: usize) -> Self {
        Self { above: zero.number(number), two_above: never(zero), swap_down: never(zero) }
    }

    #[inline(always)]
    fn store(self, rows: &mut [Row<V::Cell>; 3]) {
        self.above.store(&mut rows[0].0);
        self.two_above.store(&mut rows[1].0);
        self.swap_down.store(&mut rows[2].0);
    }
}

impl<V: Lanes> Behind<V> {
    /// The left border of row `number`, counting from 1.
    #[inline(always)]
    fn border(zero: V, number: usize) -> Self {
        let tall = if number >= 2 { zero.number(number - 2) } else { never(zero) };
        let (left, diagonal) = (zero.number(number), zero.number(number - 1));
        Self { left, diagonal, wide: never(zero), tall, swap_across: never(zero) }
    }
}

/// The distance, if it is at most `band`, and otherwise some larger number.
fn count_in_band(
    [a, b]: [&[Symbol]; 2],
    band: usize,
    checkpoint: &mut Checkpoint,
) -> Result<usize> {
    let zero = Wrapping(0_u64);
    let with_previous = |text: &[Symbol], at: usize| {
        let previous = text.get(at.wrapping_sub(1)).map_or(u64::MAX, |&symbol| symbol.into());
        [previous, text[at].into()].map(Wrapping)
    };
    let mut columns = memory::collect((0..b.len()).map(|at| Column::top(zero, at + 1)))?;
    for row in 0..a.len() {
        let (first, end) = (row.saturating_sub(band), b.len().min(row + band + 1));
        checkpoint.spend(12 * (end - first))?;
        let mut behind = Behind::border(zero, row + 1);
        if let Some(outside) = first.checked_sub(1).map(|at| columns[at]) {
            (behind.left, behind.diagonal, behind.tall) =
                (never(zero), outside.above, outside.two_above);
        }
        if let Some(entering) = columns.get_mut(row + band).filter(|_| row > 0) {
            entering.above = never(zero);
        }
        for (at, column) in (first..).zip(&mut columns[first..end]) {
            step(&mut behind, column, with_previous(a, row), with_previous(b, at));
        }
    }
    Ok(columns.last().map_or(a.len(), |last| last.above.0 as usize))
}

/// What the restricted distance leaves to be done.
enum Bound {
    /// The distance, or infinity if it is beyond the limit.
    Settled(f64),
    Band(usize),
}

impl Damerau {
    pub fn new(scale: EditScale) -> Self {
        Self { scale, restricted: Costs::new([1.0; 3], Some(1.0), Default::default(), false) }
    }

    /// The restricted distance is quick to find. It is no less than this one, and no more than 1.5
    /// times it, since a swap with an edit between costs 2 here and 3 there.
    fn bound(
        &self,
        [a, b]: [&[Symbol]; 2],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Bound> {
        let longer = a.len().max(b.len()) as f64;
        let most = (self.scale.most_edits(limit, longer) + 1e-6).floor().min(longer);
        let restricted =
            PairMeter::default().distance(&self.restricted, a, b, 1.5 * most, checkpoint)?;
        let gap = a.len().abs_diff(b.len()) as f64;
        Ok(if restricted > 1.5 * most || gap > most {
            Bound::Settled(f64::INFINITY)
        } else if restricted <= gap.max(2.0) {
            Bound::Settled(self.scale.report(restricted, longer))
        } else {
            Bound::Band(restricted.min(most) as usize)
        })
    }
}

impl Kernel for Damerau {
    const LAYOUT: Layout = Layout::Columns;
    /// In 16 bits, `never` can rise by this much, and stays above every distance.
    const MAX_LANE_LEN: usize = 1 << 14;

    #[inline(always)]
    fn fewest_shared(&self, lens: [f64; 2], limit: f64, _: bool) -> f64 {
        self.scale.fewest_shared(lens, limit)
    }

    fn pair(
        &self,
        [a, b]: [&[Symbol]; 2],
        limit: f64,
        _: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let edits = match self.bound([a, b], limit, checkpoint)? {
            Bound::Settled(distance) => return Ok(distance),
            Bound::Band(band) => count_in_band([a, b], band, checkpoint)?,
        };
        Ok(self.scale.report(edits as f64, a.len().max(b.len()) as f64))
    }

    /// Lanes fill the whole table, while a pair may need a narrow band of it, or only its bound.
    fn forecast(
        &self,
        [a, b]: [&[Symbol]; 2],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Forecast> {
        let (band, distance) = match self.bound([a, b], limit, checkpoint)? {
            Bound::Settled(distance) => (0, Some(distance)),
            Bound::Band(band) => (b.len().min(2 * band + 1), None),
        };
        // In rough cycles.
        let alone = 600 + a.len() * (6 * b.len().div_ceil(64) + 10 * band);
        let pass = 200 + 20 * a.len() * b.len();
        Ok(Forecast { share_of_pass: alone as f64 / pass as f64, distance })
    }

    #[inline(always)]
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        rows: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (zero, len) = (targets.zero, query.symbols.len());
        let rows = spare_rows(rows, 3 * targets.longest)?;
        let (columns, mut a) = (rows.as_chunks_mut::<3>().0, [!zero; 2]);
        for (at, stored) in columns.iter_mut().enumerate() {
            Column::top(zero, at + 1).store(stored);
        }
        for (row, &code) in query.symbols.iter().enumerate() {
            checkpoint.spend(20 * targets.longest)?;
            a = [a[1], zero.number(code.into())];
            let (mut behind, mut b) = (Behind::border(zero, row + 1), [!zero; 2]);
            for (at, stored) in columns.iter_mut().enumerate() {
                let (above, two_above) = (zero.load(&stored[0].0), zero.load(&stored[1].0));
                let mut column = Column { above, two_above, swap_down: zero.load(&stored[2].0) };
                b = [b[1], targets.column(at)];
                step(&mut behind, &mut column, a, b);
                column.store(stored);
            }
        }
        let mut edits = zero.number(len);
        for (at, stored) in columns.iter().enumerate() {
            edits = targets.lens().if_equal(zero.number(at + 1), zero.load(&stored[0].0), edits);
        }
        targets.finish(
            [edits],
            distances,
            #[inline(always)]
            |own, [edits]| self.scale.report(edits.real(), own.max(len as f64)),
        );
        Ok(())
    }
}
