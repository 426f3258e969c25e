//! Collects and sorts the ids that box queries find, with no branch for each id.
//!
//! Idea: ids that fit 32 bits are compressed out of a leaf eight at a time, and sorted by a bitonic
//! network. Every comparison in it puts the smaller id first, so the padding up to a power of two
//! would never move, and is left out.
//! Source: Batcher (1968).
//! Cost: n·log²n / 32 vector comparisons.

use std::ops::Range;

use fearless_simd::{i32x8, mask32x8, prelude::*, u8x32};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory};
use patternkit_core::search::sort_in_steps;

use crate::tree::{FANOUT, Keys, Pages, each_lane};

const STEP: usize = 8;
/// A comparison sort is about as fast beyond this, and can be interrupted.
const MAX_NETWORK: usize = 1 << 18;

/// Room is zeroed this much at a time, so that spare capacity stays untouched.
const GROWTH: usize = 512;

/// A list of links that fit 32 bits.
#[derive(Default)]
pub struct Narrow {
    /// Whole vectors are written past the end, so this is longer than the list.
    room: Vec<i32>,
    len: usize,
}

impl Narrow {
    #[inline(always)]
    pub fn as_slice(&self) -> &[i32] {
        &self.room[..self.len]
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Becomes `count` copies of a link.
    pub fn repeat(&mut self, link: i32, count: usize) {
        self.room.resize(self.room.len().max(count), 0);
        self.room[..count].fill(link);
        self.len = count;
    }

    /// Adds the `count` links that are marked in some pages.
    #[inline(always)]
    pub fn add_marked<S: Simd>(
        &mut self,
        simd: S,
        pages: &Pages,
        numbers: &[i32],
        marks: &[u16],
        count: usize,
    ) {
        if self.room.len() < self.len + count + FANOUT {
            self.room.resize(self.len + count + GROWTH, 0);
        }
        let (links, room, mut len) =
            (pages.columns.links.as_chunks().0, &mut self.room[..], self.len);
        for (&page, &mark) in numbers.iter().zip(marks) {
            len += compress(simd, &links[page as usize], mark.into(), &mut room[len..]);
        }
        self.len = len;
    }

    /// Becomes the list of the places of the bits that are set in some words.
    #[inline(always)]
    pub fn list_bits<S: Simd>(&mut self, simd: S, words: &[u16]) {
        self.room.resize(self.room.len().max(words.len() * FANOUT), 0);
        let (room, mut len) = (&mut self.room[..], 0);
        let mut places = Keys::from_fn(simd, |lane| lane as i32);
        for &word in words {
            len += compress(simd, &places.to_array(), word.into(), &mut room[len..]);
            places += FANOUT as i32;
        }
        self.len = len;
    }
}

/// Writes the links of the lanes whose bits are set, and returns how many they are.
#[inline(always)]
fn compress<S: Simd>(simd: S, links: &[i32; FANOUT], lanes: u64, room: &mut [i32]) -> usize {
    let (room, mut added) = (&mut room[..FANOUT], 0);
    for half in 0..2 {
        let (links, lanes) = (&links[half * STEP..], lanes >> (half * STEP) & 0xFF);
        i32x8::from_slice(simd, &links[..STEP])
            .compress(mask32x8::from_bitmask(simd, lanes))
            .store_slice(&mut room[added..][..STEP]);
        added += lanes.count_ones() as usize;
    }
    added
}

/// The ids of some queries end to end: all narrow, or all wide.
#[derive(Default)]
pub struct IdList {
    narrow: Narrow,
    pub wide: Vec<i64>,
}

impl IdList {
    /// Adds the `count` ids that are marked in some leaves.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        pages: &Pages,
        leaves: &[i32],
        marks: &[u16],
        count: usize,
    ) -> Result<()> {
        if pages.columns.upper_links.is_empty() {
            memory::reserve(&mut self.narrow.room, count + GROWTH)?;
            self.narrow.add_marked(simd, pages, leaves, marks, count);
        } else {
            memory::reserve(&mut self.wide, count)?;
            for (&leaf, &mark) in leaves.iter().zip(marks) {
                let ids = pages.links(leaf as usize);
                self.wide.extend(each_lane(mark.into()).map(|lane| ids.get(lane)));
            }
        }
        Ok(())
    }

