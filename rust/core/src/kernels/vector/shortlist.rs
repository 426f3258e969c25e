//! The targets that bounds alone cannot rule out for one query. Distances are in sketch units.
//!
//! Let the rounded vectors be a and b, with errors of at most e and f. The triangle inequality
//! puts the true distance within e + f of |a − b|. Each error is also at right angles to its own
//! vector, so the true square is at least |a − b|² − 2(e·|b| + f·|a|). That is the closer bound
//! for far pairs, and in many dimensions even neighbours are far.

use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::sketch::{Roundings, SKETCH_LANES, Words};
use crate::kernels::rank::kth_least;

/// Covers the handful of float32 roundings in a bound, each at most 6e-8 relative.
pub const SLOP: f32 = 1e-6;

/// One branch covers this many panels: a bit for each of their targets fills a word.
const PANELS_PER_TEST: usize = 64 / SKETCH_LANES;
/// More candidates than this from one test show a block that is much nearer than those before it.
const CROWD: u32 = 24;

pub struct Shortlist {
    /// How many targets the search keeps; `usize::MAX` for all within reach.
    pub k: usize,
    step: f32,
    square: f32,
    length: f32,
    error: f32,
    /// Nothing farther can be in the answer.
    pub reach: f32,
    /// The `k` least upper bounds from the sketch, and from estimates.
    sketched: Least,
    estimated: Least,
    /// Lower bounds and targets.
    pub candidates: Vec<(f32, usize)>,
}

impl Shortlist {
    /// The query is the vector in one lane of `roundings`.
    pub fn new(k: usize, roundings: &Roundings, lane: usize, reach: f32) -> Self {
        let (step, square, error) =
            (roundings.steps[lane], roundings.squares[lane], roundings.errors[lane]);
        Self {
            k,
            step,
            square,
            length: roundings.lengths[lane],
            error,
            reach,
            sketched: Least::default(),
            estimated: Least::default(),
            candidates: Vec::new(),
        }
    }

    /// Notes each of the `wanted` targets that its dot product cannot rule out. The second bound
    /// is only for coarse sketches, whose errors are all from rounding.
    #[inline(always)]
    pub fn sift<S: Simd, const IS_COARSE: bool>(
        &mut self,
        simd: S,
        dots: &[Words],
        targets: &[Roundings],
        first_target: usize,
        wanted: Range<usize>,
    ) {
        let whole = &dots[..wanted.len() / SKETCH_LANES];
        let mut may_guess = self.k <= SKETCH_LANES;
        let mut least_squares = [[0.0; SKETCH_LANES]; PANELS_PER_TEST];
        for (number, (dots, group)) in
            dots.chunks(PANELS_PER_TEST).zip(targets.chunks(PANELS_PER_TEST)).enumerate()
        {
            let mut passed = self.test::<S, IS_COARSE>(simd, dots, group, &mut least_squares);
            if may_guess && (passed.count_ones() > CROWD || self.reach == f32::INFINITY) {
                may_guess = false;
                self.guess_reach(simd, whole, targets);
                passed = self.test::<S, IS_COARSE>(simd, dots, group, &mut least_squares);
            }
            while passed != 0 {
                let position = passed.trailing_zeros() as usize;
                passed &= passed - 1;
                let target = first_target + number * PANELS_PER_TEST * SKETCH_LANES + position;
                if wanted.contains(&target) {
                    let (panel, lane) = (position / SKETCH_LANES, position % SKETCH_LANES);
                    self.note::<IS_COARSE>(target, least_squares[panel][lane], &group[panel], lane);
                }
            }
        }
    }

    /// One bit for each target of a few panels that may be within reach. Also gives a lower bound
    /// on |a − b|² for each.
    #[inline(always)]
    fn test<S: Simd, const IS_COARSE: bool>(
        &self,
        simd: S,
        dots: &[Words],
        targets: &[Roundings],
        least_squares: &mut [[f32; SKETCH_LANES]],
    ) -> u64 {
        let (own_square, own_factor) = (self.square * (1.0 - SLOP), -2.0 * self.step);
        let reach = (self.reach + self.error) * (1.0 + SLOP);
        let mut passed = 0;
        for (panel, ((&dots, other), least_squares)) in
            dots.iter().zip(targets).zip(least_squares).enumerate()
        {
            let dots: f32x16<S> = i32x16::load_array(simd, dots).to_float();
            let lengths = f32x16::load_array(simd, other.squares).mul_add(1.0 - SLOP, own_square);
            let least = (dots * f32x16::load_array(simd, other.steps)).mul_add(own_factor, lengths);
            let errors = f32x16::load_array(simd, other.errors);
            let reaches = errors.mul_add(1.0 + SLOP, reach);
            let mut is_out = least.simd_gt(reaches * reaches);
            if IS_COARSE {
                let slack = f32x16::load_array(simd, other.lengths)
                    .mul_add(2.0 * self.error, self.reach * self.reach);
                is_out |= least.simd_gt(errors.mul_add(2.0 * self.length, slack) * (1.0 + SLOP));
            }
            passed |= (!is_out).to_bitmask() << (panel * SKETCH_LANES);
            *least_squares = least.max(0.0).to_array();
        }
        passed
    }

