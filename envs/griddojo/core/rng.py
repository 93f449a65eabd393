"""Each board's own random numbers: SplitMix64, whose whole state is one uint64 in an array.

NumPy's generators would take microseconds a board to seed, and promise no fixed stream across releases.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import inline, kernel

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_LEVELS = np.uint64(0x6C6576656C730000)  # sets the levels' seeds apart from other small numbers


def seed_words(seeds: Iterable[Any], purpose: str = "board") -> Array:
    """One generator state for each seed. Different purposes get unrelated streams from the same seed."""
    texts = (f"{purpose}:{check_int('A seed', seed, 0)}".encode() for seed in seeds)
    words = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(words, "<u8").astype(np.uint64)


@inline
def random_word(rng: Array, i: int) -> np.uint64:
    """The next 64 bits of generator `i`."""
    word = rng[i] + _STRIDE
    rng[i] = word
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIX
    return word ^ (word >> np.uint64(31))


@inline
def random_below(rng: Array, i: int, bound: int) -> int:
    """A number from 0 to `bound - 1`, for `bound` up to 2**31. The bias is below `bound / 2**32`."""
    return (as_int(random_word(rng, i) >> np.uint64(32)) * bound) >> 32


@inline
def shuffle(rng: Array, i: int, items: Array) -> None:
    """Put `items` in a uniformly random order, in place."""
    for last in range(len(items) - 1, 0, -1):
        other = random_below(rng, i, last + 1)
        items[last], items[other] = items[other], items[last]


@inline
def random_choice(rng: Array, i: int, mask: Array) -> int:
    """The index of one of the non-zero entries of `mask`, or -1 if it has none."""
    count = 0
    for index in range(len(mask)):
        count += mask[index] != 0
    skip = random_below(rng, i, count)
    for index in range(len(mask)):
        skip -= mask[index] != 0
        if skip < 0:
            return index
    return -1


@kernel
def draw_levels(rng: Array, boards: Array, count: int, first: int, places: Array, seeds: Array) -> None:
    """For each of `boards`, draw a place below `count`, and write the seed of level `first + place`."""
    for row in range(len(boards)):
        places[row] = random_below(rng, boards[row], count)
        seeds[row] = np.uint64(first + places[row]) ^ _LEVELS
        seeds[row] = random_word(seeds, row)
