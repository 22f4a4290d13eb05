//! Identifiers that differ from each other.

use rustc_hash::FxHashMap;

/// The names that are taken in one scope of printed code.
#[derive(Clone, Default)]
pub struct UniqueNames {
    /// Each taken name, with the last suffix that was tried for it.
    taken: FxHashMap<String, u32>,
}

impl UniqueNames {
    /// A scope in which only `reserved` is taken, such as a language's keywords.
    pub fn new(reserved: &[&str]) -> Self {
        Self { taken: reserved.iter().map(|&name| (name.to_owned(), 1)).collect() }
    }

    /// The same as [`UniqueNames::take`], for a name that must not hide one of `outer` either.
    pub fn take_apart_from(&mut self, base: &str, separator: &str, outer: &Self) -> String {
        loop {
            let name = self.take(base, separator);
            if !outer.taken.contains_key(&name) {
                return name;
            }
        }
    }

    /// Takes `base` or, if that is taken, `base` with `separator` and a number after it.
    pub fn take(&mut self, base: &str, separator: &str) -> String {
        let mut name = base.to_owned();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.get_mut(base).expect("the base was the first name to be tried");
            *suffix += 1;
            name = format!("{}{separator}{suffix}", base.trim_end_matches('_'));
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}
