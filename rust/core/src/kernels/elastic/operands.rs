//! Two collections of series under an elastic distance, and what a pair of them costs to measure.

use super::kernel::Elastic;
use super::summary::Summary;
use crate::data::Series;

/// Series are never empty, and both collections have the channels of `elastic`.
#[derive(Clone)]
pub struct ElasticScan<'a> {
    pub queries: Series<'a>,
    pub targets: Series<'a>,
    /// One for each channel of each target, if the targets were prepared for searching.
    pub summaries: Option<&'a [Summary]>,
    pub elastic: Elastic,
}

impl ElasticScan<'_> {
    /// A rough cost of the whole band of one pair.
    pub fn pair_cycles(&self) -> f64 {
        self.cycles_at(self.queries.mean_len())
    }

    pub(super) fn cycles_at(&self, height: f64) -> f64 {
        let (width, elastic) = (self.targets.mean_len(), &self.elastic);
        let (before, after) = elastic.band.reach(height as usize, width as usize);
        let cell =
            0.25 * (elastic.tables + elastic.channels) as f64 * elastic.scoring().cell_weight();
        20.0 + height * width.min((before + after + 2) as f64) * cell
    }
}
