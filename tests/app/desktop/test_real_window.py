"""`griddojo play` itself, under Xvfb. A twin in this process, with the same seed, says where things are."""

import json
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from desk import COMPILING_SECONDS
from griddojo.files.folders import cache_folder
from griddojo.rendering.themes import THEMES
from griddojo_agents import solve_lianliankan, solve_puzzle
from griddojo_agents.replays.replay import parse_json
from griddojo_app.cli import main
from griddojo_app.storage.records import Records
from helpers import XWindow, eventually, python

SLOW_AGENT = """
import pathlib, time
class Agent:
    def __init__(self, env, seed): ...
    def act(self, observation, mask):
        while pathlib.Path("wait").exists():
            time.sleep(0.02)
        return mask.nonzero()[0][-1]
"""
COMPILING_AGENT = """
import pathlib, time
from griddojo import InputError
from griddojo.core.compiler.progress import compilation
class Agent:
    def __init__(self, env, seed):
        with compilation.step():
            while not (verdict := list(pathlib.Path().glob("*.verdict"))):
                time.sleep(0.02)
        if verdict[0].stem == "bad":
            raise InputError("It is a mistake.")
    def act(self, observation, mask): ...
"""


class Played(XWindow):
    def __init__(self, display, program, records):
        super().__init__(display, program)
        self.program, self.records = program, records

    def shows(self, title):
        def shown():
            return self.xdotool("getwindowname", self.id).split("\N{EN DASH}")[0].strip()

        eventually(lambda: shown() == title, COMPILING_SECONDS)

    def score(self, board):
        (entry,) = eventually(lambda: self.records.leaderboard(board), COMPILING_SECONDS)
        return entry


@pytest.fixture
def play(display, tmp_path):
    """Starts the command with the tests' kernels, but a data folder of its own."""
    (home := tmp_path / "home").mkdir()
    cache_folder().mkdir(parents=True, exist_ok=True)
    (home / "cache").symlink_to(cache_folder())
    environment = {**display, "GRIDDOJO_HOME": str(home), "SDL_AUDIODRIVER": "dummy"}

    @contextmanager
    def start(*arguments):
        command = [sys.executable, "-m", "griddojo_app", "play", "--seed=0", "--language=en", *arguments]
        with subprocess.Popen(command, cwd=tmp_path, env=environment) as program:
            try:
                yield Played(display, program, Records(home / "data", pytest.fail))
            finally:
                program.kill()

    return start


def test_lianliankan_from_the_menu_to_a_signed_score(play, desk):
    def press(name):
        window.click(*desk.widget(name).rect.center)
        desk.press(name)

    with play() as window:
        for name in ("new.lianliankan", "mode.levels", "start"):
            press(name)
        window.shows("Lianliankan")
        start = desk.widget("resume").rect.center
        desk.press("resume")
        cells = [cell for pair in solve_lianliankan(desk.flow.state.board[0], border=True).moves for cell in pair]
        desk.click(*cells)
        for point in (start, *map(desk.point, cells)):
            window.click(*point)
        assert window.score("lianliankan/levels").score.moves == 0
        press("name")
        window.key("a"), window.key("n"), window.key("n"), window.key("Return")
        eventually(lambda: window.score("lianliankan/levels").name == "ann")
        press("menu"), press("quit")
        assert window.program.wait(60) == 0


def test_the_puzzle_in_a_resized_window_with_mouse_and_arrows(play, open_desk):
    desk = open_desk(size=(901, 750))
    desk.start("puzzle", size=3)
    desk.key("space")
    moves = solve_puzzle(desk.flow.state.board[0]).moves
    with play("puzzle", "--size=3") as window:
        window.shows("Sliding puzzle")
        window.xdotool("windowmove", window.id, 0, 0, "windowsize", "--sync", window.id, 901, 750)
        corner = desk.widget("settings").rect.center
        eventually(lambda: (window.pixels()[corner[::-1]] == desk.pixels()[corner[::-1]]).all())
        window.key("space")
        for number, move in enumerate(moves):
            desk.flow.move(move)
            if number % 2:
                window.key(("Down", "Up", "Right", "Left")[move])
            else:
                window.click(*desk.point(desk.flow.state.position.blank[0]))
        assert window.score("puzzle/3x3").score.moves == len(moves)


def test_gomoku_to_a_win_and_then_closed_while_the_agent_thinks(play, desk, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_AGENT)
    desk.start("gomoku", size=9, white=None)

    def stone(cell):
        x, y = desk.point(cell)
        blue = window.pixels()[y + 16, x + 16, 2]
        return 1 if blue < 45 else -1 if blue > 180 else 0

    with play("--size=9", "--opponent=python:slow:Agent") as window:
        window.shows("Gomoku")
        for cell in range(4):
            window.click(*desk.point(cell))
            eventually(lambda cell=cell: (stone(cell), stone(80 - cell)) == (1, -1))
        window.click(*desk.point(4))
        x, y = desk.point(1)[0], desk.point(2)[1]
        eventually(lambda: (window.pixels()[y + 20, x : desk.point(2)[0]] == THEMES["light"].accent).all(1).any())
        assert window.score("gomoku/other").score.moves == 5

        window.click(*desk.widget("restart").rect.center)
        corner = desk.point(0)[::-1]
        eventually(lambda: (window.pixels()[corner] == desk.pixels()[corner]).all())
        (tmp_path / "wait").touch()
        window.click(*desk.point(40))
        eventually(lambda: stone(40) == 1)
        window.key("u")  # the window still answers while its opponent thinks
        eventually(lambda: stone(40) == 0)
        window.click(*desk.point(41))
        eventually(lambda: stone(41) == 1)
        window.program.terminate()
        assert window.program.wait(60) == 0
        assert '"actions": [41]' in window.records.saved_games()["gomoku"]


