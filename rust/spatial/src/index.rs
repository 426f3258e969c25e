//! A tree with its geometry: building it, and reading back what it holds.

use std::sync::{Arc, OnceLock};

use patternkit_core::data::{Matrix, Values};
use patternkit_core::error;
use patternkit_core::runtime::{Checkpoint, Run, memory};
use patternkit_core::search::ids;

use crate::error::{Error, Result};
use crate::geometry::{Frame, Geometry};
use crate::tree::{Cloud, Corners, Directory, MAX_ROWS, Real, Tree, each_lane, with_corners};

pub struct Index {
    pub(crate) tree: Tree,
    pub(crate) geometry: Arc<Geometry>,
    /// Made when it is first needed, so that an index that never changes does not pay for it.
    pub(crate) directory: OnceLock<Directory>,
    /// Above every id that the index has ever held.
    pub(crate) next_id: i64,
    /// The number of changes so far.
    pub(crate) version: u64,
    /// Holds the item being changed, so that a call for one item allocates nothing.
    pub(crate) buffer: Vec<f64>,
}

/// Points or boxes in the caller's coordinates, and their ids.
pub struct Items {
    pub ids: Vec<i64>,
    pub values: Vec<f64>,
    pub columns: usize,
}

impl Items {
    pub(crate) fn with_capacity(len: usize, columns: usize) -> error::Result<Self> {
        let (ids, values) = (memory::with_capacity(len)?, memory::with_capacity(len * columns)?);
        Ok(Self { ids, values, columns })
    }

    pub fn matrix(&self) -> Matrix<'_> {
        Matrix { values: Values::F64(&self.values), rows: self.ids.len(), columns: self.columns }
    }
}

impl Index {
    /// Rows are finite points or boxes. Ids default to row numbers.
    pub fn new(
        mut geometry: Geometry,
        rows: &Matrix,
        ids: Option<&[i64]>,
        run: &Run,
    ) -> Result<Self> {
        geometry.require_suited(rows)?;
        let next_id = ids::admit(ids, rows.rows, 0, |_| Ok(None), run)?;
        if let Some(whitening) = geometry.whitening_mut() {
            whitening.centre_on(rows);
        }
        let (tree, errors) = geometry.pack(rows, ids, run)?;
        if let Some(whitening) = geometry.whitening_mut() {
            whitening.record(&errors);
        }
        Ok(Self::of(tree, geometry.into(), next_id))
    }

    /// Makes the ids that it chooses start no lower than `next_id`.
    pub fn skip_ids_below(&mut self, next_id: i64) {
        self.next_id = self.next_id.max(next_id);
    }

    pub(crate) fn directory(&self, checkpoint: &mut Checkpoint) -> error::Result<&Directory> {
        match self.directory.get() {
            Some(directory) => Ok(directory),
            None => Directory::of(&self.tree, checkpoint)
                .map(|made| self.directory.get_or_init(|| made)),
        }
    }

