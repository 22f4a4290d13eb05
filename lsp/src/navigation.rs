//! From a name to its declaration, and to its other uses.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types as lsp;
use slang_compiler::diagnostics::Unsaved;
use slang_compiler::editor::{Link, Referent};

use crate::Answer;
use crate::documents::Cursor;
use crate::locations::Place;
use crate::program::Program;
use crate::workspace::{Readers, Workspace};

/// The uses of some words in some programs.
#[derive(Default)]
pub struct Uses {
    /// Each name with a declaration that it stands for. A name that is written nowhere is `None`.
    pub links: BTreeSet<(Option<Place>, Place)>,
    /// Of those places that lie in the user's files.
    pub locations: BTreeMap<Place, lsp::Location>,
    /// Where the first word stands in a macro, or in code that an `#if` leaves out.
    pub skipped: BTreeMap<Place, String>,
}

impl Uses {
    /// The places that must keep one name with `start`.
    pub fn group(&self, start: &Place) -> BTreeSet<&Place> {
        let mut neighbours: BTreeMap<&Place, Vec<&Place>> = BTreeMap::new();
        for (name, declaration) in
            self.links.iter().filter_map(|(name, declaration)| Some((name.as_ref()?, declaration)))
        {
            neighbours.entry(name).or_default().push(declaration);
            neighbours.entry(declaration).or_default().push(name);
        }
        let (mut group, mut pending) = (BTreeSet::new(), neighbours.get(start).cloned().unwrap_or_default());
        while let Some(place) = pending.pop() {
            if group.insert(place) {
                pending.extend(&neighbours[place]);
            }
        }
        group
    }
}

/// The name at the cursor.
pub struct Subject {
    pub word: String,
    pub start: Place,
    pub range: lsp::Range,
    pub is_local: bool,
}

impl Workspace {
    pub fn definition(&mut self, at: &lsp::TextDocumentPositionParams) -> Answer<Vec<lsp::Location>> {
        let place = self.cursor(at)?.place;
        let (mut found, unsaved) = (Vec::new(), self.unsaved());
        for program in self.programs_of(&place.file) {
            program.ask(&unsaved, &place, |analysis, offset| {
                let mut links = analysis.links_at(offset);
                // From a prototype it leads on, to the function with a body.
                if links.iter().any(|link| link.name != link.declaration) {
                    links.retain(|link| link.name != link.declaration);
                }
                for location in
                    links.iter().filter_map(|link| self.location(analysis.sources, link.declaration))
                {
                    found.extend((!found.contains(&location)).then_some(location));
                }
                Some(())
            });
        }
        Ok(found)
    }

    pub fn references(&mut self, params: &lsp::ReferenceParams) -> Answer<Vec<lsp::Location>> {
        let cursor = self.cursor(&params.text_document_position_params)?;
        let Some(subject) = self.subject(&cursor) else { return Ok(Vec::new()) };
        let programs = self.programs_with(&subject)?;
        let uses = self.uses(&programs, &[&subject.word], &self.unsaved());
        let is_declaration = |place: &Place| uses.links.contains(&(Some(place.clone()), place.clone()));
        let wanted = uses
            .group(&subject.start)
            .into_iter()
            .filter(|place| params.context.include_declaration || !is_declaration(place));
        Ok(wanted.filter_map(|place| uses.locations.get(place).cloned()).collect())
    }

    pub fn subject(&mut self, cursor: &Cursor) -> Option<Subject> {
        let unsaved = self.unsaved();
        self.programs_of(&cursor.place.file).iter().find_map(|program| {
            program.ask(&unsaved, &cursor.place, |analysis, offset| {
                let links = analysis.links_at(offset);
                let name = links.iter().find(|link| link.referent != Referent::File)?.name;
                Some(Subject {
                    word: analysis.sources.text(name).into(),
                    start: Place::of(analysis.sources, name)?,
                    range: self.location(analysis.sources, name)?.range,
                    is_local: links.iter().all(|link| link.referent == Referent::Local),
                })
            })
        })
    }

    /// Every program that may use the subject.
    pub fn programs_with(&mut self, subject: &Subject) -> Answer<Vec<Program>> {
        let (mut programs, mut readers) = (self.programs_of(&subject.start.file), Readers::default());
        let files = if subject.is_local { Vec::new() } else { self.files_around(Some(&subject.start.file))? };
        for file in files {
            if self.text_of(&file).is_some_and(|text| text.contains(&subject.word)) {
                for program in self.find_programs(&file, &mut readers) {
                    programs.extend((!programs.contains(&program)).then_some(program));
                }
            }
        }
        Ok(programs)
    }

    pub fn uses(&self, programs: &[Program], words: &[&str], unsaved: &Unsaved) -> Uses {
        let mut uses = Uses::default();
        for program in programs {
            program.analyze(unsaved, |analysis| {
                let links = analysis.links_of(words);
                let sources = &*analysis.sources;
                let mut note = |span| {
                    let place = Place::of(sources, span)?;
                    if sources.file(sources.file_of(span)?).on_disk && !uses.locations.contains_key(&place) {
                        uses.locations.insert(place.clone(), self.location(sources, span)?);
                    }
                    Some(place)
                };
                uses.links.extend(
                    links
                        .iter()
                        .filter_map(|&Link { name, declaration, .. }| Some((note(name), note(declaration)?))),
                );
                let skipped = analysis.skipped(words[0]);
                uses.skipped.extend(skipped.filter_map(|span| {
                    Some((Place::of(sources, span)?, sources.location(span)?.to_string()))
                }));
            });
        }
        uses
    }
}
