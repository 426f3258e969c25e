//! What every method of solving a dual problem offers.

use patternkit_core::error::Result;

use super::dual::Dual;
use super::threads::Threads;

pub struct Settings {
    pub tolerance: f64,
    /// For each machine: the most steps of SMO, and the most passes of the linear solver.
    pub max_steps: u64,
    pub max_passes: u64,
    /// For all the machines together.
    pub cache_bytes: usize,
    pub shrinking: bool,
}

pub trait Solver {
    /// Improves `dual` until its gap is below `tolerance`, and says whether it got there.
    fn solve(&mut self, dual: &mut Dual, tolerance: f64, threads: &mut Threads) -> Result<bool>;

    /// Takes note that some coefficients of `dual` have risen by these amounts, before a `solve`.
    fn restart(
        &mut self,
        dual: &mut Dual,
        rises: &[(usize, f64)],
        threads: &mut Threads,
    ) -> Result<()>;

    /// The steps or passes since the start or the restart.
    fn iterations(&self) -> u64;
}
