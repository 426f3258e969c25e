//! Exact search under Euclidean-like metrics, with nearly all pairs ruled out in small integers.
//!
//! Idea: rounding moves each vector by a known amount, so the triangle inequality brackets every
//! true distance. The k-th least upper bound rules out each pair whose lower bound exceeds it. The
//! few that remain take the reference; after bytes, which leave more, an estimate comes first.
//! Source: the filter-and-refine plan of the VA-file (Weber, Schek and Blott, 1998).
//! Cost: an 8-bit or 16-bit matrix product, a third or two thirds of a float32 one.

use std::ops::Range;

use fearless_simd::dispatch;

use super::embedding::{Embedded, Embedding};
use super::estimate::Estimator;
use super::exact::PAIRS_PER_REFERENCE;
use super::product::Crossed;
use super::reference::Reference;
use super::shortlist::{SLOP, Shortlist};
use super::sketch::{Precision, SKETCH_LANES, Sketch};
use super::space::Vectors;
use crate::data::Lines;
use crate::error::Result;
use crate::kernels::{Sink, blocks, scattered_blocks};
use crate::runtime::{Checkpoint, simd};

/// With fewer queries than this, sketching targets on the fly costs more than it saves.
const MIN_QUERIES_TO_SKETCH: usize = 6;
/// The rough cost in cycles of noting one candidate.
const CANDIDATE_CYCLES: f64 = 30.0;
/// Candidates are many while bounds are loose, so a filter is credited this many targets at first.
const HEAD_START: usize = 2048;
/// The filter gives up if it is hopeless on this many of the first blocks. One may be a fluke.
const MAX_TRIALS: usize = 3;

pub struct Filter<'a> {
    scan: &'a Vectors<'a>,
    embedding: &'a Embedding,
    first_query: usize,
    queries: Sketch,
    shortlists: Vec<Shortlist>,
    reference: Reference<'a>,
    estimator: Estimator<'a>,
    /// How many pairs have reached each stage.
    noted: usize,
    pub estimated: usize,
    refined: usize,
}

impl<'a> Filter<'a> {
    pub fn new(
        scan: &'a Vectors<'a>,
        embedding: &'a Embedding,
        precision: Precision,
        k: usize,
        rows: Range<usize>,
        sink: &dyn Sink,
    ) -> Self {
        let mut queries = Sketch::new(precision);
        queries.draw(embedding, &scan.queries, rows.clone(), &mut Embedded::default());
        queries.make_unsigned();
        let shortlists = rows.clone().enumerate().map(|(number, query)| {
            let roundings = &queries.roundings[number / SKETCH_LANES];
            Shortlist::new(
                k,
                roundings,
                number % SKETCH_LANES,
                reach_of(embedding, sink.limit(query)),
            )
        });
        let (shortlists, reference) = (shortlists.collect(), Reference::new(scan));
        Self {
            scan,
            embedding,
            first_query: rows.start,
            queries,
            shortlists,
            reference,
            estimator: Estimator::new(scan, embedding.form),
            noted: 0,
            estimated: 0,
            refined: 0,
        }
    }

