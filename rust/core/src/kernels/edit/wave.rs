//! Moves a strip of rows of the edit table across some columns.
//!
//! Idea: a strip is eight words, one in each SIMD lane. Each lane runs two columns behind the lane
//! above, so the carry that it needs is ready early.
//! Source: the blocks of Myers (1999), in a wavefront.
//! Cost: one vector step for each column.

use fearless_simd::{Simd, dispatch, prelude::*, u64x2, u64x4, u64x8};

use super::myers::{Deltas, Trail};
use crate::data::Symbol;
use crate::kernels::blocks;
use crate::runtime::simd;

pub const WORD: usize = 64;
pub const STRIP_WORDS: usize = 8;
pub const STRIP: usize = STRIP_WORDS * WORD;
const LAG: usize = 2;

/// One strip of `height` rows, about to cross some columns.
pub struct Wave<'a> {
    /// For each symbol, the rows that hold it.
    pub table: &'a [[u64; STRIP_WORDS]],
    pub text: &'a [Symbol],
    /// For each column, what the strip above passes down. This strip's own takes its place.
    pub across: &'a mut [i8],
    pub offers: &'a mut [u8],
    pub height: usize,
}

/// The state of every lane: its column, and the carries for its next steps.
struct Front<V, const TRANSPOSES: bool> {
    column: Deltas<V>,
    /// Each is -1, 0 or 1.
    carries: [V; LAG],
    trail: Trail<V>,
    /// Each is 0 or 1.
    offers: [V; LAG],
}

impl Wave<'_> {
    /// Returns the cell that lies `height` rows below `top`, the last cell of the row above.
    pub fn cross<const TRANSPOSES: bool>(self, top: usize) -> usize {
        match self.height.div_ceil(WORD) {
            0..=2 => {
                dispatch!(simd::level(), simd => self.sweep::<_, u64x2<_>, TRANSPOSES>(simd, top))
            }
            3..=4 => {
                dispatch!(simd::level(), simd => self.sweep::<_, u64x4<_>, TRANSPOSES>(simd, top))
            }
            _ => dispatch!(simd::level(), simd => self.sweep::<_, u64x8<_>, TRANSPOSES>(simd, top)),
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, V: SimdInt<S, Element = u64>, const TRANSPOSES: bool>(
        mut self,
        simd: S,
        top: usize,
    ) -> usize {
        let zero = V::splat(simd, 0);
        let mut front = Front::<V, TRANSPOSES> {
            column: Deltas { plus: !zero, minus: zero },
            carries: [zero; LAG],
            trail: Trail { matches: zero, rose: zero },
            offers: [zero; LAG],
        };
        let (len, spread) = (self.text.len(), LAG * (V::LEN - 1));
        for time in 0..spread.min(len) {
            self.ramp(simd, &mut front, time);
        }
        self.cruise(simd, &mut front);
        for time in len..len + spread {
            self.ramp(simd, &mut front, time);
        }
        let Deltas { plus, minus } = front.column;
        blocks(0..self.height, WORD).enumerate().fold(top, |top, (lane, rows)| {
            Deltas::of(plus[lane], minus[lane]).descend(top, rows.len())
        })
    }

    /// The steps in which every lane is inside the text, in batches that keep scalar work apart.
    #[inline(always)]
    fn cruise<S: Simd, V: SimdInt<S, Element = u64>, const TRANSPOSES: bool>(
        &mut self,
        simd: S,
        front: &mut Front<V, TRANSPOSES>,
    ) {
        const BATCH: usize = 64;
        let (spread, last_row) = (LAG * (V::LEN - 1), self.height - 1);
        let mut entries = [V::splat(simd, 0); BATCH + LAG * STRIP_WORDS];
        let mut made = [front.column; BATCH];
        for times in blocks(spread..self.text.len(), BATCH) {
            // Copied into a row, the table's entries lie at fixed offsets for every lane.
            for (entry, &symbol) in
                entries.iter_mut().zip(&self.text[times.start - spread..times.end])
            {
                *entry = V::from_slice(simd, &self.table[symbol as usize][..V::LEN]);
            }
            for (((window, made), &above), time) in entries
                .windows(spread + 1)
                .zip(&mut made)
                .zip(&self.across[times.clone()])
                .zip(times.clone())
            {
                *made = front.step(
                    V::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| window[spread - LAG * lane][lane],
                    ),
                    above,
                    if TRANSPOSES { self.offers[time] } else { 0 },
                );
                if TRANSPOSES {
                    self.offers[time - spread] = front.last_offer();
                }
            }
            for (across, made) in self.across[times.start - LAG * (last_row / WORD)..]
                [..times.len()]
                .iter_mut()
                .zip(&made)
            {
                *across = difference_at(made, last_row);
            }
        }
    }

    /// A step in which some lanes have not yet begun, or have finished, and must stand still.
    #[inline(always)]
    fn ramp<S: Simd, V: SimdInt<S, Element = u64>, const TRANSPOSES: bool>(
        &mut self,
        simd: S,
        front: &mut Front<V, TRANSPOSES>,
        time: usize,
    ) {
        let symbol = |lane: usize| self.text.get(time.wrapping_sub(LAG * lane));
        let matches = V::from_fn(
            simd,
            #[inline(always)]
            |lane| symbol(lane).map_or(0, |&symbol| self.table[symbol as usize][lane]),
        );
        let is_moving = V::from_fn(
            simd,
            #[inline(always)]
            |lane| symbol(lane).is_some().into(),
        )
        .simd_eq(1);
        let before = front.column;
        let (above, offer) = (self.across.get(time), self.offers.get(time));
        let made = front.step(matches, *above.unwrap_or(&0), *offer.unwrap_or(&0));
        if TRANSPOSES
            && let Some(offer) = self.offers.get_mut(time.wrapping_sub(LAG * (V::LEN - 1)))
        {
            *offer = front.last_offer();
        }
        front.column = Deltas {
            plus: is_moving.select(front.column.plus, before.plus),
            minus: is_moving.select(front.column.minus, before.minus),
        };
        if let Some(across) =
            self.across.get_mut(time.wrapping_sub(LAG * ((self.height - 1) / WORD)))
        {
            *across = difference_at(&made, self.height - 1);
        }
    }
}

