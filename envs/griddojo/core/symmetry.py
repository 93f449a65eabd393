"""The reflections and rotations of a grid, as permutations of its cells."""

import itertools
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array


class GridSymmetry(NamedTuple):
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
        grid = np.arange(rows * cols).reshape(rows, cols)[
            :: -1 if flips_rows else 1, :: -1 if flips_cols else 1
        ]
        source = (grid.T if transposed else grid).flatten()
        found.append(GridSymmetry(transposed, flips_rows, flips_cols, source, np.argsort(source)))
    return found


def move_cells(cells: Array, target: Array) -> Array:
    """Where cell numbers go under a symmetry. Negative entries mean no cell, and stay."""
    return np.where(cells >= 0, target[cells], cells).astype(cells.dtype)
