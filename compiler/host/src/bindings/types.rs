//! The types that a Rust crate sees. Unlike those of `mod code` they know enums, matrices and access.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::Span;
use slang_ir::tensor::TensorKind;
use slang_ir::{
    Access, Constant, Literal, Member, NamedId, NamedKind, Scalar, StructRole, TextureAccess, Type, TypeId,
};
use slang_printing::native::{self, element_layout, is_native_element, offsets_and_gaps};

use super::docs;
use crate::Printer;
use crate::expr::Expr;
use crate::names::Names;
use crate::types::to_member;
use crate::writer::{Writer, emit};

/// A type as the source has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub ty: TypeId,
    pub named: Option<NamedId>,
}

impl From<&Member> for Source {
    fn from(member: &Member) -> Self {
        Self { ty: member.ty, named: member.named }
    }
}

#[derive(Clone)]
pub(super) struct Definition {
    pub name: String,
    /// Of a struct.
    pub fields: Vec<(String, Source)>,
    padding: Vec<(String, u32)>,
}

pub(crate) struct PublicTypes {
    /// Of types and constants.
    pub names: Names,
    defined: FxHashMap<Source, Definition>,
    /// The structs that Slang hands to Rust, and which therefore own their resources.
    owning: FxHashSet<Source>,
    pub definitions: Writer,
}

impl Default for PublicTypes {
    fn default() -> Self {
        let (defined, owning, definitions) = Default::default();
        Self {
            names: Names::new(&["Application", "Ok", "Err", "Some", "None"]),
            defined,
            owning,
            definitions,
        }
    }
}

