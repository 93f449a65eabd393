"""Shows that kernels are being compiled. It does not import Numba, so a window can ask at any time.

Numba finds out what a kernel needs only as it goes, so there is a count of functions and no share of a total.
"""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_NOTICE = "griddojo: compiling for this computer. A game or an agent needs that once, usually for under half a minute."
_SECONDS_A_LINE = 5  # in a log, where no line can be rewritten
_PAUSE_SECONDS = 0.5


class Progress:
    """What this process has compiled. Kernels that come from the cache do not count."""

    def __init__(self) -> None:
        self.functions = 0
        #: Set where another process is already saying the same.
        self.is_quiet = False
        self._depth = self._lines = self._width = 0
        self._earlier_seconds = self._since = 0.0
        self._ended = -math.inf

    @property
    def is_compiling(self) -> bool:
        """Whether some thread is at it now, or has only paused between two kernels."""
        return self._depth > 0 or time.monotonic() < self._ended + _PAUSE_SECONDS

    @property
    def seconds(self) -> int:
        """The time that compiling has taken so far."""
        return int(self._earlier_seconds + (time.monotonic() - self._since if self._depth else 0))

    @contextmanager
    def step(self) -> Iterator[None]:
        """Surrounds the compilation of a function, and so also those of the functions that it calls."""
        if not self._depth:
            self._since = time.monotonic()
        if not self.functions:
            self._write(f"{_NOTICE}\n")
        self.functions += 1
        self._depth += 1
        try:
            self._show()
            yield
        finally:
            self._show()
            self._depth -= 1
            if not self._depth:
                self._ended = time.monotonic()
                self._earlier_seconds += self._ended - self._since
                self._rewrite("")

    def _show(self) -> None:
        line = f"griddojo: compiling, {self.functions} functions in {self.seconds} s"
        if sys.__stderr__ and sys.__stderr__.isatty() and sys.stderr is sys.__stderr__:  # a progress bar replaces it
            self._rewrite(line)
        elif self.seconds // _SECONDS_A_LINE > self._lines:
            self._lines = self.seconds // _SECONDS_A_LINE
            self._write(f"{line}\n")

    def _rewrite(self, line: str) -> None:
        if line or self._width:
            self._write(f"{line:{self._width}}\r")
            self._width = len(line)

    def _write(self, text: str) -> None:
        if sys.stderr and not self.is_quiet:  # without `stderr`, `print` would write among the results
            print(text, end="", file=sys.stderr, flush=True)


compilation = Progress()
