//! `cargo slang new`

mod origin;

use std::path::{Path, PathBuf};
use std::process::Command;

use slang_build::Error;
use toml::{Table, Value};

use crate::failure::{Failure, tell};
use origin::Origin;

const FILES: [(&str, &str); 4] = [
    ("build.rs", "fn main() {\n    slang_build::build();\n}\n"),
    ("slang.toml", "[program.kernels]\nsource = \"src/kernels.slang\"\n"),
    ("src/kernels.slang", include_str!("template/kernels.slang")),
    ("src/main.rs", include_str!("template/main.rs")),
];

/// An unoptimized runtime doubles the time of the smallest launches. slang-ir has the `check` device's interpreter.
const ROOT_SETTINGS: &str = "
# In a workspace, cargo reads what follows only from the root's Cargo.toml.
[profile.dev.package.slang-runtime]
opt-level = 3

[profile.dev.package.slang-ir]
opt-level = 3
";

const CUDA_HELPER: &str = "find-cuda-helper";

/// cust's build scripts stop unless this crate of theirs finds a CUDA toolkit.
const CUDA_FILES: [(&str, &str); 2] = [
    (
        "Cargo.toml",
        "[package]\nname = \"find_cuda_helper\"\nversion = \"0.2.0\"\nedition = \"2024\"\npublish = false\n",
    ),
    (
        "src/lib.rs",
        "//! Lets cust build without a CUDA toolkit. slang-runtime loads the driver when the program runs.\n\n\
         pub fn include_cuda() {}\n",
    ),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make, which also names the crate
    #[arg(value_name = "NAME")]
    folder: PathBuf,

    /// Turn on the `cuda` device, and let the crate build without a CUDA toolkit
    #[arg(long)]
    cuda: bool,
}

pub fn run(Arguments { folder, cuda }: &Arguments) -> Result<(), Failure> {
    let origin = Origin::find()?;
    // Cargo knows which names are allowed, how to join a workspace, and the user's version control.
    let cargo = PathBuf::from(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let made = Command::new(&cargo).args(["new", "--quiet", "--bin", "--"]).arg(folder).status();
    if !made.map_err(Error::io("run", &cargo))?.success() {
        return Err(Failure::Reported);
    }

    let (mut runtime, mut patches) = (origin.dependency("slang-runtime", "runtime"), origin.patches());
    if *cuda {
        runtime.insert("features".into(), vec!["cuda"].into());
        patches.insert(
            "find_cuda_helper".into(),
            Table::from_iter([("path".into(), CUDA_HELPER.into())]).into(),
        );
        CUDA_FILES.iter().try_for_each(|(file, text)| write(&folder.join(CUDA_HELPER).join(file), text))?;
    }
    let (runtime, build) =
        (Value::from(runtime), Value::from(origin.dependency("slang-build", "build-support")));
    let path = folder.join("Cargo.toml");
    let mut manifest = std::fs::read_to_string(&path).map_err(Error::io("read", &path))?.replacen(
        "[dependencies]\n",
        &format!(
            "[dependencies]\nslang-runtime = {runtime}\n\n[build-dependencies]\nslang-build = {build}\n"
        ),
        1,
    );
    manifest += ROOT_SETTINGS;
    if !patches.is_empty() {
        manifest += "\n[patch.crates-io]\n";
        manifest.extend(patches.iter().map(|(name, source)| format!("{name} = {source}\n")));
    }
    write(&path, &manifest)?;
    FILES.iter().try_for_each(|(file, text)| write(&folder.join(file), text))?;
    tell(&format!("made `{}`; `cargo run` there runs it\n", folder.display()));
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let folder = path.parent().expect("the file is in the new folder");
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(path, text))
        .map_err(Error::io("write", path))
}
