//! Rules out, a vector of strings at a time, those that are too many edits from a query.
//!
//! Idea: keep only 16 positions of a stored string, and the low four bits of each symbol there.
//! Taking everything else to match can only lower the distance, and what is left fits in 16-bit
//! lanes. The edits are then counted along the diagonals of the edit table:
//!
//! ```text
//! left[0] = the window, less the symbols that match from its start
//! for each edit allowed:
//!     for each diagonal d from which the goal can still be reached:
//!         left[d] = the least left by a substitution on d, a deletion from d + 1
//!                   or an insertion from d - 1, less the symbols that then match
//! the string may be close if nothing is left on the goal's diagonal
//! ```
//!
//! Source: Landau and Vishkin (1989).
//! Cost: about 50 vector operations for 8 to 32 strings.

use fearless_simd::{prelude::*, u8x16};

use crate::data::Symbol;

pub const WINDOW: usize = 16;
pub const MAX_EDITS: usize = 2;
pub const PLANES: usize = 4;
/// The sieve reads whole vectors, so up to this many values past the last plane.
pub const OVERRUN: usize = 32;

/// Four planes of 16 bits: bit `p` of plane `b` is bit `b` of the symbol at position `p`.
#[derive(Clone, Copy, Default)]
pub struct Window(u64);

impl Window {
    /// What follows the end of a shorter string is never compared, so `symbols` may run on.
    #[inline(always)]
    pub fn of<S: Simd, T: Copy + Into<Symbol>>(simd: S, symbols: &[T]) -> Self {
        let mut bytes = [0; WINDOW];
        match symbols.first_chunk::<WINDOW>() {
            Some(symbols) => bytes = symbols.map(|symbol| symbol.into() as u8),
            None => bytes
                .iter_mut()
                .zip(symbols)
                .for_each(|(byte, &symbol)| *byte = symbol.into() as u8),
        }
        let (bytes, mut bits) = (u8x16::load_array(simd, bytes), 0);
        for plane in 0..PLANES {
            let bit = 1_u8 << plane;
            bits |= (bytes & bit).simd_eq(bit).to_bitmask() << (WINDOW * plane);
        }
        Self(bits)
    }

    /// The window that starts one position earlier, at `symbol`.
    #[inline]
    pub fn after(self, symbol: Symbol) -> Self {
        const FIRST_BITS: u64 = 0x0001_0001_0001_0001;
        // The product moves bit `b` up by 15·b places, to the start of plane `b`.
        let spread = (u64::from(symbol & 15) * 0x0000_2000_4000_8001) & FIRST_BITS;
        Self(self.0 << 1 & !FIRST_BITS | spread)
    }

    #[inline(always)]
    pub fn plane(self, number: usize) -> u16 {
        (self.0 >> (WINDOW * number)) as u16
    }
}

/// One query, as it faces stored strings of one length.
#[derive(Clone, Copy)]
pub struct Sieve {
    /// The query's window at each shift from `-MAX_EDITS` to `MAX_EDITS`.
    pub windows: [Window; 2 * MAX_EDITS + 1],
    pub stored_len: usize,
    /// The query's length less that of the stored strings, which is within `edits` of zero.
    pub growth: isize,
    pub edits: usize,
}

impl Sieve {
    /// Calls `keep` with the number of each of `count` strings that may be within `edits`. Plane
    /// `b` of string `i` is `planes[b * stride + i]`.
    #[inline(always)]
    pub fn sift<S: Simd>(
        &self,
        simd: S,
        planes: &[u16],
        [count, stride]: [usize; 2],
        mut keep: impl FnMut(usize),
    ) {
        for first in (0..count).step_by(S::u16s::LEN) {
            let mut stored = [S::u16s::splat(simd, 0); PLANES];
            for (number, plane) in stored.iter_mut().enumerate() {
                *plane =
                    S::u16s::from_slice(simd, &planes[number * stride + first..][..S::u16s::LEN]);
            }
            // Constant arguments let the compiler unroll the loops, and drop unused diagonals.
            let left = match (self.edits, self.growth) {
                (2, -2) => self.unmatched(simd, stored, 2, -2),
                (2, -1) => self.unmatched(simd, stored, 2, -1),
                (2, 0) => self.unmatched(simd, stored, 2, 0),
                (2, 1) => self.unmatched(simd, stored, 2, 1),
                (2, _) => self.unmatched(simd, stored, 2, 2),
                (1, -1) => self.unmatched(simd, stored, 1, -1),
                (1, 0) => self.unmatched(simd, stored, 1, 0),
                (1, _) => self.unmatched(simd, stored, 1, 1),
                _ => self.unmatched(simd, stored, 0, 0),
            };
            let in_range = u64::MAX >> 64_usize.saturating_sub(count - first);
            let mut passed = left.simd_eq(0).to_bitmask() & in_range;
            while passed != 0 {
                keep(first + passed.trailing_zeros() as usize);
                passed &= passed - 1;
            }
        }
    }

    /// For each string, a bit for each position of its window that the edits do not get past.
    #[inline(always)]
    fn unmatched<S: Simd>(
        &self,
        simd: S,
        stored: [S::u16s; PLANES],
        edits: usize,
        growth: isize,
    ) -> S::u16s {
        let (none, main) = (S::u16s::splat(simd, 0), MAX_EDITS + 1);
        let in_string = u16::MAX.unbounded_shr(WINDOW.saturating_sub(self.stored_len) as u32);
        let goal = main.wrapping_add_signed(growth);
        // One spare diagonal on each side is never reached.
        let mut left = [!none; 2 * MAX_EDITS + 3];
        for done in 0..edits + 1 {
            let before = left;
            for diagonal in 1..2 * MAX_EDITS + 2 {
                if diagonal.abs_diff(main) > done || diagonal.abs_diff(goal) > edits - done {
                    continue;
                }
                let mut differs = none;
                for (number, &plane) in stored.iter().enumerate() {
                    differs |= plane ^ self.windows[diagonal - 1].plane(number);
                }
                if done > 0 {
                    let is_begun = |diagonal: usize| diagonal.abs_diff(main) < done;
                    if is_begun(diagonal) || is_begun(diagonal + 1) {
                        differs &= (before[diagonal] & before[diagonal + 1]) << 1;
                    }
                    differs &= before[diagonal - 1];
                }
                differs &= in_string;
                // Everything from the first difference on.
                left[diagonal] = differs | (none - differs);
            }
        }
        left[goal]
    }
}
