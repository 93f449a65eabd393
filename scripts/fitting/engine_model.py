"""The parameters of the Gomoku engine's network, and how they are fitted to games."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from engine_games import write_targets
from engine_gradients import OFFSETS, Tables, add_gradients, new_room, offset_number
from griddojo.core.arrays import Array
from griddojo.gomoku.rules import N_IN_ROW, rule_code
from griddojo_agents.baselines.gomoku.evaluation import network
from griddojo_agents.baselines.gomoku.evaluation.network import FEATURES, HIDDEN, RAY, REACH, STRETCHES, VIEWS, WIDTH
from griddojo_agents.baselines.gomoku.evaluation.scores import SCORE_SCALE
from griddojo_agents.baselines.gomoku.position.patterns import CODES, COMBINATIONS
from griddojo_agents.baselines.gomoku.position.workspace import new_workspace
from griddojo_agents.learning.networks.kernels.sums import RowSums

BATCH, DECAY = 1024, 0.2
_SUM_GAIN = 0.1  # which brings a sum over all candidates to the size of a maximum


class PartTable(nn.Module):
    """Each row is a sum over its parts, plus one of its own. Rare rows thus learn from common ones."""

    def __init__(self, parts: Iterable[list[object]], width: int, spread: float) -> None:
        super().__init__()
        numbers: dict[object, int] = {}
        listed = [[numbers.setdefault(part, len(numbers)) for part in each] for each in parts]
        pairs = torch.tensor([(row, part) for row, each in enumerate(listed) for part in each]).T.contiguous()
        self.sums = RowSums(pairs[0], pairs[1], len(listed))
        self.shared = nn.Parameter(spread * torch.randn(len(numbers), width))
        self.own = nn.Parameter(torch.zeros(len(listed), width))

    def forward(self, shared: Tensor | None = None) -> Tensor:
        return self.sums(0.3 * self.shared) + 0.5 * self.own if shared is None else self.sums(0.3 * shared)


def _code_parts() -> Iterator[list[object]]:
    """A code's four patterns, and their pairs."""
    yield from ([*patterns, *itertools.combinations(patterns, 2)] for patterns in COMBINATIONS)
    yield ["maybe forbidden"] * 4


def _stretch_parts() -> Iterator[list[object]]:
    """A stretch's halves and their lengths, and how many stones each five of its cells hold."""
    for halves in itertools.product(range(32), repeat=2):
        left, right = (f"{half:b}"[1:] for half in halves)
        line = f"{left[::-1]}0{right}"
        fives = [line[start : start + N_IN_ROW].count("1") for start in range(len(line) - N_IN_ROW + 1)]
        yield [left, right, (len(left), len(right)), *fives] if fives else []


class Model(nn.Module):
    """Renju's two views are those of freestyle, plus changes of their own."""

    def __init__(self) -> None:
        super().__init__()
        self.codes = PartTable(_code_parts(), 2 * WIDTH, 0.08)
        self.stretches = PartTable(_stretch_parts(), 2 * FEATURES, 0.1)
        self.factors = nn.Parameter(0.7 * torch.randn(RAY).sign())
        self.mix = nn.Parameter(0.3 * torch.randn(RAY, RAY))
        self.hidden = nn.Parameter(0.06 * torch.randn(2 * FEATURES + 1, HIDDEN))
        self.output = nn.Parameter(0.02 * torch.randn(HIDDEN + 1))
        self.policy = nn.Parameter(0.01 * torch.randn(HIDDEN + 1, FEATURES))
        self.nearness = nn.Parameter(torch.zeros(2, OFFSETS))
        changed = self.codes.shared, self.hidden, self.output
        self.changes = nn.ParameterList(torch.zeros(VIEWS - 1, *each.shape) for each in changed)
        pairs = torch.from_numpy(network.window_table()[1]) * 2 + torch.arange(2)
        self.windows = RowSums(torch.arange(len(pairs)).repeat_interleave(2), pairs.flatten(), len(pairs))

    def forward(self) -> Tables:
        def views(common: Tensor, changes: Iterable[Tensor]) -> Tensor:
            return torch.stack([common, *(common.add(change, alpha=0.3) for change in changes)])

        codes = views(self.codes().view(CODES, 2, WIDTH).transpose(0, 1), map(self._code_changes, self.changes[0]))
        gains = torch.cat([torch.full((FEATURES, 1), _SUM_GAIN), torch.ones(FEATURES + 1, 1)])
        hidden, output = views(self.hidden, self.changes[1]) * gains, views(self.output, self.changes[2])
        windows = self.windows(self.stretches().view(-1, FEATURES))
        mix = nn.functional.pad(self.mix / 2, (0, 0, 0, 1))  # the tables hold its bias
        return Tables(codes, windows, self.factors / 16, mix, hidden, output, self.policy, self.nearness)

    def _code_changes(self, shared: Tensor) -> Tensor:
        return self.codes(shared).view(CODES, 2, WIDTH).transpose(0, 1)

    @torch.no_grad()
    def weights(self) -> network.Weights:
        def whole(values: Tensor, unit: float) -> Array:
            return (values * unit).round().clamp(-(2**15), 2**15 - 1).numpy().astype(np.int16, order="C")

        p, offsets = self(), np.arange(-REACH, REACH + 1)
        return network.Weights(
            whole(p.codes, network.UNIT),
            whole(self.stretches().view(STRETCHES, 2, FEATURES).transpose(0, 1), network.UNIT),
            whole(p.factors, 2**16),
            whole(p.mix[:-1].view(-1, 2, RAY).transpose(1, 2), network.WEIGHT_UNIT),
            whole(p.hidden[:, :-1].transpose(1, 2), network.WEIGHT_UNIT),
            whole(p.hidden[:, -1], network.UNIT),
            whole(p.output, network.OUTPUT_UNIT),
            whole(p.policy[:-1].T, network.WEIGHT_UNIT),
            whole(p.policy[-1], network.POLICY_UNIT),
            whole(p.nearness[:, offset_number(offsets[:, None], offsets)] - p.nearness[:, -1:, None], SCORE_SCALE),
        )


