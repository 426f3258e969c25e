//! The inner loop of every vector kernel: each vector of one panel against whole panels of others.
//!
//! Idea: as in a matrix product, a few rows are broadcast against a panel, with all their sums in
//! registers. Features go by in slabs that fit the first-level cache. Each sum still takes its
//! features in order, so the result does not depend on the SIMD level or on the blocking.
//! Source: Goto and van de Geijn (2008).

use fearless_simd::prelude::*;

const SLAB: usize = 128;

/// Folds one more feature into the sums of a row against a panel.
pub trait Step<S: Simd, V: SimdBase<S>>: Copy {
    /// A step that needs many registers itself takes one row at a time.
    const IS_HEAVY: bool = false;

    fn step(self, sum: V, x: V, y: V, feature: usize) -> V;
}

/// Sets `sums[row * panel count + panel]` for the first `rows` vectors of the panel `own`.
#[inline(always)]
pub fn product<S, V, F, T, const N: usize>(
    simd: S,
    step: F,
    own: &[[T; N]],
    rows: usize,
    others: &[[T; N]],
    sums: &mut [[T; N]],
) where
    S: Simd,
    V: SimdBase<S, Element = T, Array = [T; N]>,
    F: Step<S, V>,
    T: SimdElement,
{
    // A line takes one, two or four registers; this keeps eight of them full of sums.
    match S::f64s::LEN {
        _ if F::IS_HEAVY => in_groups::<S, V, F, T, N, 1>(simd, step, own, rows, others, sums),
        8 => in_groups::<S, V, F, T, N, 8>(simd, step, own, rows, others, sums),
        4 => in_groups::<S, V, F, T, N, 4>(simd, step, own, rows, others, sums),
        _ => in_groups::<S, V, F, T, N, 2>(simd, step, own, rows, others, sums),
    }
}

#[inline(always)]
fn in_groups<S, V, F, T, const N: usize, const ROWS: usize>(
    simd: S,
    step: F,
    own: &[[T; N]],
    rows: usize,
    others: &[[T; N]],
    sums: &mut [[T; N]],
) where
    S: Simd,
    V: SimdBase<S, Element = T, Array = [T; N]>,
    F: Step<S, V>,
    T: SimdElement,
{
    let (depth, stride) = (own.len(), others.len() / own.len());
    let grouped = rows - rows % ROWS;
    for first in (0..depth).step_by(SLAB) {
        let own = &own[first..depth.min(first + SLAB)];
        for (panel, other) in others.chunks_exact(depth).enumerate() {
            let slab = Slab { own, other: &other[first..][..own.len()], first, stride };
            for group in 0..grouped / ROWS {
                slab.fold::<S, V, F, ROWS>(simd, step, group * ROWS, &mut sums[panel..]);
            }
            for row in grouped..rows {
                slab.fold::<S, V, F, 1>(simd, step, row, &mut sums[panel..]);
            }
        }
    }
}

/// The features from `first` on of two panels.
struct Slab<'a, T, const N: usize> {
    own: &'a [[T; N]],
    other: &'a [[T; N]],
    first: usize,
    stride: usize,
}

impl<T: SimdElement, const N: usize> Slab<'_, T, N> {
    #[inline(always)]
    fn fold<S, V, F, const ROWS: usize>(
        &self,
        simd: S,
        step: F,
        first_row: usize,
        sums: &mut [[T; N]],
    ) where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
        F: Step<S, V>,
    {
        let mut held = [V::splat(simd, T::default()); ROWS];
        if self.first > 0 {
            for (row, sum) in held.iter_mut().enumerate() {
                *sum = V::load_array(simd, sums[(first_row + row) * self.stride]);
            }
        }
        assert!(first_row <= N - ROWS);
        for (feature, (xs, ys)) in self.own.iter().zip(self.other).enumerate() {
            let y = V::load_array_ref(simd, ys);
            for (row, sum) in held.iter_mut().enumerate() {
                *sum =
                    step.step(*sum, V::splat(simd, xs[first_row + row]), y, self.first + feature);
            }
        }
        for (row, sum) in held.into_iter().enumerate() {
            sums[(first_row + row) * self.stride] = sum.to_array();
        }
    }
}
