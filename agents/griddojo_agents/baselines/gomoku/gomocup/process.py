"""Somebody's Gomocup engine as a running program, which is sent commands and heard for its answers."""

import io
import os
import queue
import re
import signal
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path

from griddojo import ForfeitError
from griddojo.core.errors import Message
from griddojo_agents.baselines.gomoku.gomocup.protocol import read_lines

_PAUSE_SECONDS = 0.02  # some engines drop a command that comes at the instant of their move
_MAX_WAITING_LINES = 1000
_POSSIBLE_ANSWER = re.compile(r"OK|ERROR|UNKNOWN|SUGGEST|SWAP|-?\d", re.IGNORECASE)


class NoAnswerError(ForfeitError):
    """The engine is still running, but has not answered in time."""


class EngineProcess:
    """A running engine. It has a process group of its own, so that whatever it starts ends with it."""

    def __init__(self, path: Path) -> None:
        self._popen = subprocess.Popen(
            [path],
            cwd=path.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._heard_at = 0.0
        threading.Thread(target=_read_answers, args=(self._popen.stdout, self._answers), daemon=True).start()
        #: Ends the engine. This also happens when the object is collected, or the program exits.
        self.stop = weakref.finalize(self, _stop, self._popen, os.getpid())

    def send(self, lines: list[str]) -> None:
        """Send commands, but not in the instant after an answer."""
        assert self._popen.stdin is not None
        time.sleep(max(0, self._heard_at + _PAUSE_SECONDS - time.monotonic()))
        with suppress(OSError, ValueError):  # the end of its output tells of a crash, or of `stop` on another thread
            self._popen.stdin.write("".join(f"{line}\r\n" for line in lines).encode())
            self._popen.stdin.flush()

    def listen(self, wanted: re.Pattern[str], seconds: float) -> re.Match[str]:
        """The next line that matches. Others are passed over, but an ERROR, silence or an exit raises ForfeitError."""
        deadline, note = time.monotonic() + seconds, ""
        while True:
            try:
                line = self._answers.get(timeout=min(max(0, deadline - time.monotonic()), threading.TIMEOUT_MAX))
            except queue.Empty:
                break
            self._heard_at = time.monotonic()
            if line is None:
                self.stop()
                raise ForfeitError("exited with status {status}", status=self._popen.returncode)
            if match := wanted.fullmatch(line):
                return match
            if line.upper().startswith("ERROR"):
                raise ForfeitError("answered {line!r}", line=line)
            note = Message(", though it said {line!r}", line=line[:80])
            if self._heard_at > deadline:
                break
        raise NoAnswerError("did not answer in time{note}", note=note)


def _read_answers(output: io.BufferedReader, answers: "queue.SimpleQueue[str | None]") -> None:
    """Messages, debug lines and banners are dropped here, whatever bytes they hold."""
    with output:
        for line in read_lines(output):
            if _POSSIBLE_ANSWER.match(line) and answers.qsize() < _MAX_WAITING_LINES:
                answers.put(line)
    answers.put(None)


def _stop(popen: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner or popen.stdin is None:  # a forked child must leave its parent's engine alone
        return
    with suppress(OSError), popen.stdin:
        popen.stdin.write(b"END\r\n")
    with suppress(subprocess.TimeoutExpired):
        popen.wait(0.3)
    with suppress(OSError):
        os.killpg(popen.pid, signal.SIGKILL) if hasattr(os, "killpg") else popen.kill()
    popen.wait()
