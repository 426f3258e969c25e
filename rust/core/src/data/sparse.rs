//! Vectors of mostly zeros, as compressed sparse rows.

use std::ops::Range;

use super::Values;

/// Row `i` has the entries `starts[i]..starts[i + 1]`, in increasing order of column. Only the
/// linear models, which do not depend on the order, are given rows without it.
#[derive(Clone, Copy)]
pub struct Sparse<'a> {
    pub starts: &'a [usize],
    pub indices: &'a [u32],
    pub values: Values<'a>,
    pub rows: usize,
    pub columns: usize,
}

impl Sparse<'_> {
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The column and the value of each entry of a row.
    #[inline]
    pub fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        self.span(row).map(|entry| (self.indices[entry], self.values.get(entry)))
    }

    /// Calls `visit(column, value)` for each entry of a row. It is faster than `entries`.
    #[inline(always)]
    pub fn for_each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let indices = &self.indices[self.span(row)];
        match self.values {
            Values::F32(values) => {
                for (&column, &value) in indices.iter().zip(&values[self.span(row)]) {
                    visit(column as usize, value.into());
                }
            }
            Values::F64(values) => {
                for (&column, &value) in indices.iter().zip(&values[self.span(row)]) {
                    visit(column as usize, value);
                }
            }
        }
    }

    /// The mean number of entries in a row, rounded up.
    pub fn values_per_row(&self) -> usize {
        self.indices.len().div_ceil(self.rows.max(1))
    }

    /// Replaces the content of `into` with one row, zeros included.
    pub fn read(&self, row: usize, into: &mut Vec<f64>) {
        into.clear();
        into.resize(self.columns, 0.0);
        self.entries(row).for_each(|(column, value)| into[column as usize] = value);
    }
}

/// The owner of a [`Sparse`].
pub struct SparseRows {
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
    pub columns: usize,
}

impl SparseRows {
    pub fn view(&self) -> Sparse<'_> {
        let Self { starts, indices, values, columns } = self;
        let rows = starts.len() - 1;
        Sparse { starts, indices, values: Values::F64(values), rows, columns: *columns }
    }
}
