"""A network plays only under options that it can understand."""

import shutil

import pytest

from griddojo import InputError
from griddojo_agents import dataset, evaluate, export, make_agent, report, train
from griddojo_agents.pretrained import pretrained_path
from helpers import make

CURVES = False
BOARD = {"rows": 4, "cols": 4, "kinds": 4}


def trained(folder, kind="mlp", train_args=(), **env_args):
    settings = {"env_args": BOARD | env_args, "train_args": dict(train_args), "ppo.envs": 2, "curriculum.stages": []}
    network = {"kind": kind, "layers": [8, 8]}
    return train("lianliankan-small-ppo", folder, overrides=settings | {"network": network}, time_limit=0)


@pytest.mark.parametrize("name", ["lianliankan-hard", "lianliankan-small"])
def test_a_network_from_links_is_refused_under_tiles(name, tmp_path):
    with pytest.raises(InputError, match="mask='links'"):
        evaluate("LianliankanSmall-v0", f"pretrained:{name}", env_args={"mask": "tiles"})
    with pytest.raises(InputError, match="mask='links'"):
        export(f"pretrained:{name}", tmp_path / "a.onnx", env_args={"mask": "tiles"})


def test_a_network_from_tiles_plays_under_both(tmp_path):
    run = trained(tmp_path, mask="tiles")
    for mask in ("tiles", "links"):
        observation, info = (env := make("LianliankanSmall", **BOARD, mask=mask)).reset(seed=0)
        assert info["action_mask"][make_agent(run, env).act(observation, info["action_mask"])]


def test_weights_that_do_not_say_need_the_users_word(tmp_path):
    weights, env = shutil.copy(pretrained_path("lianliankan-small"), tmp_path), make("LianliankanSmall", mask="tiles")
    with pytest.raises(InputError, match=r"does not say.*mask=tiles"):
        make_agent(weights, env)
    assert make_agent(f"{weights},mask=tiles", env).game.mask == "tiles"


def test_a_recipe_whose_network_could_not_play_its_task_is_refused(tmp_path):
    with pytest.raises(InputError, match="never learned which tiles link"):
        trained(tmp_path, mask="tiles", train_args={"mask": "links"})


@pytest.mark.slow
def test_a_network_for_any_board_is_exported_for_other_kinds(tmp_path):
    pytest.importorskip("onnxscript")
    file = export("pretrained:lianliankan-small", tmp_path / "a.onnx", env_args=BOARD)
    assert evaluate("LianliankanSmall-v0", file, episodes=5, env_args=BOARD)[0].success_rate > 0.5


def test_planes_that_mean_other_things_are_refused(tmp_path):
    run = trained(tmp_path, shuffles=3)
    with pytest.raises(InputError, match="kinds=4"):
        make_agent(run, make("LianliankanSmall", **BOARD | {"kinds": 5, "shuffles": 1}))


@pytest.mark.parametrize("search", ["sims=0", "sims=8"])
def test_a_network_knows_its_colour_in_renju_or_the_position_is_refused(search):
    def probabilities(observation, start):
        env = make("Gomoku9", rule="renju", opponent=None, observation=observation)
        seen, info = env.reset(options=start)
        return make_agent(f"pretrained:gomoku9,{search}", env).analyse(seen, info["action_mask"])[0].tolist()

    for moves in ([40, 41], [40, 41, 31]):
        assert probabilities("board", {"moves": moves}) == probabilities("planes", {"moves": moves})
    setup = {"board": [[1] + [0] * 8] + [[0] * 9] * 8, "to_play": 1}
    with pytest.raises(InputError, match="colour"):
        probabilities("board", setup)


def test_a_network_that_counts_reshuffles_is_refused_where_the_observation_hides_them(tmp_path):
    run = trained(tmp_path / "run", shuffles=2, observation="board")
    with pytest.raises(InputError, match="reads how many reshuffles are left"):
        make_agent(run, make("LianliankanSmall", **BOARD, shuffles=2, observation="board"))
    assert evaluate("LianliankanSmall-v0", run, episodes=2, env_args=BOARD | {"shuffles": 2})[0].illegal_actions == 0
    assert "2 episodes" in report(run, tmp_path / "report.html", episodes=2).read_text("utf-8")


@pytest.mark.parametrize(("name", "shuffles"), [("lianliankan-hard", 2), ("lianliankan-small", 0)])
def test_a_network_that_misses_nothing_in_the_board_plays_as_it_does_from_the_planes(name, shuffles):
    planes, board = (
        evaluate("LianliankanSmall-v0", f"pretrained:{name},beam=0", episodes=8, env_args=BOARD | changes)[0]
        for changes in ({"shuffles": shuffles}, {"shuffles": shuffles, "observation": "board"})
    )
    assert (planes.mean_return, planes.mean_length) == (board.mean_return, board.mean_length)


def test_a_dataset_that_hides_the_reshuffles_teaches_no_network_that_counts_them(tmp_path, monkeypatch):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    arguments = BOARD | {"shuffles": 2, "observation": "board"}
    dataset("LianliankanSmall-v0", "greedy", name="boards-v0", episodes=2, env_args=arguments)
    settings = {"algorithm": "imitation", "imitation.dataset": "boards-v0", "env_args": arguments, "train_args": {}}
    with pytest.raises(InputError, match="reads how many reshuffles are left"):
        train("lianliankan-small-ppo", tmp_path / "run", overrides=settings)
