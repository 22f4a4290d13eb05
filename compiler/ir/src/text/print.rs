//! Writes a module as text. It also prints one that does not verify, for debugging.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::names::{Keyword, TEXTURE_FLAGS, is_word_char};
use crate::layout::Defaults;
use crate::{
    Access, Arg, Block, Constant, FormatPiece, Function, Id, Inst, Label, Literal, Module, Op, Passing,
    Place, Root, Scalar, Space, Step, StructRole, TargetSet, Type, TypeId, ValueId, WaveOp,
};

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = self.scalar().name();
        match self.scalar() {
            Scalar::Bool => write!(f, "{}", self.is_true()),
            Scalar::U32 => write!(f, "{}", self.as_int()),
            scalar if scalar.is_integer() => write!(f, "{}{suffix}", self.as_int()),
            _ if !self.as_float().is_finite() => write!(f, "bits({suffix}, {})", self.bits()),
            Scalar::F32 => write!(f, "{:?}", self.as_float() as f32),
            _ => write!(f, "{:?}{suffix}", self.as_float()),
        }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Zero => f.write_str("zero"),
            Self::Scalar(literal) => literal.fmt(f),
            Self::Aggregate(members) => write!(f, "{{{}}}", joined(members)),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            module: self,
            functions: unique(self.functions.values().map(|function| function.name.as_str())),
            globals: unique(self.globals.values().map(|global| global.name.as_str())),
            structs: FxHashMap::default(),
            struct_copies: Copies::default(),
            head: String::new(),
            text: String::new(),
        };
        printer.declarations();
        write!(f, "{}{}", printer.head, printer.text)
    }
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn name(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word_char);
    if is_plain { text.into() } else { quoted(text) }
}

fn targets(targets: TargetSet) -> String {
    joined(targets.iter().map(|target| target.name()))
}

/// How often each spelling has been used.
#[derive(Default)]
struct Copies(FxHashMap<String, u32>);

impl Copies {
    fn claim(&mut self, spelling: String) -> String {
        let count = self.0.entry(spelling.clone()).or_default();
        *count += 1;
        if *count == 1 { spelling } else { format!("{spelling}#{count}") }
    }
}

fn unique<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut copies = Copies::default();
    texts.map(|text| copies.claim(name(text))).collect()
}

