"""Turns a played episode into a replay."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.transcripts import Exchange, fitted
from griddojo_agents.episodes.loop import Rollout
from griddojo_agents.episodes.playing import AgentRollout
from griddojo_agents.replays import Replay
from griddojo_agents.replays.playing import set_up, setup_of


class Trace(BaseModel):
    """What it takes to make an episode's replay. A `Replay` plays every move to check it, and this costs far less."""

    model_config = ConfigDict(extra="forbid", strict=True)

    start: dict[str, Any] = Field({})  # empty if the actions lead from the very start of a game of two sides
    rng: int = Field(0, ge=0, lt=2**64)  # the board's generator at the start
    actions: list[int]  # without the illegal ones, which changed nothing
    opening: int = 0
    winner: int | None = None
    players: list[str] = Field([])
    note: str = ""

    @classmethod
    def of(cls, rollout: Rollout, row: int, **details: Any) -> Self:
        """One episode of a rollout that has its history."""
        assert rollout.history is not None
        start, moves = rollout.history.start[row], rollout.history.moves(row)
        if isinstance(start.game, TwoSidedGame):
            details["winner"] = int(rollout.last.position.winner[row]) or None
            given = rollout.job.starts[row] if rollout.job.starts else None
            opening = start.game.opening_moves(start.position) if given is None else given.get("moves")
            if opening is not None:
                return cls(actions=[*map(int, opening), *moves], opening=len(opening), **details)
        return cls(start=dict(setup_of(start)), rng=int(start.episodes.rng[0]), actions=moves, **details)

    def replay(self, game: Game, **details: Any) -> Replay:
        details = {"winner": self.winner, "players": self.players, "note": self.note, **details}
        if not self.start:
            return Replay.of_moves(game, self.actions, opening=self.opening, **details)
        start = set_up(game, self.start)
        episodes = start.episodes._replace(rng=np.array([self.rng], np.uint64))
        return Replay.of(State.unchecked(game, start.position, episodes), self.actions, **details)


def replay_of(rollout: Rollout, row: int, **details: Any) -> Replay:
    """One episode of a rollout that has its history."""
    return Trace.of(rollout, row).replay(rollout.first.game, **details)


def agent_trace(played: AgentRollout, row: int, label: str) -> Trace:
    """With the players' names, and a note of their faults."""
    result = played.rollout.results[row]
    illegal = int(result["illegal_actions"])
    note = f"{label} made {illegal:,} illegal action{'s' * (illegal > 1)}." if illegal else ""
    if result["forfeit"]:
        note = f"{label} forfeited{played.fault and f': {played.fault}'}."
    elif result["opponent_forfeit"]:
        note = f"{note} {played.players[row][int(result['colour'] > 0)]} forfeited.".lstrip()
    return Trace.of(played.rollout, row, players=list(played.players[row]), note=note)


def agent_replay(played: AgentRollout, row: int, label: str) -> Replay:
    """That of `agent_trace`, with the episode's number and seed, and any transcript."""
    rollout, side = played.rollout, int(played.rollout.results["colour"][row])
    replay = agent_trace(played, row, label).replay(rollout.first.game, info=rollout.job.info(row))
    return with_transcripts(replay, {-side: played.opponents_transcript, side: played.transcript})


def with_transcripts(replay: Replay, by_side: Mapping[int, Sequence[Exchange]]) -> Replay:
    """The replay with its players' transcripts as one. Side 0 stands for a player that made all the moves."""
    if not any(by_side.values()):
        return replay
    movers = [int(state.position.to_play[0]) if replay.is_duel else 0 for state in replay.states()]
    merged = []
    for side, transcript in by_side.items():
        own = [index for index in range(replay.opening, len(movers)) if side in (0, movers[index])]
        own = own or [len(movers) - 1]  # it is asked once even if its opponent has forfeited the first move
        for exchange in transcript:
            index = own[min(exchange.index, len(own) - 1)]  # a wrapper may have withheld some actions
            merged.append(exchange.model_copy(update={"index": index, "side": side or movers[index]}))
    return dataclasses.replace(replay, transcript=fitted(sorted(merged, key=lambda exchange: exchange.index)))
