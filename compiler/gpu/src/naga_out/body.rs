//! Functions, places and control flow.

use naga::{BuiltIn, Expression, Handle, Range, Span, Statement, SwitchCase, SwitchValue};
use slang_ir::{
    Arg, Block, Function, Id, Inst, Kernel, Op, Passing, Place, Root, Scalar, Space, Step, SystemValue,
    TypeId, ValueId,
};

use super::stage::Ports;
use super::{Output, identifier, types};

pub(super) type Value = Handle<Expression>;

pub(super) fn translate(out: &mut Output, source: &Function, kernel: Option<&Kernel>) -> naga::Function {
    let result = (source.result != TypeId::VOID)
        .then(|| naga::FunctionResult { ty: out.ty(source.result), binding: None });
    let mut body = Body {
        out,
        source,
        function: naga::Function { name: Some(identifier(&source.name)), result, ..Default::default() },
        statements: Vec::new(),
        values: vec![None; source.values.len()],
        locals: vec![None; source.locals.len()],
        arguments: Vec::new(),
        ports: Ports::default(),
    };
    for param in &source.params {
        let mut ty = body.out.ty(param.ty);
        if param.passing == Passing::Reference {
            let inner = naga::TypeInner::Pointer { base: ty, space: naga::AddressSpace::Function };
            ty = body.out.module.types.insert(naga::Type { name: None, inner }, Span::UNDEFINED);
        }
        let argument = body.argument(&param.name, ty, None);
        if let Passing::Value(value) = param.passing {
            body.values[value.index()] = Some(argument);
        }
    }
    kernel.into_iter().for_each(|kernel| body.declare_ports(kernel));
    let block = body.nested(|body| {
        source.body.iter().for_each(|inst| body.inst(inst));
        if body.ports.outputs.is_some() && !slang_passes::rewrite::ends_in_exit(&source.body) {
            body.inst(&Inst { op: Op::Return(None), result: None, span: source.span });
        }
    });
    naga::Function { body: block, ..body.function }
}

pub(super) struct Body<'a, 's> {
    pub out: &'a mut Output<'s>,
    pub source: &'a Function,
    pub function: naga::Function,
    /// Of the block being written.
    pub statements: Vec<Statement>,
    values: Vec<Option<Value>>,
    locals: Vec<Option<Value>>,
    arguments: Vec<Value>,
    pub ports: Ports,
}

impl Body<'_, '_> {
    /// Adds an expression that no `Emit` covers.
    pub fn declare(&mut self, expression: Expression) -> Value {
        self.function.expressions.append(expression, Span::UNDEFINED)
    }

    /// Adds an expression that is evaluated here.
    pub fn emit(&mut self, expression: Expression) -> Value {
        let value = self.declare(expression);
        let adjoins = |last: &mut Statement| matches!(last, Statement::Emit(range) if range.index_range().end as usize == value.index());
        let first = match self.statements.pop_if(adjoins) {
            Some(Statement::Emit(mut range)) => range.next(),
            _ => None,
        };
        self.statements.push(Statement::Emit(Range::new_from_bounds(first.unwrap_or(value), value)));
        value
    }

    pub fn value(&mut self, id: ValueId) -> Value {
        self.values[id.index()].unwrap_or_else(|| {
            let literal = self.source.literal(id).expect("a value is defined before its use");
            let value = self.declare(Expression::Literal(types::literal(literal)));
            *self.values[id.index()].insert(value)
        })
    }

    pub fn lanes(&self, value: ValueId) -> (Scalar, u32) {
        self.source.lanes_of(&self.out.shader.module.types, value)
    }

    pub fn variable(&mut self, name: Option<&str>, ty: TypeId) -> Value {
        let variable = naga::LocalVariable { name: name.map(identifier), ty: self.out.ty(ty), init: None };
        let variable = self.function.local_variables.append(variable, Span::UNDEFINED);
        self.declare(Expression::LocalVariable(variable))
    }

    pub fn argument(&mut self, name: &str, ty: Handle<naga::Type>, binding: Option<naga::Binding>) -> Value {
        self.function.arguments.push(naga::FunctionArgument { name: Some(identifier(name)), ty, binding });
        let argument = self.declare(Expression::FunctionArgument(self.arguments.len() as u32));
        self.arguments.push(argument);
        argument
    }

    pub fn system_value(&mut self, value: SystemValue, ty: TypeId) -> Value {
        let (name, builtin) = match value {
            SystemValue::DispatchThreadId => ("thread_id", BuiltIn::GlobalInvocationId),
            SystemValue::GroupId => ("group_id", BuiltIn::WorkGroupId),
            SystemValue::GroupThreadId => ("local_id", BuiltIn::LocalInvocationId),
            SystemValue::GroupIndex => ("local_index", BuiltIn::LocalInvocationIndex),
            SystemValue::GroupSize => ("group_size", BuiltIn::WorkGroupSize),
            SystemValue::GroupCount => ("group_count", BuiltIn::NumWorkGroups),
            SystemValue::WaveLaneIndex => ("lane", BuiltIn::SubgroupInvocationId),
            SystemValue::WaveLaneCount => ("lane_count", BuiltIn::SubgroupSize),
        };
        let ty = self.out.ty(ty);
        self.argument(name, ty, Some(naga::Binding::BuiltIn(builtin)))
    }

