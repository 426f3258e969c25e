//! The means, squares and scatter matrices of classes of dense patterns, in one pass.
//!
//! Idea: the rows are cut into shards by their size alone, so the number of threads does not change
//! any sum. Threads beyond the shards share each of them by bands of the scatter matrix.
//! Cost: d²/2 multiply-adds for each pattern, or d without the matrices.

use std::ops::Range;

use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::kernels::interleave;
use patternkit_core::runtime::{Run, memory, simd};

use super::request::{Moments, Table};
use super::tally::{FIELDS, Tally, Task, triangle};
use super::tile::Float;
use crate::arithmetic::add_multiple;

/// Each sum of a shard must be cleared and merged, which this many values for each sum repay.
const VALUES_PER_SUM: usize = 64;
const LEAST_SHARD_VALUES: usize = 1 << 16;
const MOST_SHARDS: usize = 64;

impl Moments<'_> {
    /// Fills `scatters`, which are about the means, and gives each class four rows of `fields`: the
    /// weight of the values that are present, their mean less the origin, their squares about that
    /// mean, and a number that is 0 only if they all equal the origin.
    ///
    /// Products are summed in `T` over a few hundred rows, and those sums in `f64`.
    pub fn measure<X, T>(
        &self,
        table: Table<X>,
        fields: &mut [f64],
        scatters: &mut [f64],
        run: &Run,
    ) -> Result<()>
    where
        X: interleave::Float + Default + Into<T>,
        T: Float,
    {
        let (level, features) = (simd::level(), self.features);
        let lanes = T::lanes(level);
        let panels = features.div_ceil(lanes);
        let values = self.rows * features;
        let sums = features * (FIELDS * self.classes.len() + self.matrices * features / 2);
        let repaid = (values / sums / VALUES_PER_SUM).max(if values >= 4 * sums { 2 } else { 1 });
        // A power of two divides evenly among the usual numbers of threads.
        let shards = 1 << repaid.min(values / LEAST_SHARD_VALUES).clamp(1, MOST_SHARDS).ilog2();
        let cycles = 4 * panels + self.matrices.min(1) * triangle(panels) * lanes / 2;
        let threads = run.threads_for(self.rows as f64 * cycles as f64);
        let bands = bands(panels, if self.matrices == 0 { 1 } else { bands_for(threads, shards) });
        memory::require(8 * shards * (sums + self.matrices * features * lanes))?;

        let mut tallies: Vec<Option<Tally>> = (0..shards * bands.len()).map(|_| None).collect();
        let tasks = tallies.iter_mut().enumerate();
        run.each(threads, tasks.len(), tasks, |(task, tally), checkpoint| {
            let (shard, band) = (task / bands.len(), bands[task % bands.len()].clone());
            let rows = shard * self.rows / shards..(shard + 1) * self.rows / shards;
            *tally =
                Some(T::dispatch(level, Task { moments: self, table, rows, band, checkpoint })?);
            Ok(())
        })?;
        let tallies: Vec<Tally> = tallies.into_iter().flatten().collect();
        let shards: Vec<&[Tally]> = tallies.chunks(bands.len()).collect();
        let links = self.merge_fields(&shards, panels * lanes, fields)?;
        self.merge_scatters(&shards, lanes, &links, scatters, run)
    }

    /// Returns a row for each class, whose outer product is its mean's scatter about its origin.
    fn merge_fields(
        &self,
        shards: &[&[Tally]],
        padded: usize,
        fields: &mut [f64],
    ) -> Result<Vec<f64>> {
        let features = self.features;
        fields.fill(0.0);
        for bands in shards {
            // Only the last band reads every feature.
            let parts = bands[bands.len() - 1].fields.values().chunks_exact(padded);
            for (field, part) in fields.chunks_exact_mut(features).zip(parts) {
                add_multiple(field, 1.0, part);
            }
        }
        let mut links = memory::filled(0.0, self.classes.len() * features)?;
        for (own, links) in
            fields.chunks_exact_mut(FIELDS * features).zip(links.chunks_exact_mut(features))
        {
            for (at, link) in links.iter_mut().enumerate() {
                let (present, sum) = (own[at], own[features + at]);
                let offset = if present > 0.0 { sum / present } else { sum };
                *link = offset * present.sqrt();
                let squares = own[2 * features + at] - *link * *link;
                // Unlike `max`, this keeps a NaN.
                (own[features + at], own[2 * features + at]) =
                    (offset, if squares < 0.0 { 0.0 } else { squares });
            }
        }
        Ok(links)
    }

    fn merge_scatters(
        &self,
        shards: &[&[Tally]],
        lanes: usize,
        links: &[f64],
        scatters: &mut [f64],
        run: &Run,
    ) -> Result<()> {
        let (features, panels) = (self.features, self.features.div_ceil(lanes));
        let links_each = links.len() / self.matrices.max(1);
        let cycles = scatters.len() * (2 * shards.len() + links_each / features / 4);
        let tasks =
            scatters.chunks_mut(features * features).enumerate().flat_map(|(matrix, all)| {
                all.chunks_mut(lanes * features).enumerate().map(move |strip| (matrix, strip))
            });
        let count = self.matrices * panels;
        run.each(run.threads_for(cycles as f64), count, tasks, |(matrix, (strip, rows)), checkpoint| {
            let mut block = vec![0.0; lanes * lanes];
            dispatch!(simd::level(), _simd => {
                for panel in 0..panels {
                    let (high, low) = (strip.max(panel), strip.min(panel));
                    let band = shards[0].partition_point(|tally| tally.band.end <= high);
                    block.fill(0.0);
                    for bands in shards {
                        add_multiple(&mut block, 1.0, bands[band].block(matrix, high, low, lanes));
                    }
                    let (down, across) = if panel <= strip { (lanes, 1) } else { (1, lanes) };
                    for (i, row) in rows.chunks_exact_mut(features).enumerate() {
                        for (j, cell) in row[panel * lanes..].iter_mut().take(lanes).enumerate() {
                            *cell = block[i * down + j * across];
                        }
                    }
                }
                for link in links[matrix * links_each..][..links_each].chunks_exact(features) {
                    for (row, &own) in rows.chunks_exact_mut(features).zip(&link[strip * lanes..]) {
                        add_multiple(row, -own, link);
                    }
                    checkpoint.spend(2 * features)?;
                }
                Ok(())
            })
        })
    }
}

/// Enough bands to give every thread the same share, or else several tasks each.
fn bands_for(threads: usize, shards: usize) -> usize {
    let least = threads.div_ceil(shards);
    if (least * shards).is_multiple_of(threads) { least } else { (3 * threads).div_ceil(shards) }
}

/// At most `count` runs of the rows of a triangle, of about equal area.
fn bands(side: usize, count: usize) -> Vec<Range<usize>> {
    let edge = |band: usize| (side as f64 * (band as f64 / count as f64).sqrt()).round() as usize;
    (0..count).map(|band| edge(band)..edge(band + 1)).filter(|band| !band.is_empty()).collect()
}
