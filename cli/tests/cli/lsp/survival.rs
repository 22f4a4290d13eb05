//! Unfinished files, wrong messages, the end of a session, and a real editor.

use std::process::Command;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::editor::Editor;
use crate::support::{Run, Scratch, has_tool, repository};

/// Host code, graphics, modules, generics, textures, and errors of each stage.
const SOURCES: [&str; 10] = [
    "examples/hello.slang",
    "examples/triangle/src/triangle.slang",
    "examples/workspace/shapes/slang/flat.slang",
    "tests/language/modules/geometry.slang",
    "tests/language/scoping-blocks.slang",
    "compiler/frontend/tests/diagnostics/instances.slang",
    "compiler/frontend/tests/diagnostics/syntax.slang",
    "tests/host/fault-texel.slang",
    "tests/acceptance/refused/host_reaches_barrier.slang",
    "bench/kernels/spmv.slang",
];

#[test]
fn every_prefix_of_ten_files_is_survived() {
    let requests = ["completion", "hover", "signatureHelp", "definition", "documentSymbol", "prepareRename"];
    SOURCES.par_iter().for_each(|source| {
        let (mut editor, text) =
            (Editor::new(&[]), std::fs::read_to_string(repository().join(source)).unwrap());
        let mut broken = 0;
        for (end, _) in text.char_indices() {
            let at = editor.write("typed.slang", &text[..end]);
            let found = editor.diagnostics("typed.slang");
            assert!(
                found.iter().all(|diagnostic| diagnostic["code"] != "E0999"),
                "{source} at {end}: {found:?}"
            );
            broken += usize::from(!found.is_empty());
            // In turn, and not each time, since a debug build is slow.
            if end % 3 != 0 {
                continue;
            }
            let answer = editor.request(&format!("textDocument/{}", requests[end / 3 % requests.len()]), at);
            assert!(
                answer.is_ok() && editor.shown.is_empty(),
                "{source} at {end}: {answer:?} {:?}",
                editor.shown
            );
        }
        assert!(broken > text.len() / 4, "{source}");
    });
}

#[test]
fn wrong_messages_get_errors_and_the_session_goes_on() {
    let mut editor = Editor::new(&[]);
    let mut at = editor.write("a.slang", "static int é§ = 1;");
    assert!(editor.request("textDocument/hover", json!({ "position": 3 })).is_err());
    assert!(editor.request("textDocument/moniker", at.clone()).unwrap_err().contains("does not support"));
    let elsewhere = json!({ "textDocument": { "uri": editor.uri("b.slang") }, "position": at["position"] });
    assert!(editor.request("textDocument/hover", elsewhere).unwrap_err().contains("is not open"));
    assert_eq!(
        editor.request("textDocument/hover", at.clone()).unwrap()["contents"]["value"],
        "```slang\nstatic int é\n```"
    );
    at["position"]["line"] = 99.into();
    assert_eq!(editor.request("textDocument/hover", at), Ok(Value::Null));

    let nameless = json!({ "uri": "untitled:Untitled-1", "languageId": "slang", "version": 1, "text": "int f() { return x; }" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": nameless }));
    editor.diagnostics("a.slang");
    assert_eq!(editor.published["untitled:Untitled-1"]["diagnostics"][0]["code"], "E0200");
}

#[test]
fn the_exit_status_says_whether_there_was_a_shutdown() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::new(&[]);
        if shuts_down {
            assert_eq!(editor.request("shutdown", Value::Null), Ok(Value::Null));
            assert!(editor.request("workspace/symbol", json!({ "query": "" })).is_err());
        }
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn neovim_works_with_the_documented_set_up() {
    if !has_tool("nvim") {
        return;
    }
    let manual = std::fs::read_to_string(repository().join("docs/editors.md")).unwrap();
    let set_up = manual.split_once("```lua").unwrap().1.split_once("```").unwrap().0;
    let source = "/// Doubles.\nfloat twice(float x) { return 2 * x; }\nfloat f() { /* é😀 */ return twice(SIZE) + oops; }\n";
    let files = [("init.lua", set_up), ("session.lua", include_str!("session.lua")), ("src/a.slang", source)];
    let scratch =
        Scratch::new(&[&files[..], &[("slang.toml", "[build]\ndefines = { SIZE = 4 }\n")]].concat());
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-slang")).with_file_name("");
    let path = std::env::join_paths(
        [ours].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    )
    .unwrap();
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "session.lua"])
        .current_dir(scratch.path(""))
        .env("PATH", path);
    for variable in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "SLANG_CACHE_DIR"] {
        neovim.env(variable, scratch.path("home"));
    }
    neovim.outcome().prints("cannot find `oops` at oops\nDoubles.\nline 2\nno diagnostics\n");
    assert_eq!(scratch.text("src/a.slang"), source.replace("oops", "1").replace("twice", "doubled"));
}
