"""Flat cell numbers: their rows and columns, and where reflections and rotations take them."""

import itertools
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline

_RECIPROCALS = (-(-(2**16) // np.arange(33).clip(1))).astype(np.uint32)


@inline
def row_col(cell: int, cols: int) -> tuple[int, int]:
    """`divmod` for grids up to 32x32, without the division, which would be the slowest part of a step."""
    row = cell * _RECIPROCALS[np.uint64(cols)] >> 16 & 31
    return row, cell - row * cols & 31


class GridSymmetry(NamedTuple):
    """A reflection or rotation of a grid: first the flips, and then the transposition."""

    transposed: bool
    flips_rows: bool
    flips_cols: bool
    source: Array  # cell `c` of the image shows cell `source[c]` of the original
    target: Array  # the inverse: cell `c` of the original moves to `target[c]`


def grid_symmetries(rows: int, cols: int) -> list[GridSymmetry]:
    """The four symmetries of a rectangle, or the eight of a square, the identity first."""
    found = []
    for transposed, flips_rows, flips_cols in itertools.product((False, True), repeat=3):
        if transposed and rows != cols:
            break
        grid = np.arange(rows * cols).reshape(rows, cols)[:: -1 if flips_rows else 1, :: -1 if flips_cols else 1]
        source = (grid.T if transposed else grid).flatten()
        found.append(GridSymmetry(transposed, flips_rows, flips_cols, source, np.argsort(source)))
    return found


def move_cells(cells: Array, target: Array) -> Array:
    """Where cell numbers go under a symmetry. Negative entries mean no cell, and stay."""
    return np.where(cells >= 0, target[cells], cells).astype(cells.dtype)
