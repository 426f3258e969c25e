//! Metrics that are one sum over the features and a final step: Minkowski and Hamming.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::fold::Term;
use super::formula::Formula;
use super::panel::{LANES, Line};
use super::power;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::simd;

#[derive(Clone, Copy)]
enum Finish {
    Nothing,
    Divide(f64),
    SquareRoot,
    Root(f64),
}

#[derive(Clone, Copy)]
pub struct Additive {
    pub term: Term,
    finish: Finish,
    pub smallest_safe_sum: f64,
}

impl Additive {
    /// For Mahalanobis distance, the sum is over the features after they are transformed.
    pub fn of(metric: &Formula, features: usize) -> Option<Self> {
        let weights = metric.weights();
        let (term, finish) = match *metric {
            Formula::Minkowski { order: order @ (1.0 | f64::INFINITY), .. } => {
                (Term::of_order(order), Finish::Nothing)
            }
            Formula::Minkowski { order: 2.0, .. } | Formula::Mahalanobis { .. } => {
                (Term::Square, Finish::SquareRoot)
            }
            Formula::Minkowski { order, .. } => (Term::of_order(order), Finish::Root(order)),
            Formula::SquaredEuclidean { .. } => (Term::Square, Finish::Nothing),
            Formula::Hamming { .. } => (
                Term::Unequal,
                Finish::Divide(weights.map_or(features as f64, |weights| weights.iter().sum())),
            ),
            Formula::Cosine { .. } | Formula::KMedian { .. } => return None,
        };
        let can_underflow = !matches!(term, Term::Absolute | Term::Largest | Term::Unequal);
        let heaviest = weights.unwrap_or_default().iter().copied().fold(1.0, f64::max);
        Some(Self {
            term,
            finish,
            smallest_safe_sum: if can_underflow { SMALLEST_SAFE_SUM * heaviest } else { 0.0 },
        })
    }

    #[inline]
    pub fn is_in_range(self, sum: f64) -> bool {
        (self.smallest_safe_sum..=f64::MAX).contains(&sum)
    }

    /// The distance for one sum that is in range.
    #[inline]
    pub fn distance(self, sum: f64) -> f64 {
        match self.finish {
            Finish::Nothing => sum,
            Finish::SquareRoot => sum.sqrt(),
            Finish::Divide(_) | Finish::Root(_) => {
                let mut sums = [[sum; LANES]];
                self.finish(&mut sums);
                sums[0][0]
            }
        }
    }

    /// The inverse of `distance`, to within rounding.
    #[inline]
    pub fn sum(self, distance: f64) -> f64 {
        match self.finish {
            Finish::Nothing => distance,
            Finish::Divide(total) => distance * total,
            Finish::SquareRoot => distance * distance,
            Finish::Root(order) => distance.powf(order),
        }
    }

    /// Whether a larger difference never gives a smaller distance, even after rounding.
    pub fn is_monotone(self) -> bool {
        !matches!(self.finish, Finish::Root(_))
    }

    /// Turns sums into distances. A sum out of range becomes NaN; returns whether any did.
    pub fn finish(self, sums: &mut [Line]) -> bool {
        dispatch!(simd::level(), simd => match self.finish {
            Finish::Nothing => self.map(simd, sums, #[inline(always)] |sum| sum),
            Finish::Divide(total) => self.map(simd, sums, #[inline(always)] |sum| sum / total),
            Finish::SquareRoot => self.map(simd, sums, #[inline(always)] |sum| sum.sqrt()),
            Finish::Root(order) => self.map(simd, sums, #[inline(always)] |sum| self.root(sum, order)),
        })
    }

    #[inline(always)]
    fn map<S: Simd>(
        self,
        simd: S,
        sums: &mut [Line],
        finish: impl Fn(f64x8<S>) -> f64x8<S>,
    ) -> bool {
        let mut all_in_range = <f64x8<S> as SimdBase<S>>::Mask::splat(simd, true);
        for line in sums {
            let sum = f64x8::load_array(simd, *line);
            let in_range = sum.simd_ge(self.smallest_safe_sum) & sum.simd_le(f64::MAX);
            *line = in_range.select(finish(sum), f64x8::splat(simd, f64::NAN)).to_array();
            all_in_range &= in_range;
        }
        all_in_range.any_false()
    }

    /// The root, made exact wherever a short number has exactly this power. Points two units apart
    /// along an axis are then within a radius of 2, whatever the order.
    #[inline(always)]
    fn root<S: Simd>(self, sum: f64x8<S>, order: f64) -> f64x8<S> {
        const DROPPED: u64 = (1 << 16) - 1;
        let root = power::real(sum, order.recip());
        let short = f64x8::from_bits((root.to_bits() + DROPPED / 2) & !DROPPED);
        self.term.of(short, f64x8::splat(sum.simd, 0.0)).simd_eq(sum).select(short, root)
    }
}