struct Printer<'m> {
    module: &'m Module,
    functions: Vec<String>,
    globals: Vec<String>,
    structs: FxHashMap<TypeId, String>,
    struct_copies: Copies,
    /// The layout, and the structs that `text` uses.
    head: String,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, depth: usize, text: impl Display) {
        self.text += &format!("{:1$}{text}\n", "", depth * 4);
    }

    fn declarations(&mut self) {
        let module = self.module;
        let Defaults { storage, uniform, matrix_order } = module.layout;
        if module.layout != Defaults::default() {
            self.head =
                format!("layout({}, {}, {})\n", storage.keyword(), uniform.keyword(), matrix_order.keyword());
        }
        for (id, global) in module.globals.iter() {
            let (mut space, mut binding, mut number) = (global.space, None, None);
            match &mut space {
                Space::Parameter(own) => binding = own.take(),
                Space::Specialization(own) | Space::Input(own) | Space::Output(own) => {
                    number = Some(std::mem::take(own))
                }
                _ => {}
            }
            let ty = self.ty(global.ty);
            let mut line = format!("{} @{}: {ty}", space.keyword(), self.globals[id.index()]);
            line.extend(binding.map(|binding| format!(" binding({}, {})", binding.set, binding.index)));
            line.extend(number.map(|number| format!(" number({number})")));
            line.extend((global.initial != Constant::Zero).then(|| format!(" = {}", global.initial)));
            line.extend(global.initializer.map(|id| format!(" initializer @{}", self.functions[id.index()])));
            self.line(0, line);
        }
        for (id, function) in module.functions.iter() {
            self.line(0, "");
            let name = self.functions[id.index()].clone();
            FunctionPrinter::new(self, function).print(&name);
        }
        for kernel in module.kernels.values() {
            let function = &self.functions[kernel.function.index()];
            let mut line = format!("kernel {} = @{function} {}", name(&kernel.name), kernel.kind.keyword());
            line.extend(kernel.group_size.map(|size| format!(" group({})", joined(size))));
            line.extend(
                (kernel.targets != TargetSet::ALL).then(|| format!(" targets({})", targets(kernel.targets))),
            );
            self.line(0, line);
        }
        for export in &module.exports {
            let function = &self.functions[export.function.index()];
            self.line(0, format!("export {} = @{function} {}", name(&export.name), export.kind.keyword()));
        }
    }

    fn ty(&mut self, id: TypeId) -> String {
        let module = self.module;
        match &module.types[id] {
            Type::Void => "void".into(),
            Type::Device => "device".into(),
            Type::String => "string".into(),
            Type::List => "list".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(scalar, lanes) => format!("{}x{lanes}", scalar.name()),
            Type::Matrix { scalar, rows, columns } => format!("{}x{rows}x{columns}", scalar.name()),
            Type::Array(element, length) => format!("[{}; {length}]", self.ty(*element)),
            Type::Sampler { compares } => if *compares { "comparison_sampler" } else { "sampler" }.into(),
            Type::Texture(texture) => {
                let texel = self.ty(TypeId::vector(texture.scalar, texture.lanes));
                let flags = [texture.arrayed, texture.multisampled, texture.depth, texture.combined];
                let flags =
                    TEXTURE_FLAGS.into_iter().zip(flags).filter_map(|(word, is_set)| is_set.then_some(word));
                let words = [texture.shape.keyword(), texture.access.keyword()].into_iter().chain(flags);
                format!("texture<{texel} {}>", words.collect::<Vec<_>>().join(" "))
            }
            Type::Buffer(buffer) => {
                let kind = if buffer.access == Access::Read { "buffer" } else { "rw_buffer" };
                let rules = (buffer.rules != module.layout.storage).then(|| buffer.rules.keyword().into());
                let raw = if buffer.is_raw { " raw" } else { "" };
                format!("{kind}<{}{raw}>", joined([self.ty(buffer.element)].into_iter().chain(rules)))
            }
            Type::Struct(_) if self.structs.contains_key(&id) => self.structs[&id].clone(),
            Type::Struct(record) => {
                let fields = joined(record.fields.iter().map(|field| {
                    let order = field.matrix_order.map(|order| format!(" {}", order.keyword()));
                    format!("{}: {}{}", name(&field.name), self.ty(field.ty), order.unwrap_or_default())
                }));
                let role = match record.role {
                    StructRole::Plain => String::new(),
                    StructRole::ConstantBuffer(rules) => format!(" constant_buffer({})", rules.keyword()),
                    StructRole::ParameterBlock(rules) => format!(" parameter_block({})", rules.keyword()),
                };
                // No keyword starts with a capital.
                let is_plain = record.name.starts_with(|first: char| first.is_ascii_uppercase());
                let spelling = if is_plain { name(&record.name) } else { quoted(&record.name) };
                let spelling = self.struct_copies.claim(spelling);
                self.head += &format!("struct {spelling}{role} {{ {fields} }}\n");
                self.structs.insert(id, spelling.clone());
                spelling
            }
        }
    }
}

struct FunctionPrinter<'p, 'm> {
    printer: &'p mut Printer<'m>,
    function: &'m Function,
    params: Vec<String>,
    locals: Vec<String>,
    /// Values and labels are numbered as they appear, so that the text does not depend on ids.
    values: FxHashMap<ValueId, usize>,
    labels: FxHashMap<Label, usize>,
}

impl<'p, 'm> FunctionPrinter<'p, 'm> {
    fn new(printer: &'p mut Printer<'m>, function: &'m Function) -> Self {
        let params = unique(function.params.iter().map(|param| param.name.as_str()));
        Self {
            printer,
            function,
            params,
            locals: Vec::new(),
            values: FxHashMap::default(),
            labels: FxHashMap::default(),
        }
    }

    fn print(mut self, spelling: &str) {
        let function = self.function;
        let params = joined(function.params.iter().zip(&self.params).map(|(param, spelling)| {
            let sigil = if param.passing == Passing::Reference { '&' } else { '%' };
            format!("{sigil}{spelling}: {}", self.printer.ty(param.ty))
        }));
        let mut line = format!("fn @{spelling}({params})");
        line.extend(
            (function.result != TypeId::VOID).then(|| format!(" -> {}", self.printer.ty(function.result))),
        );
        line.extend(function.builtin.then_some(" builtin"));
        line.extend(function.precise.then_some(" precise"));
        if function.external {
            return self.printer.line(0, line + " external");
        }
        self.printer.line(0, line + " {");
        let mut used = vec![false; function.locals.len()];
        crate::walk(&function.body, &mut |inst| {
            inst.op.for_each_place(|place| {
                if let Root::Local(local) = place.root {
                    used[local.index()] = true;
                }
            })
        });
        self.locals = vec![String::new(); used.len()];
        let mut copies = Copies::default();
        for (number, (id, local)) in function.locals.iter().filter(|(id, _)| used[id.index()]).enumerate() {
            let spelling = local.name.as_deref().map_or(number.to_string(), |text| copies.claim(name(text)));
            let ty = self.printer.ty(local.ty);
            self.printer.line(1, format!("var ${spelling}: {ty}"));
            self.locals[id.index()] = spelling;
        }
        function.body.iter().for_each(|inst| self.inst(1, inst));
        self.printer.line(0, "}");
    }

