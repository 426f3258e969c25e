//! The cosine distance between the TF-IDF vectors of character trigrams.
//!
//! Idea: an inverted index lists the targets that hold each trigram. A matrix adds up the lists of
//! a query's trigrams. A search (`search`) reads only the heads of the lists of its rare ones.
//! Source: prefix filtering (Bayardo, Ma and Srikant, 2007), with the norm bounds of Anastasiu and
//! Karypis (2014).
//! Cost: 12 bytes for each trigram of the targets. A query with a close match reads few postings,
//! and one with none reads at most those of its trigrams.

mod inverted;
mod query;
mod search;
mod trigrams;
mod weights;

use std::ops::Range;

pub use inverted::Inverted;
use query::Query;
use search::Searcher;
pub use trigrams::{Trigram, count_rows};
pub use weights::Weights;
use weights::cosine_distance;

use super::{Plan, Scan, Segment, Sink, Tile};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// The most targets, since a posting names one in 32 bits.
pub const MAX_TARGETS: usize = u32::MAX as usize;

pub struct TfidfScan<'a> {
    pub weights: &'a Weights,
    pub queries: &'a Strings,
    pub targets: &'a Strings,
    pub index: &'a Inverted,
}

impl TfidfScan<'_> {
    fn for_each_query(
        &self,
        rows: Range<usize>,
        checkpoint: &mut Checkpoint,
        mut work: impl FnMut(&Query, &mut Checkpoint) -> Result<()>,
    ) -> Result<()> {
        let mut query = Query::new(self.index)?;
        rows.filter(|&row| self.queries.len_of(row).is_some()).try_for_each(|row| {
            query.load((self.queries, row), self.index, self.weights, checkpoint)?;
            work(&query, checkpoint)
        })
    }

    fn fill(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let norms = &self.index.norms;
        let (mut dots, mut cells) =
            (memory::filled(0, norms.len())?, memory::filled(0.0, norms.len())?);
        self.for_each_query(rows, checkpoint, |query, checkpoint| {
            for &(term, _) in &query.terms {
                let (postings, product) = (self.index.postings(term), query.product(term));
                postings.iter().for_each(|posting| dots[posting.target()] += product);
                checkpoint.spend(4 * postings.len())?;
            }
            for ((cell, dot), &norm) in cells.iter_mut().zip(&mut dots).zip(norms) {
                *cell = cosine_distance(std::mem::take(dot), [query.norm, norm]);
            }
            checkpoint.spend(10 * norms.len())?;
            sink.put(query.row, 0, Segment::Real(&cells))
        })
    }
}

impl Scan for TfidfScan<'_> {
    fn plan(&self) -> Plan {
        // The index is one block, so that a close match found anywhere prunes everywhere.
        let targets = self.targets.count();
        let pair_cycles = 2.0 + 200.0 * self.queries.mean_len() / targets.max(1) as f64;
        Plan {
            queries: self.queries.count(),
            targets,
            block: targets.max(1),
            chunk: 1024,
            pair_cycles,
        }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let Some(keeps) = sink.keeps() else { return self.fill(tile.queries, sink, checkpoint) };
        let mut searcher = Searcher::new(self.index)?;
        self.for_each_query(tile.queries, checkpoint, |query, checkpoint| {
            if searcher.search(query, sink, checkpoint)? {
                // Targets that share nothing tie at 1, so only the first few can be kept.
                let strangers =
                    (sink.first_wanted(query.row)..self.targets.count()).filter(|&target| {
                        !searcher.has_met(target) && self.targets.len_of(target).is_some()
                    });
                for target in strangers.take(keeps) {
                    sink.put_one(query.row, target, 1.0)?;
                    checkpoint.spend(20)?;
                }
            }
            Ok(())
        })
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.for_each_query(rows, checkpoint, |query, checkpoint| {
            match self.targets.len_of(query.row) {
                Some(_) => sink.put_one(
                    query.row,
                    query.row,
                    query.distance_to(self.index, query.row, checkpoint)?,
                ),
                None => Ok(()),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Symbol;
    use crate::runtime::Run;
    use crate::search::{Layout, Match, fill, nearest, within};

    #[test]
    fn the_matrix_and_pruned_searches_give_the_reference() {
        let (mut random, run) = (fastrand::Rng::with_seed(0), Run::inline());
        let mut word = || Vec::from_iter((0..random.usize(1..7)).map(|_| random.u32(97..105)));
        let words = Vec::from_iter((0..80).map(|_| word()));
        let mut text = || -> Vec<Symbol> {
            let count = random.usize(..7);
            Vec::from_iter((0..count).map(|_| &words[random.usize(..80).pow(2) / 80][..])).join(&32)
        };
        let texts = Vec::from_iter((0..2060).map(|_| text()));
        let [queries, targets] = [&texts[..60], &texts[60..]].map(|texts| {
            let mut strings = Strings::default();
            texts.iter().for_each(|text| strings.push(text));
            strings
        });
        let counted = count_rows(&targets, 0..2000, &run).unwrap();
        let weights = Weights::new(counted.trigrams.into_iter().zip(counted.counts), 2000);
        let index = Inverted::new(&targets, &weights, &run).unwrap();
        let scan =
            TfidfScan { weights: &weights, queries: &queries, targets: &targets, index: &index };

        let mut matrix = vec![0.0; 60 * 2000];
        fill(&scan, Layout::Rows, f64::INFINITY, &mut matrix, &run).unwrap();
        for (cell, &distance) in matrix.iter().enumerate().step_by(7) {
            let pair = [&texts[cell / 2000][..], &texts[60 + cell % 2000]];
            assert_eq!(
                distance,
                run.alone(|checkpoint| weights.distance(pair, checkpoint)).unwrap()
            );
        }
        for radius in [0.0, 0.1, 0.3, 0.6, 0.95, 1.0] {
            let close = matrix.iter().filter(|&&distance| distance <= radius).count();
            assert_eq!(within(&scan, radius, &run).unwrap().ids.len(), close);
        }
        for k in [1, 5, 1500] {
            let (mut distances, mut ids) = (vec![0.0; 60 * k], vec![0; 60 * k]);
            nearest(&scan, k, f64::INFINITY, &mut distances, &mut ids, &run).unwrap();
            for (row, found) in matrix.chunks(2000).zip(ids.chunks(k)) {
                let mut all =
                    Vec::from_iter((0..).zip(row).map(|(id, &distance)| Match { distance, id }));
                all.sort();
                assert!(all.iter().zip(found).all(|(expected, &id)| expected.id as i64 == id));
            }
        }
    }
}
