"""Plays the records of other programs' notations, which makes them replays."""

import dataclasses
from collections.abc import Callable, Mapping
from contextlib import suppress

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.files.lines import at_line
from griddojo.files.records import PASS, Record
from griddojo_agents.replays.replay import Replay
from griddojo_agents.replays.variations import checked_variations


def replay_from(record: Record, game: Game, report: Callable[[str], object]) -> Replay:
    """Play a record. `report` is told of each part of its variations that has to be left out."""
    given = sum(move != PASS for move in record.moves[: min(record.given, len(record.moves) - 1)])
    record, opening = _with_opening(record, game)
    with at_line(record.line):
        replay = Replay.of_moves(
            game,
            record.moves,
            start=dict(record.start),
            opening=opening + given,
            players=record.players,
            winner=record.winner,
            note=record.note,
            info=dict(record.info),
            comments=record.comments,
        )
    for omission in record.omissions:
        report(omission)
    if (note := record.note or _ending(replay, record.claim)) == replay.note and not record.variations:
        return replay
    try:
        return dataclasses.replace(replay, note=note, variations=record.variations)
    except InputError:
        legal = checked_variations(record.variations, replay.positions(), report)
        return dataclasses.replace(replay, note=note, variations=legal)


def _with_opening(record: Record, game: Game) -> tuple[Record, int]:
    """Setup stones that can be played in turn become the game's first moves. Also returns how many those are."""
    with suppress(InputError):
        if count := len(Replay(game=game, start={}, actions=record.opening).actions if record.opening else ()):

            def later(comments: Mapping[int, str]) -> dict[int, str]:
                return {ply + count: text for ply, text in comments.items()}

            variations = tuple(
                each._replace(branch=each.branch + count, comments=later(each.comments)) for each in record.variations
            )
            moves, comments = record.opening + record.moves, later(record.comments)
            return record._replace(start={}, moves=moves, comments=comments, variations=variations), count
    return record, 0


def _ending(replay: Replay, claim: str) -> str:
    """Why a game is over, if the board does not show it."""
    if replay.foul is not None:
        position, number = replay.final.position, len(replay.moves)
        return replay.game.notation.illegal_move(position, replay.foul, number, is_over=False).message
    return "" if replay.final.terminated[0] else claim
