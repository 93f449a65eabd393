"""Small things that many tests need."""

import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import ImageGrab

import griddojo
from griddojo.registration import GAMES

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"

ALL_IDS = griddojo.ENV_IDS
_SMALLEST = {"lianliankan": "LianliankanSmall-v0", "gomoku": "Gomoku9-v0"}  # where that is not a game's first id
ONE_ID_EACH = tuple(f"griddojo/{_SMALLEST.get(game, next(iter(ids)))}" for game, ids in GAMES.items())


def make(name, **options):
    """Through `gym.make`, but unwrapped, so that our own methods are at hand."""
    return gym.make(name if "/" in name else f"griddojo/{name}-v0", **options).unwrapped


def make_vec(name, num_envs, **options):
    return gym.make_vec(name if "/" in name else f"griddojo/{name}-v0", num_envs, **options)


def stones(sketch):
    """A Gomoku board from rows of X (Black), O and dots."""
    rows = sketch.split() if isinstance(sketch, str) else sketch
    return np.array([[{"X": 1, "O": -1, ".": 0}[c] for c in row] for row in rows], np.int8)


def tiles(sketch):
    """A board from text such as "1 2 / 2 1"."""
    return np.array([[0 if t == "." else int(t) for t in row.split()] for row in sketch.split("/")], np.int8)


def pick(rng, masks):
    """A random offered action for one mask, or for each of a batch."""
    return np.argmax(rng.random(np.shape(masks)) * masks, axis=-1)


def python(code, **options):
    """Run code in a new interpreter, which must succeed."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class XWindow:
    """Somebody else's window, driven as a person would."""

    def __init__(self, display, program):
        self.display, self.pid = display, program.pid
        eventually(lambda: self.find() or program.poll() is not None, 240)
        (self.id,) = self.find()

    def find(self):
        return self.xdotool("search", "--all", "--onlyvisible", "--pid", self.pid).split()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.display, capture_output=True, text=True).stdout

    def click(self, x, y):
        self.xdotool("mousemove", "--window", self.id, round(x), round(y), "click", 1)

    def key(self, name):
        self.xdotool("windowfocus", self.id, "key", name)

    def pixels(self):
        box = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", self.id).split())
        x, y, width, height = (int(box[key]) for key in ("X", "Y", "WIDTH", "HEIGHT"))
        shot = ImageGrab.grab((x, y, x + width, y + height), xdisplay=self.display["DISPLAY"])
        return np.asarray(shot.convert("RGB"))
