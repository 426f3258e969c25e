//! Time series of unequal lengths, stored end to end.

use super::Matrix;

/// Series `i` is the rows `offsets[i]..offsets[i + 1]` of `steps`, with one column per channel.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub steps: Matrix<'a>,
    pub offsets: &'a [usize],
}

impl Series<'_> {
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn mean_len(&self) -> f64 {
        self.steps.rows as f64 / self.count().max(1) as f64
    }

    pub fn len_of(&self, row: usize) -> usize {
        self.offsets[row + 1] - self.offsets[row]
    }

    /// Replaces the content of `into` with one series, channels varying fastest.
    pub fn read(&self, row: usize, into: &mut Vec<f64>) {
        self.steps.read(self.offsets[row]..self.offsets[row + 1], into);
    }
}