    fn value(&mut self, value: ValueId) -> String {
        if let Some(literal) = self.function.literal(value) {
            return literal.to_string();
        }
        if let Some(position) =
            self.function.params.iter().position(|param| param.passing == Passing::Value(value))
        {
            return format!("%{}", self.params[position]);
        }
        let next = self.values.len();
        format!("%{}", self.values.entry(value).or_insert(next))
    }

    fn values(&mut self, values: &[ValueId]) -> String {
        joined(values.iter().map(|&value| self.value(value)))
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(label).or_insert(next))
    }

    fn place(&mut self, place: &Place) -> String {
        let module = self.printer.module;
        let mut text = match place.root {
            Root::Local(local) => format!("${}", self.locals[local.index()]),
            Root::Param(position) => format!("&{}", self.params[position as usize]),
            Root::Global(global) => format!("@{}", self.printer.globals[global.index()]),
            Root::Buffer(buffer) => self.value(buffer),
            Root::Address(pointer, ty) => format!("<{}>({})", self.printer.ty(ty), self.value(pointer)),
            Root::Item { list, index, ty } => {
                format!("<{}>({}, {})", self.printer.ty(ty), self.value(list), self.value(index))
            }
        };
        let mut ty = module.root_type(self.function, place.root);
        for step in &place.path {
            match (*step, &module.types[ty]) {
                (Step::Index(index), _) => {
                    text += &format!("[{}]", self.value(index));
                    ty = module.types.element(ty).unwrap_or(TypeId::VOID);
                }
                (Step::Field(index), Type::Struct(record)) if (index as usize) < record.fields.len() => {
                    let field = &record.fields[index as usize];
                    let is_unique =
                        record.fields.iter().filter(|other| other.name == field.name).count() == 1;
                    text += &format!(".{}", if is_unique { name(&field.name) } else { index.to_string() });
                    ty = field.ty;
                }
                (Step::Field(index), _) => text += &format!(".{index}"),
            }
        }
        text
    }

    /// Prints `head { first } word { second }`, without the second part if it is empty.
    fn blocks(&mut self, depth: usize, head: String, first: &Block, word: &str, second: &Block) {
        self.printer.line(depth, head + " {");
        first.iter().for_each(|inst| self.inst(depth + 1, inst));
        if !second.is_empty() {
            self.printer.line(depth, format!("}} {word} {{"));
            second.iter().for_each(|inst| self.inst(depth + 1, inst));
        }
        self.printer.line(depth, "}");
    }

    fn inst(&mut self, depth: usize, inst: &Inst) {
        let none = &Block::new();
        let text = match &inst.op {
            Op::Prim(prim, operands) => format!("{} {}", prim.name(), self.values(operands)),
            &Op::Select { condition, accept, reject } => {
                format!("select {}", self.values(&[condition, accept, reject]))
            }
            Op::Convert(value) => format!("convert {}", self.value(*value)),
            Op::Bitcast(value) => format!("bitcast {}", self.value(*value)),
            Op::Zero => "zero".into(),
            Op::Construct(members) => format!("construct({})", self.values(members)),
            Op::Extract(value, index) => format!("extract {}, {index}", self.value(*value)),
            Op::Load(place) => format!("load {}", self.place(place)),
            Op::Store(place, value) => format!("store {}, {}", self.place(place), self.value(*value)),
            Op::Atomic { op, place, value } => {
                let expected =
                    op.expected().map(|value| format!("({})", self.value(value))).unwrap_or_default();
                format!("atomic {}{expected} {}, {}", op.name(), self.place(place), self.value(*value))
            }
            Op::BufferLength(place) => format!("length {}", self.place(place)),
            Op::AddressOf(place) => format!("address {}", self.place(place)),
            Op::View(value) => format!("view {}", self.value(*value)),
            Op::Call { callee, args } => {
                let args = joined(args.iter().map(|arg| match arg {
                    Arg::Value(value) => self.value(*value),
                    Arg::Reference(place) => self.place(place),
                }));
                format!("call @{}({args})", self.printer.functions[callee.index()])
            }
            Op::If { condition, accept, reject } => {
                let head = format!("if {}", self.value(*condition));
                return self.blocks(depth, head, accept, "else", reject);
            }
            Op::Loop { label, body, step } => {
                let head = format!("loop {}", self.label(*label));
                return self.blocks(depth, head, body, "step", step);
            }
            Op::Block { label, body } => {
                let head = format!("block {}", self.label(*label));
                return self.blocks(depth, head, body, "", none);
            }
            Op::IfTarget { targets: chosen, accept, reject } => {
                return self.blocks(
                    depth,
                    format!("if_target({})", targets(*chosen)),
                    accept,
                    "else",
                    reject,
                );
            }
            Op::OnFault { body, cleanup } => {
                return self.blocks(depth, "try".into(), body, "on_fault", cleanup);
            }
            Op::Switch { label, selector, cases, default } => {
                let head = format!("switch {} {} {{", self.label(*label), self.value(*selector));
                self.printer.line(depth, head);
                for case in cases {
                    self.blocks(depth + 1, format!("case {}", joined(&case.values)), &case.body, "", none);
                }
                self.blocks(depth + 1, "default".into(), default, "", none);
                "}".into()
            }
            Op::Break(label) => format!("break {}", self.label(*label)),
            Op::Continue(label) => format!("continue {}", self.label(*label)),
            Op::Return(None) => "return".into(),
            Op::Return(Some(value)) => format!("return {}", self.value(*value)),
            Op::System(value) => format!("system {}", value.keyword()),
            Op::Barrier(barrier) => {
                let kinds = [
                    (barrier.groupshared, "groupshared"),
                    (barrier.buffers, "buffers"),
                    (barrier.sync, "sync"),
                ];
                format!(
                    "barrier({})",
                    joined(kinds.into_iter().filter_map(|(set, word)| set.then_some(word)))
                )
            }
            Op::Wave(WaveOp::Reduce(prim), operands) => {
                format!("wave reduce {}({})", prim.name(), self.values(operands))
            }
            Op::Wave(WaveOp::Prefix(prim), operands) => {
                format!("wave prefix {}({})", prim.name(), self.values(operands))
            }
            Op::Wave(op, operands) => format!("wave {}({})", op.keyword(), self.values(operands)),
            Op::Fragment(op, operands) => format!("fragment {}({})", op.keyword(), self.values(operands)),
            Op::Texture(op, operands) => format!("texture {}({})", op.name(), self.values(operands)),
            Op::Host(op, operands) => format!("host {}({})", op.keyword(), self.values(operands)),
            Op::Text(text) => format!("text {}", quoted(text)),
            Op::Fail(failure) => {
                let kind = if failure.is_assertion { " assertion" } else { "" };
                format!(
                    "fail{kind} {} {} {}",
                    failure.number,
                    quoted(&failure.message),
                    quoted(&failure.location)
                )
            }
            Op::Print(pieces, operands) => {
                let mut operands = operands.iter();
                let size = |size: Option<u32>| size.map_or("_".into(), |size| size.to_string());
                let pieces = pieces.iter().map(|piece| match piece {
                    FormatPiece::Text(text) => quoted(text),
                    FormatPiece::Value(spec) => {
                        let (flags, width, precision) =
                            (quoted(&spec.flags), size(spec.width), size(spec.precision));
                        let value = operands.next().map(|&value| self.value(value)).unwrap_or_default();
                        format!("spec({flags}, {width}, {precision}, \"{}\") {value}", spec.conversion)
                    }
                });
                format!("print({})", joined(pieces))
            }
            Op::Launch { kernel, device, grid, args } => {
                // A host partition keeps its kernels' names outside its module.
                let known = self.printer.module.kernels.get(*kernel);
                let kernel =
                    known.map_or_else(|| format!("kernel{}", kernel.index()), |kernel| name(&kernel.name));
                format!("launch {kernel}({})", self.values(&[&[*device, *grid], &args[..]].concat()))
            }
        };
        let result = inst.result.map(|result| {
            format!("{}: {} = ", self.value(result), self.printer.ty(self.function.type_of(result)))
        });
        self.printer.line(depth, result.unwrap_or_default() + &text);
    }
}
