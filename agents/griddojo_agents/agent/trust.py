"""Whether agents' files may run code as they load, as an SB3 `.zip` or the weights of a user's own network do."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_trusted = ContextVar("trusted", default=False)


@contextmanager
def trusting(trust: bool) -> Iterator[None]:
    """What `--trust` does: each such agent that the block makes, opponents included, gets `trust=true`."""
    token = _trusted.set(trust)
    try:
        yield
    finally:
        _trusted.reset(token)


def is_trusting() -> bool:
    """Whether this is inside a block of `trusting(True)`."""
    return _trusted.get()
