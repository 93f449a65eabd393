"""Ways to make things go wrong, which work for root too."""

import errno
import itertools
import math
import mmap
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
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
def _limited(name, value):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(which := getattr(resource, name))
    resource.setrlimit(which, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(which, before)


def full_disk(room):
    """No file can grow beyond `room` bytes, whichever library writes it."""
    return _limited("RLIMIT_FSIZE", room)


@contextmanager
def held_open(*names, times=math.inf):
    """As on Windows, files with these names cannot be replaced, as if another program had them open."""
    replace, refusals = Path.replace, itertools.count()

    def refusing(source, target):
        if Path(target).name in names and next(refusals) < times:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return replace(source, target)

    with mock.patch.object(Path, "replace", refusing):
        yield


def memory_cap():
    """Half a gigabyte more: less than a cap of 2 GB leaves a new process, once it has imported everything."""
    if not (sizes := Path("/proc/self/statm")).exists():
        pytest.skip("it needs Linux")
    return _limited("RLIMIT_AS", int(sizes.read_text().split()[0]) * mmap.PAGESIZE + 2**29)


def bad_actions(boards, actions):
    """None of these is an action for each board."""
    values = (-1, actions, 2**32, 2**63, 2**64 - 1, 2**70, -(2**63), 0.5, np.nan, np.inf, 1j, "1", None)
    yield from ([value] * boards for value in values)
    yield from (np.zeros(shape, int) for shape in ((), 0, boards + 1, (boards, 1)))
    yield from (np.zeros(boards, dtype) for dtype in (bool, np.float32, object))


def spoilt(array):
    """Arrays like this one, with a wrong shape, type or value."""
    yield from (array[..., :-1], np.append(array, 0), array[None, None], array.astype(str), array.astype(complex), None)
    for value in (np.nan, np.inf, 0.5, -128, 127, 256, 2**40):
        wrong = array.astype(type(value))
        wrong.flat[-1] = value
        yield wrong


def strange_boards(game, rng):
    """Boards with the right pieces that play need not reach: unsolvable, unsettled, lopsided or won many times over."""
    for share in (0, 0.1, 0.3, 0.5, 0.7, 0.95, 1):
        filled = round(share * game.cells)
        if game.name == "puzzle":
            batches = [np.arange(game.cells)]
        elif game.name == "gomoku":
            batches = [rng.choice(colours, filled) for colours in ([1], [-1], [1, -1], [1, 1, 1, -1])]
        else:
            batches = [rng.integers(low, game.kinds + 1, filled // 2).repeat(2) for low in (1, game.kinds)]
        for pieces in batches:
            yield rng.permutation(np.pad(pieces, (0, game.cells - len(pieces)))).reshape(game.shape)
