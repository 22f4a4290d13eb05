//! What rustc, a C++ compiler or NVRTC has made, kept by content.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use slang_abi::manifest::checksum;

use crate::native::run_compiler;
use crate::{Crate, Error, Nvrtc, write_atomically};

const FOLDER_VARIABLE: &str = "SLANG_CACHE_DIR";

/// What has not been used for this long is removed.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

const NAME_PREFIX: &str = "slang_";
/// Of the folder in which one compiler runs. It stays behind only if the build is killed.
const SCRATCH_PREFIX: &str = "slang_scratch_";
const SCRATCH_LIFETIME: Duration = Duration::from_secs(24 * 3600);
const CHECKSUM_EXTENSION: &str = "crc";
const KEY_DIGITS: usize = 32;

/// A folder of compiled crates. We load code from it, so it belongs to the user alone.
pub struct Cache {
    folder: PathBuf,
    /// Stands in for a folder that the user lacks, and goes away with this.
    _temporary: Option<tempfile::TempDir>,
}

impl Cache {
    /// The user's cache: in `SLANG_CACHE_DIR`, or else where the system keeps caches.
    ///
    /// Its libraries have a C ABI, so the version of rustc is not in their keys, and a hit needs no rustc.
    pub fn of_user() -> Result<Self, Error> {
        if let Some(chosen) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
            return Self::open(Path::new(&chosen).join("compiled"));
        }
        let usual = dirs::cache_dir().map(|folder| Self::open(folder.join("cargo-slang").join("compiled")));
        match usual {
            // There is no home folder, or it cannot be written.
            None | Some(Err(Error::Io { .. })) => {
                let temporary = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
                let cache = Self::open(temporary.path().join("compiled"))?;
                Ok(Self { _temporary: Some(temporary), ..cache })
            }
            Some(opened) => opened,
        }
    }

    /// A cache in a folder that is known to be safe, such as one in cargo's `OUT_DIR`.
    pub fn trusting(folder: PathBuf) -> Result<Self, Error> {
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        Ok(Self { folder, _temporary: None })
    }

    /// Where the results are kept.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn open(folder: PathBuf) -> Result<Self, Error> {
        if !create_private(&folder).map_err(Error::io("write in", &folder))? {
            return Err(Error::Setup(format!(
                "other users can change the cache `{}`; make it private, or choose another with {FOLDER_VARIABLE}",
                folder.display()
            )));
        }
        Ok(Self { folder, _temporary: None })
    }

    /// The path of the compiled crate. Only the first request for it calls the compiler.
    pub fn compile(&self, code: &Crate, time_limit: Option<Duration>) -> Result<PathBuf, Error> {
        let parts = [ARCH, OS, &code.source].into_iter().chain(code.flags.iter().map(String::as_str));
        self.entry(parts, code.suffix, |name, output, scratch| {
            run_compiler(code, name, output, scratch, time_limit)
        })
    }

    /// What [`Nvrtc::image`] gives. Only the first request for it calls NVRTC.
    pub fn cuda_image(
        &self,
        nvrtc: &Nvrtc,
        source: &str,
        architecture: u32,
        flags: &[String],
    ) -> Result<Vec<u8>, Error> {
        let tool = format!("NVRTC {:?} for {architecture}", nvrtc.version()?);
        let parts = [&tool, source].into_iter().chain(flags.iter().map(String::as_str));
        let path = self.entry(parts, ".cuda", |_, output, _| {
            std::fs::write(output, nvrtc.image(source, architecture, flags)?)
                .map_err(Error::io("write", output))
        })?;
        std::fs::read(&path).map_err(Error::io("read", &path))
    }

    /// Removes all that has been compiled.
    pub fn clear(&self) {
        self.remove_older_than(Duration::ZERO);
    }

    /// The path of the file that depends on `parts`. If it is missing, `make` gets its name, the path to
    /// write, and a folder for other files.
    fn entry<'a>(
        &self,
        parts: impl Iterator<Item = &'a str>,
        suffix: &str,
        make: impl FnOnce(&str, &Path, &Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let mut key = blake3::Hasher::new();
        for part in parts {
            key.update(part.as_bytes()).update(&[0]);
        }
        let name = format!("{NAME_PREFIX}{}", &key.finalize().to_hex()[..KEY_DIGITS]);
        let path = self.folder.join(format!("{name}{suffix}"));
        let checksum_file = self.folder.join(format!("{name}.{CHECKSUM_EXTENSION}"));
        let checksum_of = |path: &Path| std::fs::read(path).map(|bytes| checksum(&bytes).to_string());
        // Loading a damaged library would crash, or give wrong results. It is compiled again instead.
        if checksum_of(&path)
            .is_ok_and(|sum| std::fs::read(&checksum_file).is_ok_and(|kept| kept == sum.as_bytes()))
        {
            // The time only puts off their removal.
            for used in [&path, &checksum_file] {
                let _ = File::open(used).and_then(|file| file.set_modified(SystemTime::now()));
            }
            return Ok(path);
        }

        let scratch = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(&self.folder);
        let scratch = scratch.map_err(Error::io("write in", &self.folder))?;
        let output = scratch.path().join(format!("{name}{suffix}"));
        make(&name, &output, scratch.path())?;
        write_atomically(
            &checksum_file,
            checksum_of(&output).map_err(Error::io("read", &output))?.as_bytes(),
        )?;
        // Another process may have put the same file there, and have it in use.
        std::fs::rename(&output, &path)
            .or_else(|cause| if path.exists() { Ok(()) } else { Err(cause) })
            .map_err(Error::io("write", &path))?;
        self.remove_older_than(LIFETIME);
        Ok(path)
    }

    /// Removes only what has the names that `entry` gives. What cannot be removed stays.
    fn remove_older_than(&self, lifetime: Duration) {
        for entry in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let key = path.file_stem().and_then(|stem| stem.to_str()?.strip_prefix(NAME_PREFIX));
            let is_ours = key.is_some_and(|key| {
                key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
            });
            let age = entry
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if is_ours && age.is_some_and(|age| age >= lifetime) {
                let _ = std::fs::remove_file(path);
            } else if entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
                && age.is_some_and(|age| age > SCRATCH_LIFETIME)
            {
                let _ = std::fs::remove_dir_all(path);
            }
        }
    }
}

/// Makes the folder if it is missing, and says whether only this user can change it.
#[cfg(unix)]
fn create_private(folder: &Path) -> std::io::Result<bool> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let user = tempfile::tempfile_in(folder)?.metadata()?.uid();
    let own = std::fs::metadata(folder)?;
    // Whoever can write in the folder above can swap this one for another, unless it is sticky.
    let above = std::fs::metadata(folder.join(".."))?;
    let is_fixed =
        [user, 0].contains(&above.uid()) && (above.mode() & 0o002 == 0 || above.mode() & 0o1000 != 0);
    Ok(own.uid() == user && own.mode() & 0o022 == 0 && is_fixed)
}

/// The folders of a Windows profile pass their owner's rights on.
#[cfg(not(unix))]
fn create_private(folder: &Path) -> std::io::Result<bool> {
    std::fs::create_dir_all(folder).map(|()| true)
}
