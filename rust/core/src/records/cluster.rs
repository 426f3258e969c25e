//! Groups near-duplicates. Spellings are ranked, the commonest first, and each is led by one that
//! ranks no later.
//!
//! Source: the directional method is that of UMI-tools (Smith, Heger and Sudbery, 2017).
//! Cost: one self-join of the distinct spellings. Where close pairs are too many to hold, leaders
//! and components are found from parts of them.

use super::blocks::{Column, Grouping, Spellings, for_each_block, take};
use super::matcher::{Matcher, row_of};
use crate::data::Strings;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Run, memory};
use crate::search::sort_in_steps;

/// No more close pairs than about this many, and a few for each spelling, are held at once.
const PAIRS_TO_HOLD: usize = 1 << 21;
const PAIRS_PER_SPELLING: usize = 16;
/// The close pairs among this many spellings tell how many there are among all.
const SAMPLE: usize = 1024;

#[derive(Clone, Copy)]
pub enum Method {
    /// A spelling leads unless an earlier leader is close. The others join the nearest leader.
    Representative,
    /// Spellings that a chain of close pairs links are one cluster.
    Connected,
    /// The same, but a link runs only to a spelling that is about half as common or less.
    Directional,
}

/// For each row, the row that represents it, and the distance between the two.
pub struct Clusters {
    pub representatives: Vec<i64>,
    pub distances: Vec<f64>,
}

/// `counts`, if given, says how many observations each row stands for. None is negative.
pub fn deduplicate(
    matcher: Matcher,
    column: Column,
    counts: Option<&[f64]>,
    method: Method,
    run: &Run,
) -> Result<Clusters> {
    let lists = for_each_block([column], run, |[rows], links, run| {
        let Spellings { first_rows, numbers } = Spellings::of(column.strings, rows, run)?;
        let mut totals = memory::filled(0.0, first_rows.len())?;
        for (&row, &number) in rows.iter().zip(&numbers) {
            totals[number as usize] += counts.map_or(1.0, |counts| counts[row]);
        }
        // The bits of a float that is not negative sort as it does.
        let mut order =
            memory::collect(totals.iter().map(|total| !total.to_bits()).zip(0..totals.len()))?;
        run.alone(|checkpoint| sort_in_steps(&mut order, checkpoint))?;
        let block = Block {
            matcher,
            strings: column.strings,
            rows: memory::collect(order.iter().map(|&(_, number)| first_rows[number]))?,
            counts: memory::collect(order.iter().map(|&(_, number)| totals[number]))?,
        };
        let mut outcomes = memory::filled((0, 0.0), order.len())?;
        for (&(_, number), (leader, distance)) in order.iter().zip(block.follow(method, run)?) {
            outcomes[number] = (block.rows[leader], distance);
        }
        memory::reserve(links, rows.len())?;
        links.extend(
            rows.iter().zip(numbers).map(|(&row, number)| (row, outcomes[number as usize])),
        );
        Ok(())
    })?;
    let mut representatives = memory::collect((0..column.blocks.len()).map(|row| row as i64))?;
    let mut distances = memory::filled(0.0, representatives.len())?;
    for (row, (leader, distance)) in lists.into_iter().flatten() {
        (representatives[row], distances[row]) = (leader as i64, distance);
    }
    Ok(Clusters { representatives, distances })
}

/// The distinct spellings of a block, by rank.
struct Block<'a> {
    matcher: Matcher<'a>,
    strings: &'a Strings,
    rows: Vec<usize>,
    counts: Vec<f64>,
}

