//! The description of a built program: its kernels, and where their blobs are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::KernelInfo;

/// Changes whenever the manifest, a blob or the table of host functions does.
pub const FORMAT_VERSION: u32 = 1;

/// The name of the manifest in a program's folder. It is JSON.
pub const MANIFEST_FILE: &str = "manifest.json";

/// All that can be read of a manifest of any version.
#[derive(Deserialize)]
pub struct ManifestVersion {
    /// The same field as [`Manifest::version`].
    pub version: u32,
}

/// The JSON file that ties a program's blobs together.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// Of the format. The runtime refuses any but its own.
    pub version: u32,
    /// That of the program.
    pub name: String,
    /// Host code names a kernel by its position here.
    pub kernels: Vec<KernelEntry>,
    /// The compiled `main`, if there is one.
    pub main: Option<Location>,
}

/// What the manifest in a program's folder has besides a [`Manifest`].
///
/// The runtime runs blobs unchecked, so it must notice one that is damaged, or is left from another build.
#[derive(Default, Serialize, Deserialize)]
pub struct Seal {
    /// The [`fingerprint`] of the runtime's C header.
    pub interface: u32,
    /// By the name of the file.
    pub checksums: BTreeMap<String, u32>,
}

/// It finds accidents, and is no defence against someone who can write the files.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Stands for the text of `header` and of this crate's formats. Between releases those change more often
/// than [`FORMAT_VERSION`] does.
pub const fn fingerprint(header: &str) -> u32 {
    let texts = [
        header,
        include_str!("check.rs"),
        include_str!("cpu.rs"),
        include_str!("cuda.rs"),
        include_str!("log.rs"),
        include_str!("texture.rs"),
        include_str!("wgpu.rs"),
    ];
    let (mut hash, mut texts) = (0u32, texts.as_slice());
    while let [text, later @ ..] = texts {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            // A checkout may have either kind of line end.
            if *byte != b'\r' {
                hash = hash.wrapping_mul(31).wrapping_add(*byte as u32);
            }
            bytes = rest;
        }
        texts = later;
    }
    hash
}

impl Manifest {
    /// Of what it says, however that is spelled.
    pub fn checksum(&self) -> u32 {
        checksum(&postcard::to_stdvec(self).expect("a manifest is plain data"))
    }
}

impl Seal {
    /// Takes the checksums of the manifest and of each file, by its name.
    pub fn new(manifest: &Manifest, files: &BTreeMap<String, Vec<u8>>, interface: u32) -> Self {
        let files = files.iter().map(|(name, bytes)| (name.clone(), checksum(bytes)));
        Self { interface, checksums: files.chain([(MANIFEST_FILE.into(), manifest.checksum())]).collect() }
    }
}

/// One kernel, with its code for each target.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct KernelEntry {
    /// Unique in the program.
    pub name: String,
    /// What a profile calls it: for a launch of an entry point, that entry point.
    pub title: String,
    /// Where it is written, as `path:line`.
    pub source: String,
    /// By the name of the target.
    pub blobs: BTreeMap<String, BlobEntry>,
    /// Why a target that was asked for has no blob.
    pub refusals: BTreeMap<String, String>,
}

/// One kernel's code for one target.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct BlobEntry {
    /// Where the code is.
    pub location: Location,
    /// How to launch it.
    pub info: KernelInfo,
}

/// Where compiled code is kept.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the manifest's folder.
    pub file: String,
    /// Set if the file is a shared library, and this is the code's name in it.
    pub symbol: Option<String>,
}
