"""The table of networks and algorithms, which repeats a little of what only torch's modules hold."""

import pkgutil

import pytest

from griddojo.core.compiler.vectors import LANES
from griddojo_agents.learning import kinds
from griddojo_agents.learning.stored.recipes import Recipe


def test_widths_are_checked_against_the_kernels_vectors():
    assert kinds._VECTOR == LANES


@pytest.mark.parametrize("kind", kinds.ALGORITHMS.values(), ids=kinds.ALGORITHMS)
def test_an_algorithm_exists_and_reads_tables_that_a_recipe_has(kind):
    assert callable(pkgutil.resolve_name(f"griddojo_agents.learning.algorithms.{kind.factory}"))
    assert set(kind.tables) <= Recipe.model_fields.keys()
