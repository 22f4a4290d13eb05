//! Borrows a tensor's memory through DLPack. The structs are those of `dlpack.h` 1.3.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyTypeError;
use pyo3::ffi::PyObject;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyDict, PyType};

const MAJOR_VERSION: u32 = 1;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;

/// Whose memory a tensor is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    Cpu,
    Cuda(u32),
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

impl DataType {
    pub const INT: u8 = 0;
    pub const UINT: u8 = 1;
    pub const FLOAT: u8 = 2;
    pub const BOOL: u8 = 6;
    pub const BFLOAT16: Self = Self { code: 4, bits: 16, lanes: 1 };
}

/// As PyTorch and numpy name it.
impl std::fmt::Display for DataType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match ["int", "uint", "float", "handle", "bfloat", "complex"].get(usize::from(self.code)) {
            Some(stem) if self.lanes == 1 => write!(f, "{stem}{}", self.bits),
            _ if self.code == Self::BOOL => f.write_str("bool"),
            _ => write!(
                f,
                "DLPack's type {} of {} bits",
                self.code,
                u32::from(self.bits) * u32::from(self.lanes)
            ),
        }
    }
}

#[repr(C)]
struct Description {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    dtype: DataType,
    shape: *const i64,
    /// Before version 1.2 it is null for a contiguous tensor.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Managed {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
    flags: u64,
    description: Description,
}

/// A producer's table of C functions. They take far less time than `__dlpack__`, and accept `requires_grad`.
#[repr(C)]
#[derive(Clone, Copy)]
struct ExchangeApi {
    version: [u32; 2],
    previous: usize,
    allocate: usize,
    export: unsafe extern "C" fn(*mut PyObject, *mut *mut Managed) -> c_int,
    import: usize,
    describe: usize,
    current_stream: unsafe extern "C" fn(i32, i32, *mut *mut c_void) -> c_int,
}

/// How the tensors of one class are reached.
#[derive(Clone, Copy)]
struct Producer {
    api: Option<ExchangeApi>,
    has_dlpack: bool,
    is_torch: bool,
}

impl Producer {
    fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        /// Bounds what a program that makes classes in a loop can keep alive.
        const MOST_KNOWN: usize = 32;
        static KNOWN: Mutex<Vec<(Py<PyType>, Producer)>> = Mutex::new(Vec::new());
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let class = object.get_type();
        if let Some(&(_, producer)) = known().iter().find(|(known, _)| known.is(&class)) {
            return Ok(producer);
        }
        let producer = Self {
            api: exchange_api(&class),
            has_dlpack: class.hasattr("__dlpack__")?,
            is_torch: crate::frameworks(object.py())?.call_method1("is_torch", (object,))?.is_truthy()?,
        };
        let mut known = known();
        if known.len() < MOST_KNOWN {
            known.push((class.unbind(), producer));
        }
        Ok(producer)
    }
}

fn exchange_api(class: &Bound<'_, PyType>) -> Option<ExchangeApi> {
    let table = contents(&class.getattr("__dlpack_c_exchange_api__").ok()?, c"dlpack_exchange_api")?;
    // SAFETY: Every version of the table starts with its version, and this one has these fields.
    unsafe { (table.cast::<u32>().read() == MAJOR_VERSION).then(|| table.cast::<ExchangeApi>().read()) }
}

fn contents(capsule: &Bound<'_, PyAny>, name: &CStr) -> Option<NonNull<c_void>> {
    capsule.cast::<PyCapsule>().ok()?.pointer_checked(Some(name)).ok()
}

/// What keeps the description and the memory alive.
enum Owner {
    Managed(NonNull<Managed>),
    /// A capsule that is never marked as used frees its tensor itself.
    Capsule(#[expect(dead_code, reason = "it is only dropped")] Py<PyAny>),
}

/// It is dropped on the thread that made it, while that is attached to Python.
pub struct Tensor {
    description: NonNull<Description>,
    pub is_read_only: bool,
    owner: Owner,
}

impl Drop for Tensor {
    fn drop(&mut self) {
        if let Owner::Managed(managed) = self.owner {
            // SAFETY: The producer handed the tensor over, and this is the one call of its deleter.
            unsafe { managed.as_ref().deleter.inspect(|delete| delete(managed.as_ptr())) };
        }
    }
}

impl Tensor {
    /// `None` if the object is no tensor.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let (py, producer) = (object.py(), Producer::of(object)?);
        // DLPack cannot say this, so the values would have the wrong sign.
        if producer.is_torch && object.call_method0(intern!(py, "is_neg"))?.is_truthy()? {
            return Err(crate::TensorError::new_err("its sign is not yet applied; call `.resolve_neg()`"));
        }
        match producer.api {
            Some(api) => {
                let mut managed = std::ptr::null_mut();
                // SAFETY: The table is that of the object's class, and the thread is attached.
                let status = unsafe { (api.export)(object.as_ptr(), &mut managed) };
                let managed =
                    NonNull::new(managed).filter(|_| status == 0).ok_or_else(|| PyErr::fetch(py))?;
                // SAFETY: The function has handed it over.
                unsafe { Self::versioned(managed, Owner::Managed(managed)) }.map(Some)
            }
            None if producer.is_torch => {
                Self::of_capsule(&object.call_method0(intern!(py, "detach"))?).map(Some)
            }
            None if producer.has_dlpack => Self::of_capsule(object).map(Some),
            None => Ok(None),
        }
    }

