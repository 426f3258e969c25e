//! What an elastic distance must say about itself for the kernels to compute it.
//!
//! Each distance is the cheapest path through a table with a row for each step of one series and a
//! column for each step of the other:
//!
//! ```text
//! cell(i, j) = cost(i, j) + the least of arrivals(cell(i−1, j−1), cell(i−1, j), cell(i, j−1))
//! ```
//!
//! No move may cost less than zero, so a search can give up once a whole row is past its limit.

use fearless_simd::prelude::*;

use super::step::{Cost, Lanes, Point, Step};

/// The barrier of a cell within the band. Unlike +0, adding it compiles to nothing.
pub const OPEN: f64 = -0.0;

/// The part of a distance that runs for every cell. Its methods must be `#[inline(always)]`.
pub trait Recurrence: Scoring + Copy + 'static {
    /// Whether this is DTW, where every path through a cell pays that cell's `cost`.
    const IS_WARPING: bool = false;
    /// Whether each channel has a table of its own. The distance is then the sum of theirs.
    const SPLITS_CHANNELS: bool = false;

    /// A cost that depends on one series alone, such as that of deleting this step.
    #[inline(always)]
    fn skip_cost<S: Simd, V: Lanes<S>>(self, now: Point<V>, _before: Point<V>) -> V {
        now.first
    }

    /// What every way into a cell pays, plus a barrier that is `OPEN` or infinite.
    #[inline(always)]
    fn cost<S: Simd, V: Lanes<S>>(self, _x: Step<V>, _y: Step<V>, barrier: V) -> V {
        barrier
    }

    /// Adds the price of each move to the cell that it comes from: diagonal, up and left. `x` is
    /// the row, `y` the column, and `lag` the column's number less the row's.
    fn arrivals<S: Simd, V: Lanes<S>>(self, x: Step<V>, y: Step<V>, lag: V, from: [V; 3])
    -> [V; 3];
}

/// The part of a distance that runs once for a series or a pair.
pub trait Scoring: Send + Sync {
    /// The least extra cost of a move off the diagonal.
    fn detour_cost(&self) -> f64;

    /// Turns the gaps between the steps of a one-channel series and the range of the values that
    /// they can meet into the least that a path pays to enter their columns. `gaps[j]` belongs to
    /// `values[j + 1]`.
    fn bound_columns(&self, gaps: &mut [f64], values: &[f64]);

    /// The cost of a difference if this is DTW, for which stronger bounds are known.
    #[inline(always)]
    fn warping_cost(&self) -> Option<Cost> {
        None
    }

    /// About how many cells of DTW take as long as one of this distance.
    fn cell_weight(&self) -> f64 {
        2.0
    }

    /// The cells before the first row or column, along the side that holds this series.
    fn border(&self, _values: &[f64], _channels: usize) -> Border {
        Border::CLOSED
    }

    /// The distance of two series of these lengths, given the last cell.
    #[inline(always)]
    fn distance(&self, sum: f64, _lens: [usize; 2]) -> f64 {
        sum
    }

    /// A last cell above this gives a distance above `limit`.
    fn sum_limit(&self, limit: f64, _lens: [usize; 2]) -> f64 {
        Cost::Absolute.sum_limit(limit)
    }

    /// Whether an alignment lists a cell that was entered by such a move, at such a price.
    fn is_pair(&self, _is_diagonal: bool, _price: f64) -> bool {
        true
    }
}

/// Starting a path after `k` steps of a series, for `k` of 1 or more, costs `base + k × slope`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Border {
    pub base: f64,
    pub slope: f64,
}

impl Border {
    /// Every path starts at the first step of both series.
    pub const CLOSED: Self = Self { base: f64::INFINITY, slope: 0.0 };

    #[inline(always)]
    pub fn after(self, steps: usize) -> f64 {
        self.base + steps as f64 * self.slope
    }
}

/// A step, with its `skip_cost` worked out.
#[inline(always)]
pub fn step_of<'a, S: Simd, V: Lanes<S>>(
    recurrence: impl Recurrence,
    now: Point<'a, V>,
    before: Point<'a, V>,
) -> Step<'a, V> {
    Step { now, before, skip_cost: recurrence.skip_cost(now, before) }
}
