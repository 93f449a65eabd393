import subprocess
import sys
import threading

import numpy as np

from griddojo.gomoku import Gomoku
from griddojo.rendering.themes import THEMES
from griddojo_app.desktop.gomoku_match import GomokuMatch
from griddojo_app.desktop.gomoku_window import BAR_HEIGHT
from helpers import XWindow, eventually

BLACK, WHITE = 1, -1


class Gated:
    """Takes the last free cell, but only when it is let through."""

    def __init__(self):
        self.asked, self.gate = threading.Semaphore(0), threading.Semaphore(0)

    def act(self, observation, action_mask):
        self.asked.release()
        self.gate.acquire()
        return np.flatnonzero(action_mask)[-1]


def stones_of(match):
    return {int(cell): int(match.state.board.flat[cell]) for cell in np.flatnonzero(match.state.board)}


def answered(match, agent):
    agent.gate.release()
    eventually(match.poll)


def test_clicks_count_only_on_a_free_cell_on_ones_own_turn():
    match = GomokuMatch(Gomoku(size=9), agent := Gated(), BLACK)
    for cell in (None, 0, 1):
        match.play(cell)
    assert (stones_of(match), match.is_thinking, match.poll()) == ({0: BLACK}, True, False)
    answered(match, agent)
    match.play(80)
    assert stones_of(match) == {0: BLACK, 80: WHITE}
    for cell in (1, 2, 3):
        match.play(cell)
        answered(match, agent)
    match.play(4)
    match.play(5)
    assert (match.is_over, match.is_thinking, len(stones_of(match))) == (True, False, 9)
    match.undo()
    assert (match.is_over, len(stones_of(match))) == (False, 8)


def test_a_move_that_was_being_thought_about_never_lands_after_undo():
    match = GomokuMatch(Gomoku(size=9), agent := Gated(), BLACK)
    match.play(0)
    agent.asked.acquire()
    match.undo()
    match.play(80)
    agent.gate.release()
    agent.asked.acquire()
    assert not match.poll()
    answered(match, agent)
    assert stones_of(match) == {80: BLACK, 79: WHITE}


def test_as_white_the_agent_opens_and_its_fault_is_shown():
    match = GomokuMatch(Gomoku(size=9), agent := Gated(), WHITE)
    answered(match, agent)
    assert (stones_of(match), match.can_undo) == ({80: BLACK}, False)
    agent.act = lambda observation, action_mask: 80
    match.play(0)
    eventually(match.poll)
    assert (match.is_over, "illegal" in match.fault) == (True, True)


SLOW_AGENT = """
import pathlib, time
class Agent:
    def __init__(self, env, seed): ...
    def act(self, observation, mask):
        while pathlib.Path("wait").exists():
            time.sleep(0.02)
        return mask.nonzero()[0][-1]
"""


def test_a_whole_game_with_the_mouse_in_a_real_window(display, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_AGENT)
    command = [sys.executable, "-m", "griddojo_app", "play", "gomoku", "--size=9", "--opponent=python:slow:Agent"]
    with subprocess.Popen(command, cwd=tmp_path, env=display) as program:
        try:
            window = XWindow(display, program)
            height, width, _ = window.pixels().shape
            layout = Gomoku(size=9).view("light").layout((width, height - BAR_HEIGHT))

            def point(row, col):
                x, y = layout.centre(row, col)
                return round(x), round(y) + BAR_HEIGHT

            def colour(row, col):
                return window.pixels()[point(row, col)[::-1]]

            def stone(row, col):
                blue = colour(row + 0.25, col + 0.25)[2]
                return BLACK if blue < 45 else WHITE if blue > 180 else 0

            eventually(lambda: colour(0.3, 0.3).any())
            for col in range(4):
                window.click(*point(0.2, col - 0.2))
                eventually(lambda col=col: (stone(0, col), stone(8, 8 - col)) == (BLACK, WHITE))
            window.click(*point(0, 4))
            eventually(lambda: tuple(colour(0, 1.5)) == THEMES["light"].accent)

            window.click(width - 170, 34)  # New game
            eventually(lambda: stone(0, 0) == 0)
            (tmp_path / "wait").touch()
            window.click(*point(4, 4))
            eventually(lambda: stone(4, 4) == BLACK)
            window.key("u")  # the window still answers while its opponent thinks
            eventually(lambda: stone(4, 4) == 0)
            window.key("Escape")
            assert program.wait(30) == 0
        finally:
            program.kill()
