//! Sums over features. A metric supplies one term; the loops around it are shared.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::panel::{LANES, Line};
use super::power;
use super::product::{Crossed, Step};
use crate::runtime::simd;

/// What one feature contributes. With Δ for x − y:
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    /// |Δ|
    Absolute,
    /// Δ²
    Square,
    /// |Δ|³
    Cube,
    /// |Δ|^(n/2)
    Halves(u32),
    /// |Δ|^p
    Power(f64),
    /// |Δ|, of which the largest is kept instead of the sum
    Largest,
    /// 1 if x ≠ y
    Unequal,
    /// x·y
    Product,
}

impl Term {
    pub fn of_order(order: f64) -> Self {
        match order {
            1.0 => Self::Absolute,
            2.0 => Self::Square,
            3.0 => Self::Cube,
            f64::INFINITY => Self::Largest,
            _ if order <= 1024.0 && (2.0 * order).fract() == 0.0 => {
                Self::Halves((2.0 * order) as u32)
            }
            _ => Self::Power(order),
        }
    }

    #[inline(always)]
    pub fn of<S: Simd>(self, x: f64x8<S>, y: f64x8<S>) -> f64x8<S> {
        let size = (x - y).abs();
        match self {
            Self::Absolute | Self::Largest => size,
            Self::Square => (x - y) * (x - y),
            Self::Cube => size * size * size,
            Self::Halves(halves) => power::in_halves(size, halves),
            Self::Power(order) => power::real(size, order),
            Self::Unequal => {
                x.simd_ne(y).select(f64x8::splat(x.simd, 1.0), f64x8::splat(x.simd, 0.0))
            }
            Self::Product => x * y,
        }
    }

    /// Takes one more feature into a sum.
    #[inline(always)]
    pub fn extend<S: Simd>(self, sum: f64x8<S>, x: f64x8<S>, y: f64x8<S>, weight: f64) -> f64x8<S> {
        let value = self.of(x, y) * weight;
        if let Self::Largest = self { value.max(sum) } else { sum + value }
    }

    /// The rough cost of one term in CPU cycles.
    pub fn cycles(self) -> f64 {
        match self {
            Self::Halves(_) => 2.0,
            Self::Power(_) => 8.0,
            _ => 0.3,
        }
    }
}

/// The pairs of vectors to sum over.
pub enum Operands<'a> {
    Crossed(Crossed<'a, f64, LANES>),
    /// Two panels lane by lane, continuing the sums.
    Paired {
        left: &'a [Line],
        right: &'a [Line],
        sums: &'a mut Line,
    },
}

/// Sums a term over the features in order, without fusing: the same bits at every SIMD level.
pub fn fold(term: Term, weights: Option<&[f64]>, operands: Operands) {
    // Each closure fixes the variant at compile time, which leaves no `match` in the inner loop.
    match term {
        Term::Absolute => weigh::<false>(|| Term::Absolute, weights, operands),
        Term::Square => weigh::<false>(|| Term::Square, weights, operands),
        Term::Cube => weigh::<false>(|| Term::Cube, weights, operands),
        Term::Halves(halves) => weigh::<true>(move || Term::Halves(halves), weights, operands),
        Term::Power(order) => weigh::<true>(move || Term::Power(order), weights, operands),
        Term::Largest => weigh::<false>(|| Term::Largest, weights, operands),
        Term::Unequal => weigh::<false>(|| Term::Unequal, weights, operands),
        Term::Product => weigh::<false>(|| Term::Product, weights, operands),
    }
}

fn weigh<const IS_HEAVY: bool>(
    term: impl Fn() -> Term + Copy,
    weights: Option<&[f64]>,
    operands: Operands,
) {
    match weights {
        None => {
            dispatch!(simd::level(), simd => run(simd, Exact::<_, _, IS_HEAVY>(term, |_| 1.0), operands))
        }
        Some(weights) => {
            let step = Exact::<_, _, IS_HEAVY>(term, |feature: usize| weights[feature]);
            dispatch!(simd::level(), simd => run(simd, step, operands));
        }
    }
}

#[inline(always)]
fn run<S: Simd>(simd: S, step: impl Step<S, f64x8<S>>, operands: Operands) {
    match operands {
        Operands::Crossed(panels) => panels.multiply(simd, step, |sum, _, _| sum),
        Operands::Paired { left, right, sums } => {
            let mut sum = f64x8::load_array(simd, *sums);
            for (feature, (&x, &y)) in left.iter().zip(right).enumerate() {
                sum =
                    step.step(sum, f64x8::load_array(simd, x), f64x8::load_array(simd, y), feature);
            }
            *sums = sum.to_array();
        }
    }
}

/// A term, and the weight of each feature.
#[derive(Clone, Copy)]
struct Exact<T, W, const IS_HEAVY: bool>(T, W);

impl<S, T, W, const IS_HEAVY: bool> Step<S, f64x8<S>> for Exact<T, W, IS_HEAVY>
where
    S: Simd,
    T: Fn() -> Term + Copy,
    W: Fn(usize) -> f64 + Copy,
{
    const IS_HEAVY: bool = IS_HEAVY;

    #[inline(always)]
    fn step(self, sum: f64x8<S>, x: f64x8<S>, y: f64x8<S>, feature: usize) -> f64x8<S> {
        self.0().extend(sum, x, y, self.1(feature))
    }
}

/// Dot products with fused multiply-adds. The last bits vary by level, so no reference uses it.
#[derive(Clone, Copy)]
pub struct FusedProduct;

impl<S: Simd> Step<S, f64x8<S>> for FusedProduct {
    #[inline(always)]
    fn step(self, sum: f64x8<S>, x: f64x8<S>, y: f64x8<S>, _: usize) -> f64x8<S> {
        x.mul_add(y, sum)
    }
}