@pytest.mark.parametrize("verdict", ["good", "bad"])
def test_the_window_opens_while_the_commands_game_is_compiled(play, tmp_path, capfd, verdict):
    (tmp_path / "compiling.py").write_text(COMPILING_AGENT)
    with play("--size=9", "--opponent=python:compiling:Agent") as window:
        window.shows("Getting ready")
        (tmp_path / f"{verdict}.verdict").touch()
        if verdict == "good":
            window.shows("Gomoku")
        else:
            assert (window.program.wait(COMPILING_SECONDS), "It is a mistake." in capfd.readouterr().err) == (2, True)


def together(window, desk):
    """A function that presses buttons in both windows, each time once the real one has caught up."""

    def press(*names):
        for name in names:
            window.shows(desk.app.foremost.title)
            window.click(*desk.widget(name).rect.center)
            desk.press(name)
        window.shows(desk.app.foremost.title)

    return press


def test_a_first_game_its_review_a_second_try_and_the_history(play, desk):
    with play() as window:
        press = together(window, desk)
        press("new.gomoku", "skill.casual", "size.9", "start")
        window.click(*desk.point(40))
        desk.click(40)
        desk.until(lambda: desk.flow.ply == 2, 0.3)
        eventually(lambda: "gomoku" in window.records.saved_games(), COMPILING_SECONDS)
        press("resign")
        eventually(lambda: [game.score for game in window.records.rated_games()] == [0, 0])
        press("review", "first", "play_on", "menu", "menu", "menu", "history", "replay")
        assert [entry.result for entry in window.records.history()] == ["lost"]


def test_a_study_with_a_typed_comment_the_clipboard_and_the_editor(play, desk):
    def studies():
        texts = (window.records.stored_text(entry.id) for entry in window.records.history())
        return [parse_json(text, {}) for text in texts]

    with play() as window:
        press = together(window, desk)
        press("study")
        for cell in (180, 181):
            window.click(*desk.point(cell))
            desk.click(cell)
        press("comment")
        window.xdotool("windowfocus", window.id, "type", "a <b>&amp;")
        press("ok")
        eventually(lambda: [dict(study.comments) for study in studies()] == [{2: "a <b>&amp;"}])
        window.key("ctrl+c"), window.key("ctrl+v")
        eventually(lambda: [study.moves for study in studies()] == [(180, 181)] * 2)
        press("edit")
        window.click(*desk.point(0))
        press("done")
        eventually(lambda: np.count_nonzero(studies()[0].start.get("board", [])) == 3)


def test_f11_fills_the_screen_and_is_remembered(play, tmp_path):
    with play() as window:
        window.shows("griddojo")
        size = window.pixels().shape
        window.key("F11")
        settings = tmp_path / "home" / "data" / "settings.json"
        eventually(lambda: settings.exists() and json.loads(settings.read_text())["full_screen"])
        window.key("F11")
        eventually(lambda: not json.loads(settings.read_text())["full_screen"])
        assert (window.program.poll(), window.pixels().shape) == (None, size)


def test_the_menu_needs_neither_torch_nor_numba_and_the_games_no_torch(tmp_path):
    code = f"""
import pathlib, sys
import griddojo_app.cli, griddojo_app.desktop.launch as launch
app = launch.App(pathlib.Path({str(tmp_path)!r}), launch.Routes)
print("numba" in sys.modules)
launch.Window(app).turn([])
launch.screens_of(app)
print("torch" in sys.modules)
"""
    assert python(code).stdout.split() == ["False", "False"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no display"),
        ("puzzle --size 6", "from 3 to 5"),
        ("puzzle --opponent random", "--opponent does not go with puzzle"),
        ("puzzle --picture missing.png", "Cannot use missing.png"),
        ("--mode timed", "Choose from: basic, casual, levels"),
        ("--opponent treat:1", "Did you mean 'threat:1'"),
        ("gomoku --size 4", "from 5 to 25"),
        ("gomoku --color red", "Choose from: black, white"),
        ("gomoku --clock fast", "as in 5+3"),
        ("gomoku --clock 0+3", "from 1 to 600"),
        ("puzzle --scramble 0", "scramble must be"),
        ("puzzle --swap2", "--swap2 does not go with puzzle"),
        ("--replay missing.json", "Cannot read missing.json"),
        ("--theme pink", "Choose from: light, dark, jade"),
    ],
)
def test_bad_input_exits_2_before_any_window(arguments, message, capsys):
    with pytest.raises(SystemExit) as ending:
        main(["play", *arguments.split()])
    assert (ending.value.code, message in capsys.readouterr().err) == (2, True)
