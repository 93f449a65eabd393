"""Lets MaskablePPO train one of our networks, so that the saved weights need nothing from SB3."""

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn


class _Latents(nn.Module):
    """Stands where SB3 has its hidden layers. The two "latents" are the logits and the value themselves."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(planes)
        return logits, values[:, None]

    def forward_actor(self, planes: Tensor) -> Tensor:
        return self(planes)[0]

    def forward_critic(self, planes: Tensor) -> Tensor:
        return self(planes)[1]


class NetworkPolicy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, network: nn.Module, **kwargs: Any) -> None:
        vars(self)["_given"] = network  # `_build` runs inside the parent's constructor
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        identity: Any = nn.Identity()
        self.features_extractor = self.pi_features_extractor = self.vf_features_extractor = identity
        self.action_net = self.value_net = identity
        self.mlp_extractor = _Latents(vars(self)["_given"])  # type: ignore[assignment]
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]
