//! Sorts the matches of one query.
//!
//! Most lists are short, and a comparison sort would mispredict a branch for each item. So an item's
//! place is found by counting, in SIMD lanes, the keys below its own.

use fearless_simd::prelude::*;
use patternkit_core::error::Result;
use patternkit_core::runtime::Pulse;
use patternkit_core::search::Match;

use crate::tree::{ABSENT, FANOUT, Keys, key};

const SHORT: usize = 4 * FANOUT;
/// Sorting this many takes a small part of the time that Ctrl-C may wait.
const UNINTERRUPTED: usize = 1 << 18;

#[inline(always)]
pub fn sort_matches<S: Simd>(simd: S, matches: &mut [Match], pulse: &mut Pulse) -> Result<()> {
    sort_by_rough_key(simd, matches, |found| key(found.distance), pulse)
}

#[inline(always)]
pub fn sort_ids<S: Simd>(simd: S, ids: &mut [i64], pulse: &mut Pulse) -> Result<()> {
    sort_by_rough_key(simd, ids, |&id| id.min(ABSENT.into()) as i32, pulse)
}

/// `rough` never gives a lower key to a later item.
#[inline(always)]
fn sort_by_rough_key<S: Simd, T: Copy + Ord>(
    simd: S,
    items: &mut [T],
    rough: impl Fn(&T) -> i32,
    pulse: &mut Pulse,
) -> Result<()> {
    let is_sorted = match items.len() {
        0 | 1 => true,
        len if len <= FANOUT => place::<S, T, FANOUT>(simd, items, rough),
        len if len <= SHORT / 2 => place::<S, T, { SHORT / 2 }>(simd, items, rough),
        len if len <= SHORT => place::<S, T, SHORT>(simd, items, rough),
        _ => false,
    };
    if is_sorted { Ok(()) } else { sort_in_steps(items, pulse) }
}

/// Moves each of at most `N` items to the rank of its key. Returns whether no keys were equal.
#[inline(always)]
fn place<S: Simd, T: Copy, const N: usize>(
    simd: S,
    items: &mut [T],
    rough: impl Fn(&T) -> i32,
) -> bool {
    let (mut keys, mut copies) = ([ABSENT; N], [items[0]; N]);
    for ((key, copy), item) in keys.iter_mut().zip(&mut copies).zip(&*items) {
        (*key, *copy) = (rough(item), *item);
    }
    let mut taken = 0_u64;
    for (&key, &copy) in keys.iter().zip(&copies).take(items.len()) {
        let mut rank = 0;
        for chunk in keys.chunks_exact(FANOUT) {
            rank += Keys::from_slice(simd, chunk).simd_lt(key).to_bitmask().count_ones();
        }
        items[rank as usize] = copy;
        taken |= 1 << rank;
    }
    let are_distinct = taken.count_ones() as usize == items.len();
    if !are_distinct {
        items.copy_from_slice(&copies[..items.len()]);
    }
    are_distinct
}

#[inline(never)]
pub fn sort_in_steps<T: Ord>(items: &mut [T], pulse: &mut Pulse) -> Result<()> {
    pulse.spend(20 * items.len())?;
    if items.len() <= UNINTERRUPTED {
        items.sort_unstable();
        return Ok(());
    }
    let (before, _, after) = items.select_nth_unstable(items.len() / 2);
    sort_in_steps(before, pulse)?;
    sort_in_steps(after, pulse)
}
