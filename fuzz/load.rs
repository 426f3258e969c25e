//! Fuzzes `load`. The loader is half Python, so this embeds an interpreter and gives it an
//! instrumented copy of the extension module. `tests/support/tampering.py` does the rest.

#![no_main]

use std::sync::LazyLock;

use pyo3::prelude::*;
use pyo3::wrap_pymodule;

static TRY_LOADING: LazyLock<Py<PyAny>> = LazyLock::new(|| {
    let find = |py: Python<'_>| {
        let native = wrap_pymodule!(_native::_native)(py);
        py.import("sys")?.getattr("modules")?.set_item("patternkit._native", native)?;
        py.import("tests.support.tampering")?.getattr("try_loading").map(Bound::unbind)
    };
    Python::attach(find).expect("`make fuzz` sets the paths")
});

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    Python::attach(|py| {
        if let Err(error) = TRY_LOADING.call1(py, (body,)) {
            error.display(py);
            panic!("the loader let an unexpected error through");
        }
    });
});
