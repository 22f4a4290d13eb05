//! What a tensor must be like to hold elements of a Slang type, and where those lie in it.

use std::ops::Range;

use slang_compiler::Module;
use slang_compiler::ir::tensor::MAX_RANK;
use slang_compiler::ir::{BufferType, Scalar, Type, TypeId, Types};

use crate::dlpack::{DataType, Place, Tensor};

/// A `float3` is three `float32` along a last dimension.
#[derive(Clone, Debug)]
pub struct Element {
    pub dtype: DataType,
    pub shape: Vec<i64>,
    /// In bytes.
    pub stride: u32,
}

/// The fields of a `TensorView`, and the memory of its buffer.
pub struct View {
    pub addresses: Range<usize>,
    pub sizes: [u32; MAX_RANK],
    pub strides: [u32; MAX_RANK],
    pub start: u32,
    pub rank: u32,
}

impl View {
    pub const ABSENT: Self =
        Self { addresses: 0..0, sizes: [0, 1, 1, 1, 1], strides: [1; MAX_RANK], start: 0, rank: 1 };

    pub fn is_broadcast(&self) -> bool {
        !self.addresses.is_empty()
            && self.sizes.iter().zip(self.strides).any(|(&size, stride)| size > 1 && stride == 0)
    }
}

impl Element {
    /// With `is_bool`, bytes stand for a tensor's `bool`.
    pub fn of(module: &Module, buffer: BufferType, is_bool: bool) -> Self {
        let stride = module.layout_of(buffer.element, buffer.rules).extent(&module.types).stride();
        let size =
            |(dtype, shape): &(DataType, Vec<i64>)| i64::from(dtype.bits / 8) * shape.iter().product::<i64>();
        let whole = scalars(&module.types, buffer.element).filter(|found| size(found) == i64::from(stride));
        let (dtype, shape) = whole.unwrap_or((dtype_of(Scalar::U8), vec![stride.into()]));
        Self {
            dtype: if is_bool { DataType { code: DataType::BOOL, ..dtype } } else { dtype },
            shape,
            stride,
        }
    }

    pub fn scalar_count(&self) -> i64 {
        self.shape.iter().product()
    }

    /// An error says what is wrong with the tensor.
    pub fn view(&self, tensor: &Tensor) -> Result<View, String> {
        self.check_dtype(tensor)?;
        let shape = tensor.shape();
        let is_empty = shape.contains(&0);
        // AVX-512's `memcmp` is slow on the dangling pointer of an empty `Vec`: a tenth of a small launch.
        let outer = if self.shape.is_empty() { Some(shape) } else { shape.strip_suffix(&self.shape[..]) };
        let Some(outer) = outer.or(is_empty.then_some(shape)) else {
            return Err(format!("its shape must end in {:?}, but is {shape:?}", self.shape));
        };
        if outer.len() > MAX_RANK {
            return Err(format!("its rank is {}, and the limit is {MAX_RANK}", outer.len()));
        }
        let mut view = View { sizes: [1; MAX_RANK], rank: outer.len() as u32, ..View::ABSENT };
        let (count, mut reach) = (self.scalar_count().max(1), [0i64; 2]);
        for (dimension, &size) in outer.iter().enumerate() {
            let stride = tensor.stride(dimension);
            if size > 1 && stride % count != 0 && !is_empty {
                return Err("its elements are not whole strides apart; make it contiguous".into());
            }
            view.sizes[dimension] = size.try_into().map_err(|_| too_large())?;
            view.strides[dimension] = (stride / count) as u32;
            let end = &mut reach[usize::from(stride > 0)];
            *end = end.saturating_add((size - 1).saturating_mul(stride / count));
        }
        if is_empty {
            return Ok(view);
        }
        if !is_contiguous(tensor, outer.len()) {
            return Err(format!("its last dimensions, {:?}, must be contiguous", self.shape));
        }
        let [before, after] = reach.map(|distance| distance.unsigned_abs().min(u32::MAX.into()));
        view.start = before as u32;
        view.addresses = self.addresses(tensor, before, before + after + 1)?;
        Ok(view)
    }

