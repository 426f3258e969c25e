//! A block of sparse targets stored by column, so that a query visits only the entries that it shares.

use std::ops::Range;

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use crate::data::Sparse;
use crate::error::Result;
use crate::runtime::{memory, simd};

/// The sums of one query against this many targets stay in the first-level cache, and their common
/// columns in the second.
pub const BLOCK: usize = 2048;
/// A column with entries in one row of this many is stored with its zeros, and summed with SIMD.
/// In text, these few common words hold most of the work.
const ROWS_PER_ENTRY_OF_DENSE: usize = 6;
/// One cache line between dense columns, or one row of them all would compete for one cache set.
const PADDING: usize = 8;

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

pub struct Postings {
    /// For each column that has entries, its place in `spans`.
    places: FxHashMap<u32, u32>,
    /// Each column's run of `rows` and `values`. A run as long as the block is dense.
    spans: Vec<Range<usize>>,
    rows: Vec<u16>,
    values: Vec<f64>,
}

impl Postings {
    pub fn new(targets: &Sparse, block: Range<usize>) -> Result<Self> {
        let entries = targets.starts[block.start]..targets.starts[block.end];
        // At worst, every entry has a column of its own.
        memory::require(40 * entries.len().min(targets.columns))?;
        let (mut places, mut counts) = (FxHashMap::default(), Vec::new());
        let place_of_entry = memory::collect(targets.indices[entries].iter().map(|&column| {
            let place = *places.entry(column).or_insert_with(|| {
                counts.push(0_usize);
                counts.len() as u32 - 1
            });
            counts[place as usize] += 1;
            place
        }))?;
        // A dense run has its full length at once. Any other grows as it is filled.
        let mut total = 0;
        let mut spans = memory::collect(counts.iter().map(|&count| {
            let (start, is_dense) = (total, count * ROWS_PER_ENTRY_OF_DENSE >= block.len());
            total += if is_dense { block.len() + PADDING } else { count };
            start..if is_dense { start + block.len() } else { start }
        }))?;
        let (mut rows, mut values) = (memory::filled(0, total)?, memory::filled(0.0, total)?);
        let mut place_of_entry = place_of_entry.into_iter();
        for (own, row) in block.clone().enumerate() {
            for ((_, value), place) in targets.entries(row).zip(&mut place_of_entry) {
                let span = &mut spans[place as usize];
                if span.len() == block.len() {
                    values[span.start + own] = value;
                } else {
                    (rows[span.end], values[span.end]) = (own as u16, value);
                    span.end += 1;
                }
            }
        }
        Ok(Self { places, spans, rows, values })
    }

    /// Sets `sums`, one for each target, to the weighted overlaps with a query, in order of column.
    /// Returns the number of entries visited.
    pub fn overlaps(
        &self,
        overlap: Overlap,
        query: &[(u32, f64)],
        weights: Option<&[f64]>,
        sums: &mut [f64],
    ) -> usize {
        use Overlap::{Agreement, Lesser, Presence, Product};
        sums.fill(0.0);
        // Each closure fixes the variant at compile time, which leaves no `match` in the inner loop.
        dispatch!(simd::level(), _ => match overlap {
            Product => self.add(|x, y| Product.of(x, y), query, weights, sums),
            Lesser => self.add(|x, y| Lesser.of(x, y), query, weights, sums),
            Agreement => self.add(|x, y| Agreement.of(x, y), query, weights, sums),
            Presence => self.add(|x, y| Presence.of(x, y), query, weights, sums),
        })
    }

    #[inline(always)]
    fn add(
        &self,
        term: impl Fn(f64, f64) -> f64,
        query: &[(u32, f64)],
        weights: Option<&[f64]>,
        sums: &mut [f64],
    ) -> usize {
        let mut visited = 0;
        for &(column, x) in query {
            let Some(&place) = self.places.get(&column) else { continue };
            let span = self.spans[place as usize].clone();
            let weight = weights.map_or(1.0, |weights| weights[column as usize]);
            let values = &self.values[span.clone()];
            if values.len() == sums.len() {
                for (sum, &y) in sums.iter_mut().zip(values) {
                    *sum += term(x, y) * weight;
                }
            } else {
                for (&row, &y) in self.rows[span].iter().zip(values) {
                    sums[usize::from(row)] += term(x, y) * weight;
                }
            }
            visited += values.len();
        }
        visited
    }
}
