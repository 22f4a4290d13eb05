//! Types and functions as people write them, for messages and for the names of instances.

use slang_ir::Prim;
use slang_syntax::ast::DeclKind;

use super::Checker;
use crate::defs::{DefId, Defs};
use crate::tree::{Expr, Mode};
use crate::ty::{Head, Item, Ty};

/// Longer names are cut, since a type's name can double with each level of nesting.
const MAX_NAME_LENGTH: usize = 400;

impl<'a> Checker<'a> {
    /// The library's alias for a texture whose shape is known.
    fn texture_name(&self, ty: Ty<'a>) -> Option<String> {
        let &[texel, shape, arrayed, multisampled, _, access, depth, combined, _] =
            self.as_library_type(ty, "_Texture")?
        else {
            return None;
        };
        let word = |flag: Ty<'a>, word| Some(if flag.as_int()? != 0 { word } else { "" });
        let shape = self.defs[shape.as_named()?.def].name().strip_prefix("__Shape")?;
        let access = ["", "RW", "W"].get(access.as_int()? as usize)?;
        let shape = [shape, word(multisampled, "MS")?, word(arrayed, "Array")?].concat();
        Some(match (depth.as_int()? != 0, combined.as_int()? != 0) {
            _ if shape == "Buffer" => format!("{access}Buffer<{}>", self.show(texel)),
            (false, false) => format!("{access}Texture{shape}<{}>", self.show(texel)),
            (false, true) => format!("Sampler{shape}<{}>", self.show(texel)),
            (true, false) => format!("DepthTexture{shape}"),
            (true, true) => format!("Sampler{shape}Shadow"),
        })
    }

    pub fn show(&self, ty: Ty<'a>) -> String {
        let arg = |index: usize| self.show(ty.args[index]);
        let is_short =
            || ty.args[0].as_scalar().is_some_and(|s| !s.slang_name().ends_with("_t")) && !ty.is_generic;
        match ty.head {
            Head::Error => "?".into(),
            Head::Void => "void".into(),
            Head::List => "{...}".into(),
            Head::Scalar(scalar) => scalar.slang_name().into(),
            Head::Vector if is_short() => format!("{}{}", arg(0), arg(1)),
            Head::Vector => format!("vector<{}>", self.show_all(ty.args)),
            Head::Matrix if is_short() => format!("{}{}x{}", arg(0), arg(1), arg(2)),
            Head::Matrix => format!("matrix<{}>", self.show_all(ty.args)),
            Head::Array => format!("{}[{}]", arg(0), arg(1)),
            Head::Each => format!("{0} or its vector", arg(0)),
            Head::Named(_)
                if self.pointee(ty).is_some() && ty.args[1..3].iter().all(|arg| arg.as_int() == Some(0)) =>
            {
                format!("{}*", arg(0))
            }
            Head::Named(_) if let Some(name) = self.texture_name(ty) => name,
            Head::Named(def) | Head::Function(def) => self.show_item(Item { def, args: ty.args }),
            Head::Param(def) => self.defs[def].name().into(),
            Head::Associated(def) => {
                format!("{}.{}", arg(self.defs[def].inherited - 1), self.defs[def].name())
            }
            Head::Both => format!("{} & {}", arg(0), arg(1)),
            Head::Pack => self.show_all(ty.args),
            Head::Expand => format!("expand {}", arg(0)),
            Head::Part(part) => format!("{part:?}({})", arg(0)),
            Head::PackBranch => format!("__packBranch({})", self.show_all(ty.args)),
            Head::Lambda(_) => "lambda".into(),
            Head::Unsized => String::new(),
            Head::Const(literal) if literal.scalar().is_float() => literal.as_float().to_string(),
            Head::Const(literal) => literal.as_int().to_string(),
            Head::Prim(prim @ (Prim::Add | Prim::Sub | Prim::Mul | Prim::Div), _) => {
                format!(
                    "({} {} {})",
                    arg(0),
                    ["+", "-", "*", "/"][prim as usize - Prim::Add as usize],
                    arg(1)
                )
            }
            Head::Prim(prim, _) => format!("{}({})", prim.name(), self.show_all(ty.args)),
            Head::Convert { .. } | Head::Fields => arg(0),
            Head::Select => format!("({} ? {} : {})", arg(0), arg(1), arg(2)),
            Head::SizeOf => format!("sizeof({})", arg(0)),
            Head::AlignOf => format!("alignof({})", arg(0)),
            Head::CountOf => format!("countof({})", arg(0)),
        }
    }

    fn show_all(&self, terms: &[Ty<'a>]) -> String {
        let mut text = String::new();
        for &term in terms {
            text += if text.is_empty() { "" } else { ", " };
            if text.len() > MAX_NAME_LENGTH {
                return text + "...";
            }
            text += &self.show(term);
        }
        text
    }

    pub(super) fn show_types_of(&self, values: &[Expr<'a>]) -> String {
        self.show_all(&values.iter().map(|value| value.ty).collect::<Vec<_>>())
    }

    /// With what encloses it, such as `Blend<Sphere, Torus>.distanceTo`.
    pub fn show_item(&self, item: Item<'a>) -> String {
        let def = &self.defs[item.def];
        let (outer, own) = item.args.split_at(def.inherited.min(item.args.len()));
        let mut text = match self.defs.parent(item.def).kind() {
            _ if def.parent == Defs::root() => String::new(),
            DeclKind::Function(_) => String::new(),
            DeclKind::Extension(..) => self.show_extended(def.parent, outer) + ".",
            _ => self.show_item(Item { def: def.parent, args: outer }) + ".",
        };
        text += def.name();
        // The library's arguments for layouts and shapes are not the user's concern.
        let is_shown = |(param, _): &(&DefId, &Ty<'a>)| {
            !self.defs.is_library(**param) || !matches!(self.defs[**param].name(), "Layout" | "S")
        };
        let shown: Vec<_> =
            def.own_generics().iter().zip(own).filter(is_shown).map(|(_, &arg)| arg).collect();
        if !shown.is_empty() {
            text += &format!("<{}>", self.show_all(&shown));
        }
        text
    }

    /// The type that an extension is of: with its arguments, where it has any, since they tell
    /// its instances apart.
    fn show_extended(&self, extension: DefId, args: &[Ty<'a>]) -> String {
        match self.memo.types.get(&extension) {
            Some(&Some(target)) if args.is_empty() => self.show(target),
            _ => format!("extension<{}>", self.show_all(args)),
        }
    }

    /// Such as `float lerp(float a, out int b)`.
    pub(super) fn show_signature(&mut self, item: Item<'a>) -> String {
        let result = self.signature(item.def).result;
        let (result, params) = (self.instantiate(result, item), self.show_parameters(item));
        format!("{} {}({})", self.show(result), self.defs[item.def].name(), params.join(", "))
    }

    pub(super) fn show_parameters(&mut self, item: Item<'a>) -> Vec<String> {
        let mut params = Vec::new();
        for param in self.signature(item.def).params {
            let mode = match param.mode {
                Mode::In => "",
                Mode::Out => "out ",
                Mode::InOut => "inout ",
            };
            let ty = self.instantiate(param.ty, item);
            params.push(format!("{mode}{} {}", self.show(ty), param.name.text));
        }
        params
    }
}
