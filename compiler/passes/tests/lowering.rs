//! What the passes leave of small programs.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Module, Partition, Target, text};
use slang_passes::{Inline, Lowered, Options, Side, lower_kernels, optimize, unroll_loops};

fn try_lower(source: &str, inline: Inline, guard_bounds: bool) -> Result<Lowered, Diagnostic> {
    let module = text::parse(source).unwrap();
    slang_ir::verify(&module).unwrap();
    let kernels: Vec<_> = module.kernels.ids().collect();
    let partition = Partition::new(&module, &kernels, Target::Wgpu).unwrap();
    lower_kernels(partition, Options { inline, guard_bounds, has_log: true, default_group_size: [64, 1, 1] })
}

fn lower(source: &str) -> String {
    try_lower(source, Inline::Required, false).unwrap().module.to_string()
}

fn transform(source: &str, pass: impl Fn(&mut Module, slang_ir::FuncId)) -> String {
    let mut module = text::parse(source).unwrap();
    module.functions.ids().for_each(|function| pass(&mut module, function));
    slang_ir::verify(&module).unwrap();
    module.to_string()
}

#[track_caller]
fn assert_counts(text: &str, expected: &[(&str, usize)]) {
    for &(part, count) in expected {
        assert_eq!(text.matches(part).count(), count, "`{part}` in\n{text}");
    }
}

#[test]
fn a_uniform_array_is_read_in_place() {
    let text = lower(
        "struct Params { weights: [f32; 1000], out: rw_buffer<f32> }
        fn @k(%p: Params) {
            var $copy: Params
            store $copy, %p
            %i = system group_index
            %w = load $copy.weights[%i]
            %out = load $copy.out
            store %out[%i], %w
        }
        kernel k = @k compute",
    );
    assert_counts(
        &text,
        &[("var ", 0), ("load @\"p.weights\"[%0]", 1), ("load ", 1), ("store @\"p.out\"[", 1)],
    );
}

#[test]
fn kernels_share_the_slots_of_a_global_parameter() {
    let source = "struct Pair { a: buffer<u32>, b: rw_buffer<u32> }
        parameter @pair: Pair
        fn @one() { %a = load @pair.a  %b = load @pair.b  %v = load %a[0]  store %b[0], %v }
        fn @two() { %b = load @pair.b  %old = atomic add %b[0], 1  barrier(sync) }
        kernel one = @one compute
        kernel two = @two compute group(8, 1, 1)";
    let lowered = try_lower(source, Inline::Required, false).unwrap();
    let [one, two] = lowered.kernels.as_slice() else { panic!("two kernels went in") };
    assert_eq!(one.slots, two.slots);
    let uses =
        |info: &slang_abi::KernelInfo| info.buffers.iter().map(|b| (b.read, b.written)).collect::<Vec<_>>();
    assert_eq!(uses(&one.info), [(true, false), (false, true)]);
    assert_eq!(uses(&two.info), [(false, false), (true, true)]);
    assert_eq!((one.info.group_size, one.info.needs_whole_groups), ([64, 1, 1], false));
    assert_eq!((two.info.group_size, two.info.needs_whole_groups), ([8, 1, 1], true));
}

#[test]
fn a_buffer_chosen_at_run_time_is_a_switch() {
    let text = lower(
        "private @chosen: buffer<u32>
        fn @read() -> u32 { %b = load @chosen  %v = load %b[0]  return %v }
        fn @k(%a: buffer<u32>, %b: rw_buffer<u32>, %other: buffer<f32>, %which: bool) {
            if %which { store @chosen, %a } else { %view: buffer<u32> = view %b  store @chosen, %view }
            %v = call @read()
            store %b[1], %v
        }
        kernel k = @k compute",
    );
    assert_counts(
        &text,
        &[("private @chosen: u32", 1), ("case ", 2), ("load @a[0]", 1), ("load @b[0]", 1), ("call", 0)],
    );
}

#[test]
fn only_awkward_calls_must_be_inlined() {
    let text = lower(
        "fn @bump(&x: u32) { %v = load &x  %w = add %v, 1  store &x, %w }
        fn @forward(&x: u32) { call @bump(&x) }
        fn @k(%out: rw_buffer<u32>) {
            var $whole: u32
            call @bump($whole)
            call @forward(%out[3])
            %v = load $whole
            store %out[0], %v
        }
        kernel k = @k compute",
    );
    assert_counts(&text, &[("call @bump($whole)", 1), ("call", 1), ("@forward", 0), ("store @out[3]", 1)]);
}

