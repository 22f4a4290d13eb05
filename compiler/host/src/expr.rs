//! Rust expressions, and the one for each operation on scalars.

use slang_ir::{Literal, Prim, Scalar};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A temporary that binds as tightly as a method call.
    Atom,
    /// A temporary that needs parentheses inside another expression.
    Operator,
    /// A variable or a part of one, which must not be moved from.
    Place,
    /// The name of a reference to the value.
    Pointer,
}

#[derive(Clone)]
pub(crate) struct Expr {
    text: String,
    form: Form,
}

impl Expr {
    pub fn atom(text: String) -> Self {
        Self { text, form: Form::Atom }
    }

    pub fn operator(text: String) -> Self {
        Self { text, form: Form::Operator }
    }

    pub fn place(text: String) -> Self {
        Self { text, form: Form::Place }
    }

    pub fn pointer(name: String) -> Self {
        Self { text: name, form: Form::Pointer }
    }

    pub fn literal(literal: Literal) -> Self {
        let (scalar, bits) = (literal.scalar(), literal.bits());
        let text = match scalar {
            Scalar::Bool => literal.is_true().to_string(),
            Scalar::F16 => format!("rt::f16::from_bits({bits:#x})"),
            _ if !literal.as_float().is_finite() => format!("{}::from_bits({bits:#x})", scalar.name()),
            Scalar::F32 => format!("{:?}f32", f32::from_bits(bits as u32)),
            Scalar::F64 => format!("{:?}f64", literal.as_float()),
            _ => format!("{}{}", literal.as_int(), scalar.name()),
        };
        if text.starts_with('-') { Self::operator(text) } else { Self::atom(text) }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// The expression on its own, or on the left of `=`.
    pub fn text(&self) -> String {
        if self.form == Form::Pointer { format!("*{}", self.text) } else { self.text.clone() }
    }

    /// The expression beside an operator.
    pub fn operand(&self) -> String {
        if self.form == Form::Pointer { self.text() } else { self.receiver() }
    }

    /// The expression before a dot or a bracket.
    pub fn receiver(&self) -> String {
        if self.form == Form::Operator { format!("({})", self.text) } else { self.text.clone() }
    }

    /// A value that the user of the expression may keep.
    pub fn owned(&self, is_copy: bool) -> String {
        let is_borrowed = matches!(self.form, Form::Place | Form::Pointer);
        if is_borrowed && !is_copy { format!("{}.clone()", self.text) } else { self.text() }
    }

    pub fn borrowed(&self, mutable: bool) -> String {
        match self.form {
            Form::Pointer => self.text.clone(),
            _ if mutable => format!("&mut {}", self.receiver()),
            _ => format!("&{}", self.receiver()),
        }
    }

    /// A member, by its `.field` or `[index]`.
    pub fn member(&self, suffix: &str) -> Self {
        Self::place(self.receiver() + suffix)
    }

    fn method(&self, name: &str, arguments: &[Expr]) -> Self {
        let arguments: Vec<_> = arguments.iter().map(Expr::text).collect();
        Self::atom(format!("{}.{name}({})", self.receiver(), arguments.join(", ")))
    }

    fn cast(&self, to: Scalar) -> Self {
        Self::operator(format!("{} as {}", self.operand(), to.name()))
    }

    fn through(&self, function: &str) -> Self {
        Self::atom(format!("{function}({})", self.text()))
    }
}

/// Whether [`prim`] writes its first operand twice.
pub(crate) fn repeats_operand(prim: Prim, scalar: Scalar) -> bool {
    prim == Prim::Div && scalar.is_integer()
}

/// What `slang_ir::eval::prim` computes.
pub(crate) fn prim(operation: Prim, scalar: Scalar, operands: &[Expr]) -> Expr {
    if scalar == Scalar::F16 {
        // A `double` leaves no doubt about the nearest result. Plain arithmetic has become that of `float`s.
        let wide: Vec<_> = operands.iter().map(|half| convert(half, scalar, Scalar::F64)).collect();
        return convert(&prim(operation, Scalar::F64, &wide), Scalar::F64, scalar);
    }
    let (first, rest) = (&operands[0], &operands[1..]);
    let prefix = |sign: &str| Expr::operator(format!("{sign}{}", first.operand()));
    let infix = |sign: &str| Expr::operator(format!("{} {sign} {}", first.operand(), rest[0].operand()));
    let method = |name: &str| first.method(name, rest);
    let integer = scalar.is_integer();
    match operation {
        Prim::Neg | Prim::Add | Prim::Sub | Prim::Mul if integer => {
            method(&format!("wrapping_{}", operation.name()))
        }
        Prim::Div if integer => method("checked_div").method("unwrap_or", &operands[..1]),
        Prim::Rem if integer => method("checked_rem").method("unwrap_or", &[Expr::atom("0".into())]),
        Prim::Abs if scalar.is_signed() => method("wrapping_abs"),
        Prim::Abs if integer => first.cast(scalar),
        Prim::Shl | Prim::Shr => {
            first.method(&format!("wrapping_{}", operation.name()), &[convert(&rest[0], scalar, Scalar::U32)])
        }
        Prim::Neg => prefix("-"),
        Prim::Not => prefix("!"),
        Prim::Add => infix("+"),
        Prim::Sub => infix("-"),
        Prim::Mul => infix("*"),
        Prim::Div => infix("/"),
        Prim::Rem => infix("%"),
        Prim::And => infix("&"),
        Prim::Or => infix("|"),
        Prim::Xor => infix("^"),
        Prim::Eq => infix("=="),
        Prim::Ne => infix("!="),
        Prim::Lt => infix("<"),
        Prim::Le => infix("<="),
        Prim::Gt => infix(">"),
        Prim::Ge => infix(">="),
        // On a reference these would be `Ord`'s methods of the reference.
        Prim::Min | Prim::Max => Expr::atom(format!(
            "{}::{}({}, {})",
            scalar.name(),
            operation.name(),
            first.text(),
            rest[0].text()
        )),
        Prim::Round => method("round_ties_even"),
        Prim::Rsqrt => method("sqrt").method("recip", &[]),
        Prim::Fma => method("mul_add"),
        Prim::Log => method("ln"),
        Prim::Pow => method("powf"),
        Prim::CountBits => method("count_ones"),
        Prim::Abs
        | Prim::Floor
        | Prim::Ceil
        | Prim::Trunc
        | Prim::Sqrt
        | Prim::Exp
        | Prim::Exp2
        | Prim::Log2
        | Prim::Sin
        | Prim::Cos
        | Prim::Tan
        | Prim::Asin
        | Prim::Acos
        | Prim::Atan
        | Prim::Atan2
        | Prim::Sinh
        | Prim::Cosh
        | Prim::Tanh
        | Prim::ReverseBits
        | Prim::LeadingZeros
        | Prim::TrailingZeros => method(operation.name()),
    }
}

/// What `Literal::convert` computes. Rust's casts wrap and saturate in the same way.
pub(crate) fn convert(value: &Expr, from: Scalar, to: Scalar) -> Expr {
    match (from, to) {
        _ if from == to => value.clone(),
        (Scalar::F16, _) => convert(&value.through("rt::widen_half"), Scalar::F32, to),
        (Scalar::F64, Scalar::F16) => value.through("rt::narrow_double_to_half"),
        // A `float` holds exactly each integer that does not overflow a `half`.
        (_, Scalar::F16) => convert(value, from, Scalar::F32).through("rt::narrow_to_half"),
        (_, Scalar::Bool) => prim(Prim::Ne, from, &[value.clone(), Expr::literal(Literal::zero(from))]),
        (Scalar::Bool, _) if to.is_float() => value.cast(Scalar::U8).cast(to),
        _ => value.cast(to),
    }
}

pub(crate) fn bitcast(value: &Expr, from: Scalar, to: Scalar) -> Expr {
    let bits =
        if from.is_float() { value.method("to_bits", &[]) } else { convert(value, from, from.unsigned()) };
    match to {
        Scalar::F16 => bits.through("rt::f16::from_bits"),
        Scalar::F32 | Scalar::F64 => bits.through(&format!("{}::from_bits", to.name())),
        _ => convert(&bits, to.unsigned(), to),
    }
}
