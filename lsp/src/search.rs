//! The Slang files of the workspace, open or not.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use slang_compiler::diagnostics::identity;
use walkdir::{DirEntry, WalkDir};

use crate::Answer;
use crate::workspace::{Workspace, root_of};

/// Files and folders of any kind. An editor may have a home folder as its workspace.
const MAX_ENTRIES: usize = 200_000;

impl Workspace {
    /// Those in the editor's folders, in the crate or folder of `file`, and in the editor.
    pub fn files_around(&self, file: Option<&Path>) -> Answer<Vec<PathBuf>> {
        let own = file.filter(|file| file.is_absolute()).map(root_of);
        let folders: BTreeSet<_> = self.folders.iter().chain(&own).collect();
        let is_inner =
            |folder: &Path| folders.iter().any(|outer| folder != *outer && folder.starts_with(outer));
        let walks = folders.iter().filter(|folder| !is_inner(folder)).flat_map(|folder| {
            // The folder of a lone file is no project, and may have anything below it.
            let is_project = self.folders.contains(folder) || slang_build::Project::is_root(folder);
            let walk = WalkDir::new(folder).max_depth(if is_project { usize::MAX } else { 1 });
            walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry))
        });
        let mut files: BTreeSet<_> =
            self.documents.keys().filter(|file| !self.is_copy(file)).cloned().collect();
        for (count, entry) in walks.flatten().enumerate() {
            if count == MAX_ENTRIES {
                return Err(format!(
                    "the workspace has more files than the limit of {MAX_ENTRIES}; open a smaller folder"
                ));
            }
            let is_source = entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "slang" || extension == "slangh");
            files.extend(is_source.then(|| identity(entry.path())));
        }
        Ok(files.into_iter().collect())
    }
}

/// Hidden files, and build folders, which cargo tags.
fn is_ignored(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".")
        || entry.file_type().is_dir()
            && (name == "node_modules" || entry.path().join("CACHEDIR.TAG").is_file())
}
