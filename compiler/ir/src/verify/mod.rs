//! Checks that a module keeps the rules in the IR's documentation.
//!
//! - Globals: the initial value fits the type, and an initializer takes and returns nothing.
//! - Kernels: names are unique, group sizes are not zero, and the function takes values, returns
//!   nothing and is not called. `main` has its signature.
//! - Values: each is defined once and used only where it is visible. None is `void`.
//! - Types: operands and results fit their operation, and arguments their parameters.
//! - Places: each step fits its type, and indices are `u32`. Constants and read-only buffers are
//!   not written. Two references of one call do not share a local or parameter.
//! - Labels: each is defined once. `Break` names an enclosing construct and `Continue` a loop.
//! - Exits: each is last in its block, none leaves a `step` or `cleanup`, and control does not
//!   reach the end of a function with a result.
//! - Switches: each case has values, which fit the selector and are in no other case.

#[cfg(test)]
mod tests;
mod typing;

use rustc_hash::FxHashSet;

use crate::{
    Block, Constant, ExportKind, FuncId, Function, Id, Inst, Label, Literal, Module, Op, Passing, Type,
    TypeId, ValueId,
};
pub(crate) use typing::result_type;

/// The first broken rule that was found.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VerifyError {
    /// The name of the function, global, kernel or export.
    pub item: String,
    /// Which rule it breaks.
    pub message: String,
}

impl std::fmt::Display for VerifyError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "invalid IR in `{}`: {}", self.item, self.message)
    }
}

impl std::error::Error for VerifyError {}

type Checked<T = ()> = Result<T, String>;

fn require(condition: bool, message: &str) -> Checked {
    if condition { Ok(()) } else { Err(message.into()) }
}

/// The arguments of a launch are checked only if the module has its kernel, which that of a
/// host partition does not.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let within =
        |item: &str, result: Checked| result.map_err(|message| VerifyError { item: item.into(), message });
    let function = |id: FuncId| module.functions.get(id).ok_or("the function does not exist");
    for global in module.globals.values() {
        let check = || {
            require(fits(module, &global.initial, global.ty), "the initial value does not fit the type")?;
            let Some(initializer) = global.initializer.map(function).transpose()? else { return Ok(()) };
            require(
                initializer.params.is_empty() && initializer.result == TypeId::VOID,
                "the initializer has a signature",
            )
        };
        within(&global.name, check())?;
    }
    let mut names = FxHashSet::default();
    for kernel in module.kernels.values() {
        let mut check = || {
            let function = function(kernel.function)?;
            require(names.insert(&kernel.name), "two kernels have this name")?;
            require(kernel.group_size.is_none_or(|size| !size.contains(&0)), "the group is empty")?;
            let takes_values = function.params.iter().all(|param| param.passing != Passing::Reference);
            require(
                takes_values && function.result == TypeId::VOID || kernel.kind == crate::KernelKind::Export,
                "a kernel takes values and returns nothing",
            )
        };
        within(&kernel.name, check())?;
    }
    for export in &module.exports {
        let check = || {
            let function = function(export.function)?;
            let suits_main =
                function.params.is_empty() && [TypeId::VOID, TypeId::I32].contains(&function.result);
            require(
                export.kind != ExportKind::Main || suits_main,
                "`main` takes nothing and returns `i32` or nothing",
            )
        };
        within(&export.name, check())?;
    }
    let kernels = module.kernels.values().map(|kernel| kernel.function).collect();
    module
        .functions
        .values()
        .try_for_each(|function| within(&function.name, check_function(module, &kernels, function)))
}

fn fits(module: &Module, constant: &Constant, ty: TypeId) -> bool {
    match constant {
        Constant::Zero => ty != TypeId::VOID,
        Constant::Scalar(literal) => ty == TypeId::scalar(literal.scalar()),
        Constant::Aggregate(members) => {
            module.types.member_count(ty) == Some(members.len() as u32)
                && members
                    .iter()
                    .zip(0..)
                    .all(|(member, index)| fits(module, member, module.types.member(ty, index)))
        }
    }
}

fn check_function(module: &Module, kernels: &FxHashSet<FuncId>, function: &Function) -> Checked {
    let mut checker = Checker {
        module,
        kernels,
        function,
        values: vec![State::Undefined; function.values.len()],
        defined_labels: vec![false; function.labels.len()],
        enclosing: Vec::new(),
    };
    for (id, value) in function.values.iter() {
        if let Some(literal) = value.literal {
            require(
                value.ty == TypeId::scalar(literal.scalar()),
                "a literal has another type than its value",
            )?;
            checker.define(id)?;
        }
    }
    for param in &function.params {
        if let Passing::Value(value) = param.passing {
            checker.define(value)?;
            require(function.type_of(value) == param.ty, "a parameter has another type than its value")?;
        }
    }
    if function.external {
        return require(function.body.is_empty(), "an external function has a body");
    }
    let reaches_end = checker.block(&function.body)?;
    require(!reaches_end || function.result == TypeId::VOID, "control reaches the end without a result")
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    Hidden,
}

enum Enclosing {
    Labelled {
        label: Label,
        is_loop: bool,
        is_left: bool,
    },
    /// A `step` or `cleanup`.
    Wall,
}

