//! The list of metrics, and how one is found and built by name.

use super::folding::FOLD_OPTIONS;
use super::{Checked, Invalid, Metric, Params};
use crate::runtime::Run;

/// Where two kinds of pattern share a name, the first listed is the default.
pub static METRICS: &[Definition] = &[
    // Vectors
    super::minkowski::EUCLIDEAN,
    super::minkowski::SQUARED_EUCLIDEAN,
    super::minkowski::MANHATTAN,
    super::minkowski::CHEBYSHEV,
    super::minkowski::MINKOWSKI,
    super::mahalanobis::MAHALANOBIS,
    super::cosine::COSINE,
    super::seuclidean::SEUCLIDEAN,
    super::correlation::CORRELATION,
    super::canberra::CANBERRA,
    super::braycurtis::BRAY_CURTIS,
    super::jensenshannon::JENSEN_SHANNON,
    super::kmedian::KMEDIAN,
    super::hamming::HAMMING,
    super::boolean::JACCARD,
    super::boolean::DICE,
    super::boolean::ROGERS_TANIMOTO,
    super::boolean::RUSSELL_RAO,
    super::boolean::SOKAL_SNEATH,
    super::boolean::YULE,
    // Tables
    super::gower::GOWER,
    // Strings
    super::levenshtein::LEVENSHTEIN,
    super::damerau::DAMERAU,
    super::string_hamming::STRING_HAMMING,
    super::jaro::JARO,
    super::jaro_winkler::JARO_WINKLER,
    super::token_set::TOKEN_SET,
    super::partial::PARTIAL,
    super::tfidf::TFIDF,
    super::alignment::ALIGNMENT,
    // Series
    super::dtw::DTW,
    super::msm::MSM,
    super::twe::TWE,
    super::erp::ERP,
    super::lcss::LCSS,
];

/// The kind of pattern that a metric compares. Python has one reader for each.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vectors,
    /// Rows of numbers, categories and gaps. They arrive as vectors.
    Tables,
    Strings,
    Series,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vectors => "vectors",
            Self::Tables => "tables",
            Self::Strings => "strings",
            Self::Series => "series",
        }
    }

    /// The parameters that belong to the reader, and so to every metric of the kind.
    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Series => &["layout"],
            Self::Strings => &FOLD_OPTIONS,
            Self::Tables => &["categorical"],
            _ => &[],
        }
    }
}

pub struct Definition {
    /// The name, and then its other spellings, in lower case.
    pub names: &'static [&'static str],
    pub kind: Kind,
    /// The parameters that users may pass.
    pub parameters: &'static [&'static str],
    /// The parameters that only learning sets.
    pub learnt: &'static [&'static str],
    /// Checks the parameters, whether they come from a user or from a file.
    pub build: fn(&Params) -> Checked<Box<dyn Metric>>,
}

/// The metrics that go by a name: at most one for each kind of pattern.
pub fn named(name: &str) -> impl Iterator<Item = &'static Definition> {
    METRICS.iter().filter(move |metric| metric.names.contains(&name))
}

impl Definition {
    /// The metric with these parameters, of which only stored ones may have been learnt.
    pub fn with(&self, params: &Params, are_stored: bool) -> Checked<Box<dyn Metric>> {
        self.build_watched(params, are_stored, &Run::inline())
    }

    /// The same, where the parameters may be so large that `run` must be able to stop the work.
    pub fn build_watched(
        &self,
        params: &Params,
        are_stored: bool,
        run: &Run,
    ) -> Checked<Box<dyn Metric>> {
        let known = || self.parameters.iter().chain(self.kind.parameters()).copied();
        let is_known =
            |name| known().any(|known| known == name) || are_stored && self.learnt.contains(&name);
        match params.iter().find(|&(name, _)| !is_known(name)) {
            None => {
                let mut metric = (self.build)(params)?;
                run.alone(|checkpoint| Ok(metric.complete(checkpoint)))??;
                Ok(metric)
            }
            Some((name, _)) => Err(Invalid::Type(format!(
                "metric '{}' has no parameter '{name}'; it takes {}",
                self.names[0],
                if known().count() == 0 {
                    "none".into()
                } else {
                    Vec::from_iter(known()).join(", ")
                }
            ))),
        }
    }
}
