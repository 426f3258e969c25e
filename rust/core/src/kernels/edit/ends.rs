//! The runs of equal symbols with which two strings start and end. They need no edit.

use fearless_simd::{Level, dispatch, prelude::*, u32x8};

use crate::data::Symbol;

const STRIDE: usize = 8;

/// A bit for each position at which the two are equal.
#[inline(always)]
fn equal<S: Simd>(simd: S, a: &[Symbol; STRIDE], b: &[Symbol; STRIDE]) -> u8 {
    u32x8::load_array_ref(simd, a).simd_eq(u32x8::load_array_ref(simd, b)).to_bitmask() as u8
}

#[inline(always)]
pub fn common_prefix<S: Simd>(simd: S, a: &[Symbol], b: &[Symbol]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        match equal(simd, a, b) {
            u8::MAX => len += STRIDE,
            some => return len + some.trailing_ones() as usize,
        }
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

#[inline(always)]
pub fn common_suffix<S: Simd>(simd: S, a: &[Symbol], b: &[Symbol]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_rchunks().1.iter().rev().zip(b.as_rchunks().1.iter().rev()) {
        match equal(simd, a, b) {
            u8::MAX => len += STRIDE,
            some => return len + some.leading_ones() as usize,
        }
    }
    let (a, b) = (&a[..a.len() - len], &b[..b.len() - len]);
    len + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

#[inline(always)]
pub fn share_an_end(a: &[Symbol], b: &[Symbol]) -> bool {
    (a.first() == b.first()) | (a.last() == b.last())
}

/// The length of the common prefix, and the strings without it and without their common suffix.
#[inline]
pub fn trimmed<'a>(a: &'a [Symbol], b: &'a [Symbol]) -> (usize, [&'a [Symbol]; 2]) {
    if !share_an_end(a, b) {
        return (0, [a, b]);
    }
    // For most strings, choosing a wider level would take longer than it saves.
    dispatch!(Level::baseline(), simd => {
        let prefix = common_prefix(simd, a, b);
        let suffix = common_suffix(simd, &a[prefix..], &b[prefix..]);
        (prefix, [&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]])
    })
}
