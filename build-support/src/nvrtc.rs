//! NVIDIA's compiler library, found and loaded when CUDA is first compiled.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null;
use std::sync::OnceLock;

use libloading::Library;
use slang_compiler::{Target, Targets};

use crate::Error;

/// Names the folder that has the library.
const FOLDER_VARIABLE: &str = "SLANG_NVRTC";

/// Names the oldest GPU that PTX must run on, such as `80`.
const ARCHITECTURE_VARIABLE: &str = "SLANG_CUDA_ARCH";

/// The environment variables that decide what is made. The last four name a root to look under.
pub(crate) const VARIABLES: [&str; 6] =
    [ARCHITECTURE_VARIABLE, FOLDER_VARIABLE, "CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"];

/// The oldest that CUDA 13 compiles for.
const DEFAULT_ARCHITECTURE: &str = "75";

/// The newest comes first.
const FILES: [&str; 2] = if cfg!(windows) {
    ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    ["libnvrtc.so.13", "libnvrtc.so.12"]
};

type Program = *mut c_void;
type Status = c_int;

/// Every target of the runtime that this machine can build for.
pub fn available_targets() -> Targets {
    let mut targets = Targets::any();
    targets.optional.extend(Nvrtc::get().is_ok().then_some(Target::Cuda));
    targets
}

/// The loaded library, which compiles CUDA source without a GPU.
pub struct Nvrtc {
    library: Library,
    /// NVRTC loads these by name, and finds them only if they are loaded or on the system's path.
    _builtins: Vec<Library>,
}

