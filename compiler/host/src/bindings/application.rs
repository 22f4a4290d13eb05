//! The trait through which a crate supplies the host functions that have no body.

use slang_ir::{FuncId, Passing, Type};

use super::types::Source;
use super::{FAULT, docs};
use crate::Printer;
use crate::names::Names;
use crate::writer::{Writer, emit};

impl Printer<'_> {
    pub(super) fn application_trait(&mut self, out: &mut Writer) {
        if self.supplied.is_empty() {
            return;
        }
        out.lines("/// The host functions that the program declares without a body.\n///");
        out.lines("/// An error is a fault of the Slang code that made the call.");
        out.open("pub trait Application");
        for (id, name) in self.supplied.clone() {
            let (function, mut names) = (&self.module.functions[id], Names::default());
            let (members, result) = self.signature(id);
            let mut parameters = vec!["&mut self".to_owned()];
            for (member, param) in members.iter().zip(&function.params) {
                let ty = match (param.passing, &self.module.types[param.ty]) {
                    (Passing::Value(_), Type::String) => "&str".into(),
                    _ => self.lending(param) + &self.value_name(member.into()),
                };
                parameters.push(format!("{}: {ty}", names.snake(&member.name)));
            }
            docs::carried(self.sources, function.span).inspect(|comment| out.lines(comment));
            let result = self.value_name(result);
            emit!(out, "fn {name}({}) -> ::std::result::Result<{result}, {FAULT}>;", parameters.join(", "));
        }
        out.close_item();
    }

    /// What stands before the type of a method's parameter, and before its argument.
    fn lending(&self, param: &slang_ir::Param) -> String {
        match param.passing {
            Passing::Reference => "&mut ".into(),
            Passing::Value(_) if self.is_value(param.ty) => String::new(),
            Passing::Value(_) => format!("&{}", self.mutability(param.ty)),
        }
    }

    /// The body of a function that the application supplies. `params` names its parameters.
    pub fn call_of_application(&mut self, id: FuncId, params: &[String], out: &mut Writer) {
        let (members, result) = self.signature(id);
        let (mut arguments, mut copied_out) = (Vec::new(), Vec::new());
        for (((name, param), member), index) in
            params.iter().zip(&self.module.functions[id].params).zip(&members).zip(0..)
        {
            let is_reference = param.passing == Passing::Reference;
            let source = Source::from(member);
            let place = if is_reference || self.types.is_borrowed(param.ty) {
                format!("*{name}")
            } else {
                name.clone()
            };
            emit!(out, "let mut _argument{index} = {};", self.outgoing(source, &place));
            arguments.push(format!("{}_argument{index}", self.lending(param)));
            if is_reference {
                copied_out
                    .push(format!("*{name} = {};", self.incoming(source, &format!("_argument{index}"))));
            }
        }
        let method = &self.supplied.iter().find(|(known, _)| *known == id).expect("it is supplied").1;
        let mut call = format!("Application::{method}(application, {})", arguments.join(", "));
        if self.effects.functions[id].uses_globals {
            call = format!("rt::lend_globals(&LENT_GLOBALS, globals, || {call})");
        }
        emit!(out, "let value = {call};");
        copied_out.iter().for_each(|line| out.lines(line));
        emit!(out, "let value = value?;\nOk({})", self.incoming(result, "value"));
    }
}
