//! Links SPIR-V libraries, from any tool, into one module that Vulkan accepts.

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
    pub bytes: &'a [u8],
}

/// Why the inputs cannot be linked.
#[derive(thiserror::Error, Clone, PartialEq, Eq, Debug)]
pub enum Error {
    #[error("`{input}` is not valid SPIR-V: {cause}")]
    Unreadable { input: String, cause: String },
    #[error("`{input}` imports `{symbol}`, which no input exports")]
    Missing { symbol: String, input: String },
    #[error("`{symbol}` is defined by both `{first}` and `{second}`")]
    Duplicate { symbol: String, first: String, second: String },
    #[error("`{importer}` imports `{symbol}` with another type than `{exporter}` exports it with")]
    Mismatch { symbol: String, importer: String, exporter: String },
    #[error("{first} and {second} are both {slot}; give one of them another, with `[vk::binding]`")]
    Collision { first: String, second: String, slot: String },
    #[error("`{symbol}` calls itself once the inputs are linked, and Vulkan allows no recursion")]
    Recursion { symbol: String },
    #[error("no input has an entry point, and Vulkan needs one")]
    NoEntryPoint,
    #[error("`{input}` cannot be linked: {cause}")]
    Unsupported { input: String, cause: &'static str },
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
