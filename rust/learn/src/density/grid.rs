//! DBSCAN under Euclidean distance in up to three dimensions, without listing any neighbours.
//!
//! Idea: cut space into cells whose diagonal is within the radius. A cell's points are then all
//! neighbours, so a full cell holds only cores, and the cores of a cell are in one cluster.
//!
//! ```text
//! sort the points by cell
//! in a cell that is not full, count each point's neighbours in the cells nearby
//! merge nearby cells whose cores touch
//! give each other point the first cluster that has a core within reach
//! ```
//!
//! Source: Gunawan (2013); Gan and Tao (2015).
//! Cost: a sort, and about `min_samples` distances for each point and cell nearby.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::kernels::blocks;
use patternkit_core::runtime::{Checkpoint, Run, memory};
use patternkit_core::search::sort_in_steps;

use super::forest::{Forest, NOISE};
use super::touch::{Point, bounding_box, squared_distance, touch};

/// Cells are this much narrower than they could be, which outweighs the rounding of their numbers.
const SHRINKAGE: f64 = 1.0 - 1e-4;
const MAX_CELLS_PER_AXIS: f64 = (1_u64 << 36) as f64;
/// A neighbour is at most this many cells away along each axis.
const REACH: u64 = 2;
const CELLS_PER_TASK: usize = 512;

/// The label of each point and whether it is a core, given the greatest squared distance of
/// neighbours. `None` if there are more than three axes, or more cells than can be numbered.
pub fn cluster_on_grid(
    points: &Matrix,
    reach: f64,
    min_samples: usize,
    run: &Run,
) -> Result<Option<(Vec<i64>, Vec<bool>)>> {
    if points.columns > 3 {
        return Ok(None);
    }
    let Some(mut grid) = Grid::new(points, reach, run)? else { return Ok(None) };
    let are_cores = grid.find_cores(min_samples, run)?;
    let core_ends = grid.put_cores_first(&are_cores)?;
    let cores = |cell: usize| &grid.points[grid.starts[cell]..core_ends[cell]];

    let forest = Forest::new(grid.keys.len())?;
    grid.each_cell(run, |cell, nearby, checkpoint| {
        if cores(cell).is_empty() {
            return Ok(());
        }
        for other in nearby.iter().flat_map(|cells| cells.start..cells.end.min(cell)) {
            if !cores(other).is_empty() && forest.root(cell) != forest.root(other) {
                checkpoint.spend(20 * (cores(cell).len() + cores(other).len()))?;
                if touch(cores(cell), cores(other), reach) {
                    forest.merge(cell, other);
                }
            }
        }
        Ok(())
    })?;

    let mut core_cells = memory::filled(None, points.rows)?;
    for (cell, &end) in core_ends.iter().enumerate() {
        grid.rows[grid.starts[cell]..end].iter().for_each(|&row| core_cells[row] = Some(cell));
    }
    let labels = forest.labels(core_cells.iter().copied())?;
    let labels: Vec<_> = labels.into_iter().map(AtomicI64::new).collect();
    grid.each_cell(run, |cell, nearby, checkpoint| {
        for place in core_ends[cell]..grid.starts[cell + 1] {
            let (point, mut first) = (&grid.points[place], i64::MAX);
            for other in nearby.iter().cloned().flatten().filter(|&other| !cores(other).is_empty())
            {
                let label = labels[grid.rows[grid.starts[other]]].load(Relaxed);
                checkpoint.spend(4 * cores(other).len())?;
                if label < first
                    && cores(other).iter().any(|core| squared_distance(point, core) <= reach)
                {
                    first = label;
                }
            }
            labels[grid.rows[place]].store(if first == i64::MAX { NOISE } else { first }, Relaxed);
        }
        Ok(())
    })?;
    let are_cores = memory::collect(core_cells.iter().map(Option::is_some))?;
    Ok(Some((labels.into_iter().map(AtomicI64::into_inner).collect(), are_cores)))
}

/// The points in the order of their cells. Only cells that hold any are listed.
struct Grid {
    points: Vec<Point>,
    rows: Vec<usize>,
    /// The number of each cell, in which the last axis varies fastest, and where its points start.
    keys: Vec<u64>,
    starts: Vec<usize>,
    /// The cells near one lie in lines along the last axis. These lead to the start of each line.
    line_offsets: Vec<i64>,
    reach: f64,
}

impl Grid {
    fn new(matrix: &Matrix, reach: f64, run: &Run) -> Result<Option<Self>> {
        let axes = matrix.columns;
        let point = |row: usize| -> Point {
            std::array::from_fn(|axis| if axis < axes { matrix.get(row, axis) } else { 0.0 })
        };
        let mut points = memory::collect((0..matrix.rows).map(point))?;
        let ([low, high], cells_per_unit) =
            (bounding_box(&points), (axes as f64 / reach).sqrt() / SHRINKAGE);
        let spans = (0..axes).map(|axis| ((high[axis] - low[axis]) * cells_per_unit).floor());
        let widths: Vec<_> = spans.map(|span| span + (2 * REACH + 1) as f64).collect();
        let can_be_numbered = widths.iter().all(|&width| width < MAX_CELLS_PER_AXIS)
            && widths.iter().product::<f64>() < (1_u64 << 62) as f64;
        if !can_be_numbered || !(1e-200..1e200).contains(&reach) {
            return Ok(None);
        }
        let key = |point: &Point| {
            let along = |axis: usize| ((point[axis] - low[axis]) * cells_per_unit) as u64 + REACH;
            (0..axes).fold(0, |key, axis| key * widths[axis] as u64 + along(axis))
        };
        let mut order = memory::collect(points.iter().map(key).zip(0..matrix.rows))?;
        run.alone(|checkpoint| sort_in_steps(&mut order, checkpoint))?;
        let (mut keys, mut starts) = (Vec::new(), Vec::new());
        for (place, &(key, row)) in order.iter().enumerate() {
            points[place] = point(row);
            if keys.last() != Some(&key) {
                memory::push(&mut keys, key)?;
                memory::push(&mut starts, place)?;
            }
        }
        memory::push(&mut starts, matrix.rows)?;
        // The nearest lines come first, since they are the likeliest to settle a question.
        let mut line_offsets = vec![0];
        for &width in &widths[1..] {
            let moved = |offset: &i64| [0, -1, 1, -2, 2].map(|step| (offset + step) * width as i64);
            line_offsets = line_offsets.iter().flat_map(moved).collect();
        }
        let rows = memory::collect(order.iter().map(|&(_, row)| row))?;
        Ok(Some(Self { points, rows, keys, starts, line_offsets, reach }))
    }

