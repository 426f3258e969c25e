//! Every way to add some of the candidates to a chain.
//!
//! Idea: a depth-first walk, in which each step leaves the Schur complement of the later
//! candidates. Near the leaves those are too small to fill a vector. But all walks that reach the
//! last few candidates with the same number left to choose have the same shape, so they wait until
//! there are eight, and go on side by side.
//! Cost: a few vector operations for eight subsets.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::chain::Chain;
use super::step::{LANES, Number};
use super::walk::{Pending, Visitor, Walk};

const LONGEST_TAIL: usize = 20;
/// The numbers in a level of one lane. More would leave the cache.
const MOST_TAIL_VALUES: usize = 1 << 13;

/// Takes the choices whose values reach a threshold.
pub trait ChoiceSink {
    fn threshold(&self) -> f64;
    fn take(&mut self, chosen: &[usize], checkpoint: &mut Checkpoint) -> Result<()>;
}

/// Shows the sink each choice of `need` candidates.
pub fn enumerate(
    chain: &Chain,
    candidates: &[usize],
    need: usize,
    sink: &mut dyn ChoiceSink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let threshold = sink.threshold();
    match need {
        0 if chain.value().reaches(threshold) != 0 => sink.take(&[], checkpoint),
        0 => Ok(()),
        1 => candidates
            .iter()
            .filter(|&&feature| chain.next_values()[feature].reaches(threshold) != 0)
            .try_for_each(|&feature| sink.take(&[feature], checkpoint)),
        _ => {
            dispatch!(simd::level(), simd => start(simd, chain, candidates, need, sink, checkpoint))
        }
    }
}

#[inline(always)]
fn start<S: Simd>(
    simd: S,
    chain: &Chain,
    candidates: &[usize],
    need: usize,
    sink: &mut dyn ChoiceSink,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let (model, count) = (&*chain.model, candidates.len());
    let mut walk = Walk::new(model, count, 0.0);
    let mut table = vec![0.0; model.table_len(count) + LANES];
    let (mut row, mut states) = (vec![0.0; chain.width], chain.state().chunks_exact(chain.width));
    let mut rows = table.chunks_exact_mut(count);
    for (number, term) in model.terms.iter().enumerate() {
        for (state, into) in states.by_ref().take(term.rank + 1).zip(&mut rows) {
            gather(state, candidates, into);
        }
        for ((place, &feature), into) in candidates.iter().enumerate().zip(&mut rows) {
            chain.read_row(simd, number, feature, &mut row);
            gather(&row, &candidates[place..], &mut into[place..]);
            checkpoint.spend(chain.row_cycles() / model.terms.len())?;
        }
    }
    let fits = |tail: &usize| model.table_len(*tail) <= MOST_TAIL_VALUES;
    let longest = if need > 2 { count.saturating_sub(7).min(LONGEST_TAIL) } else { 0 };
    let tail = (4..=longest.min(count * 2 / 3)).rev().find(fits).unwrap_or(0);
    let mut head = Head {
        simd,
        output: Output { candidates, threshold: sink.threshold(), sink },
        walk: Walk::new(model, tail, f64x8::splat(simd, 0.0)),
        queues: (0..=need.min(tail)).map(|_| None).collect(),
    };
    walk.descend(simd, &table, (0, need), chain.value(), &mut head, checkpoint)?;
    (0..head.queues.len()).try_for_each(|need| head.flush(need, checkpoint))
}

#[inline(always)]
fn gather(row: &[f64], features: &[usize], into: &mut [f64]) {
    into.iter_mut().zip(features).for_each(|(entry, &feature)| *entry = row[feature]);
}

struct Output<'a> {
    candidates: &'a [usize],
    sink: &'a mut dyn ChoiceSink,
    threshold: f64,
}

impl Output<'_> {
    fn take(
        &mut self,
        places: impl Iterator<Item = usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let chosen: Vec<_> = places.map(|place| self.candidates[place]).collect();
        self.sink.take(&chosen, checkpoint)?;
        self.threshold = self.sink.threshold();
        Ok(())
    }
}

/// Walks that wait to choose equally many from the tail, one in each lane.
struct Queue<S: Simd> {
    table: Vec<f64x8<S>>,
    values: f64x8<S>,
    paths: [Vec<usize>; LANES],
    len: usize,
}

/// The visitor of the walk on single numbers.
struct Head<'a, S: Simd> {
    simd: S,
    output: Output<'a>,
    walk: Walk<'a, f64x8<S>>,
    queues: Vec<Option<Queue<S>>>,
}

impl<S: Simd> Head<'_, S> {
    fn flush(&mut self, need: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let Some(queue) = self.queues[need].as_mut().filter(|queue| queue.len > 0) else {
            return Ok(());
        };
        let paths = &queue.paths[..std::mem::take(&mut queue.len)];
        queue.values.as_mut_slice()[paths.len()..].fill(f64::NEG_INFINITY);
        let offset = self.output.candidates.len() - self.walk.count;
        self.output.threshold = self.output.sink.threshold();
        let mut tail = Tail { output: &mut self.output, paths, offset };
        self.walk.descend(self.simd, &queue.table, (0, need), queue.values, &mut tail, checkpoint)
    }
}

impl<S: Simd> Visitor<f64> for Head<'_, S> {
    fn tail(&self) -> usize {
        self.walk.count
    }

    fn defer(&mut self, pending: Pending<f64>, checkpoint: &mut Checkpoint) -> Result<()> {
        let (tail, count, zero) =
            (self.tail(), self.output.candidates.len(), f64x8::splat(self.simd, 0.0));
        let queue = self.queues[pending.need].get_or_insert_with(|| Queue {
            table: vec![zero.like(1.0); self.walk.model.table_len(tail)],
            values: zero,
            paths: Default::default(),
            len: 0,
        });
        let (lane, mut from) = (queue.len % LANES, pending.table.chunks_exact(count));
        let mut into = queue.table.chunks_exact_mut(tail);
        for term in &self.walk.model.terms {
            for row in 0..=term.rank + tail {
                let skipped = if row == term.rank + 1 { count - tail } else { 0 };
                let (Some(from), Some(into)) = (from.nth(skipped), into.next()) else { break };
                let first = row.saturating_sub(term.rank);
                for (lanes, &value) in into[first..].iter_mut().zip(&from[count - tail + first..]) {
                    lanes[lane] = value;
                }
            }
        }
        queue.values[lane] = pending.value;
        pending.path.clone_into(&mut queue.paths[lane]);
        queue.len += 1;
        if queue.len == LANES { self.flush(pending.need, checkpoint) } else { Ok(()) }
    }

    #[inline(always)]
    fn threshold(&self) -> f64 {
        self.output.threshold
    }

    fn found(&mut self, path: &[usize], _: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        self.output.take(path.iter().copied(), checkpoint)
    }
}

/// The visitor of eight walks in the tail.
struct Tail<'a, 'b> {
    output: &'a mut Output<'b>,
    paths: &'a [Vec<usize>],
    offset: usize,
}

impl<S: Simd> Visitor<f64x8<S>> for Tail<'_, '_> {
    #[inline(always)]
    fn threshold(&self) -> f64 {
        self.output.threshold
    }

    fn found(&mut self, path: &[usize], lane: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let Some(head) = self.paths.get(lane) else { return Ok(()) };
        let places = head.iter().copied().chain(path.iter().map(|place| place + self.offset));
        self.output.take(places, checkpoint)
    }
}
