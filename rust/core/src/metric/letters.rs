//! What the string metrics on [`LetterScan`] share: each is a [`Kernel`] and nothing more.

use super::{Capabilities, Checked, Metric, Operands, Pair, Patterns, Prepared, Purpose};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::letters::{Grouped, Kernel, LetterScan};
use crate::runtime::{Checkpoint, Run};

pub struct OnLetters<K> {
    kernel: K,
    /// Whether it lies between 0 and 1. Otherwise it counts edits, up to the longer length.
    is_normalized: bool,
}

impl<K: Kernel + Send + 'static> OnLetters<K> {
    pub fn build(kernel: K, is_normalized: bool) -> Checked<Box<dyn Metric>> {
        Ok(Box::new(Self { kernel, is_normalized }))
    }
}

impl<K: Kernel + Send + 'static> Metric for OnLetters<K> {
    fn capabilities(&self) -> Capabilities {
        Capabilities { is_normalized: self.is_normalized, lanes: 64, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        let limit = pair.limit;
        self.kernel.distance(pair.strings(), limit, checkpoint)
    }

    fn distance_of_texts(
        &self,
        pair: [&[Symbol]; 2],
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<f64>> {
        (!K::READS_WORDS).then(|| self.kernel.distance(pair, f64::INFINITY, checkpoint)).transpose()
    }

    fn check(&self, patterns: Patterns, _: &str) -> Checked<()> {
        if K::READS_WORDS { super::tfidf::require_text(patterns) } else { Ok(()) }
    }

    fn prepare(&self, targets: Patterns, _: Purpose, _: &Run) -> Result<Prepared> {
        Ok(Box::new(Grouped::new(targets.strings())))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        let (queries, targets) = (operands.queries.strings(), operands.targets.strings());
        Ok(Box::new(LetterScan {
            kernel: &self.kernel,
            queries,
            targets,
            grouped: operands.prepared(),
        }))
    }

    fn integer_bound(&self, [query, target]: [usize; 2]) -> Option<f64> {
        (!self.is_normalized).then_some(query.max(target) as f64)
    }

    fn similarity(&self, distance: f64, lens: [usize; 2]) -> f64 {
        1.0 - distance / self.integer_bound(lens).map_or(1.0, |longer| longer.max(1.0))
    }
}
