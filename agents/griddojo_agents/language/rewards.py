"""Pays for replies to single-move tasks, in the forms in which TRL's trainers pass them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.text.answers import after_reasoning
from griddojo.text.prompts import ILLEGAL, UNREADABLE, Prompter
from griddojo.text.rules import Move
from griddojo_agents.agent.grader import BEST
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.language.stored import parse_task

WORSE = "worse"
REWARDS = {BEST: 1.0, WORSE: 0.2, ILLEGAL: 0.1, UNREADABLE: 0.0}

_JUDGES_FACTOR = 20  # on the default nodes, for a task that names no best moves
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


def text_reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Reward each reply to a task of `text_tasks`. Pass this function to a TRL trainer as `reward_funcs`.

    A best move gets 1, a worse legal move 0.2, an illegal one 0.1, and a reply with no readable move 0. An answer
    counts only after the model's reasoning has ended.

    A completion is text, or a list of chat messages, of which the assistant's last counts. `columns` holds a list for
    each column of the tasks, with an entry for each completion. It needs `task`. With `prompts`, which TRL passes, it
    also sees reasoning that a prompt has opened.
    """
    tasks = columns.get("task")
    if not all(isinstance(each, Sequence | np.ndarray) and not isinstance(each, str) for each in (completions, tasks)):
        raise InputError("Call text_reward(completions, task=[...]) with two lists. text_tasks makes the column task.")
    if len(tasks := columns["task"]) != len(completions):
        raise InputError(f"There are {len(completions):,} completions but {len(tasks):,} tasks. Give one task each.")
    problems, prompters = functools.cache(parse_task), functools.cache(Prompter)
    rewards, unjudged = list[float](), dict[Game, dict[int, tuple[State, Move]]]()
    for row, (reply, task) in enumerate(zip(_replies(completions, columns), tasks, strict=True)):
        if not isinstance(task, str):
            raise InputError(f"A task is the text that text_tasks put in that column, not {type(task).__name__}.")
        state, best = problems(task)
        outcome, move, _ = prompters(state.game).read(reply, state)
        if move and best is None:
            unjudged.setdefault(state.game, {})[row] = state, move
        rewards.append(REWARDS[outcome if not move else BEST if tuple(sorted(move)) in (best or ()) else WORSE])
    for game, moves in unjudged.items():
        for row, reward in zip(moves, _judged(game, list(moves.values())), strict=True):
            rewards[row] = reward
    return rewards


def _judged(game: Game, moves: list[tuple[State, Move]]) -> list[float]:
    """The rewards in tasks of version 1, where a move may be neither proved best nor proved worse.

    Such a move is paid between the two, by the share of the position's value that the judge thinks it keeps.
    """
    with Judge(game) as usual, Judge(game, nodes=_JUDGES_FACTOR * usual.grader.nodes) as judge:
        grades = judge.grader.grade_moves(moves)
    at_stake = np.minimum(grades.before, judge.grader.max_loss)
    lost = np.divide(grades.loss, at_stake, out=np.sign(grades.loss), where=~grades.exact & (grades.loss < at_stake))
    return (lost * REWARDS[WORSE] + (1 - lost) * REWARDS[BEST]).tolist()


def _replies(completions: Sequence[Any], columns: Mapping[str, Any]) -> list[str]:
    """What the model wrote, with the marks of any reasoning that is in it.

    Unless TRL parses a completion, it drops special tokens, which some models' marks are. Nor does it show that a chat
    template has opened the reasoning. Only the trainer's tokenizer tells either, and `log_metric` is its method.
    """
    trainer, replies = getattr(columns.get("log_metric"), "__self__", None), []
    processor = getattr(trainer, "processing_class", None)
    prompts = columns.get("prompts")
    if prompts is None:
        prompts = [""] * len(completions)
    elif len(prompts) != len(completions):
        raise InputError(f"There are {len(completions):,} completions but {len(prompts):,} prompts. Give one each.")
    for row, (completion, prompt) in enumerate(zip(completions, prompts, strict=True)):
        text, is_parsed = _last_words(completion)
        if not is_parsed:
            if trainer is not None and processor is not None:
                text = processor.decode(columns["completion_ids"][row], skip_special_tokens=False)
                if not isinstance(prompt, str):
                    options = {"tokenize": False, "add_generation_prompt": True, **trainer.chat_template_kwargs}
                    prompt = processor.apply_chat_template(prompt, **options)
            text = "<think>" * _opens_reasoning(prompt) + text
        replies.append(text)
    return replies


def _opens_reasoning(prompt: Any) -> bool:
    """Whether the last line of a prompt does, or of a chat that ends with the beginning of the assistant's message."""
    text = prompt if isinstance(prompt, str) else _last_words(prompt[-1:])[0] if isinstance(prompt, list) else ""
    return not after_reasoning(text.rstrip().rpartition("\n")[2] + " ")


def _last_words(completion: Any) -> tuple[str, bool]:
    """The assistant's last text, and whether reasoning or tools were set apart from it.

    A message's content is text, None beside a call of a tool, or a list of parts.
    """
    if isinstance(completion, str):
        return completion, False
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not (isinstance(messages, Sequence) and all(isinstance(message, Mapping) for message in messages)):
        raise InputError(f"A completion is text or a list of chat messages, not {completion!r:.80}.")
    own = [message for message in messages if message.get("role", "assistant") == "assistant"]
    last: Mapping[str, Any] = own[-1] if own else {}
    if not isinstance(content := last.get("content") or "", str):
        return "".join(part.get("text") or "" for part in content if part.get("type", "text") == "text"), True
    return content, len(messages) > 1 or any(map(last.get, (*_REASONING_KEYS, "tool_calls")))
