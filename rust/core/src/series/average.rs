//! One round of DTW barycentre averaging.
//!
//! Idea: align each series with the current average, and move each of its steps to the mean of the
//! values aligned with it. No round raises the sum of squared distances.
//! Source: Petitjean, Ketterlin and Gançarski (2011).
//! Cost: one path for each series.

use crate::data::Series;
use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::elastic::{Pair, Path, Warping};
use crate::runtime::Run;

/// The series are summed in this many parts at any thread count, so the bits never change.
const PARTS: usize = 32;

/// The next average, and the distance of each series from `center`.
pub fn aligned_means(
    series: &Series,
    center: &[f64],
    warping: Warping,
    run: &Run,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let channels = series.steps.columns;
    let len = center.len() / channels;
    let size = series.count().div_ceil(PARTS).max(1);
    let mut distances = vec![0.0; series.count()];
    // For each step of the centre: the sum of the differences from it, and how many they are.
    let mut parts = vec![(vec![0.0; center.len()], vec![0.0; len]); series.count().div_ceil(size)];
    let (before, after) = warping.band.reach(len, series.mean_len() as usize);
    let cycles = (series.steps.rows * channels) as f64 * (len.min(before + after) + 32) as f64;
    let tasks = blocks(0..series.count(), size).zip(distances.chunks_mut(size)).zip(&mut parts);
    run.each(
        run.threads_for(cycles),
        tasks.len(),
        tasks,
        |((rows, distances), (sums, counts)), checkpoint| {
            let (mut path, mut values) = (Path::default(), Vec::new());
            for (row, distance) in rows.zip(distances) {
                series.read(row, &mut values);
                *distance = path.find(
                    &Pair { rows: center, columns: &values, channels, warping },
                    checkpoint,
                )?;
                if *distance == f64::INFINITY {
                    return Err(Error::Overflow { query: 0, target: row });
                }
                for &[own, other] in &path.cells {
                    counts[own] += 1.0;
                    for channel in 0..channels {
                        let at = own * channels + channel;
                        sums[at] += values[other * channels + channel] - center[at];
                    }
                }
            }
            Ok(())
        },
    )?;
    let mean = |(at, value): (usize, &f64)| {
        let count: f64 = parts.iter().map(|(_, counts)| counts[at / channels]).sum();
        value + parts.iter().map(|(sums, _)| sums[at] / count).sum::<f64>()
    };
    Ok((center.iter().enumerate().map(mean).collect(), distances))
}