    fn of_capsule(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let (method, options) = (intern!(py, "__dlpack__"), PyDict::new(py));
        options.set_item(intern!(py, "max_version"), (MAJOR_VERSION, 0))?;
        let capsule = match object.call_method(method, (), Some(&options)) {
            // It is from before DLPack had versions.
            Err(error) if error.is_instance_of::<PyTypeError>(py) => object.call_method0(method)?,
            capsule => capsule?,
        };
        if let Some(managed) = contents(&capsule, c"dltensor_versioned") {
            // SAFETY: A capsule of this name holds such a tensor for as long as it lives.
            return unsafe { Self::versioned(managed.cast(), Owner::Capsule(capsule.unbind())) };
        }
        // The older struct starts with the description.
        let description = contents(&capsule, c"dltensor")
            .ok_or_else(|| PyTypeError::new_err("`__dlpack__` gave no tensor"))?;
        Ok(Self {
            description: description.cast(),
            is_read_only: false,
            owner: Owner::Capsule(capsule.unbind()),
        })
    }

    /// # Safety
    /// `managed` must be valid for as long as `owner` lives.
    unsafe fn versioned(managed: NonNull<Managed>, owner: Owner) -> PyResult<Self> {
        // SAFETY: The caller's promise. Every version has the fields up to the deleter.
        let Managed { version, flags, description, .. } = unsafe { managed.as_ref() };
        // What is written to a copy would be lost.
        let tensor = Self {
            description: description.into(),
            is_read_only: flags & (READ_ONLY | IS_COPIED) != 0,
            owner,
        };
        if version[0] != MAJOR_VERSION {
            return Err(crate::TensorError::new_err(format!("it uses version {} of DLPack", version[0])));
        }
        Ok(tensor)
    }

    fn description(&self) -> &Description {
        // SAFETY: The owner keeps it alive.
        unsafe { self.description.as_ref() }
    }

    /// `None` for a kind of device that no kernel runs on.
    pub fn place(&self) -> Option<Place> {
        match self.description().device_type {
            CPU | CUDA_HOST => Some(Place::Cpu),
            CUDA | CUDA_MANAGED => Some(Place::Cuda(self.description().device_id.cast_unsigned())),
            _ => None,
        }
    }

    pub fn dtype(&self) -> DataType {
        self.description().dtype
    }

    /// Of the element whose indices are all zero. It is `None` if the tensor has no memory.
    pub fn address(&self) -> Option<usize> {
        let Description { data, byte_offset, .. } = *self.description();
        (!data.is_null()).then(|| data.expose_provenance() + byte_offset as usize)
    }

    pub fn shape(&self) -> &[i64] {
        self.numbers(self.description().shape).unwrap_or_default()
    }

    /// In scalars.
    pub fn stride(&self, dimension: usize) -> i64 {
        match self.numbers(self.description().strides) {
            Some(strides) => strides[dimension],
            None => self.shape()[dimension + 1..].iter().product(),
        }
    }

    fn numbers(&self, start: *const i64) -> Option<&[i64]> {
        // SAFETY: The shape and the strides have a number for each dimension, and the owner keeps them alive.
        (!start.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(start, self.description().rank as usize) })
    }
}

/// The `CUstream` on which the framework of a tensor now queues its work for a GPU.
pub fn current_stream(tensor: &Bound<'_, PyAny>, ordinal: u32) -> PyResult<usize> {
    match Producer::of(tensor)? {
        Producer { api: Some(api), .. } => {
            let mut stream = std::ptr::null_mut();
            // SAFETY: The table is that of the tensor's class, and the thread is attached.
            match unsafe { (api.current_stream)(CUDA, ordinal.cast_signed(), &mut stream) } {
                0 => Ok(stream.expose_provenance()),
                _ => Err(PyErr::fetch(tensor.py())),
            }
        }
        Producer { is_torch: true, .. } => {
            crate::frameworks(tensor.py())?.call_method1("current_stream", (ordinal,))?.extract()
        }
        // `__dlpack__` without a stream has made the default one wait for the tensor.
        _ => Ok(0),
    }
}

/// Tells PyTorch that a tensor was changed in place, so that a backward pass which needs its old values raises.
pub fn note_write(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static INCREMENT_VERSION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if Producer::of(tensor)?.is_torch {
        INCREMENT_VERSION
            .import(tensor.py(), "torch.autograd.graph", "increment_version")?
            .call1((tensor,))?;
    }
    Ok(())
}
