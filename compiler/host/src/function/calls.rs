//! Calls: of Slang functions, of the host library, and of kernels.

use slang_ir::{Arg, FormatPiece, FormatSpec, FuncId, HostOp, Inst, KernelId, Scalar, Type, TypeId, ValueId};
use slang_printing::native::{element_layout, is_native_element};
use slang_printing::values::PrintsValues;

use super::places::Located;
use super::{Body, hidden_arguments};
use crate::effects::host_op_faults;
use crate::expr::{self, Expr};
use crate::types::to_member;
use crate::writer::emit;

impl Body<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, callee: FuncId, args: &[Arg]) {
        let effects = self.printer.effects.functions[callee].clone();
        if effects.may_write() {
            self.flush();
        }
        let mut arguments: Vec<_> = hidden_arguments(&effects).collect();
        let mut copied_out = Vec::new();
        for (arg, &written) in args.iter().zip(&effects.writes) {
            let place = match arg {
                Arg::Value(value) => {
                    arguments.push(self.argument(*value));
                    continue;
                }
                Arg::Reference(place) => place,
            };
            let located = self.locate(place, inst.span);
            match &located {
                Located::Variable { expr, ty, is_member }
                    if !(*is_member && *ty == TypeId::BOOL
                        || self.printer.effects.is_shared(place, callee, args)) =>
                {
                    arguments.push(expr.borrowed(written));
                }
                _ => {
                    let ty = self.printer.module.place_type(self.function, place);
                    let value = self.read(&located, inst.span).owned(self.printer.types.is_copy(ty));
                    let copy = self.fresh("copy");
                    emit!(self.out, "let mut {copy} = {value};");
                    arguments.push(Expr::place(copy.clone()).borrowed(written));
                    copied_out.extend(written.then_some((located, copy)));
                }
            }
        }

