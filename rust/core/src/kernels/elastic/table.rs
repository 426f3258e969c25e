//! The tables of eight pairs, one in each SIMD lane: their series, their bands and their memory.

use fearless_simd::{f64x8, prelude::*};

use super::band::Band;
use super::recurrence::{Border, OPEN};
use crate::data::Lines;

pub const LANES: usize = 8;
/// Closed diagonals on either side of the band, for groups of rows and windows to overhang.
pub const BARRIER_MARGIN: usize = 6;
/// Rows between looks at whether every lane has passed its limit.
pub const ROWS_BETWEEN_CHECKS: usize = 16;

/// One value for each lane.
pub type Vector = [f64; LANES];
pub type Vectors = Lines<f64, LANES>;

#[inline(always)]
pub fn load<S: Simd>(simd: S, vector: Vector) -> f64x8<S> {
    f64x8::load_array(simd, vector)
}

#[inline(always)]
pub fn lowest<S: Simd>(simd: S, cells: &[Vector]) -> f64x8<S> {
    let mut lowest = f64x8::splat(simd, f64::INFINITY);
    for &cell in cells {
        lowest = lowest.min(cell);
    }
    lowest
}

/// Up to eight series side by side, in order of rising length.
#[derive(Default)]
pub struct Interleaved {
    /// A step of zeros, and then the steps. Channels vary fastest.
    pub values: Vectors,
    /// The length of the series in each lane, or 0 if the lane is not in use.
    pub lens: [usize; LANES],
    pub longest: usize,
    pub border_bases: Vector,
    pub border_slopes: Vector,
}

impl Interleaved {
    /// Empties the lanes, and makes room for series of up to `longest` steps.
    #[inline(always)]
    pub fn clear(&mut self, longest: usize, channels: usize, padding: f64) {
        self.values.resize((longest + 1) * channels);
        self.values[..channels].fill([0.0; LANES]);
        self.values[channels..].fill([padding; LANES]);
        (self.lens, self.longest) = ([0; LANES], longest);
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, values: &[f64], channels: usize, border: Border) {
        for (vector, &value) in self.values[channels..].iter_mut().zip(values) {
            vector[lane] = value;
        }
        self.lens[lane] = values.len() / channels;
        (self.border_bases[lane], self.border_slopes[lane]) = (border.base, border.slope);
    }

    #[inline(always)]
    pub fn border_after<S: Simd>(&self, simd: S, steps: usize) -> f64x8<S> {
        load(simd, self.border_bases) + load(simd, self.border_slopes) * steps as f64
    }
}

/// The series along the rows, which all have the same length.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    Shared(&'a [f64], Border),
    PerLane(&'a Interleaved),
}

impl Rows<'_> {
    #[inline(always)]
    pub fn height(&self, channels: usize) -> usize {
        match self {
            Self::Shared(values, _) => values.len() / channels,
            Self::PerLane(series) => series.longest,
        }
    }

    /// `position` counts values from the start of the step of zeros that precedes the series.
    #[inline(always)]
    pub fn get(&self, position: usize, channels: usize) -> Vector {
        match self {
            Self::Shared(values, _) => {
                [*values.get(position.wrapping_sub(channels)).unwrap_or(&0.0); LANES]
            }
            Self::PerLane(series) => series.values[position],
        }
    }

    #[inline(always)]
    pub fn border_after<S: Simd>(&self, simd: S, steps: usize) -> f64x8<S> {
        match self {
            Self::Shared(_, border) => f64x8::splat(simd, border.after(steps)),
            Self::PerLane(series) => series.border_after(simd, steps),
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub columns: Interleaved,
    /// The last row that was computed, after its cell of the border.
    pub row: Vectors,
    /// The values of the rows that advance together, after those of the row before them.
    pub row_values: Vectors,
    /// For each diagonal, `OPEN` in the lanes whose band holds it and infinity in the others.
    pub barriers: Vectors,
    /// How far the widest band of any lane reaches before and after the main diagonal.
    pub reach: (usize, usize),
    /// The same for the narrowest band. Within it, no barrier need be read.
    pub open_reach: (usize, usize),
    /// The number of rows that the band was fitted to, since the columns last changed.
    pub fitted_height: Option<usize>,
    /// For a narrow band: the columns between margins, their skip costs, and the diagonal on which
    /// each lane ends.
    pub padded: Vectors,
    pub padded_skip_costs: Vectors,
    pub end_diagonals: Vector,
}

impl Table {
    pub fn diagonals(&self) -> usize {
        self.reach.0 + 1 + self.reach.1
    }

    /// Sets the reaches and the barriers, for tables of `height` rows.
    #[inline(always)]
    pub fn fit_band<S: Simd>(&mut self, simd: S, band: Band, height: usize) {
        let (mut before, mut after) = ([0.0; LANES], [0.0; LANES]);
        (self.reach, self.open_reach) = ((0, 0), (usize::MAX, usize::MAX));
        for (lane, &len) in self.columns.lens.iter().enumerate().take_while(|(_, len)| **len > 0) {
            let reach = band.reach(height, len);
            (before[lane], after[lane]) = (-(reach.0 as f64), reach.1 as f64);
            self.reach = (self.reach.0.max(reach.0), self.reach.1.max(reach.1));
            // A band that reaches the last column bars nothing that its lane will read.
            let open_after = if reach.1 == len { self.columns.longest } else { reach.1 };
            self.open_reach = (self.open_reach.0.min(reach.0), self.open_reach.1.min(open_after));
        }
        let (open, closed) = (f64x8::splat(simd, OPEN), f64x8::splat(simd, f64::INFINITY));
        let mut diagonal = f64x8::splat(simd, -((self.reach.0 + BARRIER_MARGIN) as f64));
        self.barriers.resize(self.diagonals() + 2 * BARRIER_MARGIN);
        for barrier in self.barriers.iter_mut() {
            let is_within = diagonal.simd_ge(before) & diagonal.simd_le(after);
            *barrier = is_within.select(open, closed).to_array();
            diagonal += 1.0;
        }
    }

    /// The last cell of each lane, once the last row is done.
    #[inline(always)]
    pub fn last_cells(&self) -> Vector {
        let width = self.columns.longest;
        let mut cells = self.row[width];
        for (lane, &len) in self.columns.lens.iter().take_while(|&&len| len < width).enumerate() {
            cells[lane] = self.row[len][lane];
        }
        cells
    }
}
