//! What fusion knows about the values of a host function.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::{
    FuncId, Function, HostOp, Inst, Literal, Module, Op, Place, Root, Step, TypeId, ValueId, walk,
};

/// How deep two expressions are compared.
const MAX_DEPTH: u32 = 8;

pub(super) struct HostValues {
    function: Function,
    pure: FxHashMap<ValueId, Op>,
    /// The loads since the last instruction that may have written anything.
    loads: FxHashMap<ValueId, Op>,
    /// The values that are new buffers.
    fresh: FxHashSet<ValueId>,
}

fn makes_buffer(module: &Module, op: &Op) -> bool {
    let is_allocation = |op: &Op| matches!(op, Op::Host(HostOp::BufferCreate | HostOp::BufferLoad, _));
    let Op::Call { callee, .. } = op else { return is_allocation(op) };
    // As `device.buffer(array)` does, which fills the buffer first.
    let callee = &module.functions[*callee];
    let returns = |inst: &Inst| callee.body.last().is_some_and(|last| last.op == Op::Return(inst.result));
    callee.builtin && callee.body.iter().any(|inst| is_allocation(&inst.op) && returns(inst))
}

impl HostValues {
    pub fn new(module: &Module, id: FuncId) -> Self {
        let function = Function { values: module.functions[id].values.clone(), ..Function::default() };
        let (mut pure, mut fresh) = (FxHashMap::default(), FxHashSet::default());
        walk(&module.functions[id].body, &mut |inst| {
            pure.extend(inst.result.filter(|_| inst.op.is_pure()).map(|result| (result, inst.op.clone())));
            fresh.extend(inst.result.filter(|_| makes_buffer(module, &inst.op)));
        });
        Self { function, pure, loads: FxHashMap::default(), fresh }
    }

    pub fn forget_loads(&mut self) {
        self.loads.clear();
    }

    /// Takes in the next instruction, and says whether a launch may move past it.
    pub fn note(&mut self, inst: &Inst) -> bool {
        match (&inst.op, inst.result) {
            (
                Op::Load(Place { root: Root::Local(_) | Root::Param(_) | Root::Global(_), path }),
                Some(result),
            ) if path.iter().all(|step| matches!(step, Step::Field(_))) => {
                self.loads.insert(result, inst.op.clone());
                true
            }
            (op, _) if op.is_pure() => true,
            _ => {
                self.forget_loads();
                false
            }
        }
    }

    pub fn number(&self, value: ValueId) -> Option<u64> {
        self.function.literal(value).map(Literal::bits)
    }

    pub fn components(&self, vector: ValueId) -> Option<[ValueId; 3]> {
        let Op::Construct(members) = self.pure.get(&vector)? else { return None };
        members[..].try_into().ok()
    }

    pub fn are_same(&self, a: ValueId, b: ValueId) -> bool {
        self.are_same_within(self.without_sign(a), self.without_sign(b), MAX_DEPTH)
    }

    /// Whether two buffers are sure to be different ones.
    pub fn are_apart(&self, a: ValueId, b: ValueId) -> bool {
        a != b && self.fresh.contains(&a) && self.fresh.contains(&b)
    }

    /// The `int` that a `uint` is converted from, which has the same bits.
    fn without_sign(&self, value: ValueId) -> ValueId {
        match self.pure.get(&value) {
            Some(&Op::Convert(from))
                if [from, value].map(|id| self.function.type_of(id)) == [TypeId::I32, TypeId::U32] =>
            {
                from
            }
            _ => value,
        }
    }

    fn are_same_within(&self, a: ValueId, b: ValueId, depth: u32) -> bool {
        if a == b || self.function.literal(a).is_some() {
            return self.function.values[a] == self.function.values[b];
        }
        let definition = |value| self.pure.get(&value).or(self.loads.get(&value));
        let (Some(first), Some(second), 1..) = (definition(a), definition(b), depth) else { return false };
        let mut operands = Vec::new();
        second.for_each_operand(|&operand| operands.push(operand));
        let (mut first, mut operands) = (first.clone(), operands.into_iter());
        first.for_each_operand_mut(|own| {
            *own =
                operands.next().filter(|&other| self.are_same_within(*own, other, depth - 1)).unwrap_or(*own)
        });
        first == *second && self.function.type_of(a) == self.function.type_of(b)
    }
}
