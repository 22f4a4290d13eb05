const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: vscode.workspace.getConfiguration("cargo-slang").get("path"), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "slang" }));
  client = new LanguageClient("cargo-slang", "cargo-slang", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
