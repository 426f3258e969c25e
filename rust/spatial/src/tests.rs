//! Searches against measuring every item, at each SIMD level, before and after changes and storage.

use patternkit_core::data::{Matrix, Values};
use patternkit_core::kernels::vector::Formula;
use patternkit_core::runtime::{Run, simd};
use patternkit_core::search::{Allowed, NO_MATCH, Scope};

use crate::{Error, Geometry, Index, Predicate};

const SIDE: f64 = 40.0;

/// Points on a grid, so that distances tie.
fn points(count: u64, seed: u64) -> Vec<f64> {
    let scrambled = |at: u64| (at + seed).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_pow(3) >> 33;
    (1..=2 * count).map(|at| scrambled(at) as f64 % SIDE).collect()
}

fn matrix(values: &[f64], columns: usize) -> Matrix<'_> {
    Matrix { values: Values::F64(values), rows: values.len() / columns, columns }
}

fn plane() -> Geometry {
    Geometry::new(Formula::Minkowski { order: 2.0, weights: None }, 2).unwrap()
}

fn assert_exact(index: &Index, period: f64) {
    let (run, queries, k) = (Run::inline(), points(30, 7777), 20);
    index.verify(&run).unwrap();
    let items = index.items(&run).unwrap();
    let radii: Vec<_> = (0..30).map(|query| f64::from(query) / 2.0).collect();
    let some = Allowed::Ids(items.ids.iter().copied().step_by(3).collect());
    let few = Allowed::Ids(items.ids.iter().copied().take(4).collect());
    for allowed in [None, Some(&some), Some(&few)] {
        let scope = Scope { radius: 12.0, radii: Some(&radii), allowed };
        let (mut distances, mut ids) = (vec![0.0; 30 * k], vec![0; 30 * k]);
        index.nearest(&matrix(&queries, 2), k, scope, &mut distances, &mut ids, &run).unwrap();
        let all = index.select(&matrix(&queries, 2), scope, None, &run).unwrap();
        let counts = index.count(&matrix(&queries, 2), scope, None, &run).unwrap();
        for (row, query) in queries.chunks(2).enumerate() {
            let gap = |a: f64, b: f64| (a - b).abs().min(period - (a - b).abs());
            let distance =
                |to: &[f64]| (gap(to[0], query[0]).powi(2) + gap(to[1], query[1]).powi(2)).sqrt();
            let mut near: Vec<_> = items.values.chunks(2).map(distance).zip(&items.ids).collect();
            near.retain(|&(distance, &id)| distance <= scope.radius_of(row) && scope.allows(id));
            near.sort_by(|a, b| a.partial_cmp(b).unwrap());
            let mut wanted: Vec<_> = near.iter().map(|(_, id)| **id).collect();
            assert_eq!(all.ids[all.indptr[row] as usize..all.indptr[row + 1] as usize], wanted);
            assert_eq!(counts[row], wanted.len() as i64);
            wanted.resize(k, NO_MATCH);
            assert_eq!(ids[row * k..][..k], wanted);
        }
    }
}

#[test]
fn every_simd_level_and_precision_is_exact() {
    let doubles = points(700, 0);
    let singles: Vec<_> = doubles.iter().map(|&value| value as f32).collect();
    for level in simd::available() {
        simd::force(level);
        for values in [Values::F64(&doubles), Values::F32(&singles)] {
            let (rows, run) = (Matrix { values, rows: 700, columns: 2 }, Run::inline());
            assert_exact(&Index::new(plane(), &rows, None, &run).unwrap(), f64::INFINITY);
            let torus = plane().periodic(vec![SIDE; 2]).unwrap();
            assert_exact(&Index::new(torus, &rows, None, &run).unwrap(), SIDE);
        }
    }
}

#[test]
fn a_tree_stays_exact_through_changes_and_storage() {
    let (run, first, more) = (Run::inline(), points(500, 0), points(200, 5000));
    let mut index = Index::new(plane(), &matrix(&first, 2), None, &run).unwrap();
    let wide: Vec<_> = (1..=200).map(|id| id << 40).collect();
    index.insert(&matrix(&more, 2), Some(&wide), &run).unwrap();
    index.delete(&Vec::from_iter(0..250), &run).unwrap();
    let mut index = Index::open(plane(), index.stored(&run).unwrap()).unwrap();
    assert_exact(&index, f64::INFINITY);
    index.update(&wide, &matrix(&first[..400], 2), &run).unwrap();
    assert_exact(&index, f64::INFINITY);
}

#[test]
fn box_matches_come_in_order_of_id_at_every_length() {
    let (run, values) = (Run::inline(), points(700, 0));
    let index = Index::new(plane(), &matrix(&values, 2), None, &run).unwrap();
    for side in (0..40).map(f64::from) {
        let (corners, within) = ([0.0, 0.0, side, side], Some(Predicate::Within));
        let found = index.select(&matrix(&corners, 4), 0.0.into(), within, &run).unwrap();
        let inside =
            (0..).zip(values.chunks(2)).filter(|(_, point)| point[0].max(point[1]) <= side);
        assert!(inside.map(|(id, _)| id).eq(found.ids));
    }
}

#[test]
fn pages_that_form_no_tree_are_refused() {
    let run = Run::inline();
    let index = Index::new(plane(), &matrix(&points(700, 0), 2), None, &run).unwrap();
    for link in [-1, 1, 1 << 20] {
        let mut stored = index.stored(&run).unwrap();
        stored.branches.links[0] = link;
        assert!(matches!(Index::open(plane(), stored), Err(Error::Damaged(_))));
    }
}
