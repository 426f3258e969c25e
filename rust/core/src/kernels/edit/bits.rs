//! Numbers stored as bit planes: vector `b` holds bit `b` of one number for each bit position.

use fearless_simd::prelude::*;

/// A vector of the level's full width, used as one bit for each string.
pub type Bits<S> = <S as Simd>::u64s;

/// Swaps the roles of vector number and bit number within each byte.
///
/// It turns eight vectors of bytes into eight bit planes, and back. Byte `i` of vector `v` then
/// corresponds to bit `v` of byte `i` in each plane.
#[inline(always)]
pub fn transpose<S: Simd>(vectors: &mut [Bits<S>; 8]) {
    swap::<S, 1, 1>(vectors, 0x5555_5555_5555_5555);
    swap::<S, 2, 1>(vectors, 0x3333_3333_3333_3333);
    swap::<S, 4, 1>(vectors, 0x0f0f_0f0f_0f0f_0f0f);
}

/// Swaps the roles of vector number and byte number within each word.
#[inline(always)]
pub fn transpose_bytes<S: Simd>(vectors: &mut [Bits<S>; 8]) {
    swap::<S, 1, 8>(vectors, 0x00ff_00ff_00ff_00ff);
    swap::<S, 2, 8>(vectors, 0x0000_ffff_0000_ffff);
    swap::<S, 4, 8>(vectors, 0x0000_0000_ffff_ffff);
}

/// Exchanges fields of `GAP × BITS` bits between vectors that are `GAP` apart.
#[inline(always)]
fn swap<S: Simd, const GAP: usize, const BITS: usize>(vectors: &mut [Bits<S>; 8], mask: u64) {
    for pair in 0..4 {
        let low = pair / GAP * 2 * GAP + pair % GAP;
        let swapped = ((vectors[low] >> (GAP * BITS) as u32) ^ vectors[low + GAP]) & mask;
        vectors[low + GAP] ^= swapped;
        vectors[low] ^= swapped << (GAP * BITS) as u32;
    }
}

/// Adds up `terms`, each worth 0 or 1 at every bit position, into `planes`, which must be zero.
///
/// Full adders fold the terms of one weight into a plane and half as many terms of twice that
/// weight. The terms are overwritten.
#[inline(always)]
pub fn add_up<S: Simd>(terms: &mut [Bits<S>], planes: &mut [Bits<S>]) {
    let mut count = terms.len();
    for plane in planes {
        if count == 0 {
            break;
        }
        let mut sum = if count % 2 == 1 { terms[count - 1] } else { *plane };
        count /= 2;
        for pair in 0..count {
            let (a, b) = (terms[2 * pair], terms[2 * pair + 1]);
            terms[pair] = (a & b) | ((a ^ b) & sum);
            sum ^= a ^ b;
        }
        *plane = sum;
    }
}

/// Reads one number for each bit position out of 16 planes, and adds `offset` to it.
#[inline(always)]
pub fn to_numbers<S: Simd>(
    planes: &mut [[Bits<S>; 8]; 2],
    largest: usize,
    offset: u16,
    numbers: &mut [u16],
) {
    let ([low, high], half) = (planes, S::u16s::LEN);
    transpose::<S>(low);
    if largest > 255 {
        transpose::<S>(high);
    }
    for (vector, numbers) in numbers[..16 * half].chunks_exact_mut(2 * half).enumerate() {
        let (first, second) =
            low[vector].bitcast::<S::u8s>().interleave(high[vector].bitcast::<S::u8s>());
        (first.bitcast::<S::u16s>() + offset).store_slice(&mut numbers[..half]);
        (second.bitcast::<S::u16s>() + offset).store_slice(&mut numbers[half..]);
    }
}
