//! Sorts rows into blocks and into spellings, and works through the blocks.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory};

/// A block with at most this many pairs of symbols ends within some 50 ms under the slowest metric,
/// so one thread may do it without listening for Ctrl-C.
const SMALL_BLOCK_CELLS: f64 = 3e7;
/// Starting on a block costs about as much as this many pairs of symbols.
const CELLS_PER_BLOCK: f64 = 2e4;
const CELLS_PER_TASK: f64 = 1e7;

/// Strings, and the block of each: a number from 0, or -1 for a row that matches nothing.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub strings: &'a Strings,
    pub blocks: &'a [i64],
}

/// Positions sorted by a small key, and in order within each key.
pub struct Grouping {
    positions: Vec<usize>,
    starts: Vec<usize>,
}

impl Grouping {
    /// Positions with a negative key are left out.
    pub fn of(keys: &[i64], count: usize, checkpoint: &mut Checkpoint) -> Result<Self> {
        let present = || (0..).zip(keys).filter(|&(_, &key)| key >= 0);
        let mut starts = memory::filled(0, count + 2)?;
        present().for_each(|(_, &key)| starts[key as usize + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut positions = memory::filled(0, starts[count + 1])?;
        for (position, &key) in present() {
            positions[starts[key as usize + 1]] = position;
            starts[key as usize + 1] += 1;
            checkpoint.spend(20)?;
        }
        Ok(Self { positions, starts })
    }

    pub fn span(&self, key: usize) -> Range<usize> {
        self.starts[key]..self.starts[key + 1]
    }

    pub fn with_key(&self, key: usize) -> &[usize] {
        &self.positions[self.span(key)]
    }
}

/// The distinct strings among some rows, numbered in order of first appearance.
pub struct Spellings {
    pub first_rows: Vec<usize>,
    /// The spelling of each of the rows.
    pub numbers: Vec<i64>,
}

impl Spellings {
    pub fn of(strings: &Strings, rows: &[usize], run: &Run) -> Result<Self> {
        let numbers = number_keys(rows.iter().map(|&row| strings.stored(row)), rows.len(), run)?;
        let mut first_rows = memory::with_capacity(rows.len())?;
        for (&row, &number) in rows.iter().zip(&numbers) {
            first_rows.extend((number == first_rows.len() as i64).then_some(row));
        }
        Ok(Self { first_rows, numbers })
    }
}

/// Numbers `count` keys from 0 in order of first appearance. A missing key is -1.
pub fn number_keys<K: Hash + Eq>(
    keys: impl Iterator<Item = Option<K>>,
    count: usize,
    run: &Run,
) -> Result<Vec<i64>> {
    /// A table this small needs no check on memory.
    const FIRST_CAPACITY: usize = 1 << 10;
    let mut numbers = memory::with_capacity(count)?;
    let mut known =
        FxHashMap::with_capacity_and_hasher(count.min(FIRST_CAPACITY), Default::default());
    run.alone(|checkpoint| {
        for key in keys {
            if known.len() == known.capacity() && known.len() >= FIRST_CAPACITY {
                memory::require(3 * known.len() * size_of::<(K, i64)>())?;
            }
            let next = known.len() as i64;
            numbers.push(key.map_or(-1, |key| *known.entry(key).or_insert(next)));
            checkpoint.spend(100)?;
        }
        Ok(numbers)
    })
}

/// A copy of some rows.
pub fn take(strings: &Strings, rows: &[usize]) -> Result<Strings> {
    let mut taken = Strings::with_capacity(rows.len())?;
    rows.iter().try_for_each(|&row| taken.try_push_from(strings, row))?;
    Ok(taken)
}

/// Calls `work` with the rows that each block has in each column, if it has some in all. `work`
/// appends to a list; the lists are returned in no particular order.
pub fn for_each_block<T: Send, const SIDES: usize>(
    columns: [Column; SIDES],
    run: &Run,
    work: impl Fn([&[usize]; SIDES], &mut Vec<T>, &Run) -> Result<()> + Sync,
) -> Result<Vec<Vec<T>>> {
    let count =
        columns.iter().flat_map(|column| column.blocks).max().map_or(0, |last| last + 1) as usize;
    let sort =
        |column: &Column| run.alone(|checkpoint| Grouping::of(column.blocks, count, checkpoint));
    let groupings = columns.iter().map(sort).collect::<Result<Vec<_>>>()?;
    let rows_of = |block| std::array::from_fn(|side| groupings[side].with_key(block));

    let mut symbols = memory::filled([0.0; SIDES], count)?;
    for (side, Column { strings, blocks }) in columns.into_iter().enumerate() {
        for (row, &block) in blocks.iter().enumerate().filter(|&(_, &block)| block >= 0) {
            symbols[block as usize][side] += 1.0 + strings.len_of(row).unwrap_or(0) as f64;
        }
    }
    let cells = |block: usize| symbols[block][0] * symbols[block][SIDES - 1];
    let is_small = |&block: &usize| cells(block) > 0.0 && cells(block) <= SMALL_BLOCK_CELLS;
    let (mut tasks, mut small_cells, mut task_cells) =
        (Vec::<Range<usize>>::new(), 0.0, f64::INFINITY);
    for block in (0..count).filter(is_small) {
        if task_cells >= CELLS_PER_TASK {
            memory::push(&mut tasks, block..block)?;
            task_cells = 0.0;
        }
        tasks.last_mut().into_iter().for_each(|task| task.end = block + 1);
        task_cells += CELLS_PER_BLOCK + cells(block);
        small_cells += CELLS_PER_BLOCK + cells(block);
    }
    let large = || (0..count).filter(|&block| cells(block) > SMALL_BLOCK_CELLS);
    let total = small_cells + large().map(cells).sum::<f64>();

    let mut lists = memory::collect((0..tasks.len() + 1).map(|_| Vec::new()))?;
    let mut done = small_cells / total.max(1.0);
    run.part(0.0..done, |run| {
        let (threads, count) = (run.threads_for(small_cells / 4.0), tasks.len());
        run.each(
            threads,
            count,
            tasks.into_iter().zip(&mut lists[1..]),
            |(blocks, list), checkpoint| {
                blocks.filter(is_small).try_for_each(|block| {
                    work(rows_of(block), list, &Run::inline())?;
                    checkpoint.spend((CELLS_PER_BLOCK + cells(block)) as usize)
                })
            },
        )
    })?;
    for block in large() {
        let share = done..done + cells(block) / total;
        done = share.end;
        run.part(share, |run| work(rows_of(block), &mut lists[0], run))?;
    }
    Ok(lists)
}
