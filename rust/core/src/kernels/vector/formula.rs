//! The vector metrics and their parameters.

/// Parameters are valid for the number of features: the caller has checked them.
pub enum Formula {
    /// (Σ w·|Δ|^order)^(1/order) for a positive order. An infinite order is the largest w·|Δ|.
    Minkowski {
        order: f64,
        weights: Weights,
    },
    SquaredEuclidean {
        weights: Weights,
    },
    /// |F·Δ| for the row-major matrix F, where FᵀF is the inverse covariance.
    Mahalanobis {
        factor: Vec<f64>,
    },
    /// A vector of zeros is at distance 1 from every vector.
    Cosine {
        weights: Weights,
    },
    /// The weighted share of features that differ.
    Hamming {
        weights: Weights,
    },
    /// The difference of this rank among all |Δ|, counting from 0 at the smallest.
    KMedian {
        rank: usize,
    },
}

/// One finite, non-negative weight for each feature.
pub type Weights = Option<Vec<f64>>;

impl Formula {
    pub fn weights(&self) -> Option<&[f64]> {
        match self {
            Self::Minkowski { weights, .. }
            | Self::SquaredEuclidean { weights }
            | Self::Cosine { weights }
            | Self::Hamming { weights } => weights.as_deref(),
            Self::Mahalanobis { .. } | Self::KMedian { .. } => None,
        }
    }
}
