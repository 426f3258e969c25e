//! Each dense kernel, forced, against the reference; and each error bound against the truth.

use std::sync::Mutex;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::dots::Dots;
use super::embedding::{Embedded, Form};
use super::estimate::Estimator;
use super::exact::Exact;
use super::filter::Filter;
use super::panel::LANES;
use super::product::Crossed;
use super::sketch::{Precision, SKETCH_LANES, Sketch};
use super::{Buffers, Formula, Space, Vectors, power, rescale};
use crate::data::{Matrix, Values};
use crate::error::Result;
use crate::kernels::{Sink, scattered_blocks};
use crate::runtime::{Checkpoint, Run, simd};

const QUERIES: usize = 16;
const TARGETS: usize = 96;
const FEATURES: usize = 70;

/// Seeded values from −1 to 1.
pub fn uniform(seed: u64, count: usize) -> Vec<f64> {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    };
    (0..count).map(|_| next()).collect()
}

pub fn at_each_level(test: impl Fn()) {
    // The level belongs to the whole process.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    for level in simd::available().into_iter().rev() {
        simd::force(level);
        test();
    }
}

/// Keeps the last distance of each pair. As a search, it never lowers its limit.
struct Cells(Vec<f64>, Option<usize>);

impl Sink for Cells {
    fn limit(&self, _: usize) -> f64 {
        f64::INFINITY
    }

    fn keeps(&self) -> Option<usize> {
        self.1
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        self.0[query * TARGETS + target] = distance;
        Ok(())
    }
}

fn cells(
    keeps: Option<usize>,
    work: impl FnOnce(&mut Cells, &mut Checkpoint) -> Result<()>,
) -> Vec<f64> {
    let mut sink = Cells(vec![f64::NAN; QUERIES * TARGETS], keeps);
    Run::inline().alone(|checkpoint| work(&mut sink, checkpoint)).unwrap();
    sink.0
}

/// Runs `test` on a scan and its reference distances, for each metric and shape of data.
fn each_case(test: impl Fn(&Vectors, &[f64])) {
    let shapes: [fn(usize, f64) -> f64; 6] = [
        |_, value| value,
        |_, value| 288.0 + 3.0 * value,
        |at, value| if at % FEATURES == 0 { 1e7 * value.signum() } else { value },
        |at, _| (at % (5 * FEATURES) % 11) as f64,
        |at, value| if (at / FEATURES).is_multiple_of(3) { 0.0 } else { value * 1e-100 },
        |at, value| value * 10_f64.powi((at / FEATURES % 9) as i32),
    ];
    let weights = || Some(uniform(3, FEATURES).iter().map(|weight| weight.max(0.0)).collect());
    let metrics = || {
        [
            Formula::Minkowski { order: 2.0, weights: None },
            Formula::Minkowski { order: 2.7, weights: weights() },
            Formula::SquaredEuclidean { weights: weights() },
            Formula::Cosine { weights: None },
            Formula::Cosine { weights: weights() },
            Formula::Mahalanobis { factor: uniform(4, FEATURES * FEATURES) },
        ]
    };
    for (shape, metric) in shapes.into_iter().flat_map(|shape| metrics().map(|own| (shape, own))) {
        let noise = uniform(5, TARGETS * FEATURES).into_iter().enumerate();
        let values: Vec<_> = noise.map(|(at, value)| shape(at, value)).collect();
        let targets = Matrix { values: Values::F64(&values), rows: TARGETS, columns: FEATURES };
        let (space, mut buffers) = (&Space::new(metric, &targets), Buffers::default());
        let row = |row| &values[row * FEATURES..][..FEATURES];
        let reference: Vec<_> = (0..QUERIES * TARGETS)
            .map(|cell| space.distance(row(cell / TARGETS), row(cell % TARGETS), &mut buffers))
            .collect();
        let scan = Vectors { space, queries: Matrix { rows: QUERIES, ..targets }, targets };
        at_each_level(|| test(&scan, &reference));
    }
}

fn all_targets() -> Vec<std::ops::Range<usize>> {
    scattered_blocks(0..TARGETS, 32).collect()
}

#[test]
fn the_reference_agrees_with_one_pair_at_a_time() {
    each_case(|scan, reference| {
        let (metric, [mut x, mut y]) = (&scan.space.metric, [vec![], vec![]]);
        for (target, expected) in reference[TARGETS..][..TARGETS].iter().enumerate() {
            scan.queries.read(1..2, &mut x);
            scan.targets.read(target..target + 1, &mut y);
            let plain = rescale::distance(metric, metric.weights(), &mut x, &mut y);
            assert!((plain - expected).abs() <= 4e-10 * expected, "{plain} {expected}");
        }
    });
}

#[test]
fn exact_tiles_have_the_bits_of_the_reference() {
    each_case(|scan, reference| {
        if scan.space.has_exact_tiles() {
            let exact = Exact::new(scan, 0..QUERIES);
            let found =
                cells(None, |sink, at| scan.fill(exact, 0..QUERIES, all_targets(), sink, at));
            assert_eq!(found, reference);
        }
    });
}

