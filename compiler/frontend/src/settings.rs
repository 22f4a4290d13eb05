//! The constants and instances that the caller gives as Slang text.

use bumpalo::Bump;
use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap, Span};
use slang_syntax::Environment;
use slang_syntax::ast::{Attribute, Decl, DeclKind, Expr, Modifiers, Name, Variable};

use crate::defs::{Defs, ModuleId};
use crate::load::Loader;
use crate::{Options, Setting};

/// Marks the definition that stands for an instance. Its one argument names the function.
pub const INSTANCE_ATTRIBUTE: &str = "__instance of";

/// The file that each setting was parsed from, and where the user wrote it.
#[derive(Default)]
pub struct Origins(Vec<(FileId, Span)>);

impl Origins {
    /// Points `diagnostic` at what the user wrote.
    pub fn relocate(&self, diagnostic: Diagnostic, sources: &SourceMap) -> Diagnostic {
        diagnostic.map_spans(|span| {
            let own = self.0.iter().find(|(file, _)| sources.file_of(span) == Some(*file));
            own.map_or(span, |&(_, origin)| origin)
        })
    }
}

impl<'a> Loader<'a, '_> {
    pub fn apply_settings(
        &mut self,
        arena: &'a Bump,
        options: &Options,
        root: ModuleId,
        environment: Environment<'_>,
    ) -> Origins {
        let mut origins = Origins::default();
        for setting in &options.constants {
            if let Some(value) = self.parse_setting(setting, environment, &mut origins) {
                self.define_constant(arena, setting, value, root);
            }
        }
        for setting in &options.instances {
            if let Some(function) = self.parse_setting(setting, environment, &mut origins) {
                let name = |text| Name { text, span: setting.span };
                let mark = Attribute { name: name(INSTANCE_ATTRIBUTE), args: std::slice::from_ref(function) };
                let decl = Decl::new(name(arena.alloc_str(&setting.name)), DeclKind::Error);
                self.defs.add(
                    arena.alloc(Decl { attributes: arena.alloc([mark]), ..decl }),
                    Defs::root(),
                    root,
                );
            }
        }
        origins
    }

    fn parse_setting(
        &mut self,
        setting: &Setting,
        environment: Environment<'_>,
        origins: &mut Origins,
    ) -> Option<&'a Expr<'a>> {
        let text = format!("static const int setting = {};", setting.text.replace(['\n', '\r'], " "));
        let (file, known) = (self.sources.add("<options>", text), self.diagnostics.len());
        origins.0.push((file, setting.span));
        match self.parse(file, environment) {
            _ if self.diagnostics.len() > known => None,
            [Decl { kind: DeclKind::Variable(variable), .. }] => variable.value,
            _ => {
                self.diagnostics
                    .push(Diagnostic::error(Code::Syntax, "expected one expression").at(setting.span));
                None
            }
        }
    }

    /// Exports the value under the name and type of its `extern` declaration.
    fn define_constant(&mut self, arena: &'a Bump, setting: &Setting, value: &'a Expr<'a>, root: ModuleId) {
        let defs = &*self.defs;
        let open = || {
            defs.ids().filter_map(|def| match defs[def].kind() {
                DeclKind::Variable(variable) if defs[def].has(Modifiers::EXTERN) => {
                    Some((&defs[def], variable))
                }
                _ => None,
            })
        };
        let Some((declared, variable)) = open().find(|(def, _)| def.name() == setting.name) else {
            let message = format!("the program has no link-time constant `{}`", setting.name);
            let error = Diagnostic::error(Code::UndefinedName, message)
                .at(setting.span)
                .note("one is declared as `extern static const int name;`, with or without a default");
            return self.diagnostics.push(error.suggest(&setting.name, open().map(|(def, _)| def.name())));
        };
        let (parent, syntax) = (declared.parent, declared.syntax);
        let is_exported = |&other: &_| defs[other].has(Modifiers::EXPORT);
        if let Some(other) = defs.named(parent, syntax.name.text).iter().copied().find(is_exported) {
            let error = Diagnostic::error(Code::Redefinition, format!("`{}` gets two values", setting.name));
            return self
                .diagnostics
                .push(error.at(setting.span).secondary(defs[other].span(), "the other one"));
        }
        let modifiers = Modifiers::EXPORT | Modifiers::STATIC | Modifiers::CONST;
        let kind = DeclKind::Variable(arena.alloc(Variable { value: Some(value), ..*variable }));
        self.defs.declare(arena.alloc(Decl { modifiers, kind, ..*syntax }), parent, root);
    }
}
