//! What says where a shader parameter or a stage's input lies: `register`, `packoffset` and `layout`.

use slang_diagnostics::Code;

use super::Parser;
use crate::ast::{Attribute, Expr, ExprKind, Literal, Name, Register};
use crate::token::Kind;

impl<'a> Parser<'a, '_> {
    /// After `register(`. `earlier` is what the same declaration has said already.
    pub(super) fn register(&mut self, earlier: Option<Register>) -> Option<Register> {
        let (mut register, mut is_sampler) = (Register { index: 0, space: 0, sampler: None }, false);
        for part in self.separated(")", Self::name) {
            let digits = part.text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
            let number = digits.parse().ok().filter(|&number: &u32| number < 1 << 30);
            match (part.text[..part.text.len() - digits.len()].to_ascii_lowercase().as_str(), number) {
                ("space", Some(number)) => register.space = number,
                (class @ ("b" | "t" | "u" | "s"), Some(number)) => {
                    (register.index, is_sampler) = (number, class == "s")
                }
                _ => self.report(
                    Code::Syntax,
                    part.span,
                    "expected a register such as `t0`, or a space such as `space1`",
                ),
            }
        }
        Some(match earlier {
            Some(texture) if is_sampler => Register { sampler: Some(register.index), ..texture },
            Some(sampler) => Register { sampler: Some(sampler.index), ..register },
            None => register,
        })
    }

    /// After `packoffset(`: a row of 16 bytes, and a component in it.
    pub(super) fn pack_offset(&mut self) -> Option<u32> {
        let row = self.name();
        let component = if self.eat(".") { self.name().text } else { "x" };
        self.expect(")");
        let number = row.text.strip_prefix('c').and_then(|digits| digits.parse::<u16>().ok());
        let component = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&known| known == component);
        let offset =
            number.zip(component).map(|(row, component)| u32::from(row) * 16 + component as u32 % 4 * 4);
        if offset.is_none() {
            self.report(Code::Syntax, row.span, "expected an offset such as `c2` or `c2.y`");
        }
        offset
    }

    /// GLSL's `layout(...)`, as the attributes that say the same.
    pub(super) fn layout_qualifiers(&mut self, attributes: &mut Vec<Attribute<'a>>) {
        let span = self.advance().span;
        self.expect("(");
        let qualifiers =
            self.separated(")", |parser| (parser.name(), parser.eat("=").then(|| parser.conditional())));
        let value_of =
            |word| qualifiers.iter().find(|(name, _)| name.text == word).and_then(|(_, value)| *value);
        let zero = Expr {
            kind: ExprKind::Literal(Literal::Integer {
                value: 0,
                unsigned: false,
                wide: false,
                decimal: true,
            }),
            span,
        };
        for &(name, value) in qualifiers {
            let (text, args) = match (name.text, value) {
                ("binding", Some(index)) => {
                    ("vk_binding", self.list(&[index, value_of("set").unwrap_or(zero)]))
                }
                ("set", Some(_)) if value_of("binding").is_some() => continue,
                ("location", Some(value)) => ("vk_location", self.list(&[value])),
                ("index", Some(value)) => ("vk_index", self.list(&[value])),
                ("offset", Some(value)) => ("vk_offset", self.list(&[value])),
                ("constant_id", Some(value)) => ("vk_constant_id", self.list(&[value])),
                ("push_constant", None) => ("vk_push_constant", &[][..]),
                // Such as `r32f` or `rgba8`.
                (format, None)
                    if format.starts_with('r') && format.contains(|c: char| c.is_ascii_digit()) =>
                {
                    ("format", self.list(&[Expr { kind: ExprKind::Literal(Literal::Text(format)), span }]))
                }
                (other, _) => {
                    self.report(Code::Unsupported, name.span, format!("`layout({other})` is not supported"));
                    continue;
                }
            };
            attributes.push(Attribute { name: Name { text, span: name.span }, args });
        }
    }

    /// These words mark the parameters of geometry and mesh shaders, and are common names too.
    pub(super) fn at_other_stage_modifier(&self) -> bool {
        const WORDS: [&str; 9] = [
            "point",
            "line",
            "triangle",
            "lineadj",
            "triangleadj",
            "vertices",
            "indices",
            "primitives",
            "payload",
        ];
        self.peek_at(2).kind == Kind::Name
            && self.peek_at(1).kind == Kind::Name
            && WORDS.contains(&self.text_at(0))
    }
}
