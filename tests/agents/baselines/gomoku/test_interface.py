"""Other people's engines and evaluations, written here with public names alone."""

import io
import pickle
import sys
import threading

import numba
import numpy as np
import pytest

from griddojo import InputError
from griddojo.gomoku import parse_moves
from griddojo_agents import evaluate, make_agent
from griddojo_agents.baselines.gomoku import Engine, EngineAgent, Limits, SearchEngine, SearchResult, serve_gomocup
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights, write_weights
from helpers import make

OPENING = "e5f6d6"


class LastCell(Engine):
    def __init__(self, result=None):
        self.result, self.games, self.is_stopped = result, [], False

    def new_game(self, size, rule):
        self.games.append((size, rule))

    def think(self, board, to_play, mask, limits, seed=None):
        self.asked = board.copy(), to_play, limits
        board[:] = 0  # which must harm nobody
        return self.result or SearchResult((int(np.flatnonzero(mask)[-1]),), 0.25)

    def stop(self):
        self.is_stopped = True


def likes_the_top(board, to_play):
    """A stone is worth more the higher up it is."""
    total = 0.0
    for row in range(len(board)):
        total -= row * board[row].sum() * to_play
    return np.tanh(total / 50)


def think(engine, limits, moves=OPENING, seed=None):
    board, cells = np.zeros((9, 9), np.int8), parse_moves(moves, 9)
    board.flat[cells[::2]], board.flat[cells[1::2]] = 1, -1
    engine.new_game(9, "freestyle")
    return engine.think(board, (-1) ** len(cells), board.ravel() == 0, limits, seed)


def test_anybodys_engine_is_a_full_agent():
    env, engine, limits = make("Gomoku9", rule="renju", opponent=None), LastCell(), Limits(nodes=np.int64(5))
    board = np.zeros((9, 9), np.int8)
    board[0, :3] = -1  # White is ahead, and to move
    observation, mask = env.reset(options={"board": board, "to_play": -1})[0], env.action_masks()
    agent = EngineAgent(engine, env, limits)
    assert agent.act(observation, mask) == 80
    assert np.array_equal(engine.asked[0], board)
    assert engine.asked[1:] == (-1, limits)
    assert agent.analyse(observation, mask) == (None, 0.25, (80,))
    assert [column.tolist() for column in agent.advise(observation[None], mask[None], [0])[::2]] == [[80], [0.25]]
    agent.interrupt()
    assert (engine.games, engine.is_stopped) == ([(9, "renju")] * 3, True)
    assert evaluate("Gomoku9-v0", "threat:2", episodes=4, env_args={"opponent": agent})[0].success_rate == 1


def test_an_engine_on_a_clock_remembers_its_game():
    env, engine = make("Gomoku9", opponent=None), LastCell()
    agent = EngineAgent(engine, env, Limits(seconds=1))
    for _ in range(3):
        agent.act(env.reset()[0], env.action_masks())
    agent.reset()
    assert len(engine.games) == 2


def test_anybodys_engine_is_a_gomocup_brain(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ABOUT\nSTART 9\nTURN 1,1\nEND\n")))
    serve_gomocup(LastCell(), name="mine", version="2")
    assert capsys.readouterr().out.splitlines() == ['name="mine", version="2"', "OK", "8,8"]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (7, "must return a SearchResult"),
        (SearchResult(()), "whose line has a move"),
        (SearchResult((40,)), "action 40, which its mask does not offer"),
        (SearchResult((-1,)), "The move of LastCell"),
        (SearchResult((0,), float("nan")), "The value of LastCell"),
    ],
)
def test_a_wrong_answer_from_an_engine_is_named(result, message):
    env = make("Gomoku9", opponent=None)
    observation, _ = env.reset(options={"moves": OPENING})
    with pytest.raises(InputError, match=message):
        EngineAgent(LastCell(result), env, Limits()).act(observation, env.action_masks())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Limits(nodes=0), "nodes"),
        (lambda: Limits(seconds=float("nan")), "seconds"),
        (lambda: SearchEngine("weights.npz"), "a function"),
        (lambda: SearchEngine(weights="missing.npz"), "missing.npz"),
        (lambda: SearchEngine(weights=__file__), "test_interface.py"),
        (lambda: SearchEngine().think(np.zeros((9, 9)), 1, np.ones(81), Limits()), "new_game"),
        (lambda: SearchEngine().new_game(26, "renju"), "size"),
        (lambda: EngineAgent(object(), make("Gomoku9"), Limits()), "no method new_game"),
        (lambda: EngineAgent(LastCell, make("Gomoku9"), Limits()), "not its class"),
        (lambda: EngineAgent(LastCell(), make("Puzzle8"), Limits()), "plays Gomoku"),
        (lambda: EngineAgent(LastCell(), make("Gomoku9"), 100), "Limits"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("board", "colour", "mask"),
    [
        (np.zeros((8, 8)), 1, np.ones(81)),
        (np.full((9, 9), 2), 1, np.ones(81)),
        (np.zeros((9, 9)), 0, np.ones(81)),
        (np.zeros((9, 9)), 1, np.ones(80)),
        (np.eye(9), 1, np.eye(9).ravel()),
    ],
)
def test_a_bad_position_never_reaches_the_kernels(board, colour, mask):
    (engine := SearchEngine()).new_game(9, "freestyle")
    with pytest.raises(InputError):
        engine.think(board, colour, mask, Limits(depth=1))


