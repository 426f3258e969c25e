//! The kernel expansions of trained machines.
//!
//! A support vector serves every machine of its class, so its kernel values are computed once.

use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::{LANES, Line};
use patternkit_core::runtime::{Run, memory, simd};

use super::kernel::{Kernel, add_scaled};
use crate::vectors::Vectors;

/// The sums of a block of queries stay within this size, unless those of eight queries exceed it.
const MOST_SUM_BYTES: usize = 4 << 20;

/// Fills `out` with a row for each query and a column for each pair of classes.
///
/// `classes` holds the class of each support vector. `coefficients` holds a row for each, with its
/// coefficient against each of the `rivals` other classes.
pub fn decide(
    kernel: &Kernel,
    (vectors, classes): (&Vectors, &[usize]),
    (coefficients, rivals): (&[f64], usize),
    queries: &Vectors,
    out: &mut [f64],
    run: &Run,
) -> Result<()> {
    let pairs = rivals * (rivals + 1) / 2;
    let pair_of = |class: usize, rival: usize| {
        let (a, b) = if rival < class { (rival, class) } else { (class, rival + 1) };
        a * (2 * rivals + 1 - a) / 2 + b - a - 1
    };
    memory::require(vectors.rows() * (16 + 8 * kernel.depth(vectors)))?;
    let own = kernel.pack(vectors, (0..vectors.rows()).collect());
    let cycles = kernel.cycles(vectors) + rivals / 4;
    let threads = run.threads_for((queries.rows() * vectors.rows()) as f64 * cycles as f64);
    let affordable = (MOST_SUM_BYTES / size_of::<Line>() / pairs).max(1) * LANES;
    let block =
        kernel.block_len(vectors).min(affordable).min(queries.rows().div_ceil(threads)).max(1);
    let tasks = out.chunks_mut(block * pairs).enumerate();
    run.each(threads, tasks.len(), tasks, |(number, out), checkpoint| {
        let others = kernel.pack(queries, (number * block..).take(out.len() / pairs).collect());
        let lines = others.lines();
        let mut values = vec![[0.0; LANES]; LANES * lines];
        let mut sums = memory::filled([0.0; LANES], pairs * lines)?;
        let panels = classes.chunks(LANES).zip(coefficients.chunks(LANES * rivals));
        for (panel, (classes, coefficients)) in panels.enumerate() {
            kernel.cross(&own, panel, &others, &mut values);
            let rows = values.chunks_exact(lines).zip(coefficients.chunks_exact(rivals));
            dispatch!(simd::level(), simd => for (&class, (row, factors)) in classes.iter().zip(rows) {
                for (rival, &factor) in factors.iter().enumerate() {
                    if factor != 0.0 {
                        add_scaled(simd, &mut sums[pair_of(class, rival) * lines..], factor, row);
                    }
                }
            });
            checkpoint.spend(LANES * block * cycles)?;
        }
        // Transposed in tiles, so that each line of sums is fetched once.
        for (tile, sums) in sums.chunks(64 * lines).enumerate() {
            for (query, out) in out.chunks_exact_mut(pairs).enumerate() {
                for (value, sums) in out[64 * tile..].iter_mut().zip(sums.chunks_exact(lines)) {
                    *value = sums.as_flattened()[query];
                }
            }
        }
        Ok(())
    })
}
