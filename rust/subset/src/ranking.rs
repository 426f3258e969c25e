//! The tie rule, and the few subsets that may still win under it.
//!
//! Idea: the winner is the smallest, then lowest, subset among those within a tolerance of the
//! highest score, so rounding decides nothing. That is not a total order, so a subset is forgotten
//! only when enough others must precede it whatever comes later. The order of arrival is then
//! irrelevant, and the leaders of separate searches merge exactly.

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

fn is_preferred(subset: &[usize], other: &[usize]) -> bool {
    (subset.len(), subset) < (other.len(), other)
}

pub struct Leaders {
    wanted: usize,
    ties: Tolerance,
    /// By falling score, and then by preference.
    entries: Vec<Scored>,
}

impl Leaders {
    pub fn new(wanted: usize, ties: Tolerance) -> Self {
        Self { wanted, ties, entries: Vec::new() }
    }

    /// The score below which a subset cannot be among the winners.
    pub fn threshold(&self) -> f64 {
        let last = self.entries.get(self.wanted - 1);
        last.map_or(f64::NEG_INFINITY, |&(_, score)| score - self.ties.at(score))
    }

    pub fn offer(&mut self, subset: &[usize], score: f64) {
        let score = defined(score);
        let place = self.entries.partition_point(|(other, its_score)| {
            *its_score > score || (*its_score == score && is_preferred(other, subset))
        });
        let is_known = self.entries.get(place).is_some_and(|(other, _)| other == subset);
        if is_known || self.is_outranked(subset, score, place) {
            return;
        }
        self.entries.insert(place, (subset.to_vec(), score));
        for place in (self.wanted.max(place + 1)..self.entries.len()).rev() {
            if self.is_outranked(&self.entries[place].0, self.entries[place].1, place) {
                self.entries.remove(place);
            }
        }
    }

    /// Whether enough of the first `among` entries precede this subset.
    fn is_outranked(&self, subset: &[usize], score: f64, among: usize) -> bool {
        let precedes = |(other, its_score): &&Scored| {
            self.ties.beats(*its_score, score) || is_preferred(other, subset)
        };
        among >= self.wanted
            && (score < self.threshold()
                || self.entries[..among].iter().filter(precedes).count() >= self.wanted)
    }

    /// Whether subsets that score at most `bound`, give or take its last digits, and come after
    /// `lowest`, can at best lose a tie.
    pub fn wins_ties(&self, lowest: &[usize], bound: f64) -> bool {
        let least = bound - self.ties.at(bound) / 1024.0;
        let unbeaten = self.entries.iter().take_while(|(_, score)| *score >= least);
        unbeaten.filter(|(other, _)| is_preferred(other, lowest)).count() >= self.wanted
    }

    /// All that a merge with other leaders needs.
    pub fn entries(&self) -> &[Scored] {
        &self.entries
    }

    /// The best few, in order.
    pub fn winners(&self) -> Vec<Scored> {
        let mut left: Vec<_> = self.entries.iter().rev().collect();
        let mut winners = Vec::new();
        while let Some(&&(_, highest)) = left.last()
            && winners.len() < self.wanted
        {
            let tied = left.partition_point(|(_, score)| self.ties.beats(highest, *score));
            let first = (tied..left.len()).min_by_key(|&at| (left[at].0.len(), &left[at].0));
            winners.extend(first.map(|at| left.remove(at).clone()));
        }
        winners
    }
}
