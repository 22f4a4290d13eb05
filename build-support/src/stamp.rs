//! What some work read, so that it is not done again while all of that is unchanged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slang_compiler::SourceMap;
use slang_compiler::diagnostics::read_text;

use crate::{Error, write_atomically};

/// Files by the hash of their text, or `None` for one that was looked for and missing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inputs(pub BTreeMap<PathBuf, Option<String>>);

pub(crate) fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().to_string()
}

fn hash_of_file(path: &Path) -> Option<String> {
    path.is_file().then(|| read_text(path).map_or_else(|cause| cause.to_string(), |text| hash(&text)))
}

impl Inputs {
    /// It hashes the text that was compiled, since the file may have changed again by now.
    pub fn of_sources(sources: &SourceMap) -> Self {
        let text = |path| sources.find(path).map(|file| hash(&sources.file(file).text));
        let read = sources.dependencies().map(|path| (path.to_owned(), text(path)));
        Self(sources.missed().into_iter().map(|path| (path, None)).chain(read).collect())
    }

    pub fn add(&mut self, path: &Path) {
        self.0.insert(path.into(), hash_of_file(path));
    }

    pub fn existing(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, hash)| hash.is_some()).map(|(path, _)| path.as_path())
    }

    pub fn missing(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, hash)| hash.is_none()).map(|(path, _)| path.as_path())
    }
}

/// The result of some work, and all that it depends on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stamp<T> {
    /// Stands for whatever is not a file.
    pub key: String,
    pub inputs: Inputs,
    pub result: T,
}

impl<T: Serialize + DeserializeOwned> Stamp<T> {
    /// The stamp at `path`, if doing the work again would give the same.
    pub fn read_if_current(path: &Path, key: &str) -> Option<Self> {
        let stamp: Self = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        let is_current =
            stamp.key == key && stamp.inputs.0.iter().all(|(path, known)| hash_of_file(path) == *known);
        is_current.then_some(stamp)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let json = serde_json::to_vec(self).map_err(|cause| Error::io("write", path)(cause.into()))?;
        write_atomically(path, &json)
    }
}