    /// Sorts the last `count` ids.
    #[inline(always)]
    pub fn sort_last<S: Simd>(
        &mut self,
        simd: S,
        count: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Self { narrow: Narrow { room, len }, wide } = self;
        if count < 2 {
            Ok(())
        } else if let Some(first) = wide.len().checked_sub(count) {
            sort_in_steps(&mut wide[first..], checkpoint)
        } else if count > MAX_NETWORK {
            sort_in_steps(&mut room[*len - count..*len], checkpoint)
        } else {
            room[*len..][..STEP].fill(i32::MAX);
            sort(simd, &mut room[*len - count..].as_chunks_mut().0[..count.div_ceil(STEP)]);
            Ok(())
        }
    }

    /// Shows `visit` each id in a range of places, and how far into the range it is.
    #[inline]
    pub fn each(&self, places: Range<usize>, mut visit: impl FnMut(usize, i64)) {
        match self.wide.get(places.clone()) {
            Some(ids) => ids.iter().enumerate().for_each(|(at, &id)| visit(at, id)),
            None => {
                let ids = self.narrow.as_slice()[places].iter();
                ids.enumerate().for_each(|(at, &id)| visit(at, id.into()));
            }
        }
    }

    pub fn into_vec(mut self) -> Result<Vec<i64>> {
        memory::reserve(&mut self.wide, self.narrow.len)?;
        self.wide.extend(self.narrow.as_slice().iter().map(|&id| i64::from(id)));
        Ok(self.wide)
    }
}

#[inline(always)]
fn sort<S: Simd>(simd: S, lines: &mut [[i32; STEP]]) {
    for line in &mut *lines {
        let pairs = exchange::<S, 1>(i32x8::load_array(simd, *line));
        let fours = exchange::<S, 1>(exchange::<S, 3>(pairs));
        *line = exchange::<S, 1>(exchange::<S, 2>(exchange::<S, 7>(fours))).to_array();
    }
    let mut run = 1;
    while run < lines.len() {
        // Merges sorted runs in twos: first against their mirror images, then over halving gaps.
        let mut gap = run;
        while gap > 0 {
            let mut later = gap;
            while later < lines.len() {
                let earlier = later ^ if gap == run { 2 * run - 1 } else { gap };
                let (a, b) = (
                    i32x8::load_array(simd, lines[earlier]),
                    i32x8::load_array(simd, lines[later]),
                );
                let (low, high) = if gap == run {
                    (a.min(b.reverse()), b.max(a.reverse()))
                } else {
                    (a.min(b), a.max(b))
                };
                (lines[earlier], lines[later]) = (low.to_array(), high.to_array());
                later = (later + 1) | gap;
            }
            gap /= 2;
        }
        for line in &mut *lines {
            let halves = exchange::<S, 4>(i32x8::load_array(simd, *line));
            *line = exchange::<S, 1>(exchange::<S, 2>(halves)).to_array();
        }
        run *= 2;
    }
}

/// Orders each lane against the lane whose number differs from its own in the bits of `FLIP`.
#[inline(always)]
fn exchange<S: Simd, const FLIP: usize>(ids: i32x8<S>) -> i32x8<S> {
    let simd = ids.simd;
    let crossed = if FLIP < 4 { ids } else { ids.rotate_elements_left::<4>() };
    let bytes = u8x32::from_fn(
        simd,
        #[inline(always)]
        |byte| ((byte ^ (4 * FLIP)) % 16) as u8,
    );
    let partners = crossed.swizzle_dyn_within_blocks(bytes);
    let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
    lanes.simd_lt(lanes ^ FLIP as i32).select(ids.min(partners), ids.max(partners))
}
