//! The kernel that lets a test compare a function's derivatives with its finite differences.
//!
//! It takes one buffer of floats, which starts with three counts: `n` differentiable inputs, `k` other inputs
//! and `m` differentiable outputs. It writes those if there is no more. Otherwise each thread has a record:
//!
//! | Floats | Hold |
//! |---|---|
//! | `n`, `k` | the inputs. The low bits of a float make an integer from 0 to 7, or a `bool`. |
//! | `n`, `m` | the derivatives that go into forward and backward mode |
//! | `m`, `m`, `n` | written: the outputs, and the derivatives that come out of each mode |

use slang_autodiff::{Carrier, Direction, pack};
use slang_diagnostics::Code;
use slang_ir::{
    Access, Arg, BufferType, Literal, Op, Place, Prim, Root, Scalar, Step, SystemValue, Type, TypeId, ValueId,
};

use super::Lowered;
use super::function::Lowering;
use super::places::Lvalue;
use crate::check::{Derivative, Role};
use crate::tree::Mode;
use crate::ty::Item;

const MAX_SCALARS: usize = 4096;

/// A scalar inside `I` or `O`.
struct Leaf {
    path: Vec<u32>,
    carries: bool,
}

/// The next float of a thread's record.
struct Cursor {
    buffer: ValueId,
    index: ValueId,
}

