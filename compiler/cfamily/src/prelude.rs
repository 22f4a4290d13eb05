//! The support code that an output starts with. It has only the sections that it uses.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Section {
    Cuda,
    Cpp,
    Core,
    Half,
    CudaAtomics,
    CppAtomics,
    Kernel,
    Aligned,
    CudaLaunch,
    CppLaunch,
    CpuDevice,
    Waves,
    Pointers,
    Host,
    Heap,
}

impl Section {
    /// It has a guard, so that several outputs can be compiled as one file.
    pub fn text(self) -> String {
        macro_rules! file {
            ($name:literal) => {
                ($name, include_str!(concat!("../prelude/", $name, ".h")))
            };
        }
        let (name, text) = match self {
            Self::Cuda => file!("cuda"),
            Self::Cpp => file!("cpp"),
            Self::Core => file!("core"),
            Self::Half => file!("half"),
            Self::CudaAtomics => file!("cuda_atomics"),
            Self::CppAtomics => file!("cpp_atomics"),
            Self::Aligned => file!("aligned"),
            Self::Kernel => file!("kernel"),
            Self::CudaLaunch => file!("cuda_launch"),
            Self::CppLaunch => file!("cpp_launch"),
            Self::CpuDevice => file!("cpu_device"),
            Self::Waves => file!("waves"),
            Self::Pointers => file!("pointers"),
            Self::Host => file!("host"),
            Self::Heap => file!("heap"),
        };
        let guard = format!("SLANG_PRELUDE_{}", name.to_uppercase());
        format!("#ifndef {guard}\n#define {guard}\n{text}#endif\n\n")
    }
}

/// What is valid Slang is not the C++ compiler's to warn about. [`RESTORE_WARNINGS`] ends it.
pub(crate) const SILENCE_WARNINGS: &str = r#"#ifdef __CUDACC__
#pragma nv_diag_suppress 111, 128, 161, 177, 186, 514, 550
#elif defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Winfinite-recursion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wself-assign"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-but-set-parameter"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

"#;

pub(crate) const RESTORE_WARNINGS: &str =
    "#if defined(__GNUC__) && !defined(__CUDACC__)\n#pragma GCC diagnostic pop\n#endif\n";
