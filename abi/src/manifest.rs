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
    pub version: u32,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub name: String,
    /// Host code names a kernel by its position here.
    pub kernels: Vec<KernelEntry>,
    /// The compiled `main`, if there is one.
    pub main: Option<Location>,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct KernelEntry {
    pub name: String,
    /// What a profile calls it: for a launch of an entry point, that entry point.
    pub title: String,
    /// By the name of the target.
    pub blobs: BTreeMap<String, BlobEntry>,
    /// Why a target that was asked for has no blob.
    pub refusals: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct BlobEntry {
    pub location: Location,
    pub info: KernelInfo,
}

#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the manifest's folder.
    pub file: String,
    /// Set if the file is a shared library, and this is the code's name in it.
    pub symbol: Option<String>,
}
