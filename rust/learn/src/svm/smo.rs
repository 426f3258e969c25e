//! Sequential minimal optimisation of a problem whose whole kernel matrix is at hand.
//!
//! Idea: raise the variable with the highest residual, and lower by as much the partner that gains
//! the most by a second-order estimate. Sources: Platt (1998); Fan, Chen and Lin (2005).
//! Cost: two SIMD passes over the variables for each step.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::kernels::vector::panel::{LANES, Line};
use patternkit_core::runtime::simd;

use super::dual::Dual;

/// Stands in for a curvature that is not positive, as with duplicates or an indefinite kernel.
const FLAT: f64 = 1e-12;

/// Steps until the gap is below `tolerance`, at most `max_steps` times. Returns the steps taken.
pub fn optimise(dual: &mut Dual, matrix: &[Line], tolerance: f64, max_steps: u64) -> u64 {
    dispatch!(simd::level(), simd => iterate(simd, dual, matrix, tolerance, max_steps))
}

#[inline(always)]
fn iterate<S: Simd>(simd: S, dual: &mut Dual, matrix: &[Line], tolerance: f64, cap: u64) -> u64 {
    let lines = dual.beta.len() / LANES;
    let row = |at: usize| &matrix[at * lines..][..lines];
    let mut diagonal = vec![[0.0; LANES]; lines];
    // Adding these to the residuals puts the variables that cannot move out of the running.
    let (mut rise_bar, mut fall_bar) = (diagonal.clone(), diagonal.clone());
    for at in 0..dual.beta.len() {
        (rise_bar[at / LANES][at % LANES], fall_bar[at / LANES][at % LANES]) = bars(dual, at);
    }
    for at in 0..dual.len() {
        diagonal[at / LANES][at % LANES] = row(at).as_flattened()[at];
    }

    let (mut i, mut j, mut step) = (0, 0, 0.0);
    for steps in 0..=cap {
        let mut highest = Best::new(simd, f64::NEG_INFINITY);
        let mut lowest = f64x8::splat(simd, f64::INFINITY);
        let residuals = &mut dual.residual.as_chunks_mut::<LANES>().0[..lines];
        let (row_i, row_j) = (row(i), row(j));
        for line in 0..lines {
            let change = load(simd, row_j, line) - load(simd, row_i, line);
            let residual = change.mul_add(step, load(simd, residuals, line));
            residuals[line] = residual.to_array();
            highest.offer(residual + load(simd, &rise_bar, line));
            lowest = lowest.min(residual + load(simd, &fall_bar, line));
        }
        let Some((first, top)) = highest.winner() else { return steps };
        if steps == cap || top - lowest.reduce_min() < tolerance {
            return steps;
        }
        i = first;

        let (row_i, own) = (row(i), diagonal.as_flattened()[i]);
        let mut gains = Best::new(simd, 0.0);
        for line in 0..lines {
            let slope = -(load(simd, residuals, line) + load(simd, &fall_bar, line)) + top;
            let bend = load(simd, row_i, line).mul_add(-2.0, load(simd, &diagonal, line) + own);
            let bend = bend.simd_gt(0.0).select(bend, f64x8::splat(simd, FLAT));
            gains.offer(slope * slope.abs() / bend);
        }
        let Some((second, _)) = gains.winner() else { return steps };
        j = second;

        let bend = diagonal.as_flattened()[j] + own - 2.0 * row_i.as_flattened()[j];
        step =
            exchange(dual, i, j, (top - dual.residual[j]) / if bend > 0.0 { bend } else { FLAT });
        for at in [i, j] {
            (rise_bar[at / LANES][at % LANES], fall_bar[at / LANES][at % LANES]) = bars(dual, at);
        }
    }
    cap
}

/// Moves up to `wanted` from variable `j` to variable `i`, and returns how much was moved.
#[inline(always)]
fn exchange(dual: &mut Dual, i: usize, j: usize, wanted: f64) -> f64 {
    let (headroom, legroom) = (dual.upper[i] - dual.beta[i], dual.beta[j] - dual.lower[j]);
    let step = wanted.min(headroom).min(legroom);
    // A variable that reaches its bound must equal it exactly, even if rounding left it just short.
    let reach = step * (1.0 + 1e-13);
    dual.beta[i] = if reach >= headroom { dual.upper[i] } else { dual.beta[i] + step };
    dual.beta[j] = if reach >= legroom { dual.lower[j] } else { dual.beta[j] - step };
    step
}

#[inline(always)]
fn bars(dual: &Dual, at: usize) -> (f64, f64) {
    let bar = |is_open| if is_open { 0.0 } else { f64::INFINITY };
    (-bar(dual.can_rise(at)), bar(dual.can_fall(at)))
}

#[inline(always)]
fn load<S: Simd>(simd: S, lines: &[Line], line: usize) -> f64x8<S> {
    f64x8::load_array_ref(simd, &lines[line])
}

/// The first of the greatest values in a run of lines, among those above a floor.
struct Best<S: Simd> {
    values: f64x8<S>,
    positions: f64x8<S>,
    next: f64x8<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S, floor: f64) -> Self {
        Self {
            values: f64x8::splat(simd, floor),
            positions: f64x8::splat(simd, -1.0),
            next: f64x8::load_array(simd, std::array::from_fn(|lane| lane as f64)),
        }
    }

    #[inline(always)]
    fn offer(&mut self, values: f64x8<S>) {
        let is_better = values.simd_gt(self.values);
        self.values = is_better.select(values, self.values);
        self.positions = is_better.select(self.next, self.positions);
        self.next += LANES as f64;
    }

    #[inline(always)]
    fn winner(&self) -> Option<(usize, f64)> {
        let best = self.values.reduce_max();
        let first = self.values.simd_eq(best).select(self.positions, self.next).reduce_min();
        (first >= 0.0).then_some((first as usize, best))
    }
}
