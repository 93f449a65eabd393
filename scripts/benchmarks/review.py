"""Measures how fast moves are graded on one core, in CPU time, and how many of their losses are proved.

python scripts/benchmarks/review.py [puzzle8] [lianliankan] [puzzle15] [puzzle24] [gomoku]
"""

import sys
import time
from typing import Any

import gymnasium as gym
import numpy as np

import griddojo  # noqa: F401 - registers the ids
from griddojo.core.state import State
from griddojo_agents import Judge, Replay, grade, make_agent


def play(name: str, agent: str, seed: int, **options: Any) -> Replay:
    env: Any = gym.make(f"griddojo/{name}-v0", **options).unwrapped
    player, (observation, _) = make_agent(agent, env, seed), env.reset(seed=seed)
    start, actions, is_over = env.get_state(), [], False
    while not is_over:
        actions.append(player.act(observation, env.action_masks()))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        is_over = terminated or truncated
    return Replay.of(start, actions)


def random_moves(name: str, count: int) -> tuple[State, Any]:
    env: Any = gym.make_vec(f"griddojo/{name}-v0", count)
    env.reset(seed=0)
    masks = env.action_masks()
    return env.get_state(), np.argmax(np.random.default_rng(0).random(masks.shape) * masks, axis=1)


def report(title: str, started: float, exact: Any) -> None:
    seconds = time.process_time() - started
    rate = f"{len(exact) / seconds:,.0f} a second, {1000 * seconds / len(exact):.3g} ms each"
    print(f"{title}: {len(exact):,} moves in {seconds:.2f} s, {rate}, {np.mean(exact):.1%} proved", flush=True)


def time_grade(title: str, state: State, actions: Any) -> Any:
    grade(state[:1], actions[:1])
    started = time.process_time()
    grades = grade(state, actions)
    report(title, started, grades.exact)
    return grades


def time_review(title: str, replays: list[Replay]) -> None:
    judge = Judge(replays[0].game)
    judge.grade(next(replays[0].states()), replays[0].actions[:1])
    started = time.process_time()
    report(title, started, [move.exact for replay in replays for move in judge.review(replay)])


def puzzle8() -> None:
    time_grade("8-puzzle, grade", *random_moves("Puzzle8", 100_000))
    time_review("8-puzzle, review of random games", [play("Puzzle8", "random", seed) for seed in range(10)])


def lianliankan() -> None:
    games = [play("LianliankanSmall", "random", seed) for seed in range(100)]
    pairs = [pair for game in games for pair in list(zip(game.states(), game.actions, strict=False))[1::2]]
    chosen = [pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))[:1000]]
    state, actions = State.concatenate([state for state, _ in chosen]), np.array([action for _, action in chosen])
    time_grade("LianliankanSmall, grade of pairs drawn from 100 random games", state, actions)
    time_review("LianliankanSmall, review of those games", games)
    time_review("LianliankanHard, review of random games", [play("LianliankanHard", "random", s) for s in range(10)])


def puzzle15() -> None:
    state, actions = random_moves("Puzzle15", 100)
    proved = time_grade("15-puzzle, grade of fresh boards", state, actions)
    estimated = grade(state, actions, nodes=1)
    print(f"  without a search, {np.mean(estimated.loss == proved.loss):.0%} of these losses are estimated right")
    time_review("15-puzzle, review of optimal games", [play("Puzzle15", "idastar", seed) for seed in range(10)])
    time_review("15-puzzle, review of random games", [play("Puzzle15", "random", s, max_steps=50) for s in range(3)])


def puzzle24() -> None:
    time_review("24-puzzle, review of games of quick", [play("Puzzle24", "quick:width=300", s) for s in range(2)])


def gomoku() -> None:
    """The first 50 moves of each agent's first three games against itself that last so long."""
    for agent in ("threat:1", "threat:4"):
        games = (play("Gomoku15", agent, seed, opponent=None) for seed in range(1000))
        long_games = (game for game in games if len(game.actions) >= 50)
        for _ in range(3):
            game = next(long_games)
            time_review(f"Gomoku 15x15, {agent}", [Replay.of(next(game.states()), game.actions[:50])])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (puzzle8, lianliankan, puzzle15, puzzle24, gomoku)}
    for name in sys.argv[1:] or parts:
        parts[name]()
