//! The `.slang-module` format: the text of a module's own files, and the settings that it is read with.
//!
//! Generics and functions of resources mean nothing to a target before they are used, so a module is
//! stored before any of that is decided. Every version that was ever written must stay readable.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use slang_diagnostics::{FileId, SourceMap};

use crate::Options;

pub const EXTENSION: &str = "slang-module";
const FORMAT: &str = "cargo-slang module";
const VERSION: u32 = 1;

/// All that can be read of any version.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub struct StoredModule {
    #[serde(flatten)]
    header: Header,
    pub defines: Vec<(String, String)>,
    pub language_version: u16,
    /// How many of the files, from the first, were given to the compiler. Those include the others.
    roots: usize,
    files: Vec<StoredFile>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    /// Without its folder, which says nothing on another machine.
    name: String,
    /// For each name that it includes, a position among the files.
    includes: BTreeMap<String, usize>,
    text: String,
}

/// Whether the path ends in `.slang-module`. The file is not opened.
pub fn is_stored(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// `roots` have been loaded with `options`.
pub fn write(sources: &SourceMap, roots: &[FileId], options: &Options) -> Vec<u8> {
    let (mut ids, mut files) = (roots.to_vec(), Vec::new());
    while let Some(&id) = ids.get(files.len()) {
        let includes = sources.includes().iter().filter(|include| include.from == id).map(|include| {
            let identity = sources.file(include.file).identity();
            let position = ids.iter().position(|&known| sources.file(known).identity() == identity);
            (
                include.name.clone(),
                position.unwrap_or_else(|| {
                    ids.push(include.file);
                    ids.len() - 1
                }),
            )
        });
        let (includes, file) = (includes.collect(), sources.file(id));
        let name = file.path.file_name().unwrap_or_default().to_string_lossy().into();
        files.push(StoredFile { name, includes, text: file.text.to_string() });
    }
    let module = StoredModule {
        header: Header { format: FORMAT.into(), version: VERSION },
        defines: options.defines.clone(),
        language_version: options.language_version,
        roots: roots.len(),
        files,
    };
    serde_json::to_vec_pretty(&module).expect("the keys are strings")
}

impl StoredModule {
    pub fn read(text: &str) -> Result<Self, String> {
        let header = serde_json::from_str::<Header>(text).ok().filter(|header| header.format == FORMAT);
        let version = header
            .ok_or("it is damaged, or another compiler wrote it; make it again from its source")?
            .version;
        if version > VERSION {
            return Err(format!(
                "it has version {version} of the format, and this cargo-slang reads up to {VERSION}"
            ));
        }
        let module: Self = serde_json::from_str(text).map_err(|cause| format!("it is damaged: {cause}"))?;
        let count = module.files.len();
        let is_whole = module.roots <= count
            && module.files.iter().flat_map(|file| file.includes.values()).all(|&at| at < count);
        is_whole.then_some(module).ok_or_else(|| "it is damaged: a file is missing".into())
    }

    /// Adds the files to `sources`, as if they lay beside `path`, and gives the roots.
    pub fn unpack(&self, path: &Path, sources: &mut SourceMap) -> Vec<FileId> {
        let add = |(position, file): (usize, &StoredFile)| {
            let is_repeated = self.files[..position].iter().any(|earlier| earlier.name == file.name);
            let mut own = path.as_os_str().to_owned();
            own.push(if is_repeated {
                format!("({} {position})", file.name)
            } else {
                format!("({})", file.name)
            });
            sources.find(own.as_ref()).unwrap_or_else(|| sources.add(own, file.text.as_str()))
        };
        let ids: Vec<_> = self.files.iter().enumerate().map(add).collect();
        for (file, &from) in self.files.iter().zip(&ids) {
            file.includes.iter().for_each(|(name, &position)| sources.add_include(from, name, ids[position]));
        }
        ids[..self.roots].to_vec()
    }
}
