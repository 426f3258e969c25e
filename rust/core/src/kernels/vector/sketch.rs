//! Embedded vectors rounded to small integers, each with a bound on how far that moved it.
//!
//! Each vector gets the largest scale at which, by Cauchy-Schwarz, no dot product can overflow.
//! Its step is then fitted by least squares, which leaves the error at right angles to it.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, i8x64, i16x32, i32x16, prelude::*};

use super::embedding::{Embedded, Embedding};
use super::integer_dot::{BYTE_LIMIT, BYTE_RUN, ByteDot, ShortDot, halves};
use super::panel::{LANES, Line, block_len};
use super::power::ROUNDER;
use super::product::Crossed;
use crate::data::{Lines, Matrix};
use crate::kernels::blocks;
use crate::runtime::simd;

pub const SKETCH_LANES: usize = 2 * LANES;
/// The length of a vector of shorts. No component can then pass 16 bits, nor a product 32.
const SHORT_LENGTH: f64 = 32_000.0;
/// The length of the 32 bytes that share a 16-bit sum: √32767, less what rounding can add.
const BYTE_RUN_LENGTH: f64 = 178.0;
/// Lengths between this and its reciprocal, in typical sizes, have squares that `f32` holds.
const SHORTEST: f64 = 1e-14;

pub type Words = [i32; SKETCH_LANES];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Precision {
    /// Twice as fast, but it moves a vector by about 1% of its length.
    Byte,
    #[default]
    Short,
}

impl Precision {
    /// The number of lines in a panel.
    pub fn depth(self, features: usize) -> usize {
        match self {
            Self::Byte => features.div_ceil(4) + features.div_ceil(4 * BYTE_RUN),
            Self::Short => features.div_ceil(2),
        }
    }

    pub fn bytes_per_vector(self, features: usize) -> usize {
        4 * self.depth(features) + size_of::<Roundings>() / SKETCH_LANES
    }

    pub fn block_len(self, features: usize) -> usize {
        block_len(self.bytes_per_vector(features))
    }

    pub fn multiply(self, panels: Crossed<i32, SKETCH_LANES>) {
        match self {
            Self::Byte => {
                dispatch!(simd::level(), simd => panels.multiply(simd, ByteDot, |sum, _, _| sum))
            }
            Self::Short => {
                dispatch!(simd::level(), simd => panels.multiply(simd, ShortDot, |sum, _, _| sum))
            }
        }
    }
}

/// How 16 vectors were rounded, in units of the embedding's typical size.
#[derive(Clone, Copy, Default)]
pub struct Roundings {
    /// The size of one integer step.
    pub steps: [f32; SKETCH_LANES],
    /// The squared lengths of the rounded vectors.
    pub squares: [f32; SKETCH_LANES],
    pub lengths: [f32; SKETCH_LANES],
    /// No rounded vector is farther than this from the true one. Infinite if nothing is known.
    pub errors: [f32; SKETCH_LANES],
}

#[derive(Default)]
pub struct Sketch {
    pub precision: Precision,
    /// Panels of 16 vectors, with two or four features in each lane.
    pub panels: Lines<i32, SKETCH_LANES>,
    pub roundings: Vec<Roundings>,
}

impl Sketch {
    pub fn new(precision: Precision) -> Self {
        Self { precision, ..Self::default() }
    }

    /// Sketches some rows as targets.
    pub fn draw(
        &mut self,
        embedding: &Embedding,
        matrix: &Matrix,
        rows: Range<usize>,
        embedded: &mut Embedded,
    ) {
        let (depth, count) =
            (self.precision.depth(matrix.columns), rows.len().div_ceil(SKETCH_LANES));
        self.panels.resize(count * depth);
        self.roundings.resize(count, Roundings::default());
        // Few enough at a time that the embedded values are still in cache when they are rounded.
        let batch = (4096 / matrix.columns).max(1).next_multiple_of(LANES);
        let mut half = 0;
        for rows in blocks(rows, batch) {
            embedding.embed(matrix, rows, embedded);
            for (number, panel) in embedded.panels.chunks_exact(matrix.columns).enumerate() {
                let source = Source {
                    panel,
                    squares: embedded.squares[number],
                    errors: embedded.errors[number],
                };
                let (lines, roundings) =
                    (&mut self.panels[half / 2 * depth..][..depth], &mut self.roundings[half / 2]);
                dispatch!(simd::level(), simd => source.round(simd, self.precision, embedding.typical_size, half % 2, lines, roundings));
                half += 1;
            }
        }
        if self.precision == Precision::Byte {
            dispatch!(simd::level(), simd => for panel in self.panels.chunks_exact_mut(depth) {
                write_headers(simd, panel);
            });
        }
    }

    /// Turns a sketch of targets into one of queries, whose bytes must be unsigned.
    pub fn make_unsigned(&mut self) {
        if self.precision == Precision::Byte {
            dispatch!(simd::level(), simd => for line in self.panels.iter_mut() {
                let bytes: i8x64<_> = i32x16::load_array(simd, *line).bitcast();
                *line = (bytes + BYTE_LIMIT).bitcast::<i32x16<_>>().to_array();
            });
        }
    }
}

/// Opens each run with the sums of its bytes, by which `ByteDot` undoes `make_unsigned`.
#[inline(always)]
fn write_headers<S: Simd>(simd: S, panel: &mut [Words]) {
    for run in panel.chunks_mut(1 + BYTE_RUN) {
        let mut sums = i16x32::splat(simd, 0);
        for &line in &run[1..] {
            let bytes = halves(i32x16::load_array(simd, line));
            sums += ((bytes << 8) >> 8) + (bytes >> 8);
        }
        run[0] = sums.bitcast::<i32x16<S>>().to_array();
    }
}

