//! Exact search under Euclidean-like metrics, with nearly all pairs ruled out in 16-bit integers.
//!
//! Idea: rounding moves each vector by a known amount, so the triangle inequality brackets every
//! true distance. The k-th least upper bound rules out each pair whose lower bound exceeds it. The
//! few that remain at the end take the reference.
//! Source: the filter-and-refine plan of the VA-file (Weber, Schek and Blott, 1998).
//! Cost: a 16-bit matrix product, which runs at twice the speed of a float32 one.

use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};

use super::Vectors;
use super::embedding::{Embedded, Embedding};
use super::pair_dot::PairDot;
use super::product::product;
use super::reference::{Pair, Reference};
use super::sketch::{Facts, SKETCH_LANES, Sketch};
use crate::data::Lines;
use crate::distance::{Sink, Tile, blocks};
use crate::error::Result;
use crate::runtime::{Pulse, simd};

/// Covers the handful of float32 roundings in a bound, each at most 6e-8 relative.
const SLOP: f32 = 1e-6;
/// With fewer queries than this, sketching targets on the fly costs more than it saves.
const MIN_QUERIES_TO_SKETCH: usize = 6;
/// The rough cost in cycles of noting one candidate.
const CANDIDATE_CYCLES: f64 = 30.0;

/// The candidates of one query. Distances are in the units of the sketch.
struct Shortlist {
    /// Nothing farther can be in the answer.
    reach: f32,
    /// The bits of the `k` least upper bounds so far.
    upper_bounds: BinaryHeap<u32>,
    /// Lower bounds and targets.
    candidates: Vec<(f32, usize)>,
}

struct Filter<'a> {
    embedding: &'a Embedding,
    k: usize,
    first_query: usize,
    queries: Sketch,
    shortlists: Vec<Shortlist>,
    reference: Reference<'a>,
    survivors: Vec<Pair>,
    noted: usize,
    refined: usize,
}

/// Searches a tile for as long as filtering pays. Returns the targets that it has not searched.
pub fn search(
    scan: &Vectors,
    embedding: &Embedding,
    k: usize,
    tile: Tile,
    sink: &mut dyn Sink,
    pulse: &mut Pulse,
) -> Result<Range<usize>> {
    let space = scan.space;
    let (mut embedded, mut drawn, mut dots) =
        (Embedded::default(), Sketch::default(), Lines::default());
    let mut filter = Filter::new(scan, embedding, k, tile.queries.clone(), &mut embedded, sink);
    let depth = Sketch::depth(space.features);
    let mut searched = tile.targets.start;
    for targets in blocks(tile.targets.clone(), space.sketch_block()) {
        let kept = space.sketches.get(targets.start / space.sketch_block());
        let spent = filter.noted as f64 * CANDIDATE_CYCLES
            + filter.refined as f64 * space.reference_cycles();
        // Early candidates are many while the bounds are loose, so a filter gets a head start.
        let pairs = tile.queries.len() * (searched - tile.targets.start + 8192);
        let is_losing = spent > pairs as f64 * space.exact_cycles();
        let is_overkill = kept.is_none()
            && tile.queries.len() < MIN_QUERIES_TO_SKETCH
            && space.direct().is_some();
        if is_losing || is_overkill {
            break;
        }
        let sketch = kept.unwrap_or_else(|| {
            drawn.draw(space, embedding, &scan.targets, targets.clone(), &mut embedded);
            &drawn
        });
        dots.resize(SKETCH_LANES * sketch.facts.len());
        for (panel, queries) in blocks(0..tile.queries.len(), SKETCH_LANES).enumerate() {
            let own = &filter.queries.panels[panel * depth..][..depth];
            dispatch!(simd::level(), simd => product::<_, i32x16<_>, _, _, _>(simd, PairDot, own, queries.len(), &sketch.panels, &mut dots));
            pulse.spend(targets.len() * (space.features + 16))?;
            for (query, dots) in queries.zip(dots.chunks_exact(sketch.facts.len())) {
                let first = sink.first_wanted(filter.first_query + query).max(targets.start);
                dispatch!(simd::level(), simd => filter.sift(simd, query, dots, &sketch.facts, targets.start, first..targets.end));
                filter.relieve(query, sink, pulse)?;
            }
        }
        searched = targets.end;
    }
    filter.refine(0..tile.queries.len(), sink, pulse)?;
    Ok(searched..tile.targets.end)
}