    /// Calls `visit` for each cell, with the runs of cells that can hold its neighbours.
    fn each_cell(
        &self,
        run: &Run,
        visit: impl Fn(usize, &[Range<usize>], &mut Checkpoint) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks = blocks(0..self.keys.len(), CELLS_PER_TASK);
        let threads = run.threads_for((100 * self.line_offsets.len() * self.keys.len()) as f64);
        run.each(threads, tasks.len(), tasks, |cells, checkpoint| {
            let first_key =
                |cell: usize, offset: i64| self.keys[cell].wrapping_add_signed(offset) - REACH;
            let find = |&offset: &i64| {
                let start = self.keys.partition_point(|&key| key < first_key(cells.start, offset));
                start..start
            };
            let mut nearby: Vec<_> = self.line_offsets.iter().map(find).collect();
            for cell in cells {
                // Keys rise, so each run only moves forward.
                for (line, &offset) in nearby.iter_mut().zip(&self.line_offsets) {
                    let first = first_key(cell, offset);
                    line.start +=
                        self.keys[line.start..].iter().take_while(|&&key| key < first).count();
                    let within =
                        self.keys[line.start..].iter().take_while(|&&key| key <= first + 2 * REACH);
                    line.end = line.start + within.count();
                }
                visit(cell, &nearby, checkpoint)?;
            }
            Ok(())
        })
    }

    /// Whether each point, in the grid's order, has `min_samples` neighbours, itself included.
    fn find_cores(&self, min_samples: usize, run: &Run) -> Result<Vec<AtomicBool>> {
        let are_cores = memory::collect(self.points.iter().map(|_| AtomicBool::new(true)))?;
        self.each_cell(run, |cell, nearby, checkpoint| {
            let own = self.starts[cell]..self.starts[cell + 1];
            if own.len() >= min_samples {
                return Ok(());
            }
            let lines = nearby
                .iter()
                .map(|cells| &self.points[self.starts[cells.start]..self.starts[cells.end]]);
            let candidates: usize = lines.clone().map(<[Point]>::len).sum();
            for place in own {
                checkpoint.spend(4 * candidates)?;
                let is_near =
                    |other: &&Point| squared_distance(&self.points[place], other) <= self.reach;
                let mut counts =
                    lines.clone().flat_map(|line| line.chunks(32)).scan(0, |count, others| {
                        *count += others.iter().filter(is_near).count();
                        Some(*count)
                    });
                let is_core = candidates >= min_samples && counts.any(|count| count >= min_samples);
                are_cores[place].store(is_core, Relaxed);
            }
            Ok(())
        })?;
        Ok(are_cores)
    }

    /// Moves the cores of each cell to its front, and returns where they end.
    fn put_cores_first(&mut self, are_cores: &[AtomicBool]) -> Result<Vec<usize>> {
        memory::collect(self.starts.windows(2).map(|cell| {
            let mut end = cell[0];
            for place in (cell[0]..cell[1]).filter(|&place| are_cores[place].load(Relaxed)) {
                self.points.swap(end, place);
                self.rows.swap(end, place);
                end += 1;
            }
            end
        }))
    }
}

#[cfg(test)]
mod tests {
    use patternkit_core::data::Values;

    use super::*;

    #[test]
    fn the_grid_finds_the_cores_and_links_of_every_pair() {
        let values: Vec<_> = (0..600_u32).map(|at| f64::from(at * at * 31 % 97 % 23)).collect();
        for (axes, reach) in [(1, 1.0), (2, 2.0), (2, 5.0), (3, 14.0)] {
            let matrix = Matrix { values: Values::F64(&values), rows: 600 / axes, columns: axes };
            let gaps =
                |a, b| (0..axes).map(move |at| (matrix.get(a, at) - matrix.get(b, at)).powi(2));
            let near = |a| (0..matrix.rows).filter(move |&b| gaps(a, b).sum::<f64>() <= reach);
            let are_cores: Vec<_> = (0..matrix.rows).map(|row| near(row).count() >= 7).collect();
            let forest = Forest::new(matrix.rows).unwrap();
            for row in (0..matrix.rows).filter(|&row| are_cores[row]) {
                near(row)
                    .filter(|&other| are_cores[other])
                    .for_each(|other| forest.merge(row, other));
            }
            let of_cores = forest.labels((0..matrix.rows).map(|row| are_cores[row].then_some(row)));
            let of_cores = of_cores.unwrap();
            let first =
                |row| near(row).map(|other| of_cores[other]).filter(|&own| own != NOISE).min();
            let labels = (0..matrix.rows).map(|row| first(row).unwrap_or(NOISE)).collect();
            assert_eq!(
                cluster_on_grid(&matrix, reach, 7, &Run::inline()),
                Ok(Some((labels, are_cores)))
            );
        }
    }
}
