//! The matrices of a criterion, their value on a subset, and their inverses.
//!
//! Cost: k³/6 multiplications for the value of k features, and three times that for an inverse.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::step::{LANES, add_products};

/// A feature is redundant if the others leave less than this share of its variance unexplained,
/// both within the classes and between them.
const REDUNDANT: f64 = 1e-9;

pub(super) fn padded(len: usize) -> usize {
    len.next_multiple_of(LANES)
}

fn pad(rows: &[f64], features: usize, filler: f64) -> Vec<f64> {
    let mut all = vec![filler; rows.len() / features * padded(features)];
    for (wide, row) in all.chunks_mut(padded(features)).zip(rows.chunks(features)) {
        wide[..features].copy_from_slice(row);
    }
    all
}

/// `log_weight` · ln det M + tr(GᵀM⁻¹G).
pub struct Term {
    pub(super) features: usize,
    /// Padded rows: those of M or, if there are fewer than features, of R where M is RᵀR.
    matrix: Arc<Vec<f64>>,
    /// The diagonal of M, which overrides that of `matrix`, and then each column of G. All padded.
    pub(super) state: Vec<f64>,
    pub(super) rank: usize,
    pub(super) log_weight: f64,
}

/// The Cholesky factor U of a term on some features, with U⁻ᵀG beside it.
struct Factor {
    rows: Vec<f64>,
    stride: usize,
    /// The places in the subset that have a row.
    places: Vec<usize>,
    value: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Value,
    /// Pass over the features that are redundant.
    Screen,
    /// Also find U⁻ᵀ, in the last columns.
    Invert,
}

impl Term {
    /// `matrix` and `gaps` are rows of as many values as `diagonal` has.
    pub fn new(matrix: &[f64], diagonal: &[f64], gaps: &[f64], log_weight: f64) -> Self {
        Self::around(Arc::new(pad(matrix, diagonal.len(), 0.0)), diagonal, gaps, log_weight)
    }

    /// Another term with the same matrix, which for wide data takes as long to copy as to search.
    pub fn sibling(&self, diagonal: &[f64], gaps: &[f64], log_weight: f64) -> Self {
        Self::around(self.matrix.clone(), diagonal, gaps, log_weight)
    }

    fn around(matrix: Arc<Vec<f64>>, diagonal: &[f64], gaps: &[f64], log_weight: f64) -> Self {
        let features = diagonal.len();
        let state = [pad(diagonal, features, 1.0), pad(gaps, features, 0.0)].concat();
        Self { features, matrix, state, rank: gaps.len() / features, log_weight }
    }

    /// An entry of M, which must be spelt out.
    pub(super) fn entry(&self, row: usize, column: usize) -> f64 {
        if row == column {
            self.state[row]
        } else {
            self.matrix[row * padded(self.features) + column]
        }
    }

    fn is_root(&self) -> bool {
        self.matrix.len() < self.features * padded(self.features)
    }

    /// The rough cost of `read_row`.
    pub(super) fn row_cycles(&self) -> usize {
        if self.is_root() { self.matrix.len() / 2 } else { self.features }
    }

    /// Writes a padded row of M. Its value on the diagonal is not to be used.
    #[inline(always)]
    pub(super) fn read_row<S: Simd>(&self, simd: S, feature: usize, row: &mut [f64]) {
        let stride = row.len();
        if self.is_root() {
            row.fill(0.0);
            add_products(simd, row, 1.0, (&self.matrix, stride), feature, 0);
        } else {
            row.copy_from_slice(&self.matrix[feature * stride..][..stride]);
        }
    }

    fn factor(
        &self,
        subset: &[usize],
        purpose: Purpose,
        checkpoint: &mut Checkpoint,
    ) -> Result<Factor> {
        dispatch!(simd::level(), simd => self.factor_with(simd, subset, purpose, checkpoint))
    }

