//! `patternkit._native`: converts arguments, releases the GIL, calls the core and converts back.

mod arrays;
mod callable;
mod edit;
mod runtime;
mod scan;
mod strings;
mod vector;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::first_non_finite,
        edit::{EditCosts, StringTargets, levenshtein},
        runtime::{as_cutoff, set_simd_level, simd_level, simd_levels},
        scan::Scan,
        strings::Strings,
        vector::VectorTargets,
    };

    #[pymodule_export]
    const NO_MATCH: i64 = patternkit_core::search::NO_MATCH;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
