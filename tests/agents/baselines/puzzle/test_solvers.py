import functools
import os
import signal
import threading

import numpy as np
import pytest

import oracles
from faults import DAMAGES, full_disk
from griddojo.puzzle import Puzzle, read_boards
from griddojo_agents import evaluate, make_agent, solve_puzzle
from griddojo_agents.baselines.puzzle import store
from griddojo_agents.baselines.puzzle.databases import load_databases, partition
from griddojo_agents.baselines.puzzle.solvers import SearchLimitError
from helpers import make, make_vec, python

distances = functools.cache(oracles.puzzle_distances)


def deals(rows, cols, count, **options):
    return make_vec("Puzzle15", count, rows=rows, cols=cols, observation="board", **options).reset(seed=0)[0]


def solver(name, rows, cols):
    return make_agent(name, Puzzle(rows=rows, cols=cols))


@pytest.mark.parametrize("name", ["astar", "idastar", "quick"])
@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 2), (3, 3)])
def test_solutions_are_as_short_as_breadth_first_search_finds(name, shape):
    agent = solver(name, *shape)
    for board in deals(*shape, 150):
        solution = agent.solve(board)
        assert oracles.is_solved_by(board, solution.moves)
        assert (len(solution.moves), solution.optimal) == (distances(*shape)[tuple(board.flat)], True)


@pytest.mark.parametrize("shape", [(2, 4), (3, 3)])
def test_the_tables_never_overestimate(shape):
    tables, starts = load_databases(*shape, partition(*shape))
    boards, exact = np.array(list(distances(*shape))), np.array(list(distances(*shape).values()))
    cells, bits = boards.argsort(axis=1), (boards.shape[1] - 1).bit_length()
    bound = sum(
        tables[start + sum(cells[:, tile] << bits * slot for slot, tile in enumerate(group))].astype(int)
        for start, group in zip(starts, partition(*shape), strict=True)
    )
    assert (bound <= exact).all()
    assert bound.mean() > 0.75 * exact.mean()


def test_all_optimal_solvers_agree_on_4x4_and_weights_keep_their_bound():
    names = ["idastar", "astar", "astar:memory=1", "idastar:tables=7-8"]
    agents, weighted = [solver(name, 4, 4) for name in names], solver("astar:weight=2", 4, 4)
    for board in [*deals(4, 4, 12), *deals(4, 4, 6, scramble=1), *deals(4, 4, 6, scramble=12)]:
        solutions = [agent.solve(board) for agent in agents]
        (shortest,) = {len(solution.moves) for solution in solutions}
        assert all(solution.optimal and oracles.is_solved_by(board, solution.moves) for solution in solutions)
        rough = weighted.solve(board)
        assert oracles.is_solved_by(board, rough.moves)
        assert (len(rough.moves) <= 2 * shortest, rough.optimal) == (True, False)


@pytest.mark.parametrize(("name", "file"), [("idastar", "korf100"), ("idastar:tables=7-8", "deepcubea500")])
def test_reference_boards_are_solved_optimally(reference, name, file):
    agent, boards = solver(name, 4, 4), read_boards(reference.folder / f"puzzle/{file}.txt")
    solutions = [agent.solve(board).moves for board in boards]
    assert [len(moves) for moves in solutions] == reference.optimal_lengths(f"puzzle/{file}.txt")
    assert all(map(oracles.is_solved_by, boards, solutions))


def test_quick_is_near_optimal_on_5x5(reference):
    agent, boards = solver("quick", 5, 5), read_boards(reference.folder / "puzzle/korf_felner50.txt")[:5]
    solutions = [agent.solve(board) for board in boards]
    assert not any(solution.optimal for solution in solutions)
    assert sum(len(s.moves) for s in solutions) < 1.2 * sum(reference.optimal_lengths("puzzle/korf_felner50.txt")[:5])


@pytest.mark.parametrize("shape", [(10, 10), (2, 10), (10, 2), (3, 7), (6, 5), (5, 5)])
@pytest.mark.parametrize("name", ["quick:width=500", "quick:width=1"])
def test_quick_solves_any_size_within_the_step_limit(name, shape):
    for board in deals(*shape, 2):
        solution = solver(name, *shape).solve(board)
        assert oracles.is_solved_by(board, solution.moves)
        assert len(solution.moves) <= Puzzle(rows=shape[0], cols=shape[1]).max_steps


