"""Ways to make things go wrong, which work for root too."""

from contextlib import contextmanager

import pytest

DAMAGES = {
    "cut short": lambda data: data[:100],
    "emptied": lambda data: b"",
    "one bit": lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
}

#: Code after which the interpreter can write nowhere.
READ_ONLY = """
import errno, os, sys

def refuse(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
    if is_write or event in ("os.mkdir", "os.rename", "os.remove"):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), arguments[0])

sys.addaudithook(refuse)
"""


@contextmanager
def full_disk(room):
    """No file can grow beyond `room` bytes, whichever library writes it."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
