//! Trains one machine for each pair of classes, sharing out the threads and the cache.

use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::runtime::Run;

use super::crew::Crew;
use super::decompose::Solver;
use super::dual::Dual;
use super::kernel::Kernel;

pub struct Settings {
    pub tolerance: f64,
    /// For each machine.
    pub max_steps: u64,
    /// For all the machines together.
    pub cache_bytes: usize,
    pub shrinking: bool,
}

/// It is positive for the first class of its pair.
#[derive(Clone, Default)]
pub struct Machine {
    pub support: Vec<usize>,
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    /// Not finite if the kernel overflowed.
    pub objective: f64,
    pub steps: u64,
    pub converged: bool,
}

/// The machines of the pairs (0, 1), (0, 2) and so on. `classes` lists the rows of each class, and
/// `penalties` holds the C of each row, which is positive in those that are listed.
pub fn train(
    kernel: &Kernel,
    data: &Matrix,
    classes: &[Vec<usize>],
    penalties: &[f64],
    settings: &Settings,
    run: &Run,
) -> Result<Vec<Machine>> {
    let count = classes.len();
    let pairs: Vec<_> = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).collect();
    let threads = run.threads_for((data.rows as f64).powi(2) * kernel.cycles(data) as f64);

    // Each problem packs its own patterns. Past one copy of the data, that comes out of the cache.
    let row_bytes = 8 * kernel.depth(data);
    let largest = pairs.iter().map(|&(a, b)| classes[a].len() + classes[b].len()).max();
    let (copy, packed) = (data.rows * row_bytes, largest.unwrap_or(0) * row_bytes);
    let affordable = (copy + settings.cache_bytes / 2) / packed.max(1);
    let at_once = threads.min(pairs.len() / 2).min(affordable).max(1);
    let budget = (settings.cache_bytes - (at_once * packed).saturating_sub(copy)) / at_once;

    let mut machines = vec![Machine::default(); pairs.len()];
    run.each(
        at_once,
        pairs.len(),
        pairs.iter().zip(&mut machines),
        |(&(a, b), machine), checkpoint| {
            let signed = |class: usize, sign: f64| {
                classes[class].iter().map(move |&row| sign * penalties[row])
            };
            let limits: Vec<f64> = signed(a, 1.0).chain(signed(b, -1.0)).collect();
            let mut dual = Dual::new([&classes[a][..], &classes[b]].concat(), &limits);
            let mut solver = Solver { kernel, data, settings, budget, steps: 0 };
            let mut crew = Crew { run, threads: threads / at_once, checkpoint };
            let converged = solver.solve(&mut dual, settings.tolerance, &mut crew)?;
            let moved = dual.rows.iter().zip(&dual.beta).filter(|&(_, &beta)| beta != 0.0);
            let (support, coefficients) = moved.unzip();
            let (intercept, objective, steps) = (dual.intercept(), dual.objective(), solver.steps);
            *machine = Machine { support, coefficients, intercept, objective, steps, converged };
            Ok(())
        },
    )?;
    Ok(machines)
}
