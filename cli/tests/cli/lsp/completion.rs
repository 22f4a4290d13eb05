//! Completion and signature help, mostly in code that does not parse.

use serde_json::Value;

use super::editor::{Editor, TWO_CRATES};

const TYPES: &str = "
struct Base { int inherited; }
struct Ray : Base
{
    /// Where it starts.
    float3 origin;
    private int secret;
    float3 at(float distance, out bool behind) { behind = false; return origin; }
    static Ray up() { Ray ray; return ray; }
}
extension Ray { property float extended { get { return 1; } } }
enum Side { Left, Right }
namespace geo { float turn(); }
interface IShape { float area(); }
/// Mixes.
float mix(float a, float b);
float mix(float a, float b, float weight);
";

fn labels(editor: &mut Editor, file: &str, marked: &str) -> Vec<String> {
    let list = editor.ask("completion", file, marked);
    list["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn members_are_those_of_the_value_or_type() {
    let mut editor = Editor::new(&[]);
    let of_ray = "at extended inherited origin";
    for (code, expected) in [
        ("void f(Ray ray) { ray.§ }", of_ray),
        ("void f(Ray ray) { ray.or§igin = 0; }", of_ray),
        ("void f(Ray ray)\n{\n    ray.§\n    return;\n}", of_ray),
        ("void f(Ray ray)\n{\n    if (mix(1, ray.§\n}", of_ray),
        ("void f(Ray rays[2])\n{\n    for (;;) {\n        float x = 1 + rays[0].§\n", of_ray),
        ("void f(Ray* ray) { ray->§ }", of_ray),
        ("ConstantBuffer<Ray> ray; static float x = ray.§", of_ray),
        (
            "void f(Device d)\n{\n    let ray = Ray.up();\n    __GPU_FOREACH(d, uint3(1), LAMBDA(uint3 id) { ray.§\n",
            of_ray,
        ),
        ("void f() { Ray.§ }", "up"),
        ("void f() { Side side = Side::§ }", "Left Right"),
        ("void f() { geo.§ }", "turn"),
        ("void f<S : IShape>(S shape) { shape.§ }", "area"),
    ] {
        // What follows an unclosed body is still declared.
        assert_eq!(labels(&mut editor, "a.slang", &format!("{code}\n{TYPES}")).join(" "), expected, "{code}");
    }
    let list = editor.ask("completion", "a.slang", &format!("{TYPES}void f(Ray ray) {{ ray.§"));
    let origin = &list["items"][3];
    assert_eq!(
        (origin["detail"].as_str(), origin["documentation"]["value"].as_str()),
        (Some("float3 Ray.origin"), Some("Where it starts."))
    );
    let of_device = labels(&mut editor, "a.slang", "export int main() { Device.open().§");
    assert!(
        ["buffer", "name", "texture2D", "wait"].iter().all(|name| of_device.contains(&name.to_string())),
        "{of_device:?}"
    );
    assert!(!of_device.iter().any(|name| name == "open" || name.starts_with('_')));
}

#[test]
fn swizzles_suit_the_size_and_go_on_from_what_is_typed() {
    let mut editor = Editor::new(&[]);
    for (code, present, absent) in [
        ("void f(float3 v) { v.§", "x z b xyz rgb", "w xyzw"),
        ("void f(float3 v) { v.zy§", "zy zyx zyz", "zyw zyr"),
        ("void f(float2x3 m) { m.§", "_m00 _m12", "_m20 x"),
        ("void f(Tuple<int, bool> t) { t.§", "_0 _1", "_2"),
    ] {
        let found = labels(&mut editor, "a.slang", code);
        let has = |name: &str| found.iter().any(|label| label == name);
        assert!(present.split(' ').all(has) && !absent.split(' ').any(has), "{code}: {found:?}");
    }
}

#[test]
fn names_are_those_in_scope() {
    let mut editor = Editor::new(&[("b.slang", "module b; public int shown(); int hidden();")]);
    let body = "void f<T>(int param)\n{\n    { int gone; }\n    int local;\n    §\n    mix(1, 2);\n    int later;\n}";
    let found = labels(&mut editor, "a.slang", &format!("import b;\n#define SIZE 1\n{body}{TYPES}"));
    let has = |name: &str| found.iter().any(|label| label == name);
    for name in "param local T f Ray mix geo shown SIZE lerp WaveActiveSum Device float3 return __GPU_FOREACH"
        .split(' ')
    {
        assert!(has(name), "{name}");
    }
    assert!(!"gone later hidden origin turn".split(' ').any(has));
    for code in ["// a §", "void f() { printf(\"§\"); }", "void f() { int §", "float x = 1.§"] {
        assert_eq!(labels(&mut editor, "a.slang", code), [""; 0], "{code}");
    }
}

#[test]
fn imports_come_from_folders_and_from_other_crates() {
    let own = [
        ("app/slang.toml", "[build]\ninclude = [\"common\"]\n"),
        ("app/common/noise.slang", ""),
        ("app/src/sub/inner.slang", ""),
        ("app/src/size.slangh", ""),
        ("app/src/a.slang", ""),
    ];
    let mut editor = Editor::new(&[&TWO_CRATES[..], &own].concat());
    for (code, expected) in [
        ("import §", "noise shapes sub"),
        ("import sub.i§", "inner"),
        ("import noise;\nimport shapes.§", "round_things"),
        ("#include \"§", "noise.slang size.slangh sub"),
    ] {
        assert_eq!(labels(&mut editor, "app/src/a.slang", code).join(" "), expected);
    }
}

#[test]
fn signature_help_follows_the_innermost_open_call() {
    let mut editor = Editor::new(&[]);
    let (two, three) = ("float mix(float a, float b)", "float mix(float a, float b, float weight)");
    for (code, label, parameter) in [
        ("mix(§", two, "float a"),
        ("mix(1§, 2);", two, "float a"),
        ("mix(mix(1, 2), §);", two, "float b"),
        ("if (mix(1, abs(2)§", two, "float b"),
        ("float x = mix(1, 2, 3 + §", three, "float weight"),
        ("mix(1, ray.at(2, §", "float3 Ray.at(float distance, out bool behind)", "out bool behind"),
        ("Base(§", "Base(int inherited)", "int inherited"),
        ("Device.open(§", "Device Device.open(String name)", "String name"),
        (
            "__GPU_FOREACH(device, §",
            "void __GPU_FOREACH(Device device, uint3 grid, LAMBDA(uint3 id) { ... })",
            "uint3 grid",
        ),
    ] {
        let help = editor.ask("signatureHelp", "a.slang", &format!("{TYPES}void f(Ray ray) {{ {code}"));
        let active = &help["signatures"][help["activeSignature"].as_u64().expect(code) as usize];
        assert_eq!(active["label"], label);
        assert_eq!(
            active["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"],
            parameter,
            "{code}"
        );
    }
    let help = editor.ask("signatureHelp", "a.slang", &format!("{TYPES}void f() {{ mix(§"));
    assert_eq!(help["signatures"][0]["documentation"]["value"], "Mixes.");
    assert_eq!(
        editor.ask("signatureHelp", "a.slang", &format!("{TYPES}void f() {{ mix(1, 2)§; }}")),
        Value::Null
    );
}
