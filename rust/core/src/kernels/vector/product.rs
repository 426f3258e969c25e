//! The inner loop of every vector kernel: each vector of one panel against whole panels of others.
//!
//! Idea: as in a matrix product, a few rows are broadcast against a panel, with all their sums in
//! registers. Features go by in slabs that fit the first-level cache. Each sum still takes its
//! features in order, so the result does not depend on the SIMD level or on the blocking.
//! Source: Goto and van de Geijn (2008).

use fearless_simd::prelude::*;

/// A whole number of any step's runs.
const SLAB: usize = 136;

/// Folds one more line into the sums of a row against a panel.
pub trait Step<S: Simd, V: SimdBase<S>>: Copy {
    /// A step that needs many registers itself takes one row at a time.
    const IS_HEAVY: bool = false;

    /// A step whose sums are too narrow for a whole vector works in runs of this many lines. The
    /// first line of a run is a header, for `open`.
    const RUN: Option<usize> = None;

    fn step(self, sum: V, x: V, y: V, line: usize) -> V;

    /// The narrow sum that a run starts from.
    #[inline(always)]
    fn open(self, header: V) -> V {
        header
    }

    /// The narrow sum of a run, as a full one.
    #[inline(always)]
    fn close(self, sum: V) -> V {
        sum
    }
}

/// The first `rows` vectors of the panel `own`, against the panels `others`.
pub struct Crossed<'a, T, const N: usize> {
    pub own: &'a [[T; N]],
    pub rows: usize,
    pub others: &'a [[T; N]],
    /// One line for each row and panel, at `row * panel count + panel`.
    pub sums: &'a mut [[T; N]],
}

impl<T: SimdElement, const N: usize> Crossed<'_, T, N> {
    /// Stores `finish(sum, row, panel)`, which overlaps with the sums that follow it.
    #[inline(always)]
    pub fn multiply<S, V, F>(self, simd: S, step: F, finish: impl FnMut(V, usize, usize) -> V)
    where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
        F: Step<S, V>,
    {
        // A line takes one, two or four registers; this keeps eight of them full of sums.
        match S::f64s::LEN {
            _ if F::IS_HEAVY => self.in_groups::<S, V, F, 1>(simd, step, finish),
            8 => self.in_groups::<S, V, F, 8>(simd, step, finish),
            4 => self.in_groups::<S, V, F, 4>(simd, step, finish),
            _ => self.in_groups::<S, V, F, 2>(simd, step, finish),
        }
    }

    #[inline(always)]
    fn in_groups<S, V, F, const ROWS: usize>(
        self,
        simd: S,
        step: F,
        mut finish: impl FnMut(V, usize, usize) -> V,
    ) where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
        F: Step<S, V>,
    {
        const { assert!(F::RUN.is_none() || SLAB.is_multiple_of(F::RUN.unwrap())) };
        let (depth, panels) = (self.own.len(), self.others.len() / self.own.len());
        let grouped = self.rows - self.rows % ROWS;
        for first in (0..depth).step_by(SLAB) {
            let own = &self.own[first..depth.min(first + SLAB)];
            let is_last = first + SLAB >= depth;
            for (panel, other) in self.others.chunks_exact(depth).enumerate() {
                let slab = Slab {
                    own,
                    other: &other[first..][..own.len()],
                    first,
                    is_last,
                    panel,
                    panels,
                };
                for group in 0..grouped / ROWS {
                    slab.fold::<S, V, F, ROWS>(simd, step, group * ROWS, self.sums, &mut finish);
                }
                for row in grouped..self.rows {
                    slab.fold::<S, V, F, 1>(simd, step, row, self.sums, &mut finish);
                }
            }
        }
    }
}

/// Some lines of two panels, from line `first` on.
struct Slab<'a, T, const N: usize> {
    own: &'a [[T; N]],
    other: &'a [[T; N]],
    first: usize,
    is_last: bool,
    panel: usize,
    panels: usize,
}

impl<T: SimdElement, const N: usize> Slab<'_, T, N> {
    #[inline(always)]
    fn fold<S, V, F, const ROWS: usize>(
        &self,
        simd: S,
        step: F,
        first_row: usize,
        sums: &mut [[T; N]],
        finish: &mut impl FnMut(V, usize, usize) -> V,
    ) where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
        F: Step<S, V>,
    {
        let mut held = [V::splat(simd, T::default()); ROWS];
        if self.first > 0 {
            for (row, sum) in held.iter_mut().enumerate() {
                *sum = V::load_array(simd, sums[(first_row + row) * self.panels + self.panel]);
            }
        }
        if let Some(run) = F::RUN {
            // Whole runs have a length that the compiler knows.
            let (owns, others) = (self.own.chunks_exact(run), self.other.chunks_exact(run));
            let rest = (owns.remainder(), others.remainder());
            for (own, other) in owns.zip(others) {
                self.run(step, first_row, own, other, &mut held);
            }
            if !rest.0.is_empty() {
                self.run(step, first_row, rest.0, rest.1, &mut held);
            }
        } else {
            self.steps(step, first_row, self.own, self.other, &mut held);
        }
        for (row, &sum) in held.iter().enumerate() {
            let sum = if self.is_last { finish(sum, first_row + row, self.panel) } else { sum };
            sums[(first_row + row) * self.panels + self.panel] = sum.to_array();
        }
    }

    #[inline(always)]
    fn run<S, V, const ROWS: usize>(
        &self,
        step: impl Step<S, V>,
        first_row: usize,
        own: &[[T; N]],
        other: &[[T; N]],
        sums: &mut [V; ROWS],
    ) where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
    {
        let mut narrow = [step.open(V::load_array(sums[0].token(), other[0])); ROWS];
        self.steps(step, first_row, &own[1..], &other[1..], &mut narrow);
        for (sum, narrow) in sums.iter_mut().zip(narrow) {
            *sum += step.close(narrow);
        }
    }

    #[inline(always)]
    fn steps<S, V, const ROWS: usize>(
        &self,
        step: impl Step<S, V>,
        first_row: usize,
        own: &[[T; N]],
        other: &[[T; N]],
        sums: &mut [V; ROWS],
    ) where
        S: Simd,
        V: SimdBase<S, Element = T, Array = [T; N]>,
    {
        assert!(first_row <= N - ROWS);
        let simd = sums[0].token();
        for (line, (xs, ys)) in own.iter().zip(other).enumerate() {
            let y = V::load_array_ref(simd, ys);
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = step.step(*sum, V::splat(simd, xs[first_row + row]), y, self.first + line);
            }
        }
    }
}
