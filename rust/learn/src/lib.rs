//! The inner loops of the estimators, which NumPy cannot make fast. Nothing here knows of Python.

pub mod linear;
pub mod mahalanobis;
pub mod medoids;
pub mod square;
pub mod svm;
