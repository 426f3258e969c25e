//! A query as a vector in the terms of an index.

use super::inverted::Inverted;
use super::trigrams::{self, CYCLES_PER_TRIGRAM, Trigram};
use super::weights::{Sum, Weights, cosine_distance, real};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

#[derive(Default)]
pub struct Query {
    pub row: usize,
    /// The squared norm, which counts the trigrams that no target has too.
    pub norm: f64,
    /// Each term that it shares with some target, in order, with its count.
    pub terms: Vec<(u32, usize)>,
    /// For each term of the index, its place in `products`. Place 0 holds 0.
    places: Vec<u32>,
    /// What one occurrence of a term in a target adds to the dot product.
    products: Vec<Sum>,
    text: Vec<Symbol>,
    trigrams: Vec<Trigram>,
}

impl Query {
    pub fn new(index: &Inverted) -> Result<Self> {
        Ok(Self { places: memory::filled(0, index.squares.len())?, ..Self::default() })
    }

    pub fn load(
        &mut self,
        (queries, row): (&Strings, usize),
        index: &Inverted,
        weights: &Weights,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.terms.drain(..).for_each(|(term, _)| self.places[term as usize] = 0);
        self.products.clear();
        self.products.push(0);
        queries.read(row, &mut self.text);
        trigrams::read(&self.text, &mut self.trigrams)?;
        self.trigrams.sort_unstable();
        let mut norm = 0;
        for equal in self.trigrams.chunk_by(Trigram::eq) {
            checkpoint.spend(4 * CYCLES_PER_TRIGRAM * equal.len())?;
            let term = index.terms_of.get(&equal[0]).copied();
            let square =
                term.map_or_else(|| weights.square(equal[0]), |term| index.squares[term as usize]);
            let product = equal.len() as Sum * Sum::from(square);
            norm += equal.len() as Sum * product;
            if let Some(term) = term {
                self.places[term as usize] = self.products.len() as u32;
                self.products.push(product);
                self.terms.push((term, equal.len()));
            }
        }
        self.terms.sort_unstable_by_key(|&(term, _)| term);
        (self.row, self.norm) = (row, real(norm));
        Ok(())
    }

    #[inline(always)]
    pub fn product(&self, term: u32) -> Sum {
        self.products[self.places[term as usize] as usize]
    }

    #[inline]
    pub fn distance_to(
        &self,
        index: &Inverted,
        target: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let terms = index.row(target);
        checkpoint.spend(100 + 2 * terms.len())?;
        let dot = terms.iter().map(|&term| self.product(term)).sum();
        Ok(cosine_distance(dot, [self.norm, index.norms[target]]))
    }
}
