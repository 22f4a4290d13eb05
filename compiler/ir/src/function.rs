//! Functions: a tree of blocks over immutable values and mutable locals.

use slang_diagnostics::Span;

use crate::{Arena, Literal, Op, TypeId, define_id};

define_id!(
    /// An immutable value. It is a parameter, a literal or the result of one instruction.
    ///
    /// Parameters and literals are visible in the whole function. A result is visible further
    /// down its own block and in the blocks nested there, and nowhere else: what must leave a
    /// block goes through a local.
    pub ValueId
);
define_id!(
    /// A mutable variable, visible in the whole function. It is zero when the function is entered.
    pub LocalId
);
define_id!(
    /// Names a loop, switch or block. Unique within its function.
    pub Label
);

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Value {
    pub ty: TypeId,
    /// Set if the value is a scalar constant, which no instruction defines.
    pub literal: Option<Literal>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Local {
    /// The user's name for it, if any. It need not be unique.
    pub name: Option<String>,
    pub ty: TypeId,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Param {
    pub name: String,
    pub ty: TypeId,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Passing {
    Value(ValueId),
    /// The caller's place, reached through [`crate::Root::Param`].
    ///
    /// Two references of one call never have the same local or parameter as their root. A back end
    /// may copy the place in and out, except for groupshared or buffer memory in a kernel.
    Reference,
}

/// Instructions, run in order. An exit (`Break`, `Continue`, `Return`) is always last.
pub type Block = Vec<Inst>;

#[derive(Clone, PartialEq, Debug)]
pub struct Inst {
    pub op: Op,
    /// Present exactly if the operation gives a value.
    pub result: Option<ValueId>,
    /// In the user's code or in the library's.
    pub span: Span,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Function {
    /// As the user would write it, such as `Blend<Sphere, Torus>.distanceTo`. It need not be unique.
    pub name: String,
    pub span: Span,
    pub params: Vec<Param>,
    pub result: TypeId,
    /// If there is a result, control never reaches the end.
    pub body: Block,
    pub values: Arena<ValueId, Value>,
    pub locals: Arena<LocalId, Local>,
    /// For a loop, its `[MaxIters]`.
    pub labels: Arena<Label, Option<u32>>,
    /// The library's or the compiler's own. A fault inside it is reported at the user's call.
    pub builtin: bool,
    /// Declared without a body, which is therefore empty. If it is also `builtin`, it stands for
    /// something that the target lacks, and its name says what.
    pub external: bool,
    /// What C++ calls it, if it is `__extern_cpp` and C++ is linked. Then C++ defines it if it is
    /// `external`, and may call it otherwise.
    pub cpp_name: Option<String>,
    /// Float operations must not be contracted, here or where this is inlined.
    pub precise: bool,
}

impl Default for Function {
    fn default() -> Self {
        Self::new(String::new(), TypeId::VOID, Span::NONE)
    }
}

impl Function {
    pub fn new(name: impl Into<String>, result: TypeId, span: Span) -> Self {
        Self {
            name: name.into(),
            span,
            params: Vec::new(),
            result,
            body: Block::new(),
            values: Arena::default(),
            locals: Arena::default(),
            labels: Arena::default(),
            builtin: false,
            external: false,
            cpp_name: None,
            precise: false,
        }
    }

    pub fn new_value(&mut self, ty: TypeId) -> ValueId {
        self.values.push(Value { ty, literal: None })
    }

    /// A value for a constant. Equal constants may have different ids.
    pub fn new_literal(&mut self, literal: Literal) -> ValueId {
        self.values.push(Value { ty: TypeId::scalar(literal.scalar()), literal: Some(literal) })
    }

    pub fn new_local(&mut self, ty: TypeId) -> LocalId {
        self.locals.push(Local { name: None, ty })
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None)
    }

    /// Adds a parameter that is passed by value.
    pub fn new_param(&mut self, name: impl Into<String>, ty: TypeId) -> ValueId {
        let value = self.new_value(ty);
        self.params.push(Param { name: name.into(), ty, passing: Passing::Value(value) });
        value
    }

    pub fn type_of(&self, value: ValueId) -> TypeId {
        self.values[value].ty
    }

    pub fn literal(&self, value: ValueId) -> Option<Literal> {
        self.values[value].literal
    }
}
