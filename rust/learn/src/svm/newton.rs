//! Newton's method for a linear machine with many more patterns than features.
//!
//! Idea: round the corner of the hinge loss, so that the primal problem in (w, b) is smooth and
//! made of quadratic pieces. Each pattern then has the coefficient
//!
//! ```text
//! β = clamp(anchor + sharpness · (y − w·x − b), lower, upper)
//! ```
//!
//! and at the minimum w = Σ β·x and Σβ = 0. Only the patterns that are not clamped bend the loss,
//! so the Hessian is cheap. At each minimum the anchors move to β and the corner is sharpened. The
//! anchors converge to the exact dual solution, whatever the units of the features.
//! Sources: Rockafellar (1976) for the proximal method of multipliers; Keerthi and DeCoste (2005)
//! for Newton steps with an exact line search.
//! Cost: some tens of steps, each of one pass over the rows and d³/6 multiply-adds.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::LANES;
use patternkit_core::runtime::simd;

use super::dual::Dual;
use super::hessian::OuterProducts;
use super::primal::Primal;
use super::threads::Threads;
use crate::arithmetic::{add_multiple, total};
use crate::cholesky;

const SHARPENING: f64 = 4.0;
/// Sharpness times a typical squared length. The first corner is no sharper than this.
const FIRST_CURVATURE: f64 = 1e3;
/// How far the corner may be sharpened past the greater of C and its first value. Beyond that,
/// rounding in the scores would decide the coefficients.
const MOST_SHARPENING: f64 = 1e8;
/// A minimum on the way is near enough once a step gains this share of what the anchors will.
const ROUGH_MINIMUM: f64 = 0.02;
const MOST_LINE_STEPS: usize = 40;

struct Newton<'a, 'p> {
    primal: &'a mut Primal<'p>,
    dual: &'a mut Dual,
    sharpness: f64,
    anchors: Vec<f64>,
    /// The coefficients before they are clamped.
    unclamped: Vec<f64>,
    /// Σ β·x, and then Σβ.
    pull: Vec<f64>,
    /// Which variables are free, and so are in `bend`.
    is_free: Vec<bool>,
    bend: OuterProducts,
    /// How each score changes along the direction of a step.
    slopes: Vec<f64>,
}

/// Steps until the gap is below `tolerance`, or `primal` has had `max_visits`. The residuals must
/// be fresh.
pub fn minimise(
    primal: &mut Primal,
    dual: &mut Dual,
    (tolerance, max_visits): (f64, u64),
    threads: &mut Threads,
) -> Result<bool> {
    let limits = dual.upper.iter().zip(&dual.lower).map(|(upper, lower)| upper - lower);
    let typical_limit = limits.sum::<f64>() / dual.len() as f64;
    let sharpness = typical_limit.min(FIRST_CURVATURE / primal.typical_square(dual));
    let sharpest =
        MOST_SHARPENING * if typical_limit.is_finite() { typical_limit } else { sharpness };
    let mut newton = Newton {
        sharpness,
        anchors: dual.beta.clone(),
        unclamped: vec![0.0; dual.beta.len()],
        pull: vec![0.0; primal.weights.len() + 1],
        is_free: vec![false; dual.len()],
        bend: OuterProducts::new(primal.weights.len())?,
        slopes: vec![0.0; dual.beta.len()],
        primal,
        dual,
    };
    // `pull` follows the coefficients from 0.
    newton.dual.beta.fill(0.0);
    newton.update_coefficients(threads)?;
    let mut is_solved = false;
    while !is_solved && newton.primal.visits < max_visits {
        let (gain, largest_change) = newton.step(threads)?;
        let (crossings, anchor_gain) = newton.update_coefficients(threads)?;
        // A step within one quadratic piece lands on its minimum.
        let is_minimum = (crossings == 0 && largest_change < 0.1 * tolerance)
            || largest_change < 1e-6 * tolerance;
        if !gain.is_finite() {
            break;
        } else if newton.dual.extremes().gap() < tolerance {
            is_solved = is_minimum;
        } else if is_minimum || gain <= ROUGH_MINIMUM * anchor_gain {
            newton.anchors.copy_from_slice(&newton.dual.beta);
            newton.sharpness = sharpest.min(SHARPENING * newton.sharpness);
            newton.update_coefficients(threads)?;
        }
    }
    // The weights are kept as they are: summing β·x again would lose digits.
    dual.balance();
    Ok(is_solved)
}

