//! Between the compiler's spans and paths, and the editor's positions and URIs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use lsp_types as lsp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use slang_compiler::SourceMap;
use slang_compiler::diagnostics::{SourceFile, Span, identity};

use crate::workspace::Workspace;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// What the editor counts columns in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    fn units(self, letter: char) -> usize {
        if self == Self::Utf8 { letter.len_utf8() } else { letter.len_utf16() }
    }

    /// As the protocol says, a position past the end of its line or text means that end.
    pub fn offset(self, text: &str, position: lsp::Position) -> usize {
        let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let Some(start) = starts.nth(position.line as usize) else { return text.len() };
        let mut units = 0;
        let is_there = |letter| {
            units += self.units(letter);
            units > position.character as usize || matches!(letter, '\r' | '\n')
        };
        text[start..].find(is_there).map_or(text.len(), |length| start + length)
    }

    pub fn range(self, file: &SourceFile, span: Span) -> lsp::Range {
        let position = |offset: usize| {
            let (line, start) = file.line_of(offset);
            let units: usize = file.text[start..offset].chars().map(|letter| self.units(letter)).sum();
            lsp::Position { line: line - 1, character: units as u32 }
        };
        let bytes = file.range(span);
        lsp::Range { start: position(bytes.start), end: position(bytes.end) }
    }
}

/// A byte of a file, whichever program reads it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Place {
    /// Its [`identity`].
    pub file: PathBuf,
    pub offset: usize,
}

impl Place {
    pub fn of(sources: &SourceMap, span: Span) -> Option<Self> {
        let file = sources.file(sources.file_of(span)?);
        Some(Self { file: file.identity().into(), offset: file.range(span).start })
    }

    /// `None` if the program does not read the file.
    pub fn span_offset(&self, sources: &SourceMap) -> Option<u32> {
        let file = sources.files().find(|file| file.identity() == self.file)?;
        Some(file.start + self.offset as u32)
    }
}

/// What is no `file:` URI, such as that of a buffer without a name, stands for itself.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file:") else { return uri.replace('/', "%2F").into() };
    let local = ["//localhost/", "///"]
        .into_iter()
        .find_map(|start| rest.starts_with(start).then(|| &rest[start.len() - 1..]));
    let text = percent_decode_str(local.unwrap_or(rest)).decode_utf8_lossy();
    let has_drive = cfg!(windows) && text.get(2..3) == Some(":");
    text[usize::from(has_drive)..].into()
}

fn uri_of(path: &Path) -> lsp::Uri {
    let mut text = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        text = text.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "/").replace('\\', "/");
    }
    let authority = if text.starts_with("//") {
        ""
    } else if text.starts_with('/') {
        "//"
    } else {
        "///"
    };
    format!("file:{authority}{}", percent_encode(text.as_bytes(), ESCAPED)).into()
}

impl Workspace {
    /// An open file keeps the spelling that the editor has for it.
    pub fn uri(&self, file: &Path) -> lsp::Uri {
        self.documents.get(file).map_or_else(|| uri_of(file), |document| document.uri.clone())
    }

    /// Text that lies in no file, as that of the library, is written to the cache for the editor to open.
    pub fn location(&self, sources: &SourceMap, span: Span) -> Option<lsp::Location> {
        let file = sources.file(sources.file_of(span)?);
        let uri = if is_editable(file) { self.uri(file.identity()) } else { uri_of(&self.copy_of(file)?) };
        Some(lsp::Location { uri, range: self.encoding.range(file, span) })
    }

    fn copy_of(&self, file: &SourceFile) -> Option<PathBuf> {
        // A stored module's file is called `module.slang-module(file.slang)`.
        let name = file.path.file_name()?.to_str()?.rsplit(['(', ' ']).next()?.trim_end_matches(')');
        let version = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&*file.text));
        let path =
            self.copies()?.join(version).join(Path::new(name).file_name().filter(|_| name.contains('.'))?);
        if !path.is_file() {
            std::fs::create_dir_all(path.parent()?).ok()?;
            slang_build::write_atomically(&path, file.text.as_bytes()).ok()?;
            let mut permissions = path.metadata().ok()?.permissions();
            permissions.set_readonly(true);
            std::fs::set_permissions(&path, permissions).ok()?;
        }
        Some(path)
    }

    pub fn is_copy(&self, file: &Path) -> bool {
        self.copies().is_some_and(|folder| file.starts_with(folder))
    }

    fn copies(&self) -> Option<PathBuf> {
        let cache = self.cache.get_or_init(|| slang_build::Cache::of_user().ok()).as_ref()?;
        Some(identity(cache.folder()).with_file_name("sources"))
    }
}

/// `slang.toml` is on the disk, although the compiler was handed its text.
pub fn is_editable(file: &SourceFile) -> bool {
    file.on_disk || file.path.ends_with(slang_build::CONFIG_FILE)
}
