//! The syntax tree. Types are expressions, since only the checker can tell them apart.

use slang_diagnostics::Span;

use crate::Token;

#[derive(Clone, Copy, Debug, Default)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

macro_rules! modifiers {
    ($($flag:ident = $bit:literal: $($word:literal)|+,)*) => {
        /// The keywords before a declaration.
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
        pub struct Modifiers(u32);

        impl Modifiers {
            $(pub const $flag: Modifiers = Modifiers(1 << $bit);)*

            pub(crate) fn from_word(word: &str) -> Option<Modifiers> {
                match word {
                    $($($word)|+ => Some(Self::$flag),)*
                    _ => None,
                }
            }
        }
    };
}

modifiers! {
    STATIC = 0: "static",
    CONST = 1: "const" | "constexpr",
    UNIFORM = 2: "uniform",
    GROUPSHARED = 3: "groupshared",
    IN = 4: "in" | "__constref",
    OUT = 5: "out",
    INOUT = 6: "inout" | "__ref",
    PUBLIC = 7: "public",
    INTERNAL = 8: "internal",
    PRIVATE = 9: "private",
    EXPORT = 10: "export",
    EXTERN = 11: "extern",
    EXPORTED = 12: "__exported",
    ROW_MAJOR = 13: "row_major",
    COLUMN_MAJOR = 14: "column_major",
    PRECISE = 15: "precise",
    OVERRIDE = 16: "override",
    EXTERN_CPP = 17: "__extern_cpp",
    NO_DIFF = 21: "no_diff",
    // A `let`, which is also `CONST`.
    LET = 19: "__let",
    // A `get` or `set` that was written as a `ref`.
    REFERENCE = 20: "__reference",
    // A struct that was written as a `class`.
    CLASS = 30: "__class",
    SMOOTH = 25: "linear",
    FLAT = 26: "nointerpolation",
    NO_PERSPECTIVE = 27: "noperspective",
    CENTROID = 28: "centroid",
    SAMPLE = 29: "sample",
    // They change nothing.
    IGNORED = 18: "inline" | "volatile" | "globallycoherent" | "coherent" | "snorm" | "unorm" | "shared" | "dyn" | "restrict"
        | "readonly" | "writeonly" | "highp" | "mediump" | "lowp" | "__prefix" | "__global" | "dynamic_uniform",
}

impl Modifiers {
    pub const INTERPOLATION: Modifiers =
        Modifiers(Self::SMOOTH.0 | Self::FLAT.0 | Self::NO_PERSPECTIVE.0 | Self::CENTROID.0 | Self::SAMPLE.0);

    pub fn has(self, any: Modifiers) -> bool {
        self.0 & any.0 != 0
    }
}

impl std::ops::BitOr for Modifiers {
    type Output = Modifiers;

    fn bitor(self, other: Modifiers) -> Modifiers {
        Modifiers(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Namespaces are joined with `_`, as in `vk_binding`.
    pub name: Name<'a>,
    pub args: &'a [Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Decl<'a> {
    /// Operators are named `operator+`; the others without a name have their keyword's.
    pub name: Name<'a>,
    /// The year of its file's `#language`, or 0.
    pub version: u16,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute<'a>],
    /// Each is a `TypeParam` or a `ValueParam`.
    pub generics: &'a [Decl<'a>],
    /// From the generic parameters and from `where`.
    pub constraints: &'a [Constraint<'a>],
    pub kind: DeclKind<'a>,
}

impl<'a> Decl<'a> {
    pub fn new(name: Name<'a>, kind: DeclKind<'a>) -> Self {
        Self {
            name,
            version: 0,
            modifiers: Modifiers::default(),
            attributes: &[],
            generics: &[],
            constraints: &[],
            kind,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&'a Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name.text.eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum DeclKind<'a> {
    /// A global, field, local or parameter.
    Variable(&'a Variable<'a>),
    Function(&'a Function<'a>),
    Struct(Container<'a>),
    Interface(Container<'a>),
    /// Its members are `EnumCase`s.
    Enum(Container<'a>),
    EnumCase(Option<&'a Expr<'a>>),
    Extension(&'a Expr<'a>, Container<'a>),
    Alias(&'a Expr<'a>),
    /// With its bounds.
    AssociatedType(&'a [Expr<'a>]),
    /// A property, or a subscript, which is named `__subscript`.
    Property(&'a Property<'a>),
    Namespace(&'a [Decl<'a>]),
    /// A `cbuffer`.
    ConstantBuffer(&'a [Decl<'a>], Option<Register>),
    Using(&'a Expr<'a>),
    /// The name is the path of the module, with `/` between its parts.
    Import,
    /// An `__include`, named as an import is.
    Include,
    /// `module name;`
    Module,
    TypeParam {
        default: Option<&'a Expr<'a>>,
        variadic: bool,
    },
    ValueParam {
        variadic: bool,
        ty: Option<&'a Expr<'a>>,
        default: Option<&'a Expr<'a>>,
    },
    /// A declaration that could not be read. Uses of its name give no further errors.
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    pub bases: &'a [Expr<'a>],
    pub members: &'a [Decl<'a>],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Variable<'a> {
    /// With the array suffixes of the declarator. `None` if it is inferred.
    pub ty: Option<&'a Expr<'a>>,
    pub value: Option<&'a Expr<'a>>,
    pub semantic: Option<Name<'a>>,
    pub register: Option<Register>,
    /// What `packoffset` says, in bytes.
    pub offset: Option<u32>,
    /// The width of a bit-field.
    pub bits: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub index: u32,
    pub space: u32,
    /// A second register, for the sampler of a combined texture and sampler.
    pub sampler: Option<u32>,
}

/// A function, method, `__init`, or the `get` or `set` of a property.
#[derive(Clone, Copy, Debug, Default)]
pub struct Function<'a> {
    pub params: &'a [Decl<'a>],
    /// `None` for nothing, and for an `__init` or accessor.
    pub result: Option<&'a Expr<'a>>,
    /// It has `-> no_diff`.
    pub is_constant: bool,
    pub throws: Option<&'a Expr<'a>>,
    pub semantic: Option<Name<'a>>,
    pub body: Option<Body<'a>>,
}

/// The tokens of a body, braces included.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a>(pub(crate) &'a [Token<'a>]);

impl Body<'_> {
    /// Whether one of its tokens stands at a span offset.
    pub fn touches(&self, offset: u32) -> bool {
        self.0.iter().any(|token| (token.span.start..=token.span.end).contains(&offset))
    }

