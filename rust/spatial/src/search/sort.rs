//! Sorts the matches of one query.
//!
//! Most lists are short, and a comparison sort would mispredict a branch for each item. So an
//! item's place is found by counting, in SIMD lanes, the keys below its own.

use fearless_simd::prelude::*;
use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;
use patternkit_core::search::{Match, sort_in_steps};

use crate::tree::{ABSENT, FANOUT, Keys, key};

const SHORT: usize = 4 * FANOUT;

#[inline(always)]
pub fn sort_matches<S: Simd>(
    simd: S,
    matches: &mut [Match],
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let is_sorted = match matches.len() {
        0 | 1 => true,
        len if len <= FANOUT => place::<S, FANOUT>(simd, matches),
        len if len <= SHORT / 2 => place::<S, { SHORT / 2 }>(simd, matches),
        len if len <= SHORT => place::<S, SHORT>(simd, matches),
        _ => false,
    };
    if is_sorted { Ok(()) } else { sort_in_steps(matches, checkpoint) }
}

/// Moves each of at most `N` matches to the rank of its key. Returns whether no keys were equal.
#[inline(always)]
fn place<S: Simd, const N: usize>(simd: S, matches: &mut [Match]) -> bool {
    let (mut keys, mut copies) = ([ABSENT; N], [matches[0]; N]);
    for ((own, copy), found) in keys.iter_mut().zip(&mut copies).zip(&*matches) {
        (*own, *copy) = (key(found.distance), *found);
    }
    let (mut taken, mut are_distinct) = (0_u64, true);
    for (&own, &copy) in keys.iter().zip(&copies).take(matches.len()) {
        let mut rank = 0;
        for chunk in keys.chunks_exact(FANOUT) {
            rank += Keys::from_slice(simd, chunk).simd_lt(own).to_bitmask().count_ones();
        }
        // Equal keys take the next free places.
        let place = rank + (taken >> rank).trailing_ones();
        matches[place as usize] = copy;
        (taken, are_distinct) = (taken | 1 << place, are_distinct & (place == rank));
    }
    are_distinct
}
