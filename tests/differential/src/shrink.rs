//! Makes a failing program smaller, and keeps it well-typed and free of races.
//!
//! The generator marks each part that can be left out, and says what may stand in its place.

use std::ops::Range;

use crate::{Failure, Outcome, Program};

const OPEN: char = '\u{1}';
const MIDDLE: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// How many smaller programs are tried at once.
const TRIALS: usize = 8;

/// `text`, for which `simplest` may stand. The latter has no marks.
pub(crate) fn optional(simplest: &str, text: &str) -> String {
    format!("{OPEN}{simplest}{MIDDLE}{text}{CLOSE}")
}

/// The text as the compiler gets it, indented by its braces.
pub(crate) fn unmarked(text: &str) -> String {
    let parts = text.split(OPEN).map(|part| part.split_once(MIDDLE).map_or(part, |(_, text)| text));
    let (plain, mut depth) = (parts.collect::<String>().replace(CLOSE, ""), 0);
    let indent = |line: &str| {
        let own = depth - usize::from(line.starts_with('}'));
        depth = depth + line.matches('{').count() - line.matches('}').count();
        format!("{}{line}\n", "    ".repeat(own))
    };
    plain.lines().map(str::trim).filter(|line| !line.is_empty()).map(indent).collect()
}

/// The marked parts that lie in no other, with their marks.
fn outermost(text: &str) -> Vec<Range<usize>> {
    let (mut parts, mut starts) = (Vec::new(), Vec::new());
    for (at, mark) in text.match_indices([OPEN, CLOSE]) {
        match mark.starts_with(OPEN) {
            true => starts.push(at),
            false => parts.extend(starts.pop().filter(|_| starts.is_empty()).map(|start| start..at + 1)),
        }
    }
    parts
}

/// Takes the marks off `parts`, which are in order. Those that `is_dropped` picks give way to their simplest form.
fn settle(program: &Program, parts: &[Range<usize>], is_dropped: impl Fn(usize) -> bool) -> Program {
    let mut settled = program.clone();
    for (index, part) in parts.iter().enumerate().rev() {
        let inner = &program.declarations[part.start + 1..part.end - 1];
        let (simplest, text) = inner.split_once(MIDDLE).expect("a part has both");
        settled.declarations.replace_range(part.clone(), if is_dropped(index) { simplest } else { text });
    }
    settled
}

/// `failures` gives those of some programs that fail, in their order.
pub fn shrink(mut best: Failure, failures: impl Fn(&[Program]) -> Outcome<Vec<Failure>>) -> Outcome<Failure> {
    for index in (0..best.program.launches.len()).rev() {
        let mut fewer = best.program.clone();
        fewer.launches.remove(index);
        best = failures(&[fewer])?.pop().unwrap_or(best);
    }
    loop {
        // Large parts go first, since they take their own parts with them.
        let mut parts = outermost(&best.program.declarations);
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        parts.truncate(TRIALS);
        parts.sort_by_key(|part| part.start);
        if parts.is_empty() {
            return Ok(best);
        }
        let trials: Vec<_> =
            (0..parts.len()).map(|own| settle(&best.program, &parts, |index| index == own)).collect();
        let failed = failures(&trials)?;
        let is_needless =
            |index: usize| failed.iter().any(|it| it.program.declarations == trials[index].declarations);
        let all = settle(&best.program, &parts, is_needless);
        let first = (0..parts.len()).find(|&index| is_needless(index));
        let together = if failed.len() > 1 { failures(&[all])?.pop() } else { None };
        match (together, first, failed.into_iter().next()) {
            (Some(smaller), ..) => best = smaller,
            // The parts that were needless alone are not so together. The others keep their marks.
            (None, Some(first), Some(smaller)) => {
                best = Failure { program: settle(&best.program, &parts[first..=first], |_| true), ..smaller }
            }
            _ => best.program = settle(&best.program, &parts, |_| false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::test_file;
    use crate::{generate, oracle};

    #[test]
    fn a_program_shrinks_to_the_part_that_fails_and_stays_valid() {
        let failures = |programs: &[Program]| -> Outcome<Vec<Failure>> {
            let failing = programs.iter().filter(|program| program.declarations().contains("WavePrefixSum"));
            let file = |program| test_file(&[(program, 0)]);
            Ok(failing
                .map(|it| Failure { program: it.clone(), file: file(it), message: String::new() })
                .collect())
        };
        let programs: Vec<_> = (0..40).map(generate).collect();
        let original = failures(&programs).unwrap().into_iter().max_by_key(|it| it.file.len()).unwrap();
        let statements =
            |failure: &Failure| failure.file.matches("v0").count() + failure.file.matches("v1").count();
        let (before, small) = (statements(&original), shrink(original, failures).unwrap());
        assert_eq!(small.file.matches("Wave").count(), 1, "{}", small.file);
        assert!(statements(&small) < before && small.program.launches.is_empty(), "{}", small.file);
        oracle::digest(&small.program, 32).unwrap();
    }
}
