//! One instruction that portable SIMD lacks: multiply pairs of 16-bit integers and add them up.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_mm_madd_epi16, _mm256_madd_epi16, _mm512_dpwssd_epi32};

use fearless_simd::{i32x16, prelude::*};

use super::product::Step;

/// Each lane holds two 16-bit integers. Adds the products of both halves to the sum.
#[derive(Clone, Copy)]
pub struct PairDot;

impl<S: Simd> Step<S, i32x16<S>> for PairDot {
    #[inline(always)]
    fn step(self, sum: i32x16<S>, x: i32x16<S>, y: i32x16<S>, _: usize) -> i32x16<S> {
        #[cfg(target_arch = "x86_64")]
        {
            let (simd, level) = (sum.simd, sum.simd.level());
            if let Some(token) = level.as_avx512() {
                return i32x16::load_array(simd, avx512(token, *sum, *x, *y));
            }
            if let Some(token) = level.as_avx2() {
                return sum
                    + in_parts(
                        x,
                        y,
                        #[inline(always)]
                        |x, y| avx2(token, x, y),
                    );
            }
            if let Some(token) = level.as_sse2() {
                return sum
                    + in_parts(
                        x,
                        y,
                        #[inline(always)]
                        |x, y| sse2(token, x, y),
                    );
            }
        }
        sum + ((x << 16) >> 16) * ((y << 16) >> 16) + (x >> 16) * (y >> 16)
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn in_parts<S: Simd, const N: usize>(
    x: i32x16<S>,
    y: i32x16<S>,
    dot: impl Fn([i32; N], [i32; N]) -> [i32; N],
) -> i32x16<S> {
    let mut result = x;
    for (part, &y) in result.as_chunks_mut().0.iter_mut().zip(y.as_chunks().0) {
        *part = dot(*part, y);
    }
    result
}

fearless_simd::kernel!(
    #[inline(always)]
    fn avx512(token: Avx512, sum: [i32; 16], x: [i32; 16], y: [i32; 16]) -> [i32; 16] {
        let load = |values| i32x16::load_array(token, values).into();
        *i32x16::simd_from(token, _mm512_dpwssd_epi32(load(sum), load(x), load(y)))
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn avx2(token: Avx2, x: [i32; 8], y: [i32; 8]) -> [i32; 8] {
        let load = |values| fearless_simd::i32x8::load_array(token, values).into();
        *fearless_simd::i32x8::simd_from(token, _mm256_madd_epi16(load(x), load(y)))
    }
);

fearless_simd::kernel!(
    #[inline(always)]
    fn sse2(token: Sse2, x: [i32; 4], y: [i32; 4]) -> [i32; 4] {
        let load = |values| fearless_simd::i32x4::load_array(token, values).into();
        *fearless_simd::i32x4::simd_from(token, _mm_madd_epi16(load(x), load(y)))
    }
);
