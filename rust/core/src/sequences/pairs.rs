//! The alignments of many pairs, on every thread.

use crate::data::Strings;
use crate::error::Result;
use crate::kernels::affine::{self, Scoring};
use crate::kernels::blocks;
use crate::metric::alignment::letters;
use crate::runtime::{Run, memory};

const CYCLES_PER_TASK: f64 = 1e7;
/// Enough short pairs that those of similar shape can share the lanes.
const MAX_TASK_LEN: usize = 512;

/// The alignments of consecutive pairs.
#[derive(Clone, Default)]
pub struct Aligned {
    /// The score, and the start and end in each sequence.
    pub numbers: Vec<[i32; 5]>,
    /// A line for each pair.
    pub cigars: Vec<u8>,
}

/// Aligns the rows of two checked collections in step. One of a single row meets every other row.
pub fn align_pairs(
    scoring: &Scoring,
    sides: [&Strings; 2],
    count: usize,
    run: &Run,
) -> Result<Vec<Aligned>> {
    let [a_len, b_len] = sides.map(Strings::mean_len);
    let pair_cycles = 2000.0 + a_len * (100.0 + b_len / 20.0);
    let threads = run.threads_for(count as f64 * pair_cycles);
    let tasks = blocks(
        0..count,
        ((CYCLES_PER_TASK / pair_cycles) as usize)
            .min(count.div_ceil(threads))
            .clamp(1, MAX_TASK_LEN),
    );
    let mut all = memory::filled(Aligned::default(), tasks.len())?;
    run.each(threads, tasks.len(), tasks.zip(&mut all), |(rows, aligned), checkpoint| {
        aligned.numbers = memory::with_capacity(rows.len())?;
        let pair = |row: usize| sides.map(|side| letters(side, row.min(side.count() - 1)));
        let pairs: Vec<_> = rows.map(pair).collect();
        for (found, [a, _]) in affine::align_all(scoring, &pairs, checkpoint)?.iter().zip(pairs) {
            let [a_start, a_end, b_start, b_end] =
                [found.a.start, found.a.end, found.b.start, found.b.end].map(|place| place as i32);
            aligned.numbers.push([found.score, a_start, a_end, b_start, b_end]);
            found.write_cigar(a.len(), &mut aligned.cigars)?;
        }
        Ok(())
    })?;
    Ok(all)
}
