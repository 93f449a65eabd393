"""What a recipe leaves out is fitted to its task, and what it says is kept."""

import tomllib
from pathlib import Path

import pytest

from griddojo import InputError
from griddojo.core.catalogue import installed_specs
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.stored.recipes import load_recipe, shipped_recipes
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan

RUNS = Path(__file__).parents[3] / "data" / "runs"


def from_file(tmp_path, text, **overrides):
    (path := tmp_path / "mine.toml").write_text(text)
    return fitted_recipe(path, overrides)


@pytest.mark.parametrize("env", [spec.id for spec in installed_specs() if spec.id.startswith("griddojo/")])
def test_an_id_is_a_whole_recipe_that_is_written_down_whole(env, tmp_path):
    recipe = fitted_recipe(env, {})
    assert (recipe.minutes, recipe.steps, recipe.keep_every) == (5, 0, "auto")
    assert from_file(tmp_path, recipe.as_toml()).as_toml() == recipe.as_toml()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("env", ["Gomoku9-v0", "Puzzle8-v0", "LianliankanSmall-v0"])
def test_every_algorithm_has_defaults_for_every_game(env, algorithm):
    recipe = Plan(fitted_recipe(env, {"algorithm": algorithm})).recipe
    assert (recipe.algorithm, recipe.optimizer) == (algorithm, "muon")


@pytest.mark.parametrize(
    ("env", "env_args"),
    [
        ("Gomoku9-v0", {"size": 3, "n_in_row": 3}),
        ("Gomoku9-v0", {"observation": "pixels"}),
        ("Gomoku15-v0", {"rule": "renju", "observation": "board"}),
        ("Puzzle8-v0", {"rows": 2, "cols": 2}),
        ("Puzzle8-v0", {"observation": "pixels"}),
        ("LianliankanSmall-v0", {"mask": "tiles"}),
        ("LianliankanSmall-v0", {"observation": "pixels"}),
        ("Lianliankan-v0", {"observation": "board"}),
    ],
)
def test_the_default_suits_the_options(env, env_args):
    assert Plan(fitted_recipe(env, {"env_args": env_args})).recipe.env_args == env_args


def test_gomoku_learns_from_self_play_alone_and_plays_its_best_move_with_a_search():
    recipe = fitted_recipe("Gomoku15-v0", {})
    assert (recipe.algorithms, recipe.play.temperature) == (["alphazero"], 0)
    assert 0 < recipe.validation.sims <= recipe.play.sims


@pytest.mark.parametrize(
    ("text", "algorithm"),
    [
        ("", "alphazero"),
        ("[ppo]\nenvs = 8", "ppo"),
        ("[curriculum]\nstages = []", "ppo"),
        ("[train_args]\nopponent = 'threat:2'", "ppo"),
        ("[value_iteration]\nreuse = 1", "value_iteration"),
        ("[imitation]\nteacher = 'threat:2'", "imitation"),
        ("[imitation]\nteacher = 'threat:2'\nsteps = 5", "alphazero"),
    ],
)
def test_a_table_is_never_ignored_for_want_of_its_algorithm(text, algorithm, tmp_path):
    assert from_file(tmp_path, f"env = 'Gomoku9-v0'\nsteps = 100\n{text}").algorithm == algorithm


def test_tables_of_two_algorithms_need_a_choice():
    with pytest.raises(InputError, match="both ppo and alphazero"):
        fitted_recipe("Gomoku9-v0", {"ppo.envs": 8, "alphazero.sims": 8})


def test_what_is_given_stands_and_the_rest_of_its_table_is_filled_in():
    default = fitted_recipe("Gomoku15-v0", {})
    recipe = fitted_recipe("Gomoku15-v0", {"alphazero.sims": 5, "train_args.max_steps": 7, "play.sims": 3})
    assert recipe.alphazero == default.alphazero.model_copy(update={"sims": 5})
    assert recipe.train_args == default.train_args | {"max_steps": 7}
    assert (recipe.play.sims, recipe.validation.sims) == (3, 3)


@pytest.mark.parametrize("env_args", [{"opening": 1}, {"num_levels": 4}, {"boards": [[0, 1]]}])
def test_training_keeps_to_the_starts_that_were_asked_for(env_args):
    assert "opening" not in fitted_recipe("Gomoku9-v0", {"env_args": env_args}).train_args


def test_a_run_is_validated_against_the_opponent_that_was_asked_for():
    assert list(Plan(fitted_recipe("Gomoku9-v0", {"env_args.opponent": "sparring:2"})).validation.tasks) == [
        "sparring:2"
    ]


@pytest.mark.parametrize(
    ("overrides", "kind", "layers"),
    [
        ({"network.kind": "codebook"}, "codebook", [64, 32]),
        ({"network.layers": [32, 32, 32]}, "rays", [32, 32, 32]),
        ({"network.layers": [16]}, "mlp", [16]),
    ],
)
def test_layers_and_kind_go_together(overrides, kind, layers):
    network = fitted_recipe("Gomoku9-v0", overrides).network
    assert (network.kind, network.layers) == (kind, layers)


@pytest.mark.parametrize("path", [*RUNS.glob("*/recipe.toml"), *shipped_recipes().values()], ids=lambda path: path.stem)
def test_stored_and_shipped_recipes_get_no_help(path):
    assert fitted_recipe(path, {}) == load_recipe(path)


def test_another_algorithm_for_a_complete_recipe_gets_its_own_table():
    recipe = fitted_recipe("gomoku9-ppo", {"algorithm": "alphazero"})
    assert (recipe.network.kind, recipe.alphazero.lag) == ("lines", 1)


def test_minutes_replace_steps_and_a_warm_start_keeps_its_share():
    recipe = fitted_recipe("gomoku15-alphazero", {"minutes": 2})
    assert (recipe.steps, recipe.imitation.steps) == (0, pytest.approx(440 / 500))
    assert "steps" not in tomllib.loads(recipe.as_toml())
    recipe = fitted_recipe("gomoku15-alphazero", {"steps": 1000, "imitation.steps": 0.25})
    assert (recipe.steps, recipe.imitation.steps) == (750, 250)


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("Gomoku10-v0", {}, "Did you mean 'Gomoku"),
        ("Gomoku9", {}, "Did you mean 'Gomoku9-v0'"),
        ("Gomoku9-v0", {"minutes": 0}, "minutes must be a number"),
        ("Gomoku9-v0", {"minutes": float("nan")}, "minutes must be a number"),
        ("Gomoku9-v0", {"minutes": 1, "steps": 5}, "either minutes or steps"),
        ("Gomoku9-v0", {"steps": 0}, "either steps or minutes"),
        ("Gomoku9-v0", {"keep_every": "often"}, "keep_every is 'often'"),
        ("Gomoku9-v0", {"imitation.steps": 1.5}, "imitation.steps is 1.5"),
        ("Gomoku9-v0", {"env_args.size": 99}, "size must be"),
        ("Gomoku9-v0", {"network": 3}, "network is 3"),
    ],
)
def test_a_mistake_is_named(source, overrides, message):
    with pytest.raises(InputError, match=message):
        fitted_recipe(source, overrides)
