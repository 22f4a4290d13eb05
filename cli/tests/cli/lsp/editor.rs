//! An editor for the tests. In the text of a file, `§` marks the cursor.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::Scratch;

pub struct Editor {
    pub scratch: Scratch,
    pub server: Child,
    /// The last for each URI.
    pub published: HashMap<String, Value>,
    pub shown: Vec<String>,
    messages: Receiver<Message>,
    texts: HashMap<String, String>,
    count: i32,
}

impl Editor {
    /// With files on the disk, of which none is open.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with(files, json!({})).0
    }

    /// Also gives the server's capabilities.
    pub fn with(files: &[(&str, &str)], capabilities: Value) -> (Self, Value) {
        let scratch = Scratch::new(files);
        let mut server = scratch.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap())
                .try_for_each(|read| sender.send(read))
                .is_ok()
        });
        let (published, shown, texts) = Default::default();
        let mut editor = Self { scratch, server, published, shown, messages, texts, count: 0 };
        let result = editor
            .request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }))
            .unwrap();
        editor.notify("initialized", json!({}));
        (editor, result["capabilities"].clone())
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.scratch.path("").canonicalize().unwrap().join(name);
        let path = path.to_str().unwrap().replace(r"\\?\", "/").replace('\\', "/");
        format!("file://{}", path.replace(' ', "%20").replace('é', "%C3%A9"))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        let request = Request::new(self.count.into(), method.into(), params);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(Duration::from_secs(120)).expect("the server is silent");
        if let Message::Notification(Notification { method, params }) = &message {
            match method.as_str() {
                "window/showMessage" => self.shown.push(params["message"].as_str().unwrap().into()),
                _ => drop(self.published.insert(params["uri"].as_str().unwrap().into(), params.clone())),
            }
        }
        message
    }

    /// Opens or changes a file without saving it, and gives the place of its cursor.
    pub fn write(&mut self, name: &str, marked: &str) -> Value {
        let (uri, text) = (self.uri(name), marked.replace('§', ""));
        match self.texts.insert(uri.clone(), text.clone()) {
            Some(_) => self.change(name, json!([{ "text": text }])),
            None => {
                let item = json!({ "uri": uri, "languageId": "slang", "version": 0, "text": text });
                self.notify("textDocument/didOpen", json!({ "textDocument": item }));
            }
        }
        let before = marked.split('§').next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "textDocument": { "uri": uri }, "position": { "line": before.matches('\n').count(), "character": character } })
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        self.count += 1;
        let document = json!({ "uri": self.uri(name), "version": self.count });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(&self.uri(name));
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// The diagnostics of an open file, once the server has sent all that follow from the edits so far.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.change(name, json!([]));
        let (uri, version) = (self.uri(name), self.count);
        while self.published.get(&uri).is_none_or(|last| last["version"] != version) {
            self.receive();
        }
        // The answer comes after those of the other files.
        self.request("tests/nothing", Value::Null).unwrap_err();
        self.published_for(name)
    }

    pub fn published_for(&self, name: &str) -> Vec<Value> {
        self.published
            .get(&self.uri(name))
            .map(|last| last["diagnostics"].as_array().unwrap().clone())
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        let at = self.write(name, marked);
        self.request(&format!("textDocument/{method}"), at).unwrap()
    }

    /// Such as `a.slang:3:text`: the file's name, the line from 1, and what the range covers.
    pub fn show(&self, uri: &Value, range: &Value) -> String {
        let uri = uri.as_str().unwrap();
        let path = uri
            .trim_start_matches(if cfg!(windows) { "file:///" } else { "file://" })
            .replace("%20", " ")
            .replace("%C3%A9", "é");
        let text = self.texts.get(uri).cloned().unwrap_or_else(|| std::fs::read_to_string(&path).unwrap());
        let number = |end: &str, key: &str| range[end][key].as_u64().unwrap() as usize;
        let line: Vec<_> = text.split('\n').nth(number("start", "line")).unwrap().encode_utf16().collect();
        let covered =
            String::from_utf16(&line[number("start", "character")..number("end", "character")]).unwrap();
        format!("{}:{}:{covered}", path.rsplit('/').next().unwrap(), number("start", "line") + 1)
    }

    pub fn show_all(&self, locations: &Value) -> Vec<String> {
        locations
            .as_array()
            .unwrap()
            .iter()
            .map(|location| self.show(&location["uri"], &location["range"]))
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

/// A crate `app`, which depends on a crate `shapes` that ships a module.
pub const TWO_CRATES: [(&str, &str); 6] = [
    (
        "app/Cargo.toml",
        "[package]\nname = \"app\"\nedition = \"2024\"\n[dependencies]\nshapes = { path = \"../shapes\" }\n",
    ),
    ("app/src/main.rs", "fn main() {}"),
    ("shapes/Cargo.toml", "[package]\nname = \"shapes\"\nedition = \"2024\"\n"),
    ("shapes/src/lib.rs", ""),
    ("shapes/slang.toml", "[library]\nmodules = \"slang\"\n"),
    (
        "shapes/slang/round-things.slang",
        "/// Of a circle.\npublic float area(float radius) { return 3.14 * radius * radius; }\n",
    ),
];
