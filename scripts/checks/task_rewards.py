"""Checks that no move of a default task is paid less than one that it is as good as, by a far deeper judge.

    python scripts/checks/task_rewards.py --seed 0 --seed 1
    python scripts/checks/task_rewards.py Gomoku15-v0 --rule renju

The judge has 20 times the default nodes. In Gomoku it grades the ten moves that the engine finds most promising, every
move that is paid 1, and one that is not. In the other games it grades all moves.
"""

import time
from collections import Counter
from typing import Annotated, Any

import numpy as np
import typer

from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import RULES
from griddojo.registration import ENV_IDS
from griddojo.text.answers import tagged
from griddojo_agents import Judge, text_reward, text_tasks
from griddojo_agents.baselines.gomoku.interface import Limits
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine
from griddojo_agents.language.stored import parse_task

FACTOR, PROMISING = 20, 10


def promising(engine: SearchEngine, state: State) -> list[int]:
    """The move that a short search picks, the one that it picks without that, and so on."""
    game, mask, found = state.game, legal_mask(state)[0], list[int]()
    assert isinstance(game, Gomoku)
    engine.new_game(game.size, game.rule)
    while mask.any() and len(found) < PROMISING:
        found.append(engine.think(state.board[0], int(state.position.to_play[0]), mask, Limits(nodes=2000)).line[0])
        mask[found[-1]] = False
    return found


def check(task: dict[str, Any], judge: Judge, engine: SearchEngine | None) -> Counter[str]:
    """Count the task by its kind, the moves that were graded, and those that are underpaid."""
    state = parse_task(task["task"]).state
    moves, replies = state.game.text_rules("en").legal_moves(state), list(map(tagged, task["legal_moves"]))
    paid = np.array(text_reward(replies, task=[task["task"]] * len(moves)))
    rows = np.arange(len(moves))
    if engine is not None:
        picked = [moves.index((action,)) for action in promising(engine, state)]
        rows = np.unique([*picked, *np.flatnonzero(paid == 1), paid.argmin()])
    judge.forget()
    grades, paid = judge.grader.grade_moves([(state, moves[row]) for row in rows]), paid[rows]
    is_underpaid = ((grades.loss[:, None] <= grades.loss) & (paid[:, None] < paid)).any(axis=1)
    counts = Counter({"moves": len(rows), "underpaid": int(is_underpaid.sum())})
    if engine is not None:
        counts["fives" if judge.grader.is_obvious(state) else "wins" if grades.after.max() == 1 else "defences"] += 1
    return counts


def check_tasks(env_id: str, n: int, seed: int, **env_args: Any) -> Counter[str]:
    tasks = text_tasks(env_id, n, seed=seed, **env_args)
    game, counts = parse_task(tasks[0]["task"]).state.game, Counter[str]()
    engine = SearchEngine() if isinstance(game, Gomoku) else None
    with Judge(game) as usual, Judge(game, nodes=FACTOR * usual.grader.nodes) as judge:
        for task in tasks:
            counts.update(check(task, judge, engine))
    return counts


def main(
    ids: Annotated[list[str] | None, typer.Argument(help="All of them, unless you name some.")] = None,
    tasks: int = 100,
    seed: Annotated[list[int] | None, typer.Option()] = None,
    rule: Annotated[list[str] | None, typer.Option(help="For Gomoku. All of them, unless you name some.")] = None,
) -> None:
    underpaid = 0
    for env_id in ids or ENV_IDS:
        for options in [{"rule": each} for each in rule or RULES] if "Gomoku" in env_id else [{}]:
            for each in seed or [0]:
                started, counts = time.process_time(), check_tasks(env_id, tasks, each, **options)
                underpaid += counts["underpaid"]
                title = " ".join([env_id, *options.values()])
                print(f"{title}, seed {each}: {dict(counts)} in {time.process_time() - started:.0f} CPU s", flush=True)
    raise typer.Exit(bool(underpaid))


if __name__ == "__main__":
    typer.run(main)
