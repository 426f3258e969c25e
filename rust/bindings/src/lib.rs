//! `patternkit._native`: converts arguments, releases the GIL, calls the core and converts back.

mod arrays;
mod callable;
mod costs;
mod edit;
mod linear;
mod mahalanobis;
mod medoids;
mod rows;
mod runtime;
mod scan;
mod series;
mod small_matrix;
mod spatial;
mod string_pair;
mod strings;
mod subset;
mod svm;
mod text;
mod vector;

use pyo3::prelude::*;

#[pymodule]
pub mod _native {
    #[pymodule_export]
    use crate::{
        arrays::first_non_finite,
        costs::EditCosts,
        edit::{IndexedStrings, StringTargets},
        linear::{perceptron, widrow_hoff},
        mahalanobis::squares_to_means,
        medoids::swap_medoids,
        runtime::{
            as_cutoff, cap_default_threads, default_threads, require_memory, set_simd_level,
            simd_level, simd_levels,
        },
        scan::Scan,
        series::{
            WindowFinder, aligned_means, band_mistakes, quick_dtw, summarize_series, warp_distance,
            warp_path,
        },
        small_matrix::{small_string_matrix, small_vector_matrix},
        spatial::{SpatialCursor, SpatialIndex, note_fork},
        string_pair::{edit_script, levenshtein},
        strings::Strings,
        subset::{SeparabilityCriterion, SubsetSearch, Validation, assign_folds, rank_subsets},
        svm::SvmKernel,
        text::{call_barcodes, find_hits},
        vector::VectorTargets,
    };

    #[pymodule_export]
    const NO_MATCH: i64 = patternkit_core::search::NO_MATCH;

    #[pymodule_export]
    const SUMMARY_FEATURES: usize = patternkit_core::kernels::elastic::FEATURES;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
