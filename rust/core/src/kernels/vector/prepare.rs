//! Sketches the targets of an index ahead of time, at the precision that suits them.
//!
//! Bytes halve the cost of the filter, but in tight clusters they rule out too little. A trial
//! search of the targets for their own neighbours shows which case this is.

use super::embedding::{Embedded, Embedding};
use super::filter::Filter;
use super::formula::Formula;
use super::sketch::{Precision, Sketch};
use super::space::{Space, Vectors};
use crate::data::Matrix;
use crate::error::Result;
use crate::kernels::{Sink, blocks};
use crate::runtime::{Run, memory};

/// The memory for kept sketches. Targets beyond it are sketched again for each chunk of queries.
const KEPT_BYTES: usize = 32 << 20;
/// With fewer features or targets, bytes save less than their extra candidates cost.
const MIN_BYTE_FEATURES: usize = 48;
const MIN_BYTE_TARGETS: usize = 2048;
/// Bytes pay while fewer than one target in this many needs an estimate.
const TARGETS_PER_ESTIMATE: usize = 30;
const TRIAL_QUERIES: usize = 8;

impl Space {
    pub fn prepare_search(&mut self, targets: &Matrix, run: &Run) -> Result<()> {
        let Some(embedding) = &self.embedding else { return Ok(()) };
        // Mahalanobis distance has no cheap estimate.
        let has_estimate = !matches!(self.metric, Formula::Mahalanobis { .. });
        if has_estimate && self.features >= MIN_BYTE_FEATURES && targets.rows >= MIN_BYTE_TARGETS {
            self.sketches = self.sketch_all(embedding, Precision::Byte, targets, run)?;
            if self.do_bytes_pay(embedding, targets, run)? {
                return Ok(());
            }
            self.sketches.clear();
        }
        self.sketches = self.sketch_all(embedding, Precision::Short, targets, run)?;
        Ok(())
    }

    fn sketch_all(
        &self,
        embedding: &Embedding,
        precision: Precision,
        targets: &Matrix,
        run: &Run,
    ) -> Result<Vec<Sketch>> {
        let block_len = precision.block_len(self.features);
        let room = KEPT_BYTES / (block_len * precision.bytes_per_vector(self.features)) * block_len;
        let rows = blocks(0..targets.rows.min(room), block_len);
        memory::require(targets.rows.min(room) * precision.bytes_per_vector(self.features))?;
        let mut sketches: Vec<_> = rows.clone().map(|_| Sketch::new(precision)).collect();
        let threads = run.threads_for(targets.rows as f64 * self.reference_cycles());
        run.each(threads, rows.len(), rows.zip(&mut sketches), |(rows, sketch), _| {
            sketch.draw(embedding, targets, rows, &mut Embedded::default());
            Ok(())
        })?;
        Ok(sketches)
    }

    fn do_bytes_pay(&self, embedding: &Embedding, targets: &Matrix, run: &Run) -> Result<bool> {
        let scan = Vectors { space: self, queries: *targets, targets: *targets };
        let mut sink = NearestOther([f64::INFINITY; TRIAL_QUERIES]);
        let mut filter = Filter::new(&scan, embedding, Precision::Byte, 2, 0..TRIAL_QUERIES, &sink);
        let rest =
            run.alone(|checkpoint| filter.search(0..MIN_BYTE_TARGETS, &mut sink, checkpoint))?;
        Ok(rest.is_empty()
            && filter.estimated * TARGETS_PER_ESTIMATE < TRIAL_QUERIES * MIN_BYTE_TARGETS)
    }
}

/// The distance from each of the first targets to its nearest other.
struct NearestOther([f64; TRIAL_QUERIES]);

impl Sink for NearestOther {
    fn limit(&self, query: usize) -> f64 {
        self.0[query]
    }

    fn keeps(&self) -> Option<usize> {
        Some(2)
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        if query != target {
            self.0[query] = self.0[query].min(distance);
        }
        Ok(())
    }
}
