//! Devices, and the rules for choosing one.

use std::cell::RefCell;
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
    ($name:literal, $module:ident, $is_built:meta) => {{
        #[cfg($is_built)]
        let open = Some(crate::$module::open as Opener);
        #[cfg(not($is_built))]
        let open = None;
        Kind { name: $name, open, opened: OnceLock::new() }
    }};
}

const DEVICE_COUNT: usize = 4;

/// As the default, it also stands in for each device that is asked for by name.
const CHECK: &str = "check";

/// The best comes first.
static KINDS: [Kind; DEVICE_COUNT] = [
    kind!("cuda", cuda, feature = "cuda"),
    kind!("wgpu", wgpu_device, feature = "wgpu"),
    kind!("cpu", cpu, feature = "cpu"),
    kind!("check", check, has_check),
];

static DEFAULT_NAME: Mutex<Option<String>> = Mutex::new(None);

/// What `auto` stands for, before any name.
static DEFAULT_DEVICE: Mutex<Option<Device>> = Mutex::new(None);

/// The devices that the application brought.
#[cfg(any(feature = "wgpu", feature = "cuda"))]
static ADOPTED: PerDevice<Device> = PerDevice::new();

thread_local!(static BUSY: RefCell<Vec<Device>> = const { RefCell::new(Vec::new()) });

/// A value for each device, which is set once and read without a lock.
pub(crate) struct PerDevice<T> {
    own: [OnceLock<T>; DEVICE_COUNT],
    more: OnceLock<Box<Self>>,
}

impl<T> PerDevice<T> {
    pub const fn new() -> Self {
        Self { own: [const { OnceLock::new() }; DEVICE_COUNT], more: OnceLock::new() }
    }

    pub fn slot(&self, number: usize) -> &OnceLock<T> {
        let more = || self.more.get_or_init(|| Box::new(Self::new())).slot(number - DEVICE_COUNT);
        self.own.get(number).unwrap_or_else(more)
    }

    #[cfg(any(feature = "wgpu", feature = "cuda"))]
    fn values(&self) -> impl Iterator<Item = &T> {
        let chunks = std::iter::successors(Some(self), |chunk| chunk.more.get().map(|more| &**more));
        chunks.flat_map(|chunk| &chunk.own).filter_map(OnceLock::get)
    }
}

pub(crate) struct Opened {
    /// Its place in `KINDS`.
    pub kind: usize,
    /// No other device has it. It is `kind`, unless the application brought the device.
    pub number: usize,
    pub backend: Box<dyn Backend>,
}

