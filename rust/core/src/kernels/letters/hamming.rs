//! The Hamming distance of strings: the positions that differ, and any extra length.
//!
//! Cost: one comparison for each position, shared by all the lanes of a vector.

use super::{Coded, EditScale, Kernel, LANES, Layout, Row, Scratch, Table, Word};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::Checkpoint;

pub struct Hamming(pub EditScale);

impl Kernel for Hamming {
    const LAYOUT: Layout = Layout::Columns;

    #[inline(always)]
    fn fewest_shared(&self, lens: [f64; 2], limit: f64, _: bool) -> f64 {
        self.0.fewest_shared(lens, limit)
    }

    fn pair(
        &self,
        [a, b]: [&[Symbol]; 2],
        _limit: f64,
        _: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let longer = a.len().max(b.len());
        checkpoint.spend(20 + longer)?;
        let same: u32 = a.iter().zip(b).map(|(a, b)| u32::from(a == b)).sum();
        Ok(self.0.report(longer as f64 - f64::from(same), longer as f64))
    }

    #[inline(always)]
    fn lanes<W: Word>(
        &self,
        query: &Coded,
        table: &Table<W>,
        _: &mut Vec<Row<W>>,
        distances: &mut [f64; LANES],
    ) {
        let mut same = [W::ZERO; LANES];
        for (&code, column) in query.symbols.iter().zip(table.columns()) {
            for (same, &other) in same.iter_mut().zip(&column.0) {
                *same = *same + W::flag(other == W::of(code.into()));
            }
        }
        for lane in 0..LANES {
            let longer = table.lens.0[lane].max(W::of(query.symbols.len()));
            distances[lane] = self.0.report((longer - same[lane]).real(), longer.real());
        }
    }
}
