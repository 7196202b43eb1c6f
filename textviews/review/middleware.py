"""Authenticate requests: only the user who started the server, and only from its own page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
SESSION_HEADER = "Textviews-Session"

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AuthMiddleware:
    """Middleware that checks every request's token, Host and Origin.

    The token excludes the machine's other users. The Host check prevents DNS rebinding. The Origin
    check prevents cross-site requests, since browsers send the cookie from every port of a host.
    A tab of an earlier server is rejected too, because its row indices may be outdated.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self.token = app, token
        self.allowed_hosts = {f"{LOOPBACK}:{port}", f"localhost:{port}"}
        self.cookie_name = f"textviews-{port}"
        self.session_id = secrets.token_hex(8)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if rejection := self._check_request(request):
            return await rejection(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers[SESSION_HEADER] = self.session_id
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
                if "token" in request.query_params:
                    cookie = f"{self.cookie_name}={self.token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return await self.app(scope, receive, send_with_headers)

    def _check_request(self, request: Request) -> PlainTextResponse | None:
        """Return the error response for a request that is rejected, and otherwise None."""
        headers, is_read = request.headers, request.method in ("GET", "HEAD")
        token = request.query_params.get("token", request.cookies.get(self.cookie_name, ""))
        own_origin = f"http://{headers.get('host')}"
        # A browser omits Origin only from GET and HEAD requests.
        if not (
            headers.get("host") in self.allowed_hosts
            and headers.get("origin", own_origin if is_read else None) == own_origin
            and headers.get(SESSION_HEADER, self.session_id) == self.session_id
            and secrets.compare_digest(token.encode(errors="replace"), self.token.encode())
        ):
            return PlainTextResponse("Open the whole address that textviews review printed.", 403)
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES
        ):
            return PlainTextResponse("That request is too large.", 413)
        return None
