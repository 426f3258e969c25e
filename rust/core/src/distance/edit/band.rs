//! The part of an edit table that a path of bounded cost can visit.
//!
//! Idea: leaving a diagonal costs one edit, so a path through diagonal `t` that ends on diagonal
//! `d` costs at least |t| + |d − t|. Cells outside are taken as one more than a neighbour inside,
//! which is never too low. A result within the limit is therefore exact.
//! Source: Ukkonen (1985).

use std::ops::{Range, RangeInclusive};

#[derive(Clone, Copy)]
pub struct Band {
    before: usize,
    after: usize,
    width: usize,
}

impl Band {
    /// The band for `height` rows against each of `widths`, or `None` if all exceed `limit`.
    #[inline]
    pub fn new(height: usize, widths: RangeInclusive<usize>, limit: usize) -> Option<Self> {
        let (shortest, width) = widths.into_inner();
        let limit = limit.min(2 * height.max(width));
        (shortest <= height + limit && height <= width + limit).then(|| Self {
            before: (height + limit - shortest) / 2,
            after: (width + limit - height) / 2,
            width,
        })
    }

    #[inline]
    pub fn columns(self, rows: Range<usize>) -> Range<usize> {
        rows.start.saturating_sub(self.before).min(self.width)
            ..self.width.min(rows.end + self.after)
    }
}
