//! The arguments that price edits, for the calls that know no other metric.

use patternkit_core::kernels::edit::Costs;
use patternkit_core::metric::levenshtein::Levenshtein;
use patternkit_core::metric::{Params, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyTuple};

use crate::metric::Metric;
use crate::params::{read_value, refusal};

type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[pyclass(frozen, module = "patternkit._native")]
pub struct EditCosts {
    pub costs: Costs,
}

#[pymethods]
impl EditCosts {
    #[new]
    fn of(metric: &Metric) -> PyResult<Self> {
        Ok(Self { costs: metric.downcast::<Levenshtein>()?.costs.clone() })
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
        // Reading the usual arguments in general would take longer than a short pair does.
        if substitutions.is_none()
            && folding.iter().next().is_none()
            && let Some(weights) = weights.map_or(Some([1.0; 3]), plain_weights)
            && let Some(transposes) =
                transpose.map_or(Some(false), |flag| Some(flag.cast::<PyBool>().ok()?.is_true()))
        {
            let costs = Costs::new(
                weights,
                transposes.then_some(weights[2]),
                Default::default(),
                normalize,
            );
            return Ok(Self { costs });
        }
        let mut params = folding.with("normalize", Value::Bool(normalize));
        let names = ["weights", "substitutions", "transpose"];
        for (name, given) in names.into_iter().zip([weights, substitutions, transpose]) {
            if let Some(given) = given {
                params = params.with(name, read_value(given, 0)?);
            }
        }
        Ok(Self { costs: Levenshtein::new(&params).map_err(refusal)?.costs })
    }
}

/// A tuple of three small `int`s, which needs no further check.
fn plain_weights(weights: &Bound<'_, PyAny>) -> Option<[f64; 3]> {
    let weights = weights.cast_exact::<PyTuple>().ok().filter(|weights| weights.len() == 3)?;
    let weight = |number| {
        let item = weights.get_borrowed_item(number).ok()?;
        item.cast_exact::<PyInt>().ok()?.extract::<u32>().ok().map(f64::from)
    };
    Some([weight(0)?, weight(1)?, weight(2)?])
}
