//! The Sakoe-Chiba band: how far from the diagonal of its table a path may stray.

/// The largest allowed |i − j|, before it is widened by the difference in lengths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Band {
    Steps(usize),
    /// A share of the longer length of each pair, rounded down.
    Fraction(f64),
}

impl Band {
    pub const NONE: Self = Self::Steps(usize::MAX);

    /// How many cells before and after the main diagonal of a table a path may use.
    #[inline]
    pub fn reach(self, height: usize, width: usize) -> (usize, usize) {
        let steps = match self {
            Self::Steps(steps) => steps,
            // Nudged up, because 0.29 × 100 is just under 29 in binary.
            Self::Fraction(share) => {
                (share * height.max(width) as f64 * (1.0 + 4.0 * f64::EPSILON)) as usize
            }
        };
        (
            steps.saturating_add(height.saturating_sub(width)).min(height),
            steps.saturating_add(width.saturating_sub(height)).min(width),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Band;

    #[test]
    fn a_band_widens_on_the_longer_side() {
        assert_eq!(Band::Steps(2).reach(10, 7), (5, 2));
        assert_eq!(Band::Steps(2).reach(7, 10), (2, 5));
        assert_eq!(Band::NONE.reach(7, 10), (7, 10));
    }

    #[test]
    fn a_fraction_is_read_as_its_decimal() {
        assert_eq!(Band::Fraction(0.29).reach(100, 100), (29, 29));
    }
}
