"""Networks for small boards. Each maps planes `(n, planes, rows, cols)` to logits `(n, actions)` and values `(n,)`."""

import itertools

import torch
from torch import Tensor, nn

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dynamics import FIRST_KIND_PLANE
from griddojo_agents.learning.recipes import NetworkSettings


def build_network(settings: NetworkSettings, game: Game) -> nn.Module:
    if settings.kind == "mlp":
        return Mlp(game.num_planes * game.cells, settings.layers, game.num_actions)
    if settings.kind == "conv" and game.name != "puzzle":
        return Conv(game.num_planes, settings.layers, game.num_actions - game.cells)
    if settings.kind == "pairs" and isinstance(game, Lianliankan):
        return Pairs(game.num_planes, game.kinds, settings.layers)
    raise InputError(f"network.kind = {settings.kind!r} does not suit {game.name}. 'mlp' suits every game.")


def _quiet(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """Start a policy head near zero, so that the first policy is close to uniform."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(0.01)
    return layer


class Mlp(nn.Module):
    def __init__(self, inputs: int, layers: list[int], actions: int) -> None:
        super().__init__()
        pairs = itertools.pairwise([inputs, *layers])
        self.body = nn.Sequential(nn.Flatten(), *(m for a, b in pairs for m in (nn.Linear(a, b), nn.ReLU())))
        self.policy, self.value = _quiet(nn.Linear(layers[-1], actions)), nn.Linear(layers[-1], 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(planes)
        return self.policy(features), self.value(features)[:, 0]


class Conv(nn.Module):
    """Fully convolutional, with one logit a cell. The value, and any further actions, see pooled features."""

    def __init__(self, planes: int, layers: list[int], further_actions: int) -> None:
        super().__init__()
        sizes = enumerate(itertools.pairwise([planes, *layers]))
        self.layers = nn.ModuleList(nn.Conv2d(a, b, 3 if depth else 5, padding="same") for depth, (a, b) in sizes)
        self.policy = _quiet(nn.Conv2d(layers[-1], 1, 1))
        self.pooled = nn.Sequential(nn.Linear(2 * layers[-1], 64), nn.ReLU(), nn.Linear(64, 1 + further_actions))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features = planes.contiguous(memory_format=torch.channels_last)
        for layer in self.layers:
            features = _with_skip(features, layer(features).relu())
        return self._heads(features)

    def _heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        pooled = self.pooled(torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1))
        return torch.cat([self.policy(features).flatten(1), pooled[:, 1:]], dim=1), pooled[:, 0]


class Pairs(Conv):
    """For Lianliankan. It never sees which kind a tile is: kinds only say which cells exchange features."""

    def __init__(self, planes: int, kinds: int, layers: list[int]) -> None:
        super().__init__(planes - kinds + 2 + len(_NEIGHBOURS), layers, 1)
        self._kinds = slice(FIRST_KIND_PLANE, FIRST_KIND_PLANE + kinds)
        self.exchanges = nn.ModuleList(nn.Conv2d(width, width, 1) for width in layers[:-1])

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        kinds = planes[:, self._kinds]
        members = kinds.flatten(2)
        twins = members.transpose(1, 2) @ members - torch.diag_embed(members.sum(1))

        def from_twins(features: Tensor) -> Tensor:
            mixed = twins @ features.flatten(2).transpose(1, 2) / 2
            return mixed.transpose(1, 2).reshape(features.shape)

        padded, (rows, cols) = nn.functional.pad(kinds, (2, 2, 2, 2)), planes.shape[2:]
        matches = [(kinds * padded[..., 2 + r : 2 + r + rows, 2 + c : 2 + c + cols]).sum(1) for r, c in _NEIGHBOURS]
        plain = planes[:, :FIRST_KIND_PLANE]
        inputs = [plain, from_twins(plain), torch.stack(matches, 1), planes[:, self._kinds.stop :]]
        features = torch.cat(inputs, 1).contiguous(memory_format=torch.channels_last)
        for layer, exchange in itertools.zip_longest(self.layers, self.exchanges):
            features = _with_skip(features, layer(features).relu())
            if exchange is not None:
                features = features + exchange(from_twins(features))
        return self._heads(features)


# The offsets at which `Pairs` is told whether a tile has a twin.
_NEIGHBOURS = [(r, c) for r in (-2, -1, 0, 1, 2) for c in (-1, 0, 1) if r or c]


def _with_skip(before: Tensor, after: Tensor) -> Tensor:
    return before + after if before.shape == after.shape else after
