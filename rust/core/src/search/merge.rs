//! Puts matches that were found in separate searches into the order of one.

use super::order::merge_runs;
use super::{Match, Matches};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Run, memory};

const MATCHES_PER_TASK: usize = 1 << 16;

/// Groups matches by their query, which is below `queries`, and keeps the first `k` of each.
pub fn ranked(
    (rows, ids, distances): (&[i64], &[i64], &[f64]),
    queries: usize,
    k: usize,
    run: &Run,
) -> Result<Matches> {
    // A counting sort by query. Filling a row moves its start to its end.
    let mut ends = memory::filled(0, queries)?;
    let mut grouped = memory::huge_zeroed::<Match>(rows.len())?;
    run.alone(|checkpoint| {
        rows.iter().for_each(|&row| ends[row as usize] += 1);
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        for ((&row, &id), &distance) in rows.iter().zip(ids).zip(distances) {
            grouped[ends[row as usize]] = Match { distance: distance + 0.0, id: id as usize };
            ends[row as usize] += 1;
            checkpoint.spend(20)?;
        }
        Ok(())
    })?;
    let start = |query: usize| query.checked_sub(1).map_or(0, |before| ends[before]);
    let span = |query: usize| start(query)..ends[query];

    let mut rest = &mut grouped[..];
    let size = (MATCHES_PER_TASK * queries).div_ceil(rows.len().max(1)).max(1);
    let tasks = blocks(0..queries, size).map(|block| {
        let matches = rest.split_off_mut(..start(block.end) - start(block.start));
        (block, matches.unwrap_or_default())
    });
    let threads = run.threads_for(40.0 * rows.len() as f64);
    run.each(threads, tasks.len(), tasks, |(mut block, matches), checkpoint| {
        let first = start(block.start);
        block.try_for_each(|query| {
            merge_runs(&mut matches[start(query) - first..ends[query] - first], checkpoint)
        })
    })?;

    let kept = (0..queries).map(|query| span(query).len().min(k)).sum();
    let mut found = Matches::with_capacity(queries, kept)?;
    run.alone(|checkpoint| {
        (0..queries).map(span).try_for_each(|span| {
            found.push_row(&grouped[span.start..][..span.len().min(k)])?;
            checkpoint.spend(20 + 4 * span.len())
        })
    })?;
    Ok(found)
}

/// Given `k + 1` neighbours for each of `own` ids, moves the first `k` that are not that id to the
/// front of the arrays, row after row. Among many duplicates, the id itself may be absent.
pub fn drop_own(own: &[i64], k: usize, distances: &mut [f64], ids: &mut [i64]) {
    for (row, own) in own.iter().enumerate() {
        let (from, to) = (row * (k + 1), row * k);
        let at = ids[from..][..k].iter().position(|id| id == own).unwrap_or(k);
        for (source, target) in [(from..from + at, to), (from + at + 1..from + k + 1, to + at)] {
            distances.copy_within(source.clone(), target);
            ids.copy_within(source, target);
        }
    }
}
