//! Measures a chunk of queries against packed blocks, when every edit costs the same.

use std::ops::Range;

use fearless_simd::Simd;

use super::band::Band;
use super::packed::{Block, MAX_BLOCK, MAX_SLICED_LEN};
use super::pair::PairCounter;
use super::sliced::Slicer;
use crate::data::{Strings, Symbol};
use crate::distance::{Segment, Sink};
use crate::error::Result;
use crate::runtime::Pulse;

/// Stands for a count that is known only to be past the limit.
const FAR: u16 = u16::MAX;

/// Measures pairs one at a time.
pub struct Pairwise<'a> {
    queries: &'a Strings,
    targets: &'a Strings,
    unit: f64,
    counter: PairCounter,
    symbols: [Vec<Symbol>; 2],
}

impl<'a> Pairwise<'a> {
    /// `unit` is the cost of one edit.
    pub fn new(queries: &'a Strings, targets: &'a Strings, unit: f64) -> Self {
        Self {
            queries,
            targets,
            unit,
            counter: PairCounter::default(),
            symbols: Default::default(),
        }
    }

    fn limit(&self, sink: &dyn Sink, query: usize) -> usize {
        ((sink.limit(query) / self.unit) as usize).min(Strings::MAX_LEN)
    }

    pub fn measure(
        &mut self,
        query: usize,
        targets: impl Iterator<Item = usize>,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        self.queries.read(query, &mut self.symbols[0]);
        let first_wanted = sink.first_wanted(query);
        for target in targets.filter(|&target| target >= first_wanted) {
            self.targets.read(target, &mut self.symbols[1]);
            let limit = self.limit(sink, query);
            let count = self.counter.count(&self.symbols[0], &self.symbols[1], limit, pulse)?;
            sink.put_one(query, target, count as f64 * self.unit)?;
        }
        Ok(())
    }
}

/// Measures some queries against blocks that were packed for the level `S`.
#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    mut pairwise: Pairwise,
    chunk: Range<usize>,
    blocks: &[Block],
    sink: &mut dyn Sink,
    pulse: &mut Pulse,
) -> Result<()> {
    let strings = pairwise.queries;
    // In order of length, consecutive queries take the same branches.
    let mut queries: Vec<_> =
        chunk.filter_map(|query| Some((strings.len_of(query)?, query))).collect();
    queries.sort_unstable();
    let (short, long) =
        queries.split_at(queries.partition_point(|&(len, _)| len <= MAX_SLICED_LEN));
    let is_search = sink.keeps().is_some();
    let cutoff =
        short.first().filter(|_| !is_search).map(|&(_, query)| pairwise.limit(sink, query));
    let mut slicer = Slicer::new(simd);
    let (mut codes, mut counts, mut row) = (Vec::new(), Vec::new(), Row::default());
    for block in blocks {
        codes.clear();
        for &(_, query) in short {
            strings.for_each(query, |symbol| codes.push(block.alphabet.code(symbol)));
        }
        // A matrix keeps a row of counts for each query until the block ends. A search keeps none.
        let stride = if is_search { 0 } else { block.order.len() + Slicer::<S>::LANES };
        counts.resize((short.len() * stride).max(Slicer::<S>::LANES), 0);
        for group in &block.groups {
            slicer.start_group(block.alphabet.len);
            let mut rest = &codes[..];
            for (number, &(len, query)) in short.iter().enumerate() {
                let query_codes;
                (query_codes, rest) = rest.split_at(len);
                let start = if is_search { 0 } else { number * stride + group.members.start };
                let counts = &mut counts[start..][..Slicer::<S>::LANES];
                let limit = cutoff.unwrap_or_else(|| pairwise.limit(sink, query));
                match Band::new(len, group.shortest..=group.longest, limit) {
                    Some(band) => slicer.count(group, query_codes, band, counts),
                    None if is_search => continue,
                    None => counts.fill(FAR),
                }
                pulse.spend(200 + 2 * len * group.longest)?;
                if is_search
                    && usize::from(counts.iter().fold(FAR, |least, &count| least.min(count)))
                        <= limit
                {
                    for (rank, &count) in group.members.clone().zip(counts.iter()) {
                        if usize::from(count) <= limit {
                            sink.put_one(
                                query,
                                block.target(rank),
                                f64::from(count) * pairwise.unit,
                            )?;
                        }
                    }
                }
            }
        }
        for (number, &(_, query)) in short.iter().enumerate() {
            if !is_search && !block.groups.is_empty() {
                let segment = row.restore_order(block, &counts[number * stride..], pairwise.unit);
                sink.put(query, block.first_target, segment)?;
            }
            // In a matrix these overwrite the placeholders that the row has just written.
            let loners = block.loners.iter().flat_map(Range::clone);
            pairwise.measure(query, loners.map(|rank| block.target(rank)), sink, pulse)?;
        }
        for &(_, query) in long {
            pairwise.measure(
                query,
                (0..block.order.len()).map(|rank| block.target(rank)),
                sink,
                pulse,
            )?;
        }
    }
    Ok(())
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