    /// Of its last token.
    pub fn end(&self) -> Span {
        self.0.last().map_or(Span::NONE, |token| token.span)
    }

    /// Whether `word` stands anywhere in it.
    pub fn mentions(&self, word: &str) -> bool {
        self.0.iter().any(|token| token.text == word)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    pub params: &'a [Decl<'a>],
    pub ty: &'a Expr<'a>,
    pub accessors: &'a [Decl<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    pub subject: Expr<'a>,
    pub relation: Relation,
    pub bound: Expr<'a>,
    /// It need not hold, and counts only where `if (T is I)` finds that it does.
    pub optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Relation {
    /// `T : I`
    Conforms,
    /// `T == U`
    Equals,
    /// `T(U)`: a `T` can be made from a `U`.
    Converts,
    /// `nonempty(P)` or `countof(P) == N`, which is both the subject and the bound.
    Holds,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Literal(Literal<'a>),
    Name(&'a str),
    /// `::name`
    GlobalName(&'a str),
    /// With `.` or `::`.
    Member(&'a Expr<'a>, Name<'a>),
    /// `base<args>`
    Specialize(&'a Expr<'a>, &'a [Expr<'a>]),
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    /// A subscript or an array type.
    Index(&'a Expr<'a>, &'a [Expr<'a>]),
    /// `type*`
    Pointer(&'a Expr<'a>),
    /// The operator as written, or `new`, `try`, `no_diff`, `each` or `expand`.
    Prefix(&'a str, &'a Expr<'a>),
    Postfix(&'a str, &'a Expr<'a>),
    /// Assignments, `,`, `is` and `as` too.
    Binary(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    Conditional(&'a [Expr<'a>; 3]),
    /// `(type) value`
    Cast(&'a Expr<'a>, &'a Expr<'a>),
    /// `(a, b)`, from `#language slang 2026` on.
    Tuple(&'a [Expr<'a>]),
    /// `{ a, b }`
    List(&'a [Expr<'a>]),
    /// `(params) => body`, or `LAMBDA(params) body`.
    Lambda(&'a [Decl<'a>], &'a Stmt<'a>),
    /// `functype (params) -> result`
    FunctionType(&'a [Expr<'a>], &'a Expr<'a>),
    /// Syntax of a feature that is not supported, with the feature's name.
    Unsupported(&'static str),
    Error,
}

#[derive(Clone, Copy, Debug)]
pub enum Literal<'a> {
    Bool(bool),
    Integer { value: u64, unsigned: bool, wide: bool, decimal: bool },
    Float { value: f64, width: FloatWidth },
    Text(&'a str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatWidth {
    Unstated,
    Half,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub attributes: &'a [Attribute<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Block(&'a [Stmt<'a>]),
    Expr(&'a Expr<'a>),
    Decls(&'a [Decl<'a>]),
    If {
        condition: &'a Expr<'a>,
        accept: &'a Stmt<'a>,
        reject: Option<&'a Stmt<'a>>,
    },
    /// `if (let name = value)`
    IfLet {
        name: Name<'a>,
        value: &'a Expr<'a>,
        accept: &'a Stmt<'a>,
        reject: Option<&'a Stmt<'a>>,
    },
    /// `for` and `while`.
    For {
        start: Option<&'a Stmt<'a>>,
        condition: Option<&'a Expr<'a>>,
        step: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
    },
    /// `$for (counter in Range(start, end))`, where the start may be left out.
    Unrolled {
        counter: Name<'a>,
        bounds: &'a [Expr<'a>],
        body: &'a Stmt<'a>,
    },
    DoWhile {
        body: &'a Stmt<'a>,
        condition: &'a Expr<'a>,
    },
    /// The statements include the `Case`s.
    Switch {
        selector: &'a Expr<'a>,
        body: &'a [Stmt<'a>],
    },
    /// `__target_switch`, whose cases are names.
    TargetSwitch(&'a [Stmt<'a>]),
    /// `None` is `default`.
    Case(Option<&'a Expr<'a>>),
    Labelled(Name<'a>, &'a Stmt<'a>),
    Break(Option<Name<'a>>),
    Continue,
    Discard,
    Return(Option<&'a Expr<'a>>),
    Defer(&'a Stmt<'a>),
    Throw(&'a Expr<'a>),
    /// `do body catch (error) handler`. Without a declaration it catches every error.
    Catch {
        body: &'a Stmt<'a>,
        error: Option<&'a Decl<'a>>,
        handler: &'a Stmt<'a>,
    },
    Unsupported(&'static str),
    Error,
}
