import sys

import gymnasium as gym
import pytest

from griddojo import InputError
from griddojo.core import catalogue
from griddojo_agents import evaluate

PUZZLE = {"entry_point": "griddojo.puzzle:PuzzleEnv", "vector_entry_point": "griddojo.puzzle:PuzzleVectorEnv"}


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Puts a package with one entry point on the path."""
    monkeypatch.syspath_prepend(tmp_path)
    ids, modules = set(gym.registry), []

    def offer_one(name, source):
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[griddojo.games]\n{name} = {name}\n")
        (tmp_path / f"{name}.py").write_text(f"import gymnasium as gym\n{source}")
        modules.append(name)
        catalogue._namespaces.cache_clear()

    yield offer_one
    for added in gym.registry.keys() - ids:
        del gym.registry[added]
    for name in modules:
        sys.modules.pop(name, None)
    catalogue._namespaces.cache_clear()


def test_our_ids_win_and_two_other_packages_must_be_told_apart(offer):
    for name in ("aaa", "zzz"):
        offer(name, f"for game in ('Puzzle8', 'Mine'): gym.register(f'{name}/{{game}}-v0', **{PUZZLE})")
    assert catalogue.find_spec("Puzzle8-v0").id == "griddojo/Puzzle8-v0"
    assert catalogue.find_spec("zzz/Mine-v0").id == "zzz/Mine-v0"
    with pytest.raises(InputError, match="aaa/Mine-v0, zzz/Mine-v0"):
        catalogue.find_spec("Mine-v0")


def test_a_broken_package_takes_no_other_game_away(offer):
    offer("broken", "1 / 0")
    with pytest.warns(RuntimeWarning, match="broken cannot be loaded: ZeroDivisionError"):
        assert catalogue.find_spec("Gomoku9-v0").kwargs["size"] == 9


def test_an_id_that_the_program_has_registered_needs_no_entry_point(offer):
    gym.register("here/Tiny-v0", **PUZZLE, kwargs={"rows": 2, "cols": 2, "scramble": 1})
    assert evaluate("here/Tiny-v0", "astar", episodes=3)[0].mean_length == 1


def test_other_environments_and_games_are_refused_by_name():
    with pytest.raises(InputError, match="CartPole-v1 is not a griddojo game"):
        evaluate("CartPole-v1", "random")
    with pytest.raises(InputError, match=r"Unknown game 'chess'.*install that package"):
        catalogue.find_game_type("chess")
