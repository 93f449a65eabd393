"""Makes a video of a replay in another process, which shares neither the GIL nor any surface with the window."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from griddojo import GriddojoError
from griddojo.core.errors import Message
from griddojo_agents.agent.names import format_value
from griddojo_agents.replays import Replay
from griddojo_agents.runtime.documents import output_path


class Filming:
    """Call `run` on one thread, and `cancel` on any."""

    def __init__(self, replay: Replay, path: Path, env_args: Mapping[str, Any], *, numbers: bool) -> None:
        self._replay, self._path = replay, path
        self._flags = [f"--env-arg={name}={format_value(value)}" for name, value in env_args.items()]
        self._flags += ["--numbers"] * numbers
        self._process: subprocess.Popen[str] | None = None
        self._is_cancelled, self._lock = False, threading.Lock()

    def run(self) -> None:
        output_path(self._path, self._path.suffix.lower())  # here, since the recorder's own errors come as English text
        with tempfile.TemporaryDirectory() as folder:
            source = self._replay.save(Path(folder) / "replay.json")
            command = [
                sys.executable,
                "-P",
                "-m",
                "griddojo_app",
                "record",
                f"--replay={source}",
                f"--out={self._path}",
            ]
            with self._lock:
                if self._is_cancelled:
                    return
                self._process = subprocess.Popen(
                    [*command, *self._flags],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    encoding="utf-8",
                    errors="replace",
                    env={**os.environ, "PYTHONIOENCODING": "utf-8"},
                )
            errors = self._process.communicate()[1].strip()
        if status := self._process.returncode:
            said = errors.rpartition("\n")[2].removeprefix("Error: ")
            raise GriddojoError(said or Message("The recorder ended with {status}.", status=status))

    def cancel(self) -> None:
        """As by Ctrl-C where that can be sent, so that the recorder removes its unfinished file."""
        with self._lock:
            self._is_cancelled = True
            if self._process:
                self._process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
