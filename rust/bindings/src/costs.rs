//! Checks the arguments that price edits.

use patternkit_core::data::Symbol;
use patternkit_core::kernels::edit::{Costs, Substitutions};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyMapping, PyString};

use crate::strings::{Strings, Vocabulary};

type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// Checked costs, and the same as plain data.
#[pyclass(frozen, module = "patternkit._native")]
pub struct EditCosts {
    pub costs: Costs,
    #[pyo3(get)]
    weights: (f64, f64, f64),
    /// Two code points and a cost for each listed substitution.
    #[pyo3(get)]
    substitutions: Vec<(Symbol, Symbol, f64)>,
    #[pyo3(get)]
    transpose: Option<f64>,
}

#[pymethods]
impl EditCosts {
    #[new]
    pub fn new(
        weights: Argument,
        substitutions: Argument,
        transpose: Argument,
        normalize: bool,
    ) -> PyResult<Self> {
        let weights = weights.map_or(Ok([1.0; 3]), as_weights)?;
        let substitutions = substitutions.map_or(Ok(Vec::new()), as_substitutions)?;
        let transpose = match transpose.map(|value| (value, value.extract::<bool>())) {
            None => None,
            Some((_, Ok(is_allowed))) => is_allowed.then_some(weights[2]),
            Some((value, Err(_))) => {
                Some(as_cost(value, &|| "transpose, if not True or False,".into())?)
            }
        };
        let mut table = Substitutions::default();
        for &(from, to, cost) in &substitutions {
            table.entry(from).or_default().push((to, cost));
        }
        Ok(Self {
            costs: Costs::new(weights, transpose, table, normalize),
            weights: weights.into(),
            substitutions,
            transpose,
        })
    }

    /// Whether every entry of a matrix is a whole number that int32 holds.
    fn fit_int32(&self, queries: &Strings, targets: &Strings, cutoff: f64) -> bool {
        let bound = self.costs.ceiling(queries.strings.max_len(), 0)
            + self.costs.ceiling(0, targets.strings.max_len());
        self.costs.are_whole() && bound.min(cutoff + 1.0) <= i32::MAX.into()
    }
}

fn is_cost(cost: f64) -> bool {
    (0.0..f64::INFINITY).contains(&cost)
}

fn as_cost(value: &Bound<'_, PyAny>, name: &dyn Fn() -> String) -> PyResult<f64> {
    let complaint = || format!("{} must be a finite number of 0 or more, not {value:?}", name());
    match value.extract::<f64>() {
        Ok(cost) if is_cost(cost) && !value.is_instance_of::<PyBool>() => Ok(cost),
        Ok(_) => Err(PyValueError::new_err(complaint())),
        Err(_) => Err(PyTypeError::new_err(complaint())),
    }
}

fn as_weights(weights: &Bound<'_, PyAny>) -> PyResult<[f64; 3]> {
    let complaint = |expected: &str| {
        format!("weights must be {expected} (insert, delete, substitute), not {weights:?}")
    };
    let costs = match weights.extract::<[f64; 3]>() {
        Err(error) if error.is_instance_of::<PyTypeError>(weights.py()) => {
            return Err(PyTypeError::new_err(complaint("three numbers")));
        }
        costs => costs.ok().filter(|costs| costs.iter().copied().all(is_cost)),
    };
    costs.ok_or_else(|| PyValueError::new_err(complaint("three finite numbers of 0 or more")))
}

fn as_substitutions(table: &Bound<'_, PyAny>) -> PyResult<Vec<(Symbol, Symbol, f64)>> {
    let example = "such as {('0', 'O'): 0.25}";
    let table = table
        .cast::<PyMapping>()
        .map_err(|_| PyTypeError::new_err(format!("substitutions must be a dict, {example}")))?;
    let (mut listed, mut symbols) = (Vec::new(), Vec::new());
    let mut character = |item: Bound<PyAny>| {
        let is_text = item.is_instance_of::<PyString>() || item.is_instance_of::<PyBytes>();
        let mut vocabulary = Vocabulary { numbers: None, can_grow: false };
        (is_text
            && vocabulary.read(&item, &mut symbols, &String::new).is_ok()
            && symbols.len() == 1)
            .then(|| symbols[0])
    };
    for item in table.items()? {
        let (key, cost): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
        let pair = key
            .extract::<(Bound<PyAny>, Bound<PyAny>)>()
            .ok()
            .and_then(|(from, to)| character(from).zip(character(to)));
        let (from, to) = pair.ok_or_else(|| {
            PyValueError::new_err(format!(
                "each key of substitutions must be two single characters, {example}, not {key:?}"
            ))
        })?;
        match as_cost(&cost, &|| format!("substitutions[{key:?}]"))? {
            cost if from != to => listed.push((from, to, cost)),
            0.0 => {}
            _ => {
                return Err(PyValueError::new_err(format!(
                    "substitutions[{key:?}] must be 0: keeping a character is free"
                )));
            }
        }
    }
    listed.sort_by_key(|&(from, to, _)| (from, to));
    if listed.windows(2).any(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
        return Err(PyValueError::new_err(
            "substitutions lists one pair both as str and as bytes; keep one",
        ));
    }
    Ok(listed)
}
