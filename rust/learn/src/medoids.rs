//! The swap step of k-medoids, for candidates whose distances arrive a block at a time.
//!
//! Idea: if each pattern knows its two nearest medoids, one pass over a candidate's distances prices
//! its exchange with every medoid. The best exchange is made at once if it lowers the total.
//!
//! ```text
//! saving    = Σ nearest − min(candidate, nearest)                  what adding the candidate gains
//! losses[m] = Σ min(candidate, second) − min(candidate, nearest)   over the patterns of medoid m
//! exchange it for the medoid of least loss, if that is less than the saving
//! ```
//!
//! Source: Schubert and Rousseeuw (2021).
//! Cost: n + k for a candidate, and about 3n for an exchange.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};

/// A smaller share of the total than this may be rounding, and could make the exchanges cycle.
const LEAST_GAIN: f64 = 1e-11;
const LANES: usize = 8;

/// Tries the patterns from `start` on, whose distances to all n are the rows of `candidates`.
/// With `goes_round`, they are all the patterns, and are tried in turn until none can come in.
///
/// `to_medoids` holds such a row for each of the `medoids`. Returns whether any came in.
pub fn swap(
    medoids: &mut [usize],
    to_medoids: &mut [f64],
    (start, candidates): (usize, &[f64]),
    goes_round: bool,
    checkpoint: &mut Checkpoint,
) -> Result<bool> {
    let count = to_medoids.len() / medoids.len();
    let mut nearest = Nearest::new(to_medoids, count)?;
    let mut losses = vec![[0.0; LANES]; medoids.len()];
    let rows = (start..).zip(candidates.chunks_exact(count));
    let (mut total, mut untried, mut has_changed) =
        (nearest.total(), candidates.len() / count, false);
    for (candidate, row) in rows.cycle() {
        if untried == 0 {
            break;
        }
        untried -= 1;
        checkpoint.spend(2 * count)?;
        let saving = dispatch!(simd::level(), simd => nearest.price(simd, row, &mut losses));
        let losses = losses.iter().map(|parts| parts.iter().sum::<f64>());
        let cheapest = losses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((out, _)) = cheapest.filter(|&(_, loss)| saving - loss > LEAST_GAIN * total) {
            medoids[out] = candidate;
            to_medoids[out * count..][..count].copy_from_slice(row);
            nearest.replace(out, to_medoids);
            (total, has_changed) = (nearest.total(), true);
            untried = if goes_round { count - 1 } else { untried };
            checkpoint.spend(16 * count)?;
        }
    }
    Ok(has_changed)
}

/// For each pattern, its nearest and second nearest medoids and their distances.
struct Nearest {
    medoids: [Vec<usize>; 2],
    distances: [Vec<f64>; 2],
}

impl Nearest {
    fn new(to_medoids: &[f64], count: usize) -> Result<Self> {
        let (places, far) = (|| memory::filled(0, count), || memory::filled(f64::INFINITY, count));
        let mut nearest = Self { medoids: [places()?, places()?], distances: [far()?, far()?] };
        for (medoid, row) in to_medoids.chunks_exact(count).enumerate() {
            (0..count).for_each(|pattern| nearest.offer(pattern, medoid, row[pattern]));
        }
        Ok(nearest)
    }

    fn total(&self) -> f64 {
        self.distances[0].iter().map(|distance| distance.abs()).sum()
    }

    #[inline]
    fn offer(&mut self, pattern: usize, medoid: usize, distance: f64) {
        let Self { medoids: [first, second], distances: [to_first, to_second] } = self;
        if distance < to_first[pattern] {
            second[pattern] = std::mem::replace(&mut first[pattern], medoid);
            to_second[pattern] = std::mem::replace(&mut to_first[pattern], distance);
        } else if distance < to_second[pattern] {
            (second[pattern], to_second[pattern]) = (medoid, distance);
        }
    }

    /// Takes in the new row of one medoid. Only patterns that were near the old one look at all.
    fn replace(&mut self, medoid: usize, to_medoids: &[f64]) {
        let count = self.medoids[0].len();
        for pattern in 0..count {
            let mut changed = medoid..medoid + 1;
            if self.medoids.iter().any(|near| near[pattern] == medoid) {
                self.distances.iter_mut().for_each(|to_near| to_near[pattern] = f64::INFINITY);
                changed = 0..to_medoids.len() / count;
            }
            changed.for_each(|each| self.offer(pattern, each, to_medoids[each * count + pattern]));
        }
    }

    /// Returns a candidate's saving, and sets each medoid's loss as parts to be added up. With a
    /// part for each lane, no addition waits for the one before it.
    #[inline(always)]
    fn price<S: Simd>(&self, simd: S, row: &[f64], losses: &mut [[f64; LANES]]) -> f64 {
        losses.fill([0.0; LANES]);
        let ([to_first, to_second], owners) = (&self.distances, &self.medoids[0]);
        let (whole, mut savings) = (row.len() / LANES * LANES, f64x8::splat(simd, 0.0));
        for at in (0..whole).step_by(LANES) {
            let distance = f64x8::from_slice(simd, &row[at..][..LANES]);
            let first = f64x8::from_slice(simd, &to_first[at..][..LANES]);
            let with_both = distance.min(first);
            savings += first - with_both;
            let loss = distance.min(f64x8::from_slice(simd, &to_second[at..][..LANES])) - with_both;
            for (lane, (loss, &owner)) in
                loss.to_array().into_iter().zip(&owners[at..][..LANES]).enumerate()
            {
                losses[owner][lane] += loss;
            }
        }
        let mut saving: f64 = savings.to_array().iter().sum();
        for at in whole..row.len() {
            let with_both = row[at].min(to_first[at]);
            saving += to_first[at] - with_both;
            losses[owners[at]][0] += row[at].min(to_second[at]) - with_both;
        }
        saving
    }
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    #[test]
    fn no_single_exchange_improves_the_result() {
        let points: Vec<_> = (0..43_u32).map(|at| f64::from(at * at * 37 % 101)).collect();
        let to_all =
            |from: usize| points.iter().map(|to| (points[from] - to).abs()).collect::<Vec<_>>();
        let matrix: Vec<_> = (0..points.len()).flat_map(to_all).collect();
        let total = |medoids: &[usize]| -> f64 {
            let gap =
                |to: &f64| medoids.iter().map(|&at| (points[at] - to).abs()).fold(1e9, f64::min);
            points.iter().map(gap).sum()
        };
        for count in [1, 2, 5] {
            let mut medoids: Vec<_> = (0..count).collect();
            let mut rows = matrix[..count * points.len()].to_vec();
            Run::inline()
                .alone(|at| super::swap(&mut medoids, &mut rows, (0, &matrix), true, at))
                .unwrap();
            for (out, candidate) in (0..count).flat_map(|out| (0..43).map(move |at| (out, at))) {
                let mut other = medoids.clone();
                other[out] = candidate;
                assert!(total(&other) >= total(&medoids));
            }
        }
    }
}
