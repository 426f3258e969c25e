//! One round of DTW barycentre averaging, for several clusters at once.
//!
//! Idea: align each series with the current average of its cluster, and move each step of that to
//! the mean of the values aligned with it. No round raises the sum of squared distances.
//! Source: Petitjean, Ketterlin and Gançarski (2011).
//! Cost: one path for each series.

use crate::data::Series;
use crate::error::{Error, Result};
use crate::kernels::elastic::{Elastic, Pair, Path, read_series};
use crate::runtime::{Run, memory};

/// The series are summed in about this many parts at any thread count, so the bits never change.
const PARTS: usize = 32;

/// Some series of one cluster.
struct Part<'a> {
    rows: &'a [usize],
    /// For each step of the centre: the sum of the differences from it, and how many they are.
    sums: Vec<f64>,
    counts: Vec<f64>,
    distances: Vec<f64>,
}

/// The next centres end to end, and the distance of each series from its present one. `owners`
/// holds the centre of each series. One that owns none stays as it is.
pub fn aligned_means(
    series: &Series,
    owners: &[usize],
    centers: &Series,
    elastic: &Elastic,
    run: &Run,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let channels = elastic.channels;
    let mut means = memory::with_capacity(centers.steps.rows * channels)?;
    centers.steps.read(0..centers.steps.rows, &mut means);
    let span =
        |owner: usize| centers.offsets[owner] * channels..centers.offsets[owner + 1] * channels;
    let mut rows = memory::collect(0..series.count())?;
    rows.sort_unstable_by_key(|&row| (owners[row], row));
    let mut parts = Vec::new();
    for members in rows.chunk_by(|&a, &b| owners[a] == owners[b]) {
        let len = centers.len_of(owners[members[0]]);
        for rows in members.chunks(series.count().div_ceil(PARTS)) {
            let (sums, counts) = (memory::filled(0.0, len * channels)?, memory::filled(0.0, len)?);
            parts.push(Part { rows, sums, counts, distances: memory::with_capacity(rows.len())? });
        }
    }
    let len = centers.mean_len() as usize;
    let (before, after) = elastic.band.reach(len, series.mean_len() as usize);
    let cycles = (series.steps.rows * channels) as f64 * (len.min(before + after) + 32) as f64;
    run.each(run.threads_for(cycles), parts.len(), parts.iter_mut(), |part, checkpoint| {
        let center = &means[span(owners[part.rows[0]])];
        let (mut path, mut values) = (Path::default(), Vec::new());
        for &row in part.rows {
            read_series(series, row, &mut values)?;
            let distance =
                path.find(&Pair { rows: center, columns: &values, elastic }, checkpoint)?;
            if distance == f64::INFINITY {
                return Err(Error::Overflow { query: 0, target: row });
            }
            part.distances.push(distance);
            for &[own, other] in &path.cells {
                part.counts[own] += 1.0;
                for channel in 0..channels {
                    let at = own * channels + channel;
                    part.sums[at] += values[other * channels + channel] - center[at];
                }
            }
        }
        Ok(())
    })?;
    for parts in parts.chunk_by(|a, b| owners[a.rows[0]] == owners[b.rows[0]]) {
        for (at, mean) in means[span(owners[parts[0].rows[0]])].iter_mut().enumerate() {
            let count: f64 = parts.iter().map(|part| part.counts[at / channels]).sum();
            *mean += parts.iter().map(|part| part.sums[at] / count).sum::<f64>();
        }
    }
    let mut distances = memory::filled(0.0, series.count())?;
    for (&row, &distance) in rows.iter().zip(parts.iter().flat_map(|part| &part.distances)) {
        distances[row] = distance;
    }
    Ok((means, distances))
}
