//! Unsigned integers side by side, so that a kernel is written once for every width.

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Sub};

use fearless_simd::{prelude::*, u16x32, u32x16, u64x8};

use super::{LANES, Row};
use crate::kernels::edit::myers;

/// The integer in one lane.
pub trait Cell: Copy + Default + BitOr<Output = Self> + Shl<usize, Output = Self> {
    const BITS: usize;

    fn of(small: usize) -> Self;
    fn low_bits(count: usize) -> Self;
    fn ones(self) -> Self;
    /// A small count, as a float.
    fn real(self) -> f64;
}

macro_rules! cells {
    ($($integer:ty),*) => {$(
        impl Cell for $integer {
            const BITS: usize = <$integer>::BITS as usize;

            #[inline(always)]
            fn of(small: usize) -> Self {
                small as Self
            }

            #[inline(always)]
            fn low_bits(count: usize) -> Self {
                !Self::MAX.checked_shl(count as u32).unwrap_or(0)
            }

            #[inline(always)]
            fn ones(self) -> Self {
                self.count_ones() as Self
            }

            #[inline(always)]
            fn real(self) -> f64 {
                f64::from(self as i32)
            }
        }
    )*};
}
cells!(u16, u32, u64);

/// Cells whose arithmetic wraps. `splat` and `load` use `self` only as proof of the SIMD level.
pub trait Lanes: myers::Word + Sub<Output = Self> {
    type Cell: Cell;
    const LEN: usize;

    fn splat(self, cell: Self::Cell) -> Self;
    fn load(self, cells: &[Self::Cell]) -> Self;
    fn store(self, cells: &mut [Self::Cell]);
    fn least(self, other: Self) -> Self;
    fn shifted_right(self, bits: usize) -> Self;
    /// `then` in the lanes that equal `other`, and `otherwise` in the rest.
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn number(self, small: usize) -> Self {
        self.splat(Cell::of(small))
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self & (self.number(0) - self)
    }

    /// 1 in the lanes that have any bit set.
    #[inline(always)]
    fn any(self) -> Self {
        self.least(self.number(1))
    }

    #[inline(always)]
    fn highest_bit_as_one(self) -> Self {
        self.shifted_right(Self::Cell::BITS - 1)
    }

    /// The number of bits set in each lane.
    #[inline(always)]
    fn ones(self) -> Self {
        let mut row = Row([Self::Cell::default(); LANES]);
        self.store(&mut row.0);
        for lane in 0..Self::LEN {
            row.0[lane] = row.0[lane].ones();
        }
        self.load(&row.0)
    }
}

macro_rules! vectors {
    ($($vector:ident of $cell:ty),*) => {$(
        impl<S: Simd> Lanes for $vector<S> {
            type Cell = $cell;
            const LEN: usize = 64 / size_of::<$cell>();

            #[inline(always)]
            fn splat(self, cell: $cell) -> Self {
                SimdBase::splat(self.simd, cell)
            }

            #[inline(always)]
            fn load(self, cells: &[$cell]) -> Self {
                Self::from_slice(self.simd, &cells[..<Self as Lanes>::LEN])
            }

            #[inline(always)]
            fn store(self, cells: &mut [$cell]) {
                self.store_slice(&mut cells[..<Self as Lanes>::LEN]);
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn shifted_right(self, bits: usize) -> Self {
                self >> bits as u32
            }

            #[inline(always)]
            fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
                self.simd_eq(other).select(then, otherwise)
            }
        }
    )*};
}
vectors!(u16x32 of u16, u32x16 of u32, u64x8 of u64);

/// One lane, for a single pair.
impl<T: Cell + Ord> Lanes for Wrapping<T>
where
    Self: myers::Word + Sub<Output = Self> + std::ops::Shr<usize, Output = Self>,
{
    type Cell = T;
    const LEN: usize = 1;

    #[inline(always)]
    fn splat(self, cell: T) -> Self {
        Self(cell)
    }

    #[inline(always)]
    fn load(self, cells: &[T]) -> Self {
        Self(cells[0])
    }

    #[inline(always)]
    fn store(self, cells: &mut [T]) {
        cells[0] = self.0;
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn shifted_right(self, bits: usize) -> Self {
        self >> bits
    }

    #[inline(always)]
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self == other, then, otherwise)
    }
}

/// Two vectors as one. Each step of a kernel waits for the last, so a second keeps the CPU busy.
#[derive(Clone, Copy)]
pub struct Twice<V>(V, V);

impl<V: Copy> Twice<V> {
    #[inline(always)]
    pub fn of(half: V) -> Self {
        Self(half, half)
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident),*) => {$(
        impl<V: Lanes> $operator for Twice<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl<V: Lanes> Not for Twice<V> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0, !self.1)
    }
}

impl<V: Lanes> Lanes for Twice<V> {
    type Cell = V::Cell;
    const LEN: usize = 2 * V::LEN;

    #[inline(always)]
    fn splat(self, cell: V::Cell) -> Self {
        Self::of(self.0.splat(cell))
    }

    #[inline(always)]
    fn load(self, cells: &[V::Cell]) -> Self {
        Self(self.0.load(cells), self.0.load(&cells[V::LEN..]))
    }

    #[inline(always)]
    fn store(self, cells: &mut [V::Cell]) {
        self.0.store(cells);
        self.1.store(&mut cells[V::LEN..]);
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        Self(self.0.least(other.0), self.1.least(other.1))
    }

    #[inline(always)]
    fn shifted_right(self, bits: usize) -> Self {
        Self(self.0.shifted_right(bits), self.1.shifted_right(bits))
    }

    #[inline(always)]
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(
            self.0.if_equal(other.0, then.0, otherwise.0),
            self.1.if_equal(other.1, then.1, otherwise.1),
        )
    }
}