        if let Some(bytes) = effects.reserve() {
            let check = format!("stack.reserve({bytes})");
            emit!(self.out, "{};", self.unwrap(&check, inst.span).text());
        }
        let mut call = format!("{}({})", self.printer.functions[callee], arguments.join(", "));
        if !copied_out.is_empty() {
            // Cleanups see what the callee wrote before a fault, as they would through a reference.
            let outcome = self.fresh("outcome");
            emit!(self.out, "let {outcome} = {call};");
            call = outcome;
            for (located, copy) in copied_out {
                self.write(&located, copy, inst.span);
            }
        }
        self.conclude(inst, call, effects.faults);
    }

    pub(super) fn host_op(&mut self, inst: &Inst, operation: HostOp, operands: &[ValueId]) {
        let values = self.take_all(operands);
        let this = values.first().map(Expr::receiver).unwrap_or_default();
        let borrow = |position: usize| values[position].borrowed(false);
        let buffer = inst.result.map(|result| self.function.type_of(result));
        let buffer = buffer.filter(|&ty| matches!(self.printer.module.types[ty], Type::Buffer(_)));
        let element = buffer.map(|ty| self.printer.types.element_name(ty)).unwrap_or_default();
        let call = match operation {
            HostOp::DeviceOpen => format!("rt::Device::open(program(), {})", borrow(0)),
            HostOp::DeviceName => format!("{this}.name()"),
            HostOp::DeviceWait => format!("{this}.wait()"),
            HostOp::BufferCreate => format!("{this}.buffer::<{element}>({})", values[1].text()),
            HostOp::BufferLoad => format!("{this}.load_buffer::<{element}>({})", borrow(1)),
            HostOp::BufferSave => format!("{this}.save({})", borrow(1)),
            HostOp::BufferFill => format!("{this}.fill({})", self.element(operands[0], &values[1])),
            HostOp::BufferCopy => format!("{this}.copy_from({})", borrow(1)),
            HostOp::TextureCreate => format!("{this}.texture({})", borrow(1)),
            HostOp::TextureLoadPng => format!("{this}.load_png({})", borrow(1)),
            HostOp::TextureSavePng => format!("{this}.save_png({})", borrow(1)),
            HostOp::CheckIndex => format!("rt::index({}, {})", values[0].text(), values[1].text()),
            HostOp::StringConcat => format!("rt::concat({}, {})", borrow(0), borrow(1)),
            HostOp::StringEqual => format!("{this}.as_str() == {}.as_str()", values[1].receiver()),
            HostOp::StringLength => format!("{this}.as_str().len() as u32"),
            HostOp::StringToInt => format!("rt::parse_int({})", borrow(0)),
            HostOp::StringToFloat => format!("rt::parse_float({})", borrow(0)),
            HostOp::ListCreate => {
                format!("rt::List::new({}, {})", values[0].text(), self.item(operands[1], &values[1]))
            }
            HostOp::ListResize => {
                format!("{this}.resize({}, {})", values[1].text(), self.item(operands[2], &values[2]))
            }
            HostOp::ListLength => format!("{this}.length()"),
            HostOp::ListSame => format!("{this}.is({})", borrow(1)),
            HostOp::ArgsCount => "rt::argument_count()".into(),
            HostOp::ArgsGet => format!("rt::argument({})", values[0].text()),
            HostOp::ClockSeconds => "rt::clock_seconds()".into(),
        };
        self.conclude(inst, call, host_op_faults(operation));
    }

    /// A value as an item of a list.
    fn item(&self, id: ValueId, value: &Expr) -> String {
        let ty = self.function.type_of(id);
        to_member(ty, value.owned(self.printer.types.is_copy(ty)))
    }

    /// A value as a whole element of `buffer`.
    fn element(&mut self, buffer: ValueId, value: &Expr) -> String {
        let (buffer, bytes) = (self.function.type_of(buffer), self.fresh("bytes"));
        let types = &mut self.printer.types;
        let layout = element_layout(types.module, buffer);
        let value = to_member(layout.ty, value.text());
        if is_native_element(types.module, layout) {
            return value;
        }
        emit!(self.out, "let mut {bytes} = [0u8; {}];", layout.extent(&types.module.types).stride());
        self.out.lines(&types.pack(layout, &format!("&mut {bytes}"), "0", &value));
        bytes
    }

    pub(super) fn print(&mut self, inst: &Inst, pieces: &[FormatPiece], operands: &[ValueId]) {
        let mut operands = operands.iter();
        let piece = |piece: &FormatPiece| match piece {
            FormatPiece::Text(text) => format!("rt::Print::text({text:?})"),
            FormatPiece::Value(spec) => {
                self.conversion(spec, *operands.next().expect("each conversion has an operand"))
            }
        };
        let pieces: Vec<_> = pieces.iter().map(piece).collect();
        let list = match &pieces[..] {
            [only] => only.clone(),
            _ => pieces.iter().map(|piece| format!("\n    {piece},")).collect::<String>() + "\n",
        };
        let function = if inst.result.is_some() { "format" } else { "print" };
        self.conclude(inst, format!("rt::{function}(&[{list}])"), true);
    }

    fn conversion(&mut self, spec: &FormatSpec, operand: ValueId) -> String {
        let value = self.take(operand);
        let mut piece = match spec.conversion {
            's' => format!("rt::Print::text({}.as_str())", value.receiver()),
            letter => {
                let bits = expr::bitcast(&value, self.lanes(operand).0, Scalar::U64);
                format!("rt::Print::number(b{letter:?}, {})", bits.text())
            }
        };
        if !spec.flags.is_empty() {
            piece += &format!(".flags({:?})", spec.flags);
        }
        for (method, number) in [("width", spec.width), ("precision", spec.precision)] {
            piece.extend(number.map(|number| format!(".{method}({number})")));
        }
        piece
    }

    pub(super) fn launch(
        &mut self,
        inst: &Inst,
        kernel: KernelId,
        device_and_grid: [ValueId; 2],
        args: &[ValueId],
    ) {
        let arguments: Vec<_> =
            device_and_grid.iter().chain(args).map(|&value| self.argument(value)).collect();
        self.conclude(inst, format!("{}({})", self.printer.launches[kernel], arguments.join(", ")), true);
    }

    pub(super) fn conclude(&mut self, inst: &Inst, call: String, faults: bool) {
        let expr = if faults { self.unwrap(&call, inst.span) } else { Expr::operator(call) };
        self.evaluate(inst, &expr);
    }
}
