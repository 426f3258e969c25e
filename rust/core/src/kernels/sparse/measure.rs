//! The metrics that sparse vectors can be compared by, and the overlap that each needs.

use super::postings::Overlap;
use crate::kernels::bits::FromCounts;
use crate::kernels::vector::{self, Additive, Term};

#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Cosine(&'a vector::Formula),
    Sum(&'a vector::Formula, Additive),
    Counts(&'a dyn FromCounts),
}

impl<'a> Measure<'a> {
    /// `formula` is cosine, Minkowski or Hamming distance.
    pub fn of(formula: &'a vector::Formula, features: usize) -> Self {
        Additive::of(formula, features).map_or(Self::Cosine(formula), |sum| Self::Sum(formula, sum))
    }

    pub(super) fn weights(self) -> Option<&'a [f64]> {
        match self {
            Self::Cosine(formula) | Self::Sum(formula, _) => formula.weights(),
            Self::Counts(_) => None,
        }
    }

    /// `None` if every pair must be merged.
    pub(super) fn overlap(self) -> Option<Overlap> {
        match self {
            Self::Cosine(_) => Some(Overlap::Product),
            Self::Counts(_) => Some(Overlap::Presence),
            Self::Sum(_, additive) => match additive.term {
                Term::Square => Some(Overlap::Product),
                Term::Absolute => Some(Overlap::Lesser),
                Term::Unequal => Some(Overlap::Agreement),
                _ => None,
            },
        }
    }

    /// The overlap of a vector with itself.
    pub(super) fn own_overlap(
        self,
        overlap: Overlap,
        entries: impl Iterator<Item = (u32, f64)>,
    ) -> f64 {
        let weight = |column: u32| self.weights().map_or(1.0, |all| all[column as usize]);
        entries.fold(0.0, |sum, (column, value)| sum + overlap.of(value, value) * weight(column))
    }
}
