"""Wrappers that pay minus each action's loss, which tells a learner at once what a sparse reward tells it late."""

from typing import Any

import gymnasium as gym
import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.env import GameEnv
from griddojo.core.errors import check_number
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.core.vector import GameVectorEnv
from griddojo_agents.evaluation.review.judge import Judge


class _LossPayer:
    """What the single and the batched wrapper share."""

    env: Any

    def _open(self, env_weight: float, nodes: int | None, analyst: Any) -> None:
        if not isinstance(self.env.unwrapped, GameEnv | GameVectorEnv):
            raise InputError(f"Expected a griddojo env from gym.make or gym.make_vec, not {self.env!r}.")
        self._env_weight = check_number("env_weight", env_weight, 0)
        self.judge = Judge(self.env, nodes=nodes, analyst=analyst, remember=True)
        if self.judge.grader.has_idle_actions and not self._env_weight:
            self.judge.close()
            raise InputError(
                "In this env an action can leave the board as it is and lose nothing, so a learner would be paid most "
                "for never moving. Give an env_weight above 0, or use the default mask."
            )

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        """Reset the env. A seed also makes the judge forget, so that it gives the same rewards again."""
        if seed is not None:
            self.judge.forget()
        return self.env.reset(seed=seed, options=options)

    def action_masks(self) -> Array:
        """The env's masks, as bool."""
        return self.env.unwrapped.action_masks()

    def close(self, **options: Any) -> None:
        """Close the env and the judge."""
        self.judge.close()
        self.env.close(**options)

    def _step(self, actions: Any, boards: int) -> tuple[Any, Array, Array]:
        """The step's result, each board's loss, and whether that is exact.

        A wrapper further in may change or repeat the actions, so they are graded as they reach the game's own env.
        """
        base, losses, exact = self.env.unwrapped, np.zeros(boards), np.ones(boards, np.bool_)
        play, was_watched = base.step, "step" in vars(base)

        def watched(played: Any) -> Any:
            state, result = base.get_state(), play(played)
            loss, is_exact = self._losses(state, np.asarray(played).reshape(boards))
            losses[:], exact[:] = losses + loss, exact & is_exact
            return result

        base.step = watched
        try:
            return self.env.step(actions), losses, exact
        finally:
            base.step = play
            if not was_watched:
                del base.step

    def _losses(self, state: State, actions: Array) -> tuple[Array, Array]:
        """Each board's loss, and whether it is exact. A board that had ended was only being reset."""
        masks, is_running = legal_mask(state), ~(state.terminated | state.truncated)
        is_legal = (masks & (np.arange(masks.shape[1]) == actions[:, None])).any(axis=1)
        losses, exact = np.where(is_running, float(self.judge.grader.max_loss), 0.0), ~is_running
        rows = np.flatnonzero(is_running & is_legal)
        grades = self.judge.grade(state[rows], actions[rows], best=False)
        losses[rows], exact[rows] = grades.loss, grades.exact
        return losses, exact


class LossReward(_LossPayer, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Replaces a single env's reward with `-loss`, plus `env_weight` times the env's own reward.

    Only the agent's actions are graded, never an opponent's replies. An illegal action costs as much as the worst
    move. `info` gains `loss` and `loss_exact`. `nodes` and `analyst` are those of `Judge`.
    """

    def __init__(self, env: Any, *, env_weight: float = 0, nodes: int | None = None, analyst: Any = None) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(f"LossReward wraps an env from gym.make, not {env!r}. A batch takes VectorLossReward.")
        gym.utils.RecordConstructorArgs.__init__(
            self, env_weight=env_weight, nodes=nodes, analyst=analyst, _disable_deepcopy=True
        )
        gym.Wrapper.__init__(self, env)
        self._open(env_weight, nodes, analyst)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play and grade one action."""
        (observation, reward, terminated, truncated, info), losses, are_exact = self._step(action, 1)
        loss, exact = losses.item(), are_exact.item()
        info = {**info, "loss": loss, "loss_exact": exact}
        return observation, self._env_weight * reward - loss + 0.0, terminated, truncated, info


class VectorLossReward(_LossPayer, gym.vector.VectorWrapper):
    """`LossReward` for a batch from `gym.make_vec`, in any autoreset mode.

    A step that only resets a board has a loss of 0. Under "SameStep", an episode's last loss is in `info` itself,
    like its last reward, and not in `final_info`.
    """

    def __init__(self, env: Any, *, env_weight: float = 0, nodes: int | None = None, analyst: Any = None) -> None:
        if not isinstance(env, gym.vector.VectorEnv):
            raise InputError(f"VectorLossReward wraps a batch from gym.make_vec, not {env!r}. See LossReward.")
        gym.vector.VectorWrapper.__init__(self, env)
        self._open(env_weight, nodes, analyst)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Play and grade one action on each board."""
        (observations, rewards, terminated, truncated, info), losses, exact = self._step(actions, self.num_envs)
        info = {**info, "loss": losses, "loss_exact": exact}
        info.update({key: np.ones(self.num_envs, np.bool_) for key in ("_loss", "_loss_exact")})
        return observations, self._env_weight * rewards - losses + 0.0, terminated, truncated, info