impl<V, const TRANSPOSES: bool> Front<V, TRANSPOSES> {
    /// Returns the horizontal differences of every row.
    #[inline(always)]
    fn step<S: Simd>(&mut self, matches: V, above: i8, offer: u8) -> Deltas<V>
    where
        V: SimdInt<S, Element = u64>,
    {
        let [now, next] = self.carries;
        let carry = now.shift_elements_right::<1>(i64::from(above) as u64);
        let above = Deltas { plus: (carry + 1) >> 1, minus: carry >> 63 };
        let made = if TRANSPOSES {
            let offer = self.offers[0].shift_elements_right::<1>(u64::from(offer));
            self.offers = [self.offers[1], self.trail.offers(matches) >> 63];
            self.trail.step(&mut self.column, matches, above, offer)
        } else {
            self.column.step(matches, above)
        };
        self.carries = [next, (made.plus >> 63) - (made.minus >> 63)];
        made
    }

    /// The latest offer of the last lane. Only a full strip has another below it.
    #[inline(always)]
    fn last_offer<S: Simd>(&self) -> u8
    where
        V: SimdInt<S, Element = u64>,
    {
        self.offers[1][V::LEN - 1] as u8
    }
}

#[inline(always)]
fn difference_at<S: Simd, V: SimdInt<S, Element = u64>>(made: &Deltas<V>, row: usize) -> i8 {
    let Deltas { plus, minus } =
        Deltas::of(made.plus[row / WORD], made.minus[row / WORD]).at(row % WORD);
    plus.0 as i8 - minus.0 as i8
}
