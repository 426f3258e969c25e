//! Dense patterns, less an origin, times a matrix of weights.
//!
//! Idea: a slab of a few rows is centred in the first-level cache, and broadcast against panels of
//! the weights. A value that is not finite makes its whole row of results so, which spares a check.
//! Cost: one multiply-add for each value and each column of the weights, rounded up to a vector.

use fearless_simd::prelude::*;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run, simd};

use super::tile::{self, Ahead, Aligned, Float, PANELS, Tiled};

/// The features that are centred at once. An odd number of cache lines spreads over all the sets.
const SLAB: usize = 272;
/// The rows that share one reading of the weights.
const BLOCK: usize = 32;
const CYCLES_PER_TASK: usize = 1 << 19;

/// The map (x − origin) · weights + offsets.
pub struct Affine<'a> {
    pub origin: &'a [f64],
    /// A row for each result, with a value for each feature.
    pub weights: &'a [f64],
    pub offsets: &'a [f64],
}

impl Affine<'_> {
    /// Fills `out` with a row for each pattern, working in the precision of `out`.
    pub fn apply<X, T>(&self, patterns: &[X], out: &mut [T], run: &Run) -> Result<()>
    where
        X: Copy + Into<T> + Sync,
        T: Float,
    {
        let (features, width, level) = (self.origin.len(), self.offsets.len(), simd::level());
        let lanes = T::lanes(level);
        let padded = width.next_multiple_of(lanes);
        let mut origin = Aligned::zeros(features.next_multiple_of(lanes))?;
        let (mut panels, mut offsets) =
            (Aligned::zeros(padded * features)?, Aligned::zeros(padded)?);
        for (rounded, &exact) in origin.values_mut().iter_mut().zip(self.origin) {
            *rounded = T::rounded(exact);
        }
        for (result, weights) in self.weights.chunks_exact(features).enumerate() {
            let panel = &mut panels.values_mut()[result / lanes * lanes * features..];
            let mut offset = self.offsets[result];
            for (feature, &weight) in weights.iter().enumerate() {
                panel[feature * lanes + result % lanes] = T::rounded(weight);
                offset += (origin.values()[feature].into() - self.origin[feature]) * weight;
            }
            offsets.values_mut()[result] = T::rounded(offset);
        }
        let packed = &Packed { features, width, origin, panels, offsets };
        let cycles = 20 + features * (1 + padded / lanes) / 2;
        let rows = (CYCLES_PER_TASK / cycles).max(1).next_multiple_of(BLOCK);
        let threads = run.threads_for((out.len() / width * cycles) as f64);
        let tasks = out.chunks_mut(rows * width).enumerate();
        run.each(threads, tasks.len(), tasks, |(task, out), checkpoint| {
            let patterns = &patterns[task * rows * features..];
            T::dispatch(level, Task { packed, patterns, out, checkpoint })
        })
    }
}

struct Packed<T> {
    features: usize,
    width: usize,
    origin: Aligned<T>,
    panels: Aligned<T>,
    offsets: Aligned<T>,
}

struct Task<'a, 'c, X, T> {
    packed: &'a Packed<T>,
    /// From the first row of `out` on.
    patterns: &'a [X],
    out: &'a mut [T],
    checkpoint: &'a mut Checkpoint<'c>,
}

impl<X: Copy + Into<T>, T: Float> Tiled<T> for Task<'_, '_, X, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S, V, const L: usize, const ROWS: usize>(self, simd: S) -> Result<()>
    where
        S: Simd,
        V: SimdFloat<S, Element = T, Array = [T; L]>,
    {
        let &Packed { features, width, .. } = self.packed;
        let (origin, offsets) = (self.packed.origin.lines::<L>(), self.packed.offsets.lines::<L>());
        let (count, passes) = (offsets.len(), offsets.len().div_ceil(PANELS));
        let (mut slab, mut sums) =
            (Aligned::zeros(BLOCK * SLAB)?, Aligned::zeros(BLOCK * count * L)?);
        let (slab, sums) = (slab.lines_mut::<SLAB>(), sums.lines_mut::<L>());
        let steps = BLOCK / ROWS * passes * features;
        for (number, out) in self.out.chunks_mut(BLOCK * width).enumerate() {
            let (rows, patterns) = (out.len() / width, &self.patterns[number * BLOCK * features..]);
            let next = &patterns[rows * features..];
            let mut ahead = Ahead::over(&next[..next.len().min(BLOCK * features)], steps);
            for (sum, offset) in sums.iter_mut().zip(offsets.iter().cycle()) {
                *sum = *offset;
            }
            for first in (0..features).step_by(SLAB) {
                let depth = SLAB.min(features - first);
                let origin = &origin[first / L..][..depth.div_ceil(L)];
                for (row, centred) in slab[..rows].iter_mut().enumerate() {
                    let lines = centred.as_chunks_mut::<L>().0.iter_mut().zip(origin);
                    for (at, (line, origin)) in lines.enumerate() {
                        let values: V = tile::read(simd, patterns, row * features + first + at * L);
                        *line = (values - V::load_array_ref(simd, origin)).to_array();
                    }
                }
                for pass in 0..passes {
                    // Even shares leave no tile of one panel, which waits for its loads.
                    let start = pass * count / passes;
                    let (mut panels, used) =
                        ([origin; PANELS], (pass + 1) * count / passes - start);
                    for (at, panel) in (start..).zip(&mut panels[..used]) {
                        *panel = &self.packed.panels.lines::<L>()[at * features + first..];
                    }
                    let groups =
                        slab.as_chunks::<ROWS>().0.iter().zip(sums.chunks_exact_mut(ROWS * count));
                    for (group, sums) in groups.take(rows.div_ceil(ROWS)) {
                        tile::multiply::<S, T, V, L, ROWS>(
                            simd,
                            &panels[..used],
                            depth,
                            &mut ahead,
                            #[inline(always)]
                            |step, row| group[row][step],
                            #[inline(always)]
                            |row, panel, sum| {
                                let total = &mut sums[row * count + start + panel];
                                *total = (V::load_array_ref(simd, total) + sum).to_array();
                            },
                        );
                    }
                    self.checkpoint.spend(2 * BLOCK * depth)?;
                }
            }
            for (out, sums) in out.chunks_exact_mut(width).zip(sums.chunks_exact(count)) {
                out.copy_from_slice(&sums.as_flattened()[..width]);
            }
        }
        Ok(())
    }
}
