//! The tie rule of every search: matches are ordered by distance, then by id.

use std::cmp::Ordering;

use crate::error::Result;
use crate::runtime::Checkpoint;

/// Sorting this many takes a small part of the time that Ctrl-C may wait.
pub(super) const UNINTERRUPTED: usize = 1 << 18;
const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, Default)]
pub struct Match {
    pub distance: f64,
    pub id: usize,
}

/// An integer that is ordered as the distance is. A Python function may give negative ones.
#[inline]
pub(super) fn key_of(distance: f64) -> u64 {
    let bits = distance.to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

#[inline]
pub(super) fn distance_of(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

impl Ord for Match {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // One integer compares without branches.
        let key = |found: &Self| u128::from(key_of(found.distance)) << 64 | found.id as u128;
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Match {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Match {}

/// An unstable sort that can be interrupted: it splits at medians until the parts are short.
#[inline(never)]
pub fn sort_in_steps<T: Ord>(items: &mut [T], checkpoint: &mut Checkpoint) -> Result<()> {
    checkpoint.spend(20 * items.len())?;
    if items.len() <= UNINTERRUPTED {
        items.sort_unstable();
        return Ok(());
    }
    let (before, _, after) = items.select_nth_unstable(items.len() / 2);
    sort_in_steps(before, checkpoint)?;
    sort_in_steps(after, checkpoint)
}

/// Sorts matches that may consist of a few runs already in order, which a stable sort merges.
pub(super) fn merge_runs(matches: &mut [Match], checkpoint: &mut Checkpoint) -> Result<()> {
    if matches.len() > UNINTERRUPTED {
        return sort_in_steps(matches, checkpoint);
    }
    matches.sort();
    checkpoint.spend(20 * matches.len())
}
