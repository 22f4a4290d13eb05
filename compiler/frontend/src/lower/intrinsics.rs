//! The library's functions that have no body: each `[__intrinsic(name)]` is an operation of the IR.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    AtomicOp, Barrier, FragmentOp, HostOp, Op, Operands, Place, Prim, Root, Scalar, Step, SystemValue, Type,
    TypeId, ValueId, WaveOp,
};

use super::Lowered;
use super::calls::Arguments;
use super::function::Lowering;
use super::places::Lvalue;
use crate::ty::{Item, Ty};

fn host_op(name: &str) -> Option<HostOp> {
    Some(match name {
        "device_open" => HostOp::DeviceOpen,
        "device_name" => HostOp::DeviceName,
        "device_wait" => HostOp::DeviceWait,
        "buffer_create" => HostOp::BufferCreate,
        "buffer_load" => HostOp::BufferLoad,
        "buffer_save" => HostOp::BufferSave,
        "buffer_fill" => HostOp::BufferFill,
        "buffer_copy" => HostOp::BufferCopy,
        "texture_create" => HostOp::TextureCreate,
        "texture_load_png" => HostOp::TextureLoadPng,
        "texture_save_png" => HostOp::TextureSavePng,
        "check_index" => HostOp::CheckIndex,
        "string_concat" => HostOp::StringConcat,
        "string_equal" => HostOp::StringEqual,
        "string_length" => HostOp::StringLength,
        "string_to_int" => HostOp::StringToInt,
        "string_to_float" => HostOp::StringToFloat,
        "list_create" => HostOp::ListCreate,
        "list_resize" => HostOp::ListResize,
        "list_length" => HostOp::ListLength,
        "list_same" => HostOp::ListSame,
        "args_count" => HostOp::ArgsCount,
        "args_get" => HostOp::ArgsGet,
        "clock_seconds" => HostOp::ClockSeconds,
        _ => return None,
    })
}

fn system_value(name: &str) -> Option<SystemValue> {
    Some(match name {
        "group_id" => SystemValue::GroupId,
        "group_thread_id" => SystemValue::GroupThreadId,
        "group_index" => SystemValue::GroupIndex,
        "group_size" => SystemValue::GroupSize,
        "group_count" => SystemValue::GroupCount,
        "lane_index" => SystemValue::WaveLaneIndex,
        "lane_count" => SystemValue::WaveLaneCount,
        _ => return None,
    })
}

fn derivative(name: &str) -> Option<FragmentOp> {
    Some(match name {
        "dx" => FragmentOp::Dx,
        "dy" => FragmentOp::Dy,
        "dx_coarse" => FragmentOp::DxCoarse,
        "dy_coarse" => FragmentOp::DyCoarse,
        "dx_fine" => FragmentOp::DxFine,
        "dy_fine" => FragmentOp::DyFine,
        _ => return None,
    })
}

fn wave_op(name: &str) -> Option<WaveOp> {
    Some(match name {
        "wave_ballot" => WaveOp::Ballot,
        "wave_read_first" => WaveOp::ReadFirst,
        "wave_read_lane" => WaveOp::ReadLane,
        "wave_is_first" => WaveOp::IsFirst,
        _ => match name.split_once('_')? {
            ("reduce", prim) => WaveOp::Reduce(Prim::from_name(prim)?),
            ("prefix", prim) => WaveOp::Prefix(Prim::from_name(prim)?),
            _ => return None,
        },
    })
}

