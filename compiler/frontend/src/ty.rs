//! The checker's types, and the compile-time values that stand in them.
//!
//! Both are terms: a head over a list of terms. Terms are interned, so equal ones are one pointer.

use std::hash::{Hash, Hasher};

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use slang_ir::{Literal, Prim, Scalar};

use crate::defs::DefId;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Head {
    /// Of what has been reported. It fits everything, so that one mistake gives one error.
    Error,
    Void,
    /// Of an initializer list that has not yet met its type.
    List,
    Scalar(Scalar),
    /// `[component, count]`
    Vector,
    /// `[component, rows, columns]`
    Matrix,
    /// `[element, length]`
    Array,
    /// `[component, shape]`: a scalar, vector or matrix. The shape is the like type of `bool`s.
    /// It lets the library write one function for all three, and stays only while the shape is generic.
    Each,
    /// A struct, enum or interface, over the arguments of the generics in its scope.
    Named(DefId),
    /// A generic parameter, or the `This` of an interface.
    Param(DefId),
    /// An associated type or constant that is not known yet, over its interface's arguments and `This`.
    Associated(DefId),
    /// `[class]`: the fields of an object, as a struct. Only lowering makes it.
    Fields,
    /// `[interface, interface]`
    Both,
    /// What a variadic parameter stands for.
    Pack,
    /// `[pattern, parameter]`: a pack with the pattern for each element of a variadic parameter.
    Expand,
    /// `[pack]`: a part of a pack that is not known yet.
    Part(PackPart),
    /// `[pack, empty, other]`: one of two types, by whether a pack that is not known yet is empty.
    PackBranch,
    /// Of a function that is used as a value, over its generic arguments.
    Function(DefId),
    /// Of the lambda with this number, over the arguments of the generics in its scope.
    Lambda(u32),

    /// The length of `T[]`.
    Unsized,
    /// A known value. Integers, enums and `bool`s are held as `i64`, and floats as `f64`.
    Const(Literal),
    /// An operation on operands of the given type.
    Prim(Prim, Scalar),
    /// `[value]`
    Convert {
        from: Scalar,
        to: Scalar,
    },
    /// `[condition, accept, reject]`
    Select,
    /// `[type, layout]`
    SizeOf,
    /// `[type, layout]`
    AlignOf,
    /// `[pack]`
    CountOf,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum PackPart {
    First,
    Last,
    AllButFirst,
    AllButLast,
}

impl PackPart {
    pub fn is_element(self) -> bool {
        matches!(self, Self::First | Self::Last)
    }

    /// Which elements it has, of a pack of `length`. An empty pack has no first or last.
    pub fn range(self, length: usize) -> Option<std::ops::Range<usize>> {
        Some(match self {
            Self::First => 0..length.checked_sub(1).map(|_| 1)?,
            Self::Last => length.checked_sub(1)?..length,
            Self::AllButFirst => length.min(1)..length,
            Self::AllButLast => 0..length.saturating_sub(1),
        })
    }
}

#[derive(Debug)]
pub struct Term<'a> {
    pub head: Head,
    pub args: &'a [Ty<'a>],
    /// It mentions a generic parameter.
    pub is_generic: bool,
    pub has_error: bool,
    /// How deep it nests.
    pub depth: u32,
    /// How many terms it has when it is written out.
    pub size: u32,
    /// An order that is the same in every run.
    pub serial: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Ty<'a>(&'a Term<'a>);

impl<'a> std::ops::Deref for Ty<'a> {
    type Target = Term<'a>;

    fn deref(&self) -> &Term<'a> {
        self.0
    }
}

impl PartialEq for Ty<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Ty<'_> {}

impl Hash for Ty<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.serial.hash(state);
    }
}

const fn leaf(head: Head, serial: u32) -> Term<'static> {
    Term {
        head,
        args: &[],
        is_generic: false,
        has_error: matches!(head, Head::Error),
        depth: 0,
        size: 1,
        serial,
    }
}

const LEAF_COUNT: usize = Scalar::ALL.len() + 4;

static LEAVES: [Term<'static>; LEAF_COUNT] = {
    let mut leaves = [const { leaf(Head::Error, 0) }; LEAF_COUNT];
    leaves[1] = leaf(Head::Void, 1);
    leaves[2] = leaf(Head::List, 2);
    leaves[3] = leaf(Head::Unsized, 3);
    let mut index = 4;
    while index < LEAF_COUNT {
        leaves[index] = leaf(Head::Scalar(Scalar::ALL[index - 4]), index as u32);
        index += 1;
    }
    leaves
};

impl<'a> Ty<'a> {
    pub const ERROR: Ty<'static> = Ty(&LEAVES[0]);
    pub const VOID: Ty<'static> = Ty(&LEAVES[1]);
    pub const LIST: Ty<'static> = Ty(&LEAVES[2]);
    pub const UNSIZED: Ty<'static> = Ty(&LEAVES[3]);
    pub const BOOL: Ty<'static> = Ty::scalar(Scalar::Bool);
    pub const INT: Ty<'static> = Ty::scalar(Scalar::I32);
    pub const UINT: Ty<'static> = Ty::scalar(Scalar::U32);
    pub const FLOAT: Ty<'static> = Ty::scalar(Scalar::F32);

