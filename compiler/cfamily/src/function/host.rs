//! The operations that only host code has. A fault is a C++ exception.

use slang_ir::{Block, FormatPiece, FormatSpec, HostOp, Inst, Op, ValueId};
use slang_printing::native::element_layout;
use slang_printing::values::PrintsValues;

use super::Body;
use super::pure::text_literal;
use crate::expr::{Expr, list};
use crate::names::quoted;

impl Body<'_, '_> {
    pub(super) fn host_inst(&mut self, inst: &Inst) {
        let call = match &inst.op {
            Op::OnFault { body, cleanup } => return self.on_fault(body, cleanup),
            Op::Host(operation, operands) => self.host_op(inst, *operation, operands),
            Op::Fail(failure) => {
                let kind = if failure.is_assertion { "ASSERTION" } else { "RANGE" };
                format!(
                    "slang::fail(SLANG_ERROR_{kind}, {}, {})",
                    text_literal(&failure.message),
                    self.location()
                )
            }
            Op::Print(pieces, operands) => self.print(inst, pieces, operands),
            Op::Launch { kernel, device, grid, args } => {
                let arguments = [self.take_all(&[*device, *grid]), self.take_all(args)].concat();
                format!("{}({}, {})", self.printer.launches[*kernel], self.location(), list(arguments))
            }
            other => unreachable!("a host partition has no {other:?}"),
        };
        self.evaluate(inst, &Expr::atom(call));
    }

    fn on_fault(&mut self, body: &Block, cleanup: &Block) {
        self.open("try");
        self.block(body);
        self.out.reopen("catch (const slang::Fault&)");
        // A second fault ends the cleanup, and the first goes on.
        self.out.open("try");
        self.block(cleanup);
        self.out.close(" catch (const slang::Fault&) {}");
        self.out.lines("throw;");
        self.out.close("");
    }

    fn host_op(&mut self, inst: &Inst, operation: HostOp, operands: &[ValueId]) -> String {
        let values = self.take_all(operands);
        let (this, at) = (values.first().map(Expr::operand).unwrap_or_default(), self.location());
        let mut element =
            || self.printer.element_type(self.function.type_of(inst.result.expect("the result is a buffer")));
        match operation {
            HostOp::DeviceOpen => format!("slang::Device::open(program(), {this}, {at})"),
            HostOp::DeviceName => format!("{this}.name({at})"),
            HostOp::DeviceWait => format!("{this}.wait({at})"),
            HostOp::BufferCreate => format!("{this}.buffer<{}>({}, {at})", element(), values[1]),
            HostOp::BufferLoad => format!("{this}.load_buffer<{}>({}, {at})", element(), values[1]),
            HostOp::BufferSave => format!("{this}.save({}, {at})", values[1]),
            HostOp::BufferFill => format!("{this}.fill({}, {at})", self.element(operands[0], &values[1])),
            HostOp::BufferCopy => format!("{this}.copy_from({}, {at})", values[1]),
            HostOp::TextureCreate => format!("{this}.texture({}, {at})", values[1]),
            HostOp::TextureLoadPng => format!("{this}.load_png({}, {at})", values[1]),
            HostOp::TextureSavePng => format!("{this}.save_png({}, {at})", values[1]),
            HostOp::CheckIndex => format!("slang::check_index({}, {at})", list(&values)),
            HostOp::StringConcat => format!("slang::concat({}, {at})", list(&values)),
            HostOp::StringEqual => format!("{this} == {}", values[1].operand()),
            HostOp::StringLength => format!("uint({this}.size())"),
            HostOp::StringToInt => {
                format!("slang::get<int>({at}, slang::api().parse_int, slang::lend({this}))")
            }
            HostOp::StringToFloat => {
                format!("slang::get<float>({at}, slang::api().parse_float, slang::lend({this}))")
            }
            HostOp::ListCreate => {
                format!("slang::List::create<{}>({}, {at})", self.item_type(operands[1]), list(&values))
            }
            HostOp::ListResize => {
                format!("{this}.resize<{}>({}, {at})", self.item_type(operands[2]), list(&values[1..]))
            }
            HostOp::ListLength => format!("{this}.length({at})"),
            HostOp::ListSame => format!("{this}.is({})", values[1]),
            HostOp::ArgsCount => "slang::api().argument_count()".into(),
            HostOp::ArgsGet => {
                format!("slang::keep(slang::get<::SlangStr>({at}, slang::api().argument, {this}))")
            }
            HostOp::ClockSeconds => "slang::api().clock_seconds()".into(),
        }
    }

    fn item_type(&mut self, item: ValueId) -> String {
        self.printer.memory_type(self.function.type_of(item))
    }

    /// A value as a whole element of `buffer`.
    fn element(&mut self, buffer: ValueId, value: &Expr) -> String {
        let layout = element_layout(self.printer.module, self.function.type_of(buffer));
        if self.printer.is_stored_as_is(layout) {
            return value.to_string();
        }
        let (ty, element) = (self.printer.stored_type(layout), self.fresh("element"));
        let pack = self.printer.pack(layout, &format!("{element}.bytes"), value);
        self.statement(&format!("{ty} {element}{{}};\n{pack}"));
        element
    }

    fn print(&mut self, inst: &Inst, pieces: &[FormatPiece], operands: &[ValueId]) -> String {
        let mut operands = self.take_all(operands).into_iter();
        let piece = |piece: &FormatPiece| match piece {
            FormatPiece::Text(text) => format!("slang::piece({})", text_literal(text)),
            FormatPiece::Value(spec) => {
                conversion(spec, &operands.next().expect("each conversion has an operand"))
            }
        };
        let pieces: String = pieces.iter().map(piece).map(|piece| format!("\n    {piece},")).collect();
        let function = if inst.result.is_some() { "format" } else { "print" };
        format!("slang::{function}({{{pieces}\n}}, {})", self.location())
    }
}

fn conversion(spec: &FormatSpec, value: &Expr) -> String {
    let letter = if spec.conversion == 's' { String::new() } else { format!("'{}', ", spec.conversion) };
    if (spec.flags.as_str(), spec.width, spec.precision) == ("", None, None) {
        return format!("slang::piece({letter}{value})");
    }
    let [width, precision] = [spec.width, spec.precision].map(|number| number.map_or(-1, i64::from));
    format!("slang::piece({letter}{value}, {}, {width}, {precision})", quoted(&spec.flags))
}
