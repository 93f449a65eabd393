import json
import shutil

import numpy as np
import pytest

from griddojo.core.starts import read_starts
from griddojo_agents import evaluate, load_replay, review
from helpers import DATA, make


class Scripted:
    def __init__(self, *actions):
        self.actions = actions

    def reset(self, seed=None):
        self.left = iter(self.actions)

    def act(self, observation, action_mask):
        return next(self.left)


def test_a_detour_is_one_blunder_at_the_start(tmp_path):
    """From one move before the goal: left, which is wrong, and then right twice."""
    settings = {"boards": ["1 2 3 / 4 5 6 / 7 0 8"], "mistakes": tmp_path / "a.txt"}
    detour, best = evaluate("Puzzle8-v0", [Scripted(2, 3, 3), "astar"], **settings)
    assert (best.accuracy, best.blunder_rate, best.worst) == (1, 0, ())
    assert (detour.accuracy, detour.exact_rate, detour.mistakes_by_phase) == (2 / 3, 1, (1, 0, 0, 0, 0))
    (worst,) = detour.worst
    assert (worst.episode, worst.move, worst.loss, worst.exact) == (0, 1, 2, True)
    assert (tmp_path / "a.txt").read_text() == "1 2 3\n4 5 6\n7 0 8\n"


@pytest.mark.parametrize(("env", "episodes"), [("Puzzle8", 4), ("LianliankanSmall", 8), ("Gomoku9", 2)])
def test_the_figures_are_those_of_each_replays_review_and_the_positions_can_be_played(env, episodes, tmp_path):
    def named(board):
        """A Lianliankan file's symbols become kinds in the order in which they come."""
        cells = board.ravel().tolist()
        return tuple(cell and 1 + cells.index(cell) for cell in cells) if "Lianliankan" in env else tuple(cells)

    limit = {"max_steps": 12} if env == "Puzzle8" else {}
    settings = {"episodes": episodes, "env_args": limit, "out": tmp_path / "out"}
    evaluate(f"{env}-v0", "random", **settings)
    (result,) = evaluate(f"{env}-v0", "random", review=True, replays=tmp_path / "games", **settings)
    assert evaluate(f"{env}-v0", "random", review=True, **settings) == [result]
    accuracies, positions = [], set()
    for replay in map(load_replay, sorted((tmp_path / "games").iterdir())):
        moves = review(replay, side=(1, -1)[replay.players.index("random")] if replay.is_duel else None)
        states = list(replay.states())
        accuracies.append(np.mean([move.verdict == "best" for move in moves if move.verdict != "lost"]))
        positions |= {named(states[move.index].board) for move in moves if move.verdict in ("mistake", "blunder")}
    assert result.accuracy == pytest.approx(np.mean(accuracies))
    assert result.accuracy_interval[0] <= result.accuracy < result.accuracy_interval[1]
    single, file = make(env), tmp_path / "out" / "mistakes.txt"
    boards = [single.game.start(start, single.game.rules()).board for start in read_starts(file, single.game)]
    assert {named(board) for board in boards} == positions != set()
    make(env, boards=file).reset(seed=0)


def test_mistakes_count_their_rows_as_the_env_does(tmp_path):
    def run(rows_from):
        arguments, file = {"size": 6, "rows_from": rows_from}, tmp_path / f"{rows_from}.txt"
        (result,) = evaluate("Gomoku9-v0", "random", episodes=1, env_args=arguments, mistakes=file)
        game = make("Gomoku9", **arguments).game
        boards = [game.start(start, game.rules()).board.tolist() for start in read_starts(file, game)]
        return boards, game.parse_moves(result.worst[0].played)

    assert run("bottom") == run("top")


@pytest.mark.parametrize(("version", "accuracy"), [(5, 0), (4, 1)])
def test_a_stored_review_is_reused_unless_its_verdicts_are_of_an_older_kind(version, accuracy, tmp_path):
    """The stored review is altered to say that no move was best."""
    folder = shutil.copytree(DATA / "evaluation-5", tmp_path / "stored")
    for path in (folder / "jobs").iterdir():
        job = json.loads(path.read_text()) | {"version": version}
        job["review"]["counts"] = [[moves, 0, *rest] for moves, _, *rest in job["review"]["counts"]]
        path.write_text(json.dumps(job))
    (result,) = evaluate("Puzzle8-v0", "astar", episodes=2, review=True, out=folder)
    assert result.accuracy == accuracy
