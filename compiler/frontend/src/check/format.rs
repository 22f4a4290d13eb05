//! `printf` and `format`: the format is read at compile time, and checked against its arguments.

use slang_diagnostics::{Code, Span};
use slang_syntax::ast;

use super::Checker;
use crate::tree::{Expr, ExprKind, Piece};
use crate::ty::{Head, Ty};

/// The most that a width or precision may be.
const MAX_FIELD: u32 = 4096;

/// Reads one conversion, from after its `%`.
fn conversion<'a>(rest: &mut &'a str) -> Result<Piece<'a>, String> {
    let mut take = |letters: &str| {
        let (taken, after) = rest.split_at(rest.find(|c| !letters.contains(c)).unwrap_or(rest.len()));
        *rest = after;
        taken
    };
    let number = |digits: &str| match digits.parse::<u32>() {
        Ok(number @ ..=MAX_FIELD) => Ok(number),
        _ if digits.is_empty() => Ok(0),
        _ => Err(format!("a width or precision is past the limit of {MAX_FIELD}")),
    };
    let flags = take("-+ #0");
    let width = Some(number(take("0123456789"))?).filter(|&width| width > 0);
    let precision = if take(".").is_empty() { None } else { Some(number(take("0123456789"))?) };
    // The argument's own type says how many components it has, and how wide they are.
    take("v234hlzjtL");
    let letter = rest.chars().next().ok_or("the format ends inside a conversion")?;
    *rest = &rest[letter.len_utf8()..];
    match letter {
        'd' | 'i' => Ok(Piece::Value { flags, width, precision, conversion: 'd' }),
        _ if "uoxXcfFeEgGs".contains(letter) => {
            Ok(Piece::Value { flags, width, precision, conversion: letter })
        }
        _ => Err(format!("`%{letter}` is not a supported conversion")),
    }
}

fn pieces(mut format: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = format.split_once('%') {
        format = rest;
        pieces.push(Piece::Text(text));
        pieces.push(match format.strip_prefix('%') {
            Some(rest) => {
                format = rest;
                Piece::Text("%")
            }
            None => conversion(&mut format)?,
        });
    }
    pieces.push(Piece::Text(format));
    pieces.retain(|piece| !matches!(piece, Piece::Text("")));
    Ok(pieces)
}

impl<'a> Checker<'a> {
    /// It gives the text that `printf` would write.
    pub(super) fn format(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let call = self.printf(args, span);
        if call.ty.has_error { call } else { Expr { ty: self.library_type("String", &[]), ..call } }
    }

    pub(super) fn printf(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let args = self.values(args);
        let (format, args) = match args.split_first() {
            _ if args.iter().any(|arg| arg.ty.has_error) => return Expr::error(span),
            Some((&Expr { kind: ExprKind::Text(format), .. }, rest)) => (format, rest),
            // With nothing to put into it, a string that is made at run time is just text.
            Some((text, [])) if self.as_library_type(text.ty, "String").is_some() => ("%s", &args[..]),
            _ => {
                return self.error(
                    Code::InvalidFormat,
                    span,
                    "the format must be a string literal; put a `String` into it with \"%s\"",
                );
            }
        };
        let pieces = match pieces(format) {
            Ok(pieces) => pieces,
            Err(message) => return self.error(Code::InvalidFormat, span, message),
        };
        let conversions: Vec<_> = pieces
            .iter()
            .filter_map(
                |piece| if let Piece::Value { conversion, .. } = piece { Some(*conversion) } else { None },
            )
            .collect();
        // How many values a pack has is known only in each instance, which checks it again.
        if args.iter().all(|arg| arg.ty.head != Head::Expand) {
            if conversions.len() != args.len() {
                return self.error(
                    Code::InvalidFormat,
                    span,
                    format!("the format takes {} value(s), not {}", conversions.len(), args.len()),
                );
            }
            for (&conversion, arg) in conversions.iter().zip(args) {
                self.check_printable(conversion, arg.ty, arg.span);
            }
        }
        let (pieces, args) = self.without_literal_strings(pieces, args);
        Expr { kind: ExprKind::Print(self.alloc((self.list(&pieces), self.list(&args)))), ty: Ty::VOID, span }
    }

    /// Makes each literal that `%s` prints a part of the format, since a kernel has no strings.
    fn without_literal_strings(
        &self,
        mut pieces: Vec<Piece<'a>>,
        args: &[Expr<'a>],
    ) -> (Vec<Piece<'a>>, Vec<Expr<'a>>) {
        let mut conversions = pieces.iter_mut().filter(|piece| matches!(piece, Piece::Value { .. }));
        let (mut kept, mut follows_pack) = (Vec::new(), false);
        for &arg in args {
            follows_pack |= arg.ty.head == Head::Expand;
            let piece = conversions.next().filter(|_| !follows_pack);
            match (piece.as_deref(), arg.kind) {
                (
                    Some(&Piece::Value { flags, width, precision: None, conversion: 's' }),
                    ExprKind::Text(text),
                ) => {
                    let padding = " ".repeat((width.unwrap_or(0) as usize).saturating_sub(text.len()));
                    let padded =
                        if flags.contains('-') { [text, &padding] } else { [&padding, text] }.concat();
                    piece.into_iter().for_each(|piece| *piece = Piece::Text(self.arena.alloc_str(&padded)));
                }
                _ => kept.push(arg),
            }
        }
        (pieces, kept)
    }

    /// Reports a value that does not suit its conversion.
    pub fn check_printable(&mut self, conversion: char, ty: Ty<'a>, span: Span) -> bool {
        let component = if ty.head == Head::Vector { ty.args[0] } else { ty };
        let fits = match (conversion, self.scalar_of(component)) {
            _ if ty.is_generic => true,
            ('s', _) => self.as_library_type(ty, "String").is_some(),
            (_, Some(scalar)) => !scalar.is_float() || "fFeEgG".contains(conversion),
            _ => false,
        };
        if !fits {
            self.error(
                Code::InvalidFormat,
                span,
                format!("`%{conversion}` cannot print a `{}`", self.show(ty)),
            );
        }
        fits
    }
}
