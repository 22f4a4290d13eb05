//! What a kernel does with its tensors and its groups, found once everything is inlined.

use rustc_hash::FxHashMap;
use slang_compiler::Diagnostic;
use slang_compiler::ir::tensor::{MAX_RANK, view};
use slang_compiler::ir::{
    Function, Id, KernelId, Op, Partition, Place, Root, Scalar, Space, Step, SystemValue, TypeId, ValueId,
    walk,
};
use slang_passes::rewrite::for_each_write;
use slang_passes::{Inline, Lowered, Options, find_bounded_indices, lower_kernels};

use crate::signature::{Role, Signature};

pub struct Usage {
    /// Its threads can tell how they are grouped.
    pub sees_groups: bool,
    /// It is right only for some sizes of a group, and does not say which.
    pub assumes_group_size: bool,
    /// The axes along which its threads can tell their position.
    pub axes: Axes,
    /// One for each resource.
    pub resources: Vec<Access>,
}

/// A bit for each axis of the grid.
pub type Axes = u8;
const ALL: Axes = 0b111;

#[derive(Clone, Default)]
pub struct Access {
    pub is_read: bool,
    pub is_written: bool,
    /// The most indices that name an element.
    pub indices: usize,
    /// It calls `dims()`, and so may suit any rank.
    pub asks_rank: bool,
    /// For each dimension, the axes that some index is computed from.
    pub follows: [Axes; MAX_RANK],
    /// For each dimension, the axis whose id every access has as that index. `None` before the first access.
    own: Option<[Axes; MAX_RANK]>,
}

impl Access {
    /// Threads that differ along one of these axes never name the same element.
    pub fn separating_axes(&self) -> Axes {
        self.own.into_iter().flatten().fold(0, |all, axis| all | axis)
    }
}

impl Usage {
    pub fn of(partition: Partition, signature: &Signature) -> Result<Self, Diagnostic> {
        let options = Options {
            inline: Inline::Everything,
            guard_bounds: false,
            has_log: true,
            default_group_size: [1; 3],
        };
        let Lowered { module, kernels } = lower_kernels(partition, options)?;
        let (function, lowered) =
            (&module.functions[module.kernels[KernelId::from_index(0)].function], &kernels[0]);
        let uses = lowered.info.buffers.iter().take(signature.resources.len());
        let mut resources: Vec<_> = uses
            .map(|used| Access { is_read: used.read, is_written: used.written, ..Access::default() })
            .collect();
        let tensors =
            signature.resources.iter().enumerate().filter(|(_, resource)| resource.role != Role::Buffer);
        let fields = tensors.flat_map(|(number, resource)| {
            [view::ELEMENTS, view::SIZES, view::RANK]
                .map(|field| (Root::Global(lowered.slots[resource.slot + field as usize]), (number, field)))
        });
        let fields: FxHashMap<_, _> = fields.collect();

        let (bounded, ids) = (find_bounded_indices(function), ThreadIds::of(function));
        let (mut dimensions, mut system, mut cooperates, mut shares) =
            (FxHashMap::default(), Vec::new(), false, false);
        walk(&function.body, &mut |inst| {
            match inst.op {
                Op::System(value) => system.push(value),
                Op::Barrier(_) | Op::Wave(..) => cooperates = true,
                _ => {}
            }
            inst.op.for_each_place(|place| {
                shares |=
                    matches!(place.root, Root::Global(id) if module.globals[id].space == Space::Workgroup);
                let Some(&(number, field)) = fields.get(&place.root) else { return };
                let (access, index) = (&mut resources[number], first_index(place));
                match (field, index) {
                    (view::RANK, _) => access.asks_rank = true,
                    (view::SIZES, Some(index)) => dimensions
                        .extend(inst.result.zip(function.literal(index).map(|it| it.bits() as usize))),
                    (view::ELEMENTS, Some(index)) => {
                        let mut own = [0; MAX_RANK];
                        let limits = bounded.get(&index).map_or(&[][..], |bounded| &bounded.limits);
                        for (index, size) in limits.iter().map(|[index, size]| (index.index(), size)) {
                            let Some(&dimension @ ..MAX_RANK) = dimensions.get(size) else { continue };
                            access.indices = access.indices.max(dimension + 1);
                            access.follows[dimension] |= ids.follows[index];
                            own[dimension] = ids.equals[index];
                        }
                        // A pointer may go on to any element.
                        let known = if matches!(inst.op, Op::AddressOf(_)) {
                            [0; MAX_RANK]
                        } else {
                            access.own.unwrap_or(own)
                        };
                        access.own = Some(std::array::from_fn(|dimension| known[dimension] & own[dimension]));
                    }
                    _ => {}
                }
            });
        });
        let numbers_by_group = system.iter().any(|value| {
            matches!(value, SystemValue::GroupId | SystemValue::GroupThreadId | SystemValue::GroupIndex)
        });
        let sees_groups =
            shares || cooperates || system.iter().any(|&value| value != SystemValue::DispatchThreadId);
        Ok(Self {
            sees_groups,
            axes: if sees_groups { ALL } else { ids.read },
            assumes_group_size: shares || numbers_by_group && !system.contains(&SystemValue::GroupSize),
            resources,
        })
    }
}

