//! Diagnostics as text, in rustc's shape.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, FileId, Label, Severity, SourceMap};

/// Renders one diagnostic with its source excerpts. The text does not end in a newline.
pub fn render(diagnostic: &Diagnostic, sources: &SourceMap, color: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level.primary_title(&diagnostic.message).id(diagnostic.code.to_string());
    let primary = diagnostic.primary.iter().map(|label| (AnnotationKind::Primary, label));
    let secondary = diagnostic.secondary.iter().map(|label| (AnnotationKind::Context, label));

    let mut by_file: Vec<(FileId, Vec<(AnnotationKind, &Label)>)> = Vec::new();
    for (kind, label) in primary.chain(secondary) {
        let Some(file) = sources.file_of(label.span) else { continue };
        match by_file.iter_mut().find(|(known, _)| *known == file) {
            Some((_, labels)) => labels.push((kind, label)),
            None => by_file.push((file, vec![(kind, label)])),
        }
    }
    let snippets = by_file.into_iter().map(|(id, labels)| {
        let file = sources.file(id);
        let ranges = || labels.iter().map(|(_, label)| file.range(label.span));
        // The renderer goes through all the text that it gets.
        let (line, start) = file.line_of(ranges().map(|range| range.start).min().unwrap_or(0));
        let last = ranges().map(|range| range.end).max().unwrap_or(0);
        let end = file.text[last..].find('\n').map_or(file.text.len(), |length| last + length + 1);
        let mut text = file.text[start..end].to_owned();
        // The end of a file is on a line of its own, which needs a character to be shown.
        text.extend(ranges().any(|range| range.start == file.text.len()).then_some(' '));
        let annotations = labels.into_iter().map(|(kind, label)| {
            let message = Some(label.message.as_str()).filter(|text| !text.is_empty());
            let range = file.range(label.span);
            kind.span(range.start - start..range.end - start).label(message)
        });
        Snippet::source(text)
            .line_start(line as usize)
            .path(file.path.to_string_lossy())
            .annotations(annotations)
    });
    let group = Group::with_title(title)
        .elements(snippets)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}
