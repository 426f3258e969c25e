//! Measures a chunk of queries against packed blocks, for a matrix or for a search.

use fearless_simd::prelude::*;

use super::band::{Band, widen};
use super::costs::{CheapestEdits, Steps};
use super::grams::{GramHasher, GramSets, Profile};
use super::packed::{Block, Group, MAX_BLOCK, MAX_SLICED_LEN};
use super::pairwise::Pairwise;
use super::screen::Screen;
use super::sliced::{Job, Slicer};
use super::{Edit, made_once};
use crate::error::Result;
use crate::kernels::{Segment, Sink};
use crate::runtime::{Checkpoint, simd};

/// Stands for a count that is known only to be past the limit.
const FAR: u16 = u16::MAX;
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
    profile: Option<Box<Profile>>,
    /// Targets that have passed a screen. They wait for company, to share the cost of starting.
    survivors: Vec<usize>,
}

/// How far a query reaches into a group.
struct Reach {
    /// In the units of the sliced kernel.
    limit: f64,
    band: Band,
    screen: Option<Screen>,
}

/// The last reach into a group, which holds for the next query of the same length and limit.
#[derive(Default)]
struct LastReach {
    len_and_limit: Option<(usize, f64)>,
    reach: Option<Reach>,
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
    /// For the present group: see `Screen::sift`, and whether its q-grams have been read.
    credit: usize,
    has_read_grams: bool,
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
                profile: None,
                survivors: Vec::new(),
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
            credit: 0,
            has_read_grams: false,
        }
    }

    #[inline(always)]
    fn start_group(&mut self, block: &Block, group: &Group) {
        self.slicer.start_group(block.alphabet.len);
        // The slicer compares each symbol that it meets with every plane of the group.
        self.credit = block.alphabet.len.min(group.longest) * group.longest * group.depth;
        self.has_read_grams = false;
    }

    fn encode(&mut self, block: &Block) {
        self.codes.clear();
        for query in &self.queries {
            self.edit
                .queries
                .for_each(query.row, |symbol| self.codes.push(block.alphabet.code(symbol)));
        }
    }

    /// `None` if the query wants nothing of the group.
    #[inline(always)]
    fn reach<'r>(
        &self,
        number: usize,
        group: &Group,
        last: &'r mut LastReach,
    ) -> Option<&'r Reach> {
        let query = &self.queries[number];
        if group.last_target < query.first_wanted {
            return None;
        }
        // Listed substitutions make the limit depend on the symbols too.
        let key = Some((query.len, query.raw_limit));
        if last.len_and_limit != key || self.edit.costs.steps.is_none() {
            *last = LastReach { len_and_limit: key, reach: self.work_out_reach(query, group) };
        }
        last.reach.as_ref()
    }

    #[inline(always)]
    fn work_out_reach(&self, query: &Query, group: &Group) -> Option<Reach> {
        let costs = self.edit.costs;
        let raw =
            costs.raw_limit_among(query.raw_limit, query.len, [group.shortest, group.longest]);
        let limit = match costs.steps {
            Some(Steps { unit: 1.0, .. }) => raw.floor(),
            Some(steps) => (raw / steps.unit).floor(),
            None => query.cheapest_edits.most_edits(raw) as f64,
        };
        let band = self.band(query, group, limit)?;
        // No step costs less than 1, except the half of a transposition.
        let edits = (limit as usize).saturating_mul(1 + usize::from(self.steps.transposes));
        let (pair, most) = ((query.len, group), [edits, limit as usize]);
        let screen = Screen::new(pair, most, band, &self.hasher, &self.pairwise);
        Some(Reach { limit, band, screen })
    }

    #[inline(always)]
    fn band(&self, query: &Query, group: &Group, limit: f64) -> Option<Band> {
        let gap =
            group.shortest.saturating_sub(query.len) | query.len.saturating_sub(group.longest);
        if gap as f64 > limit {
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
        &Reach { limit, band, .. }: &Reach,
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
        for group in &block.groups {
            self.start_group(block, group);
            let mut last = LastReach::default();
            for number in 0..self.queries.len() {
                let start = number * stride + group.members.start;
                match self.reach(number, group, &mut last) {
                    Some(reach) if !self.screen(number, block, group, reach) => {
                        self.count(number, group, reach, start, checkpoint)?;
                    }
                    _ => self.counts[start..][..Slicer::<S>::LANES].fill(FAR),
                }
            }
        }
        for (query, counts) in self.queries.iter().zip(self.counts.chunks_exact(stride)) {
            sink.put(
                query.row,
                block.first_target,
                row.restore_order(block, counts, self.steps.unit),
            )?;
        }
        self.measure_survivors(sink, checkpoint)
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
            self.start_group(block, group);
            let first = self.queries.partition_point(|query| query.len < group.shortest);
            let own = first..self.queries.partition_point(|query| query.len <= group.longest);
            let ranges = if is_own_length {
                [own, 0..0]
            } else {
                [0..own.start, own.end..self.queries.len()]
            };
            checkpoint.spend(4 * self.queries.len())?;
            let mut last = LastReach::default();
            for numbers in ranges {
                for number in numbers {
                    let Some(reach) = self.reach(number, group, &mut last) else { continue };
                    if self.screen(number, block, group, reach) {
                        continue;
                    }
                    if !std::mem::replace(&mut is_encoded, true) {
                        self.encode(block);
                    }
                    self.count(number, group, reach, 0, checkpoint)?;
                    self.list_within(reach.limit as u16, group.members.len());
                    if !self.lanes.is_empty() {
                        self.report(number, block, group, sink, checkpoint)?;
                    }
                }
            }
        }
        self.measure_survivors(sink, checkpoint)
    }

    /// Whether a screen leaves so few of a group that it need not be sliced. If so, those few join
    /// the query's survivors.
    #[inline(always)]
    fn screen(&mut self, number: usize, block: &Block, group: &Group, reach: &Reach) -> bool {
        let Some(screen) = &reach.screen else { return false };
        let queries_left = self.queries.len() - number;
        let (query, Edit { queries, targets, .. }) = (&mut self.queries[number], self.edit);
        let mut grams = None;
        if screen.wants_grams()
            && let Ok(sets) = made_once(&group.grams, || {
                let rows = group.members.clone().map(|rank| block.target(rank));
                GramSets::new(&mut self.hasher, targets, rows, Slicer::<S>::LANES, group.longest)
            })
        {
            if !std::mem::replace(&mut self.has_read_grams, true) {
                sets.prefetch_for(queries_left);
            }
            let make = || Box::new(self.hasher.profile(queries, query.row));
            grams = Some((sets, &**query.profile.get_or_insert_with(make)));
        }
        let are_few = screen.sift(self.simd, group, grams, &mut self.credit, &mut self.lanes);
        if are_few {
            for &lane in &self.lanes {
                let target = block.target(group.members.start + lane);
                simd::prefetch(targets.address_of(target));
                query.survivors.push(target);
            }
        }
        are_few
    }

    fn measure_survivors(
        &mut self,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        for query in self.queries.iter_mut().filter(|query| !query.survivors.is_empty()) {
            self.pairwise.queue(query.row, query.survivors.drain(..), sink, checkpoint)?;
            query.raw_limit = sink.limit(query.row);
        }
        Ok(())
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
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let query = &mut self.queries[number];
        let target = |lane: usize| block.target(group.members.start + lane);
        if self.edit.costs.steps.is_some() {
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
