"""Finds every tile that has a link on a board of up to 16x16, in vector operations with no branch.

A *square* is 16 vectors of 16 words, a word for each cell, in which bit `k` stands for kind `k`. Each tile's bit flows
through the empty cells of its line, then turns and flows at least one cell, and then turns and flows again. A tile has
a link if its own kind comes to it that way. The middle stretch keeps a tile from finding itself.

Bits only flow from vector to vector, so a turn transposes the square. The functions here write LLVM's instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from griddojo.core.compiler.simd import vector_at

FLOOD_SIDE, FLOOD_KINDS = 16, 30
#: `flood` needs an array this long, with the board from FLOOD_START on.
FLOOD_START = 2 * FLOOD_SIDE
FLOOD_ROOM = FLOOD_START + FLOOD_SIDE**2

_WALL = FLOOD_KINDS + 1  # the kind of the cells around a board without a border
_BYTES, _WORDS = (ir.VectorType(ir.IntType(bits), FLOOD_SIDE) for bits in (8, 32))
_ZEROS = ir.Constant(_WORDS, None)

Square = list[Any]


def _transposed(builder: Any, square: Square) -> Square:
    """Interleaving the two halves four times over swaps a cell's row and column."""
    half = FLOOD_SIDE // 2
    orders = [_WORDS([first + n // 2 + n % 2 * FLOOD_SIDE for n in range(FLOOD_SIDE)]) for first in (0, half)]
    for _ in range(4):
        square = [builder.shuffle_vector(square[n], square[n + half], order) for n in range(half) for order in orders]
    return square


def _if_empty(builder: Any, tiles: Any, words: Any) -> Any:
    return builder.select(builder.icmp_unsigned("==", tiles, _ZEROS), words, _ZEROS)


def _arriving(builder: Any, tiles: Square, sources: Square) -> Square:
    """What comes to each cell from the sources in other vectors, over the empty cells between."""
    arrived = [_ZEROS] * FLOOD_SIDE
    for order in (range(FLOOD_SIDE), reversed(range(FLOOD_SIDE))):
        carried = _ZEROS
        for n in order:
            arrived[n] = builder.or_(arrived[n], carried)
            carried = builder.or_(sources[n], _if_empty(builder, tiles[n], carried))
    return arrived


def _linked(builder: Any, tiles: Square, turned: Square) -> Square:
    """Each tile's bit, if it has a link whose first and last stretches run from vector to vector."""
    seen = _arriving(builder, tiles, tiles)
    first = [builder.or_(own, _if_empty(builder, own, words)) for own, words in zip(tiles, seen, strict=True)]
    middle = _transposed(builder, _arriving(builder, turned, _transposed(builder, first)))
    last = _arriving(builder, tiles, [_if_empty(builder, *pair) for pair in zip(tiles, middle, strict=True)])
    return [builder.and_(own, builder.or_(a, b)) for own, a, b in zip(tiles, middle, last, strict=True)]


@intrinsic
def flood(typing: Any, room: Any, rows: Any, cols: Any, border: Any) -> Any:
    """Replace the flat int8 board in `room` with 1 for each tile that has a link, and else 0. Returns how many have.

    The board, and its ring if `border` is set, must fit in FLOOD_SIDE both ways, and no kind be above FLOOD_KINDS.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, height, width, has_ring = args
        whole, byte = height.type, _BYTES.element
        ring = builder.zext(has_ring, whole)

        def spread(value: Any) -> Any:
            first = builder.insert_element(ir.Constant(_BYTES, None), builder.trunc(value, byte), whole(0))
            return builder.shuffle_vector(first, first, _ZEROS)

        def at(row: Any, back: Any) -> Any:
            start = builder.add(builder.mul(row, width), builder.sub(whole(FLOOD_START), back))
            return vector_at(context, builder, room, args[0], start, FLOOD_SIDE)

        outside = spread(builder.select(has_ring, whole(0), whole(_WALL)))
        columns = builder.sub(_BYTES(list(range(FLOOD_SIDE))), spread(ring))
        numbers, tiles = [builder.sub(whole(n), ring) for n in range(FLOOD_SIDE)], []
        for row in numbers:
            length = builder.select(builder.icmp_unsigned("<", row, height), width, whole(0))
            is_inside = builder.icmp_unsigned("<", columns, spread(length))
            kinds = builder.select(is_inside, builder.load(at(row, ring), align=1), outside)
            bits = builder.shl(_WORDS([1] * FLOOD_SIDE), builder.zext(kinds, _WORDS))
            tiles.append(builder.and_(bits, _WORDS([-2] * FLOOD_SIDE)))  # an empty cell has no bit
        turned = _transposed(builder, tiles)
        both = _linked(builder, tiles, turned), _transposed(builder, _linked(builder, turned, tiles))
        count = whole(0)
        for row, down, across in zip(
            numbers, *both, strict=True
        ):  # each row's spare cells are written over by the next
            links = builder.and_(builder.or_(down, across), _WORDS([2**_WALL - 1] * FLOOD_SIDE))
            marks = builder.bitcast(builder.icmp_unsigned("!=", links, _ZEROS), ir.IntType(FLOOD_SIDE))
            count = builder.add(count, builder.zext(builder.ctpop(marks), whole))
            marks = builder.lshr(marks, builder.trunc(ring, marks.type))
            flags = builder.bitcast(marks, ir.VectorType(ir.IntType(1), FLOOD_SIDE))
            builder.store(builder.zext(flags, _BYTES), at(row, whole(0)), align=1)
        return count

    return types.int64(room, types.int64, types.int64, types.boolean), generate
