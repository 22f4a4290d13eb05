//! `slangrs._native`: loads Slang, and launches its kernels on tensors.
//!
//! A `program` is checked when it is loaded. Each `kernel` is compiled at its first launch, as a `variant` for
//! the device and the strides that it meets. The rest of the package is Python, in `python/slangrs`.

mod arguments;
mod classes;
mod dlpack;
mod element;
mod host;
mod kernel;
mod program;
mod results;
mod signature;
mod usage;
mod variant;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

pyo3::create_exception!(
    slangrs,
    SlangError,
    PyRuntimeError,
    "Slang code failed to compile, or failed as it ran."
);
pyo3::create_exception!(slangrs, TensorError, PyRuntimeError, "A tensor does not suit its parameter.");

fn slang_error(cause: impl ToString) -> PyErr {
    SlangError::new_err(cause.to_string())
}

/// The Python code that knows PyTorch and numpy by name.
fn frameworks(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("slangrs._frameworks")
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::classes::{Function, Kernel, Launch, Program};
    #[pymodule_export]
    use super::{SlangError, TensorError};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn clear_cache() -> PyResult<()> {
        slang_build::Cache::of_user().map(|cache| cache.clear()).map_err(super::slang_error)
    }
}
