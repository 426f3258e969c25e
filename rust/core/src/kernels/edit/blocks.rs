//! Measures a chunk of queries against packed blocks, for a matrix or for a search.

use fearless_simd::prelude::*;

use super::band::{Band, widen};
use super::bits::Bits;
use super::costs::{CheapestEdits, Steps};
use super::grams::{GramHasher, GramSets};
use super::packed::{Block, Group, MAX_BLOCK, MAX_SLICED_LEN};
use super::pairwise::Pairwise;
use super::short::MAX_SHORT_LEN;
use super::sliced::{Job, Slicer};
use super::{Edit, made_once};
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::Checkpoint;

/// Stands for a count that is known only to be past the limit.
const FAR: u16 = u16::MAX;
const CYCLES_PER_SLICED_CELL: usize = 3;
/// From this length on, a narrow band is tried first, in case the whole group is close.
const MIN_LEN_TO_WIDEN: usize = 512;

struct Query {
    row: usize,
    len: usize,
    /// Where its symbols start among the codes of the chunk.
    start: usize,
    first_wanted: usize,
    raw_limit: f64,
    cheapest_edits: CheapestEdits,
    gram_hashes: Option<Vec<u32>>,
}

pub struct Scanner<'a, S: Simd> {
    simd: S,
    edit: &'a Edit<'a>,
    /// What the sliced kernel counts: the true costs if it can, else edits, which bound them.
    steps: Steps,
    /// Those that can be sliced, in order of length so that neighbours take the same branches.
    queries: Vec<Query>,
    long_queries: Vec<usize>,
    slicer: Slicer<S>,
    pairwise: Pairwise<'a>,
    codes: Vec<u32>,
    counts: Vec<u16>,
    lanes: Vec<usize>,
    hasher: GramHasher,
    gram_terms: Vec<Bits<S>>,
}

impl<'a, S: Simd> Scanner<'a, S> {
    /// Measures some queries against blocks that were packed for the level `S`.
    #[inline(always)]
    pub fn measure(
        simd: S,
        edit: &'a Edit,
        rows: &[usize],
        blocks: &[&Block],
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut this = Self::new(simd, edit, rows, sink);
        let can_slice = sink.keeps().is_some() || edit.costs.steps.is_some();
        match sink.keeps() {
            None if can_slice => {
                let mut row = Row::default();
                for block in blocks {
                    this.fill(block, &mut row, sink, checkpoint)?;
                }
            }
            None => {}
            // Strings of a query's own length go first, because they soon tighten its limit.
            Some(_) => {
                for is_own_length in [true, false] {
                    for block in blocks {
                        this.search(block, is_own_length, sink, checkpoint)?;
                    }
                }
            }
        }
        for block in blocks {
            let everyone = || (0..block.order.len()).map(|rank| block.target(rank));
            for query in &this.queries {
                if can_slice {
                    // In a matrix these overwrite the placeholders in the query's row.
                    let unsliced =
                        block.unsliced.iter().cloned().flatten().map(|rank| block.target(rank));
                    this.pairwise.queue(query.row, unsliced, sink, checkpoint)?;
                } else {
                    this.pairwise.measure(query.row, everyone(), sink, checkpoint)?;
                }
            }
            for &query in &this.long_queries {
                this.pairwise.measure(query, everyone(), sink, checkpoint)?;
            }
        }
        this.pairwise.flush(sink)
    }

    #[inline(always)]
    fn new(simd: S, edit: &'a Edit, rows: &[usize], sink: &dyn Sink) -> Self {
        let mut by_len: Vec<_> =
            rows.iter().filter_map(|&row| Some((edit.queries.len_of(row)?, row))).collect();
        by_len.sort_unstable();
        let (short, long) =
            by_len.split_at(by_len.partition_point(|&(len, _)| len <= MAX_SLICED_LEN));
        let mut end = 0;
        let queries = short.iter().map(|&(len, row)| {
            end += len;
            let cheapest_edits = edit.costs.cheapest_edits(edit.queries, row);
            Query {
                row,
                len,
                start: end - len,
                first_wanted: sink.first_wanted(row),
                raw_limit: sink.limit(row),
                cheapest_edits,
                gram_hashes: None,
            }
        });
        Self {
            simd,
            edit,
            steps: edit.costs.steps.unwrap_or(Steps::EDITS),
            queries: queries.collect(),
            long_queries: long.iter().map(|&(_, row)| row).collect(),
            slicer: Slicer::new(simd),
            pairwise: Pairwise::new(edit),
            codes: Vec::new(),
            counts: vec![0; Slicer::<S>::LANES],
            lanes: Vec::new(),
            hasher: GramHasher::new(edit.packed.gram_len(edit.targets)),
            gram_terms: Vec::new(),
        }
    }

    fn encode(&mut self, block: &Block) {
        self.codes.clear();
        for query in &self.queries {
            self.edit
                .queries
                .for_each(query.row, |symbol| self.codes.push(block.alphabet.code(symbol)));
        }
    }

