//! The types of textures, and of arrays of them without a length.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Field, TextureAccess, TextureShape, TextureType, Type, TypeId, Types};

use super::{Built, plain_struct};
use crate::check::Checker;
use crate::ty::Ty;

/// The type of a `_Texture` with these generic arguments, of which `texel` is the first.
pub(super) fn texture_type<'a>(
    checker: &Checker<'a>,
    types: &mut Types,
    ty: Ty<'a>,
    texel: TypeId,
) -> Built<Type> {
    let args = ty.args;
    let [arrayed, multisampled, depth, combined] = [2, 3, 6, 7].map(|index| args[index].as_int() != Some(0));
    let (scalar, lanes) = types.lanes(texel).filter(|(scalar, _)| scalar.size() <= 4).ok_or_else(|| {
        let message =
            format!("a texel cannot be a `{}`: its channels have up to 32 bits", types.display(texel));
        Diagnostic::error(Code::Unsupported, message)
    })?;
    if args[8].as_int() != Some(0) {
        return Err(Diagnostic::error(Code::Unsupported, "a texture's type cannot give its format")
            .help("put `[format(\"rgba8\")]`, or its like, on the shader parameter"));
    }
    let shape = match args[1].as_named().map(|shape| checker.defs[shape.def].name()) {
        Some("__Shape1D") => TextureShape::D1,
        Some("__Shape3D") => TextureShape::D3,
        Some("__ShapeCube") => TextureShape::Cube,
        Some("__ShapeBuffer") => TextureShape::Buffer,
        _ => TextureShape::D2,
    };
    let access = match args[5].as_int() {
        Some(1) => TextureAccess::ReadWrite,
        Some(2) => TextureAccess::Write,
        _ => TextureAccess::Read,
    };
    let texture =
        Type::Texture(TextureType { scalar, lanes, shape, access, arrayed, multisampled, depth, combined });
    if !combined {
        return Ok(texture);
    }
    let fields = [("texture", texture), ("sampler", Type::Sampler { compares: depth })];
    let fields: Vec<_> = fields.map(|(name, ty)| Field::new(name, types.intern(ty))).into();
    let name = types.display(fields[0].ty).replace("Texture", "Sampler");
    Ok(plain_struct(name, fields))
}

/// `None` unless `element` is a texture, a sampler, or both in one.
pub(super) fn array_of(types: &Types, element: TypeId) -> Option<Type> {
    let is_handle = matches!(types[element], Type::Texture(_) | Type::Sampler { .. })
        || types.combined_texture(element).is_some();
    let (name, fields) = (format!("{}[]", types.display(element)), vec![Field::new("elements", element)]);
    is_handle.then(|| plain_struct(name, fields))
}
