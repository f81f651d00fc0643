"""Who may speak to the server, and what the browser may do with its answers."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
MAX_JSON_BYTES = 100_000


class Guard:
    """The token is the first part of every path. A cookie would also go to every other port of this machine."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self.token = app, token.encode()
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, length = headers.get("host"), headers.get("content-length", "")
        if host not in self.hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This page answers only itself, on this machine."
        if not secrets.compare_digest(scope["path"].removeprefix("/").partition("/")[0].encode(), self.token):
            return 403, "Open the address that `ascharted review` printed."
        if scope["method"] in ("POST", "PUT") and (not length.isdecimal() or "transfer-encoding" in headers):
            return 411, "A request must give its length."
        if scope["method"] == "POST" and int(length) > MAX_JSON_BYTES:
            return 413, "That is too long to save."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refused = self.refusal(scope)
        await (JSONResponse({"error": refused[1]}, refused[0]) if refused else self.app)(scope, receive, with_headers)
