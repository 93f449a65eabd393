"""`text_reward`."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.text.prompts import ILLEGAL, UNREADABLE, Prompter
from griddojo.text.rules import Move
from griddojo_agents.agent.grader import BEST, Grades
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.language.stored import parse_task

WORSE = "worse"
REWARDS = {BEST: 1.0, WORSE: 0.2, ILLEGAL: 0.1, UNREADABLE: 0.0}


def text_reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Reward each reply to a task of `text_tasks`. Pass this function to a TRL trainer as `reward_funcs`.

    A best move gets 1, a worse legal move 0.2, an illegal one 0.1, and a reply with no readable move 0.
    A completion is text, or a list of chat messages, of which the assistant's last counts. `columns` holds a list for
    each column of the tasks, with an entry for each completion. Only `task` is read.
    """
    tasks = columns.get("task")
    if not all(isinstance(each, Sequence | np.ndarray) and not isinstance(each, str) for each in (completions, tasks)):
        raise InputError("Call text_reward(completions, task=[...]) with two lists. text_tasks makes the column task.")
    if len(tasks := columns["task"]) != len(completions):
        raise InputError(f"There are {len(completions):,} completions but {len(tasks):,} tasks. Give one task each.")
    states, prompters = functools.cache(parse_task), functools.cache(Prompter)
    outcomes, played = list[str](), dict[Game, dict[int, tuple[State, Move]]]()
    for row, (completion, task) in enumerate(zip(completions, tasks, strict=True)):
        if not isinstance(task, str):
            raise InputError(f"A task is the text that text_tasks put in that column, not {type(task).__name__}.")
        reading = prompters((state := states(task)).game).read(_text_of(completion), state)
        outcomes.append(reading.outcome)
        if reading.move:
            played.setdefault(state.game, {})[row] = state, reading.move
    for game, moves in played.items():
        with Judge(game) as judge:
            for row, verdict in zip(moves, grade_moves(judge, list(moves.values())).verdict.tolist(), strict=True):
                outcomes[row] = BEST if verdict == BEST else WORSE
    return [REWARDS[outcome] for outcome in outcomes]


def grade_moves(judge: Judge, moves: Sequence[tuple[State, Move]]) -> Grades:
    """Grade legal moves, each on its own state of one board. Of a move's actions, the last is the one judged."""
    before_last = []
    for state, move in moves:
        for action in move[:-1]:
            state = next_state(state, [action]).state
        before_last.append(state)
    return judge.grade(State.concatenate(before_last), [move[-1] for _, move in moves], best=False)


def _text_of(completion: Any) -> str:
    """A message's content is text, None beside a call of a tool, or a list of parts."""
    if isinstance(completion, str):
        return completion
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not (isinstance(messages, Sequence) and all(isinstance(message, Mapping) for message in messages)):
        raise InputError(f"A completion is text or a list of chat messages, not {completion!r:.80}.")
    own = [message.get("content") or "" for message in messages if message.get("role", "assistant") == "assistant"]
    content = own[-1] if own else ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
