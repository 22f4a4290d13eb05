//! The syntax tree. Types are expressions, since only the checker can tell them apart.

use slang_diagnostics::Span;

use crate::Token;

/// An identifier, and where it is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Name<'a> {
    /// After macros are expanded.
    pub text: &'a str,
    /// For a name from a macro's body, that of the macro's use.
    pub span: Span,
}

macro_rules! modifiers {
    ($($flag:ident = $bit:literal: $($word:literal)|+,)*) => {
        /// The keywords before a declaration.
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
        pub struct Modifiers(u32);

        impl Modifiers {
            $(
                #[doc = concat!("Written as:", $(" `", $word, "`"),+)]
                pub const $flag: Modifiers = Modifiers(1 << $bit);
            )*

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
    /// All those that say how a fragment's input is interpolated.
    pub const INTERPOLATION: Modifiers =
        Modifiers(Self::SMOOTH.0 | Self::FLAT.0 | Self::NO_PERSPECTIVE.0 | Self::CENTROID.0 | Self::SAMPLE.0);

    /// Whether at least one of `any` is set.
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

/// Such as `[numthreads(8, 8, 1)]`.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Namespaces are joined with `_`, as in `vk_binding`.
    pub name: Name<'a>,
    /// Empty if it has no parentheses.
    pub args: &'a [Expr<'a>],
}

/// A declaration of any kind, with the parts that all kinds share.
#[derive(Clone, Copy, Debug)]
pub struct Decl<'a> {
    /// Operators are named `operator+`; the others without a name have their keyword's.
    pub name: Name<'a>,
    /// The year of its file's `#language`, or 0.
    pub version: u16,
    /// The keywords before it.
    pub modifiers: Modifiers,
    /// In the order in which they are written.
    pub attributes: &'a [Attribute<'a>],
    /// Each is a `TypeParam` or a `ValueParam`.
    pub generics: &'a [Decl<'a>],
    /// From the generic parameters and from `where`.
    pub constraints: &'a [Constraint<'a>],
    /// What it declares.
    pub kind: DeclKind<'a>,
}

impl<'a> Decl<'a> {
    /// A declaration with no modifiers, attributes or generics.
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

    /// The first attribute of this name, in whatever case that is written.
    pub fn attribute(&self, name: &str) -> Option<&'a Attribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name.text.eq_ignore_ascii_case(name))
    }
}

/// The part of a [`Decl`] that depends on what it declares.
#[derive(Clone, Copy, Debug)]
pub enum DeclKind<'a> {
    /// A global, field, local or parameter.
    Variable(&'a Variable<'a>),
    /// With or without a body.
    Function(&'a Function<'a>),
    /// A `struct`, or with [`Modifiers::CLASS`] a `class`.
    Struct(Container<'a>),
    /// Its members are requirements, which may have default bodies.
    Interface(Container<'a>),
    /// Its members are `EnumCase`s.
    Enum(Container<'a>),
    /// With its value, if that is stated.
    EnumCase(Option<&'a Expr<'a>>),
    /// With the type that it extends.
    Extension(&'a Expr<'a>, Container<'a>),
    /// A `typealias` or `typedef`, with the type that it stands for.
    Alias(&'a Expr<'a>),
    /// With its bounds.
    AssociatedType(&'a [Expr<'a>]),
    /// A property, or a subscript, which is named `__subscript`.
    Property(&'a Property<'a>),
    /// One block of a namespace. Others may have the same name.
    Namespace(&'a [Decl<'a>]),
    /// A `cbuffer`.
    ConstantBuffer(&'a [Decl<'a>], Option<Register>),
    /// With the namespace that it opens.
    Using(&'a Expr<'a>),
    /// The name is the path of the module, with `/` between its parts.
    Import,
    /// An `__include`, named as an import is.
    Include,
    /// `module name;`
    Module,
    /// The `T` of `<T>`.
    TypeParam {
        /// The type after `=`.
        default: Option<&'a Expr<'a>>,
        /// Whether it is a pack: `each T`.
        variadic: bool,
    },
    /// The `N` of `<let N : int>`.
    ValueParam {
        /// Whether it is a pack of values.
        variadic: bool,
        /// Its type, if that is stated.
        ty: Option<&'a Expr<'a>>,
        /// The value after `=`.
        default: Option<&'a Expr<'a>>,
    },
    /// A declaration that could not be read. Uses of its name give no further errors.
    Error,
}

