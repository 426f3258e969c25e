//! A tree with its geometry: building it, and reading back what it holds.

use std::sync::Arc;

use patternkit_core::data::{Matrix, Values};
use patternkit_core::runtime::Run;

use crate::edit::Directory;
use crate::error::{Error, Result};
use crate::geometry::{Frame, Geometry, sphere};
use crate::tree::{Cloud, Tree};

/// Rows are numbered and counted in 32 bits.
pub const MAX_ROWS: usize = i32::MAX as usize;

pub struct Index {
    pub(crate) tree: Tree,
    pub(crate) geometry: Arc<Geometry>,
    /// Made when it is first needed, so that an index that never changes does not pay for it.
    pub(crate) directory: Option<Directory>,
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
    pub fn matrix(&self) -> Matrix<'_> {
        Matrix { values: Values::F64(&self.values), rows: self.ids.len(), columns: self.columns }
    }
}

impl Index {
    /// Rows are finite points or boxes. Ids default to row numbers, and new ones start no lower
    /// than `next_id`.
    pub fn new(
        mut geometry: Geometry,
        rows: &Matrix,
        ids: Option<&[i64]>,
        next_id: i64,
        run: &Run,
    ) -> Result<Self> {
        geometry.require_suited(rows)?;
        let mut above_ids = rows.rows as i64;
        if let Some(ids) = ids {
            geometry.require_changeable()?;
            above_ids = crate::edit::require_new_ids(ids, rows.rows, run)?;
        }
        geometry.adopt(rows);
        let (tree, error) = geometry.pack(rows, ids, run)?;
        geometry.survey(&tree, error);
        Ok(Self::of(tree, geometry.into(), next_id.max(above_ids)))
    }

    pub(crate) fn of(tree: Tree, geometry: Arc<Geometry>, next_id: i64) -> Self {
        Self { tree, geometry, directory: None, next_id, version: 0, buffer: Vec::new() }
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

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        let originals = match &self.geometry.frame {
            Frame::Whitened(whitening) => size_of_val(&whitening.points[..]),
            _ => 0,
        };
        let directory = self.directory.as_ref().map_or(0, Directory::bytes);
        self.tree.leaves.bytes() + self.tree.branches.bytes() + directory + originals
    }

    /// Everything in the index, a leaf at a time.
    pub fn items(&self, run: &Run) -> Result<Items> {
        let (leaves, dim) = (&self.tree.leaves, self.geometry.dim);
        let columns = if leaves.holds_points() { dim } else { 2 * dim };
        let mut ids = Vec::with_capacity(self.len());
        let mut values = Vec::with_capacity(self.len() * columns);
        run.alone(|checkpoint| {
            for leaf in (0..leaves.count()).map(|leaf| leaves.page(leaf)) {
                ids.extend(leaf.links());
                for (lane, &id) in leaf.links().iter().enumerate() {
                    match &self.geometry.frame {
                        Frame::Unchanged => values.extend(leaf.entry(lane).take(columns)),
                        Frame::Sphere => {
                            values.extend(leaf.entry(lane).skip(sphere::LATITUDE).take(2))
                        }
                        Frame::Whitened(whitening) => values.extend(whitening.point(id)),
                    }
                }
                checkpoint.spend(100 * columns)?;
            }
            Ok(())
        })?;
        Ok(Items { ids, values, columns })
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
    /// The tree of some rows, and a bound on the error of its coordinates.
    pub(crate) fn pack(
        &self,
        rows: &Matrix,
        ids: Option<&[i64]>,
        run: &Run,
    ) -> Result<(Tree, f64)> {
        let embedded = self.embed_all(rows, run)?;
        let matrix = embedded.as_ref().map_or(*rows, |(values, _)| Matrix {
            values: Values::F64(values),
            rows: rows.rows,
            columns: self.tree_dim(),
        });
        let cloud = Cloud { matrix, high_column: rows.columns - self.dim, scales: &self.scales };
        Ok((Tree::pack(cloud, ids, run)?, embedded.as_ref().map_or(0.0, |&(_, error)| error)))
    }

    /// Accepts points, and boxes where the geometry has them.
    pub(crate) fn require_suited(&self, rows: &Matrix) -> Result<()> {
        if rows.rows > MAX_ROWS {
            Err(Error::TooManyRows)
        } else if rows.columns == self.dim {
            Ok(())
        } else if rows.columns == 2 * self.dim && self.takes_boxes() {
            require_upright(rows)
        } else {
            Err(Error::Width(rows.columns))
        }
    }

    pub(crate) fn require_changeable(&self) -> Result<()> {
        if let Frame::Whitened(_) = self.frame { Err(Error::Frozen) } else { Ok(()) }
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
