//! A collection of any kind of pattern, in any of the forms that it is stored in.

use super::{BitRows, Bits, Matrix, Series, Sparse, SparseRows, Strings, Values};

#[derive(Clone, Copy)]
pub enum Patterns<'a> {
    Vectors(Matrix<'a>),
    Sparse(Sparse<'a>),
    Bits(Bits<'a>),
    Strings(&'a Strings),
    Series(Series<'a>),
}

/// The accessors for one form panic on another: a metric is given only the forms that it reads.
impl<'a> Patterns<'a> {
    pub fn count(&self) -> usize {
        match self {
            Self::Vectors(matrix) => matrix.rows,
            Self::Sparse(sparse) => sparse.rows,
            Self::Bits(bits) => bits.rows,
            Self::Strings(strings) => strings.count(),
            Self::Series(series) => series.count(),
        }
    }

    /// The number of features of a vector, or of channels of a series. For strings, 1.
    pub fn width(&self) -> usize {
        match self {
            Self::Vectors(matrix) => matrix.columns,
            Self::Sparse(sparse) => sparse.columns,
            Self::Bits(bits) => bits.columns,
            Self::Strings(_) => 1,
            Self::Series(series) => series.steps.columns,
        }
    }

    /// The length of the longest string, series or vector.
    pub fn longest(&self) -> usize {
        match self {
            Self::Strings(strings) => strings.max_len(),
            Self::Series(all) => (0..all.count()).map(|row| all.len_of(row)).max().unwrap_or(0),
            _ => self.width(),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        matches!(self, Self::Strings(strings) if strings.len_of(row).is_none())
    }

    /// Replaces the content of `into` with one pattern as numbers, dense however it is stored.
    pub fn read(&self, row: usize, into: &mut Vec<f64>) {
        match self {
            Self::Vectors(matrix) => matrix.read(row..row + 1, into),
            Self::Sparse(sparse) => sparse.read(row, into),
            Self::Bits(bits) => bits.read(row, into),
            Self::Strings(strings) => strings.read(row, into),
            Self::Series(series) => series.read(row, into),
        }
    }

    pub fn vectors(self) -> Matrix<'a> {
        if let Self::Vectors(matrix) = self { matrix } else { panic!("expected dense vectors") }
    }

    pub fn sparse(self) -> Sparse<'a> {
        if let Self::Sparse(sparse) = self { sparse } else { panic!("expected sparse vectors") }
    }

    pub fn bits(self) -> Bits<'a> {
        if let Self::Bits(bits) = self { bits } else { panic!("expected bits") }
    }

    pub fn strings(self) -> &'a Strings {
        if let Self::Strings(strings) = self { strings } else { panic!("expected strings") }
    }

    pub fn series(self) -> Series<'a> {
        if let Self::Series(series) = self { series } else { panic!("expected series") }
    }
}

/// Patterns that were computed from others. `columns` and `channels` are at least 1.
pub enum OwnedPatterns {
    Vectors { values: Vec<f64>, columns: usize },
    Sparse(SparseRows),
    Bits(BitRows),
    Strings(Strings),
    Series { values: Vec<f64>, channels: usize, offsets: Vec<usize> },
}

impl OwnedPatterns {
    pub fn view(&self) -> Patterns<'_> {
        fn matrix(values: &[f64], columns: usize) -> Matrix<'_> {
            Matrix { values: Values::F64(values), rows: values.len() / columns, columns }
        }
        match self {
            Self::Vectors { values, columns } => Patterns::Vectors(matrix(values, *columns)),
            Self::Sparse(rows) => Patterns::Sparse(rows.view()),
            Self::Bits(rows) => Patterns::Bits(rows.view()),
            Self::Strings(strings) => Patterns::Strings(strings),
            Self::Series { values, channels, offsets } => {
                Patterns::Series(Series { steps: matrix(values, *channels), offsets })
            }
        }
    }
}