impl Nvrtc {
    /// The process's one copy, which the first call looks for.
    pub fn get() -> Result<&'static Self, Error> {
        Self::get_preferring(&[])
    }

    /// The first call settles which library is used. It looks in `folders` before the usual places.
    pub fn get_preferring(folders: &[PathBuf]) -> Result<&'static Self, Error> {
        static FOUND: OnceLock<Result<Nvrtc, String>> = OnceLock::new();
        FOUND.get_or_init(|| Self::find(folders)).as_ref().map_err(|cause| Error::NoNvrtc(cause.clone()))
    }

    /// PTX, which a driver compiles for its own GPU.
    pub fn ptx(&self, source: &str) -> Result<Vec<u8>, Error> {
        self.ptx_with(source, &[])
    }

    /// What one kind of GPU loads soonest: its machine code, or PTX if this NVRTC is older than the GPU.
    /// Unlike PTX, machine code also loads on a driver that is a few releases older than NVRTC.
    pub fn image(&self, source: &str, architecture: u32, flags: &[String]) -> Result<Vec<u8>, Error> {
        self.compile(source, &format!("sm_{architecture}"), flags, "CUBIN")
            .or_else(|_| self.ptx_with(source, flags))
    }

    pub(crate) fn version(&self) -> Result<[c_int; 2], Error> {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: `nvrtc.h` gives the function this type.
        self.check(unsafe {
            self.function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status>("Version")?(
                &mut major, &mut minor,
            )
        })?;
        Ok([major, minor])
    }

    fn ptx_with(&self, source: &str, flags: &[String]) -> Result<Vec<u8>, Error> {
        let chosen = std::env::var(ARCHITECTURE_VARIABLE).ok().filter(|number| !number.is_empty());
        let architecture = format!("compute_{}", chosen.as_deref().unwrap_or(DEFAULT_ARCHITECTURE));
        let mut ptx = self.compile(source, &architecture, flags, "PTX")?;
        ptx.pop_if(|last| *last == 0);
        Ok(ptx)
    }

    /// Machine code for one kind of GPU, such as `sm_90`.
    pub fn cubin(&self, source: &str, architecture: &str) -> Result<Vec<u8>, Error> {
        self.compile(source, architecture, &[], "CUBIN")
    }

    fn compile(
        &self,
        source: &str,
        architecture: &str,
        flags: &[String],
        output: &str,
    ) -> Result<Vec<u8>, Error> {
        type Create =
            unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Texts, Texts) -> Status;
        type Texts = *const *const c_char;
        let text = |text: &str| CString::new(text).map_err(|cause| Error::Nvrtc(cause.to_string()));
        let (source, architecture) = (text(source)?, text(&format!("--gpu-architecture={architecture}"))?);
        let flags = flags.iter().map(|flag| text(flag)).collect::<Result<Vec<_>, _>>()?;
        let options: Vec<_> = [&architecture, c"--std=c++17"]
            .into_iter()
            .chain(flags.iter().map(CString::as_c_str))
            .map(CStr::as_ptr)
            .collect();
        let mut program = std::ptr::null_mut();
        // SAFETY: `nvrtc.h` gives the functions these types. The strings outlast the calls, and the program
        // is used only between its creation and its destruction.
        unsafe {
            let create = self.function::<Create>("CreateProgram")?;
            let compile =
                self.function::<unsafe extern "C" fn(Program, c_int, Texts) -> Status>("CompileProgram")?;
            let destroy = self.function::<unsafe extern "C" fn(*mut Program) -> Status>("DestroyProgram")?;
            self.check(create(&mut program, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null()))?;
            let result = match self.check(compile(program, options.len() as c_int, options.as_ptr())) {
                Ok(()) => self.output(program, output),
                Err(error) => match self.output(program, "ProgramLog") {
                    Ok(log) if log.len() > 1 => {
                        Err(Error::Nvrtc(String::from_utf8_lossy(&log[..log.len() - 1]).into()))
                    }
                    _ => Err(error),
                },
            };
            destroy(&mut program);
            result
        }
    }

    /// # Safety
    /// The program must be live.
    unsafe fn output(&self, program: Program, name: &str) -> Result<Vec<u8>, Error> {
        let mut size = 0;
        // SAFETY: Each output has this pair of functions, and the second writes as many bytes as the first says.
        unsafe {
            let measure = self
                .function::<unsafe extern "C" fn(Program, *mut usize) -> Status>(&format!("Get{name}Size"))?;
            let copy =
                self.function::<unsafe extern "C" fn(Program, *mut u8) -> Status>(&format!("Get{name}"))?;
            self.check(measure(program, &mut size))?;
            let mut bytes = vec![0; size];
            self.check(copy(program, bytes.as_mut_ptr())).map(|()| bytes)
        }
    }

    fn check(&self, status: Status) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: The function has this type, and gives a C string that lasts for any status.
        let text = unsafe {
            CStr::from_ptr(self
                .function::<unsafe extern "C" fn(Status) -> *const c_char>("GetErrorString")?(
                status
            ))
        };
        Err(Error::Nvrtc(text.to_string_lossy().into()))
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, Error> {
        // SAFETY: The caller's promise. The library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(format!("nvrtc{name}")) };
        symbol.map(|symbol| *symbol).map_err(|_| Error::Nvrtc(format!("the library lacks `nvrtc{name}`")))
    }

    fn find(preferred: &[PathBuf]) -> Result<Self, String> {
        let has_library =
            |folder: &Path| FILES.into_iter().map(|file| folder.join(file)).find(|path| path.is_file());
        if let Some(folder) = folder_in(FOLDER_VARIABLE) {
            let missing = || {
                format!("{FOLDER_VARIABLE} names `{}`, which has no {}", folder.display(), FILES.join(" or "))
            };
            return Self::load(&has_library(&folder).ok_or_else(missing)?);
        }
        match preferred.iter().chain(&usual_folders()).find_map(|folder| has_library(folder)) {
            Some(path) => Self::load(&path),
            None => FILES
                .into_iter()
                .find_map(|file| Self::load(file.as_ref()).ok())
                .ok_or("it was not found".into()),
        }
    }

    /// A bare file name is left to the system's loader.
    fn load(path: &Path) -> Result<Self, String> {
        let load = |path: &Path| {
            // SAFETY: The user chose or installed this library, and NVRTC is made to be loaded by any process.
            unsafe { Library::new(path) }.map_err(|error| {
                let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                format!("cannot load `{}`: {cause}", path.display())
            })
        };
        let is_builtins = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("libnvrtc-builtins.so.") || name.starts_with("nvrtc-builtins64_")
        };
        let builtins = path.parent().into_iter().flat_map(entries).filter(is_builtins);
        Ok(Self {
            _builtins: builtins.map(|path| load(&path)).collect::<Result<_, _>>()?,
            library: load(path)?,
        })
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Where a CUDA toolkit, a conda environment and a Python environment keep the library.
fn usual_folders() -> Vec<PathBuf> {
    let roots = VARIABLES[2..].iter().copied().filter_map(folder_in);
    let mut folders = Vec::new();
    for root in roots.chain(cfg!(unix).then(|| "/usr/local/cuda".into())) {
        folders.extend(["lib64", "lib", "bin", "bin/x64"].map(|folder| root.join(folder)));
        let is_python = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
        };
        for python in entries(&root.join("lib")).filter(is_python) {
            folders.extend(
                ["cu13", "cuda_nvrtc"]
                    .map(|wheel| python.join("site-packages/nvidia").join(wheel).join("lib")),
            );
        }
    }
    folders
}
