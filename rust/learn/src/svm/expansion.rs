//! The trained machines, gathered into one table of support vectors as libsvm lays it out.

use patternkit_core::error::Result;
use patternkit_core::runtime::memory;

/// The machine of two classes. Its score is positive for the first.
#[derive(Clone, Default)]
pub struct Machine {
    /// The row and the coefficient of each support vector. Those of the first class are positive.
    pub support: Vec<(usize, f64)>,
    pub intercept: f64,
    /// Not finite if the kernel overflowed.
    pub objective: f64,
    /// ‖w‖².
    pub squared_norm: f64,
    pub iterations: u64,
    pub converged: bool,
    /// The slope and offset that turn a score into log odds, if they were asked for.
    pub sigmoid: [f64; 2],
}

pub struct Expansion {
    /// The rows that any machine uses, class by class.
    pub support: Vec<usize>,
    /// For each of those, its coefficient against each other class.
    pub coefficients: Vec<f64>,
}

/// The pairs (0, 1), (0, 2), ..., (1, 2), ..., which is the order of the machines.
pub fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

impl Expansion {
    /// `classes` lists the rows of each class, out of `rows` in all.
    pub fn new(machines: &[Machine], classes: &[&[usize]], rows: usize) -> Result<Self> {
        let mut places = memory::filled(None, rows)?;
        for &(row, _) in machines.iter().flat_map(|machine| &machine.support) {
            places[row] = Some(0);
        }
        let mut support = memory::with_capacity(rows)?;
        for &row in classes.iter().copied().flatten() {
            if let Some(place) = &mut places[row] {
                *place = support.len();
                support.push(row);
            }
        }
        let rivals = classes.len() - 1;
        let mut coefficients = memory::filled(0.0, support.len() * rivals)?;
        for ((a, b), machine) in class_pairs(classes.len()).zip(machines) {
            for &(row, beta) in &machine.support {
                let rival = if beta > 0.0 { b - 1 } else { a };
                coefficients[places[row].unwrap_or(0) * rivals + rival] = beta;
            }
        }
        Ok(Self { support, coefficients })
    }
}
