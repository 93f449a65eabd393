"""`griddojo serve`: one page with its font, and a WebSocket for each visitor. All need the token."""

import asyncio
import base64
import hashlib
import ipaddress
import json
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import uvicorn
import websockets  # noqa: F401 - without it uvicorn would serve the page, and refuse its connection
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.rendering.paint import font_path
from griddojo_app.texts import LANGUAGES, texts_in
from griddojo_app.web import limits
from griddojo_app.web.boards import Board
from griddojo_app.web.page import static_text, stylesheet
from griddojo_app.web.visit import Request, Visit

_OTHER_POLICY = "font-src 'self'; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'"
_CHINESE = "unicode-range: U+2E80-FFEF; font-display: swap"
#: Why a connection is closed. The page connects again after any but the last.
_INVALID, _FLOODED, _FINAL = 1008, 1013, 4000
#: The messages for a connection. An empty one ends it.
_Outbox = asyncio.Queue[dict[str, Any]]


@dataclass
class _Visitor:
    visit: Visit
    outbox: _Outbox | None = None  # of its connection, while it has one
    left_at: float = 0


class Server:
    """Listens from the start, and answers once it is `run`."""

    def __init__(self, boards: list[Board], host: str, port: int) -> None:
        self._boards, self._token, self._visitors = boards, secrets.token_urlsafe(24), dict[str, _Visitor]()
        self._socket = _listen(host, check_int("--port", port, 0, 65535))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a stone could wait for 40 ms
        bound, self.port = self._socket.getsockname()[:2]
        self.is_private = _is_loopback(bound)
        name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else host
        self.name = f"[{name}]" if ":" in name else name
        self.address = f"http://{self.name}:{self.port}/?token={self._token}"
        spare_font = f"@font-face {{font-family: Spare; src: url(font?token={self._token}); {_CHINESE}}}"
        style, script = stylesheet() + spare_font, static_text("page.js", "socket.js")
        self._page = static_text("page.html").format(style=style, script=script)
        policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:"
        self._headers = {
            "Content-Security-Policy": f"{policy}; {_OTHER_POLICY}",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
        }
        routes = [Route("/", self._give_page), Route("/font", self._give_font), WebSocketRoute("/", self._connect)]
        config = uvicorn.Config(
            Starlette(routes=routes),
            ws_max_size=limits.REQUEST_BYTES,
            ws_per_message_deflate=False,
            limit_concurrency=limits.CONNECTIONS,
            timeout_graceful_shutdown=1,
            proxy_headers=False,
            lifespan="off",
            log_level="error",  # a log of the requests would hold the token
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        try:
            self._uvicorn.run([self._socket])
        finally:
            for visitor in self._visitors.values():
                visitor.visit.close()

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _admits(self, connection: HTTPConnection) -> bool:
        """The port in `Host` is not ours at the far end of a tunnel. But `Origin` must be that very host and port."""
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0].lower()
        return (
            secrets.compare_digest(connection.query_params.get("token", "").encode(), self._token.encode())
            and (not self.is_private or name == self.name.lower() or _is_loopback(name))
            and origin in (None, f"http://{host}", f"https://{host}")
        )

    async def _give_page(self, request: HTTPConnection) -> Response:
        if self._admits(request):
            return HTMLResponse(self._page, headers=self._headers)
        return PlainTextResponse("\n".join(texts_in(language)["web.forbidden"] for language in LANGUAGES), 403)

    async def _give_font(self, request: HTTPConnection) -> Response:
        """Only a browser that has no Chinese font of its own asks for it."""
        if self._admits(request):
            return FileResponse(font_path(chinese=True), headers={"Cache-Control": "private, max-age=86400"})
        return Response(status_code=403)

    async def _connect(self, connection: WebSocket) -> None:
        if not self._admits(connection):
            return await connection.close()
        await connection.accept()
        given = connection.query_params
        texts = texts_in(given["language"] if given.get("language") in LANGUAGES else "en")
        with suppress(WebSocketDisconnect):
            if (key := self._key_for(given.get("tab", ""), given.get("browser", "").split(","))) is None:
                await connection.send_json({"farewell": texts["web.full"]})
                return await connection.close(_FINAL)
            with self._attached(visitor := self._visitors[key]) as outbox:
                outbox.put_nowait({"visitor": key})
                tasks = [_read(connection, visitor.visit, outbox), _write(connection, outbox, texts["web.moved"])]
                done, pending = await asyncio.wait(map(asyncio.create_task, tasks), return_when=asyncio.FIRST_COMPLETED)
                for task in pending:
                    task.cancel()
            if all(codes := [None if task.exception() else task.result() for task in done]):
                await connection.close(codes[0] or _INVALID)

    def _key_for(self, tab: str, browser: list[str]) -> str | None:
        """A tab gets its own games back, and a new one those of a tab that its browser has closed. None if no room."""
        absent = {key: visitor for key, visitor in self._visitors.items() if visitor.outbox is None}
        if tab in self._visitors:
            return tab
        if closed := [key for key in browser if key in absent]:
            return max(closed, key=lambda key: (absent[key].visit.screen.has_moves, absent[key].left_at))
        if len(self._visitors) >= limits.VISITORS:
            since = time.monotonic() - limits.KEPT_SECONDS
            spare = [key for key, each in absent.items() if each.left_at < since or not each.visit.screen.has_moves]
            if not spare:
                return None
            self._visitors.pop(min(spare, key=lambda key: absent[key].left_at)).visit.close()
        self._visitors[key := secrets.token_urlsafe(16)] = _Visitor(Visit(self._boards))
        return key

    @contextmanager
    def _attached(self, visitor: _Visitor) -> Iterator[_Outbox]:
        """An earlier connection is ended: it has broken, or is that of a copy of the tab."""
        if visitor.outbox:
            visitor.outbox.put_nowait({})
        loop, outbox = asyncio.get_running_loop(), _Outbox()

        def send(message: dict[str, Any]) -> None:
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(outbox.put_nowait, message)

        visitor.outbox, visitor.visit.send = outbox, send
        try:
            yield outbox
        finally:
            if visitor.outbox is outbox:
                visitor.outbox, visitor.left_at = None, time.monotonic()
                visitor.visit.receive(Request(kind="leave"))


async def _read(connection: WebSocket, visit: Visit, outbox: _Outbox) -> int | None:
    """Returns the code with which to close the connection, unless the page has closed it."""
    second = count = 0
    while (message := await connection.receive())["type"] == "websocket.receive":
        second, count = (now := int(time.monotonic())), count * (now == second) + 1
        if count > limits.REQUESTS_A_SECOND or visit.backlog + outbox.qsize() >= limits.WAITING_REQUESTS:
            return _FLOODED
        try:
            visit.receive(Request.model_validate_json(message.get("text") or ""))
        except ValidationError:
            return _INVALID
    return None


async def _write(connection: WebSocket, outbox: _Outbox, farewell: str) -> int:
    while message := await outbox.get():
        await connection.send_text(json.dumps(message))
    await connection.send_json({"farewell": farewell})
    return _FINAL


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise InputError("--host is empty. To listen on every address of this machine, give 0.0.0.0.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host, or --port 0."
        ) from None


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(name).is_loopback
    return name == "localhost"


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
