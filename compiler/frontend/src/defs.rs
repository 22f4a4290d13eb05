//! The table of definitions: every declaration, with its place among the others.
//!
//! It is filled from syntax alone. What a declaration means is found on demand, by the checker.

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::{Arena, Id, define_id};
use slang_syntax::ast::{Container, Decl, DeclKind, Expr, ExprKind, Modifiers, Name, Variable};
use smallvec::SmallVec;

define_id!(pub DefId);
define_id!(pub ModuleId);

pub type DefList = SmallVec<[DefId; 2]>;

pub struct Def<'a> {
    pub syntax: &'a Decl<'a>,
    /// The root is its own parent. For a member of a namespace it is the namespace's first
    /// declaration, in whichever module.
    pub parent: DefId,
    pub module: ModuleId,
    /// The generic parameters in scope, outermost first. The last of an interface is its `This`.
    pub generics: &'a [DefId],
    /// How many of them belong to enclosing definitions.
    pub inherited: usize,
    pub members: Vec<DefId>,
}

impl<'a> Def<'a> {
    pub fn name(&self) -> &'a str {
        self.syntax.name.text
    }

    pub fn span(&self) -> Span {
        self.syntax.name.span
    }

    pub fn kind(&self) -> DeclKind<'a> {
        self.syntax.kind
    }

    pub fn has(&self, modifiers: Modifiers) -> bool {
        self.syntax.modifiers.has(modifiers)
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.syntax.attribute(name).is_some()
    }

    /// The generic parameters that are written on this definition.
    pub fn own_generics(&self) -> &'a [DefId] {
        &self.generics[self.inherited..][..self.syntax.generics.len()]
    }

    pub fn container(&self) -> Option<Container<'a>> {
        match self.kind() {
            DeclKind::Struct(container)
            | DeclKind::Interface(container)
            | DeclKind::Enum(container)
            | DeclKind::Extension(_, container) => Some(container),
            _ => None,
        }
    }

    pub fn is_interface(&self) -> bool {
        matches!(self.kind(), DeclKind::Interface(_))
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind(), DeclKind::Function(_))
    }

    /// Whether several of one name may stand together.
    pub fn is_overloadable(&self) -> bool {
        self.is_function() || self.name() == "__subscript"
    }

    /// What its `[shader]` says.
    pub fn stage(&self) -> Option<&'a str> {
        Some(self.syntax.attribute("shader")?.args.first()?.as_text().unwrap_or(""))
    }

    pub fn has_body(&self) -> bool {
        matches!(self.kind(), DeclKind::Function(function) if function.body.is_some())
    }
}

#[derive(Default)]
pub struct Module {
    /// The modules whose names it sees: itself, the library, and what it imports.
    pub visible: Vec<ModuleId>,
    /// What an importer sees besides the module itself.
    pub reexported: Vec<ModuleId>,
    /// It says `module`, so what it does not mark `public` is its own.
    pub controls_access: bool,
}

pub struct Defs<'a> {
    arena: &'a Bump,
    table: Arena<DefId, Def<'a>>,
    names: FxHashMap<(DefId, &'a str), DefList>,
    pub modules: Arena<ModuleId, Module>,
    /// For each name, the members of extensions that have it.
    pub extension_members: FxHashMap<&'a str, DefList>,
    /// For each name, the members of interfaces that have it.
    pub interface_members: FxHashMap<&'a str, DefList>,
    /// The user's extensions that declare a conformance.
    pub conforming_extensions: DefList,
    /// For a member of a `cbuffer`, which its namespace sees, the variable that holds it.
    pub block_variables: FxHashMap<DefId, DefId>,
    pub has_user_operators: bool,
    pub has_user_conversions: bool,
    /// Some definition has a `where A == B`.
    pub has_equalities: bool,
    pub has_usings: bool,
    pub library: crate::library::Declared,
}

impl<'a> std::ops::Index<DefId> for Defs<'a> {
    type Output = Def<'a>;

    fn index(&self, id: DefId) -> &Def<'a> {
        &self.table[id]
    }
}

