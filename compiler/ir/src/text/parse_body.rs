//! Reads the instructions of a function.

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;

use super::lexer::{Cursor, Name, Parsed, Token};
use super::parse::Parser;
use crate::verify::result_type;
use crate::{
    Arg, AtomicOp, Barrier, Block, Case, FormatPiece, FormatSpec, FuncId, Function, Inst, Label, Local,
    LocalId, Op, Operands, Place, Prim, Root, Step, TextureOp, Type, ValueId, WaveOp,
};

/// The names of one function. A value or label that is defined again hides the earlier one.
#[derive(Default)]
pub(super) struct Scope {
    pub values: FxHashMap<Name, ValueId>,
    pub references: FxHashMap<Name, u32>,
    locals: FxHashMap<Name, LocalId>,
    labels: FxHashMap<Name, Label>,
}

pub(super) fn parse_body(parser: &mut Parser, id: FuncId, scope: Scope) -> Parsed<()> {
    // The signature stays in the module, for recursive calls.
    let function = parser.module.functions[id].clone();
    let mut reader = BodyParser { parser, function, scope };
    reader.function.body = reader.block()?;
    reader.parser.module.functions[id] = reader.function;
    Ok(())
}

struct BodyParser<'p> {
    parser: &'p mut Parser,
    function: Function,
    scope: Scope,
}

