//! The top page of a tree, by which a query can tell from afar whether the tree concerns it.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::runtime::{Run, memory, simd};
use patternkit_core::search::Scope;

use super::region::{Predicate, Region};
use crate::error::{Error, Result};
use crate::geometry::{Geometry, Probe};
use crate::index::Index;
use crate::tree::{FANOUT, Pages, key, keys};

const QUERIES_PER_TASK: usize = 1 << 12;
/// The rank of a query that no item of the tree can match.
const OUT_OF_REACH: i32 = i32::MAX;

pub struct Outline {
    /// End to end, in the tree's coordinates.
    pub boxes: Vec<f64>,
    pub calibration: Vec<f64>,
}

impl Index {
    pub fn outline(&self) -> Outline {
        let root = self.tree.level(self.tree.height).page(self.tree.root);
        let boxes = (0..root.len).flat_map(|lane| root.entry(lane)).collect();
        Outline { boxes, calibration: self.geometry.calibration() }
    }
}

impl Outline {
    /// For each query, a number that grows with its distance from the tree, or else `i32::MAX`.
    /// It is the test that a search makes at the root, so it loses no match.
    pub fn ranks(
        self,
        mut geometry: Geometry,
        queries: &Matrix,
        scope: Scope,
        predicate: Option<Predicate>,
        run: &Run,
    ) -> Result<Vec<i32>> {
        geometry.require_rows(queries, predicate.is_some() || geometry.takes_boxes())?;
        let (dim, width) = (geometry.dim, 2 * geometry.tree_dim());
        if !geometry.calibrate(self.calibration) {
            return Err(Error::Damaged("its outline does not suit its metric"));
        }
        let mut top = Pages::new(width / 2, width, 1, false)?;
        self.boxes.chunks_exact(width).take(FANOUT).for_each(|bounds| top.push(0, bounds, 0));
        let (page, mut ranks) = (top.page(0), memory::filled(0, queries.rows)?);
        let tasks = ranks.chunks_mut(QUERIES_PER_TASK).enumerate();
        let threads = run.threads_for((queries.rows * 20 * width) as f64);
        run.each(threads, tasks.len(), tasks, |(task, ranks), _| {
            let (mut probe, mut row) = (Probe::new(&geometry), Vec::new());
            dispatch!(simd::level(), simd => for (query, rank) in (task * QUERIES_PER_TASK..).zip(ranks) {
                let reached = if let Some(predicate) = predicate {
                    queries.read(query..query + 1, &mut row);
                    let (starts, ends) = (&row[..dim], &row[row.len() - dim..]);
                    let region = Region { starts, ends, frame: &geometry.frame };
                    (region.selects(simd, page, predicate.at(1)) != 0).then_some(0)
                } else {
                    probe.aim(&geometry, queries, query);
                    let reach = probe.reach(key(geometry.sum_at(scope.radius_of(query))));
                    let nearest = keys(simd, geometry.sums(simd, &probe, page), page.len).reduce_min();
                    (nearest <= reach).then_some(nearest)
                };
                *rank = reached.unwrap_or(OUT_OF_REACH);
            });
            Ok(())
        })?;
        Ok(ranks)
    }
}
