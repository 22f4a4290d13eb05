//! The table that leads from a name to the library's declarations. The build script fills it.
//!
//! It holds offsets and no pointers, so that the loader of the program has nothing to relocate.

use std::ops::Range;

/// How a name leads to a declaration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Key {
    /// It is the declaration's own.
    Global,
    /// It is that of a member of the interface or extension.
    Member,
    /// It is that of an interface which the extension conforms to, directly or not.
    Conformance,
}

/// One declaration at the top of a part, or several that share their tokens.
#[derive(Debug)]
pub struct Piece {
    pub part: u8,
    /// In the packed bytes.
    pub tokens: Range<u32>,
}

#[derive(Debug)]
pub struct Entry {
    /// In the packed spellings.
    pub name: Range<u32>,
    pub is_type: bool,
    pub is_generic: bool,
    /// In the list of keys with their pieces.
    pub links: Range<u16>,
}

/// A slot holds the position of an entry, or this.
pub const VACANT: u16 = u16::MAX;
pub const SLOT_COUNT: usize = 4096;

/// Where to look for a name, in order. The hash is FNV-1a, which no target computes differently.
pub fn slots_for(name: &str) -> impl Iterator<Item = usize> + use<> {
    let hash =
        name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (0..SLOT_COUNT).map(move |step| (hash as usize % SLOT_COUNT + step) % SLOT_COUNT)
}
