//! `[TorchEntryPoint]` functions. They only allocate and launch, so the interpreter runs them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use pyo3::prelude::*;
use slang_compiler::ir::interpret::{self, Host, Printed, Values};
use slang_compiler::ir::{
    self, ExportKind, FormatPiece, FuncId, HostPartition, Id, Interface, KernelId, TypeId,
};
use slang_runtime::{library, printf};

use crate::arguments::{Arguments, Packed};
use crate::dlpack::{Place, Tensor, current_stream, note_write};
use crate::kernel::{Grid, Kernel};
use crate::program::Program;
use crate::signature::Signature;
use crate::{frameworks, results};

pub struct HostCode {
    program: Arc<Program>,
    partition: HostPartition,
    /// One for each of the partition's.
    kernels: Vec<Kernel>,
}

pub struct HostFunction {
    code: Arc<HostCode>,
    pub name: String,
    function: FuncId,
    pub parameters: Signature,
    /// It has one parameter, or none for `void`.
    result: Signature,
}

/// A buffer of host code.
pub struct Memory {
    pub addresses: Range<usize>,
    is_read_only: bool,
    /// The caller's tensor, or else a row of bytes that host code has allocated.
    pub object: Py<PyAny>,
    pub is_new: bool,
}

impl Memory {
    fn note_write(&self, py: Python<'_>) -> PyResult<()> {
        if self.is_new { Ok(()) } else { note_write(self.object.bind(py)) }
    }
}

impl HostCode {
    pub fn functions(program: &Arc<Program>) -> PyResult<Vec<HostFunction>> {
        if program.module.exports.is_empty() {
            return Ok(Vec::new());
        }
        let partition = HostPartition::new(&program.module).map_err(|errors| program.error(errors))?;
        let kernels = partition.kernels().values().map(|kernel| Kernel::new(program.clone(), kernel.source));
        let code = Arc::new(Self {
            program: program.clone(),
            kernels: kernels.collect::<PyResult<_>>()?,
            partition,
        });
        let module = code.partition.module();
        let exports = module.exports.iter().filter(|export| export.kind == ExportKind::Host);
        let functions = exports.map(|export| {
            let function = &module.functions[export.function];
            let parameters = function.params.iter().map(|param| (&*param.name, param.ty));
            let result = Some(("result", function.result)).filter(|&(_, ty)| ty != TypeId::VOID);
            if function.params.iter().any(|param| param.passing == ir::Passing::Reference) {
                return Err(
                    program.fault("Python cannot pass an `out` parameter; return the value", function.span)
                );
            }
            Ok(HostFunction {
                code: code.clone(),
                name: export.name.clone(),
                function: export.function,
                parameters: Signature::new(module, Interface::of_values(module, parameters)),
                result: Signature::new(module, Interface::of_values(module, result)),
            })
        });
        functions.collect()
    }
}

impl HostFunction {
    pub fn program(&self) -> &Program {
        &self.code.program
    }

    pub fn call<'py>(&self, py: Python<'py>, values: &[Bound<'py, PyAny>]) -> PyResult<Bound<'py, PyAny>> {
        let types = &self.code.partition.module().types;
        let arguments = Arguments::pack(types, &self.parameters, values.iter())?;
        let Packed { data, memory, is_read_only, .. } = &arguments.packed;
        let buffers = arguments.tensors.iter().enumerate().map(|(number, loan)| {
            let object = loan.as_ref().map_or(py.None(), |(object, _)| object.clone().unbind());
            Some(Rc::new(Memory {
                addresses: memory[number].clone(),
                is_read_only: is_read_only[number],
                object,
                is_new: false,
            }))
        });
        let given = Values { data: data.to_vec(), buffers: buffers.collect() };

        let model = match arguments.leading_tensor() {
            Some(tensor) => tensor.clone(),
            None => frameworks(py)?.call_method0("default_tensor")?,
        };
        let place = Tensor::of(&model)?.and_then(|tensor| tensor.place()).unwrap_or(Place::Cpu);
        let stream = if let Place::Cuda(ordinal) = place { current_stream(&model, ordinal)? } else { 0 };
        let mut host = Framework { code: &self.code, model, place, stream, raised: None };
        let interfaces = [&self.parameters.interface, &self.result.interface];
        match interpret::call(&self.code.partition, self.function, &mut host, interfaces, given) {
            Ok(found) => results::unpack(py, types, &self.result, &found),
            Err(fault) => {
                Err(host.raised.unwrap_or_else(|| self.code.program.fault(&fault.message, fault.span())))
            }
        }
    }
}

/// The host library, over the framework of the call's tensors. Every device is theirs.
struct Framework<'a, 'py> {
    code: &'a HostCode,
    /// New tensors are of its kind, and on its device.
    model: Bound<'py, PyAny>,
    place: Place,
    stream: usize,
    /// The exception behind the fault that is on its way up.
    raised: Option<PyErr>,
}

impl Framework<'_, '_> {
    fn catch<T>(&mut self, outcome: PyResult<T>) -> Result<T, String> {
        outcome.map_err(|error| self.raised.insert(error).to_string())
    }

    /// Where the byte at `offset` is, if the host can reach it.
    fn locate(&self, buffer: &Memory, offset: usize) -> Result<*mut u8, String> {
        match self.place {
            Place::Cpu => Ok(std::ptr::with_exposed_provenance_mut(buffer.addresses.start + offset)),
            place => Err(format!("host code cannot reach the elements of a tensor on {place}; use a kernel")),
        }
    }
}

fn lacks<T>(what: &str) -> Result<T, String> {
    Err(format!("a `[TorchEntryPoint]` function cannot use {what}"))
}

fn message<T>(result: Result<T, slang_runtime::Error>) -> Result<T, String> {
    result.map_err(|error| error.to_string())
}

impl Host for Framework<'_, '_> {
    type Device = ();
    type Buffer = Memory;

