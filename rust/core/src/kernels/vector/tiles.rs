//! Every distance of a tile, a panel of queries against a block of targets at a time.
//!
//! [`direct`] is the reference arithmetic in the shape of a matrix product. [`by_dots`] halves the
//! work for Euclidean-like metrics with |x − y|² = |x|² + |y|² − 2x·y. That form cancels for close
//! pairs, so a pair keeps it only within a checked error bound, and else takes the reference.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::Vectors;
use super::additive::Additive;
use super::embedding::{Embedded, Embedding, Form};
use super::fold::{FusedProduct, Operands, Term, fold};
use super::panel::{LANES, Line, Panels, block_len, pack};
use super::product::Crossed;
use super::reference::Reference;
use crate::data::Matrix;
use crate::error::Result;
use crate::kernels::{SMALLEST_SAFE_SUM, Segment, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, simd};

/// Half of the promised relative error, for the dot form. The embedding and the reference share
/// the other half.
const DOT_TOLERANCE: f64 = 5e-10;
const EMBEDDING_TOLERANCE: f64 = 1e-10;

/// How one method fills the rows of a tile.
trait Method {
    fn load_targets(&mut self, targets: Range<usize>);
    /// Distances from the first `rows` queries of a panel to every loaded target, with NaN for
    /// those that are left to the reference. Returns whether there may be any such.
    fn distances(&mut self, panel: usize, rows: usize, into: &mut [Line]) -> bool;
}

fn sweep(
    scan: &Vectors,
    method: &mut impl Method,
    tile: Tile,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let mut reference = Reference::new(scan);
    let mut sums = Panels::default();
    for targets in blocks(tile.targets, block_len(8 * scan.space.features)) {
        method.load_targets(targets.clone());
        let panels = targets.len().div_ceil(LANES);
        sums.resize(LANES * panels);
        for (panel, queries) in blocks(tile.queries.clone(), LANES).enumerate() {
            if sink.first_wanted(queries.start) >= targets.end {
                break;
            }
            let has_gaps =
                method.distances(panel, queries.len(), &mut sums[..queries.len() * panels]);
            checkpoint.spend(LANES * targets.len() * scan.space.tile_cycles() as usize)?;
            for (query, row) in queries.zip(sums.chunks_exact_mut(panels)) {
                let row = &mut row.as_flattened_mut()[..targets.len()];
                if has_gaps {
                    reference.mend(query, targets.start, row, checkpoint)?;
                }
                sink.put(query, targets.start, Segment::Real(row))?;
            }
        }
    }
    Ok(())
}

pub fn direct(
    scan: &Vectors,
    additive: Additive,
    tile: Tile,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let mut method = Direct {
        scan,
        additive,
        queries: Panels::default(),
        targets: Panels::default(),
        largest: Panels::default(),
    };
    pack(&scan.queries, tile.queries.clone(), 0..scan.space.features, &mut method.queries);
    sweep(scan, &mut method, tile, sink, checkpoint)
}

struct Direct<'a> {
    scan: &'a Vectors<'a>,
    additive: Additive,
    queries: Panels,
    targets: Panels,
    largest: Panels,
}

impl Method for Direct<'_> {
    fn load_targets(&mut self, targets: Range<usize>) {
        pack(&self.scan.targets, targets, 0..self.scan.space.features, &mut self.targets);
    }

    fn distances(&mut self, panel: usize, rows: usize, sums: &mut [Line]) -> bool {
        let space = self.scan.space;
        let own = &self.queries[panel * space.features..][..space.features];
        let panels = Crossed { own, rows, others: &self.targets, sums };
        fold(self.additive.term, space.metric.weights(), Operands::Crossed(panels));
        if !self.additive.finish(sums) {
            return false;
        }
        // A sum of zero may have underflowed. If there are many, they are duplicates, and their
        // largest differences confirm that faster than the reference could.
        let gaps = sums.as_flattened().iter().filter(|sum| sum.is_nan()).count();
        if gaps < sums.len() / 4 {
            return true;
        }
        self.largest.resize(sums.len());
        let panels = Crossed { own, rows, others: &self.targets, sums: &mut self.largest };
        fold(Term::Largest, None, Operands::Crossed(panels));
        sums.as_flattened_mut().iter_mut().zip(self.largest.as_flattened()).fold(
            false,
            |has_gaps, (sum, &largest)| {
                *sum = if largest == 0.0 { 0.0 } else { *sum };
                has_gaps | sum.is_nan()
            },
        )
    }
}

pub fn by_dots(
    scan: &Vectors,
    embedding: &Embedding,
    tile: Tile,
    sink: &mut dyn Sink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let mut method = Dots {
        scan,
        embedding,
        cutoff: sink.limit(tile.queries.start),
        queries: Side::default(),
        targets: Side::default(),
    };
    method.queries.load(scan, embedding, &scan.queries, tile.queries.clone());
    sweep(scan, &mut method, tile, sink, checkpoint)
}

struct Dots<'a> {
    scan: &'a Vectors<'a>,
    embedding: &'a Embedding,
    cutoff: f64,
    queries: Side,
    targets: Side,
}

#[derive(Default)]
struct Side {
    vectors: Embedded,
    /// A squared distance is accurate if it exceeds the floors of its two vectors together.
    floors: Vec<Line>,
}

impl Side {
    fn load(&mut self, scan: &Vectors, embedding: &Embedding, matrix: &Matrix, rows: Range<usize>) {
        embedding.embed(scan.space, matrix, rows, &mut self.vectors);
        let cancellation = (scan.space.features + 4) as f64 * f64::EPSILON / DOT_TOLERANCE;
        self.floors.clone_from(&self.vectors.squares);
        for (floor, error) in
            self.floors.as_flattened_mut().iter_mut().zip(self.vectors.errors.as_flattened())
        {
            *floor = *floor * cancellation
                + 2.0 * (2.0 * error / EMBEDDING_TOLERANCE).powi(2)
                + SMALLEST_SAFE_SUM;
        }
    }
}

impl Method for Dots<'_> {
    fn load_targets(&mut self, targets: Range<usize>) {
        self.targets.load(self.scan, self.embedding, &self.scan.targets, targets);
    }

    fn distances(&mut self, panel: usize, rows: usize, sums: &mut [Line]) -> bool {
        let features = self.scan.space.features;
        let own = &self.queries.vectors.panels[panel * features..][..features];
        let panels = Crossed { own, rows, others: &self.targets.vectors.panels, sums };
        let has_gaps = dispatch!(simd::level(), simd => self.multiply(simd, panel, panels));
        if self.cutoff == f64::INFINITY {
            return has_gaps;
        }
        // Only the reference may decide which side of the cutoff a pair is on.
        let margin = 4.0 * DOT_TOLERANCE * self.cutoff;
        sums.as_flattened_mut().iter_mut().fold(has_gaps, |has_gaps, distance| {
            let is_near = (*distance - self.cutoff).abs() <= margin;
            *distance = if is_near { f64::NAN } else { *distance };
            has_gaps | is_near
        })
    }
}

impl Dots<'_> {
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
