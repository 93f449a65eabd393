"""Whether files may run code, or start and contact the agents that they name. This is all that `--trust` sets.

An SB3 `.zip` and the weights of a user's own network run code as they load. A pool's jobs have the trust of the
code that gave them, on threads, processes and clusters alike. Any other thread starts without it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from griddojo.core.errors import check_flag

_trusted = ContextVar("trusted", default=False)


@contextmanager
def trusting(trust: bool) -> Iterator[None]:
    """Grant or withhold trust within the block. Each `trust=` argument or option comes down to this."""
    token = _trusted.set(check_flag("trust", trust))
    try:
        yield
    finally:
        _trusted.reset(token)


def is_trusting() -> bool:
    """Whether this is inside a block of `trusting(True)`."""
    return _trusted.get()
