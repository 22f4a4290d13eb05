//! The parser, on declarations and on every body.

#![no_main]

use slang_diagnostics::Diagnostic;
use slang_syntax::ast::{Decl, DeclKind};
use slang_syntax::{Bump, Environment, Syntax};

fn parse_bodies<'a>(syntax: &mut Syntax<'a>, decls: &'a [Decl<'a>], diagnostics: &mut Vec<Diagnostic>) {
    for decl in decls {
        if let DeclKind::Function(function) = decl.kind
            && let Some(body) = function.body
        {
            let [params, type_params] =
                [function.params, decl.generics].map(|decls| decls.iter().map(|decl| decl.name.text));
            syntax.parse_body(body, params, type_params, diagnostics);
        }
        let members = match decl.kind {
            DeclKind::Struct(inner) | DeclKind::Interface(inner) | DeclKind::Extension(_, inner) => {
                inner.members
            }
            DeclKind::Namespace(members) => members,
            DeclKind::Property(property) => property.accessors,
            _ => &[],
        };
        parse_bodies(syntax, members, diagnostics);
    }
}

libfuzzer_sys::fuzz_target!(init: slang_fuzz::catch_overflows(), |bytes: &[u8]| {
    let (mut sources, file) = slang_fuzz::source("input.slang", bytes);
    let (arena, mut diagnostics) = (Bump::new(), Vec::new());
    let mut syntax = Syntax::new(&arena);
    let tokens = syntax.preprocess(&mut sources, file, Environment::default(), &mut diagnostics);
    let decls = syntax.parse_file(tokens, &mut diagnostics);
    parse_bodies(&mut syntax, decls, &mut diagnostics);
    slang_fuzz::show(&diagnostics, &sources);
});
