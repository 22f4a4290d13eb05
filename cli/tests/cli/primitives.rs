//! Compiled host code computes what the IR's evaluator does, for every operation and type.

use slang_abi::manifest::Location;
use slang_build::{Cache, Crate, Package};
use slang_compiler::ir::{self, HostPartition, Literal, Prim, Scalar};
use slang_compiler::{SourceMap, host};
use slang_runtime::{Library, Program};

/// The values at which operations differ among languages and processors.
fn samples(scalar: Scalar) -> Vec<Literal> {
    if scalar.is_float() {
        return [-2.5, 0.5, 3e9, f64::NAN].map(|value| Literal::from_float(scalar, value)).into();
    }
    let least = 1 << (scalar.bits() - 1);
    let values: &[i128] = if scalar == Scalar::Bool { &[0, 1] } else { &[0, -1, 67, least] };
    values.iter().map(|&value| Literal::from_int(scalar, value)).collect()
}

fn text(literal: Literal) -> String {
    match literal.scalar() {
        Scalar::Bool => literal.is_true().to_string(),
        scalar => format!("bits({}, {})", scalar.name(), literal.bits()),
    }
}

/// One function for each operation, which loops over a table of operands and results.
#[derive(Default)]
struct Cases {
    ir: String,
    descriptions: Vec<String>,
}

impl Cases {
    /// Each row is the operands, and then the result.
    fn add(&mut self, operation: &str, rows: &[Vec<Literal>], is_exact: bool) {
        let (number, arity) = (self.descriptions.len(), rows[0].len() - 1);
        let types: Vec<_> = rows[0].iter().map(|literal| literal.scalar().name()).collect();
        let mut loads = String::new();
        for (column, ty) in types.iter().enumerate() {
            let values: Vec<_> = rows.iter().map(|row| text(row[column])).collect();
            self.ir += &format!(
                "constant @t{number}_{column}: [{ty}; {}] = {{{}}}\n",
                rows.len(),
                values.join(", ")
            );
            loads += &format!("%a{column} = load @t{number}_{column}[%i]\n");
        }
        let operands: Vec<_> = (0..arity).map(|column| format!("%a{column}")).collect();
        let (ty, wanted) = (types[arity], format!("%a{arity}"));
        let slack = text(Literal::from_float(rows[0][arity].scalar(), if is_exact { 0.0 } else { 1e-6 }));
        let compare = match rows[0][arity].scalar().is_float() {
            false => format!("%good = eq %r, {wanted}"),
            true => format!(
                "%same = eq %r, {wanted}\n%nan = ne %r, %r\n%also = ne {wanted}, {wanted}\n%nans = and %nan, %also
                 %off = sub %r, {wanted}\n%error = abs %off\n%size = abs {wanted}\n%most = mul %size, {slack}
                 %close = lt %error, %most\n%equal = or %same, %nans\n%good = or %equal, %close"
            ),
        };
        self.ir += &format!(
            "fn @case{number}() -> bool {{
                var $i: u32
                loop 'rows {{
                    %i = load $i\n%done = ge %i, {}\nif %done {{ break 'rows }}
                    {loads}%r: {ty} = {operation} {}\n{compare}
                    if %good {{ }} else {{ return false }}
                    %next = add %i, 1\nstore $i, %next
                }}
                return true
            }}\n",
            rows.len(),
            operands.join(", ")
        );
        self.descriptions.push(format!("{operation} {types:?}"));
    }
}

#[test]
fn host_code_agrees_with_the_evaluator() {
    let mut cases = Cases::default();
    for scalar in Scalar::ALL {
        let values = samples(scalar);
        for &prim in Prim::ALL.iter().filter(|prim| prim.domain().contains(scalar)) {
            let mut rows = vec![Vec::new()];
            for _ in 0..prim.arity() {
                rows = rows
                    .iter()
                    .flat_map(|row| values.iter().map(move |&value| [&row[..], &[value]].concat()))
                    .collect();
            }
            rows.iter_mut().for_each(|row| row.push(ir::eval::prim(prim, row)));
            cases.add(prim.name(), &rows, prim.domain() != ir::Domain::Transcendental && prim != Prim::Rsqrt);
        }
        for to in Scalar::ALL {
            let rows = |cast: &dyn Fn(Literal) -> Literal| {
                values.iter().map(|&value| vec![value, cast(value)]).collect::<Vec<_>>()
            };
            cases.add("convert", &rows(&|value| value.convert(to)), true);
            if to.size() == scalar.size() && ![to, scalar].contains(&Scalar::Bool) {
                cases.add("bitcast", &rows(&|value| Literal::from_bits(to, value.bits())), true);
            }
        }
    }
    let call = |number| {
        format!("%ok{number} = call @case{number}()\nif %ok{number} {{ }} else {{ return {number}i32 }}\n")
    };
    let calls: String = (0..cases.descriptions.len()).map(call).collect();
    let source =
        format!("{}fn @main() -> i32 {{\n{calls}return -1i32\n}}\nexport main = @main main\n", cases.ir);

    let failed = run_main(&source);
    assert_eq!(failed, -1, "{} is wrong", cases.descriptions[failed as usize]);
}

fn run_main(source: &str) -> i32 {
    let module = ir::text::parse(source).unwrap();
    ir::verify(&module).unwrap();
    let mut package = Package::new("primitives", "test", Vec::new());
    let (_, symbol) = package.add_main();
    let code = host::print(&HostPartition::new(&module).unwrap(), &SourceMap::default()).standalone(&symbol);
    let cache = Cache::trusting(concat!(env!("CARGO_TARGET_TMPDIR"), "/primitives").into()).unwrap();
    let path = cache.compile(&Crate::host_library(slang_runtime::host::standalone_source(), &[&code]), None);
    let library = Library::open(&path.unwrap_or_else(|error| panic!("{error}"))).unwrap();
    // SAFETY: The only location is that of `main`, which was just compiled.
    let program = unsafe { Program::new(package.manifest, |_: &Location| library.symbol(&symbol)) };
    program.unwrap().run_main().unwrap()
}
