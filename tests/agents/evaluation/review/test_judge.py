import base64
import dataclasses
import io
import re
import threading

import numpy as np
import pytest
from markupsafe import escape
from PIL import Image

from griddojo import IllegalActionError, InputError
from griddojo.core.planning import legal_mask, next_state
from griddojo.gomoku import Gomoku
from griddojo_agents import Judge, Replay, grade, load_replay, review
from griddojo_agents.evaluation.review import StoppedError, judge, report
from helpers import DATA, make, python, tiles

UP, DOWN, LEFT, RIGHT = range(4)


def start(name="Puzzle8", board="1 2 3 / 4 5 6 / 7 0 8", **options):
    env = make(name, **options)
    env.reset(seed=0, options=board and {"board": tiles(board)})
    return env.get_state()


def duel(text, **details):
    game = Gomoku(size=9)
    return Replay.of_moves(game, game.parse_moves(text), **details)


def test_a_finished_board_gets_no_verdict_whatever_the_action():
    state = start()
    state = state.concatenate([next_state(state, [RIGHT]).state, state, state])
    grades = grade(state, [99, RIGHT, UP])
    assert grades.verdict.tolist() == ["", "best", "blunder"]
    assert grades.loss.tolist() == [0, 0, 2]
    assert grades.best.sum(axis=1).tolist() == [0, 1, 1]
    assert not grade(state, [0, RIGHT, UP], best=False).best.any()
    assert grade(state[:0], []).loss.shape == (0,)


def test_bad_input_is_refused(monkeypatch):
    state = start()
    with pytest.raises(IllegalActionError, match="Action 1 on board 1 is illegal"):
        grade(state[[0, 0]], [UP, DOWN])
    for call, message in [
        (lambda: grade(state, [-1]), "outside the action space"),
        (lambda: grade(state, [UP, UP]), "Expected 1 actions"),
        (lambda: grade(state.board, [UP]), "Expected a State"),
        (lambda: grade(state, [UP], nodes=0), "nodes must be"),
        (lambda: Judge(state.game).grade(start("Puzzle15", None), [UP]), "Make another"),
        (lambda: review(Replay.of(state, [UP]), side=1), "side is None or 0"),
        (lambda: review(Replay.of(state, [UP]), report="page.pdf"), "html"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    monkeypatch.setattr(judge, "games_with", lambda part: ["gomoku", "lianliankan"])
    with pytest.raises(InputError, match="Puzzle has no grader"):
        grade(state, [UP])


def test_a_review_leaves_out_the_opening_and_the_other_side():
    replay, reused = duel("e5d4a1f4i9", opening=2), Judge(Gomoku(size=9), nodes=300)
    both = reused.review(replay)
    assert [(move.move, move.index, move.side) for move in both] == [(3, 2, 1), (4, 3, -1), (5, 4, 1)]
    assert reused.review(replay, side=1) == both[::2] == review(replay, side=1, nodes=300)


def test_a_long_game_is_reviewed_in_parts(monkeypatch):
    monkeypatch.setattr(judge, "_MOVES_AT_ONCE", 2)
    seen = []
    moves = review(Replay.of(start(), [UP, DOWN, LEFT, RIGHT, RIGHT]), on_move=seen.append)
    assert [(move.move, move.loss, move.after) for move in moves] == [
        (1, 2, 2),
        (2, 0, 1),
        (3, 2, 2),
        (4, 0, 1),
        (5, 0, 0),
    ]
    assert sorted(seen, key=lambda move: move.move) == moves


@pytest.mark.parametrize("name", ["puzzle", "lianliankan", "gomoku"])
def test_stored_replays_are_reviewed(name):
    moves = review(path := DATA / "replays" / f"{name}.json", nodes=300)
    actions = load_replay(path).actions
    assert moves
    for move in moves:
        assert actions[move.index : move.index + len(move.actions)] == move.actions
        assert move.reason
        if move.verdict not in ("lost", "slow"):
            assert (move.action in move.best) == (move.verdict == "best") == (move.loss == 0)


@pytest.mark.parametrize("name", ["Puzzle24", "Gomoku15"])
def test_another_thread_stops_a_search_that_would_not_end(name):
    state = start(name, None)
    endless = Judge(state.game, nodes=10**12)
    threading.Timer(0.3, endless.stop).start()
    for _ in range(2):
        with pytest.raises(StoppedError):
            endless.grade(state, legal_mask(state).argmax(axis=1))


@pytest.mark.slow
def test_a_review_loads_neither_torch_nor_pygame():
    files = [str(path) for path in (DATA / "replays").glob("*.json")]
    python(
        f"import sys, griddojo_agents\nfor file in {files!r}: griddojo_agents.review(file, nodes=300)\n"
        "assert not {'torch', 'pygame'} & set(sys.modules)"
    )


def pictures(page):
    found = re.findall(r"data:image/webp;base64,([^\"]+)", page)
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))) for data in found]


def test_the_page_has_the_graph_and_each_mistake_beside_the_better_move(tmp_path, monkeypatch):
    path, name = tmp_path / "review.html", "<script>$\\x{</script>"
    replay = dataclasses.replace(duel("e5a9f5i9g5a1i1", opening=5), players=(name, "随机"))
    moves = review(replay, nodes=300, report=path)
    page = path.read_text("utf-8")
    assert "<script" not in page
    assert "随机" in page
    assert "image/svg+xml" in page
    assert "It misses the win" in page
    assert all(str(escape(move.reason)) in page for move in moves)
    shown = pictures(page)
    assert len(shown) == 2 * sum(bool(move.missed_win or move.allowed_win) for move in moves) > 0
    assert not np.array_equal(*shown[:2])

    monkeypatch.setattr(report, "MAX_MISTAKES_SHOWN", 1)
    review(Replay.of(start(), [UP, DOWN, LEFT]), report=path)
    assert "the worst 1 of 2" in path.read_text("utf-8")
    assert len(pictures(path.read_text("utf-8"))) == 2
    review(Replay.of(start(), []), report=path)
    assert "There are none." in path.read_text("utf-8")
