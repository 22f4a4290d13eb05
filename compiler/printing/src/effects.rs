//! What each function can do, which decides its printed signature.

use rustc_hash::FxHashSet;
use slang_ir::{
    Arena, Arg, FuncId, Function, GlobalId, HostOp, KernelId, Module, Op, Passing, Place, Root, Space, Step,
    Type, ValueId, walk,
};
use slang_passes::rewrite::size;

use crate::native;
use crate::prepare::Prepared;

/// An export checks that there is room for more than this.
const LARGE_FRAME_BYTES: u64 = 64 << 10;

/// What one function may do, itself or through its callees.
#[derive(Clone, PartialEq, Default)]
pub struct FunctionEffects {
    /// It may end in a fault.
    pub faults: bool,
    /// It reaches a pointer, here or in a kernel, so Rust callers must vouch for it.
    pub is_unsafe: bool,
    /// It reaches a global of which each thread has its own.
    pub uses_globals: bool,
    /// It reaches a function that the application supplies.
    pub uses_application: bool,
    /// It reaches recursion.
    pub checks_stack: bool,
    /// Callers check for room on the stack. Every cycle of calls holds such a function.
    guarded: bool,
    /// An estimate of the stack that it takes, up to the next guarded call.
    stack_bytes: u64,
    /// For each parameter, whether it is a reference that may be written.
    pub writes: Vec<bool>,
}

impl FunctionEffects {
    /// Whether a call may change a variable, so that the values which are held back must be computed first.
    pub fn may_write(&self) -> bool {
        self.uses_globals || self.is_unsafe || self.writes.contains(&true)
    }

    /// The stack that a caller must find free, if it has to check.
    pub fn reserve(&self) -> Option<u32> {
        self.guarded.then(|| self.stack_bytes.try_into().unwrap_or(u32::MAX))
    }

    /// Such a function is never inlined: its frame must not be taken before its caller has checked for room.
    pub fn has_large_frame(&self) -> bool {
        self.stack_bytes > LARGE_FRAME_BYTES
    }
}

/// The effects of all the code of a module.
pub struct Effects {
    /// By the ids of the module's functions.
    pub functions: Arena<FuncId, FunctionEffects>,
    /// The globals of which each thread has its own. The others are constants.
    pub per_thread: FxHashSet<GlobalId>,
    /// Whether the code takes any address.
    pub takes_addresses: bool,
    unsafe_kernels: Arena<KernelId, bool>,
}

impl Effects {
    /// For host code, in which a launch of a kernel that uses pointers is unsafe.
    pub fn of_host(host: &Prepared) -> Self {
        Self::new(&host.module, host.kernels.values().map(|kernel| kernel.uses_pointers).collect())
    }

    /// For a module of kernels, which launches nothing.
    pub fn of_kernels(module: &Module) -> Self {
        Self::new(module, Arena::default())
    }

    fn new(module: &Module, unsafe_kernels: Arena<KernelId, bool>) -> Self {
        let blank = |function: &Function| FunctionEffects {
            writes: vec![false; function.params.len()],
            ..Default::default()
        };
        let varies = |&id: &GlobalId| {
            let global = &module.globals[id];
            matches!(global.space, Space::Parameter(_)) || !module.types.is_plain_data(global.ty)
        };
        let mut effects = Self {
            functions: module.functions.values().map(blank).collect(),
            per_thread: module.globals.ids().filter(varies).collect(),
            takes_addresses: false,
            unsafe_kernels,
        };
        let (mut order, mut seen, mut open) = Default::default();
        for id in module.functions.ids() {
            effects.order_callees_first(module, id, &mut order, &mut seen, &mut open);
        }
        // Every fact only ever turns on, so this ends.
        loop {
            let mut changed = false;
            for &id in &order {
                changed |= effects.update(module, id);
            }
            if !changed {
                return effects;
            }
        }
    }

    /// The stack that a way into host code must find free before it calls `id`, if that needs a check.
    pub fn entry_reserve(&self, module: &Module, id: FuncId) -> Option<u32> {
        let effects = &self.functions[id];
        // The thread's globals pass over the stack when they are first made.
        let globals = self.per_thread.iter().filter(|_| effects.uses_globals);
        let needed = effects.stack_bytes
            + globals.map(|&id| 2 * stack_bytes(module, module.globals[id].ty)).sum::<u64>();
        (effects.checks_stack || needed > LARGE_FRAME_BYTES).then(|| needed.try_into().unwrap_or(u32::MAX))
    }

    /// Whether a place is a global that a call of `callee` also reaches in another way. It is then
    /// copied in and out.
    pub fn is_shared(&self, place: &Place, callee: FuncId, args: &[Arg]) -> bool {
        let same_root = |arg: &&Arg| matches!(arg, Arg::Reference(other) if other.root == place.root);
        matches!(place.root, Root::Global(global) if self.per_thread.contains(&global))
            && (self.functions[callee].uses_globals || args.iter().filter(same_root).count() > 1)
    }

    /// Calls `visit` on each root that `op` itself may write.
    pub fn for_each_written(&self, op: &Op, mut visit: impl FnMut(Root)) {
        match op {
            Op::Store(place, _) | Op::Atomic { place, .. } | Op::AddressOf(place) => visit(place.root),
            Op::Call { callee, args } => {
                for (arg, &written) in args.iter().zip(&self.functions[*callee].writes) {
                    if let (Arg::Reference(place), true) = (arg, written) {
                        visit(place.root);
                    }
                }
            }
            _ => {}
        }
    }

