"""What a run asks of its algorithm, and what it gives it. Our own algorithms use this as a user's does."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from griddojo.core.game import Game
from griddojo.core.vector import GameVectorEnv
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.policy import Policy
from griddojo_agents.learning.stored.description import Description
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.runtime.workers import Pool

Metrics = dict[str, float]

#: `episodes/seeds.py` has the map of who deals from which seeds.
VALIDATION_SEED, TRAINING_SEED = 2**60, 2**61
#: For a rollout, a replay buffer or a training step.
MOST_BYTES = 16 * 2**30


class TrainingSetup(NamedTuple):
    """What an algorithm is made from. The run saves and restores the network and the optimiser by itself.

    Attributes:
        recipe: The run's settings, such as `recipe.steps` and `recipe.reward_scale`.
        task: The env's id and arguments, with the recipe's `train_args`.
        game: The rules, with the kind of observation that the network takes.
        description: What the weights files will say about the network.
        network: A `torch.nn.Module` on the recipe's device. `network(observations, masks)` takes arrays or tensors,
            and returns masked logits and values. Validation and the trained agent use it.
        optimizer: A `torch.optim.Optimizer` for the network, as the recipe asks. It also has `set_rate(rate)`.
    """

    recipe: Recipe
    task: Task
    game: Game
    description: Description
    network: Network
    optimizer: Optimizer

    def make_envs(self, num_envs: int, autoreset_mode: str = "NextStep", **env_args: Any) -> GameVectorEnv:
        """A Gymnasium vector env of the training task, whose observations are of the network's kind."""
        task = self.task.changed({"observation": self.game.observation, **env_args})
        return task.make_batch(num_envs, autoreset_mode)

    def policy(self, network: Network | None = None) -> Policy:
        """The network in training, or this copy of it, in the form that agents and searches take."""
        predict = (self.network if network is None else network).predict
        return Policy(predict, self.game, self.description.reward_scale, self.description.discount)


class Algorithm(Protocol):
    """What `algorithm = "python:MODULE:NAME"` names. It is made as `NAME(setup, **algorithm_options)`.

    Only `iterate` is required. These methods are optional:

    - `get_state()` returns all else that a resumed run needs: a dict of tensors, arrays, numbers, text and None, in
      any nesting of dicts and lists. A torch `state_dict()` is such a dict. `set_state(state)` gets it back from a
      file, with tensors on the CPU and lists for tuples.
    - `close()` is called when training stops.
    """

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Mapping[str, Any]]:
        """Play a little, and learn from it. Checkpoints and validation happen between calls.

        Args:
            seed: A 64-bit seed for this call, whose starts no evaluation deals. torch, NumPy and `random` have been
                seeded already. If the outcome depends only on these, on the setup and on the state, a resumed run
                matches an unbroken one.
            progress: The share of the steps that is done, from 0 to 1, for schedules.
            pool: The run's workers. `pool.map(function, jobs)` yields `(index, result)` as the jobs finish.

        Returns:
            The number of steps that were played, at least 1, and numbers to log, by name.
        """
