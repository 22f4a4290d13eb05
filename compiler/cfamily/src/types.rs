//! The C++ type of each IR type, and constants of it.
//!
//! Plain data lies as C would have it, with matrices as arrays of rows. A `bool` value is C++'s, and
//! one in memory is the four-byte `Bool`.

use slang_ir::layout::{Layout, Rules};
use slang_ir::{Constant, Id, Literal, Scalar, Type, TypeId};
use slang_printing::native::{element_layout, has_empty_part, is_native, is_native_element};
use slang_printing::writer::emit;

use crate::expr::{Expr, list};
use crate::names::Names;
use crate::prelude::Section;
use crate::printer::{Dialect, Printer};

impl Printer<'_> {
    /// The type of a value. It is defined if it was not yet.
    pub fn type_name(&mut self, ty: TypeId) -> String {
        let types = &self.module.types;
        match &types[ty] {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => {
                self.sections.extend((*scalar == Scalar::F16).then_some(Section::Half));
                scalar.slang_name().into()
            }
            &Type::Vector(scalar, lanes) => {
                let name = types.display(ty);
                if self.defined.insert(ty, Vec::new()).is_none() {
                    let component = self.memory_type(TypeId::scalar(scalar));
                    emit!(self.definitions, "using {name} = Array<{component}, {lanes}>;\n");
                }
                name
            }
            Type::Matrix { rows: count, .. } | Type::Array(_, count) => {
                format!("Array<{}, {count}>", self.memory_type(types.member(ty, 0)))
            }
            Type::Struct(_) => {
                self.define_struct(ty);
                self.struct_names[ty.index()].clone()
            }
            Type::Buffer(_) if self.is_host() => format!("slang::Handle<{}>", self.element_type(ty)),
            Type::Buffer(_) => format!("slang::Buffer<{}>", self.element_type(ty)),
            Type::Texture(_) => "slang::Handle<uint>".into(),
            Type::Sampler { .. } => "uint".into(),
            Type::Device => "slang::Device".into(),
            Type::List => {
                self.sections.insert(Section::Heap);
                "slang::List".into()
            }
            Type::String => "slang::String".into(),
        }
    }

    /// The type of a variable or a member.
    pub fn memory_type(&mut self, ty: TypeId) -> String {
        if ty == TypeId::BOOL { "Bool".into() } else { self.type_name(ty) }
    }

    /// The type of a parameter that Slang passes by value.
    pub fn parameter_type(&mut self, ty: TypeId) -> String {
        let name = self.type_name(ty);
        if self.module.types.lanes(ty).is_some() { name } else { format!("const {name}&") }
    }

    pub fn element_type(&mut self, buffer: TypeId) -> String {
        self.stored_type(element_layout(self.module, buffer))
    }

    /// The type of a whole buffer element or slot: bytes, unless it [`Printer::is_stored_as_is`].
    pub fn stored_type(&mut self, layout: Layout) -> String {
        if self.is_stored_as_is(layout) {
            return self.memory_type(layout.ty);
        }
        let extent = layout.extent(&self.module.types);
        format!("slang::Bytes<{}, {}>", extent.stride(), extent.align)
    }

    pub fn is_stored_as_is(&self, layout: Layout) -> bool {
        is_native_element(self.module, layout) && !has_empty_part(self.module, layout.ty)
    }

    /// Whether the C++ type has this layout.
    pub fn is_native(&self, layout: Layout) -> bool {
        is_native(self.module, layout) && !has_empty_part(self.module, layout.ty)
    }

    /// The alignment of the elements of a CUDA buffer, if it allows wider accesses than their type does.
    pub fn wide_alignment(&self, layout: Layout) -> Option<u32> {
        let extent = layout.extent(&self.module.types);
        let align = 1 << (self.buffer_alignment.max(extent.align) | extent.stride()).trailing_zeros();
        let is_wide = self.dialect == Dialect::Cuda && align > self.own_alignment(layout.ty).max(4);
        (is_wide && self.is_stored_as_is(layout)).then_some(align)
    }

    pub fn own_alignment(&self, ty: TypeId) -> u32 {
        self.module.layout_of(ty, Rules::C).extent(&self.module.types).align
    }

    /// What follows a value to name one of its members.
    pub fn member_suffix(&mut self, ty: TypeId, index: u32) -> String {
        if !matches!(self.module.types[ty], Type::Struct(_)) {
            return format!("[{index}]");
        }
        self.define_struct(ty);
        format!(".{}", self.defined[&ty][index as usize])
    }

    /// An aggregate of members. With none it is the zero value of any type.
    pub fn construct(&mut self, ty: TypeId, members: &[Expr]) -> Expr {
        Expr::atom(format!("{}{{{}}}", self.type_name(ty), list(members)))
    }

    pub fn literal(&mut self, literal: Literal) -> Expr {
        self.type_name(TypeId::scalar(literal.scalar()));
        Expr::literal(literal)
    }

    pub fn constant(&mut self, ty: TypeId, constant: &Constant) -> Expr {
        match constant {
            Constant::Zero => self.construct(ty, &[]),
            Constant::Scalar(literal) => self.literal(*literal),
            Constant::Aggregate(members) => {
                let types = &self.module.types;
                let members = members.iter().zip(0..);
                let members: Vec<_> =
                    members.map(|(member, index)| self.constant(types.member(ty, index), member)).collect();
                self.construct(ty, &members)
            }
        }
    }

    fn define_struct(&mut self, ty: TypeId) {
        let Type::Struct(record) = &self.module.types[ty] else { unreachable!("only structs are defined") };
        if self.defined.contains_key(&ty) {
            return;
        }
        let mut names = Names::inner();
        let (mut fields, mut lines) = (Vec::new(), Vec::new());
        for field in &record.fields {
            let name = names.apart_from(&field.name, &self.type_scope, &mut self.macros);
            lines.push(format!("{} {name};", self.memory_type(field.ty)));
            fields.push(name);
        }
        self.defined.insert(ty, fields);
        self.definitions.open(&format!("struct {}", self.struct_names[ty.index()]));
        lines.iter().for_each(|line| self.definitions.lines(line));
        self.definitions.close(";\n");
    }
}
