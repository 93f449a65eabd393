import io
import json
import shutil
import threading

import av
import gymnasium as gym
import numpy as np
import pygame
import pytest

from griddojo import InputError
from griddojo.rendering.paint import to_pixels
from griddojo_app import widget
from griddojo_app.web import boards, curves, limits, screen
from griddojo_app.web.boards import boards_for
from griddojo_app.web.visit import Visit
from helpers import DATA, eventually
from visitor import Visitor, words


class FirstFree:
    label = "first"

    def __init__(self):
        self.is_closed = False

    def act(self, observation, action_mask):
        return int(action_mask.argmax())

    def close(self):
        self.is_closed = True


@pytest.fixture
def visit():
    visits = []

    def begin(*agents, env=None, language="en", **env_args):
        visits.append(Visit(boards_for(agents, env, env_args)))
        return Visitor.of_visit(visits[-1], language=language)

    yield begin
    for each in visits:
        each.close()


def play(visitor, *cells):
    """As Black."""
    for number, cell in enumerate(cells):
        visitor.click(cell)
        visitor.until(lambda: f"Move {2 * number + 2} " in visitor.text or "You " in visitor.text.replace("You |", ""))  # noqa: B023


def test_a_game_is_won_and_the_canvas_is_what_the_games_own_view_draws(visit):
    visitor = visit(FirstFree(), env="Gomoku9-v0")
    play(visitor, 40, 41, 42, 43, 44)
    replay = visitor.until("You win!").replay()
    assert (replay.actions, replay.players, replay.winner) == ((40, 0, 41, 1, 42, 2, 43, 3, 44), ("You", "first"), 1)
    replay.game.view("light").draw(surface := pygame.Surface(visitor.canvas.size), replay.final)
    assert np.abs(to_pixels(surface).astype(int) - np.asarray(visitor.canvas)).max() < 40
    assert b";B[ee]" in visitor.download("sgf")


def test_undo_stepping_and_playing_on(visit):
    visitor = visit(FirstFree(), env="Gomoku9-v0")
    play(visitor, 40, 41, 42)
    visitor.use("undo")
    assert visitor.until("Move 4 ").replay().actions == (40, 0, 41, 1)
    visitor.use("ply", 2)
    visitor.until("Move 2 of 4").say("cell", 50)
    visitor.use("play")
    assert visitor.until("Your move").replay().actions == (40, 0)


def test_a_review_finds_the_players_mistake_and_lets_them_try_again(visit):
    visitor = visit(FirstFree(), env="Gomoku9-v0", language="zh")
    for number, cell in enumerate((40, 41, 42, 43, 80)):
        visitor.click(cell)
        visitor.until(f"第 {2 * number + 2} 步")
    visitor.use("review")
    visitor.until("最佳着法比例").use("move9")
    visitor.until(lambda: '"ends"}, ["h2", {"class": "blunder"}, "i9' in json.dumps(visitor.parts)).use("retry")
    assert len(visitor.until("轮到你").replay().actions) == 8
    visitor.use("restart"), visitor.use("back")
    assert len(visitor.until("最佳着法比例").replay().actions) == 10


def test_a_networks_probabilities_are_drawn(visit):
    visitor = visit("pretrained:gomoku9").until("9 × 9")
    plain = np.asarray(visitor.until(lambda: visitor.canvas).canvas).astype(int)
    visitor.use("policy-1")
    shown = np.asarray(visitor.until("Black ").canvas).astype(int)
    assert [(image[..., 2] > image[..., 0] + 40).sum() > 100 for image in (plain, shown)] == [False, True]


def test_the_engine_hints_and_analyses_and_a_game_is_resigned(visit):
    visitor = visit(FirstFree(), env="Gomoku9-v0")
    play(visitor, 40, 41, 42, 43)
    plain = visitor.canvas.copy()
    visitor.use("hint")
    visitor.until(lambda: visitor.canvas != plain).use("analysis")
    assert "Black 100%" in visitor.until("As the engine sees it").until("Best: ").text
    visitor.use("resign")
    assert visitor.until("By resignation after move 8").replay().winner == -1


def test_two_agents_are_watched_and_filmed(visit):
    visitor = visit(FirstFree(), env="Gomoku9-v0", size=3, n_in_row=3).until("Your move")
    visitor.use("new_game"), visitor.use("seat1", 1), visitor.use("start")
    assert visitor.until("Black wins").replay().actions == tuple(range(7))
    with av.open(io.BytesIO(visitor.download("mp4"))) as video:
        assert sum(1 for _ in video.decode(video=0)) > 25


def test_a_puzzle_of_any_shape_is_played_by_arrows_and_clicks(visit):
    visitor = visit(env="Puzzle8-v0", rows=2, cols=3, boards=[[[1, 2, 0], [4, 5, 3]]]).until("Your move")
    visitor.say("arrow", 3), visitor.say("arrow", 9)
    visitor.until("Move 1 ").click(2)
    visitor.until("Move 2 ").click(5)
    assert visitor.until("Solved!").replay().outcome == "solved at move 3"


def test_lianliankan_is_played_and_watched(visit):
    visitor = visit("greedy", env="LianliankanSmall-v0", rows=1, cols=2, kinds=1, mask="tiles")
    assert visitor.until("Solved!").replay().players == ("greedy",)
    visitor.use("new_game"), visitor.use("seat0", 0), visitor.use("start")
    visitor.until("Pairs left: 1").click(0), visitor.click(1)
    assert visitor.until("Cleared!").replay().outcome == "solved at pair 1"


