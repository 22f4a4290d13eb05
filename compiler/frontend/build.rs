//! Preprocesses the library and cuts it into declarations, so that no compilation has to.
//! `src/library/mod.rs` reads the result.

#[path = "src/library/index.rs"]
#[expect(dead_code, reason = "the fields are only printed here")]
mod index;
#[path = "src/library/parts.rs"]
#[expect(dead_code, reason = "only a compilation chooses among the parts")]
mod parts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use index::{Entry, Key, Piece};
use slang_diagnostics::{SourceMap, render};
use slang_syntax::ast::{Decl, DeclKind, Expr, ExprKind};
use slang_syntax::{Bump, Environment, Packer, Syntax};

/// For each name, the pieces that it leads to.
type Links<'a> = BTreeMap<&'a str, Vec<(Key, u16)>>;

fn main() -> std::io::Result<()> {
    // The library is included in this script, so an edit of it builds and runs the script again.
    println!("cargo::rerun-if-changed=build.rs");
    let (arena, mut sources, mut diagnostics) = (Bump::new(), SourceMap::default(), Vec::new());
    let (mut syntax, mut packer) = (Syntax::new(&arena), Packer::default());
    let (mut pieces, mut decls) = (Vec::new(), Vec::new());
    for (written, part) in parts::PARTS.iter().zip(0..) {
        let file = sources.embed(written.path, written.text);
        let tokens = syntax.preprocess(&mut sources, file, Environment::default(), &mut diagnostics);
        for (own, tokens) in syntax.split_file(tokens, &mut diagnostics) {
            decls.extend(own.into_iter().map(|decl| (decl, pieces.len() as u16)));
            pieces.push(Piece { part, tokens: packer.add(tokens, sources.file(file).start) });
        }
    }
    if let Some(diagnostic) = diagnostics.first() {
        render(diagnostic, &sources, false).lines().for_each(|line| println!("cargo::error={line}"));
    }
    let names = name_tables(links(&decls), &syntax, &mut packer);
    let tables =
        format!("{names}static PIECES: &[Piece] = &{pieces:?};\nstatic TEXTS: &str = {:?};\n", packer.texts);
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(folder.join("library_index.rs"), tables)?;
    std::fs::write(folder.join("library_tokens"), packer.bytes)
}

fn links<'a>(decls: &[(Decl<'a>, u16)]) -> Links<'a> {
    let mut links = Links::new();
    for &(decl, piece) in decls {
        let mut link = |key, name| links.entry(name).or_default().push((key, piece));
        if let DeclKind::Interface(body) | DeclKind::Extension(_, body) = decl.kind {
            body.members.iter().for_each(|member| link(Key::Member, member.name.text));
        }
        match decl.kind {
            DeclKind::Extension(_, body) => {
                with_ancestors(body.bases, decls).into_iter().for_each(|name| link(Key::Conformance, name))
            }
            _ => link(Key::Global, decl.name.text),
        }
    }
    links.values_mut().for_each(Vec::dedup);
    links
}

/// The names of these interfaces, and of all that they derive from.
fn with_ancestors<'a>(bases: &[Expr<'a>], decls: &[(Decl<'a>, u16)]) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for base in bases {
        let written = if let ExprKind::Specialize(generic, _) = base.kind { generic } else { base };
        let found = decls.iter().find_map(|(decl, _)| match (decl.kind, written.kind) {
            (DeclKind::Interface(body), ExprKind::Name(name)) if decl.name.text == name => Some((name, body)),
            _ => None,
        });
        let (name, body) = found.expect("the library names each base by its interface's own name");
        names.insert(name);
        names.extend(with_ancestors(body.bases, decls));
    }
    names
}

/// The Rust source of the hash table.
fn name_tables<'a>(mut links: Links<'a>, syntax: &Syntax<'a>, packer: &mut Packer) -> String {
    let [types, generics] = syntax.declared_names().map(BTreeSet::from_iter);
    for name in types.iter().chain(&generics) {
        links.entry(name).or_default();
    }
    let (mut slots, mut entries, mut all) = (vec![index::VACANT; index::SLOT_COUNT], Vec::new(), Vec::new());
    for (name, own) in links {
        let slot = index::slots_for(name).find(|&slot| slots[slot] == index::VACANT);
        slots[slot.expect("there are more slots than names")] = entries.len() as u16;
        entries.push(Entry {
            name: packer.text(name),
            is_type: types.contains(name),
            is_generic: generics.contains(name),
            links: all.len() as u16..(all.len() + own.len()) as u16,
        });
        all.extend(own);
    }
    format!(
        "static SLOTS: &[u16] = &{slots:?};\nstatic ENTRIES: &[Entry] = &{entries:?};\n\
         static LINKS: &[(Key, u16)] = {{ use Key::*; &{all:?} }};\n"
    )
}
