"""Measure the Gomoku engine's nodes a second, alone or beside another checkout of this project.

    python scripts/benchmark_engine.py
    python scripts/benchmark_engine.py --against ../griddojo-0.1.0

Each checkout has a process of its own. They take turns at each position, and the times are CPU time, so that a busy
machine slows both alike. The levels are frozen, so both search the same nodes; the script checks their moves.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
import typer

from griddojo.gomoku import GomokuEnv
from griddojo_agents import make_agent
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.agent import LEVELS

#: Each level, with how many seeds it gets for a position.
RUNS = {5: 1, 4: 20, 3: 50}
RULES = ("freestyle", "renju")

#: Uses only what every release has.
WORKER = """
import functools, json, sys, time
import numpy as np
from griddojo.gomoku import GomokuEnv
from griddojo_agents import make_agent

@functools.cache
def player(level, rule):
    env = GomokuEnv(size=15, rule=rule, opponent=None)
    agent = make_agent(f"threat:{level}", env)
    agent.act(env.reset()[0], env.action_masks())
    return env, agent

for level, rule, moves, seeds in map(json.loads, sys.stdin):
    env, agent = player(level, rule)
    seen = np.stack([env.reset(options={"moves": moves})[0]] * seeds), np.stack([env.action_masks()] * seeds)
    started = time.process_time()
    actions = agent.act_seeded(*seen, np.arange(seeds))
    print(json.dumps([time.process_time() - started, actions.tolist()]), flush=True)
"""


def positions(rule: str, count: int) -> list[list[int]]:
    """The first 6 to 15 moves of games that `threat:3` plays against itself."""
    env, games = GomokuEnv(size=15, rule=rule, opponent=None), []
    for seed in range(count):
        agent, observation, moves = make_agent("threat:3", env, seed), env.reset()[0], list[int]()
        while len(moves) < 6 + seed % 10:
            moves.append(agent.act(observation, env.action_masks()))
            observation = env.step(moves[-1])[0]
        games.append(moves)
    return games


def count_nodes(level: int, rule: str, moves: list[int]) -> int:
    env, engine, nodes = GomokuEnv(size=15, rule=rule, opponent=None), SearchEngine(noise=LEVELS[level].noise), 0
    colour = env.reset(options={"moves": moves})[1]["to_play"]
    for seed in range(RUNS[level]):
        engine.new_game(15, rule)
        nodes += engine.think(env.get_state().board[0], colour, env.action_masks(), LEVELS[level].limits, seed).nodes
    return nodes


def start_worker(checkout: Path) -> "subprocess.Popen[str]":
    path = os.pathsep.join(str(checkout.resolve() / folder) for folder in ("envs", "agents", "app"))
    command, pipe = [sys.executable, "-c", WORKER], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env={**os.environ, "PYTHONPATH": path})


def ask(worker: "subprocess.Popen[str]", *request: object) -> tuple[float, list[int]]:
    assert worker.stdin is not None
    assert worker.stdout is not None
    print(json.dumps(request), file=worker.stdin, flush=True)
    seconds, actions = json.loads(worker.stdout.readline())
    return seconds, actions


def main(against: Path | None = None, count: int = 10, rounds: int = 5) -> None:
    """Each position's time is the median of its rounds."""
    if against is not None and not (against / "agents").is_dir():
        raise typer.BadParameter(f"{against} is no checkout of this project.")
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(tree)) for tree in (Path(__file__).parents[1], against) if tree]
        for rule in RULES:
            games = positions(rule, count)
            for level, seeds in RUNS.items():
                totals = np.zeros(len(workers))
                for moves in games:
                    answers: list[list[tuple[float, list[int]]]] = [[] for _ in workers]
                    for turn in range(rounds):
                        for index in range(len(workers))[:: (-1) ** turn]:
                            answers[index].append(ask(workers[index], level, rule, moves, seeds))
                    if answers[0][0][1] != answers[-1][0][1]:
                        raise SystemExit(f"threat:{level} plays differently after {moves} under {rule}.")
                    totals += [median(seconds for seconds, _ in each) for each in answers]
                rates = sum(count_nodes(level, rule, moves) for moves in games) / totals
                other = f", against {rates[-1]:,.0f}: {rates[0] / rates[-1]:.3f} times" if against else ""
                print(f"threat:{level}, {rule}: {rates[0]:,.0f} nodes a second{other}", flush=True)


if __name__ == "__main__":
    typer.run(main)
