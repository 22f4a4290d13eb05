//! Refuses a shader that its output format cannot hold.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Block, Constant, Domain, Function, Module, Op, Scalar, Type, TypeId};

/// What every consumer of a format must accept.
pub(crate) struct Limits {
    format: &'static str,
    /// Of blocks in a function. A switch, and a loop with a step, count twice, as their braces do in WGSL.
    nesting: usize,
    fields: usize,
    case_values: usize,
}

/// The specification's "universal limits". They also bound the blob, which becomes SPIR-V on Vulkan.
pub(crate) const SPIRV: Limits =
    Limits { format: "SPIR-V", nesting: 1023, fields: 16_383, case_values: 16_383 };

/// It allows 127 nested braces, of which the function takes one and a compare-exchange two.
pub(crate) const WGSL: Limits = Limits { format: "WGSL", nesting: 124, fields: 1023, case_values: 1023 };

const PARAMETERS: usize = 255;

/// A SPIR-V instruction has at most 65535 words, of which three come before the members.
const LISTED_MEMBERS: usize = 65_532;

impl Limits {
    /// Of a language that states none. Its compilers make SPIR-V, or something like it.
    pub fn of_text(format: &'static str) -> Self {
        Self { format, ..SPIRV }
    }

    pub fn check(&self, module: &Module) -> Result<(), Diagnostic> {
        let is_wide = |ty: &Type| matches!(ty, Type::Struct(record) if record.fields.len() > self.fields);
        let checker =
            Checker { limits: self, module, has_wide_types: module.types.iter().any(|(_, ty)| is_wide(ty)) };
        for global in module.globals.values() {
            self.at_most(
                longest_list(&global.initial),
                LISTED_MEMBERS,
                "values in an initializer",
                global.span,
            )?;
        }
        module.functions.values().try_for_each(|function| {
            self.at_most(function.params.len(), PARAMETERS, "parameters", function.span)?;
            checker.block(function, &function.body, 0)
        })
    }

    fn at_most(&self, count: usize, limit: usize, things: &str, span: Span) -> Result<(), Diagnostic> {
        if count <= limit {
            return Ok(());
        }
        Err(Diagnostic::error(Code::Limit, format!("{} allows at most {limit} {things}", self.format))
            .primary(span, format!("there are {count} here")))
    }
}

fn longest_list(constant: &Constant) -> usize {
    let Constant::Aggregate(members) = constant else { return 0 };
    members.iter().map(longest_list).fold(members.len(), usize::max)
}

struct Checker<'a> {
    limits: &'a Limits,
    module: &'a Module,
    has_wide_types: bool,
}

impl Checker<'_> {
    fn block(&self, function: &Function, block: &Block, depth: usize) -> Result<(), Diagnostic> {
        let limits = self.limits;
        for inst in block {
            let mut inner = depth + 1;
            match &inst.op {
                Op::Construct(members) => {
                    limits.at_most(members.len(), LISTED_MEMBERS, "values in an initializer", inst.span)?
                }
                Op::Switch { cases, .. } => {
                    inner += 1;
                    let values = cases.iter().map(|case| case.values.len()).sum();
                    limits.at_most(values, limits.case_values, "cases in a switch", inst.span)?;
                }
                Op::Loop { step, .. } if !step.is_empty() => inner += 1,
                Op::Prim(prim, operands)
                    if prim.domain() == Domain::Transcendental
                        && matches!(
                            self.module.types.lanes(function.type_of(operands[0])),
                            Some((Scalar::F64, _))
                        ) =>
                {
                    let message = format!("{} has no `{}` of a `double`", limits.format, prim.name());
                    return Err(Diagnostic::error(Code::Unsupported, message).at(inst.span));
                }
                _ => {}
            }
            let mut outcome = Ok(());
            if self.has_wide_types {
                let mut types = Vec::from_iter(inst.result.map(|result| function.type_of(result)));
                inst.op.for_each_place(|place| types.push(self.module.root_type(function, place.root)));
                let most = types.into_iter().map(|ty| self.most_fields(ty)).max().unwrap_or(0);
                limits.at_most(most, limits.fields, "fields in a struct", inst.span)?;
            }
            inst.op.for_each_block(|nested| {
                if outcome.is_ok() {
                    outcome = limits
                        .at_most(inner, limits.nesting, "nested blocks", inst.span)
                        .and_then(|()| self.block(function, nested, inner));
                }
            });
            outcome?;
        }
        Ok(())
    }

    fn most_fields(&self, ty: TypeId) -> usize {
        match &self.module.types[ty] {
            Type::Struct(record) => record
                .fields
                .iter()
                .map(|field| self.most_fields(field.ty))
                .fold(record.fields.len(), usize::max),
            _ => self.module.types.element(ty).map_or(0, |element| self.most_fields(element)),
        }
    }
}
