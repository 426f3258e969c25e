//! Takes a chunk of queries through blocks of targets, choosing how to measure each group.

use std::num::Wrapping;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch, u16x32, u32x16, u64x8};

use super::group::{Block, Group, Letters};
use super::lanes::{self, Cell, Twice};
use super::table::{Alphabet, Coded, Layout, Part, Row, Table};
use super::{CHUNK, Kernel, LANES, MAX_LANE_LEN, Scratch};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::{Checkpoint, simd};

/// Measuring all lanes costs about as much as this many single pairs.
const PAIRS_PER_LANE_PASS: u32 = 4;
/// And so does laying out a group, which waits until single pairs would have cost as much.
const PAIRS_PER_TABLE: u32 = 24;
/// Covers the rounding of a bound on shared letters.
const SLACK: f64 = 1e-6;

// A query has a code for each symbol and each word at most.
const _: () = assert!(2 * CHUNK * MAX_LANE_LEN < u16::MAX as usize);

struct Query {
    row: usize,
    text: Vec<Symbol>,
    letters: Letters,
    /// `None` if it is too long for the lanes.
    coded: Option<Coded>,
    limit: f64,
}

/// A table of one width, and the scratch of the kernel that reads it.
struct Workspace<W>(Table<W>, Vec<Row<W>>);

impl<W: Cell> Workspace<W> {
    fn new() -> Self {
        Self(Table::new(), Vec::new())
    }
}

struct Workspaces(Workspace<u16>, Workspace<u32>, Workspace<u64>, Workspace<u128>);

/// One query against a whole group.
struct LanePass<'a, K> {
    kernel: &'a K,
    query: &'a Coded,
    block: &'a Block,
    group: &'a Group,
    /// The alphabet, if the table has yet to be laid out.
    alphabet: Option<&'a Alphabet>,
}

impl<K: Kernel> LanePass<'_, K> {
    /// Measures in the narrowest cells that hold the members.
    #[inline(always)]
    fn measure<S: Simd>(self, simd: S, spaces: &mut Workspaces, distances: &mut [f64; LANES]) {
        let longest = self.group.longest;
        if const { matches!(K::LAYOUT, Layout::Columns) } || longest <= 16 {
            self.measure_in(Twice::of(u16x32::splat(simd, 0)), &mut spaces.0, distances);
        } else if longest <= 32 {
            self.measure_in(Twice::of(Twice::of(u32x16::splat(simd, 0))), &mut spaces.1, distances);
        } else if longest <= 64 {
            self.measure_in(Twice::of(Twice::of(u64x8::splat(simd, 0))), &mut spaces.2, distances);
        } else {
            self.measure_in(Wrapping(0), &mut spaces.3, distances);
        }
    }

    #[inline(always)]
    fn measure_in<V: lanes::Lanes>(
        self,
        zero: V,
        Workspace(table, rows): &mut Workspace<V::Cell>,
        distances: &mut [f64; LANES],
    ) {
        if let Some(alphabet) = self.alphabet {
            table.load(
                self.group.members.iter().map(|member| self.block.text(member)),
                alphabet,
                K::LAYOUT,
            );
        }
        for first in (0..self.group.members.len()).step_by(V::LEN) {
            self.kernel.lanes(
                self.query,
                Part::new(table, first, zero),
                rows,
                &mut distances[first..],
            );
        }
    }
}

pub struct Scanner<'a, K> {
    kernel: &'a K,
    queries: Vec<Query>,
    alphabet: Alphabet,
    spaces: Workspaces,
    scratch: Scratch,
    /// For a matrix, each query's distances to the block, in the order of the targets.
    cells: Vec<f64>,
}

impl<'a, K: Kernel> Scanner<'a, K> {
    /// `read` fetches a query, and says whether it is present.
    pub fn new(
        kernel: &'a K,
        rows: Range<usize>,
        read: impl Fn(usize, &mut Vec<Symbol>) -> bool,
    ) -> Self {
        let mut alphabet = Alphabet::new();
        let queries = rows.filter_map(|row| {
            let mut text = Vec::new();
            read(row, &mut text).then(|| {
                let coded = (text.len() <= MAX_LANE_LEN).then(|| alphabet.learn(&text, K::LAYOUT));
                Query { row, letters: Letters::of(&text), coded, text, limit: 0.0 }
            })
        });
        let (queries, scratch) = (queries.collect(), Scratch::default());
        let spaces =
            Workspaces(Workspace::new(), Workspace::new(), Workspace::new(), Workspace::new());
        Self { kernel, queries, alphabet, spaces, scratch, cells: Vec::new() }
    }

