//! The library's textures and samplers in the IR: their intrinsics and `[format]`s.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    ImageFormat, Op, Operands, Role, Scalar, StatedFormat, TextureOp, TextureShape, Type, TypeId, ValueId,
};
use slang_syntax::ast::{self, Attribute};

use super::Lowered;
use super::calls::Arguments;
use super::function::Lowering;
use super::places::Lvalue;

use crate::tree::Mode;
use crate::ty::{Item, Ty};

impl<'a> Lowering<'a, '_> {
    /// An intrinsic whose name starts with `texel_`.
    pub(super) fn texel_intrinsic(&mut self, name: &str, value: ValueId, ty: TypeId) -> Lowered<ValueId> {
        let channel = |this: &Self, ty| {
            this.b.module.types.lanes(ty).map_or(Scalar::U32, |(scalar, _)| scalar.channel())
        };
        Ok(match name {
            "resize" => self.resize(value, ty),
            "from_bits" => {
                let channels = self.b.bitcast(value, channel(self, ty));
                self.resize(channels, ty)
            }
            "to_bits" => {
                let channels = self.resize(value, TypeId::vector(channel(self, self.b.type_of(value)), 4));
                self.b.bitcast(channels, Scalar::U32)
            }
            _ => return Err(Diagnostic::internal(name)),
        })
    }

    fn resize(&mut self, value: ValueId, ty: TypeId) -> ValueId {
        let (scalar, lanes) = self.b.module.types.lanes(ty).expect("the library resizes vectors");
        let mut resized = value;
        if self.b.lanes(value).1 != lanes {
            let (mut components, zero) =
                (self.b.components(value), self.b.zero(TypeId::scalar(self.b.lanes(value).0)));
            components.resize(lanes as usize, zero);
            resized = self.b.vector(&components);
        }
        self.b.convert(resized, scalar)
    }

    /// The texture or the sampler of a combined one, or else the handle itself.
    fn handle_part(&mut self, handle: ValueId, is_sampler: bool) -> ValueId {
        match self.b.module.types.combined_texture(self.b.type_of(handle)) {
            Some(_) => self.b.extract(handle, is_sampler.into()),
            None => handle,
        }
    }

    /// `args` are the texture, its `__Operands`, and then the sampler or the values to write.
    pub(super) fn texture_intrinsic(
        &mut self,
        op: TextureOp,
        args: &[ValueId],
        ty: TypeId,
    ) -> Lowered<Option<ValueId>> {
        if !op.needs_hardware() {
            let operands = args.iter().map(|&handle| self.handle_part(handle, ty == TypeId::U32)).collect();
            return Ok(Some(self.b.value(Op::Texture(op, operands), ty)));
        }
        let handle = self.handle_part(args[0], false);
        let Type::Texture(texture) = self.b.module.types[self.b.type_of(handle)] else {
            return Err(Diagnostic::internal("a texture operation has no texture"));
        };
        let roles = op.roles(texture);
        if texture.shape == TextureShape::Cube && roles.contains(&Role::Position) {
            return Err(self.error(Code::Unsupported, "a cube texture has no texel positions; sample it"));
        }
        if let TextureOp::Atomic(atomic) = op
            && (texture.lanes != 1
                || texture.scalar.size() != 4
                || (texture.scalar.is_float() && !atomic.takes_float()))
        {
            let texel = self.b.module.types.display(TypeId::vector(texture.scalar, texture.lanes));
            return Err(
                self.error(Code::Unsupported, format!("this atomic does not take a texel of `{texel}`"))
            );
        }
        let mut operands = Operands::new();
        for role in roles {
            let mut field = |index| self.b.extract(args[1], index);
            let value = match role {
                Role::Texture => handle,
                Role::Sampler => self.handle_part(args[2], true),
                Role::Expected => args[2],
                Role::Value => args[args.len() - 1],
                Role::Position => field(0),
                Role::Index => field(1),
                Role::Coordinate => field(2),
                Role::Level => field(3),
                Role::GradientX => field(4),
                Role::GradientY => field(5),
                Role::MinLevel => field(6),
                Role::Reference => field(7),
                Role::Channel => field(8),
                Role::Offset(axis) => {
                    let offset = field(9);
                    self.b.extract(offset, axis)
                }
            };
            operands.push(op.operand_type(role, texture).map_or(value, |ty| self.resize(value, ty)));
        }
        if op == TextureOp::Store {
            self.b.effect(Op::Texture(op, operands));
            return Ok(None);
        }
        let result = self.b.value(Op::Texture(op, operands), op.result_type(texture));
        Ok(Some(self.resize(result, ty)))
    }

    /// If this is the library's `Interlocked...` on a texel, the method of the texture that does it.
    pub(super) fn texel_atomic(&mut self, callee: Item<'a>, args: &Arguments<'a>) -> Option<Item<'a>> {
        let (subscript, _) = texel_of(&args.first()?.0)?;
        let defs = &self.checker.defs;
        let name = defs[callee.def].name().strip_prefix("Interlocked")?;
        if !defs.is_library(callee.def) || !defs.is_library(subscript.def) {
            return None;
        }
        let name =
            self.checker.arena.alloc_str(&format!("__Interlocked{}", name.replace("Store", "Exchange")));
        let owner = self.checker.type_of(self.checker.defs.owner(subscript.def)?);
        let texture = self.checker.instantiate(owner, subscript);
        self.checker.members(texture, name).first().map(|method| method.item)
    }

    /// Calls what [`Self::texel_atomic`] found, with the arguments of the `Interlocked...`.
    pub(super) fn call_texel_atomic(
        &mut self,
        method: Item<'a>,
        mut args: Arguments<'a>,
    ) -> Lowered<Option<ValueId>> {
        let old = args.pop_if(|(_, mode)| *mode != Mode::In);
        let mut passed = texel_of(&args[0].0).map(|(_, indices)| indices.to_vec()).unwrap_or_default();
        passed.resize(3, Lvalue::Value(self.b.zero(TypeId::I32)));
        let texture = self.read(&passed[0])?;
        let Type::Texture(texture) = self.b.module.types[self.b.type_of(texture)] else {
            return Err(Diagnostic::internal("a texel has no texture"));
        };
        for (value, _) in [&args[1], &args[args.len() - 1]] {
            let value = self.read(value)?;
            passed.push(Lvalue::Value(self.resize(value, TypeId::vector(texture.scalar, texture.lanes))));
        }
        let result = self.call_with(method, passed.into_iter().map(|arg| (arg, Mode::In)).collect(), None)?;
        let given = self.read(&args[1].0)?;
        let result = self.resize(
            result.ok_or_else(|| Diagnostic::internal("an atomic has no result"))?,
            self.b.type_of(given),
        );
        match old {
            Some((old, _)) => self.write(&old, result).map(|()| None),
            None => Ok(Some(result)),
        }
    }

    /// Notes the `[format]` of a shader parameter, and those of its fields.
    pub(super) fn note_formats(
        &mut self,
        entry_point: Option<&str>,
        name: &str,
        attributes: &[Attribute<'a>],
        mut ty: Ty<'a>,
    ) -> Lowered<()> {
        let id = self.ir_type(ty)?;
        if self.b.module.types.find_part(id, &|part| matches!(part, Type::Texture(_))).is_none() {
            return Ok(());
        }
        if let Some(stated) =
            attributes.iter().find(|it| matches!(it.name.text, "format" | "vk_image_format"))
        {
            let text = match stated.args {
                [ast::Expr { kind: ast::ExprKind::Literal(ast::Literal::Text(text)), .. }] => *text,
                _ => "",
            };
            let format = ImageFormat::from_name(text);
            if format.is_none() && text != "unknown" {
                return Err(Diagnostic::error(
                    Code::InvalidAttribute,
                    "expected the name of a format, such as \"rgba8\"",
                )
                .at(stated.name.span));
            }
            let entry_point = entry_point.map(Into::into);
            self.b.module.formats.extend(format.map(|format| StatedFormat {
                entry_point,
                name: name.into(),
                format,
            }));
        }
        while ty.head == crate::ty::Head::Array {
            ty = ty.args[0];
        }
        let Some(item) = self.checker.as_struct(ty) else { return Ok(()) };
        let is_block = self.checker.defs[item.def].has_attribute("__block");
        for field in self.checker.fields(item.def) {
            let def = field.def.map(|def| &self.checker.defs[def]);
            let (own, attributes) = def.map_or(("base", &[][..]), |def| (def.name(), def.syntax.attributes));
            let name = if is_block { name.into() } else { format!("{name}.{own}") };
            let ty = self.checker.instantiate(field.ty, item);
            self.note_formats(entry_point, &name, attributes, ty)?;
        }
        Ok(())
    }
}

/// The subscript that an lvalue is, or is the first component of, and its arguments.
fn texel_of<'a, 'l>(lvalue: &'l Lvalue<'a>) -> Option<(Item<'a>, &'l [Lvalue<'a>])> {
    match lvalue {
        Lvalue::Accessor(subscript, args) => Some((*subscript, args)),
        Lvalue::Swizzle(whole, [0], _) => texel_of(whole),
        _ => None,
    }
}
