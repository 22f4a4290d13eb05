//! The conversation with the editor.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crossbeam_channel::TryRecvError;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response, ResponseError};
use lsp_types as lsp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Answer;
use crate::locations::{Encoding, path_of};
use crate::workspace::Workspace;

/// Serves the editor on standard input and output, and gives the exit status that the protocol asks for.
pub fn serve() -> Result<i32, lsp_server::ProtocolError> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let offers = |pointer: &str| params["capabilities"].pointer(pointer).cloned().unwrap_or_default();
    let takes_utf8 =
        offers("/general/positionEncodings").as_array().is_some_and(|all| all.contains(&json!("utf-8")));
    let encoding = if takes_utf8 { Encoding::Utf8 } else { Encoding::Utf16 };
    let info = json!({ "name": "cargo-slang", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(id, json!({ "capabilities": capabilities(encoding), "serverInfo": info }))?;

    let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let folders = folders.chain([&params["rootUri"]]).filter_map(Value::as_str).map(path_of);
    let mut server = Server {
        connection,
        workspace: Workspace::new(folders.collect(), encoding),
        nests_symbols: offers("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") == true,
        is_shut_down: false,
    };
    if offers("/workspace/didChangeWatchedFiles/dynamicRegistration") == true {
        server.watch_files();
    }
    slang_compiler::with_deep_stack(|| server.run());
    let status = i32::from(!server.is_shut_down);
    drop(server);
    // This waits for the last answer to be written.
    Ok(threads.join().map_or(1, |()| status))
}

fn capabilities(encoding: Encoding) -> Value {
    const INCREMENTAL: u32 = 2;
    json!({
        "positionEncoding": if encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
        "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "completionProvider": { "triggerCharacters": [".", "/", "\""] },
    })
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    nests_symbols: bool,
    is_shut_down: bool,
}

impl Server {
    /// Checks programs only while no message waits, so that a burst of edits costs one check.
    fn run(&mut self) {
        let mut is_checked = true;
        loop {
            let receiver = &self.connection.receiver;
            let next =
                if is_checked { receiver.recv().map_err(TryRecvError::from) } else { receiver.try_recv() };
            match next {
                Ok(Message::Notification(message)) if message.method == "exit" => return,
                Err(TryRecvError::Disconnected) => return,
                Ok(Message::Response(_)) => {}
                Ok(Message::Request(request)) => self.answer(request),
                Ok(Message::Notification(message)) => {
                    if let Err(error) = guarded(|| self.notice(message)) {
                        self.workspace.warnings.push(error.message);
                    }
                    is_checked = self.is_shut_down;
                }
                Err(TryRecvError::Empty) => is_checked = !self.check_next(),
            }
            for message in std::mem::take(&mut self.workspace.warnings) {
                self.notify(
                    "window/showMessage",
                    lsp::ShowMessageParams { kind: lsp::MessageType::Warning, message },
                );
            }
        }
    }

    /// Checks one program or, if none is left, publishes the diagnostics and gives `false`.
    fn check_next(&mut self) -> bool {
        let checked = guarded(|| Ok(self.workspace.check_next()));
        if checked.as_ref().is_ok_and(|&checked| checked) {
            return true;
        }
        self.workspace.warnings.extend(checked.err().map(|error| error.message));
        for params in self.workspace.news() {
            self.notify("textDocument/publishDiagnostics", params);
        }
        self.workspace.outdated.clear();
        false
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let (workspace, nests_symbols) = (&mut self.workspace, self.nests_symbols);
        let response_result = guarded(|| match method.as_str() {
            _ if self.is_shut_down => {
                Err(refusal(ErrorCode::InvalidRequest, "the server has been shut down"))
            }
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/hover" => reply(params, |at| workspace.hover(&at)),
            "textDocument/definition" => reply(params, |at| workspace.definition(&at)),
            "textDocument/references" => reply(params, |params| workspace.references(&params)),
            "textDocument/prepareRename" => reply(params, |at| workspace.prepare_rename(&at)),
            "textDocument/rename" => reply(params, |params| workspace.rename(&params)),
            "textDocument/completion" => reply(params, |at| workspace.complete(&at)),
            "textDocument/signatureHelp" => reply(params, |at| workspace.signature_help(&at)),
            "textDocument/documentSymbol" if nests_symbols => {
                reply(params, |params| workspace.nested_symbols(&params))
            }
            "textDocument/documentSymbol" => reply(params, |params| workspace.flat_symbols(&params)),
            "workspace/symbol" => reply(params, |params| workspace.find_symbols(&params)),
            _ => Err(refusal(ErrorCode::MethodNotFound, format!("cargo-slang does not support `{method}`"))),
        });
        self.send(Response { id, response_result });
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> Result<(), ResponseError> {
        match method.as_str() {
            "textDocument/didOpen" => self.workspace.open(parse(params)?),
            "textDocument/didChange" => self.workspace.change(parse(params)?),
            "textDocument/didClose" => self.workspace.close(parse(params)?),
            "textDocument/didSave" => self.workspace.reconsider(),
            "workspace/didChangeWatchedFiles" => {
                let lsp::DidChangeWatchedFilesParams { changes } = parse(params)?;
                changes.iter().for_each(|change| self.workspace.touch(&path_of(&change.uri.0)));
                self.workspace.reconsider();
            }
            _ => {}
        }
        Ok(())
    }

    fn watch_files(&self) {
        let patterns =
            ["**/*.{slang,slangh,slang-module,hlsl,hlsli,h}", "**/slang.toml", "**/Cargo.{toml,lock}"];
        let registration = json!({
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": patterns.map(|pattern| json!({ "globPattern": pattern })) },
        });
        let params = json!({ "registrations": [registration] });
        self.send(Request::new("files".to_owned().into(), "client/registerCapability".into(), params));
    }

    fn notify(&self, method: &str, params: impl Serialize) {
        self.send(Notification::new(method.into(), params));
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor is gone, the next read says so.
        self.connection.sender.send(message.into()).ok();
    }
}

/// A fault of ours costs one answer, and not the user's session.
fn guarded<T>(work: impl FnOnce() -> Result<T, ResponseError>) -> Result<T, ResponseError> {
    let message = "internal error in cargo-slang; the server's log has the place, please report it";
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(refusal(ErrorCode::InternalError, message)))
}

fn reply<P: DeserializeOwned, R: Serialize>(
    params: Value,
    answer: impl FnOnce(P) -> Answer<R>,
) -> Result<Value, ResponseError> {
    answer(parse(params)?)
        .map(|result| json!(result))
        .map_err(|cause| refusal(ErrorCode::RequestFailed, cause))
}

fn parse<P: DeserializeOwned>(params: Value) -> Result<P, ResponseError> {
    serde_json::from_value(params).map_err(|cause| refusal(ErrorCode::InvalidParams, cause.to_string()))
}

fn refusal(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}
