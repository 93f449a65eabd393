"""Measure the Gomoku engine: its nodes a second, the cost of another evaluation, and the Gomocup brain's memory.

    python scripts/benchmarks/engine.py speed --against ../released
    python scripts/benchmarks/engine.py evaluations
    python scripts/benchmarks/engine.py brain

Times are CPU time.
"""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numba
import numpy as np
import psutil
import typer

from checkouts import ROOT, ask, start_worker
from griddojo.core.arrays import Array
from griddojo.gomoku import GomokuEnv
from griddojo_agents import make_agent
from griddojo_agents.baselines.gomoku import Limits, SearchEngine
from griddojo_agents.baselines.gomoku.agent import LEVELS
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights

#: Each level, with how many seeds it gets for a position.
RUNS = {5: 1, 4: 20, 3: 50}
RULES = ("freestyle", "renju")

#: Uses only public names, so that it runs in the last release too.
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

app = typer.Typer(add_completion=False, help=__doc__)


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
    env, engine, nodes = (
        GomokuEnv(size=15, rule=rule, opponent=None),
        SearchEngine(weights=shipped_weights("classic"), noise=LEVELS[level].noise),
        0,
    )
    colour = env.reset(options={"moves": moves})[1]["to_play"]
    for seed in range(RUNS[level]):
        engine.new_game(15, rule)
        nodes += engine.think(env.get_state().board[0], colour, env.action_masks(), LEVELS[level].limits, seed).nodes
    return nodes


@app.command()
def speed(against: Path | None = None, count: int = 10, rounds: int = 5) -> None:
    """The levels' nodes a second over whole moves, alone or beside another checkout of this project.

    Each checkout has a process of its own. They take turns at each position, so that a busy machine slows both alike,
    and a position's time is the median of its rounds. The levels are frozen, so both search the same nodes.
    """
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(tree, WORKER)) for tree in (ROOT, against) if tree]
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


def centrality(board: Array, to_play: int) -> float:
    """A cheap evaluation that reads every cell."""
    middle, total = len(board) // 2, 0
    for row in range(len(board)):
        for col in range(len(board)):
            total -= int(board[row, col]) * (abs(row - middle) + abs(col - middle))
    return float(np.tanh(to_play * total / 50))


@app.command()
def evaluations(count: int = 10, nodes: int = 20_000) -> None:
    """Nodes a second with the network, and with one simple evaluation, compiled and in plain Python."""
    env, games = GomokuEnv(size=15, opponent=None), positions("freestyle", count)
    for name, evaluation in {"network": None, "compiled": numba.njit(centrality), "Python": centrality}.items():
        engine, searched, seconds = SearchEngine(evaluation), 0, 0.0
        for moves in games:
            colour = env.reset(options={"moves": moves})[1]["to_play"]
            engine.new_game(15, "freestyle")
            started = time.process_time()
            searched += engine.think(env.get_state().board[0], colour, env.action_masks(), Limits(nodes=nodes)).nodes
            seconds += time.process_time() - started
        print(f"{name}: {searched / seconds:,.0f} nodes a second", flush=True)


@app.command()
def brain() -> None:
    """The resident memory of `pbrain-griddojo` under several limits, once it has written to all of its table."""
    SearchEngine().new_game(20, "renju")  # so that the program has nothing to compile
    command, pipe = [sys.executable, "-c", "from griddojo_app.pbrain import main; main()"], subprocess.PIPE
    for limit in (350, 180, 165, 150, 80):
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as program:
            assert program.stdin is not None
            assert program.stdout is not None
            process, replies = psutil.Process(program.pid), (r for r in program.stdout if not r.startswith("MESSAGE"))
            settings, facts = f"INFO max_memory {limit << 20}\nINFO rule 4\nINFO timeout_turn 500", []
            for lines in ("START 20", f"{settings}\nTURN 9,9", "RESTART", "TURN 8,8"):
                print(lines, file=program.stdin, flush=True)
                next(replies)
                facts.append((process.memory_info().rss >> 20, sum(process.cpu_times()[:2])))
        print(f"max_memory {limit} MB: at most {max(facts)[0]} MB; START took {facts[0][1]:.1f} s", flush=True)


if __name__ == "__main__":
    app()
