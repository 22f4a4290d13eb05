//! Every primitive and conversion, on lanes and on scalars, against `slang_ir::eval`.

use std::fmt::Write;

use slang_ir::{Domain, Literal, Prim, Scalar, eval, text};

use crate::harness::{Kernel, Launch, Random, build, instruction_sets};

#[derive(Clone, Copy, Debug)]
enum Operation {
    Prim(Prim),
    Convert(Scalar),
}

impl Operation {
    fn result(self, from: Scalar) -> Scalar {
        match self {
            Self::Prim(prim) if prim.is_comparison() => Scalar::Bool,
            Self::Prim(_) => from,
            Self::Convert(to) => to,
        }
    }
}

/// Two kernels that apply each operation to three buffers. In one, each thread takes an element;
/// in the other, one thread loops over them all.
fn kernels_for(name: &str, scalar: Scalar, operations: &[Operation]) -> String {
    let ty = scalar.name();
    let mut params = format!("%as: buffer<{ty}>, %bs: buffer<{ty}>, %cs: buffer<{ty}>");
    let mut body = String::from("%a = load %as[%i]  %b = load %bs[%i]  %c = load %cs[%i]\n");
    for (at, &operation) in operations.iter().enumerate() {
        let result = operation.result(scalar).name();
        let code = match operation {
            Operation::Prim(prim) => {
                format!("{} {}", prim.name(), ["%a", "%b", "%c"][..prim.arity()].join(", "))
            }
            Operation::Convert(_) => "convert %a".into(),
        };
        write!(params, ", %out{at}: rw_buffer<{result}>").unwrap();
        writeln!(body, "%r{at}: {result} = {code}  store %out{at}[%i], %r{at}").unwrap();
    }
    format!(
        "fn @{name}_lanes({params}) {{ %id = system dispatch_thread_id  %i = extract %id, 0\n{body} }}
        fn @{name}_scalars({params}) {{
            var $i: u32
            %count = length %as
            loop 'l {{ %i = load $i  %done = ge %i, %count  if %done {{ break 'l }}\n{body} %next = add %i, 1  store $i, %next }} step {{ }}
        }}
        kernel {name}_lanes = @{name}_lanes compute group(1, 1, 1)
        kernel {name}_scalars = @{name}_scalars compute group(1, 1, 1)\n"
    )
}

/// Runs a pair of kernels from `kernels_for`. `allowed` gives the error in ULPs that an operation may have.
fn check(
    pair: &[Kernel],
    operations: &[Operation],
    inputs: &[[Literal; 3]],
    allowed: impl Fn(Operation, [Literal; 3], Literal) -> u64,
) {
    let scalar = inputs[0][0].scalar();
    let column = |at: usize| {
        inputs
            .iter()
            .flat_map(|row| row[at].bits().to_le_bytes().into_iter().take(scalar.size() as usize))
            .collect()
    };
    let outputs =
        operations.iter().map(|operation| vec![0; inputs.len() * operation.result(scalar).size() as usize]);
    let mut launch = Launch {
        grid: [inputs.len() as u32, 1, 1],
        data: Vec::new(),
        buffers: (0..3).map(column).chain(outputs).collect(),
    };
    for kernel in pair {
        for set in instruction_sets() {
            for (&operation, bytes) in operations.iter().zip(&kernel.run(set, &launch)[3..]) {
                let result = operation.result(scalar);
                for (&input, bytes) in inputs.iter().zip(bytes.chunks(result.size() as usize)) {
                    let actual = Literal::from_bits(
                        result,
                        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                    );
                    let expected = match operation {
                        Operation::Prim(prim) => eval::prim(prim, &input[..prim.arity()]),
                        Operation::Convert(to) => input[0].convert(to),
                    };
                    let error = distance(actual, expected);
                    assert!(
                        error == 0 || error <= allowed(operation, input, expected),
                        "`{}` on {}: {operation:?} of {:?} is {:?}, not {:?}: {error} ULPs",
                        kernel.name,
                        set.name(),
                        input.map(Literal::as_float),
                        actual.as_float(),
                        expected.as_float(),
                    );
                }
            }
        }
        launch.grid = [1; 3];
    }
}

/// In ULPs. Only NaN is near NaN, and a sign is never allowed to differ by accident.
fn distance(actual: Literal, expected: Literal) -> u64 {
    match [actual, expected].map(|literal| literal.as_float().is_nan()) {
        [true, true] => 0,
        [false, false] => actual.bits().abs_diff(expected.bits()),
        _ => u64::MAX,
    }
}

