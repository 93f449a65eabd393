"""Saves a game or a study, and finds out first what that would cost."""

import itertools
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from griddojo import InputError
from griddojo.files.folders import atomic_path, newest_copy
from griddojo.files.text import check_size
from griddojo.gomoku.formats.sgf import format_sgf
from griddojo.gomoku.formats.sgf_editing import SgfFile
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.replay import record_of
from griddojo_app.games.study.study import Study, count_games, digest_of, sgf_file

#: What the player must agree to: to replace a file, to add to a file's games, or to add a study beside its own game,
#: which somebody has changed in the file.
Question = Literal["replace", "add", "changed"]


class Plan(NamedTuple):
    question: Question | None
    write: Callable[[], Path]  # which returns where the file is


def proposed_path(study: Study) -> Path | None:
    """A study's own file, if that can hold it, and else a new SGF beside that."""
    if not (source := study.source) or not os.access(source.path.parent, os.W_OK) or not source.path.is_file():
        return None
    suffix = source.path.suffix.lower()
    if (suffix == ".sgf" and study.origin.sgf) or (suffix == ".json" and source.games == 1):
        return source.path
    stem = source.path.name.removesuffix(".gz").rsplit(".", 1)[0] + f"-{source.number}" * (source.games > 1)
    paths = (source.path.with_name(f"{stem}{f' ({copy})' * (copy > 1)}.sgf") for copy in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def is_own_file(study: Study | None, path: Path) -> bool:
    with suppress(OSError, ValueError):
        return bool(study and study.source and path.samefile(study.source.path))
    return False


def plan_saving(replay: Replay, path: Path, study: Study | None = None) -> Plan:
    """How to save a replay, which may be that of a study. A file of several games never loses any of them."""
    whole = partial(_write_whole, replay, path, study)
    if not path.exists():
        return Plan(None, whole)
    if not os.access(path, os.W_OK):
        raise InputError("{path} is read-only. Choose another name.", path=path)
    is_own, file, count = is_own_file(study, path), None, 0
    with suppress(InputError):  # which makes it a file without games
        file = sgf_file(path) if path.suffix.lower() == ".sgf" and replay.is_duel else None
        count = count_games(path, {})
    if file and file.data == path.read_bytes():
        if study and study.source and is_own and study.origin.sgf:
            is_there = file.find(study.origin.sgf, study.source.number)
            return Plan(None if is_there else "changed", partial(_write_into, replay, path, study))
        if count > 1:
            return Plan("add", partial(_write_into, replay, path, study))
    if count > 1:
        raise InputError("{path} holds other games, which would be lost. Choose another name.", path=path)
    if is_own and study and study.source:
        if path.suffix.lower() != ".json" or (count and load_replay(path).transcript and not replay.transcript):
            raise InputError("{path} holds more than this study would write there. Choose another name.", path=path)
        if digest_of(path) == study.source.digest:
            return Plan(None, whole)
    return Plan("replace", whole)


def _write_whole(replay: Replay, path: Path, study: Study | None) -> Path:
    sgf = study.as_sgf() if study and path.suffix.lower() == ".sgf" else ""
    written = _write(path, sgf.encode(errors="replace")) if sgf else newest_copy(replay.save(_target(path)))
    is_whole = written == _target(path) and path.suffix.lower() in (".sgf", ".json")
    if study and is_whole and not (study.source and study.source.games > 1):
        study.move_to(path, 1, sgf)
    return written


def _write_into(replay: Replay, path: Path, study: Study | None) -> Path:
    """The file is read again, since the player may have taken a while to agree."""
    file, number, is_own = SgfFile(path.read_bytes()), None, is_own_file(study, path)
    if study and study.source and is_own and study.origin.sgf:
        number = file.find(study.origin.sgf, study.source.number)
    game = study.as_sgf(is_in_place=bool(number)) if study else format_sgf(record_of(replay))
    data = check_size(file.with_game(game, number))
    if not (number := SgfFile(data).find(game, number or len(file.trees) + 1)):
        raise InputError("{path} is damaged, so nothing can be added to it. Choose another name.", path=path)
    written = _write(path, data)
    if study and written == _target(path) and (is_own or not study.source):
        study.move_to(path, number, game)
    return written


def _target(path: Path) -> Path:
    """A link stays a link, and the file that it leads to is written."""
    return path.resolve() if path.is_symlink() else path


def _write(path: Path, data: bytes) -> Path:
    """Where another program holds the file, the path that is returned is that of a copy beside it."""
    with atomic_path(target := _target(path)) as partial_file:
        partial_file.write_bytes(data)
        with suppress(OSError):
            shutil.copymode(target, partial_file)
    return newest_copy(target)
