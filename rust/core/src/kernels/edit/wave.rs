//! Moves a few vectors of words of the edit table across some columns.
//!
//! Idea: each word of 64 rows takes a SIMD lane, and runs one column behind the word above, so that
//! no lane waits for another. Symbols are compared one bit plane at a time, which needs no table
//! and no gather: the lanes' columns lie side by side in the reversed text.
//! Source: the blocks of Myers (1999), in a wavefront.
//! Cost: for each column and vector, one step and one operation for each plane.
//!
//! ```text
//!              time t
//!   word 0  ───────────█        column t
//!   word 1  ──────────█         column t − 1
//!   word 2  ─────────█          column t − 2
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bits::Bits;
use super::myers::{Deltas, Passed, Rule, Strip, Trail};
use super::planes::Planes;
use crate::data::Symbol;

/// The most steps that a wave takes at a time.
pub const STEPS: usize = 128;
/// One vector leaves the CPU waiting for its own results. More than four outgrow the registers.
const MAX_VECTORS: usize = 4;
const MAX_WORDS: usize = MAX_VECTORS * 8;
const LAST_ROW: u64 = 1 << 63;

/// The state of every word between waves, as one array for each part of a [`Lanes`].
#[derive(Default)]
pub struct Front {
    parts: Vec<u64>,
    words: usize,
}

impl Front {
    /// A word in which each cell is one more than the cell above. What it passes on makes the
    /// next word, a column behind, start one higher, which is never too low.
    const FRESH: [u64; 7] = [!0, 0, 0, LAST_ROW, 0, 0, 0];

    pub fn resize(&mut self, words: usize) {
        self.words = words;
        self.parts.resize(Self::FRESH.len() * words, 0);
    }

    /// Makes some words [`Self::FRESH`]. They fill whole vectors, or are followed by unused words.
    #[inline(always)]
    pub fn reset<S: Simd>(&mut self, simd: S, words: Range<usize>) {
        for word in words.step_by(Bits::<S>::LEN) {
            for (part, fresh) in Self::FRESH.into_iter().enumerate() {
                self.set::<S>(part, word, Bits::<S>::splat(simd, fresh));
            }
        }
    }

    /// The vertical differences of a word.
    #[inline(always)]
    pub fn column(&self, word: usize) -> Deltas {
        Deltas::of(self.parts[word], self.parts[self.words + word])
    }

    /// The horizontal difference in the last row of a word, at its latest step.
    #[inline(always)]
    pub fn passed(&self, word: usize) -> isize {
        let last = |part: usize| (self.parts[part * self.words + word] >> 63) as isize;
        last(2) - last(3)
    }

    /// The last three parts are needed only if it `transposes`.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, word: usize, transposes: bool) -> Lanes<Bits<S>> {
        let column = Deltas { plus: self.get(simd, 0, word), minus: self.get(simd, 1, word) };
        let mut strip = Strip { column, ..Strip::new(Bits::<S>::splat(simd, 0)) };
        let mut passed = [self.get(simd, 2, word), self.get(simd, 3, word), strip.trail.rose];
        if transposes {
            passed[2] = self.get(simd, 4, word);
            strip.trail = Trail { matches: self.get(simd, 5, word), rose: self.get(simd, 6, word) };
        }
        Lanes { strip, passed }
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, word: usize, lanes: Lanes<Bits<S>>, transposes: bool) {
        let Lanes { strip: Strip { column, trail }, passed } = lanes;
        self.set::<S>(0, word, column.plus);
        self.set::<S>(1, word, column.minus);
        self.set::<S>(2, word, passed[0]);
        self.set::<S>(3, word, passed[1]);
        if transposes {
            self.set::<S>(4, word, passed[2]);
            self.set::<S>(5, word, trail.matches);
            self.set::<S>(6, word, trail.rose);
        }
    }

    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, part: usize, word: usize) -> Bits<S> {
        Bits::<S>::from_slice(simd, &self.parts[part * self.words + word..][..Bits::<S>::LEN])
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, part: usize, word: usize, vector: Bits<S>) {
        vector.store_slice(&mut self.parts[part * self.words + word..][..Bits::<S>::LEN]);
    }
}

/// A vector of consecutive words.
#[derive(Clone, Copy)]
struct Lanes<V> {
    strip: Strip<V>,
    passed: Passed<V>,
}

