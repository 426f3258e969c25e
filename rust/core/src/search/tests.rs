//! Each driver against sorting everything, on a table of distances that is full of ties.

use std::ops::Range;

use super::ids::{IdError, admit, require_held};
use super::*;
use crate::error::{Error, Result};
use crate::kernels::{Plan, Scan, Sink, Tile};
use crate::runtime::{Checkpoint, Run};

const QUERIES: usize = 40;
const TARGETS: usize = 300;

fn scrambled(seed: usize) -> usize {
    ((seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_pow(3) >> 33) as usize
}

fn threaded() -> Run<'static> {
    Run::new(Some(3), &|_| true)
}

fn row(query: usize, targets: Range<usize>) -> Vec<Match> {
    let distance = |id| (id / 100 * 20 + scrambled(query * TARGETS + id) % 20) as f64;
    let mut matches: Vec<_> = targets.map(|id| Match { distance: distance(id), id }).collect();
    matches.sort_by(|a, b| (a.distance, a.id).partial_cmp(&(b.distance, b.id)).unwrap());
    matches
}

/// Reports as little as the contract of a sink lets it.
struct Frugal;

impl Scan for Frugal {
    fn plan(&self) -> Plan {
        Plan { queries: QUERIES, targets: TARGETS, block: 10, chunk: 16, pair_cycles: 1e3 }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, _: &mut Checkpoint) -> Result<()> {
        for query in tile.queries {
            for found in row(query, tile.targets.clone()).iter().take(sink.keeps().unwrap()) {
                sink.put_one(query, found.id, found.distance)?;
            }
        }
        Ok(())
    }

    fn paired(&self, _: Range<usize>, _: &mut dyn Sink, _: &mut Checkpoint) -> Result<()> {
        unreachable!()
    }
}

#[test]
fn searches_keep_to_each_radius_and_to_the_allowed_ids() {
    let radii: Vec<_> = (0..QUERIES).map(|query| 2.0 * query as f64).collect();
    let nearly_all = Allowed::Ids((0..TARGETS as i64).filter(|id| id % 7 > 0).collect());
    let only_far = Allowed::Ids((200..250).collect());
    for allowed in [None, Some(&nearly_all), Some(&only_far)] {
        for run in [Run::inline(), threaded()] {
            let (scope, k) = (Scope { radius: 70.0, radii: Some(&radii), allowed }, 3);
            let (mut distances, mut ids) = (vec![0.0; QUERIES * k], vec![0; QUERIES * k]);
            nearest(&Frugal, k, scope, &mut distances, &mut ids, &run).unwrap();
            let all = within(&Frugal, scope, &run).unwrap();
            let counts = count(&Frugal, scope, &run).unwrap();
            for query in 0..QUERIES {
                let near = row(query, 0..TARGETS).into_iter();
                let near = near.filter(|found| found.distance <= radii[query].min(70.0));
                let mut wanted: Vec<_> = near.map(|found| found.id as i64).collect();
                wanted.retain(|&id| scope.allows(id));
                let span = all.indptr[query] as usize..all.indptr[query + 1] as usize;
                assert_eq!(all.ids[span], wanted);
                assert_eq!(counts[query], wanted.len() as i64);
                wanted.resize(k, NO_MATCH);
                assert_eq!(ids[query * k..][..k], wanted);
            }
        }
    }
}

#[test]
fn pairs_are_ordered_whatever_their_spread() {
    let spreads: [fn(usize) -> f64; 4] = [
        |seed| scrambled(seed) as f64 / 7.0,
        |seed| (scrambled(seed) % 3) as f64 - 1.0,
        |seed| 2.0_f64.powi((scrambled(seed) % 2000) as i32 - 1000),
        |_| 0.0,
    ];
    for (distance, len) in spreads.into_iter().flat_map(|f| [0, 1, 30, 40_000].map(|len| (f, len)))
    {
        let triple = |seed| (distance(seed), (scrambled(seed + 9) as i64 % 50) << 40, seed as i64);
        let mut wanted: Vec<_> = (0..len).map(triple).collect();
        let list =
            |part: &[(f64, i64, i64)]| part.iter().map(|&(d, a, b)| Pair::new(d, a, b)).collect();
        let found = Pairs::ordered(wanted.chunks(7000).map(list).collect(), &threaded()).unwrap();
        wanted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let found = (0..len).map(|at| (found.distances[at], found.first[at], found.second[at]));
        assert!(found.eq(wanted));
    }
}

#[test]
fn merging_ranks_ties_by_id_and_keeps_empty_rows() {
    let triples = (&[2, 0, 2, 2][..], &[9, 4, 1, 5][..], &[1.0, 3.0, 1.0, 0.5][..]);
    let found = ranked(triples, 4, 2, &Run::inline()).unwrap();
    assert_eq!((found.indptr, found.ids), (vec![0, 1, 1, 3, 3], vec![4, 5, 1]));
}

#[test]
fn an_item_is_dropped_from_its_own_neighbours() {
    let (mut distances, mut ids) = ([0.0, 1.0, 2.0, 0.0, 0.0, 0.0], [0, 5, 6, 1, 2, 3]);
    drop_own(&[0, 7], 2, &mut distances, &mut ids);
    assert_eq!((&distances[..4], &ids[..4]), (&[1.0, 2.0, 0.0, 0.0][..], &[5, 6, 1, 2][..]));
}

#[test]
fn a_long_list_is_sorted_in_steps() {
    let mut items: Vec<_> = (0..order::UNINTERRUPTED + 5).map(scrambled).collect();
    Run::inline().alone(|checkpoint| sort_in_steps(&mut items, checkpoint)).unwrap();
    assert!(items.is_sorted());
}

#[test]
fn ids_follow_their_rules() {
    let run = Run::inline();
    let holds_4 = |ids: &[i64]| Ok(ids.contains(&4).then_some(4));
    let add = |ids: Option<&[i64]>, next_id| admit(ids, 2, next_id, holds_4, &run);
    assert_eq!(
        [add(None, 5), add(Some(&[9, 1]), 5), add(Some(&[0, 1]), 5)],
        [Ok(7), Ok(10), Ok(5)]
    );
    for (outcome, error) in [
        (add(None, NO_MATCH - 1), IdError::Exhausted),
        (add(Some(&[1, 4]), 5), IdError::Taken(4)),
        (add(Some(&[1, 1]), 5), IdError::Repeated(1)),
        (add(Some(&[1, NO_MATCH]), 5), IdError::OutOfRange(NO_MATCH)),
        (add(Some(&[1]), 5), IdError::Count { ids: 1, items: 2 }),
        (require_held(&[3], 1, Some(3), &run).map(|()| 0), IdError::Unknown(3)),
    ] {
        assert_eq!(outcome, Err(Error::Id(error)));
    }
}