    pub fn load(&mut self, place: &Place) -> Value {
        if let Root::Global(global) = place.root {
            match self.out.shader.module.globals[global].space {
                Space::Input(position) => {
                    let base =
                        self.ports.inputs[position as usize].expect("an input that is read is an argument");
                    let [Step::Index(index)] = place.path[..] else { return base };
                    let index = self.value(index);
                    return self.emit(Expression::Access { base, index });
                }
                Space::Specialization(id) => {
                    let constant = self.out.specialization(global, id);
                    return self.declare(constant);
                }
                _ => {}
            }
        }
        let pointer = self.pointer(place);
        self.emit(Expression::Load { pointer })
    }

    pub fn pointer(&mut self, place: &Place) -> Value {
        let shader = self.out.shader;
        let mut ty = shader.module.root_type(self.source, place.root);
        let mut base = match place.root {
            Root::Local(id) => self.locals[id.index()].unwrap_or_else(|| {
                let variable = self.variable(self.source.locals[id].name.as_deref(), ty);
                *self.locals[id.index()].insert(variable)
            }),
            Root::Param(position) => self.arguments[position as usize],
            Root::Global(id) => match (shader.module.globals[id].space, self.ports.outputs) {
                (Space::Output(index), Some(base)) => self.emit(Expression::AccessIndex { base, index }),
                _ => {
                    let global = self.out.global(id);
                    self.declare(Expression::GlobalVariable(global))
                }
            },
            Root::Buffer(_) | Root::Address(..) | Root::Item { .. } => {
                unreachable!("buffers have been resolved")
            }
        };
        for &step in &place.path {
            let (access, member) = match step {
                Step::Field(_) if shader.atomics.contains(&ty) => break,
                Step::Field(index) => (Expression::AccessIndex { base, index }, index),
                Step::Index(index) => match self.source.literal(index) {
                    // naga takes the greatest number for the length of a buffer.
                    Some(known) if known.bits() as u32 != u32::MAX => {
                        (Expression::AccessIndex { base, index: known.bits() as u32 }, 0)
                    }
                    _ => (Expression::Access { base, index: self.value(index) }, 0),
                },
            };
            (base, ty) = (self.emit(access), shader.module.types.member(ty, member));
        }
        base
    }

    /// Collects what `build` adds as a block of its own.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> naga::Block {
        let outer = std::mem::take(&mut self.statements);
        build(self);
        naga::Block::from_vec(std::mem::replace(&mut self.statements, outer))
    }

    fn block(&mut self, block: &Block) -> naga::Block {
        self.nested(|this| block.iter().for_each(|inst| this.inst(inst)))
    }

    fn inst(&mut self, inst: &Inst) {
        let statement = match (&inst.op, inst.result) {
            (Op::Call { callee, args }, _) => {
                let function = self.out.functions[callee];
                let arguments = args.iter().map(|arg| match arg {
                    Arg::Value(value) => self.value(*value),
                    Arg::Reference(place) => self.pointer(place),
                });
                let arguments = arguments.collect();
                let result = inst.result.map(|result| {
                    let value = self.declare(Expression::CallResult(function));
                    *self.values[result.index()].insert(value)
                });
                Statement::Call { function, arguments, result }
            }
            (Op::Texture(op, operands), result) => {
                let value = self.texture(*op, operands);
                return result.into_iter().for_each(|result| self.values[result.index()] = value);
            }
            (op, Some(result)) => return self.values[result.index()] = Some(self.operation(op, result)),
            (Op::Store(place, value), _) => {
                Statement::Store { pointer: self.pointer(place), value: self.value(*value) }
            }
            (Op::If { condition, accept, reject }, _) => Statement::If {
                condition: self.value(*condition),
                accept: self.block(accept),
                reject: self.block(reject),
            },
            (Op::Loop { body, step, .. }, _) => {
                Statement::Loop { body: self.block(body), continuing: self.block(step), break_if: None }
            }
            (Op::Switch { selector, cases, default, .. }, _) => self.switch(*selector, cases, default),
            (Op::Break(_), _) => Statement::Break,
            (Op::Continue(_), _) => Statement::Continue,
            (Op::Return(Some(value)), _) => Statement::Return { value: Some(self.value(*value)) },
            (Op::Return(None), _) => Statement::Return {
                value: self.ports.outputs.map(|pointer| self.emit(Expression::Load { pointer })),
            },
            // naga's writers would take a bare one for the end of a case, and let that fall through.
            (Op::Fragment(..), _) => Statement::Block(naga::Block::from_vec(vec![Statement::Kill])),
            (Op::Barrier(barrier), _) => {
                let mut memory = naga::Barrier::empty();
                memory.set(naga::Barrier::STORAGE, barrier.buffers);
                // WGSL has no barrier without a kind of memory.
                memory.set(naga::Barrier::WORK_GROUP, barrier.groupshared || !barrier.buffers);
                if barrier.sync {
                    Statement::ControlBarrier(memory)
                } else {
                    Statement::MemoryBarrier(memory)
                }
            }
            (op, _) => unreachable!("{op:?} is in no legal shader"),
        };
        self.statements.push(statement);
    }

    fn switch(&mut self, selector: ValueId, source: &[slang_ir::Case], default: &Block) -> Statement {
        let is_signed = self.lanes(selector).0.is_signed();
        let mut cases = Vec::new();
        for case in source {
            for (position, &bits) in case.values.iter().enumerate() {
                let value =
                    if is_signed { SwitchValue::I32(bits as i32) } else { SwitchValue::U32(bits as u32) };
                let fall_through = position + 1 < case.values.len();
                let body = if fall_through { naga::Block::new() } else { self.block(&case.body) };
                cases.push(SwitchCase { value, body, fall_through });
            }
        }
        cases.push(SwitchCase {
            value: SwitchValue::Default,
            body: self.block(default),
            fall_through: false,
        });
        Statement::Switch { selector: self.value(selector), cases }
    }
}
