//! The Rust type of each IR type, and constants of it.
//!
//! Plain data lies as C would have it, with matrices as arrays of rows. A `bool` is Rust's on its
//! own, and the four-byte `rt::Bool` as a member of anything.

use rustc_hash::FxHashMap;
use slang_ir::layout::Layout;
use slang_ir::{Constant, Module, Scalar, Type, TypeId};

use slang_printing::native::{element_layout, is_native_element, offsets_and_gaps, size};

use crate::expr::Expr;
use crate::names::Names;
use crate::writer::{Writer, emit};

/// Larger values are passed by reference.
const MOST_BYTES_BY_VALUE: u32 = 64;

/// What generated code itself names, at the level of types and constants.
const RESERVED: &[&str] = &["Application", "Globals", "GLOBALS", "Ok", "Err", "Some", "None", "Box"];

struct RustStruct {
    name: String,
    fields: Vec<String>,
    /// The name and size of each run of padding.
    padding: Vec<(String, u32)>,
}

pub(crate) struct RustTypes<'a> {
    pub module: &'a Module,
    names: Names,
    structs: FxHashMap<TypeId, RustStruct>,
    /// The structs that were used, in the order of their definitions.
    pub used: Vec<TypeId>,
    /// The number of each layout that has packing functions.
    pub packers: FxHashMap<Layout, usize>,
    pub definitions: Writer,
}

