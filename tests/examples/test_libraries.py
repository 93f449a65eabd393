"""Each other library trains on all three games with no illegal move. `make test-libraries` installs them."""

import importlib.util
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from helpers import ONE_ID_EACH, ROOT, make_vec
from manual import blocks

EXAMPLES = {"sb3_ppo": "sb3_contrib", "torchrl_ppo": "torchrl", "tianshou_dqn": "tianshou", "rllib_ppo": "ormsgpack"}


@pytest.mark.slow
@pytest.mark.parametrize(("example", "needs"), EXAMPLES.items())
def test_a_masked_learner_makes_no_illegal_move(example, needs, tmp_path):
    if not importlib.util.find_spec(needs):
        pytest.skip("`make test-libraries` installs this library and runs this test")
    names = [env_id.removeprefix("griddojo/") for env_id in ONE_ID_EACH]
    options = ["--steps", "2048", "--env-args", '{"max_steps": 5, "illegal_action": "raise"}']
    command = [sys.executable, ROOT / "examples" / f"{example}.py", *names, *options]
    variables = {**os.environ, "HOME": str(tmp_path)}  # RLlib makes a folder there
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, env=variables, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    results = re.findall(r"^(\S+): ([\d,]+) steps, (\d+) illegal, .* last (\d+) episodes", done.stdout, re.MULTILINE)
    assert [name for name, *_ in results] == names
    for _, steps, illegal, episodes in results:
        assert int(steps.replace(",", "")) >= 2048
        assert int(illegal) == 0
        assert int(episodes) >= 200


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_torchrl_makes_an_env_from_its_id_and_samples_legal_actions(env_id):
    envs, torch = pytest.importorskip("torchrl.envs"), pytest.importorskip("torch")
    options = {"observation": "box", "observation_keys": ("observation", "action_mask"), "illegal_action": "raise"}
    env = envs.GymEnv(env_id, categorical_action_encoding=True, max_steps=9, **options)
    env = env.append_transform(envs.DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"], in_keys_inv=[]))
    rollout = env.append_transform(envs.ActionMask()).rollout(30, break_when_any_done=False)
    assert rollout["action_mask"][torch.arange(30), rollout["action"]].all()
    assert rollout["next", "done"].sum() >= 3


@pytest.mark.slow
def test_torchrl_sees_the_batchs_own_transitions():
    envs = pytest.importorskip("torchrl.envs")
    options = {"observation": "box", "observation_keys": ("observation", "mask"), "scramble": 1, "max_steps": 3}
    theirs = envs.GymWrapper(
        make_vec("Puzzle8", 6, autoreset_mode="Disabled", **options), categorical_action_encoding=True
    )
    rollout, ours = theirs.rollout(8, break_when_any_done=False), make_vec("Puzzle8", 6, **options)
    assert 0 < rollout["next", "terminated"].sum() < rollout["next", "done"].sum()
    for step in rollout.unbind(1):
        ours.reset(options={"board": step["observation"].argmax(1).numpy()})
        seen, rewards, terminated, _, _ = ours.step(step["action"].numpy())
        assert all(np.array_equal(seen[key], step["next", key]) for key in seen)
        assert np.array_equal([rewards, terminated], [step["next", key].ravel() for key in ("reward", "terminated")])


def test_the_lines_in_the_manual_are_those_that_are_tested():
    files = [*(ROOT / "examples").glob("*.py"), ROOT / "tests" / "examples" / "test_libraries.py"]
    tested = {line.strip() for path in files for line in path.read_text("utf-8").splitlines()}
    shown = {line.strip() for block in blocks(ROOT / "docs" / "libraries.md", "py") for line in block.splitlines()}
    assert shown
    assert not shown - tested
