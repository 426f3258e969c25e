//! Where and for how long work runs: SIMD level, threads, memory, cancellation and progress.

mod checkpoint;
pub mod memory;
mod pool;
mod run;
pub mod simd;

pub use checkpoint::{Checkpoint, Watcher};
pub use run::{Run, cap_default_threads};
