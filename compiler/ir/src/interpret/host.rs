//! Runs host code.

use std::rc::Rc;

use super::datum::Datum;
use super::list::List;
use super::memory::{World, elements, range_fault};
use super::thread::{Pause, Thread};
use super::{Fault, Outcome};
use crate::{
    FormatPiece, FuncId, GlobalId, HostOp, HostPartition, Id, Inst, Interface, KernelId, Literal, Op, Scalar,
    SlotKind, TypeId, Types,
};

/// An operand of [`Op::Print`], in the type that its [`crate::FormatSpec`] asks for.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Printed<'a> {
    /// For `d`.
    Signed(i64),
    /// For `u`, `o`, `x`, `X` and `c`.
    Unsigned(u64),
    /// For `f`, `e`, `g` and their capitals.
    Float(f64),
    /// For `s`.
    Text(&'a str),
}

/// The host library: see [`HostOp`]. An error is the message of a fault. Offsets and sizes are in
/// bytes, and the interpreter has checked that those of `read` and `write` are in range.
pub trait Host {
    /// What a value of [`crate::Type::Device`] holds.
    type Device: 'static;
    /// What a buffer's or texture's handle holds.
    type Buffer: 'static;

    /// The name `auto` asks for the default.
    fn open_device(&mut self, name: &str) -> Result<Self::Device, String>;
    /// What a program prints to say where it runs.
    fn device_name(&mut self, device: &Self::Device) -> String;
    /// Returns when the device's launches have ended.
    fn wait(&mut self, device: &Self::Device) -> Result<(), String>;

    /// A buffer of `count` zeroed elements, each `stride` bytes long.
    fn create_buffer(
        &mut self,
        device: &Self::Device,
        count: u32,
        stride: u32,
    ) -> Result<Self::Buffer, String>;
    /// A buffer with a file's bytes.
    fn load_buffer(&mut self, device: &Self::Device, path: &str, stride: u32)
    -> Result<Self::Buffer, String>;
    /// Writes a buffer's bytes to a file.
    fn save_buffer(&mut self, buffer: &Self::Buffer, path: &str) -> Result<(), String>;
    /// `element` is one stride long.
    fn fill_buffer(&mut self, buffer: &Self::Buffer, element: &[u8]) -> Result<(), String>;
    /// Copies the whole of `source`, which must be as long as `destination`.
    fn copy_buffer(&mut self, destination: &Self::Buffer, source: &Self::Buffer) -> Result<(), String>;
    /// In bytes.
    fn buffer_size(&mut self, buffer: &Self::Buffer) -> usize;
    /// Fills `into` with the bytes from `offset` on.
    fn read(&mut self, buffer: &Self::Buffer, offset: usize, into: &mut [u8]) -> Result<(), String>;
    /// Replaces the bytes from `offset` on.
    fn write(&mut self, buffer: &Self::Buffer, offset: usize, bytes: &[u8]) -> Result<(), String>;

    /// A texture is the buffer of its words.
    fn create_texture(
        &mut self,
        device: &Self::Device,
        description: [u32; 10],
    ) -> Result<Self::Buffer, String>;
    /// A 2D texture with the picture of a PNG file.
    fn load_png(&mut self, device: &Self::Device, path: &str) -> Result<Self::Buffer, String>;
    /// Writes a texture as a PNG file.
    fn save_png(&mut self, texture: &Self::Buffer, path: &str) -> Result<(), String>;

    /// It is an error if the text is no `int`.
    fn parse_int(&mut self, text: &str) -> Result<i32, String>;
    /// It is an error if the text is no number.
    fn parse_float(&mut self, text: &str) -> Result<f32, String>;
    /// The length of the program's command line.
    fn argument_count(&mut self) -> u32;
    /// One word of the command line. An index past the end is an error.
    fn argument(&mut self, index: u32) -> Result<String, String>;
    /// A steady clock, of which only differences mean anything.
    fn clock_seconds(&mut self) -> f64;
    /// What C's `printf` makes of them.
    fn format(&mut self, format: &[FormatPiece], operands: &[Printed]) -> Vec<u8>;
    /// Writes to standard output.
    fn print(&mut self, text: &[u8]) -> Result<(), String>;

    /// `kernel` is one of [`HostPartition::kernels`], and `data` and `buffers` follow its interface.
    /// A buffer is `None` if it is not set.
    fn launch(
        &mut self,
        kernel: KernelId,
        device: &Self::Device,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&Self::Buffer>],
    ) -> Result<(), String>;
}

/// Runs a function without parameters, such as `main`, and gives its result if that is a scalar.
pub fn host(
    partition: &HostPartition,
    function: FuncId,
    host: &mut impl Host,
) -> Result<Option<Literal>, Fault> {
    run(partition, function, Vec::new(), host)
        .map(|result| if let Datum::Scalar(result) = result { Some(result) } else { None })
}