/// One bit of every symbol that a wave meets.
#[derive(Clone)]
#[repr(align(64))]
struct Plane {
    rows: [u64; MAX_WORDS],
    /// All ones or all zeros for each column, the last first.
    columns: [u64; STEPS + MAX_WORDS],
}

/// The memory that waves work in.
#[derive(Default)]
pub struct Wave {
    pub front: Front,
    planes: Vec<Plane>,
    /// For each part and step, what the last word of one group passes to the first of the next.
    passed: Vec<[u64; STEPS]>,
}

/// Some steps of some words.
pub struct Stage<'a> {
    pub rule: Rule,
    pub rows: &'a Planes,
    pub columns: &'a [Symbol],
    /// They fill whole vectors. The row above the first rises by one a column.
    pub words: Range<usize>,
    /// At most [`STEPS`].
    pub times: Range<usize>,
    /// Empty, or for each step [`Deltas::rises`] of every word, and then its vertical +1s.
    pub record: &'a mut [u64],
}

impl Wave {
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, mut stage: Stage) {
        if self.planes.len() < stage.rows.bits().len() {
            self.planes.resize(stage.rows.bits().len(), Plane { rows: [0; _], columns: [0; _] });
        }
        self.passed.resize(3, [0; STEPS]);
        for (part, border) in self.passed.iter_mut().zip([LAST_ROW, 0, 0]) {
            *part = [border; STEPS];
        }
        let mut first = stage.words.start;
        while first < stage.words.end {
            let left = (stage.words.end - first) / Bits::<S>::LEN;
            let vectors = left.div_ceil(left.div_ceil(MAX_VECTORS));
            let words = first..first + vectors * Bits::<S>::LEN;
            self.spread(simd, &stage, words.clone());
            match vectors {
                1 => self.cross_in_phases::<S, 1>(simd, &mut stage, first),
                2 => self.cross_in_phases::<S, 2>(simd, &mut stage, first),
                3 => self.cross_in_phases::<S, 3>(simd, &mut stage, first),
                _ => self.cross_in_phases::<S, MAX_VECTORS>(simd, &mut stage, first),
            }
            first = words.end;
        }
    }

    /// Fills the planes, so that at step `s` word `w` of the group finds its column at
    /// `STEPS - 1 - s + w`.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, stage: &Stage, words: Range<usize>) {
        let Stage { rows, columns, times, .. } = stage;
        let column = |time: usize, word| time.saturating_sub(word).min(columns.len());
        let met = column(times.start, words.end - 1)..column(times.end, words.start);
        let start = times.start + STEPS - words.start - met.end;
        // Whole vectors are faster to fill than the part that is read.
        let mut reversed = [0; STEPS + MAX_WORDS];
        if let Some(window) = columns[..met.end].last_chunk().filter(|_| start == 0) {
            reversed = *window;
            reversed.reverse();
        } else if let Some(room) = reversed.get_mut(start..start + met.len()) {
            room.iter_mut()
                .zip(columns[met].iter().rev())
                .for_each(|(copy, &symbol)| *copy = symbol);
        }
        let reversed = reversed.map(u64::from);
        for (number, (plane, &bit)) in self.planes.iter_mut().zip(rows.bits()).enumerate() {
            plane.rows = *rows.words_from(number, words.start);
            let len = Bits::<S>::LEN;
            for (masks, symbols) in
                plane.columns.chunks_exact_mut(len).zip(reversed.chunks_exact(len))
            {
                let bits = (Bits::<S>::from_slice(simd, symbols) >> bit) & 1;
                (Bits::<S>::splat(simd, 0) - bits).store_slice(masks);
            }
        }
    }

    /// The steps in which every word is inside the table need no masks, so they go apart.
    #[inline(always)]
    fn cross_in_phases<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        stage: &mut Stage,
        first: usize,
    ) {
        let Range { start, end } = stage.times;
        let inside = if stage.record.is_empty() { first + N * Bits::<S>::LEN - 1 } else { end };
        let inside = inside.clamp(start, end);
        let outside = (first + stage.columns.len()).clamp(inside, end);
        for (is_edge, times) in
            [(true, start..inside), (false, inside..outside), (true, outside..end)]
        {
            match is_edge {
                _ if times.is_empty() => {}
                true => self.cross_by_rule::<S, N, true>(simd, stage, first, times),
                false => self.cross_by_rule::<S, N, false>(simd, stage, first, times),
            }
        }
    }

    /// Not inlined, so that the registers are its own.
    #[inline(never)]
    fn cross_by_rule<S: Simd, const N: usize, const IS_EDGE: bool>(
        &mut self,
        simd: S,
        stage: &mut Stage,
        first: usize,
        times: Range<usize>,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                stage.rule.fixed(
                    #[inline(always)]
                    |rule| self.cross::<S, N, IS_EDGE>(simd, rule, stage, first, times.clone()),
                )
            },
        )
    }

    /// Takes some steps of `N` vectors, from word `first` on.
    #[inline(always)]
    fn cross<S: Simd, const N: usize, const IS_EDGE: bool>(
        &mut self,
        simd: S,
        rule: Rule,
        stage: &mut Stage,
        first: usize,
        times: Range<usize>,
    ) {
        let (len, zero) = (Bits::<S>::LEN, Bits::<S>::splat(simd, 0));
        let (planes, front) = (&self.planes[..stage.rows.bits().len()], &mut self.front);
        let (width, transposes) = (stage.columns.len(), rule == Rule::Transposes);
        let mut group = [Lanes { strip: Strip::new(zero), passed: [zero; 3] }; N];
        for (number, lanes) in group.iter_mut().enumerate() {
            *lanes = front.load(simd, first + number * len, transposes);
        }
        let (start, passed) = (stage.times.start, &mut self.passed[..3]);
        for step in times.start - start..STEPS.min(times.end - start) {
            let mut differs = [zero; N];
            for plane in planes {
                let columns = &plane.columns[STEPS - 1 - step % STEPS..][..N * len];
                for (number, differs) in differs.iter_mut().enumerate() {
                    *differs |= Bits::<S>::from_slice(simd, &plane.rows[number * len..][..len])
                        ^ Bits::<S>::from_slice(simd, &columns[number * len..][..len]);
                }
            }
            let mut upper = [
                exchange(simd, &mut passed[0][step], group[N - 1].passed[0]),
                exchange(simd, &mut passed[1][step], group[N - 1].passed[1]),
                if transposes {
                    exchange(simd, &mut passed[2][step], group[N - 1].passed[2])
                } else {
                    zero
                },
            ];
            for number in 0..N {
                let (Lanes { strip, passed }, word) = (&mut group[number], first + number * len);
                let above = [
                    one_word_down::<S>(upper[0], passed[0]) >> 63,
                    one_word_down::<S>(upper[1], passed[1]) >> 63,
                    one_word_down::<S>(upper[2], passed[2]) >> 63,
                ];
                upper = *passed;
                if !IS_EDGE {
                    *passed = strip.step(!differs[number], rule, above);
                    continue;
                }
                let lags = Bits::<S>::from_fn(simd, |lane| lane as u64);
                let column =
                    Bits::<S>::splat(simd, (start + step).wrapping_sub(word) as u64) - lags;
                // A word outside the table stands still. What it passes on reaches only such words.
                let is_inside = column.simd_lt(width as u64);
                let (before, matches) = (strip.column, is_inside.select(!differs[number], zero));
                *passed = strip.step(matches, rule, above);
                strip.column = Deltas {
                    plus: is_inside.select(strip.column.plus, before.plus),
                    minus: is_inside.select(strip.column.minus, before.minus),
                };
                if rule == Rule::Edits && !stage.record.is_empty() {
                    let ([plus, minus, _], words) = (above, stage.words.len());
                    let record = &mut stage.record[2 * step * words + word - stage.words.start..];
                    before.rises(matches, Deltas { plus, minus }).store_slice(&mut record[..len]);
                    strip.column.plus.store_slice(&mut record[words..][..len]);
                }
            }
        }
        for (number, &lanes) in group.iter().enumerate() {
            front.store::<S>(first + number * len, lanes, transposes);
        }
    }
}

/// Returns `word` in every lane, and puts the last lane of `vector` in its place.
#[inline(always)]
fn exchange<S: Simd>(simd: S, word: &mut u64, vector: Bits<S>) -> Bits<S> {
    Bits::<S>::splat(simd, std::mem::replace(word, vector.rotate_elements_right::<1>()[0]))
}

/// The last lane of `upper`, and then all but the last of `lower`.
#[inline(always)]
fn one_word_down<S: Simd>(upper: Bits<S>, lower: Bits<S>) -> Bits<S> {
    match Bits::<S>::LEN {
        2 => upper.slide::<1>(lower),
        4 => upper.slide::<3>(lower),
        _ => upper.slide::<7>(lower),
    }
}
