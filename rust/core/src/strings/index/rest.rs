//! Scans a segment for the queries that its table has not settled.
//!
//! Idea: until a search for the nearest meets a close string, it has no bound, and no filter
//! applies. So a long query first looks only as far as the q-gram filter holds, which is several
//! times faster, and scans without a bound only if that leaves a place unfilled.

use std::ops::Range;

use crate::error::Result;
use crate::kernels::Sink;
use crate::kernels::edit::Edit;
use crate::runtime::Checkpoint;

/// The first pass allows one edit in this many symbols.
const SYMBOLS_PER_EDIT: usize = 6;
/// For shorter queries it would reach hardly farther than the table.
const MIN_LEN: usize = 4 * SYMBOLS_PER_EDIT;
/// Close strings seldom fill more places than this, or repay two passes over fewer slots.
const MAX_KEPT: usize = 2;
const MIN_SLOTS: usize = 256;

/// Each of `unsettled` is one of `rows`, with the slots that it has been given, in order.
pub fn scan_rest(
    edit: &Edit,
    rows: Range<usize>,
    unsettled: Vec<(usize, Vec<usize>)>,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    if unsettled.is_empty() {
        return Ok(());
    }
    let has_two_passes = sink.keeps() <= Some(MAX_KEPT) && edit.targets.count() >= MIN_SLOTS;
    let mut queries = Vec::from_iter(unsettled.iter().map(|&(query, _)| query));
    let fresh = Wanted { reported: Vec::new(), above: f64::NEG_INFINITY, up_to: f64::INFINITY };
    let mut sink = Unreported { sink, first_query: rows.start, wanted: vec![fresh; rows.len()] };
    let mut near = Vec::new();
    for (query, reported) in unsettled {
        let reach = filtered_reach(edit, query).filter(|_| has_two_passes);
        let reach = reach.filter(|&reach| reach < sink.limit(query));
        near.extend(reach.map(|_| query));
        let wanted = &mut sink.wanted[query - rows.start];
        (wanted.reported, wanted.up_to) = (reported, reach.unwrap_or(f64::INFINITY));
    }
    let mut scan = |queries: &[usize], sink: &mut Unreported| match queries {
        [] => Ok(()),
        _ => edit.with_raw_sink(sink, |sink| {
            edit.scan(queries, 0..edit.targets.count(), sink, checkpoint)
        }),
    };
    scan(&near, &mut sink)?;
    for query in near {
        let wanted = &mut sink.wanted[query - rows.start];
        (wanted.above, wanted.up_to) = (wanted.up_to, f64::INFINITY);
    }
    queries.retain(|&query| sink.limit(query) > sink.wanted[query - rows.start].above);
    scan(&queries, &mut sink)
}

/// The radius of the first pass, as distances are reported.
fn filtered_reach(edit: &Edit, query: usize) -> Option<f64> {
    let len = edit.queries.len_of(query).filter(|&len| len >= MIN_LEN)?;
    let cost = (len / SYMBOLS_PER_EDIT) as f64 * edit.costs.counted()?.unit;
    Some(edit.costs.finish(cost, f64::INFINITY, len, len))
}

#[derive(Clone)]
struct Wanted {
    reported: Vec<usize>,
    /// The distances that belong to the present pass.
    above: f64,
    up_to: f64,
}

/// Keeps a scan from repeating what the table or an earlier pass has reported.
struct Unreported<'a> {
    sink: &'a mut dyn Sink,
    first_query: usize,
    wanted: Vec<Wanted>,
}

impl Sink for Unreported<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.sink.limit(query).min(self.wanted[query - self.first_query].up_to)
    }

    fn keeps(&self) -> Option<usize> {
        self.sink.keeps()
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.sink.first_wanted(query)
    }

    fn put_one(&mut self, query: usize, slot: usize, distance: f64) -> Result<()> {
        let Wanted { reported, above, up_to } = &self.wanted[query - self.first_query];
        if distance <= *above || distance > *up_to || reported.binary_search(&slot).is_ok() {
            return Ok(());
        }
        self.sink.put_one(query, slot, distance)
    }
}
