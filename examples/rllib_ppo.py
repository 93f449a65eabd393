"""RLlib's PPO with its own action-masking module, on a Ray cluster that stays on this machine's loopback.

python examples/rllib_ppo.py Puzzle8-v0 --steps 250000 \\
    --env-args '{"reward": "shaped", "scramble": [1, 30], "max_steps": 60}'
"""

import logging
from typing import Any

import gymnasium as gym

from griddojo_agents.episodes.seeds import training_seed
from griddojo_agents.runtime.workers.loopback import loopback_cluster
from tally import Tally, main


class TrainingSeeds(gym.Wrapper[Any, Any, Any, Any]):
    """RLlib seeds its envs with small numbers, whose starts `evaluate` tests on."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=None if seed is None else training_seed(int(seed)), options=options)


def make_env(config: dict[str, Any]) -> gym.Env[Any, Any]:
    """RLlib would take three axes for a picture with its channels last, so the planes are flattened."""
    keys = ("observations", "action_mask")
    env: Any = gym.make(f"griddojo:{config['id']}", observation="box", observation_keys=keys, **config["args"])
    space = gym.spaces.Dict({key: gym.spaces.flatten_space(env.observation_space[key]) for key in keys})
    env = gym.wrappers.TransformObservation(env, lambda seen: {key: seen[key].ravel() for key in keys}, space)
    return gym.wrappers.TransformReward(TrainingSeeds(env), lambda reward: 0.1 * float(reward))


def train(env_id: str, steps: int, env_args: dict[str, Any], tally: Tally) -> None:
    # Ray reads its network settings when it is imported, which must be inside `loopback_cluster`.
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune import register_env

    def count(episode: Any, **_: Any) -> None:
        info = episode.get_infos(-1)
        tally.add(info["illegal_action"], [info["is_success"]] if episode.is_done else [])

    register_env("griddojo", make_env)
    layers = {"fcnet_hiddens": [128, 128], "fcnet_activation": "relu"}
    algorithm = (
        PPOConfig()
        .environment("griddojo", env_config={"id": env_id, "args": env_args})
        .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule, model_config=layers))
        .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
        .training(
            train_batch_size_per_learner=min(4096, steps),
            minibatch_size=min(512, steps),
            num_epochs=3,
            lr=2e-3,
            gamma=0.97,
            lambda_=0.7,
            clip_param=0.2,
            entropy_coeff=0.01,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        .callbacks(on_episode_step=count)
        .debugging(seed=0)
        .build_algo()
    )
    while tally.steps < steps:
        algorithm.train()
    algorithm.stop()


if __name__ == "__main__":
    with loopback_cluster([1]) as cluster:
        import ray

        ray.init(cluster.address, logging_level=logging.ERROR)
        try:
            main(train)
        finally:
            ray.shutdown()
