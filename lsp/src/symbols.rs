//! The outline of a file, and the search for a declaration by its name.

use std::path::Path;

use lsp_types as lsp;
use lsp_types::SymbolKind;
use slang_compiler::editor::{Kind, Symbol, outline};

use crate::Answer;
use crate::documents::file_of;
use crate::program::Program;
use crate::workspace::Workspace;

const MAX_FOUND: usize = 1000;
/// Editors read JSON recursively.
const MAX_DEPTH: usize = 30;

impl Workspace {
    pub fn nested_symbols(&mut self, params: &lsp::DocumentSymbolParams) -> Answer<Vec<lsp::DocumentSymbol>> {
        let file = file_of(&params.text_document.uri);
        let program = self.programs_of(&file).swap_remove(0);
        Ok(self.outline(&file, &program).unwrap_or_default())
    }

    pub fn flat_symbols(
        &mut self,
        params: &lsp::DocumentSymbolParams,
    ) -> Answer<Vec<lsp::SymbolInformation>> {
        let mut found = Vec::new();
        flatten(self.nested_symbols(params)?, None, &params.text_document.uri, &mut found);
        Ok(found)
    }

    pub fn find_symbols(
        &mut self,
        params: &lsp::WorkspaceSymbolParams,
    ) -> Answer<Vec<lsp::SymbolInformation>> {
        let (query, mut found) = (params.query.to_lowercase(), Vec::new());
        for file in self.files_around(None)? {
            let program = Program::alone(self.project_of(&file), &file);
            flatten(self.outline(&file, &program).unwrap_or_default(), None, &self.uri(&file), &mut found);
        }
        // The letters of the query, in their order, as the protocol advises.
        found.retain(|symbol| {
            let mut letters = symbol.base_symbol_information.name.chars().flat_map(char::to_lowercase);
            query.chars().all(|wanted| letters.any(|letter| letter == wanted))
        });
        found.sort_by_key(|symbol| symbol.base_symbol_information.name.len());
        found.truncate(MAX_FOUND);
        Ok(found)
    }

    fn outline(&self, file: &Path, program: &Program) -> Option<Vec<lsp::DocumentSymbol>> {
        let mut sources = program.compiler(&self.unsaved()).sources;
        let id = sources.load(self.documents.get(file).map_or(file, |document| &document.path)).ok()?;
        let symbols = outline(&mut sources, id, &program.candidate.options);
        Some(convert(symbols, MAX_DEPTH, &|span| self.encoding.range(sources.file(id), span)))
    }
}

#[expect(deprecated, reason = "the field has to be given")]
fn convert(
    symbols: Vec<Symbol>,
    depth: usize,
    range: &impl Fn(slang_compiler::diagnostics::Span) -> lsp::Range,
) -> Vec<lsp::DocumentSymbol> {
    let one = |symbol: Symbol| lsp::DocumentSymbol {
        name: symbol.name,
        detail: None,
        kind: symbol_kind(symbol.kind),
        tags: None,
        deprecated: None,
        range: range(symbol.extent),
        selection_range: range(symbol.span),
        children: (depth > 0 && !symbol.members.is_empty())
            .then(|| convert(symbol.members, depth - 1, range)),
    };
    symbols.into_iter().map(one).collect()
}

#[expect(deprecated, reason = "the field has to be given")]
fn flatten(
    symbols: Vec<lsp::DocumentSymbol>,
    container: Option<&str>,
    uri: &lsp::Uri,
    found: &mut Vec<lsp::SymbolInformation>,
) {
    for lsp::DocumentSymbol { name, kind, selection_range: range, children, .. } in symbols {
        found.push(lsp::SymbolInformation {
            deprecated: None,
            location: lsp::Location { uri: uri.clone(), range },
            base_symbol_information: lsp::BaseSymbolInformation {
                name: name.clone(),
                kind,
                tags: None,
                container_name: container.map(String::from),
            },
        });
        flatten(children.unwrap_or_default(), Some(&name), uri, found);
    }
}

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Alias | Kind::TypeParameter => SymbolKind::TypeParameter,
        Kind::Case => SymbolKind::EnumMember,
        Kind::Class => SymbolKind::Class,
        Kind::Constant | Kind::Macro => SymbolKind::Constant,
        Kind::Constructor => SymbolKind::Constructor,
        Kind::Enum => SymbolKind::Enum,
        Kind::Extension => SymbolKind::Object,
        Kind::Field => SymbolKind::Field,
        Kind::Function => SymbolKind::Function,
        Kind::Interface => SymbolKind::Interface,
        Kind::Keyword => SymbolKind::Key,
        Kind::Method => SymbolKind::Method,
        Kind::Namespace => SymbolKind::Namespace,
        Kind::Property => SymbolKind::Property,
        Kind::Struct => SymbolKind::Struct,
        Kind::Variable => SymbolKind::Variable,
    }
}
