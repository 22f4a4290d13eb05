//! Built programs: the kernels, with a blob for each target.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use slang_abi::KernelInfo;
use slang_abi::manifest::{
    FORMAT_VERSION, Location, MANIFEST_FILE, Manifest, ManifestVersion, Seal, checksum,
};

use crate::backend::{Code, LoadedKernel};
use crate::device::PerDevice;
use crate::host::ffi;
use crate::{Device, Error, ErrorKind, Library};

/// Compiled code.
#[derive(Clone, Debug)]
pub enum Blob {
    /// What a GPU device loads.
    Bytes(Cow<'static, [u8]>),
    /// The address of a symbol of machine code that stays loaded until the process ends.
    Native(NonNull<c_void>),
}

// SAFETY: The address is of code or of a constant, which any thread may use.
unsafe impl Send for Blob {}
// SAFETY: As for `Send`.
unsafe impl Sync for Blob {}

/// One kernel of a [`Program`], for all of its targets.
pub struct Kernel {
    name: String,
    pub(crate) title: String,
    pub(crate) source: String,
    /// Tells its program from all others of this process.
    pub(crate) program: u64,
    blobs: BTreeMap<String, (Blob, Arc<KernelInfo>)>,
    refusals: BTreeMap<String, String>,
    loaded: PerDevice<Result<LoadedKernel, Error>>,
}

/// A built program.
pub struct Program {
    name: String,
    kernels: Vec<Kernel>,
    main: Option<ffi::Main>,
}

impl Program {
    /// What the [`Seal`] of a folder for this runtime says.
    pub const INTERFACE: u32 = slang_abi::manifest::fingerprint(crate::host::C_HEADER);

    /// Loads what `cargo slang build` wrote.
    ///
    /// The folder holds machine code that this process will run, so trust it as you would an executable.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let path = folder.join(MANIFEST_FILE);
        let json = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
        let manifest = parse_manifest(&json)
            .map_err(|error| Error::new(error.kind(), format!("{}: {error}", path.display())))?;
        let Seal { interface, checksums } = serde_json::from_slice(&json).unwrap_or_default();
        let verify = |file: &str, found: u32| {
            let damaged = || {
                let path = folder.join(file);
                let message = format!(
                    "`{}` is damaged, or is from another build; build the program again",
                    path.display()
                );
                Error::new(ErrorKind::Program, message)
            };
            checksums.get(file).filter(|&&expected| expected == found).map(drop).ok_or_else(damaged)
        };
        if interface != Self::INTERFACE {
            let message =
                format!("`{}` is for another version of the runtime; build it again", folder.display());
            return Err(Error::new(ErrorKind::Program, message));
        }
        verify(MANIFEST_FILE, manifest.checksum())?;
        let read = |file: &str| {
            let path = folder.join(file);
            let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
            verify(file, checksum(&bytes)).map(|()| bytes)
        };
        // SAFETY: By their checksums, one `cargo slang build` wrote the manifest and the files.
        unsafe {
            Self::of_files(manifest, read, |file| Library::open_holding(&folder.join(file), &read(file)?))
        }
    }

    /// Makes the program that C++ host code holds as bytes.
    ///
    /// # Safety
    /// One build must have written the manifest and the files.
    pub(crate) unsafe fn embedded(manifest: &str, files: &HashMap<&str, &[u8]>) -> Result<Self, Error> {
        let missing = |file: &str| Error::new(ErrorKind::Program, format!("the program lacks `{file}`"));
        let bytes = |file: &str| files.get(file).copied().ok_or_else(|| missing(file));
        let open = |file: &str| Library::of_bytes(bytes(file)?);
        // SAFETY: The caller's promise.
        unsafe {
            Self::of_files(parse_manifest(manifest.as_bytes())?, |file| bytes(file).map(Vec::from), open)
        }
    }

    /// # Safety
    /// As for [`Program::new`].
    unsafe fn of_files(
        manifest: Manifest,
        read: impl Fn(&str) -> Result<Vec<u8>, Error>,
        open: impl Fn(&str) -> Result<Library, Error>,
    ) -> Result<Self, Error> {
        let mut libraries = HashMap::new();
        let read = |location: &Location| {
            let Some(symbol) = &location.symbol else { return Ok(Blob::Bytes(read(&location.file)?.into())) };
            let library = match libraries.get(&location.file) {
                Some(&library) => library,
                None => *libraries.entry(location.file.clone()).or_insert(open(&location.file)?),
            };
            library.symbol(symbol)
        };
        // SAFETY: The caller's promise.
        unsafe { Self::new(manifest, read) }
    }

