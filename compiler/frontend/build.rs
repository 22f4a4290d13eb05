//! Preprocesses the library and cuts it into declarations, so that no compilation has to.
//! `src/packed_library.rs` reads the result.

#[path = "src/library.rs"]
#[expect(dead_code, reason = "only a compilation chooses among the parts")]
mod library;

use std::path::PathBuf;

use slang_diagnostics::{SourceMap, render};
use slang_syntax::ast::DeclKind;
use slang_syntax::{Bump, Environment, Packer, Syntax};

fn main() -> std::io::Result<()> {
    // The library is included in this script, so an edit of it builds and runs the script again.
    println!("cargo::rerun-if-changed=build.rs");
    let (arena, mut sources, mut diagnostics) = (Bump::new(), SourceMap::default(), Vec::new());
    let (mut syntax, mut packer) = (Syntax::new(&arena), Packer::default());
    let (mut parts, mut functions) = (Vec::new(), Vec::new());
    for (index, part) in library::PARTS.iter().enumerate() {
        let file = sources.add(part.path, part.text);
        let tokens = syntax.preprocess(&mut sources, file, Environment::default(), &mut diagnostics);
        let (base, mut others) = (sources.file(file).start, Vec::new());
        for (decls, tokens) in syntax.split_file(tokens, &mut diagnostics) {
            match &decls[..] {
                [decl] if matches!(decl.kind, DeclKind::Function(_)) => {
                    let (start, name, is_generic) =
                        (packer.bytes.len(), decl.name.text, !decl.generics.is_empty());
                    packer.add(tokens, base);
                    let (text, tokens) = (packer.text(name), start..packer.bytes.len());
                    let fields = format!(
                        "name: {text:?}, part: {index}, is_generic: {is_generic}, tokens: {tokens:?}"
                    );
                    functions.push((name, format!("Function {{ {fields} }},\n")));
                }
                _ => others.push(tokens),
            }
        }
        let start = packer.bytes.len();
        others.into_iter().for_each(|tokens| packer.add(tokens, base));
        parts.push(start..packer.bytes.len());
    }
    if let Some(diagnostic) = diagnostics.first() {
        render(diagnostic, &sources, false).lines().for_each(|line| println!("cargo::error={line}"));
    }

    functions.sort_by_key(|&(name, _)| name);
    let functions: String = functions.into_iter().map(|(_, row)| row).collect();
    let index = format!(
        "static TEXTS: &str = {:?};\nstatic PART_TOKENS: &[Range<u32>] = &{parts:?};\nstatic FUNCTIONS: &[Function] = &[\n{functions}];\n",
        packer.texts
    );
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(folder.join("library_index.rs"), index)?;
    std::fs::write(folder.join("library_tokens"), packer.bytes)
}
