"""Trains an agent with MaskablePPO, from a recipe to a run folder."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import CSVOutputFormat, Logger, TensorBoardOutputFormat
from torch import nn

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.evaluation import evaluate
from griddojo_agents.learning.agent import NetworkAgent
from griddojo_agents.learning.curriculum import Curriculum
from griddojo_agents.learning.networks import build_network
from griddojo_agents.learning.policy import NetworkPolicy
from griddojo_agents.learning.recipes import Recipe, load_recipe
from griddojo_agents.learning.runs import Run, claim_numbered_folder
from griddojo_agents.learning.vec_env import BatchVecEnv
from griddojo_agents.learning.weights import describe, save_weights
from griddojo_agents.progress import Advance, progress_bar
from griddojo_agents.tasks import Task

# Boards are seeded far from the small seeds that people evaluate with.
_VALIDATION_SEED, _TRAINING_SEED, _SEEDS_PER_RUN = 2**60, 2**61, 2**20


def train(
    recipe: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Path:
    """Train from a recipe's name or path. Returns the run folder, which is also the agent's name.

    `out` must be new or empty, and defaults to a new folder in `runs/`. `overrides` has dotted recipe keys.
    """
    settings = load_recipe(recipe, overrides)
    task = Task.of(settings.env, settings.env_args)
    task.make().close()
    training = task.changed({**settings.train_args, "observation": "planes"})
    with ExitStack() as stack:
        env = stack.enter_context(closing(BatchVecEnv(training.make_batch(settings.ppo.envs, "SameStep"))))
        curriculum = Curriculum(settings.curriculum, training, env.env)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(settings.threads or torch.get_num_threads())
        torch.manual_seed(settings.seed)
        network = build_network(settings.network, env.game)
        model = _make_model(settings, env, network)
        env.seed(_TRAINING_SEED + settings.seed * _SEEDS_PER_RUN)

        folder = claim_numbered_folder(Path("runs", Path(recipe).stem)) if out is None else Path(out).expanduser()
        run = Run.create(folder, settings)
        formats = [
            CSVOutputFormat(str(folder / "metrics.csv")),
            TensorBoardOutputFormat(str(folder / "tensorboard")),
        ]
        model.set_logger(stack.enter_context(closing(Logger(None, formats))))
        update = stack.enter_context(progress_bar(f"Training on {task.id}", settings.steps, show=progress, keep=True))
        coach = _Coach(settings, task, env.game, network, curriculum, run, update)
        try:
            model.learn(settings.steps, coach)
        except KeyboardInterrupt:
            coach.save("interrupted")
            raise
    return folder


def _make_model(recipe: Recipe, env: BatchVecEnv, network: nn.Module) -> MaskablePPO:
    ppo = recipe.ppo
    if ppo.envs * ppo.rollout % ppo.batch == 1:
        raise InputError(
            "ppo.batch leaves one sample over, which cannot be normalised. Use a divisor of envs * rollout."
        )
    return MaskablePPO(
        NetworkPolicy,
        env,
        policy_kwargs={"network": network},
        n_steps=ppo.rollout,
        batch_size=ppo.batch,
        n_epochs=ppo.epochs,
        learning_rate=lambda remaining: ppo.learning_rate * max(remaining, 0.05),
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip,
        ent_coef=ppo.entropy,
        seed=recipe.seed,
        device=_device(recipe.device),
    )


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError):  # a build without CUDA asserts
        raise InputError(f"device = {name!r} is not available here. Use 'auto' or 'cpu'.") from None


class _Coach(BaseCallback):
    """Scales rewards, advances the curriculum, validates, and saves."""

    def __init__(
        self,
        recipe: Recipe,
        task: Task,
        game: Game,
        network: nn.Module,
        curriculum: Curriculum,
        run: Run,
        update: Advance,
    ) -> None:
        super().__init__()
        self._recipe, self._task, self._game, self._network = recipe, task, game, network
        self._curriculum, self._run, self._update = curriculum, run, update
        self._started, self._validations, self._note = time.monotonic(), 0, ""
        self._best: dict[str, Any] | None = None

    def save(self, status: str, *, best: bool = False) -> None:
        description = describe(self._task.id, self._game, self._recipe.network, self.num_timesteps)
        for checkpoint in ("latest", "best") if best else ("latest",):
            save_weights(self._run.weights_path(checkpoint), self._network, description)
        seconds = round(time.monotonic() - self._started, 1)
        self._run.write_status(
            env=self._task.id, status=status, steps=self.num_timesteps, seconds=seconds, best=self._best
        )

    def _on_training_start(self) -> None:
        self.save("running")

    def _on_rollout_start(self) -> None:
        if self.num_timesteps >= self._recipe.steps * (self._validations + 1) / self._recipe.validation.times:
            self._validate("running")

    def _on_step(self) -> bool:
        self.locals["rewards"] *= self._recipe.ppo.reward_scale
        for i in self.locals["dones"].nonzero()[0]:
            self._curriculum.count(self.locals["infos"][i]["is_success"])
        return True

    def _on_rollout_end(self) -> None:
        self._curriculum.review()
        self.logger.record("curriculum/stage", self._curriculum.stage)
        self._update(min(self.num_timesteps, self._recipe.steps - 1), self._note)

    def _on_training_end(self) -> None:
        self._validate("finished")
        self.logger.record("time/total_timesteps", self.num_timesteps)
        self.logger.dump(self.num_timesteps)
        self._update(self._recipe.steps, self._note)

    def _validate(self, status: str) -> None:
        """Play the task itself, with none of the training's easier starts or other rewards."""
        self._validations += 1
        (result,) = evaluate(
            self._task.id,
            NetworkAgent(self._game, 0, self._network),
            episodes=self._recipe.validation.episodes,
            seed=_VALIDATION_SEED,
            env_args=self._task.arguments,
        )
        scores = {"success_rate": result.success_rate, "mean_return": result.mean_return}
        for name, value in {**scores, "mean_length": result.mean_length}.items():
            self.logger.record(f"validation/{name}", value)
        is_best = self._best is None or tuple(scores.values()) >= tuple(self._best[name] for name in scores)
        if is_best:
            self._best = {"steps": self.num_timesteps, **scores}
        self.save(status, best=is_best)
        self._note = f"success {result.success_rate:.0%}, length {result.mean_length:.0f}"