impl<'a> Filter<'a> {
    fn new(
        scan: &'a Vectors<'a>,
        embedding: &'a Embedding,
        k: usize,
        rows: Range<usize>,
        embedded: &mut Embedded,
        sink: &dyn Sink,
    ) -> Self {
        let mut queries = Sketch::default();
        queries.draw(scan.space, embedding, &scan.queries, rows.clone(), embedded);
        let shortlist = |query| Shortlist {
            reach: reach_of(embedding, sink.limit(query)),
            upper_bounds: BinaryHeap::new(),
            candidates: Vec::new(),
        };
        Self {
            embedding,
            k,
            first_query: rows.start,
            queries,
            shortlists: rows.map(shortlist).collect(),
            reference: Reference::new(scan),
            survivors: Vec::new(),
            noted: 0,
            refined: 0,
        }
    }

    /// Notes each of the `wanted` targets that one query's dot products cannot rule out.
    #[inline(always)]
    fn sift<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        dots: &[[i32; SKETCH_LANES]],
        targets: &[Facts],
        first_target: usize,
        wanted: Range<usize>,
    ) {
        let (own, lane) = (&self.queries.facts[query / SKETCH_LANES], query % SKETCH_LANES);
        let (own_step, own_square, own_error) =
            (own.steps[lane], own.squares[lane], own.errors[lane]);
        let shortlist = &mut self.shortlists[query];
        let mut reach = (shortlist.reach + own_error) * (1.0 + SLOP);
        for (panel, (&dots, facts)) in dots.iter().zip(targets).enumerate() {
            let dots: f32x16<S> = i32x16::load_array(simd, dots).to_float();
            let lengths = f32x16::load_array(simd, facts.squares)
                .mul_add(1.0 - SLOP, own_square * (1.0 - SLOP));
            let least_squares =
                (dots * f32x16::load_array(simd, facts.steps)).mul_add(-2.0 * own_step, lengths);
            let reaches = f32x16::load_array(simd, facts.errors).mul_add(1.0 + SLOP, reach);
            let is_candidate = least_squares.simd_le(reaches * reaches);
            if !is_candidate.any_true() {
                continue;
            }
            let errors = (f32x16::load_array(simd, facts.errors) + own_error) * (1.0 + SLOP);
            let lower = least_squares.max(0.0).sqrt() * (1.0 - SLOP) - errors;
            let upper =
                lengths.mul_add(2.0 * SLOP, least_squares).max(0.0).sqrt() * (1.0 + SLOP) + errors;
            let mut lanes = is_candidate.to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let target = first_target + panel * SKETCH_LANES + lane;
                if wanted.contains(&target) && lower[lane] <= shortlist.reach {
                    shortlist.note(self.k, target, lower[lane], upper[lane]);
                    self.noted += 1;
                }
            }
            reach = (shortlist.reach + own_error) * (1.0 + SLOP);
        }
    }

    /// Keeps a shortlist short. If bounds cannot thin it out, the reference does.
    fn relieve(&mut self, query: usize, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        let room = 64 + if self.k == usize::MAX { 0 } else { 4 * self.k };
        let Shortlist { candidates, reach, .. } = &mut self.shortlists[query];
        if candidates.len() > room {
            candidates.retain(|(lower, _)| lower <= reach);
            if candidates.len() > room / 2 {
                return self.refine(query..query + 1, sink, pulse);
            }
        }
        Ok(())
    }

    fn refine(
        &mut self,
        queries: Range<usize>,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        for query in queries.clone() {
            let Shortlist { candidates, reach, .. } = &mut self.shortlists[query];
            let survivors = candidates.drain(..).filter(|(lower, _)| lower <= reach);
            self.survivors.extend(survivors.map(|(_, target)| (self.first_query + query, target)));
        }
        self.refined += self.survivors.len();
        self.reference.report(self.survivors.drain(..), sink, pulse)?;
        for query in queries {
            let reach = &mut self.shortlists[query].reach;
            *reach = reach.min(reach_of(self.embedding, sink.limit(self.first_query + query)));
        }
        Ok(())
    }
}

impl Shortlist {
    #[inline]
    fn note(&mut self, k: usize, target: usize, lower: f32, upper: f32) {
        self.candidates.push((lower, target));
        if k == usize::MAX || upper >= self.reach {
            return;
        }
        if self.upper_bounds.len() < k {
            self.upper_bounds.push(upper.to_bits());
        } else if let Some(mut worst) = self.upper_bounds.peek_mut() {
            *worst = upper.to_bits();
        }
        if self.upper_bounds.len() == k
            && let Some(&worst) = self.upper_bounds.peek()
        {
            self.reach = self.reach.min(f32::from_bits(worst));
        }
    }
}

fn reach_of(embedding: &Embedding, limit: f64) -> f32 {
    (embedding.form.embed_limit(limit) / embedding.typical_size) as f32 * (1.0 + SLOP)
}
