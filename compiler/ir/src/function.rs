//! Functions: a tree of blocks over immutable values and mutable locals.

use slang_diagnostics::Span;

use crate::{Arena, Literal, Op, Scalar, TypeId, Types, define_id};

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

/// What a function knows of one [`ValueId`].
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Value {
    /// Never `Void`.
    pub ty: TypeId,
    /// Set if the value is a scalar constant, which no instruction defines.
    pub literal: Option<Literal>,
}

/// A variable, which is reached through [`crate::Root::Local`].
#[derive(Clone, PartialEq, Debug)]
pub struct Local {
    /// The user's name for it, if any. It need not be unique.
    pub name: Option<String>,
    /// The type of what it holds.
    pub ty: TypeId,
}

/// A parameter of a [`Function`].
#[derive(Clone, PartialEq, Debug)]
pub struct Param {
    /// For people and printed code. Instructions name a parameter by its value or position.
    pub name: String,
    /// For a reference, the type of what it refers to.
    pub ty: TypeId,
    /// How the body reaches it.
    pub passing: Passing,
}

/// How an argument gets to the callee.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Passing {
    /// A copy, which is this value throughout the body.
    Value(ValueId),
    /// The caller's place, reached through [`crate::Root::Param`].
    ///
    /// Two references of one call never have the same local or parameter as their root. A back end
    /// may copy the place in and out, except for groupshared or buffer memory in a kernel.
    Reference,
}

/// Instructions, run in order. An exit (`Break`, `Continue`, `Return`) is always last.
pub type Block = Vec<Inst>;

/// One step of a [`Block`].
#[derive(Clone, PartialEq, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Present exactly if the operation gives a value.
    pub result: Option<ValueId>,
    /// In the user's code or in the library's.
    pub span: Span,
}

/// One instance of a function, with no generics left.
#[derive(Clone, PartialEq, Debug)]
pub struct Function {
    /// As the user would write it, such as `Blend<Sphere, Torus>.distanceTo`. It need not be unique.
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// In the order of a call's arguments.
    pub params: Vec<Param>,
    /// [`TypeId::VOID`] if it returns nothing.
    pub result: TypeId,
    /// If there is a result, control never reaches the end.
    pub body: Block,
    /// Its parameters, literals and results. Some may no longer be used.
    pub values: Arena<ValueId, Value>,
    /// Its variables, which belong to no one block.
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
    /// A function with no parameters and an empty body.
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

    /// A value that the caller must go on to define, as a parameter or a result.
    pub fn new_value(&mut self, ty: TypeId) -> ValueId {
        self.values.push(Value { ty, literal: None })
    }

    /// A value for a constant. Equal constants may have different ids.
    pub fn new_literal(&mut self, literal: Literal) -> ValueId {
        self.values.push(Value { ty: TypeId::scalar(literal.scalar()), literal: Some(literal) })
    }

    /// A local without a name.
    pub(crate) fn new_local(&mut self, ty: TypeId) -> LocalId {
        self.locals.push(Local { name: None, ty })
    }

    /// A label for one loop, switch or block, with no `[MaxIters]`.
    pub fn new_label(&mut self) -> Label {
        self.labels.push(None)
    }

    /// Adds a parameter that is passed by value.
    pub fn new_param(&mut self, name: impl Into<String>, ty: TypeId) -> ValueId {
        let value = self.new_value(ty);
        self.params.push(Param { name: name.into(), ty, passing: Passing::Value(value) });
        value
    }

    /// Panics if the value is not one of this function's.
    pub fn type_of(&self, value: ValueId) -> TypeId {
        self.values[value].ty
    }

    /// The component type and count of a value that is a scalar or vector.
    pub fn lanes_of(&self, types: &Types, value: ValueId) -> (Scalar, u32) {
        types.lanes(self.type_of(value)).expect("the value is a scalar or vector")
    }

    /// What the value is, if it is a scalar constant.
    pub fn literal(&self, value: ValueId) -> Option<Literal> {
        self.values[value].literal
    }
}
