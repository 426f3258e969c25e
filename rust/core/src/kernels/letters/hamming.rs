//! The Hamming distance of strings: the positions that differ, and any extra length.
//!
//! Cost: one comparison for each position, shared by all the lanes of a vector.

use super::{Cell, Coded, EditScale, Kernel, Lanes, Layout, Part, Row, Scratch};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::Checkpoint;

pub struct Hamming(pub EditScale);

impl Kernel for Hamming {
    const LAYOUT: Layout = Layout::Columns;
    /// A longer pair fills vectors by itself.
    const MAX_LANE_LEN: usize = 256;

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
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        _: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        _: &mut Checkpoint,
    ) -> Result<()> {
        let (zero, mut same) = (targets.zero, targets.zero);
        for (at, &code) in query.symbols.iter().take(targets.longest).enumerate() {
            same =
                targets.column(at).if_equal(zero.number(code.into()), same + zero.number(1), same);
        }
        targets.finish(
            [same],
            distances,
            #[inline(always)]
            |own, [same]| {
                let longer = own.max(query.symbols.len() as f64);
                self.0.report(longer - same.real(), longer)
            },
        );
        Ok(())
    }
}
