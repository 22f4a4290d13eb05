//! How the runtime calls a compiled CPU kernel.
//!
//! A kernel is one exported static of type [`Kernel`]. It cuts the grid into tiles of threads,
//! numbered with x changing fastest, and runs any range of them on the calling thread.

/// Changes whenever a type of this module does.
pub const VERSION: u32 = 1;

/// The threads in a wave, on every processor.
pub const WAVE_WIDTH: u32 = 32;

/// The alignment of the scratch memory that [`Entry`] takes.
pub const SCRATCH_ALIGN: usize = 64;

/// A buffer has fewer bytes than this, so that an offset in it fits in a lane.
pub const BUFFER_SIZE_LIMIT: u64 = 1 << 32;

/// The environment variable that overrides the choice of instruction set.
pub const INSTRUCTION_SET_VARIABLE: &str = "SLANG_CPU_ISA";

/// The kinds of processor that a kernel is compiled for, widest first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum InstructionSet {
    /// x86-64 with 512-bit vectors.
    Avx512,
    /// x86-64 with 256-bit vectors.
    Avx2,
    /// Any processor.
    Portable,
}

impl InstructionSet {
    /// The fastest comes first. [`Kernel::variants`] has this order.
    pub const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Portable];

    /// As [`INSTRUCTION_SET_VARIABLE`] spells it.
    pub fn name(self) -> &'static str {
        ["avx512", "avx2", "portable"][self as usize]
    }

    /// Whether this processor can run it.
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            match self {
                Self::Avx512 => {
                    Self::Avx2.is_available() && has!("avx512f" "avx512dq" "avx512cd" "avx512bw" "avx512vl")
                }
                Self::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
                Self::Portable => true,
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            self == Self::Portable
        }
    }

    /// The one that [`INSTRUCTION_SET_VARIABLE`] names, or else the fastest that this processor runs.
    pub fn in_use() -> Result<Self, String> {
        let Some(name) = std::env::var_os(INSTRUCTION_SET_VARIABLE).filter(|name| !name.is_empty()) else {
            return Ok(Self::ALL.into_iter().find(|set| set.is_available()).unwrap_or(Self::Portable));
        };
        match Self::ALL.into_iter().find(|set| name == set.name()) {
            Some(set) if set.is_available() => Ok(set),
            Some(set) => {
                Err(format!("{INSTRUCTION_SET_VARIABLE} asks for {}, which this processor lacks", set.name()))
            }
            None => Err(format!("{INSTRUCTION_SET_VARIABLE} must be avx512, avx2 or portable, not {name:?}")),
        }
    }
}

/// What a kernel's symbol names.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// The [`VERSION`] that it was compiled for.
    pub version: u32,
    /// One for each of [`InstructionSet::ALL`].
    pub variants: [Variant; 3],
}

/// A kernel as compiled for one instruction set.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// `None` if the instruction set was left out.
    pub entry: Option<Entry>,
    /// The threads of one tile along each axis.
    pub tile: [u32; 3],
    /// The bytes of scratch memory that `entry` needs.
    pub scratch_size: u64,
}

/// Runs the tiles from `first` up to `end`.
///
/// # Safety
/// The processor must have the instruction set. `launch` must match the kernel's
/// [`crate::KernelInfo`], and the tiles must lie in its grid. `scratch` must be initialized memory of
/// the variant's size, aligned to [`SCRATCH_ALIGN`], that no other call is using.
pub type Entry = unsafe extern "C" fn(launch: *const Launch, scratch: *mut u8, first: u64, end: u64);

/// The arguments of a launch, which all its tiles share.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// In threads.
    pub grid: [u32; 3],
    /// The block of plain data. It needs no alignment, and is not null.
    pub data: *const u8,
    /// One for each of [`crate::KernelInfo::buffers`]. Several may name the same memory.
    pub buffers: *const Buffer,
}

/// The memory of one buffer of a [`Launch`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// Aligned to 8 bytes. It may dangle if there are no elements.
    pub data: *mut u8,
    /// In elements.
    pub length: u32,
}
