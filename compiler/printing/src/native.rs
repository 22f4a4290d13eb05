//! How a layout compares with that of a printed type, which is C's with matrices as arrays of rows.

use slang_ir::layout::{Layout, Rules};
use slang_ir::{Module, Type, TypeId};

/// The size of the printed type, apart from handles.
pub fn size(module: &Module, ty: TypeId) -> u32 {
    module.layout_of(ty, Rules::C).extent(&module.types).size
}

/// The offset of each field of a printed struct, and the bytes of padding after it.
pub fn offsets_and_gaps(module: &Module, record: TypeId) -> Vec<(u32, u32)> {
    let fields: Vec<_> = module.layout_of(record, Rules::C).fields(&module.types).collect();
    let ends = fields.iter().skip(1).map(|&(offset, _)| offset).chain([size(module, record)]);
    let spaced = fields.iter().zip(ends);
    spaced.map(|(&(offset, field), end)| (offset, end - offset - size(module, field.ty))).collect()
}

/// How the elements of a buffer lie in it.
pub fn element_layout(module: &Module, buffer: TypeId) -> Layout {
    let Type::Buffer(buffer) = module.types[buffer] else { unreachable!("only a buffer has elements") };
    module.layout_of(buffer.element, buffer.rules)
}

/// Whether a row of such elements is an array of their printed type.
pub fn is_native_element(module: &Module, layout: Layout) -> bool {
    is_native(module, layout) && layout.extent(&module.types).stride() == size(module, layout.ty)
}

/// Whether plain data lies in `layout` as it does in its printed type.
pub fn is_native(module: &Module, layout: Layout) -> bool {
    let types = &module.types;
    match types[layout.ty] {
        Type::Scalar(_) => true,
        Type::Struct(_) => {
            let mut fields = layout.fields(types).zip(module.layout_of(layout.ty, Rules::C).fields(types));
            fields.all(|((offset, field), (own_offset, _))| offset == own_offset && is_native(module, field))
                && layout.extent(types).size == size(module, layout.ty)
        }
        _ => {
            let (stride, element) = layout.elements(types);
            stride == size(module, element.ty) && is_native(module, element)
        }
    }
}

/// The bytes from the first of a value to its last. A row of a column-major matrix has gaps.
pub fn reach(module: &Module, layout: Layout) -> u32 {
    match (&module.types[layout.ty], layout.component_stride) {
        (Type::Vector(scalar, lanes), Some(stride)) => stride * (lanes - 1) + scalar.size(),
        _ => layout.extent(&module.types).size,
    }
}

/// Whether a part of the type takes no bytes, which no C++ type can do.
pub fn has_empty_part(module: &Module, ty: TypeId) -> bool {
    let is_empty = |ty: &Type| match ty {
        Type::Struct(record) => record.fields.is_empty(),
        _ => matches!(ty, Type::Array(_, 0)),
    };
    module.types.find_part(ty, &is_empty).is_some()
}
