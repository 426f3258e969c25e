//! Takes a chunk of queries through blocks of targets, choosing how to measure each group.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch, u16x32, u32x16, u64x8};

use super::group::{Block, Group, Letters};
use super::lanes::{self, Cell, Twice};
use super::positions::STRIP;
use super::table::{Alphabet, Coded, Layout, Part, Row, Table};
use super::{Kernel, LANES, Scratch};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::{Checkpoint, simd};

/// Measuring all lanes of short strings costs about as much as this many single pairs.
const PAIRS_PER_LANE_PASS: u32 = 4;
/// And so does laying out a group, which waits until single pairs would have cost as much.
const PAIRS_PER_TABLE: u32 = 24;
/// Covers the rounding of a bound on shared letters.
const SLACK: f64 = 1e-6;

struct Query {
    row: usize,
    text: Vec<Symbol>,
    letters: Letters,
    /// `None` if it is too long for the lanes, or for the codes that are left.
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

struct Workspaces(Workspace<u16>, Workspace<u32>, Workspace<u64>);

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
    /// Measures in the narrowest cells that hold the members, or else in strips.
    #[inline(always)]
    fn measure<S: Simd>(
        self,
        simd: S,
        Workspaces(narrow, middle, wide): &mut Workspaces,
        distances: &mut [f64; LANES],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let longest = self.group.longest;
        let middle_zero = Twice::of(Twice::of(u32x16::splat(simd, 0)));
        if const { matches!(K::LAYOUT, Layout::Columns) } || longest <= 16 {
            self.measure_in(Twice::of(u16x32::splat(simd, 0)), 1, narrow, distances, checkpoint)
        } else if longest <= 32 {
            self.measure_in(middle_zero, 1, middle, distances, checkpoint)
        } else if longest <= 64 {
            let zero = Twice::of(Twice::of(u64x8::splat(simd, 0)));
            self.measure_in(zero, 1, wide, distances, checkpoint)
        } else {
            self.measure_in(middle_zero, longest.div_ceil(32), middle, distances, checkpoint)
        }
    }

    #[inline(always)]
    fn measure_in<V: lanes::Lanes>(
        self,
        zero: V,
        strips: usize,
        Workspace(table, rows): &mut Workspace<V::Cell>,
        distances: &mut [f64; LANES],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if let Some(alphabet) = self.alphabet {
            let texts = self.group.members.iter().map(|member| self.block.text(member));
            table.load(texts, strips, alphabet, K::LAYOUT)?;
        }
        for first in (0..self.group.members.len()).step_by(V::LEN) {
            let part = Part::new(table, first, strips, zero);
            self.kernel.lanes(self.query, part, rows, &mut distances[first..], checkpoint)?;
        }
        checkpoint.spend(4 * self.query.symbols.len() * self.group.longest)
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
                let fits = text.len() <= K::MAX_LANE_LEN;
                let coded = fits.then(|| alphabet.learn(&text, K::LAYOUT)).flatten();
                Query { row, letters: Letters::of(&text), coded, text, limit: 0.0 }
            })
        });
        let (queries, scratch) = (queries.collect(), Scratch::default());
        let spaces = Workspaces(Workspace::new(), Workspace::new(), Workspace::new());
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
        // The sink is asked about a lane once, when it first passes.
        let (mut unasked, mut unwanted) = (if is_matrix { 0 } else { u64::MAX }, 0);
        checkpoint.spend(200 * queries.len())?;
        for (number, query) in queries.iter_mut().enumerate() {
            let mut passed = Self::sift(simd, kernel, query, group);
            for lane in set_bits(passed & unasked) {
                unwanted |= u64::from(!sink.wants(group.members[lane].row)) << lane;
            }
            (unasked, passed) = (unasked & !passed, passed & !unwanted);
            let mut singles = passed;
            let pass_pays = if group.longest.max(query.text.len()) <= STRIP {
                passed.count_ones() >= PAIRS_PER_LANE_PASS
            } else {
                let targets = (block, group);
                Self::long_pass_pays(
                    kernel,
                    query,
                    targets,
                    &mut singles,
                    &mut distances,
                    checkpoint,
                )?
            };
            if let Some(coded) = query.coded.as_ref().filter(|_| pass_pays) {
                pairs_wanted += passed.count_ones();
                if pairs_wanted >= PAIRS_PER_TABLE {
                    let alphabet = (!std::mem::replace(&mut is_loaded, true)).then_some(&*alphabet);
                    let pass = LanePass { kernel: *kernel, query: coded, block, group, alphabet };
                    pass.measure(simd, spaces, &mut distances, checkpoint)?;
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

    /// Whether `singles` would cost more one by one than all at once, where strings are long. A lane
    /// whose distance is found on the way leaves `singles`.
    fn long_pass_pays(
        kernel: &K,
        query: &Query,
        (block, group): (&Block, &Group),
        singles: &mut u64,
        distances: &mut [f64; LANES],
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        if query.coded.is_none() || group.longest > K::MAX_LANE_LEN {
            return Ok(false);
        }
        let mut passes = 0.0;
        for lane in set_bits(*singles) {
            let pair = [&query.text[..], block.text(&group.members[lane])];
            let forecast = kernel.forecast(pair, query.limit, checkpoint)?;
            if let Some(distance) = forecast.distance {
                (distances[lane], *singles) = (distance, *singles & !(1 << lane));
            }
            passes += forecast.share_of_pass;
            if passes >= 1.0 {
                return Ok(*singles != 0);
            }
        }
        Ok(false)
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
