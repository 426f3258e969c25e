//! The integers that cells are held in. A kernel is written once for all of them.
//!
//! Bytes and 16-bit words saturate. A cell that is stuck at the floor is too high, but can gain no
//! more than all of `a` is worth, so a result above the floor plus that worth is exact.

use fearless_simd::{SimdIntElement, prelude::*};

use super::scoring::{Mode, Scoring};

pub trait Width: SimdIntElement + Into<i32> {
    type Vector<S: Simd>: SimdInt<S, Element = Self, ByteVector = S::u8s>;
    type Wider: Width;
    /// It stands for minus infinity.
    const FLOOR: i32;
    const CEILING: i32;
    const SATURATES: bool = size_of::<Self>() < 4;

    /// The nearest value that there is.
    fn of(value: i32) -> Self;

    /// Bytes are left to local alignment, since other scores soon fall through their floor.
    fn holds_costs_of(scoring: &Scoring) -> bool {
        scoring.largest <= Self::CEILING && (size_of::<Self>() > 1 || scoring.mode == Mode::Local)
    }

    #[inline(always)]
    fn splat<S: Simd>(simd: S, value: i32) -> Self::Vector<S> {
        Self::Vector::<S>::splat(simd, Self::of(value))
    }

    #[inline(always)]
    fn plus<S: Simd>(a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S> {
        if Self::SATURATES { a.saturating_add(b) } else { a + b }
    }

    #[inline(always)]
    fn minus<S: Simd>(a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S> {
        if Self::SATURATES { a.saturating_sub(b) } else { a - b }
    }

    /// The score of the letter `code` of `a` against the code of `b` in each lane.
    #[inline(always)]
    fn look_up<S: Simd>(
        simd: S,
        scoring: &Scoring,
        code: usize,
        lanes: Self::Vector<S>,
    ) -> Self::Vector<S> {
        let spare_bits = 8 * (size_of::<Self>() as u32 - 1);
        let mut scores = lanes;
        for (byte, table) in scoring.byte_tables.iter().enumerate().take(size_of::<Self>()) {
            let found: Self::Vector<S> = shuffled(simd, &table[code], lanes.bitcast()).bitcast();
            scores = match byte {
                // Shifting up and back spreads the sign.
                0 => found << spare_bits >> spare_bits,
                _ => scores << 8 | found & Self::splat(simd, 255),
            };
        }
        scores
    }
}

/// The entries of a table at `places`, which are below 32.
#[inline(always)]
pub fn shuffled<S: Simd>(simd: S, table: &[u8; 64], places: S::u8s) -> S::u8s {
    let first = S::u8s::from_slice(simd, &table[..S::u8s::LEN]);
    match S::u8s::LEN {
        32.. => first.swizzle_dyn(places),
        _ => first.concat_swizzle_dyn(S::u8s::from_slice(simd, &table[16..32]), places),
    }
}

macro_rules! width {
    ($integer:ty, $vector:ident, $wider:ty, $floor:expr) => {
        impl Width for $integer {
            type Vector<S: Simd> = S::$vector;
            type Wider = $wider;
            const FLOOR: i32 = $floor;
            const CEILING: i32 = Self::MAX as i32;

            #[inline(always)]
            fn of(value: i32) -> Self {
                value.clamp(Self::FLOOR, Self::CEILING) as Self
            }
        }
    };
}

width!(i8, i8s, i16, -(1 << 7));
width!(i16, i16s, i32, -(1 << 15));
// `Scoring::max_total_len` keeps these from wrapping.
width!(i32, i32s, i32, -(1 << 30));
