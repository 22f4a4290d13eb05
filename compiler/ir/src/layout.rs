//! Where the bytes of plain data lie in memory.

use crate::{Scalar, Type, TypeId, Types};

/// A convention for sizes, alignments and padding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rules {
    /// C's, with vectors aligned as their scalar. Programs that our runtime runs use it.
    C,
    /// Vulkan's and WebGPU's for storage buffers.
    Std430,
    /// Vulkan's and WebGPU's for constant buffers.
    Std140,
    /// Direct3D's for constant buffers: nothing small straddles 16 bytes, and nothing is padded at its end.
    Direct3d,
    /// Metal's for constant buffers: three components take the room of four, and a `bool` one byte.
    Metal,
    /// CUDA's: C's, except that a vector of two or four components is aligned to its size, up to 16 bytes.
    Cuda,
}

/// Which components of a matrix are neighbours in memory. Indexing is the same either way.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MatrixOrder {
    /// Those of a row.
    RowMajor,
    /// Those of a column.
    ColumnMajor,
}

/// The layout of what does not choose its own: a compiler option.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Defaults {
    /// For structured buffers.
    pub storage: Rules,
    /// For constant buffers and parameter blocks.
    pub uniform: Rules,
    /// For matrices without `row_major` or `column_major`.
    pub matrix_order: MatrixOrder,
}

impl Defaults {
    /// The one layout of programs that our runtime runs.
    pub const RUNTIME: Self =
        Self { storage: Rules::C, uniform: Rules::C, matrix_order: MatrixOrder::RowMajor };
    /// What slangc gives SPIR-V and WGSL.
    pub const SHADER: Self =
        Self { storage: Rules::Std430, uniform: Rules::Std140, matrix_order: MatrixOrder::ColumnMajor };
    /// What it gives HLSL.
    pub const DIRECT3D: Self = Self { storage: Rules::C, uniform: Rules::Direct3d, ..Self::SHADER };
    /// What it gives CUDA.
    pub const CUDA: Self = Self { storage: Rules::Cuda, uniform: Rules::Cuda, ..Self::SHADER };
    /// What it gives C++.
    pub const CPP: Self = Self { storage: Rules::C, uniform: Rules::C, ..Self::SHADER };
    /// What it gives Metal.
    pub const METAL: Self = Self { storage: Rules::C, uniform: Rules::Metal, ..Self::SHADER };
}

impl Default for Defaults {
    fn default() -> Self {
        Self::RUNTIME
    }
}

/// A type in memory. Every part of one is another, so offsets are found by walking down.
///
/// The front end limits the size of types, so sizes fit in 32 bits. Handles take no bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Layout {
    /// What is laid out.
    pub ty: TypeId,
    /// They hold for all its parts too.
    pub rules: Rules,
    /// For the matrices in it, unless their field has its own.
    pub matrix_order: MatrixOrder,
    /// Set for a row of a column-major matrix, whose components are this far apart.
    pub component_stride: Option<u32>,
}

/// The size and alignment of a [`Layout`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Extent {
    /// In bytes.
    pub size: u32,
    /// In bytes: a power of two.
    pub align: u32,
}

impl Extent {
    /// The distance between neighbours in a buffer.
    pub fn stride(self) -> u32 {
        self.size.next_multiple_of(self.align)
    }
}

/// Bytes of a struct.
pub struct Part<'t> {
    /// From the start of the struct.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// `None` for padding.
    pub field: Option<&'t crate::Field>,
}

impl Layout {
    /// The layout of a whole value, as opposed to a row of a matrix.
    pub fn new(ty: TypeId, rules: Rules, matrix_order: MatrixOrder) -> Self {
        Self { ty, rules, matrix_order, component_stride: None }
    }

    /// Works out the size and alignment, from those of the parts.
    pub fn extent(self, types: &Types) -> Extent {
        match &types[self.ty] {
            &Type::Scalar(scalar) => {
                Extent { size: self.scalar_size(scalar), align: self.scalar_size(scalar) }
            }
            &Type::Vector(scalar, lanes) => {
                let (lanes, aligned_lanes) = match self.rules {
                    Rules::C | Rules::Direct3d => (lanes, 1),
                    Rules::Std430 | Rules::Std140 => (lanes, lanes.next_power_of_two()),
                    Rules::Cuda => (lanes, if lanes == 3 { 1 } else { lanes.min(16 / scalar.size()) }),
                    Rules::Metal => (lanes.next_power_of_two(), lanes.next_power_of_two()),
                };
                Extent {
                    size: self.scalar_size(scalar) * lanes,
                    align: self.scalar_size(scalar) * aligned_lanes,
                }
            }
            &Type::Matrix { scalar, rows, columns } => match self.matrix_order {
                MatrixOrder::RowMajor => self.array_extent(types, TypeId::vector(scalar, columns), rows),
                MatrixOrder::ColumnMajor => self.array_extent(types, TypeId::vector(scalar, rows), columns),
            },
            &Type::Array(element, length) => self.array_extent(types, element, length),
            Type::Struct(_) => {
                let mut whole = Extent { size: 0, align: self.least_aggregate_align() };
                for (offset, _, extent) in self.field_extents(types) {
                    whole = Extent {
                        size: whole.size.max(offset + extent.size),
                        align: whole.align.max(extent.align),
                    };
                }
                if self.rules == Rules::Direct3d { whole } else { Extent { size: whole.stride(), ..whole } }
            }
            Type::Void
            | Type::Buffer(_)
            | Type::Texture(_)
            | Type::Sampler { .. }
            | Type::Device
            | Type::String
            | Type::List => Extent { size: 0, align: 1 },
        }
    }

