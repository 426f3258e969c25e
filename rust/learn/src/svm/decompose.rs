//! Solves a dual problem of any size, a working set at a time.
//!
//! Idea: SMO runs on a few hundred variables, whose kernel matrix stays in the CPU's cache. Only
//! then are all the residuals updated, by one threaded matrix product. When most variables rest at
//! a bound, the problem shrinks to the others; every variable is checked again before the end.
//! Sources: Joachims (1999) for decomposition and shrinking; Serafini and Zanni (2005) for keeping
//! part of the last working set.
//! Cost: a kernel row for each variable that a round moves, unless it is cached.

use crate::vectors::Vectors;
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::Line;

use super::cache::{COSTLY_DEPTH, KernelRows};
use super::dual::{Dual, Extremes};
use super::kernel::Kernel;
use super::smo;
use super::solver::{Settings, Solver};
use super::threads::Threads;

/// A problem this small is its own working set.
pub const WHOLE: usize = 256;
/// A part of the problem is solved only to this share of the whole gap, as the rest will move too.
const ROUND_GOAL: f64 = 0.1;
const SHRUNK_GOAL: f64 = 0.01;
/// A round ends after this many steps for each variable of its working set.
const STEPS_PER_MEMBER: u64 = 20;
/// Changes are applied in groups, whose patterns are packed together.
const RISES_AT_ONCE: usize = 512;

pub struct Decomposition<'a> {
    pub kernel: &'a Kernel,
    pub data: &'a Vectors<'a>,
    pub settings: &'a Settings,
    /// This problem's share of the cache.
    pub cache_bytes: usize,
    pub steps: u64,
}

impl Solver for Decomposition<'_> {
    fn solve(&mut self, dual: &mut Dual, tolerance: f64, threads: &mut Threads) -> Result<bool> {
        let mut rows = KernelRows::new(self.kernel, self.data, dual, self.cache_bytes);
        let (mut members, mut matrix) = (vec![], vec![]);
        loop {
            let extremes = dual.extremes();
            let gap = extremes.gap();
            if gap < tolerance || self.steps >= self.settings.max_steps {
                return Ok(gap < tolerance);
            }
            let mut part;
            if let Some(active) = self.shrunk(dual, extremes) {
                // The memory goes to the smaller problem.
                drop(rows);
                (part, members) = (dual.part(&active), active);
                self.solve(&mut part, tolerance.max(gap * SHRUNK_GOAL), threads)?;
                rows = KernelRows::new(self.kernel, self.data, dual, self.cache_bytes);
            } else {
                members = working_set(dual, extremes, &members, working_len(dual));
                part = dual.part(&members);
                rows.among(dual, &members, &mut matrix, threads)?;
                if members.len() == dual.len() {
                    while self.round(dual, &matrix, tolerance, threads)? > 0 {}
                    return Ok(dual.extremes().gap() < tolerance);
                }
                self.round(&mut part, &matrix, tolerance.max(gap * ROUND_GOAL), threads)?;
            }
            let mut rises = vec![];
            for (&member, &beta) in members.iter().zip(&part.beta) {
                if beta != dual.beta[member] {
                    rises.push((member, beta - std::mem::replace(&mut dual.beta[member], beta)));
                }
            }
            for rises in rises.chunks(RISES_AT_ONCE) {
                rows.apply(dual, rises, threads)?;
            }
            if rises.is_empty() || !dual.objective().is_finite() {
                return Ok(false);
            }
        }
    }

    fn restart(
        &mut self,
        dual: &mut Dual,
        rises: &[(usize, f64)],
        threads: &mut Threads,
    ) -> Result<()> {
        self.steps = 0;
        let mut rows = KernelRows::new(self.kernel, self.data, dual, 0);
        rises.chunks(RISES_AT_ONCE).try_for_each(|rises| rows.apply(dual, rises, threads))
    }

    fn iterations(&self) -> u64 {
        self.steps
    }
}

impl Decomposition<'_> {
    /// Runs SMO for a bounded time, and returns the steps that it took.
    fn round(
        &mut self,
        dual: &mut Dual,
        matrix: &[Line],
        goal: f64,
        threads: &mut Threads,
    ) -> Result<u64> {
        let allowed = STEPS_PER_MEMBER * dual.len() as u64;
        let steps =
            smo::optimise(dual, matrix, goal, allowed.min(self.settings.max_steps - self.steps));
        self.steps += steps;
        threads.checkpoint.spend(steps as usize * (100 + 3 * dual.len()))?;
        Ok(steps)
    }

    /// The variables that may still move, if they are few enough to be worth a problem of their
    /// own.
    fn shrunk(&self, dual: &Dual, extremes: Extremes) -> Option<Vec<usize>> {
        // Shrinking empties the cache, which is a loss if that holds most of the costly rows in
        // use.
        let is_cached = self.kernel.depth(self.data) >= COSTLY_DEPTH
            && dual.len().saturating_mul(dual.len()) <= self.settings.cache_bytes;
        if !self.settings.shrinking || dual.len() <= 2 * WHOLE || is_cached {
            return None;
        }
        let active = (0..dual.len()).filter(|&at| dual.may_move(at, extremes));
        (active.clone().count() <= dual.len() / 2).then(|| active.collect())
    }
}

/// A set is best with room for the free variables, which have to settle together.
fn working_len(dual: &Dual) -> usize {
    if dual.len() <= WHOLE {
        return dual.len();
    }
    let free = (0..dual.len()).filter(|&at| dual.is_free(at)).count();
    free.max(WHOLE.min(dual.len() / 16)).clamp(WHOLE / 4, 2 * WHOLE)
}

/// At most `len` variables, in order: the free ones of the `last` set, up to half of the places,
/// and then those that break the optimality conditions most, from both sides.
fn working_set(dual: &Dual, extremes: Extremes, last: &[usize], len: usize) -> Vec<usize> {
    if len >= dual.len() {
        return (0..dual.len()).collect();
    }
    let mut members: Vec<usize> = last.iter().copied().filter(|&at| dual.is_free(at)).collect();
    if members.len() > len / 2 {
        // Those far from the middle have the furthest to go.
        let middle = (extremes.highest_rising + extremes.lowest_falling) / 2.0;
        let distance = |&at: &usize| (dual.residual[at] - middle).abs();
        members.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        members.truncate(len / 2);
    }
    let per_side = (len - members.len()) / 2;
    let rising = |at| dual.can_rise(at);
    members.extend(greatest(dual, 1.0, extremes.lowest_falling, per_side, rising));
    let falling = |at| dual.can_fall(at);
    members.extend(greatest(dual, -1.0, -extremes.highest_rising, per_side, falling));
    members.sort_unstable();
    members.dedup();
    members
}

/// The `count` eligible variables with the greatest `sign` times residual, if that exceeds `floor`.
fn greatest(
    dual: &Dual,
    sign: f64,
    mut floor: f64,
    count: usize,
    is_eligible: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let order = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let mut best = Vec::with_capacity(2 * count);
    for (at, &residual) in dual.residual.iter().enumerate() {
        if (sign * residual > floor) & is_eligible(at) {
            best.push((sign * residual, at));
            if best.len() == 2 * count {
                floor = best.select_nth_unstable_by(count - 1, order).1.0;
                best.truncate(count);
            }
        }
    }
    best.sort_unstable_by(order);
    best.into_iter().take(count).map(|(_, at)| at)
}
