"""Edits one file through the language server, as an editor does."""

import json
import subprocess
from pathlib import Path
from typing import Any, Self

from . import tools

Json = dict[str, Any]


class Editor:
    def __init__(self, product: str, path: Path, text: str) -> None:
        self._server = subprocess.Popen([product, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._uri, self._version = path.as_uri(), 0
        self.request("initialize", {"capabilities": {}})
        self._send({"method": "initialized", "params": {}})
        document = {"uri": self._uri, "languageId": "slang", "version": 0, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        self._diagnostics()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.communicate()

    def edit(self, line: int, column: int, replaced: int, text: str) -> list[Json]:
        """Replaces some characters of a line, and waits for the diagnostics of the result."""
        self._version += 1
        start, end = ({"line": line, "character": column + offset} for offset in (0, replaced))
        params = {
            "textDocument": {"uri": self._uri, "version": self._version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text}],
        }
        self._send({"method": "textDocument/didChange", "params": params})
        return self._diagnostics()

    def complete(self, line: int, column: int) -> list[str]:
        place = {"textDocument": {"uri": self._uri}, "position": {"line": line, "character": column}}
        return [item["label"] for item in self.request("textDocument/completion", place)["result"]["items"]]

    def request(self, method: str, params: Json) -> Json:
        self._send({"id": 0, "method": method, "params": params})
        while "id" not in (message := self._receive()):
            pass
        return message

    def _diagnostics(self) -> list[Json]:
        while (params := self._receive().get("params", {})).get("version") != self._version:
            pass
        return list(params["diagnostics"])

    def _send(self, message: Json) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Json:
        assert self._server.stdout
        header = self._server.stdout.readline()
        if not header:
            raise tools.Failed("the server has ended")
        self._server.stdout.readline()
        return dict(json.loads(self._server.stdout.read(int(header.split(b":")[1]))))
