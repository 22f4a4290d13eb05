//! The files of one compilation, laid end to end so that a span is two offsets.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A range of bytes in a [`SourceMap`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, PartialOrd, Ord)]
pub struct Span {
    /// The offset of the first byte, counted through all the files.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of what has no source text. No file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// Whether it is [`Span::NONE`], which lies in no file.
    pub fn is_none(self) -> bool {
        self == Span::NONE
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.end) }
    }
}

/// A file of one [`SourceMap`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct FileId(u32);

/// The contents of a file. It derefs to a `str`.
#[derive(Debug)]
pub enum Text {
    /// A part of the compiler itself, which is not touched unless someone reads it.
    Embedded(&'static str),
    /// Any other.
    Shared(Arc<str>),
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Embedded(text) => text,
            Self::Shared(text) => text,
        }
    }
}

/// The text of one file, and where it lies among the spans.
#[derive(Debug)]
pub struct SourceFile {
    /// What diagnostics call it.
    pub path: PathBuf,
    /// The whole file, before preprocessing.
    pub text: Text,
    /// The span offset of the first byte.
    pub start: u32,
    /// False for text that the compiler embeds or was handed in memory.
    pub on_disk: bool,
    line_starts: OnceLock<Vec<u32>>,
    identity: OnceLock<PathBuf>,
}

impl SourceFile {
    /// The same for every path to one file.
    pub fn identity(&self) -> &Path {
        self.identity.get_or_init(|| identity(&self.path))
    }

    /// The 1-based line of the byte at `offset` in this file, and the offset of that line.
    pub fn line_of(&self, offset: usize) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (line as u32, starts[line - 1] as usize)
    }

    /// The part of `span` that lies in this file, as offsets into its text.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let clamp = |offset: u32| (offset.saturating_sub(self.start) as usize).min(self.text.len());
        self.text.floor_char_boundary(clamp(span.start))
            ..self.text.ceil_char_boundary(clamp(span.end.max(span.start)))
    }
}

/// A position as people read it. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location<'a> {
    /// That of the [`SourceFile`].
    pub path: &'a Path,
    /// The first line is 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// The most text that one file may hold.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Reads a text file. A byte order mark picks the encoding; without one it is UTF-8.
pub fn read_text(path: &Path) -> io::Result<String> {
    if std::fs::metadata(path)?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("the file is larger than the limit of 256 MiB"));
    }
    Ok(with_line_feeds(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned()))
}

/// Puts LF for each CR that ends a line alone. No offset changes.
pub fn with_line_feeds(text: String) -> String {
    if !text.contains('\r') {
        return text;
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// The same for every path to one file, even if that is not saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.into())
}

/// What an editor has in the place of files, by their [`identity`].
pub type Unsaved = HashMap<PathBuf, Arc<str>>;

/// Every file that a compilation has read, which gives spans their meaning.
#[derive(Default, Debug)]
pub struct SourceMap {
    /// It wins over the disk.
    pub unsaved: Unsaved,
    files: Vec<SourceFile>,
    includes: Vec<Include>,
    missed: Mutex<BTreeSet<PathBuf>>,
}

/// What a name in an `#include` or `__include` of some file stands for.
#[derive(Clone, Debug)]
pub struct Include {
    /// The file that has the directive.
    pub from: FileId,
    /// The name that the directive gives.
    pub name: String,
    /// The file that was found.
    pub file: FileId,
}

impl SourceMap {
    /// Adds text that is not read from disk. Imports of `path` find it.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> FileId {
        self.push(path.into(), Text::Shared(text.into()))
    }

    /// The same, without a copy.
    pub fn embed(&mut self, path: &str, text: &'static str) -> FileId {
        self.push(path.into(), Text::Embedded(text))
    }

    fn push(&mut self, path: PathBuf, text: Text) -> FileId {
        let start = self.end() + 1;
        let (line_starts, identity) = Default::default();
        self.files.push(SourceFile { path, text, start, on_disk: false, line_starts, identity });
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads a file, unless the map holds it already.
    pub fn load(&mut self, path: &Path) -> io::Result<FileId> {
        if let Some(known) = self.find(path) {
            return Ok(known);
        }
        let text = self.unsaved(path).map_or_else(|| read_text(path).map(Arc::from), Ok)?;
        if u64::from(self.end()) + text.len() as u64 > u64::from(u32::MAX / 2) {
            return Err(io::Error::other("the program is larger than the limit of 2 GiB"));
        }
        let id = self.add(path, text);
        self.files[id.0 as usize].on_disk = true;
        Ok(id)
    }

    fn unsaved(&self, path: &Path) -> Option<Arc<str>> {
        if self.unsaved.is_empty() { None } else { self.unsaved.get(&identity(path)).cloned() }
    }

    /// The first of `paths` that the map or the disk has.
    pub fn locate(&self, paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
        paths.into_iter().find(|path| {
            let exists = self.find(path).is_some() || path.is_file() || self.unsaved(path).is_some();
            if !exists {
                self.missed.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
            }
            exists
        })
    }

    /// Where a search found nothing. A new file there would change the program.
    pub fn missed(&self) -> BTreeSet<PathBuf> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Every include so far, and those that a stored module brings along.
    pub fn includes(&self) -> &[Include] {
        &self.includes
    }

    /// Records what `name` stands for in `from`. The first answer is kept.
    pub fn add_include(&mut self, from: FileId, name: &str, file: FileId) {
        if self.included(from, name).is_none() {
            self.includes.push(Include { from, name: name.into(), file });
        }
    }

    /// The path that `name` is known to stand for in `from`.
    pub fn included(&self, from: FileId, name: &str) -> Option<PathBuf> {
        let known = self.includes.iter().find(|include| include.from == from && include.name == name)?;
        Some(self.file(known.file).path.clone())
    }

    /// The first file that was added under exactly this path.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.files.iter().position(|file| file.path == path).map(|index| FileId(index as u32))
    }

    /// Panics if the id is not one of this map's.
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// In the order in which they were added.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter()
    }

    /// Every file that was read from disk: what a build depends on.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|file| file.on_disk).map(|file| file.path.as_path())
    }

    /// The file in which `span` starts.
    pub fn file_of(&self, span: Span) -> Option<FileId> {
        let after = self.files.partition_point(|file| file.start <= span.start);
        after.checked_sub(1).map(|index| FileId(index as u32))
    }

    /// The source that a span covers, or nothing if it lies in no one file.
    pub fn text(&self, span: Span) -> &str {
        self.file_of(span).map_or("", |id| {
            let file = self.file(id);
            file.text.get(file.range(span)).unwrap_or("")
        })
    }

    /// Where a span starts, or `None` if it lies in no file.
    pub fn location(&self, span: Span) -> Option<Location<'_>> {
        let file = self.file(self.file_of(span)?);
        let offset = file.range(span).start;
        let (line, line_start) = file.line_of(offset);
        let column = file.text.get(line_start..offset).map_or(0, |text| text.chars().count());
        Some(Location { path: &file.path, line, column: column as u32 + 1 })
    }

    /// Such as `demo.slang:12`.
    pub fn line_name(&self, span: Span) -> String {
        self.location(span).map_or(String::new(), |at| format!("{}:{}", at.path.display(), at.line))
    }

    fn end(&self) -> u32 {
        self.files.last().map_or(0, |file| file.start + file.text.len() as u32)
    }
}
