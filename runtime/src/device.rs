//! Devices, and the rules for choosing one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use crate::backend::Backend;
use crate::{Error, ErrorKind, Program, lock};

/// The environment variable that names the default device.
const DEVICE_VARIABLE: &str = "SLANG_DEVICE";

type Opener = fn() -> Result<Box<dyn Backend>, Error>;

/// A kind of device. Its name is also that of the target whose blobs it runs.
struct Kind {
    name: &'static str,
    /// `None` if the cargo feature is off.
    open: Option<Opener>,
    opened: OnceLock<Result<Opened, Error>>,
}

macro_rules! kind {
    ($name:literal, $module:ident) => {{
        #[cfg(feature = $name)]
        let open = Some(crate::$module::open as Opener);
        #[cfg(not(feature = $name))]
        let open = None;
        Kind { name: $name, open, opened: OnceLock::new() }
    }};
}

pub(crate) const DEVICE_COUNT: usize = 3;

/// The best comes first.
static KINDS: [Kind; DEVICE_COUNT] = [kind!("cuda", cuda), kind!("wgpu", wgpu), kind!("cpu", cpu)];

static DEFAULT_NAME: Mutex<Option<String>> = Mutex::new(None);

pub(crate) struct Opened {
    /// Its place in `KINDS`.
    pub index: usize,
    pub backend: Box<dyn Backend>,
    /// A launch may not have ended yet.
    pub busy: AtomicBool,
}

/// Something that runs kernels. One name opened twice is one device, and it stays open.
#[derive(Clone)]
pub struct Device(pub(crate) &'static Opened);

impl Device {
    /// Opens the device that `SLANG_DEVICE` names, or else CUDA, or else a hardware GPU of wgpu, or else the CPU.
    pub fn open() -> Result<Self, Error> {
        Self::open_named("auto")
    }

    /// Opens `cuda`, `wgpu` or `cpu`. The name `auto` asks for what [`Device::open`] gives.
    pub fn open_named(name: &str) -> Result<Self, Error> {
        Self::choose(name, None)
    }

    /// The names of the devices, the best first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        KINDS.iter().map(|kind| kind.name)
    }

    /// Makes `auto` mean `name` in this process, whatever `SLANG_DEVICE` says.
    pub fn set_default(name: &str) {
        *lock(&DEFAULT_NAME) = Some(name.to_owned());
    }

    /// The name that `auto` stands for, if one was asked for.
    pub fn default_name() -> Option<String> {
        let from_environment = || Some(std::env::var_os(DEVICE_VARIABLE)?.to_string_lossy().into_owned());
        lock(&DEFAULT_NAME)
            .clone()
            .or_else(from_environment)
            .filter(|name| !name.is_empty() && name != "auto")
    }

    /// `cuda`, `wgpu` or `cpu`.
    pub fn name(&self) -> &'static str {
        KINDS[self.0.index].name
    }

    /// What people call the hardware.
    pub fn description(&self) -> String {
        self.0.backend.description()
    }

    /// Whether this is a driver that imitates a GPU. Such a device is only opened by name.
    pub fn is_emulated(&self) -> bool {
        self.0.backend.is_emulated()
    }

    /// Returns when all launches on this device have ended, with the first fault among them.
    pub fn wait(&self) -> Result<(), Error> {
        self.0.busy.store(false, Ordering::Relaxed);
        self.0.backend.wait()
    }

    /// The devices that may still be working.
    pub(crate) fn busy() -> impl Iterator<Item = Device> {
        let opened = KINDS.iter().filter_map(|kind| kind.opened.get()?.as_ref().ok());
        opened.filter(|opened| opened.busy.load(Ordering::Relaxed)).map(Device)
    }

    /// Opens a device by name. With `auto`, it looks for one that can run `program`.
    pub(crate) fn choose(name: &str, program: Option<&Program>) -> Result<Self, Error> {
        let default = if name == "auto" { Self::default_name() } else { None };
        match default.as_deref().unwrap_or(name) {
            "auto" => Self::best_for(program),
            name => match KINDS.iter().position(|kind| kind.name == name) {
                Some(index) => Self::open_kind(index),
                None => Err(Error::new(
                    ErrorKind::Device,
                    format!("there is no device called `{name}`; use `auto`, `cpu`, `wgpu` or `cuda`"),
                )),
            },
        }
    }

    /// The best device that runs every kernel or, failing that, the one that runs the most.
    fn best_for(program: Option<&Program>) -> Result<Self, Error> {
        let kernels = program.map_or(&[][..], Program::kernels);
        let mut best: Option<(usize, Device)> = None;
        let mut reasons = Vec::new();
        for (index, Kind { name, .. }) in KINDS.iter().enumerate() {
            // Opening a GPU takes time, so the blobs are looked at first.
            if let Some(first) =
                kernels.first().filter(|_| !kernels.iter().any(|kernel| kernel.has_blob(name)))
            {
                reasons.push(first.missing_blob(name).to_string());
                continue;
            }
            match Self::open_kind(index) {
                Ok(device) if device.is_emulated() => {
                    reasons.push(format!("`{name}` is a software driver, which is only used when named"));
                }
                Ok(device) => {
                    let runs = kernels.iter().filter(|kernel| kernel.loaded_on(&device).is_ok()).count();
                    if runs == kernels.len() {
                        return Ok(device);
                    }
                    if best.as_ref().is_none_or(|(most, _)| runs > *most) {
                        best = Some((runs, device));
                    }
                }
                Err(error) => reasons.push(error.to_string()),
            }
        }
        let none = || Error::new(ErrorKind::Device, format!("no device is usable: {}", reasons.join("; ")));
        best.map(|(_, device)| device).ok_or_else(none)
    }

    fn open_kind(index: usize) -> Result<Self, Error> {
        let Kind { name, open, opened } = &KINDS[index];
        let opened = opened.get_or_init(|| {
            let off = || {
                Error::new(ErrorKind::Device, format!("slang-runtime was built without its `{name}` feature"))
            };
            Ok(Opened { index, backend: open.ok_or_else(off)?()?, busy: AtomicBool::new(false) })
        });
        opened.as_ref().map(Device).map_err(Error::clone)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
