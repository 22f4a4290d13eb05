//! The C++ files that `slang.toml` lists for a program.

use std::path::{Path, PathBuf};

use slang_compiler::cfamily::Bridge;

use crate::cargo::{variable, watch};
use crate::{Error, Package, write_atomically};

/// Compiles `files` with the bridge in `folder`, and has cargo link them.
///
/// Each file starts with the program's header. So the compiler checks the type of each `__extern_cpp`
/// definition that says `extern "C"`, and gives that linkage to one that does not say it.
pub(crate) fn build(
    package: &Package,
    bridge: &Bridge,
    files: &[PathBuf],
    folder: &Path,
) -> Result<(), Error> {
    let failed =
        |error| Error::Setup(format!("cannot compile the C++ of `{}`: {error}", package.manifest.name));
    let (header, source) =
        (folder.join(format!("{}.slang.h", package.manifest.name)), folder.join("bridge.cpp"));
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    write_atomically(&header, bridge.header.as_bytes())?;
    write_atomically(&source, bridge.source.as_bytes())?;
    for file in files {
        // A header beside the file may change too. The crate's own folder also holds `target`.
        watch(file.parent().filter(|parent| parent.file_name().is_some()).unwrap_or(file))?;
    }

    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").include(folder).include(variable("DEP_SLANG_RUNTIME_INCLUDE")?);
    let is_msvc = build.try_get_compiler().map_err(failed)?.is_like_msvc();
    build.flag(if is_msvc { "/FI" } else { "-include" }).flag(&header).file(source).files(files);
    build.try_compile(&format!("{}_cpp", package.symbol_prefix())).map_err(failed)
}
