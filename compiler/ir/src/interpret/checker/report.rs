//! Puts what the checker finds into the user's words.

use super::shadow::Access;
use super::{BUFFERS, Checker, GROUPSHARED, Region};
use crate::interpret::kernel::Grid;
use crate::interpret::memory::Touch;
use crate::interpret::{Call, Outcome};
use crate::layout::Rules;
use crate::{Slot, SlotKind, Type};

/// What ended a kernel early.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Finding {
    /// The headline of the report.
    pub message: String,
    /// The thread that was running comes first.
    pub witnesses: Vec<Witness>,
    /// A way to mend it, if one is known.
    pub help: Option<&'static str>,
    /// The number of the [`crate::Failure`], if the kernel itself says that it has failed.
    pub failure: Option<u32>,
}

/// One thread's part in a [`Finding`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Witness {
    /// In the whole grid.
    pub thread: [u32; 3],
    /// The id of the thread's group.
    pub group: [u32; 3],
    /// What it did, such as `reads it`.
    pub action: &'static str,
    /// The innermost first. There are none if the thread has ended.
    pub calls: Vec<Call>,
}

impl Checker<'_> {
    pub(super) fn report_race(
        &mut self,
        region: Region,
        part: usize,
        (access, touch): (Access, Touch),
        (other, action): (Access, &'static str),
    ) -> Outcome {
        let kind = if matches!(region, Region::Shared(_)) { GROUPSHARED } else { BUFFERS };
        self.fail(Finding {
            message: format!("data race on {}", self.describe(region, part)),
            witnesses: vec![self.witness(access, present(touch)), self.witness(other, action)],
            help: Some(self.remedy(other, kind)),
            failure: None,
        })
    }

    pub(super) fn report_unset(
        &mut self,
        region: Region,
        part: usize,
        (access, touch): (Access, Touch),
    ) -> Outcome {
        let place = self.describe(region, part);
        let help = "write it first, and put `GroupMemoryBarrierWithGroupSync()` before other threads read it";
        self.fail(Finding {
            message: format!("read of uninitialized groupshared memory at {place}"),
            witnesses: vec![self.witness(access, present(touch))],
            help: Some(help),
            failure: None,
        })
    }

    fn fail(&mut self, finding: Finding) -> Outcome {
        Err(self.finding.insert(finding).message.clone())
    }

    fn witness(&self, access: Access, action: &'static str) -> Witness {
        let site = |number: u32| self.sites.get_index(number.checked_sub(1)? as usize);
        let sites = std::iter::successors(site(access.site), |&&(caller, _)| site(caller));
        let threads = self.grid.group_threads();
        let group = Grid::position(self.grid.groups, access.thread / threads);
        let thread =
            self.grid.thread_id(group, Grid::position(self.grid.group_size, access.thread % threads));
        Witness { thread, group, action, calls: sites.map(|&(_, call)| call).collect() }
    }

    fn remedy(&self, other: Access, kind: usize) -> &'static str {
        match kind {
            GROUPSHARED => "put `GroupMemoryBarrierWithGroupSync()` between the two, or make both atomic",
            _ if other.thread < self.first_thread => {
                "no barrier orders two groups: make both atomic, or use two launches or two buffers"
            }
            _ if other.clock < self.order[GROUPSHARED].synced => {
                "the barrier between the two orders only groupshared memory: use `AllMemoryBarrierWithGroupSync()`"
            }
            _ => {
                "make both atomic, use two buffers, or put `AllMemoryBarrierWithGroupSync()` between the two"
            }
        }
    }

    fn describe(&self, region: Region, part: usize) -> String {
        let (types, mut offset) = (&self.module.types, part * self.part_size);
        let (mut text, mut layout) = match region {
            Region::Shared(id) => {
                let global = &self.module.globals[id];
                (global.name.clone(), self.module.layout_of(global.ty, Rules::C))
            }
            Region::Buffer(position) => {
                let Some((Slot { name, ty: declared, kind: SlotKind::Buffer { ty, .. }, .. }, _)) =
                    self.slot(position)
                else {
                    return format!("byte {offset} of a buffer that a pointer names");
                };
                if matches!(types[*declared], Type::Texture(_)) {
                    return format!("a texel of `{name}`");
                } else if ty.is_raw {
                    return format!("byte {offset} of `{name}`");
                }
                let layout = self.module.layout_of(ty.element, ty.rules);
                let stride = layout.extent(types).stride() as usize;
                let element = format!("{name}[{}]", offset / stride);
                offset %= stride;
                (element, layout)
            }
        };
        loop {
            let (start, inner) = match &types[layout.ty] {
                Type::Array(..) => {
                    let (stride, element) = layout.elements(types);
                    text += &format!("[{}]", offset as u32 / stride);
                    (offset as u32 / stride * stride, element)
                }
                Type::Struct(record) => {
                    let fields = layout.fields(types).zip(&record.fields);
                    let Some((found, field)) =
                        fields.filter(|((start, _), _)| *start as usize <= offset).last()
                    else {
                        break;
                    };
                    text += &format!(".{}", field.name);
                    found
                }
                _ => break,
            };
            (offset, layout) = (offset - start as usize, inner);
        }
        format!("`{text}`")
    }
}

fn present(touch: Touch) -> &'static str {
    match touch {
        Touch::Read => "reads it",
        Touch::Write => "writes it",
        Touch::Atomic(_) => "updates it atomically",
    }
}
