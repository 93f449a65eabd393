"""Makes single-move tasks: positions in which the best moves are proved, and so is that all others are worse."""

import hashlib
import random
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import get_actions, move_seeds
from griddojo.core.arrays import Array
from griddojo.core.batch import MAX_STEPS
from griddojo.core.errors import check_choice, check_flag, check_int, check_int_or_pair
from griddojo.core.planning import legal_mask, next_state, observe, symmetries
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo.text.answers import tagged
from griddojo.text.prompts import FULL, Prompter
from griddojo.text.rules import Move, TextRules, text_rules_of
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.episodes.seeds import MAX_EPISODES, first_seed, training_seed
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.language.stored import format_task

SPLITS = ("train", "test", "all")
MAX_TASKS = 10**6

_TEST_SHARE = 5  # one position in this many is kept for tests
_GAMES_AT_ONCE = 64
_OBVIOUS_SHARE = 6  # by default, one game in this many may give an obvious task, as those are the easiest to prove
_PATIENCE = 3200  # games in a row that give no new task

#: The game that each is from, and the positions that could be a task.
Candidates = tuple[Array, State]


class _Position(NamedTuple):
    state: State
    moves: list[Move]
    best: list[Move]


def text_tasks(
    id: str,
    n: int,
    *,
    seed: int = 0,
    split: str = "train",
    moves_left: int | tuple[int, int] | None = None,
    answers: bool = False,
    prompt: str = FULL,
    language: str = "en",
    list_moves: bool = False,
    **env_args: Any,
) -> list[dict[str, Any]]:
    """Make `n` different single-move tasks, in each of which the best moves are proved, and some are worse.

    Each is a dict with a chat `prompt`, the `legal_moves`, and the `task` that `text_reward` reads. With `answers`
    it also has a `completion` that plays a best move, for supervised training. `prompt`, `language`, `list_moves` and
    `env_args` are those of `make_text_env`.

    `split` is "train", "test" or "all". A position and its reflections belong to one of the first two, whatever the
    seed, so training and test tasks never overlap. Only "test" deals from the seeds that evaluations use.

    `moves_left`, a number or `(LOW, HIGH)`, sets the difficulty: a built-in agent plays each deal out, and the task is
    a position that many moves before the end. The default is (3, 12) in Lianliankan and (1, 12) in Gomoku. A puzzle is
    by default the board that the env deals, so `scramble=` works too. So are the positions of `boards=`.
    """
    n, split = check_int("n", n, 1, MAX_TASKS), check_choice("split", split, SPLITS)
    first = first_seed(seed) if split == "test" else training_seed(seed)
    task = Task.of(id, env_args).varied()
    task = task.changed(text_rules_of(task.game(), language).task_options(env_args))
    task = task.changed({"opponent": None} if task.game_type.two_sided else {})
    prompter = Prompter(task.game(), prompt=prompt, language=language, list_moves=list_moves)
    if is_default := moves_left is None and env_args.get("boards") is None:
        moves_left = prompter.rules.task_moves_left
    games = _candidates(task, prompter.rules, first, _span(moves_left))
    has_answers, rows = check_flag("answers", answers), list[dict[str, Any]]()
    with closing(games):
        for state, moves, best in _positions(games, prompter.rules, n, split, first, is_default):
            row = {
                "prompt": [{"role": "user", "content": prompter.prompt(state)}],
                "legal_moves": list(map(prompter.rules.write, moves)),
                "task": format_task(state, best),
            }
            chosen = best[zlib.crc32(state.board.tobytes()) % len(best)]
            answer = {"role": "assistant", "content": tagged(prompter.rules.write(chosen))}
            rows.append(row | {"completion": [answer]} if has_answers else row)
    if len(rows) < n:
        found = f"only {len(rows):,} different positions" if rows else "no position"
        raise InputError(
            f"These options give {found} in which the best moves are proved and some are worse, and n is {n:,}. "
            "Ask for fewer tasks, widen moves_left or scramble, give more boards, or pass split='all'."
        )
    return rows


