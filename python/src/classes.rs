//! The objects that Python sees. `_native.pyi` describes them.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::{PyNotImplementedError, PyRuntimeWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple};
use slang_compiler::ir::{KernelKind, StructRole, Type};
use slang_compiler::{Direction, with_deep_stack};
use smallvec::SmallVec;

use crate::arguments::Arguments;
use crate::dlpack::{Place, note_write};
use crate::host::{HostCode, HostFunction};
use crate::kernel::{self, Grid};
use crate::program::{self, Settings};

#[pyclass(frozen, module = "slangrs._native")]
pub struct Program {
    program: Arc<program::Program>,
    /// The kernels and the functions, by name.
    #[pyo3(get)]
    members: Py<PyDict>,
    #[pyo3(get)]
    warnings: String,
}

#[pymethods]
impl Program {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        defines: Vec<(String, String)>,
        include_paths: Vec<PathBuf>,
        cuda_flags: Vec<String>,
    ) -> PyResult<Self> {
        let load = || -> PyResult<_> {
            let (program, warnings) =
                program::Program::load(Settings { path, cuda_flags }, defines, include_paths)?;
            let program = Arc::new(program);
            let called =
                program.module.kernels.iter().filter(|(_, kernel)| kernel.kind != KernelKind::Launch);
            let kernels = called
                .map(|(id, _)| kernel::Kernel::new(program.clone(), id))
                .collect::<PyResult<Vec<_>>>()?;
            let functions = HostCode::functions(&program)?;
            Ok((program, warnings, kernels, functions))
        };
        let (program, warnings, kernels, functions) = py.detach(|| with_deep_stack(load))?;
        let members = PyDict::new(py);
        for kernel in kernels {
            members.set_item(kernel.title().to_owned(), Kernel::new(py, kernel))?;
        }
        for function in functions {
            members.set_item(function.name.clone(), Function(function))?;
        }
        Ok(Self { program, members: members.unbind(), warnings })
    }

    fn is_current(&self, py: Python<'_>) -> bool {
        py.detach(|| self.program.is_current())
    }

    /// That of its module.
    fn recipe<'py>(&self, py: Python<'py>) -> PyResult<Recipe<'py>> {
        recipe(py, &self.program, &[])
    }

    /// The name and the fields of each struct.
    fn structs(&self) -> Vec<(&str, Vec<&str>)> {
        let types = &self.program.module.types;
        let records = types.iter().filter_map(|(id, ty)| match ty {
            Type::Struct(record) if record.role == StructRole::Plain && types.tensor_kind(id).is_none() => {
                Some(record)
            }
            _ => None,
        });
        records
            .map(|record| (&*record.name, record.fields.iter().map(|field| &*field.name).collect()))
            .collect()
    }
}

/// A function and its arguments, as `__reduce__` gives them.
type Recipe<'py> = (Bound<'py, PyAny>, Bound<'py, PyTuple>);

/// How `pickle` loads a module again, and then follows some attributes from it.
fn recipe<'py>(py: Python<'py>, program: &program::Program, attributes: &[&str]) -> PyResult<Recipe<'py>> {
    let (Settings { path, cuda_flags }, options) = (&*program.settings, &program.options);
    let folders: Vec<_> = options.include_dirs.iter().map(|folder| folder.as_os_str()).collect();
    let arguments = (path.as_os_str(), &options.defines, folders, cuda_flags, attributes);
    Ok((py.import("slangrs._modules")?.getattr("_restore")?, arguments.into_pyobject(py)?))
}

/// A tensor or buffer: its name, role and dtype, and whether any device reads and writes it.
type Described<'a> = (&'a str, String, String, bool, bool);

#[pyclass(frozen, module = "slangrs")]
pub struct Kernel {
    kernel: kernel::Kernel,
    /// Of its parameters.
    names: Vec<Py<PyString>>,
    derivatives: [PyOnceLock<Py<Kernel>>; 2],
}

impl Kernel {
    fn new(py: Python<'_>, kernel: kernel::Kernel) -> Self {
        let parameters = kernel.signature.interface.parameters.iter();
        let names = parameters.map(|parameter| PyString::intern(py, &parameter.name).unbind()).collect();
        Self { kernel, names, derivatives: [PyOnceLock::new(), PyOnceLock::new()] }
    }

