"""Each algorithm learns a small task in seconds."""

import pytest

from griddojo import InputError
from griddojo_agents import dataset, evaluate, record, train

TWO_BY_THREE = {"env_args": {"rows": 2, "observation": "board"}, "episodes": 200}


def test_ppo_learns_and_the_run_is_an_agent(small_run, tmp_path):
    agents = ["random", small_run, f"{small_run},checkpoint=latest,temperature=0"]
    agents.append(small_run / "checkpoints" / "best.safetensors")
    arguments = {"scramble": 8, "max_steps": 20, "observation": "board"}
    random, best, latest, file = evaluate("Puzzle8-v0", agents, episodes=200, env_args=arguments)
    assert random.success_rate < 0.3
    assert min(best.success_rate, latest.success_rate) > 0.85
    assert file.mean_length == best.mean_length
    assert record("Puzzle8-v0", small_run, tmp_path / "a.gif", resolution=64, env_args=arguments).stat().st_size


@pytest.mark.slow
def test_ppo_learns_gomoku_in_both_colours(tmp_path):
    overrides = {
        "env_args.size": 6,
        "steps": 32_000,
        "network.layers": [16],
        "ppo.entropy": 0.02,
        "ppo.envs": 64,
        "ppo.batch": 128,
        "ppo.learning_rate": 5e-3,
        "curriculum.stages": [],
        "train_args.opponent": "random",
        "pool.share": 0,
        "validation.times": 1,
        "validation.episodes": 8,
    }
    run = train("gomoku9-ppo", tmp_path / "run", overrides=overrides)
    for colour in ("black", "white"):
        arguments = {"size": 6, "color": colour, "opponent": "random"}
        random, trained = evaluate("Gomoku9-v0", ["random", run], episodes=200, env_args=arguments)
        assert random.success_rate < 0.6 < 0.85 < trained.success_rate


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.slow
def test_imitation_learns_the_solvers_moves(symmetric, tmp_path):
    overrides = {
        "env_args": {"rows": 3, "cols": 3, "scramble": 8},
        "steps": 12_000,
        "threads": 1,
        "network": {"layers": [64, 64], "symmetric": symmetric},
        "imitation": {"teacher": "idastar", "student_share": 0.3, "batch": 128, "learning_rate": 1e-2},
        "validation": {"times": 1, "episodes": 8},
    }
    run = train("puzzle15-imitation", tmp_path / "run", overrides=overrides)
    best, trained = evaluate("Puzzle8-v0", ["idastar", run], episodes=200, env_args={"scramble": 8})
    assert trained.success_rate > 0.97
    assert trained.mean_length < 1.3 * best.mean_length


@pytest.mark.parametrize("observation", ["planes", "board"])
@pytest.mark.slow
def test_imitation_learns_from_a_dataset(observation, tmp_path, monkeypatch):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    dataset(
        "Puzzle8-v0", "idastar", episodes=200, name="tests/best-v0", env_args={"rows": 2, "observation": observation}
    )
    overrides = {
        "env_args.rows": 2,
        "algorithm": "imitation",
        "steps": 10_000,
        "train_args": {},
        "network.layers": [64, 64],
        "imitation": {"dataset": "tests/best-v0", "batch": 128, "learning_rate": 1e-2},
        "validation": {"times": 1, "episodes": 8},
    }
    run = train("puzzle8-ppo", tmp_path / "run", overrides=overrides)
    assert evaluate("Puzzle8-v0", run, seed=1000, **TWO_BY_THREE)[0].success_rate > 0.9
    with pytest.raises(InputError, match="Give the recipe that env"):
        train("puzzle8-ppo", tmp_path / "other", overrides=overrides | {"env_args.rows": 3})


@pytest.mark.slow
def test_alphazero_learns_from_self_play_alone(tmp_path):
    overrides = {
        "env_args.size": 6,
        "steps": 3000,
        "train_args": {},
        "network.layers": [16, 16],
        "alphazero": {"episodes": 12, "jobs": 1, "sims": 16, "batch": 64, "reuse": 6, "learning_rate": 5e-3},
        "validation": {"times": 1, "episodes": 8},
    }
    before = train("gomoku9-alphazero", tmp_path / "before", overrides=overrides, time_limit=0)
    after = train("gomoku9-alphazero", tmp_path / "after", overrides=overrides)
    agents, arguments = [f"{run},sims=0" for run in (before, after)], {"size": 6, "opponent": "random"}
    untrained, trained = evaluate("Gomoku9-v0", agents, episodes=200, env_args=arguments)
    assert untrained.score < 0.8 < 0.9 < trained.score
