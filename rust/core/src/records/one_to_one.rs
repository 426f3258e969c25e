//! Pairs rows off, closest first, without listing every close pair.
//!
//! Idea: each left spelling holds a short list of its nearest right rows, and waits in a queue under
//! a distance that none of its free partners can beat.
//!
//! ```text
//! take the first in the queue, and drop the taken rows from its list
//! if its next partner is as near as it claimed: link the two
//! else if it has a farther one:                 queue it again, at that distance
//! else:                                         search again among the free rows, for a longer list
//! ```
//!
//! The result is that of sorting all pairs by (distance, left, right) and taking each that is free.
//! Cost: one search for each spelling, and one more whenever it loses all that it listed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::blocks::{Grouping, Spellings, take};
use super::matcher::{Link, Matcher, Targets, row_of};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Run, memory};
use crate::search::Match;

/// With no more pairs than this, listing them all costs less than searching twice.
const PAIRS_TO_LIST: usize = 1 << 12;
/// When one list runs out, those of this many next in the queue are renewed with it, if need be.
const LOOK_AHEAD: usize = 1024;
const LIST_GROWTH: usize = 4;
/// The most places in all the lists of one renewal.
const MAX_PLACES: usize = 1 << 20;

/// A left spelling.
struct Claimant<'a> {
    /// The positions of its rows that have no partner yet.
    waiting: &'a [usize],
    /// Positions among the right rows, with their distances, nearest last.
    partners: Vec<(usize, f64)>,
    /// The length that was last asked for, or `None` once the list is known to hold all.
    asked: Option<usize>,
}

/// The right rows. They are prepared again whenever half of those prepared have been taken.
struct Pool<'a> {
    is_free: Vec<bool>,
    free_count: usize,
    prepared: Option<(Targets<'a>, Vec<usize>)>,
}

struct Assignment<'a> {
    matcher: Matcher<'a>,
    strings: [&'a Strings; 2],
    rows: [&'a [usize]; 2],
    claimants: Vec<Claimant<'a>>,
    pool: Pool<'a>,
    /// The distance claimed and the first waiting position, and the claimant.
    queue: BinaryHeap<Reverse<(Match, usize)>>,
}

pub fn assign(
    matcher: Matcher,
    strings: [&Strings; 2],
    rows: [&[usize]; 2],
    links: &mut Vec<Link>,
    run: &Run,
) -> Result<()> {
    let spellings = Spellings::of(strings[0], rows[0], run)?;
    let (count, partners) = (spellings.first_rows.len(), rows[1].len());
    let copies = run.alone(|checkpoint| Grouping::of(&spellings.numbers, count, checkpoint))?;
    let claimant =
        |number| Claimant { waiting: copies.with_key(number), partners: Vec::new(), asked: None };
    let mut assignment = Assignment {
        matcher,
        strings,
        rows,
        claimants: memory::collect((0..count).map(claimant))?,
        pool: Pool {
            is_free: memory::filled(true, partners)?,
            free_count: partners,
            prepared: None,
        },
        queue: memory::with_capacity(count)?.into(),
    };
    let k = if count.saturating_mul(partners) <= PAIRS_TO_LIST { partners } else { 1 };
    run.part(0.0..0.9, |run| assignment.renew(&memory::collect(0..count)?, k, run))?;
    memory::reserve(links, rows[0].len().min(partners))?;
    while let Some((stuck, k)) = assignment.link_until_stuck(links, run)? {
        run.part(0.9..0.9, |run| assignment.renew(&stuck, k, run))?;
    }
    Ok(())
}

impl Assignment<'_> {
    /// Gives new lists of `k` free partners to claimants that are not in the queue, and queues them.
    fn renew(&mut self, numbers: &[usize], k: usize, run: &Run) -> Result<()> {
        let Pool { is_free, free_count, prepared } = &mut self.pool;
        let (targets, positions) =
            match prepared.take().filter(|(_, all)| all.len() < 2 * *free_count) {
                Some(still_useful) => prepared.insert(still_useful),
                None => {
                    let mut positions = memory::collect(0..is_free.len())?;
                    positions.retain(|&position| is_free[position]);
                    let rows =
                        memory::collect(positions.iter().map(|&position| self.rows[1][position]))?;
                    let strings = take(self.strings[1], &rows)?;
                    prepared.insert((
                        self.matcher.prepare(strings, self.queue.len() + numbers.len(), run)?,
                        positions,
                    ))
                }
            };
        let allowed =
            memory::collect(positions.iter().map(|&position| u8::from(is_free[position])))?;
        let allowed = (positions.len() > *free_count).then_some(&allowed[..]);
        let rows = numbers.iter().map(|&number| self.rows[0][self.claimants[number].waiting[0]]);
        let matches =
            targets.nearest(&take(self.strings[0], &memory::collect(rows)?)?, k, allowed, run)?;
        if numbers.len() > 64 {
            memory::require(32 * (numbers.len() + matches.ids.len()))?;
        }
        let free_count = *free_count;
        for (query, &number) in numbers.iter().enumerate() {
            let (found, claimant) = (row_of(&matches, query), &mut self.claimants[number]);
            claimant.asked = (found.len() == k && k < free_count).then_some(k);
            claimant.partners =
                found.rev().map(|(target, distance)| (positions[target], distance)).collect();
            if let Some(&(_, distance)) = claimant.partners.last() {
                self.queue.push(Reverse((Match { distance, id: claimant.waiting[0] }, number)));
            }
        }
        Ok(())
    }

    /// Links pairs until a list runs out. Returns the claimants to renew and the length to ask for.
    fn link_until_stuck(
        &mut self,
        links: &mut Vec<Link>,
        run: &Run,
    ) -> Result<Option<(Vec<usize>, usize)>> {
        run.alone(|checkpoint| {
            while self.pool.free_count > 0
                && let Some(Reverse((claim, number))) = self.queue.pop()
            {
                checkpoint.spend(300)?;
                if self.is_stuck(number) {
                    return Ok(Some(self.others_stuck(number)));
                }
                let Claimant { waiting, partners, .. } = &mut self.claimants[number];
                let Some(&(partner, distance)) = partners.last() else { continue };
                if distance == claim.distance {
                    links.push((self.rows[0][waiting[0]], self.rows[1][partner], distance));
                    *waiting = &waiting[1..];
                    self.pool.is_free[partner] = false;
                    self.pool.free_count -= 1;
                }
                match waiting.first() {
                    Some(&id) => self.queue.push(Reverse((Match { distance, id }, number))),
                    None => *partners = Vec::new(),
                }
            }
            Ok(None)
        })
    }

    /// Drops taken partners from the end of a list. Returns whether that leaves it needing a search.
    fn is_stuck(&mut self, number: usize) -> bool {
        let Claimant { partners, asked, .. } = &mut self.claimants[number];
        while partners.pop_if(|&mut (partner, _)| !self.pool.is_free[partner]).is_some() {}
        partners.is_empty() && asked.is_some()
    }

    fn others_stuck(&mut self, first: usize) -> (Vec<usize>, usize) {
        let next = Vec::from_iter(std::iter::from_fn(|| self.queue.pop()).take(LOOK_AHEAD - 1));
        let mut stuck = vec![first];
        for entry @ Reverse((_, number)) in next {
            if self.is_stuck(number) { stuck.push(number) } else { self.queue.push(entry) }
        }
        let k = LIST_GROWTH * self.claimants[first].asked.unwrap_or(1);
        let k = k.min(MAX_PLACES / stuck.len());
        (stuck, k)
    }
}