    pub(crate) fn of(tree: Tree, geometry: Arc<Geometry>, next_id: i64) -> Self {
        Self { tree, geometry, directory: OnceLock::new(), next_id, version: 0, buffer: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.tree.len
    }

    pub fn is_empty(&self) -> bool {
        self.tree.len == 0
    }

    pub fn next_id(&self) -> i64 {
        self.next_id
    }

    /// Whether it still reads the arrays that it was opened with.
    pub fn is_lent(&self) -> bool {
        self.tree.leaves.is_lent()
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        let directory = self.directory.get().map_or(0, Directory::bytes);
        self.tree.leaves.bytes() + self.tree.branches.bytes() + directory
    }

    /// Everything in the index, a leaf at a time.
    pub fn items(&self, run: &Run) -> Result<Items> {
        let mut items = Items::with_capacity(self.len(), self.item_columns())?;
        run.alone(|checkpoint| self.copy_items(&mut items, |_| true, checkpoint))?;
        Ok(items)
    }

    pub(crate) fn item_columns(&self) -> usize {
        self.geometry.dim * if self.tree.leaves.holds_points() { 1 } else { 2 }
    }

    /// Appends the items whose ids it `keeps`. Among boxes, a point is written twice.
    pub(crate) fn copy_items(
        &self,
        into: &mut Items,
        keeps: impl Fn(i64) -> bool,
        checkpoint: &mut Checkpoint,
    ) -> error::Result<()> {
        fn copy<T: Real>(from: Corners<T>, first: usize, lane: usize, row: &mut [f64]) {
            let (lows, highs) = row.split_at_mut(from.lows.len() - first);
            for (values, sides) in [(lows, from.lows), (highs, from.highs)] {
                values
                    .iter_mut()
                    .zip(&sides[first..])
                    .for_each(|(own, side)| *own = side[lane].into());
            }
        }
        let (leaves, first) = (&self.tree.leaves, self.tree.dim - self.geometry.dim);
        let Items { ids, values, columns } = into;
        (0..leaves.count()).map(|leaf| leaves.page(leaf)).try_for_each(|leaf| {
            let lanes =
                (0..leaf.len).fold(0, |lanes, at| lanes | u64::from(keeps(leaf.link(at))) << at);
            let start = values.len();
            values.resize(start + lanes.count_ones() as usize * *columns, 0.0);
            let rows = each_lane(lanes).zip(values[start..].chunks_mut(*columns));
            with_corners!(leaf.boxes, corners => for (lane, row) in rows {
                ids.push(leaf.link(lane));
                copy(corners, first, lane, row);
            });
            checkpoint.spend(100 * *columns)
        })
    }

    /// For each level from the root down, the boxes of its pages end to end.
    pub fn levels(&self) -> Vec<Vec<f64>> {
        let tree = &self.tree;
        let levels = tree.pages_by_level().into_iter().zip((0..=tree.height).rev());
        let boxes = |(pages, level): (Vec<usize>, usize)| {
            pages.into_iter().flat_map(|page| tree.level(level).page(page).bounds()).collect()
        };
        levels.filter(|_| !self.is_empty()).map(boxes).collect()
    }
}

impl Geometry {
    /// The tree of some rows, and bounds on the errors of its coordinates.
    pub(crate) fn pack(
        &self,
        rows: &Matrix,
        ids: Option<&[i64]>,
        run: &Run,
    ) -> Result<(Tree, Vec<f64>)> {
        let (embedded, errors) = self.embed_all(rows, run)?;
        let matrix = embedded.as_ref().map_or(*rows, |values| Matrix {
            values: Values::F64(values),
            rows: rows.rows,
            columns: self.tree_dim(),
        });
        let cloud = Cloud { matrix, high_column: rows.columns - self.dim, scales: &self.scales };
        Ok((Tree::pack(cloud, ids, run)?, errors))
    }

    /// Accepts points, and boxes where the geometry has them.
    pub(crate) fn require_suited(&self, rows: &Matrix) -> Result<()> {
        self.require_rows(rows, self.takes_boxes())
    }

    pub(crate) fn require_rows(&self, rows: &Matrix, may_be_boxes: bool) -> Result<()> {
        if rows.rows > MAX_ROWS {
            Err(Error::TooManyRows)
        } else if rows.columns == self.dim {
            Ok(())
        } else if rows.columns != 2 * self.dim || !may_be_boxes {
            Err(Error::Width(rows.columns))
        } else if let Frame::Sphere = self.frame {
            // A box whose west is beyond its east crosses the antimeridian.
            Ok(())
        } else {
            require_upright(rows)
        }
    }
}

fn require_upright(boxes: &Matrix) -> Result<()> {
    let dim = boxes.columns / 2;
    for row in 0..boxes.rows {
        if let Some(axis) = (0..dim).find(|&axis| boxes.get(row, axis) > boxes.get(row, dim + axis))
        {
            return Err(Error::InvertedBox { row, axis });
        }
    }
    Ok(())
}