impl<'a> Printer<'a> {
    fn kind(&self, source: Source) -> Option<&'a NamedKind> {
        Some(&self.module.boundary.types[source.named?].kind)
    }

    /// What a vector, array, buffer or block holds.
    pub(super) fn inner(&self, source: Source) -> Source {
        Source { ty: self.module.types.member(source.ty, 0), ..source }
    }

    pub(super) fn is_block(&self, ty: TypeId) -> bool {
        matches!(&self.module.types[ty], Type::Struct(record) if record.role != StructRole::Plain)
    }

    pub(super) fn is_object(&self, source: Source) -> bool {
        matches!(self.kind(source), Some(NamedKind::Object))
            && matches!(self.module.types[source.ty], Type::List | Type::Struct(_))
            && !self.is_block(source.ty)
    }

    fn members(&self, source: Source) -> Vec<Member> {
        match (&self.module.types[source.ty], self.kind(source)) {
            (_, Some(NamedKind::Struct(members))) => members.clone(),
            (Type::Struct(record), _) => (record.fields.iter())
                .map(|field| Member { name: field.name.clone(), span: Span::NONE, ty: field.ty, named: None })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Notes that Slang hands such values to Rust. It comes before any type is named.
    pub(super) fn note_outgoing(&mut self, source: Source) {
        match self.module.types[source.ty] {
            _ if self.module.types.is_plain_data(source.ty) => {}
            Type::Struct(_) if !self.is_block(source.ty) => {
                let members =
                    if self.public.owning.insert(source) { self.members(source) } else { Vec::new() };
                members.iter().for_each(|member| self.note_outgoing(member.into()));
            }
            Type::Array(..) | Type::Struct(_) => self.note_outgoing(self.inner(source)),
            _ => {}
        }
    }

    /// Whether it holds nothing that has to be borrowed.
    pub(super) fn is_value(&self, ty: TypeId) -> bool {
        let is_resource = |ty: &Type| {
            matches!(ty, Type::Buffer(_) | Type::Texture(_) | Type::Device | Type::String | Type::List)
        };
        self.module.types.find_part(ty, &is_resource).is_none()
    }

    /// `mut ` if Slang can write a resource in it.
    pub(super) fn mutability(&self, ty: TypeId) -> &'static str {
        let is_written = |ty: &Type| match ty {
            Type::Buffer(buffer) => buffer.access == Access::ReadWrite,
            Type::Texture(texture) => texture.access != TextureAccess::Read,
            _ => false,
        };
        if self.module.types.find_part(ty, &is_written).is_some() { "mut " } else { "" }
    }

    /// The type of a value that owns what it holds, as it lies in memory.
    pub(super) fn owned_name(&mut self, source: Source) -> String {
        match self.module.types[source.ty] {
            _ if self.is_block(source.ty) => self.owned_name(self.inner(source)),
            Type::Scalar(_) | Type::List if source.named.is_some() => self.definition(source).name,
            Type::Struct(_) => self.definition(source).name,
            Type::Scalar(Scalar::Bool) => "slang_runtime::Bool".into(),
            Type::Scalar(Scalar::F16) => "slang_runtime::f16".into(),
            Type::Vector(_, count) | Type::Array(_, count) => {
                format!("[{}; {count}]", self.owned_name(self.inner(source)))
            }
            Type::Matrix { scalar, rows, columns } => {
                let scalar = self.owned_name(Source { ty: TypeId::scalar(scalar), named: None });
                format!("slang_runtime::Matrix<{scalar}, {rows}, {columns}>")
            }
            Type::Buffer(_) if is_native_element(self.module, element_layout(self.module, source.ty)) => {
                format!("slang_runtime::Buffer<{}>", self.owned_name(self.inner(source)))
            }
            Type::Buffer(_) => format!("slang_runtime::Buffer<{}>", self.types.element_name(source.ty)),
            Type::Texture(texture) => format!("slang_runtime::Texture<{}>", texture.channel().name()),
            Type::Sampler { .. } => "slang_runtime::Sampler".into(),
            Type::Device => "slang_runtime::Device".into(),
            Type::String => "::std::string::String".into(),
            _ => self.types.name(source.ty),
        }
    }

    /// The same on its own, where a `bool` is Rust's.
    pub(super) fn value_name(&mut self, source: Source) -> String {
        if is_bool(source) { "bool".into() } else { self.owned_name(source) }
    }

    /// The type in which Rust lends a value. `lifetime` is `None` for a parameter.
    pub(super) fn lent_name(&mut self, source: Source, lifetime: Option<&str>) -> String {
        let reference = lifetime.map_or("&".into(), |lifetime| format!("&{lifetime} "));
        match self.module.types[source.ty] {
            _ if self.is_value(source.ty) && lifetime.is_none() => self.value_name(source),
            _ if self.is_value(source.ty) => self.owned_name(source),
            _ if self.is_block(source.ty) => self.lent_name(self.inner(source), lifetime),
            Type::Array(_, count) => format!("[{}; {count}]", self.lent_name(self.inner(source), lifetime)),
            Type::Struct(_) if self.borrows(source) => match lifetime {
                Some(lifetime) => format!("{}<{lifetime}>", self.definition(source).name),
                None => format!("&{}<'_>", self.definition(source).name),
            },
            Type::String => format!("{reference}str"),
            _ => format!("{reference}{}{}", self.mutability(source.ty), self.owned_name(source)),
        }
    }

    fn borrows(&self, record: Source) -> bool {
        !self.is_value(record.ty) && !self.is_object(record) && !self.public.owning.contains(&record)
    }

    pub(super) fn definition(&mut self, source: Source) -> Definition {
        if let Some(known) = self.public.defined.get(&source) {
            return known.clone();
        }
        let declared = source.named.map(|id| &self.module.boundary.types[id]);
        let written =
            declared.map_or_else(|| self.module.types.display(source.ty), |named| named.name.clone());
        let mut definition =
            Definition { name: self.public.names.camel(&written), fields: Vec::new(), padding: Vec::new() };
        let mut out = Writer::default();
        out.lines(&self.documentation(declared.map_or(Span::NONE, |named| named.span), &written));
        match self.kind(source) {
            Some(NamedKind::Enum(cases)) => self.define_enum(&definition.name, source.ty, cases, &mut out),
            Some(NamedKind::Object) => {
                let scope = if self.module.types[source.ty] == Type::List { "" } else { "code::" };
                let (name, handle) = (&definition.name, self.types.name(source.ty));
                emit!(out, "#[derive(Clone, Debug)]\npub struct {name}(pub(super) {scope}{handle});");
            }
            _ => self.define_struct(&mut definition, source, &mut out),
        }
        self.public.definitions.lines(out.text());
        self.public.defined.entry(source).or_insert(definition).clone()
    }

    /// The doc comment at `span`, or else one that gives the Slang name.
    pub(super) fn documentation(&self, span: Span, name: &str) -> String {
        docs::carried(self.sources, span).unwrap_or_else(|| format!("/// Slang's `{}`.", name.escape_debug()))
    }

    /// A newtype, since a kernel can store any integer in one.
    fn define_enum(&mut self, name: &str, ty: TypeId, cases: &[(String, Span, Literal)], out: &mut Writer) {
        out.lines("#[repr(transparent)]\n#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]");
        emit!(out, "pub struct {name}(pub {});\n", self.owned_name(Source { ty, named: None }));
        out.open(&format!("impl {name}"));
        let (mut names, mut shown) = (Names::default(), String::new());
        for (case, span, value) in cases {
            out.lines(&self.documentation(*span, case));
            let value = to_member(ty, Expr::literal(*value).text());
            let case = names.shouty(case);
            emit!(out, "pub const {case}: Self = Self({value});");
            shown += &format!("    Self::{case} => f.write_str({case:?}),\n");
        }
        out.close_item();
        implement_debug(
            name,
            &format!("match *self {{\n{shown}    _ => f.debug_tuple({name:?}).field(&self.0).finish(),\n}}"),
            out,
        );
        emit!(out, "rt::plain_data!({name}, {});", native::size(self.module, ty));
    }

    fn define_struct(&mut self, definition: &mut Definition, source: Source, out: &mut Writer) {
        let (is_plain, borrows) = (self.module.types.is_plain_data(source.ty), self.borrows(source));
        let (name, size) = (definition.name.clone(), native::size(self.module, source.ty));
        let spaced = offsets_and_gaps(self.module, source.ty);
        let is_padded = is_plain && spaced.iter().any(|&(_, gap)| gap > 0);
        out.lines(match () {
            _ if is_padded => "#[repr(C)]\n#[derive(Clone, Copy)]",
            _ if is_plain => "#[repr(C)]\n#[derive(Clone, Copy, PartialEq, Debug)]",
            _ if self.is_value(source.ty) => "#[derive(Clone, Copy, Debug)]",
            _ => "#[derive(Debug)]",
        });
        out.open(&format!("pub struct {name}{}", if borrows { "<'a>" } else { "" }));
        let (mut names, mut checks) = (Names::default(), String::new());
        for (member, (offset, gap)) in self.members(source).iter().zip(spaced) {
            let field = names.snake(&member.name);
            let ty = if borrows {
                self.lent_name(member.into(), Some("'a"))
            } else {
                self.owned_name(member.into())
            };
            docs::carried(self.sources, member.span).inspect(|comment| out.lines(comment));
            emit!(out, "pub {field}: {ty},");
            checks += &format!(", {field} @ {offset}");
            definition.fields.push((field, member.into()));
            if is_plain && gap > 0 {
                let padding = format!("_padding{}", definition.padding.len());
                emit!(out, "pub {padding}: [u8; {gap}],");
                definition.padding.push((padding, gap));
            }
        }
        out.close_item();
        if is_padded {
            overlook_padding(definition, out);
        }
        self.tensor_constructor(definition, source, out);
        if is_plain {
            out.module(
                &format!("impl {name}"),
                "/// Every byte is zero.\npub const ZERO: Self = rt::zero();",
            );
            let default = "fn default() -> Self {\n    Self::ZERO\n}";
            out.module(&format!("impl ::std::default::Default for {name}"), default);
            emit!(out, "rt::plain_data!({name}, {size}{checks});");
        }
    }

    fn tensor_constructor(&mut self, definition: &Definition, source: Source, out: &mut Writer) {
        let Some(kind) = self.module.types.tensor_kind(source.ty) else { return };
        let (first, borrows) = (definition.fields[0].1, self.borrows(source));
        let held = if borrows { self.lent_name(first, Some("'a")) } else { self.owned_name(first) };
        let constructor = match kind {
            TensorKind::View => format!(
                "/// All of a buffer, with the last dimension adjacent. The shape must have as many elements.
pub fn new(elements: {held}, shape: &[u32]) -> ::std::result::Result<Self, slang_runtime::Error> {{
    let (sizes, strides) = rt::dense_tensor(elements.len(), shape)?;
    Ok(Self {{ elements, sizes, strides, start: 0, rank: shape.len() as u32 }})
}}"
            ),
            TensorKind::Diff => format!(
                "/// Values, and their derivatives.
pub fn new(primal: {held}, diff: {held}) -> Self {{
    Self {{ primal, diff, drops_stores: false.into(), is_exclusive: false.into() }}
}}"
            ),
            TensorKind::Torch => return,
        };
        let lifetime = if borrows { "<'a>" } else { "" };
        out.module(&format!("impl{lifetime} {}{lifetime}", definition.name), &constructor);
    }

    /// A constant of plain data, as it lies in memory.
    pub(super) fn public_constant(&mut self, source: Source, constant: &Constant) -> String {
        let members = match (constant, &self.module.types[source.ty]) {
            (Constant::Aggregate(members), _) => members,
            (_, Type::Scalar(_)) => {
                let value = to_member(source.ty, self.types.constant(source.ty, constant));
                return if source.named.is_some() {
                    format!("{}({value})", self.owned_name(source))
                } else {
                    value
                };
            }
            _ => return "rt::zero()".into(),
        };
        if self.is_block(source.ty) {
            return self.public_constant(self.inner(source), &members[0]);
        }
        if let Type::Struct(_) = self.module.types[source.ty] {
            let Definition { name, fields, padding } = self.definition(source);
            let fields = (fields.iter().zip(members)).map(|((field, source), member)| {
                format!("{field}: {}", self.public_constant(*source, member))
            });
            let padding = padding.iter().map(|(field, size)| format!("{field}: [0; {size}]"));
            return format!("{name} {{ {} }}", fields.chain(padding).collect::<Vec<_>>().join(", "));
        }
        let parts: Vec<_> =
            members.iter().map(|member| self.public_constant(self.inner(source), member)).collect();
        match self.module.types[source.ty] {
            Type::Matrix { columns: 1, .. } => {
                format!("slang_runtime::Matrix::from_rows([[{}]])", parts.join("], ["))
            }
            Type::Matrix { .. } => format!("slang_runtime::Matrix::from_rows([{}])", parts.join(", ")),
            _ => format!("[{}]", parts.join(", ")),
        }
    }
}

/// `PartialEq` and `Debug` by the fields alone: a kernel may leave anything between them.
fn overlook_padding(Definition { name, fields, .. }: &Definition, out: &mut Writer) {
    let equal: Vec<_> = fields.iter().map(|(field, _)| format!("self.{field} == other.{field}")).collect();
    out.open(&format!("impl ::std::cmp::PartialEq for {name}"));
    out.module("fn eq(&self, other: &Self) -> bool", &equal.join(" && "));
    out.close_item();
    let shown: String = fields.iter().map(|(field, _)| format!(".field({field:?}, &self.{field})")).collect();
    implement_debug(name, &format!("f.debug_struct({name:?}){shown}.finish()"), out);
}

fn implement_debug(name: &str, body: &str, out: &mut Writer) {
    out.open(&format!("impl ::std::fmt::Debug for {name}"));
    out.module("fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result", body);
    out.close_item();
}

/// Whether it is a `bool`, and no enum of them.
pub(super) fn is_bool(source: Source) -> bool {
    source == Source { ty: TypeId::BOOL, named: None }
}
