//! The inner loops of the estimators, which NumPy cannot make fast. Nothing here knows of Python.

mod arithmetic;
mod cholesky;
pub mod dense;
pub mod density;
pub mod linear;
pub mod mahalanobis;
pub mod medoids;
pub mod products;
mod random;
#[cfg(test)]
mod samples;
pub mod scatter;
pub mod shares;
pub mod square;
pub mod svm;
pub mod vectors;