fn first_index(place: &Place) -> Option<ValueId> {
    if let Some(&Step::Index(index)) = place.path.first() { Some(index) } else { None }
}

/// For each value: the axes whose ids it is computed from, and the one whose id it is.
struct ThreadIds {
    follows: Vec<Axes>,
    equals: Vec<Axes>,
    /// The axes whose ids may be used at all.
    read: Axes,
}

impl ThreadIds {
    fn of(function: &Function) -> Self {
        let (mut follows, mut equals) = (vec![0; function.values.len()], vec![0; function.values.len()]);
        let (mut locals, mut writes) = (vec![(0, 0); function.locals.len()], vec![0; function.locals.len()]);
        walk(&function.body, &mut |inst| {
            for_each_write(&inst.op, |place| {
                if let Root::Local(local) = place.root {
                    writes[local.index()] += 1;
                }
            })
        });
        let is_word = |value| {
            let types =
                [Scalar::U32, Scalar::I32].map(|scalar| [1, 3].map(|lanes| TypeId::vector(scalar, lanes)));
            types.as_flattened().contains(&function.type_of(value))
        };
        let (mut has_branched, mut read) = (false, 0);
        walk(&function.body, &mut |inst| {
            let mut sources = 0;
            inst.op.for_each_operand(|operand| sources |= follows[operand.index()]);
            has_branched |=
                inst.op.is_exit() || matches!(inst.op, Op::If { .. } | Op::Loop { .. } | Op::Switch { .. });
            inst.op.for_each_operand(|operand| match inst.op {
                _ if equals[operand.index()] != ALL => {}
                Op::Extract(_, axis) => read |= 1 << axis,
                _ => read = ALL,
            });
            let (sources, same) = match &inst.op {
                Op::System(SystemValue::DispatchThreadId) => (ALL, ALL),
                Op::Extract(whole, axis) if equals[whole.index()] == ALL => (1 << axis, 1 << axis),
                Op::Convert(original) if inst.result.is_some_and(is_word) => {
                    (sources, equals[original.index()])
                }
                // A backward pass keeps the id in a local, which is surely set if nothing can skip its one store.
                Op::Store(Place { root: Root::Local(local), path }, value) => {
                    let is_sure = !has_branched && path.is_empty() && writes[local.index()] == 1;
                    let (known, same) = &mut locals[local.index()];
                    return (*known, *same) =
                        (*known | sources, if is_sure { equals[value.index()] } else { 0 });
                }
                Op::Load(Place { root: Root::Local(local), path }) => {
                    let (known, same) = locals[local.index()];
                    (known, if path.is_empty() { same } else { 0 })
                }
                _ => (sources, 0),
            };
            if let Some(result) = inst.result {
                (follows[result.index()], equals[result.index()]) = (sources, same);
            }
        });
        Self { follows, equals, read }
    }
}