    pub const fn scalar(scalar: Scalar) -> Ty<'static> {
        Ty(&LEAVES[4 + scalar as usize])
    }

    /// The head and arguments, for matching.
    pub fn parts(self) -> (Head, &'a [Ty<'a>]) {
        (self.head, self.0.args)
    }

    pub fn as_scalar(self) -> Option<Scalar> {
        match self.head {
            Head::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn as_literal(self) -> Option<Literal> {
        match self.head {
            Head::Const(literal) => Some(literal),
            _ => None,
        }
    }

    pub fn as_int(self) -> Option<i64> {
        self.as_literal().map(|literal| literal.convert(Scalar::I64).as_int() as i64)
    }

    pub fn as_named(self) -> Option<Item<'a>> {
        match self.parts() {
            (Head::Named(def), args) => Some(Item { def, args }),
            _ => None,
        }
    }

    /// Whether it stands for a number of types or values that is not known yet.
    pub fn is_open_pack(self) -> bool {
        self.head == Head::Expand || matches!(self.head, Head::Part(part) if !part.is_element())
    }

    /// The elements of a pack whose length is known.
    pub fn known_elements(self) -> Option<&'a [Ty<'a>]> {
        (self.head == Head::Pack && !self.args.iter().any(|element| element.is_open_pack()))
            .then_some(self.0.args)
    }

    pub fn is_named(self, def: DefId) -> bool {
        self.head == Head::Named(def)
    }

    /// The first part of this term, itself included, that passes `test`.
    pub fn find(self, test: &mut impl FnMut(Ty<'a>) -> bool) -> Option<Ty<'a>> {
        if test(self) { Some(self) } else { self.args.iter().find_map(|arg| arg.find(test)) }
    }
}

/// A definition with arguments for the generics in its scope, outermost first. While a function is
/// only a candidate, the arguments of its own generics are missing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Item<'a> {
    pub def: DefId,
    pub args: &'a [Ty<'a>],
}

pub struct Interner<'a> {
    arena: &'a Bump,
    terms: FxHashMap<(Head, &'a [Ty<'a>]), Ty<'a>>,
}

impl<'a> Interner<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self { arena, terms: LEAVES.iter().map(|leaf| ((leaf.head, leaf.args), Ty(leaf))).collect() }
    }

    /// The term as given. `Checker::make` also simplifies it.
    pub fn intern(&mut self, head: Head, args: &[Ty<'a>]) -> Ty<'a> {
        let terms: &FxHashMap<(Head, &[Ty<'a>]), Ty<'a>> = &self.terms;
        if let Some(&known) = terms.get(&(head, args)) {
            return known;
        }
        let args = &*self.arena.alloc_slice_copy(args);
        let ty = Ty(self.arena.alloc(Term {
            head,
            args,
            is_generic: matches!(head, Head::Param(_)) || args.iter().any(|arg| arg.is_generic),
            has_error: args.iter().any(|arg| arg.has_error),
            depth: args.iter().map(|arg| arg.depth + 1).max().unwrap_or(0),
            size: args.iter().fold(1, |size, arg| arg.size.saturating_add(size)),
            serial: self.terms.len() as u32,
        }));
        self.terms.insert((head, args), ty);
        ty
    }

    pub fn constant(&mut self, literal: Literal) -> Ty<'a> {
        let held_as = if literal.scalar().is_float() { Scalar::F64 } else { Scalar::I64 };
        self.intern(Head::Const(literal.convert(held_as)), &[])
    }

    pub fn int(&mut self, value: i64) -> Ty<'a> {
        self.constant(Literal::from_int(Scalar::I64, value.into()))
    }
}

/// What a name such as `uint`, `float3` or `half4x2` stands for: a scalar and its dimensions.
pub fn builtin_type_name(name: &str) -> Option<(Scalar, [Option<i64>; 2])> {
    let scalar = |name: &str| {
        Some(match name {
            "float" | "float32_t" => Scalar::F32,
            "int" | "int32_t" => Scalar::I32,
            "uint" | "uint32_t" | "dword" => Scalar::U32,
            "bool" => Scalar::Bool,
            "double" | "float64_t" => Scalar::F64,
            "half" | "float16_t" | "min16float" => Scalar::F16,
            "int8_t" => Scalar::I8,
            "uint8_t" => Scalar::U8,
            "int16_t" | "min16int" => Scalar::I16,
            "uint16_t" | "min16uint" => Scalar::U16,
            "int64_t" | "intptr_t" | "ssize_t" => Scalar::I64,
            "uint64_t" | "uintptr_t" | "size_t" | "usize_t" => Scalar::U64,
            _ => return None,
        })
    };
    let size = |digit: u8| Some(i64::from(digit - b'0'));
    match *name.as_bytes() {
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some((scalar(&name[..name.len() - 3])?, [size(rows), size(columns)]))
        }
        [.., count @ b'1'..=b'4'] => Some((scalar(&name[..name.len() - 1])?, [size(count), None])),
        _ => Some((scalar(name)?, [None, None])),
    }
}

/// As in C, a narrow integer is shifted in 32 bits, so that its count is masked to 31.
pub fn computing_type(prim: Prim, scalar: Scalar) -> Scalar {
    match prim {
        Prim::Shl | Prim::Shr if scalar.bits() < 32 => {
            if scalar.is_signed() {
                Scalar::I32
            } else {
                Scalar::U32
            }
        }
        _ => scalar,
    }
}
