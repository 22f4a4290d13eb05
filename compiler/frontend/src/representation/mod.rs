//! The IR type of each of the checker's types. Lowering needs them, and so does `sizeof`.

mod handles;
mod offsets;
mod structs;
mod unions;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::{Defaults, Extent, Layout, MatrixOrder, Rules};
use slang_ir::{Access, BufferType, Field, Id, Scalar, StructRole, StructType, Type, TypeId, Types};

pub use unions::{ID_FIELD, PAYLOAD_FIELD, Registered, Unions};

use crate::check::Checker;
use crate::ty::{Head, Item, Ty};

/// The most scalars that one value may hold. Its size then fits in 31 bits under any layout.
const MAX_SCALARS: u64 = 1 << 26;
/// What a buffer, texture or sampler counts as, since a launch passes each on its own.
const SCALARS_PER_RESOURCE: u64 = 64;

/// The error has no span yet, unless it is about a field.
type Built<T> = Result<T, Diagnostic>;

#[derive(Default)]
pub struct Representations<'a> {
    layout: Defaults,
    msvc_bit_fields: bool,
    /// A struct is called what its `[PyExport]` says.
    is_for_python: bool,
    /// `None` while it is being worked out.
    known: FxHashMap<Ty<'a>, Option<(TypeId, u64)>>,
    /// For the structs that have bit-fields: where each field lies.
    packed: FxHashMap<Ty<'a>, Vec<Position>>,
    pub unions: Unions<'a>,
    /// For a union and one of its types, the field that holds that type.
    contents: FxHashMap<(Ty<'a>, Ty<'a>), u32>,
    /// The types that `sizeof` measures, which belong to no module.
    measured: Types,
}

/// Where a field lies in the IR's struct.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: u32,
    /// The offset and width of a bit-field.
    pub bits: Option<(u32, u32)>,
}

fn unsupported<T>(message: String) -> Built<T> {
    Err(Diagnostic::error(Code::Unsupported, message))
}

impl<'a> Representations<'a> {
    pub fn new(options: &crate::Options) -> Self {
        Self {
            layout: options.layout,
            msvc_bit_fields: options.msvc_bit_fields,
            is_for_python: options.host_roots == crate::HostRoots::Python,
            ..Self::default()
        }
    }

    /// The size and alignment of a type, under C's rules unless `layout` names others. A type that
    /// has none is reported.
    pub fn extent(&mut self, checker: &mut Checker<'a>, ty: Ty<'a>, layout: Ty<'a>) -> Extent {
        let mut types = std::mem::take(&mut self.measured);
        let is_dynamic = ty.find(&mut |part| checker.is_abstract(part)).is_some();
        let extent = match self.ir_type(checker, &mut types, ty) {
            Ok(id) if types.is_plain_data(id) && !is_dynamic => Layout::new(
                id,
                stated_rules(checker, Some(&layout)).unwrap_or(Rules::C),
                MatrixOrder::RowMajor,
            )
            .extent(&types),
            _ => {
                let span = ty.as_named().map_or(checker.present_span(), |item| checker.defs[item.def].span());
                checker.error(
                    Code::TypeMismatch,
                    span,
                    format!("`{}` has no size, since it is not plain data", checker.show(ty)),
                );
                Extent { size: 0, align: 1 }
            }
        };
        self.measured = types;
        extent
    }

    /// C's layout of a type, with the table that holds it. `None` unless it is plain data.
    pub fn plain_layout(checker: &mut Checker<'a>, ty: Ty<'a>) -> Option<(Types, Layout)> {
        let (mut own, mut types) = (Self::default(), Types::default());
        let id = own.ir_type(checker, &mut types, ty).ok()?;
        // The size of an interface-typed field depends on the whole program.
        let is_known = types.is_plain_data(id) && !own.known.keys().any(|&part| checker.is_abstract(part));
        is_known.then(|| (types, Layout::new(id, Rules::C, MatrixOrder::RowMajor)))
    }

    pub fn position(&self, ty: Ty<'a>, field: u32) -> Position {
        self.packed
            .get(&ty)
            .map_or(Position { index: field, bits: None }, |positions| positions[field as usize])
    }