    fn derivative(&self, py: Python<'_>, direction: Direction) -> PyResult<Py<Kernel>> {
        let derive = || {
            let own = &self.kernel;
            if own.program.options.derived.is_some() {
                return Err(pyo3::exceptions::PyAttributeError::new_err(
                    "a derivative has no `fwd` or `bwd` of its own",
                ));
            }
            let derived = py.detach(|| {
                let program = Arc::new(own.program.derive(own.title(), direction)?);
                let id = program.module.kernels.ids().next().expect("the entry point is a kernel");
                kernel::Kernel::new(program, id)
            })?;
            Py::new(py, Self::new(py, derived))
        };
        self.derivatives[direction as usize].get_or_try_init(py, derive).map(|kernel| kernel.clone_ref(py))
    }

    fn wrong_names(&self, py: Python<'_>, given: Option<&Bound<'_, PyDict>>) -> PyErr {
        let wanted: Vec<_> = self.names.iter().map(|name| name.bind(py).to_string()).collect();
        let given: Vec<_> =
            given.into_iter().flat_map(|given| given.keys()).map(|name| name.to_string()).collect();
        let fault = match given.iter().find(|name| !wanted.contains(name)) {
            Some(extra) => format!("has no parameter `{extra}`"),
            None => wanted
                .iter()
                .find(|name| !given.contains(name))
                .map_or("takes only keyword arguments".into(), |name| {
                    format!("needs the keyword argument `{name}`")
                }),
        };
        PyValueError::new_err(format!(
            "`{}` {fault}; its parameters are: {}",
            self.kernel.title(),
            wanted.join(", ")
        ))
    }
}

#[pymethods]
impl Kernel {
    #[pyo3(signature = (*args, **kwargs))]
    fn __call__(
        this: Bound<'_, Self>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Launch> {
        let (py, names) = (this.py(), &this.get().names);
        let values = names.iter().map_while(|name| kwargs?.get_item(name).ok()?.map(Bound::unbind));
        let values: SmallVec<_> = values.collect();
        if !args.is_empty()
            || values.len() != names.len()
            || kwargs.map_or(0, |given| given.len()) != names.len()
        {
            return Err(this.get().wrong_names(py, kwargs));
        }
        Ok(Launch { kernel: this.unbind(), values, is_launched: AtomicBool::new(false) })
    }

    #[getter]
    fn name(&self) -> &str {
        self.kernel.title()
    }

    #[getter]
    fn fwd(&self, py: Python<'_>) -> PyResult<Py<Kernel>> {
        self.derivative(py, Direction::Forward)
    }

    #[getter]
    fn bwd(&self, py: Python<'_>) -> PyResult<Py<Kernel>> {
        self.derivative(py, Direction::Backward)
    }

    #[pyo3(signature = (**options))]
    fn autograd<'py>(
        this: Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("slangrs._autograd")?.call_method("make_function", (this,), options)
    }

    fn _parameters(&self, py: Python<'_>) -> Vec<Py<PyString>> {
        self.names.iter().map(|name| name.clone_ref(py)).collect()
    }

    fn _resources(&self, py: Python<'_>) -> PyResult<Vec<Described<'_>>> {
        let usages =
            py.detach(|| PyResult::Ok([self.kernel.usage(Place::Cpu)?, self.kernel.usage(Place::Cuda(0))?]))?;
        let described = self.kernel.signature.resources.iter().enumerate().map(|(number, resource)| {
            let [cpu, cuda] = usages.map(|usage| &usage.resources[number]);
            let (role, dtype) = (format!("{:?}", resource.role), resource.element.dtype.to_string());
            (&*resource.name, role, dtype, cpu.is_read || cuda.is_read, cpu.is_written || cuda.is_written)
        });
        Ok(described.collect())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Recipe<'py>> {
        let derivative = self.kernel.program.options.derived.map(|direction| match direction {
            Direction::Forward => "fwd",
            Direction::Backward => "bwd",
        });
        let attributes: Vec<_> = [self.kernel.title()].into_iter().chain(derivative).collect();
        recipe(py, &self.kernel.program, &attributes)
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        let parameters = self.kernel.signature.interface.parameters.iter();
        let shown =
            parameters.map(|it| format!("{} {}", self.kernel.program.module.types.display(it.ty), it.name));
        format!("<Slang kernel {}({})>", self.kernel.title(), shown.collect::<Vec<_>>().join(", "))
    }
}

/// A kernel and its arguments. The tensors are looked at only in a launch, since until then they may be resized.
#[pyclass(frozen, module = "slangrs")]
pub struct Launch {
    kernel: Py<Kernel>,
    values: SmallVec<[Py<PyAny>; 8]>,
    is_launched: AtomicBool,
}

