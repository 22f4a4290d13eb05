//! Links SPIR-V libraries, from any tool, into one module that Vulkan accepts.

#![warn(missing_docs)]

mod ids;
mod merge;
mod reach;
mod resources;
mod symbols;

use rspirv::binary::Assemble;
use rspirv::dr::Module;
use rspirv::spirv::Word;

/// One module to link.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// The contents of a `.spv` file.
    pub bytes: &'a [u8],
}

/// Why the inputs cannot be linked.
#[derive(thiserror::Error, Clone, PartialEq, Eq, Debug)]
pub enum Error {
    /// An input is not SPIR-V.
    #[error("`{input}` is not valid SPIR-V: {cause}")]
    Unreadable {
        /// Its name.
        input: String,
        /// What is wrong with it.
        cause: String,
    },
    /// An import has no export.
    #[error("`{input}` imports `{symbol}`, which no input exports")]
    Missing {
        /// The name that is imported.
        symbol: String,
        /// The input that imports it.
        input: String,
    },
    /// Two inputs define one name.
    #[error("`{symbol}` is defined by both `{first}` and `{second}`")]
    Duplicate {
        /// That name.
        symbol: String,
        /// The earlier input.
        first: String,
        /// The later input.
        second: String,
    },
    /// An import and its export differ in type.
    #[error("`{importer}` imports `{symbol}` with another type than `{exporter}` exports it with")]
    Mismatch {
        /// The name that they share.
        symbol: String,
        /// The input that uses it.
        importer: String,
        /// The input that defines it.
        exporter: String,
    },
    /// Two shader parameters would be bound at one place.
    #[error("{first} and {second} are both {slot}; give one of them another, with `[vk::binding]`")]
    Collision {
        /// One of them, in words.
        first: String,
        /// The other.
        second: String,
        /// The place, in words.
        slot: String,
    },
    /// Calls between the inputs form a cycle.
    #[error("`{symbol}` calls itself once the inputs are linked, and Vulkan allows no recursion")]
    Recursion {
        /// A function of the cycle.
        symbol: String,
    },
    /// All the inputs are libraries.
    #[error("no input has an entry point, and Vulkan needs one")]
    NoEntryPoint,
    /// An input is valid, but has something that the linker cannot merge.
    #[error("`{input}` cannot be linked: {cause}")]
    Unsupported {
        /// Its name.
        input: String,
        /// What it has.
        cause: &'static str,
    },
}

/// The inputs as one module, in which each has a range of ids of its own.
struct Linker<'a> {
    module: Module,
    /// Each input's name, and its first id.
    inputs: Vec<(&'a str, Word)>,
}

impl Linker<'_> {
    /// The input that declares an id.
    fn input_of(&self, id: Word) -> String {
        self.inputs.iter().rfind(|&&(_, first)| first <= id).map_or("", |(name, _)| name).into()
    }
}

/// Resolves every import that an entry point reaches, and keeps nothing that none reaches.
pub fn link(inputs: &[Input<'_>]) -> Result<Vec<u8>, Error> {
    let mut linker = merge::merge(inputs)?;
    linker.share_declarations();
    let missing = linker.resolve_symbols()?;
    linker.remove_unused(&missing)?;
    linker.share_resources()?;
    linker.complete_interfaces()?;
    ids::compact(&mut linker.module);
    Ok(linker.module.assemble().into_iter().flat_map(Word::to_le_bytes).collect())
}
