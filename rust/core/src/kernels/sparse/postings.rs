//! A block of sparse targets stored by column, so that a query visits only the entries that it shares.

use std::ops::Range;

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use crate::data::Sparse;
use crate::error::Result;
use crate::kernels::vector::panel::{LANES, Line, Panels};
use crate::runtime::{memory, simd};

/// The sums of one query against this many targets stay in the first-level cache, and their common
/// columns in the second.
pub const BLOCK: usize = 1024;
/// A column with entries in one row of this many is stored with its zeros, and summed with SIMD.
/// In text, these few common words hold most of the work.
const ROWS_PER_ENTRY_OF_DENSE: usize = 8;
/// One cache line between dense columns, or one row of them all would compete for one cache set.
const PADDING: usize = 1;

/// What a column that both vectors have adds to their sum. It is 0 if either value is.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    /// x·y
    Product,
    /// The lesser size, if the signs agree: (|x| + |y| − |x − y|) / 2.
    Lesser,
    /// ½ if neither is 0, and ½ more if they are also equal.
    Agreement,
    /// 1 if neither is 0.
    Presence,
}

impl Overlap {
    #[inline(always)]
    pub fn of(self, x: f64, y: f64) -> f64 {
        let is_shared = f64::from((x != 0.0) & (y != 0.0));
        match self {
            Self::Product => x * y,
            Self::Lesser => (y * x.signum()).max(0.0).min(x.abs()),
            Self::Agreement => is_shared * if x == y { 1.0 } else { 0.5 },
            Self::Presence => is_shared,
        }
    }
}

/// Where the entries of one column are: a start, above 16 bits that hold their number. They are a
/// run of `rows` and `values` or, if the number is `DENSE`, whole lines of `dense`.
#[derive(Clone, Copy, Default)]
struct Column(u64);

impl Column {
    const DENSE: usize = u16::MAX as usize;

    fn new(start: usize, len: usize) -> Self {
        Self((start as u64) << u16::BITS | len as u64)
    }

    #[inline(always)]
    fn start_and_len(self) -> (usize, usize) {
        ((self.0 >> u16::BITS) as usize, usize::from(self.0 as u16))
    }
}

/// An entry of a query, with its weight and the targets' entries in the same column.
#[derive(Clone, Default)]
pub struct Visit {
    column: Column,
    value: f64,
    weight: f64,
}

pub struct Postings {
    /// For each column that has entries, its place in `columns`. `None` if that is its own number.
    places: Option<FxHashMap<u32, u32>>,
    columns: Vec<Column>,
    rows: Vec<u16>,
    values: Vec<f64>,
    dense: Panels,
}

impl Postings {
    pub fn new(targets: &Sparse, block: Range<usize>) -> Result<Self> {
        let numbers = &targets.indices[targets.starts[block.start]..targets.starts[block.end]];
        let (mut places, mut renumbered) = (None, Vec::new());
        if targets.columns > numbers.len() {
            // At worst, every entry has a column of its own.
            memory::require(24 * numbers.len())?;
            let places: &mut FxHashMap<_, _> = places.insert(FxHashMap::default());
            renumbered = memory::collect(numbers.iter().map(|&number| {
                let next = places.len() as u32;
                *places.entry(number).or_insert(next)
            }))?;
        }
        let (place_of_entry, count) =
            places.as_ref().map_or((numbers, targets.columns), |all| (&renumbered, all.len()));
        let mut columns = memory::filled(Column::default(), count)?;
        place_of_entry.iter().for_each(|&place| columns[place as usize].0 += 1);
        // A listed run starts empty, and grows as it is filled.
        let (mut listed, mut lines) = (0, 0);
        for column in &mut columns {
            let (_, len) = column.start_and_len();
            if len * ROWS_PER_ENTRY_OF_DENSE >= block.len().max(2 * LANES) {
                *column = Column::new(lines, Column::DENSE);
                lines += block.len().div_ceil(LANES) + PADDING;
            } else {
                *column = Column::new(listed, 0);
                listed += len;
            }
        }
        let (mut rows, mut values) = (memory::filled(0, listed)?, memory::filled(0.0, listed)?);
        memory::require(lines * size_of::<Line>())?;
        let mut dense = Panels::default();
        dense.resize(lines);
        let (cells, mut place_of_entry) = (dense.as_flattened_mut(), place_of_entry.iter());
        cells.fill(0.0);
        for (own, row) in block.enumerate() {
            for ((_, value), &place) in targets.entries(row).zip(&mut place_of_entry) {
                let column = &mut columns[place as usize];
                match column.start_and_len() {
                    (first, Column::DENSE) => cells[first * LANES + own] = value,
                    (start, len) => {
                        (rows[start + len], values[start + len]) = (own as u16, value);
                        column.0 += 1;
                    }
                }
            }
        }
        Ok(Self { places, columns, rows, values, dense })
    }

