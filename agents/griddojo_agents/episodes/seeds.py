"""Which seeds a command's `--seed` stands for. Sets of starts never meet, and training never meets evaluation.

| seeds | who deals from them |
| --- | --- |
| below 10**18 | evaluations and tournaments |
| from 2**60 | a run's validation |
| from 2**61 | a run's own episodes |
| from 2**62 | datasets and language models' tasks |
"""

from griddojo.core.errors import check_int

MAX_EPISODES = 10**7  # in one set
MAX_SEED = 10**11 - 1

_STRIDE = 10**9


def first_seed(seed: int) -> int:
    """The first seed of an evaluation's set of starts. Start `k` has this plus `k`.

    Sets lie 10**9 apart. Those of ten-digit seeds, such as times of day, fill the gaps between them.
    """
    gap, place = divmod(check_int("seed", seed, 0, MAX_SEED), _STRIDE)
    return place * _STRIDE + gap * MAX_EPISODES


def training_seed(seed: int) -> int:
    """The first seed of a set of starts to learn from."""
    return 2**62 + first_seed(seed)
