//! A stack of eliminations, which knows what each further one would give.
//!
//! Idea: only the diagonal and G are kept up to date. A row of M is brought up to date when its
//! feature is eliminated, from the rows of the earlier ones.
//! Cost: t·d for the t-th elimination among d features, and d for the values of all the next ones.

use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::model::{Model, padded};
use super::step::{Window, add_gains, add_products, eliminate};

#[derive(Clone, Default)]
struct Level {
    /// The states of all the terms.
    state: Vec<f64>,
    value: f64,
    /// The value after eliminating each feature. It is meaningless for those that already are.
    next_values: Vec<f64>,
}

#[derive(Clone)]
pub struct Chain {
    pub(super) model: Arc<Model>,
    pub(super) width: usize,
    eliminated: Vec<usize>,
    /// For each term, the rows of its Cholesky factor.
    factors: Vec<Vec<f64>>,
    levels: Vec<Level>,
    top: usize,
    squares: Vec<f64>,
}

impl Chain {
    pub fn new(model: Arc<Model>) -> Self {
        let width = padded(model.features());
        let state = model.terms.iter().flat_map(|term| &term.state).copied().collect();
        let mut chain = Self {
            factors: vec![Vec::new(); model.terms.len()],
            levels: vec![Level { state, value: model.base, next_values: vec![0.0; width] }],
            eliminated: Vec::new(),
            squares: vec![0.0; width],
            top: 0,
            width,
            model,
        };
        dispatch!(simd::level(), simd => chain.score_next_choices(simd));
        chain
    }

    pub fn eliminated(&self) -> &[usize] {
        &self.eliminated
    }

    pub fn value(&self) -> f64 {
        self.levels[self.top].value
    }

    pub fn next_values(&self) -> &[f64] {
        &self.levels[self.top].next_values
    }

    /// What is left of a feature's entry on the diagonal of the first matrix.
    #[inline]
    pub fn pivot(&self, feature: usize) -> f64 {
        self.state()[feature]
    }

    #[inline]
    pub(super) fn state(&self) -> &[f64] {
        &self.levels[self.top].state
    }

    pub fn push(&mut self, feature: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        if self.top + 1 == self.levels.len() {
            self.levels.push(self.levels[self.top].clone());
        }
        dispatch!(simd::level(), simd => self.advance(simd, feature));
        checkpoint.spend(self.row_cycles() + self.state().len())
    }

    pub fn pop(&mut self) {
        self.eliminated.pop();
        self.top -= 1;
    }

    /// Frees the states before this one, to which the chain then cannot return.
    pub fn settle(&mut self) {
        self.levels.swap(0, self.top);
        self.top = 0;
    }

    /// Makes `features` the eliminated ones, keeping the work on any that are in place.
    pub fn move_to(&mut self, features: &[usize], checkpoint: &mut Checkpoint) -> Result<()> {
        let shared = self.eliminated.iter().zip(features).take_while(|(a, b)| a == b).count();
        while self.eliminated.len() > shared {
            self.pop();
        }
        features[shared..].iter().try_for_each(|&feature| self.push(feature, checkpoint))
    }

    /// The rough cost of bringing one row of every term up to date.
    pub(super) fn row_cycles(&self) -> usize {
        let updates = self.eliminated.len() * self.width / 4;
        (self.model.terms[0].row_cycles() + updates) * self.model.terms.len()
    }

    /// Writes what is left of a row of one term's M.
    #[inline(always)]
    pub(super) fn read_row<S: Simd>(&self, simd: S, term: usize, feature: usize, row: &mut [f64]) {
        self.model.terms[term].read_row(simd, feature, row);
        let earlier = &self.factors[term][..self.eliminated.len() * self.width];
        add_products(simd, row, -1.0, (earlier, self.width), feature, 0);
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, feature: usize) {
        let (width, depth) = (self.width, self.eliminated.len());
        let (window, mut start) = (Window { stride: width, columns: 0..width }, 0);
        let mut row = std::mem::take(&mut self.squares);
        for number in 0..self.factors.len() {
            self.read_row(simd, number, feature, &mut row);
            let (earlier, later) = self.levels.split_at_mut(self.top + 1);
            let (state, next) = (&earlier[self.top].state[start..], &mut later[0].state[start..]);
            let (rank, inverse) = (self.model.terms[number].rank, state[feature].recip());
            // The feature's own column is finished with, and must not grow without limit.
            row[feature] = 0.0;
            eliminate(rank, state, feature, inverse, &row, &window, next);
            let (factor, scale) = (&mut self.factors[number], inverse.sqrt());
            factor.resize(factor.len().max((depth + 1) * width), 0.0);
            for (entry, link) in factor[depth * width..].iter_mut().zip(&row) {
                *entry = link * scale;
            }
            start += (rank + 1) * width;
        }
        self.squares = row;
        self.levels[self.top + 1].value = self.next_values()[feature];
        self.eliminated.push(feature);
        self.top += 1;
        self.score_next_choices(simd);
    }

    #[inline(always)]
    fn score_next_choices<S: Simd>(&mut self, _: S) {
        let Level { state, value, next_values } = &mut self.levels[self.top];
        let (window, mut start) = (Window { stride: self.width, columns: 0..self.width }, 0);
        next_values.fill(*value + self.model.per_feature);
        for term in &self.model.terms {
            let (sign, state) = (self.model.sign, &state[start..]);
            add_gains(
                (term.rank, term.log_weight),
                sign,
                state,
                &window,
                next_values,
                &mut self.squares,
            );
            start += (term.rank + 1) * self.width;
        }
    }
}
