//! Reads the declarations of a module.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;

use super::lexer::{Cursor, Name, Parsed, Token};
use super::names::{TEXTURE_FLAGS, numeric_type};
use super::parse_body::{Scope, parse_body};
use crate::layout::Defaults;
use crate::{
    Access, Binding, BufferType, Constant, Export, Field, FuncId, Function, Global, GlobalId, Kernel,
    Literal, Module, Param, Passing, Scalar, Space, StructRole, StructType, Target, TargetSet, TextureType,
    Type, TypeId,
};

/// Reads a module. The result is not verified.
pub fn parse(text: &str) -> Parsed<Module> {
    let mut parser = Parser {
        cursor: Cursor::new(text)?,
        module: Module::default(),
        structs: FxHashMap::default(),
        globals: FxHashMap::default(),
        functions: FxHashMap::default(),
    };
    parser.number_functions()?;
    let mut bodies = Vec::new();
    while parser.cursor.peek() != &Token::End {
        bodies.extend(parser.declaration()?);
    }
    // Bodies come last, so that they can name what is declared after them.
    for (id, scope, position) in bodies {
        parser.cursor.position = position;
        parse_body(&mut parser, id, scope)?;
    }
    Ok(parser.module)
}

pub(super) struct Parser {
    pub cursor: Cursor,
    pub module: Module,
    structs: FxHashMap<Name, TypeId>,
    pub globals: FxHashMap<Name, GlobalId>,
    functions: FxHashMap<Name, FuncId>,
}

impl Parser {
    fn number_functions(&mut self) -> Parsed<()> {
        while self.cursor.peek() != &Token::End {
            if !self.cursor.eat_word("fn") {
                self.cursor.next();
            } else if let Token::Sigil('@', name) = self.cursor.next() {
                let id = self.module.functions.push(Function::default());
                if self.functions.insert(name, id).is_some() {
                    return Err(self.cursor.error("two functions have this name"));
                }
            }
        }
        self.cursor.position = 0;
        Ok(())
    }

    /// For a function with a body, gives its parameters and where the body starts.
    fn declaration(&mut self) -> Parsed<Option<(FuncId, Scope, usize)>> {
        if let Some(space) = self.cursor.eat_keyword() {
            return self.global(space).map(|()| None);
        }
        match self.cursor.name()?.text.as_str() {
            "fn" => return self.signature(),
            "struct" => self.record()?,
            "kernel" => self.kernel()?,
            "layout" => {
                self.cursor.mark('(')?;
                let storage = self.cursor.keyword()?;
                self.cursor.mark(',')?;
                let uniform = self.cursor.keyword()?;
                self.cursor.mark(',')?;
                self.module.layout = Defaults { storage, uniform, matrix_order: self.cursor.keyword()? };
                self.cursor.mark(')')?;
            }
            "export" => {
                let name = self.cursor.name()?.text;
                self.cursor.mark('=')?;
                let export = Export { name, function: self.function()?, kind: self.cursor.keyword()? };
                self.module.exports.push(export);
            }
            word => return Err(self.cursor.error(format!("`{word}` starts no declaration"))),
        }
        Ok(None)
    }

