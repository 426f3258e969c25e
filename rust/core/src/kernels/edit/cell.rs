//! One cell of the edit table as Boolean logic, with one table in each bit of a vector.
//!
//! Idea: a difference between neighbouring cells lies between −delete and +insert, so a few planes
//! hold it in unary. With H = horizontal + delete and V = vertical + insert, both from 0 to
//! R = insert + delete, a cell exceeds its diagonal neighbour by d = min(substitution, H, V). It
//! passes on H′ = R − (V − d) and V′ = R − (H − d).
//! Source: for equal costs this is the cell of Myers (1999); transposition follows Hyyrö (2003).
//! Cost: eight operations for equal costs, and about 2·R² for others.

use fearless_simd::Simd;

use super::bits::Bits;

/// Plane `t` says whether H is above `t`.
pub type Across<S, const R: usize> = [Bits<S>; R];

/// Plane `t` says whether V is at most `t`. This polarity spares the cell every negation.
pub type Down<S, const R: usize> = [Bits<S>; R];

/// Moves both differences past a cell. Plane `t` of `dearer` says whether the diagonal step costs
/// more than `t`. Returns whether the cell exceeds its diagonal neighbour.
#[inline(always)]
pub fn cross<S: Simd, const R: usize, const DEAREST: usize>(
    dearer: [Bits<S>; DEAREST],
    across: &mut Across<S, R>,
    down: &mut Down<S, R>,
) -> Bits<S> {
    let (above, left) = (*across, *down);
    let mut rise = dearer;
    for t in 0..DEAREST {
        rise[t] = dearer[t] & above[t] & !left[t];
    }
    for t in 0..R {
        // H′ > t exactly when V − d ≤ u, which must hold whichever value d has. V′ mirrors it.
        let u = R - 1 - t;
        (across[t], down[t]) = (rise[0] | left[u], above[u] & !rise[0]);
        for s in 1..=DEAREST.min(t) {
            across[t] &= if s < DEAREST { rise[s] | left[u + s] } else { left[u + s] };
            down[t] |= if s < DEAREST { above[u + s] & !rise[s] } else { above[u + s] };
        }
    }
    rise[0]
}
