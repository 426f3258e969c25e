//! One scan for the string metrics that need two close strings to share many letters.
//!
//! Idea: targets of similar length form groups of 64, one in each lane. A query meets a group in
//! two steps:
//!
//! ```text
//! passed = the lanes that share enough letters with the query to be within its limit
//! if many passed: measure all 64 at once, from a table that the tile's queries share
//! else:           measure those that passed, one by one
//! ```
//!
//! The filter thus gives way wherever it does not pay. A metric supplies the parts of [`Kernel`],
//! and both of its ways of measuring give the same bits. Targets with more positions than a lane
//! has bits are crossed a strip at a time.
//! Cost: the filter takes two vector operations for each distinct letter of the query.

// Loops over lanes index several arrays, which reads better than zipping them.
#![allow(clippy::needless_range_loop)]

mod damerau;
mod group;
mod hamming;
mod jaro;
mod lanes;
mod partial;
mod positions;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod token_set;

use std::ops::Range;
use std::sync::OnceLock;

pub use damerau::Damerau;
use group::Block;
pub use hamming::Hamming;
pub use jaro::Jaro;
use lanes::{Cell, Lanes};
pub use partial::Partial;
pub use positions::Scratch;
use scanner::Scanner;
use table::{Coded, Layout, Part, Row, spare_rows};
pub use token_set::TokenSet;

use super::{Plan, Scan, Sink, Tile, report_pairs};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::runtime::Checkpoint;

const LANES: usize = 64;
/// Targets are sorted by length within blocks of this many.
const BLOCK: usize = 1024;
/// Enough queries to repay a group's table, and few enough that their rows stay in the cache.
const CHUNK: usize = 64;

pub struct Forecast {
    /// The cost of a single pair, where a pass over all lanes costs 1.
    share_of_pass: f64,
    /// What [`Kernel::pair`] would return, if the forecast came upon it.
    distance: Option<f64>,
}

/// A symmetric metric on strings.
pub trait Kernel: Sync {
    /// What `lanes` reads.
    const LAYOUT: Layout;
    /// A longer string is measured pair by pair. A power of two, at which groups are cut.
    const MAX_LANE_LEN: usize = 1 << 12;
    const READS_WORDS: bool = matches!(Self::LAYOUT, Layout::PositionsAndWords);

    /// Rewrites a string as the other methods expect it. Only a kernel that reads words may.
    fn canonicalize(&self, _text: &mut Vec<Symbol>) {}

    /// Strings of these lengths within `limit` share at least this many letters, counting repeats.
    /// It must not fall as a length rises.
    fn fewest_shared(&self, lens: [f64; 2], limit: f64, start_alike: bool) -> f64;

    /// The distance of one pair, or some number above `limit` if it is above it.
    fn pair(
        &self,
        pair: [&[Symbol]; 2],
        limit: f64,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64>;

    /// What `pair` would cost, if either string has over 64 symbols.
    fn forecast(&self, _pair: [&[Symbol]; 2], _limit: f64, _: &mut Checkpoint) -> Result<Forecast> {
        Ok(Forecast { share_of_pass: 0.125, distance: None })
    }

    /// The distance from a query to each lane. It must be `#[inline(always)]`, to be vectorised.
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        scratch: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<()>;

    /// `pair`, for strings as users give them.
    fn distance(
        &self,
        pair: [&[Symbol]; 2],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        if !Self::READS_WORDS {
            return self.pair(pair, limit, &mut Scratch::default(), checkpoint);
        }
        let [mut a, mut b] = pair.map(<[Symbol]>::to_vec);
        self.canonicalize(&mut a);
        self.canonicalize(&mut b);
        self.pair([&a, &b], limit, &mut Scratch::default(), checkpoint)
    }
}

/// The targets in groups. Each block is made by the first thread that needs it.
pub struct Grouped(Vec<OnceLock<Block>>);

impl Grouped {
    pub fn new(targets: &Strings) -> Self {
        Self((0..targets.count().div_ceil(BLOCK)).map(|_| OnceLock::new()).collect())
    }
}

pub struct LetterScan<'a, K> {
    pub kernel: &'a K,
    pub queries: &'a Strings,
    pub targets: &'a Strings,
    pub grouped: &'a Grouped,
}

impl<K: Kernel> LetterScan<'_, K> {
    fn read(&self, strings: &Strings, row: usize, text: &mut Vec<Symbol>) -> bool {
        strings.read(row, text);
        self.kernel.canonicalize(text);
        strings.len_of(row).is_some()
    }

    fn block(&self, rows: Range<usize>, checkpoint: &mut Checkpoint) -> Result<&Block> {
        let slot = &self.grouped.0[rows.start / BLOCK];
        if let Some(block) = slot.get() {
            return Ok(block);
        }
        let block = Block::new(rows, |row, text| self.read(self.targets, row, text), checkpoint)?;
        Ok(slot.get_or_init(|| block))
    }
}

impl<K: Kernel> Scan for LetterScan<'_, K> {
    fn plan(&self) -> Plan {
        let cells = self.queries.mean_len() * self.targets.mean_len();
        Plan {
            queries: self.queries.count(),
            targets: self.targets.count(),
            block: BLOCK,
            chunk: CHUNK,
            pair_cycles: 6.0 + cells / 50.0,
        }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        for queries in super::blocks(tile.queries, CHUNK) {
            let mut scanner =
                Scanner::new(self.kernel, queries, |row, text| self.read(self.queries, row, text));
            for rows in super::blocks(tile.targets.clone(), BLOCK) {
                scanner.measure(self.block(rows, checkpoint)?, sink, checkpoint)?;
            }
        }
        Ok(())
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut a, mut b, mut scratch) = (Vec::new(), Vec::new(), Scratch::default());
        report_pairs(rows, sink, |row, limit| {
            let are_present =
                self.read(self.queries, row, &mut a) && self.read(self.targets, row, &mut b);
            are_present
                .then(|| self.kernel.pair([&a, &b], limit, &mut scratch, checkpoint))
                .transpose()
        })
    }
}

/// A number of edits as it is reported: itself, or its share of the longer length.
#[derive(Clone, Copy)]
pub struct EditScale {
    pub is_normalized: bool,
}

impl EditScale {
    #[inline(always)]
    fn report(self, edits: f64, longer: f64) -> f64 {
        if self.is_normalized { edits / longer.max(1.0) } else { edits }
    }

    /// The most edits within `limit`, before rounding.
    #[inline(always)]
    fn most_edits(self, limit: f64, longer: f64) -> f64 {
        if self.is_normalized { limit.min(1.0) * longer } else { limit }
    }

    /// Each letter of the longer string that the other lacks takes an edit.
    #[inline(always)]
    fn fewest_shared(self, [a, b]: [f64; 2], limit: f64) -> f64 {
        a.max(b) - self.most_edits(limit, a.max(b))
    }
}
