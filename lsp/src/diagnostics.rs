//! The compiler's diagnostics, as the editor takes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types as lsp;
use slang_compiler::diagnostics::Label;
use slang_compiler::{Compiler, Diagnostic, SourceMap};

use crate::locations::is_editable;
use crate::workspace::Workspace;

/// A diagnostic, and the file that it is in.
pub type Finding = (PathBuf, lsp::Diagnostic);

impl Workspace {
    /// What has no place in the user's files goes to the start of `root`.
    pub fn findings(&self, compiler: &Compiler, root: &Path) -> Vec<Finding> {
        compiler.diagnostics.iter().map(|found| self.finding(found, &compiler.sources, root)).collect()
    }

    fn finding(&self, found: &Diagnostic, sources: &SourceMap, root: &Path) -> Finding {
        let place = found.primary.iter().chain(&found.secondary).find_map(|label| {
            let file = sources.file(sources.file_of(label.span)?);
            is_editable(file).then(|| (file.identity().to_owned(), self.encoding.range(file, label.span)))
        });
        let (file, range) = place.unwrap_or_else(|| (root.into(), lsp::Range::default()));
        let label = found.primary.iter().map(|label| label.message.clone()).filter(|text| !text.is_empty());
        let notes = found.notes.iter().map(|note| format!("note: {note}"));
        let help = found.help.iter().map(|help| format!("help: {help}"));
        let lines: Vec<_> =
            [found.message.clone()].into_iter().chain(label).chain(notes).chain(help).collect();
        let related = found.secondary.iter().filter_map(|Label { span, message }| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.location(sources, *span)?,
                message: message.clone(),
            })
        });
        let diagnostic = lsp::Diagnostic {
            range,
            severity: Some(if found.is_error() {
                lsp::DiagnosticSeverity::Error
            } else {
                lsp::DiagnosticSeverity::Warning
            }),
            code: Some(found.code.to_string().into()),
            code_description: None,
            source: Some("cargo-slang".into()),
            message: lines.join("\n").into(),
            tags: None,
            related_information: Some(related.collect::<Vec<_>>()).filter(|related| !related.is_empty()),
            data: None,
        };
        (file, diagnostic)
    }

    /// What the editor has not been told yet. Each version of an open file is news, even without a change.
    pub fn news(&mut self) -> Vec<lsp::PublishDiagnosticsParams> {
        let known = self.documents.keys().chain(self.published.keys());
        let mut by_file: BTreeMap<_, Vec<lsp::Diagnostic>> =
            known.map(|file| (file.clone(), Vec::new())).collect();
        let of_programs = self.checked.iter().flat_map(|checked| &checked.findings);
        for (file, diagnostic) in of_programs.chain(self.projects.values().flat_map(|known| &known.findings))
        {
            // Programs that share a module find the same faults in it.
            let list = by_file.entry(file.clone()).or_default();
            list.extend((!list.contains(diagnostic)).then(|| diagnostic.clone()));
        }
        let mut news = Vec::new();
        for (file, diagnostics) in by_file {
            let (earlier, document) = (self.published.remove(&file), self.documents.get(&file));
            // A closed file is cleared under the name that it had.
            let uri = earlier
                .as_ref()
                .filter(|_| document.is_none())
                .map_or_else(|| self.uri(&file), |earlier| earlier.uri.clone());
            let params = lsp::PublishDiagnosticsParams {
                uri,
                version: document.map(|open| open.version),
                diagnostics,
            };
            news.extend((earlier.as_ref() != Some(&params)).then(|| params.clone()));
            if document.is_some() || !params.diagnostics.is_empty() {
                self.published.insert(file, params);
            }
        }
        news
    }
}
