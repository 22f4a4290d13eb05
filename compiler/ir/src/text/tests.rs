use super::parse;

/// Every construct, as the printer writes it.
const EVERYTHING: &str = r#"layout(std430, std140, column_major)
struct Pair { a: f32, m: f32x2x3 row_major }
struct "ConstantBuffer<Pair>" constant_buffer(std140) { value: Pair }
struct Pair#2 { a: bool, a: i8 }
constant @table: [i32; 2] = {-1i32, zero}
private @count: f64 = 1e-30f64 initializer @setup
workgroup @tile: [u32; 64]
parameter @block: "ConstantBuffer<Pair>" binding(1, 2)

fn @setup() builtin {
    store @count, bits(f64, 9218868437227405312)
}

fn @"pick<1>"(&pair: Pair#2, %by: u32) -> i8 precise {
    switch '0 %by {
        case 1, 2 {
            break '0
        }
        default {
            store &pair.0, true
        }
    }
    %0: i8 = load &pair.1
    return %0
}

fn @shade(%map: texture<f32x4 d2 read arrayed>, %state: sampler, %at: f32x3) -> f32x4 {
    %0: u32 = texture cast(%state)
    %1: f32x4 = texture sample_level(%map, %state, %at, 0.5, 0i32, -1i32)
    return %1
}

fn @elsewhere(%t: buffer<f32, c>) external

fn @work(%out: rw_buffer<u32, c>, %t: buffer<f32, c>) {
    var $pair: Pair#2
    var $1: f16
    %0: u32x3 = system group_id
    %1: u32 = extract %0, 1
    %2: i8 = call @"pick<1>"($pair, %1)
    %3: f32 = load @block.value.m[%1][0]
    %4: u32 = bitcast %3
    %5: bool = lt %3, -0.5
    %6: u32 = select %5, %4, 7
    %7: u32 = atomic compare_exchange(%6) @tile[%1], 1
    %8: u32 = atomic add %out[%7], 1
    barrier(groupshared, sync)
    loop '0 {
        block '1 {
            if %5 {
                continue '0
            } else {
                break '1
            }
        }
        %9: u32 = wave prefix add(%8)
        %10: bool = wave is_first()
        break '0
    } step {
        store $1, 0.5f16
    }
    if_target(cuda) {
        %11: f32 = load %t[0]
        return
    }
    %12: u32 = length %out
    %13: buffer<u32, c> = view %out
}

fn @main() {
    %0: string = text "a \"b\"\n"
    %1: device = host device_open(%0)
    %2: rw_buffer<u32, c> = host buffer_create(%1, 4)
    %3: u32x3 = construct(1, 1, 1)
    %4: buffer<f32, c> = zero
    try {
        launch work(%1, %3, %2, %4)
    } on_fault {
        %5: i64 = convert 3
        print("x = ", spec("+", 8, _, "d") %5)
    }
}
kernel work = @work launch group(64, 1, 1) targets(cpu, cuda)
export main = @main main
"#;

#[test]
fn printing_gives_back_what_was_parsed() {
    let module = parse(EVERYTHING).unwrap();
    crate::verify(&module).unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn errors_have_a_line() {
    let error = |text: &str| parse(text).unwrap_err().to_string();
    assert_eq!(error("fn @f() {\n%a = add %b, 1\n}"), "line 2: `b` is not defined");
    assert_eq!(error("fn @f() {\n\n%a = zero }"), "line 3: the result's type must be given");
    assert_eq!(error("fn @f() {"), "line 1: a `{` is not closed");
}
