//! Each kernel, chosen by the shape of its input, against the plain recurrence at every SIMD level.

use fastrand::Rng;

use super::testing::{mutated, naive_cost, random_string};
use super::*;
use crate::data::Symbol;

/// Three weights and a cost of transposition: one for each form of the sliced cell, and others.
const COSTS: [([f64; 3], Option<f64>); 6] = [
    ([1.0, 1.0, 1.0], None),
    ([1.0, 1.0, 1.0], Some(1.0)),
    ([1.0, 1.0, 2.0], None),
    ([1.0, 2.0, 2.0], None),
    ([3.0, 1.0, 2.0], None),
    ([5.0, 2.0, 4.0], Some(3.0)),
];

/// Keeps the last value put for each pair, as a matrix or as a search.
struct Cells {
    values: Vec<Vec<f64>>,
    limit: f64,
    keeps: Option<usize>,
}

impl Sink for Cells {
    fn limit(&self, _: usize) -> f64 {
        self.limit
    }

    fn keeps(&self) -> Option<usize> {
        self.keeps
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        self.values[query][target] = distance;
        Ok(())
    }
}

/// Measures two queries against `count` strings, of which every eighth is close to a query.
fn check(count: usize, len: usize, letters: Symbol, limits: &[f64]) {
    let rng = &mut Rng::with_seed(len as u64);
    let originals = [len, len + len / 4].map(|len| random_string(rng, len, letters));
    let others = Vec::from_iter((0..count).map(|number| match number % 8 {
        0 => mutated(rng, &originals[number / 8 % 2], number / 8 % 5, letters),
        _ => random_string(rng, len / 2 + number * 7 % (len + 1), letters),
    }));
    let [queries, targets] = &[&originals[..], &others].map(|all| {
        let mut strings = Strings::default();
        all.iter().for_each(|symbols| strings.push(symbols));
        strings
    });
    for (weights, transpose) in COSTS {
        let costs = &Costs::new(weights, transpose, Substitutions::default(), false);
        let row = |a| Vec::from_iter(others.iter().map(|b| naive_cost(a, b, weights, transpose)));
        let expected = [row(&originals[0]), row(&originals[1])];
        for level in simd::available() {
            simd::force(level);
            let edit = Edit { queries, targets, packed: &Packed::on_demand(targets, 1), costs };
            for (&limit, keeps) in
                limits.iter().flat_map(|limit| [(limit, None), (limit, Some(usize::MAX))])
            {
                let mut cells = Cells { values: vec![vec![f64::INFINITY; count]; 2], limit, keeps };
                let tile = Tile { queries: 0..2, targets: 0..count };
                Run::inline()
                    .alone(|checkpoint| edit.measure(tile, &mut cells, checkpoint))
                    .unwrap();
                for (&found, &expected) in
                    cells.values.iter().flatten().zip(expected.iter().flatten())
                {
                    assert!(
                        found == expected || found.min(expected) > limit,
                        "{found} for {expected} within {limit}, by {weights:?} at {level}"
                    );
                }
            }
        }
    }
}

#[test]
fn few_targets_in_lanes_or_in_batches() {
    for len in [0, 1, 15, 17, 50] {
        check(20, len, 4, &[2.0, f64::INFINITY]);
        check(20, len, 300, &[2.0, f64::INFINITY]);
    }
}

#[test]
fn sliced_groups() {
    check(600, 9, 26, &[0.0, 3.0, f64::INFINITY]);
    check(140, 40, 300, &[f64::INFINITY]);
}

#[test]
fn survivors_of_the_gram_filter() {
    check(200, 48, 26, &[1.0, 6.0]);
    check(40, 150, 4, &[3.0, 12.0]);
}

#[test]
fn long_pairs_along_diagonals_and_in_strips() {
    check(2, 600, 4, &[3.0, 100.0, f64::INFINITY]);
}

#[test]
fn a_narrow_band_at_each_limit() {
    let rng = &mut Rng::with_seed(0);
    for edits in 0..90 {
        let a = random_string(rng, 60 + 2 * edits, 2 + edits as Symbol % 3);
        let b = mutated(rng, &a, edits, 3);
        let (rows, columns) = if a.len() < b.len() { (&b, &a) } else { (&a, &b) };
        for transpose in [None, Some(1.0)] {
            let count = naive_cost(&a, &b, [1.0; 3], transpose) as usize;
            for limit in 0..=narrow::MAX_NARROW_LIMIT {
                let found = dispatch!(simd::level(), simd => narrow::count_narrow(simd, rows, columns, limit, transpose.is_some()));
                assert_eq!(found, (count <= limit).then_some(count));
            }
        }
    }
}

#[test]
fn row_by_row_on_both_sides_of_a_vector() {
    let (rng, count) = (&mut Rng::with_seed(0), 250);
    let (mut queries, mut targets, mut pairs) =
        (Strings::default(), Strings::default(), Vec::new());
    for row in 0..count {
        let letters = if row % 7 == 0 { 300 } else { 3 };
        let a = random_string(rng, row % 41, letters);
        let b = if row % 2 == 0 { mutated(rng, &a, 4, 3) } else { random_string(rng, row % 35, 3) };
        queries.push(&a);
        targets.push(&b);
        pairs.push((a, b));
    }
    for transpose in [None, Some(1.0)] {
        let costs = &Costs::new([1.0; 3], transpose, Substitutions::default(), false);
        let edit = Edit { queries: &queries, targets: &targets, packed: &Packed::none(), costs };
        for level in simd::available() {
            simd::force(level);
            let mut cells =
                Cells { values: vec![vec![-1.0; count]; count], limit: f64::INFINITY, keeps: None };
            Run::inline()
                .alone(|checkpoint| edit.paired(0..count, &mut cells, checkpoint))
                .unwrap();
            for (row, (a, b)) in pairs.iter().enumerate() {
                assert_eq!(cells.values[row][row], naive_cost(a, b, [1.0; 3], transpose));
            }
        }
    }
}

#[test]
fn one_pair_of_any_shape_under_each_limit() {
    let (rng, mut meter) = (&mut Rng::with_seed(0), PairMeter::default());
    for len in (0..40).chain([63, 65, 130, 700]) {
        let a = random_string(rng, len, 3);
        for b in [random_string(rng, len * 5 % 97, 3), mutated(rng, &a, 1 + len / 9, 3)] {
            for (weights, transpose) in COSTS {
                let costs = &Costs::new(weights, transpose, Substitutions::default(), false);
                let expected = naive_cost(&a, &b, weights, transpose);
                for limit in [(expected - 1.0).max(0.0), expected, f64::INFINITY] {
                    let found = Run::inline()
                        .alone(|checkpoint| meter.distance(costs, &a, &b, limit, checkpoint))
                        .unwrap();
                    assert!(found == expected || found.min(expected) > limit);
                }
            }
        }
    }
}
