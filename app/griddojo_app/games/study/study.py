"""A study, and where it comes from: a file, the history or pasted text."""

import functools
import hashlib
import io
import itertools
import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel

from griddojo import InputError
from griddojo.files.formats import find_format
from griddojo.files.records import PLAIN_TEXT, Record, RecordFile, open_records
from griddojo.files.text import check_size, decode
from griddojo.gomoku import Gomoku
from griddojo.gomoku.formats.sgf import format_rule, format_sgf, sgf_entries
from griddojo.gomoku.formats.sgf_editing import SgfFile, revise, with_properties
from griddojo.gomoku.formats.sgf_marks import Mark, read_marks
from griddojo.gomoku.formats.sgf_syntax import GAME_START, decode_sgf
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.files import games_in
from griddojo_agents.replays.records import replay_from
from griddojo_agents.replays.replay import format_json, make_game, parse_json, record_of
from griddojo_app.games.saved import new_id
from griddojo_app.games.study.tree import Node, Tree
from griddojo_app.storage.records import STUDY, Records

MOST_COUNTED = 1000  # of a file's games, so that a large database opens at once

_ORIGIN = "griddojo-origin"  # the entry of a replay's `info` under which the history keeps a study's origin


class Source(NamedTuple):
    """The file that a study's game is from."""

    path: Path
    number: int
    games: int  # as far as they were counted
    digest: str = ""  # of the bytes of a replay's .json, when it was last read or written


class Origin(BaseModel):
    """What a study's tree does not hold."""

    source: Source | None = None
    options: dict[str, Any] = {}  # of `load_replay`
    sgf: str = ""  # the game as it was last read or written, with its marks and its other properties


class Study:
    """A tree, which from its first change is kept in the history under `key`."""

    def __init__(self, replay: Replay, origin: Origin | None = None, omissions: tuple[str, ...] = ()) -> None:
        self.tree, self.origin, self.key = Tree(replay), origin or Origin(), new_id()
        self.omissions = omissions  # what could not be read, until the player has been told
        self._kept_changes, self._kept_text = 0, ""
        self._opened: dict[int, Study] = {}  # the studies of its file's games, which they all share

    @classmethod
    def of_history(cls, key: str, text: str) -> Self:
        """The study that `keep` has stored as this text."""
        try:
            stored = json.loads(text)
            origin = Origin.model_validate(stored.get("info", {}).pop(_ORIGIN, {}))
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise InputError("The saved game is damaged.") from None
        if (replay := parse_json(json.dumps(stored), {})).game.name != Gomoku.name:
            raise InputError("The saved game is damaged.")
        study = cls(replay, origin)
        study.key, study._kept_text = key, text
        return study

    @classmethod
    def of_text(cls, text: str, game: Gomoku) -> Self:
        """The study of a pasted record, or of moves or lists of stones, which take their options from `game`."""
        data = check_size(text.encode("utf-8-sig", "replace"))
        if is_sgf := GAME_START.match(text := decode(data).strip()):
            entries = list(sgf_entries(text, {}))
        elif found := find_format(file := RecordFile(io.BytesIO(data), ""), [Gomoku]):
            entries = list(found[1].read(file, {"rows_from": game.rows_from}))
        else:
            entries = list(Gomoku.record_formats[PLAIN_TEXT].read(file, game.options()))
        if not entries:
            raise InputError("The clipboard holds no position. Copy moves such as h8i9, or a game in SGF.")
        if len(entries) > 1:
            raise InputError(
                "The clipboard holds {count:,} positions. Copy one, or save them as a file and open that.",
                count=len(entries),
            )
        replay, omissions = _played(entries[0](), {})
        return cls(replay, Origin(sgf=text if is_sgf else ""), omissions).touched()

    @property
    def source(self) -> Source | None:
        return self.origin.source

    @functools.cached_property
    def _marks(self) -> dict[tuple[int, ...], list[Mark]]:
        return read_marks(self.origin.sgf, record_of(self.tree.loaded)) if self.origin.sgf else {}

    def marks_at(self, node: Node) -> list[Mark]:
        """What its SGF draws on this position."""
        return self._marks.get(tuple(each.move for each in node.path()[1:]), []) if self._marks else []

    def touched(self) -> Self:
        """Have it kept as if it had changed, unless its board is empty."""
        self.tree.changes += bool(self.tree.root.children or self.tree.state.board.any())
        return self

    def keep(self, records: Records) -> None:
        """Bring the history up to date."""
        if self._kept_changes != self.tree.changes:
            stored = json.loads(format_json(self.tree.replay()))
            stored.setdefault("info", {})[_ORIGIN] = self.origin.model_dump(exclude_defaults=True)
            if records.stored_text(self.key) != self._kept_text:
                self.key = new_id()  # another window has changed it, and both versions stay
            self._kept_changes, self._kept_text = self.tree.changes, json.dumps(stored, default=str)
            records.keep(self.key, STUDY, "", self._kept_text)

    def neighbour(self, number: int) -> "Study":
        """The study of another game of its file, which is the same each time."""
        assert self.source
        self._opened[self.source.number] = self
        if number not in self._opened:
            study = open_file(self.source.path, number, self.origin.options)
            if not isinstance(study, Study):
                raise InputError("{path} no longer holds games of Gomoku.", path=self.source.path)
            self._opened[number], study._opened = study, self._opened
        return self._opened[number]

    def position_text(self, game: Gomoku) -> str:
        """The moves that lead to the position on the board, as in `h8i9`, after any stones that were set up."""
        start = Replay.of(self.tree.state_of(self.tree.root), ()).start
        write: Any = Gomoku.record_formats[PLAIN_TEXT].format
        return write(record_of(Replay.of_moves(game, self.tree.moves, start=start))).strip()

    def as_sgf(self, *, is_in_place: bool = False) -> str:
        """The tree, with all else that its SGF had. It names a size or a rule that would not be read otherwise."""
        record, options, sgf = record_of(self.tree.replay()), self.origin.options, self.origin.sgf
        if not sgf:
            return format_sgf(record)
        text = revise(sgf, record_of(_read_sgf(sgf, options)[0]), record)
        rule = format_rule(record.options)
        if not is_in_place:
            facts = {"size": ("SZ", str(record.options["size"])), "rule": ("RU", rule), "n_in_row": ("RU", rule)}
            given = dict(fact for key, fact in facts.items() if key in options)
            text = with_properties(text, CA="UTF-8", **given)
        if format_rule(next(sgf_entries(text, options))().options) != rule:  # the old main line showed it
            text = with_properties(text, RU=rule)
        return text + "\n"

    def move_to(self, path: Path, number: int, sgf: str) -> None:
        """Note that it has been saved as this game of this file."""
        if self.source and self._opened.get(self.source.number) is self:
            del self._opened[self.source.number]
        source = _source(path, number, self.origin.options)
        self.origin = self.origin.model_copy(update={"source": source, "sgf": sgf or self.origin.sgf})
        self.tree.changes += bool(self._kept_text or self.tree.changes)  # so that the history learns of it


