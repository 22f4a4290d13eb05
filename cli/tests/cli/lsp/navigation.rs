//! Hover, definitions, references, renaming and symbols.

use serde_json::{Value, json};

use super::editor::{Editor, TWO_CRATES};

const PROGRAM: &str = "#define TWICE(x) (2 * both(x))
/// A point of light.
struct Light { half tag; float3 color; double power; }
struct Pair<T> { T first; uint8_t second; }
static const uint kCount = 4 * 16;
float both(float x) { return x; }
int both(int x) { return x; }
float onDevice(float x) { return sqrt(TWICE(x)); }
/** Runs once. */
float onHost() { /* é😀 */ let total = both(1.0); return (total); }
void unused(Light light, Pair<double> pair) { light.color.zy = float2(pair.first); }
[shader(\"compute\")] [numthreads(kCount, 1, 1)]
void shade(uniform RWStructuredBuffer<float> values) { values[0] = onDevice(1); }
export int main() { Device.open().wait(); return both(int(onHost())); }
";

/// `text` with the cursor that `excerpt` has.
fn at(text: &str, excerpt: &str) -> String {
    let plain = excerpt.replace('§', "");
    assert_eq!(text.matches(&plain).count(), 1, "{excerpt}");
    text.replace(&plain, excerpt)
}

#[test]
fn hover_tells_the_type_the_comment_the_layout_and_the_side() {
    let mut editor = Editor::new(&[]);
    let layout = "24 bytes, aligned to 8\n```text\noffset  size  field\n     0     2  half tag\n     2     2  (padding)\n";
    for (excerpt, parts) in [
        (
            "(L§ight light",
            &["```slang\nstruct Light\n```", "A point of light.", layout, "    16     8  double power"][..],
        ),
        ("P§air<double>", &["struct Pair<T>", "16 bytes", "     9     7  (padding)"]),
        ("RWStr§ucturedBuffer", &["struct RWStructuredBuffer<T>"]),
        ("pair.fi§rst", &["double Pair<double>.first"]),
        ("color.§zy", &["float2 zy"]),
        ("(to§tal)", &["float total"]),
        ("(kCount§,", &["static const uint kCount = 64"]),
        ("sqrt(TW§ICE", &["#define TWICE(x) (2 * both(x))"]),
        ("s§qrt", &["float sqrt(float x)", "The square root."]),
        (".wa§it", &["Waits for the device's launches."]),
        ("int(onH§ost", &["float onHost()", "Runs once.", "Runs on the **host**: `main` calls it."]),
        ("float on§Device", &["Runs on the **device**: `shade` calls it."]),
        (
            "= bo§th(1.0)",
            &[
                "float both(float x)",
                "Runs on **both**",
                "host: `onHost` calls it",
                "device: `onDevice` calls it",
            ],
        ),
        ("return bo§th(int", &["int both(int x)", "Runs on the **host**"]),
        ("void un§used", &["No entry point, launch or export"]),
    ] {
        let hover = editor.ask("hover", "a.slang", &at(PROGRAM, excerpt));
        let text = hover["contents"]["value"].as_str().expect(excerpt);
        assert!(parts.iter().all(|part| text.contains(part)), "{excerpt}:\n{text}");
    }
    let hover = editor.ask("hover", "a.slang", &at(PROGRAM, "let to§tal"));
    assert_eq!(editor.show(&json!(editor.uri("a.slang")), &hover["range"]), "a.slang:10:total");
    assert_eq!(editor.ask("hover", "a.slang", &at(PROGRAM, "point §of")), Value::Null);

    let broken = format!("void typing() {{ if (\n\n{}", at(PROGRAM, "float on§Device"));
    assert!(
        editor.ask("hover", "a.slang", &broken)["contents"]["value"].as_str().unwrap().contains("**device**")
    );
}

#[test]
fn definitions_are_found_in_the_file_and_in_the_library() {
    let mut editor = Editor::new(&[]);
    for (excerpt, declaration) in [
        ("(to§tal)", "a.slang:10:total"),
        ("= bo§th(1.0)", "a.slang:6:both"),
        ("return bo§th(int", "a.slang:7:both"),
        ("light.co§lor", "a.slang:3:color"),
        ("{ §T first", "a.slang:4:T"),
        ("sqrt(TW§ICE", "a.slang:1:TWICE"),
        ("(k§Count,", "a.slang:5:kCount"),
    ] {
        let found = editor.ask("definition", "a.slang", &at(PROGRAM, excerpt));
        assert_eq!(editor.show_all(&found), [declaration], "{excerpt}");
    }
    for (excerpt, file, name) in [("().wa§it", "host.slang", "wait"), ("s§qrt", "math.slang", "sqrt")] {
        let found = editor.ask("definition", "a.slang", &at(PROGRAM, excerpt));
        let [shown] = &editor.show_all(&found)[..] else { panic!("{found}") };
        assert!(shown.starts_with(file) && shown.ends_with(&format!(":{name}")), "{shown}");
    }
}

#[test]
fn definitions_are_found_in_imports_includes_and_other_crates() {
    let own =
        [("app/src/tools.slang", "\nint tool() { return 1; }"), ("app/src/size.slangh", "#define SIZE 4")];
    let mut editor = Editor::new(&[&TWO_CRATES[..], &own].concat());
    let source = "import shapes.round_things;\nimport tools;\n#include \"size.slangh\"\nfloat f() { return area(SIZE + tool()); }";
    for (excerpt, declaration) in [
        ("ar§ea", "round-things.slang:2:area"),
        ("round§_things", "round-things.slang:1:"),
        ("to§ol()", "tools.slang:2:tool"),
        ("si§ze.", "size.slangh:1:"),
        ("SI§ZE", "size.slangh:1:SIZE"),
    ] {
        let found = editor.ask("definition", "app/src/a.slang", &at(source, excerpt));
        assert_eq!(editor.show_all(&found), [declaration]);
    }
    assert_eq!(editor.diagnostics("app/src/a.slang"), [] as [Value; 0]);
}

const SHAPES: &str = "interface IShape { float area(); }
struct Square : IShape { float side; float area() { return side * side; } }
struct Other { float area() { return 0; } }
#define UNUSED(side) side.area()
struct Rank : IComparable { bool equals(Rank b) { return true; } bool lessThan(Rank b) { return true; }
    bool lessThanOrEquals(Rank b) { return true; } }
";
const USER: &str = "#define AREA(shape) shape.area()
import shapes; float total<S : IShape>(S shape, Square square, Other other)
{
    float sum = shape.area() + other.area(); // area
    { float inner = 1; sum += inner; }
    return sum + AREA(square);
}
#if 0
float old(Square square) { return square.area(); }
#endif
";

#[test]
fn references_reach_files_that_are_not_open() {
    let mut editor = Editor::new(&[
        ("shapes.slang", SHAPES),
        ("deep/user.slang", &USER.replace("shapes", "\"../shapes\"")),
    ]);
    let mut references = |excerpt, with_declaration: bool| {
        let mut params = editor.write("shapes.slang", &at(SHAPES, excerpt));
        params["context"] = json!({ "includeDeclaration": with_declaration });
        let found = editor.request("textDocument/references", params).unwrap();
        editor.show_all(&found)
    };
    assert_eq!(references("Other { float a§rea", true), ["user.slang:4:area", "shapes.slang:3:area"]);
    assert_eq!(references("float si§de", false), ["shapes.slang:2:side", "shapes.slang:2:side"]);
    assert_eq!(references("struct Sq§uare", false), ["user.slang:2:Square"]);
}

fn rename(editor: &mut Editor, file: &str, marked: &str, name: &str) -> Result<Vec<String>, String> {
    let mut params = editor.write(file, marked);
    params["newName"] = name.into();
    let result = editor.request("textDocument/rename", params)?;
    let files = result["changes"].as_object().unwrap().iter();
    let edits =
        files.flat_map(|(uri, edits)| edits.as_array().unwrap().iter().map(move |edit| (json!(uri), edit)));
    let mut shown: Vec<_> = edits
        .inspect(|(_, edit)| assert_eq!(edit["newText"], name))
        .map(|(uri, edit)| editor.show(&uri, &edit["range"]))
        .collect();
    shown.sort();
    Ok(shown)
}

#[test]
fn a_rename_keeps_interfaces_and_macros_in_step() {
    let mut editor = Editor::new(&[("shapes.slang", SHAPES), ("user.slang", USER)]);
    let range = editor.ask("prepareRename", "user.slang", &at(USER, "= shape.ar§ea"));
    assert_eq!(editor.show(&json!(editor.uri("user.slang")), &range), "user.slang:4:area");
    let edits = rename(&mut editor, "user.slang", &at(USER, "= shape.ar§ea"), "surface").unwrap();
    assert_eq!(
        edits,
        ["shapes.slang:1:area", "shapes.slang:2:area", "user.slang:1:area", "user.slang:4:area"]
    );
    let edits = rename(&mut editor, "user.slang", &at(USER, "float s§um"), "é").unwrap();
    assert_eq!(edits, ["user.slang:4:sum", "user.slang:5:sum", "user.slang:6:sum"]);
    let [warning] = &editor.shown[..] else { panic!("{:?}", editor.shown) };
    assert!(
        ["`area` is not renamed", "shapes.slang:4:27", "user.slang:9:42"]
            .iter()
            .all(|part| warning.contains(part)),
        "{warning}"
    );
}

#[test]
fn a_rename_reaches_associated_types_prototypes_and_differentials() {
    let source = "interface IBox { associatedtype Item; static const int size; }
struct Box : IBox { typealias Item = int; static const int size = 1; }
int twice(int);
int twice(int x) { return 2 * x; }
struct Mixed : IDifferentiable { int count; float weight; }
float slope(Mixed.Differential change) { return change.weight; }";
    let mut editor = Editor::new(&[]);
    for (excerpt, expected) in [
        ("alias It§em", ["a.slang:1:Item", "a.slang:2:Item"]),
        ("si§ze;", ["a.slang:1:size", "a.slang:2:size"]),
        ("float we§ight", ["a.slang:5:weight", "a.slang:6:weight"]),
        ("tw§ice(int)", ["a.slang:3:twice", "a.slang:4:twice"]),
    ] {
        assert_eq!(rename(&mut editor, "a.slang", &at(source, excerpt), "other").unwrap(), expected);
    }
}

#[test]
fn a_rename_that_would_change_the_program_is_refused() {
    let mut editor = Editor::new(&[("shapes.slang", SHAPES)]);
    for (file, marked, name, cause) in [
        ("user.slang", at(USER, "float in§ner"), "sum", "would mean another `sum`"),
        ("user.slang", at(USER, "float s§um"), "square", "would give an error"),
        ("user.slang", at(USER, "float s§um"), "if", "would give an error"),
        ("user.slang", at(USER, "float s§um"), "a b", "is not a name"),
        ("user.slang", at(USER, "// ar§ea"), "b", "nothing here to rename"),
        ("a.slang", at(PROGRAM, "s§qrt"), "root", "standard library"),
        (
            "shapes.slang",
            at(SHAPES, "eq§uals(Rank b) { return true; } bool"),
            "same",
            "an interface of the library",
        ),
    ] {
        let refusal = rename(&mut editor, file, &marked, name).unwrap_err();
        assert!(refusal.contains(cause), "{name}: {refusal}");
    }
}

#[test]
fn symbols_are_listed_for_a_file_and_searched_in_the_workspace() {
    let nesting =
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let (mut editor, _) = Editor::with(&[("sub/shapes.slang", SHAPES)], nesting);
    let source = "#define N 1\nnamespace geo { enum Side { Left } }\nstruct Ray\n{\n    float3 origin;\n    float at()\n    {\n    }\n}\nvoid open() { if (\nint after;";
    let found = editor.ask("documentSymbol", "a.slang", source);
    fn tree(symbols: &Value) -> String {
        let one = |symbol: &Value| {
            format!("{}:{}({})", symbol["name"].as_str().unwrap(), symbol["kind"], tree(&symbol["children"]))
        };
        symbols.as_array().into_iter().flatten().map(one).collect::<Vec<_>>().join(" ")
    }
    assert_eq!(
        tree(&found),
        "N:14() geo:3(Side:10(Left:22())) Ray:23(origin:8() at:6()) open:12() after:13()"
    );
    let method = &found[2]["children"][1]["range"];
    assert_eq!((&method["start"]["line"], &method["end"]["line"]), (&json!(5), &json!(7)));

    let found = editor.request("workspace/symbol", json!({ "query": "sqr" })).unwrap();
    assert_eq!(editor.show_all(&json!([found[0]["location"]])), ["shapes.slang:2:Square"]);
    assert_eq!(found.as_array().unwrap().len(), 1);
    let flat = Editor::new(&[]).ask("documentSymbol", "a.slang", source);
    assert_eq!((&flat[5]["name"], &flat[5]["containerName"]), (&json!("origin"), &json!("Ray")));
}
