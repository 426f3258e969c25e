//! Where and for how long work runs: SIMD level, threads, cancellation and progress.

mod checkpoint;
mod pool;
mod run;
pub mod simd;

pub use checkpoint::{Checkpoint, Watcher};
pub use run::Run;
