//! Machine code that is loaded while the process runs.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Mutex;

use slang_abi::manifest::checksum;

use crate::{Blob, Error, ErrorKind, lock};

/// A shared library of compiled Slang. It is never unloaded, since threads keep its statics.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    /// Loads machine code into this process, so trust the file as you would an executable.
    pub fn open(path: &Path) -> Result<Self, Error> {
        // The loader would search its own folders for a relative path.
        let absolute = std::path::absolute(path).map_err(|cause| Error::io("load", path, cause))?;
        static OPENED: Mutex<BTreeMap<PathBuf, Library>> = Mutex::new(BTreeMap::new());
        let mut opened = lock(&OPENED);
        if let Some(&known) = opened.get(&absolute) {
            return Ok(known);
        }
        // SAFETY: A library that the compiler made runs nothing of its own when it is loaded.
        let library = unsafe { libloading::Library::new(&absolute) };
        let library = library.map_err(|cause| Error::io("load", path, explain(&cause)))?;
        Ok(*opened.entry(absolute).or_insert(Self(Box::leak(Box::new(library)))))
    }

    /// Loads a file that has these bytes. For a path that it has loaded, the system gives the old code again,
    /// so a file that has changed since is loaded from a copy.
    pub(crate) fn open_holding(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        static LOADED: Mutex<BTreeMap<PathBuf, u32>> = Mutex::new(BTreeMap::new());
        let path = std::path::absolute(path).map_err(|cause| Error::io("load", path, cause))?;
        let sum = checksum(bytes);
        let is_unchanged = *lock(&LOADED).entry(path.clone()).or_insert(sum) == sum;
        if is_unchanged { Self::open(&path) } else { Self::of_bytes(bytes) }
    }

    /// The system loads machine code only from a file.
    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let unable = |cause| Error::io("write in", &std::env::temp_dir(), cause);
        let mut copy = tempfile::NamedTempFile::with_suffix(std::env::consts::DLL_SUFFIX).map_err(unable)?;
        std::io::Write::write_all(&mut copy, bytes).map_err(unable)?;
        let copy = copy.into_temp_path();
        // Windows cannot remove a file that is loaded, so there all runs share one, in the user's own folder.
        let kept = copy.with_file_name(format!("slang-{:08x}.dll", checksum(bytes)));
        let is_kept = || std::fs::read(&kept).is_ok_and(|old| old == bytes);
        if cfg!(windows) && (is_kept() || std::fs::rename(&copy, &kept).is_ok()) {
            return Self::open(&kept);
        }
        Self::open(&copy)
    }

    /// The compiled kernel that the library exports under this name.
    pub fn symbol(self, name: &str) -> Result<Blob, Error> {
        // SAFETY: Only the symbol's address is taken.
        let address =
            unsafe { self.0.get::<*mut c_void>(name) }.ok().and_then(|symbol| NonNull::new(*symbol));
        let missing = || Error::new(ErrorKind::Program, format!("the program's library lacks `{name}`"));
        address.map(Blob::Native).ok_or_else(missing)
    }
}

/// The loader's own words are in the error's source.
pub(crate) fn explain(error: &dyn std::error::Error) -> String {
    error.source().unwrap_or(error).to_string()
}
