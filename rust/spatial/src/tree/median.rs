//! Finds the float32 of a given rank, and moves columns to either side of it, eight at a time.
//!
//! Idea: quickselect that only counts, and then compresses the side that it keeps. Pivots are
//! quantiles of a sample. Short lists are ranked by comparing all pairs, which has no branches.
//! Source: Floyd and Rivest (1975); Bramas (2017) for partitioning by compression.
//! Cost: about two passes to select, and one for each column that is moved.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

pub const STEP: usize = 8;
const SAMPLE: usize = 16;
const SHORT: usize = 32;

#[inline(always)]
pub fn floats<S: Simd>(simd: S, bits: &[u32]) -> f32x8<S> {
    u32x8::from_slice(simd, &bits[..STEP]).bitcast()
}

/// The value of a rank, and how many are below it. `work` has room for `SHORT` more than `values`.
#[inline(always)]
pub fn select<S: Simd>(simd: S, values: &[u32], rank: usize, work: &mut [u32]) -> (f32, usize) {
    let (mut len, mut dropped) = (values.len(), 0);
    work[..len].copy_from_slice(values);
    loop {
        // NaN fails every comparison, so the padding is never counted or kept.
        work[len..len + SHORT].fill(f32::NAN.to_bits());
        let (wanted, padded) = (rank - dropped, len.next_multiple_of(STEP));
        let pivot = if len <= SHORT {
            of_rank::<S, { SHORT / STEP }>(simd, &work[..SHORT], wanted)
        } else {
            let sample: [u32; SAMPLE] =
                std::array::from_fn(|at| work[(2 * at + 1) * len / (2 * SAMPLE)]);
            // Aiming towards the middle leaves the wanted rank on the shorter side.
            let aim = wanted * SAMPLE / len;
            of_rank::<S, { SAMPLE / STEP }>(
                simd,
                &sample,
                if aim < SAMPLE / 2 { aim + 1 } else { aim - 1 },
            )
        };
        let [mut below, mut up_to] = [i32x8::splat(simd, 0); 2];
        for chunk in work[..padded].chunks_exact(STEP) {
            below -= floats(simd, chunk).simd_lt(pivot).to_vector();
            up_to -= floats(simd, chunk).simd_le(pivot).to_vector();
        }
        let (below, up_to) = (below.reduce_sum() as usize, up_to.reduce_sum() as usize);
        if (below..up_to).contains(&wanted) {
            return (pivot, dropped + below);
        }
        let (sign, skipped) = if wanted < below { (1.0, 0) } else { (-1.0, up_to) };
        (len, dropped) = (0, dropped + skipped);
        for start in (0..padded).step_by(STEP) {
            let chunk = floats(simd, &work[start..]);
            let kept = (chunk * sign).simd_lt(pivot * sign);
            chunk.to_bits().compress(kept).store_slice(&mut work[len..len + STEP]);
            len += kept.to_bitmask().count_ones() as usize;
        }
    }
}

/// The largest of `N` vectors of values that has at most `rank` values below it.
#[inline(always)]
fn of_rank<S: Simd, const N: usize>(simd: S, values: &[u32], rank: usize) -> f32 {
    let mut below = [i32x8::splat(simd, 0); N];
    for &value in &values[..N * STEP] {
        for (number, below) in below.iter_mut().enumerate() {
            *below -=
                floats(simd, &values[number * STEP..]).simd_gt(f32::from_bits(value)).to_vector();
        }
    }
    let mut best = f32x8::splat(simd, f32::NEG_INFINITY);
    for (number, below) in below.into_iter().enumerate() {
        let chunk = floats(simd, &values[number * STEP..]);
        best = (below.simd_le(rank as i32) & chunk.simd_gt(best)).select(chunk, best);
    }
    best.reduce_max()
}

/// Lists a bit for each value, set for those below the pivot and for the first `ties` equal to it.
#[inline(always)]
pub fn mark<S: Simd>(simd: S, values: &[u32], pivot: f32, mut ties: usize, marks: &mut Vec<u8>) {
    let (chunks, rest) = values.as_chunks::<STEP>();
    let mut last = [f32::NAN.to_bits(); STEP];
    last.iter_mut().zip(rest).for_each(|(slot, &value)| *slot = value);
    marks.resize(chunks.len() + 1, 0);
    for (number, mark) in marks.iter_mut().enumerate() {
        let chunk = floats(simd, chunks.get(number).unwrap_or(&last));
        *mark = chunk.simd_lt(pivot).to_bitmask() as u8;
        if ties > 0 {
            for lane in super::each_lane(chunk.simd_eq(pivot).to_bitmask()).take(ties) {
                *mark |= 1 << lane;
                ties -= 1;
            }
        }
    }
}

/// Moves the marked values to the front, keeping the order on both sides.
#[inline(always)]
pub fn partition<S: Simd>(simd: S, values: &mut [u32], marks: &[u8], work: &mut [u32]) {
    let whole = values.len() / STEP;
    let mut front = 0;
    for (number, &mark) in marks[..whole].iter().enumerate() {
        let start = number * STEP;
        let chunk = u32x8::from_slice(simd, &values[start..start + STEP]);
        let is_marked = mask32x8::from_bitmask(simd, mark.into());
        chunk.compress(!is_marked).store_slice(&mut work[start - front..][..STEP]);
        chunk.compress(is_marked).store_slice(&mut values[front..front + STEP]);
        front += mark.count_ones() as usize;
    }
    for at in whole * STEP..values.len() {
        (work[at - front], values[front]) = (values[at], values[at]);
        front += usize::from(marks[whole] >> (at % STEP) & 1);
    }
    let back = values.len() - front;
    values[front..].copy_from_slice(&work[..back]);
}

/// How long `work` must be for a list of `len` values.
pub fn work_len(len: usize) -> usize {
    len + SHORT
}