def _span(moves_left: Any) -> range | None:
    if moves_left is None:
        return None
    checked = check_int_or_pair("moves_left", moves_left, 1, MAX_STEPS, "(LOW, HIGH)")
    low, high = checked if isinstance(checked, tuple) else (checked, checked)
    if low > high:
        raise InputError(f"In moves_left=(LOW, HIGH), LOW must not be above HIGH. Did you mean {(high, low)}?")
    return range(low, high + 1)


def _positions(
    batches: Iterator[Candidates], rules: TextRules, n: int, split: str, seed: int, is_mixed: bool
) -> Iterator[_Position]:
    """Up to `n` different positions in which the choice matters, at most one from each game.

    If `is_mixed`, obvious ones are held back so that they do not crowd out the others.
    """
    seen, misses, rng = set[bytes](), 0, random.Random(seed)
    with Judge(rules.game) as judge:
        for games, found in batches:
            misses += _GAMES_AT_ONCE
            rows = np.flatnonzero((_are_tests(found) == (split == "test")) | (split == "all")).tolist()
            queues: list[list[int]] = [[] for _ in range(_GAMES_AT_ONCE)]
            for row in rng.sample(rows, len(rows)):
                if not (is_mixed and games[row] % _OBVIOUS_SHARE and judge.grader.is_obvious(found[row])):
                    queues[games[row]].append(row)
            while n and (queues := [queue for queue in queues if queue]):
                wave = []  # the next position of each game, to be graded together
                for queue in queues[:n]:
                    if (board := found.position.board[row := queue.pop()].tobytes()) not in seen:
                        seen.add(board)
                        wave.append((queue, state := found[row], rules.legal_moves(state)))
                judge.forget()
                bests = judge.grader.proved_best([(state, moves) for _, state, moves in wave]) if wave else []
                for (queue, state, moves), best in zip(wave, bests, strict=True):
                    if 0 < len(best) < len(moves):
                        queue.clear()
                        n, misses = n - 1, 0
                        yield _Position(state, moves, best)
            if not n or misses >= _PATIENCE:
                return


def _candidates(task: Task, rules: TextRules, start: int, span: range | None) -> Generator[Candidates, None, None]:
    """Those of one batch of games after another, from the set of seeds that begins at `start`."""
    with closing(task.make_batch(_GAMES_AT_ONCE, "Disabled")) as env:
        for first in range(start, start + MAX_EPISODES, _GAMES_AT_ONCE):
            env.batch.reset(env.batch.all, seeds := range(first, first + _GAMES_AT_ONCE))
            yield (env.batch.all, env.get_state()) if span is None else _played(env, rules, seeds, span)


def _played(env: Any, rules: TextRules, seeds: range, span: range) -> Candidates:
    """The positions that are `span` moves before the end of each board's game, and the board that each is from."""
    state, boards, words = env.get_state(), env.batch.all, seed_words(seeds, "agent")
    states, games = [], []
    with agents_in_use(rules.task_player, env, 0) as ((_, player),):
        for _ in range(env.max_steps):
            begins_move = rules.begins_move(state)
            states.append(state[begins_move])
            games.append(boards[begins_move])
            seen = observe(state, "planes")
            actions = get_actions(player, seen, legal_mask(state), move_seeds(words[boards], state.episodes.steps))
            state, _, is_over = next_state(state, actions)
            if not len(boards := boards[~is_over]):
                break
            state = state[~is_over]
    owners, left = np.concatenate(games), np.zeros(sum(map(len, games)), np.int64)
    for game in np.setdiff1d(owners, boards):  # those in `boards` have not ended
        left[owners == game] = np.arange(np.count_nonzero(owners == game), 0, -1)
    wanted = (span.start <= left) & (left < span.stop)
    return owners[wanted], State.concatenate(states)[wanted]


def _are_tests(state: State) -> Array:
    """Whether each board is kept for tests. It goes by a digest of the least of each board's reflections."""
    images = zip(*(symmetry.state.position.board for symmetry in symmetries(state)), strict=True)
    digests = (hashlib.sha256(min(board.tobytes() for board in boards)).digest() for boards in images)
    return np.array([int.from_bytes(digest[:8]) % _TEST_SHARE == 0 for digest in digests], np.bool_)