/// Values as an [`Interface`] lays them out. A buffer is `None` if it is not set.
pub struct Values<Buffer> {
    /// The block of plain data.
    pub data: Vec<u8>,
    /// By the indices of their slots.
    pub buffers: Vec<Option<Rc<Buffer>>>,
}

/// Runs a function that takes only values. The interfaces are those of its parameters and of its result.
pub fn call<H: Host>(
    partition: &HostPartition,
    function: FuncId,
    host: &mut H,
    [parameters, result]: [&Interface; 2],
    given: Values<H::Buffer>,
) -> Result<Values<H::Buffer>, Fault> {
    let (types, fault) = (&partition.module().types, |message| Fault { message, calls: Vec::new() });
    let mut arguments: Vec<_> =
        parameters.parameters.iter().map(|parameter| Datum::zero(types, parameter.ty)).collect();
    for slot in &parameters.slots {
        *arguments[slot.parameter as usize].at_mut(&slot.path) = match slot.kind {
            SlotKind::Buffer { index, .. } => {
                given.buffers[index as usize].clone().map_or(Datum::Nothing, |buffer| Datum::Handle(buffer))
            }
            SlotKind::Data { offset, layout } => {
                Datum::decode_from(types, layout, &given.data[offset as usize..]).map_err(fault)?
            }
        };
    }
    let returned = run(partition, function, arguments, host)?;
    encode(types, result, &[&returned]).map_err(fault)
}

fn encode<Buffer: 'static>(
    types: &Types,
    interface: &Interface,
    values: &[&Datum],
) -> Outcome<Values<Buffer>> {
    let (mut data, mut buffers) = (vec![0; interface.data_size as usize], Vec::new());
    for slot in &interface.slots {
        match (slot.kind, values[slot.parameter as usize].at(&slot.path)) {
            (SlotKind::Buffer { .. }, Datum::Handle(handle)) => buffers.push(handle.clone().downcast().ok()),
            (SlotKind::Buffer { .. }, _) => buffers.push(None),
            (SlotKind::Data { offset, layout }, datum) => {
                datum.encode_into(types, layout, &mut data[offset as usize..])?
            }
        }
    }
    Ok(Values { data, buffers })
}

fn run(
    partition: &HostPartition,
    function: FuncId,
    arguments: Vec<Datum>,
    host: &mut impl Host,
) -> Result<Datum, Fault> {
    let module = partition.module();
    let globals =
        module.globals.values().map(|global| Datum::from_constant(&module.types, global.ty, &global.initial));
    let mut world = HostWorld { partition, globals: globals.collect(), pointed_buffers: Vec::new(), host };
    let mut thread = Thread::new(module, function, arguments, &mut world)?;
    loop {
        match thread.run(&mut world)? {
            Pause::Done(result) => return Ok(result),
            Pause::At(inst) => match world.perform(&thread, inst) {
                Ok(result) => thread.resume(result),
                Err(message) => thread.fail(message)?,
            },
        }
    }
}

struct HostWorld<'a, H> {
    partition: &'a HostPartition,
    globals: Vec<Datum>,
    pointed_buffers: Vec<Datum>,
    host: &'a mut H,
}

impl<H: Host> World for HostWorld<'_, H> {
    const MAX_DEPTH: usize = 10_000;

    fn global(&mut self, id: GlobalId) -> Outcome<&mut Datum> {
        Ok(&mut self.globals[id.index()])
    }

    fn pointed_buffers(&mut self) -> Outcome<&mut Vec<Datum>> {
        Ok(&mut self.pointed_buffers)
    }

    fn size(&mut self, buffer: &Datum) -> Outcome<usize> {
        Ok(self.host.buffer_size(buffer.handle("buffer")?))
    }

    fn read(&mut self, buffer: &Datum, offset: usize, into: &mut [u8]) -> Outcome {
        self.host.read(buffer.handle("buffer")?, offset, into)
    }

    fn write(&mut self, buffer: &Datum, offset: usize, bytes: &[u8]) -> Outcome {
        self.host.write(buffer.handle("buffer")?, offset, bytes)
    }
}