/// The body of a struct, interface, enum or extension.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    /// The types after its `:`.
    pub bases: &'a [Expr<'a>],
    /// The declarations between its braces.
    pub members: &'a [Decl<'a>],
}

/// What follows the modifiers of a global, field, local or parameter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variable<'a> {
    /// With the array suffixes of the declarator. `None` if it is inferred.
    pub ty: Option<&'a Expr<'a>>,
    /// Its initializer, or a parameter's default.
    pub value: Option<&'a Expr<'a>>,
    /// Such as the `SV_Position` after a `:`.
    pub semantic: Option<Name<'a>>,
    /// What `register` says.
    pub register: Option<Register>,
    /// What `packoffset` says, in bytes.
    pub offset: Option<u32>,
    /// The width of a bit-field.
    pub bits: Option<&'a Expr<'a>>,
}

/// Such as `register(t3, space1)`. The letter is not kept.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The 3 of `t3`.
    pub index: u32,
    /// The 1 of `space1`, or 0.
    pub space: u32,
    /// A second register, for the sampler of a combined texture and sampler.
    pub sampler: Option<u32>,
}

/// A function, method, `__init`, or the `get` or `set` of a property.
#[derive(Clone, Copy, Debug, Default)]
pub struct Function<'a> {
    /// Each is a `Variable`.
    pub params: &'a [Decl<'a>],
    /// `None` for nothing, and for an `__init` or accessor.
    pub result: Option<&'a Expr<'a>>,
    /// It has `-> no_diff`.
    pub is_constant: bool,
    /// The type of the errors that it may throw.
    pub throws: Option<&'a Expr<'a>>,
    /// That of its result.
    pub semantic: Option<Name<'a>>,
    /// `None` if it ends in `;`.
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

/// A `property` or `__subscript`.
#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    /// A subscript's indices. A property has none.
    pub params: &'a [Decl<'a>],
    /// The type that it gives and takes.
    pub ty: &'a Expr<'a>,
    /// Its `get` and `set`, as `Function`s.
    pub accessors: &'a [Decl<'a>],
}

/// What a generic demands of its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    /// The `T` of `T : I`.
    pub subject: Expr<'a>,
    /// How the two sides must be related.
    pub relation: Relation,
    /// The `I` of `T : I`.
    pub bound: Expr<'a>,
    /// It need not hold, and counts only where `if (T is I)` finds that it does.
    pub optional: bool,
}

/// The form of a [`Constraint`].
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

/// An expression or a type.
#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    /// Its form, and its parts.
    pub kind: ExprKind<'a>,
    /// Of the whole of it.
    pub span: Span,
}

impl<'a> Expr<'a> {
    /// Its text, if it is a string literal.
    pub fn as_text(&self) -> Option<&'a str> {
        match self.kind {
            ExprKind::Literal(Literal::Text(text)) => Some(text),
            _ => None,
        }
    }
}

