//! Finds the targets within each query's limit, trying the most promising first.
//!
//! Idea: summaries bound and rank all the targets of a class of lengths. The best few are measured
//! at once, which brings the limit near its final value, and the rest go through the `cascade`.
//! Cost: a few cycles for each pair, and the cascade for those that survive.

use std::ops::Range;

use super::bounds::gap_cost;
use super::cascade::{Candidates, Cascade};
use super::operands::ElasticScan;
use super::read::read_series;
use super::summary::{Prospect, length_class, shortlist};
use super::table::LANES;
use crate::data::Series;
use crate::error::Result;
use crate::kernels::Sink;
use crate::runtime::Checkpoint;

/// How many targets are ranked together. Their summaries stay in the cache between queries.
pub const BLOCK: usize = 1 << 12;

struct Targets<'a> {
    series: &'a Series<'a>,
    query: usize,
    sink: &'a mut dyn Sink,
    limit: f64,
}

impl Candidates for Targets<'_> {
    fn read(&mut self, id: usize, into: &mut Vec<f64>) {
        self.series.read(id, into);
    }

    fn limit(&self) -> f64 {
        self.limit
    }

    fn accept(&mut self, id: usize, distance: f64) -> Result<()> {
        self.sink.put_one(self.query, id, distance)?;
        self.limit = self.sink.limit(self.query);
        Ok(())
    }
}

impl ElasticScan<'_> {
    /// Reports each pair of some queries and some targets that is within the sink's limit. Once the
    /// bounds have cost more than they saved, it stops after a query. Returns the next one.
    pub fn search(
        &self,
        queries: Range<usize>,
        mut targets: Vec<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let len_of = |&target: &usize| self.targets.len_of(target);
        targets.sort_by_key(len_of);
        let mut classes: Vec<_> =
            targets.chunk_by(|a, b| length_class(len_of(a)) == length_class(len_of(b))).collect();
        let mut cascade = Cascade::new(&self.elastic);
        let mut prospects = Vec::new();
        let seeds = sink.keeps().map_or(0, |k| k.min(BLOCK).next_multiple_of(LANES));
        let mut unbounded_cycles = 0.0;
        for query in queries.clone() {
            read_series(&self.queries, query, &mut cascade.query)?;
            let first_wanted = sink.first_wanted(query);
            let mut source =
                Targets { series: &self.targets, query, limit: sink.limit(query), sink };
            classes.sort_by_key(|class| len_of(&class[0]).abs_diff(self.queries.len_of(query)));
            for class in &classes {
                let longest = len_of(&class[class.len() - 1]);
                let outlines = cascade.expect(len_of(&class[0])..=longest)?;
                prospects.clear();
                if let Some(summaries) = self.summaries {
                    // Summaries bound DTW. For another distance, they only give the order.
                    let is_warping = self.elastic.scoring().warping_cost().is_some();
                    let room =
                        if is_warping { cascade.room(&source, longest) } else { f64::INFINITY };
                    let cost = gap_cost(&self.elastic);
                    shortlist(&outlines, summaries, class, cost, room, &mut prospects);
                    if !is_warping {
                        prospects.iter_mut().for_each(|prospect| prospect.bound = 0.0);
                    }
                } else {
                    prospects.extend(class.iter().map(|&target| Prospect {
                        target,
                        bound: 0.0,
                        guess: 0.0,
                    }));
                }
                if first_wanted > 0 {
                    prospects.retain(|prospect| prospect.target >= first_wanted);
                }
                checkpoint.spend(
                    10 * self.elastic.channels * (class.len() + self.queries.len_of(query)),
                )?;
                try_best_first(
                    &mut cascade,
                    &mut prospects,
                    seeds,
                    longest,
                    &mut source,
                    checkpoint,
                )?;
            }
            cascade.flush(&mut source, checkpoint)?;
            let wanted = if first_wanted == 0 {
                targets.len()
            } else {
                targets.iter().filter(|&&target| target >= first_wanted).count()
            };
            unbounded_cycles += wanted as f64 * self.cycles_at(self.queries.len_of(query) as f64);
            if cascade.cycles() > unbounded_cycles {
                return Ok(query + 1);
            }
        }
        Ok(queries.end)
    }
}

fn try_best_first(
    cascade: &mut Cascade,
    prospects: &mut Vec<Prospect>,
    seeds: usize,
    longest: usize,
    source: &mut Targets,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    // No guess is negative, so their bits are in their order.
    let promise = |prospect: &Prospect| prospect.guess.to_bits();
    if source.limit == f64::INFINITY && seeds < prospects.len() {
        prospects.select_nth_unstable_by_key(seeds, promise);
        for seed in prospects.drain(..seeds) {
            cascade.offer(seed.target, source, checkpoint)?;
        }
        let room = cascade.room(source, longest);
        prospects.retain(|prospect| prospect.bound <= room);
    }
    prospects.sort_unstable_by_key(promise);
    for prospect in prospects {
        if prospect.bound <= cascade.room(source, longest) {
            cascade.offer(prospect.target, source, checkpoint)?;
        }
    }
    Ok(())
}
