//! Searches the index, choosing the method for each query.
//!
//! A query first looks up the strings within one edit, then two. It is settled once nothing
//! farther could be in its answer. If it is not, or its buckets are too full to be worth reading,
//! it joins the other unsettled queries in a bit-sliced scan.

use std::ops::Range;

use super::sieve::MAX_EDITS;
use super::table::Lookup;
use super::{Part, StringIndex};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::edit::{Costs, Edit, Pairwise};
use crate::kernels::{Plan, Scan, Sink, Tile};
use crate::runtime::Checkpoint;

/// A scan passes over about this many slots in the time that it takes to read one entry of a
/// bucket, or to verify one candidate.
const SLOTS_PER_ENTRY: usize = 4;
const SLOTS_PER_CANDIDATE: usize = 100;
/// Even a scan of nothing takes about as long as one of this many slots.
const SCAN_OVERHEAD: usize = 8192;

/// Some queries against the index. The targets that it reports are ids.
pub struct Search<'a> {
    pub(super) parts: &'a [Part],
    pub(super) queries: &'a Strings,
    pub(super) costs: &'a Costs,
    /// Whether the queries are the members of the one part, each of which wants only later ones.
    pub(super) is_self_join: bool,
}

impl StringIndex {
    pub fn search<'a>(&'a self, queries: &'a Strings, costs: &'a Costs) -> Search<'a> {
        Search { parts: &self.parts, queries, costs, is_self_join: false }
    }
}

impl Scan for Search<'_> {
    fn plan(&self) -> Plan {
        // The whole index is one target, which the driver cannot split.
        let slots: usize = self.parts.iter().map(|part| part.segment.slots.count()).sum();
        let pair_cycles = 2000.0 + slots as f64 * (0.2 + self.queries.mean_len() / 50.0);
        Plan { queries: self.queries.count(), targets: 1, block: 1, chunk: 512, pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut probe = Probe::default();
        for part in self.parts {
            let segment = &*part.segment;
            let edit = Edit {
                queries: self.queries,
                targets: &segment.slots,
                packed: &segment.packed,
                costs: self.costs,
            };
            // In a self-join, a query wants the slots from that of the next member on.
            let mut slot = if self.is_self_join { segment.slot_of(tile.queries.start) } else { 0 };
            let first_slot = |query| {
                slot += usize::from(self.is_self_join && segment.members(slot).end == query + 1);
                slot
            };
            let mut members = Members {
                part,
                sink,
                is_self_join: self.is_self_join,
                first_query: tile.queries.start,
                first_slots: tile.queries.clone().map(first_slot).collect(),
                reported: vec![Vec::new(); tile.queries.len()],
            };
            let (mut pairwise, mut unsettled) = (Pairwise::new(&edit), Vec::new());
            for query in tile.queries.clone().filter(|&query| self.queries.len_of(query).is_some())
            {
                if !probe.settle(&edit, &mut pairwise, query, &mut members, checkpoint)? {
                    unsettled.push(query);
                }
            }
            if !unsettled.is_empty() {
                edit.with_raw_sink(&mut members, |sink| {
                    edit.scan(&unsettled, 0..segment.slots.count(), sink, checkpoint)
                })?;
            }
        }
        Ok(())
    }

    fn paired(&self, _: Range<usize>, _: &mut dyn Sink, _: &mut Checkpoint) -> Result<()> {
        unreachable!("an index has no rows to pair with")
    }
}

#[derive(Default)]
struct Probe {
    symbols: Vec<Symbol>,
    lookup: Lookup,
    slots: Vec<usize>,
}

impl Probe {
    /// Reports the strings that the table finds. Returns whether no other can be wanted.
    fn settle(
        &mut self,
        edit: &Edit,
        pairwise: &mut Pairwise,
        query: usize,
        members: &mut Members,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let Some(table) = &members.part.segment.table else { return Ok(false) };
        edit.queries.read(query, &mut self.symbols);
        let (len, own) = (self.symbols.len(), query - members.first_query);
        let cheapest_edits = edit.costs.cheapest_edits(edit.queries, query);
        let needed = |members: &Members| {
            cheapest_edits.most_edits(edit.costs.raw_limit(members.limit(query), len))
        };
        let (first_slot, work) = (members.first_slots[own], edit.targets.count() + SCAN_OVERHEAD);
        // Only a search for the nearest can stop short of its limit.
        let mut edits = if members.keeps() == Some(usize::MAX) {
            needed(members)
        } else {
            needed(members).min(1)
        };
        if edits > MAX_EDITS {
            return Ok(false);
        }
        self.lookup.read(&self.symbols);
        while edits <= MAX_EDITS {
            let shortest = if members.is_self_join { len } else { 0 };
            let entries = self.lookup.locate(table, edits, shortest);
            checkpoint.spend(1000 + 8 * len + entries)?;
            if entries > work / SLOTS_PER_ENTRY {
                break;
            }
            self.lookup.sift(table, edits, first_slot, &mut self.slots);
            self.slots.iter().for_each(|&slot| members.part.segment.prefetch(slot));
            self.slots.sort_unstable();
            self.slots.dedup();
            self.slots.retain(|slot| members.reported[own].binary_search(slot).is_err());
            if self.slots.len() > work / SLOTS_PER_CANDIDATE {
                break;
            }
            edit.with_raw_sink(members, |sink| {
                pairwise.measure(query, self.slots.iter().copied(), sink, checkpoint)
            })?;
            if needed(members) <= edits {
                return Ok(true);
            }
            members.reported[own].append(&mut self.slots);
            members.reported[own].sort_unstable();
            edits += 1;
        }
        Ok(false)
    }
}

/// Passes the distance of a slot on to each of its members.
struct Members<'a> {
    part: &'a Part,
    sink: &'a mut dyn Sink,
    is_self_join: bool,
    first_query: usize,
    /// For each query, the first slot that it wants, and the slots that it has been given, in order.
    first_slots: Vec<usize>,
    reported: Vec<Vec<usize>>,
}

impl Sink for Members<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.sink.limit(query)
    }

    fn keeps(&self) -> Option<usize> {
        self.sink.keeps()
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.first_slots[query - self.first_query]
    }

    fn put_one(&mut self, query: usize, slot: usize, distance: f64) -> Result<()> {
        if distance > self.limit(query)
            || self.reported[query - self.first_query].binary_search(&slot).is_ok()
        {
            return Ok(());
        }
        let mut members = self.part.segment.members(slot);
        if self.is_self_join {
            members.start = members.start.max(query + 1);
        }
        // Members tie, and their ids ascend, so only the first few can be among the nearest.
        let mut wanted = members
            .filter(|&member| self.part.holds(member))
            .take(self.keeps().unwrap_or(usize::MAX));
        wanted.try_for_each(|member| {
            self.sink.put_one(query, self.part.segment.ids[member], distance)
        })
    }
}
