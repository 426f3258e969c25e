//! Time series of unequal lengths, stored end to end.

use super::Matrix;

/// Series `i` is the rows `offsets[i]..offsets[i + 1]` of `steps`, with one column per channel.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub steps: Matrix<'a>,
    pub offsets: &'a [usize],
}
