//! Which threads have touched each part of some memory.

use crate::interpret::Outcome;

const PAGE: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    /// The number of its group times the size of a group, plus its index in that group.
    pub thread: u32,
    /// How many barriers and fences its group had passed.
    pub clock: u32,
    /// Where in the program it was made, counted from 1. Zero means that there was no access.
    pub site: u32,
}

/// One access for each part. Only the pages that are used take room.
#[derive(Default)]
pub(super) struct Plane(Vec<Vec<Access>>);

impl Plane {
    pub fn get(&self, part: usize) -> Option<Access> {
        self.0.get(part / PAGE)?.get(part % PAGE).copied().filter(|access| access.site != 0)
    }

    pub fn set(&mut self, part: usize, access: Access) -> Outcome {
        if self.0.len() <= part / PAGE {
            self.0.resize_with(part / PAGE + 1, Vec::new);
        }
        let page = &mut self.0[part / PAGE];
        if page.is_empty() {
            page.try_reserve_exact(PAGE).map_err(|_| "there is no memory left to record accesses in")?;
            page.resize(PAGE, Access::default());
        }
        page[part % PAGE] = access;
        Ok(())
    }
}

/// Any number of threads may read, or update atomically, at once. Two of them are enough to remember:
/// whichever thread comes next differs from one.
#[derive(Default)]
pub(super) struct Shadow {
    pub write: Plane,
    pub reads: [Plane; 2],
    pub atomics: [Plane; 2],
}