impl<H: Host> HostWorld<'_, H> {
    fn perform(&mut self, thread: &Thread, inst: &Inst) -> Outcome<Datum> {
        let mut operands = Vec::new();
        inst.op.for_each_operand(|&operand| operands.push(thread.get(operand)));
        match &inst.op {
            Op::Host(op, values) => {
                let buffer = if *op == HostOp::BufferFill { Some(values[0]) } else { inst.result };
                return self.library(
                    *op,
                    &operands,
                    buffer.map_or(TypeId::VOID, |value| thread.function().type_of(value)),
                );
            }
            Op::Print(format, _) => {
                let text = self.host.format(format, &operands.into_iter().map(printed).collect::<Vec<_>>());
                if inst.result.is_some() {
                    return string(&String::from_utf8_lossy(&text));
                }
                self.host.print(&text)?
            }
            Op::Fail(failure) => return Err(failure.message.clone()),
            Op::Launch { kernel, .. } => self.launch(*kernel, operands[0], operands[1], &operands[2..])?,
            _ => return Err("the interpreter cannot run this in host code".into()),
        }
        Ok(Datum::Nothing)
    }

    /// `buffer_type` is that of the buffer that is made or filled, if any.
    fn library(&mut self, op: HostOp, operands: &[&Datum], buffer_type: TypeId) -> Outcome<Datum> {
        let (module, host) = (self.partition.module(), &mut *self.host);
        let device = || operands[0].handle::<H::Device>("device");
        let buffer = |position: usize| operands[position].handle::<H::Buffer>("buffer");
        let text = |position: usize| operands[position].text();
        let stride = || elements(module, buffer_type).1;
        let nothing = |()| Datum::Nothing;
        Ok(match op {
            HostOp::DeviceOpen => Datum::Handle(Rc::new(host.open_device(text(0))?)),
            HostOp::DeviceName => Datum::Text(host.device_name(device()?).into()),
            HostOp::DeviceWait => nothing(host.wait(device()?)?),
            HostOp::BufferCreate => {
                Datum::Handle(Rc::new(host.create_buffer(device()?, operands[1].as_u32(), stride())?))
            }
            HostOp::BufferLoad => Datum::Handle(Rc::new(host.load_buffer(device()?, text(1), stride())?)),
            HostOp::BufferSave => nothing(host.save_buffer(buffer(0)?, text(1))?),
            HostOp::BufferCopy => nothing(host.copy_buffer(buffer(0)?, buffer(1)?)?),
            HostOp::BufferFill => {
                let mut element = vec![0; stride() as usize];
                operands[1].encode_into(&module.types, elements(module, buffer_type).0, &mut element)?;
                nothing(host.fill_buffer(buffer(0)?, &element)?)
            }
            HostOp::TextureCreate => {
                let description = std::array::from_fn(|index| operands[1].members()[index].as_u32());
                Datum::Handle(Rc::new(host.create_texture(device()?, description)?))
            }
            HostOp::TextureLoadPng => Datum::Handle(Rc::new(host.load_png(device()?, text(1))?)),
            HostOp::TextureSavePng => nothing(host.save_png(buffer(0)?, text(1))?),
            HostOp::CheckIndex => match [0, 1].map(|position| operands[position].as_u32()) {
                [index, length] if index < length => Datum::Nothing,
                [index, length] => return Err(range_fault(index, length)),
            },
            HostOp::StringConcat => string(&[text(0), text(1)].concat())?,
            HostOp::StringEqual => Datum::Scalar(Literal::bool(text(0) == text(1))),
            HostOp::StringLength => Datum::u32(text(0).len() as u32),
            HostOp::StringToInt => Datum::Scalar(Literal::i32(host.parse_int(text(0))?)),
            HostOp::StringToFloat => Datum::Scalar(Literal::f32(host.parse_float(text(0))?)),
            HostOp::ListCreate => {
                let list = List::default();
                list.resize(operands[0].as_u32(), operands[1])?;
                Datum::Handle(Rc::new(list))
            }
            HostOp::ListResize => nothing(List::of(operands[0])?.resize(operands[1].as_u32(), operands[2])?),
            HostOp::ListLength => Datum::u32(List::of(operands[0])?.0.borrow().len() as u32),
            HostOp::ListSame => Datum::Scalar(Literal::bool(operands[0].is(operands[1]))),
            HostOp::ArgsCount => Datum::u32(host.argument_count()),
            HostOp::ArgsGet => Datum::Text(host.argument(operands[0].as_u32())?.into()),
            HostOp::ClockSeconds => Datum::Scalar(Literal::from_float(Scalar::F64, host.clock_seconds())),
        })
    }

    fn launch(&mut self, kernel: KernelId, device: &Datum, grid: &Datum, arguments: &[&Datum]) -> Outcome {
        let interface = &self.partition.kernels()[kernel].interface;
        let Values { data, buffers } = encode(&self.partition.module().types, interface, arguments)?;
        let buffers: Vec<_> = buffers.iter().map(Option::as_deref).collect();
        let grid = [0, 1, 2].map(|axis| grid.at(&[axis]).as_u32());
        self.host.launch(kernel, device.handle("device")?, grid, &data, &buffers)
    }
}

fn string(text: &str) -> Outcome<Datum> {
    if text.len() > 256 << 20 {
        return Err("the string is longer than the limit of 256 MiB".into());
    }
    Ok(Datum::Text(text.into()))
}

fn printed(datum: &Datum) -> Printed<'_> {
    match datum {
        Datum::Scalar(literal) if literal.scalar().is_float() => Printed::Float(literal.as_float()),
        Datum::Scalar(literal) if literal.scalar().is_signed() => Printed::Signed(literal.as_int() as i64),
        Datum::Scalar(literal) => Printed::Unsigned(literal.bits()),
        _ => Printed::Text(datum.text()),
    }
}
