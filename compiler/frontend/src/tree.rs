//! The typed tree: a checked body, still generic, with every name resolved and every conversion written out.

use slang_diagnostics::Span;
use slang_ir::{FormatPiece, Literal, Prim, SystemValue, TargetSet, define_id};

use crate::ty::{Item, PackPart, Ty};

define_id!(pub LocalId);
define_id!(
    /// A statement that can be left or continued.
    pub JumpTarget
);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug)]
pub struct Local<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub span: Span,
    pub mutable: bool,
    /// It is written after its declaration, so it needs memory.
    pub assigned: bool,
    /// Its value, if it is a compile-time constant.
    pub constant: Option<Ty<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub locals: &'a [Local<'a>],
    /// `this` comes first.
    pub params: &'a [(LocalId, Mode)],
    pub result: Ty<'a>,
    pub throws: Option<Ty<'a>>,
    pub precise: bool,
    pub code: Stmt<'a>,
}

/// A lambda or a launch body. The captured locals are the first parameters of its body.
#[derive(Clone, Copy, Debug)]
pub struct Closure<'a> {
    pub captures: &'a [(LocalId, Span)],
    pub body: Body<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Ty<'a>,
    pub span: Span,
}

impl Expr<'_> {
    pub fn error(span: Span) -> Self {
        Self { kind: ExprKind::Error, ty: Ty::ERROR, span }
    }
}

/// A large program has millions, so no variant holds more than three words.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Error,
    /// An initializer list that has not yet met its type. No finished body holds one.
    List(&'a [Expr<'a>]),
    /// As written. A float without a suffix keeps all of its digits, in case it becomes a `double`.
    Literal(Literal),
    /// A scalar or enum that is known once the generics are.
    Const(Ty<'a>),
    Text(&'a str),
    /// Zero, but for fields that have initializers. With `true`, a struct's own `__init()` runs.
    Default(bool),
    Local(LocalId),
    /// A global or static variable.
    Global(Item<'a>),
    /// The value that a parameter has when it is left out.
    DefaultArgument(Item<'a>),
    System(SystemValue),

    /// A field of a struct, in the order of `Checker::fields`, or an element of a pack.
    Field(&'a Expr<'a>, u32),
    /// Components of a scalar or vector, or elements of a matrix counted along its rows.
    Swizzle(&'a Expr<'a>, &'a [u8]),
    /// An element of an array, vector or buffer, or a row of a matrix.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// What a pointer names.
    Pointee(&'a Expr<'a>),
    AddressOf(&'a Expr<'a>),
    /// An item of a `List`.
    Item(&'a Expr<'a>, &'a Expr<'a>),
    /// A property or subscript. The receiver, if any, is the first argument.
    Accessor(&'a Item<'a>, &'a [Expr<'a>]),

    /// The receiver, if any, is the first argument.
    Call(&'a Item<'a>, &'a [Expr<'a>]),
    /// A static member of an interface, for the type that the first argument turns out to have.
    CallOnTypeOf(&'a Item<'a>, &'a [Expr<'a>]),
    /// The first argument is the lambda.
    CallLambda(&'a [Expr<'a>]),
    /// A call that may throw: to this handler, or else out of the function.
    Try(&'a Expr<'a>, Option<JumpTarget>),
    Prim(Prim, &'a [Expr<'a>]),
    /// Between scalars, enums, vectors and matrices: converts components, repeats a scalar or drops the excess.
    Convert(&'a Expr<'a>),
    /// A vector or matrix of all the components of the operands.
    Compose(&'a [Expr<'a>]),
    /// A struct, array, matrix, pack or new object with these members. The others are `Default`.
    Aggregate(&'a [(u32, Expr<'a>)]),
    /// To or from an interface type, or between two types that a `where` makes equal.
    Retype(&'a Expr<'a>),
    /// The operand, without its derivative.
    NoDiff(&'a Expr<'a>),
    /// A conversion that a `where To(From)` promises.
    Promised(&'a Expr<'a>),
    /// Whether the value, of an interface or generic type, is of the given type.
    Is(&'a Expr<'a>, Ty<'a>),
    Lambda(&'a Closure<'a>),
    /// A pack with the pattern's value for each element of the given variadic parameter.
    Expand(&'a Expr<'a>, Ty<'a>),
    /// A part of a pack.
    Part(PackPart, &'a Expr<'a>),
    /// Inside an `Expand`, the present element of a pack.
    Each(&'a Expr<'a>),

    /// Evaluates one branch if the condition is a scalar, and else picks by component.
    Conditional(&'a [Expr<'a>; 3]),
    Assign(&'a Expr<'a>, &'a Expr<'a>),
    Update(&'a Update<'a>),
    /// Runs the statements, then gives the value.
    Sequence(&'a [Stmt<'a>], &'a Expr<'a>),

    Print(&'a (&'a [Piece<'a>], &'a [Expr<'a>])),
    /// Fails the compilation, with the message, of an instance in which the condition is false.
    StaticAssert(&'a Expr<'a>, &'a str),
    /// The message may be empty.
    Assert(&'a Expr<'a>, &'a str),
    /// The device and the grid, and the body.
    Launch(&'a [Expr<'a>; 2], &'a Closure<'a>),
    /// The count and the size of the groups, and the call that each thread makes.
    Dispatch(&'a [Expr<'a>; 3]),
}

/// `target op= operand`, `++target` or `target++`. The target is evaluated once, and read last.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    pub target: Expr<'a>,
    /// Declares the operand.
    pub setup: Stmt<'a>,
    /// Holds the target's value while `value` is evaluated.
    pub old: LocalId,
    pub value: Expr<'a>,
    pub gives_old: bool,
}

/// A [`FormatPiece`] that can stand in the arena.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Value { flags: &'a str, width: Option<u32>, precision: Option<u32>, conversion: char },
}

