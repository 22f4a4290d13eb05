//! Where this tool came from, which is where a new crate finds the libraries of the same version.

use std::path::{Path, PathBuf};

use toml::Table;

use crate::failure::Failure;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A new crate names the first two itself, and does not use the others. Cargo warns of an unused patch.
const NOT_PATCHED: [&str; 4] = ["slang-runtime", "slang-build", "slang-link", "slang-runtime-c"];

pub enum Origin {
    Registry,
    Git {
        url: String,
        revision: String,
    },
    /// The root of the repository.
    Checkout(PathBuf),
    /// A folder of unpacked `cargo package` archives.
    Archives(PathBuf),
}

impl Origin {
    pub fn find() -> Result<Self, Failure> {
        let source = installed_source().unwrap_or_default();
        if let Some((url, revision)) = source.strip_prefix("git+").and_then(|rest| rest.rsplit_once('#')) {
            let url = url.split_once('?').map_or(url, |(url, _branch)| url);
            return Ok(Self::Git { url: url.into(), revision: revision.into() });
        }
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(""));
        match () {
            _ if source.starts_with("registry+") || source.starts_with("sparse+") => Ok(Self::Registry),
            _ if sources.join("runtime").is_dir() => Ok(Self::Checkout(sources.into())),
            _ if sources.join(format!("slang-runtime-{VERSION}")).is_dir() => {
                Ok(Self::Archives(sources.into()))
            }
            _ => Err(Failure::Input(format!(
                "cargo-slang was built in `{}`, and its libraries are no longer there; install it again",
                sources.display()
            ))),
        }
    }

    /// `folder` is the crate's place in the repository.
    pub fn dependency(&self, name: &str, folder: &str) -> Table {
        match self {
            Self::Registry => table([("version", VERSION)]),
            Self::Git { url, revision } => table([("git", url), ("rev", revision)]),
            Self::Checkout(root) => at(&root.join(folder)),
            Self::Archives(root) => at(&root.join(format!("{name}-{VERSION}"))),
        }
    }

    /// An archive asks the registry for the other crates.
    pub fn patches(&self) -> Table {
        let Self::Archives(root) = self else { return Table::new() };
        let patch = |entry: std::fs::DirEntry| {
            let name = entry.file_name().to_str()?.strip_suffix(&format!("-{VERSION}"))?.to_owned();
            let is_needed = name.starts_with("slang-") && !NOT_PATCHED.contains(&name.as_str());
            is_needed.then(|| (name, at(&entry.path()).into()))
        };
        std::fs::read_dir(root).into_iter().flatten().flatten().filter_map(patch).collect()
    }
}

fn table<const N: usize>(entries: [(&str, &str); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

fn at(folder: &Path) -> Table {
    table([("path", &folder.to_string_lossy())])
}

/// What `cargo install` noted, such as `git+https://host/repository#commit`.
fn installed_source() -> Option<String> {
    let own = std::env::current_exe().ok()?;
    let notes: Table =
        std::fs::read_to_string(own.parent()?.with_file_name(".crates.toml")).ok()?.parse().ok()?;
    let start = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
    let mut packages = notes.get("v1")?.as_table()?.keys();
    packages.find_map(|package| Some(package.strip_prefix(&start)?.strip_suffix(')')?.to_owned()))
}
