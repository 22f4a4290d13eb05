//! The stable code of each kind of diagnostic. A number is never reused.

/// The kind of a diagnostic. The hundreds of its number say which stage finds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Code {
    // Files and the preprocessor.
    /// A source file or an include cannot be found or read.
    FileNotRead = 1,
    /// Text that is no token, or a malformed literal.
    InvalidToken = 2,
    /// A malformed or misplaced preprocessor directive.
    InvalidDirective = 3,
    /// A macro cannot be expanded as it is used.
    InvalidMacroUse = 4,
    /// An `#error` or `#warning`.
    UserMessage = 5,
    /// No file has the module that is asked for.
    ModuleNotFound = 6,
    /// Modules import each other.
    ImportCycle = 7,
    /// A mistake in `slang.toml`.
    InvalidConfig = 8,

    // Grammar.
    /// Tokens that the grammar does not allow there.
    Syntax = 100,

    // Names and declarations.
    /// No declaration in scope has the name.
    UndefinedName = 200,
    /// Several declarations have the name, and none hides the others.
    AmbiguousName = 201,
    /// A name is declared twice in one scope.
    Redefinition = 202,
    /// A type or namespace lacks the member.
    NoSuchMember = 203,
    /// The declaration is `private` or `internal` to somewhere else.
    NotVisible = 204,
    /// A declaration needs itself in order to be understood.
    CyclicDefinition = 205,
    /// A declaration that is not allowed there, or in that form.
    InvalidDeclaration = 206,
    /// An attribute that is unknown, misplaced or wrongly used.
    InvalidAttribute = 207,
    /// An entry point that is missing, or that its stage cannot have.
    InvalidEntryPoint = 208,

    // Types and expressions.
    /// A value does not convert to the type that is wanted.
    TypeMismatch = 300,
    /// No function of the name takes the arguments.
    NoMatchingOverload = 301,
    /// Several overloads fit equally well.
    AmbiguousCall = 302,
    /// A write to something that cannot be written.
    NotAssignable = 303,
    /// A value is needed at compile time, and is not known then.
    NotConstant = 304,
    /// An operator does not take these types.
    InvalidOperands = 305,
    /// An initializer does not fit what it initializes.
    InvalidInitializer = 306,
    /// A name of one kind stands for another, such as a type for a value.
    WrongKindOfName = 307,
    /// A jump, `throw` or `try` that has nowhere to go.
    InvalidControlFlow = 308,
    /// Control can reach the end of a function that has a result.
    MissingReturn = 309,
    /// A constant index, size or value is outside what its use allows.
    OutOfRange = 310,
    /// A `printf` format is malformed, or does not fit its arguments.
    InvalidFormat = 311,
    /// A `static_assert` does not hold.
    StaticAssertion = 312,

    // Generics and interfaces.
    /// Generic arguments are missing, surplus or of the wrong kind.
    GenericArguments = 400,
    /// A generic argument breaks a constraint.
    UnmetConstraint = 401,
    /// A type lacks a member that its interface requires.
    MissingRequirement = 402,

    // The partition.
    /// Code is reached from a target that cannot run it.
    WrongTarget = 500,
    /// A launch captures what a kernel cannot take, or writes to a copy.
    InvalidCapture = 501,
    /// A kernel reads a `static` that host code writes, and would not see the write.
    StaleStatic = 502,
    /// A kernel reaches a function that calls itself.
    KernelRecursion = 503,
    /// A function is reached that nothing defines.
    MissingBody = 504,
    /// Group sizes that do not agree, or that cannot be used.
    GroupSize = 505,

    // Automatic differentiation.
    /// A derivative is asked of something that has none.
    NotDifferentiable = 600,
    /// A derivative would be dropped without a `no_diff` that says so.
    LostDerivative = 601,
    /// A loop is differentiated backwards, and has no known bound.
    UnboundedLoop = 602,

    /// Valid Slang that this compiler, or the chosen target, cannot express.
    Unsupported = 900,
    /// Input past a documented limit.
    Limit = 901,
    /// Another compiler that an output needs is missing, or failed.
    OtherTool = 902,
    /// A fault of the compiler that its own checks caught.
    Internal = 999,
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "E{:04}", *self as u16)
    }
}
