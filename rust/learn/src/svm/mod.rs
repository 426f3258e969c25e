//! Support vector machines, one for each pair of classes.
//!
//! The dual problem is written in signed coefficients β = y·α: maximise y·β − ½ βᵀKβ, where Σβ = 0
//! and each β lies between 0 and y·C. Its gradient, y − Kβ, is called the residual.
//!
//! `pairs` poses the problems, `decompose` cuts one into working sets, `smo` solves a working set,
//! `rows` and `kernel` supply the kernel values, and `decide` evaluates the trained machines.

mod crew;
mod decide;
mod decompose;
mod dual;
mod kernel;
mod pairs;
mod rows;
mod smo;

pub use decide::decide;
pub use kernel::{Formula, Kernel};
pub use pairs::{Machine, Settings, train};
