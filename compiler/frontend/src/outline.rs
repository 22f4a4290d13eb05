//! The declarations of one file, for an editor. It needs no checking.

use slang_diagnostics::{FileId, SourceMap, Span};
use slang_syntax::ast::{Decl, DeclKind, Modifiers};
use slang_syntax::{Bump, DefinedMacro, Syntax};

use crate::Options;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Another name for a type, as `typealias` declares.
    Alias,
    /// A case of an enum.
    Case,
    /// A `class`.
    Class,
    /// A `const`, or the `N` of a generic.
    Constant,
    /// An `__init`.
    Constructor,
    /// An `enum`.
    Enum,
    /// An `extension` of a type.
    Extension,
    /// A variable that is a member of a type.
    Field,
    /// A function that is no member of a type.
    Function,
    /// An `interface`.
    Interface,
    /// A word of the language itself.
    Keyword,
    /// A name from `#define`.
    Macro,
    /// A function that is a member of a type.
    Method,
    /// A `namespace`.
    Namespace,
    /// A `property` or a subscript.
    Property,
    /// A `struct` or `cbuffer`.
    Struct,
    /// The `T` of a generic, or an associated type.
    TypeParameter,
    /// A global, local or parameter.
    Variable,
}

impl Kind {
    /// `None` for what declares no name.
    pub(crate) fn of(decl: &Decl<'_>, is_member: bool) -> Option<Self> {
        let has = |modifier| decl.modifiers.has(modifier);
        Some(match decl.kind {
            DeclKind::Variable(_) if is_member && !has(Modifiers::STATIC) => Self::Field,
            DeclKind::Variable(_) if has(Modifiers::CONST) => Self::Constant,
            DeclKind::Variable(_) => Self::Variable,
            DeclKind::Function(_) if decl.name.text == "__init" => Self::Constructor,
            DeclKind::Function(_) if is_member => Self::Method,
            DeclKind::Function(_) => Self::Function,
            DeclKind::Struct(_) if has(Modifiers::CLASS) => Self::Class,
            DeclKind::Struct(_) | DeclKind::ConstantBuffer(..) => Self::Struct,
            DeclKind::Interface(_) => Self::Interface,
            DeclKind::Enum(_) => Self::Enum,
            DeclKind::EnumCase(_) => Self::Case,
            DeclKind::Extension(..) => Self::Extension,
            DeclKind::Alias(_) => Self::Alias,
            DeclKind::AssociatedType(_) | DeclKind::TypeParam { .. } => Self::TypeParameter,
            DeclKind::ValueParam { .. } => Self::Constant,
            DeclKind::Property(_) => Self::Property,
            DeclKind::Namespace(_) => Self::Namespace,
            DeclKind::Using(_)
            | DeclKind::Import
            | DeclKind::Include
            | DeclKind::Module
            | DeclKind::Error => return None,
        })
    }
}

/// One entry of a file's outline.
pub struct Symbol {
    /// What the outline calls it.
    pub name: String,
    /// What it declares.
    pub kind: Kind,
    /// Of its name.
    pub span: Span,
    /// From its first attribute or type to the end of its body or last member.
    pub extent: Span,
    /// The declarations inside it.
    pub members: Vec<Symbol>,
}

/// In the order of the source, and without what the file includes.
pub fn outline(sources: &mut SourceMap, file: FileId, options: &Options) -> Vec<Symbol> {
    let (arena, mut ignored) = (Bump::new(), Vec::new());
    let mut syntax = Syntax::for_editor(&arena);
    let tokens = syntax.preprocess(sources, file, options.environment(), &mut ignored);
    let mut found = symbols(syntax.parse_file(tokens, &mut ignored), false, sources, file);
    let macros = syntax.trail().into_iter().flat_map(|trail| &trail.macros);
    found.extend(macros.filter(|defined| sources.file_of(defined.name.span) == Some(file)).map(
        |&DefinedMacro { name, extent, .. }| Symbol {
            name: name.text.into(),
            kind: Kind::Macro,
            span: name.span,
            extent,
            members: Vec::new(),
        },
    ));
    found.sort_by_key(|symbol| symbol.span);
    found
}

fn symbols(decls: &[Decl<'_>], are_members: bool, sources: &SourceMap, file: FileId) -> Vec<Symbol> {
    let is_here = |span: &Span| sources.file_of(*span) == Some(file);
    let symbol = |decl: &Decl<'_>| {
        let mut parts: Vec<_> = decl.attributes.iter().map(|attribute| attribute.name.span).collect();
        let mut name = decl.name.text.to_owned();
        let members = match decl.kind {
            DeclKind::Function(function) => {
                parts.extend(function.result.map(|result| result.span));
                parts.extend(function.params.iter().map(|param| param.name.span));
                parts.extend(function.body.map(|body| body.end()));
                &[]
            }
            DeclKind::Variable(variable) => {
                parts.extend(variable.value.map(|value| value.span));
                &[]
            }
            DeclKind::Extension(target, container) => {
                name = format!("extension {}", sources.text(target.span));
                container.members
            }
            DeclKind::Struct(inner) | DeclKind::Interface(inner) | DeclKind::Enum(inner) => inner.members,
            DeclKind::Namespace(members) | DeclKind::ConstantBuffer(members, _) => members,
            DeclKind::Property(property) => property.accessors,
            _ => &[],
        };
        let kind = Kind::of(decl, are_members).filter(|_| !name.is_empty() && is_here(&decl.name.span))?;
        let mut members = symbols(members, kind != Kind::Namespace, sources, file);
        parts.extend(members.iter().map(|member| member.extent));
        members.retain(|_| kind != Kind::Property);
        let cover =
            |all: Span, part: Span| Span { start: all.start.min(part.start), end: all.end.max(part.end) };
        let extent = parts.into_iter().filter(is_here).fold(decl.name.span, cover);
        Some(Symbol { name, kind, span: decl.name.span, extent, members })
    };
    decls.iter().filter_map(symbol).collect()
}
