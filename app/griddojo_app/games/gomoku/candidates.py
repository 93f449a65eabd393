"""The best few moves of a position, each with its line, as an engine finds them."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo_agents.baselines.gomoku.agent import EngineAgent
from griddojo_agents.baselines.gomoku.grading import expected_score
from griddojo_agents.baselines.gomoku.interface import Limits, SearchResult, ask_engine

MOST_CANDIDATES = 3

_LIMITS = Limits(seconds=0.4)  # the same for each move, so that their values compare
_GLANCE = Limits(seconds=0.05)  # for the rest of a line that the end of its search has cut short
_MOST_FORCED = 6  # plies that are followed to reach a position with a choice


class Candidate(NamedTuple):
    """`value` is the result that the side to move expects after `line[0]`: -1 or 1 only if that is forced."""

    line: tuple[int, ...]
    value: float | None
    depth: int = 0  # in plies, or 0 if that is not known


def best_moves(agent: EngineAgent, state: State) -> tuple[Candidate, ...]:
    """The best first. After the first, a move that loses by force is no candidate."""
    mask, found = legal_mask(state)[0].copy(), list[Candidate]()
    while mask.any() and len(found) < MOST_CANDIDATES and not (found and found[-1].value == -1):
        found.append(_search(agent, state, mask, _MOST_FORCED))
        mask[found[-1].line[0]] = False
    agent.reset()  # what it remembers of a position without its best moves would mislead later searches
    best, *others = sorted(found, key=lambda each: 1 if each.value is None else -each.value)
    return best, *(each for each in others if each.value not in (None, -1))


def _search(agent: EngineAgent, state: State, mask: Array, plies: int) -> Candidate:
    """An engine plays an only move without a search, so that one is worth what it leads to."""
    found = _ask(agent, state, mask, _LIMITS)
    move, value = found.line[0], found.value
    if value in (-1, 1):
        return Candidate(found.line, value, found.depth)
    after, reward, _ = next_state(state, [move])
    if after.terminated[0]:
        return Candidate((move,), float(reward[0]), 1)
    if found.depth == 1 and plies:
        reply = _search(agent, after, legal_mask(after)[0], plies - 1)
        return Candidate((move, *reply.line), reply.value and -reply.value, reply.depth + 1)
    line = found.line if found.line[1:] else (move, *_ask(agent, after, legal_mask(after)[0], _GLANCE).line)
    stones = np.count_nonzero(state.board)
    chances = float(expected_score(found.score, agent.game, stones))  # by the review's curve, so that the two agree
    return Candidate(line, None if value is None else 2 * chances - 1, found.depth)


def _ask(agent: EngineAgent, state: State, mask: Array, limits: Limits) -> SearchResult:
    return ask_engine(agent.engine, state.board[0], int(state.position.to_play[0]), mask, limits, None)
