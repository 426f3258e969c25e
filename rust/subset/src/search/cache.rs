//! Keeps a heuristic search from scoring a subset twice.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;
use rustc_hash::FxHashMap;

use super::problem::Search;
use crate::Subset;
use crate::ranking::defined;

/// A cache that outgrows this starts afresh.
const MOST_CACHE_BYTES: usize = 1 << 26;

/// The scores that a heuristic search has already paid for, by bit string.
#[derive(Default)]
pub struct Cache(FxHashMap<Box<[u64]>, f64>);

impl Cache {
    /// The scores of some subsets, of which only the new ones are evaluated.
    pub fn scores(
        &mut self,
        search: &Search,
        subsets: &[Subset],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let entry_bytes = 64 + (search.forced.len() + search.free.len()) / 8;
        if self.0.len() * entry_bytes > MOST_CACHE_BYTES {
            self.0.clear();
        }
        let keys: Vec<_> = subsets.iter().map(|subset| bit_string(subset)).collect();
        let (mut new, mut new_keys) = (Vec::new(), Vec::new());
        for (subset, key) in subsets.iter().zip(&keys) {
            if !self.0.contains_key(key) {
                self.0.insert(key.clone(), f64::NAN);
                new.push(subset.clone());
                new_keys.push(key.clone());
            }
        }
        self.0.extend(new_keys.into_iter().zip(search.evaluate(&new, checkpoint)?));
        Ok(keys.iter().map(|key| defined(self.0[key])).collect())
    }
}

fn bit_string(subset: &[usize]) -> Box<[u64]> {
    let mut words = vec![0; subset.last().map_or(0, |last| last / 64 + 1)];
    for feature in subset {
        words[feature / 64] |= 1 << (feature % 64);
    }
    words.into()
}
