//! The sixteen entries of a page, side by side in SIMD lanes.
//!
//! A key is the upper half of a non-negative float64. Keys are ordered as their numbers are, over
//! the whole range of float64, and twice as many fit in a vector.

use fearless_simd::{f32x16, f64x8, i32x16, prelude::*};

pub const FANOUT: usize = 16;
/// The key of a lane that holds nothing. It is above the key of infinity.
pub const ABSENT: i32 = i32::MAX;

/// One number for each entry of a page.
pub type Row = [f64; FANOUT];
pub type Wide<S> = [f64x8<S>; 2];
pub type Keys<S> = i32x16<S>;

const LANES: [i32; FANOUT] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const LANE_BITS: i32 = FANOUT as i32 - 1;

/// A coordinate as it is stored.
pub trait Real: Copy + Default + Into<f64> {
    /// `value` is one that this type holds exactly.
    fn narrowed(value: f64) -> Self;

    fn widened<S: Simd>(simd: S, row: &[Self; FANOUT]) -> Wide<S>;
}

impl Real for f64 {
    #[inline(always)]
    fn narrowed(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widened<S: Simd>(simd: S, row: &Row) -> Wide<S> {
        [f64x8::from_slice(simd, &row[..8]), f64x8::from_slice(simd, &row[8..])]
    }
}

impl Real for f32 {
    #[inline(always)]
    fn narrowed(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn widened<S: Simd>(simd: S, row: &[f32; FANOUT]) -> Wide<S> {
        f32x16::from_slice(simd, row).widen().into()
    }
}

#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, row: &[T; FANOUT]) -> Wide<S> {
    T::widened(simd, row)
}

#[inline(always)]
pub fn store<S: Simd>([first, second]: Wide<S>) -> Row {
    let mut row = [0.0; FANOUT];
    first.store_slice(&mut row[..8]);
    second.store_slice(&mut row[8..]);
    row
}

#[inline(always)]
pub fn key(value: f64) -> i32 {
    (value.to_bits() >> 32) as i32
}

/// The keys of the first `len` lanes, and `ABSENT` in the rest.
#[inline(always)]
pub fn keys<S: Simd>(simd: S, [first, second]: Wide<S>, len: usize) -> Keys<S> {
    const { assert!(cfg!(target_endian = "little")) };
    let keys = first.bitcast::<Keys<S>>().unzip_high(second.bitcast::<Keys<S>>());
    Keys::load_array(simd, LANES).simd_lt(len as i32).select(keys, Keys::splat(simd, ABSENT))
}

/// Puts each lane's number in the last bits of its key, so that the least key names its lane.
#[inline(always)]
pub fn numbered<S: Simd>(simd: S, keys: Keys<S>) -> Keys<S> {
    (keys & !LANE_BITS) | Keys::load_array(simd, LANES)
}

#[inline(always)]
pub fn lane_of(numbered_key: i32) -> usize {
    (numbered_key & LANE_BITS) as usize
}

#[inline(always)]
pub fn without<S: Simd>(simd: S, keys: Keys<S>, numbered_key: i32) -> Keys<S> {
    keys.simd_eq(numbered_key).select(Keys::splat(simd, ABSENT), keys)
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub fn each_lane(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % FANOUT);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
