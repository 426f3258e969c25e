//! What the moments of classes are measured from.

/// Patterns as rows end to end, or as the columns of a dataframe.
#[derive(Clone, Copy)]
pub enum Table<'a, X> {
    Rows(&'a [X]),
    Columns(&'a [&'a [X]]),
}

pub struct Moments<'a> {
    pub rows: usize,
    pub features: usize,
    /// The rows of each class, in order.
    pub classes: &'a [&'a [usize]],
    /// The weight of each row, if they are not all 1.
    pub weights: Option<&'a [f64]>,
    /// For each class, a row of values of the table, from which it is measured.
    pub origins: &'a [f64],
    /// How many scatter matrices to sum: none, one for all classes, or one for each. Only with none
    /// does NaN stand for a missing value.
    pub matrices: usize,
}