    /// The limit of a query against a group, in the units of the sliced kernel, and its band.
    #[inline(always)]
    fn reach(&self, number: usize, group: &Group) -> Option<(f64, Band)> {
        let (query, costs) = (&self.queries[number], self.edit.costs);
        let raw =
            costs.raw_limit_among(query.raw_limit, query.len, [group.shortest, group.longest]);
        let limit = match costs.steps {
            Some(Steps { unit: 1.0, .. }) => raw.floor(),
            Some(steps) => (raw / steps.unit).floor(),
            None => query.cheapest_edits.most_edits(raw) as f64,
        };
        Some((limit, self.band(query, group, limit)?))
    }

    #[inline(always)]
    fn band(&self, query: &Query, group: &Group, limit: f64) -> Option<Band> {
        let gap =
            group.shortest.saturating_sub(query.len) | query.len.saturating_sub(group.longest);
        if gap as f64 > limit || group.last_target < query.first_wanted {
            return None;
        }
        Band::new(
            query.len,
            group.shortest..=group.longest,
            limit,
            [self.steps.insert.into(), self.steps.delete.into()],
        )
    }

    /// Writes a group's counts from `self.counts[start]` on.
    #[inline(always)]
    fn count(
        &mut self,
        number: usize,
        group: &Group,
        (limit, band): (f64, Band),
        start: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let len = self.queries[number].len;
        if len < MIN_LEN_TO_WIDEN {
            return self.count_within(number, group, band, start, checkpoint);
        }
        let per_diagonal = f64::from(self.steps.insert + self.steps.delete);
        let gap = len.abs_diff(group.shortest).max(len.abs_diff(group.longest));
        let widest = len as f64 / 32.0 * per_diagonal;
        widen((gap + 8) as f64 * per_diagonal, widest, limit, |guess, _| {
            let band = self.band(&self.queries[number], group, guess).unwrap_or(band);
            self.count_within(number, group, band, start, checkpoint)?;
            Ok(self.counts[start..][..group.members.len()]
                .iter()
                .copied()
                .max()
                .unwrap_or(0)
                .into())
        })
        .map(drop)
    }

    #[inline(never)]
    fn count_within(
        &mut self,
        number: usize,
        group: &Group,
        band: Band,
        start: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Query { start: first, len, .. } = self.queries[number];
        let job = Job { steps: self.steps, group, query: &self.codes[first..][..len], band };
        self.simd.vectorize(
            #[inline(always)]
            || self.slicer.count(job, &mut self.counts[start..], checkpoint),
        )
    }

