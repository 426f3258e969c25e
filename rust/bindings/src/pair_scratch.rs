//! What a thread keeps between calls on one pair of strings. For a short pair, allocating or
//! working out the costs would take longer than the distance does.

use std::cell::Cell;
use std::hint::select_unpredictable;

use patternkit_core::data::Symbol;
use patternkit_core::error::Error;
use patternkit_core::kernels::edit::{Aligner, Short};
use patternkit_core::metric::{Metric, Params};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::costs::LatestCosts;
use crate::folding::fold_one;
use crate::runtime::{MAX_INLINE_LEN, run_alone, to_python};
use crate::strings::{Kind, Vocabulary};

#[derive(Default)]
pub struct Scratch {
    pub a: Vec<Symbol>,
    pub b: Vec<Symbol>,
    pub latest: LatestCosts,
    pub aligner: Aligner,
    /// The latest metric that `similarity` built without parameters, and its name.
    pub plain_metric: Option<(&'static str, Box<dyn Metric>)>,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Scratch {
    #[inline(always)]
    pub fn holding(
        a: &Bound<'_, PyAny>,
        b: &Bound<'_, PyAny>,
        folding: Option<&Params>,
    ) -> PyResult<Box<Self>> {
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let mut vocabulary = Vocabulary { numbers: None, can_grow: true };
        let kinds = (
            vocabulary.read(a, &mut scratch.a, &|| "a".into())?,
            vocabulary.read(b, &mut scratch.b, &|| "b".into())?,
        );
        if kinds.0 != kinds.1 || kinds.0 == Kind::Missing {
            return Err(mismatch(kinds));
        }
        if let Some(folding) = folding {
            fold_one(a.py(), folding, &mut scratch.a, kinds.0, "a")?;
            fold_one(a.py(), folding, &mut scratch.b, kinds.1, "b")?;
        }
        Ok(scratch)
    }

    pub fn is_short(&self) -> bool {
        self.a.len().max(self.b.len()) <= MAX_INLINE_LEN
    }

    /// The distance under the latest costs, or some number above `cutoff`.
    #[inline(always)]
    pub fn measure(&mut self, py: Python<'_>, cutoff: f64) -> PyResult<f64> {
        let (is_short, Self { a, b, latest, aligner, .. }) = (self.is_short(), self);
        let (costs, limit) = (&latest.costs, latest.costs.raw_limit(cutoff, a.len()));
        let distance = run_alone(py, is_short, |checkpoint| {
            aligner.meter.distance(costs, a, b, limit, checkpoint)
        })?;
        if distance == f64::INFINITY && limit == f64::INFINITY {
            return Err(to_python(Error::Overflow { query: 0, target: 0 }));
        }
        Ok(costs.finish(distance, limit, a.len(), b.len()))
    }

    #[inline]
    pub fn put_back(self: Box<Self>) {
        if self.is_short() {
            SCRATCH.set(Some(self));
        }
    }
}

/// Does `work` on two `str`s that each fit in a word, which need no scratch. It is given the longer,
/// the shorter, and whether that is the order of `a` and `b`.
#[inline(always)]
pub fn with_short<R>(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    work: impl FnOnce(&Short, &Short, bool) -> R,
) -> Option<R> {
    let measured = |text: &Bound<'_, PyAny>| {
        let len = text.cast_exact::<PyString>().ok()?.code_point_len().ok()?;
        (len <= Short::MAX_LEN).then_some((text.as_ptr(), len))
    };
    let (a, b) = (measured(a)?, measured(b)?);
    let (mut longer, mut shorter) = (Short::default(), Short::default());
    let (first, second) = select_unpredictable(a.1 >= b.1, (a, b), (b, a));
    for (short, (text, len)) in [(&mut longer, first), (&mut shorter, second)] {
        let room = short.resized(len).as_mut_ptr();
        // SAFETY: `text` is a live `str` with as many code points as there is room, so this succeeds.
        unsafe { ffi::PyUnicode_AsUCS4(text, room, len as ffi::Py_ssize_t, 0) };
    }
    Some(work(&longer, &shorter, a.1 >= b.1))
}

#[cold]
fn mismatch(kinds: (Kind, Kind)) -> PyErr {
    let missing = |name| {
        PyValueError::new_err(format!("{name} is missing (None, NaN or NA), so it has no distance"))
    };
    match kinds {
        (Kind::Missing, _) => missing("a"),
        (_, Kind::Missing) => missing("b"),
        _ => PyTypeError::new_err("only one of a and b is bytes; decode it, or encode the other"),
    }
}
