//! Seeded data for the unit tests, held both dense and sparse.

use patternkit_core::data::{Matrix, Sparse, Values};

use crate::random::Random;
use crate::vectors::Vectors;

pub struct Sample {
    pub values: Vec<f64>,
    columns: usize,
    starts: Vec<usize>,
    indices: Vec<u32>,
    stored: Vec<f64>,
}

impl Sample {
    /// A share `density` of the values is not 0. Those of odd rows tend to be higher.
    pub fn new(rows: usize, columns: usize, density: f64) -> Self {
        let mut random = Random((rows * columns) as u64);
        let mut uniform = || random.below(1 << 30) as f64 / f64::from(1 << 30);
        let (mut values, mut starts, mut indices, mut stored) = (vec![], vec![0], vec![], vec![]);
        for row in 0..rows {
            for column in 0..columns {
                let value = uniform() - 0.5 + 0.2 * (row % 2) as f64;
                values.push(if uniform() < density { value } else { 0.0 });
                if values.last() != Some(&0.0) {
                    indices.push(column as u32);
                    stored.push(value);
                }
            }
            starts.push(stored.len());
        }
        Self { values, columns, starts, indices, stored }
    }

    pub fn dense(&self) -> Matrix<'_> {
        let (rows, columns) = (self.starts.len() - 1, self.columns);
        Matrix { values: Values::F64(&self.values), rows, columns }
    }

    pub fn sparse(&self) -> Sparse<'_> {
        let (Matrix { rows, columns, .. }, values) = (self.dense(), Values::F64(&self.stored));
        Sparse { starts: &self.starts, indices: &self.indices, values, rows, columns }
    }

    pub fn both(&self) -> [Vectors<'_>; 2] {
        [Vectors::Dense(self.dense()), Vectors::Sparse(self.sparse())]
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn dot(&self, a: usize, b: usize) -> f64 {
        self.row(a).iter().zip(self.row(b)).map(|(a, b)| a * b).sum()
    }
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}