    fn order_callees_first(
        &mut self,
        module: &Module,
        id: FuncId,
        order: &mut Vec<FuncId>,
        seen: &mut FxHashSet<FuncId>,
        open: &mut FxHashSet<FuncId>,
    ) {
        self.functions[id].guarded |= open.contains(&id);
        if seen.insert(id) {
            open.insert(id);
            walk(&module.functions[id].body, &mut |inst| {
                if let Op::Call { callee, .. } = inst.op {
                    self.order_callees_first(module, callee, order, seen, open);
                }
            });
            open.remove(&id);
            order.push(id);
        }
    }

    /// Recomputes one function from its callees, and says whether anything changed.
    fn update(&mut self, module: &Module, id: FuncId) -> bool {
        let function = &module.functions[id];
        let mut found = self.functions[id].clone();
        if function.external {
            found.uses_application = module.boundary.supplies(function);
            // Foreign code may fail, write through any reference, and call back.
            (found.faults, found.uses_globals) = (true, !self.per_thread.is_empty());
            found.writes = function.params.iter().map(|param| param.passing == Passing::Reference).collect();
        }
        let mut written_globals = Vec::new();
        let mut deepest_call = 0;
        walk(&function.body, &mut |inst| {
            self.for_each_written(&inst.op, |root| match root {
                Root::Param(position) => found.writes[position as usize] = true,
                Root::Global(global) => written_globals.push(global),
                Root::Local(_) | Root::Buffer(_) | Root::Address(..) | Root::Item { .. } => {}
            });
            inst.op.for_each_place(|place| {
                found.faults |= can_fault(module, function, place);
                found.uses_globals |=
                    matches!(place.root, Root::Global(global) if self.per_thread.contains(&global));
            });
            found.is_unsafe |= inst.op.uses_pointer()
                || matches!(inst.op, Op::Launch { kernel, .. } if self.unsafe_kernels[kernel]);
            match inst.op {
                Op::AddressOf(_) => self.takes_addresses = true,
                Op::Call { callee, .. } => {
                    let callee = &self.functions[callee];
                    found.is_unsafe |= callee.is_unsafe;
                    found.faults |= callee.faults || callee.guarded;
                    found.uses_globals |= callee.uses_globals;
                    found.uses_application |= callee.uses_application;
                    found.checks_stack |= callee.checks_stack || callee.guarded;
                    deepest_call = deepest_call.max(if callee.guarded { 0 } else { callee.stack_bytes });
                }
                Op::Host(operation, _) => found.faults |= host_op_faults(operation),
                Op::Print(..) | Op::Fail(_) | Op::Launch { .. } | Op::OnFault { .. } => found.faults = true,
                _ => {}
            }
        });
        found.stack_bytes = frame_bytes(module, function) + deepest_call;
        let known_globals = self.per_thread.len();
        self.per_thread.extend(written_globals);
        let changed = found != self.functions[id] || self.per_thread.len() != known_globals;
        self.functions[id] = found;
        changed
    }
}

/// Whether a call of the host library can end in a fault.
pub fn host_op_faults(operation: HostOp) -> bool {
    use HostOp::*;
    !matches!(operation, StringEqual | StringLength | ListSame | ArgsCount | ClockSeconds)
}

/// The value of an index that is a constant and less than `length`, and so needs no check.
pub fn known_index(function: &Function, index: ValueId, length: u32) -> Option<u32> {
    function.literal(index).map(|literal| literal.bits() as u32).filter(|&known| known < length)
}

fn can_fault(module: &Module, function: &Function, place: &Place) -> bool {
    if matches!(place.root, Root::Address(..) | Root::Item { .. }) {
        return true;
    }
    let mut ty = module.root_type(function, place.root);
    place.path.iter().any(|&step| match step {
        Step::Field(index) => {
            ty = module.types.member(ty, index);
            false
        }
        Step::Index(index) => {
            let length = module.types.member_count(ty).unwrap_or(0);
            ty = module.types.member(ty, 0);
            known_index(function, index, length).is_none()
        }
    })
}

/// Generous, since an unoptimized build gives every temporary its own slot.
fn frame_bytes(module: &Module, function: &Function) -> u64 {
    let mut bytes: u64 = function.locals.values().map(|local| stack_bytes(module, local.ty)).sum();
    let mut largest_load = 0;
    walk(&function.body, &mut |inst| {
        let own = inst.result.map_or(0, |result| stack_bytes(module, function.type_of(result)));
        match inst.op {
            // These are seldom copied.
            Op::Load(_) | Op::Extract(..) => largest_load = largest_load.max(own),
            _ => bytes += own,
        }
    });
    bytes + largest_load + 16 * size(&function.body) as u64
}

/// The size of a type, with room for handles.
fn stack_bytes(module: &Module, ty: slang_ir::TypeId) -> u64 {
    match &module.types[ty] {
        _ if module.types.is_plain_data(ty) => native::size(module, ty).into(),
        &Type::Array(element, length) => stack_bytes(module, element).saturating_mul(length.into()),
        Type::Struct(record) => record.fields.iter().map(|field| stack_bytes(module, field.ty)).sum(),
        _ => 24,
    }
}
