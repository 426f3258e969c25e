//! The reference evaluation of every vector metric, for any list of pairs, eight at a time.
//!
//! It subtracts before it squares and sums the features in order, in float64. Searches rank and
//! report by it, so their answers do not depend on the SIMD level, the threads or the filters.

use std::ops::Range;

use super::fold::{Operands, Term, fold};
use super::formula::Formula;
use super::panel::{LANES, Line, Panels, pack};
use super::space::{MAX_PANEL_FEATURES, Space, Vectors};
use super::{cosine, median, rescale};
use crate::data::{Matrix, Values};
use crate::error::Result;
use crate::kernels::{Sink, blocks};
use crate::runtime::Checkpoint;

/// Very long vectors are packed this many features at a time.
const SLAB: usize = 2048;

/// A query and a target.
pub type Pair = (usize, usize);

/// Working memory that one `Space::distance` hands on to the next.
#[derive(Default)]
pub struct Buffers(Panels, Panels, [Vec<f64>; 2]);

impl Space {
    /// The reference distance of one pair.
    pub fn distance(&self, x: &[f64], y: &[f64], buffers: &mut Buffers) -> f64 {
        let [queries, targets] =
            [x, y].map(|row| Matrix { values: Values::F64(row), rows: 1, columns: row.len() });
        let scan = Vectors { space: self, queries, targets };
        let Buffers(left, right, rows) = std::mem::take(buffers);
        let mut reference = Reference { scan: &scan, left, right, packed_query: None, rows };
        let [quick, ..] = reference.in_lanes(&[(0, 0)]);
        let distance = if quick.is_nan() { reference.alone((0, 0)) } else { quick };
        *buffers = Buffers(reference.left, reference.right, reference.rows);
        distance
    }
}

pub struct Reference<'a> {
    scan: &'a Vectors<'a>,
    left: Panels,
    right: Panels,
    /// The query that fills every lane of `left`, if one does.
    packed_query: Option<usize>,
    rows: [Vec<f64>; 2],
}

impl<'a> Reference<'a> {
    pub fn new(scan: &'a Vectors<'a>) -> Self {
        Self {
            scan,
            left: Panels::default(),
            right: Panels::default(),
            packed_query: None,
            rows: Default::default(),
        }
    }

    pub fn report(
        &mut self,
        pairs: impl Iterator<Item = Pair>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.each(pairs, checkpoint, |(query, target), distance| {
            sink.put_one(query, target, distance)
        })
    }

    /// Replaces each NaN among the distances from a query to consecutive targets.
    pub fn mend(
        &mut self,
        query: usize,
        first_target: usize,
        distances: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if !distances.iter().fold(false, |any, distance| any | distance.is_nan()) {
            return Ok(());
        }
        let gaps = (first_target..).zip(&*distances).filter(|(_, distance)| distance.is_nan());
        let pairs: Vec<_> = gaps.map(|(target, _)| (query, target)).collect();
        self.each(pairs.into_iter(), checkpoint, |(_, target), distance| {
            distances[target - first_target] = distance;
            Ok(())
        })
    }

