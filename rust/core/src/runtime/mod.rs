//! Where and for how long work runs: SIMD level, threads, cancellation and progress.

mod pool;
mod pulse;
mod run;
pub mod simd;

pub use pulse::{Pulse, Watcher};
pub use run::Run;
