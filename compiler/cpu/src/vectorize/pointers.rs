//! Making and following pointers. Each lane that runs follows its own, and nothing is checked.

use slang_ir::layout::Rules;
use slang_ir::{Inst, Op, Place, Prim, Root, Scalar};

use super::Vectorizer;
use super::memory::in_memory;
use super::shape::Val;
use crate::lanes::{Callee, Ty};

impl Vectorizer<'_> {
    pub(super) fn pointer_inst(&mut self, inst: &Inst) -> Val {
        let (place, operand) = match &inst.op {
            Op::AddressOf(place) => return self.address_of(place),
            Op::Load(place) => (place, None),
            Op::Store(place, value) | Op::Atomic { place, value, .. } => (place, Some(self.value(*value))),
            op => unreachable!("{op:?} follows no pointer"),
        };
        let Root::Address(pointer, ty) = place.root else { unreachable!("the operation uses a pointer") };
        let (scalar, _) = self.kernel.module.types.lanes(ty).expect("only scalars are accessed");
        let stored = in_memory(scalar);
        let operand = operand
            .map(|value| if scalar == Scalar::Bool { self.convert(&value, scalar, stored) } else { value });
        let (callee, operands) = match (&inst.op, operand) {
            (&Op::Atomic { op, .. }, Some(value)) => {
                let expected = self.expected(op, &value);
                (Callee::lanes("indirect", scalar).with(op.name()), vec![value, expected])
            }
            (_, Some(value)) => (Callee::lanes("poke", stored), vec![value]),
            (_, None) => (Callee::lanes("peek", stored), Vec::new()),
        };
        if !operands.is_empty() {
            self.retreat = None;
        }
        let (pointer, mask) = (self.value(pointer), self.mask.clone());
        let result = Val::Varying(self.each_register(|this, at| {
            let mut args = vec![this.register(&pointer, at, Scalar::U64)];
            args.extend(operands.iter().map(|operand| this.register(operand, at, stored)));
            args.push(this.register(&mask, at, Scalar::Bool));
            this.emit.effect_with_value(callee, &args, Ty::Lanes(stored))
        }));
        if scalar == Scalar::Bool { self.convert(&result, stored, scalar) } else { result }
    }

    fn address_of(&mut self, place: &Place) -> Val {
        // Offsets have 32 bits, so they count the largest unit that suits the type.
        let module = &self.kernel.module;
        let align =
            module.layout_of(module.place_type(self.function, place), Rules::C).extent(&module.types).align;
        let unit = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][align.ilog2() as usize];
        let access = self.access(place, unit);
        let start = self.emit.pure(
            Callee::scalar("address", Scalar::U64),
            &[access.pointer],
            Ty::Scalar(Scalar::U64),
        );
        let offset = self.convert(&access.offset, Scalar::U32, Scalar::U64);
        let bytes = self.prim(Prim::Mul, Scalar::U64, &[&offset, &Val::number(Scalar::U64, align.into())]);
        self.prim(Prim::Add, Scalar::U64, &[&Val::Uniform(start), &bytes])
    }
}