def test_a_dead_end_is_a_loss(visit):
    arguments = {"rows": 2, "cols": 3, "kinds": 3, "border": False, "boards": [[[1, 2, 3], [2, 1, 3]]]}
    visitor = visit("greedy", env="LianliankanSmall-v0", **arguments)
    assert visitor.until("Lost").replay().final.terminated[0]


def test_an_agent_object_thinks_about_one_game_at_a_time(visit):
    agent, gate, asked = FirstFree(), threading.Event(), []
    agent.act = lambda *_: asked.append(gate.is_set()) or (gate.wait() and 0)
    visitor = visit(agent, env="Gomoku9-v0", color="white")
    eventually(lambda: asked)
    visitor.use("restart"), visitor.use("new_game")
    visitor.until("new game").use("cancel")
    visitor.until("Thinking")
    gate.set()
    visitor.until("Move 1 ")
    assert asked == [False, True]


def test_an_env_from_make_brings_its_opponent_and_its_opening():
    (board,) = boards_for([], gym.make("griddojo/Gomoku9-v0", opponent="threat:2", opening=2), {})
    assert (board.first_seats()[-1].name.head, board.game.opening) == ("threat:2", 2)


def test_only_what_was_named_and_the_sparring_levels_are_on_offer(visit):
    visitor = visit("threat:1,label=<b>mine</b>", "quick").until("Your move")
    visitor.use("new_game"), visitor.use("seat-1", 999), visitor.use("python:os:system")
    visitor.until("new game")
    offers = words(visitor.control("seat-1")).split(" | ")
    assert offers == ["You", "<b>mine</b>", *(f"Sparring {level}" for level in range(1, 13))]
    assert visitor.control("seat-1")[1]["value"] == 1


def test_a_run_that_is_training_plays_its_latest_checkpoint_and_shows_its_curve(visit, tmp_path, monkeypatch):
    run = shutil.copytree(next(path.parent for path in sorted((DATA / "runs").glob("*/run.json"))), tmp_path / "mine")
    status, made, make = json.loads((run / "run.json").read_text()), [], boards.make_agent
    monkeypatch.setattr(boards, "make_agent", lambda name, *more: made.append(name) or make(name, *more))
    monkeypatch.setattr(curves, "_FRESH_SECONDS", 0.01)
    (run / "checkpoints").rename(run / "later")
    (run / "run.json").write_text(json.dumps(status | {"status": "running", "steps": 0}))
    visitor = visit(run).until("mine has no checkpoint yet")
    assert str(tmp_path) not in visitor.heard
    (run / "later").rename(run / "checkpoints")
    (run / "run.json").write_text(json.dumps(status | {"status": "running", "steps": 1234}))
    visitor.use("start")
    assert "Training" in visitor.until("Checkpoint at step 1,234").until("1,234 steps").text
    assert made[-1].endswith(",checkpoint=latest")
    assert '"class": "line"' in visitor.heard
    (run / "run.json").write_text(json.dumps(status | {"status": "finished"}))
    visitor.use("restart")
    visitor.until(lambda: "Checkpoint" not in visitor.text)
    assert made[-1].endswith("mine")


def test_an_agent_that_thinks_too_long_is_given_up_and_cannot_pile_up(visit, monkeypatch):
    monkeypatch.setattr(limits, "THINKING_SECONDS", 0.2)
    agent, gate = FirstFree(), threading.Event()
    agent.act = lambda *_: gate.wait()
    visitor = visit(agent, env="Gomoku9-v0", color="white")
    for _ in range(limits.STRAGGLERS):
        visitor.until("It gave no answer within 0.2 seconds.").use("restart")
        visitor.until("Thinking")
    visitor.use("restart")
    visitor.until("too busy")
    gate.set()


def test_a_game_stops_at_the_limit_and_a_busy_server_refuses_a_video(visit, monkeypatch):
    monkeypatch.setattr(limits, "ACTIONS", 2)
    monkeypatch.setattr(screen, "_videos", threading.Semaphore(0))
    visitor = visit(FirstFree(), env="Gomoku9-v0")
    visitor.click(40)
    visitor.until("may have 2 moves").say("cell", 41), visitor.use("mp4")
    assert visitor.until("too busy").replay().actions == (40, 0)


@pytest.mark.parametrize(
    ("arguments", "env_args", "message"),
    [
        (["Gomoku9-v0", "astar"], {}, "'astar' plays puzzle"),
        (["Gomoku9-v0", "threat:ms=100000"], {}, "ms must be"),
        (["Gomoku9-v0", object()], {}, "is no agent"),
        (["Puzzle8-v0"], {"sise": 3}, "sise"),
        ([None, "random"], {"size": 9}, "--env-arg changes"),
    ],
)
def test_a_mistake_is_refused_at_the_start(arguments, env_args, message):
    with pytest.raises(InputError, match=message):
        widget(*arguments, **env_args)


def test_a_widget_gives_its_game_and_leaves_the_users_agent_open():
    board = widget("Gomoku9-v0", agent := FirstFree(), size=7, opening=2)
    assert board.replay is None
    Visitor.of_visit(board._visit).until("7 × 7")
    assert np.count_nonzero(board.replay.final.board) == 2
    board.close()
    assert not agent.is_closed
