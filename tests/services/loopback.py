"""The demo's made-up registries over real HTTP, with faults on request."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from ascharted.scout import made_up
from ascharted.services import http, pubmed, trials
from ascharted.services.http import Reply
from ascharted.services.openfda import OPENFDA

SERVICES = {service.name: service for service in (OPENFDA, pubmed.PUBMED, trials.TRIALS)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, form = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        name, _, path = url.path.strip("/").partition("/")
        params = dict(parse_qsl(f"{url.query}&{form}"))
        self.server.requests.append((name, path, params, time.monotonic()))
        fault = self.server.faults.get(name)
        if fault == "timeout":
            self.rfile.read(1)
            return
        reply = (
            Reply(fault, f"trouble with {params}")
            if isinstance(fault, int)
            else self.server.answer(SERVICES[name], path, params)
        )
        body = reply.body.encode()
        self.send_response_only(reply.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "truncated" else body)

    do_POST = do_GET


@pytest.fixture
def registries(monkeypatch):
    """Set `faults[service]` to a status, "timeout" or "truncated", or replace `answer`. `requests` is the log."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.answer = [], {}, made_up.answer
        for name in SERVICES:
            monkeypatch.setenv(f"ASCHARTED_{name.upper()}_URL", f"http://127.0.0.1:{server.server_port}/{name}")
        monkeypatch.setattr(http, "BACKOFF_SECONDS", (0.01,))
        monkeypatch.setattr(http, "SILENCE_SECONDS", 5.0)
        monkeypatch.setattr(http, "_limiter", lambda *_: http.Limiter(1, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