impl BodyParser<'_> {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.parser.cursor
    }

    fn block(&mut self) -> Parsed<Block> {
        self.cursor().mark('{')?;
        let mut block = Block::new();
        while !self.cursor().eat('}') {
            if self.cursor().eat_word("var") {
                let name = self.cursor().sigil('$')?;
                let is_named = !name.text.bytes().all(|byte| byte.is_ascii_digit());
                let local =
                    Local { name: is_named.then(|| name.text.clone()), ty: self.parser.annotation()? };
                self.scope.locals.insert(name, self.function.locals.push(local));
            } else {
                block.push(self.inst()?);
            }
        }
        Ok(block)
    }

    fn block_after(&mut self, word: &str) -> Parsed<Block> {
        if self.cursor().eat_word(word) { self.block() } else { Ok(Block::new()) }
    }

    fn inst(&mut self) -> Parsed<Inst> {
        if !matches!(self.cursor().peek(), Token::Sigil('%', _)) {
            return Ok(Inst { op: self.op()?, result: None, span: Span::NONE });
        }
        let name = self.cursor().sigil('%')?;
        let declared = self.cursor().eat(':').then(|| self.parser.ty()).transpose()?;
        self.cursor().mark('=')?;
        let op = self.op()?;
        let ty = match declared {
            Some(ty) => ty,
            None => {
                self.parser.module.types.intern(Type::Device);
                self.parser.module.types.intern(Type::String);
                self.parser.module.types.intern(Type::List);
                result_type(&self.parser.module, &self.function, &op, None)
                    .map_err(|why| self.cursor().error(why))?
            }
        };
        let result = self.function.new_value(ty);
        self.scope.values.insert(name, result);
        Ok(Inst { op, result: Some(result), span: Span::NONE })
    }

    fn op(&mut self) -> Parsed<Op> {
        let word = self.cursor().name()?;
        Ok(match word.text.as_str() {
            "select" => Op::Select {
                condition: self.value()?,
                accept: self.next_value()?,
                reject: self.next_value()?,
            },
            "convert" => Op::Convert(self.value()?),
            "bitcast" => Op::Bitcast(self.value()?),
            "zero" => Op::Zero,
            "construct" => Op::Construct(self.operands()?),
            "extract" => {
                let value = self.value()?;
                self.cursor().mark(',')?;
                Op::Extract(value, self.cursor().number()?)
            }
            "load" => Op::Load(self.place()?),
            "store" => Op::Store(self.place()?, self.next_value()?),
            "atomic" => Op::Atomic { op: self.atomic_op()?, place: self.place()?, value: self.next_value()? },
            "length" => Op::BufferLength(self.place()?),
            "address" => Op::AddressOf(self.place()?),
            "view" => Op::View(self.value()?),
            "call" => Op::Call { callee: self.parser.function()?, args: self.list(Self::arg)? },
            "if" => {
                Op::If { condition: self.value()?, accept: self.block()?, reject: self.block_after("else")? }
            }
            "loop" => {
                Op::Loop { label: self.new_label()?, body: self.block()?, step: self.block_after("step")? }
            }
            "switch" => self.switch()?,
            "block" => Op::Block { label: self.new_label()?, body: self.block()? },
            "break" => Op::Break(self.label()?),
            "continue" => Op::Continue(self.label()?),
            "return" if self.cursor().peek() == &Token::Mark('}') => Op::Return(None),
            "return" => Op::Return(Some(self.value()?)),
            "if_target" => Op::IfTarget {
                targets: self.parser.targets()?,
                accept: self.block()?,
                reject: self.block_after("else")?,
            },
            "try" => Op::OnFault { body: self.block()?, cleanup: self.block_after("on_fault")? },
            "system" => Op::System(self.cursor().keyword()?),
            "barrier" => {
                let words = self.list(|this| this.cursor().name())?;
                let kinds = ["groupshared", "buffers", "sync"];
                if let Some(other) = words.iter().find(|word| !kinds.contains(&word.text.as_str())) {
                    return Err(self.parser.unknown(other));
                }
                let [groupshared, buffers, sync] =
                    kinds.map(|kind| words.iter().any(|word| word.text == kind));
                Op::Barrier(Barrier { groupshared, buffers, sync })
            }
            "wave" => Op::Wave(self.wave_op()?, self.operands()?),
            "fragment" => Op::Fragment(self.cursor().keyword()?, self.operands()?),
            "texture" => {
                let name = self.cursor().name()?;
                Op::Texture(
                    TextureOp::from_name(&name.text).ok_or_else(|| self.parser.unknown(&name))?,
                    self.operands()?,
                )
            }
            "host" => Op::Host(self.cursor().keyword()?, self.operands()?),
            "text" => Op::Text(self.cursor().name()?.text),
            "fail" => Op::Fail(Box::new(crate::Failure {
                is_assertion: self.cursor().eat_word("assertion"),
                number: self.cursor().number()?,
                message: self.cursor().name()?.text,
                location: self.cursor().name()?.text,
            })),
            "print" => {
                let (pieces, values): (_, Vec<_>) = self.list(Self::format_piece)?.into_iter().unzip();
                Op::Print(pieces, values.into_iter().flatten().collect())
            }
            "launch" => {
                let name = self.cursor().name()?;
                let kernel = self.parser.module.kernels.iter().find(|(_, kernel)| kernel.name == name.text);
                let kernel = kernel.ok_or_else(|| self.parser.unknown(&name))?.0;
                let [device, grid, ref args @ ..] = self.operands()?[..] else {
                    return Err(self.cursor().error("a launch takes a device and a grid"));
                };
                Op::Launch { kernel, device, grid, args: args.into() }
            }
            other => {
                Op::Prim(Prim::from_name(other).ok_or_else(|| self.parser.unknown(&word))?, self.operands()?)
            }
        })
    }

    fn atomic_op(&mut self) -> Parsed<AtomicOp> {
        let name = self.cursor().name()?;
        let op = AtomicOp::from_name(&name.text).ok_or_else(|| self.parser.unknown(&name))?;
        let operands = if op.expected().is_some() { self.list(Self::value)? } else { Vec::new() };
        if operands.len() != usize::from(op.expected().is_some()) {
            return Err(self.cursor().error("a compare-exchange expects one value"));
        }
        Ok(op.expecting(|| operands[0]))
    }

    fn wave_op(&mut self) -> Parsed<WaveOp> {
        let combine = if self.cursor().eat_word("reduce") {
            WaveOp::Reduce
        } else if self.cursor().eat_word("prefix") {
            WaveOp::Prefix
        } else {
            return self.cursor().keyword();
        };
        let name = self.cursor().name()?;
        Prim::from_name(&name.text).map(combine).ok_or_else(|| self.parser.unknown(&name))
    }

    fn switch(&mut self) -> Parsed<Op> {
        let (label, selector) = (self.new_label()?, self.value()?);
        self.cursor().mark('{')?;
        let mut cases = Vec::new();
        while self.cursor().eat_word("case") {
            let mut values = vec![self.cursor().number()?];
            while self.cursor().eat(',') {
                values.push(self.cursor().number()?);
            }
            cases.push(Case { values, body: self.block()? });
        }
        let default = self.block_after("default")?;
        self.cursor().mark('}')?;
        Ok(Op::Switch { label, selector, cases, default })
    }

    fn format_piece(&mut self) -> Parsed<(FormatPiece, Option<ValueId>)> {
        if !self.cursor().eat_word("spec") {
            return Ok((FormatPiece::Text(self.cursor().name()?.text), None));
        }
        let cursor = self.cursor();
        cursor.mark('(')?;
        let flags = cursor.name()?.text;
        let mut size = || {
            cursor.mark(',')?;
            (!cursor.eat_word("_")).then(|| cursor.number()).transpose()
        };
        let (width, precision) = (size()?, size()?);
        cursor.mark(',')?;
        let conversion =
            cursor.name()?.text.parse().map_err(|_| cursor.error("a conversion is one letter"))?;
        cursor.mark(')')?;
        Ok((FormatPiece::Value(FormatSpec { flags, width, precision, conversion }), Some(self.value()?)))
    }

    fn new_label(&mut self) -> Parsed<Label> {
        let (name, label) = (self.cursor().sigil('\'')?, self.function.new_label());
        self.scope.labels.insert(name, label);
        Ok(label)
    }

    fn label(&mut self) -> Parsed<Label> {
        let name = self.cursor().sigil('\'')?;
        self.scope.labels.get(&name).copied().ok_or_else(|| self.parser.unknown(&name))
    }

    fn value(&mut self) -> Parsed<ValueId> {
        if self.parser.at_literal() {
            return Ok(self.function.new_literal(self.parser.literal()?));
        }
        let name = self.cursor().sigil('%')?;
        self.scope.values.get(&name).copied().ok_or_else(|| self.parser.unknown(&name))
    }

    fn next_value(&mut self) -> Parsed<ValueId> {
        self.cursor().mark(',')?;
        self.value()
    }

    /// Any number in parentheses, or at least one without.
    fn operands(&mut self) -> Parsed<Operands> {
        if self.cursor().peek() == &Token::Mark('(') {
            return Ok(self.list(Self::value)?.into());
        }
        let mut operands = Operands::from_slice(&[self.value()?]);
        while self.cursor().eat(',') {
            operands.push(self.value()?);
        }
        Ok(operands)
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.cursor().mark('(')?;
        let mut items = Vec::new();
        while !self.cursor().eat(')') {
            if !items.is_empty() {
                self.cursor().mark(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn arg(&mut self) -> Parsed<Arg> {
        if self.parser.at_literal() {
            return self.value().map(Arg::Value);
        }
        Ok(match self.place()? {
            Place { root: Root::Buffer(value), path } if path.is_empty() => Arg::Value(value),
            place => Arg::Reference(place),
        })
    }

    fn place(&mut self) -> Parsed<Place> {
        let token = self.cursor().next();
        let root = match &token {
            Token::Sigil('$', name) => self.scope.locals.get(name).copied().map(Root::Local),
            Token::Sigil('&', name) => self.scope.references.get(name).copied().map(Root::Param),
            Token::Sigil('@', name) => self.parser.globals.get(name).copied().map(Root::Global),
            Token::Sigil('%', name) => self.scope.values.get(name).copied().map(Root::Buffer),
            Token::Mark('<') => {
                let ty = self.parser.ty()?;
                self.cursor().mark('>')?;
                match self.list(Self::value)?[..] {
                    [pointer] => Some(Root::Address(pointer, ty)),
                    [list, index] => Some(Root::Item { list, index, ty }),
                    _ => None,
                }
            }
            _ => None,
        };
        let mut place = Place::new(root.ok_or_else(|| self.cursor().expected("a defined place", &token))?);
        while matches!(self.cursor().peek(), Token::Mark('[') | Token::Sigil('.', _)) {
            let ty = self.parser.module.place_type(&self.function, &place);
            let step = match (self.cursor().next(), &self.parser.module.types[ty]) {
                (Token::Sigil(_, name), Type::Struct(record)) => {
                    let position = record.fields.iter().position(|field| field.name == name.text);
                    let position =
                        position.or(name.text.parse().ok().filter(|&index| index < record.fields.len()));
                    Step::Field(position.ok_or_else(|| self.parser.unknown(&name))? as u32)
                }
                (Token::Mark(_), _) if self.parser.module.types.element(ty).is_some() => {
                    let index = self.value()?;
                    self.cursor().mark(']')?;
                    Step::Index(index)
                }
                _ => return Err(self.cursor().error("the place has no such member")),
            };
            place.path.push(step);
        }
        Ok(place)
    }
}
