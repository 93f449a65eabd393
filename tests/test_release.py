"""The Python examples in the manual of release 1955cf0 still run. Their copies in tests/data never change."""

import os
import re
import shutil
from pathlib import Path

import pytest

import griddojo
from helpers import DATA, python
from manual import blocks, run_python_examples, write_files

PAGES = sorted((DATA / "release-1").glob("*.md"))

TRIAL = """
import gymnasium as gym, pytest
from gymnasium.utils.env_checker import check_env
from griddojo import InputError, lights_out
from griddojo_agents import evaluate, record

env = gym.make("griddojo/LightsOut-v0", render_mode="ansi").unwrapped
check_env(env)
cross = "0 0 0 0 0 / 0 0 1 0 0 / 0 1 1 1 0 / 0 0 1 0 0 / 0 0 0 0 0"
planes, _ = env.reset(options={"board": env.game.parse_board(cross)})
assert env.render().splitlines() == cross.split(" / ")
assert lights_out.next_state(lights_out.from_observation(planes[None], env), [12]).terminated.all()
assert len(lights_out.symmetries(env.get_state())) == 8

batch = gym.make_vec("griddojo/LightsOut-v0", 50)
batch.reset(seed=0)
for board in batch.get_state().board:
    env.reset(options={"board": board})  # which refuses an unsolvable one

class Centre:
    def act(self, observation, action_mask):
        return 12

with open("boards.txt", "w") as file:
    print("Two boards", cross, "", env.render(), sep="\\n", file=file)
(result,) = evaluate("LightsOut-v0", Centre(), boards="boards.txt", replays="replays")
assert (result.success_rate, result.mean_length) == (0.5, (1 + 50) / 2)
record(replay="replays/1-0-success.json", out="replay.gif", resolution=64)
record("LightsOut-v0", "random", "still.png", resolution=64)

for text, message in (
    ("", "no board"),
    (cross[:-2], "A row is 5 whole numbers"),
    (cross[:-12] + "\\n\\n" + cross, "Line 1: The board from here must have 5 rows"),
    (cross + "\\n" + cross, "the text has 2"),
    (cross.replace("1", "257"), "from 0 to 1"),
    ("1" + cross[1:], "unsolvable"),
):
    with pytest.raises(InputError, match=message):
        evaluate("LightsOut-v0", "random", boards=[text])
"""


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python_examples(page).keys() - {"__builtins__"}


def test_a_game_that_was_added_inside_the_package(tmp_path, monkeypatch):
    guide = DATA / "release-1" / "adding-a-game.md"
    package = shutil.copytree(Path(griddojo.__file__).parent, tmp_path / "envs" / "griddojo")
    write_files(guide, tmp_path)
    ((place, entry),) = re.findall(r"^ (.*\n)\+(.*\n)", blocks(guide, "diff")[0])
    registration = package / "registration.py"
    registration.write_text(registration.read_text("utf-8").replace(place, place + entry), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    python(TRIAL, cwd=tmp_path)
    assert all((tmp_path / name).stat().st_size for name in ("replay.gif", "still.png"))