impl From<&Piece<'_>> for FormatPiece {
    fn from(piece: &Piece<'_>) -> Self {
        match *piece {
            Piece::Text(text) => FormatPiece::Text(text.into()),
            Piece::Value { flags, width, precision, conversion } => {
                FormatPiece::Value(slang_ir::FormatSpec { flags: flags.into(), width, precision, conversion })
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Stmt<'a> {
    /// A scope for `defer`.
    Block(&'a [Stmt<'a>]),
    /// Statements in the enclosing scope.
    Inline(&'a [Stmt<'a>]),
    Expr(&'a Expr<'a>),
    Let(LocalId, &'a Expr<'a>),
    If(&'a Expr<'a>, &'a Stmt<'a>, &'a Stmt<'a>),
    IfTarget(TargetSet, &'a Stmt<'a>, &'a Stmt<'a>),
    /// An error if a target reaches it. The text says what that target lacks.
    Unavailable(&'a str, Span),
    Discard(Span),
    Loop(&'a Loop<'a>),
    /// Runs the body with the local at each value from the start up to the end, as straight code.
    Unrolled(LocalId, [Ty<'a>; 2], &'a Stmt<'a>),
    Switch(JumpTarget, &'a Expr<'a>, &'a [Section<'a>]),
    Break(JumpTarget),
    Continue(JumpTarget),
    Return(Option<&'a Expr<'a>>),
    Defer(&'a Stmt<'a>),
    /// To this handler, or else out of the function.
    Throw(&'a Expr<'a>, Option<JumpTarget>),
    Catch(&'a Catch<'a>),
}

impl Stmt<'_> {
    pub const EMPTY: Stmt<'static> = Stmt::Inline(&[]);
}

#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub target: JumpTarget,
    pub condition: Option<Expr<'a>>,
    /// The condition is tested after the body.
    pub tests_last: bool,
    pub step: Option<Expr<'a>>,
    /// What its `[MaxIters]` says.
    pub bound: Option<Ty<'a>>,
    pub span: Span,
    pub body: Stmt<'a>,
}

/// Case labels and the statements up to the next label.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    /// `None` is `default`.
    pub labels: &'a [Option<Expr<'a>>],
    pub body: Stmt<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    pub target: JumpTarget,
    pub body: Stmt<'a>,
    pub error: Option<LocalId>,
    pub handler: Stmt<'a>,
}

impl Stmt<'_> {
    /// Whether control may reach the end of the statement.
    pub fn can_complete(&self) -> bool {
        match *self {
            Stmt::Block(statements) | Stmt::Inline(statements) => statements.iter().all(Stmt::can_complete),
            Stmt::If(_, accept, reject) | Stmt::IfTarget(_, accept, reject) => {
                accept.can_complete() || reject.can_complete()
            }
            Stmt::Loop(repeat) => {
                let is_endless = repeat
                    .condition
                    .is_none_or(|c| matches!(c.kind, ExprKind::Literal(value) if value.is_true()));
                let reaches_test =
                    !repeat.tests_last || repeat.body.can_complete() || repeat.body.jumps_to(repeat.target);
                !is_endless && reaches_test || repeat.body.breaks(repeat.target)
            }
            Stmt::Switch(target, _, sections) => {
                !sections.iter().any(|section| section.labels.iter().any(Option::is_none))
                    || sections.last().is_some_and(|last| last.body.can_complete())
                    || sections.iter().any(|section| section.body.breaks(target))
            }
            Stmt::Catch(catch) => catch.body.can_complete() || catch.handler.can_complete(),
            Stmt::Break(_)
            | Stmt::Continue(_)
            | Stmt::Return(_)
            | Stmt::Throw(..)
            | Stmt::Discard(_)
            | Stmt::Unavailable(..) => false,
            Stmt::Expr(_) | Stmt::Let(..) | Stmt::Unrolled(..) | Stmt::Defer(_) => true,
        }
    }

    fn breaks(&self, target: JumpTarget) -> bool {
        self.any(&|statement| matches!(statement, Stmt::Break(to) if *to == target))
    }

    pub fn jumps_to(&self, target: JumpTarget) -> bool {
        self.any(&|statement| matches!(statement, Stmt::Break(to) | Stmt::Continue(to) if *to == target))
    }

    /// Whether this statement, or one nested in it, passes `test`.
    fn any(&self, test: &impl Fn(&Stmt<'_>) -> bool) -> bool {
        test(self)
            || match *self {
                Stmt::Block(statements) | Stmt::Inline(statements) => {
                    statements.iter().any(|statement| statement.any(test))
                }
                Stmt::If(_, accept, reject) | Stmt::IfTarget(_, accept, reject) => {
                    accept.any(test) || reject.any(test)
                }
                Stmt::Loop(repeat) => repeat.body.any(test),
                Stmt::Unrolled(_, _, body) => body.any(test),
                Stmt::Switch(_, _, sections) => sections.iter().any(|section| section.body.any(test)),
                Stmt::Catch(catch) => catch.body.any(test) || catch.handler.any(test),
                _ => false,
            }
    }
}
