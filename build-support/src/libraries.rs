//! The Slang modules that a crate's dependencies ship.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use cargo_metadata::{Metadata, PackageId};
use slang_compiler::Library;

use crate::Error;
use crate::config::Config;
use crate::resolve::{self, CargoBuild, MANIFEST_FILE};
use crate::stamp::{Inputs, Stamp};

/// Each library's name, its folder, and the folder of the library that uses it.
pub(crate) type Libraries = Stamp<Vec<(String, PathBuf, Option<PathBuf>)>>;

impl Libraries {
    /// Those of the crate in `root`, and of each of them in turn. A build script asks cargo only after a change.
    pub fn of_crate(root: &Path, build: Option<&CargoBuild>) -> Result<Self, Error> {
        let (key, kept) = (format!("{build:?}"), build.map(|build| build.out.join("libraries.json")));
        if let Some(known) = kept.as_ref().and_then(|path| Self::read_if_current(path, &key)) {
            return Ok(known);
        }
        let absolute = match build {
            Some(build) => build.manifest_folder.clone(),
            None => std::path::absolute(root.join(".")).map_err(Error::io("find", root))?,
        };
        let mut inputs = Inputs::default();
        let metadata = resolve::dependencies(&absolute, build, &mut inputs)?;
        let mut search = Search {
            metadata: &metadata,
            root,
            absolute,
            inputs,
            folders: HashMap::new(),
            found: Vec::new(),
        };
        if let Some(package) = metadata.root_package() {
            let folder = search.modules_in(root)?;
            search.visit(&package.id, folder, None)?;
        }
        let libraries = Self { key, inputs: search.inputs, result: search.found };
        kept.map_or(Ok(()), |path| libraries.write(&path)).map(|()| libraries)
    }

    pub fn to_vec(&self) -> Vec<Library> {
        self.result.iter().cloned().map(|(name, folder, user)| Library { name, folder, user }).collect()
    }
}

struct Search<'s> {
    metadata: &'s Metadata,
    /// The crate's folder, as its sources are named and as cargo names it.
    root: &'s Path,
    absolute: PathBuf,
    inputs: Inputs,
    /// The modules of each package that has been looked at.
    folders: HashMap<&'s PackageId, Option<PathBuf>>,
    found: Vec<(String, PathBuf, Option<PathBuf>)>,
}

impl<'s> Search<'s> {
    /// Lists what the files of one package can import: its own modules, and those of its dependencies.
    fn visit(&mut self, id: &'s PackageId, own: Option<PathBuf>, user: Option<PathBuf>) -> Result<(), Error> {
        let metadata = self.metadata;
        let is_library = |target: &&cargo_metadata::Target| {
            !(target.is_bin()
                || target.is_example()
                || target.is_test()
                || target.is_bench()
                || target.is_custom_build())
        };
        let name = metadata[id].targets.iter().find(is_library).map(|target| target.name.replace('-', "_"));
        self.found.extend(name.zip(own).map(|(name, folder)| (name, folder, user.clone())));
        let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
        for dependency in nodes.filter(|node| node.id == *id).flat_map(|node| &node.deps) {
            if let Some(folder) = self.modules_of(&dependency.pkg)? {
                self.found.push((dependency.name.clone(), folder, user.clone()));
            }
        }
        Ok(())
    }

    fn modules_of(&mut self, id: &'s PackageId) -> Result<Option<PathBuf>, Error> {
        if let Some(known) = self.folders.get(id) {
            return Ok(known.clone());
        }
        let package = &self.metadata[id];
        let folder = package.manifest_path.as_std_path().with_file_name("");
        let folder = if package.source.is_none() { self.relative(&folder).unwrap_or(folder) } else { folder };
        let modules = self.modules_in(&folder)?;
        self.folders.insert(id, modules.clone());
        if modules.is_some() {
            self.inputs.add(&folder.join(MANIFEST_FILE));
            self.visit(id, modules.clone(), modules.clone())?;
        }
        Ok(modules)
    }

    fn modules_in(&mut self, folder: &Path) -> Result<Option<PathBuf>, Error> {
        let config = Config::read(folder)?;
        self.inputs.add(&config.path);
        config.tables.library.as_ref().map(|library| config.folder(&library.modules)).transpose()
    }

    /// Paths end up in messages and in host code, which must not depend on where a workspace lies.
    fn relative(&self, folder: &Path) -> Option<PathBuf> {
        let pairs = self.absolute.components().zip(folder.components());
        let common = pairs.take_while(|(own, other)| own == other).count();
        let up = self.absolute.components().skip(common).map(|_| Component::ParentDir);
        let path = self.root.join(up.chain(folder.components().skip(common)).collect::<PathBuf>());
        // Past a link, `..` leads elsewhere.
        (path.canonicalize().ok()? == folder.canonicalize().ok()?).then_some(path)
    }
}
