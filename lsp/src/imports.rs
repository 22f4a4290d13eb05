//! Completion of the names of modules and files, from the folders that the compiler searches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types as lsp;
use lsp_types::CompletionItemKind as ItemKind;
use slang_compiler::diagnostics::identity;

use crate::documents::{Cursor, is_word_letter};
use crate::program::Program;
use crate::workspace::Workspace;

const MODULE_EXTENSIONS: [&str; 2] = ["slang", "slang-module"];
const HEADER_EXTENSIONS: [&str; 6] = ["slangh", "slang", "h", "hlsl", "hlsli", "inc"];

impl Workspace {
    /// `None` unless the cursor is in the name after `import`, `__include` or `#include`.
    pub fn complete_import(&self, cursor: &Cursor, program: &Program) -> Option<Vec<lsp::CompletionItem>> {
        let line = cursor.text[..cursor.place.offset].rsplit(['\n', ';']).next()?.trim_start();
        let line = ["public ", "__exported "]
            .iter()
            .fold(line, |line, modifier| line.strip_prefix(modifier).unwrap_or(line));
        let (keyword, written) = line
            .split_once([' ', '\t'])
            .filter(|(keyword, _)| matches!(*keyword, "import" | "__include" | "#include"))?;
        let quoted = written.trim_start().strip_prefix('"');
        let path = quoted.map_or_else(|| written.trim_start().replace('.', "/"), String::from);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);

        let options =
            if keyword == "import" { program.with_libraries() } else { program.candidate.options.clone() };
        let own =
            self.documents.get(&cursor.place.file).map_or(&cursor.place.file, |document| &document.path);
        let beside = own.parent().into_iter().chain(options.include_dirs.iter().map(PathBuf::as_path));
        let mut folders: Vec<_> = beside.map(|base| base.join(folder)).collect();
        let mut found = BTreeMap::new();
        let (first, rest) = folder.split_once('/').unwrap_or((folder, ""));
        for library in options.libraries.iter().filter(|library| library.user.is_none()) {
            found.extend(folder.is_empty().then(|| (library.name.clone(), ItemKind::Module)));
            folders.extend((library.name == first).then(|| library.folder.join(rest)));
        }
        let extensions: &[&str] = if keyword == "#include" { &HEADER_EXTENSIONS } else { &MODULE_EXTENSIONS };
        let is_source =
            |path: &Path| path.extension().is_some_and(|own| extensions.iter().any(|known| own == *known));
        let has_sources = |path: &Path| {
            let mut below = walkdir::WalkDir::new(path).max_depth(3).into_iter().flatten().take(1000);
            below.any(|entry| is_source(entry.path()))
        };
        for path in folders.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path()) {
            let (name, kind) = match path.is_dir() {
                true if has_sources(&path) => (path.file_name(), ItemKind::Folder),
                false if !is_source(&path) || identity(&path) == cursor.place.file => continue,
                false if quoted.is_some() => (path.file_name(), ItemKind::File),
                false => (path.file_stem(), ItemKind::Module),
                true => continue,
            };
            let name = name.unwrap_or_default().to_string_lossy();
            // `import a_b;` finds `a-b.slang`.
            let name = if quoted.is_some() { name.into_owned() } else { name.replace('-', "_") };
            let can_be_written =
                if quoted.is_some() { !name.starts_with('.') } else { name.chars().all(is_word_letter) };
            found.extend(can_be_written.then_some((name, kind)));
        }
        let item = |(label, kind)| lsp::CompletionItem { label, kind: Some(kind), ..Default::default() };
        Some(found.into_iter().map(item).collect())
    }
}
