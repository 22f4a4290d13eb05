//! `reinterpret`: one value's bytes, in C's layout, read as another's.

use slang_diagnostics::Code;
use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{Prim, Scalar, Type, TypeId, ValueId};

use super::Lowered;
use super::function::Lowering;

/// The work is written out for each scalar, so it has a limit.
const MAX_BYTES: u32 = 1 << 16;

impl Lowering<'_, '_> {
    /// Bytes that `value` lacks are zero.
    pub fn reinterpret(&mut self, value: ValueId, to: TypeId) -> Lowered<ValueId> {
        let types = &self.b.module.types;
        let [from, to] =
            [self.b.type_of(value), to].map(|ty| Layout::new(ty, Rules::C, MatrixOrder::RowMajor));
        if from == to {
            return Ok(value);
        }
        if let (Some((a, lanes)), Some((b, other))) = (types.lanes(from.ty), types.lanes(to.ty))
            && (a.size(), lanes) == (b.size(), other)
            && ![a, b].contains(&Scalar::Bool)
        {
            return Ok(self.b.bitcast(value, b));
        }
        let size = from.extent(types).size.max(to.extent(types).size);
        if let Some(layout) = [from, to].iter().find(|layout| !types.is_plain_data(layout.ty)) {
            return Err(self.error(
                Code::TypeMismatch,
                format!("a `{}` has no bytes to reinterpret", types.display(layout.ty)),
            ));
        }
        if size > MAX_BYTES {
            return Err(self
                .error(Code::Limit, format!("this reinterprets more than the limit of {MAX_BYTES} bytes")));
        }
        let mut words = vec![None; size.div_ceil(4) as usize];
        self.scatter(value, from, 0, &mut words);
        let words: Vec<_> = words.into_iter().map(|word| word.unwrap_or_else(|| self.b.u32(0))).collect();
        Ok(self.gather(to, 0, &words))
    }

    fn scatter(&mut self, value: ValueId, layout: Layout, offset: u32, words: &mut [Option<ValueId>]) {
        let Type::Scalar(scalar) = self.b.module.types[layout.ty] else {
            for index in 0..self.b.module.types.member_count(layout.ty).unwrap_or(0) {
                let ((at, inner), member) =
                    (layout.member(&self.b.module.types, index), self.b.extract(value, index));
                self.scatter(member, inner, offset + at, words);
            }
            return;
        };
        let bits = if scalar == Scalar::Bool { value } else { self.b.bitcast(value, scalar.unsigned()) };
        let (word, mut low) = (offset as usize / 4, self.b.convert(bits, Scalar::U32));
        if scalar.size() == 8 {
            let high = self.with_number(Prim::Shr, bits, 32);
            words[word + 1] = Some(self.b.convert(high, Scalar::U32));
        } else if scalar.size() < 4 {
            low = self.with_number(Prim::Shl, low, (offset % 4 * 8).into());
        }
        words[word] = Some(words[word].map_or(low, |others| self.b.prim(Prim::Or, &[others, low])));
    }

    fn gather(&mut self, layout: Layout, offset: u32, words: &[ValueId]) -> ValueId {
        let Type::Scalar(scalar) = self.b.module.types[layout.ty] else {
            let members: Vec<_> = (0..self.b.module.types.member_count(layout.ty).unwrap_or(0))
                .map(|index| {
                    let (at, inner) = layout.member(&self.b.module.types, index);
                    self.gather(inner, offset + at, words)
                })
                .collect();
            return self.b.construct(layout.ty, members);
        };
        let word = offset as usize / 4;
        let bits = match scalar.size() {
            _ if scalar == Scalar::Bool => return self.b.convert(words[word], scalar),
            4 => words[word],
            8 => {
                let [low, high] =
                    [words[word], words[word + 1]].map(|half| self.b.convert(half, Scalar::U64));
                let high = self.with_number(Prim::Shl, high, 32);
                self.b.prim(Prim::Or, &[low, high])
            }
            _ => {
                let moved = self.with_number(Prim::Shr, words[word], (offset % 4 * 8).into());
                self.b.convert(moved, scalar.unsigned())
            }
        };
        self.b.bitcast(bits, scalar)
    }
}
