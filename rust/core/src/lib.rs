//! The kernels and search drivers of patternkit. Nothing here knows of Python.
//!
//! Each module uses only those before it: [`error`], [`data`], [`runtime`], [`kernels`],
//! [`metric`], [`search`].

pub mod data;
pub mod error;
pub mod kernels;
pub mod metric;
pub mod records;
pub mod runtime;
pub mod search;
pub mod sequences;
pub mod series;
pub mod strings;
