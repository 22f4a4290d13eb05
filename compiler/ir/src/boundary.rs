//! What the source says about the values that cross to an application, and that the IR's types forget:
//! which integers are enums, which handles are classes, and where each thing was declared.

use slang_diagnostics::Span;

use crate::{Arena, Constant, Function, Literal, TypeId, define_id};

define_id!(
    /// One of [`Boundary::types`].
    pub NamedId
);

/// Empty unless the front end was told that there is an application.
#[derive(Clone, Default, Debug)]
pub struct Boundary {
    /// The enums, structs and classes that cross.
    pub types: Arena<NamedId, NamedType>,
    /// Of entry points, exports, and the functions that the application supplies.
    pub prototypes: Vec<Prototype>,
    /// The global shader parameters.
    pub parameters: Vec<Member>,
    /// The constants that the application gets, with their values.
    pub constants: Vec<(Member, Constant)>,
    /// Plain data that the application gets even if no function of it takes any.
    pub data: Vec<Member>,
    /// The vertex and fragment entry points, which are no kernels of this module.
    pub stages: Vec<String>,
}

/// A field, parameter, result or variable.
#[derive(Clone, PartialEq, Debug)]
pub struct Member {
    /// As it is declared.
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// The type that host code has for it.
    pub ty: TypeId,
    /// What is left of `ty` inside any vectors, arrays, buffers and blocks, if that has a declaration.
    pub named: Option<NamedId>,
}

/// A type that the source declares.
#[derive(Clone, Debug)]
pub struct NamedType {
    /// As the user would write it.
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// What it consists of.
    pub kind: NamedKind,
}

/// What a [`NamedType`] is declared as.
#[derive(Clone, Debug)]
pub enum NamedKind {
    /// With each case's name, declaration and value.
    Enum(Vec<(String, Span, Literal)>),
    /// One member for each field of the IR's struct.
    Struct(Vec<Member>),
    /// A class or a `List`, whose contents only host code can reach.
    Object,
}

/// A function as the source declares it.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// Those of its function or, for an entry point, of its kernel.
    pub name: String,
    /// Of its declaration. With the name, it tells overloads apart.
    pub span: Span,
    /// One for each parameter of that function.
    pub params: Vec<Member>,
    /// The same as [`Member::named`], for the result.
    pub result: Option<NamedId>,
    /// It has no body, and the application gives it one.
    pub is_supplied: bool,
}

impl Boundary {
    /// That of a function of the module, if the function crosses.
    pub fn prototype_of(&self, function: &Function) -> Option<&Prototype> {
        self.prototypes.iter().find(|known| known.span == function.span && known.name == function.name)
    }

    /// Whether the application must give this function its body.
    pub fn supplies(&self, function: &Function) -> bool {
        function.external && self.prototype_of(function).is_some_and(|known| known.is_supplied)
    }
}