/// Something that runs kernels. One name opened twice is one device, and it stays open.
#[derive(Clone)]
pub struct Device(pub(crate) &'static Opened);

impl Device {
    /// Opens the device that `SLANG_DEVICE` names, or else CUDA, or else a hardware GPU of wgpu, or else the CPU.
    pub fn open() -> Result<Self, Error> {
        Self::open_named("auto")
    }

    /// Opens `cuda`, `wgpu`, `cpu` or `check`. The name `auto` asks for what [`Device::open`] gives.
    /// While `check` is the default, every name gives that.
    pub fn open_named(name: &str) -> Result<Self, Error> {
        Self::choose(name, None)
    }

    /// The names of the devices, the best first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        KINDS.iter().map(|kind| kind.name)
    }

    /// Makes `auto` mean `name` in this process, whatever `SLANG_DEVICE` says.
    pub fn set_default(name: &str) {
        (*lock(&DEFAULT_NAME), *lock(&DEFAULT_DEVICE)) = (Some(name.to_owned()), None);
    }

    /// Makes this what `Device.open()` gives in this process, to Slang and to Rust.
    pub fn make_default(&self) {
        *lock(&DEFAULT_DEVICE) = Some(self.clone());
    }

    /// The name that `auto` stands for, if one was asked for.
    pub fn default_name() -> Option<String> {
        let from_environment = || Some(std::env::var_os(DEVICE_VARIABLE)?.to_string_lossy().into_owned());
        lock(&DEFAULT_NAME)
            .clone()
            .or_else(from_environment)
            .filter(|name| !name.is_empty() && name != "auto")
    }

    /// `cuda`, `wgpu`, `cpu` or `check`.
    pub fn name(&self) -> &'static str {
        KINDS[self.0.kind].name
    }

    /// What people call the hardware.
    pub fn description(&self) -> String {
        self.0.backend.description()
    }

    /// Whether this is a driver that imitates a GPU. Such a device is only opened by name.
    pub fn is_emulated(&self) -> bool {
        self.0.backend.is_emulated()
    }

    /// Returns when all launches on this device have ended, with the first fault among those of this
    /// thread and of threads that have ended.
    pub fn wait(&self) -> Result<(), Error> {
        let _ = BUSY.try_with(|busy| busy.borrow_mut().retain(|device| device != self));
        // Reading a log waits too, which leaves the back end little to do.
        crate::log::settle().and(self.0.backend.wait())
    }

    #[cfg(any(feature = "wgpu", feature = "cuda"))]
    fn opened() -> impl Iterator<Item = Device> {
        let own = KINDS.iter().filter_map(|kind| kind.opened.get()?.as_ref().ok());
        own.map(Device).chain(ADOPTED.values().cloned())
    }

    /// The devices that may still be working for this thread. What goes wrong on another is no fault of its code.
    pub(crate) fn busy() -> impl Iterator<Item = Device> {
        BUSY.try_with(|busy| busy.borrow().clone()).unwrap_or_default().into_iter()
    }

    pub(crate) fn note_launch(&self) {
        let _ = BUSY.try_with(|busy| {
            let mut busy = busy.borrow_mut();
            if !busy.contains(self) {
                busy.push(self.clone());
            }
        });
    }

    /// The open device that `is_same` picks, or else a new one of the kind that has this name.
    #[cfg(any(feature = "wgpu", feature = "cuda"))]
    pub(crate) fn adopt(
        name: &str,
        is_same: impl FnMut(&Device) -> bool,
        open: impl FnOnce() -> Result<Box<dyn Backend>, Error>,
    ) -> Result<Self, Error> {
        static COUNT: Mutex<usize> = Mutex::new(0);
        let mut count = lock(&COUNT);
        if let Some(known) = Self::opened().find(is_same) {
            return Ok(known);
        }
        let kind = Self::names().position(|known| known == name).expect("it is a kind of device");
        let opened = Opened { kind, number: DEVICE_COUNT + *count, backend: open()? };
        *count += 1;
        Ok(ADOPTED.slot(*count - 1).get_or_init(|| Device(Box::leak(Box::new(opened)))).clone())
    }

    /// Opens a device by name. With `auto`, it looks for one that can run `program`.
    pub(crate) fn choose(name: &str, program: Option<&Program>) -> Result<Self, Error> {
        if let Some(chosen) = lock(&DEFAULT_DEVICE).clone().filter(|_| name == "auto") {
            return Ok(chosen);
        }
        let is_known = Self::names().any(|known| known == name);
        let default = Self::default_name().filter(|default| name == "auto" || is_known && default == CHECK);
        match default.as_deref().unwrap_or(name) {
            "auto" => Self::best_for(program),
            name => match KINDS.iter().position(|kind| kind.name == name) {
                Some(index) => Self::open_kind(index),
                None => Err(Error::new(
                    ErrorKind::Device,
                    format!(
                        "there is no device called `{name}`; use `auto`, `cpu`, `wgpu`, `cuda` or `check`"
                    ),
                )),
            },
        }
    }

    /// The best device that runs every kernel or, failing that, the one that runs the most.
    fn best_for(program: Option<&Program>) -> Result<Self, Error> {
        let kernels = program.map_or(&[][..], Program::kernels);
        let mut best: Option<(usize, Device)> = None;
        let mut reasons = Vec::new();
        for (index, Kind { name, .. }) in KINDS.iter().enumerate().filter(|(_, kind)| kind.name != CHECK) {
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
            Ok(Opened { kind: index, number: index, backend: open.ok_or_else(off)?()? })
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