    /// The memory of a tensor of any shape, as a structured buffer.
    pub fn buffer(&self, tensor: &Tensor) -> Result<Range<usize>, String> {
        self.check_dtype(tensor)?;
        let (scalars, count) = (tensor.shape().iter().product::<i64>(), self.scalar_count().max(1));
        match scalars {
            0 => Ok(0..0),
            _ if !is_contiguous(tensor, 0) => {
                Err("it must be contiguous, since the parameter is a buffer".into())
            }
            _ if scalars % count != 0 => {
                Err(format!("its {scalars} numbers are not whole elements of {count}"))
            }
            _ => self.addresses(tensor, 0, (scalars / count) as u64),
        }
    }

    fn check_dtype(&self, tensor: &Tensor) -> Result<(), String> {
        match tensor.dtype() {
            dtype if dtype == self.dtype => Ok(()),
            dtype @ DataType::BFLOAT16 => Err(format!(
                "its dtype must be {}, but is {dtype}; convert it, or declare a `TensorView<BFloat16>`",
                self.dtype
            )),
            dtype => Err(format!("its dtype must be {}, but is {dtype}", self.dtype)),
        }
    }

    /// Those of `count` elements, of which `before` lie below the tensor's address.
    fn addresses(&self, tensor: &Tensor, before: u64, count: u64) -> Result<Range<usize>, String> {
        if count >= u64::from(u32::MAX) {
            return Err(too_large());
        }
        let address = tensor.address().ok_or("it has no memory")?;
        // Only a struct of several types is more strictly aligned than its dtype says.
        let align = match tensor.place() {
            Some(Place::Cpu) if self.dtype.bits > 8 || self.shape.is_empty() => {
                u32::from(self.dtype.bits / 8)
            }
            _ => slang_abi::cuda::alignment(self.stride),
        };
        if !address.is_multiple_of(align as usize) {
            return Err(format!("its address is not a multiple of {align} bytes; make a copy of it"));
        }
        let start = address - before as usize * self.stride as usize;
        Ok(start..start + count as usize * self.stride as usize)
    }
}

fn too_large() -> String {
    format!("it spans more than the limit of {} elements", u32::MAX - 1)
}

/// Whether the dimensions from `first` on are.
fn is_contiguous(tensor: &Tensor, first: usize) -> bool {
    let mut expected = 1;
    tensor.shape().iter().enumerate().skip(first).rev().all(|(dimension, &size)| {
        let fits = size == 1 || tensor.stride(dimension) == expected;
        expected *= size;
        fits
    })
}

fn dtype_of(scalar: Scalar) -> DataType {
    let code = match scalar {
        _ if scalar.is_float() => DataType::FLOAT,
        _ if scalar.is_signed() || scalar == Scalar::Bool => DataType::INT,
        _ => DataType::UINT,
    };
    DataType { code, bits: scalar.bits() as u8, lanes: 1 }
}

/// The one kind of scalar that a type is made of, and their shape. A struct is one row.
fn scalars(types: &Types, ty: TypeId) -> Option<(DataType, Vec<i64>)> {
    match &types[ty] {
        &Type::Scalar(scalar) => Some((dtype_of(scalar), Vec::new())),
        Type::Struct(record) if record.name == "BFloat16" => Some((DataType::BFLOAT16, Vec::new())),
        Type::Struct(record) => {
            let fields =
                record.fields.iter().map(|field| scalars(types, field.ty)).collect::<Option<Vec<_>>>()?;
            let count = fields.iter().map(|(_, shape)| shape.iter().product::<i64>()).sum();
            let &(scalar, _) = fields.first()?;
            fields.iter().all(|field| field.0 == scalar).then(|| (scalar, vec![count]))
        }
        _ => {
            let (scalar, inner) = scalars(types, types.element(ty)?)?;
            Some((scalar, [vec![types.member_count(ty)?.into()], inner].concat()))
        }
    }
}
