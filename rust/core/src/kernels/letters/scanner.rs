//! Takes a chunk of queries through blocks of targets, choosing how to measure each group.

use std::num::Wrapping;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::group::{Block, Group, Letters};
use super::table::{Alphabet, Coded, Layout, Row, Table, Word};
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

impl<W: Word> Workspace<W> {
    fn new() -> Self {
        Self(Table::new(), Vec::new())
    }
}

struct Workspaces(
    Workspace<Wrapping<u16>>,
    Workspace<Wrapping<u32>>,
    Workspace<Wrapping<u64>>,
    Workspace<Wrapping<u128>>,
);

/// Evaluates `$work` with the narrowest workspace that holds a group.
macro_rules! in_workspace {
    ($spaces:expr, $layout:expr, $longest:expr, $space:pat => $work:expr) => {{
        let Workspaces(narrowest, narrow, wide, widest) = $spaces;
        if const { matches!($layout, Layout::Columns) } || $longest <= 16 {
            let $space = narrowest;
            $work
        } else if $longest <= 32 {
            let $space = narrow;
            $work
        } else if $longest <= 64 {
            let $space = wide;
            $work
        } else {
            let $space = widest;
            $work
        }
    }};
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
    const MAX_TARGET_LEN: usize =
        if matches!(K::LAYOUT, Layout::Columns) { MAX_LANE_LEN } else { u128::BITS as usize };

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
        // Strings that are too long for the lanes come last, and are measured singly.
        let in_lanes = group
            .members
            .partition_point(|member| block.text(member).len() <= Self::MAX_TARGET_LEN);
        let lane_bits = u64::MAX.checked_shr((LANES - in_lanes) as u32).unwrap_or(0);
        let (mut pairs_wanted, mut is_loaded, mut distances) = (0, false, [0.0; LANES]);
        checkpoint.spend(200 * queries.len())?;
        for (number, query) in queries.iter_mut().enumerate() {
            let mut passed = Self::sift(simd, kernel, query, group);
            let (mut singles, wanted) = (passed, (passed & lane_bits).count_ones());
            if let Some(coded) = query.coded.as_ref().filter(|_| wanted >= PAIRS_PER_LANE_PASS) {
                pairs_wanted += wanted;
                if pairs_wanted >= PAIRS_PER_TABLE {
                    in_workspace!(&mut *spaces, K::LAYOUT, group.longest, Workspace(table, rows) => {
                        if !std::mem::replace(&mut is_loaded, true) {
                            let texts = group.members[..in_lanes].iter().map(|member| block.text(member));
                            table.load(texts, alphabet, K::LAYOUT);
                        }
                        kernel.lanes(coded, table, rows, &mut distances);
                        checkpoint.spend(4 * coded.symbols.len() * table.longest)?;
                    });
                    singles &= !lane_bits;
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
