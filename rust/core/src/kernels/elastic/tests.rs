//! Forces each kernel and each bound, for each recurrence, against the table written out in full.

use super::bounds::Bounds;
use super::group::Group;
use super::prune::{Pruner, Terms};
use super::recurrence::Border;
use super::summary::{length_class, shortlist};
use super::tiles::{Block, Tiles};
use super::wavefront::Wavefront;
use super::*;
use crate::data::{Matrix, Series, Values};
use crate::kernels::vector::tests::at_each_level;
use crate::metric::{erp::Erp, lcss::Lcss, msm::Msm, twe::Twe};
use crate::runtime::{Checkpoint, Run, simd};

const BANDS: [Band; 6] = [
    Band::Steps(0),
    Band::Steps(2),
    Band::Steps(4),
    Band::Steps(13),
    Band::Fraction(0.3),
    Band::NONE,
];

/// A random walk in halves, so that sums are exact and ties are common.
fn walk(seed: usize, values: usize) -> Vec<f64> {
    let (mut state, mut level) = (seed as u64 * 0x9E37_79B9 + 1, 0.0);
    let step = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        level = 0.5 * ((state >> 40) % 5) as f64 - 1.0 + if level > 3.0 { 0.0 } else { level };
        level
    };
    (0..values).map(step).collect()
}

fn each_distance(check: impl Fn(&Elastic, &mut Checkpoint)) {
    at_each_level(|| each_distance_at_this_level(&check));
}

fn each_distance_at_this_level(check: &impl Fn(&Elastic, &mut Checkpoint)) {
    let warpings = [(Cost::Squared, 0.0), (Cost::Squared, 0.5), (Cost::Absolute, 0.0)];
    for (channels, band) in [1, 2].into_iter().flat_map(|each| BANDS.map(|band| (each, band))) {
        let others = [
            Elastic::new(Msm { c: 0.5 }, band, channels),
            Elastic::new(Twe { shift_cost: 0.125, deletion_cost: 0.5 }, band, channels),
            Elastic::new(Erp { g: 0.5 }, band, channels),
            Elastic::new(Lcss { epsilon: 0.5 }, band, channels),
        ];
        let warped = warpings
            .map(|(cost, penalty)| Elastic::warping(Warping { cost, penalty }, band, channels));
        for elastic in warped.iter().chain(&others) {
            let outcome = Run::inline().alone(|checkpoint| {
                check(elastic, checkpoint);
                Ok(())
            });
            outcome.unwrap();
        }
    }
}

/// The last cell, from every cell in turn.
fn naive_sum(elastic: &Elastic, a: &[f64], b: &[f64]) -> f64 {
    let (channels, scoring) = (elastic.table_channels(), elastic.scoring());
    let of_table = |table: usize| {
        let (mut for_a, mut for_b) = (Vec::new(), Vec::new());
        let (a, b) = (elastic.part(a, table, &mut for_a), elastic.part(b, table, &mut for_b));
        let (height, width) = (a.len() / channels, b.len() / channels);
        let (left, top) = (scoring.border(a, channels), scoring.border(b, channels));
        let reach = elastic.band.reach(height, width);
        let mut row: Vec<_> =
            (0..=width).map(|j| if j == 0 { 0.0 } else { top.after(j) }).collect();
        for i in 0..height {
            let mut next = vec![f64::INFINITY; width + 1];
            next[0] = left.after(i + 1);
            for j in i.saturating_sub(reach.0)..width.min(i + reach.1 + 1) {
                let ways = elastic.kernel.arrivals([a, b], [i, j], [row[j], row[j + 1], next[j]]);
                let gaps = (0..channels).map(|at| a[i * channels + at] - b[j * channels + at]);
                let cost =
                    scoring.warping_cost().map_or(0.0, |cost| gaps.map(|gap| cost.of(gap)).sum());
                next[j + 1] = cost + ways.into_iter().fold(f64::INFINITY, f64::min);
            }
            row = next;
        }
        row[width]
    };
    (0..elastic.tables).map(of_table).sum()
}

fn naive(elastic: &Elastic, a: &[f64], b: &[f64]) -> f64 {
    let lens = [a, b].map(|series| series.len() / elastic.channels);
    elastic.scoring().distance(naive_sum(elastic, a, b), lens)
}

