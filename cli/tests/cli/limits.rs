//! Input without end gets one error that names the limit, and large input compiles. See `docs/limits.md`.

use std::process::Command;

use rayon::prelude::*;

use crate::support::{Outcome, Run, Scratch};

/// On Linux, with 2 GiB of address space.
fn capped(source: &str, line: &str) -> Outcome {
    let scratch = Scratch::new(&[("case.slang", source)]);
    let command = scratch.command(line);
    let mut capped = Command::new("sh");
    capped
        .args(["-c", "ulimit -v 2097152 && exec \"$@\"", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    capped.current_dir(scratch.path(""));
    if cfg!(target_os = "linux") { capped } else { command }.outcome()
}

fn kernel(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\nRWStructuredBuffer<int> o;\nuniform int g;\n\
         [shader(\"compute\")] [numthreads(1, 1, 1)] void k() {{ int x = o[0];\n{body}\no[1] = x; }}\n"
    )
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inner.into(), close.repeat(depth)].concat()
}

/// `line` for each level from 1, with `@` for the level and `^` for the one before.
fn levels(line: &str, count: usize) -> String {
    (1..=count)
        .map(|level| line.replace('@', &level.to_string()).replace('^', &(level - 1).to_string()) + "\n")
        .collect()
}

#[test]
fn large_code_compiles() {
    let value = |expression: String| kernel("uniform int t[2];", &format!("x = {expression};"));
    let cases = [
        value(nested("(", "x + 1", ")", 1000)),
        value(nested("(g + ", "1", ")", 1000)),
        value(vec!["o[x]"; 5000].join(" + ")),
        // Each of these may be a cast or generic arguments, until its end is seen.
        value(vec!["g < 5"; 200].join(" && ") + " ? 1 : 0"),
        value(nested("(t[", "1", "])", 200)),
        kernel("", &nested("{", "x++;", "}", 10_000)),
        kernel(&format!("#define M0 1\n{}", levels("#define M@ M^", 20_000)), "x = M20000;"),
        kernel(&format!("enum E {{ {} }}", levels("case@,", 20_000)), "x = int(E.case20000);"),
        kernel(
            &format!(
                "interface T0 {{ int f(); }} {} struct S : T40 {{ int f() {{ return 1; }} }}",
                levels("interface A@ : T^ {} interface B@ : T^ {} interface T@ : A@, B@ {}", 40)
            ),
            "S s; x = s.f();",
        ),
        kernel("", "[ForceUnroll] for (int i = 0; i < 2000000000; i++) x += o[i];"),
    ];
    cases.par_iter().for_each(|source| drop(capped(source, "compile case.slang -o case.spv").exits(0)));
}

#[test]
fn input_without_end_gets_one_error_with_its_cause() {
    let doubled = |first: &str| format!("#define M0 {first}\n{}", levels("#define M@ M^ M^", 50));
    let sized = |body: &str| kernel(&format!("struct S<let N : int> {{ {body} }}"), "S<0> s;");
    let includes_twice =
        "#elif !defined(D@)\n#define D@\n#include \"case.slang\"\n#include \"case.slang\"\n#undef D@";
    let cases = [
        (kernel("", &nested("(", "x", ")", 30_000)), "nests deeper than the limit of 20000"),
        (
            kernel("", &format!("do {{}} {}", "catch {} ".repeat(30_000))),
            "nests deeper than the limit of 20000",
        ),
        (kernel("", &format!("int a, {} b;", "*".repeat(30_000))), "nests deeper than the limit of 20000"),
        (kernel("", &format!("x = {}1;", "g < ".repeat(5000))), "telling types from values"),
        (
            kernel(&format!("#define D(a) {}", "a ".repeat(5000)), &nested("D(", "x++;", ")", 4)),
            "macros expand to more",
        ),
        (
            kernel("#define P(a) a##a\n#define D(a) P(a)", &nested("D(", "x", ")", 60)),
            "macros expand to more",
        ),
        (kernel("#define D(a) a", &nested("D(", "x", ")", 50_000)), "macros expand to more"),
        (kernel(&doubled("x++;"), "M50"), "macros expand to more"),
        (";".repeat(4_000_001), "more than the limit of 4000000 tokens"),
        (
            format!("/*{}*/\n#if 0\n{}#endif", " ".repeat(1 << 20), levels(includes_twice, 30)),
            "includes add more",
        ),
        ("#include \"case.slang\"".into(), "includes nest deeper than the limit of 200"),
        ("import case;".into(), "imports itself"),
        (
            kernel("int f(int a) { return a > 0 ? f(a - 1) : 0; }", "x = f(x);"),
            "a kernel cannot be recursive",
        ),
        (kernel("struct W<T> {} int f<T>() { return f<W<T>>(); }", "x = f<int>();"), "a type nests deeper"),
        (
            kernel("struct W<T, U> { T a; U b; } int f<T>(T t) { W<T, T> w; return f(w); }", "x = f(1);"),
            "more parts",
        ),
        (
            kernel("int f<each T>(expand each T t) { return f(expand each t, expand each t); }", "x = f(1);"),
            "more parts",
        ),
        (sized("S<2 * N + 1> a; S<2 * N + 2> b;"), "`S` contains itself"),
        (sized("int a[sizeof(S<N + 1>)];"), "a chain longer than the limit of 4000"),
        (levels("static const int c^ = c@ + 1;", 5000), "a chain longer than the limit of 4000"),
        (format!("struct S0 {{}} {}", levels("struct S@ { S^ inner; }", 300)), "structs nest deeper"),
        (levels("interface J^ : J@ {}", 1100) + "interface J1100 {}", "more bases"),
        (levels("void f(int a[@]);", 4001), "more definitions than the limit of 4000"),
        (kernel("", &format!("int {} last;", levels("v@,", 20_001))), "more variables"),
        (kernel("", "int a[100000][100000]; x = a[x][x];"), "limit of 67108864 scalars"),
        (
            kernel(&format!("struct E0 {{}} {}", levels("struct E@ { E^ a; E^ b; }", 60)), "E60 e;"),
            "limit of 67108864 scalars",
        ),
        (kernel("RWStructuredBuffer<int> many[10000000];", ""), "limit of 67108864 scalars"),
        (kernel("", "$for (i in Range(2000000000)) x += o[i];"), "limit of 65536 times"),
        (kernel("", "$for (i in Range(60000)) $for (j in Range(60000)) {}"), "limit of 2000000 operations"),
        (kernel("", &"defer x++; if (x > 0) return;".repeat(5000)), "limit of 2000000 operations"),
    ];
    cases.par_iter().for_each(|(source, cause)| {
        let outcome = capped(source, "check case.slang").says(cause).exits(1);
        assert_eq!(outcome.stderr.matches("error[").count(), 1, "{}", outcome.stderr);
    });
}

#[test]
fn code_that_uses_a_circular_definition_gets_an_error() {
    let wide = format!(
        "struct Row {{ {} }} struct Table {{ {} }}",
        levels("int a@;", 1000),
        levels("Row r@;", 1000)
    );
    for (source, cause) in [
        ("void f() { T t = { 1, 2, 3 }; } struct T { T a; }".into(), "`T` contains itself"),
        ("struct T { T a[1]; } void f() { T t = { 1 }; bool b = t == t; }".into(), "`T` contains itself"),
        ("struct A<T> : T {} struct B : A<B> {} void f(B b) { b.x; }".into(), "cannot be a base"),
        ("static const int a[1] = { a[0] }; int t[a[0]];".into(), "depend on each other"),
        ("extension I { struct I { void f() { this.x; } } }".into(), "cannot find `I`"),
        (wide + "bool f(Table t) { return t == t; }", "compares more fields"),
    ] {
        capped(&source, "check case.slang").exits(1).says(cause);
    }
}

#[test]
fn rustc_gets_large_expressions_but_no_blocks_that_would_overflow_its_stack() {
    let run = |body: &str, call: &str| {
        let source = format!(
            "void f(RWStructuredBuffer<int> o) {{ int x = o[0]; {body} o[1] = x; }}
            export int main() {{ let d = Device.open(); let o = d.buffer<int>(8); o[0] = 7; {call} printf(\"%d\", o[1]); return 0; }}"
        );
        Scratch::new(&[("case.slang", &source)]).run("run case.slang --device cpu")
    };
    let branches = |count| levels("if (x == @) x = o[^ % 8] + ^; else", count) + "x = 1;";
    ["f(o);", "__GPU_FOREACH(d, uint3(1), LAMBDA(uint3 id) { f(o); });"].par_iter().for_each(|call| {
        let sum = format!("x = {} {};", levels("x * @ +", 5000), nested("(x + ", "0", ")", 1000));
        run(&sum, call).prints(&(7 * (5000 * 5001 / 2 + 1000)).to_string());
        run(&branches(490), call).prints("6");
        run(&branches(1000), call).exits(1).says("at most 500 nested blocks");
    });
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    for source in [kernel("", &levels("x = missing@;", 20_000)), "@ ;\n".repeat(20_000)] {
        let outcome = capped(&source, "check case.slang").exits(1).says("more errors than the limit of 250");
        assert_eq!(outcome.stderr.matches("error[").count(), 251);
    }
}
