"""The player's rating, on the Elo scale of the sparring levels."""

import math
from collections.abc import Iterable

from griddojo_app.storage.records import RatedGame

#: Each level's rating. The step is the mean one in `scripts/benchmarks/sparring_ladder.py`, and 200 is arbitrary.
RATINGS = {f"sparring:{level}": 200 + 160 * (level - 1) for level in range(1, 13)}
#: The answers to "How well do you play?", each with the level whose rating it starts from.
SKILLS = {"new": "sparring:2", "casual": "sparring:5", "regular": "sparring:8", "club": "sparring:11"}

_FIRST_K, _LEAST_K = 240, 48


def rating_of(games: Iterable[RatedGame]) -> int | None:
    """Elo's update after each game in turn. K starts large after each claim, so that a wrong claim is soon mended."""
    rating, count = None, 0
    for kind, other, score in games:
        if not math.isfinite(other + score):
            continue
        if kind == "claim" or rating is None:
            rating, count = other, 0
        if kind != "claim":
            expected = (1 + math.tanh((rating - other) * math.log(10) / 800)) / 2
            rating, count = rating + max(_LEAST_K, _FIRST_K / (1 + count / 2)) * (score - expected), count + 1
        rating = min(max(rating, 0), 4000)
    return None if rating is None else round(rating)


def suggestion(rating: int) -> str:
    """The level against which the player should win about half of the games."""
    return min(RATINGS, key=lambda name: abs(RATINGS[name] - rating))