    /// Every type that has been lowered, but for scalars.
    pub fn types(&self) -> Vec<Ty<'a>> {
        self.known.keys().copied().collect()
    }

    pub fn has_bit_fields(&self, ty: Ty<'a>) -> bool {
        self.packed.contains_key(&ty)
    }

    /// `void` is an empty struct here, as the type of a value.
    pub fn ir_type(&mut self, checker: &mut Checker<'a>, types: &mut Types, ty: Ty<'a>) -> Built<TypeId> {
        Ok(self.measure(checker, types, ty)?.0)
    }

    /// The type, and how many scalars it holds.
    fn measure(&mut self, checker: &mut Checker<'a>, types: &mut Types, ty: Ty<'a>) -> Built<(TypeId, u64)> {
        if let Some(scalar) = ty.as_scalar() {
            return Ok((TypeId::scalar(scalar), 1));
        }
        match self.known.get(&ty) {
            Some(&Some(known)) => return Ok(known),
            Some(None) => {
                return Err(Diagnostic::error(
                    Code::CyclicDefinition,
                    format!("a `{}` would contain itself", checker.show(ty)),
                ));
            }
            None => {}
        }
        self.known.insert(ty, None);
        let built = checker.asking(|checker| self.build(checker, types, ty));
        let built = built.unwrap_or_else(|| Err(Diagnostic::internal("a type is not known")));
        let result = built.and_then(|(built, scalars)| match scalars {
            // Many empty structs are as much work as many scalars.
            ..=MAX_SCALARS => Ok((types.intern(built), scalars.max(1))),
            _ => Err(Diagnostic::error(
                Code::Limit,
                format!("a `{}` holds more than the limit of {MAX_SCALARS} scalars", checker.show(ty)),
            )),
        });
        match result {
            Ok(known) => self.known.insert(ty, Some(known)),
            Err(_) => self.known.remove(&ty),
        };
        result
    }

    fn build(&mut self, checker: &mut Checker<'a>, types: &mut Types, ty: Ty<'a>) -> Built<(Type, u64)> {
        let shown = |checker: &Checker<'a>| checker.show(ty);
        let members: Vec<(String, Ty<'a>)> = match ty.parts() {
            (Head::Vector | Head::Matrix, [component, sizes @ ..]) => {
                let size = |size: &Ty<'a>| {
                    size.as_int().filter(|size| (1..=4).contains(size)).map(|size| size as u32)
                };
                let sizes: Option<Vec<u32>> = sizes.iter().map(size).collect();
                return match (checker.scalar_of(*component), sizes.as_deref()) {
                    (Some(scalar), Some(&[lanes])) => Ok((types[TypeId::vector(scalar, lanes)].clone(), 4)),
                    (Some(scalar), Some(&[rows, columns])) => {
                        Ok((Type::Matrix { scalar, rows, columns }, 16))
                    }
                    _ => unsupported(format!(
                        "`{}` is no vector or matrix: it needs scalars, and from 1 to 4 each way",
                        shown(checker)
                    )),
                };
            }
            (Head::Array, &[element, length]) => {
                if length == Ty::UNSIZED
                    && (checker.api == Some(crate::Api::Vulkan) || checker.checks_every_stage)
                {
                    let element = self.ir_type(checker, types, element)?;
                    let array = handles::array_of(types, element).map(|array| Ok((array, 1)));
                    let message = || {
                        format!(
                            "`{}` needs a length; only textures and samplers can do without",
                            shown(checker)
                        )
                    };
                    return array.unwrap_or_else(|| unsupported(message()));
                }
                let Some(length) = length.as_int().and_then(|length| u64::try_from(length).ok()) else {
                    return unsupported(format!("`{}` needs a length", shown(checker)));
                };
                let (element, scalars) = self.measure(checker, types, element)?;
                return Ok((Type::Array(element, length as u32), scalars.saturating_mul(length)));
            }
            _ if checker.is_abstract(ty) && !ty.is_generic => return self.build_union(checker, types, ty),
            (Head::Fields, &[class]) if let Some(item) = class.as_named() => {
                return self.build_struct(checker, types, ty, item, StructRole::Plain);
            }
            (Head::Named(def), args) => return self.build_named(checker, types, ty, Item { def, args }),
            (Head::Pack, elements) => {
                elements.iter().enumerate().map(|(index, &element)| (format!("_{index}"), element)).collect()
            }
            (Head::Void | Head::Function(_), _) => Vec::new(),
            _ => {
                let (closure, owner) =
                    checker.as_lambda(ty).ok_or_else(|| Diagnostic::internal("a type is not known"))?;
                let captured = closure.captures.iter().map(|(local, _)| closure.body.locals[local.index()]);
                captured.map(|local| (local.name.into(), checker.instantiate(local.ty, owner))).collect()
            }
        };
        let (mut fields, mut total) = (Vec::new(), 0);
        for (name, member) in members {
            let (ty, scalars) = self.measure(checker, types, member)?;
            fields.push(Field::new(name, ty));
            total += scalars;
        }
        let name = if ty.head == Head::Pack { format!("Pack<{}>", shown(checker)) } else { shown(checker) };
        Ok((plain_struct(name, fields), total))
    }

    fn build_named(
        &mut self,
        checker: &mut Checker<'a>,
        types: &mut Types,
        ty: Ty<'a>,
        item: Item<'a>,
    ) -> Built<(Type, u64)> {
        if let Some(scalar) = checker.enum_scalar(ty) {
            return Ok((Type::Scalar(scalar), 1));
        }
        let mut element = |checker: &mut Checker<'a>, element: Ty<'a>| {
            let id = self.ir_type(checker, types, element)?;
            self.unions.admit(checker, element);
            if types.is_plain_data(id) {
                Ok(id)
            } else {
                unsupported(format!(
                    "the elements of a `{}` must be plain data, without handles",
                    checker.show(ty)
                ))
            }
        };
        let name = if checker.defs.is_library(item.def) { checker.defs[item.def].name() } else { "" };
        let handle = match (name, checker.buffer_access(ty)) {
            (_, Some(access)) => {
                let element = element(checker, item.args[0])?;
                Type::Buffer(BufferType {
                    element,
                    access,
                    rules: stated_rules(checker, item.args.get(1)).unwrap_or(self.layout.storage),
                    is_raw: false,
                })
            }
            ("ByteAddressBuffer" | "RWByteAddressBuffer", _) => {
                let access = if name == "ByteAddressBuffer" { Access::Read } else { Access::ReadWrite };
                Type::Buffer(BufferType { element: TypeId::U32, access, rules: Rules::C, is_raw: true })
            }
            ("__TensorElements", _) => {
                let element = element(checker, item.args[0])?;
                let element = match types.lanes(element) {
                    Some((Scalar::Bool, lanes)) => TypeId::vector(Scalar::U8, lanes),
                    _ => element,
                };
                let access = Access::ReadWrite;
                Type::Buffer(BufferType { element, access, rules: self.layout.storage, is_raw: false })
            }
            ("Ptr", _) => Type::Scalar(Scalar::U64),
            _ if name == "__Items" || checker.is_class(ty) => Type::List,
            ("_Texture", _) => {
                let texel = element(checker, item.args[0])?;
                handles::texture_type(checker, types, ty, texel)?
            }
            ("SamplerState", _) => Type::Sampler { compares: false },
            ("SamplerComparisonState", _) => Type::Sampler { compares: true },
            ("Device", _) => Type::Device,
            ("String", _) => Type::String,
            _ => {
                let rules = || stated_rules(checker, item.args.get(1)).unwrap_or(self.layout.uniform);
                let role = match name {
                    "ConstantBuffer" => StructRole::ConstantBuffer(rules()),
                    "ParameterBlock" => StructRole::ParameterBlock(rules()),
                    _ => StructRole::Plain,
                };
                return self.build_struct(checker, types, ty, item, role);
            }
        };
        let is_bound = !matches!(handle, Type::Scalar(_) | Type::List | Type::String | Type::Device);
        Ok((handle, if is_bound { SCALARS_PER_RESOURCE } else { 1 }))
    }
}

fn plain_struct(name: String, fields: Vec<Field>) -> Type {
    Type::Struct(Arc::new(StructType { name, role: StructRole::Plain, fields }))
}

/// Whether it is plain data that a stage binds together with its neighbours.
pub fn is_loose(types: &Types, ty: TypeId) -> bool {
    let is_block = |ty: &Type| matches!(ty, Type::Struct(record) if record.role != StructRole::Plain);
    types.is_plain_data(ty) && types.find_part(ty, &is_block).is_none()
}

/// The rules that an `IBufferDataLayout` stands for.
pub fn stated_rules(checker: &Checker<'_>, layout: Option<&Ty<'_>>) -> Option<Rules> {
    match checker.defs[layout?.as_named()?.def].name() {
        "Std140DataLayout" => Some(Rules::Std140),
        "Std430DataLayout" => Some(Rules::Std430),
        "ScalarDataLayout" | "CDataLayout" => Some(Rules::C),
        _ => None,
    }
}
