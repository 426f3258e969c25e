//! Random strings and the plain recurrence, for the unit tests of the kernels.

use fastrand::Rng;

use crate::data::Symbol;

pub fn random_string(rng: &mut Rng, len: usize, letters: Symbol) -> Vec<Symbol> {
    (0..len).map(|_| rng.u32(..letters)).collect()
}

/// A copy after at most `edits` insertions, deletions and substitutions.
pub fn mutated(rng: &mut Rng, symbols: &[Symbol], edits: usize, letters: Symbol) -> Vec<Symbol> {
    let mut copy = symbols.to_vec();
    for _ in 0..edits {
        let start = rng.usize(..=copy.len());
        let end = copy.len().min(start + rng.usize(..2));
        copy.splice(start..end, rng.bool().then(|| rng.u32(..letters)));
    }
    copy
}

pub fn naive_count(a: &[Symbol], b: &[Symbol]) -> usize {
    naive_cost(a, b, [1.0; 3], None) as usize
}

pub fn naive_cost(
    a: &[Symbol],
    b: &[Symbol],
    [insert, delete, substitute]: [f64; 3],
    transpose: Option<f64>,
) -> f64 {
    let mut table = vec![vec![0.0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            let mut best = i as f64 * delete + j as f64 * insert;
            if i > 0 && j > 0 {
                let change = if a[i - 1] == b[j - 1] { 0.0 } else { substitute };
                best = (table[i - 1][j - 1] + change)
                    .min(table[i - 1][j] + delete)
                    .min(table[i][j - 1] + insert);
            }
            if let Some(cost) = transpose
                && i > 1
                && j > 1
                && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1])
            {
                best = best.min(table[i - 2][j - 2] + cost);
            }
            table[i][j] = best;
        }
    }
    table[a.len()][b.len()]
}