impl<'a> RustTypes<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (structs, used, packers, definitions) = Default::default();
        Self { module, names: Names::new(RESERVED), structs, used, packers, definitions }
    }

    /// The definitions of all that was used.
    pub fn finish(self) -> String {
        self.definitions.finish()
    }

    pub fn name(&mut self, ty: TypeId) -> String {
        let types = &self.module.types;
        match &types[ty] {
            Type::Void => "()".into(),
            Type::Scalar(Scalar::F16) => "rt::f16".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(_, count) | Type::Matrix { rows: count, .. } | Type::Array(_, count) => {
                format!("[{}; {count}]", self.member_name(types.member(ty, 0)))
            }
            Type::Struct(_) => self.rust_struct(ty).name.clone(),
            Type::Buffer(_) => format!("rt::Handle<{}>", self.element_name(ty)),
            Type::Texture(_) => "rt::Handle<u32>".into(),
            Type::Sampler { .. } => "u32".into(),
            Type::Device => "rt::Device".into(),
            Type::String => "rt::Text".into(),
            Type::List => "rt::List".into(),
        }
    }

    /// The type as it lies in memory.
    pub fn member_name(&mut self, ty: TypeId) -> String {
        if ty == TypeId::BOOL { "rt::Bool".into() } else { self.name(ty) }
    }

    /// The type of a parameter that Slang passes by value.
    pub fn parameter_name(&mut self, ty: TypeId) -> String {
        let prefix = if self.is_borrowed(ty) { "&" } else { "" };
        prefix.to_owned() + &self.name(ty)
    }

    /// The Rust type of a buffer's elements: bytes, if they do not lie as Rust has them.
    pub fn element_name(&mut self, buffer: TypeId) -> String {
        match element_layout(self.module, buffer) {
            layout if is_native_element(self.module, layout) => self.member_name(layout.ty),
            layout => format!("[u8; {}]", layout.extent(&self.module.types).stride()),
        }
    }

    pub fn is_copy(&self, ty: TypeId) -> bool {
        matches!(self.module.types[ty], Type::Device | Type::Sampler { .. })
            || self.module.types.is_plain_data(ty)
    }

    /// Whether a value of this type is passed as a reference.
    pub fn is_borrowed(&self, ty: TypeId) -> bool {
        !self.is_copy(ty) || size(self.module, ty) > MOST_BYTES_BY_VALUE
    }

    /// What follows a value to name one of its members.
    pub fn member_suffix(&mut self, ty: TypeId, index: u32) -> String {
        match self.module.types[ty] {
            Type::Struct(_) => format!(".{}", self.rust_struct(ty).fields[index as usize]),
            _ => format!("[{index}]"),
        }
    }

    /// An aggregate of members, which are as they lie in memory.
    pub fn construct(&mut self, ty: TypeId, members: Vec<String>) -> String {
        if !matches!(self.module.types[ty], Type::Struct(_)) {
            return format!("[{}]", members.join(", "));
        }
        let RustStruct { name, fields, padding } = self.rust_struct(ty);
        let fields = fields.iter().zip(members).map(|(field, member)| format!("{field}: {member}"));
        let padding = padding.iter().map(|(field, size)| format!("{field}: [0; {size}]"));
        format!("{name} {{ {} }}", fields.chain(padding).collect::<Vec<_>>().join(", "))
    }

    pub fn zero(&mut self, ty: TypeId) -> String {
        let types = &self.module.types;
        match &types[ty] {
            &Type::Scalar(scalar) => Expr::literal(slang_ir::Literal::zero(scalar)).text(),
            Type::Vector(_, count) | Type::Matrix { rows: count, .. } | Type::Array(_, count) => {
                let zero = self.member_constant(types.member(ty, 0), &Constant::Zero);
                if self.is_copy(ty) {
                    format!("[{zero}; {count}]")
                } else {
                    format!("[const {{ {zero} }}; {count}]")
                }
            }
            Type::Struct(_) => format!("{}::ZERO", self.name(ty)),
            Type::Buffer(_) => format!("rt::Handle::<{}>::UNSET", self.element_name(ty)),
            Type::Texture(_) => "rt::Handle::<u32>::UNSET".into(),
            Type::Sampler { .. } => "0u32".into(),
            Type::Device => "rt::Device::UNSET".into(),
            Type::String => "rt::Text::EMPTY".into(),
            Type::List => "rt::List::UNSET".into(),
            Type::Void => unreachable!("no host value has this type"),
        }
    }

    pub fn constant(&mut self, ty: TypeId, constant: &Constant) -> String {
        match constant {
            Constant::Zero => self.zero(ty),
            Constant::Scalar(literal) => Expr::literal(*literal).text(),
            Constant::Aggregate(members) => {
                let types = &self.module.types;
                let members = members
                    .iter()
                    .zip(0..)
                    .map(|(member, index)| self.member_constant(types.member(ty, index), member));
                let members = members.collect();
                self.construct(ty, members)
            }
        }
    }

    fn member_constant(&mut self, ty: TypeId, constant: &Constant) -> String {
        to_member(ty, self.constant(ty, constant))
    }

    fn rust_struct(&mut self, ty: TypeId) -> &RustStruct {
        if !self.structs.contains_key(&ty) {
            self.define_struct(ty);
        }
        &self.structs[&ty]
    }

    fn define_struct(&mut self, ty: TypeId) {
        let types = &self.module.types;
        let Type::Struct(record) = &types[ty] else { unreachable!("only structs are defined") };
        let is_plain = types.is_plain_data(ty);
        let mut names = Names::default();
        let mut defined =
            RustStruct { name: self.names.camel(&record.name), fields: Vec::new(), padding: Vec::new() };
        let mut lines = Vec::new();
        for (field, (_, gap)) in record.fields.iter().zip(offsets_and_gaps(self.module, ty)) {
            let name = names.snake(&field.name);
            lines.push(format!("pub {name}: {},", self.member_name(field.ty)));
            defined.fields.push(name);
            if is_plain && gap > 0 {
                let name = format!("_padding{}", defined.padding.len());
                lines.push(format!("pub {name}: [u8; {gap}],"));
                defined.padding.push((name, gap));
            }
        }
        let name = defined.name.clone();
        self.structs.insert(ty, defined);
        self.used.push(ty);
        let zero = self.constant(ty, &Constant::Aggregate(vec![Constant::Zero; record.fields.len()]));

        let out = &mut self.definitions;
        emit!(out, "/// Slang's `{}`.", record.name.escape_debug());
        out.lines(if is_plain {
            "#[repr(C)]\n#[derive(Clone, Copy, PartialEq, Debug)]"
        } else {
            "#[derive(Clone, Debug)]"
        });
        out.open(&format!("pub struct {name}"));
        lines.iter().for_each(|line| out.lines(line));
        out.close_item();
        out.open(&format!("impl {name}"));
        emit!(out, "pub const ZERO: Self = {zero};");
        out.close_item();
    }
}

/// A value as it lies in memory.
pub(crate) fn to_member(ty: TypeId, value: String) -> String {
    if ty == TypeId::BOOL { format!("rt::Bool::new({value})") } else { value }
}

/// The value of something that lies in memory.
pub(crate) fn from_member(ty: TypeId, member: Expr) -> Expr {
    if ty == TypeId::BOOL { Expr::atom(format!("{}.get()", member.receiver())) } else { member }
}
