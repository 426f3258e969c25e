//! The innermost loop of a matrix product, in either precision.
//!
//! Idea: a few broadcast values meet up to three vectors in each step, which fills most registers
//! with sums and loads far less than it multiplies. Source: Goto and van de Geijn (2008).

use std::iter::repeat_n;

use fearless_simd::{SimdFloatElement, dispatch, f32x8, f32x16, f64x4, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::memory;
use patternkit_core::runtime::simd::{self, Level};

/// The most panels that one tile spans. A panel has one line of `L` values for each step.
pub const PANELS: usize = 3;

const CACHE_LINE: usize = 64;

/// Work on vectors `V` of `L` lanes, in tiles of `ROWS` rows. `ROWS` divides `L`.
pub trait Tiled<T> {
    type Output;

    fn run<S, V, const L: usize, const ROWS: usize>(self, simd: S) -> Self::Output
    where
        S: Simd,
        V: SimdFloat<S, Element = T, Array = [T; L]>;
}

/// A precision to multiply in.
pub trait Float: SimdFloatElement + Into<f64> + Send + Sync {
    fn rounded(value: f64) -> Self;

    /// Runs `work` with the vectors and tiles that suit the registers of `level`.
    fn dispatch<W: Tiled<Self>>(level: Level, work: W) -> W::Output;

    /// The `L` that `dispatch` chooses.
    fn lanes(level: Level) -> usize {
        dispatch!(level, simd => vector_bytes(simd)) / size_of::<Self>()
    }
}

/// Below 32 bytes, a vector is a pair of registers.
#[inline(always)]
fn vector_bytes<S: Simd>(_: S) -> usize {
    if S::f64s::LEN == 8 { 64 } else { 32 }
}

macro_rules! float {
    ($float:ty, $wide:ident, $narrow:ident) => {
        impl Float for $float {
            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            fn dispatch<W: Tiled<Self>>(level: Level, work: W) -> W::Output {
                dispatch!(level, simd => if vector_bytes(simd) == 64 {
                    work.run::<_, $wide<_>, { 64 / size_of::<$float>() }, 8>(simd)
                } else {
                    work.run::<_, $narrow<_>, { 32 / size_of::<$float>() }, 4>(simd)
                })
            }
        }
    };
}

float!(f32, f32x16, f32x8);
float!(f64, f64x8, f64x4);

/// Fetches the next block of patterns a little at a time, while this one is multiplied.
#[derive(Clone, Copy, Default)]
pub struct Ahead {
    address: usize,
    stride: usize,
}

impl Ahead {
    /// Covers `values` in about this many calls of `step`.
    pub fn over<T>(values: &[T], steps: usize) -> Self {
        let stride = size_of_val(values).div_ceil(steps.max(1)).min(CACHE_LINE);
        Self { address: values.as_ptr().addr(), stride }
    }

    #[inline(always)]
    pub fn step(&mut self) {
        simd::prefetch(std::ptr::without_provenance::<u8>(self.address));
        self.address = self.address.wrapping_add(self.stride);
    }
}

/// Sums `factor(step, row)` times that step's line of each panel, of which there are at most
/// [`PANELS`]. Gives each sum to `finish(row, panel, sum)`.
#[inline(always)]
pub fn multiply<S, T, V, const L: usize, const ROWS: usize>(
    simd: S,
    panels: &[&[[T; L]]],
    steps: usize,
    ahead: &mut Ahead,
    factor: impl Fn(usize, usize) -> T,
    finish: impl FnMut(usize, usize, V),
) where
    S: Simd,
    T: Float,
    V: SimdFloat<S, Element = T, Array = [T; L]>,
{
    match panels.len() {
        1 => tile::<S, T, V, L, ROWS, 1>(simd, panels, steps, ahead, factor, finish),
        2 => tile::<S, T, V, L, ROWS, 2>(simd, panels, steps, ahead, factor, finish),
        _ => tile::<S, T, V, L, ROWS, PANELS>(simd, panels, steps, ahead, factor, finish),
    }
}

#[inline(always)]
fn tile<S, T, V, const L: usize, const ROWS: usize, const N: usize>(
    simd: S,
    panels: &[&[[T; L]]],
    steps: usize,
    ahead: &mut Ahead,
    factor: impl Fn(usize, usize) -> T,
    mut finish: impl FnMut(usize, usize, V),
) where
    S: Simd,
    T: Float,
    V: SimdFloat<S, Element = T, Array = [T; L]>,
{
    let mut own = [&panels[0][..steps]; N];
    for panel in 0..N {
        own[panel] = &panels[panel][..steps];
    }
    let zero = V::splat(simd, T::default());
    let (mut sums, mut fetch) = ([[zero; N]; ROWS], *ahead);
    #[expect(clippy::needless_range_loop, reason = "the step indexes each panel, not the list")]
    for step in 0..steps {
        fetch.step();
        let mut lines = [zero; N];
        for panel in 0..N {
            lines[panel] = V::load_array_ref(simd, &own[panel][step]);
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            let factor = V::splat(simd, factor(step, row));
            for panel in 0..N {
                sums[panel] = lines[panel].mul_add(factor, sums[panel]);
            }
        }
    }
    *ahead = fetch;
    // A loop over the sums themselves would make them live in memory.
    let mut results = [[[T::default(); L]; N]; ROWS];
    for row in 0..ROWS {
        for panel in 0..N {
            results[row][panel] = sums[row][panel].to_array();
        }
    }
    for panel in 0..N {
        for (row, results) in results.iter().enumerate() {
            finish(row, panel, V::load_array_ref(simd, &results[panel]));
        }
    }
}

/// Zeros that start on a cache line.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Float> Aligned<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        // Untouched pages would fault twice, as each is read and then written.
        let storage = memory::collect(repeat_n(T::default(), len + CACHE_LINE / size_of::<T>()))?;
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Ok(Self { storage, start, len })
    }

    #[inline(always)]
    pub fn lines<const L: usize>(&self) -> &[[T; L]] {
        self.storage[self.start..][..self.len].as_chunks().0
    }

    #[inline(always)]
    pub fn lines_mut<const L: usize>(&mut self) -> &mut [[T; L]] {
        self.values_mut().as_chunks_mut().0
    }

    #[inline(always)]
    pub fn values(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}

/// The `L` values from `start` on, of which those past the end of `values` repeat its last.
#[inline(always)]
pub fn read<S, X, T, V, const L: usize>(simd: S, values: &[X], start: usize) -> V
where
    S: Simd,
    X: Copy + Into<T>,
    T: Float,
    V: SimdFloat<S, Element = T, Array = [T; L]>,
{
    let spare;
    let given = match values.get(start..start + L) {
        Some(whole) => whole,
        None => {
            spare = padded::<X, L>(&values[start..]);
            &spare
        }
    };
    let mut line = [T::default(); L];
    for lane in 0..L {
        line[lane] = given[lane].into();
    }
    V::load_array(simd, line)
}

#[cold]
#[inline(never)]
fn padded<X: Copy, const L: usize>(values: &[X]) -> [X; L] {
    std::array::from_fn(|lane| values[lane.min(values.len() - 1)])
}