impl Newton<'_, '_> {
    /// Makes the coefficients, `pull` and `bend` those of the present residuals. Returns how many
    /// variables became free or clamped, and what the dual would gain if the anchors moved now.
    fn update_coefficients(&mut self, threads: &mut Threads) -> Result<(usize, f64)> {
        let (dual, data, features) = (&mut *self.dual, self.primal.data, self.primal.weights.len());
        let (mut freed, mut clamped, mut free, mut moved) = (vec![], vec![], 0, 0.0);
        let cycles = data.vectors.cycles_per_row();
        dispatch!(simd::level(), _simd => (0..dual.len()).try_for_each(#[inline(always)] |at| {
            let residual = dual.residual[at] - self.primal.intercept;
            self.unclamped[at] = self.anchors[at] + self.sharpness * residual;
            let beta = self.unclamped[at].max(dual.lower[at]).min(dual.upper[at]);
            let rise = beta - std::mem::replace(&mut dual.beta[at], beta);
            moved += (beta - self.anchors[at]).powi(2);
            let is_free = dual.is_free(at);
            free += usize::from(is_free);
            if is_free != std::mem::replace(&mut self.is_free[at], is_free) {
                (if is_free { &mut freed } else { &mut clamped }).push(dual.rows[at]);
            }
            if rise == 0.0 {
                return Ok(());
            }
            data.add_to(&mut self.pull[..features], rise, dual.rows[at]);
            self.pull[features] += rise;
            threads.checkpoint.spend(cycles)
        }))?;
        let crossings = freed.len() + clamped.len();
        if free <= crossings {
            self.bend.sums.fill(0.0);
            freed = dual.rows_of((0..dual.len()).filter(|&at| self.is_free[at]));
            clamped.clear();
        }
        self.bend.add(&data, &freed, 1.0, threads)?;
        self.bend.add(&data, &clamped, -1.0, threads)?;
        Ok((crossings, moved / self.sharpness))
    }

    /// Moves (w, b) to the lowest point along Newton's direction. Returns about twice what the
    /// objective fell by, and the largest change that the full step would make to a score.
    fn step(&mut self, threads: &mut Threads) -> Result<(f64, f64)> {
        let (size, features) = (self.bend.size, self.primal.weights.len());
        let mut hessian: Vec<f64> = self.bend.sums.iter().map(|sum| self.sharpness * sum).collect();
        for feature in 0..features {
            hessian[feature * (size + 1)] = 1.0 + hessian[feature * (size + 1)].max(0.0);
        }
        // With no free pattern nothing bends the intercept, and the line search finds its step.
        hessian[size * size - 1] = hessian[size * size - 1].max(self.sharpness);
        let mut downhill = self.pull.clone();
        add_multiple(&mut downhill, -1.0, &self.primal.weights);
        let mut direction = downhill.clone();
        cholesky::solve(&mut hessian, &mut direction, threads.checkpoint)?;

        let (rows, shift) = (&self.dual.rows, direction[features]);
        Primal::project(&self.primal.data, rows, &direction, &mut self.slopes, threads)?;
        self.primal.visits += rows.len() as u64;
        let descent: f64 = downhill.iter().zip(&direction).map(|(a, b)| a * b).sum();
        let square = direction[..features].iter().map(|value| value * value).sum();
        let length = self.line_search(descent, square, shift);

        add_multiple(&mut self.primal.weights, length, &direction);
        self.primal.intercept += length * shift;
        add_multiple(&mut self.dual.residual, -length, &self.slopes);
        let changes = self.slopes[..self.dual.len()].iter().map(|slope| (slope + shift).abs());
        Ok((length * descent, changes.fold(0.0, f64::max) * length.max(1.0)))
    }

    /// The root of the derivative along the direction, which is piecewise linear, rises, and starts
    /// at −`descent`. `square` is the squared length of the direction's part in w.
    fn line_search(&self, descent: f64, square: f64, shift: f64) -> f64 {
        let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..MOST_LINE_STEPS {
            let (rise, bend) =
                dispatch!(simd::level(), simd => self.loss_along(simd, length, shift));
            let derivative = rise + length * square - descent;
            if descent <= 0.0 || derivative.abs() <= 1e-3 * descent {
                break;
            }
            *(if derivative < 0.0 { &mut low } else { &mut high }) = length;
            let guess = length - derivative / (square + bend);
            let fallback = if high.is_finite() { (low + high) / 2.0 } else { 4.0 * low };
            length = if low < guess && guess < high.min(4.0 * fallback) { guess } else { fallback };
        }
        length
    }

    /// After a step of this length: how much the loss's derivative has risen, and its curvature.
    #[inline(always)]
    fn loss_along<S: Simd>(&self, simd: S, length: f64, shift: f64) -> (f64, f64) {
        let zero = f64x8::splat(simd, 0.0);
        let (mut rise, mut bend) = (zero, zero);
        for line in 0..self.slopes.len() / LANES {
            let [slope, unclamped, beta, lower, upper] = [
                f64x8::load_array_ref(simd, &self.slopes.as_chunks().0[line]) + shift,
                f64x8::load_array_ref(simd, &self.unclamped.as_chunks().0[line]),
                f64x8::load_array_ref(simd, &self.dual.beta.as_chunks().0[line]),
                f64x8::load_array_ref(simd, &self.dual.lower.as_chunks().0[line]),
                f64x8::load_array_ref(simd, &self.dual.upper.as_chunks().0[line]),
            ];
            let moved = unclamped - slope * (length * self.sharpness);
            rise += (beta - moved.max(lower).min(upper)) * slope;
            bend += (moved.simd_gt(lower) & moved.simd_lt(upper)).select(slope * slope, zero);
        }
        (total(rise), self.sharpness * total(bend))
    }
}
