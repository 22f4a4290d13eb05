//! What a target lacks is an error at its use.

use slang_diagnostics::Code;
use slang_gpu::Options;
use slang_ir::Target;
use slang_ir::layout::Defaults;

use crate::support::{compile, partition, wgsl};

#[test]
fn wgsl_refuses_what_it_lacks() {
    let cases = [
        ("RWStructuredBuffer<double> a;", "a[0] = a[1];", "the `wgsl` target lacks `double`"),
        (
            "RWStructuredBuffer<uint> a;",
            "a[0] = uint(uint64_t(a[1]) * a[2] >> 32);",
            "the `wgsl` target lacks 64-bit integers",
        ),
        (
            "RWStructuredBuffer<uint> a[2];",
            "a[1][0] = 1;",
            "the `wgsl` target lacks arrays of buffers, textures or samplers",
        ),
        (
            "RWStructuredBuffer<float> a;",
            "precise float x = a[1] * a[2] + a[3]; a[0] = x;",
            "the `wgsl` target lacks `precise`",
        ),
    ];
    for (declaration, body, message) in cases {
        let text =
            format!("{declaration} [shader(\"compute\")] [numthreads(1, 1, 1)] void test() {{ {body} }}");
        let error =
            slang_gpu::text(partition(&compile(&text, Defaults::SHADER), Target::Wgsl), &Options::default())
                .unwrap_err();
        assert_eq!((error.code, error.message.as_str()), (Code::Unsupported, message));
        let inside = text.len() - body.len() - 2..text.len() + 1;
        assert!(inside.contains(&(error.span().start as usize)), "{message}: {:?}", error.span());
    }
}

#[test]
fn a_wgsl_entry_point_keeps_its_name_or_is_refused() {
    let write = |name: &str| {
        let text = format!(
            "RWStructuredBuffer<float> a;
             [shader(\"compute\")] [numthreads(1, 1, 1)] void {name}() {{ a[0] = rsqrt(a[1]); }}"
        );
        slang_gpu::text(partition(&compile(&text, Defaults::SHADER), Target::Wgsl), &Options::default())
    };
    for name in ["pass2", "mix", "odd__name_"] {
        assert!(write(name).unwrap().contains(&format!("fn {name}(")), "{name}");
    }
    for name in ["loop", "inverseSqrt"] {
        assert_eq!(write(name).unwrap_err().message, format!("a WGSL entry point cannot be called `{name}`"));
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let list = |count: u32, item: &dyn Fn(u32) -> String| (0..count).map(item).collect::<String>();
    let chain = |count| list(count, &|n| format!("if (a[0] == {n}) a[{n}] = 1; else "));
    let table = format!("static const uint table[] = {{ {} }};", list(65_533, &|n| format!("{n},")));
    let record =
        format!("struct Wide {{ {} }} RWStructuredBuffer<Wide> w;", list(1024, &|n| format!("uint f{n};")));
    let cases = [
        (Target::Wgsl, "", chain(125) + "{}", "WGSL allows at most 124 nested blocks"),
        (Target::Wgsl, &record, "w[0].f7 = 1;".into(), "WGSL allows at most 1023 fields in a struct"),
        (
            Target::Spirv,
            &table,
            "a[0] = table[a[1]];".into(),
            "SPIR-V allows at most 65532 values in an initializer",
        ),
    ];
    let kernel = |declaration: &str, body: &str| {
        let head = "RWStructuredBuffer<uint> a; [shader(\"compute\")] [numthreads(1, 1, 1)] void test()";
        compile(&format!("{declaration} {head} {{ {body} }}"), Defaults::SHADER)
    };
    let run = || {
        for (target, declaration, body, message) in cases {
            let (partition, options) = (partition(&kernel(declaration, &body), target), Options::default());
            let error = match target {
                Target::Wgsl => slang_gpu::text(partition, &options).unwrap_err(),
                _ => slang_gpu::spirv(partition, &options).unwrap_err(),
            };
            assert_eq!((error.code, error.message.as_str()), (Code::Limit, message));
        }
        let deepest = chain(124) + "InterlockedCompareStore(a[0], 1, 2);";
        assert_eq!(wgsl(&kernel("", &deepest), &Options::default()).entry_points.len(), 1);
    };
    // Each level of nesting is a few calls deep in the compiler, and in naga's parser.
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, run).unwrap().join().unwrap()
    });
}