    /// Makes a program of a manifest and the blob at each of its locations.
    ///
    /// # Safety
    /// Each blob must be the one that the compiler made for that entry of the manifest.
    pub unsafe fn new(
        manifest: Manifest,
        mut blob_at: impl FnMut(&Location) -> Result<Blob, Error>,
    ) -> Result<Self, Error> {
        static PROGRAMS: AtomicU64 = AtomicU64::new(0);
        let (mut kernels, program) = (Vec::new(), PROGRAMS.fetch_add(1, Ordering::Relaxed));
        for entry in manifest.kernels {
            let blobs = entry
                .blobs
                .into_iter()
                .map(|(target, blob)| Ok((target, (blob_at(&blob.location)?, Arc::new(blob.info)))));
            let blobs = blobs.collect::<Result<_, Error>>()?;
            kernels.push(Kernel {
                name: entry.name,
                title: entry.title,
                source: entry.source,
                program,
                blobs,
                refusals: entry.refusals,
                loaded: PerDevice::new(),
            });
        }
        let main = match manifest.main.as_ref().map(blob_at).transpose()? {
            Some(Blob::Native(address)) => {
                // SAFETY: The caller's promise: the compiler gives `main` this signature.
                Some(unsafe { std::mem::transmute::<*mut c_void, ffi::Main>(address.as_ptr()) })
            }
            Some(Blob::Bytes(_)) => return Err(Error::new(ErrorKind::Program, "`main` has no symbol")),
            None => None,
        };
        Ok(Self { name: manifest.name, kernels, main })
    }

    /// As its manifest gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// In the order in which host code numbers them.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// Finds a kernel by [`Kernel::name`]. It is an error if there is none.
    pub fn kernel(&self, name: &str) -> Result<&Kernel, Error> {
        let missing = || Error::new(ErrorKind::Program, format!("`{}` has no kernel `{name}`", self.name));
        self.kernels.iter().find(|kernel| kernel.name == name).ok_or_else(missing)
    }

    /// Opens a device as host code does: `auto` passes over one that cannot run this program.
    pub fn open_device(&self, name: &str) -> Result<Device, Error> {
        Device::choose(name, Some(self))
    }

    /// Runs the program's `main`, and gives its result.
    pub fn run_main(&self) -> Result<i32, Error> {
        let missing = || Error::new(ErrorKind::Program, format!("`{}` has no `main`", self.name));
        let main = self.main.ok_or_else(missing)?;
        let mut status = 0;
        // SAFETY: `main` was compiled with this program and this table, and returns a status that it owns.
        unsafe {
            crate::c_api::take_status(main(&crate::c_api::API, std::ptr::from_ref(self).cast(), &mut status))
        }?;
        Ok(status)
    }
}

impl Kernel {
    /// Unique in its program.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a launch on `device` must pass.
    pub fn info(&self, device: &Device) -> Result<&KernelInfo, Error> {
        self.blob(device).map(|(_, info)| &**info)
    }

    /// Says why `device` cannot run this kernel, if it lacks a blob or a feature for it.
    pub fn check(&self, device: &Device) -> Result<(), Error> {
        self.loaded_on(device).map(drop)
    }

    pub(crate) fn has_blob(&self, target: &str) -> bool {
        self.blobs.contains_key(target)
    }

    pub(crate) fn missing_blob(&self, target: &str) -> Error {
        let unasked = format!("add `{target}` to the targets of the build");
        let reason = self.refusals.get(target).unwrap_or(&unasked);
        Error::new(
            ErrorKind::Launch,
            format!("the kernel `{}` has no code for `{target}`: {reason}", self.name),
        )
    }

    pub(crate) fn loaded_on(&self, device: &Device) -> Result<&LoadedKernel, Error> {
        let loaded = self.loaded.slot(device.0.number).get_or_init(|| {
            let (blob, info) = self.blob(device)?;
            let code = match blob {
                Blob::Bytes(bytes) => Code::Bytes(bytes),
                Blob::Native(address) => Code::Native(*address),
            };
            device.0.backend.load(&self.name, code, info)
        });
        loaded.as_ref().map_err(Error::clone)
    }

    pub(crate) fn blob(&self, device: &Device) -> Result<&(Blob, Arc<KernelInfo>), Error> {
        self.blobs.get(device.name()).ok_or_else(|| self.missing_blob(device.name()))
    }
}

pub(crate) fn parse_manifest(json: &[u8]) -> Result<Manifest, Error> {
    let damaged = |cause| Error::new(ErrorKind::Program, format!("the manifest is damaged: {cause}"));
    let ManifestVersion { version } = serde_json::from_slice(json).map_err(damaged)?;
    if version != FORMAT_VERSION {
        let message = format!(
            "the program has format {version}, but this runtime reads {FORMAT_VERSION}; build it again"
        );
        return Err(Error::new(ErrorKind::Program, message));
    }
    serde_json::from_slice(json).map_err(damaged)
}
