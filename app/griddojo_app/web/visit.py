"""One visitor's connection to their screen. It has a thread of its own, so what it waits for holds up nobody else."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field

from griddojo.core.errors import describe
from griddojo_app.games.jobs import THREAD_NAME
from griddojo_app.web.boards import Board
from griddojo_app.web.frames import Frames
from griddojo_app.web.screen import Screen

_BUSY_SECONDS, _IDLE_SECONDS = 0.03, 0.25  # between two looks at a game
_UNSEEN_MESSAGES = 2  # that may be on their way. A slow connection then gets fewer frames, and does not fall behind


class Request(BaseModel, strict=True, extra="forbid"):
    """All that a page can say. Nothing in it names an agent, a file or an address."""

    #: It has opened or closed; it shows message `number`; its board is `number` pixels wide; a click on that cell;
    #: that arrow key; the control `name` is used.
    kind: Literal["hello", "leave", "seen", "width", "cell", "arrow", "control"]
    number: int = Field(default=0, ge=0, le=10**12)
    name: str = Field(default="", max_length=40)  # with "hello", the browser's language and theme, as in "zh dark"


class Visit:
    """Give it the page's requests with `receive`. It answers by calling `send`, from its own thread."""

    def __init__(self, boards: list[Board]) -> None:
        self.send: Callable[[dict[str, Any]], object] = lambda message: None
        self.screen = Screen(boards, self._show, lambda message: self.send(message))
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._is_here, self._width, self._sent, self._seen = False, 0, 0, 0
        self._frames, self._shown = Frames(), dict[str, Any]()
        threading.Thread(target=self._run, name=THREAD_NAME, daemon=True).start()

    @property
    def backlog(self) -> int:
        return self._requests.qsize()

    def receive(self, request: Request) -> None:
        self._requests.put(request)

    def close(self) -> None:
        self._requests.put(None)

    def _run(self) -> None:
        due = 0.0  # of the next look at the game
        while True:
            with suppress(queue.Empty):
                request = self._requests.get(timeout=max(0, due - time.monotonic()) if self._is_here else None)
                if request is None:
                    return self.screen.close()
                self._guarded(partial(self._answer, request))
                if request.kind == "seen" and time.monotonic() < due:  # which keeps an animation to its pace
                    continue
            self._guarded(partial(self.screen.poll, self._is_here))
            is_free = self._is_here and self._sent - self._seen < _UNSEEN_MESSAGES
            is_busy = not (is_free and self._requests.empty()) or self._show() or self.screen.is_busy
            due = time.monotonic() + (_BUSY_SECONDS if is_busy else _IDLE_SECONDS)

    def _guarded(self, work: Callable[[], Any]) -> Any:
        """Whatever an agent or a game gets wrong, the visit stays and says so."""
        try:
            return work()
        except (Exception, SystemExit) as error:
            self.screen.notice = describe(error)
            return None

    def _answer(self, request: Request) -> None:
        kind, number, screen = request.kind, request.number, self.screen
        self._is_here = kind != "leave"
        if kind in ("hello", "leave"):
            self._frames, self._shown, self._seen = Frames(), {}, self._sent
        match kind:
            case "hello":
                self._width = 0
                screen.greet(*request.name.partition(" ")[::2])
            case "leave":
                screen.forget_view()
            case "seen":
                self._seen = max(self._seen, min(number, self._sent))
            case "width":
                self._width = number
            case "cell":
                screen.click(number)
            case "arrow":
                screen.press_arrow(number)
            case "control":
                screen.use(request.name, number)

    def _show(self) -> bool:
        """Send what has changed. Returns whether the board has."""
        frame = self._guarded(self._next_frame) if self._width and self.screen.table else None
        parts = self._guarded(self.screen.parts) or {"overlay": self.screen.overlay()}
        changes = {name: part for name, part in parts.items() if part != self._shown.get(name, ...)}
        if changes or frame:
            self._shown, self._sent = self._shown | changes, self._sent + 1
            self.send({**changes, "frame": frame, "number": self._sent})
        return frame is not None

    def _next_frame(self) -> dict[str, Any] | None:
        return self._frames.update(*self.screen.drawing(), self._width)
