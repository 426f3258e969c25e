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

#[derive(Default)]
pub struct CostArguments<'a, 'py> {
    pub weights: Argument<'a, 'py>,
    pub substitutions: Argument<'a, 'py>,
    pub transpose: Argument<'a, 'py>,
    pub normalize: bool,
}

/// The costs of the latest call, which the next usually has too.
pub struct LatestCosts {
    pub costs: Costs,
    /// The weights, `transpose` and `normalize` that they came from, if from nothing else.
    plain: Option<([u16; 3], bool, bool)>,
}

impl Default for LatestCosts {
    fn default() -> Self {
        Self { costs: Costs::new([1.0; 3], None, Default::default(), false), plain: None }
    }
}

impl LatestCosts {
    #[inline(always)]
    pub fn update(&mut self, given: CostArguments, folding: Option<Params>) -> PyResult<()> {
        // Folding changes only the substitutions.
        let plain = given.plain();
        if plain.is_none() || plain != self.plain {
            self.costs = given.read(plain, folding)?;
            self.plain = plain;
        }
        Ok(())
    }
}

impl CostArguments<'_, '_> {
    #[inline(always)]
    pub fn plain(&self) -> Option<([u16; 3], bool, bool)> {
        let weights = self.weights.map_or(Some([1; 3]), plain_weights)?;
        let transposes = as_plain_flag(self.transpose)?;
        self.substitutions.is_none().then_some((weights, transposes, self.normalize))
    }

    #[inline(never)]
    fn read(
        self,
        plain: Option<([u16; 3], bool, bool)>,
        folding: Option<Params>,
    ) -> PyResult<Costs> {
        if let Some((weights, transposes, normalize)) = plain {
            let transpose = transposes.then_some(weights[2].into());
            return Ok(Costs::new(
                weights.map(f64::from),
                transpose,
                Default::default(),
                normalize,
            ));
        }
        let mut params = folding.unwrap_or_default().with("normalize", Value::Bool(self.normalize));
        let names = ["weights", "substitutions", "transpose"];
        for (name, given) in
            names.into_iter().zip([self.weights, self.substitutions, self.transpose])
        {
            if let Some(given) = given {
                params = params.with(name, read_value(given, 0)?);
            }
        }
        Ok(Levenshtein::new(&params).map_err(refusal)?.costs)
    }
}

/// The value of a `bool`, which is false if it was left out.
#[inline]
fn as_plain_flag(flag: Argument) -> Option<bool> {
    flag.map_or(Some(false), |flag| Some(flag.cast::<PyBool>().ok()?.is_true()))
}

/// A tuple of three small `int`s, which needs no further check.
#[inline]
fn plain_weights(weights: &Bound<'_, PyAny>) -> Option<[u16; 3]> {
    let weights = weights.cast_exact::<PyTuple>().ok().filter(|weights| weights.len() == 3)?;
    let weight = |number| {
        let item = weights.get_borrowed_item(number).ok()?;
        item.cast_exact::<PyInt>().ok()?.extract::<u16>().ok()
    };
    Some([weight(0)?, weight(1)?, weight(2)?])
}
