//! The reference arithmetic in the shape of a matrix product: the same bits, a whole tile at a time.

use std::ops::Range;

use fearless_simd::dispatch;

use super::additive::Additive;
use super::cosine;
use super::fold::{Operands, Term, fold};
use super::panel::{LANES, Line, Panels, pack};
use super::product::Crossed;
use super::space::Vectors;
use crate::data::Matrix;
use crate::runtime::simd;

/// An exact tile gives about this many pairs in the time that the reference takes for one.
pub const PAIRS_PER_REFERENCE: usize = 12;
/// Values that are 0 or at least this large differ by nothing, or by enough for a safe square.
const SMALLEST_SAFE_VALUE: f64 = 1e-120;

/// One way to fill the rows of a tile.
pub trait Method {
    fn load_targets(&mut self, targets: Range<usize>);
    /// Distances from the first `rows` queries of a panel to every loaded target, with NaN for
    /// those that are left to the reference. Returns whether there may be any such.
    fn distances(&mut self, panel: usize, rows: usize, into: &mut [Line]) -> bool;
}

pub fn count_gaps(cells: &[Line]) -> usize {
    dispatch!(simd::level(), _ => cells.as_flattened().iter().filter(|cell| cell.is_nan()).count())
}

/// Replaces each NaN by `fill` of the value in the same place of `others`.
pub fn fill_gaps(cells: &mut [Line], others: &[Line], fill: impl Fn(f64) -> f64) {
    let pairs = cells.as_flattened_mut().iter_mut().zip(others.as_flattened());
    dispatch!(simd::level(), _ => for (cell, &other) in pairs {
        *cell = if cell.is_nan() { fill(other) } else { *cell };
    });
}

/// The packed vectors of one side of a tile. The rest is worked out on demand.
#[derive(Default)]
struct Side {
    panels: Panels,
    has_tiny_values: Option<bool>,
    squares: Vec<Line>,
    directions: Panels,
}

impl Side {
    fn load(&mut self, matrix: &Matrix, rows: Range<usize>) {
        pack(matrix, rows, 0..matrix.columns, &mut self.panels);
        self.has_tiny_values = None;
        self.squares.clear();
        self.directions.resize(0);
    }

    fn has_tiny_values(&mut self) -> bool {
        let is_tiny = |value: f64| (value != 0.0) & (value.abs() < SMALLEST_SAFE_VALUE);
        let values = self.panels.as_flattened();
        *self.has_tiny_values.get_or_insert_with(|| {
            dispatch!(simd::level(), _ => values.iter().fold(false, |any, &value| any | is_tiny(value)))
        })
    }

    fn find_squares(&mut self, features: usize, weights: Option<&[f64]>) {
        for panel in self.panels.chunks_exact(features).skip(self.squares.len()) {
            let mut sums = [0.0; LANES];
            fold(
                Term::Product,
                weights,
                Operands::Paired { left: panel, right: panel, sums: &mut sums },
            );
            self.squares.push(sums);
        }
    }

    fn find_directions(&mut self, features: usize, weights: Option<&[f64]>) {
        if self.directions.is_empty() {
            self.directions.resize(self.panels.len());
            self.directions.copy_from_slice(&self.panels);
            for panel in self.directions.chunks_exact_mut(features) {
                cosine::to_directions(panel, weights);
            }
        }
    }
}

/// For a space that `has_exact_tiles`.
pub struct Exact<'a> {
    scan: &'a Vectors<'a>,
    queries: Side,
    targets: Side,
    spare: Panels,
    /// Whether every pair of the last panel was nearly parallel, as the next then probably is.
    were_all_close: bool,
    had_gaps: bool,
}

impl<'a> Exact<'a> {
    pub fn new(scan: &'a Vectors<'a>, rows: Range<usize>) -> Self {
        let (mut queries, targets, spare): (Side, _, _) = Default::default();
        queries.load(&scan.queries, rows);
        Self { scan, queries, targets, spare, were_all_close: false, had_gaps: false }
    }

