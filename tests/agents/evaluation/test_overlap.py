import shutil

import pytest

from griddojo_agents import dataset, evaluate, train
from griddojo_agents.evaluation.overlap import UsedStarts
from helpers import DATA

pytestmark = pytest.mark.filterwarnings("error:.*was trained on")

BOARDS = ["1 2 3 / 4 5 6 / 7 0 8", "1 2 3 / 4 5 6 / 0 7 8"]
TINY = {
    "steps": 1,
    "train_args": {},
    "network.layers": [8],
    "curriculum.stages": [],
    "validation.episodes": 1,
    "ppo.envs": 2,
}


def trained(folder, **overrides):
    return train("puzzle8-ppo", folder, overrides=TINY | overrides, time_limit=0)


def cautions(agent, **settings):
    settings["env_args"] = {"max_steps": 1, **settings.get("env_args", {})}
    return evaluate("Puzzle8-v0", agent, **settings)[0].cautions


def test_a_datasets_seeds_are_noticed_also_in_later_runs_and_without_the_record(tmp_path):
    dataset("Puzzle8-v0", "astar", name="a-v0", episodes=6, seed=7)
    run = trained(tmp_path / "run", **{"algorithm": "imitation", "imitation.dataset": "a-v0"})
    later = trained(tmp_path / "later", start_from=str(run))
    (run / "starts.json").unlink()
    for agent in (run, later, later / "checkpoints" / "latest.safetensors"):
        with pytest.warns(
            UserWarning, match=r"trained on 3 of these 10 starts\. For new ones, use --seed 1000000000\."
        ):
            assert "trained on 3" in cautions(agent, episodes=10)[0]
    assert cautions(later, episodes=10, seed=10**9) is cautions(later, episodes=7) is None


def test_levels_and_given_boards_are_noticed(tmp_path):
    stages = [{"boards": BOARDS[:1], "num_levels": "none"}]
    run = trained(tmp_path, train_args={"num_levels": 50}, **{"curriculum.stages": stages})
    with pytest.warns(UserWarning, match="trained on 10 of these levels.*start_level=50"):
        cautions(run, episodes=2, env_args={"num_levels": 100, "start_level": 40})
    with pytest.warns(UserWarning, match="trained on 1 of these boards"):
        cautions(run, boards=BOARDS)
    assert cautions(run, episodes=2, env_args={"num_levels": 100, "start_level": 50}) is None
    assert cautions(run, boards=BOARDS[1:]) is cautions(run, episodes=2) is None


def test_a_stored_record_opens(tmp_path):
    shutil.copy(DATA / "starts.json", tmp_path)
    assert dict(UsedStarts.of_run(tmp_path)) == {
        "seeds": [[0, 100]],
        "levels": [[5, 10]],
        "boards": ["00ff00ff00ff00ff"],
    }