#[test]
fn strips_and_tiles_give_the_naive_table() {
    each_distance(|elastic, checkpoint| {
        for (seed, (height, width)) in
            [(1, 1), (1, 9), (7, 3), (70, 70), (45, 101)].into_iter().enumerate()
        {
            let (a, b) =
                (walk(seed, height * elastic.channels), walk(seed + 9, width * elastic.channels));
            let (pair, expected) =
                (Pair { rows: &a, columns: &b, elastic }, naive(elastic, &a, &b));
            assert_eq!(pair.distance(f64::INFINITY, checkpoint), Ok(expected));
            assert_eq!(pair.distance(expected, checkpoint), Ok(expected));
            if elastic.tables == 1 {
                let table = Wavefront::new(elastic, [&a, &b], f64::INFINITY).unwrap();
                let tiles = Tiles::new(&table, Block::whole(&table).unwrap(), 3, false).unwrap();
                tiles.fill(checkpoint).unwrap();
                assert_eq!(tiles.finish().0, naive_sum(elastic, &a, &b));
            }
        }
    });
}

#[test]
fn lanes_give_the_naive_table_with_any_limit() {
    each_distance(|elastic, checkpoint| {
        let channels = elastic.channels;
        for (height, lens) in
            [(1, [1; 5]), (37, [37; 5]), (35, [33, 34, 35, 36, 37]), (18, [2, 9, 18, 19, 40])]
        {
            let query = walk(height, height * channels);
            let targets: Vec<_> = (0..5).map(|lane| walk(lane, lens[lane] * channels)).collect();
            let expected: Vec<_> =
                targets.iter().map(|each| naive(elastic, &query, each)).collect();
            let (mut group, mut bounds) = (Group::new(elastic), Bounds::default());
            group.clear_columns(lens[4]);
            group.clear_rows(height);
            bounds.prepare(&query, channels, elastic.band, &(lens[0]..=lens[4])).unwrap();
            let mut terms: [Terms; 5] = Default::default();
            for (lane, columns) in targets.iter().enumerate() {
                group.set_column(lane, columns);
                group.set_row(lane, &query);
                let sum = naive_sum(elastic, &query, columns);
                let bound =
                    bounds.of(&Pair { rows: &query, columns, elastic }, sum, &mut terms[lane]);
                assert!(bound <= sum * MARGIN, "the bound {bound} passes the sum {sum}");
            }
            let mut pruner = Pruner::default();
            let lanes = terms.iter().zip(lens.map(|len| len as f64 - height as f64));
            let scoring = elastic.scoring();
            fearless_simd::dispatch!(simd::level(), simd => pruner.reset(simd, lanes, scoring, elastic.table_channels()));
            let shared: (&[f64], Border) = (&query, group.border_of(&query));
            for limit in expected.iter().copied().chain([f64::INFINITY]) {
                for (rows, prunes) in [(Some(shared), false), (Some(shared), true), (None, false)] {
                    let pruner = prunes.then_some(&mut pruner);
                    let found = group.measure(rows, limit, pruner, checkpoint).unwrap().distances;
                    for (found, &expected) in found.into_iter().zip(&expected) {
                        assert!(found == expected || found > limit && expected > limit);
                    }
                }
            }
        }
    });
}

#[test]
fn a_summary_bounds_the_sum_of_dtw() {
    each_distance(|elastic, _| {
        let Some(cost) = elastic.scoring().warping_cost() else { return };
        for (height, len) in [(40, 40), (50, 67), (90, 33)] {
            let (query, values) =
                (walk(1, height * elastic.channels), walk(2, len * elastic.channels));
            let steps =
                Matrix { values: Values::F64(&values), rows: len, columns: elastic.channels };
            let summaries =
                summarize(&Series { steps, offsets: &[0, len] }, &Run::inline()).unwrap();
            let (mut cascade, mut prospects) = (Cascade::new(elastic), Vec::new());
            cascade.query.clone_from(&query);
            let outlines = cascade.expect(length_class(len)..=len).unwrap();
            let sum = naive_sum(elastic, &query, &values);
            shortlist(&outlines, &summaries, &[0], cost, sum * MARGIN, &mut prospects);
            assert_eq!(prospects.len(), 1);
        }
    });
}

#[test]
fn an_open_table_gives_the_best_span_for_each_end() {
    let elastic = Elastic::warping(Warping { cost: Cost::Squared, penalty: 0.5 }, Band::NONE, 1);
    let (query, series) = (walk(1, 35), walk(2, 50));
    let mut table = OpenTable::new(&elastic, &query, true).unwrap();
    let extend = |piece| Run::inline().alone(|checkpoint| table.extend(piece, checkpoint)).unwrap();
    for (end, sum) in (1..).zip(series.chunks(21).flat_map(extend)) {
        let sums = (0..end).map(|start| naive_sum(&elastic, &query, &series[start..end]));
        assert_eq!(sum, sums.fold(f64::INFINITY, f64::min));
    }
}
