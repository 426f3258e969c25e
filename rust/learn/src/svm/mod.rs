//! Support vector machines, one for each pair of classes.
//!
//! The dual problem is written in signed coefficients β = y·α: maximise y·β − ½ βᵀKβ, where Σβ = 0
//! and each β lies between 0 and y·C. Its gradient, y − Kβ, is called the residual.
//!
//! `pairs` poses the problems, and gives each to a `solver`:
//!
//! - Under any kernel, `decompose` cuts it into working sets, which `smo` solves. `cache`, `kernel`
//!   and `postings` supply the kernel values.
//! - Under the linear kernel, `linear` keeps the weight vector (`primal`) and needs no kernel
//!   values. It chooses between `descent` and `newton`.
//!
//! `expansion` gathers the trained machines, and `decide` evaluates them. `platt` and `coupling`
//! turn their scores into probabilities.

mod cache;
mod coupling;
mod decide;
mod decompose;
mod descent;
mod dual;
mod expansion;
mod hessian;
mod kernel;
mod linear;
mod newton;
mod pairs;
mod platt;
mod postings;
mod primal;
mod smo;
mod solver;
#[cfg(test)]
mod tests;
mod threads;

pub use coupling::couple;
pub use decide::decide;
pub use expansion::{Expansion, Machine};
pub use kernel::{Formula, Kernel};
pub use pairs::{Calibration, Training};
pub use solver::Settings;
