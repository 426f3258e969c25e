//! `patternkit._native`: converts arguments, releases the GIL, calls the core and converts back.

mod among;
mod arrays;
mod arrow;
mod callable;
mod collection;
mod columns;
mod costs;
mod dense;
mod density;
mod edit;
mod folding;
mod linear;
mod mahalanobis;
mod medoids;
mod metric;
mod pair_scratch;
mod params;
mod products;
mod records;
mod rows;
mod runtime;
mod scan;
mod search;
mod sequences;
mod series;
mod series_arrays;
mod shortcuts;
mod sparse;
mod spatial;
mod string_pair;
mod strings;
mod subset;
mod svm;

use pyo3::prelude::*;

// Strings and lists are read in place, which is sound only while no other thread can change them.
#[pymodule(gil_used = true)]
pub mod _native {
    #[pymodule_export]
    use crate::{
        among::FewIdSearch,
        arrays::first_non_finite,
        collection::longest_pattern,
        columns::{interleave_columns, paired_columns, paired_tables},
        costs::EditCosts,
        dense::{affine_map, class_moments},
        density::{CoreLinks, cluster_places, cluster_points},
        edit::IndexedStrings,
        folding::fold_strings,
        linear::{perceptron, widrow_hoff},
        mahalanobis::squares_to_means,
        medoids::{swap_medoids, unfold_triangle},
        metric::{Metric, Targets, list_metrics},
        products::{
            log_shares, scatter_product, sparse_class_means, sparse_class_moments, sparse_product,
            sparse_sweep,
        },
        records::{cluster_blocks, filled_rows, join_blocks, number_integers, number_strings},
        runtime::{
            as_cutoff, cap_default_threads, default_threads, require_memory, set_simd_level,
            simd_level, simd_levels,
        },
        scan::Scan,
        search::{
            admit_ids, drop_own, order_pairs, pick_strings, rank_matches, require_held_ids,
            scan_count, scan_nearest, scan_within,
        },
        sequences::{
            SequenceReader, align_sequences, call_barcodes, find_hits, search_sites, site_cigars,
        },
        series::{
            WindowFinder, aligned_means, band_mistakes, elastic_distance, elastic_path, find_spans,
            quick_dtw, quick_elastic,
        },
        shortcuts::{small_condensed, small_matrix, small_pairs},
        sparse::{is_sound_csr, sort_csr},
        spatial::{SpatialCursor, SpatialIndex, note_fork},
        string_pair::{align, levenshtein, similarity},
        strings::Strings,
        subset::{SeparabilityCriterion, SubsetSearch, Validation, assign_folds, rank_subsets},
        svm::{SvmKernel, couple_pairs},
    };

    #[pymodule_export]
    const EARTH_RADIUS: f64 = patternkit_spatial::sphere::RADIUS;

    #[pymodule_export]
    const NO_MATCH: i64 = patternkit_core::search::NO_MATCH;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