#[test]
fn exponential_inlining_is_refused() {
    let mut source = String::from("private @sum: u32\nfn @f0() { %old = atomic add @sum, 1 }\n");
    for depth in 1..40 {
        source += &format!("fn @f{depth}() {{ call @f{0}() call @f{0}() }}\n", depth - 1);
    }
    source += "fn @k() { call @f39() }\nkernel k = @k compute";
    assert_eq!(try_lower(&source, Inline::Everything, false).unwrap_err().code, Code::Limit);
    assert!(try_lower(&source, Inline::Required, false).is_ok());
}

#[test]
fn guards_are_left_out_where_the_range_is_known() {
    let source = "workgroup @tile: [u32; 64]
        fn @k(%n: u32) {
            var $i: i32
            %own = system group_index
            %masked = and %n, 63
            %v = load @tile[%masked]
            store @tile[%own], %v
            loop 'l {
                %i = load $i
                %more = lt %i, 64i32
                if %more { } else { break 'l }
                %index: u32 = convert %i
                store @tile[%index], 1
            } step { %j = load $i  %next = add %j, 1i32  store $i, %next }
            %beyond = add %own, 1
            store @tile[%beyond], 2
        }
        kernel k = @k compute";
    let text = try_lower(source, Inline::Required, true).unwrap().module.to_string();
    assert_counts(&text, &[(", 64\n", 1), ("select", 0)]);
}

#[test]
fn a_stride_that_only_shrinks_bounds_an_index() {
    let source = |step: &str| {
        format!(
            "workgroup @tile: [u32; 64]
            fn @k() {{
                var $stride: u32
                store $stride, 32
                %own = system group_index
                loop 'l {{
                    %stride = load $stride
                    %inside = lt %own, %stride
                    if %inside {{ }} else {{ break 'l }}
                    %other = add %own, %stride
                    store @tile[%other], 1
                }} step {{ %old = load $stride  %next = {step} %old, 2  store $stride, %next }}
            }}
            kernel k = @k compute"
        )
    };
    for (step, guards) in [("div", 0), ("shr", 0), ("mul", 1)] {
        let text = try_lower(&source(step), Inline::Required, true).unwrap().module.to_string();
        assert_counts(&text, &[(", 64\n", guards)]);
    }
}

#[test]
fn host_code_keeps_what_may_fault() {
    let source = "fn @f(%b: buffer<u32>, %i: u32) {
            var $a: [u32; 4]
            %unused = load %b[0]
            %also = load $a[%i]
            store $a[7], 1
        }";
    assert_counts(&transform(source, |m, f| optimize(m, f, Side::Host)), &[("load", 2), ("store", 1)]);
    assert_counts(&transform(source, |m, f| optimize(m, f, Side::Device)), &[("load", 0), ("store", 0)]);
}

#[test]
fn a_load_is_narrowed_to_its_used_member() {
    let source = "struct Big { items: [f32; 100], last: f32 }
        fn @f(%b: rw_buffer<Big>) -> f32 {
            %whole = load %b[0]
            store %b[0].last, 1.0
            %last = extract %whole, 1
            return %last
        }";
    let text = transform(source, |m, f| optimize(m, f, Side::Device));
    assert!(text.contains("load %b[0].last\n    store"), "{text}");
}

#[test]
fn an_unrolled_loop_folds_away() {
    let source = "fn @f() -> u32 {
            var $i: u32
            var $sum: u32
            store $i, 0
            loop 'l {
                %i = load $i
                %done = ge %i, 5
                if %done { break 'l }
                %skip = eq %i, 2
                if %skip { continue 'l }
                %sum = load $sum
                %more = add %sum, %i
                store $sum, %more
            } step { %j = load $i  %next = add %j, 1  store $i, %next }
            %total = load $sum
            return %total
        }";
    let text = transform(source, |module, function| {
        assert!(unroll_loops(module, function));
        optimize(module, function, Side::Device);
    });
    assert_eq!(text.trim(), "fn @f() -> u32 {\n    return 8\n}");
}
