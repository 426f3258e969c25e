//! Finds the close targets of one query, reading as little of the inverted index as it can.
//!
//! Trigrams are ordered from rare to common, and a vector's *tail* at a trigram is its norm from
//! there on. By Cauchy-Schwarz, the trigrams from there on add at most the product of the two tails
//! to a cosine. Postings are sorted by tail, so those with a product of at least some *level* are a
//! prefix of each list, and whatever is left unread adds less than that level to any cosine.
//!
//! ```text
//! for each level, from near 1 down to 0:
//!     read the postings down to the level, adding them to their targets' scores
//!     measure the best scorers, which may tighten the limit
//!     candidates = the targets with score + level >= the cosine needed
//!     if measuring them costs less than reading on: measure them, and stop
//! ```
//!
//! Where nothing can be ruled out, this ends at level 0 as the plain sparse product, having read no
//! posting twice.

use super::inverted::{Inverted, Posting, SCALE, rounded_up};
use super::query::Query;
use crate::error::Result;
use crate::kernels::Sink;
use crate::runtime::{Checkpoint, memory, simd};

/// A cosine of 1, in the units of scores and levels.
const ONE: f64 = SCALE * SCALE;
const LEVELS: [f64; 10] = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0];
/// Measuring a target costs as much as reading this many postings, and one for every two terms.
const POSTINGS_PER_CANDIDATE: usize = 20;
/// Returning to a list costs as much as reading this many.
const POSTINGS_PER_LIST: usize = 8;
/// Covers the rounding of a cosine.
const SLACK: f64 = 1e-9;

/// The unread postings of one of the query's terms.
struct List<'a> {
    unread: &'a [Posting],
    weight: u32,
    tail: u32,
}

pub struct Searcher<'a> {
    index: &'a Inverted,
    lists: Vec<List<'a>>,
    /// For each target, what the postings read so far add to its cosine, rounded up. It is 0 for
    /// one not yet met, and negative for one that has been measured.
    scores: Vec<i32>,
    /// The targets that have been met, and room for one more.
    met: Vec<u32>,
    met_count: usize,
    /// The same as a bit for each target, which stays in the cache when the scores do not.
    is_met: Vec<u64>,
    /// Scores and targets.
    candidates: Vec<(i32, u32)>,
}

impl<'a> Searcher<'a> {
    pub fn new(index: &'a Inverted) -> Result<Self> {
        let (scores, met) =
            (memory::filled(0, index.norms.len())?, memory::filled(0, index.norms.len() + 1)?);
        let is_met = memory::filled(0, index.norms.len().div_ceil(64))?;
        Ok(Self {
            index,
            is_met,
            lists: Vec::new(),
            scores,
            met,
            met_count: 0,
            candidates: Vec::new(),
        })
    }

    /// Reports every wanted target that shares a trigram with the query. Returns whether the
    /// limit lets in those that share none, which `has_met` then tells apart.
    pub fn search(
        &mut self,
        query: &Query,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        self.start(query);
        let needed = |sink: &dyn Sink| 1.0 - sink.limit(query.row) - SLACK;
        let (first_wanted, keeps) =
            (sink.first_wanted(query.row), sink.keeps().unwrap_or(usize::MAX));
        let candidate_cost = POSTINGS_PER_CANDIDATE + query.terms.len() / 2;
        // With a fixed limit, nothing is gained by pausing above it.
        let highest = if keeps == usize::MAX { 0.95 * needed(sink) } else { 1.0 };
        let mut work = 0;
        for level in LEVELS.into_iter().filter(|&level| level == 0.0 || level < highest) {
            let read = self.read(level, needed(sink));
            checkpoint.spend(500 + 8 * (read + self.met_count))?;
            if keeps < self.scores.len() && read > 0 {
                self.measure_best(keeps, first_wanted, query, sink, checkpoint)?;
            }
            // The next level is taken to cost as much as all before it.
            work += read + self.lists.len() * POSTINGS_PER_LIST;
            let most = if level == 0.0 { usize::MAX } else { work / candidate_cost };
            if (needed(sink) > level || level == 0.0)
                && self.gather(needed(sink) - level, first_wanted, most)?
            {
                self.measure_candidates(level, query, sink, checkpoint)?;
                break;
            }
        }
        Ok(sink.limit(query.row) >= 1.0)
    }

    pub fn has_met(&self, target: usize) -> bool {
        self.scores[target] != 0
    }

