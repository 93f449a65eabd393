"""The syntax of the records of China's computer-game contests: `{[C5][Black][White][result][date][event];B(H,8)}`."""

import re
from collections.abc import Callable
from functools import partial

from griddojo.core.errors import InputError
from griddojo.core.notation import name_move
from griddojo.files.lines import at_line, plain
from griddojo.gomoku.formats.scoresheets import Scoresheet, winner_in

_GOMOKU, _SIZE = "C5", 15
_RULES = ("renju", "freestyle", "standard")  # the contests forbid Black's fouls, but not every program does
_START = re.compile(r"\{\s*(?:[\[{]([A-Z][A-Za-z0-9]{1,9})[\]}]\s*(?=[\[;}])|(C[56]);)")
_HEADER = re.compile(r"(?:\[[^\]]*+\]|[^\x00-\x7f]|[\s;])*+")
_MOVE = re.compile(r"[\s;]*+([BW])\s*\(\s*([A-Z])\s*,\s*([0-9]{1,3})\s*\)(?:\s*MARK\[-?[0-9]\])?", re.IGNORECASE)
_END = re.compile(r"[\s;]*+\}")


def is_contest_record(text: str) -> bool:
    """Whether a line near the top of a text starts such a record, of whichever game."""
    return any(_START.match(line.lstrip(' \t"')) for line in plain(text[:1000]).splitlines())


def contest_games(text: str) -> list[Callable[[], Scoresheet]]:
    """A function that reads each game of a text, or nothing if the text is in another notation."""
    if not is_contest_record(text):
        return []
    games, text = list[Callable[[], Scoresheet]](), plain(text)
    starts, line, counted = list(_START.finditer(text)), int("\n" in text), 0
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=True):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        games.append(partial(_scoresheet, start[1] or start[2], text[start.end() : end], line))
    return games


def _scoresheet(game: str, text: str, line: int) -> Scoresheet:
    """`text` is all that follows the game's code."""
    header = _HEADER.match(text)
    assert header
    points, offset = list[tuple[int, str]](), header.end()
    with at_line(line):
        if game != _GOMOKU:
            name = "Connect6" if game == "C6" else game
            raise InputError(
                "It is a Chinese contest's record of another game, {name}. Gomoku's start with [C5].", name=name
            )
        while move := _MOVE.match(text, offset):
            point, offset = move[2] + move[3], move.end()
            if move[1].upper() != "BW"[len(points) % 2]:
                raise InputError(
                    "{move} is out of turn. Black and White alternate.", move=name_move(len(points) + 1, point)
                )
            points.append((line, point))
        if not _END.match(text, offset):
            if rest := text[offset:].strip("; \t\n"):
                raise InputError(
                    "Move {number} should be as in B(H,8), not {rest!r}.", number=len(points) + 1, rest=rest[:20]
                )
            raise InputError("The game lacks its closing bracket. The file may be cut short.")
    # Some programs write a draw without its brackets, and some leave out all but the date.
    fields = ["".join(each).strip() for each in re.findall(r"\[([^\]]*)\]|([^\s;\[]+)", header[0])]
    black, white, result, date, event = [*(fields if len(fields) > 2 else []), *[""] * 5][:5]
    players = (black or "Black", white or "White") if black or white else ()
    day, place = re.split(r"(?=[^-0-9./: 年月日])|$", date, maxsplit=1)
    info = {key: value for key, value in {"event": event, "date": day.strip(), "place": place}.items() if value}
    return Scoresheet(line, points, players, winner_in(result), {}, info, _SIZE, "bottom", _RULES)