    #[inline(always)]
    fn factor_with<S: Simd>(
        &self,
        simd: S,
        subset: &[usize],
        purpose: Purpose,
        checkpoint: &mut Checkpoint,
    ) -> Result<Factor> {
        let (size, width) = (subset.len(), padded(self.features));
        let (gaps, identity) = (size..size + self.rank, padded(size + self.rank));
        let stride = identity + if purpose == Purpose::Invert { padded(size) } else { 0 };
        let mut root = Vec::new();
        if self.is_root() {
            for row in self.matrix.chunks_exact(width) {
                root.extend(subset.iter().map(|&feature| row[feature]));
                root.resize(padded(root.len()), 0.0);
            }
        }
        let (mut rows, mut places) = (vec![0.0; size * stride], Vec::with_capacity(size));
        let mut value = 0.0;
        for (place, &feature) in subset.iter().enumerate() {
            let (done, rest) = rows.split_at_mut(places.len() * stride);
            let (row, first) = (&mut rest[..stride], place / LANES * LANES);
            if self.is_root() {
                let own = &mut row[first..padded(size)];
                own.fill(0.0);
                add_products(simd, own, 1.0, (&root, padded(size)), place, first);
            } else {
                let whole = &self.matrix[feature * width..][..width];
                for (entry, &other) in row[place..].iter_mut().zip(&subset[place..]) {
                    *entry = whole[other];
                }
            }
            row[place] = self.state[feature];
            for (gap, entry) in row[gaps.clone()].iter_mut().enumerate() {
                *entry = self.state[(gap + 1) * width + feature];
            }
            let mut end = identity;
            if purpose == Purpose::Invert {
                row[identity + place] = 1.0;
                end += padded(place + 1);
            }
            add_products(simd, &mut row[first..end], -1.0, (done, stride), place, first);
            checkpoint.spend((done.len() + root.len()) / 4 + 50)?;

            let pivot = row[place];
            let squares: f64 = row[gaps.clone()].iter().map(|gap| gap * gap).sum();
            let least = REDUNDANT * self.state[feature];
            if purpose == Purpose::Screen && pivot <= least {
                if squares > least {
                    // It separates the classes where they do not vary, so it stays, with a row that
                    // explains nothing.
                    row.fill(0.0);
                    places.push(place);
                }
                continue;
            }
            value += squares / pivot;
            if self.log_weight != 0.0 {
                value += self.log_weight * pivot.ln();
            }
            let scale = pivot.sqrt().recip();
            row[..place].fill(0.0);
            row[first..end].iter_mut().for_each(|entry| *entry *= scale);
            places.push(place);
        }
        Ok(Factor { rows, stride, places, value })
    }

    /// The subset, less each feature that is a linear function of those before it.
    pub(super) fn without_redundant(
        &self,
        subset: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<usize>> {
        let places = self.factor(subset, Purpose::Screen, checkpoint)?.places;
        Ok(places.into_iter().map(|place| subset[place]).collect())
    }

    /// The term of M⁻¹ and M⁻¹G on a subset, and the value of the subset.
    fn inverse(&self, subset: &[usize], checkpoint: &mut Checkpoint) -> Result<(Self, f64)> {
        let Factor { rows, stride, value, .. } =
            self.factor(subset, Purpose::Invert, checkpoint)?;
        let (features, width) = (subset.len(), padded(subset.len()));
        let (mut matrix, identity) = (vec![0.0; features * width], stride - width);
        let mut state = vec![0.0; (self.rank + 1) * width];
        state[..width].fill(1.0);
        for (place, row) in matrix.chunks_exact_mut(width).enumerate() {
            // U⁻ᵀ is lower triangular.
            let below = (&rows[place * stride..], stride);
            dispatch!(simd::level(), simd => add_products(simd, row, 1.0, below, identity + place, identity));
            state[place] = row[place];
            checkpoint.spend(features * width / 8)?;
        }
        for (column, row) in (features..).zip(state[width..].chunks_exact_mut(width)) {
            dispatch!(simd::level(), simd => add_products(simd, row, 1.0, (&rows, stride), column, identity));
            checkpoint.spend(features * width / 4)?;
        }
        Ok((Self { features, matrix: Arc::new(matrix), state, ..*self }, value))
    }
}

/// A sum of terms, and a constant for each feature.
pub struct Model {
    pub(super) terms: Vec<Term>,
    pub(super) per_feature: f64,
    /// The value before any elimination.
    pub(super) base: f64,
    /// 1 if to eliminate a feature is to add it, and -1 if it is to drop it.
    pub(super) sign: f64,
}

impl Model {
    pub fn new(terms: Vec<Term>, per_feature: f64) -> Self {
        Self { terms, per_feature, base: 0.0, sign: 1.0 }
    }

    pub(crate) fn features(&self) -> usize {
        self.terms[0].features
    }

    /// How many numbers the states of the terms hold for each feature.
    pub(crate) fn state_rows(&self) -> usize {
        self.terms.iter().map(|term| term.rank + 1).sum()
    }

    /// How many numbers the states and matrices of `count` features hold.
    pub(crate) fn table_len(&self, count: usize) -> usize {
        (self.state_rows() + self.terms.len() * count) * count
    }

    pub(crate) fn value(&self, subset: &[usize], checkpoint: &mut Checkpoint) -> Result<f64> {
        self.terms.iter().try_fold(self.per_feature * subset.len() as f64, |sum, term| {
            Ok(sum + term.factor(subset, Purpose::Value, checkpoint)?.value)
        })
    }

    /// The model that starts from `subset` and drops features, which it numbers by their places.
    pub(super) fn inverse(&self, subset: &[usize], checkpoint: &mut Checkpoint) -> Result<Self> {
        let (mut terms, mut base) = (Vec::new(), self.per_feature * subset.len() as f64);
        for term in &self.terms {
            let (inverse, value) = term.inverse(subset, checkpoint)?;
            terms.push(inverse);
            base += value;
        }
        Ok(Self { terms, per_feature: -self.per_feature, base, sign: -1.0 })
    }
}
