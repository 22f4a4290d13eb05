//! The type rule of each operation.

use super::{Checked, require};
use crate::{
    Access, Arg, AtomicOp, BufferType, FormatPiece, Function, HostOp, Module, Op, Passing, Place, Prim, Root,
    Scalar, Space, Step, SystemValue, TextureOp, TextureType, Type, TypeId, ValueId, WaveOp,
};

/// Checks the operands of `op` and gives the type of its result, or void. `declared` is used where
/// the operands do not tell.
pub(crate) fn result_type(
    module: &Module,
    function: &Function,
    op: &Op,
    declared: Option<TypeId>,
) -> Checked<TypeId> {
    Typing { module, function, declared }.op(op)
}

pub(super) fn same(module: &Module, what: &str, found: TypeId, expected: TypeId) -> Checked {
    if found == expected {
        return Ok(());
    }
    Err(format!("{what} is `{}`, not `{}`", module.types.display(found), module.types.display(expected)))
}

const GRID: TypeId = TypeId::vector(Scalar::U32, 3);

struct Typing<'a> {
    module: &'a Module,
    function: &'a Function,
    declared: Option<TypeId>,
}

impl Typing<'_> {
    fn declared(&self) -> Checked<TypeId> {
        self.declared.filter(|&ty| ty != TypeId::VOID).ok_or_else(|| "the result's type must be given".into())
    }

    fn has(&self, value: ValueId, expected: TypeId) -> Checked {
        same(self.module, "an operand", self.function.type_of(value), expected)
    }

    fn all_have(&self, values: &[ValueId], expected: impl IntoIterator<Item = TypeId>) -> Checked {
        let mut expected = expected.into_iter();
        for &value in values {
            self.has(value, expected.next().ok_or("there are too many operands")?)?;
        }
        require(expected.next().is_none(), "there are too few operands")
    }

    fn lanes(&self, ty: TypeId) -> Checked<(Scalar, u32)> {
        self.module
            .types
            .lanes(ty)
            .ok_or_else(|| format!("`{}` is no scalar or vector", self.module.types.display(ty)))
    }

    fn first(&self, operands: &[ValueId]) -> Checked<TypeId> {
        Ok(self.function.type_of(*operands.first().ok_or("there are too few operands")?))
    }

    fn buffer(&self, ty: TypeId) -> Checked<BufferType> {
        match self.module.types[ty] {
            Type::Buffer(buffer) if self.module.types.is_plain_data(buffer.element) => Ok(buffer),
            _ => Err(format!("`{}` is no buffer of plain data", self.module.types.display(ty))),
        }
    }

    /// The id of a type, or void if no value can have it because the table lacks it.
    fn known(&self, ty: &Type) -> TypeId {
        self.module.types.find(ty).unwrap_or(TypeId::VOID)
    }

    fn op(&self, op: &Op) -> Checked<TypeId> {
        let types = &self.module.types;
        let type_of = |value: &ValueId| self.function.type_of(*value);
        let nothing = |()| TypeId::VOID;
        match op {
            Op::Prim(prim, operands) => self.prim(*prim, operands, prim.arity()),
            Op::Select { condition, accept, reject } => {
                self.has(*condition, TypeId::vector(Scalar::Bool, self.lanes(type_of(accept))?.1))?;
                self.has(*reject, type_of(accept)).map(|()| type_of(accept))
            }
            Op::Convert(value) | Op::Bitcast(value) => {
                let ((from, lanes), (to, _)) = (self.lanes(type_of(value))?, self.lanes(self.declared()?)?);
                let keeps_bits = from.size() == to.size() && from != Scalar::Bool && to != Scalar::Bool;
                require(keeps_bits || matches!(op, Op::Convert(_)), "the bits do not fit")?;
                Ok(TypeId::vector(to, lanes))
            }
            Op::Zero => self.declared(),
            Op::Construct(members) => {
                let ty = self.declared()?;
                let count = types.member_count(ty).ok_or("the type has no members")?;
                self.all_have(members, (0..count).map(|index| types.member(ty, index))).map(|()| ty)
            }
            Op::Extract(value, index) => {
                let in_range = types.member_count(type_of(value)).is_some_and(|count| *index < count);
                require(in_range, "there is no such member").map(|()| types.member(type_of(value), *index))
            }
            Op::Load(place) => self.place(place, false),
            Op::Store(place, value) => self.has(*value, self.place(place, true)?).map(nothing),
            Op::Atomic { op, place, value } => {
                let ty = self.place(place, true)?;

                let is_integer =
                    matches!(types[ty], Type::Scalar(scalar) if scalar.is_integer() && scalar.size() >= 4);
                require(
                    is_integer
                        || (op.takes_float() && matches!(types[ty], Type::Scalar(Scalar::F32 | Scalar::F64))),
                    "the atomic does not take this type",
                )?;
                if let AtomicOp::CompareExchange { expected } = op {
                    self.has(*expected, ty)?;
                }
                self.has(*value, ty).map(|()| ty)
            }
            Op::BufferLength(place) => {
                let is_root =
                    place.path.is_empty() && matches!(place.root, Root::Buffer(_) | Root::Global(_));
                require(is_root, "the place is not the root of a buffer")?;
                self.buffer(self.root(place.root)?).map(|_| TypeId::U32)
            }
            Op::AddressOf(place) => {
                require(types.is_plain_data(self.place(place, false)?), "a pointer names plain data")?;
                Ok(TypeId::scalar(Scalar::U64))
            }
            Op::View(value) => {
                let view = self.declared()?;
                require(self.module.may_view(type_of(value), view), "the result is no view of the buffer")
                    .map(|()| view)
            }
            Op::Call { callee, args } => {
                self.call(self.module.functions.get(*callee).ok_or("no such function")?, args)
            }
            Op::If { condition, .. } => self.has(*condition, TypeId::BOOL).map(nothing),
            Op::Switch { selector, .. } => {
                let is_integer =
                    matches!(types[type_of(selector)], Type::Scalar(scalar) if scalar.is_integer());
                require(is_integer, "the selector is no integer").map(nothing)
            }
            Op::Return(value) => {
                let found = value.as_ref().map_or(TypeId::VOID, type_of);
                same(self.module, "what is returned", found, self.function.result).map(nothing)
            }
            Op::Loop { .. }
            | Op::Block { .. }
            | Op::Break(_)
            | Op::Continue(_)
            | Op::IfTarget { .. }
            | Op::OnFault { .. }
            | Op::Barrier(_) => Ok(TypeId::VOID),
            Op::System(SystemValue::GroupIndex | SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) => {
                Ok(TypeId::U32)
            }
            Op::System(_) => Ok(GRID),
            Op::Wave(op, operands) => self.wave(*op, operands),
            Op::Fragment(crate::FragmentOp::Discard, operands) => self.all_have(operands, []).map(nothing),
            Op::Fragment(_, operands) => {
                let ty = TypeId::vector(Scalar::F32, self.lanes(self.first(operands)?)?.1);
                self.all_have(operands, [ty]).map(|()| ty)
            }
            Op::Texture(op, operands) => self.texture(*op, operands),
            Op::Host(op, operands) => self.host(*op, operands),
            Op::Fail(_) => Ok(TypeId::VOID),
            Op::Text(_) => Ok(self.known(&Type::String)),
            Op::Print(pieces, operands) => {
                let expected = pieces.iter().filter_map(|piece| match piece {
                    FormatPiece::Text(_) => None,
                    FormatPiece::Value(spec) => Some(match spec.conversion {
                        'd' => TypeId::scalar(Scalar::I64),
                        'u' | 'o' | 'x' | 'X' | 'c' => TypeId::scalar(Scalar::U64),
                        'f' | 'F' | 'e' | 'E' | 'g' | 'G' => TypeId::scalar(Scalar::F64),
                        's' => self.known(&Type::String),
                        _ => TypeId::VOID,
                    }),
                });
                let result = self.declared().map_or(TypeId::VOID, |_| self.known(&Type::String));
                self.all_have(operands, expected).map(|()| result)
            }
            Op::Launch { kernel, device, grid, args } => {
                self.all_have(&[*device, *grid], [self.known(&Type::Device), GRID])?;
                if self.module.kernels.is_empty() {
                    return Ok(TypeId::VOID);
                }
                let kernel = self.module.kernels.get(*kernel).ok_or("no such kernel")?;
                let params = &self.module.functions[kernel.function].params;
                self.all_have(args, params.iter().map(|param| param.ty)).map(nothing)
            }
        }
    }

    fn prim(&self, prim: Prim, operands: &[ValueId], count: usize) -> Checked<TypeId> {
        let ty = self.first(operands)?;
        let (scalar, lanes) = self.lanes(ty)?;
        require(prim.domain().contains(scalar), "the primitive does not take this type")?;
        self.all_have(operands, std::iter::repeat_n(ty, count))?;
        Ok(if prim.is_comparison() { TypeId::vector(Scalar::Bool, lanes) } else { ty })
    }

    fn root(&self, root: Root) -> Checked<TypeId> {
        let exists = match root {
            Root::Local(local) => self.function.locals.get(local).is_some(),
            Root::Global(global) => self.module.globals.get(global).is_some(),
            Root::Param(position) => self
                .function
                .params
                .get(position as usize)
                .is_some_and(|param| param.passing == Passing::Reference),
            Root::Buffer(buffer) => self.buffer(self.function.type_of(buffer)).is_ok(),
            Root::Address(pointer, ty) => {
                self.function.type_of(pointer) == TypeId::scalar(Scalar::U64)
                    && self.module.types.is_plain_data(ty)
            }
            Root::Item { list, index, .. } => {
                self.function.type_of(list) == self.known(&Type::List)
                    && self.function.type_of(index) == TypeId::U32
            }
        };
        require(exists, "the root is no variable, reference, buffer, pointer or item")?;
        Ok(self.module.root_type(self.function, root))
    }

    fn place(&self, place: &Place, is_written: bool) -> Checked<TypeId> {
        let types = &self.module.types;
        let mut ty = self.root(place.root)?;
        require(!matches!(place.root, Root::Buffer(_)) || !place.path.is_empty(), "a buffer needs an index")?;
        let mut is_read_only = matches!(place.root, Root::Global(id) if matches!(self.module.globals[id].space, Space::Constant | Space::Specialization(_) | Space::Input(_)));
        for (depth, step) in place.path.iter().enumerate() {
            if let Type::Buffer(buffer) = types[ty] {
                let is_root = depth == 0 && matches!(place.root, Root::Buffer(_) | Root::Global(_));
                require(is_root, "a path goes through a buffer's handle")?;
                is_read_only = buffer.access == Access::Read;
            }
            let member = match (*step, &types[ty]) {
                (Step::Field(index), Type::Struct(record)) => {
                    record.fields.get(index as usize).map(|field| field.ty)
                }
                (Step::Field(_), _) => None,
                (Step::Index(index), _) => self.has(index, TypeId::U32).map(|()| types.element(ty))?,
            };
            ty = member.ok_or("the place has no such member")?;
        }
        require(!(is_written && is_read_only), "the place cannot be written").map(|()| ty)
    }

    fn call(&self, callee: &Function, args: &[Arg]) -> Checked<TypeId> {
        require(args.len() == callee.params.len(), "the number of arguments is wrong")?;
        let mut roots = Vec::new();
        for (arg, param) in args.iter().zip(&callee.params) {
            match (arg, param.passing) {
                (Arg::Value(value), Passing::Value(_)) => self.has(*value, param.ty)?,
                (Arg::Reference(place), Passing::Reference) => {
                    same(self.module, "a reference", self.place(place, false)?, param.ty)?;
                    let is_own = matches!(place.root, Root::Local(_) | Root::Param(_));
                    require(!(is_own && roots.contains(&place.root)), "two references share a root")?;
                    roots.push(place.root);
                }
                _ => return Err("an argument is passed the wrong way".into()),
            }
        }
        Ok(callee.result)
    }

    fn wave(&self, op: WaveOp, operands: &[ValueId]) -> Checked<TypeId> {
        use Prim::*;
        match op {
            WaveOp::Reduce(prim @ (Add | Mul | Min | Max | And | Or | Xor))
            | WaveOp::Prefix(prim @ (Add | Mul)) => self.prim(prim, operands, 1),
            WaveOp::Reduce(_) | WaveOp::Prefix(_) => Err("a wave cannot combine by this primitive".into()),
            WaveOp::Ballot => {
                self.all_have(operands, [TypeId::BOOL]).map(|()| TypeId::vector(Scalar::U32, 4))
            }
            WaveOp::IsFirst => self.all_have(operands, []).map(|()| TypeId::BOOL),
            WaveOp::ReadFirst | WaveOp::ReadLane => {
                let ty = self.first(operands)?;
                self.lanes(ty)?;
                let lane = (op == WaveOp::ReadLane).then_some(TypeId::U32);
                self.all_have(&operands[1..], lane).map(|()| ty)
            }
        }
    }

    fn texture(&self, op: TextureOp, operands: &[ValueId]) -> Checked<TypeId> {
        let types = &self.module.types;
        if op == TextureOp::HasWords {
            return self.all_have(operands, []).map(|()| TypeId::BOOL);
        }
        if op == TextureOp::Element {
            let handle = self.first(operands)?;
            return self.all_have(operands, [handle, TypeId::U32]).map(|()| handle);
        }
        if op == TextureOp::Cast {
            let fits = match (&types[self.first(operands)?], &types[self.declared()?]) {
                (Type::Texture(from), Type::Texture(to)) => TextureType { access: to.access, ..*from } == *to,
                (Type::Texture(_), Type::Buffer(words)) => *words == TextureType::WORDS,
                (Type::Sampler { .. }, Type::Scalar(Scalar::U32))
                | (Type::Scalar(Scalar::U32), Type::Sampler { .. }) => true,
                _ => false,
            };
            return require(fits && operands.len() == 1, "there is no such cast").and(self.declared());
        }
        let Type::Texture(texture) = types[self.first(operands)?] else {
            return Err("the first operand is no texture".into());
        };
        let roles = op.roles(texture);
        require(roles.len() == operands.len(), "the number of operands is wrong")?;
        for (&role, &operand) in roles.iter().zip(operands).skip(1) {
            match op.operand_type(role, texture) {
                Some(ty) => self.has(operand, ty)?,
                None => require(
                    matches!(types[self.function.type_of(operand)], Type::Sampler { .. }),
                    "an operand is no sampler",
                )?,
            }
        }
        Ok(op.result_type(texture))
    }

    fn host(&self, op: HostOp, operands: &[ValueId]) -> Checked<TypeId> {
        let (device, string) = (self.known(&Type::Device), self.known(&Type::String));
        let made = || self.declared().and_then(|ty| self.buffer(ty).map(|_| ty));
        let first = || self.first(operands);
        let texture = |ty: TypeId| {
            require(matches!(self.module.types[ty], Type::Texture(_)), "a texture is wanted").map(|()| ty)
        };
        let (list, last) =
            (self.known(&Type::List), || self.first(&operands[operands.len().saturating_sub(1)..]));
        let (params, result): (&[TypeId], _) = match op {
            HostOp::DeviceOpen => (&[string], device),
            HostOp::DeviceName => (&[device], string),
            HostOp::DeviceWait => (&[device], TypeId::VOID),
            HostOp::BufferCreate => (&[device, TypeId::U32], made()?),
            HostOp::BufferLoad => (&[device, string], made()?),
            HostOp::BufferSave => (&[self.buffer(first()?).and(first())?, string], TypeId::VOID),
            HostOp::BufferFill => (&[first()?, self.buffer(first()?)?.element], TypeId::VOID),
            HostOp::BufferCopy => {
                let element = self.buffer(first()?)?.element;
                let source = self.first(&operands[1..])?;
                same(self.module, "the source's element", self.buffer(source)?.element, element)?;
                (&[first()?, source], TypeId::VOID)
            }
            HostOp::TextureCreate => {
                (&[device, self.known(&Type::Array(TypeId::U32, 10))], texture(self.declared()?)?)
            }
            HostOp::TextureLoadPng => (&[device, string], texture(self.declared()?)?),
            HostOp::TextureSavePng => (&[texture(first()?)?, string], TypeId::VOID),
            HostOp::CheckIndex => (&[TypeId::U32; 2], TypeId::VOID),
            HostOp::StringConcat => (&[string, string], string),
            HostOp::StringEqual => (&[string, string], TypeId::BOOL),
            HostOp::StringLength => (&[string], TypeId::U32),
            HostOp::StringToInt => (&[string], TypeId::I32),
            HostOp::StringToFloat => (&[string], TypeId::F32),
            HostOp::ListCreate => (&[TypeId::U32, last()?], list),
            HostOp::ListResize => (&[list, TypeId::U32, last()?], TypeId::VOID),
            HostOp::ListLength => (&[list], TypeId::U32),
            HostOp::ListSame => (&[list, list], TypeId::BOOL),
            HostOp::ArgsCount => (&[], TypeId::U32),
            HostOp::ArgsGet => (&[TypeId::U32], string),
            HostOp::ClockSeconds => (&[], TypeId::scalar(Scalar::F64)),
        };
        self.all_have(operands, params.iter().copied()).map(|()| result)
    }
}