    /// Keeps a row of counts for each query until the block ends, then reports whole rows.
    #[inline(always)]
    fn fill(
        &mut self,
        block: &Block,
        row: &mut Row,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if block.groups.is_empty() {
            return Ok(());
        }
        self.encode(block);
        let stride = block.order.len() + Slicer::<S>::LANES;
        self.counts.resize(self.queries.len() * stride, 0);
        let mut survivors = Vec::new();
        for group in &block.groups {
            self.slicer.start_group(block.alphabet.len);
            for number in 0..self.queries.len() {
                let start = number * stride + group.members.start;
                match self.reach(number, group) {
                    Some(reach) if self.has_few_survivors(number, block, group, reach) => {
                        let target = |&lane| (number, block.target(group.members.start + lane));
                        survivors.extend(self.lanes.iter().map(target));
                    }
                    Some(reach) => {
                        self.count(number, group, reach, start, checkpoint)?;
                        continue;
                    }
                    None => {}
                }
                self.counts[start..][..Slicer::<S>::LANES].fill(FAR);
            }
        }
        for (query, counts) in self.queries.iter().zip(self.counts.chunks_exact(stride)) {
            sink.put(
                query.row,
                block.first_target,
                row.restore_order(block, counts, self.steps.unit),
            )?;
        }
        for pairs in survivors.chunk_by(|a, b| a.0 == b.0) {
            let targets = pairs.iter().map(|&(_, target)| target);
            self.pairwise.queue(self.queries[pairs[0].0].row, targets, sink, checkpoint)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn search(
        &mut self,
        block: &Block,
        is_own_length: bool,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut is_encoded = false;
        for group in &block.groups {
            self.slicer.start_group(block.alphabet.len);
            let first = self.queries.partition_point(|query| query.len < group.shortest);
            let own = first..self.queries.partition_point(|query| query.len <= group.longest);
            let ranges = if is_own_length {
                [own, 0..0]
            } else {
                [0..own.start, own.end..self.queries.len()]
            };
            checkpoint.spend(4 * self.queries.len())?;
            for number in ranges.into_iter().flatten() {
                let Some(reach @ (limit, _)) = self.reach(number, group) else { continue };
                let is_counted = !self.has_few_survivors(number, block, group, reach);
                if is_counted {
                    if !std::mem::replace(&mut is_encoded, true) {
                        self.encode(block);
                    }
                    self.count(number, group, reach, 0, checkpoint)?;
                    self.list_within(limit as u16, group.members.len());
                }
                if !self.lanes.is_empty() {
                    self.report(number, block, group, is_counted, sink, checkpoint)?;
                }
            }
        }
        Ok(())
    }

    /// Whether lengths and q-grams leave so few lanes that measuring each is cheaper than slicing
    /// the group. If so, they are listed.
    #[inline(always)]
    fn has_few_survivors(
        &mut self,
        number: usize,
        block: &Block,
        group: &Group,
        (limit, band): (f64, Band),
    ) -> bool {
        let (query, Edit { queries, targets, .. }) = (&mut self.queries[number], self.edit);
        // No step costs less than 1, except the half of a transposition.
        let edits = (limit as usize).saturating_mul(1 + usize::from(self.steps.transposes));
        let longer = query.len.max(group.shortest);
        let has_grams = self.hasher.can_rule_out(longer, edits);
        if !has_grams && (query.len <= MAX_SHORT_LEN || limit >= FAR.into()) {
            return false;
        }
        let mut fitting = 0..group.lens.len();
        let gaps = limit as usize;
        if group.shortest + gaps < query.len {
            fitting.start = group.lens.partition_point(|&len| usize::from(len) + gaps < query.len);
        }
        if group.longest > query.len + gaps {
            fitting.end = group.lens.partition_point(|&len| usize::from(len) <= query.len + gaps);
        }
        let mut passed = !Bits::<S>::splat(self.simd, 0);
        if has_grams
            && let Ok(sets) = made_once(&group.grams, || {
                let rows = group.members.clone().map(|rank| block.target(rank));
                GramSets::new(&mut self.hasher, targets, rows, Slicer::<S>::LANES, group.longest)
            })
        {
            let hashes =
                query.gram_hashes.get_or_insert_with(|| self.hasher.hashes(queries, query.row));
            let least = self.hasher.least_shared(longer, edits);
            passed = sets.sharing(self.simd, hashes, least, &mut self.gram_terms);
        }
        let width = band.highest.abs_diff(band.lowest).min(group.longest) + 4;
        let sliced_cycles = 200 + CYCLES_PER_SLICED_CELL * query.len * width;
        let pair_cycles = self.pairwise.cycles(query.len, edits);
        self.lanes.clear();
        for (first, &word) in (0..).step_by(64).zip(passed.as_slice()) {
            let mut word = word;
            while word != 0 {
                let lane = first + word.trailing_zeros() as usize;
                word &= word - 1;
                self.lanes.extend(fitting.contains(&lane).then_some(lane));
                if self.lanes.len() * pair_cycles > sliced_cycles {
                    return false;
                }
            }
        }
        true
    }

    #[inline(always)]
    fn list_within(&mut self, limit: u16, members: usize) {
        self.lanes.clear();
        for (number, counts) in self.counts[..members].chunks(32).enumerate() {
            if <&[u16; 32]>::try_from(counts).map_or(true, |counts| {
                counts.iter().fold(false, |any, &count| any | (count <= limit))
            }) {
                self.lanes.extend(
                    (32 * number..)
                        .zip(counts)
                        .filter(|&(_, &count)| count <= limit)
                        .map(|(lane, _)| lane),
                );
            }
        }
    }

    fn report(
        &mut self,
        number: usize,
        block: &Block,
        group: &Group,
        is_counted: bool,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let query = &mut self.queries[number];
        let target = |lane: usize| block.target(group.members.start + lane);
        if is_counted && self.edit.costs.steps.is_some() {
            for &lane in &self.lanes {
                sink.put_one(
                    query.row,
                    target(lane),
                    f64::from(self.counts[lane]) * self.steps.unit,
                )?;
            }
        } else {
            let targets = self.lanes.iter().map(|&lane| target(lane));
            self.pairwise.queue(query.row, targets, sink, checkpoint)?;
        }
        query.raw_limit = sink.limit(query.row);
        Ok(())
    }
}

#[derive(Default)]
struct Row {
    by_rank: Vec<u16>,
    counts: Vec<u16>,
    costs: Vec<f64>,
}

impl Row {
    /// Puts counts that are in order of length back into the order of the targets.
    #[inline(always)]
    fn restore_order(&mut self, block: &Block, by_rank: &[u16], unit: f64) -> Segment<'_> {
        // Copying streams the row into cache, and a fixed size frees the lookups of bounds checks.
        self.by_rank.resize(MAX_BLOCK, 0);
        self.by_rank[..block.order.len()].copy_from_slice(&by_rank[..block.order.len()]);
        let by_rank = &self.by_rank[..MAX_BLOCK];
        self.counts.resize(block.ranks.len(), 0);
        for (count, &rank) in self.counts.iter_mut().zip(&block.ranks) {
            *count = by_rank[usize::from(rank) % MAX_BLOCK];
        }
        if unit == 1.0 {
            return Segment::Counts(&self.counts);
        }
        self.costs.clear();
        self.costs.extend(self.counts.iter().map(|&count| f64::from(count) * unit));
        Segment::Real(&self.costs)
    }
}
