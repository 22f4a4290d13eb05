//! Declarations, at any level.

use slang_diagnostics::Code;

use super::Parser;
use super::generics::Generics;
use crate::ast::{Attribute, Container, Decl, DeclKind, Expr, ExprKind, Modifiers, Name, Variable};
use crate::token::Kind;

/// What stands before the keyword or type of a declaration.
#[derive(Default)]
pub(super) struct Head<'a> {
    attributes: Vec<Attribute<'a>>,
    pub modifiers: Modifiers,
    generics: Generics<'a>,
}

impl<'a> Parser<'a, '_> {
    /// Reads up to a `}` or the end.
    pub(super) fn declarations(&mut self, decls: &mut Vec<Decl<'a>>) {
        while !self.at("}") && !self.at_end() {
            let (start, count) = (self.at, decls.len());
            if !self.eat(";") {
                self.nested(|parser| parser.declaration(&[], decls));
            }
            if self.drops_broken() {
                decls[count..]
                    .iter_mut()
                    .for_each(|broken| *broken = Decl::new(broken.name, DeclKind::Error));
            }
            self.recover(start);
        }
    }

    pub(super) fn attributes(&mut self) -> &'a [Attribute<'a>] {
        let mut attributes = Vec::new();
        while self.eat("[") {
            let doubled = self.eat("[");
            // The comma between two is optional.
            while !self.at("]") && !self.at_end() && !self.lost {
                attributes.push(self.attribute());
                if !self.eat(",") && !self.at_name() {
                    break;
                }
            }
            self.expect("]");
            if doubled {
                self.expect("]");
            }
        }
        self.list(&attributes)
    }

    fn attribute(&mut self) -> Attribute<'a> {
        self.eat("::");
        let name = self.joined_name(&["::", "."], "_");
        Attribute { name, args: if self.eat("(") { self.separated(")", Self::assignment) } else { &[] } }
    }

    pub(super) fn head(&mut self, attributes: &[Attribute<'a>]) -> Head<'a> {
        let mut head = Head { attributes: attributes.to_vec(), ..Head::default() };
        loop {
            let word = self.text_at(0);
            if word == "[" {
                head.attributes.extend(self.attributes());
            } else if word == "__implicit_conversion" {
                head.attributes.push(self.attribute());
            } else if word == "__generic" {
                self.advance();
                self.generic_parameters(&mut head.generics);
            } else if let Some(modifier) =
                Modifiers::from_word(word).filter(|_| self.names_follow() || self.text_at(1) == "[")
            {
                let visibility = Modifiers::PUBLIC | Modifiers::INTERNAL | Modifiers::PRIVATE;
                let span = self.advance().span;
                if modifier.has(visibility) && head.modifiers.has(visibility) {
                    self.report(Code::InvalidDeclaration, span, "a declaration has one visibility");
                }
                head.modifiers = head.modifiers | modifier;
            } else if matches!(
                word,
                "__target_intrinsic" | "__glsl_extension" | "__glsl_version" | "__spirv_version"
            ) && self.text_at(1) == "("
            {
                // Text for other compilers' targets. The function's body serves ours.
                self.advance();
                self.skip_balanced("(", ")");
            } else if self.at_other_stage_modifier() {
                self.advance();
            } else if word == "layout" && self.text_at(1) == "(" {
                self.layout_qualifiers(&mut head.attributes);
            } else if word == "__intrinsic_op" && self.text_at(1) == "(" {
                let span = self.advance().span;
                self.report(Code::Unsupported, span, format!("`{word}(...)` is not supported"));
                self.skip_balanced("(", ")");
            } else {
                return head;
            }
        }
    }

    pub(super) fn finish(&mut self, head: &Head<'a>, name: Name<'a>, kind: DeclKind<'a>) -> Decl<'a> {
        Decl {
            name,
            version: self.tokens.get(self.at.saturating_sub(1)).map_or(0, |token| token.version),
            modifiers: head.modifiers,
            attributes: self.list(&head.attributes),
            generics: self.list(&head.generics.params),
            constraints: self.list(&head.generics.constraints),
            kind,
        }
    }

    fn push(&mut self, head: &Head<'a>, name: Name<'a>, kind: DeclKind<'a>, decls: &mut Vec<Decl<'a>>) {
        let decl = self.finish(head, name, kind);
        self.learn_name(&decl);
        decls.push(decl);
    }

    pub(super) fn declaration(&mut self, attributes: &[Attribute<'a>], decls: &mut Vec<Decl<'a>>) {
        let outer = self.type_params.len();
        let head = self.head(attributes);
        self.declaration_after(head, decls);
        self.type_params.truncate(outer);
    }

    fn declaration_after(&mut self, mut head: Head<'a>, decls: &mut Vec<Decl<'a>>) {
        let token = self.peek();
        let keyword = Name { text: token.text, span: token.span };
        let generics = &mut head.generics;
        let is_keyword = match token.text {
            "struct" | "enum" | "typedef" => return self.declaration_with_type(head, decls),
            "__ignored_block" | "__transparent_block" | "__file_decl" if self.text_at(1) == "{" => {
                return match self.advance().text {
                    "__ignored_block" => drop(self.skip_balanced("{", "}")),
                    _ => decls.extend(self.members()),
                };
            }
            "extension" | "__extension" | "__init" | "__subscript" | "namespace" => true,
            "import" | "__import" | "__include" | "module" | "implementing" => {
                self.names_follow() || self.peek_at(1).kind == Kind::Text
            }
            "interface" | "class" | "typealias" | "associatedtype" | "func" | "property" | "using"
            | "cbuffer" | "tbuffer" | "let" | "var" => self.names_follow(),
            _ => false,
        };
        if !is_keyword {
            return self.declaration_with_type(head, decls);
        }
        self.advance();
        let (name, kind) = match token.text {
            "let" | "var" => {
                if token.text == "let" {
                    head.modifiers = head.modifiers | Modifiers::CONST | Modifiers::LET;
                }
                return self.declarators(head, None, decls);
            }
            "interface" => (self.name(), DeclKind::Interface(self.container(generics))),
            "class" => {
                head.modifiers = head.modifiers | Modifiers::CLASS;
                let name = self.name();
                self.generic_parameters(generics);
                (name, DeclKind::Struct(self.container(generics)))
            }
            "extension" | "__extension" => {
                self.generic_parameters(generics);
                (keyword, DeclKind::Extension(self.boxed_type(), self.container(generics)))
            }
            "typealias" => {
                let name = self.name();
                self.generic_parameters(generics);
                self.where_clauses(generics);
                self.expect("=");
                let target = self.boxed_type();
                self.where_clauses(generics);
                (name, self.ended(DeclKind::Alias(target)))
            }
            "associatedtype" => {
                let (name, bounds) = (self.name(), self.bases());
                self.where_clauses(generics);
                (name, self.ended(DeclKind::AssociatedType(bounds)))
            }
            "func" => (self.declared_name(), self.function(None, generics, decls)),
            "__init" => (keyword, self.function(None, generics, decls)),
            "__subscript" => (keyword, self.subscript(generics)),
            "property" => self.property(),
            "namespace" => self.namespace(),
            "using" => {
                self.eat("namespace");
                let target = self.boxed_type();
                (keyword, self.ended(DeclKind::Using(target)))
            }
            "cbuffer" | "tbuffer" => {
                let (name, mut annotations) = (self.name(), Variable::default());
                self.annotations(&mut annotations);
                (name, DeclKind::ConstantBuffer(self.members(), annotations.register))
            }
            "import" | "__import" => (self.module_path(), DeclKind::Import),
            "__include" => (self.module_path(), DeclKind::Include),
            _ => (self.module_path(), DeclKind::Module),
        };
        self.push(&head, name, kind, decls);
    }

    fn ended(&mut self, kind: DeclKind<'a>) -> DeclKind<'a> {
        self.expect(";");
        kind
    }

    fn module_path(&mut self) -> Name<'a> {
        let name = if self.peek().kind == Kind::Text {
            let quoted = self.advance();
            Name {
                text: self.arena.alloc_str(&quoted.text.trim_matches('"').replace('\\', "/")),
                span: quoted.span,
            }
        } else {
            self.joined_name(&["."], "/")
        };
        self.expect(";");
        name
    }

    /// Names with any of `separators` between them, as one name with `joint` in their place.
    fn joined_name(&mut self, separators: &[&str], joint: &str) -> Name<'a> {
        let first = self.name();
        if !separators.contains(&self.text_at(0)) {
            return first;
        }
        let mut text = first.text.to_owned();
        while separators.iter().any(|separator| self.eat(separator)) {
            text.extend([joint, self.name().text]);
        }
        Name { text: self.arena.alloc_str(&text), span: self.span_from(first.span) }
    }

    fn namespace(&mut self) -> (Name<'a>, DeclKind<'a>) {
        let name = self.name();
        if !self.eat(".") && !self.eat("::") {
            return (name, DeclKind::Namespace(self.members()));
        }
        let (inner, kind) = self.nested(Self::namespace);
        (name, DeclKind::Namespace(self.list(&[Decl::new(inner, kind)])))
    }

    fn members(&mut self) -> &'a [Decl<'a>] {
        self.expect("{");
        let mut members = Vec::new();
        self.declarations(&mut members);
        self.expect("}");
        self.list(&members)
    }

    fn container(&mut self, generics: &mut Generics<'a>) -> Container<'a> {
        self.generic_parameters(generics);
        let bases = self.bases();
        self.where_clauses(generics);
        Container { bases, members: self.members() }
    }

    /// A declaration that starts with a type, which it may also define.
    fn declaration_with_type(&mut self, mut head: Head<'a>, decls: &mut Vec<Decl<'a>>) {
        let is_typedef = self.eat("typedef");
        let ty = if matches!(self.text_at(0), "struct" | "enum") {
            let name = self.type_definition(&mut head, decls);
            let declarator_follows = self.at_name() && matches!(self.text_at(1), ";" | "=" | "," | "[");
            if !declarator_follows {
                self.eat(";");
                return;
            }
            head.generics = Generics::default();
            &*self.arena.alloc(Expr { kind: ExprKind::Name(name.text), span: name.span })
        } else {
            self.boxed_type()
        };
        if !is_typedef {
            return self.declarators(head, Some(ty), decls);
        }
        loop {
            let name = self.name();
            let target = self.array_suffixes(ty);
            self.push(&head, name, DeclKind::Alias(target), decls);
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn type_definition(&mut self, head: &mut Head<'a>, decls: &mut Vec<Decl<'a>>) -> Name<'a> {
        let keyword = self.advance();
        let is_scoped = keyword.text == "enum" && self.eat("class");
        head.attributes.extend(self.attributes());
        let anonymous = !self.at_name();
        let unscoped = head.attributes.iter().find(|attribute| attribute.name.text == "UnscopedEnum");
        if is_scoped && (anonymous || unscoped.is_some()) {
            let span = unscoped.map_or(keyword.span, |attribute| attribute.name.span);
            self.report(Code::InvalidDeclaration, span, "an `enum class` is scoped, and needs a name");
        }
        let name = if anonymous {
            Name {
                text: self.arena.alloc_str(&format!("anonymous{}", keyword.span.start)),
                span: keyword.span,
            }
        } else {
            self.name()
        };
        self.generic_parameters(&mut head.generics);
        let bases = self.bases();
        self.where_clauses(&mut head.generics);
        let kind = if keyword.text == "enum" {
            if anonymous {
                head.attributes
                    .push(Attribute { name: Name { text: "UnscopedEnum", span: keyword.span }, args: &[] });
            }
            self.expect("{");
            DeclKind::Enum(Container { bases, members: self.separated("}", Self::enum_case) })
        } else if self.eat("=") {
            DeclKind::Alias(self.boxed_type())
        } else if self.at(";") {
            if !head.modifiers.has(Modifiers::EXTERN) {
                // A forward declaration, which Slang does not need.
                return name;
            }
            DeclKind::Struct(Container { bases, members: &[] })
        } else {
            DeclKind::Struct(Container { bases, members: self.members() })
        };
        self.push(head, name, kind, decls);
        name
    }

    /// A type after `->`, which may be a struct that is defined on the spot.
    pub(super) fn result_type(&mut self, decls: &mut Vec<Decl<'a>>) -> &'a Expr<'a> {
        if !self.at("struct") {
            return self.boxed_type();
        }
        let name = self.type_definition(&mut Head::default(), decls);
        self.arena.alloc(Expr { kind: ExprKind::Name(name.text), span: name.span })
    }

    fn enum_case(&mut self) -> Decl<'a> {
        self.attributes();
        let name = self.name();
        Decl::new(name, DeclKind::EnumCase(self.eat("=").then(|| &*self.arena.alloc(self.assignment()))))
    }

    /// One function, or variables between commas. `ty` is `None` after `let` and `var`.
    fn declarators(&mut self, mut head: Head<'a>, ty: Option<&'a Expr<'a>>, decls: &mut Vec<Decl<'a>>) {
        // As in C, the stars of `int *a, *b` belong to each name.
        let (mut ty, mut pointee) = (ty, ty);
        while let Some(&Expr { kind: ExprKind::Pointer(inner), .. }) = pointee {
            pointee = Some(inner);
        }
        let depth = self.depth;
        loop {
            while let Some(inner) = ty.filter(|_| self.eat("*")) {
                ty = Some(self.arena.alloc(self.node(inner.span, ExprKind::Pointer(inner))));
                self.deepen();
            }
            self.depth = depth;
            let name = self.declared_name();
            if ty.is_some() && matches!(self.text_at(0), "(" | "<") {
                let kind = self.function(ty, &mut head.generics, decls);
                return self.push(&head, name, kind, decls);
            }
            if name.text.starts_with("operator")
                && !name.text.ends_with(|c: char| c.is_alphanumeric() || c == '_')
            {
                self.report(Code::Syntax, name.span, "only a function can be an operator");
            }
            let declared = ty.or_else(|| self.eat(":").then(|| self.boxed_type()));
            let mut variable =
                Variable { ty: declared.map(|ty| self.array_suffixes(ty)), ..Variable::default() };
            self.annotations(&mut variable);
            variable.value = self.eat("=").then(|| &*self.arena.alloc(self.assignment()));
            let kind = if self.drops_broken() {
                DeclKind::Error
            } else {
                DeclKind::Variable(self.arena.alloc(variable))
            };
            self.push(&head, name, kind, decls);
            if !self.eat(",") {
                return self.expect(";");
            }
            ty = pointee;
        }
    }

    /// Semantics, registers and bit widths, each after a `:`.
    pub(super) fn annotations(&mut self, variable: &mut Variable<'a>) {
        while self.eat(":") {
            if !self.at_name() {
                variable.bits = Some(self.arena.alloc(self.conditional()));
                continue;
            }
            let name = self.name();
            match name.text {
                "register" if self.eat("(") => variable.register = self.register(variable.register),
                "packoffset" if self.eat("(") => variable.offset = self.pack_offset(),
                _ if self.at("(") => {
                    self.report(Code::Unsupported, name.span, format!("`{}` is not supported", name.text));
                    self.skip_balanced("(", ")");
                }
                _ => variable.semantic = Some(name),
            }
        }
    }
}
