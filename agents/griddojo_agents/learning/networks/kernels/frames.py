"""How kernels read the lines of a board of stones.

A board lies in a *frame* of walls, row by row, so that no step checks an edge. A *place* is an index into the frame.
"""

import functools
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import copy_into
from griddojo.core.jit import inline

OWN_PLANE, OTHER_PLANE, BLACK_PLANE = 0, 1, 2
#: A *window* is the cells of a line that lie within this reach of one cell. Its *code* has two bits for each.
REACH = 4
LENGTH = 2 * REACH + 1
EMPTY, OWN, OTHER, WALL = range(4)


class Frame(NamedTuple):
    """What depends on the size of the board alone."""

    places: Array  # of the cells
    steps: Array  # between neighbours, along each axis
    codes: Array  # int32 (places, axes): each window's code on the empty board


def framed(planes: Array) -> tuple[Frame, Array]:
    """The frame for a batch of planes, and those with their cells in one axis."""
    frame = _frame(*planes.shape[2:])
    return frame, planes.reshape(*planes.shape[:2], len(frame.places))


@functools.cache
def _frame(rows: int, cols: int) -> Frame:
    stride = cols + REACH  # the walls between two rows serve both
    places = (REACH + np.arange(rows)[:, None]) * stride + REACH + np.arange(cols)
    walls = np.full((rows + 2 * REACH + 1) * stride, WALL)
    walls[places] = 0
    steps, codes = np.array([1, stride - 1, stride, stride + 1]), np.zeros((len(walls), 4), np.int32)
    windows = places[..., None, None] + steps[:, None] * np.arange(-REACH, REACH + 1)
    codes[places] = walls[windows] @ 4 ** np.arange(LENGTH)
    return Frame(places.ravel(), steps, codes)


@inline
def find_codes(frame: Frame, planes: Array, codes: Array) -> None:
    """Each stone of one board adds itself to the codes of the windows that it is in."""
    copy_into(codes, frame.codes)
    for cell in range(len(frame.places)):
        stone = planes[OWN_PLANE, cell] * OWN + planes[OTHER_PLANE, cell] * OTHER
        if stone:
            for axis in range(4):
                start, step = frame.places[cell], frame.steps[axis]
                for index in range(LENGTH):
                    codes[np.uint64(start + (REACH - index) * step), axis] += stone << 2 * index
