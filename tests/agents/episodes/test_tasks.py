import pytest

from griddojo_agents.episodes.tasks import Task


@pytest.mark.parametrize(
    ("env", "arguments", "title"),
    [
        ("Puzzle8-v0", {}, "Puzzle8-v0"),
        ("Puzzle8-v0", {"rows": 3, "observation": "planes", "max_steps": None}, "Puzzle8-v0"),
        ("Puzzle8-v0", {"cols": 4, "max_steps": 30}, "Puzzle8-v0 (cols=4, max_steps=30)"),
        ("Puzzle8-v0", {"boards": [[[1, 2, 3], [4, 5, 6], [7, 0, 8]]]}, "Puzzle8-v0 (boards=1 given)"),
        ("Gomoku9-v0", {"size": 8, "rule": "freestyle"}, "Gomoku9-v0 (size=8) against threat:1"),
        ("Gomoku9-v0", {"opponent": None}, "Gomoku9-v0"),
        (
            "Gomoku9-v0",
            {"opponent": [("random", 1), ("threat:2,label=two", 3)]},
            "Gomoku9-v0 against random (weight 1) or two (weight 3)",
        ),
    ],
)
def test_a_title_names_what_differs_from_the_id_and_the_opponent(env, arguments, title):
    assert Task.of(env, arguments).title() == title