/// Eight embedded vectors that are yet to be rounded.
struct Source<'a> {
    panel: &'a [Line],
    squares: Line,
    errors: Line,
}

impl Source<'_> {
    /// Fills one half of the lanes of `lines` and `roundings`.
    #[inline(always)]
    fn round<S: Simd>(
        &self,
        simd: S,
        precision: Precision,
        unit: f64,
        half: usize,
        lines: &mut [Words],
        roundings: &mut Roundings,
    ) {
        let zero = f64x8::splat(simd, 0.0);
        let length = f64x8::load_array(simd, self.squares).sqrt();
        let shortest = (SHORTEST * unit).max(1e-140);
        let is_known = length.simd_lt(unit / SHORTEST);
        let is_rounded = is_known & length.simd_gt(shortest);
        let step = match precision {
            Precision::Byte => self.byte_step(simd),
            Precision::Short => length / SHORT_LENGTH,
        };
        let mut rounder = Rounder {
            gain: is_rounded.select(step.recip(), zero),
            square: zero,
            residue: zero,
            overlap: zero,
            half,
        };
        match precision {
            Precision::Byte => {
                for (values, run) in
                    self.panel.chunks(4 * BYTE_RUN).zip(lines.chunks_mut(1 + BYTE_RUN))
                {
                    rounder.fill::<4>(values, &mut run[1..]);
                }
            }
            Precision::Short => rounder.fill::<2>(self.panel, lines),
        }
        let step = is_rounded.select(step / unit, zero);
        // A vector too short to scale is rounded to zero, which moves it by its length.
        let moved = is_rounded.select(
            (rounder.residue.sqrt() + 1e-6) * step,
            f64x8::splat(simd, 2.0 * shortest / unit),
        );
        let error = is_known.select(
            moved + f64x8::load_array(simd, self.errors) / unit,
            f64x8::splat(simd, f64::INFINITY),
        );
        let step = is_rounded.select(step + step * rounder.overlap / rounder.square, zero);
        let square = is_rounded.select(rounder.square * step * step, zero);
        for lane in 0..LANES {
            roundings.steps[half * LANES + lane] = step[lane] as f32;
            roundings.squares[half * LANES + lane] = square[lane] as f32;
            roundings.lengths[half * LANES + lane] = square[lane].sqrt() as f32;
            roundings.errors[half * LANES + lane] = error[lane] as f32;
        }
    }

    /// The smallest step that keeps every byte, and every half of every run, within its limit.
    #[inline(always)]
    fn byte_step<S: Simd>(&self, simd: S) -> f64x8<S> {
        let zero = f64x8::splat(simd, 0.0);
        let (mut largest_square, mut largest_sum) = (zero, zero);
        for run in self.panel.chunks(4 * BYTE_RUN) {
            let (mut this_half, mut other_half) = (zero, zero);
            for pair in run.chunks(2) {
                let first = f64x8::load_array(simd, pair[0]);
                let second =
                    if let [_, second] = *pair { f64x8::load_array(simd, second) } else { zero };
                let squares = (first * first, second * second);
                largest_square = largest_square.max(squares.0.max(squares.1));
                (this_half, other_half) = (other_half, this_half + (squares.0 + squares.1));
            }
            largest_sum = largest_sum.max(this_half.max(other_half));
        }
        (largest_square.sqrt() / f64::from(BYTE_LIMIT)).max(largest_sum.sqrt() / BYTE_RUN_LENGTH)
    }
}

/// Rounds values, and totals the squares of the integers, of what they leave out, and their products.
struct Rounder<S: Simd> {
    gain: f64x8<S>,
    square: f64x8<S>,
    residue: f64x8<S>,
    overlap: f64x8<S>,
    half: usize,
}

impl<S: Simd> Rounder<S> {
    #[inline(always)]
    fn fill<const PER_WORD: usize>(&mut self, values: &[Line], lines: &mut [Words]) {
        let (whole, rest) = values.as_chunks::<PER_WORD>();
        for (values, line) in whole.iter().zip(lines.iter_mut()) {
            self.word(values, line);
        }
        if let Some(line) = lines.get_mut(whole.len()) {
            let mut padded = [[0.0; LANES]; PER_WORD];
            padded[..rest.len()].copy_from_slice(rest);
            self.word(&padded, line);
        }
    }

    #[inline(always)]
    fn word<const PER_WORD: usize>(&mut self, values: &[Line; PER_WORD], line: &mut Words) {
        let (simd, bits) = (self.gain.simd, (32 / PER_WORD) as u32);
        let mut words = f64x8::splat(simd, 0.0).to_bits();
        for (place, &values) in values.iter().enumerate() {
            let scaled = f64x8::load_array(simd, values) * self.gain;
            let shifted = scaled + ROUNDER;
            let rounded = shifted - ROUNDER;
            self.square = rounded.mul_add(rounded, self.square);
            self.residue = (scaled - rounded).mul_add(scaled - rounded, self.residue);
            self.overlap = (scaled - rounded).mul_add(rounded, self.overlap);
            words |= (shifted.to_bits() & ((1 << bits) - 1)) << (place as u32 * bits);
        }
        for (word, bits) in
            line.as_chunks_mut::<LANES>().0[self.half].iter_mut().zip(words.to_array())
        {
            *word = bits as i32;
        }
    }
}
