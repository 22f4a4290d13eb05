//! Declares the library from the tokens that the build script packed.
//!
//! A part's types, extensions and constants are declared when the part is. Its functions are most of
//! it, and each is parsed only when its name is looked up.

use std::ops::Range;
use std::path::Path;

use slang_diagnostics::SourceMap;
use slang_syntax::Syntax;

use crate::defs::Defs;
use crate::library::{PARTS, Part};

/// One overload. [`FUNCTIONS`] is in the order of the names.
struct Function {
    /// In [`TEXTS`].
    name: Range<u32>,
    part: u8,
    is_generic: bool,
    tokens: Range<u32>,
}

static TOKENS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library_tokens"));
include!(concat!(env!("OUT_DIR"), "/library_index.rs"));

impl Function {
    fn name(&self) -> &'static str {
        &TEXTS[self.name.start as usize..self.name.end as usize]
    }
}

fn overloads(name: &str) -> impl Iterator<Item = usize> {
    let first = FUNCTIONS.partition_point(|function| function.name() < name);
    (first..FUNCTIONS.len()).take_while(move |&index| FUNCTIONS[index].name() == name)
}

pub fn is_generic_function(name: &str) -> bool {
    overloads(name).any(|index| FUNCTIONS[index].is_generic)
}

/// The name of each function, once for each overload.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS.iter().map(|function| function.name())
}

/// How much of the library one compilation has declared.
pub struct Declared {
    /// The span offset of each declared part.
    starts: Vec<Option<u32>>,
    functions: Vec<bool>,
}

impl Default for Declared {
    fn default() -> Self {
        Self { starts: vec![None; PARTS.len()], functions: vec![false; FUNCTIONS.len()] }
    }
}

impl<'a> Defs<'a> {
    pub fn declare_library_parts(
        &mut self,
        syntax: &mut Syntax<'a>,
        sources: &mut SourceMap,
        is_wanted: impl Fn(&Part) -> bool,
    ) {
        for (index, part) in PARTS.iter().enumerate() {
            if self.declared.starts[index].is_none() && is_wanted(part) {
                let file =
                    sources.find(Path::new(part.path)).unwrap_or_else(|| sources.add(part.path, part.text));
                let start = *self.declared.starts[index].insert(sources.file(file).start);
                self.declare_packed(syntax, &PART_TOKENS[index], start);
            }
        }
    }

    /// Comes before any search for `name` in the global namespace.
    pub fn declare_library_function(&mut self, syntax: &mut Syntax<'a>, name: &str) {
        for index in overloads(name) {
            let function = &FUNCTIONS[index];
            let Some(start) = self.declared.starts[function.part as usize] else { continue };
            if !std::mem::replace(&mut self.declared.functions[index], true) {
                self.declare_packed(syntax, &function.tokens, start);
            }
        }
    }

    fn declare_packed(&mut self, syntax: &mut Syntax<'a>, bytes: &Range<u32>, start: u32) {
        let tokens = syntax.unpack(&TOKENS[bytes.start as usize..bytes.end as usize], TEXTS, start);
        // The build script has reported any error.
        for decl in syntax.parse_file(tokens, &mut Vec::new()) {
            self.declare(decl, Self::root(), Self::library());
        }
    }
}
