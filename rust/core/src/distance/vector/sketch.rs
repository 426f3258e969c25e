//! Embedded vectors rounded to 16-bit integers, each with a bound on how far that moved it.
//!
//! Every vector is scaled to one length, so by Cauchy-Schwarz no dot product overflows 32 bits.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::embedding::{Embedded, Embedding};
use super::panel::{LANES, Line};
use super::power::ROUNDER;
use super::space::Space;
use crate::data::{Lines, Matrix};
use crate::distance::blocks;
use crate::runtime::simd;

pub const SKETCH_LANES: usize = 2 * LANES;
const LENGTH: f64 = 32_000.0;
/// Lengths between this and its reciprocal, in typical sizes, have squares that `f32` holds.
const SHORTEST: f64 = 1e-14;

/// What the filter knows of 16 vectors, in units of the embedding's typical size.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// The size of one integer step.
    pub steps: [f32; SKETCH_LANES],
    /// The squared lengths of the rounded vectors.
    pub squares: [f32; SKETCH_LANES],
    /// No rounded vector is farther than this from the true one. Infinite if nothing is known.
    pub errors: [f32; SKETCH_LANES],
}

#[derive(Default)]
pub struct Sketch {
    /// Panels of 16 vectors, with two features in each lane.
    pub panels: Lines<i32, SKETCH_LANES>,
    pub facts: Vec<Facts>,
}

impl Sketch {
    /// The number of lines in a panel.
    pub fn depth(features: usize) -> usize {
        features.div_ceil(2)
    }

    pub fn bytes_per_vector(features: usize) -> usize {
        4 * Self::depth(features) + size_of::<Facts>() / SKETCH_LANES
    }

    pub fn draw(
        &mut self,
        space: &Space,
        embedding: &Embedding,
        matrix: &Matrix,
        rows: Range<usize>,
        embedded: &mut Embedded,
    ) {
        let (depth, count) = (Self::depth(space.features), rows.len().div_ceil(SKETCH_LANES));
        self.panels.resize(count * depth);
        self.facts.resize(count, Facts::default());
        // Few enough at a time that the embedded values are still in cache when they are rounded.
        let batch = (4096 / space.features).max(1).next_multiple_of(LANES);
        let mut half = 0;
        for rows in blocks(rows, batch) {
            embedding.embed(space, matrix, rows, embedded);
            for (number, panel) in embedded.panels.chunks_exact(space.features).enumerate() {
                let source = Source {
                    panel,
                    squares: embedded.squares[number],
                    errors: embedded.errors[number],
                };
                let (lines, facts) =
                    (&mut self.panels[half / 2 * depth..][..depth], &mut self.facts[half / 2]);
                dispatch!(simd::level(), simd => source.round(simd, embedding.typical_size, half % 2, lines, facts));
                half += 1;
            }
        }
    }
}

struct Source<'a> {
    panel: &'a [Line],
    squares: Line,
    errors: Line,
}

impl Source<'_> {
    /// Fills one half of the lanes of `lines` and `facts`.
    #[inline(always)]
    fn round<S: Simd>(
        &self,
        simd: S,
        unit: f64,
        half: usize,
        lines: &mut [[i32; SKETCH_LANES]],
        facts: &mut Facts,
    ) {
        let zero = f64x8::splat(simd, 0.0);
        let length = f64x8::load_array(simd, self.squares).sqrt();
        let shortest = (SHORTEST * unit).max(1e-140);
        let is_known = length.simd_lt(unit / SHORTEST);
        let gain =
            (is_known & length.simd_gt(shortest)).select(f64x8::splat(simd, LENGTH) / length, zero);
        let (mut square, mut residue) = (zero, zero);
        for (pair, line) in self.panel.chunks(2).zip(lines) {
            let mut words = zero.to_bits();
            for (shift, &values) in [0, 16].into_iter().zip(pair) {
                let scaled = f64x8::load_array(simd, values) * gain;
                let shifted = scaled + ROUNDER;
                let rounded = shifted - ROUNDER;
                square = rounded.mul_add(rounded, square);
                residue = (scaled - rounded).mul_add(scaled - rounded, residue);
                words |= (shifted.to_bits() & 0xffff) << shift;
            }
            for (word, bits) in
                line.as_chunks_mut::<LANES>().0[half].iter_mut().zip(words.to_array())
            {
                *word = bits as i32;
            }
        }
        let is_rounded = gain.simd_gt(0.0);
        let step = is_rounded.select(length / (LENGTH * unit), zero);
        // A vector too short to scale is rounded to zero, which moves it by its length.
        let moved = is_rounded
            .select((residue.sqrt() + 1e-6) * step, f64x8::splat(simd, 2.0 * shortest / unit));
        let error = is_known.select(
            moved + f64x8::load_array(simd, self.errors) / unit,
            f64x8::splat(simd, f64::INFINITY),
        );
        let square = is_rounded.select(square * step * step, zero);
        for lane in 0..LANES {
            facts.steps[half * LANES + lane] = step[lane] as f32;
            facts.squares[half * LANES + lane] = square[lane] as f32;
            facts.errors[half * LANES + lane] = error[lane] as f32;
        }
    }
}
