"""Turns a played episode into a replay."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.transcripts import Exchange, fitted
from griddojo_agents.episodes.loop import Rollout
from griddojo_agents.episodes.playing import AgentRollout
from griddojo_agents.replays import Replay


def replay_of(rollout: Rollout, row: int, **details: Any) -> Replay:
    """One episode of a rollout that has its history. Illegal actions changed nothing, and are left out."""
    assert rollout.history is not None
    start, moves = rollout.history.start[row], rollout.history.moves(row)
    if not isinstance(start.game, TwoSidedGame):
        return Replay.of(start, moves, **details)
    details = {"winner": int(rollout.last.position.winner[row]) or None, **details}
    given = rollout.job.starts[row] if rollout.job.starts else None
    opening = start.game.opening_moves(start.position) if given is None else given.get("moves")
    if opening is None:
        return Replay.of(start, moves, **details)
    return Replay.of_moves(start.game, [*opening, *moves], opening=len(opening), **details)


def agent_replay(played: AgentRollout, row: int, label: str) -> Replay:
    """With the players' names, the episode's number and seed, a note of the agent's faults, and any transcript."""
    result, job = played.rollout.results[row], played.rollout.job
    illegal = int(result["illegal_actions"])
    note = f"{label} made {illegal:,} illegal action{'s' * (illegal > 1)}." if illegal else ""
    replay = replay_of(
        played.rollout,
        row,
        players=played.players[row],
        note=f"{label} forfeited{played.fault and f': {played.fault}'}." if result["forfeit"] else note,
        info={"episode": int(job.numbers[row]), "seed": job.seeds[row]},
    )
    side = int(result["colour"])
    return with_transcripts(replay, {-side: played.opponents_transcript, side: played.transcript})


def with_transcripts(replay: Replay, by_side: Mapping[int, Sequence[Exchange]]) -> Replay:
    """The replay with its players' transcripts as one. Side 0 stands for a player that made all the moves."""
    if not any(by_side.values()):
        return replay
    movers = [int(state.position.to_play[0]) if replay.is_duel else 0 for state in replay.states()]
    merged = []
    for side, transcript in by_side.items():
        own = [index for index in range(replay.opening, len(movers)) if side in (0, movers[index])]
        for exchange in transcript:
            index = own[min(exchange.index, len(own) - 1)]  # a wrapper may have withheld some actions
            merged.append(exchange.model_copy(update={"index": index, "side": movers[index]}))
    return dataclasses.replace(replay, transcript=fitted(sorted(merged, key=lambda exchange: exchange.index)))
