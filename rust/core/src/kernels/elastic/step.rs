//! One time step of a series in each SIMD lane, and the ways to measure between two steps.

use fearless_simd::prelude::*;

use crate::kernels::SMALLEST_SAFE_SUM;

/// 2^600: scaling by it is exact, and brings any sum of squares that left `f64` back inside.
pub const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);

pub trait Lanes<S: Simd>: SimdFloat<S, Element = f64> {}
impl<S: Simd, V: SimdFloat<S, Element = f64>> Lanes<S> for V {}

/// A row or a column of the table, as a recurrence sees it.
#[derive(Clone, Copy)]
pub struct Step<'a, V> {
    pub now: Point<'a, V>,
    /// The values one step earlier. Before the first step they are zero.
    pub before: Point<'a, V>,
    /// The recurrence's `skip_cost` of this step, which is worked out once for many cells.
    pub skip_cost: V,
}

/// The value of each channel. The first is kept apart, so that it can stay in a register.
#[derive(Clone, Copy)]
pub struct Point<'a, V> {
    pub first: V,
    /// One vector for each further channel, end to end.
    pub others: &'a [f64],
}

impl<'a, V> Point<'a, V> {
    #[inline(always)]
    pub fn single(first: V) -> Self {
        Self { first, others: &[] }
    }

    /// `values` holds one vector for each channel.
    #[inline(always)]
    pub fn load<S: Simd>(simd: S, values: &'a [f64]) -> Self
    where
        V: Lanes<S>,
    {
        let (first, others) = values.split_at(V::LEN);
        Self { first: V::from_slice(simd, first), others }
    }

    #[inline(always)]
    pub fn channel<S: Simd>(self, channel: usize) -> V
    where
        V: Lanes<S>,
    {
        match channel.checked_sub(1) {
            None => self.first,
            Some(other) => {
                V::from_slice(self.first.token(), &self.others[other * V::LEN..][..V::LEN])
            }
        }
    }

    /// The sum over the channels of a function of their differences. A point of one channel stands
    /// for the same value in all.
    #[inline(always)]
    pub fn total<S: Simd>(self, other: Self, term: impl Fn(V) -> V) -> V
    where
        V: Lanes<S>,
    {
        let (simd, mut total) = (self.first.token(), term(self.first - other.first));
        let own = self.others.chunks_exact(V::LEN);
        if other.others.is_empty() {
            for own in own {
                total += term(V::from_slice(simd, own) - other.first);
            }
        } else {
            for (own, other) in own.zip(other.others.chunks_exact(V::LEN)) {
                total += term(V::from_slice(simd, own) - V::from_slice(simd, other));
            }
        }
        total
    }

    /// The Euclidean distance, even where its square is out of range.
    #[inline(always)]
    pub fn distance<S: Simd>(self, other: Self) -> V
    where
        V: Lanes<S>,
    {
        if self.others.is_empty() {
            return (self.first - other.first).abs();
        }
        let squares = self.total(
            other,
            #[inline(always)]
            |gap| gap * gap,
        );
        let (is_tiny, is_huge) = (squares.simd_lt(SMALLEST_SAFE_SUM), squares.simd_gt(f64::MAX));
        if !(is_tiny | is_huge).any_true() {
            return squares.sqrt();
        }
        let one = V::splat(squares.token(), 1.0);
        let scale = is_tiny.select(one * RESCALE, is_huge.select(one / RESCALE, one));
        let squares = self.total(
            other,
            #[inline(always)]
            |gap| (gap * scale) * (gap * scale),
        );
        squares.sqrt() / scale
    }
}

/// What DTW pays for a difference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// The distance is the root of a sum of squared differences.
    Squared,
    /// The distance is a sum of absolute differences.
    Absolute,
}

impl Cost {
    #[inline(always)]
    pub fn of(self, difference: f64) -> f64 {
        if self == Self::Squared { difference * difference } else { difference.abs() }
    }

    #[inline(always)]
    pub fn of_each<S: Simd, V: Lanes<S>>(self, differences: V) -> V {
        if self == Self::Squared { differences * differences } else { differences.abs() }
    }

    #[inline(always)]
    pub fn distance(self, sum: f64) -> f64 {
        if self == Self::Squared { sum.sqrt() } else { sum }
    }

    /// The limit on sums for one on distances. It rounds outward, so that ties get through.
    #[inline]
    pub fn sum_limit(self, limit: f64) -> f64 {
        (self.of(limit) * (1.0 + 4.0 * f64::EPSILON)).max(SMALLEST_SAFE_SUM)
    }
}
