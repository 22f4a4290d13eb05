//! Diagnostics as the user types.

use serde_json::{Value, json};

use super::editor::Editor;
use crate::support::repository;

fn messages(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|found| found["message"].as_str().unwrap().lines().next().unwrap()).collect()
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn a_single_source_program_is_not_broken() {
    let mut editor = Editor::new(&[]);
    editor.write("hello.slang", &std::fs::read_to_string(repository().join("examples/hello.slang")).unwrap());
    assert_eq!(editor.diagnostics("hello.slang"), [] as [Value; 0]);
}

#[test]
fn edits_and_errors_have_the_editors_columns_after_other_scripts() {
    let text = "// 😀\r\nint f() { /* é😀 */ return one; }\r\n";
    for (encodings, chosen, start) in
        [(json!(["utf-16"]), "utf-16", 27), (json!(["utf-16", "utf-8"]), "utf-8", 30)]
    {
        let (mut editor, offered) =
            Editor::with(&[], json!({ "general": { "positionEncodings": encodings } }));
        assert_eq!(offered["positionEncoding"], chosen);
        editor.write("café.slang", text);
        let found = editor.diagnostics("café.slang");
        assert_eq!(messages(&found), ["cannot find `one`"]);
        assert_eq!(
            (&found[0]["range"], &found[0]["code"], &found[0]["severity"]),
            (&range(1, start, start + 3), &json!("E0200"), &json!(1))
        );

        // The second edit is of the text that the first leaves, and ends past its line.
        let edits = [(range(1, start, start + 3), "1 +\ntwo"), (range(2, 0, 900), "2; }")];
        editor.change(
            "café.slang",
            edits.map(|(range, text)| json!({ "range": range, "text": text })).into_iter().collect(),
        );
        assert_eq!(messages(&editor.diagnostics("café.slang")), [""; 0]);
    }
}

#[test]
fn a_partition_error_comes_with_its_call_chain() {
    let source = "double now() { return Clock.seconds(); }
float late() { return float(now()); }
[shader(\"compute\")] [numthreads(1, 1, 1)]
void stamp(uniform RWStructuredBuffer<float> times) { times[0] = late(); }";
    let mut editor = Editor::new(&[]);
    editor.write("a.slang", source);
    let found = editor.diagnostics("a.slang");
    assert_eq!(messages(&found), ["a kernel reaches host-only code"]);
    assert_eq!(editor.show(&json!(editor.uri("a.slang")), &found[0]["range"]), "a.slang:1:Clock.seconds()");
    assert!(found[0]["message"].as_str().unwrap().contains("help: compute it before the launch"));
    let step = |step: &Value| {
        format!("{} {}", editor.show(&step["location"]["uri"], &step["location"]["range"]), step["message"])
    };
    let chain: Vec<_> = found[0]["relatedInformation"].as_array().unwrap().iter().map(step).collect();
    assert_eq!(
        chain,
        [r#"a.slang:4:late() "`stamp` calls `late`""#, r#"a.slang:2:now() "`late` calls `now`""#]
    );
}

#[test]
fn unsaved_text_wins_over_the_disk_until_the_file_is_closed() {
    let mut editor = Editor::new(&[("common/size.slangh", "static const int saved = 1;"), ("src/other", "")]);
    editor.write(
        "src/a.slang",
        "#include \"../common/size.slangh\"\nimport fresh;\nint f() { return unsaved + g(); }",
    );
    assert_eq!(messages(&editor.diagnostics("src/a.slang")), ["cannot find the module `fresh`"]);
    editor.write("src/fresh.slang", "int g() { return 2; }");
    assert_eq!(messages(&editor.diagnostics("src/fresh.slang")), [""; 0]);
    assert_eq!(messages(&editor.published_for("src/a.slang")), ["cannot find `unsaved`"]);
    editor.write("common/size.slangh", "static const int unsaved = 1;");
    assert_eq!(messages(&editor.diagnostics("src/a.slang")), [""; 0]);
    editor.close("common/size.slangh");
    assert_eq!(messages(&editor.diagnostics("src/fresh.slang")), [""; 0]);
    assert_eq!(messages(&editor.published_for("src/a.slang")), ["cannot find `unsaved`"]);
}

#[test]
fn the_config_gives_include_folders_and_macros_and_may_change() {
    let config = "[build]\ninclude = [\"common\"]\ndefines = { TILE = 16 }\n";
    let source = "import tiles;\nint f() { return TILE + tiles(); }";
    let mut editor = Editor::new(&[
        ("slang.toml", config),
        ("common/tiles.slang", "int tiles() { return TILE; }"),
        ("src/a.slang", source),
    ]);
    for name in ["src/a.slang", "elsewhere/b.slang"] {
        editor.write(name, source);
        assert_eq!(messages(&editor.diagnostics(name)), [""; 0]);
    }
    editor.scratch.write("slang.toml", config.replace("TILE", "OTHER"));
    assert_eq!(messages(&editor.diagnostics("src/a.slang")), ["cannot find `TILE`"]);
    assert_eq!(messages(&editor.published_for("common/tiles.slang")), ["cannot find `TILE`"]);

    editor.scratch.write("slang.toml", config.replace("defines", "define"));
    editor.diagnostics("src/a.slang");
    assert_eq!(editor.published_for("slang.toml")[0]["range"], range(2, 0, 6));
    editor.scratch.write("slang.toml", config);
    assert_eq!(messages(&editor.diagnostics("src/a.slang")), [""; 0]);
    assert!(
        editor.published_for("slang.toml").is_empty()
            && editor.published_for("common/tiles.slang").is_empty()
    );
}

#[test]
fn a_part_of_a_program_is_checked_within_it() {
    let (header, part) =
        ("int twice() { return 2 * SIZE; }", "implementing whole;\nint more() { return twice() + absent; }");
    let whole = "module whole;\n__include part;\n#define SIZE 4\n#include \"header.slangh\"\n";
    for folder in ["", "src/"] {
        let names = ["whole.slang", "header.slangh", "part.slang"].map(|name| format!("{folder}{name}"));
        let mut editor =
            Editor::new(&[("slang.toml", ""), (&names[0], whole), (&names[1], header), (&names[2], part)]);
        editor.write(&names[1], header);
        assert_eq!(messages(&editor.diagnostics(&names[1])), [""; 0]);
        editor.write(&names[2], part);
        assert_eq!(messages(&editor.diagnostics(&names[2])), ["cannot find `absent`"]);
    }
}

#[test]
fn a_change_on_the_disk_is_seen_if_the_editor_reports_it() {
    let mut editor = Editor::new(&[("b.slang", "int g() { return 1; }")]);
    editor.write("a.slang", "import b;\nint f() { return g(); }");
    editor.write("c.slang", "");
    assert!(editor.diagnostics("a.slang").is_empty());
    editor.scratch.write("b.slang", "");
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": [{ "uri": editor.uri("b.slang"), "type": 2 }] }),
    );
    editor.diagnostics("c.slang");
    assert_eq!(messages(&editor.published_for("a.slang")), ["cannot find `g`"]);
}
