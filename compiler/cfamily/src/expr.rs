//! C++ expressions, and the one for each operation on scalars.

use slang_ir::{Literal, Prim, Scalar};

#[derive(Clone)]
pub(crate) struct Expr {
    text: String,
    /// It needs parentheses inside another expression.
    is_operator: bool,
    literal: Option<Literal>,
}

impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_operator: false, literal: None }
    }

    pub fn operator(text: String) -> Self {
        Self { is_operator: true, ..Self::atom(text) }
    }

    pub fn call(function: &str, arguments: &[Expr]) -> Self {
        Self::atom(format!("{function}({})", list(arguments)))
    }

    /// It has exactly the literal's type, and is a constant expression.
    pub fn literal(literal: Literal) -> Self {
        let (scalar, bits, number) = (literal.scalar(), literal.bits(), literal.as_int());
        let text = match scalar {
            Scalar::Bool => literal.is_true().to_string(),
            Scalar::F16 => format!("half{{{bits:#x}}}"),
            _ if scalar.is_float() && !literal.as_float().is_finite() => {
                format!(
                    "__builtin_bit_cast({}, {}({bits:#x}u))",
                    scalar.slang_name(),
                    scalar.unsigned().slang_name()
                )
            }
            Scalar::F32 => format!("{:?}f", f32::from_bits(bits as u32)),
            Scalar::F64 => format!("{:?}", literal.as_float()),
            Scalar::U32 => format!("{number}u"),
            Scalar::U64 => format!("uint64_t({number}u)"),
            // The least value has no positive counterpart to negate.
            Scalar::I32 if number == i32::MIN.into() => "-2147483647 - 1".into(),
            Scalar::I64 if number == i64::MIN.into() => "int64_t(-9223372036854775807 - 1)".into(),
            Scalar::I32 => number.to_string(),
            _ => format!("{}({number})", scalar.slang_name()),
        };
        Self { is_operator: text.starts_with('-'), literal: Some(literal), text }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// The expression beside an operator, a dot or a bracket.
    pub fn operand(&self) -> String {
        if self.is_operator { format!("({})", self.text) } else { self.text.clone() }
    }

    /// A member, by its `.field` or `[index]`.
    pub fn member(&self, suffix: &str) -> Self {
        Self::atom(self.operand() + suffix)
    }

    fn cast(&self, to: Scalar) -> Self {
        Self::atom(format!("{}({self})", to.slang_name()))
    }

    fn through(&self, function: &str) -> Self {
        Self::atom(format!("slang::{function}({self})"))
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The C++ operator that is right for the scalars, and for vectors of them, if the prelude has one.
pub(crate) fn vector_operator(operation: Prim, scalar: Scalar) -> Option<&'static str> {
    let wraps = scalar.is_float() || matches!(scalar, Scalar::U32 | Scalar::U64);
    match operation {
        Prim::Add if wraps => Some("+"),
        Prim::Sub if wraps => Some("-"),
        Prim::Mul if wraps => Some("*"),
        Prim::Div if matches!(scalar, Scalar::F32 | Scalar::F64) => Some("/"),
        _ => None,
    }
}

pub(crate) fn infix(sign: &str, operands: &[Expr]) -> Expr {
    Expr::operator(format!("{} {sign} {}", operands[0].operand(), operands[1].operand()))
}

/// What `slang_ir::eval::prim` computes. Each operand is written once.
pub(crate) fn prim(operation: Prim, scalar: Scalar, operands: &[Expr]) -> Expr {
    if let Some(sign) = vector_operator(operation, scalar) {
        return infix(sign, operands);
    }
    if scalar == Scalar::F16 {
        let wide: Vec<_> = operands.iter().map(|operand| operand.through("to_float")).collect();
        let wide = prim(operation, Scalar::F32, &wide);
        return if operation.is_comparison() { wide } else { wide.through("to_half") };
    }
    let prefix = |sign: &str| Expr::operator(format!("{sign}{}", operands[0].operand()));
    // C++ computes narrow integers as `int`.
    let narrowed = |result: Expr| if scalar.size() < 4 { result.cast(scalar) } else { result };
    let binary = |sign| narrowed(infix(sign, operands));
    let second = operands.get(1).and_then(|operand| operand.literal).map(Literal::as_int);
    let is_divisor = scalar.is_integer() && second.is_some_and(|divisor| divisor > 0);
    let is_count = second.is_some_and(|count| (0..scalar.bits().into()).contains(&count));
    let math = |name: &str| {
        Expr::call(&format!("::{name}{}", if scalar == Scalar::F32 { "f" } else { "" }), operands)
    };
    match operation {
        Prim::Eq => infix("==", operands),
        Prim::Ne => infix("!=", operands),
        Prim::Lt => infix("<", operands),
        Prim::Le => infix("<=", operands),
        Prim::Gt => infix(">", operands),
        Prim::Ge => infix(">=", operands),
        Prim::Not if scalar == Scalar::Bool => prefix("!"),
        Prim::And if scalar == Scalar::Bool => infix("&&", operands),
        Prim::Or if scalar == Scalar::Bool => infix("||", operands),
        Prim::Xor if scalar == Scalar::Bool => infix("!=", operands),
        Prim::Not => narrowed(prefix("~")),
        Prim::And => binary("&"),
        Prim::Or => binary("|"),
        Prim::Xor => binary("^"),
        Prim::Div if is_divisor => binary("/"),
        Prim::Rem if is_divisor => binary("%"),
        Prim::Shl if is_count && !scalar.is_signed() => binary("<<"),
        Prim::Shr if is_count => binary(">>"),
        _ if scalar.is_integer() || matches!(operation, Prim::Rsqrt | Prim::Min | Prim::Max) => {
            Expr::call(&format!("slang::{}", operation.name()), operands)
        }
        Prim::Neg => prefix("-"),
        Prim::Rem => math("fmod"),
        Prim::Abs => math("fabs"),
        Prim::Round => math("rint"),
        _ => math(operation.name()),
    }
}

/// What `Literal::convert` computes.
pub(crate) fn convert(value: &Expr, from: Scalar, to: Scalar) -> Expr {
    match (from, to) {
        _ if from == to => value.clone(),
        (Scalar::F16, _) => convert(&value.through("to_float"), Scalar::F32, to),
        (Scalar::F64, Scalar::F16) => value.through("to_half"),
        // A `float` holds exactly each integer that does not overflow a `half`.
        (_, Scalar::F16) => convert(value, from, Scalar::F32).through("to_half"),
        _ if from.is_float() && to.is_integer() => {
            Expr::call("slang::saturate", &[value.clone(), Expr::literal(Literal::zero(to))])
        }
        (_, Scalar::Bool) => infix("!=", &[value.clone(), Expr::literal(Literal::zero(from))]),
        _ => value.cast(to),
    }
}

pub(crate) fn bitcast(value: &Expr, from: Scalar, to: Scalar) -> Expr {
    match from.is_integer() && to.is_integer() {
        true => value.cast(to),
        false => value.through(&format!("bit_cast<{}>", to.slang_name())),
    }
}
