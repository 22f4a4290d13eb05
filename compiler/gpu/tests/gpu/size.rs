//! Output grows in step with its input.

use slang_gpu::Options;
use slang_ir::Target;
use slang_ir::layout::Defaults;

use crate::support::{compile, partition};

#[test]
fn wgsl_does_not_repeat_what_a_component_is_taken_from() {
    let steps = "v = sin(float2(v.x * v.x, v.x));".repeat(20);
    let text = format!(
        "RWStructuredBuffer<float2> a;
         [shader(\"compute\")] [numthreads(1, 1, 1)] void test() {{ var v = a[0]; {steps} a[0] = v; }}"
    );
    let written =
        slang_gpu::text(partition(&compile(&text, Defaults::SHADER), Target::Wgsl), &Options::default());
    assert_eq!(written.unwrap().matches("sin(").count(), 20);
}
