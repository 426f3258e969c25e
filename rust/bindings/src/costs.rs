//! The arguments that price edits, for the calls that know no other metric.

use patternkit_core::data::Symbol;
use patternkit_core::kernels::edit::Costs;
use patternkit_core::metric::levenshtein::Levenshtein;
use patternkit_core::metric::{Params, Value};
use pyo3::prelude::*;

use crate::metric::Metric;
use crate::params::{read_value, refusal};

type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[pyclass(frozen, module = "patternkit._native")]
pub struct EditCosts {
    pub costs: Costs,
    /// Two code points and a cost for each listed substitution.
    #[pyo3(get)]
    substitutions: Vec<(Symbol, Symbol, f64)>,
}

#[pymethods]
impl EditCosts {
    #[new]
    fn of(metric: &Metric) -> PyResult<Self> {
        let Levenshtein { costs, substitutions, .. } = metric.downcast()?;
        Ok(Self { costs: costs.clone(), substitutions: substitutions.clone() })
    }
}

impl EditCosts {
    pub fn new(
        weights: Argument,
        substitutions: Argument,
        transpose: Argument,
        normalize: bool,
        folding: Params,
    ) -> PyResult<Self> {
        let mut params = folding.with("normalize", Value::Bool(normalize));
        let names = ["weights", "substitutions", "transpose"];
        for (name, given) in names.into_iter().zip([weights, substitutions, transpose]) {
            if let Some(given) = given {
                params = params.with(name, read_value(given, 0)?);
            }
        }
        let Levenshtein { costs, substitutions, .. } =
            Levenshtein::new(&params).map_err(refusal)?;
        Ok(Self { costs, substitutions })
    }
}
