//! How ties between subsets are broken, and the few subsets that may still win.
//!
//! Idea: the winner is the smallest, then lowest, subset among those within a tolerance of the
//! highest score, so rounding decides nothing. That is not a total order, so a subset is forgotten
//! only when enough others must precede it whatever comes later. The order of arrival is then
//! irrelevant, and the lists of separate searches merge exactly.
//! Cost: log n for each offer, amortised, where n subsets are wanted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Subset;

pub type Scored = (Subset, f64);

/// A share of a score, or of `floor` if the score is smaller.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub share: f64,
    pub floor: f64,
}

impl Tolerance {
    #[inline]
    pub fn at(self, score: f64) -> f64 {
        if score.is_finite() { self.share * (score.abs() + self.floor) } else { 0.0 }
    }

    /// Whether `score` beats `other` by more than a tie.
    #[inline]
    pub fn beats(self, score: f64, other: f64) -> bool {
        other < score - self.at(score)
    }
}

/// An undefined score loses to every other.
pub fn defined(score: f64) -> f64 {
    if score.is_nan() { f64::NEG_INFINITY } else { score }
}

/// Among tied subsets, the least of these wins.
fn preference(subset: &[usize]) -> (usize, &[usize]) {
    (subset.len(), subset)
}

/// Sorting is put off until there is one new subset for this many ranked ones. A short list is thus
/// always sorted, and a long one costs little for each subset.
const ENTRIES_PER_OFFER: usize = 16;

/// The subsets that may be among the `wanted` best.
pub struct BestSubsets {
    wanted: usize,
    ties: Tolerance,
    /// By falling score, and then by preference.
    ranked: Vec<Scored>,
    waiting: Vec<Scored>,
}

impl BestSubsets {
    pub fn new(wanted: usize, ties: Tolerance) -> Self {
        Self { wanted, ties, ranked: Vec::new(), waiting: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.ranked.is_empty()
    }

    /// A score below which a subset cannot be among the winners.
    pub fn threshold(&self) -> f64 {
        let last = self.ranked.get(self.wanted - 1);
        last.map_or(f64::NEG_INFINITY, |&(_, score)| score - self.ties.at(score))
    }

    pub fn offer(&mut self, subset: &[usize], score: f64) {
        // Adding zero turns -0 into 0, so that the two sort as equals.
        let score = defined(score) + 0.0;
        if score >= self.threshold() {
            self.waiting.push((subset.to_vec(), score));
            if self.waiting.len() * ENTRIES_PER_OFFER >= self.ranked.len() {
                self.rank();
            }
        }
    }

    fn rank(&mut self) {
        self.ranked.append(&mut self.waiting);
        self.ranked.sort_by(|a, b| {
            b.1.total_cmp(&a.1).then_with(|| preference(&a.0).cmp(&preference(&b.0)))
        });
        self.ranked.dedup_by(|a, b| a.1 == b.1 && a.0 == b.0);
        let threshold = self.threshold();
        self.ranked.truncate(self.ranked.partition_point(|(_, score)| *score >= threshold));
        if self.ranked.len() > self.wanted {
            self.forget_lost_ties();
        }
    }

    /// Those that tie for the last places lose if enough that score no less are preferred.
    fn forget_lost_ties(&mut self) {
        let last = self.ranked[self.wanted - 1].1;
        let safe = self.ranked.partition_point(|(_, score)| self.ties.beats(*score, last));
        let (places, mut holders) = (self.wanted - safe, BinaryHeap::new());
        let mut is_kept = vec![true; safe];
        for (subset, _) in &self.ranked[safe..] {
            holders.push(preference(subset));
            is_kept.push(holders.len() <= places || holders.pop() != Some(preference(subset)));
        }
        let mut is_kept = is_kept.into_iter();
        self.ranked.retain(|_| is_kept.next() == Some(true));
    }

    /// Whether subsets that score at most `bound`, give or take its last digits, and come after
    /// `lowest`, can at best lose a tie.
    pub fn wins_ties(&self, lowest: &[usize], bound: f64) -> bool {
        let least = bound - self.ties.at(bound) / 1024.0;
        let unbeaten = self.ranked.iter().take_while(|(_, score)| *score >= least);
        unbeaten.filter(|(other, _)| preference(other) < preference(lowest)).count() >= self.wanted
    }

    /// All that a merge with another list needs, by falling score.
    pub fn entries(&mut self) -> &[Scored] {
        self.rank();
        &self.ranked
    }

    /// The best few, in order.
    pub fn winners(mut self) -> Vec<Scored> {
        self.rank();
        let (mut winners, mut is_taken) = (Vec::new(), vec![false; self.ranked.len()]);
        let (mut tied, mut lower) = (BinaryHeap::new(), self.ranked.iter().enumerate().peekable());
        for (place, &(_, highest)) in self.ranked.iter().enumerate() {
            while let Some((at, (subset, _))) =
                lower.next_if(|(_, (_, score))| !self.ties.beats(highest, *score))
            {
                tied.push(Reverse((preference(subset), at)));
            }
            while !is_taken[place]
                && winners.len() < self.wanted
                && let Some(Reverse((_, at))) = tied.pop()
            {
                is_taken[at] = true;
                winners.push(self.ranked[at].clone());
            }
        }
        winners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIES: Tolerance = Tolerance { share: 1e-3, floor: 0.0 };

    #[test]
    fn near_ties_go_to_the_lowest_subset_in_any_order_of_arrival() {
        let mut offers = [(0, 0.9), (1, 0.9996), (2, 1.0), (3, 1.0004), (4, f64::NAN)];
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..50 {
            rng.shuffle(&mut offers);
            let mut best = BestSubsets::new(2, TIES);
            offers.iter().for_each(|&(feature, score)| best.offer(&[feature], score));
            assert_eq!(best.winners(), [(vec![1], 0.9996), (vec![2], 1.0)]);
        }
    }

    #[test]
    fn many_ties_take_little_memory() {
        let mut best = BestSubsets::new(3, TIES);
        (0..1000).rev().for_each(|feature| best.offer(&[feature], 1.0));
        assert_eq!(best.entries().len(), 3);
    }
}
