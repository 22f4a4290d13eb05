//! A crate's dependencies, as the build under way has resolved them.
//!
//! Cargo does not tell a build script. `cargo metadata` on the crate itself would write a `Cargo.lock` into
//! it, ignore the lock of the workspace that is being built, and download what only tests need. So it runs on
//! a stand-in that has the crate's dependencies, and that workspace's lock and patches.

use std::path::{Path, PathBuf};

use cargo_metadata::{CargoOpt, Metadata, MetadataCommand};
use slang_compiler::diagnostics::read_text;
use toml::{Table, Value};

use crate::stamp::Inputs;
use crate::{Error, write_atomically};

pub(crate) const MANIFEST_FILE: &str = "Cargo.toml";
const LOCK_FILE: &str = "Cargo.lock";
const DEPENDENCY_KEYS: [&str; 3] = ["dependencies", "build-dependencies", "build_dependencies"];

/// What cargo tells a build script.
#[derive(Clone, Debug)]
pub(crate) struct CargoBuild {
    pub manifest_folder: PathBuf,
    pub out: PathBuf,
    pub target: String,
    pub features: Vec<String>,
}

/// `root` is absolute. Without `build` the features are the default ones, and cargo may download.
pub(crate) fn dependencies(
    root: &Path,
    build: Option<&CargoBuild>,
    inputs: &mut Inputs,
) -> Result<Metadata, Error> {
    let own = read_table(&root.join(MANIFEST_FILE), inputs)?;
    let package = own.get("package").and_then(Value::as_table).cloned().unwrap_or_default();
    let name = package.get("name").and_then(Value::as_str).unwrap_or("workspace");
    let (home, shared) = own_workspace(root, &package, inputs);
    let shared = |key: &str| shared.get("workspace")?.get(key).cloned();
    let version =
        [package.get("version").cloned(), shared("package").and_then(|table| table.get("version").cloned())];
    let version = version.into_iter().flatten().find(Value::is_str).unwrap_or("0.0.0".into());

    let mut manifest = dependency_tables(&own, root);
    let platforms = own.get("target").and_then(Value::as_table).into_iter().flatten();
    let platforms: Table = platforms
        .filter_map(|(platform, tables)| {
            Some((platform.clone(), dependency_tables(tables.as_table()?, root).into()))
        })
        .collect();
    manifest.insert("features".into(), features(&own, &manifest, &platforms).into());
    manifest.insert("target".into(), platforms.into());
    manifest.insert(
        "package".into(),
        table([("name", name.into()), ("version", version.clone()), ("edition", "2021".into())]),
    );
    let library = own.get("lib").and_then(|library| library.get("name")).cloned();
    manifest.insert(
        "lib".into(),
        table([("path", "lib.rs".into()), ("name", library.unwrap_or(name.replace('-', "_").into()))]),
    );
    manifest.insert(
        "workspace".into(),
        table(shared("dependencies").map(|all| ("dependencies", anchored(&all, &home)))),
    );

    let scratch = match build {
        Some(build) => tempfile::tempdir_in(&build.out).map_err(Error::io("write in", &build.out))?,
        None => tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?,
    };
    let top = top_workspace(root, build, name, &version);
    if let Some(lock) = top.as_ref().map(|top| top.join(LOCK_FILE)) {
        inputs.add(&lock);
        write_atomically(
            &scratch.path().join(LOCK_FILE),
            &std::fs::read(&lock).map_err(Error::io("read", &lock))?,
        )?;
    }
    let top = top.as_deref().unwrap_or(&home);
    if let Some(Value::Table(sources)) = read_table(&top.join(MANIFEST_FILE), inputs)?.get("patch") {
        let patches = sources.iter().map(|(source, patches)| (source.as_str(), anchored(patches, top)));
        manifest.insert("patch".into(), table(patches));
    }
    write_atomically(&scratch.path().join(MANIFEST_FILE), manifest.to_string().as_bytes())?;
    write_atomically(&scratch.path().join("lib.rs"), b"")?;

    // Cargo looks for its configuration, which may name a vendor folder, from the current folder.
    let mut command = MetadataCommand::new();
    command.manifest_path(scratch.path().join(MANIFEST_FILE)).current_dir(top);
    if let Some(build) = build {
        command
            .features(CargoOpt::NoDefaultFeatures)
            .features(CargoOpt::SomeFeatures(build.features.clone()));
        command.other_options(["--offline", "--filter-platform", &build.target].map(String::from));
    } else {
        command.other_options(["--filter-platform", "host-tuple"].map(String::from));
    }
    command.exec().map_err(|cause| Error::Setup(format!("cannot list the dependencies of `{name}`: {cause}")))
}

