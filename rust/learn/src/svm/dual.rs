//! The variables of a dual problem, or of a part of one.

use patternkit_core::kernels::vector::panel::LANES;

/// The numeric columns are padded to whole lines with variables that cannot move.
#[derive(Clone)]
pub struct Dual {
    /// The row of the data that each variable belongs to.
    pub rows: Vec<usize>,
    pub beta: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub residual: Vec<f64>,
}

/// The solution is optimal when no variable that can rise has a higher residual than one that can
/// fall.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub highest_rising: f64,
    pub lowest_falling: f64,
}

impl Extremes {
    pub fn gap(self) -> f64 {
        self.highest_rising - self.lowest_falling
    }
}

impl Dual {
    /// The start, where every coefficient is 0. `limits` holds y·C for each row.
    pub fn new(rows: Vec<usize>, limits: &[f64]) -> Self {
        let column = |value: fn(f64) -> f64| padded(limits.iter().map(|&limit| value(limit)));
        Self {
            rows,
            beta: column(|_| 0.0),
            lower: column(|limit| limit.min(0.0)),
            upper: column(|limit| limit.max(0.0)),
            residual: column(f64::signum),
        }
    }

    /// The problem in some of the variables, with the others held still.
    pub fn part(&self, members: &[usize]) -> Self {
        let column = |values: &[f64]| padded(members.iter().map(|&member| values[member]));
        Self {
            rows: self.rows_of(members.iter().copied()),
            beta: column(&self.beta),
            lower: column(&self.lower),
            upper: column(&self.upper),
            residual: column(&self.residual),
        }
    }

    pub fn rows_of(&self, members: impl Iterator<Item = usize>) -> Vec<usize> {
        members.map(|member| self.rows[member]).collect()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn can_rise(&self, at: usize) -> bool {
        self.beta[at] < self.upper[at]
    }

    pub fn can_fall(&self, at: usize) -> bool {
        self.beta[at] > self.lower[at]
    }

    pub fn is_free(&self, at: usize) -> bool {
        self.can_rise(at) & self.can_fall(at)
    }

    /// Whether a variable could be part of a step that gains, given the extremes of all.
    pub fn may_move(&self, at: usize, extremes: Extremes) -> bool {
        (self.can_rise(at) & (self.residual[at] >= extremes.lowest_falling))
            | (self.can_fall(at) & (self.residual[at] <= extremes.highest_rising))
    }

    /// Holds some variables at 0, and restores Σβ = 0. Returns how much each variable rose; the
    /// residuals are the caller's to update.
    pub fn exclude(&mut self, members: impl Iterator<Item = usize>) -> Vec<(usize, f64)> {
        let before = self.beta.clone();
        for at in members {
            (self.beta[at], self.lower[at], self.upper[at]) = (0.0, 0.0, 0.0);
        }
        self.balance();
        let rises = self.beta.iter().zip(before).map(|(after, before)| after - before);
        rises.enumerate().filter(|&(_, rise)| rise != 0.0).collect()
    }

    /// Restores Σβ = 0, and returns how much some variables rose; the residuals are the caller's to
    /// update. The free variables share the change, which then disturbs the solution least.
    pub fn balance(&mut self) -> Vec<(usize, f64)> {
        const MOST_SHARERS: usize = 64;
        let (mut excess, mut rises): (f64, _) = (self.beta.iter().sum(), vec![]);
        let free: Vec<usize> =
            (0..self.len()).filter(|&at| self.is_free(at)).take(MOST_SHARERS).collect();
        for (place, &at) in free.iter().enumerate() {
            let wanted = self.beta[at] - excess / (free.len() - place) as f64;
            let beta = wanted.max(self.lower[at]).min(self.upper[at]);
            let rise = beta - std::mem::replace(&mut self.beta[at], beta);
            rises.push((at, rise));
            excess += rise;
        }
        // What they had no room for is taken from the heavier class, unless it is only rounding.
        let rounding = 1e-13 * self.beta.iter().map(|beta| beta.abs()).sum::<f64>();
        for at in 0..self.len() {
            if excess.abs() > rounding && self.beta[at] * excess > 0.0 {
                let rise = -excess.abs().min(self.beta[at].abs()).copysign(excess);
                self.beta[at] += rise;
                rises.push((at, rise));
                excess += rise;
            }
        }
        rises
    }

    pub fn extremes(&self) -> Extremes {
        let (mut highest_rising, mut lowest_falling) = (f64::NEG_INFINITY, f64::INFINITY);
        for (at, &residual) in self.residual.iter().enumerate() {
            // The tests that seldom hold come first, so that the branches are predictable.
            if residual > highest_rising && self.can_rise(at) {
                highest_rising = residual;
            }
            if residual < lowest_falling && self.can_fall(at) {
                lowest_falling = residual;
            }
        }
        Extremes { highest_rising, lowest_falling }
    }

    /// The residual that the free variables share, or else the middle of the range that is optimal.
    pub fn intercept(&self) -> f64 {
        let free = (0..self.len()).filter(|&at| self.is_free(at));
        let (count, sum) = free.fold((0, 0.0), |(n, sum), at| (n + 1, sum + self.residual[at]));
        if count > 0 {
            return sum / f64::from(count);
        }
        let extremes = self.extremes();
        (extremes.highest_rising + extremes.lowest_falling) / 2.0
    }

    /// It is not finite if any residual has overflowed.
    pub fn objective(&self) -> f64 {
        let terms = self.beta.iter().zip(&self.residual);
        terms.map(|(beta, residual)| beta.abs() + beta * residual).sum::<f64>() / 2.0
    }
}

fn padded(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut column: Vec<f64> = values.collect();
    column.resize(column.len().next_multiple_of(LANES), 0.0);
    column
}