fn edge_values(scalar: Scalar) -> Vec<Literal> {
    let mut random = Random(7);
    let mut values: Vec<_> = (0..6).map(|_| Literal::from_bits(scalar, random.next())).collect();
    if scalar.is_float() {
        let sizes = [
            0.0,
            0.3,
            0.5,
            1.0,
            1.5,
            2.0,
            2.5,
            3.0,
            255.5,
            65519.0,
            65520.0,
            8388607.5,
            2147483648.0,
            3e9,
            4294967296.0,
            1e19,
            1e38,
            6e-8,
            3e-5,
            1e-40,
            f64::INFINITY,
        ];
        values.extend(
            sizes
                .into_iter()
                .flat_map(|size| [size, -size])
                .chain([f64::NAN])
                .map(|value| Literal::from_float(scalar, value)),
        );
    } else {
        let (least, greatest) = Literal::integer_range(scalar);
        let numbers = [
            0,
            1,
            -1,
            2,
            3,
            -7,
            8,
            31,
            32,
            33,
            64,
            2049,
            16_777_217,
            least,
            least + 1,
            greatest,
            greatest / 2 + 1,
        ];
        values.extend(numbers.map(|number| Literal::from_int(scalar, number)));
    }
    values
}

fn edge_pairs(scalar: Scalar) -> Vec<[Literal; 3]> {
    let values = edge_values(scalar);
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    pairs.zip(values.iter().cycle().step_by(7)).map(|((a, b), &c)| [a, b, c]).collect()
}

#[test]
fn basic_operations_are_exact_on_every_type() {
    let operations_of = |scalar| {
        let prims = Prim::ALL
            .iter()
            .filter(|prim| prim.domain() != Domain::Transcendental && prim.domain().contains(scalar));
        let conversions = Scalar::ALL.into_iter().filter(|&to| to != scalar).map(Operation::Convert);
        prims.copied().map(Operation::Prim).chain(conversions).collect::<Vec<_>>()
    };
    let source: String = Scalar::ALL
        .iter()
        .map(|&scalar| kernels_for(&format!("on_{}", scalar.name()), scalar, &operations_of(scalar)))
        .collect();
    for (pair, scalar) in build(&text::parse(&source).unwrap()).chunks(2).zip(Scalar::ALL) {
        check(pair, &operations_of(scalar), &edge_pairs(scalar), |operation, [a, b, c], expected| {
            match operation {
                Operation::Prim(Prim::Rsqrt) => 2,
                // Either zero is the lesser.
                Operation::Prim(Prim::Min | Prim::Max)
                    if scalar.is_float() && a.as_float() == b.as_float() =>
                {
                    a.bits().abs_diff(b.bits())
                }
                // It may round twice.
                Operation::Prim(Prim::Fma) => {
                    distance(eval::prim(Prim::Add, &[eval::prim(Prim::Mul, &[a, b]), c]), expected).max(1)
                }
                _ => 0,
            }
        });
    }
}

#[test]
fn math_functions_meet_their_stated_precision() {
    let prims = Prim::ALL.iter().filter(|prim| prim.domain() == Domain::Transcendental);
    let operations: Vec<_> = prims.copied().map(Operation::Prim).collect();
    let pair = build(&text::parse(&kernels_for("math", Scalar::F32, &operations)).unwrap());
    let mut random = Random(3);
    let mut sample = |scale: f32| Literal::f32((random.next() as i32 as f32) / 2147483648.0 * scale);
    let mut inputs = edge_pairs(Scalar::F32);
    for (scale, other) in [(1e-3, 1.0), (1.0, 100.0), (4.0, 4.0), (110.0, 20.0), (9000.0, 9000.0), (1e7, 3.0)]
    {
        inputs.extend((0..4000).map(|_| [sample(scale), sample(other), Literal::f32(0.0)]));
    }
    inputs.extend((0..8000).map(|_| [0; 3].map(|_| Literal::from_bits(Scalar::F32, random.next()))));
    check(&pair, &operations, &inputs, |operation, _, expected| match operation {
        _ if expected.as_float().is_nan() => 0,
        Operation::Prim(Prim::Pow) => 1,
        Operation::Prim(Prim::Exp | Prim::Exp2) => 1,
        Operation::Prim(
            Prim::Log
            | Prim::Log2
            | Prim::Asin
            | Prim::Acos
            | Prim::Atan
            | Prim::Cosh
            | Prim::Sinh
            | Prim::Tanh,
        ) => 2,
        Operation::Prim(Prim::Tan) => 5,
        _ => 3,
    });
}

#[test]
fn powers_that_fit_are_exact() {
    let operations = [Operation::Prim(Prim::Pow)];
    let pair = build(&text::parse(&kernels_for("power", Scalar::F32, &operations)).unwrap());
    let powers = (-15..=15).flat_map(|base| (0..=6).map(move |power| [base as f32, power as f32, 0.0]));
    let roots = (1..100).map(|root| [(root * root) as f32, 0.5, 0.0]);
    check(
        &pair,
        &operations,
        &powers.chain(roots).map(|row| row.map(Literal::f32)).collect::<Vec<_>>(),
        |_, _, _| 0,
    );
}