struct Checker<'a> {
    module: &'a Module,
    kernels: &'a FxHashSet<FuncId>,
    function: &'a Function,
    values: Vec<State>,
    defined_labels: Vec<bool>,
    enclosing: Vec<Enclosing>,
}

impl Checker<'_> {
    fn define(&mut self, value: ValueId) -> Checked {
        let state = self.values.get_mut(value.index()).ok_or("a value does not exist")?;
        require(std::mem::replace(state, State::Visible) == State::Undefined, "a value is defined twice")?;
        require(self.function.type_of(value) != TypeId::VOID, "a value is void")
    }

    /// Gives whether control can reach the end.
    fn block(&mut self, block: &Block) -> Checked<bool> {
        let mut reaches_end = true;
        for (position, inst) in block.iter().enumerate() {
            require(!inst.op.is_exit() || position + 1 == block.len(), "an exit is not last in its block")?;
            self.check_types(inst).map_err(|why| format!("{why}, in {}", describe(&inst.op)))?;
            reaches_end &= self.control(&inst.op)?;
            inst.result.map(|result| self.define(result)).transpose()?;
        }
        block
            .iter()
            .filter_map(|inst| inst.result)
            .for_each(|result| self.values[result.index()] = State::Hidden);
        Ok(reaches_end)
    }

    fn check_types(&self, inst: &Inst) -> Checked {
        let mut visible = true;
        inst.op
            .for_each_operand(|operand| visible &= self.values.get(operand.index()) == Some(&State::Visible));
        require(visible, "an operand is not visible")?;
        let declared = match inst.result {
            Some(result) => self.function.values.get(result).ok_or("the result does not exist")?.ty,
            None => TypeId::VOID,
        };
        let ty = result_type(self.module, self.function, &inst.op, Some(declared))?;
        typing::same(self.module, "the result", declared, ty)
    }

    /// Gives whether control can go on to the next instruction.
    fn control(&mut self, op: &Op) -> Checked<bool> {
        Ok(match op {
            Op::If { accept, reject, .. } | Op::IfTarget { accept, reject, .. } => {
                self.block(accept)? | self.block(reject)?
            }
            Op::Loop { label, body, step } => {
                let is_left = self.labelled(*label, true, |this| this.block(body).map(|_| false))?;
                self.walled(step)?;
                is_left
            }
            Op::Block { label, body } => self.labelled(*label, false, |this| this.block(body))?,
            Op::Switch { label, selector, cases, default } => {
                let Type::Scalar(scalar) = self.module.types[self.function.type_of(*selector)] else {
                    return Err("the selector is no scalar".into());
                };
                let mut seen = FxHashSet::default();
                for case in cases {
                    require(!case.values.is_empty(), "a case has no values")?;
                    for &bits in &case.values {
                        require(
                            Literal::from_bits(scalar, bits).bits() == bits,
                            "a case does not fit the selector",
                        )?;
                        require(seen.insert(bits), "two cases have one value")?;
                    }
                }
                self.labelled(*label, false, |this| {
                    let mut blocks = cases.iter().map(|case| &case.body).chain([default]);
                    blocks.try_fold(false, |reaches_end, block| Ok(this.block(block)? | reaches_end))
                })?
            }
            Op::OnFault { body, cleanup } => {
                let reaches_end = self.block(body)?;
                self.walled(cleanup)?;
                reaches_end
            }
            Op::Break(target) | Op::Continue(target) => {
                for enclosing in self.enclosing.iter_mut().rev() {
                    let Enclosing::Labelled { label, is_loop, is_left } = enclosing else { break };
                    if label == target {
                        let is_break = matches!(op, Op::Break(_));
                        *is_left |= is_break;
                        return require(is_break || *is_loop, "`continue` names no loop").map(|()| false);
                    }
                }
                return Err("an exit names a label that it cannot reach".into());
            }
            Op::Return(_) => {
                let is_walled = self.enclosing.iter().any(|enclosing| matches!(enclosing, Enclosing::Wall));
                require(!is_walled, "`return` leaves a step or cleanup")?;
                false
            }
            Op::Call { callee, .. } if self.kernels.contains(callee) => {
                return Err("a kernel is called".into());
            }
            _ => true,
        })
    }

    fn labelled(
        &mut self,
        label: Label,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> Checked<bool>,
    ) -> Checked<bool> {
        let defined = self.defined_labels.get_mut(label.index()).ok_or("a label does not exist")?;
        require(!std::mem::replace(defined, true), "a label is defined twice")?;
        self.enclosing.push(Enclosing::Labelled { label, is_loop, is_left: false });
        let reaches_end = inside(self)?;
        Ok(matches!(self.enclosing.pop(), Some(Enclosing::Labelled { is_left: true, .. })) || reaches_end)
    }

    fn walled(&mut self, block: &Block) -> Checked {
        self.enclosing.push(Enclosing::Wall);
        self.block(block)?;
        self.enclosing.pop();
        Ok(())
    }
}

fn describe(op: &Op) -> String {
    let mut bare = op.clone();
    bare.for_each_block_mut(Block::clear);
    format!("{bare:?}")
}
