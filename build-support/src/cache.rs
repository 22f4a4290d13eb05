//! Direct calls of rustc, of a C++ compiler or of NVRTC, with their results kept by content.

use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use slang_abi::manifest::checksum;
use slang_compiler::cpu::{self, Form, InstructionSet};
use slang_compiler::host;
use wait_timeout::ChildExt;

use crate::{Error, NativeKernel, Nvrtc, write_atomically};

const FOLDER_VARIABLE: &str = "SLANG_CACHE_DIR";

/// What has not been used for this long is removed.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

const NAME_PREFIX: &str = "slang_";
/// Of the folder in which one compiler runs. It stays behind only if the build is killed.
const SCRATCH_PREFIX: &str = "slang_scratch_";
const SCRATCH_LIFETIME: Duration = Duration::from_secs(24 * 3600);
const CHECKSUM_EXTENSION: &str = "crc";
const KEY_DIGITS: usize = 32;

#[derive(Clone, Copy)]
enum Tool {
    Rustc,
    Cpp,
}

/// Generated Rust that needs no other crate, or generated C++ that needs no library.
pub struct Crate {
    /// The text of its one file.
    pub source: String,
    tool: Tool,
    flags: Vec<String>,
    suffix: &'static str,
}

impl Crate {
    /// A shared library of kernels, for this machine.
    pub fn kernel_library<'a>(
        kernels: impl IntoIterator<Item = &'a NativeKernel>,
        sets: &[InstructionSet],
    ) -> Self {
        Self::kernels(kernels, sets, Form::Library, DLL_SUFFIX)
    }

    /// An object file of a kernel, for a rustc target.
    pub(crate) fn kernel_object(kernel: &NativeKernel, sets: &[InstructionSet], target: &str) -> Self {
        let mut object = Self::kernels([kernel], sets, Form::Object, ".o");
        object.flags.push(format!("--target={target}"));
        object
    }

    /// A shared library of stand-alone host code. See [`host::standalone_crate`].
    pub fn host_library(support: &str, modules: &[&str]) -> Self {
        let flags = host::STANDALONE_FLAGS.iter().map(ToString::to_string).collect();
        Self {
            source: host::standalone_crate(support, modules),
            tool: Tool::Rustc,
            flags,
            suffix: DLL_SUFFIX,
        }
    }

    /// A shared library of C++.
    pub fn cpp_library(source: String) -> Self {
        let flags = ["-std=c++17", "-shared", "-fPIC", "-O2", "-ffp-contract=off"].map(String::from).into();
        Self { source, tool: Tool::Cpp, flags, suffix: DLL_SUFFIX }
    }

    /// The same without optimization, which compiles sooner.
    pub fn unoptimized(mut self) -> Self {
        self.flags.push(match self.tool {
            Tool::Rustc => "-Copt-level=0".into(),
            Tool::Cpp => "-O0".into(),
        });
        self
    }

    fn kernels<'a>(
        kernels: impl IntoIterator<Item = &'a NativeKernel>,
        sets: &[InstructionSet],
        form: Form,
        suffix: &'static str,
    ) -> Self {
        let named: Vec<_> =
            kernels.into_iter().map(|kernel| (kernel.symbol.as_str(), &kernel.code)).collect();
        let flags = cpu::CODEGEN_FLAGS.iter().chain(form.rustc_flags()).map(ToString::to_string).collect();
        Self { source: cpu::assemble(&named, sets, form), tool: Tool::Rustc, flags, suffix }
    }
}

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

fn run_compiler(
    code: &Crate,
    name: &str,
    output: &Path,
    scratch: &Path,
    time_limit: Option<Duration>,
) -> Result<(), Error> {
    let (source, messages) = (scratch.join("source.txt"), scratch.join("messages.txt"));
    std::fs::write(&source, &code.source).map_err(Error::io("write", &source))?;
    let (variable, usual, input, missing, refused): (_, _, &[&str], _, fn(_) -> _) = match code.tool {
        Tool::Rustc => (
            "RUSTC",
            "rustc",
            &["-", "--crate-name", name, "--cap-lints=allow"],
            Error::NoRustc,
            Error::Rustc,
        ),
        Tool::Cpp => ("CXX", "c++", &["-x", "c++", "-"], Error::NoCpp, Error::Cpp),
    };
    let program = std::env::var_os(variable).filter(|program| !program.is_empty()).unwrap_or(usual.into());
    let mut command = Command::new(&program);
    // From standard input, the source has no path that could end up in the output.
    command.args(input).args(&code.flags).arg("-o").arg(output);
    command.stdin(File::open(&source).map_err(Error::io("read", &source))?).stdout(Stdio::null());
    command.stderr(File::create(&messages).map_err(Error::io("write", &messages))?);

    let failed = Error::io("run", Path::new(&program));
    let mut child = command
        .spawn()
        .map_err(|cause| if cause.kind() == ErrorKind::NotFound { missing } else { failed(cause) })?;
    let status = match time_limit {
        Some(limit) => child.wait_timeout(limit),
        None => child.wait().map(Some),
    };
    match status.map_err(&failed)? {
        Some(status) if status.success() => Ok(()),
        Some(status) => {
            let text =
                slang_compiler::diagnostics::read_text(&messages).map_err(Error::io("read", &messages))?;
            Err(refused(format!("{text}({status})")))
        }
        None => {
            child.kill().and_then(|()| child.wait()).map_err(&failed)?;
            Err(refused("it ran out of time".into()))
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