@pytest.mark.parametrize("side", [6, 8, 10])
def test_easy_large_boards_are_solved_optimally(side):
    board = deals(side, side, 1, scramble=9)[0]
    assert [len(solve_puzzle(board, name).moves) for name in ("idastar", "astar")] == [9, 9]


@pytest.mark.parametrize(
    ("name", "cause"), [("astar:memory=2", "filled its 2 MB"), ("idastar:nodes=9999", "9,999 nodes")]
)
def test_larger_boards_stop_at_a_limit(name, cause):
    env = make("Puzzle24")
    observation, info = env.reset(seed=0)
    with pytest.raises(SearchLimitError, match=f"{cause} on this 5x5 board.*'quick'"):
        make_agent(name, env).act(observation, info["action_mask"])


@pytest.mark.parametrize("name", ["idastar", "astar:memory=4000", "quick:width=100000"])
def test_a_time_limit_or_ctrl_c_stops_a_search(name):
    agent, board = solver(name, 5, 5), deals(5, 5, 1)[0]
    solution = agent.solve(board, time_limit=0.05)
    assert (solution.status, "time limit" in solution.reason) == ("unknown", True)
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        agent.solve(board, time_limit=1000)


def test_an_unsolvable_board_needs_no_search():
    assert solve_puzzle("1 2 3 7 / 12 8 15 4 / 13 10 11 5 / 9 6 14 0")[:4] == ("unsolvable", (), False, 0)


def test_any_agent_can_try_a_board():
    solution = solve_puzzle("1 2 / 0 3", "random")
    assert (oracles.is_solved_by([[1, 2], [0, 3]], solution.moves), solution.optimal) == (True, False)
    assert solve_puzzle(deals(4, 4, 1)[0], "random").status == "unknown"


def test_as_an_agent_it_follows_the_shortest_path():
    (result,) = evaluate("Puzzle8-v0", "astar", episodes=50)
    assert result.mean_length == np.mean([distances(3, 3)[tuple(board.flat)] for board in deals(3, 3, 50)])


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_damaged_tables_are_rebuilt(damage, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)

    def load():
        monkeypatch.setattr(store, "_loaded", {})
        return load_databases(3, 3, partition(3, 3))[0].copy(), capsys.readouterr().err

    (built, first), (_, second) = load(), load()
    assert ("Building the 3x3" in first, second) == (True, "")
    (path,) = tmp_path.glob("tables/*.bin")
    path.write_bytes(damage(whole := path.read_bytes()))
    rebuilt, third = load()
    assert "damaged" in third
    assert np.array_equal(rebuilt, built)
    assert path.read_bytes() == whole


def test_tables_work_on_a_full_disk_and_without_a_cache(tmp_path, monkeypatch, capsys):
    expected = load_databases(3, 3, partition(3, 3))[0]
    (tmp_path / "file").touch()
    for home in ("full", "file"):
        monkeypatch.setenv("GRIDDOJO_HOME", str(tmp_path / home))
        with full_disk(1000):
            assert np.array_equal(load_databases(3, 3, partition(3, 3))[0], expected)
        assert "cannot keep tables" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.bin"))


EIGHT_AT_ONCE = """
import multiprocessing, os, sys
from griddojo_agents import solve_puzzle

def solve(barrier):
    barrier.wait()
    assert [solve_puzzle(board).moves for board in ("1 2 3 / 4 5 6 / 7 0 8", "1 2 3 4 5 / 6 7 8 0 9")] == [(3,), (3,)]

solve_puzzle("1 2 / 0 3")  # the kernels are loaded once, and the eight inherit them
os.environ["GRIDDOJO_HOME"] = "home"
context = multiprocessing.get_context("fork")
processes = [context.Process(target=solve, args=(barrier,)) for barrier in [context.Barrier(8)] * 8]
for process in processes:
    process.start()
sys.exit(any(process.join() or process.exitcode for process in processes))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_eight_processes_on_a_cold_cache_build_each_table_once(tmp_path):
    said = python(EIGHT_AT_ONCE, cwd=tmp_path).stderr
    assert [said.count(f"Building the {shape} pattern databases: 100%") for shape in ("3x3", "2x5")] == [1, 1]
    assert len(list(tmp_path.glob("home/cache/tables/*.bin"))) == 2
