//! Data that a pointer names, which Vulkan reaches by its device address.
//!
//! Precondition:  a pointer is taken only of what another names.
//! Postcondition: none is taken, and a `Root::Address` has no path and is a scalar or vector of numbers.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::{Layout, Rules};
use slang_ir::{AtomicOp, Builder, Op, Place, Prim, Root, Scalar, Step, TypeId, ValueId};

use super::access::{self, Location, recast};
use crate::legalize::{Convention, Profile, rewrite_where, with};
use crate::shader::{Shader, first_use};

pub(crate) fn run(shader: &mut Shader, profile: Profile) -> Result<(), Diagnostic> {
    if profile.convention == Convention::Runtime
        && let Some(span) = first_use(&shader.module, |_, inst| inst.op.uses_pointer())
    {
        let message = "our runtime gives a GPU no addresses, and this pointer is known only at run time";
        return Err(Diagnostic::error(Code::Unsupported, message).at(span).help("use a buffer and an index"));
    }
    rewrite_where(
        &mut shader.module,
        |_, _, inst| inst.op.uses_pointer(),
        |builder, inst| {
            let mut named = None;
            inst.op.for_each_place(|place| named = Some(place));
            let Place { root: Root::Address(address, ty), path } = named? else {
                unreachable!("other pointers have been refused")
            };
            let start = Addressed { address: *address, layout: builder.module.layout_of(*ty, Rules::C) };
            if matches!(inst.op, Op::AddressOf(_)) {
                return Some(access::follow(builder, start, *ty, path).0.address);
            }
            super::access(builder, start, *ty, path, &inst)
        },
    );
    Ok(())
}

#[derive(Clone)]
struct Addressed {
    address: ValueId,
    layout: Layout,
}

impl Addressed {
    /// `None` unless it is a scalar, or a vector whose components lie together.
    fn place(&self, builder: &Builder) -> Option<Place> {
        let (scalar, lanes) =
            builder.module.types.lanes(self.layout.ty).filter(|_| self.layout.component_stride.is_none())?;
        let stored = TypeId::vector(if scalar == Scalar::Bool { Scalar::U32 } else { scalar }, lanes);
        Some(Place::new(Root::Address(self.address, stored)))
    }
}

impl Location for Addressed {
    fn member(self, builder: &mut Builder, step: Step) -> Self {
        match step {
            Step::Field(index) => {
                let (offset, layout) = self.layout.member(&builder.module.types, index);
                Self { address: with(builder, Prim::Add, self.address, offset.into()), layout }
            }
            Step::Index(index) => {
                let ((stride, layout), index) =
                    (self.layout.elements(&builder.module.types), builder.convert(index, Scalar::U64));
                let offset = with(builder, Prim::Mul, index, stride.into());
                Self { address: builder.prim(Prim::Add, &[self.address, offset]), layout }
            }
        }
    }

    fn load_whole(&self, builder: &mut Builder, ty: TypeId) -> Option<ValueId> {
        let place = self.place(builder)?;
        let stored = builder.load(place);
        Some(recast(builder, stored, ty))
    }

    fn store_whole(&self, builder: &mut Builder, value: ValueId) -> bool {
        let Some(place) = self.place(builder) else { return false };
        let stored = recast(builder, value, builder.place_type(&place));
        builder.store(place, stored);
        true
    }

    fn atomic(&self, builder: &mut Builder, op: AtomicOp, value: ValueId) -> ValueId {
        let place = self.place(builder).expect("an atomic is on a scalar");
        access::atomic(builder, op, place, value)
    }
}
