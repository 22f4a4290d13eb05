//! Arrays of textures or samplers without a length, which only Vulkan has.
//!
//! One is a struct that holds its first element. Any other is that handle with an index.

use slang_ir::{Op, Scalar, TextureOp, ValueId};

use super::Lowered;
use super::function::Lowering;
use super::places::Lvalue;

impl<'a> Lowering<'a, '_> {
    pub(super) fn descriptor(&mut self, array: &Lvalue<'a>, index: ValueId) -> Lowered<Lvalue<'a>> {
        let (array, index) = (self.read(array)?, self.b.convert(index, Scalar::U32));
        let first = self.b.extract(array, 0);
        Ok(Lvalue::Value(self.moved_by(first, index)))
    }

    fn moved_by(&mut self, first: ValueId, index: ValueId) -> ValueId {
        let ty = self.b.type_of(first);
        let Some(count) = self.b.module.types.member_count(ty) else {
            return self.b.value(Op::Texture(TextureOp::Element, [first, index][..].into()), ty);
        };
        let halves = (0..count).map(|half| {
            let half = self.b.extract(first, half);
            self.moved_by(half, index)
        });
        let halves: Vec<_> = halves.collect();
        self.b.construct(ty, halves)
    }
}
