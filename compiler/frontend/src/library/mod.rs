//! Declares the standard library from the tokens that the build script packed.
//!
//! A compilation first chooses the parts that it can see. Each declaration of those is parsed only
//! when a name leads to it.

mod index;
mod parts;

use std::path::Path;

use slang_diagnostics::SourceMap;
use slang_syntax::{Builtins, Syntax};

use crate::defs::{DefId, DefList, Defs};
use crate::ty::builtin_type_name;
pub use index::Key;
use index::{Entry, Piece};
use parts::PARTS;
pub use parts::Part;

static TOKENS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library_tokens"));
include!(concat!(env!("OUT_DIR"), "/library_index.rs"));

pub const BUILTINS: Builtins = Builtins {
    is_type: |name| {
        name == "void" || builtin_type_name(name).is_some() || find(name).is_some_and(|entry| entry.is_type)
    },
    is_generic: |name| find(name).is_some_and(|entry| entry.is_generic),
};

fn name_of(entry: &Entry) -> &'static str {
    &TEXTS[entry.name.start as usize..entry.name.end as usize]
}

fn links_of(entry: &Entry) -> &'static [(Key, u16)] {
    &LINKS[entry.links.start.into()..entry.links.end.into()]
}

fn find(name: &str) -> Option<&'static Entry> {
    let taken = index::slots_for(name).map(|slot| SLOTS[slot]).take_while(|&entry| entry != index::VACANT);
    taken.map(|entry| &ENTRIES[usize::from(entry)]).find(|entry| name_of(entry) == name)
}

/// What the library declares in the global namespace.
pub fn global_names<'a>() -> impl Iterator<Item = &'a str> {
    let is_global = |entry: &&Entry| links_of(entry).iter().any(|&(key, _)| key == Key::Global);
    ENTRIES.iter().filter(is_global).map(|entry| name_of(entry))
}

/// How much of the library one compilation has declared.
pub struct Declared {
    /// The span offset of each part that it sees.
    starts: Vec<Option<u32>>,
    /// The last definition of each piece that is declared.
    pieces: Vec<Option<DefId>>,
    /// The program names something of automatic differentiation.
    pub differentiates: bool,
}

impl Default for Declared {
    fn default() -> Self {
        Self { starts: vec![None; PARTS.len()], pieces: vec![None; PIECES.len()], differentiates: false }
    }
}

impl Declared {
    pub fn add_parts(&mut self, sources: &mut SourceMap, is_wanted: impl Fn(&Part) -> bool) {
        for (part, start) in PARTS.iter().zip(&mut self.starts) {
            if start.is_none() && is_wanted(part) {
                let file =
                    sources.find(Path::new(part.path)).unwrap_or_else(|| sources.embed(part.path, part.text));
                *start = Some(sources.file(file).start);
                self.differentiates |= part.is_differentiation();
            }
        }
    }
}

impl<'a> Defs<'a> {
    /// Comes before any search for what `name` leads to in this way. It gives the declarations.
    pub fn declare_from_library(&mut self, syntax: &mut Syntax<'a>, key: Key, name: &str) -> DefList {
        let links = find(name).map_or(&[][..], links_of).iter().filter(|link| link.0 == key);
        links.filter_map(|&(_, piece)| self.declare_piece(syntax, piece.into())).collect()
    }

    /// For those who go through every definition.
    pub fn declare_whole_library(&mut self, syntax: &mut Syntax<'a>) {
        for piece in 0..PIECES.len() {
            self.declare_piece(syntax, piece);
        }
    }

    /// `None` if the program does not see its part.
    fn declare_piece(&mut self, syntax: &mut Syntax<'a>, position: usize) -> Option<DefId> {
        let Piece { part, tokens } = &PIECES[position];
        let start = self.library.starts[usize::from(*part)]?;
        if self.library.pieces[position].is_none() {
            let tokens = syntax.unpack(&TOKENS[tokens.start as usize..tokens.end as usize], TEXTS, start);
            // The build script has reported any error.
            for decl in syntax.parse_file(tokens, &mut Vec::new()) {
                self.library.pieces[position] = Some(self.declare(decl, Self::root(), Self::library()));
            }
        }
        self.library.pieces[position]
    }
}
