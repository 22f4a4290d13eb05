//! `printf` and `format`, with one operand of the right type for each conversion, and `assert`.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Failure, FormatPiece, Inst, Op, Operands, Prim, Scalar, Type, ValueId};

use super::Lowered;
use super::function::Lowering;
use crate::tree::{Expr, Piece};
use crate::ty::{Head, Ty};

impl<'a> Lowering<'a, '_> {
    pub fn print(&mut self, format: &[Piece<'a>], args: &[Expr<'a>], ty: Ty<'a>) -> Lowered<Option<ValueId>> {
        let mut values: Vec<(ValueId, Ty<'a>)> = Vec::new();
        for arg in args {
            match (self.value(arg)?, self.concrete(arg.ty)) {
                (pack, ty) if ty.head == Head::Pack => values
                    .extend(ty.args.iter().zip(0..).map(|(&ty, index)| (self.b.extract(pack, index), ty))),
                single => values.push(single),
            }
        }
        if format.iter().filter(|piece| matches!(piece, Piece::Value { .. })).count() != values.len() {
            return Err(self
                .error(Code::InvalidFormat, format!("the format does not take {} value(s)", values.len())));
        }
        let (mut pieces, mut operands, mut values) = (Vec::new(), Operands::new(), values.into_iter());
        for piece in format {
            let Some((conversion, (value, ty))) = (if let Piece::Value { conversion, .. } = *piece {
                Some(conversion).zip(values.next())
            } else {
                None
            }) else {
                pieces.push(piece.into());
                continue;
            };
            if !self.checker.check_printable(conversion, ty, self.user_span()) {
                return Err(Diagnostic::internal("a value cannot be printed"));
            }
            let components =
                if conversion == 's' { Operands::from_slice(&[value]) } else { self.b.components(value) };
            for (index, component) in components.into_iter().enumerate() {
                pieces.extend((index > 0).then(|| FormatPiece::Text(", ".into())));
                pieces.push(piece.into());
                operands.push(self.printable(component, conversion));
            }
        }
        if ty == Ty::VOID {
            self.b.effect(Op::Print(pieces, operands));
            return Ok(None);
        }
        let text = self.b.module.types.intern(Type::String);
        Ok(Some(self.b.value(Op::Print(pieces, operands), text)))
    }

    pub fn assert(&mut self, condition: &Expr<'a>, message: &str) -> Lowered<()> {
        let holds = self.value(condition)?;
        // A kernel whose assertions are all known to hold has nothing to report.
        if !self.b.function.literal(holds).is_some_and(|known| known.is_true()) {
            let failure = Failure { is_assertion: true, message: message.into(), ..Failure::default() };
            let fails = self.b.prim(Prim::Not, &[holds]);
            self.b.when(fails, |b| {
                b.append(Inst { op: Op::Fail(failure.into()), result: None, span: condition.span })
            });
        }
        Ok(())
    }

    fn printable(&mut self, value: ValueId, conversion: char) -> ValueId {
        if conversion == 's' {
            return value;
        }
        // As in C, an integer of up to 32 bits is read as `int` or `unsigned`, whichever it is.
        let is_wide = self.b.lanes(value).0.bits() == 64;
        let (narrow, wide) = match conversion {
            'd' => (Scalar::I32, Scalar::I64),
            'u' | 'o' | 'x' | 'X' | 'c' => (Scalar::U32, Scalar::U64),
            _ => (Scalar::F64, Scalar::F64),
        };
        let value = if is_wide { value } else { self.b.convert(value, narrow) };
        self.b.convert(value, wide)
    }
}
