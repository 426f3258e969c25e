//! The metrics. Each is one file here, and one line in [`registry`].
//!
//! A metric is built from its [`Params`], which are also its saved form. It must say what it can do
//! ([`Capabilities`]) and how far apart one pair is. All else has a default, which it may improve on:
//!
//! ```text
//! targets ── transform ── prepare ──┐
//!                                   ├── scan ──> the drivers in `search`
//! queries ── transform ─────────────┘
//! ```

mod binding;
mod cholesky;
mod folding;
mod formula;
mod letters;
mod moments;
mod operands;
mod pair_by_pair;
mod params;
pub mod registry;
mod rows;
mod scratch;
#[cfg(test)]
mod tests;
mod weights;

pub mod alignment;
pub mod boolean;
pub mod braycurtis;
pub mod canberra;
pub mod correlation;
pub mod cosine;
pub mod damerau;
pub mod dtw;
pub mod elastic;
pub mod erp;
pub mod gower;
pub mod hamming;
pub mod jaro;
pub mod jaro_winkler;
pub mod jensenshannon;
pub mod kmedian;
pub mod lcss;
pub mod levenshtein;
pub mod mahalanobis;
pub mod minkowski;
pub mod msm;
pub mod partial;
pub mod seuclidean;
pub mod string_hamming;
pub mod tfidf;
pub mod token_set;
pub mod twe;

use std::any::Any;
use std::ops::Range;

pub use binding::Binding;
pub use folding::FOLD_OPTIONS;
pub use operands::{Operands, Prepared, Purpose};
pub use pair_by_pair::Pair;
use pair_by_pair::PairByPair;
pub use params::{Array, Checked, Invalid, Params, Value};
pub use registry::{Definition, Kind};
pub use scratch::set_scratch_aside;

use crate::data::Symbol;
pub use crate::data::{OwnedPatterns, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::edit::Costs;
use crate::kernels::vector;
use crate::runtime::{Checkpoint, Run};

pub trait Metric: Any + Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// The definition: the distance of one pair of transformed patterns. A tuned kernel is tested
    /// against it.
    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64>;

    /// `distance` for two bare strings, if the metric needs nothing checked, learnt or transformed.
    fn distance_of_texts(&self, _pair: [&[Symbol]; 2], _: &mut Checkpoint) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Does any work on the parameters that may take long enough to need Ctrl-C.
    fn complete(&mut self, _checkpoint: &mut Checkpoint) -> Checked<()> {
        Ok(())
    }

    /// Refuses a collection, which is not empty, if it does not suit the metric or its parameters.
    fn check(&self, _patterns: Patterns, _name: &str) -> Checked<()> {
        Ok(())
    }

    /// What is compared in place of the patterns, on both sides, if not the patterns themselves.
    fn transform(&self, _patterns: Patterns, _run: &Run) -> Result<Option<OwnedPatterns>> {
        Ok(None)
    }

    /// Does the work that depends only on the targets, once for any number of queries.
    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        match self.formula(targets.width()) {
            Some(formula) => formula::prepare(formula, targets, purpose, run),
            None => Ok(Box::new(())),
        }
    }

    /// The kernel. Neither side is empty.
    fn scan<'a>(&'a self, operands: Operands<'a>, _run: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(formula::scan(operands)
            .unwrap_or_else(|| self.pair_by_pair(operands.queries, operands.targets)))
    }

    /// The scan that needs no kernel and no preparation. No metric overrides it.
    fn pair_by_pair<'a>(
        &'a self,
        queries: Patterns<'a>,
        targets: Patterns<'a>,
    ) -> Box<dyn Scan + 'a> {
        Box::new(PairByPair::new(queries, targets, |pair, checkpoint| {
            self.distance(pair, checkpoint)
        }))
    }

    /// The formula, if it is one that the shared vector kernels compute. They then serve as
    /// `prepare` and `scan`.
    fn formula(&self, _features: usize) -> Option<vector::Formula> {
        None
    }

    /// If every distance is a whole number, the largest between a query and a target that are no
    /// longer than this.
    fn integer_bound(&self, _longest: [usize; 2]) -> Option<f64> {
        None
    }

    /// For a metric on strings, 1 minus the share that `distance` is of the largest that these
    /// lengths allow. The default suits a normalised metric.
    fn similarity(&self, distance: f64, _lens: [usize; 2]) -> f64 {
        1.0 - distance
    }

    /// For an asymmetric metric, the parameters to change when queries and targets are exchanged.
    fn mirrored(&self) -> Option<Params> {
        None
    }

    /// The costs, if this is an edit distance, so that the hash filter of the string index applies.
    fn edit_costs(&self) -> Option<&Costs> {
        None
    }

    /// What learns the remaining parameters from data, for as long as any remain.
    fn learner(&self) -> Option<&dyn Learner> {
        None
    }
}

/// Learns parameters from summaries of runs of rows, which may be made on different machines.
pub trait Learner: Sync {
    /// Refuses data that is too short to learn from, before any work is spent on it.
    fn check_size(&self, _rows: usize, _width: usize, _name: &str) -> Checked<()> {
        Ok(())
    }

    /// Summarises at least one row of patterns that have not been transformed.
    fn summarise(&self, patterns: Patterns, rows: Range<usize>, run: &Run) -> Result<Params>;

    fn merge(&self, first: Params, second: Params) -> Checked<Params>;

    /// The parameters to add. The summary of no rows is empty. `name` names the data in errors.
    fn learn(&self, summary: Params, name: &str, run: &Run) -> Checked<Params>;
}

/// What callers may rely on. They ask this, and never the name of a metric.
pub struct Capabilities {
    /// If the order of a pair matters: why, and the remedy. It follows "pdist needs".
    pub asymmetry: Option<String>,
    pub mean: Option<Mean>,
    /// Whether a tree of bounding boxes can search by the metric's `formula`.
    pub has_box_bound: bool,
    /// Whether it is Euclidean distance along the axes of a covariance, given or learnt.
    pub whitens: bool,
    /// Whether it takes vectors in these forms, as well as dense ones.
    pub reads_sparse: bool,
    pub reads_bits: bool,
    /// Whether a distance between strings lies from 0 to 1, so that 1 minus it is a similarity.
    pub is_normalized: bool,
    /// With fewer targets than this, a matrix is faster with queries and targets exchanged.
    pub lanes: usize,
}

impl Capabilities {
    /// Symmetry, and nothing else.
    pub const SYMMETRIC: Self = Self {
        asymmetry: None,
        mean: None,
        has_box_bound: false,
        whitens: false,
        reads_sparse: false,
        is_normalized: false,
        reads_bits: false,
        lanes: 8,
    };
}

/// The kind of average that represents a group of patterns well under a metric.
#[derive(Clone, Copy, PartialEq)]
pub enum Mean {
    Arithmetic,
    /// DTW barycentre averaging.
    Barycenter,
}