    /// Searches some targets for as long as filtering pays. Returns those that it has not searched.
    pub fn search(
        &mut self,
        all: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<Range<usize>>> {
        let (space, precision) = (self.scan.space, self.queries.precision);
        let (mut embedded, mut drawn, mut dots) =
            (Embedded::default(), Sketch::new(precision), Lines::default());
        let block_len = precision.block_len(space.features);
        let (mut searched, mut left) = (0, scattered_blocks(all, block_len).peekable());
        let mut declined = Vec::new();
        while let Some(targets) = left.peek().cloned() {
            let kept = space
                .sketches
                .get(targets.start / block_len)
                .filter(|kept| kept.precision == precision);
            let spent = self.noted as f64 * CANDIDATE_CYCLES
                + self.estimated as f64 * space.tile_cycles()
                + self.refined as f64 * space.reference_cycles();
            let pairs = self.shortlists.len() * (searched + HEAD_START);
            let is_losing = spent > pairs as f64 * space.exact_cycles();
            let is_overkill = kept.is_none()
                && self.shortlists.len() < MIN_QUERIES_TO_SKETCH
                && space.has_exact_tiles();
            if is_losing || is_overkill || declined.len() == MAX_TRIALS {
                break;
            }
            let sketch = kept.unwrap_or_else(|| {
                drawn.draw(self.embedding, &self.scan.targets, targets.clone(), &mut embedded);
                &drawn
            });
            if self.sift(sketch, targets.clone(), searched == 0, &mut dots, sink, checkpoint)? {
                searched += targets.len();
            } else {
                self.shortlists.iter_mut().for_each(|shortlist| shortlist.candidates.clear());
                declined.push(targets);
            }
            left.next();
        }
        self.refine(0..self.shortlists.len(), sink, checkpoint)?;
        Ok(declined.into_iter().chain(left).collect())
    }

    /// Notes the candidates of one block. A trial gives up, and returns false with nothing reported,
    /// if the first few queries show that the sketches cannot tell the targets apart.
    fn sift(
        &mut self,
        sketch: &Sketch,
        targets: Range<usize>,
        is_trial: bool,
        dots: &mut Lines<i32, SKETCH_LANES>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let features = self.scan.space.features;
        let depth = sketch.precision.depth(features);
        dots.resize(SKETCH_LANES * sketch.roundings.len());
        for (panel, numbers) in blocks(0..self.shortlists.len(), SKETCH_LANES).enumerate() {
            let own = &self.queries.panels[panel * depth..][..depth];
            sketch.precision.multiply(Crossed {
                own,
                rows: numbers.len(),
                others: &sketch.panels,
                sums: dots,
            });
            checkpoint.spend(targets.len() * (features + 16))?;
            for (number, dots) in numbers.clone().zip(dots.chunks_exact(sketch.roundings.len())) {
                let wanted =
                    sink.first_wanted(self.first_query + number).max(targets.start)..targets.end;
                let shortlist = &mut self.shortlists[number];
                let before = shortlist.candidates.len();
                dispatch!(simd::level(), simd => match sketch.precision {
                Precision::Byte => shortlist.sift::<_, true>(simd, dots, &sketch.roundings, targets.start, wanted),
                Precision::Short => shortlist.sift::<_, false>(simd, dots, &sketch.roundings, targets.start, wanted),
                });
                self.noted += shortlist.candidates.len() - before;
            }
            if is_trial && panel == 0 && self.is_hopeless(numbers.len(), targets.len()) {
                return Ok(false);
            }
            for number in numbers {
                if self.shortlists[number].is_crowded() {
                    self.refine(number..number + 1, sink, checkpoint)?;
                }
            }
        }
        Ok(true)
    }

    /// Whether the first shortlists hold so much of a block, as among duplicates or tight clusters,
    /// that exact tiles cost less than their references.
    fn is_hopeless(&mut self, queries: usize, targets: usize) -> bool {
        let surplus = self.shortlists[..queries].iter_mut().map(|shortlist| {
            shortlist.prune();
            let expected =
                if shortlist.k == usize::MAX { 0 } else { shortlist.k.saturating_mul(2) };
            shortlist.candidates.len().saturating_sub(expected + 4)
        });
        // Bytes are meant to leave many, and have had a trial of their own.
        self.queries.precision == Precision::Short
            && self.scan.space.has_exact_tiles()
            && surplus.sum::<usize>() * PAIRS_PER_REFERENCE > queries * targets
    }

    /// Empties some shortlists into the reference together, which keeps its lanes full.
    fn refine(
        &mut self,
        numbers: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        for number in numbers.clone() {
            self.narrow(number);
            checkpoint.spend(64 * self.scan.space.features)?;
        }
        let queries = self.first_query + numbers.start..;
        let shortlists = &mut self.shortlists[numbers];
        let pairs = queries.clone().zip(&*shortlists).flat_map(|(query, shortlist)| {
            shortlist.candidates.iter().map(move |&(_, target)| (query, target))
        });
        self.reference.report(pairs, sink, checkpoint)?;
        for (query, shortlist) in queries.zip(shortlists) {
            self.refined += shortlist.candidates.drain(..).len();
            shortlist.reach = shortlist.reach.min(reach_of(self.embedding, sink.limit(query)));
        }
        Ok(())
    }

    fn narrow(&mut self, number: usize) {
        let (query, shortlist) = (self.first_query + number, &mut self.shortlists[number]);
        shortlist.prune();
        if self.queries.precision == Precision::Byte && !shortlist.candidates.is_empty() {
            let (unit, estimated) = (self.embedding.typical_size, &mut self.estimated);
            self.estimator.set_query(query);
            shortlist.narrow(|target, next| {
                *estimated += 1;
                let bounds =
                    self.estimator.bounds(target, next)?.map(|bound| (bound / unit) as f32);
                bounds[1].is_normal().then_some(bounds)
            });
        }
    }
}

fn reach_of(embedding: &Embedding, limit: f64) -> f32 {
    (embedding.form.embed_limit(limit) / embedding.typical_size) as f32 * (1.0 + SLOP)
}
