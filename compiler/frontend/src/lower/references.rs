//! Pointers, and the objects of classes.

use slang_diagnostics::Code;
use slang_ir::layout::Rules;
use slang_ir::{HostOp, Op, Place, Root, Scalar, Type, TypeId, ValueId};

use super::Lowered;
use super::function::Lowering;
use super::places::Lvalue;
use crate::tree::Expr;
use crate::ty::{Head, Ty};

impl<'a> Lowering<'a, '_> {
    /// The type of what a pointer names. That may have come from outside the program.
    pub fn pointee_type(&mut self, ty: Ty<'a>) -> Lowered<TypeId> {
        let (ty, ir_type) = (self.concrete(ty), self.ir_type(ty)?);
        if !self.b.module.types.is_plain_data(ir_type) {
            let message =
                format!("a pointer cannot name a `{}`, which holds a handle", self.checker.show(ty));
            return Err(self.error(Code::Unsupported, message));
        }
        self.admit(ty).map(|()| ir_type)
    }

    pub fn pointee(&mut self, pointer: &Expr<'a>, ty: Ty<'a>) -> Lowered<Lvalue<'a>> {
        let (address, ty) = (self.value(pointer)?, self.pointee_type(ty)?);
        let layout = self.concrete(pointer.ty).args[3];
        self.require_c_layout(
            ty,
            crate::representation::stated_rules(self.checker, Some(&layout)).unwrap_or(Rules::C),
        )?;
        Ok(Lvalue::Place(Place::new(Root::Address(address, ty))))
    }

    pub fn address_of(&mut self, place: &Expr<'a>) -> Lowered<ValueId> {
        self.pointee_type(place.ty)?;
        let Lvalue::Place(place) = self.lvalue(place)? else {
            return Err(self.error(Code::NotAssignable, "this is not in memory, so it has no address"));
        };
        if let Type::Buffer(buffer) =
            self.b.module.types[self.b.module.root_type(&self.b.function, place.root)]
        {
            self.require_c_layout(buffer.element, buffer.rules)?;
        }
        Ok(self.b.value(Op::AddressOf(place), TypeId::scalar(Scalar::U64)))
    }

    fn require_c_layout(&mut self, ty: TypeId, rules: Rules) -> Lowered<()> {
        let (module, types) = (&*self.b.module, &self.b.module.types);
        let differs = |part: &Type| {
            let [own, c] = [rules, Rules::C].map(|rules| {
                types.find(part).map(|part| {
                    let layout = module.layout_of(part, rules);
                    (
                        layout.extent(types).stride(),
                        layout.fields(types).map(|(offset, _)| offset).collect::<Vec<_>>(),
                    )
                })
            });
            own != c
        };
        match types.find_part(ty, &differs) {
            None => Ok(()),
            Some(_) => Err(self.error(
                Code::Unsupported,
                format!("a pointer names data in C's layout, and this `{}` has another", types.display(ty)),
            )),
        }
    }

    /// The fields of an object.
    pub fn object_fields(&mut self, object: &Lvalue<'a>, class: Ty<'a>) -> Lowered<Place> {
        let (list, index, fields) =
            (self.read(object)?, self.b.u32(0), self.checker.make(Head::Fields, &[class]));
        Ok(Place::new(Root::Item { list, index, ty: self.ir_type(fields)? }))
    }

    /// An object whose fields are all zero.
    pub fn allocate_object(&mut self, class: Ty<'a>) -> Lowered<ValueId> {
        let fields = self.checker.make(Head::Fields, &[class]);
        let (fields, handle) = (self.ir_type(fields)?, self.ir_type(class)?);
        let operands = [self.b.u32(1), self.b.zero(fields)];
        Ok(self.b.value(Op::Host(HostOp::ListCreate, operands[..].into()), handle))
    }

    pub fn list_item(&mut self, list: &Expr<'a>, index: &Expr<'a>, ty: Ty<'a>) -> Lowered<Lvalue<'a>> {
        let (whole, index, ty) = (self.value(list)?, self.value(index)?, self.ir_type(ty)?);
        Ok(Lvalue::Place(Place::new(Root::Item { list: self.b.extract(whole, 0), index, ty })))
    }
}
