//! Learners that correct a weight vector one pattern at a time.

mod perceptron;
mod signed;
mod widrow_hoff;

pub use perceptron::Perceptron;
pub use signed::{DenseRows, Outcome, SignedRows, SparseRows};
pub use widrow_hoff::WidrowHoff;
