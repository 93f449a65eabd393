"""Training and play under every kind of observation and start."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from griddojo import InputError
from griddojo.core.observations import OBSERVATIONS
from griddojo_agents import dataset, evaluate, make_agent, policy_agent, report, train
from griddojo_agents.agent.registry import names_for
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from helpers import make, tiles

CURVES = False
SHORT = {"steps": 192, "env_args.max_steps": 12, "train_args.max_steps": 5}
IMITATION = {"algorithm": "imitation", "imitation.teacher": "idastar", "imitation.student_share": 0.5, "steps": 40}
ALPHAZERO = {"algorithm": "alphazero", "steps": 40}


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """Two folders of noise: the pictures in `red` have no blue in them, and those in `blue` no red."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for folder, channels in (("red", (1, 1, 0)), ("blue", (0, 1, 1))):
        Path(folder).mkdir()
        for number in range(3):
            Image.fromarray((rng.integers(256, size=(12, 12, 3)) * channels).astype(np.uint8)).save(
                f"{folder}/{number}.png"
            )


@pytest.mark.parametrize("changes", [{}, *(pytest.param(c, marks=pytest.mark.slow) for c in (IMITATION, ALPHAZERO))])
def test_pixels_train_on_the_training_pictures_and_validate_on_the_tasks(changes, pictures, resumed, tiny, monkeypatch):
    seen = {"forward": set(), "predict": set()}
    for method, kept in seen.items():
        original = getattr(Network, method)

        def watched(self, frames, masks, original=original, kept=kept):
            # A frame's colours add up to a number that tells its picture, wherever the tiles are.
            kept.update(map(tuple, np.asarray(frames).sum((1, 2), dtype=np.int64).tolist()))
            return original(self, frames, masks)

        monkeypatch.setattr(Network, method, watched)
    settings = {"env_args.image": "blue", "train_args.image": "red", "train_args.image_pool": 2}
    resumed("puzzle8-pixels", tiny | SHORT | settings | changes | {"imitation.batch": 16, "alphazero.batch": 16})
    assert [red > blue for red, _, blue in seen["forward"]] == [True, True]
    assert any(red < blue for red, _, blue in seen["predict"])


def test_a_network_for_pixels_plays_wherever_it_can_see_them(pictures, tiny):
    run = train("puzzle8-pixels", "run", overrides=tiny, time_limit=0)
    values = []
    for arguments in ({"observation": "pixels", "image": "sunset"}, {}, {"observation": "board"}, {"image": "red"}):
        observation, info = (env := make("Puzzle8", scramble=3, **arguments)).reset(seed=0)
        values.append(make_agent(run, env).analyse(observation, info["action_mask"]).value)
        assert len(make_agent(f"{run},beam=64", env).analyse(observation, info["action_mask"]).line) == 3
    assert values[0] == values[1] == values[2] != values[3]
    with pytest.raises(InputError, match=r"pixel_size=\(84, 84\)"):
        make_agent(run, make("Puzzle8", observation="pixels", pixel_size=60))
    with pytest.raises(InputError, match="trained with observation = 'pixels'"):
        train("puzzle8-ppo", "other", overrides={"start_from": run})
    own = train("puzzle8-pixels", "own", overrides=tiny | {"env_args.image": "red"}, time_limit=0)
    assert read_weights(find_weights(own))[0].drawing is None
    with pytest.raises(InputError, match="Give the env pictures"):
        make_agent(own, make("Puzzle8"))


def tensors(run):
    return b"".join(array.tobytes() for array in read_weights(find_weights(run, "latest"))[1].values())


def test_other_observations_train_our_networks_as_planes_do(tiny, tmp_path):
    settings = [{}, {"observation": "board"}, {"observation": "box", "observation_keys": ("a", "b")}]
    runs = [
        train("puzzle8-ppo", tmp_path / str(n), overrides=tiny | {"env_args": arguments} | SHORT)
        for n, arguments in enumerate(settings)
    ]
    assert len({tensors(run) for run in runs}) == 1


@pytest.mark.parametrize(
    "starts",
    [
        {"train_args.num_levels": np.int64(3), "env_args.start_level": np.int32(7), "env_args.num_levels": 2},
        {"env_args.boards": np.array([[[1, 2, 3], [4, 0, 6], [7, 5, 8]]]), "ppo.gamma": np.float32(0.5)},
        {"env_args.scramble": (np.int8(2), 5), "curriculum.stages": [{"scramble": np.array([1, 2])}]},
    ],
)
def test_fixed_starts_and_numpy_numbers_survive_a_resume(starts, resumed, tiny):
    resumed("puzzle8-ppo", tiny | SHORT | {"curriculum.stages": [], "network.symmetric": np.True_} | starts)


def test_imitation_reads_a_dataset_of_pixels(tiny, tmp_path):
    pytest.importorskip("minari")
    weights = set()
    for observation in ("planes", "pixels"):
        name = f"tests/{observation}-v0"
        dataset("Puzzle8-v0", "idastar", episodes=2, name=name, env_args={"observation": observation, "scramble": 4})
        settings = tiny | SHORT | {"algorithm": "imitation", "imitation.dataset": name, "steps": 16, "train_args": {}}
        weights.add(tensors(train("puzzle8-ppo", tmp_path / observation, overrides=settings)))
    assert len(weights) == 1