def open_file(path: Path, number: int, options: dict[str, Any]) -> Study | Replay:
    """The study of a file's game of Gomoku, or the replay of another game. The options are those of `load_replay`."""
    with suppress(InputError):  # `load_replay` meets the same fault, and says where it is
        if (file := sgf_file(path)) and (sgf := file.game(number)):
            replay, omissions = _read_sgf(sgf, options)
            if omissions:  # whose lines are to be the file's, and `sgf` is laid out anew
                _, omissions = _read_sgf(decode_sgf(file.data), options, number)
            return Study(replay, Origin(source=_source(path, number, options), options=options, sgf=sgf), omissions)
    if (replay := load_replay(path, number, **options)).game.name != Gomoku.name:
        return replay
    return Study(replay, Origin(source=_source(path, number, options), options=options))


def sgf_file(path: Path) -> SgfFile | None:
    """The file, if it is in SGF. A pipe is not looked at, since it can be read only once."""
    if path.is_file():
        with open_records(path) as file:
            if find_format(file, [Gomoku]) == (Gomoku, Gomoku.record_formats[".sgf"]):
                return SgfFile(file.data)
    return None


def count_games(path: Path, options: dict[str, Any]) -> int:
    """How many games a file has, damaged ones included, up to `MOST_COUNTED`."""
    with closing(games_in(path, options)) as entries:
        return sum(1 for _ in itertools.islice(entries, MOST_COUNTED))


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.suffix.lower() == ".json" else ""


def _source(path: Path, number: int, options: dict[str, Any]) -> Source:
    if not path.is_file():
        return Source(path.absolute(), number, 1)
    return Source(path.absolute(), number, count_games(path, options), digest_of(path))


def _read_sgf(sgf: str, options: dict[str, Any], number: int = 1) -> tuple[Replay, tuple[str, ...]]:
    return _played(next(itertools.islice(sgf_entries(sgf, options), number - 1, None))(), options)


def _played(record: Record, options: dict[str, Any]) -> tuple[Replay, tuple[str, ...]]:
    """The game, and what had to be left out."""
    omissions = list[str]()
    return replay_from(record, make_game(Gomoku, record.options, options), omissions.append), tuple(omissions)
