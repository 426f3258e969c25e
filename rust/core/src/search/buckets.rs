//! Sorts and selects among many matches, with few comparisons.
//!
//! Idea: cut the range of the distances into equal buckets, and count the matches in each. The
//! counts place every match to within its bucket, so only those that share one need comparing.
//! Source: distribution counting (Knuth, The Art of Computer Programming, section 5.2).
//! Cost: a few passes. If ties or an outlier crowd one bucket, that of comparison on top.

use super::Match;

/// Fewer matches are faster to compare. With more, the buckets outgrow the cache.
pub const BUCKETED: std::ops::Range<usize> = 128..1 << 18;
const MAX_SELECTION_BUCKETS: usize = 1024;
/// A fuller bucket is too slow to sort by insertion.
const MAX_INSERTED: u32 = 16;

struct Buckets {
    least: f64,
    scale: f64,
    counts: Vec<u32>,
}

impl Buckets {
    fn new(matches: &[Match], buckets: usize) -> Self {
        // Several running extremes keep one comparison from waiting for the last.
        let (mut lows, mut highs) = ([matches[0].distance; 4], [matches[0].distance; 4]);
        for four in matches.as_chunks::<4>().0 {
            for ((low, high), &Match { distance, .. }) in lows.iter_mut().zip(&mut highs).zip(four)
            {
                *low = if distance < *low { distance } else { *low };
                *high = if distance > *high { distance } else { *high };
            }
        }
        let least = lows.into_iter().fold(f64::INFINITY, f64::min);
        let span = highs.into_iter().fold(least, f64::max) - least;
        // A scale of 0 puts all in the first bucket.
        let scale = Some(buckets as f64 / span).filter(|scale| scale.is_finite()).unwrap_or(0.0);
        let mut all = Self { least, scale, counts: vec![0; buckets] };
        for found in matches {
            let bucket = all.of(found);
            all.counts[bucket] += 1;
        }
        all
    }

    /// A greater distance never has an earlier bucket, even outside the range.
    #[inline]
    fn of(&self, found: &Match) -> usize {
        (((found.distance - self.least) * self.scale) as u32 as usize).min(self.counts.len() - 1)
    }
}

pub fn sort(matches: &mut Vec<Match>) {
    if !BUCKETED.contains(&matches.len()) {
        return matches.sort_unstable();
    }
    let mut buckets = Buckets::new(matches, 2 * matches.len());
    let (mut total, mut crowded) = (0, Vec::new());
    for next in &mut buckets.counts {
        let count = std::mem::replace(next, total);
        if count > MAX_INSERTED {
            crowded.push(total as usize..(total + count) as usize);
        }
        total += count;
    }
    let mut sorted = vec![Match::default(); matches.len()];
    for found in &*matches {
        let bucket = buckets.of(found);
        sorted[buckets.counts[bucket] as usize] = *found;
        buckets.counts[bucket] += 1;
    }
    crowded.into_iter().for_each(|bucket| sorted[bucket].sort_unstable());
    for first in 1..sorted.len() {
        if sorted[first - 1].distance >= sorted[first].distance {
            let (found, mut place) = (sorted[first], first);
            while place > 0 && found < sorted[place - 1] {
                sorted[place] = sorted[place - 1];
                place -= 1;
            }
            sorted[place] = found;
        }
    }
    *matches = sorted;
}

/// Keeps the `k` first matches, of at least that many, and gives the distance of the last.
pub fn keep_first(matches: &mut Vec<Match>, k: usize) -> f64 {
    let mut surely_kept = 0;
    if BUCKETED.contains(&matches.len()) {
        let buckets = Buckets::new(matches, MAX_SELECTION_BUCKETS.min(matches.len() / 4));
        let (mut last, mut before) = (0, 0);
        while before + (buckets.counts[last] as usize) < k {
            before += buckets.counts[last] as usize;
            last += 1;
        }
        let mut doubtful = Vec::with_capacity(buckets.counts[last] as usize);
        for place in 0..matches.len() {
            let found = matches[place];
            let bucket = buckets.of(&found);
            // Writing every match avoids a branch that could not be predicted.
            matches[surely_kept] = found;
            surely_kept += usize::from(bucket < last);
            if bucket == last {
                doubtful.push(found);
            }
        }
        matches.truncate(surely_kept);
        matches.append(&mut doubtful);
    }
    let last = matches[surely_kept..].select_nth_unstable(k - 1 - surely_kept).1.distance;
    matches.truncate(k);
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_agree_with_comparison() {
        let shapes: [fn(usize) -> f64; 6] = [
            |draw| draw as f64 - 300.0,
            |draw| (draw % 3) as f64,
            |_| 7.0,
            |draw| draw as f64 * 5e-324,
            |draw| [f64::INFINITY, f64::MAX, f64::MIN, 1.0][draw % 4],
            |draw| if draw == 0 { 1e9 } else { draw as f64 },
        ];
        for (shape, len) in shapes.into_iter().flat_map(|own| [127, 128, 1003].map(|n| (own, n))) {
            let all = (0..len).rev().map(|id| Match { distance: shape(id * 7919 % 1009), id });
            let (mut sorted, mut expected) =
                (Vec::from_iter(all.clone()), Vec::from_iter(all.clone()));
            sort(&mut sorted);
            expected.sort();
            assert_eq!(sorted, expected);
            for k in [1, len / 2, len] {
                let mut kept = Vec::from_iter(all.clone());
                assert_eq!(keep_first(&mut kept, k), expected[k - 1].distance);
                kept.sort();
                assert_eq!(kept, expected[..k]);
            }
        }
    }
}
