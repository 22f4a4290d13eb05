//! Readings that are tried, and taken back if they do not fit.
//!
//! What is taken back is read again, and the readings inside it with it. So that `a < b && c < d && ...`
//! does not double its cost with each term, a long reading that has failed is not tried again.

use super::Parser;

/// The most tokens that one compilation may read in vain, beyond [`RETRIES_PER_TOKEN`] for each that it has.
const MAX_TAKEN_BACK: usize = 4_000_000;
pub(super) const RETRIES_PER_TOKEN: usize = 4;
/// Trying a shorter one again costs less than remembering it.
const LEAST_REMEMBERED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    Cast,
    Declaration,
    GenericArguments { in_angles: bool },
}

impl Parser<'_, '_> {
    /// Runs `parse`, and takes it back if it fails or gives `None`.
    pub(super) fn attempt<T>(
        &mut self,
        reading: Reading,
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (start, was_lost) = (self.at, self.lost);
        if !self.failed.is_empty() && self.failed.contains(&(start, reading)) {
            return None;
        }
        self.speculating += 1;
        let result = parse(self).filter(|_| !self.lost);
        self.speculating -= 1;
        if result.is_none() {
            if self.at - start >= LEAST_REMEMBERED {
                self.failed.insert((start, reading));
            }
            self.lost = was_lost || self.gave_up;
            self.take_back(start);
        }
        result
    }

    /// Whether `test` passes. It consumes nothing.
    pub(super) fn looks_like(&mut self, reading: Reading, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        let fits = self.attempt(reading, |parser| test(parser).then_some(())).is_some();
        self.take_back(start);
        fits
    }

    fn take_back(&mut self, start: usize) {
        self.shared.taken_back += self.at - start;
        self.at = start;
        if self.shared.taken_back > MAX_TAKEN_BACK + self.shared.allowance {
            self.shared.taken_back = 0;
            self.give_up(format!(
                "telling types from values here takes more than the limit of {MAX_TAKEN_BACK} steps"
            ));
        }
    }
}