    fn sums(
        &mut self,
        mut additive: Additive,
        panel: usize,
        rows: usize,
        cells: &mut [Line],
    ) -> bool {
        let (features, weights) = (self.scan.space.features, self.scan.space.metric.weights());
        let is_plain = additive.term == Term::Square && weights.is_none();
        if self.had_gaps
            && is_plain
            && !self.queries.has_tiny_values()
            && !self.targets.has_tiny_values()
        {
            // No square can have underflowed, so a sum of zero is a duplicate.
            additive.smallest_safe_sum = 0.0;
        }
        let (own, others) =
            (&self.queries.panels[panel * features..][..features], &self.targets.panels);
        fold(additive.term, weights, Operands::Crossed(Crossed { own, rows, others, sums: cells }));
        if !additive.finish(cells) {
            return false;
        }
        self.had_gaps = true;
        // A sum of zero may have underflowed. If there are many, they are duplicates, and their
        // largest differences confirm that faster than the reference could.
        if count_gaps(cells) >= cells.len() / 4 {
            self.spare.resize(cells.len());
            let sums = &mut self.spare;
            fold(Term::Largest, None, Operands::Crossed(Crossed { own, rows, others, sums }));
            fill_gaps(cells, sums, |largest| if largest == 0.0 { 0.0 } else { f64::NAN });
        }
        true
    }

    /// Each pair takes the form that the reference would choose, and a form that no pair needs is
    /// skipped.
    fn cosines(&mut self, panel: usize, rows: usize, cells: &mut [Line]) -> bool {
        let (features, weights) = (self.scan.space.features, self.scan.space.metric.weights());
        let has_directions = self.were_all_close;
        if has_directions {
            self.compare_directions(panel, rows, cells.len());
            let sure = 1.99 * cosine::least_accurate(features as f64);
            let sums = self.spare.as_flattened();
            if dispatch!(simd::level(), _ => sums.iter().fold(true, |all, &sum| all & (sum < sure)))
            {
                cells.fill([f64::NAN; LANES]);
                fill_gaps(cells, &self.spare, cosine::from_directions);
                return false;
            }
        }
        self.queries.find_squares(features, weights);
        self.targets.find_squares(features, weights);
        let (own, others) =
            (&self.queries.panels[panel * features..][..features], &self.targets.panels);
        fold(Term::Product, weights, Operands::Crossed(Crossed { own, rows, others, sums: cells }));
        let squares = self.targets.squares.as_flattened();
        let rows_of_cells = cells.as_flattened_mut().chunks_mut(squares.len());
        dispatch!(simd::level(), _ => for (row, xx) in rows_of_cells.zip(self.queries.squares[panel]) {
            for (cell, &yy) in row.iter_mut().zip(squares) {
                *cell = cosine::from_sums([*cell, xx, yy], features as f64);
            }
        });
        let gaps = count_gaps(cells);
        self.were_all_close = gaps == LANES * cells.len();
        // A few pairs cost less one by one.
        if !has_directions && gaps < cells.len() / 4 {
            return gaps > 0;
        }
        if !has_directions {
            self.compare_directions(panel, rows, cells.len());
        }
        fill_gaps(cells, &self.spare, cosine::from_directions);
        false
    }

    /// Leaves the sums of squared differences in `spare`.
    fn compare_directions(&mut self, panel: usize, rows: usize, lines: usize) {
        let (features, weights) = (self.scan.space.features, self.scan.space.metric.weights());
        self.queries.find_directions(features, weights);
        self.targets.find_directions(features, weights);
        self.spare.resize(lines);
        let own = &self.queries.directions[panel * features..][..features];
        let panels = Crossed { own, rows, others: &self.targets.directions, sums: &mut self.spare };
        fold(Term::Square, weights, Operands::Crossed(panels));
    }
}

impl Method for Exact<'_> {
    fn load_targets(&mut self, targets: Range<usize>) {
        self.targets.load(&self.scan.targets, targets);
    }

    fn distances(&mut self, panel: usize, rows: usize, cells: &mut [Line]) -> bool {
        match self.scan.space.additive {
            Some(additive) => self.sums(additive, panel, rows, cells),
            None => self.cosines(panel, rows, cells),
        }
    }
}