impl<'a> Lowering<'a, '_> {
    pub fn gradient_probe(&mut self, primal: Item<'a>, directions: &[Direction]) -> Lowered<()> {
        self.describe(primal);
        self.b.function.builtin = true;
        let ends = self.ends(
            primal,
            Derivative { primal: primal.def, direction: Direction::Forward, is_bound: false },
        )?;
        let is_differentiable = self.program.differentiates && self.checker.is_differentiable(primal.def);
        if !is_differentiable || !self.b.module.types.is_plain_data(ends.input) || ends.has_pointers {
            return Err(self.error(
                Code::NotDifferentiable,
                "gradients are checked for a differentiable function of plain data",
            ));
        }
        let inputs = self.leaves(ends.input, ends.params.iter().map(|end| end.role))?;
        let written = ends.params.iter().filter(|end| end.mode != Mode::In).chain(&ends.result);
        let outputs = self.leaves(ends.output, written.map(|end| end.role))?;
        let count =
            |leaves: &[Leaf], carries| leaves.iter().filter(|leaf| leaf.carries == carries).count() as u32;
        let (n, k, m) = (count(&inputs, true), count(&inputs, false), count(&outputs, true));

        let floats = BufferType {
            element: TypeId::F32,
            access: Access::ReadWrite,
            rules: slang_ir::layout::Rules::C,
            is_raw: false,
        };
        let buffer = self.b.function.new_param("records", self.b.module.types.intern(Type::Buffer(floats)));
        let mut cursor = Cursor { buffer, index: self.b.u32(0) };
        let header = [n, k, m].map(|count| (self.advance(&mut cursor), count));
        // A buffer without records asks for the counts.
        let length = self.b.value(Op::BufferLength(Place::new(Root::Buffer(buffer))), TypeId::U32);
        let has_no_records = self.b.prim(Prim::Eq, &[length, cursor.index]);
        self.b.when(has_no_records, |b| {
            for (place, count) in header {
                let count = b.literal(Literal::f32(count as f32));
                b.store(place, count);
            }
            b.effect(Op::Return(None));
        });
        let thread = self.system_value(SystemValue::DispatchThreadId);
        let thread = self.b.extract(thread, 0);
        let start = self.with_number(Prim::Mul, thread, (3 * n + k + 3 * m).into());
        cursor.index = self.b.prim(Prim::Add, &[start, cursor.index]);

        let [input, tangent, seed] = [ends.input, ends.input, ends.output].map(|ty| self.b.temporary(ty));
        for (whole, leaves, carries) in [
            (&input, &inputs, true),
            (&input, &inputs, false),
            (&tangent, &inputs, true),
            (&seed, &outputs, true),
        ] {
            leaves
                .iter()
                .filter(|leaf| leaf.carries == carries)
                .for_each(|leaf| self.read_leaf(&mut cursor, whole, leaf));
        }
        let [input, tangent, seed] = [input, tangent, seed].map(|place| self.b.load(place));
        let args = ends.params.iter().zip(0..).map(|(end, index)| {
            let value = self.b.extract(input, index);
            (self.b.spill(value), end.mode)
        });
        let args: Vec<_> = args.collect();
        let result = self.call_with(
            primal,
            args.iter().map(|(place, mode)| (Lvalue::Place(place.clone()), *mode)).collect(),
            None,
        )?;
        let written =
            args.into_iter().filter(|(_, mode)| *mode != Mode::In).map(|(place, _)| self.b.load(place));
        let written: Vec<_> = written.chain(result).collect();
        let mut found =
            [self.b.construct(ends.output, written), self.b.zero(ends.output), self.b.zero(ends.input)];
        for &direction in directions {
            let callee = self.derived_function(primal, direction)?;
            let call = |shadow| Op::Call { callee, args: vec![Arg::Value(input), Arg::Value(shadow)] };
            if direction == Direction::Forward {
                let ty = pack(&mut self.b.module.types, [ends.output; 2]);
                let both = self.b.value(call(tangent), ty);
                found[1] = self.b.extract(both, 1);
            } else {
                found[2] = self.b.value(call(seed), ends.input);
            }
        }
        for (whole, leaves) in found.into_iter().zip([&outputs, &outputs, &inputs]) {
            for leaf in leaves.iter().filter(|leaf| leaf.carries) {
                let value = leaf.path.iter().fold(whole, |value, &index| self.b.extract(value, index));
                let (place, value) = (self.advance(&mut cursor), self.b.convert(value, Scalar::F32));
                self.b.store(place, value);
            }
        }
        Ok(())
    }

    fn advance(&mut self, cursor: &mut Cursor) -> Place {
        let next = self.with_number(Prim::Add, cursor.index, 1);
        Place::new(Root::Buffer(cursor.buffer)).then(Step::Index(std::mem::replace(&mut cursor.index, next)))
    }

    fn read_leaf(&mut self, cursor: &mut Cursor, whole: &Place, leaf: &Leaf) {
        let place = leaf.path.iter().fold(whole.clone(), |place, &index| self.b.member_place(place, index));
        let (source, scalar) =
            (self.advance(cursor), self.scalar_in(self.b.place_type(&place)).unwrap_or(Scalar::F32));
        let mut value = self.b.load(source);
        if !scalar.is_float() {
            let bits = self.b.bitcast(value, Scalar::U32);
            value = self.with_number(Prim::And, bits, if scalar == Scalar::Bool { 1 } else { 7 });
        }
        let value = self.b.convert(value, scalar);
        self.b.store(place, value);
    }

    fn leaves(&self, whole: TypeId, roles: impl Iterator<Item = Role>) -> Lowered<Vec<Leaf>> {
        let (types, shadows) = (&self.b.module.types, &self.program.rules.shadows);
        let members = roles.zip(0..).map(|(role, index)| {
            (types.member(whole, index), Leaf { path: vec![index], carries: role == Role::Value })
        });
        let (mut open, mut leaves): (Vec<_>, _) = (members.collect(), Vec::new());
        open.reverse();
        while let Some((ty, leaf)) = open.pop() {
            let Some(count) = types.member_count(ty) else {
                leaves.push(Leaf {
                    carries: leaf.carries && shadows.carries(types, ty, Carrier::Float),
                    ..leaf
                });
                continue;
            };
            if leaves.len() + open.len() + count as usize > MAX_SCALARS {
                return Err(
                    self.error(Code::Limit, format!("gradients are checked for up to {MAX_SCALARS} scalars"))
                );
            }
            open.extend((0..count).rev().map(|index| {
                let carries = leaf.carries && !shadows.constant_fields.contains(&(ty, index));
                (types.member(ty, index), Leaf { path: [&leaf.path[..], &[index]].concat(), carries })
            }));
        }
        Ok(leaves)
    }
}
