//! The windows in which a series does not change, such as those of a sensor at rest.
//!
//! Idea: all such windows at one level are equally far from the query, so no bound tells them
//! apart. One is measured, and its distance serves for the rest.
//! Cost: one comparison for each step.

use std::ops::Range;

use crate::data::Matrix;

#[derive(Default)]
pub struct FlatWindows {
    /// Steps that are known to be equal.
    steady: Range<usize>,
    /// A step at the level that was last measured, and the distance of its window.
    pub measured: Option<(usize, f64)>,
    /// From this start on, windows at that level cannot be chosen.
    pub beaten_from: usize,
}

impl FlatWindows {
    #[inline]
    pub fn is_flat(&mut self, series: &Matrix, window: Range<usize>) -> bool {
        if !self.steady.contains(&window.start) {
            self.steady = window.start..window.start + 1;
        }
        while self.steady.end < window.end && are_equal(series, window.start, self.steady.end) {
            self.steady.end += 1;
        }
        self.steady.end >= window.end
    }

    /// The distance of a flat window, if it is at the level that was last measured.
    #[inline]
    pub fn distance(&self, series: &Matrix, start: usize) -> Option<f64> {
        let (step, distance) = self.measured?;
        are_equal(series, step, start).then_some(distance)
    }
}

#[inline]
fn are_equal(series: &Matrix, a: usize, b: usize) -> bool {
    (0..series.columns).all(|channel| series.get(a, channel) == series.get(b, channel))
}
