import itertools
import subprocess
import sys

import av
import gymnasium as gym
import numpy as np
import pygame
import pytest
from PIL import Image

from griddojo.lianliankan.pictures import tile_picture
from griddojo.rendering.paint import sprite
from griddojo.rendering.shapes import moved
from griddojo.rendering.themes import THEMES
from helpers import ALL_IDS, ONE_ID_EACH, XWindow, eventually, make, make_vec, tiles

ACCENT = THEMES["light"].accent


def colour_at(env, frame, row, col):
    x, y = env.game.view("light").layout(frame.shape[1::-1]).centre(row, col)
    return tuple(frame[int(y), int(x)])


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_frames_follow_the_game(env_id):
    env = make(env_id, render_mode="rgb_array", render_size=300)
    env.reset(seed=0)
    first = env.render()
    env.step(env.action_masks().argmax())
    assert (first.dtype, max(first.shape), first.shape[2]) == (np.uint8, 300, 3)
    assert not np.array_equal(first, env.render())


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
@pytest.mark.parametrize("size", [(32, 33), (501, 200)])
def test_sizes_and_themes(env_id, size):
    frames = set()
    for theme in THEMES:
        env = make_vec(env_id, 2, render_mode="rgb_array", render_size=size, theme=theme)
        env.reset(seed=0)
        assert [frame.shape for frame in env.render()] == [(size[1], size[0], 3)] * 2
        frames.add(env.render()[0].tobytes())
    assert len(frames) == len(THEMES)


def test_all_tile_pictures_differ_in_shape():
    outlines = [
        pygame.surfarray.array_alpha(sprite((32, 32), moved(tile_picture(kind)[1], 16, 16, 13), (0, 0, 0))) > 127
        for kind in range(1, 101)
    ]
    assert min((a ^ b).sum() for a, b in itertools.combinations(outlines, 2)) >= 30


def test_the_link_is_drawn_through_the_ring_until_the_next_click():
    env = make("Lianliankan", rows=1, cols=4, kinds=2, border=True, render_mode="rgb_array")
    env.reset(options={"board": tiles("1 2 2 1")})
    env.step(0)
    env.step(3)
    assert colour_at(env, env.render(), 0.82, 1.5) == ACCENT
    env.step(1)
    assert colour_at(env, env.render(), 0.82, 1.5) != ACCENT


def test_the_winning_line_and_last_move_are_marked():
    env = make("Gomoku9", opponent=None, render_mode="rgb_array")
    env.reset(options={"moves": "a1a2b1b2c1c2d1d2"})
    frame = env.render()
    assert (colour_at(env, frame, -0.4, 1.5) == ACCENT, colour_at(env, frame, 1, 3.19) == ACCENT) == (
        False,
        True,
    )
    env.step(4)
    assert colour_at(env, env.render(), -0.4, 1.5) == ACCENT


def test_a_picture_is_cut_up_upright(tmp_path):
    picture, exif = Image.new("RGB", (40, 40), "red"), Image.Exif()
    picture.paste("blue", (0, 0, 20, 40))
    exif[0x0112] = 6  # to be shown a quarter turn clockwise: the left half goes to the top
    picture.save(tmp_path / "图片.png", exif=exif)
    env = make("Puzzle8", rows=2, cols=2, image=tmp_path / "图片.png", render_mode="rgb_array")
    env.reset(options={"board": tiles("3 1 / 2 0")})
    frame = env.render()
    assert [colour_at(env, frame, *cell) for cell in ((0, 0), (0, 1), (1, 0))] == [
        (255, 0, 0),
        (0, 0, 255),
        (0, 0, 255),
    ]


@pytest.mark.parametrize(
    ("name", "options", "start", "text"),
    [
        ("Puzzle8", {"rows": 2, "cols": 2}, {"board": tiles("3 1 / 2 0")}, "3 1\n2 ."),
        ("LianliankanSmall", {"rows": 2, "cols": 2, "kinds": 2}, {"board": tiles(". . / 2 2")}, ".  .\n2  2"),
        (
            "Gomoku",
            {"size": 5, "opponent": None},
            {"moves": [0, 6]},
            "   a b c d e\n 1 X . . . .\n 2 . O . . .",
        ),
    ],
)
def test_ansi(name, options, start, text):
    env = make(name, render_mode="ansi", **options)
    env.reset(options=start)
    assert env.render().startswith(text)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_gymnasiums_rendering_wrappers(env_id, tmp_path):
    env = gym.make(env_id, render_mode="rgb_array", render_size=128)
    env = gym.wrappers.AddRenderObservation(gym.wrappers.RecordVideo(env, str(tmp_path / "v"), lambda _: True))
    pixels, info = env.reset(seed=0)
    for _ in range(3):
        pixels, _, _, _, info = env.step(info["action_mask"].argmax())
    env.close()
    assert pixels in env.observation_space
    with av.open(str(sorted((tmp_path / "v").glob("*.mp4"))[-1])) as video:
        assert len(list(video.decode(video=0))) >= 4


def test_the_human_mode_shows_each_ply(monkeypatch):
    from griddojo.rendering.window import Window

    shown = []
    monkeypatch.setattr(Window, "show", lambda self, state: shown.append(np.count_nonzero(state.board)))
    with make("Gomoku9", color="white", render_mode="human") as env:
        env.reset(seed=0)
        env.step(env.action_masks().argmax())
    assert shown == [0, 1, 2, 3]


HUMAN_MODE = """
import sys, gymnasium as gym, pygame, griddojo
env = gym.make(sys.argv[1], render_mode="human", render_size=300)
_, info = env.reset(seed=0)
for line in sys.stdin:
    if line == "close\\n":  # what a window manager sends for the close button
        pygame.event.post(pygame.Event(pygame.WINDOWCLOSE, window=env.unwrapped._window._window))
    if line != "render\\n":
        info = env.step(info["action_mask"].argmax())[4]
    env.render()
    print("done", flush=True)
env.reset()
env.close()
"""


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_a_real_window_shows_the_frames_and_may_be_closed(env_id, display):
    twin = make(env_id, render_mode="rgb_array", render_size=300)
    twin.reset(seed=0)
    twin.step(twin.action_masks().argmax())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HUMAN_MODE, env_id], env=display, text=True, **pipes) as program:

        def order(word):
            print(word, file=program.stdin, flush=True)
            return program.stdout.readline() == "done\n"

        assert order("step")
        window = XWindow(display, program)
        eventually(lambda: order("render") and np.array_equal(window.pixels(), twin.render()), 20)
        assert order("close")
        eventually(lambda: not window.find())
        assert order("step")
    assert program.returncode == 0
