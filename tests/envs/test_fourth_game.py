"""The game in docs/adding-a-game.md works, in a copy of the package that gains only what the page shows."""

import os
import re
import shutil
from pathlib import Path

import griddojo
from helpers import python

GUIDE = (Path(__file__).parents[2] / "docs" / "adding-a-game.md").read_text("utf-8")

TRIAL = """
import gymnasium as gym, pytest
from gymnasium.utils.env_checker import check_env
from griddojo import InputError, lights_out
from griddojo_agents import evaluate, record
from griddojo_agents.learning.symmetry import turns_of
from griddojo_app.desktop import games

env = gym.make("griddojo/LightsOut-v0", render_mode="ansi").unwrapped
check_env(env)
cross = "0 0 0 0 0 / 0 0 1 0 0 / 0 1 1 1 0 / 0 0 1 0 0 / 0 0 0 0 0"
planes, _ = env.reset(options={"board": env.game.parse_board(cross)})
assert env.render().splitlines() == cross.split(" / ")
assert lights_out.next_state(lights_out.from_observation(planes[None], env), [12]).terminated.all()
assert len(turns_of(env.game)) == 8
assert "lights_out" not in games.GAMES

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


def test_the_guides_game_is_played_evaluated_and_recorded(tmp_path, monkeypatch):
    package = shutil.copytree(Path(griddojo.__file__).parent, tmp_path / "envs" / "griddojo")
    for name, source in re.findall(r"^```py\n# (\S+)\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source, "utf-8")
    ((place, entry),) = re.findall(r"^```diff\n (.*\n)\+(.*\n)```", GUIDE, re.MULTILINE)
    registration = package / "registration.py"
    registration.write_text(registration.read_text("utf-8").replace(place, place + entry), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    python(TRIAL, cwd=tmp_path)
    assert all((tmp_path / name).stat().st_size for name in ("replay.gif", "still.png"))