/// The forms of an [`Expr`].
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// A number, string, `true` or `false`.
    Literal(Literal<'a>),
    /// An identifier, which the checker looks up.
    Name(&'a str),
    /// `::name`
    GlobalName(&'a str),
    /// With `.` or `::`.
    Member(&'a Expr<'a>, Name<'a>),
    /// `base<args>`
    Specialize(&'a Expr<'a>, &'a [Expr<'a>]),
    /// `callee(args)`, where the callee may be a type.
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    /// A subscript or an array type.
    Index(&'a Expr<'a>, &'a [Expr<'a>]),
    /// `type*`
    Pointer(&'a Expr<'a>),
    /// The operator as written, or `new`, `try`, `no_diff`, `each` or `expand`.
    Prefix(&'a str, &'a Expr<'a>),
    /// `++` or `--`, after its operand.
    Postfix(&'a str, &'a Expr<'a>),
    /// Assignments, `,`, `is` and `as` too.
    Binary(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    /// `condition ? accept : reject`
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
    /// What could not be read. It has been reported.
    Error,
}

/// A constant as it is written. A minus sign is no part of it.
#[derive(Clone, Copy, Debug)]
pub enum Literal<'a> {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number. The checker chooses its type from these facts.
    Integer {
        /// What its digits say.
        value: u64,
        /// It has the suffix `u`.
        unsigned: bool,
        /// Its suffix asks for 64 bits.
        wide: bool,
        /// It is written in base 10.
        decimal: bool,
    },
    /// A number with a point or an exponent.
    Float {
        /// What its digits say.
        value: f64,
        /// What its suffix says.
        width: FloatWidth,
    },
    /// A string, with its escapes replaced.
    Text(&'a str),
}

/// The suffix of a float literal.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatWidth {
    /// It has none.
    Unstated,
    /// As in `1.0h`.
    Half,
    /// As in `1.0f`.
    Single,
    /// As in `1.0l`.
    Double,
}

/// A statement.
#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    /// Its form, and its parts.
    pub kind: StmtKind<'a>,
    /// Such as `[unroll]`.
    pub attributes: &'a [Attribute<'a>],
    /// Where a diagnostic about it points.
    pub span: Span,
}

/// The forms of a [`Stmt`].
#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// Statements in braces, with a scope of their own.
    Block(&'a [Stmt<'a>]),
    /// An expression whose value is dropped.
    Expr(&'a Expr<'a>),
    /// Local declarations: `int a, b;` has two.
    Decls(&'a [Decl<'a>]),
    /// `if (condition) accept else reject`
    If {
        /// What stands in the parentheses.
        condition: &'a Expr<'a>,
        /// Runs if it holds.
        accept: &'a Stmt<'a>,
        /// What follows `else`.
        reject: Option<&'a Stmt<'a>>,
    },
    /// `if (let name = value)`
    IfLet {
        /// In scope in `accept` alone.
        name: Name<'a>,
        /// An `Optional`.
        value: &'a Expr<'a>,
        /// Runs if that has a value.
        accept: &'a Stmt<'a>,
        /// What follows `else`.
        reject: Option<&'a Stmt<'a>>,
    },
    /// `for` and `while`.
    For {
        /// Runs once. What it declares is in scope in the whole loop.
        start: Option<&'a Stmt<'a>>,
        /// Tested before each round. `None` is always true.
        condition: Option<&'a Expr<'a>>,
        /// Runs after each round, and after a `continue`.
        step: Option<&'a Expr<'a>>,
        /// What is repeated.
        body: &'a Stmt<'a>,
    },
    /// `$for (counter in Range(start, end))`, where the start may be left out.
    Unrolled {
        /// A constant in each copy of the body.
        counter: Name<'a>,
        /// The one or two arguments of `Range`.
        bounds: &'a [Expr<'a>],
        /// What is copied.
        body: &'a Stmt<'a>,
    },
    /// `do body while (condition);`
    DoWhile {
        /// It runs at least once.
        body: &'a Stmt<'a>,
        /// Tested after each round.
        condition: &'a Expr<'a>,
    },
    /// The statements include the `Case`s.
    Switch {
        /// What the cases are compared with.
        selector: &'a Expr<'a>,
        /// All that stands between the braces, in order.
        body: &'a [Stmt<'a>],
    },
    /// `__target_switch`, whose cases are names.
    TargetSwitch(&'a [Stmt<'a>]),
    /// `None` is `default`.
    Case(Option<&'a Expr<'a>>),
    /// `name: statement`, which `break name;` leaves.
    Labelled(Name<'a>, &'a Stmt<'a>),
    /// With the label that it leaves, or else it leaves the innermost loop or switch.
    Break(Option<Name<'a>>),
    /// Goes on to the next round of the innermost loop.
    Continue,
    /// Drops the fragment.
    Discard,
    /// With the result, if there is one.
    Return(Option<&'a Expr<'a>>),
    /// A statement that runs when its scope is left.
    Defer(&'a Stmt<'a>),
    /// With the error.
    Throw(&'a Expr<'a>),
    /// `do body catch (error) handler`. Without a declaration it catches every error.
    Catch {
        /// The code that may throw.
        body: &'a Stmt<'a>,
        /// The variable that gets the error, whose type says which errors are caught.
        error: Option<&'a Decl<'a>>,
        /// Runs in place of the rest of the body.
        handler: &'a Stmt<'a>,
    },
    /// Syntax of a feature that is not supported, with the feature's name.
    Unsupported(&'static str),
    /// What could not be read. It has been reported.
    Error,
}
