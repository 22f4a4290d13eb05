//! Finding source files, and writing files that others may be reading.

use std::io::Write;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// Replaces a file in one step, so that a reader, or a process that has it loaded, never sees a part.
/// A file that already holds `bytes` is left alone.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let write = || {
        let folder = path.parent().unwrap_or(Path::new(""));
        // Made by `File`, it gets the permissions of any new file and not those of a secret.
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(Error::io("write", path))
}

/// The `.slang` files of a folder, in order. Links to folders are not followed, since they may form a cycle.
pub fn source_files(folder: &Path, with_subfolders: bool) -> Result<Vec<PathBuf>, Error> {
    // Editors and archivers leave hidden files beside the real ones.
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).min_depth(1).max_depth(if with_subfolders { usize::MAX } else { 1 });
    let paths = walk
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .map(|entry| entry.map(DirEntry::into_path));
    let mut paths: Vec<_> =
        paths.collect::<Result<_, _>>().map_err(|cause| Error::io("read", folder)(cause.into()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "slang") && path.is_file());
    Ok(paths)
}
