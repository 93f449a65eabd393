"""`text_tasks`."""

import hashlib
import itertools
import random
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import get_actions, move_seeds
from griddojo.core.arrays import Array
from griddojo.core.batch import MAX_STEPS
from griddojo.core.errors import check_choice, check_flag, check_int
from griddojo.core.options import check_int_or_pair
from griddojo.core.planning import legal_mask, next_state, observe, symmetries
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo.text.answers import tagged
from griddojo.text.prompts import FULL, Prompter
from griddojo.text.rules import Move, TextRules
from griddojo_agents.agent.grader import BEST, Grades
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.language.rewards import grade_moves
from griddojo_agents.language.stored import format_task

SPLITS = ("train", "test", "all")
MAX_TASKS = 10**6

_TEST_SHARE = 5  # one position in this many is kept for tests
_GAMES_AT_ONCE = 64
_PATIENCE = 3200  # games in a row that give no new task
_SCREENING_NODES = 200

#: The game that each is from, and the positions that could be a task.
Candidates = tuple[Array, State]


class _Position(NamedTuple):
    state: State
    moves: list[Move]
    best: Move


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
    """Make `n` different single-move tasks, in each of which one move is proved to be better than another.

    Each is a dict with a chat `prompt`, the `legal_moves`, and the `task` that `text_reward` reads. With `answers`
    it also has a `completion` that plays a best move, for supervised training. `prompt`, `language`, `list_moves` and
    `env_args` are those of `make_text_env`.

    `split` is "train", "test" or "all". A position and its reflections belong to one of the first two, whatever the
    seed, so training and test tasks never overlap.

    `moves_left`, a number or `(LOW, HIGH)`, sets the difficulty: a built-in agent plays each deal out, and the task is
    a position that many moves before the end. The default is (3, 12) in Lianliankan and (1, 12) in Gomoku. A puzzle is
    by default the board that the env deals, so `scramble=` works too. So are the positions of `boards=`.
    """
    n, seed, split = check_int("n", n, 1, MAX_TASKS), check_int("seed", seed, 0), check_choice("split", split, SPLITS)
    task = Task.of(id, env_args).varied()
    task = task.changed(task.game().text_rules(language).task_options(env_args))
    task = task.changed({"opponent": None} if task.game_type.two_sided else {})
    prompter = Prompter(task.game(), prompt=prompt, language=language, list_moves=list_moves)
    if moves_left is None and env_args.get("boards") is None:
        moves_left = prompter.rules.task_moves_left
    games = _candidates(task, prompter.rules, seed, _span(moves_left))
    has_answers, rows = check_flag("answers", answers), list[dict[str, Any]]()
    with closing(games):
        for state, moves, best in _positions(games, prompter.rules, n, split, seed):
            row = {
                "prompt": [{"role": "user", "content": prompter.prompt(state)}],
                "legal_moves": list(map(prompter.rules.write, moves)),
                "task": format_task(state),
            }
            answer = {"role": "assistant", "content": tagged(prompter.rules.write(best))}
            rows.append(row | {"completion": [answer]} if has_answers else row)
    remedy = "Widen moves_left or scramble, take a larger board, or pass split='all'."
    if not rows:
        raise InputError(f"{_PATIENCE:,} games gave no position in which one move is proved better. {remedy}")
    if len(rows) < n:
        warnings.warn(f"Only {len(rows):,} different tasks were found, so they repeat. {remedy}", stacklevel=2)
    return list(itertools.islice(itertools.cycle(rows), n))


def _span(moves_left: Any) -> range | None:
    if moves_left is None:
        return None
    checked = check_int_or_pair("moves_left", moves_left, 1, MAX_STEPS, "(LOW, HIGH)")
    low, high = checked if isinstance(checked, tuple) else (checked, checked)
    if low > high:
        raise InputError(f"In moves_left=(LOW, HIGH), LOW must not be above HIGH. Did you mean {(high, low)}?")
    return range(low, high + 1)


def _positions(batches: Iterator[Candidates], rules: TextRules, n: int, split: str, seed: int) -> Iterator[_Position]:
    """Up to `n` different positions in which the choice matters, at most one from each game."""
    seen, misses, rng = set[bytes](), 0, random.Random(seed)
    with Judge(rules.game) as judge, Judge(rules.game, nodes=_SCREENING_NODES) as screener:
        while n and misses < _PATIENCE:
            (games, found), misses = next(batches), misses + _GAMES_AT_ONCE
            rows = np.flatnonzero((_are_tests(found) == (split == "test")) | (split == "all")).tolist()
            queues: list[list[int]] = [[] for _ in range(_GAMES_AT_ONCE)]
            for row in rng.sample(rows, len(rows)):
                queues[games[row]].append(row)
            while n and (queues := [queue for queue in queues if queue]):
                wave = []  # the next position of each game, to be graded together
                for queue in queues[:n]:
                    if (board := found.position.board[row := queue.pop()].tobytes()) not in seen:
                        seen.add(board)
                        wave.append((queue, state := found[row], rules.legal_moves(state)))
                if rules.game.two_sided:
                    bests = [_winning_or_saving(judge, screener, state, moves, rng) for _, state, moves in wave]
                else:
                    bests = _proved_best(judge, [(state, moves) for _, state, moves in wave])
                for (queue, state, moves), best in zip(wave, bests, strict=True):
                    if best:
                        queue.clear()
                        n, misses = n - 1, 0
                        yield _Position(state, moves, best[zlib.crc32(state.board.tobytes()) % len(best)])


def _proved_best(judge: Judge, positions: list[tuple[State, list[Move]]]) -> list[list[Move]]:
    """For each position with its legal moves, the best ones. It has none unless all are proved, and some are worse."""
    if not positions:
        return []
    grades = grade_moves(judge, [(state, move) for state, moves in positions for move in moves])
    marks, found = zip(grades.verdict.tolist(), grades.exact.tolist(), strict=True), []
    for _, moves in positions:
        verdicts, are_exact = zip(*itertools.islice(marks, len(moves)), strict=True)
        best = [move for move, verdict in zip(moves, verdicts, strict=True) if verdict == BEST]
        found.append(best if all(are_exact) and len(best) < len(moves) else [])
    return found


def _winning_or_saving(
    judge: Judge, screener: Judge, state: State, moves: list[Move], rng: random.Random
) -> list[Move]:
    """A move that is proved best, if a random one is proved worse. A game of two sides has too many to prove all.

    Most positions allow neither proof, which the `screener` finds out with short searches.
    """

    def is_proved_worse(grades: Grades) -> bool:
        return bool(grades.loss[0] and (grades.exact[0] or grades.after[0] == 0))  # only a proved defeat is worth 0

    if not is_proved_worse(screened := screener.grade(state, other := rng.choice(moves))):
        return []
    grades = grade_moves(judge, [(state, other), (state, best := (int(screened.best[0].argmax()),))])
    return [best] if is_proved_worse(grades) and grades.exact[1] and grades.verdict[1] == BEST else []


def _candidates(task: Task, rules: TextRules, seed: int, span: range | None) -> Generator[Candidates, None, None]:
    """Those of one batch of games after another, without end."""
    with closing(task.make_batch(_GAMES_AT_ONCE, "Disabled")) as env:
        for first in itertools.count(seed * 2**32, _GAMES_AT_ONCE):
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
