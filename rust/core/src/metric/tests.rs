//! Every vector metric of the registry, in every form that it reads, against its own definition.

use super::registry::METRICS;
use super::{Binding, Kind, Metric, OwnedPatterns, Params, Patterns, Purpose};
use crate::data::{BitRows, SparseRows};
use crate::kernels::Scan;
use crate::kernels::vector::tests::{at_each_level, uniform};
use crate::runtime::Run;
use crate::search::{Layout, fill};

const ROWS: usize = 41;
const FEATURES: usize = 37;

/// Values from 0 to 1, half of them 0.
fn forms(metric: &dyn Metric) -> Vec<OwnedPatterns> {
    let values = Vec::from_iter(uniform(1, ROWS * FEATURES).iter().map(|value| value.max(0.0)));
    let mut sparse =
        SparseRows { starts: vec![0], indices: vec![], values: vec![], columns: FEATURES };
    let mut bits = BitRows { bytes: vec![0; ROWS * FEATURES.div_ceil(8)], columns: FEATURES };
    for (row, bytes) in values.chunks(FEATURES).zip(bits.bytes.chunks_mut(FEATURES.div_ceil(8))) {
        for (at, &value) in row.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
            sparse.indices.push(at as u32);
            sparse.values.push(value);
            bytes[at / 8] |= 0x80 >> (at % 8);
        }
        sparse.starts.push(sparse.values.len());
    }
    let capabilities = metric.capabilities();
    let mut forms = vec![OwnedPatterns::Vectors { values, columns: FEATURES }];
    forms.extend(capabilities.reads_sparse.then_some(OwnedPatterns::Sparse(sparse)));
    forms.extend(capabilities.reads_bits.then_some(OwnedPatterns::Bits(bits)));
    forms
}

fn matrix(scan: &dyn Scan) -> Vec<f64> {
    let mut cells = vec![0.0; ROWS * ROWS];
    fill(scan, Layout::Rows, f64::INFINITY, &mut cells, &Run::inline()).unwrap();
    cells
}

fn assert_scan_is_definition(name: &str, metric: &dyn Metric, patterns: Patterns) {
    let run = &Run::inline();
    let transformed = metric.transform(patterns, run).unwrap();
    let compared = transformed.as_ref().map_or(patterns, OwnedPatterns::view);
    let defined = matrix(&*metric.pair_by_pair(compared, compared));
    for purpose in [Purpose::Matrix, Purpose::SmallMatrix] {
        let binding = Binding::new(metric, patterns, purpose, run).unwrap();
        let found = binding.drive(metric, None, patterns, run, |scan| Ok(matrix(scan))).unwrap();
        for (found, defined) in found.into_iter().zip(&defined) {
            assert!((found - defined).abs() <= 1e-9 * defined + 1e-15, "{name}: {found} {defined}");
        }
    }
}

#[test]
fn every_kernel_gives_the_distance_that_its_metric_defines() {
    let weights = Vec::from_iter(uniform(2, FEATURES).iter().map(|weight| weight.max(0.0)));
    for definition in METRICS.iter().filter(|own| matches!(own.kind, Kind::Vectors | Kind::Tables))
    {
        let weighted = definition
            .parameters
            .contains(&"w")
            .then(|| Params::default().with("w", weights.clone()));
        for mut params in [Params::default()].into_iter().chain(weighted) {
            let unlearnt = definition.with(&params, false).unwrap();
            if let Some(learner) = unlearnt.learner() {
                let dense = &forms(&*unlearnt)[0];
                let [first, second] = [0..9, 9..ROWS].map(|rows| {
                    let summary = learner.summarise(dense.view(), rows, &Run::inline()).unwrap();
                    summary.with("is_categorical", weights.clone())
                });
                let learnt = learner
                    .learn(learner.merge(first, second).unwrap(), "X", &Run::inline())
                    .unwrap();
                params = params.updated(&learnt);
            }
            let metric = &*definition.with(&params, true).unwrap();
            for form in forms(metric) {
                at_each_level(|| {
                    assert_scan_is_definition(definition.names[0], metric, form.view())
                });
            }
        }
    }
}

#[test]
fn no_two_metrics_of_one_kind_share_a_name() {
    let mut names = Vec::from_iter(
        METRICS
            .iter()
            .flat_map(|metric| metric.names.iter().map(|name| (metric.kind.name(), name))),
    );
    names.sort_unstable();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]));
}