impl Launch {
    fn run(&self, py: Python<'_>, grid: PyResult<Grid>) -> PyResult<()> {
        self.is_launched.store(true, Ordering::Relaxed);
        let (kernel, grid) = (&self.kernel.get().kernel, grid?);
        let values = self.values.iter().map(|value| value.bind(py));
        let arguments = Arguments::pack(&kernel.program.module.types, &kernel.signature, values)?;
        let packed = &arguments.packed;
        // SAFETY: They were packed by this signature, and `arguments` holds the loans.
        py.detach(|| unsafe { kernel.launch(packed, grid) })?;
        let mut changed =
            kernel.changed(packed.place)?.filter_map(|number| arguments.tensors[number].as_ref());
        changed.try_for_each(|(object, _)| note_write(object))
    }
}

#[pymethods]
impl Launch {
    #[pyo3(name = "launchRaw")]
    #[expect(non_snake_case, reason = "these are slangtorch's keywords")]
    fn launch_raw(&self, blockSize: &Bound<'_, PyAny>, gridSize: &Bound<'_, PyAny>) -> PyResult<()> {
        let grid =
            || Ok(Grid::Blocks { size: axes(blockSize, "blockSize")?, count: axes(gridSize, "gridSize")? });
        self.run(blockSize.py(), grid())
    }

    fn launch(&self, threads: &Bound<'_, PyAny>) -> PyResult<()> {
        self.run(threads.py(), axes(threads, "threads").map(Grid::Threads))
    }

    #[pyo3(name = "launchTotal", signature = (*_args, **_kwargs))]
    fn launch_total(&self, _args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
        Err(PyNotImplementedError::new_err("use `.launch(threads)`"))
    }

    #[pyo3(name = "autoLaunch", signature = (*args, **kwargs))]
    fn auto_launch(&self, args: &Bound<'_, PyTuple>, kwargs: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
        self.launch_total(args, kwargs)
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        if *self.is_launched.get_mut() {
            return;
        }
        let message = format!(
            "`{}` was called but never launched; add `.launch(...)` or `.launchRaw(...)`",
            self.kernel.get().kernel.title()
        );
        Python::try_attach(|py| {
            // An exception may be on its way up, and has to get past the warning.
            let pending = PyErr::take(py);
            let warn =
                || py.import("warnings")?.call_method1("warn", (message, py.get_type::<PyRuntimeWarning>()));
            if let Err(error) = warn() {
                error.write_unraisable(py, None);
            }
            pending.into_iter().for_each(|error| error.restore(py));
        });
    }
}

/// A count, or up to three. The axes that are left out have 1.
fn axes(value: &Bound<'_, PyAny>, name: &str) -> PyResult<[u32; 3]> {
    let wrong = || {
        PyValueError::new_err(format!(
            "`{name}` must be up to three integers from 0 to {}, but is {value:?}",
            u32::MAX
        ))
    };
    let mut axes = [1; 3];
    let mut fill = |counts: &mut dyn Iterator<Item = Bound<'_, PyAny>>| {
        for (position, count) in counts.enumerate() {
            *axes.get_mut(position)? = count.extract().ok()?;
        }
        Some(axes)
    };
    match value.cast::<PyTuple>() {
        Ok(tuple) => fill(&mut tuple.iter()),
        _ if value.extract::<u32>().is_ok() => fill(&mut std::iter::once(value.clone())),
        _ => value.try_iter().ok().and_then(|counts| fill(&mut counts.map_while(Result::ok))),
    }
    .ok_or_else(wrong)
}

/// A `[TorchEntryPoint]` function.
#[pyclass(frozen, module = "slangrs")]
pub struct Function(HostFunction);

#[pymethods]
impl Function {
    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let parameters = &self.0.parameters.interface.parameters;
        let named = parameters.iter().skip(args.len()).map_while(|it| kwargs?.get_item(&it.name).ok()?);
        let values: Vec<_> = args.iter().chain(named).collect();
        if values.len() != parameters.len()
            || args.len() + kwargs.map_or(0, |given| given.len()) != values.len()
        {
            let names: Vec<_> = parameters.iter().map(|parameter| &*parameter.name).collect();
            let given = kwargs.map_or(String::new(), |given| format!(" and the keywords {}", given.keys()));
            let message = format!(
                "`{}` takes ({}), but got {} by position{given}",
                self.0.name,
                names.join(", "),
                args.len()
            );
            return Err(pyo3::exceptions::PyTypeError::new_err(message));
        }
        self.0.call(args.py(), &values)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Recipe<'py>> {
        recipe(py, self.0.program(), &[&self.0.name])
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        format!("<Slang function {}>", self.0.name)
    }
}
