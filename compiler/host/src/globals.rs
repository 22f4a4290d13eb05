//! Constants as statics, and the other globals as one struct for each thread.

use slang_ir::{Arena, GlobalId, Module};

use crate::Printer;
use crate::effects::Effects;
use crate::names::Names;
use crate::writer::{Writer, emit};

/// A field's name for what each thread has, and a static's for the rest.
pub(crate) fn names(module: &Module, effects: &Effects) -> Arena<GlobalId, String> {
    let mut names = Names::new(&["GLOBALS", "LENT_GLOBALS"]);
    let name = |(id, global): (GlobalId, &slang_ir::Global)| match effects.per_thread.contains(&id) {
        true => names.snake(&global.name),
        false => names.shouty(&global.name),
    };
    module.globals.iter().map(name).collect()
}

impl Printer<'_> {
    /// Whether code that is not Slang's may enter the program again while a call of it is under way.
    fn is_reentrant(&self) -> bool {
        self.cpp.is_some() || !self.supplied.is_empty()
    }

    /// Evaluates `expression` with this thread's `globals`. `scope` leads to `mod code`.
    pub fn with_globals(&self, scope: &str, expression: &str) -> String {
        match self.is_reentrant() {
            true => {
                format!("rt::with_globals(&{scope}GLOBALS, &{scope}LENT_GLOBALS, |globals| {expression})")
            }
            false => format!("{scope}GLOBALS.with_borrow_mut(|globals| {expression})"),
        }
    }

    pub fn global_definitions(&mut self, out: &mut Writer) {
        let (mut fields, mut values) = (String::new(), String::new());
        for (id, global) in self.module.globals.iter() {
            let (name, ty) = (&self.globals[id], self.types.name(global.ty));
            let value = self.types.constant(global.ty, &global.initial);
            if self.effects.per_thread.contains(&id) {
                fields += &format!("pub {name}: {ty},\n");
                values += &format!("    {name}: {value},\n");
            } else {
                emit!(out, "static {name}: {ty} = {value};\n");
            }
        }
        if !fields.is_empty() {
            out.lines("/// The statics and shader parameters of one thread.");
            out.module("pub struct Globals", &fields);
            // Boxed, since some systems take room for thread-locals from every thread's stack.
            let cell = "::std::cell::RefCell";
            let definition = format!(
                "pub static GLOBALS: {cell}<Box<Globals>> = {cell}::new(Box::new(Globals {{\n{values}}}));"
            );
            out.module("::std::thread_local!", &definition);
            if self.is_reentrant() {
                out.module(
                    "::std::thread_local!",
                    "pub static LENT_GLOBALS: rt::Lent<Globals> = const { rt::Lent::new() };",
                );
            }
        }
    }
}
