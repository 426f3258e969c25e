//! Each kernel's pairs against its definition, and its lanes and filter against its pairs.

use std::collections::BTreeSet;

use super::*;
use crate::runtime::{Run, simd};
use crate::search::{self, Layout as Shape};

type Text = Vec<Symbol>;

/// Near copies of a few strings, of every length around the widths of the lanes.
fn texts(count: usize, seed: u64) -> Vec<Text> {
    let (mut shared, mut own) = (fastrand::Rng::with_seed(0), fastrand::Rng::with_seed(seed));
    let letters = [32, 97, 98, 99, 100, 97 + 256, 0x4e00];
    let stems = [0, 1, 3, 6, 9, 15, 31, 63, 127, 255]
        .map(|len| Text::from_iter((0..len).map(|_| letters[shared.usize(..7)])));
    let copies = (0..count).map(|number| {
        let mut text = stems[if number % 40 < 10 { number % 10 } else { number % 7 }].clone();
        for _ in 0..own.usize(..5) {
            let at = own.usize(..=text.len());
            match own.u8(..3) {
                0 if at + 1 < text.len() => text.swap(at, at + 1),
                1 if at < text.len() => _ = text.remove(at),
                _ => text.insert(at, letters[own.usize(..7)]),
            }
        }
        text
    });
    copies.collect()
}

fn packed(texts: &[Text]) -> Strings {
    let mut strings = Strings::default();
    texts.iter().for_each(|text| strings.push(text));
    strings
}

fn check<K: Kernel>(kernel: K, limits: [f64; 3], definition: impl Fn(&[Symbol], &[Symbol]) -> f64) {
    let (run, queries, targets) = (Run::inline(), texts(10, 1), texts(200, 2));
    let mut expected = Vec::new();
    for a in &queries {
        for (number, b) in targets.iter().enumerate() {
            let pair =
                |checkpoint: &mut Checkpoint| kernel.distance([a, b], f64::INFINITY, checkpoint);
            expected.push(run.alone(pair).unwrap());
            if number < 20 {
                assert!(
                    (expected[expected.len() - 1] - definition(a, b)).abs() < 1e-12,
                    "{a:?} {b:?}"
                );
            }
        }
    }
    let (queries, targets) = (&packed(&queries), &packed(&targets));
    let scan = LetterScan { kernel: &kernel, queries, targets, grouped: &Grouped::new(targets) };
    for limit in limits.into_iter().chain([f64::INFINITY]) {
        let mut found = vec![0.0; expected.len()];
        search::fill(&scan, Shape::Rows, limit, &mut found, &run).unwrap();
        let cut = expected.iter().map(|&cell| if cell <= limit { cell } else { f64::INFINITY });
        assert_eq!(found, Vec::from_iter(cut), "within {limit} on {}", simd::name());
        let close = expected.iter().filter(|&&cell| cell <= limit).count();
        assert_eq!(search::within(&scan, limit, &run).unwrap().ids.len(), close);
    }
}

/// The last row of the edit table, from a given first row.
fn last_row(a: &[Symbol], b: &[Symbol], top: usize, substitute: usize) -> Vec<usize> {
    a.iter().fold(Vec::from_iter((0..=b.len()).map(|j| j * top)), |above, &own| {
        let mut row = vec![above[0] + 1];
        for (j, &other) in b.iter().enumerate() {
            let diagonal = above[j] + substitute * usize::from(own != other);
            row.push(diagonal.min(row[j] + 1).min(above[j + 1] + 1));
        }
        row
    })
}

#[test]
fn jaro_and_winkler() {
    for prefix_weight in [0.0, 0.1, 0.25] {
        check(Jaro { prefix_weight }, [0.0, 0.1, 0.35], |a, b| {
            let reach = (a.len().max(b.len()) / 2).saturating_sub(1);
            let (mut taken, mut matched) = (BTreeSet::new(), Vec::new());
            for (i, &own) in a.iter().enumerate() {
                let fits =
                    |j: &usize| b[*j] == own && i.abs_diff(*j) <= reach && !taken.contains(j);
                if let Some(j) = (0..b.len()).find(fits) {
                    taken.insert(j);
                    matched.push(own);
                }
            }
            if matched.is_empty() {
                return f64::from(a != b);
            }
            let swaps = taken.iter().zip(&matched).filter(|&(&j, &own)| b[j] != own).count() / 2;
            let m = matched.len() as f64;
            let jaro = (m / a.len() as f64 + m / b.len() as f64 + (m - swaps as f64) / m) / 3.0;
            let prefix = (1..=4).filter(|&n| n <= a.len() && b.starts_with(&a[..n])).count();
            (1.0 - jaro) * (1.0 - f64::from(jaro > 0.7 + 1e-12) * prefix as f64 * prefix_weight)
        });
    }
}

#[test]
fn token_set() {
    check(TokenSet, [0.0, 0.1, 0.4], |a, b| {
        let [a, b] = [a, b].map(|text| BTreeSet::from_iter(crate::kernels::words::words(text)));
        let shared = Vec::from_iter(a.intersection(&b).copied());
        let with_rest = |own: &BTreeSet<_>, other| {
            Vec::from_iter(shared.iter().chain(own.difference(other)).copied()).join(&32)
        };
        let (first, second, shared) = (with_rest(&a, &b), with_rest(&b, &a), shared.join(&32));
        let ratio =
            |a: &Text, b: &Text| last_row(a, b, 1, 2)[b.len()] as f64 / (a.len() + b.len()) as f64;
        if a.is_empty() || b.is_empty() {
            return 1.0;
        }
        ratio(&first, &second).min(ratio(&shared, &first)).min(ratio(&shared, &second))
    });
}

#[test]
fn partial() {
    check(Partial, [0.0, 0.1, 0.4], |a, b| {
        let one_way = |a: &[Symbol], b: &[Symbol]| match a.len() {
            0 => f64::from(!b.is_empty()),
            len if len > b.len() => 1.0,
            len => last_row(a, b, 0, 1).into_iter().fold(len, usize::min) as f64 / len as f64,
        };
        one_way(a, b).min(one_way(b, a))
    });
}

#[test]
fn hamming() {
    check(Hamming(EditScale { is_normalized: false }), [0.0, 2.0, 20.0], |a, b| {
        (0..a.len().max(b.len())).filter(|&at| a.get(at) != b.get(at)).count() as f64
    });
}

#[test]
fn damerau() {
    let edits = |a: &[Symbol], b: &[Symbol]| {
        let mut table = Vec::from_iter((0..=a.len()).map(|i| Vec::from_iter(i..=i + b.len())));
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            let mut cell = (table[i][j] + usize::from(a[i] != b[j]))
                .min(table[i][j + 1].min(table[i + 1][j]) + 1);
            let earlier = |text: &[Symbol], symbol| text.iter().rposition(|&own| own == symbol);
            if let (Some(k), Some(l)) = (earlier(&a[..i], b[j]), earlier(&b[..j], a[i])) {
                cell = cell.min(table[k][l] + (i - k) + (j - l) - 1);
            }
            table[i + 1][j + 1] = cell;
        }
        table[a.len()][b.len()] as f64
    };
    check(Damerau::new(EditScale { is_normalized: false }), [1.0, 2.0, 5.0], edits);
    check(Damerau::new(EditScale { is_normalized: true }), [0.0, 0.2, 0.5], |a, b| {
        edits(a, b) / a.len().max(b.len()).max(1) as f64
    });
}