    fn open_device(&mut self, name: &str) -> Result<(), String> {
        if name == "auto" || name == self.device_name(&()) {
            Ok(())
        } else {
            lacks("another device than that of its tensors")
        }
    }

    fn device_name(&mut self, (): &()) -> String {
        if self.place == Place::Cpu { "cpu" } else { "cuda" }.into()
    }

    fn wait(&mut self, (): &()) -> Result<(), String> {
        let Place::Cuda(ordinal) = self.place else { return Ok(()) };
        self.catch(
            frameworks(self.model.py()).and_then(|it| it.call_method1("synchronize", (ordinal,)).map(drop)),
        )
    }

    fn create_buffer(&mut self, (): &(), count: u32, stride: u32) -> Result<Memory, String> {
        if count == u32::MAX {
            return Err(format!("a tensor has at most {} elements", u32::MAX - 1));
        }
        let size = count as usize * stride as usize;
        let allocate = || {
            let object = frameworks(self.model.py())?.call_method1("zero_bytes", (&self.model, size))?;
            let start = Tensor::of(&object)?.and_then(|tensor| tensor.address()).unwrap_or(0);
            Ok(Memory {
                addresses: start..start + size,
                is_read_only: false,
                object: object.unbind(),
                is_new: true,
            })
        };
        self.catch(allocate())
    }

    fn buffer_size(&mut self, buffer: &Memory) -> usize {
        buffer.addresses.len()
    }

    fn read(&mut self, buffer: &Memory, offset: usize, into: &mut [u8]) -> Result<(), String> {
        // SAFETY: The interpreter has checked the range, and the memory is lent for the call.
        unsafe { self.locate(buffer, offset)?.copy_to(into.as_mut_ptr(), into.len()) };
        Ok(())
    }

    fn write(&mut self, buffer: &Memory, offset: usize, bytes: &[u8]) -> Result<(), String> {
        if buffer.is_read_only {
            return Err("the tensor is read-only".into());
        }
        // SAFETY: As in `read`, and the memory is writable.
        unsafe { self.locate(buffer, offset)?.copy_from(bytes.as_ptr(), bytes.len()) };
        self.catch(buffer.note_write(self.model.py()))
    }

    fn launch(
        &mut self,
        id: KernelId,
        (): &(),
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&Memory>],
    ) -> Result<(), String> {
        let kernel = &self.code.kernels[id.index()];
        let unset = |position: usize| {
            format!("the tensor `{}` is not set", kernel.signature.resources[position].name)
        };
        let buffers =
            buffers.iter().enumerate().map(|(position, buffer)| buffer.ok_or_else(|| unset(position)));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let packed = Packed {
            data: data.into(),
            memory: buffers.iter().map(|buffer| buffer.addresses.clone()).collect(),
            is_read_only: buffers.iter().map(|buffer| buffer.is_read_only).collect(),
            place: self.place,
            stream: self.stream,
        };
        let grid = match kernel.signature.interface.parameters.first() {
            Some(first) if first.name == ir::Kernel::GROUP_SIZE => Grid::Blocks {
                size: std::array::from_fn(|axis| u32::from_le_bytes(data.as_chunks().0[axis])),
                count: grid,
            },
            _ => Grid::Threads(grid),
        };
        // SAFETY: The interpreter has packed them by the kernel's interface, and holds the buffers.
        let launched = self.model.py().detach(|| unsafe { kernel.launch(&packed, grid) });
        self.catch(launched)?;
        let noted = kernel.changed(self.place).and_then(|mut changed| {
            changed.try_for_each(|number| buffers[number].note_write(self.model.py()))
        });
        self.catch(noted)
    }

    fn format(&mut self, format: &[FormatPiece], operands: &[Printed]) -> Vec<u8> {
        printf::interpreted(format, operands)
    }

    fn print(&mut self, text: &[u8]) -> Result<(), String> {
        // By way of Python it keeps its place among the caller's output, and shows in a notebook.
        let py = self.model.py();
        let write = || {
            py.import("sys")?
                .getattr("stdout")?
                .call_method1("write", (String::from_utf8_lossy(text),))
                .map(drop)
        };
        self.catch(write())
    }

    fn parse_int(&mut self, text: &str) -> Result<i32, String> {
        message(library::parse_int(text))
    }

    fn parse_float(&mut self, text: &str) -> Result<f32, String> {
        message(library::parse_float(text))
    }

    fn clock_seconds(&mut self) -> f64 {
        library::clock_seconds()
    }

    fn argument_count(&mut self) -> u32 {
        0
    }

    fn argument(&mut self, _: u32) -> Result<String, String> {
        lacks("`Args`")
    }

    fn fill_buffer(&mut self, _: &Memory, _: &[u8]) -> Result<(), String> {
        lacks("a buffer's `fill`")
    }

    fn copy_buffer(&mut self, _: &Memory, _: &Memory) -> Result<(), String> {
        lacks("a buffer's `copyFrom`")
    }

    fn load_buffer(&mut self, (): &(), _: &str, _: u32) -> Result<Memory, String> {
        lacks("files")
    }

    fn save_buffer(&mut self, _: &Memory, _: &str) -> Result<(), String> {
        lacks("files")
    }

    fn create_texture(&mut self, (): &(), _: [u32; 10]) -> Result<Memory, String> {
        lacks("textures")
    }

    fn load_png(&mut self, (): &(), _: &str) -> Result<Memory, String> {
        lacks("textures")
    }

    fn save_png(&mut self, _: &Memory, _: &str) -> Result<(), String> {
        lacks("textures")
    }
}
