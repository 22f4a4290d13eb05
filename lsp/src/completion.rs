//! Completion of names and members.

use lsp_types as lsp;
use lsp_types::CompletionItemKind as ItemKind;
use slang_compiler::editor::{CURSOR, Kind};

use crate::Answer;
use crate::hover::{doc_comment, markdown};
use crate::locations::Place;
use crate::workspace::Workspace;

impl Workspace {
    pub fn complete(&mut self, at: &lsp::TextDocumentPositionParams) -> Answer<lsp::CompletionList> {
        let cursor = self.cursor(at)?;
        let programs = self.programs_of(&cursor.place.file);
        if let Some(items) = self.complete_import(&cursor, &programs[0]) {
            return Ok(lsp::CompletionList { items, ..Default::default() });
        }
        let word = cursor.word();
        let (typed, place) = (
            &cursor.text[word.start..cursor.place.offset],
            Place { offset: word.start, ..cursor.place.clone() },
        );
        // The editor asks after these letters for the sake of paths.
        let is_no_name = typed.starts_with(|first: char| first.is_ascii_digit())
            || cursor.text[..cursor.place.offset].ends_with(['/', '"']);
        // Without a `;`, the name may be read as the start of a declaration that goes on in the next line.
        let mut attempts = [CURSOR.to_owned(), format!("{CURSOR};")].into_iter().filter(|_| !is_no_name);
        let found = attempts.find_map(|marker| {
            let unsaved = cursor.edited(self, word.clone(), &marker);
            programs.iter().find_map(|program| {
                program.ask(&unsaved, &place, |analysis, offset| {
                    let found = analysis.complete(offset, typed);
                    let is_incomplete = found.iter().any(|completion| completion.is_swizzle);
                    let items = found.into_iter().map(|completion| lsp::CompletionItem {
                        kind: Some(item_kind(completion.kind)),
                        detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
                        documentation: completion
                            .declaration
                            .and_then(|name| doc_comment(analysis.sources, name))
                            .map(|text| markdown(text).into()),
                        sort_text: Some(format!("{}{}", completion.rank, completion.name)),
                        label: completion.name,
                        ..Default::default()
                    });
                    let list =
                        lsp::CompletionList { is_incomplete, items: items.collect(), ..Default::default() };
                    (!list.items.is_empty()).then_some(list)
                })
            })
        });
        Ok(found.unwrap_or_default())
    }
}

fn item_kind(kind: Kind) -> ItemKind {
    match kind {
        Kind::Alias | Kind::Extension | Kind::Struct => ItemKind::Struct,
        Kind::Case => ItemKind::EnumMember,
        Kind::Class => ItemKind::Class,
        Kind::Constant | Kind::Macro => ItemKind::Constant,
        Kind::Constructor => ItemKind::Constructor,
        Kind::Enum => ItemKind::Enum,
        Kind::Field => ItemKind::Field,
        Kind::Function => ItemKind::Function,
        Kind::Interface => ItemKind::Interface,
        Kind::Keyword => ItemKind::Keyword,
        Kind::Method => ItemKind::Method,
        Kind::Namespace => ItemKind::Module,
        Kind::Property => ItemKind::Property,
        Kind::TypeParameter => ItemKind::TypeParameter,
        Kind::Variable => ItemKind::Variable,
    }
}
