//! Matrices of Euclidean-like metrics, by |x − y|² = |x|² + |y|² − 2x·y.
//!
//! That form halves the work, but cancels for close pairs. A pair keeps it only within a checked
//! error bound, and else takes the reference: alone or, if there are many, in an exact tile.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::embedding::{Embedded, Embedding, Form};
use super::exact::{Exact, Method, PAIRS_PER_REFERENCE, count_gaps, fill_gaps};
use super::fold::FusedProduct;
use super::panel::{LANES, Line, Panels};
use super::product::Crossed;
use super::space::Vectors;
use crate::data::Matrix;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::simd;

/// Half of the promised relative error, for the dot form. The embedding and the reference share
/// the other half.
const DOT_TOLERANCE: f64 = 5e-10;
const EMBEDDING_TOLERANCE: f64 = 1e-10;

pub struct Dots<'a> {
    scan: &'a Vectors<'a>,
    embedding: &'a Embedding,
    cutoff: f64,
    queries: Side,
    targets: Side,
    /// Made when it is first needed, with the targets that it has loaded.
    exact: Option<(Exact<'a>, Range<usize>)>,
    spare: Panels,
}

#[derive(Default)]
struct Side {
    vectors: Embedded,
    /// A squared distance is accurate if it exceeds the floors of its two vectors together.
    floors: Vec<Line>,
    rows: Range<usize>,
}

impl Side {
    fn load(&mut self, embedding: &Embedding, matrix: &Matrix, rows: Range<usize>) {
        self.rows = rows.clone();
        embedding.embed(matrix, rows, &mut self.vectors);
        let cancellation = (matrix.columns + 4) as f64 * f64::EPSILON / DOT_TOLERANCE;
        self.floors.clone_from(&self.vectors.squares);
        for (floor, &error) in
            self.floors.as_flattened_mut().iter_mut().zip(self.vectors.errors.as_flattened())
        {
            // Most of a direction's error is in its length, which changes a distance only by the
            // same tiny share. The rest is a few roundings of each feature.
            let error = if embedding.form == Form::Cosine { 4.0 * f64::EPSILON } else { error };
            *floor = *floor * cancellation
                + 2.0 * (2.0 * error / EMBEDDING_TOLERANCE).powi(2)
                + SMALLEST_SAFE_SUM;
        }
    }
}

impl Method for Dots<'_> {
    fn load_targets(&mut self, targets: Range<usize>) {
        self.targets.load(self.embedding, &self.scan.targets, targets);
    }

    fn distances(&mut self, panel: usize, rows: usize, sums: &mut [Line]) -> bool {
        let features = self.scan.space.features;
        let own = &self.queries.vectors.panels[panel * features..][..features];
        let panels = Crossed { own, rows, others: &self.targets.vectors.panels, sums };
        let mut has_gaps = dispatch!(simd::level(), simd => self.multiply(simd, panel, panels));
        if self.cutoff < f64::INFINITY {
            // Only the reference may decide which side of the cutoff a pair is on.
            let margin = 4.0 * DOT_TOLERANCE * self.cutoff;
            for distance in sums.as_flattened_mut() {
                let is_near = (*distance - self.cutoff).abs() <= margin;
                *distance = if is_near { f64::NAN } else { *distance };
                has_gaps |= is_near;
            }
        }
        if has_gaps
            && self.scan.space.has_exact_tiles()
            && count_gaps(sums) * PAIRS_PER_REFERENCE > sums.len() * LANES
        {
            // Only the gaps are replaced, so that no value depends on how the tiles were cut.
            let queries = self.queries.rows.clone();
            let (exact, loaded) =
                self.exact.get_or_insert_with(|| (Exact::new(self.scan, queries), 0..0));
            if *loaded != self.targets.rows {
                *loaded = self.targets.rows.clone();
                exact.load_targets(loaded.clone());
            }
            self.spare.resize(sums.len());
            has_gaps = exact.distances(panel, rows, &mut self.spare);
            fill_gaps(sums, &self.spare, |distance| distance);
        }
        has_gaps
    }
}

impl<'a> Dots<'a> {
    pub fn new(
        scan: &'a Vectors<'a>,
        embedding: &'a Embedding,
        rows: Range<usize>,
        cutoff: f64,
    ) -> Self {
        let (mut queries, targets, spare): (Side, _, _) = Default::default();
        queries.load(embedding, &scan.queries, rows);
        Self { scan, embedding, cutoff, queries, targets, exact: None, spare }
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, own: usize, panels: Crossed<f64, LANES>) -> bool {
        let (own_squares, own_floors) =
            (self.queries.vectors.squares[own], self.queries.floors[own]);
        let squares = &self.targets.vectors.squares[..];
        let (floors, form) = (&self.targets.floors[..squares.len()], self.embedding.form);
        let mut all_sure = <f64x8<S> as SimdBase<S>>::Mask::splat(simd, true);
        panels.multiply(
            simd,
            FusedProduct,
            #[inline(always)]
            |dots: f64x8<S>, row, panel| {
                let square = dots.mul_add(
                    -2.0,
                    f64x8::load_array(simd, squares[panel]) + own_squares[row % LANES],
                );
                let is_sure = square
                    .simd_gt(f64x8::load_array(simd, floors[panel]) + own_floors[row % LANES]);
                all_sure &= is_sure;
                let square = is_sure.select(square, f64x8::splat(simd, f64::NAN));
                match form {
                    Form::Length => square.sqrt(),
                    Form::Square => square,
                    Form::Cosine => {
                        square.simd_gt(4.0).select(f64x8::splat(simd, 2.0), square * 0.5)
                    }
                }
            },
        );
        all_sure.any_false()
    }
}