impl<'a> Lowering<'a, '_> {
    pub fn intrinsic(
        &mut self,
        name: &str,
        callee: Item<'a>,
        mut args: Arguments<'a>,
        result: Ty<'a>,
    ) -> Lowered<Option<ValueId>> {
        if let Some(operation) = name.strip_prefix("atomic_") {
            let (target, _) = args.remove(0);
            let operands = self.read_all(&args)?;
            return self.atomic(operation, target, &operands).map(Some);
        }
        let (operands, ty) = (self.read_all(&args)?, self.result_type(result)?);
        if let Some(prim) = Prim::from_name(name) {
            return self.apply(prim, &operands).map(Some);
        }
        if let Some(op) = derivative(name) {
            let of_row = |this: &mut Self, row: &[ValueId]| {
                Ok(this.b.value(Op::Fragment(op, row.into()), this.b.type_of(row[0])))
            };
            return self.by_rows(&operands, of_row).map(Some);
        }
        if let Some(op) = name.strip_prefix("texture_").and_then(slang_ir::TextureOp::from_name) {
            return self.texture_intrinsic(op, &operands, ty);
        }
        if let Some(name) = name.strip_prefix("texel_") {
            return self.texel_intrinsic(name, operands[0], ty).map(Some);
        }
        if let Some(value) = system_value(name) {
            return Ok(Some(self.system_value(value)));
        }
        let op = match name {
            "same" => return Ok(Some(operands[0])),
            "non_uniform" => {
                self.b.module.has_divergent_descriptors = true;
                return Ok(Some(operands[0]));
            }
            "zero" => return Ok(Some(self.b.zero(ty))),
            "differential_sum" => return self.differential_sum(result, operands[0], operands[1]).map(Some),
            "convert" => return self.reshape(operands[0], ty).map(Some),
            "select" => return self.select(operands[0], operands[1], operands[2]).map(Some),
            "reinterpret" => return self.reinterpret(operands[0], ty).map(Some),
            "dynamic_object" => return self.dynamic_object(result, operands[0], operands[1]).map(Some),
            "stride" => {
                let ty = self.pointee_type(callee.args[0])?;
                let stride = self
                    .b
                    .module
                    .layout_of(ty, slang_ir::layout::Rules::C)
                    .extent(&self.b.module.types)
                    .stride();
                return Ok(Some(self.b.u32(stride)));
            }
            "view" if self.b.module.may_view(self.b.type_of(operands[0]), ty) => Op::View(operands[0]),
            "view" => {
                let message = "a buffer with gaps between its words is no byte-address buffer";
                return Err(self.error(Code::Unsupported, message));
            }
            "element_load" | "element_store" => {
                let place = Place::new(Root::Buffer(operands[0])).then(Step::Index(operands[1]));
                match operands.get(2) {
                    Some(&value) => {
                        Op::Store(place.clone(), self.as_element(value, self.b.place_type(&place)))
                    }
                    None => {
                        let stored = self.b.load(place);
                        return Ok(Some(self.as_element(stored, ty)));
                    }
                }
            }
            "same_elements" if self.b.type_of(operands[0]) == ty => return Ok(Some(operands[0])),
            "same_elements" => {
                let message =
                    "a tensor keeps a `bool` in one byte, so it shares no memory with a buffer or pointer";
                return Err(self.error(Code::Unsupported, message).help("use `uint8_t`"));
            }
            "buffer_length" => Op::BufferLength(Place::new(Root::Buffer(operands[0]))),
            "buffer_stride" => {
                let Type::Buffer(buffer) = self.b.module.types[self.b.type_of(operands[0])] else {
                    return Err(Diagnostic::internal(name));
                };
                let stride = self
                    .b
                    .module
                    .layout_of(buffer.element, buffer.rules)
                    .extent(&self.b.module.types)
                    .stride();
                return Ok(Some(self.b.u32(stride)));
            }
            "barrier" => {
                let [groupshared, buffers, sync] =
                    [0, 1, 2].map(|index| callee.args[index].as_int() != Some(0));
                Op::Barrier(Barrier { groupshared, buffers, sync })
            }
            _ => match (wave_op(name), host_op(name)) {
                (Some(op @ (WaveOp::Ballot | WaveOp::IsFirst)), ..) => Op::Wave(op, operands),
                (Some(op), ..) => {
                    let wave = |this: &mut Self, row: &[ValueId]| {
                        Ok(this.b.value(Op::Wave(op, row.into()), this.b.type_of(row[0])))
                    };
                    return self.by_rows(&operands, wave).map(Some);
                }
                (_, Some(op)) => Op::Host(op, operands),
                _ => return Err(Diagnostic::internal(&format!("there is no intrinsic `{name}`"))),
            },
        };
        if ty == TypeId::VOID {
            self.b.effect(op);
            return Ok(None);
        }
        Ok(Some(self.b.value(op, ty)))
    }

    /// Converts between a `bool` and the byte that a tensor keeps it in. Any other value has the type already.
    fn as_element(&mut self, value: ValueId, ty: TypeId) -> ValueId {
        self.b.module.types.lanes(ty).map_or(value, |(scalar, _)| self.b.convert(value, scalar))
    }

    fn read_all(&mut self, args: &Arguments<'a>) -> Lowered<Operands> {
        args.iter().map(|(arg, _)| self.read(arg)).collect()
    }

    fn atomic(&mut self, operation: &str, target: Lvalue<'a>, operands: &[ValueId]) -> Lowered<ValueId> {
        let op =
            AtomicOp::from_name(operation).expect("the library names an atomic").expecting(|| operands[0]);
        let Lvalue::Place(place) = target else {
            return Err(self.error(Code::NotAssignable, "an atomic operation needs a scalar in memory"));
        };
        let ty = self.b.place_type(&place);
        match self.b.module.types[ty] {
            Type::Scalar(scalar) if scalar.is_integer() && scalar.bits() >= 32 => {}
            Type::Scalar(Scalar::F32 | Scalar::F64) if op.takes_float() => {}
            _ => {
                return Err(self.error(
                    Code::Unsupported,
                    format!("there is no atomic `{operation}` of a `{}`", self.b.module.types.display(ty)),
                ));
            }
        }
        Ok(self.b.value(Op::Atomic { op, place, value: operands[operands.len() - 1] }, ty))
    }
}
