//! Matches text against the `PREFIX:` lines of a test file, as LLVM's FileCheck does.
//!
//! A pattern matches a substring, after the previous match, and runs of blanks are equal.
//! `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]` work; numeric `[[#...]]` is refused.

use std::collections::HashMap;
use std::ops::Range;

use regex::RegexBuilder;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Rule {
    Anywhere,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Count(u32),
}

pub struct Check<'a> {
    rule: Rule,
    pub pattern: &'a str,
    /// The whole directive, for messages.
    text: &'a str,
    line: u32,
}

/// The lines of a test file that have a prefix. There is at least one.
pub fn checks<'a>(file: &'a str, prefix: &str) -> Result<Vec<Check<'a>>, String> {
    let mut found = Vec::new();
    for (text, line) in file.lines().zip(1..) {
        let is_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
        let starts =
            text.match_indices(prefix).map(|(at, _)| at).filter(|&at| !text[..at].ends_with(is_name));
        let check = starts.into_iter().find_map(|at| {
            let (suffix, pattern) = text[at + prefix.len()..].split_once(':')?;
            let rule = match suffix {
                "" | "-LABEL" => Rule::Anywhere,
                "-NEXT" => Rule::Next,
                "-SAME" => Rule::Same,
                "-EMPTY" => Rule::Empty,
                "-NOT" => Rule::Not,
                "-DAG" => Rule::Dag,
                _ => Rule::Count(suffix.strip_prefix("-COUNT-")?.parse().ok()?),
            };
            Some(Check { rule, pattern: pattern.trim(), text: text[at..].trim_end(), line })
        });
        match check {
            Some(check)
                if check.pattern.is_empty() != (check.rule == Rule::Empty)
                    || check.rule == Rule::Count(0) =>
            {
                return Err(check.failure("is not a valid check"));
            }
            check => found.extend(check),
        }
    }
    if found.is_empty() { Err(format!("the file has no `{prefix}:` line")) } else { Ok(found) }
}

pub fn verify(checks: &[Check<'_>], text: &str) -> Result<(), String> {
    let text = collapse_blanks(&text.replace("\r\n", "\n"));
    let mut matcher = Matcher { text: &text, variables: HashMap::new() };
    let (mut position, mut forbidden) = (0, Vec::new());
    for group in checks.chunk_by(|a, b| a.rule == Rule::Dag && b.rule == Rule::Dag) {
        let matched = match group[0].rule {
            Rule::Not => {
                forbidden.push(&group[0]);
                continue;
            }
            Rule::Dag => matcher.in_any_order(group, position)?,
            _ => matcher.in_order(&group[0], position)?,
        };
        matcher.exclude(&std::mem::take(&mut forbidden), position..matched.start)?;
        position = matched.end;
    }
    matcher.exclude(&forbidden, position..text.len())
}

impl Check<'_> {
    fn failure(&self, what: &str) -> String {
        format!("`{}` on line {} {what}", self.text, self.line)
    }
}

struct Matcher<'a> {
    text: &'a str,
    variables: HashMap<String, String>,
}

