//! Searches one segment, choosing the method for each query.
//!
//! A query first looks up the strings within one edit, then two. It is settled once nothing
//! farther could be in its answer. If it is not, or its buckets are too full to be worth reading,
//! it joins the other unsettled queries in a bit-sliced scan.
//!
//! A lookup is a chain of cache misses: the start of a bucket, the bucket, the entry of a string
//! and its symbols. So several queries take each step together, and their misses overlap.

use std::ops::Range;

use super::rest::scan_rest;
use super::segment::Segment;
use super::sieve::MAX_EDITS;
use super::table::{Lookup, Table};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::edit::{Costs, Edit, Pairwise};
use crate::kernels::{Sink, blocks};
use crate::runtime::{Checkpoint, memory, simd};

/// A scan passes over about this many slots in the time that it takes to read one entry of a
/// bucket, or to verify one candidate.
const SLOTS_PER_ENTRY: usize = 4;
const SLOTS_PER_CANDIDATE: usize = 100;
/// Even a scan of nothing takes about as long as one of this many slots.
const SCAN_OVERHEAD: usize = 8192;
const QUERIES_IN_STEP: usize = 16;
/// A query holds 16 bytes for each symbol, so long ones go in smaller company.
const SYMBOLS_IN_STEP: usize = 1 << 14;
/// A longer list loses its repeats faster by marking slots than by sorting.
const MAX_SORTED_SLOTS: usize = 12;

impl Segment {
    /// Reports slots as targets. Without `queries`, each slot looks among the later ones.
    pub fn search(
        &self,
        queries: Option<&Strings>,
        rows: Range<usize>,
        costs: &Costs,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (is_self_join, queries) = (queries.is_none(), queries.unwrap_or(&self.slots));
        let edit = Edit { queries, targets: &self.slots, packed: &self.packed, costs };
        let is_present = |&query: &usize| queries.len_of(query).is_some();
        let mut unsettled = Vec::new();
        if let Some(table) = &self.table {
            let mut prober = Prober {
                segment: self,
                table,
                edit: &edit,
                is_self_join,
                pairwise: Pairwise::new(&edit),
                symbols: Vec::new(),
                marks: Vec::new(),
            };
            let in_step = (SYMBOLS_IN_STEP / queries.max_len().max(1)).clamp(1, QUERIES_IN_STEP);
            let mut probes = Vec::new();
            probes.resize_with(in_step.min(rows.len()), Probe::default);
            edit.with_raw_sink(sink, |sink| {
                blocks(rows.clone(), in_step).try_for_each(|step| {
                    let queries = step.filter(is_present);
                    prober.settle(queries, &mut probes, &mut unsettled, sink, checkpoint)
                })
            })?;
        } else {
            unsettled.extend(rows.clone().filter(is_present).map(|query| (query, Vec::new())));
        }
        scan_rest(&edit, rows, unsettled, sink, checkpoint)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Looking,
    Settled,
    NeedsScan,
}

/// One query on its way through the table. Its memory is reused from query to query.
#[derive(Default)]
struct Probe {
    query: usize,
    stage: Stage,
    /// How far the present lookup reaches.
    edits: usize,
    lookup: Lookup,
    candidates: Vec<usize>,
    /// The candidates of earlier lookups, in order.
    reported: Vec<usize>,
}

fn looking(probes: &mut [Probe]) -> impl Iterator<Item = &mut Probe> {
    probes.iter_mut().filter(|probe| probe.stage == Stage::Looking)
}

struct Prober<'a> {
    segment: &'a Segment,
    table: &'a Table,
    edit: &'a Edit<'a>,
    is_self_join: bool,
    pairwise: Pairwise<'a>,
    symbols: Vec<Symbol>,
    /// Empty until it is needed; then a bit for each slot, which is zero between uses.
    marks: Vec<u64>,
}

