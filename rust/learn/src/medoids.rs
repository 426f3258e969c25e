//! The swap step of k-medoids, for candidates whose distances arrive a block at a time.
//!
//! Idea: if each pattern knows its two nearest medoids, one pass over a candidate's distances prices
//! its exchange with every medoid. The best exchange is made at once if it lowers the total.
//! Source: Schubert and Rousseeuw (2021).
//! Cost: n + k for a candidate, and at most n·k for an exchange.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

/// A smaller share of the total than this may be rounding, and could make the exchanges cycle.
const LEAST_GAIN: f64 = 1e-11;

#[derive(Clone, Copy)]
struct Nearest {
    medoid: usize,
    first: f64,
    second: f64,
}

/// Tries the patterns from `start` on, whose distances to all n are the rows of `candidates`.
///
/// `to_medoids` holds such a row for each of the `medoids`. Returns the last pattern that came in.
pub fn swap(
    medoids: &mut [usize],
    to_medoids: &mut [f64],
    start: usize,
    candidates: &[f64],
    checkpoint: &mut Checkpoint,
) -> Result<Option<usize>> {
    let count = to_medoids.len() / medoids.len();
    let mut nearest = two_nearest(to_medoids, count);
    let mut total: f64 = nearest.iter().map(|near| near.first.abs()).sum();
    let (mut losses, mut last) = (vec![0.0; medoids.len()], None);
    for (candidate, row) in (start..).zip(candidates.chunks_exact(count)) {
        checkpoint.spend(4 * count)?;
        // What adding the candidate saves, and then what removing each medoid costs.
        let mut saving = 0.0;
        losses.fill(0.0);
        for (near, &distance) in nearest.iter().zip(row) {
            let with_both = lesser(distance, near.first);
            saving += near.first - with_both;
            losses[near.medoid] += lesser(distance, near.second) - with_both;
        }
        let cheapest = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        if let Some(out) = cheapest.filter(|&out| saving - losses[out] > LEAST_GAIN * total) {
            medoids[out] = candidate;
            to_medoids[out * count..][..count].copy_from_slice(row);
            nearest = two_nearest(to_medoids, count);
            total = nearest.iter().map(|near| near.first.abs()).sum();
            last = Some(candidate);
            checkpoint.spend(2 * to_medoids.len())?;
        }
    }
    Ok(last)
}

fn two_nearest(to_medoids: &[f64], count: usize) -> Vec<Nearest> {
    let mut nearest =
        vec![Nearest { medoid: 0, first: f64::INFINITY, second: f64::INFINITY }; count];
    for (medoid, row) in to_medoids.chunks_exact(count).enumerate() {
        for (near, &distance) in nearest.iter_mut().zip(row) {
            if distance < near.first {
                *near = Nearest { medoid, first: distance, second: near.first };
            } else {
                near.second = lesser(distance, near.second);
            }
        }
    }
    nearest
}

/// One instruction, where `f64::min` takes several to allow for NaN.
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
