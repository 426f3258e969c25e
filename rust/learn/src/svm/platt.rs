//! The sigmoid that turns a machine's score into the probability of its first class.
//!
//! Idea: logistic regression on scores that were held out of training, against targets that are
//! drawn in from 0 and 1 as by Laplace's rule of succession, so that the slope stays finite.
//! Sources: Platt (1999); Lin, Lin and Weng (2007) for Newton's method with backtracking.
//! Cost: about ten passes over the scores.

const MOST_STEPS: usize = 100;
const RIDGE: f64 = 1e-12;

/// Returns [slope, offset], for which the log odds are slope · score + offset. The first
/// `positives` scores are of the first class. The slope is never negative.
pub fn fit_sigmoid(scores: &[f64], weights: &[f64], positives: usize) -> [f64; 2] {
    let negatives = scores.len() - positives;
    let targets = [1.0 - 1.0 / (positives + 2) as f64, 1.0 / (negatives + 2) as f64];
    let total: f64 = weights.iter().sum();
    let samples = || {
        let both = scores.iter().zip(weights).enumerate();
        both.map(|(at, (&score, weight))| {
            (score, weight / total, targets[usize::from(at >= positives)])
        })
    };
    // The loss, its two first derivatives and its three second ones.
    let measure = |[slope, offset]: [f64; 2]| {
        let mut sums = [0.0; 6];
        for (score, weight, target) in samples() {
            let odds = slope * score + offset;
            let tail = (-odds.abs()).exp();
            let chance = (if odds >= 0.0 { 1.0 } else { tail }) / (1.0 + tail);
            let (miss, bend) = (chance - target, tail / (1.0 + tail).powi(2));
            let loss = odds.max(0.0) + tail.ln_1p() - target * odds;
            let terms = [loss, miss * score, miss, bend * score * score, bend * score, bend];
            crate::arithmetic::add_multiple(&mut sums, weight, &terms);
        }
        sums
    };
    let share: f64 = samples().map(|(_, weight, target)| weight * target).sum();
    let prior = [0.0, (share / (1.0 - share)).ln()];
    let (mut best, mut sums) = (prior, measure(prior));
    // The loss is convex, so if it rises with the slope here, the best slope is negative.
    if sums[1] >= 0.0 {
        return prior;
    }
    for _ in 0..MOST_STEPS {
        let [loss, by_slope, by_offset, a, b, c] = sums;
        let (a, c) = (a + RIDGE, c + RIDGE);
        let step = [b * by_offset - c * by_slope, b * by_slope - a * by_offset]
            .map(|x| x / (a * c - b * b));
        let descent = -(step[0] * by_slope + step[1] * by_offset);
        let trial = |halvings: i32| {
            let length = 0.5_f64.powi(halvings);
            let moved = [best[0] + length * step[0], best[1] + length * step[1]];
            let sums = measure(moved);
            (sums[0] <= loss - 1e-4 * length * descent).then_some((moved, sums))
        };
        match (descent > 1e-12).then(|| (0..40).find_map(trial)).flatten() {
            Some(better) => (best, sums) = better,
            None => break,
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::fit_sigmoid;
    use crate::samples::assert_close;

    #[test]
    fn two_distinct_scores_get_exactly_their_targets() {
        let [slope, offset] = fit_sigmoid(&[2.0, 2.0, 2.0, -1.0], &[1.0; 4], 3);
        assert_close(2.0 * slope + offset, 4.0_f64.ln(), 1e-5);
        assert_close(offset - slope, 0.5_f64.ln(), 1e-5);
    }

    #[test]
    fn scores_that_point_the_wrong_way_are_ignored() {
        assert_eq!(fit_sigmoid(&[-1.0, 1.0], &[1.0; 2], 1)[0], 0.0);
    }
}