class Samples:
    """Rows of PLY for each rule."""

    def __init__(self, games: Mapping[str, Array]) -> None:
        self.plies = np.concatenate([*games.values()])
        self._rules = np.repeat(np.arange(len(games)), [*map(len, games.values())])
        self._workspaces, self._room = [new_workspace(0, rule_code(rule, N_IN_ROW)) for rule in games], new_room()
        self.targets, self.rows = np.empty(len(self.plies), np.float32), np.flatnonzero(self.plies["is_sample"])
        write_targets(self.plies, self.targets)

    def judge(self, tables: Tables, rows: Array) -> tuple[Array, Tables]:
        """For each row its log-odds of winning and its policy's loss, or NaN; and the sum of their gradients."""
        values = Tables(*(each.detach().contiguous().numpy() for each in tables))
        gradients, results = Tables(*map(np.zeros_like, values)), np.empty((len(rows), 2))
        for number, w in enumerate(self._workspaces):
            chosen = self._rules[rows] == number
            found = np.full((chosen.sum(), 2), np.nan)
            add_gradients(w, self._room, values, gradients, self.plies, self.targets, rows[chosen], found)
            results[chosen] = found
        return results, gradients

    def losses(self, model: Model, rows: Array) -> tuple[float, float]:
        """The mean cross-entropies of the value and of the policy."""
        odds, policy = self.judge(model(), rows)[0].T
        is_judged = ~np.isnan(odds)
        odds, targets = odds[is_judged], self.targets[rows][is_judged]
        return float(np.mean(np.logaddexp(0, odds) - targets * odds)), float(policy[policy > 0].mean())


def fit(model: Model, samples: Samples, rows: Array, epochs: int, rate: float, rng: np.random.Generator) -> None:
    """AdamW, at a rate that rises briefly and then falls in a line."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    own = [model.codes.own, model.stretches.own, *model.changes]
    rest = [each for each in model.parameters() if not any(each is other for other in own)]
    groups = [{"params": own, "weight_decay": DECAY}, {"params": rest, "weight_decay": DECAY / 20}]
    optimizer, batches = torch.optim.AdamW(groups, betas=(0.9, 0.99), eps=1e-3, fused=True), len(rows) // BATCH
    order = itertools.chain.from_iterable(np.array_split(rng.permutation(rows), batches) for _ in range(epochs))
    for number, batch in enumerate(order, 1):
        for group in optimizer.param_groups:
            group["lr"] = rate * min(number / 50, 1 - number / (epochs * batches + 1))
        gradients = samples.judge(tables := model(), batch)[1]
        optimizer.zero_grad()
        torch.autograd.backward(tables, [*map(torch.from_numpy, gradients)])
        optimizer.step()
    torch.set_flush_denormal(False)
