"""A scripted model behind both providers' wire formats, over real HTTP, with faults on request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from ascharted.llm import model

NOTHING = {
    "submit_facts": {"drugs": [], "findings": []},
    "submit_course": {"sentences": []},
    "submit_gap_analysis": {"claims": [], "gaps": []},
    "search_registry": {"searches": []},
}
ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
FAULTS = [429, 500, "cut off", "bad json", "nonsense"]


class Asked(NamedTuple):
    tool: str
    prompt: str
    body: dict
    headers: dict


def anthropic(tool, arguments, fault):
    call = {"type": "tool_use", "id": "toolu_01", "name": tool, "input": arguments}
    text = {"type": "text", "text": "Bananas." if fault == "nonsense" else f"```json\n{json.dumps(arguments)}\n```"}
    in_words = fault in ("nonsense", "no call")
    stop = {"cut off": "max_tokens", "refusal": "refusal"}.get(fault, "end_turn" if in_words else "tool_use")
    return {
        "id": "msg_01", "type": "message", "role": "assistant", "model": "scripted",
        "content": [text if in_words else call], "stop_reason": stop, "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }  # fmt: skip


def openai(tool, arguments, fault):
    text = json.dumps(arguments)
    function = {"name": tool, "arguments": text[: len(text) // 2] if fault == "cut off" else text}
    message = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": function}],
    }
    if in_words := fault in ("nonsense", "no call"):
        message = {"role": "assistant", "content": "Bananas." if fault == "nonsense" else f"<think>{{}}</think>{text}"}
    stop = {"cut off": "length", "refusal": "content_filter"}.get(fault, "stop" if in_words else "tool_calls")
    return {
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }  # fmt: skip


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = {"/v1/messages": anthropic, "/v1/chat/completions": openai}[self.path]
        offered = body["tools"][0] if "tools" in body else body["response_format"]["json_schema"]
        tool = offered.get("function", offered)["name"]
        content = body["messages"][-1]["content"]
        prompt = content if isinstance(content, str) else content[-1]["text"]
        server.asked.append(Asked(tool, prompt, body, {name.lower(): it for name, it in self.headers.items()}))
        fault = server.faults.pop(0) if server.faults else server.fault
        fault = fault or ("no call" if "tools" not in body else None)
        if fault == "silence":
            self.rfile.read(1)
            return
        if isinstance(fault, int):
            answer = {
                "type": "error",
                "error": {"type": ERRORS.get(fault, "api_error"), "message": server.error or prompt},
            }
        else:
            script = server.script.get(tool, NOTHING.get(tool, {}))
            answer = wire(tool, script(prompt) if callable(script) else script, fault)
        data = json.dumps(answer).encode()[: 40 if fault == "bad json" else None]
        self.send_response_only(fault if isinstance(fault, int) else 200)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **server.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[:10] if fault == "dropped" else data)


@pytest.fixture
def models(monkeypatch):
    """`script[tool]` is the arguments, or a function of the prompt. `faults` come in turn, then `fault` always."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.script, server.faults, server.fault = [], {}, [], None
        server.headers, server.error = {}, None
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setattr(model, "BACKOFF_SECONDS", (0.001,) * 3)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["anthropic:scripted", "openai:scripted"])
def provider(request):
    return request.param
