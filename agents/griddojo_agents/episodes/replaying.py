"""Turns a played episode into a replay."""

from typing import Any

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.episodes.loop import Rollout
from griddojo_agents.episodes.playing import AgentRollout
from griddojo_agents.replays import Replay


def replay_of(rollout: Rollout, row: int, **details: Any) -> Replay:
    """One episode of a rollout with the detail "moves". Illegal actions changed nothing, and are left out."""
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
    """With the players' names, the episode's number and seed, and a note of the agent's faults."""
    result, job = played.rollout.results[row], played.rollout.job
    illegal = int(result["illegal_actions"])
    note = f"{label} made {illegal:,} illegal action{'s' * (illegal > 1)}." if illegal else ""
    return replay_of(
        played.rollout,
        row,
        players=played.players[row],
        note=f"{label} forfeited{played.fault and f': {played.fault}'}." if result["forfeit"] else note,
        info={"episode": int(job.numbers[row]), "seed": job.seeds[row]},
    )