    /// The offset and layout of each field of a struct.
    pub fn fields(self, types: &Types) -> impl Iterator<Item = (u32, Layout)> {
        self.field_extents(types).map(|(offset, layout, _)| (offset, layout))
    }

    /// The fields of a struct, and the padding between and after them.
    pub fn parts(self, types: &Types) -> Vec<Part<'_>> {
        let Type::Struct(record) = &types[self.ty] else { return Vec::new() };
        let padding =
            |offset: u32, end: u32| (end > offset).then(|| Part { offset, size: end - offset, field: None });
        let (mut parts, mut end) = (Vec::new(), 0);
        for ((offset, own), field) in self.fields(types).zip(&record.fields) {
            parts.extend(padding(end, offset));
            end = offset + own.extent(types).size;
            parts.push(Part { offset, size: end - offset, field: Some(field) });
        }
        parts.extend(padding(end, self.extent(types).size));
        parts
    }

    /// The stride and layout of the elements of an array or vector, or the rows of a matrix.
    ///
    /// # Panics
    /// If the type is none of those.
    pub fn elements(self, types: &Types) -> (u32, Layout) {
        let element = self.of(types.member(self.ty, 0));
        match (&types[self.ty], self.matrix_order) {
            (&Type::Vector(scalar, _), _) => {
                (self.component_stride.unwrap_or(self.scalar_size(scalar)), element)
            }
            (&Type::Matrix { scalar, rows, .. }, MatrixOrder::ColumnMajor) => {
                let column = self.array_extent(types, TypeId::vector(scalar, rows), 1);
                (self.scalar_size(scalar), Layout { component_stride: Some(column.stride()), ..element })
            }
            _ => (self.array_extent(types, element.ty, 1).stride(), element),
        }
    }

    /// The offset and layout of a field, or of an element at a known index.
    pub fn member(self, types: &Types, index: u32) -> (u32, Layout) {
        if let Some(field) = self.fields(types).nth(index as usize) {
            return field;
        }
        let (stride, element) = self.elements(types);
        (stride * index, element)
    }

    /// The offset and layout of what a path of members leads to.
    pub fn at(self, types: &Types, path: &[u32]) -> (u32, Layout) {
        path.iter().fold((0, self), |(offset, layout), &index| {
            let (start, member) = layout.member(types, index);
            (offset + start, member)
        })
    }

    fn of(self, ty: TypeId) -> Layout {
        Layout::new(ty, self.rules, self.matrix_order)
    }

    fn scalar_size(self, scalar: Scalar) -> u32 {
        if (self.rules, scalar) == (Rules::Metal, Scalar::Bool) { 1 } else { scalar.size() }
    }

    fn least_aggregate_align(self) -> u32 {
        if matches!(self.rules, Rules::Std140 | Rules::Direct3d) { 16 } else { 1 }
    }

    fn array_extent(self, types: &Types, element: TypeId, length: u32) -> Extent {
        let element = self.of(element).extent(types);
        let align = element.align.max(self.least_aggregate_align());
        let stride = element.size.next_multiple_of(align);
        let unpadded = if self.rules == Rules::Direct3d && length > 0 { stride - element.size } else { 0 };
        Extent { size: stride * length - unpadded, align }
    }

    fn field_extents(self, types: &Types) -> impl Iterator<Item = (u32, Layout, Extent)> {
        let fields = match &types[self.ty] {
            Type::Struct(record) => record.fields.as_slice(),
            _ => &[],
        };
        let mut end = 0u32;
        fields.iter().map(move |field| {
            let layout = Layout::new(field.ty, self.rules, field.matrix_order.unwrap_or(self.matrix_order));
            let extent = layout.extent(types);
            let mut offset = end.next_multiple_of(extent.align);
            if self.rules == Rules::Direct3d && offset % 16 + extent.size > 16 {
                offset = offset.next_multiple_of(16);
            }
            let offset = field.offset.unwrap_or(offset);
            end = offset + extent.size;
            (offset, layout, extent)
        })
    }
}