impl Prober<'_> {
    /// Reports the slots that the table finds for some queries. A query that may want others is
    /// added to `unsettled`, with the slots that it has been given.
    fn settle(
        &mut self,
        queries: impl Iterator<Item = usize>,
        probes: &mut [Probe],
        unsettled: &mut Vec<(usize, Vec<usize>)>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        // Only a search for the nearest can stop short of its limit.
        let can_tighten = sink.keeps() != Some(usize::MAX);
        let mut count = 0;
        for (query, probe) in queries.zip(&mut *probes) {
            let needed = self.edits_needed(query, sink);
            (probe.query, probe.edits) = (query, if can_tighten { needed.min(1) } else { needed });
            probe.stage = if probe.edits > MAX_EDITS { Stage::NeedsScan } else { Stage::Looking };
            probe.reported.clear();
            if probe.stage == Stage::Looking {
                self.edit.queries.read(query, &mut self.symbols);
                probe.lookup.read(&self.symbols);
                checkpoint.spend(8 * self.symbols.len())?;
            }
            count += 1;
        }
        let probes = &mut probes[..count];
        while looking(probes).next().is_some() {
            self.list_candidates(probes, sink, checkpoint)?;
            for probe in looking(probes) {
                let addresses =
                    probe.candidates.iter().map(|&slot| self.edit.targets.address_of(slot));
                addresses.for_each(simd::prefetch);
            }
            for probe in looking(probes).filter(|probe| !probe.candidates.is_empty()) {
                self.pairwise.queue(
                    probe.query,
                    probe.candidates.iter().copied(),
                    sink,
                    checkpoint,
                )?;
            }
            self.pairwise.flush(sink)?;
            for probe in looking(probes) {
                if !can_tighten || self.edits_needed(probe.query, sink) <= probe.edits {
                    probe.stage = Stage::Settled;
                    continue;
                }
                probe.reported.append(&mut probe.candidates);
                probe.reported.sort_unstable();
                probe.edits += 1;
                if probe.edits > MAX_EDITS {
                    probe.stage = Stage::NeedsScan;
                }
            }
        }
        let left = probes.iter_mut().filter(|probe| probe.stage == Stage::NeedsScan);
        unsettled.extend(left.map(|probe| (probe.query, std::mem::take(&mut probe.reported))));
        Ok(())
    }

    #[inline]
    fn edits_needed(&self, query: usize, sink: &dyn Sink) -> usize {
        self.edit.costs.cheapest_edits(self.edit.queries, query).most_edits(sink.limit(query))
    }

    /// Lists the new candidates of each probe, or sends it to the scan if that would be faster.
    fn list_candidates(
        &mut self,
        probes: &mut [Probe],
        sink: &dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let work = self.segment.slots.count() + SCAN_OVERHEAD;
        for probe in looking(probes) {
            let shortest = self.edit.queries.len_of(probe.query).filter(|_| self.is_self_join);
            probe.lookup.locate(self.table, probe.edits, shortest.unwrap_or(0));
        }
        for probe in looking(probes) {
            let entries = probe.lookup.fetch(self.table);
            checkpoint.spend(1000 + entries)?;
            if entries > work / SLOTS_PER_ENTRY {
                probe.stage = Stage::NeedsScan;
            }
        }
        for probe in looking(probes) {
            let Probe { lookup, candidates, reported, .. } = probe;
            lookup.sift(self.table, probe.edits, sink.first_wanted(probe.query), candidates);
            self.drop_repeats(candidates)?;
            if !reported.is_empty() {
                candidates.retain(|slot| reported.binary_search(slot).is_err());
            }
            if candidates.len() > work / SLOTS_PER_CANDIDATE {
                probe.stage = Stage::NeedsScan;
            } else {
                candidates.iter().for_each(|&slot| self.segment.prefetch(slot));
            }
        }
        Ok(())
    }

    #[inline]
    fn drop_repeats(&mut self, slots: &mut Vec<usize>) -> Result<()> {
        if slots.len() <= MAX_SORTED_SLOTS {
            slots.sort_unstable();
            slots.dedup();
            return Ok(());
        }
        if self.marks.is_empty() {
            self.marks = memory::filled(0, self.segment.slots.count().div_ceil(64))?;
        }
        let mut kept = 0;
        for at in 0..slots.len() {
            let slot = slots[at];
            let (word, bit) = (&mut self.marks[slot / 64], 1 << (slot % 64));
            slots[kept] = slot;
            kept += usize::from(*word & bit == 0);
            *word |= bit;
        }
        slots.truncate(kept);
        slots.iter().for_each(|slot| self.marks[slot / 64] = 0);
        Ok(())
    }
}