    fn start(&mut self, query: &Query) {
        for &target in &self.met[..self.met_count] {
            (self.scores[target as usize], self.is_met[target as usize / 64]) = (0, 0);
        }
        self.met_count = 0;
        self.lists.clear();
        let mut tail = 0.0;
        for &(term, count) in query.terms.iter().rev() {
            let share =
                (count as f64).powi(2) * self.index.squares[term as usize] as f64 / query.norm;
            tail += share;
            let (weight, tail) = (rounded_up(share.sqrt()).into(), rounded_up(tail.sqrt()).into());
            self.lists.push(List { unread: self.index.postings(term), weight, tail });
        }
        // Rarest first, and so by falling tail.
        self.lists.reverse();
    }

    /// Adds the postings down to a level to their targets' scores. Returns how many there were.
    ///
    /// A target is first met at the rarest trigram that it shares, so the product of the tails
    /// there bounds its whole cosine. Below `needed`, only targets already met are worth scoring.
    fn read(&mut self, level: f64, needed: f64) -> usize {
        let Self { scores, met, is_met, .. } = self;
        let (scores, met, is_met) = (&mut scores[..], &mut met[..], &mut is_met[..]);
        let [level, promising] = [level, level.max(needed)].map(|cosine| (cosine * ONE) as u32);
        let (mut count, mut total) = (self.met_count, 0);
        let in_reach =
            self.lists.partition_point(|list| list.tail * u32::from(rounded_up(1.0)) >= level);
        self.lists[..in_reach].iter().for_each(|list| simd::prefetch(list.unread.as_ptr()));
        for List { unread, weight, tail } in &mut self.lists[..in_reach] {
            let (weight, tail, mut at) = (*weight, *tail, 0);
            let mut add = |posting: &Posting| {
                let score = &mut scores[posting.target()];
                *score = score.saturating_add(if *score < 0 {
                    0
                } else {
                    (posting.weight() * weight) as i32
                });
            };
            while let Some(posting) =
                unread.get(at).filter(|posting| posting.tail() * tail >= promising)
            {
                let target = posting.target();
                // Always written, and kept only if the target is new: a branch would be mispredicted.
                met[count] = target as u32;
                count += usize::from(is_met[target / 64] >> (target % 64) & 1 == 0);
                is_met[target / 64] |= 1 << (target % 64);
                add(posting);
                at += 1;
            }
            while let Some(posting) =
                unread.get(at).filter(|posting| posting.tail() * tail >= level)
            {
                if is_met[posting.target() / 64] >> (posting.target() % 64) & 1 == 1 {
                    add(posting);
                }
                at += 1;
            }
            *unread = &unread[at..];
            total += at;
        }
        self.met_count = count;
        total
    }

    /// Lists the unmeasured targets that score at least `least`, unless they are more than `most`.
    fn gather(&mut self, least: f64, first_wanted: usize, most: usize) -> Result<bool> {
        let least = ((least * ONE) as i32).max(1);
        self.candidates.clear();
        for &target in &self.met[..self.met_count] {
            let score = self.scores[target as usize];
            if score >= least && target as usize >= first_wanted {
                if self.candidates.len() == most {
                    return Ok(false);
                }
                memory::push(&mut self.candidates, (score, target))?;
            }
        }
        Ok(true)
    }

    /// Measures the `count` best scorers that have not been measured.
    fn measure_best(
        &mut self,
        count: usize,
        first_wanted: usize,
        query: &Query,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Self { scores, met, candidates, .. } = self;
        let keep_best = |candidates: &mut Vec<(i32, u32)>| {
            let worst = candidates.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1.0;
            candidates.truncate(count);
            worst
        };
        let mut to_beat = 0;
        candidates.clear();
        for &target in &met[..self.met_count] {
            if scores[target as usize] > to_beat && target as usize >= first_wanted {
                memory::push(candidates, (scores[target as usize], target))?;
                if candidates.len() == 2 * count {
                    to_beat = keep_best(candidates);
                }
            }
        }
        if candidates.len() > count {
            keep_best(candidates);
        }
        self.measure_candidates(1.0, query, sink, checkpoint)
    }

    /// Measures the candidates, but for those that a falling limit rules out on the way.
    fn measure_candidates(
        &mut self,
        level: f64,
        query: &Query,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        const AHEAD: usize = 4;
        let mut limit = sink.limit(query.row);
        for (number, &(score, target)) in self.candidates.iter().enumerate() {
            if let Some(&(_, later)) = self.candidates.get(number + AHEAD) {
                simd::prefetch(self.index.row(later as usize).as_ptr());
            }
            if f64::from(score) / ONE + level < 1.0 - limit - SLACK {
                continue;
            }
            self.scores[target as usize] = -1;
            let distance = query.distance_to(self.index, target as usize, checkpoint)?;
            if distance <= limit {
                sink.put_one(query.row, target as usize, distance)?;
                limit = sink.limit(query.row);
            }
        }
        Ok(())
    }
}
