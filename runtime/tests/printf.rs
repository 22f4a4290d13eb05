//! Each expected text is what glibc prints.

use slang_runtime::printf::{Spec, Value};

fn format(format: &str, value: Value<'_>) -> String {
    let body = &format[1..format.len() - 1];
    let (flags, numbers) = body.split_at(body.find(|letter| !"-+ #0".contains(letter)).unwrap_or(body.len()));
    let (width, precision) = numbers.split_once('.').unwrap_or((numbers, ""));
    let conversion = format.chars().last().unwrap();
    let mut text = Vec::new();
    Spec { flags, width: width.parse().ok(), precision: precision.parse().ok(), conversion }
        .format(value, &mut text);
    String::from_utf8(text).unwrap()
}

#[test]
fn conversions_match_c() {
    use Value::{Float, Signed, Text, Unsigned};
    let cases = [
        ("%d", Signed(-42), "-42"),
        ("%+5d", Signed(42), "  +42"),
        ("% d", Signed(7), " 7"),
        ("%-5d", Signed(-3), "-3   "),
        ("%05d", Signed(-3), "-0003"),
        ("%08.3d", Signed(5), "     005"),
        ("%.0d", Signed(0), ""),
        ("%-05d", Signed(1), "1    "),
        ("%u", Unsigned(u64::MAX), "18446744073709551615"),
        ("%+u", Unsigned(1), "1"),
        ("%#x", Unsigned(255), "0xff"),
        ("%#06X", Unsigned(255), "0X00FF"),
        ("%#x", Unsigned(0), "0"),
        ("%#o", Unsigned(8), "010"),
        ("%#.0o", Unsigned(0), "0"),
        ("%#.4o", Unsigned(8), "0010"),
        ("%f", Float(1.5), "1.500000"),
        ("%.0f", Float(0.5), "0"),
        ("%.0f", Float(1.5), "2"),
        ("%.0f", Float(2.5), "2"),
        ("%.2f", Float(0.125), "0.12"),
        ("%.2f", Float(2.675), "2.67"),
        ("%#.0f", Float(3.0), "3."),
        ("%f", Float(-0.0), "-0.000000"),
        ("%+010.2f", Float(1.005), "+000001.00"),
        ("%f", Float(1e22), "10000000000000000000000.000000"),
        ("%.20f", Float(0.1), "0.10000000000000000555"),
        ("%e", Float(12345.678), "1.234568e+04"),
        ("%.0e", Float(25.0), "2e+01"),
        ("%.0e", Float(35.0), "4e+01"),
        ("%#.0E", Float(1e-300), "1.E-300"),
        ("%.2e", Float(9.999), "1.00e+01"),
        ("%e", Float(0.0), "0.000000e+00"),
        ("%g", Float(100000.0), "100000"),
        ("%g", Float(1000000.0), "1e+06"),
        ("%g", Float(999999.5), "1e+06"),
        ("%g", Float(0.0001), "0.0001"),
        ("%g", Float(0.00001234), "1.234e-05"),
        ("%g", Float(0.0), "0"),
        ("%g", Float(1998.0), "1998"),
        ("%.0g", Float(15.0), "2e+01"),
        ("%#g", Float(1.0), "1.00000"),
        ("%#.3g", Float(100.0), "100."),
        ("%G", Float(1e-10), "1E-10"),
        ("%.17g", Float(0.1), "0.10000000000000001"),
        ("%10.3g", Float(-1234.5), " -1.23e+03"),
        ("%g", Float(5e-324), "4.94066e-324"),
        ("%08f", Float(-f64::INFINITY), "    -inf"),
        ("%+E", Float(f64::INFINITY), "+INF"),
        ("%5s", Text("ab"), "   ab"),
        ("%-5s", Text("ab"), "ab   "),
        ("%.1s", Text("ab"), "a"),
        ("%d", Signed(i64::MIN), "-9223372036854775808"),
        ("%3c", Unsigned(65), "  A"),
        ("%5F", Float(f64::NAN), "  NAN"),
    ];
    for (spec, value, expected) in cases {
        assert_eq!(format(spec, value), expected, "{spec} of {value:?}");
    }
}

#[test]
fn a_nan_has_no_sign() {
    assert_eq!(format("%f", Value::Float(-f64::NAN)), "nan");
}

#[test]
fn precision_may_pass_what_rust_formats() {
    assert_eq!(format("%.70000f", Value::Float(0.5)), format!("0.5{}", "0".repeat(69_999)));
    assert_eq!(format("%.70000g", Value::Float(0.5)), "0.5");
}