    /// Replaces `visits` by the entries of a query that some target shares. Looking them all up
    /// before any is summed lets the cache misses overlap.
    pub fn find(
        &self,
        queries: &Sparse,
        query: usize,
        weights: Option<&[f64]>,
        visits: &mut Vec<Visit>,
    ) -> Result<()> {
        visits.clear();
        memory::reserve(visits, queries.span(query).len())?;
        visits.resize(queries.span(query).len(), Visit::default());
        let mut shared = 0;
        for (number, value) in queries.entries(query) {
            let place = self.places.as_ref().map_or(Some(&number), |all| all.get(&number));
            let column = place.map_or(Column::default(), |&place| self.columns[place as usize]);
            let (start, len) = column.start_and_len();
            simd::prefetch(self.rows.as_ptr().wrapping_add(start));
            simd::prefetch(self.values.as_ptr().wrapping_add(start));
            simd::prefetch(self.values.as_ptr().wrapping_add(start + LANES));
            let weight = weights.map_or(1.0, |all| all[number as usize]);
            // Writing every entry avoids a branch that could not be predicted.
            visits[shared] = Visit { column, value, weight };
            shared += usize::from(len > 0);
        }
        visits.truncate(shared);
        Ok(())
    }

    /// Sets `sums`, a lane for each target, to the weighted overlaps with a query, in order of column.
    /// Returns the number of entries visited.
    pub fn overlaps(&self, overlap: Overlap, visits: &[Visit], sums: &mut [Line]) -> usize {
        use Overlap::{Agreement, Lesser, Presence, Product};
        sums.as_flattened_mut().fill(0.0);
        // Each closure fixes the variant at compile time, which leaves no `match` in the inner loop.
        dispatch!(simd::level(), _ => match overlap {
            Product => self.add(|x, y| Product.of(x, y), visits, sums.as_flattened_mut()),
            Lesser => self.add(|x, y| Lesser.of(x, y), visits, sums.as_flattened_mut()),
            Agreement => self.add(|x, y| Agreement.of(x, y), visits, sums.as_flattened_mut()),
            Presence => self.add(|x, y| Presence.of(x, y), visits, sums.as_flattened_mut()),
        })
    }

    #[inline(always)]
    fn add(&self, term: impl Fn(f64, f64) -> f64, visits: &[Visit], sums: &mut [f64]) -> usize {
        let mut visited = 0;
        for &Visit { column, value: x, weight } in visits {
            match column.start_and_len() {
                (first, Column::DENSE) => {
                    for (sum, &y) in sums.iter_mut().zip(self.dense[first..].as_flattened()) {
                        *sum += term(x, y) * weight;
                    }
                    visited += sums.len();
                }
                (start, len) => {
                    let span = start..start + len;
                    for (&row, &y) in self.rows[span.clone()].iter().zip(&self.values[span.clone()])
                    {
                        sums[usize::from(row)] += term(x, y) * weight;
                    }
                    visited += len;
                }
            }
        }
        visited
    }
}