    pub fn measure(
        &mut self,
        block: &Block,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (is_matrix, width) = (sink.keeps().is_none(), block.rows.len());
        self.queries.iter_mut().for_each(|query| query.limit = sink.limit(query.row));
        if is_matrix {
            // Without a cutoff, every cell is about to be written.
            if self.queries.iter().any(|query| query.limit < f64::INFINITY) {
                self.cells.clear();
            }
            self.cells.resize(self.queries.len() * width, f64::INFINITY);
        }
        for group in &block.groups {
            dispatch!(simd::level(), simd => self.meet(simd, block, group, is_matrix, sink, checkpoint))?;
        }
        for (query, cells) in self.queries.iter().zip(self.cells.chunks(width)) {
            sink.put(query.row, block.rows.start, Segment::Real(cells))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn meet<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        group: &Group,
        is_matrix: bool,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Self { kernel, queries, alphabet, spaces, scratch, cells } = self;
        let (mut pairs_wanted, mut is_loaded, mut distances) = (0, false, [0.0; LANES]);
        let pass_cost = Self::pass_cost(group);
        checkpoint.spend(200 * queries.len())?;
        for (number, query) in queries.iter_mut().enumerate() {
            let mut passed = Self::sift(simd, kernel, query, group);
            let (mut singles, wanted) = (passed, passed.count_ones());
            if let Some(coded) = query.coded.as_ref().filter(|_| wanted >= pass_cost) {
                pairs_wanted += wanted;
                if pairs_wanted >= PAIRS_PER_TABLE {
                    let alphabet = (!std::mem::replace(&mut is_loaded, true)).then_some(&*alphabet);
                    LanePass { kernel: *kernel, query: coded, block, group, alphabet }.measure(
                        simd,
                        spaces,
                        &mut distances,
                    );
                    checkpoint.spend(4 * coded.symbols.len() * group.longest)?;
                    singles = 0;
                }
            }
            for lane in set_bits(singles) {
                let pair = [&query.text[..], block.text(&group.members[lane])];
                distances[lane] = kernel.pair(pair, query.limit, scratch, checkpoint)?;
            }
            if is_matrix {
                let cells = &mut cells[number * block.rows.len()..];
                if passed == group.occupied() {
                    for (member, &distance) in group.members.iter().zip(&distances) {
                        cells[member.row - block.rows.start] = distance;
                    }
                    continue;
                }
                for lane in set_bits(passed) {
                    cells[group.members[lane].row - block.rows.start] = distances[lane];
                }
                continue;
            }
            if passed != singles {
                let is_close = |lane: usize| u64::from(distances[lane] <= query.limit) << lane;
                passed &= (0..LANES).fold(0, |bits, lane| bits | is_close(lane));
            }
            for lane in set_bits(passed) {
                if distances[lane] <= query.limit {
                    sink.put_one(query.row, group.members[lane].row, distances[lane])?;
                    query.limit = sink.limit(query.row);
                }
            }
        }
        Ok(())
    }

    /// How many single pairs cost as much as a pass over all lanes, if the group fits in lanes.
    fn pass_cost(group: &Group) -> u32 {
        match (K::LAYOUT, group.longest) {
            (Layout::Columns, ..=MAX_LANE_LEN) | (_, ..=64) => PAIRS_PER_LANE_PASS,
            // No vector has cells this wide.
            (_, ..=128) => group.members.len().div_ceil(2) as u32,
            _ => u32::MAX,
        }
    }

    /// The lanes whose lengths and letters let them be within the query's limit.
    #[inline(always)]
    fn sift<S: Simd>(simd: S, kernel: &K, query: &Query, group: &Group) -> u64 {
        let lens = [query.text.len() as f64, group.shortest as f64];
        let needed = kernel.fewest_shared(lens, query.limit, false) - SLACK;
        let needed_if_alike = kernel.fewest_shared(lens, query.limit, true) - SLACK;
        if needed <= 0.0 {
            group.occupied()
        } else if needed_if_alike > query.text.len().min(group.longest) as f64 {
            0
        } else {
            // Rounded up, and capped as the counts are.
            let whole = |needed: f64| (needed + 1.0) as u8;
            group.sift(simd, &query.letters, whole(needed), whole(needed_if_alike))
        }
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