impl<'a> Defs<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let mut defs = Self {
            arena,
            table: Arena::default(),
            names: FxHashMap::default(),
            modules: Arena::default(),
            extension_members: FxHashMap::default(),
            interface_members: FxHashMap::default(),
            conforming_extensions: DefList::new(),
            block_variables: FxHashMap::default(),
            has_user_operators: false,
            has_user_conversions: false,
            has_equalities: false,
            has_usings: false,
            library: Default::default(),
        };
        let module = defs.modules.push(Module { visible: vec![Self::library()], ..Module::default() });
        let syntax = arena.alloc(Decl::new(Name::default(), DeclKind::Namespace(&[])));
        defs.table.push(Def {
            syntax,
            parent: Self::root(),
            module,
            generics: &[],
            inherited: 0,
            members: Vec::new(),
        });
        defs
    }

    /// The global namespace, which all modules share.
    pub fn root() -> DefId {
        DefId::from_index(0)
    }

    pub fn library() -> ModuleId {
        ModuleId::from_index(0)
    }

    pub fn is_library(&self, def: DefId) -> bool {
        self[def].module == Self::library()
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = DefId> + use<'a> {
        self.table.ids()
    }

    pub fn parent(&self, def: DefId) -> &Def<'a> {
        &self[self[def].parent]
    }

    /// `def`, then what encloses it, up to the root.
    pub fn ancestors(&self, def: DefId) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(def), |&def| (def != Self::root()).then(|| self[def].parent))
    }

    /// The innermost type, interface or extension that is `def` or encloses it.
    pub fn container_around(&self, def: DefId) -> Option<DefId> {
        self.ancestors(def).find(|&def| self[def].container().is_some())
    }

    /// What `scope` declares as `name`, in any module.
    pub fn named(&self, scope: DefId, name: &'a str) -> &[DefId] {
        self.names.get(&(scope, name)).map_or(&[], |found| found)
    }

    /// The type, interface or extension that `def` is a member or an accessor of.
    pub fn owner(&self, def: DefId) -> Option<DefId> {
        let mut parent = self[def].parent;
        if matches!(self[parent].kind(), DeclKind::Property(_)) {
            parent = self[parent].parent;
        }
        self[parent].container().map(|_| parent)
    }

    /// Whether a generic parameter is the `This` of an interface.
    pub fn is_this(&self, param: DefId) -> bool {
        self.parent(param).is_interface() && self.parent(param).generics.last() == Some(&param)
    }

    /// Whether `def` is a variable that each value of a struct has.
    pub fn is_field(&self, def: DefId) -> bool {
        matches!(self[def].kind(), DeclKind::Variable(_))
            && !self[def].has(Modifiers::STATIC | Modifiers::GROUPSHARED)
            && self.parent(def).container().is_some()
    }

    /// Adds `syntax`, and all that it holds, to `parent`.
    pub fn declare(&mut self, syntax: &'a Decl<'a>, parent: DefId, module: ModuleId) -> DefId {
        let name = syntax.name.text;
        let members = match syntax.kind {
            DeclKind::ConstantBuffer(members, register) => {
                return self.declare_block(syntax, members, register, parent, module);
            }
            DeclKind::Namespace(members) => members,
            DeclKind::Property(property) => property.accessors,
            DeclKind::Struct(c) | DeclKind::Interface(c) | DeclKind::Enum(c) | DeclKind::Extension(_, c) => {
                c.members
            }
            _ => &[],
        };
        let is_namespace = |kind| matches!(kind, DeclKind::Namespace(_));
        let namesakes = if is_namespace(syntax.kind) { self.named(parent, name) } else { &[] };
        let reopened = namesakes.iter().copied().find(|&def| is_namespace(self[def].kind()));
        let id = reopened.unwrap_or_else(|| {
            let id = self.add(syntax, parent, module);
            self.table[parent].members.push(id);
            self.publish(id, parent);
            id
        });
        for member in members {
            let member = self.declare(member, id, module);
            if matches!(syntax.kind, DeclKind::Enum(_)) && syntax.attribute("UnscopedEnum").is_some() {
                self.publish(member, parent);
            }
        }
        if module != Self::library()
            && matches!(syntax.kind, DeclKind::Extension(_, container) if !container.bases.is_empty())
        {
            self.conforming_extensions.push(id);
        }
        self.has_usings |= matches!(syntax.kind, DeclKind::Using(_));
        self.has_user_operators |= module != Self::library() && name.starts_with("operator");
        self.has_user_conversions |=
            module != Self::library() && syntax.attribute("__implicit_conversion").is_some();
        id
    }

    /// Adds a definition that no name finds.
    pub fn add(&mut self, syntax: &'a Decl<'a>, parent: DefId, module: ModuleId) -> DefId {
        let outer = self[parent].generics;
        let id = self.table.push(Def {
            syntax,
            parent,
            module,
            generics: outer,
            inherited: outer.len(),
            members: Vec::new(),
        });
        let this = matches!(syntax.kind, DeclKind::Interface(_)).then(|| {
            let kind = DeclKind::TypeParam { default: None, variadic: false };
            &*self.arena.alloc(Decl::new(Name { text: "This", span: syntax.name.span }, kind))
        });
        if !syntax.generics.is_empty() || this.is_some() {
            let mut generics = outer.to_vec();
            generics.extend(syntax.generics.iter().chain(this).map(|param| self.add(param, id, module)));
            self.table[id].generics = self.arena.alloc_slice_copy(&generics);
        }
        self.has_equalities |= syntax
            .constraints
            .iter()
            .any(|constraint| constraint.relation == slang_syntax::ast::Relation::Equals);
        id
    }

    /// Adds a definition that no name finds, with the place and the generic parameters of `model`.
    pub fn add_beside(&mut self, syntax: &'a Decl<'a>, model: DefId) -> DefId {
        self.table.push(Def { syntax, members: Vec::new(), ..self[model] })
    }

    fn publish(&mut self, def: DefId, scope: DefId) {
        let name = self[def].name();
        self.names.entry((scope, name)).or_default().push(def);
        let members = match self[scope].kind() {
            DeclKind::Extension(..) => &mut self.extension_members,
            DeclKind::Interface(_) => &mut self.interface_members,
            _ => return,
        };
        // The library's come first and as they are written, so that it does not matter when each was needed.
        let rank = |def: &Def<'_>| if def.module == Self::library() { def.span().start } else { u32::MAX };
        let list = members.entry(name).or_default();
        list.insert(list.partition_point(|&other| rank(&self.table[other]) <= rank(&self.table[def])), def);
    }

    /// A `cbuffer` is a struct, a `ConstantBuffer` of it, and its members' names in the namespace.
    fn declare_block(
        &mut self,
        syntax: &'a Decl<'a>,
        members: &'a [Decl<'a>],
        register: Option<slang_syntax::ast::Register>,
        parent: DefId,
        module: ModuleId,
    ) -> DefId {
        let (arena, span) = (self.arena, syntax.name.span);
        let expr = |kind| Expr { kind, span };
        let name = Name { text: arena.alloc_str(&format!("{} contents", syntax.name.text)), span };
        let contents = Decl {
            name,
            kind: DeclKind::Struct(Container { bases: &[], members }),
            attributes: &[],
            ..*syntax
        };
        let contents = self.declare(arena.alloc(contents), parent, module);
        let buffer = arena.alloc(expr(ExprKind::GlobalName("ConstantBuffer")));
        let ty =
            arena.alloc(expr(ExprKind::Specialize(buffer, arena.alloc([expr(ExprKind::Name(name.text))]))));
        let kind =
            DeclKind::Variable(arena.alloc(Variable { ty: Some(ty), register, ..Variable::default() }));
        let variable = self.add(arena.alloc(Decl { kind, ..*syntax }), parent, module);
        for member in self[contents].members.clone() {
            self.block_variables.insert(member, variable);
            self.publish(member, parent);
        }
        variable
    }
}
