//! The files that are open in the editor.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types as lsp;
use lsp_types::TextDocumentContentChangeEvent as Change;
use slang_compiler::diagnostics::{Unsaved, identity, with_line_feeds};

use crate::Answer;
use crate::locations::{Place, path_of};
use crate::workspace::Workspace;

pub struct Document {
    pub uri: lsp::Uri,
    /// As the editor names it, with its links.
    pub path: PathBuf,
    pub version: i32,
    /// As the compiler reads it. The offsets are those of `written`.
    pub text: Arc<str>,
    written: String,
}

/// A position in an open file.
pub struct Cursor {
    pub place: Place,
    pub text: Arc<str>,
}

pub fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Cursor {
    /// The name around it, which may be empty.
    pub fn word(&self) -> Range<usize> {
        let (before, after) = self.text.split_at(self.place.offset);
        before.trim_end_matches(is_word_letter).len()
            ..self.text.len() - after.trim_start_matches(is_word_letter).len()
    }

    /// The open files, with `range` of this one replaced.
    pub fn edited(&self, workspace: &Workspace, range: Range<usize>, with: &str) -> Unsaved {
        let text = [&self.text[..range.start], with, &self.text[range.end..]].concat();
        let mut unsaved = workspace.unsaved();
        unsaved.insert(self.place.file.clone(), text.into());
        unsaved
    }
}

pub fn file_of(uri: &lsp::Uri) -> PathBuf {
    identity(&path_of(&uri.0))
}

impl Workspace {
    pub fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let lsp::TextDocumentItem { uri, version, text: written, .. } = params.text_document;
        let (path, text) = (path_of(&uri.0), with_line_feeds(written.clone()).into());
        // A set-up may send these to learn of their errors, which are published without that.
        if path.extension().is_none_or(|extension| extension != "toml") {
            self.touch(&path);
            self.documents.insert(identity(&path), Document { uri, path, version, text, written });
            self.reconsider();
        }
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let file = file_of(&params.text_document.text_document_identifier.uri);
        let Some(document) = self.documents.get_mut(&file) else { return };
        for change in params.content_changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => document.written = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let [start, end] =
                        [part.range.start, part.range.end].map(|at| self.encoding.offset(&document.text, at));
                    document.written.replace_range(start..end.max(start), &part.text);
                }
            }
            document.text = with_line_feeds(document.written.clone()).into();
        }
        document.version = params.text_document.version;
        self.touch(&file);
    }

    pub fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        let file = file_of(&params.text_document.uri);
        self.documents.remove(&file);
        self.touch(&file);
        self.reconsider();
    }

    pub fn unsaved(&self) -> Unsaved {
        self.documents.iter().map(|(file, document)| (file.clone(), Arc::clone(&document.text))).collect()
    }

    /// What the editor has, or else the disk.
    pub fn text_of(&self, file: &Path) -> Option<Arc<str>> {
        let open = self.documents.get(file).map(|document| Arc::clone(&document.text));
        open.or_else(|| slang_compiler::diagnostics::read_text(file).ok().map(Arc::from))
    }

    pub fn cursor(&self, at: &lsp::TextDocumentPositionParams) -> Answer<Cursor> {
        let file = file_of(&at.text_document.uri);
        let text = self.text_of(&file).ok_or_else(|| format!("`{}` is not open", at.text_document.uri))?;
        Ok(Cursor { place: Place { file, offset: self.encoding.offset(&text, at.position) }, text })
    }
}