fn read_table(path: &Path, inputs: &mut Inputs) -> Result<Table, Error> {
    inputs.add(path);
    let text = read_text(path).map_err(Error::io("read", path))?;
    text.parse().map_err(|cause| Error::Setup(format!("cannot read `{}`: {cause}", path.display())))
}

fn table<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    Value::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// The folder and manifest of the workspace that the crate may inherit from.
fn own_workspace(root: &Path, package: &Table, inputs: &mut Inputs) -> (PathBuf, Table) {
    let start = root.join(package.get("workspace").and_then(Value::as_str).unwrap_or_default());
    let mut folders = start.ancestors().filter(|folder| folder.join(MANIFEST_FILE).is_file());
    let found = folders.find_map(|folder| {
        let manifest = read_table(&folder.join(MANIFEST_FILE), inputs).ok()?;
        manifest.contains_key("workspace").then(|| (folder.to_owned(), manifest))
    });
    found.unwrap_or_else(|| (root.to_owned(), Table::new()))
}

/// The workspace that is being built: the likeliest folder whose lock has the crate.
fn top_workspace(root: &Path, build: Option<&CargoBuild>, name: &str, version: &Value) -> Option<PathBuf> {
    // A build script starts in its crate's folder, but inherits the shell's `PWD`.
    let started = build.and_then(|_| std::env::var_os("PWD")).map(PathBuf::from);
    let starts = [build.map(|build| build.out.as_path()), started.as_deref(), root.parent(), Some(root)];
    let has_crate = |folder: &&Path| {
        let lock = read_text(&folder.join(LOCK_FILE)).ok().and_then(|text| text.parse::<Table>().ok());
        let is_ours = |package: &Value| {
            package.get("name").and_then(Value::as_str) == Some(name)
                && package.get("version") == Some(version)
        };
        folder.join(MANIFEST_FILE).is_file()
            && lock.and_then(|lock| Some(lock.get("package")?.as_array()?.iter().any(is_ours))) == Some(true)
    };
    starts.into_iter().flatten().flat_map(Path::ancestors).find(has_crate).map(Path::to_owned)
}

fn dependency_tables(tables: &Table, folder: &Path) -> Table {
    let kept = tables.iter().filter(|(key, _)| DEPENDENCY_KEYS.contains(&key.as_str()));
    kept.map(|(key, dependencies)| (key.replace('_', "-"), anchored(dependencies, folder))).collect()
}

/// A table of dependencies, with each `path` taken from `folder`.
fn anchored(dependencies: &Value, folder: &Path) -> Value {
    let mut dependencies = dependencies.clone();
    for (_, dependency) in dependencies.as_table_mut().into_iter().flatten() {
        if let Some(Value::String(path)) = dependency.get_mut("path") {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    }
    dependencies
}

/// The crate's features, without what they ask of the dependencies that only its tests have.
fn features(own: &Table, common: &Table, platforms: &Table) -> Table {
    let tables = || platforms.values().filter_map(Value::as_table).chain([common]).flat_map(Table::values);
    let is_kept = |item: &Value| {
        let dependency = item.as_str().and_then(|item| item.split_once('/'));
        dependency
            .is_none_or(|(name, _)| tables().any(|table| table.get(name.trim_end_matches('?')).is_some()))
    };
    let mut features = own.get("features").and_then(Value::as_table).cloned().unwrap_or_default();
    features.iter_mut().filter_map(|(_, items)| items.as_array_mut()).for_each(|items| items.retain(is_kept));
    features
}