#[test]
fn dot_products_stay_within_the_promised_error() {
    each_case(|scan, reference| {
        let Some(embedding) = &scan.space.embedding else { return };
        let dots = Dots::new(scan, embedding, 0..QUERIES, f64::INFINITY);
        let found = cells(None, |sink, at| scan.fill(dots, 0..QUERIES, all_targets(), sink, at));
        for (found, expected) in found.into_iter().zip(reference) {
            assert!((found - expected).abs() <= 1e-9 * expected, "{found} {expected}");
        }
    });
}

#[test]
fn the_filter_drops_none_of_the_nearest() {
    each_case(|scan, reference| {
        let Some(embedding) = &scan.space.embedding else { return };
        let has_estimate = scan.space.whitening.is_none();
        for precision in
            [Precision::Short].into_iter().chain(has_estimate.then_some(Precision::Byte))
        {
            for k in [1, 3, 20] {
                let found = cells(Some(k), |sink, at| {
                    let mut filter = Filter::new(scan, embedding, precision, k, 0..QUERIES, sink);
                    let left = filter.search(0..TARGETS, sink, at)?;
                    scan.fill(Exact::new(scan, 0..QUERIES), 0..QUERIES, left, sink, at)
                });
                for (found, all) in found.chunks(TARGETS).zip(reference.chunks(TARGETS)) {
                    for (found, distance) in found.iter().zip(all) {
                        let nearer = all.iter().filter(|&other| other < distance).count();
                        assert!(found == distance || found.is_nan() && nearer >= k);
                    }
                }
            }
        }
    });
}

/// The Euclidean distance between two embedded vectors.
fn embedded(form: Form, distance: f64) -> f64 {
    match form {
        Form::Length => distance,
        Form::Square => distance.sqrt(),
        Form::Cosine => (2.0 * distance).sqrt(),
    }
}

#[test]
fn rounding_moves_a_distance_by_no_more_than_the_errors_of_its_sketches() {
    each_case(|scan, reference| {
        let Some(embedding) = &scan.space.embedding else { return };
        for precision in [Precision::Byte, Precision::Short] {
            let [mut own, others] = [scan.queries, scan.targets].map(|matrix| {
                let mut sketch = Sketch::new(precision);
                sketch.draw(embedding, &matrix, 0..matrix.rows, &mut Embedded::default());
                sketch
            });
            own.make_unsigned();
            let sums = &mut [[0; SKETCH_LANES]; QUERIES * TARGETS / SKETCH_LANES];
            precision.multiply(Crossed {
                own: &own.panels,
                rows: QUERIES,
                others: &others.panels,
                sums,
            });
            for (cell, (&dot, &distance)) in sums.as_flattened().iter().zip(reference).enumerate() {
                let (query, target) = (cell / TARGETS, cell % TARGETS);
                let (a, b, lane) = (
                    own.roundings[0],
                    others.roundings[target / SKETCH_LANES],
                    target % SKETCH_LANES,
                );
                let squares = f64::from(a.squares[query] + b.squares[lane]);
                let square =
                    squares - 2.0 * f64::from(dot) * f64::from(a.steps[query] * b.steps[lane]);
                let truth = embedded(embedding.form, distance) / embedding.typical_size;
                let error = f64::from(a.errors[query] + b.errors[lane]) * 1.000001;
                assert!((square - 1e-6 * squares).max(0.0).sqrt() - error <= truth);
                assert!((square + 1e-6 * squares).sqrt() + error >= truth);
            }
        }
    });
}

#[test]
fn an_estimate_brackets_the_distance() {
    each_case(|scan, reference| {
        let embedding = scan.space.embedding.as_ref().filter(|_| scan.space.whitening.is_none());
        let Some(embedding) = embedding else { return };
        let mut estimator = Estimator::new(scan, embedding.form);
        estimator.set_query(1);
        for (target, &distance) in reference[TARGETS..][..TARGETS].iter().enumerate() {
            let [lower, upper] = estimator.bounds(target, target).unwrap_or([0.0, f64::INFINITY]);
            assert!((lower..=upper).contains(&embedded(embedding.form, distance)));
        }
    });
}

#[test]
fn a_power_is_within_its_stated_error() {
    at_each_level(|| {
        for exponents in uniform(6, 800).as_chunks::<LANES>().0 {
            let xs = exponents.map(|exponent| (80.0 * exponent).exp());
            for order in [0.3, 2.7, 8.1] {
                let powers = dispatch!(simd::level(), simd => power::real(f64x8::load_array(simd, xs), order).to_array());
                for (x, power) in xs.into_iter().zip(powers) {
                    let allowed = 4.0 * f64::EPSILON * (1.0 + (order * x.ln()).abs());
                    assert!((power / x.powf(order) - 1.0).abs() <= allowed);
                }
            }
        }
    });
}

#[test]
fn a_sorting_network_selects_each_rank() {
    for features in [1, 2, 7, 16, 33] {
        let (x, zeros) = (uniform(7, features), vec![0.0; features]);
        let mut sizes: Vec<_> = x.iter().map(|value| value.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        for (rank, size) in sizes.into_iter().enumerate() {
            let space = Space::without_targets(Formula::KMedian { rank }, features);
            assert_eq!(space.distance(&x, &zeros, &mut Buffers::default()), size);
        }
    }
}

#[test]
fn scattered_blocks_cover_a_range_once() {
    for end in 5..80 {
        let mut rows: Vec<_> = scattered_blocks(5..end, 3).flatten().collect();
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(5..end));
    }
}