impl Block<'_> {
    fn take(&self, ranks: &[usize]) -> Result<Strings> {
        take(self.strings, &memory::collect(ranks.iter().map(|&rank| self.rows[rank]))?)
    }

    /// The leader of each spelling, and the distance to it.
    fn follow(&self, method: Method, run: &Run) -> Result<Vec<(usize, f64)>> {
        let all = memory::collect(0..self.rows.len())?;
        if all.len() == 1 {
            return Ok(vec![(0, 0.0)]);
        }
        let leaders = run.part(0.0..0.9, |run| match method {
            Method::Representative => self.nearest_leaders(&all, run),
            Method::Connected => self.components(&all, run),
            Method::Directional => self.directional(&all, run),
        })?;
        let mut followers = all;
        followers.retain(|&rank| leaders[rank] != rank);
        let followed = memory::collect(followers.iter().map(|&rank| leaders[rank]))?;
        let distances = run.part(0.9..1.0, |run| {
            self.matcher.paired(&self.take(&followers)?, &self.take(&followed)?, run)
        })?;
        let mut outcomes = memory::collect(leaders.into_iter().map(|leader| (leader, 0.0)))?;
        followers
            .into_iter()
            .zip(distances)
            .for_each(|(rank, distance)| outcomes[rank].1 = distance);
        Ok(outcomes)
    }

    /// Whether some spellings seem to have too many close pairs to hold.
    fn is_crowded(&self, ranks: &[usize], run: &Run) -> Result<bool> {
        if ranks.len().saturating_pow(2) / 2 <= PAIRS_TO_HOLD {
            return Ok(false);
        }
        // Drawn at random, since sorted neighbours would never meet in an even spread.
        let mut random = fastrand::Rng::with_seed(0);
        let mut sample = Vec::from_iter((0..SAMPLE).map(|_| ranks[random.usize(..ranks.len())]));
        sample.sort_unstable();
        sample.dedup();
        let found =
            run.part(0.0..0.0, |run| self.matcher.pairs(self.take(&sample)?, run))?.first.len();
        let estimate = found as f64 * (ranks.len() as f64 / sample.len() as f64).powi(2);
        Ok(estimate > (PAIRS_TO_HOLD + PAIRS_PER_SPELLING * ranks.len()) as f64)
    }

    /// Those of `ranks` that no earlier leader among them is close to.
    fn leaders(&self, ranks: &[usize], run: &Run) -> Result<Vec<usize>> {
        if self.is_crowded(ranks, run)? {
            let (early, late) = ranks.split_at(ranks.len() / 2);
            let mut leaders = run.part(0.0..0.3, |run| self.leaders(early, run))?;
            let led = run.part(0.3..0.7, |run| {
                let targets = self.matcher.prepare(self.take(&leaders)?, late.len(), run)?;
                targets.nearest(&self.take(late)?, 1, None, run)
            })?;
            let (mut rest, mut rows) =
                (memory::collect(late.iter().copied())?, led.indptr.windows(2));
            rest.retain(|_| rows.next().is_some_and(|span| span[0] == span[1]));
            let more = run.part(0.7..1.0, |run| self.leaders(&rest, run))?;
            memory::reserve(&mut leaders, more.len())?;
            leaders.extend(more);
            return Ok(leaders);
        }
        let pairs = self.matcher.pairs(self.take(ranks)?, run)?;
        run.alone(|checkpoint| {
            let by_earlier = Grouping::of(&pairs.first, ranks.len(), checkpoint)?;
            let (mut is_led, mut leaders) = (memory::filled(false, ranks.len())?, Vec::new());
            for (position, &rank) in ranks.iter().enumerate() {
                if !is_led[position] {
                    memory::push(&mut leaders, rank)?;
                    let close = by_earlier.with_key(position);
                    close.iter().for_each(|&pair| is_led[pairs.second[pair] as usize] = true);
                    checkpoint.spend(20 * close.len())?;
                }
            }
            Ok(leaders)
        })
    }

    fn nearest_leaders(&self, all: &[usize], run: &Run) -> Result<Vec<usize>> {
        let leaders = run.part(0.0..0.7, |run| self.leaders(all, run))?;
        let (mut followers, mut nearest) =
            (memory::collect(0..all.len())?, memory::collect(0..all.len())?);
        let mut skipped = leaders.iter().peekable();
        followers.retain(|rank| skipped.next_if_eq(&rank).is_none());
        if !followers.is_empty() {
            let found = run.part(0.7..1.0, |run| {
                let targets = self.matcher.prepare(self.take(&leaders)?, followers.len(), run)?;
                targets.nearest(&self.take(&followers)?, 1, None, run)
            })?;
            for (query, rank) in followers.into_iter().enumerate() {
                nearest[rank] =
                    row_of(&found, query).next().map_or(rank, |(leader, _)| leaders[leader]);
            }
        }
        Ok(nearest)
    }

    /// The first spelling of each one's component, by union-find.
    fn components(&self, all: &[usize], run: &Run) -> Result<Vec<usize>> {
        let mut parents = memory::collect(0..all.len())?;
        let mut unite = |pairs: &mut dyn Iterator<Item = [usize; 2]>| {
            run.alone(|checkpoint| {
                for pair in pairs {
                    let [first, second] = pair.map(|rank| root(&mut parents, rank));
                    parents[first.max(second)] = first.min(second);
                    checkpoint.spend(30)?;
                }
                Ok(())
            })
        };
        if self.is_crowded(all, run)? {
            let targets = self.matcher.prepare(self.take(all)?, all.len(), run)?;
            for batch in blocks(0..all.len(), (4 * PAIRS_TO_HOLD / all.len()).max(16)) {
                let share =
                    batch.start as f64 / all.len() as f64..batch.end as f64 / all.len() as f64;
                let queries = self.take(&all[batch.clone()])?;
                let found =
                    run.part(share, |run| targets.nearest(&queries, usize::MAX, None, run))?;
                let close =
                    |(query, rank)| row_of(&found, query).map(move |(other, _)| [rank, other]);
                unite(&mut batch.enumerate().flat_map(close))?;
            }
        } else {
            let pairs = self.matcher.pairs(self.take(all)?, run)?;
            unite(
                &mut pairs.first.iter().zip(&pairs.second).map(|(&a, &b)| [a as usize, b as usize]),
            )?;
        }
        // A parent ranks before its child, so it already points to the root.
        all.iter().for_each(|&rank| parents[rank] = parents[parents[rank]]);
        Ok(parents)
    }

    /// Each spelling that is still free, in order of rank, takes all the free ones that it reaches.
    fn directional(&self, all: &[usize], run: &Run) -> Result<Vec<usize>> {
        const FREE: usize = usize::MAX;
        let pairs = self.matcher.pairs(self.take(all)?, run)?;
        run.alone(|checkpoint| {
            let forward = (Grouping::of(&pairs.first, all.len(), checkpoint)?, &pairs.second);
            let backward = (Grouping::of(&pairs.second, all.len(), checkpoint)?, &pairs.first);
            let (mut leaders, mut reached) =
                (memory::filled(FREE, all.len())?, memory::with_capacity(all.len())?);
            for &leader in all {
                if leaders[leader] == FREE {
                    leaders[leader] = leader;
                    reached.push(leader);
                }
                while let Some(rank) = reached.pop() {
                    for (grouping, others) in [&forward, &backward] {
                        checkpoint.spend(30 * (1 + grouping.span(rank).len()))?;
                        for other in
                            grouping.with_key(rank).iter().map(|&pair| others[pair] as usize)
                        {
                            if leaders[other] == FREE
                                && self.counts[rank] >= 2.0 * self.counts[other] - 1.0
                            {
                                leaders[other] = leader;
                                reached.push(other);
                            }
                        }
                    }
                }
            }
            Ok(leaders)
        })
    }
}

fn root(parents: &mut [usize], mut rank: usize) -> usize {
    while parents[rank] != rank {
        parents[rank] = parents[parents[rank]];
        rank = parents[rank];
    }
    rank
}
