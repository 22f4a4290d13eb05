//! What every part of the printer shares, and the frame around an output.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use slang_diagnostics::{SourceMap, Span};
use slang_ir::layout::Layout;
use slang_ir::{Arena, FuncId, Global, GlobalId, KernelId, LocalId, Module, Space, Type, TypeId};
use slang_printing::effects::Effects;
use slang_printing::writer::Writer;

use crate::names::{Macros, Names, quoted};
use crate::prelude::{RESTORE_WARNINGS, SILENCE_WARNINGS, Section};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Dialect {
    Cuda,
    /// Kernels as C++.
    Cpp,
    /// Host code as C++.
    Host,
}

/// A parameter that a function takes before its own.
#[derive(Clone)]
pub(crate) struct Hidden {
    pub name: String,
    pub ty: String,
}

pub(crate) struct Printer<'a> {
    pub module: &'a Module,
    pub sources: &'a SourceMap,
    pub dialect: Dialect,
    pub effects: Effects,

    pub macros: Macros,
    /// What is reserved, and the names of types.
    pub type_scope: Names,
    /// Those, and the names of functions and of the globals that are no hidden parameters.
    pub items: Names,
    /// By the index of the type.
    pub struct_names: Vec<String>,
    pub functions: Arena<FuncId, String>,
    pub globals: Arena<GlobalId, String>,
    pub launches: Arena<KernelId, String>,

    pub hidden: FxHashMap<FuncId, Vec<Hidden>>,
    /// The layout of each global that is a slot of plain data.
    pub slot_layouts: FxHashMap<GlobalId, Layout>,
    /// What every buffer is known to be aligned to, beyond what its elements need.
    pub buffer_alignment: u32,
    /// In a function with wave operations, the local that names the active lanes.
    pub active_lanes: FxHashMap<FuncId, LocalId>,

    pub sections: BTreeSet<Section>,
    /// The types that `definitions` has, each with the names of its fields.
    pub defined: FxHashMap<TypeId, Vec<String>>,
    /// The number of each layout that has packing functions.
    pub packers: FxHashMap<Layout, usize>,
    pub definitions: Writer,
}

impl<'a> Printer<'a> {
    /// `public` are the names that other code will look for. The result has what each became.
    pub fn new(
        module: &'a Module,
        sources: &'a SourceMap,
        dialect: Dialect,
        effects: Effects,
        public: &[&str],
    ) -> (Self, Vec<String>) {
        let (mut items, mut macros) = (Names::outermost(), Macros::default());
        let mut name_type = |ty: &Type, id| match ty {
            Type::Vector(..) => items.take(&module.types.display(id), &mut macros),
            Type::Struct(record) => items.take(&record.name, &mut macros),
            _ => String::new(),
        };
        let struct_names = module.types.iter().map(|(id, ty)| name_type(ty, id)).collect();
        let type_scope = items.clone();
        // These stand outside the namespace `code`, which has the functions and globals.
        let mut outside = items.clone();
        let public = public.iter().map(|name| outside.take(name, &mut macros)).collect();
        let name_global = |global: &Global| match global.space {
            Space::Private | Space::Parameter(_) if dialect != Dialect::Host => String::new(),
            _ => items.take(&global.name, &mut macros),
        };
        let globals = module.globals.values().map(name_global).collect();
        let functions = module.functions.values().map(|it| items.take(&it.name, &mut macros)).collect();
        let platform = if dialect == Dialect::Cuda { Section::Cuda } else { Section::Cpp };
        let printer = Self {
            module,
            sources,
            dialect,
            effects,
            macros,
            type_scope,
            items,
            struct_names,
            functions,
            globals,
            launches: Arena::default(),
            hidden: FxHashMap::default(),
            slot_layouts: FxHashMap::default(),
            buffer_alignment: 1,
            active_lanes: FxHashMap::default(),
            sections: [platform, Section::Core].into(),
            defined: FxHashMap::default(),
            packers: FxHashMap::default(),
            definitions: Writer::default(),
        };
        (printer, public)
    }

    pub fn is_host(&self) -> bool {
        self.dialect == Dialect::Host
    }

    /// A string literal that tells a fault where it happened.
    pub fn location(&self, span: Span) -> String {
        quoted(self.sources.location(span).map_or(String::new(), |location| location.to_string()))
    }

    /// The prelude, and `namespace` with the types that have been used.
    pub fn frame(&self, namespace: &str) -> Frame {
        let half = if self.sections.contains(&Section::Half) { ", slang::half" } else { "" };
        let types = format!(
            "using slang::Array, slang::Bool, slang::uint{half};\n\
             using slang::int8_t, slang::uint8_t, slang::int16_t, slang::uint16_t, slang::int64_t, slang::uint64_t;\n\n{}",
            self.definitions.text()
        );
        let prelude = self.sections.iter().map(|section| section.text()).collect();
        Frame { namespace: namespace.into(), prelude, macros: self.macros.hide_and_restore(), types }
    }
}

/// What stands before and after the functions of an output.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub namespace: String,
    prelude: String,
    macros: (String, String),
    types: String,
}

impl Frame {
    pub fn around(&self, contents: &str) -> String {
        self.enclose(&self.prelude, &[&self.types, contents].concat())
    }

    /// For a file that comes after one with the whole frame.
    pub fn again_around(&self, contents: &str) -> String {
        self.enclose("", contents)
    }

    fn enclose(&self, prelude: &str, contents: &str) -> String {
        let Self { namespace, macros: (hide, restore), .. } = self;
        format!(
            "// Generated by cargo-slang. Edit the Slang source instead.\n\n{SILENCE_WARNINGS}{prelude}{hide}\
             namespace {namespace} {{\n\n{contents}}} // namespace {namespace}\n{restore}\n{RESTORE_WARNINGS}"
        )
    }
}
