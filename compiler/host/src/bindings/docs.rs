//! Doc comments, from Slang's declarations to Rust's.

use slang_diagnostics::{SourceMap, Span};

/// The lines of the doc comment of the declaration whose name is at `name`.
pub fn doc_comment(sources: &SourceMap, name: Span) -> Option<Vec<&str>> {
    let lines = comment(sources, name)?;
    Some(lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect())
}

fn comment(sources: &SourceMap, name: Span) -> Option<Vec<&str>> {
    let file = sources.file(sources.file_of(name)?);
    let (before, after) = file.text.split_at_checked(file.range(name).start)?;
    if let Some((code, text)) = after.lines().next()?.split_once("///<")
        && !code.contains('{')
    {
        return Some(vec![text]);
    }
    let mut end = before.len();
    let mut lines = before.rsplit('\n').map(|line| {
        let start = end - line.len();
        end = start.saturating_sub(1);
        (start, line.trim())
    });
    // Attributes, modifiers and a type may stand between the comment and the name.
    let (start, last) = lines.find(|(_, line)| {
        let is_attribute = line.starts_with('[') && line.ends_with(']');
        let ends_another = line.contains([';', '{', '}', '#']) || line.ends_with(',');
        !is_attribute && (ends_another || line.contains("//") || line.ends_with("*/"))
    })?;
    if last.ends_with("*/") {
        let block = &before[..start + before[start..].rfind("*/")?];
        let text = block[block.rfind("/*")?..].strip_prefix("/**")?;
        return Some(text.trim().lines().map(|line| line.trim_start().trim_start_matches('*')).collect());
    }
    let above = std::iter::once(last).chain(lines.map(|(_, line)| line));
    let mut text: Vec<_> = above
        .map_while(|line| line.strip_prefix("///").filter(|text| !text.starts_with(['/', '<'])))
        .collect();
    text.reverse();
    (!text.is_empty()).then_some(text)
}

/// Lines of Rust that document an item with the comment at `name`, if it has one.
pub(super) fn carried(sources: &SourceMap, name: Span) -> Option<String> {
    let lines = doc_comment(sources, name)?;
    // rustdoc would run a code block as a test, and rustc refuses some characters in a comment.
    let is_plain = |line: &&str| {
        !["```", "~~~", "    "].iter().any(|mark| line.contains(mark))
            && line.chars().all(|letter| letter.is_ascii_graphic() || letter.escape_debug().len() == 1)
    };
    let form: fn(&&str) -> String = match lines.iter().all(is_plain) {
        true => |line| format!("/// {line}").trim_end().into(),
        false => |line| format!("#[cfg_attr(not(doctest), doc = {line:?})]"),
    };
    Some(lines.iter().map(form).collect::<Vec<_>>().join("\n"))
}
