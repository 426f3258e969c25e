//! Dot products and squared distances of a sparse row with a block of others.
//!
//! Idea: the block's values are listed by column, as in the index of a search engine, so a row
//! meets only the values that it shares a column with.
//! Cost: one multiply-add for each column that two rows share.

use patternkit_core::data::Sparse;

#[derive(Clone, Copy, Default)]
struct Posting {
    column: u32,
    /// The position of its row in the block.
    place: u32,
    value: f64,
}

/// Columns that agree in their low bits share a bucket, so the size follows the values alone.
pub struct Postings {
    starts: Vec<usize>,
    postings: Vec<Posting>,
    mask: usize,
}

impl Postings {
    pub fn new(matrix: &Sparse, rows: &[usize]) -> Self {
        let count: usize = rows.iter().map(|&row| matrix.span(row).len()).sum();
        let mask = matrix.columns.min(count / 4).next_power_of_two() - 1;
        // A counting sort. Each start runs one place late, and ends at its bucket's end.
        let mut starts = vec![0; mask + 3];
        for &row in rows {
            matrix.for_each(row, |column, _| starts[(column & mask) + 2] += 1);
        }
        for bucket in 1..starts.len() {
            starts[bucket] += starts[bucket - 1];
        }
        let mut postings = vec![Posting::default(); count];
        for (place, &row) in (0..).zip(rows) {
            matrix.for_each(row, |column, value| {
                let next = &mut starts[(column & mask) + 1];
                postings[*next] = Posting { column: column as u32, place, value };
                *next += 1;
            });
        }
        Self { starts, postings, mask }
    }

    /// Fills `out` with the dot products of a row with each row of the block.
    pub fn dots(&self, matrix: &Sparse, row: usize, out: &mut [f64]) {
        out.fill(0.0);
        matrix.for_each(row, |column, value| {
            let bucket = column & self.mask;
            for posting in &self.postings[self.starts[bucket]..self.starts[bucket + 1]] {
                if posting.column as usize == column {
                    out[posting.place as usize] += value * posting.value;
                }
            }
        });
    }
}

/// By differences, which lose no digits to long rows.
pub fn squared_distance((a, row): (&Sparse, usize), (b, other): (&Sparse, usize)) -> f64 {
    let (mut left, mut right, mut sum) = (a.span(row), b.span(other), 0.0);
    while !(left.is_empty() && right.is_empty()) {
        let next_left = a.indices[left.clone()].first().copied().unwrap_or(u32::MAX);
        let next_right = b.indices[right.clone()].first().copied().unwrap_or(u32::MAX);
        let x = if next_left <= next_right { left.next() } else { None };
        let z = if next_right <= next_left { right.next() } else { None };
        sum +=
            (x.map_or(0.0, |at| a.values.get(at)) - z.map_or(0.0, |at| b.values.get(at))).powi(2);
    }
    sum
}
