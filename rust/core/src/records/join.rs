//! Matches the rows of one column with those of another.

use super::blocks::{Column, Spellings, for_each_block, take};
use super::matcher::{Link, Matcher, row_of};
use super::one_to_one::assign;
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Run, memory};
use crate::search::Pairs;

/// Looking for copies among fewer rows than this costs more than it can save.
const ROWS_TO_COLLAPSE: usize = 32;
/// With fewer rows than this, a triangle of pairs is hardly faster than the square.
const ROWS_TO_MIRROR: usize = 2000;

#[derive(Clone, Copy)]
pub enum Keep {
    /// For each left row, this many of its nearest. With `usize::MAX`, all within the cutoff.
    Nearest(usize),
    /// The closest pairs first, using no row twice.
    OneToOne,
}

/// Matching rows, ordered by (left, distance, right).
pub struct Joined {
    pub left: Vec<i64>,
    pub right: Vec<i64>,
    pub distances: Vec<f64>,
}

pub fn join(matcher: Matcher, columns: [Column; 2], keep: Keep, run: &Run) -> Result<Joined> {
    let strings = columns.map(|column| column.strings);
    let lists = for_each_block(columns, run, |rows, links, run| match keep {
        Keep::Nearest(k) if k >= rows[1].len() && is_mirrored(matcher, strings, rows) => {
            link_mirrored(matcher, strings[0], rows, links, run)
        }
        Keep::Nearest(k) => link_nearest(matcher, strings, rows, k, links, run),
        Keep::OneToOne => assign(matcher, strings, rows, links, run),
    })?;
    run.part(1.0..1.0, |run| by_left_row(lists, strings[0].count(), run))
}

/// Whether both sides hold the same strings, under a count of edits, which is the same both ways.
fn is_mirrored(
    matcher: Matcher,
    [left, right]: [&Strings; 2],
    [left_rows, right_rows]: [&[usize]; 2],
) -> bool {
    left_rows.len() >= ROWS_TO_MIRROR
        && left_rows.len() == right_rows.len()
        && matcher.metric.edit_costs().is_some_and(|costs| costs.counted().is_some())
        && left_rows.iter().zip(right_rows).all(|(&own, &other)| {
            left.stored(own).is_some_and(|text| Some(text) == right.stored(other))
        })
}

/// Finds each close pair once, and links it both ways.
fn link_mirrored(
    matcher: Matcher,
    left: &Strings,
    [left_rows, right_rows]: [&[usize]; 2],
    links: &mut Vec<Link>,
    run: &Run,
) -> Result<()> {
    let Pairs { first, second, distances } = matcher.pairs(take(left, left_rows)?, run)?;
    memory::reserve(links, 2 * first.len() + left_rows.len())?;
    let own = memory::collect((0..left_rows.len()).map(|position| position as i64))?;
    run.alone(|checkpoint| {
        let mut link = |from: &[i64], to: &[i64], distance| {
            from.iter().zip(to).try_for_each(|(&from, &to)| {
                links.push((left_rows[from as usize], right_rows[to as usize], distance));
                checkpoint.spend(20)
            })
        };
        // At each distance, a row meets the earlier rows, then perhaps itself, then the later ones.
        let (mut start, mut distance) = (0, 0.0);
        loop {
            let end = distances.partition_point(|&other| other <= distance);
            link(&second[start..end], &first[start..end], distance)?;
            if distance == 0.0 {
                link(&own, &own, distance)?;
            }
            link(&first[start..end], &second[start..end], distance)?;
            let Some(&next) = distances.get(end) else { return Ok(()) };
            (start, distance) = (end, next);
        }
    })
}

/// Copies of a left string are searched for once, and those of a right string past the `k`-th,
/// which lose every tie, are left out.
fn link_nearest(
    matcher: Matcher,
    [left, right]: [&Strings; 2],
    [left_rows, mut right_rows]: [&[usize]; 2],
    k: usize,
    links: &mut Vec<Link>,
    run: &Run,
) -> Result<()> {
    let mut early_copies = Vec::new();
    if right_rows.len() > ROWS_TO_COLLAPSE.max(k) {
        let spellings = Spellings::of(right, right_rows, run)?;
        let mut copies = memory::filled(0, spellings.first_rows.len())?;
        for (&row, &number) in right_rows.iter().zip(&spellings.numbers) {
            copies[number as usize] += 1;
            if copies[number as usize] <= k {
                memory::push(&mut early_copies, row)?;
            }
        }
        right_rows = &early_copies;
    }
    let spellings = (left_rows.len() > ROWS_TO_COLLAPSE)
        .then(|| Spellings::of(left, left_rows, run))
        .transpose()?;
    let queries = take(left, spellings.as_ref().map_or(left_rows, |all| &all.first_rows))?;
    let targets = matcher.prepare(take(right, right_rows)?, queries.count(), run)?;
    let matches = targets.nearest(&queries, k, None, run)?;
    let found = |position: usize| {
        row_of(&matches, spellings.as_ref().map_or(position, |all| all.numbers[position] as usize))
    };
    memory::reserve(links, (0..left_rows.len()).map(|position| found(position).len()).sum())?;
    run.alone(|checkpoint| {
        left_rows.iter().enumerate().try_for_each(|(position, &row)| {
            links.extend(
                found(position).map(|(target, distance)| (row, right_rows[target], distance)),
            );
            checkpoint.spend(20 * found(position).len())
        })
    })
}

/// The links of one left row already come in order, so they need only be placed.
fn by_left_row(lists: Vec<Vec<Link>>, rows: usize, run: &Run) -> Result<Joined> {
    run.alone(|checkpoint| {
        let mut next = memory::filled(0_usize, rows + 1)?;
        for &(left, ..) in lists.iter().flatten() {
            next[left + 1] += 1;
            checkpoint.spend(5)?;
        }
        (0..rows).for_each(|row| next[row + 1] += next[row]);
        memory::require(next[rows].saturating_mul(size_of::<Link>()))?;
        let (left, right) = (memory::filled(0, next[rows])?, memory::filled(0, next[rows])?);
        let mut joined = Joined { left, right, distances: memory::filled(0.0, next[rows])? };
        for (left, right, distance) in lists.into_iter().flatten() {
            let at = next[left];
            (joined.left[at], joined.right[at], joined.distances[at]) =
                (left as i64, right as i64, distance);
            next[left] += 1;
            checkpoint.spend(30)?;
        }
        Ok(joined)
    })
}
