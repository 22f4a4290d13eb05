//! How a layout compares with that of a printed type, which is C's with matrices as arrays of rows.

use slang_ir::layout::{Layout, Rules};
use slang_ir::{Module, Type, TypeId};

/// Whether plain data lies in `layout` as it does in its printed type.
pub fn is_native(module: &Module, layout: Layout) -> bool {
    let types = &module.types;
    let own = |ty| module.layout_of(ty, Rules::C);
    match types[layout.ty] {
        Type::Scalar(_) => true,
        Type::Struct(_) => {
            let mut fields = layout.fields(types).zip(own(layout.ty).fields(types));
            fields.all(|((offset, field), (own_offset, _))| offset == own_offset && is_native(module, field))
                && layout.extent(types).size == own(layout.ty).extent(types).size
        }
        _ => {
            let (stride, element) = layout.elements(types);
            stride == own(element.ty).extent(types).size && is_native(module, element)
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
