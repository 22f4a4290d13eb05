use crate::text::parse;

#[test]
fn each_broken_rule_is_found() {
    let cases = [
        ("fn @f(%c: bool) { if %c { %a = add 1, 2 } %b = add %a, 1 }", "not visible"),
        ("fn @f() { loop 'l { %a = add 1, 2 } step { %b = add %a, 1 } }", "not visible"),
        ("fn @f() { %a: u32 = add 1, 2.0 }", "an operand is `float`, not `uint`"),
        ("fn @f() { %a: f32 = add 1, 2 }", "the result is `float`, not `uint`"),
        ("fn @f() { add 1, 2 }", "the result is `void`"),
        ("fn @f() { %a: f32 = shl 1.0, 2.0 }", "does not take this type"),
        ("fn @f() { %a: u64 = bitcast 1 }", "the bits do not fit"),
        ("fn @f() { %a: u32x2 = construct(1) }", "too few"),
        ("fn @f(%b: buffer<u32>) { store %b[0], 1 }", "cannot be written"),
        ("fn @f(%b: buffer<u32>) { %a: u32 = load %b[0i32] }", "an operand is `int`"),
        ("constant @c: u32 fn @f() { store @c, 1 }", "cannot be written"),
        ("constant @c: u32x2 = {1}", "does not fit the type"),
        ("fn @g(&a: u32, &b: u32) {} fn @f() { var $v: u32x2 call @g($v[0], $v[1]) }", "share a root"),
        ("fn @f() { block 'b { } break 'b }", "cannot reach"),
        ("fn @f() { block 'b { continue 'b } }", "names no loop"),
        ("fn @f() { loop 'l { } step { break 'l } }", "cannot reach"),
        ("fn @f() { try { } on_fault { return } }", "leaves a step or cleanup"),
        ("fn @f() { loop 'l { break 'l barrier(sync) } }", "not last"),
        ("fn @f(%c: bool) -> u32 { loop 'l { if %c { break 'l } return 1 } }", "reaches the end"),
        ("fn @f() { switch 's 1 { case 1 { } case 1 { } } }", "two cases"),
        ("fn @f() { switch 's 1u8 { case 256 { } } }", "does not fit the selector"),
        ("fn @k() { } fn @f() { call @k() } kernel k = @k compute", "a kernel is called"),
    ];
    for (text, expected) in cases {
        let error = crate::verify(&parse(text).unwrap()).expect_err(text);
        assert!(error.message.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_result_needs_no_return_after_what_never_ends() {
    let text = "fn @f(%c: bool) -> u32 { if %c { return 1 } else { loop 'l { } } }";
    assert_eq!(crate::verify(&parse(text).unwrap()), Ok(()));
}
