//! Builds a whole tree at once: leaves in k-d order, and each level from sixteens of the last.

use patternkit_core::data::{Matrix, Values};
use patternkit_core::error::Result;
use patternkit_core::runtime::Run;

use super::pages::split_link;
use super::{Cloud, Columns, Coordinates, FANOUT, Pages, Tree, kd_order, prefetch_row};

const LEAVES_PER_TASK: usize = 1 << 10;

impl Tree {
    /// Every page is full except the last of each level. Ids default to row numbers.
    pub fn pack(cloud: Cloud, ids: Option<&[i64]>, run: &Run) -> Result<Self> {
        let dim = cloud.matrix.columns - cloud.high_column;
        let leaves = leaves_of(cloud, dim, ids, run)?;
        let above = |&count: &usize| (count > 1).then(|| count.div_ceil(FANOUT));
        let counts: Vec<_> = std::iter::successors(Some(leaves.count()), above).collect();
        let mut tree = Self {
            dim,
            axes: cloud.scales.len(),
            leaves,
            branches: Pages::new(dim, 2 * dim, counts[1..].iter().sum(), false)?,
            root: 0,
            height: counts.len() - 1,
            len: cloud.matrix.rows,
        };
        run.alone(|checkpoint| {
            let mut first_parent = 0;
            for level in 0..tree.height {
                for number in 0..counts[level] {
                    // So far, `root` is the first page of the highest finished level.
                    let page = tree.root + number;
                    tree.renew_least(level, page);
                    tree.attach(level, page, first_parent + number / FANOUT);
                    checkpoint.spend(50 * dim)?;
                }
                tree.root = first_parent;
                first_parent += counts[level + 1];
            }
            if tree.leaves.is_single() {
                tree.branches = tree.branches.copied(true, checkpoint)?;
            }
            Ok(())
        })?;
        Ok(tree)
    }
}

fn leaves_of(cloud: Cloud, dim: usize, ids: Option<&[i64]>, run: &Run) -> Result<Pages> {
    let (matrix, order) = (cloud.matrix, kd_order(cloud, FANOUT, run)?);
    let (count, is_single) =
        (order.len().div_ceil(FANOUT), matches!(matrix.values, Values::F32(_)));
    let mut leaves = Pages::new(dim, matrix.columns, count.max(1), is_single)?;
    leaves
        .allow_links_below(ids.and_then(|ids| ids.iter().max()).map_or(0, |largest| largest + 1))?;
    let Columns { coordinates, links, upper_links, lens, .. } = &mut leaves.columns;
    // The order moves into the links before the coordinates are touched, which lowers the peak.
    links.iter_mut().zip(order).for_each(|(link, row)| *link = row as i32);
    for (leaf, len) in lens.iter_mut().enumerate() {
        *len = (matrix.rows - leaf * FANOUT).min(FANOUT) as u8;
    }
    let order = &links[..matrix.rows];
    match (coordinates, matrix.values) {
        (Coordinates::Single(into), Values::F32(from)) => fill(into, from, &matrix, order, run)?,
        (Coordinates::Double(into), Values::F64(from)) => fill(into, from, &matrix, order, run)?,
        _ => unreachable!("the leaves have the precision of the rows"),
    }
    let Some(ids) = ids else { return Ok(leaves) };
    run.alone(|checkpoint| {
        links[..matrix.rows].iter_mut().enumerate().try_for_each(|(place, link)| {
            let (low, upper) = split_link(ids[*link as usize]);
            *link = low;
            upper_links.get_mut(place).into_iter().for_each(|own| *own = upper);
            checkpoint.spend(20)
        })
    })?;
    Ok(leaves)
}

/// Copies the rows in the given order, turning each sixteen on their side.
fn fill<T: Copy + Send + Sync>(
    into: &mut [T],
    values: &[T],
    matrix: &Matrix,
    order: &[i32],
    run: &Run,
) -> Result<()> {
    let (depth, rows) = (matrix.columns, into.as_chunks_mut::<FANOUT>().0);
    let tasks =
        order.chunks(LEAVES_PER_TASK * FANOUT).zip(rows.chunks_mut(LEAVES_PER_TASK * depth));
    let threads = run.threads_for((order.len() * depth * 8) as f64);
    run.each(threads, tasks.len(), tasks, |(order, rows), _| {
        for (leaf, (members, rows)) in order.chunks(FANOUT).zip(rows.chunks_mut(depth)).enumerate()
        {
            for (lane, &member) in members.iter().enumerate() {
                if let Some(&ahead) = order.get((leaf + 2) * FANOUT + lane) {
                    prefetch_row(matrix, ahead as u32);
                }
                let source = &values[member as usize * depth..][..depth];
                rows.iter_mut().zip(source).for_each(|(row, &value)| row[lane] = value);
            }
        }
        Ok(())
    })
}
