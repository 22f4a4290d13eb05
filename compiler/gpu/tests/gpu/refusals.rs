//! What a target lacks is an error at its use.

use slang_diagnostics::Code;
use slang_gpu::Options;
use slang_ir::Target;
use slang_ir::layout::Defaults;

use crate::support::{compile, partition};

#[test]
fn wgsl_refuses_what_it_lacks() {
    let cases = [
        ("RWStructuredBuffer<double> a;", "a[0] = a[1];", "WGSL lacks `double`"),
        (
            "RWStructuredBuffer<uint> a;",
            "a[0] = uint(uint64_t(a[1]) * a[2] >> 32);",
            "WGSL lacks 64-bit integers",
        ),
        ("RWStructuredBuffer<uint> a[2];", "a[1][0] = 1;", "WGSL has no arrays of buffers"),
        (
            "RWStructuredBuffer<float> a;",
            "precise float x = a[1] * a[2] + a[3]; a[0] = x;",
            "WGSL has no `precise`",
        ),
    ];
    for (declaration, body, message) in cases {
        let text =
            format!("{declaration} [shader(\"compute\")] [numthreads(1, 1, 1)] void test() {{ {body} }}");
        let error =
            slang_gpu::wgsl(partition(&compile(&text, Defaults::SHADER), Target::Wgsl), &Options::default())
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
        slang_gpu::wgsl(partition(&compile(&text, Defaults::SHADER), Target::Wgsl), &Options::default())
    };
    for name in ["pass2", "mix", "odd__name_"] {
        assert!(write(name).unwrap().contains(&format!("fn {name}(")), "{name}");
    }
    for name in ["loop", "inverseSqrt"] {
        assert_eq!(write(name).unwrap_err().message, format!("a WGSL entry point cannot be called `{name}`"));
    }
}