def test_our_engine_keeps_to_its_limits_and_reports_a_forced_win():
    engine = SearchEngine()
    assert think(engine, Limits(depth=3)).depth == 3
    assert 1000 <= think(engine, Limits(nodes=1000)).nodes < 1100
    assert think(engine, Limits(nodes=1000)) == think(pickle.loads(pickle.dumps(engine)), Limits(nodes=1000))
    won = think(engine, Limits(), "c5a1d5a3e5a9")
    assert (won.value, won.line[0] in parse_moves("b5f5", 9)) == (1, True)


def test_stop_ends_a_search_without_limits():
    engine, results = SearchEngine(), []
    (thread := threading.Thread(target=lambda: results.append(think(engine, Limits(), "e5")))).start()
    while thread.is_alive():
        thread.join(0.02)
        engine.stop()
    assert results[0].line
    assert results[0].depth < 60


@pytest.mark.parametrize("options", [{}, {"observation": "box", "observation_keys": ("obs", "mask")}])
def test_a_level_analyses_without_changing_its_play(options):
    env = make("Gomoku9", opponent=None, **options)
    seen = env.reset(options={"moves": OPENING})[0], env.action_masks()
    asked, undisturbed = (make_agent("threat:2", env, seed=1) for _ in range(2))
    assert len({asked.analyse(*seen) for _ in range(3)}) == 1
    assert [asked.act(*seen) for _ in range(9)] == [undisturbed.act(*seen) for _ in range(9)]


def test_another_evaluation_steers_the_search():
    limits = Limits(depth=1)
    up, down = (think(SearchEngine(lambda b, c, s=sign: s * likes_the_top(b, c)), limits) for sign in (1, -1))
    assert up.line[0] // 9 < 4 < 5 < down.line[0] // 9
    # Black has rows 4 and 5. White has row 5, and the move.
    assert up.value == pytest.approx(np.tanh((4 + 5 - 5 - up.line[0] // 9) / 50), abs=0.002)


def test_a_compiled_evaluation_gives_the_same_search_and_tactics_stay():
    plain, compiled = SearchEngine(likes_the_top), SearchEngine(numba.njit(likes_the_top))
    assert (
        think(plain, Limits(nodes=500))
        == think(compiled, Limits(nodes=500))
        != think(SearchEngine(), Limits(nodes=500))
    )
    assert think(compiled, Limits(nodes=500), "b9a9c9a1d9a3e9").line[0] == parse_moves("f9", 9)[0]
    agent = EngineAgent(compiled, make("Gomoku9"), Limits(nodes=300))
    assert evaluate("Gomoku9-v0", agent, episodes=4, env_args={"opponent": "random"})[0].success_rate == 1


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [(lambda: 1 / 0, ZeroDivisionError, "division"), (lambda: 35, InputError, "from -1 to 1, not 35")],
)
def test_a_failing_evaluation_raises_once(fault, error, message):
    faults = [fault]
    engine = SearchEngine(lambda board, to_play: faults.pop()() if faults else 0)
    with pytest.raises(error, match=message):
        think(engine, Limits())
    assert think(engine, Limits(depth=2)).value == 0


@pytest.mark.parametrize("name", ["classic", "network"])
def test_other_weights_replace_the_network(name, tmp_path):
    weights = shipped_weights(name)
    write_weights(path := tmp_path / "weights.npz", weights._replace(output=0 * weights.output))
    assert think(SearchEngine(weights=path), Limits(depth=1)).score == 0 != think(SearchEngine(), Limits(depth=1)).score
    write_weights(path, weights._replace(output=np.zeros(3, np.int32)))
    with pytest.raises(InputError, match="another network"):
        SearchEngine(weights=path)


def test_threads_add_their_nodes_by_the_clock_and_change_nothing_without_it():
    assert think(SearchEngine(threads=3), Limits(nodes=2000)) == think(SearchEngine(), Limits(nodes=2000))
    assert think(SearchEngine(threads=3), Limits(seconds=60, nodes=300_000)).nodes > 300_100
