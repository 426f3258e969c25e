//! Dot products of small integers packed into 32-bit lanes.
//!
//! Portable SIMD lacks the x86 instructions that multiply neighbouring integers and add the
//! products, so they are wrapped here, each beside its meaning in portable operations.

use fearless_simd::{i16x32, i32x16, prelude::*};

use super::product::Step;

/// No byte of a sketch is larger than this in size. Queries' bytes are raised by it, because the
/// instruction wants one side unsigned; two products, 2·180·90, then still fit in 16 bits.
pub const BYTE_LIMIT: i8 = 90;

/// The lines of bytes whose products are summed in 16 bits before they are widened.
pub const BYTE_RUN: usize = 16;

/// Runs an x86 intrinsic over the registers of some `i32x16`, and returns its result, if the level
/// has it.
macro_rules! return_if_native {
    ($proof:ident: $level:ident, $register:ident, $intrinsic:ident($($operand:ident),+)) => {
        #[cfg(target_arch = "x86_64")]
        {
            use fearless_simd::$register;
            const LANES: usize = size_of::<$register<fearless_simd::x86::$level>>() / 4;
            fearless_simd::kernel!(
                #[inline(always)]
                fn call(token: $level, $($operand: [i32; LANES]),+) -> [i32; LANES] {
                    let result = std::arch::x86_64::$intrinsic($($register::load_array(token, $operand).into()),+);
                    *$register::simd_from(token, result)
                }
            );
            let [mut result, ..] = [$($operand),+];
            if let Some(token) = result.simd.level().$proof() {
                for (number, part) in result.as_chunks_mut().0.iter_mut().enumerate() {
                    *part = call(token, $($operand.as_chunks().0[number]),+);
                }
                return result;
            }
        }
    };
}

/// In each lane, the sum of the products of the two 16-bit halves.
#[inline(always)]
fn dot_shorts<S: Simd>(x: i32x16<S>, y: i32x16<S>) -> i32x16<S> {
    return_if_native!(as_avx512: Avx512, i32x16, _mm512_madd_epi16(x, y));
    return_if_native!(as_avx2: Avx2, i32x8, _mm256_madd_epi16(x, y));
    return_if_native!(as_sse2: Sse2, i32x4, _mm_madd_epi16(x, y));
    ((x << 16) >> 16) * ((y << 16) >> 16) + (x >> 16) * (y >> 16)
}

/// In each 16-bit half, the sum of the products of the two bytes, unsigned in `x`.
#[inline(always)]
fn dot_bytes<S: Simd>(x: i32x16<S>, y: i32x16<S>) -> i32x16<S> {
    return_if_native!(as_avx2: Avx2, i32x8, _mm256_maddubs_epi16(x, y));
    return_if_native!(as_sse4_2: Sse4_2, i32x4, _mm_maddubs_epi16(x, y));
    let (x, y) = (halves(x), halves(y));
    ((x & 0xff) * ((y << 8) >> 8) + ((x >> 8) & 0xff) * (y >> 8)).bitcast()
}

#[inline(always)]
pub fn halves<S: Simd>(lanes: i32x16<S>) -> i16x32<S> {
    lanes.bitcast()
}

/// AVX-512 multiplies and adds into 32 bits in one instruction, so it has no narrow sums.
#[inline(always)]
fn is_fused<S: Simd>() -> bool {
    S::u8s::LEN == 64
}

/// Two 16-bit features in each lane.
#[derive(Clone, Copy)]
pub struct ShortDot;

impl<S: Simd> Step<S, i32x16<S>> for ShortDot {
    #[inline(always)]
    fn step(self, sum: i32x16<S>, x: i32x16<S>, y: i32x16<S>, _: usize) -> i32x16<S> {
        return_if_native!(as_avx512: Avx512, i32x16, _mm512_dpwssd_epi32(sum, x, y));
        sum + dot_shorts(x, y)
    }
}

/// Four 8-bit features in each lane. A header holds the sums of the target's bytes in each half,
/// which is what it takes to cancel the raising of the query's.
#[derive(Clone, Copy)]
pub struct ByteDot;

impl<S: Simd> Step<S, i32x16<S>> for ByteDot {
    const RUN: Option<usize> = Some(1 + BYTE_RUN);

    #[inline(always)]
    fn step(self, sum: i32x16<S>, x: i32x16<S>, y: i32x16<S>, _: usize) -> i32x16<S> {
        return_if_native!(as_avx512: Avx512, i32x16, _mm512_dpbusd_epi32(sum, x, y));
        // This may wrap on the way, but the sketch makes sure that a run's true total fits.
        (halves(sum) + halves(dot_bytes(x, y))).bitcast()
    }

    #[inline(always)]
    fn open(self, header: i32x16<S>) -> i32x16<S> {
        let lowering = i16x32::splat(header.simd, (-BYTE_LIMIT).into());
        if is_fused::<S>() {
            dot_shorts(header, lowering.bitcast())
        } else {
            (halves(header) * lowering).bitcast()
        }
    }

    #[inline(always)]
    fn close(self, sum: i32x16<S>) -> i32x16<S> {
        if is_fused::<S>() { sum } else { dot_shorts(sum, i16x32::splat(sum.simd, 1).bitcast()) }
    }
}