    /// Lowers the reach by one pass over a block, before its targets are noted one by one. The best
    /// of each lane is a different target, so `k` lie within the `k`-th least of their upper bounds.
    #[inline(always)]
    fn guess_reach<S: Simd>(&mut self, simd: S, dots: &[Words], targets: &[Roundings]) {
        let mut best = f32x16::splat(simd, f32::INFINITY);
        for (&dots, roundings) in dots.iter().zip(targets) {
            let dots: f32x16<S> = i32x16::load_array(simd, dots).to_float();
            let lengths =
                (f32x16::load_array(simd, roundings.squares) + self.square) * (1.0 + SLOP);
            let greatest = (dots * f32x16::load_array(simd, roundings.steps))
                .mul_add(-2.0 * self.step, lengths);
            best = best.min(greatest.max(0.0).sqrt() + f32x16::load_array(simd, roundings.errors));
        }
        let reach = (kth_least(&best.to_array(), self.k) + self.error) * (1.0 + SLOP);
        self.reach = self.reach.min(reach);
    }

    #[inline(always)]
    fn note<const IS_COARSE: bool>(
        &mut self,
        target: usize,
        least_square: f32,
        roundings: &Roundings,
        lane: usize,
    ) {
        let errors = (roundings.errors[lane] + self.error) * (1.0 + SLOP);
        let slack = 2.0
            * (self.error * roundings.lengths[lane] + roundings.errors[lane] * self.length)
            * (1.0 + SLOP);
        let greatest_square = least_square + 2.0 * SLOP * (roundings.squares[lane] + self.square);
        // The second bound gains on the first when the pair is farther apart than the two are long.
        let (lower, upper) = if IS_COARSE
            && least_square > slack
            && 2.0 * least_square > roundings.squares[lane] + self.square
        {
            (
                (least_square - slack).sqrt() * (1.0 - SLOP),
                (greatest_square + slack + errors * errors).sqrt() * (1.0 + SLOP),
            )
        } else {
            (
                least_square.sqrt() * (1.0 - SLOP) - errors,
                greatest_square.sqrt() * (1.0 + SLOP) + errors,
            )
        };
        self.candidates.push((lower, target));
        if upper < self.reach {
            self.reach = self.sketched.offer(upper, self.k, self.reach);
        }
    }

    /// Replaces the bounds of the candidates by closer ones, the most promising first. `bounds`
    /// takes a target, and the one that is likely to follow it.
    pub fn narrow(&mut self, mut bounds: impl FnMut(usize, usize) -> Option<[f32; 2]>) {
        if self.k.saturating_mul(2) < self.candidates.len() {
            self.candidates.select_nth_unstable_by(2 * self.k, |a, b| a.0.total_cmp(&b.0));
        }
        let mut current = (!self.candidates.is_empty()).then_some(0);
        while let Some(position) = current {
            current = (position + 1..self.candidates.len())
                .find(|&next| self.candidates[next].0 <= self.reach);
            let (target, next) =
                (self.candidates[position].1, self.candidates[current.unwrap_or(position)].1);
            if let Some([lower, upper]) = bounds(target, next) {
                self.candidates[position].0 = lower * (1.0 - SLOP);
                self.reach = self.estimated.offer(upper * (1.0 + SLOP), self.k, self.reach);
            }
        }
        self.prune();
    }

    pub fn prune(&mut self) {
        self.candidates.retain(|&(lower, _)| lower <= self.reach);
    }

    /// Whether there are more candidates than it pays to keep waiting, even after pruning.
    pub fn is_crowded(&mut self) -> bool {
        let room = 512 + if self.k == usize::MAX { 0 } else { 4 * self.k };
        if self.candidates.len() <= room {
            return false;
        }
        self.prune();
        self.candidates.len() > room / 2
    }
}

/// The least few of some non-negative bounds, which are ordered as their bits are.
#[derive(Default)]
struct Least(BinaryHeap<u32>);

impl Least {
    /// Returns `reach`, lowered to the `k`-th least bound once there are that many.
    fn offer(&mut self, bound: f32, k: usize, reach: f32) -> f32 {
        if bound >= reach || k == usize::MAX {
            return reach;
        }
        if self.0.len() < k {
            self.0.push(bound.to_bits());
        } else if let Some(mut greatest) = self.0.peek_mut() {
            *greatest = bound.to_bits();
        }
        self.0
            .peek()
            .filter(|_| self.0.len() == k)
            .map_or(reach, |&greatest| f32::from_bits(greatest))
    }
}
