//! Writing files that others may be reading.

use std::io::Write;
use std::path::Path;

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
