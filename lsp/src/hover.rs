//! What a name is: its declaration and comment, a struct's layout, and where a function runs.

use lsp_types as lsp;
use slang_compiler::SourceMap;
use slang_compiler::diagnostics::Span;
use slang_compiler::editor::Kind;
use slang_compiler::ir::Types;
use slang_compiler::ir::layout::Layout;

use crate::Answer;
use crate::locations::Place;
use crate::program::Program;
use crate::workspace::Workspace;

impl Workspace {
    pub fn hover(&mut self, at: &lsp::TextDocumentPositionParams) -> Answer<Option<lsp::Hover>> {
        let place = self.cursor(at)?.place;
        let (programs, unsaved) = (self.programs_of(&place.file), self.unsaved());
        let found = programs.iter().find_map(|program| {
            program.ask(&unsaved, &place, |analysis, offset| {
                Some((analysis.describe(offset)?, std::mem::take(analysis.sources)))
            })
        });
        let Some((description, sources)) = found else { return Ok(None) };
        let mut parts = vec![fenced("slang", &description.code)];
        parts.extend(description.declaration.and_then(|name| doc_comment(&sources, name)));
        parts.extend(description.layout.map(|(types, layout)| layout_text(&types, layout)));
        if matches!(description.kind, Kind::Function | Kind::Method) {
            while self.check_next() {}
            parts.extend(description.declaration.and_then(|name| self.sides(&programs, &sources, name)));
        }
        let range = self.location(&sources, description.span).map(|location| location.range);
        Ok(Some(lsp::Hover { contents: markdown(parts.join("\n\n")).into(), range }))
    }

    /// Where the function runs whose name is declared at `name`.
    fn sides(&self, programs: &[Program], sources: &SourceMap, name: Span) -> Option<String> {
        let file = sources.file(sources.file_of(name)?);
        let (place, mut reasons) = (Place::of(sources, name).filter(|_| file.on_disk)?, [None, None]);
        let mut is_current = true;
        let checked: Vec<_> =
            self.checked.iter().filter(|checked| programs.contains(&checked.program)).collect();
        for (module, then) in checked.iter().filter_map(|checked| checked.sound.as_ref()) {
            let is_unchanged =
                then.files().any(|old| old.identity() == place.file && *old.text == *file.text);
            is_current &= is_unchanged;
            for ((span, _), sides) in slang_compiler::sides(module, then) {
                // After an edit, only its name is left to know it by.
                let is_it = then.text(span) == sources.text(name)
                    && Place::of(then, span)
                        .is_some_and(|old| old.file == place.file && (old == place || !is_unchanged));
                for (known, found) in reasons.iter_mut().zip(sides).filter(|_| is_it) {
                    *known = known.take().or(found);
                }
            }
        }
        let is_sound = !checked.is_empty() && checked.iter().all(|checked| checked.sound.is_some());
        Some(match reasons {
            [Some(host), Some(device)] => {
                format!("Runs on **both** the host and the device.\n- host: {host}\n- device: {device}")
            }
            [Some(host), None] => format!("Runs on the **host**: {host}."),
            [None, Some(device)] => format!("Runs on the **device**: {device}."),
            [None, None] if is_current && is_sound => {
                "No entry point, launch or export calls it directly or indirectly.".into()
            }
            [None, None] => return None,
        })
    }
}

fn layout_text(types: &Types, layout: Layout) -> String {
    let extent = layout.extent(types);
    let rows = layout.parts(types).into_iter().map(|part| {
        let what = part
            .field
            .map_or("(padding)".into(), |field| format!("{} {}", types.display(field.ty), field.name));
        format!("\n{:>6}  {:>4}  {what}", part.offset, part.size)
    });
    let table = fenced("text", &format!("offset  size  field{}", rows.collect::<String>()));
    format!("{} bytes, aligned to {}\n{table}", extent.size, extent.align)
}

/// The fence is longer than any in `code`.
fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

pub fn doc_comment(sources: &SourceMap, name: Span) -> Option<String> {
    slang_compiler::host::doc_comment(sources, name).map(|lines| lines.join("\n"))
}

pub fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}
