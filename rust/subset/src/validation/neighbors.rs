//! The votes of the k nearest neighbours, exactly as `KNeighborsClassifier` casts them.
//!
//! Idea: eight test rows side by side meet every training row, with the sums of the reference
//! distance. The k-th least of the minima of small groups bounds the k-th distance, and only the
//! rows within that bound are ranked, by (distance, position).
//! Cost: three vector operations for each feature and eight pairs of rows.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::fold::Term;
use patternkit_core::runtime::{Checkpoint, simd};

use super::{Classifier, LANES, Line, Sample};

/// Training rows whose sums stay in registers.
const GROUP: usize = 4;
/// Given this many rows for each corner of the space, a refit's tree beats a scan.
const TREE_ROWS_PER_CORNER: usize = 2048;

pub struct Neighbors {
    /// No fold has fewer training rows.
    pub count: usize,
    /// Absolute, square or largest. No sum leaves the range in which it is accurate.
    pub term: Term,
    pub takes_root: bool,
    pub weighs_by_distance: bool,
}

impl Classifier for Neighbors {
    fn count_hits(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        hits: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        if sample.folds[fold].train.len() >> subset.len().min(32) > TREE_ROWS_PER_CORNER {
            return Ok(false);
        }
        // Each arm compiles with its term as a constant.
        dispatch!(simd::level(), simd => match self.term {
            Term::Square => self.classify(simd, Term::Square, sample, fold, subset, hits, checkpoint),
            Term::Largest => self.classify(simd, Term::Largest, sample, fold, subset, hits, checkpoint),
            _ => self.classify(simd, Term::Absolute, sample, fold, subset, hits, checkpoint),
        })?;
        Ok(true)
    }

    fn cycles(&self, sample: &Sample, size: usize) -> usize {
        let fold = &sample.folds[0];
        fold.test.len().div_ceil(LANES) * fold.train.len() * (size + 3)
    }
}

impl Neighbors {
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn classify<S: Simd>(
        &self,
        simd: S,
        term: Term,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        hits: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (fold, size) = (&sample.folds[fold], subset.len());
        let groups = fold.train.len().div_ceil(GROUP);
        // Rows past the end are infinitely far.
        let mut train = vec![[f64::INFINITY; GROUP]; groups * size];
        for (place, &feature) in subset.iter().enumerate() {
            let column = sample.column(feature);
            for (position, &row) in fold.train.iter().enumerate() {
                train[position / GROUP * size + place][position % GROUP] = column[row];
            }
        }
        let far = f64x8::splat(simd, f64::INFINITY);
        let (mut sums, mut queries) = (vec![[far; GROUP]; groups], vec![[0.0; LANES]; size]);
        let mut minima = vec![far; groups.min(4 * self.count)];
        let (mut nearest, mut labels) = (vec![far; self.count], vec![far; self.count]);
        let (mut close, mut votes) = (vec![0; groups * GROUP + 1], vec![0.0; sample.classes]);
        for rows in fold.test.chunks(LANES) {
            sample.gather(rows, subset, &mut queries);
            minima.fill(far);
            let mut slot = 0;
            for (sums, group) in sums.iter_mut().zip(train.chunks_exact(size)) {
                let own = measure(simd, term, &queries, group);
                *sums = own;
                minima[slot] = minima[slot].min(own[0].min(own[1]).min(own[2].min(own[3])));
                slot = if slot + 1 == minima.len() { 0 } else { slot + 1 };
            }
            nearest.fill(far);
            for mut minimum in minima.iter().copied() {
                for least in &mut nearest {
                    (*least, minimum) = (least.min(minimum), least.max(minimum));
                }
            }
            // Sums that differ in their last digits can have the same root.
            let bound = nearest[self.count - 1] * (1.0 + 8.0 * f64::EPSILON);
            let (sums, mut found) = (&sums.as_flattened()[..fold.train.len()], 0);
            for (position, sum) in sums.iter().enumerate() {
                close[found] = position;
                found += usize::from(sum.simd_le(bound).any_true());
            }
            nearest.fill(far);
            for &position in &close[..found] {
                let distance = if self.takes_root { sums[position].sqrt() } else { sums[position] };
                let label = f64x8::splat(simd, sample.labels[fold.train[position]] as f64);
                insert(&mut nearest, &mut labels, distance, label);
            }
            for (lane, &row) in rows.iter().enumerate() {
                if self.winner(&nearest, &labels, lane, &mut votes) == sample.labels[row] {
                    hits[sample.labels[row]] += 1.0;
                }
            }
            checkpoint.spend(sums.len() * (size + 3) + found * self.count)?;
        }
        Ok(())
    }

    /// The first class with the most votes. `votes` is zero before and after.
    #[inline(always)]
    fn winner<S: Simd>(
        &self,
        distances: &[f64x8<S>],
        labels: &[f64x8<S>],
        lane: usize,
        votes: &mut [f64],
    ) -> usize {
        for (distance, label) in distances.iter().zip(labels) {
            let is_weighed = self.weighs_by_distance && distance[lane] > 0.0;
            let vote = if is_weighed { distances[0][lane] / distance[lane] } else { 1.0 };
            votes[label[lane] as u32 as usize] += vote;
        }
        let (mut most, mut winner) = (0.0, 0);
        for label in labels {
            let label = label[lane] as u32 as usize;
            let total = std::mem::take(&mut votes[label]);
            let wins = (total > most) | ((total == most) & (label < winner));
            (most, winner) = (most.max(total), if wins { label } else { winner });
        }
        winner
    }
}

/// The sums from eight queries to a group of training rows.
#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    term: Term,
    queries: &[Line],
    group: &[[f64; GROUP]],
) -> [f64x8<S>; GROUP] {
    let mut sums = [f64x8::splat(simd, 0.0); GROUP];
    for (line, values) in queries.iter().zip(group) {
        let query = f64x8::load_array_ref(simd, line);
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum = term.extend(*sum, query, f64x8::splat(simd, value), 1.0);
        }
    }
    sums
}

/// In each lane, puts a neighbour after all those that are no farther.
#[inline(always)]
fn insert<S: Simd>(
    distances: &mut [f64x8<S>],
    labels: &mut [f64x8<S>],
    distance: f64x8<S>,
    label: f64x8<S>,
) {
    let (mut moving, mut moving_label) = (distance, label);
    for (held, held_label) in distances.iter_mut().zip(labels) {
        let yields = distance.simd_lt(*held);
        (*held, moving) = (held.min(moving), held.max(moving));
        (*held_label, moving_label) =
            (yields.select(moving_label, *held_label), yields.select(*held_label, moving_label));
    }
}