impl Matcher<'_> {
    fn in_order(&mut self, check: &Check<'_>, position: usize) -> Result<Range<usize>, String> {
        let text = self.text;
        if check.rule == Rule::Empty {
            let next_line = text[position..].find('\n').map(|end| position + end + 1);
            let empty = next_line.filter(|&start| start == text.len() || text[start..].starts_with('\n'));
            return empty
                .map(|start| start..start)
                .ok_or_else(|| check.failure("finds a line that is not empty"));
        }
        let mut matched = self.require(check, position)?;
        match (check.rule, text[position..matched.start].matches('\n').count()) {
            (Rule::Next, 0 | 2..) => return Err(check.failure("does not match the next line")),
            (Rule::Same, 1..) => return Err(check.failure("does not match the same line")),
            (Rule::Count(count), _) => {
                for _ in 1..count {
                    matched.end = self.require(check, matched.end)?.end;
                }
            }
            _ => {}
        }
        Ok(matched)
    }

    /// Each check takes the first match that overlaps no earlier one.
    fn in_any_order(&mut self, group: &[Check<'_>], position: usize) -> Result<Range<usize>, String> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let mut matched = self.require(check, position)?;
            while let Some(other) =
                taken.iter().find(|other| other.start < matched.end && matched.start < other.end)
            {
                matched = self.require(check, other.end)?;
            }
            taken.push(matched);
        }
        Ok(taken
            .into_iter()
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .expect("a group has a check"))
    }

    fn exclude(&mut self, checks: &[&Check<'_>], range: Range<usize>) -> Result<(), String> {
        checks.iter().try_for_each(|check| match self.search(check, range.clone())? {
            Some(_) => Err(check.failure("matches, and must not")),
            None => Ok(()),
        })
    }

    fn require(&mut self, check: &Check<'_>, position: usize) -> Result<Range<usize>, String> {
        self.search(check, position..self.text.len())?.ok_or_else(|| check.failure("does not match"))
    }

    fn search(&mut self, check: &Check<'_>, range: Range<usize>) -> Result<Option<Range<usize>>, String> {
        let (pattern, text) = (collapse_blanks(check.pattern), &self.text[range.clone()]);
        if !pattern.contains("{{") && !pattern.contains("[[") {
            return Ok(text.find(&pattern).map(|at| range.start + at..range.start + at + pattern.len()));
        }
        let invalid = |reason: String| check.failure(&format!("is not a valid check: {reason}"));
        let regex = RegexBuilder::new(&self.translate(&pattern).map_err(invalid)?).multi_line(true).build();
        let regex = regex.map_err(|error| invalid(error.to_string()))?;
        let Some(captures) = regex.captures(text) else { return Ok(None) };
        for name in regex.capture_names().flatten() {
            self.variables.insert(name.into(), captures.name(name).map_or("", |found| found.as_str()).into());
        }
        Ok(captures.get(0).map(|whole| range.start + whole.start()..range.start + whole.end()))
    }

    fn translate(&self, mut pattern: &str) -> Result<String, String> {
        let mut regex = String::new();
        while let Some(start) = ["{{", "[["].iter().filter_map(|open| pattern.find(open)).min() {
            let (plain, rest) = pattern.split_at(start);
            regex += &regex::escape(plain);
            let close = if rest.starts_with('{') { '}' } else { ']' };
            let end =
                rest.find(&format!("{close}{close}")).ok_or(format!("`{}` is not closed", &rest[..2]))?;
            // The last two of a run close it, as in `[[X:[0-9]]]` and `{{a{2}}}`.
            let inner = |extra: usize| &rest[2..end + extra];
            let is_open = |text: &str| text.matches(&rest[..1]).count() > text.matches(close).count();
            let extra = usize::from(rest[end + 2..].starts_with(close) && is_open(inner(0)));
            regex += &match (close, inner(extra).split_once(':')) {
                ('}', _) => format!("(?:{})", inner(extra)),
                _ if inner(extra).starts_with(['#', '@']) => {
                    return Err("numeric expressions are not supported".into());
                }
                (_, Some((name, definition))) => format!("(?<{name}>{definition})"),
                (_, None) if regex.contains(&format!("(?<{}>", inner(extra))) => {
                    return Err("a variable cannot be used on the line that defines it".into());
                }
                (_, None) => regex::escape(
                    self.variables.get(inner(extra)).ok_or(format!("`{}` is not defined", inner(extra)))?,
                ),
            };
            pattern = &rest[end + extra + 2..];
        }
        Ok(regex + &regex::escape(pattern))
    }
}

fn collapse_blanks(text: &str) -> String {
    let mut letters: Vec<char> =
        text.chars().map(|letter| if letter == '\t' { ' ' } else { letter }).collect();
    letters.dedup_by(|a, b| *a == ' ' && *b == ' ');
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    fn passes(checks: &str, text: &str) -> bool {
        super::checks(checks, "C").and_then(|checks| super::verify(&checks, text)).is_ok()
    }

    #[test]
    fn each_rule_accepts_and_rejects() {
        let cases = [
            ("C: a  b\nC: c", "a\tb c", "c a b"),
            ("C: a\nC-NEXT: b", "a\nb", "a\n\nb"),
            ("C: a\nC-NEXT: b", "a\nb", "a b"),
            ("C: a\nC-SAME: b", "a b", "a\nb"),
            ("C: a\nC-EMPTY:\nC-NEXT: b", "a\n\nb", "a\nb"),
            ("C: a\nC-NOT: x\nC: b", "x a b x", "a x b"),
            ("C: a\nC-NOT: x", "x a", "a x"),
            ("C-DAG: a\nC-DAG: b\nC: c", "b a c", "b c a"),
            ("C-DAG: a\nC-DAG: a", "a a", "a"),
            ("C-COUNT-3: a", "a\na\na", "a\na"),
            ("C: {{^[0-9]{2}}}.", "x\n12.", "x12.\n12x"),
            ("C: [[N:[0-9]]] is\nC: [[N]]!", "3 is 3!", "3 is 4!"),
            ("XC: z\nC-X: z\n// C: a", "a", "z"),
        ];
        for (checks, good, bad) in cases {
            assert!(passes(checks, good), "{checks:?} on {good:?}");
            assert!(!passes(checks, bad), "{checks:?} on {bad:?}");
        }
    }

    #[test]
    fn what_cannot_be_checked_never_passes() {
        for checks in ["nothing", "C:", "C: [[#N]]", "C: [[N]]", "C: {{(}}", "C: {{a", "C-COUNT-0: a"] {
            assert!(!passes(checks, "a 1 ( {{a"), "{checks:?}");
        }
    }
}
