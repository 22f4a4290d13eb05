//! Renaming. The result is checked before it is handed over: each name must mean what it meant.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use lsp_types as lsp;
use slang_compiler::diagnostics::Unsaved;

use crate::Answer;
use crate::documents::is_word_letter;
use crate::locations::Place;
use crate::program::Program;
use crate::workspace::{Workspace, root_of};

const MAX_PLACES_SHOWN: usize = 5;

/// The offsets of the name in each file, in order.
type Edits<'p> = BTreeMap<&'p Path, Vec<usize>>;

impl Workspace {
    pub fn prepare_rename(&mut self, at: &lsp::TextDocumentPositionParams) -> Answer<Option<lsp::Range>> {
        let cursor = self.cursor(at)?;
        Ok(self.subject(&cursor).map(|subject| subject.range))
    }

    pub fn rename(&mut self, params: &lsp::RenameParams) -> Answer<lsp::WorkspaceEdit> {
        let cursor = self.cursor(&params.text_document_position_params)?;
        let subject = self.subject(&cursor).ok_or("there is nothing here to rename")?;
        let (old, new) = (subject.word.as_str(), params.new_name.as_str());
        if !new.chars().all(is_word_letter) || !new.starts_with(|first: char| !first.is_numeric()) {
            return Err(format!("`{new}` is not a name"));
        }
        let (programs, unsaved) = (self.programs_with(&subject)?, self.unsaved());
        let before = self.uses(&programs, &[old, new], &unsaved);
        let group = before.group(&subject.start);
        let own_root = root_of(&subject.start.file);
        let is_own =
            |file: &Path| self.folders.iter().chain([&own_root]).any(|folder| file.starts_with(folder));
        let is_dependency = |file: &Path| !is_own(file) && root_of(file).join("Cargo.toml").is_file();
        if group.iter().any(|place| {
            !before.locations.contains_key(place) || self.is_copy(&place.file) || is_dependency(&place.file)
        }) {
            return Err(format!(
                "`{old}` belongs to the standard library, a stored module or a crate outside the workspace"
            ));
        }
        if before.links.iter().any(|(name, declaration)| name.is_none() && group.contains(declaration)) {
            return Err(format!(
                "`{old}` must keep its name: an interface of the library asks for it, or `##` makes it"
            ));
        }

        let mut edits = Edits::new();
        group.iter().for_each(|place| edits.entry(&place.file).or_default().push(place.offset));
        let renamed = self.renamed(&edits, old, new).ok_or("a file has changed meanwhile")?;
        let (known, errors) = (errors(&programs, &unsaved), errors(&programs, &renamed));
        if errors.len() > known.len() {
            let first = errors.iter().find(|error| !known.contains(error)).unwrap_or(&errors[0]);
            return Err(format!("the name `{new}` would give an error: {first}"));
        }
        let moved = |place: &Place| {
            let earlier =
                edits.get(place.file.as_path()).map_or(0, |all| all.partition_point(|&at| at < place.offset));
            Place {
                file: place.file.clone(),
                offset: place.offset + earlier * new.len() - earlier * old.len(),
            }
        };
        let expected: BTreeSet<_> = before
            .links
            .iter()
            .map(|(name, declaration)| (name.as_ref().map(moved), moved(declaration)))
            .collect();
        if self.uses(&programs, &[old, new], &renamed).links != expected {
            return Err(format!(
                "with the name `{new}`, some code would mean another `{new}` or `{old}` than it does now"
            ));
        }

        let is_near = |place: &Place| !subject.is_local || edits.contains_key(place.file.as_path());
        let unread = before
            .skipped
            .iter()
            .filter(|(place, _)| is_near(place) && !before.locations.contains_key(place));
        let unread: Vec<_> = unread.map(|(_, at)| at.as_str()).take(MAX_PLACES_SHOWN).collect();
        if !unread.is_empty() {
            let places = unread.join(", ");
            self.warnings.push(format!(
                "`{old}` is not renamed in unused macros or where an `#if` leaves it out, as at {places}"
            ));
        }
        let mut changes: HashMap<_, Vec<_>> = HashMap::new();
        for lsp::Location { uri, range } in group.iter().map(|place| before.locations[place].clone()) {
            changes.entry(uri).or_default().push(lsp::TextEdit { range, new_text: new.into() });
        }
        Ok(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() })
    }

    /// The open files and the edited ones, as they would be.
    fn renamed(&self, edits: &Edits<'_>, old: &str, new: &str) -> Option<Unsaved> {
        let mut unsaved = self.unsaved();
        for (&file, offsets) in edits {
            let (text, mut result, mut done) = (self.text_of(file)?, String::new(), 0);
            for &offset in offsets {
                result.extend([text.get(done..offset)?, new]);
                done = offset + text.get(offset..)?.starts_with(old).then_some(old.len())?;
            }
            unsaved.insert(file.into(), (result + &text[done..]).into());
        }
        Some(unsaved)
    }
}

fn errors(programs: &[Program], unsaved: &Unsaved) -> Vec<String> {
    let found = programs.iter().flat_map(|program| program.check(unsaved).compiler.diagnostics);
    found.filter(|found| found.is_error()).map(|error| error.message.clone()).collect()
}