    /// Items with commas between them, in the given brackets.
    pub fn list<T>(
        &mut self,
        [open, close]: [char; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.cursor.mark(open)?;
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            items.push(item(self)?);
            if !self.cursor.eat(',') {
                self.cursor.mark(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn exactly<T, const N: usize>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<[T; N]> {
        let items = self.list(['(', ')'], item)?;
        items.try_into().map_err(|_| self.cursor.error(format!("expected {N} items")))
    }

    pub fn function(&mut self) -> Parsed<FuncId> {
        let name = self.cursor.sigil('@')?;
        self.functions.get(&name).copied().ok_or_else(|| self.unknown(&name))
    }

    pub fn unknown(&self, name: &Name) -> super::ParseError {
        self.cursor.error(format!("`{}` is not defined", name.text))
    }

    pub fn targets(&mut self) -> Parsed<TargetSet> {
        let targets = self.list(['(', ')'], |parser| {
            let name = parser.cursor.name()?;
            Target::ALL
                .into_iter()
                .find(|target| target.name() == name.text)
                .ok_or_else(|| parser.unknown(&name))
        })?;
        Ok(targets.into_iter().collect())
    }

    fn record(&mut self) -> Parsed<()> {
        let name = self.cursor.name()?;
        let role = if self.cursor.eat_word("constant_buffer") {
            StructRole::ConstantBuffer(self.exactly::<_, 1>(|parser| parser.cursor.keyword())?[0])
        } else if self.cursor.eat_word("parameter_block") {
            StructRole::ParameterBlock(self.exactly::<_, 1>(|parser| parser.cursor.keyword())?[0])
        } else {
            StructRole::Plain
        };
        let fields = self.list(['{', '}'], |parser| {
            let name = parser.cursor.name()?.text;
            let field = Field::new(name, parser.annotation()?);
            Ok(Field { matrix_order: parser.cursor.eat_keyword(), ..field })
        })?;
        let record = StructType { name: name.text.clone(), role, fields };
        self.structs.insert(name, self.module.types.intern(Type::Struct(Arc::new(record))));
        Ok(())
    }

    fn global(&mut self, mut space: Space) -> Parsed<()> {
        let name = self.cursor.sigil('@')?;
        let ty = self.annotation()?;
        if self.cursor.eat_word("binding") {
            let [set, index] = self.exactly(|parser| parser.cursor.number())?;
            space = Space::Parameter(Some(Binding { set, index, kind: crate::BindingKind::Descriptor }));
        }
        if let Space::Specialization(number) | Space::Input(number) | Space::Output(number) = &mut space
            && self.cursor.eat_word("number")
        {
            [*number] = self.exactly(|parser| parser.cursor.number())?;
        }
        let initial = if self.cursor.eat('=') { self.constant()? } else { Constant::Zero };
        let initializer = if self.cursor.eat_word("initializer") { Some(self.function()?) } else { None };
        let global = Global { name: name.text.clone(), span: Span::NONE, ty, space, initial, initializer };
        self.globals.insert(name, self.module.globals.push(global));
        Ok(())
    }

    fn kernel(&mut self) -> Parsed<()> {
        let name = self.cursor.name()?.text;
        self.cursor.mark('=')?;
        let (function, kind) = (self.function()?, self.cursor.keyword()?);
        let has_size = self.cursor.eat_word("group");
        let group_size = has_size.then(|| self.exactly(|parser| parser.cursor.number())).transpose()?;
        let targets = if self.cursor.eat_word("targets") { self.targets()? } else { TargetSet::ALL };
        self.module.kernels.push(Kernel {
            title: name.clone(),
            name,
            span: Span::NONE,
            kind,
            function,
            group_size,
            targets,
            signature: Default::default(),
        });
        Ok(())
    }

    fn signature(&mut self) -> Parsed<Option<(FuncId, Scope, usize)>> {
        let name = self.cursor.sigil('@')?;
        let id = self.functions[&name];
        let mut function = Function::new(name.text, TypeId::VOID, Span::NONE);
        let mut scope = Scope::default();
        self.list(['(', ')'], |parser| {
            match parser.cursor.next() {
                Token::Sigil('%', name) => {
                    let value = function.new_param(&name.text, parser.annotation()?);
                    scope.values.insert(name, value);
                }
                Token::Sigil('&', name) => {
                    let param = Param {
                        name: name.text.clone(),
                        ty: parser.annotation()?,
                        passing: Passing::Reference,
                    };
                    scope.references.insert(name, function.params.len() as u32);
                    function.params.push(param);
                }
                found => return Err(parser.cursor.expected("a parameter", &found)),
            }
            Ok(())
        })?;
        if self.cursor.eat_token(&Token::Arrow) {
            function.result = self.ty()?;
        }
        function.builtin = self.cursor.eat_word("builtin");
        function.precise = self.cursor.eat_word("precise");
        function.external = self.cursor.eat_word("external");
        let body = (!function.external).then_some((id, scope, self.cursor.position));
        self.module.functions[id] = function;
        if body.is_some() {
            self.skip_braces()?;
        }
        Ok(body)
    }

    fn skip_braces(&mut self) -> Parsed<()> {
        self.cursor.mark('{')?;
        let mut depth = 1;
        while depth > 0 {
            match self.cursor.next() {
                Token::Mark('{') => depth += 1,
                Token::Mark('}') => depth -= 1,
                Token::End => return Err(self.cursor.error("a `{` is not closed")),
                _ => {}
            }
        }
        Ok(())
    }

    /// `: type`
    pub fn annotation(&mut self) -> Parsed<TypeId> {
        self.cursor.mark(':')?;
        self.ty()
    }

    pub fn ty(&mut self) -> Parsed<TypeId> {
        let ty = match self.cursor.next() {
            Token::Mark('[') => {
                let element = self.ty()?;
                self.cursor.mark(';')?;
                let length = self.cursor.number()?;
                self.cursor.mark(']')?;
                Type::Array(element, length)
            }
            Token::Word(name) => match (name.text.as_str(), numeric_type(&name.text)) {
                (_, Some((scalar, sizes))) => match sizes[..] {
                    [] => Type::Scalar(scalar),
                    [lanes] => return Ok(TypeId::vector(scalar, lanes)),
                    [rows, columns] => Type::Matrix { scalar, rows, columns },
                    _ => return Err(self.unknown(&name)),
                },
                ("void", _) => Type::Void,
                ("sampler", _) => Type::Sampler { compares: false },
                ("comparison_sampler", _) => Type::Sampler { compares: true },
                ("texture", _) => self.texture()?,
                ("device", _) => Type::Device,
                ("string", _) => Type::String,
                ("list", _) => Type::List,
                (kind @ ("buffer" | "rw_buffer"), _) => {
                    self.cursor.mark('<')?;
                    let element = self.ty()?;
                    let rules = if self.cursor.eat(',') {
                        self.cursor.keyword()?
                    } else {
                        self.module.layout.storage
                    };
                    let is_raw = self.cursor.eat_word("raw");
                    self.cursor.mark('>')?;
                    let access = if kind == "buffer" { Access::Read } else { Access::ReadWrite };
                    Type::Buffer(BufferType { element, access, rules, is_raw })
                }
                _ => return self.named_struct(&name),
            },
            Token::Quoted(name) => return self.named_struct(&name),
            found => return Err(self.cursor.expected("a type", &found)),
        };
        Ok(self.module.types.intern(ty))
    }

    fn texture(&mut self) -> Parsed<Type> {
        self.cursor.mark('<')?;
        let texel = self.ty()?;
        let (scalar, lanes) = self
            .module
            .types
            .lanes(texel)
            .ok_or_else(|| self.cursor.error("a texel is a scalar or vector"))?;
        let (shape, access) = (self.cursor.keyword()?, self.cursor.keyword()?);
        let [arrayed, multisampled, depth, combined] = TEXTURE_FLAGS.map(|flag| self.cursor.eat_word(flag));
        self.cursor.mark('>')?;
        Ok(Type::Texture(TextureType {
            scalar,
            lanes,
            shape,
            access,
            arrayed,
            multisampled,
            depth,
            combined,
        }))
    }

    fn named_struct(&self, name: &Name) -> Parsed<TypeId> {
        self.structs.get(name).copied().ok_or_else(|| self.unknown(name))
    }

    fn constant(&mut self) -> Parsed<Constant> {
        if self.cursor.eat_word("zero") {
            Ok(Constant::Zero)
        } else if self.cursor.peek() == &Token::Mark('{') {
            self.list(['{', '}'], Self::constant).map(Constant::Aggregate)
        } else {
            self.literal().map(Constant::Scalar)
        }
    }

    pub fn at_literal(&self) -> bool {
        match self.cursor.peek() {
            Token::Word(name) => matches!(name.text.as_str(), "true" | "false" | "bits"),
            token => matches!(token, Token::Number(_)),
        }
    }

    pub fn literal(&mut self) -> Parsed<Literal> {
        let token = self.cursor.next();
        let literal = match &token {
            Token::Number(text) => number(text),
            Token::Word(name) if name.text == "bits" => {
                self.cursor.mark('(')?;
                let scalar = Scalar::from_name(&self.cursor.name()?.text);
                self.cursor.mark(',')?;
                let bits = self.cursor.number()?;
                self.cursor.mark(')')?;
                scalar.map(|scalar| Literal::from_bits(scalar, bits))
            }
            Token::Word(name) => name.text.parse().ok().map(Literal::bool),
            _ => None,
        };
        literal.ok_or_else(|| self.cursor.expected("a value", &token))
    }
}

fn number(text: &str) -> Option<Literal> {
    let (digits, suffix) = text.split_at(text.find(['i', 'u', 'f']).unwrap_or(text.len()));
    let scalar = match suffix {
        "" if digits.contains(['.', 'e']) => Scalar::F32,
        "" => Scalar::U32,
        _ => Scalar::from_name(suffix)?,
    };
    match scalar {
        Scalar::F32 => digits.parse().ok().map(Literal::f32),
        Scalar::F16 | Scalar::F64 => Some(Literal::from_float(scalar, digits.parse().ok()?)),
        _ => {
            let (value, (least, greatest)) = (digits.parse().ok()?, Literal::integer_range(scalar));
            (least..=greatest).contains(&value).then(|| Literal::from_int(scalar, value))
        }
    }
}