    fn each(
        &mut self,
        mut pairs: impl Iterator<Item = Pair>,
        checkpoint: &mut Checkpoint,
        mut emit: impl FnMut(Pair, f64) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut batch = [(0, 0); LANES];
            let count = batch.iter_mut().zip(&mut pairs).map(|(slot, pair)| *slot = pair).count();
            if count == 0 {
                return Ok(());
            }
            checkpoint.spend(LANES * self.scan.space.reference_cycles() as usize)?;
            let distances = self.in_lanes(&batch[..count]);
            for (&pair, distance) in batch[..count].iter().zip(distances) {
                emit(pair, if distance.is_nan() { self.alone(pair) } else { distance })?;
            }
        }
    }

    /// The distances of up to eight pairs, with NaN for those that must be measured alone.
    fn in_lanes(&mut self, pairs: &[Pair]) -> Line {
        let space = self.scan.space;
        let mut sums = [[0.0; LANES]; 3];
        if let Formula::KMedian { .. } = space.metric {
            let Some(network) = &space.network else { return [f64::NAN; LANES] };
            self.pack(pairs, 0..space.features);
            return network.select(&mut self.left, &self.right);
        }
        if let Some(whitening) = &space.whitening {
            self.pack(pairs, 0..space.features);
            self.left
                .as_flattened_mut()
                .iter_mut()
                .zip(self.right.as_flattened())
                .for_each(|(x, y)| *x -= y);
            whitening.apply(&self.left, &mut self.right, |panels| {
                fold(Term::Product, None, Operands::Crossed(panels))
            });
            fold(
                Term::Product,
                None,
                Operands::Paired { left: &self.right, right: &self.right, sums: &mut sums[0] },
            );
        } else {
            for features in blocks(0..space.features, SLAB) {
                self.pack(pairs, features.clone());
                let weights = space.metric.weights().map(|weights| &weights[features]);
                let (x, y) = (&*self.left, &*self.right);
                let (term, count) =
                    space.additive.map_or((Term::Product, 3), |additive| (additive.term, 1));
                for (sums, (left, right)) in sums[..count].iter_mut().zip([(x, y), (x, x), (y, y)])
                {
                    fold(term, weights, Operands::Paired { left, right, sums });
                }
            }
        }
        match space.additive {
            Some(additive) => {
                if additive.finish(&mut sums[..1])
                    && space.whitening.is_none()
                    && space.features <= SLAB
                {
                    // A sum of zero may have underflowed, but is more often that of a duplicate.
                    let (left, right, mut largest) = (&*self.left, &*self.right, [0.0; LANES]);
                    fold(Term::Largest, None, Operands::Paired { left, right, sums: &mut largest });
                    return std::array::from_fn(|lane| {
                        if largest[lane] == 0.0 { 0.0 } else { sums[0][lane] }
                    });
                }
                sums[0]
            }
            None => self.cosines(pairs, sums),
        }
    }

    fn cosines(&mut self, pairs: &[Pair], sums: [Line; 3]) -> Line {
        let (features, weights) = (self.scan.space.features, self.scan.space.metric.weights());
        let quick: Line = std::array::from_fn(|lane| {
            cosine::from_sums(sums.map(|sum| sum[lane]), features as f64)
        });
        if features > MAX_PANEL_FEATURES || !quick.iter().any(|distance| distance.is_nan()) {
            return quick;
        }
        if features > SLAB {
            self.pack(pairs, 0..features);
        }
        self.packed_query = None;
        let (left, right, mut sums) = (&mut *self.left, &mut *self.right, [0.0; LANES]);
        cosine::to_directions(left, weights);
        cosine::to_directions(right, weights);
        fold(Term::Square, weights, Operands::Paired { left, right, sums: &mut sums });
        let close = sums.map(cosine::from_directions);
        std::array::from_fn(|lane| if quick[lane].is_nan() { close[lane] } else { quick[lane] })
    }

    fn pack(&mut self, pairs: &[Pair], features: Range<usize>) {
        // Sums leave `left` as it is, so a run of pairs with one query packs that only once.
        let is_reusable = features.len() == self.scan.space.features
            && !matches!(
                self.scan.space.metric,
                Formula::KMedian { .. } | Formula::Mahalanobis { .. }
            );
        let query = Some(pairs[0].0)
            .filter(|&query| is_reusable && pairs.iter().all(|pair| pair.0 == query));
        if query.is_none() || query != self.packed_query {
            pack(
                &self.scan.queries,
                pairs.iter().map(|pair| pair.0),
                features.clone(),
                &mut self.left,
            );
            self.packed_query = query;
        }
        pack(&self.scan.targets, pairs.iter().map(|pair| pair.1), features, &mut self.right);
    }

    fn alone(&mut self, (query, target): Pair) -> f64 {
        let [x, y] = &mut self.rows;
        self.scan.queries.read(query..query + 1, x);
        self.scan.targets.read(target..target + 1, y);
        match &self.scan.space.metric {
            Formula::KMedian { rank } => median::quickselect(x, y, *rank),
            metric => rescale::distance(metric, metric.weights(), x, y),
        }
    }
}