def test_relative_paths_still_hold_from_another_folder(pictures, tiny, tmp_path, monkeypatch):
    Path("boards.txt").write_text("1 2 3 / 4 0 6 / 7 5 8\n")
    train("puzzle8-pixels", "teacher", overrides=tiny, time_limit=0)
    settings = {"imitation.teacher": "teacher,temperature=0", "start_from": "teacher,checkpoint=latest"}
    settings |= {"env_args.image": ["red/0.png", "sunset"], "env_args.boards": "boards.txt", "imitation.batch": 16}
    train("puzzle8-pixels", "run", overrides=tiny | SHORT | IMITATION | settings, time_limit=0)
    Path("sunset").mkdir()
    Path("set/data").mkdir(parents=True)
    opponents = {"env_args.opponent": [("teacher", 1), ("random", 1)], "validation.opponents": ["teacher,sims=0"]}
    recipe = load_recipe("gomoku9-ppo", opponents | {"imitation.dataset": "set", "imitation.steps": 1})
    assert recipe.env_args["opponent"] == [[f'{tmp_path / "teacher"},label="teacher"', 1], ["random", 1]]
    assert recipe.validation.opponents == [f'{tmp_path / "teacher"},sims=0,label="teacher,sims=0"']
    assert recipe.imitation.dataset == str(tmp_path / "set")
    assert load_recipe("puzzle8-pixels").env_args["image"] == "sunset"
    monkeypatch.chdir("blue")
    assert load_recipe("../run/recipe.toml").start_from == f"{tmp_path / 'teacher'},checkpoint=latest"
    assert "finished" in report([train(resume="../run")], "a.html", episodes=0).read_text("utf-8")


def eager_to_reshuffle(observations, masks):
    return np.tile(9.0 * (np.arange(masks.shape[1]) == masks.shape[1] - 1), (len(masks), 1)), np.zeros(len(masks))


@pytest.mark.parametrize("search", [{"beam": 1}, {"beam": 8}, {"sims": 32}])
def test_a_search_plans_no_reshuffle_that_the_mask_has_withdrawn(search):
    env = make("Lianliankan", rows=2, cols=4, kinds=2, shuffles=1, observation="board")
    env.reset(seed=0, options={"board": tiles("1 1 2 2 / 2 2 1 1")})
    observation, *_, info = env.step(8)
    agent = policy_agent(eager_to_reshuffle, env, **search)
    assert 8 not in agent.analyse(observation, info["action_mask"]).line
    assert info["action_mask"][agent.act(observation, info["action_mask"])]


@pytest.mark.parametrize("search", [{"beam": 8}, {"sims": 8}])
def test_a_search_keeps_to_any_mask(search):
    env = make("Puzzle8", scramble=1)
    observation, info = env.reset(seed=0)
    agent = policy_agent(eager_to_reshuffle, env, **search)
    agent.act(observation, info["action_mask"])
    for only in np.eye(4, dtype=bool):
        assert agent.act(observation, only) == only.argmax()


CHEAPER = {"threat": "threat:ms=2", "rollout": "rollout:playouts=2"}
SEARCHES = {"puzzle": ("temperature=1", "beam=4", "sims=4"), "gomoku": ("sims=0", "sims=4")}


@pytest.mark.slow
@pytest.mark.parametrize("observation", OBSERVATIONS)
@pytest.mark.parametrize(
    ("game", "env_id", "arguments", "episodes"),
    [
        ("puzzle", "Puzzle15-v0", {"scramble": 8, "max_steps": 12}, 2),
        ("puzzle", "Puzzle24-v0", {"scramble": 8, "max_steps": 12}, 2),
        ("lianliankan", "Lianliankan-v0", {"rows": 4, "cols": 6, "kinds": 6, "shuffles": 1}, 12),
        ("lianliankan", "Lianliankan-v0", {"rows": 4, "cols": 4, "kinds": 4, "mask": "tiles", "gravity": "down"}, 3),
        ("gomoku", "Gomoku9-v0", {"rule": "renju", "opponent": "random"}, 2),
    ],
)
def test_no_agent_plays_an_illegal_move_under_any_observation(game, env_id, arguments, episodes, observation):
    agents = []
    for name in names_for(game):
        if name.startswith("pretrained:puzzle") and not name.endswith(env_id[:-3].lower()):
            continue  # it fits one size of board
        if name.startswith("pretrained:") and arguments.get("mask") == "tiles":
            continue  # it needs the links
        if name == "pretrained:lianliankan-small" and arguments.get("shuffles") and observation == "board":
            continue  # it reads the reshuffles that are left
        searches = SEARCHES.get(game, SEARCHES["puzzle"]) if name.startswith("pretrained:") else ()
        agents += [f"{name},{search}" for search in searches] or [CHEAPER.get(name, name)]
    results = evaluate(env_id, agents, episodes=episodes, env_args=arguments | {"observation": observation})
    assert {result.agent: result.illegal_actions for result in results} == dict.fromkeys(agents, 0)
