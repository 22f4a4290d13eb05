//! Slices of the host's copy, which the application uses in place.
//!
//! Rust's borrows keep most other uses away from a slice. But Slang's variables and shader parameters may
//! name the buffer too, so whatever would conflict with it is an error.

use bytemuck::Pod;

use super::memory::ALIGN;
use super::{Buffer, RawBuffer};
use crate::{Error, ErrorKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
}

/// The slices of one buffer that are in use.
#[derive(Default)]
pub(super) struct Loans {
    count: usize,
    is_mutable: bool,
}

impl Loans {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn allow(&self, wanted: Use) -> bool {
        self.is_empty() || wanted == Use::Read && !self.is_mutable
    }

    pub fn check(&self, wanted: Use) -> Result<(), Error> {
        let method = if self.is_mutable { "edit" } else { "view" };
        let conflict = || Error::new(ErrorKind::Range, format!("the buffer is in use by `Buffer::{method}`"));
        self.allow(wanted).then_some(()).ok_or_else(conflict)
    }

    pub fn add(&mut self, purpose: Use) {
        (self.count, self.is_mutable) = (self.count + 1, purpose == Use::Write);
    }
}

impl<T: Pod> Buffer<T> {
    /// Calls `look` with all the elements, as the launches so far leave them. On `cpu` nothing is copied.
    pub fn view<R>(&self, look: impl FnOnce(&[T]) -> R) -> Result<R, Error> {
        // SAFETY: The elements are current, and nothing writes them during the loan.
        self.lend(Use::Read, |elements| look(unsafe { &*elements }))
    }

    /// Calls `change` with all the elements, which later launches see. On `cpu` nothing is copied.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut [T]) -> R) -> Result<R, Error> {
        // SAFETY: The elements are current, and nothing else uses them during the loan.
        self.lend(Use::Write, |elements| change(unsafe { &mut *elements }))
    }

    fn lend<R>(&self, purpose: Use, work: impl FnOnce(*mut [T]) -> R) -> Result<R, Error> {
        const { assert!(align_of::<T>() <= ALIGN) };
        self.raw.access(purpose, |copies| copies.lend(purpose))?;
        let loan = Loan(&self.raw);
        let result =
            work(std::ptr::slice_from_raw_parts_mut(self.raw.host_memory().as_ptr().cast(), self.len()));
        drop(loan);
        self.raw.settle().map(|()| result)
    }
}

/// It ends the loan after a panic too.
struct Loan<'a>(&'a RawBuffer);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.update(|copies| copies.loans.count -= 1);
    }
}
