//! Times the benchmark kernels on an NVIDIA GPU: ours, slangc's, and the CUDA ports. `check.sh` runs it.

mod manifest;
mod measure;
mod runtime;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use slang_runtime::Device;

use manifest::Manifest;
use measure::{Author, Case};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Arguments {
    /// Manifests, each beside its .slang file
    #[arg(required = true)]
    kernels: Vec<PathBuf>,

    /// The folder with NAME.ours, NAME.slangc and NAME.port: PTX or cubins, and the program NAME. Those that are missing are left out
    #[arg(long)]
    images: PathBuf,

    /// Use the small inputs
    #[arg(long)]
    small: bool,

    /// Keep the least time of this many launches
    #[arg(long, default_value_t = 30)]
    runs: u32,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // It loads the driver, and leaves its context current.
    let device = match Device::open_named("cuda") {
        Ok(device) => device,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    println!("Microseconds on {}. A ratio above 1 means that ours is faster.\n", device.description());
    println!(
        "| Kernel | Ours | slangc | Port | slangc / ours | Port / ours | In a series, `cuda` | `wgpu` |\n|---|{}",
        "--:|".repeat(7)
    );
    let mut status = ExitCode::SUCCESS;
    for path in &arguments.kernels {
        match arguments.row(path) {
            Ok(row) => println!("{row}"),
            Err(error) => {
                eprintln!("error: {}: {error}", path.display());
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

impl Arguments {
    fn row(&self, path: &Path) -> Outcome<String> {
        let manifest: Manifest = toml::from_str(&std::fs::read_to_string(path)?)?;
        let source = std::fs::read_to_string(path.with_extension("slang"))?;
        let group = group_size(&source).ok_or("the kernel has no `[numthreads]` with three numbers")?;
        let launch = if self.small { &manifest.small } else { &manifest.large };
        let case = Case { manifest: &manifest, launch, group, runs: self.runs };
        let measure = |author, extension: &str| {
            let image = self.images.join(&manifest.entry).with_extension(extension);
            let time = image.exists().then(|| case.measure(author, &std::fs::read(&image)?));
            time.transpose().map_err(|error| format!("{extension}: {error}"))
        };
        let (ours, slangc, port) = (
            measure(Author::Ours, "ours")?,
            measure(Author::Slangc, "slangc")?,
            measure(Author::Port, "port")?,
        );
        let ratio = |peer: Option<f64>| Some(peer? / ours?);
        let program = self.images.join(&manifest.entry);
        let series = |name| {
            let device = Device::open_named(name).ok().filter(|_| program.exists());
            let time = device.map(|device| case.measure_program(&program, &device));
            time.transpose().map_err(|error| format!("{name}: {error}"))
        };
        let cells = [ours, slangc, port, ratio(slangc), ratio(port), series("cuda")?, series("wgpu")?]
            .map(|cell| cell.map_or("-".into(), |it| format!("{it:.2}")));
        Ok(format!("| {} | {} |", manifest.entry, cells.join(" | ")))
    }
}

fn group_size(source: &str) -> Option<[u32; 3]> {
    let sizes = source.split_once("[numthreads(")?.1.split_once(')')?.0.split(',');
    sizes.map(|size| size.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
