//! From what a classifier says of a fold's test rows to the fold's score.

#[derive(Clone, Copy, PartialEq)]
pub enum Scoring {
    Accuracy,
    /// Every class must be tested.
    BalancedAccuracy,
    /// For two classes, both of which must be tested.
    RocAuc,
}

pub struct Verdicts {
    scoring: Scoring,
    /// By true class: how many rows were right, and how many were tested.
    counts: Vec<[usize; 2]>,
    /// By true class: the least and the greatest that each row's probability of class 1 can be.
    probabilities: [Vec<[f64; 2]>; 2],
}

impl Verdicts {
    pub(super) fn new(scoring: Scoring, classes: usize) -> Self {
        Self { scoring, counts: vec![[0; 2]; classes], probabilities: Default::default() }
    }

    #[inline]
    pub(super) fn wants_probabilities(&self) -> bool {
        self.scoring == Scoring::RocAuc
    }

    #[inline]
    pub(super) fn add_decision(&mut self, truth: usize, is_right: bool) {
        self.counts[truth][0] += usize::from(is_right);
        self.counts[truth][1] += 1;
    }

    #[inline]
    pub(super) fn add_probability(&mut self, truth: usize, range: [f64; 2]) {
        self.probabilities[truth].push(range);
    }

    /// NaN if the ranges leave it in doubt.
    pub(super) fn score(self) -> f64 {
        let total = |end: usize| self.counts.iter().map(|count| count[end]).sum::<usize>() as f64;
        let recalls = self.counts.iter().map(|&[right, tested]| right as f64 / tested as f64);
        match self.scoring {
            Scoring::Accuracy => total(0) / total(1),
            Scoring::BalancedAccuracy => recalls.sum::<f64>() / self.counts.len() as f64,
            Scoring::RocAuc => {
                let [least, most] = [0, 1].map(|end| self.area(end));
                let is_defined = self.probabilities.iter().flatten().all(|[low, high]| low <= high);
                if least == most && is_defined { least } else { f64::NAN }
            }
        }
    }

    /// The area if the rows of class 1 are at one end of their ranges, and the others at the other.
    fn area(&self, end: usize) -> f64 {
        let [negatives, positives] = &self.probabilities;
        let mut others = Vec::from_iter(negatives.iter().map(|range| range[1 - end]));
        others.sort_unstable_by(f64::total_cmp);
        // A pair in the right order counts two, and a tied pair one.
        let points = positives.iter().map(|range| {
            others.partition_point(|&other| other < range[end])
                + others.partition_point(|&other| other <= range[end])
        });
        points.sum::<usize>() as f64 / (2 * negatives.len() * positives.len()) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(positive: [f64; 2]) -> f64 {
        let mut verdicts = Verdicts::new(Scoring::RocAuc, 2);
        verdicts.add_probability(0, [0.1, 0.2]);
        verdicts.add_probability(0, [0.5, 0.5]);
        verdicts.add_probability(1, positive);
        verdicts.score()
    }

    #[test]
    fn an_exact_tie_counts_half_and_an_overlap_is_in_doubt() {
        assert_eq!([area([0.3, 0.4]), area([0.5, 0.5]), area([0.6, 0.7])], [0.5, 0.75, 1.0]);
        assert!(area([0.15, 0.3]).is_nan());
    }
}
