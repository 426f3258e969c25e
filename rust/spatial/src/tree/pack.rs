//! Builds a whole tree at once: leaves in k-d order, and each level from sixteens of the last.

use patternkit_core::error::Result;
use patternkit_core::runtime::Run;

use super::{Cloud, FANOUT, Pages, Tree, kd_order, prefetch_row};

const LEAVES_PER_TASK: usize = 1 << 10;

impl Tree {
    /// Every page is full except the last of each level. Ids default to row numbers.
    pub fn pack(cloud: Cloud, ids: Option<&[i64]>, run: &Run) -> Result<Self> {
        let dim = cloud.matrix.columns - cloud.high_column;
        let leaves = fill_leaves(cloud, dim, &kd_order(cloud, FANOUT, run)?, ids, run)?;
        let above = |&count: &usize| (count > 1).then(|| count.div_ceil(FANOUT));
        let counts: Vec<_> = std::iter::successors(Some(leaves.count()), above).collect();
        let mut tree = Self {
            dim,
            axes: cloud.scales.len(),
            leaves,
            branches: Pages::new(dim, false, counts[1..].iter().sum()),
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
            Ok(())
        })?;
        Ok(tree)
    }
}

fn fill_leaves(
    cloud: Cloud,
    dim: usize,
    order: &[u32],
    ids: Option<&[i64]>,
    run: &Run,
) -> Result<Pages> {
    let (matrix, depth) = (cloud.matrix, cloud.matrix.columns);
    let mut leaves = Pages::new(dim, depth == dim, order.len().div_ceil(FANOUT).max(1));
    let (rows, links, lens) = leaves.content_mut();
    let tasks = (order.chunks(LEAVES_PER_TASK * FANOUT))
        .zip(rows.chunks_mut(LEAVES_PER_TASK * depth))
        .zip(links.chunks_mut(LEAVES_PER_TASK * FANOUT))
        .zip(lens.chunks_mut(LEAVES_PER_TASK));
    let threads = run.threads_for((order.len() * depth * 8) as f64);
    run.each(threads, tasks.len(), tasks, |(((order, rows), links), lens), _| {
        for (leaf, (members, rows)) in order.chunks(FANOUT).zip(rows.chunks_mut(depth)).enumerate()
        {
            lens[leaf] = members.len() as u8;
            for (lane, &member) in members.iter().enumerate() {
                let place = leaf * FANOUT + lane;
                if let Some(&ahead) = order.get(place + 2 * FANOUT) {
                    prefetch_row(&matrix, ahead);
                }
                links[place] = ids.map_or(member.into(), |ids| ids[member as usize]);
                for (column, row) in rows.iter_mut().enumerate() {
                    row[lane] = matrix.get(member as usize, column);
                }
            }
        }
        Ok(())
    })?;
    Ok(leaves)
}
