//! The stable code of each kind of diagnostic. A number is never reused.

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Code {
    // Files and the preprocessor.
    FileNotRead = 1,
    InvalidToken = 2,
    InvalidDirective = 3,
    InvalidMacroUse = 4,
    UserMessage = 5,
    ModuleNotFound = 6,
    ImportCycle = 7,
    InvalidConfig = 8,

    // Grammar.
    Syntax = 100,

    // Names and declarations.
    UndefinedName = 200,
    AmbiguousName = 201,
    Redefinition = 202,
    NoSuchMember = 203,
    NotVisible = 204,
    CyclicDefinition = 205,
    InvalidDeclaration = 206,
    InvalidAttribute = 207,
    InvalidEntryPoint = 208,

    // Types and expressions.
    TypeMismatch = 300,
    NoMatchingOverload = 301,
    AmbiguousCall = 302,
    NotAssignable = 303,
    NotConstant = 304,
    InvalidOperands = 305,
    InvalidInitializer = 306,
    WrongKindOfName = 307,
    InvalidControlFlow = 308,
    MissingReturn = 309,
    OutOfRange = 310,
    InvalidFormat = 311,
    StaticAssertion = 312,

    // Generics and interfaces.
    GenericArguments = 400,
    UnmetConstraint = 401,
    MissingRequirement = 402,

    // The partition.
    WrongTarget = 500,
    InvalidCapture = 501,
    StaleStatic = 502,
    KernelRecursion = 503,
    MissingBody = 504,
    GroupSize = 505,

    // Automatic differentiation.
    NotDifferentiable = 600,
    LostDerivative = 601,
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
