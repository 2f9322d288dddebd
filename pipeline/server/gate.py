"""What every request passes first: the checks of host, origin, token and size."""

import secrets
import traceback
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.cli import error_line
from pipeline.execution.console import say
from pipeline.execution.serving import MAX_LINE_BYTES
from pipeline.server.errors import RefusalError, refusal_response

RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


class Gate:
    """Also turns errors into answers, so that none reaches a log with a conversation's words in it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        try:
            request = Request(scope, receive)
            self._admit(request.headers, scope["path"])
            await self.app(scope, _replaying(await _limited_body(request), receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            await refusal_response(scope["path"], _as_refusal(error))(scope, receive, send_with_headers)
        return None

    def _admit(self, headers: Headers, path: str) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A site can point its own name at this machine. It cannot know the token.
        if not self.token and not is_loopback(_host_name(host)):
            raise RefusalError(403, "The Host header names another machine. Use localhost, or set a token.")
        if origin is not None and origin.partition("://")[2] != host:
            raise RefusalError(
                403, "The request comes from another site's page, which may not use this server."
            )
        holds_no_data = path in ("/", "/health") or path.startswith("/static/")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not self.token or holds_no_data:
            return
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self.token.encode()):
            raise RefusalError(
                401, "Send the server's token as 'Authorization: Bearer TOKEN'.", "invalid_api_key"
            )


def _host_name(header: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname or ""
    return ""


async def _limited_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_LINE_BYTES:
            raise RefusalError(413, f"The body is past the limit of {MAX_LINE_BYTES:,} bytes. Send less.")
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if line := error_line(error):  # a file of the workspace is at fault, not the request
        return RefusalError(503, line)
    say("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
    return RefusalError(500, "dialoom failed on this request. The server's terminal shows where.")
