"""Checks a game's variations and comments, and follows a variation back to the main line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from griddojo import InputError
from griddojo.core.errors import Message, check_int
from griddojo.core.state import State
from griddojo.files.records import Variation
from griddojo_agents.replays.playing import play_move

MAX_VARIATION_MOVES = 100_000


def checked_comments(comments: Any, first: int, last: int) -> dict[int, str]:
    """The comments in order, once each is known to be text that follows from `first` to `last` moves."""
    if not (isinstance(comments, Mapping) and all(isinstance(text, str) for text in comments.values())):
        raise InputError(
            "comments maps a number of moves to a text, as in {{1: 'the centre'}}, not {comments!r}.", comments=comments
        )
    numbered = {check_int("The move of a comment", ply, first, last): text for ply, text in comments.items() if text}
    return dict(sorted(numbered.items()))


def checked_variations(
    variations: Sequence[Variation], main_line: Iterable[State], report: Callable[[str], object] | None = None
) -> tuple[Variation, ...]:
    """The variations, once each has been played from the positions of the main line.

    An illegal move raises. With `report` it is reported instead, and left out with all that follows from it.
    """
    if not variations:
        return ()
    if sum(len(each.moves) or 1 for each in variations) > MAX_VARIATION_MOVES:
        fault = InputError("A game's variations may have {limit:,} moves in all.", limit=MAX_VARIATION_MOVES)
        if not report:
            raise fault
        report(Message("{cause} These have more, and are left out.", cause=fault))
        return ()
    positions = list(main_line)
    if not positions[0].game.two_sided:
        raise InputError("Only a game of two sides has variations.")
    lines = {0: (0, 0, positions)}  # by each line's given number: its new one, its branch, and its positions from there
    kept: list[Variation] = []
    for number, (parent, branch, moves, comments) in enumerate(variations, 1):
        check_int(Message("The parent of variation {number}", number=number), parent, 0, number - 1)
        if report and (parent not in lines or branch >= lines[parent][1] + len(lines[parent][2])):
            continue
        parent, first, positions = lines[parent]
        branch = check_int(
            Message("The branch of variation {number}", number=number), branch, first, first + len(positions) - 1
        )
        positions = [positions[branch - first]]
        try:
            for ply, move in enumerate(moves, branch + 1):
                positions.append(play_move(positions[-1], move, ply))
        except InputError as error:
            fault = InputError("Variation {number}: {cause}", number=number, cause=error)
            if not report:
                raise fault from None
            report(Message("{cause} The rest of it is left out.", cause=fault))
            moves = moves[: len(positions) - 1]
            comments = {ply: text for ply, text in comments.items() if ply <= branch + len(moves)}
        lines[number] = len(kept) + 1, branch, positions
        comments = checked_comments(comments, branch, branch + len(moves))
        kept.append(Variation(parent, branch, tuple(map(int, moves)), comments))
    return tuple(kept)


def lineage(variations: Sequence[Variation], number: int) -> list[Variation]:
    """The variations that lead from the main line to this one, which is the last."""
    found = []
    while number:
        found.append(variations[number - 1])
        number = found[-1].parent
    return found[::-1]
