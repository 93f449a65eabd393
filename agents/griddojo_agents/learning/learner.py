"""What the training loop asks of an algorithm."""

from typing import Any, NamedTuple, Protocol

from griddojo.core.game import Game
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.optimizer import Optimizer
from griddojo_agents.learning.recipes import Recipe
from griddojo_agents.learning.weights import Description
from griddojo_agents.runtime.workers import Pool

Metrics = dict[str, float]

#: Boards are seeded far from the small seeds that people evaluate with.
VALIDATION_SEED, TRAINING_SEED = 2**60, 2**61
#: For a rollout, a replay buffer or a training step.
MOST_BYTES = 16 * 2**30


class Setup(NamedTuple):
    """A network in training, with all that the phases of a run share."""

    recipe: Recipe
    task: Task  # with the recipe's `train_args`
    game: Game  # observed as planes
    description: Description
    network: Network
    optimizer: Optimizer


class Learner(Protocol):
    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Play a little, and learn from it. Returns the steps played.

        `progress` runs from 0 to 1. The outcome depends on these arguments, the setup and `get_state()` alone,
        which is what lets a resumed run match one that was never stopped.
        """

    def get_state(self) -> dict[str, Any]:
        """Arrays and JSON values, in any nesting of dicts and lists."""

    def set_state(self, state: dict[str, Any]) -> None:
        """`state` comes from a file, so nothing in it may reach a kernel unchecked."""

    def close(self) -> None: ...
