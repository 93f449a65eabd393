"""Fit the Gomoku engine's weights to its own games.

    python scripts/fitting/gomoku.py start weights0.npz
    python scripts/fitting/gomoku.py play weights0.npz games1.npz --minutes 5
    python scripts/fitting/gomoku.py fit weights1.npz games1.npz

Then play with the new weights, and fit again. The evaluation learns a blend of each position's searched
score and its game's result. The move ordering learns which move the search chose.
"""

import itertools
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel
from griddojo.gomoku.rules import BLACK, EMPTY
from griddojo_agents.baselines.gomoku import Limits, SearchEngine, SearchResult
from griddojo_agents.baselines.gomoku.evaluation.network import (
    NEAR,
    OUTPUT_SHIFT,
    SCORE_SCALE,
    Weights,
    write_weights,
)
from griddojo_agents.baselines.gomoku.position.board import has
from griddojo_agents.baselines.gomoku.position.patterns import (
    CLOSED_2,
    CODE_MASK,
    CODES,
    COMBINATIONS,
    FIVE,
    PATTERNS,
)
from griddojo_agents.baselines.gomoku.position.tactics import static_outcome
from griddojo_agents.baselines.gomoku.position.workspace import (
    CELL_MASK,
    DECISIVE,
    FEATURE_WIDTH,
    HIDDEN,
    STRIDE,
    Workspace,
)

SIZE, RULE = 15, "freestyle"
TABLE_BYTES_PER_NODE = 512  # of a move's search, which leaves room for a whole game
FEATURE_SCALE = 256
RESULT_SHARE = 0.25
RANDOM_MOVE_CHANCE = 0.08
MAX_STONES = 110

app = typer.Typer(add_completion=False, help=__doc__)


class Games(NamedTuple):
    """One row a position, in which nothing is forced."""

    infos: Array  # uint16 (n, 2, cells): the mover's, then the other side's
    offered: Array  # bool (n, cells): the moves that the search would list
    recent: Array  # int16 (n, 2): the mover's last move and the other side's
    move: Array  # int16 (n,)
    score: Array  # int16 (n,)
    result: Array  # float32 (n,): 1 if the mover went on to win, 0.5 for a draw, NaN if a random move followed


@app.command()
def start(out: Path) -> None:
    """Write rough weights to play the first games with: each pattern has a worth, and the mover's count more."""
    worth = np.array([0, 0, 0, 0, 1, 4, 5, 6, 6, 16, 20, 20, 60, 100])[np.array(COMBINATIONS)]
    cells = np.append(worth.sum(axis=1) + np.minimum(worth[:, 2], worth[:, 3]) * 2, 0)
    features, bias, output = (
        np.zeros((CODES, FEATURE_WIDTH), np.int16),
        np.zeros(HIDDEN, np.int32),
        np.zeros(HIDDEN, np.int32),
    )
    features[:, 0], features[:, HIDDEN] = 3 * cells, -2 * cells
    bias[:2], output[:2] = 8000, (512, -512)
    priors = np.column_stack([22 * cells, 14 * cells]).astype(np.int16)
    write_weights(out, Weights(features, bias, output, priors, np.zeros((2, 2 * NEAR + 1, 2 * NEAR + 1), np.int16)))


@kernel
def _status(w: Workspace) -> tuple[int, bool]:
    return static_outcome(w), has(w, 1 - w.side, FIVE)


def random_opening(rng: np.random.Generator) -> list[int]:
    """Three to eight stones close together, anywhere on the board."""
    span = rng.integers(4, 8)
    top, left = rng.integers(0, SIZE - span + 1, 2)
    cells = rng.choice(span * span, rng.integers(3, 9), replace=False)
    return ((top + cells // span) * SIZE + left + cells % span).tolist()


def think(engine: SearchEngine, board: Array, colour: int, nodes: int) -> SearchResult:
    """Search a flat board, with what the engine remembers of the game so far."""
    limits = Limits(nodes=nodes, memory=TABLE_BYTES_PER_NODE * nodes)
    return engine.think(board.reshape(SIZE, SIZE), colour, board == EMPTY, limits)


def _play_game(engine: SearchEngine, nodes: int, rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """Now and then a random move is played, since the search meets many positions that follow bad moves."""
    engine.new_game(SIZE, RULE)
    w, board, moves = engine.workspace, np.zeros(SIZE * SIZE, np.int8), random_opening(rng)
    board[moves[::2]], board[moves[1::2]] = BLACK, -BLACK
    rows, winner, last_random, decided = [], 0, 0, 0
    while len(moves) < MAX_STONES and decided < 4:
        colour = -BLACK if len(moves) % 2 else BLACK
        result = think(engine, board, colour, nodes)
        outcome, is_forced = _status(w)
        if outcome:
            winner = colour * np.sign(outcome)
            break
        cells = np.sort(w["moves"][0, : w["root_count"]])[::-1] & CELL_MASK
        move, listed = result.line[0], cells // STRIDE * SIZE + cells % STRIDE
        if not is_forced:
            infos = w["info"][[w["side"], 1 - w["side"]]].reshape(2, -1, STRIDE)[:, :SIZE, :SIZE].reshape(2, -1)
            offered = np.bincount(listed, minlength=SIZE * SIZE) > 0
            if len(listed) > 1:
                rows.append((len(moves), infos, offered, moves[-2:], move, result.score))
                decided = decided + 1 if abs(result.score) >= DECISIVE else 0
                winner = colour * np.sign(result.score) if decided else 0
            if rng.random() < RANDOM_MOVE_CHANCE:
                move, last_random, decided = rng.choice(listed[:12]), len(moves) + 1, 0
        board[move] = colour
        moves.append(move)
    return [(*row, (1 + winner * (-1) ** ply) / 2 if ply >= last_random else np.nan) for ply, *row in rows]


@app.command()
def play(weights: Path, out: Path, minutes: float = 5, nodes: int = 3000, seed: int = 0) -> None:
    """Play the engine against itself, and store the positions."""
    engine, rng = SearchEngine(weights=weights), np.random.default_rng(seed)
    rows: list[tuple[Any, ...]] = []
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        rows += _play_game(engine, nodes, rng)
    dtypes = (np.uint16, np.bool_, np.int16, np.int16, np.int16, np.float32)
    games = Games(*(np.array(column, dtype) for column, dtype in zip(zip(*rows, strict=True), dtypes, strict=True)))
    np.savez_compressed(out, **games._asdict())
    print(f"{len(rows):,} positions")


class CodeTable(nn.Module):
    """A row for each code, as a sum over its patterns and pairs of patterns plus a part of its own.

    Rare codes thus learn from common ones. A cell with no stone in reach adds nothing, on any size of board.
    """

    def __init__(self, width: int, spread: float) -> None:
        super().__init__()
        parts = torch.zeros(CODES, PATTERNS + PATTERNS**2)
        for code, patterns in enumerate(COMBINATIONS):
            if patterns[-1] >= CLOSED_2:
                for part in (
                    *patterns,
                    *(PATTERNS * (1 + a) + b for a, b in itertools.combinations(patterns, 2)),
                ):
                    parts[code, part] += 0.25
        self.parts = parts
        self.shared = nn.Parameter(spread * torch.randn(parts.shape[1], width))
        self.own = nn.Parameter(torch.zeros(CODES, width))

    def forward(self) -> Tensor:
        return self.parts @ self.shared + self.own * self.parts.any(dim=1, keepdim=True)


class Model(nn.Module):
    """The engine's network in floating point."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.priors = CodeTable(FEATURE_WIDTH, 0.02), CodeTable(2, 0)
        self.bias = nn.Parameter(torch.full((HIDDEN,), 0.5))
        self.output = nn.Parameter(0.3 * torch.tensor([1.0, -1.0]).repeat(HIDDEN // 2))
        self.nearness = nn.Parameter(torch.zeros(2, (NEAR + 1) ** 2 + 1))
        rows, cols = np.divmod(np.arange(SIZE * SIZE), SIZE)
        self.offsets = torch.from_numpy(_offset_class(rows[:, None] - rows, cols[:, None] - cols))

    def losses(self, games: Games) -> tuple[Tensor, Tensor]:
        codes = torch.from_numpy((games.infos & CODE_MASK).astype(np.int64))
        counts = torch.zeros(len(codes), 2, CODES).scatter_add_(2, codes, torch.ones(codes.shape))
        features = self.features()
        hidden = counts[:, 0] @ features[:, :HIDDEN] + counts[:, 1] @ features[:, HIDDEN:]
        searched = torch.sigmoid(torch.from_numpy(games.score) / SCORE_SCALE)
        result = torch.from_numpy(games.result)
        target = torch.where(result.isnan(), searched, searched.lerp(result, RESULT_SHARE))
        value_loss = functional.binary_cross_entropy_with_logits((hidden + self.bias).relu() @ self.output, target)

        rows, cells = torch.from_numpy(games.offered).nonzero(as_tuple=True)
        priors, recent = self.priors(), torch.from_numpy(games.recent).long()
        logits = sum(
            priors[:, side].gather(0, codes[rows, side, cells])
            + self.nearness[side].gather(0, self.offsets[recent[rows, side], cells])
            for side in range(2)
        )
        dense = torch.full(games.offered.shape, -1e4).index_put((rows, cells), torch.as_tensor(logits))
        move_losses = functional.cross_entropy(dense, torch.from_numpy(games.move).long(), reduction="none")
        return value_loss, move_losses[torch.from_numpy(games.score) > -DECISIVE].mean()

    @torch.no_grad()
    def weights(self) -> Weights:
        def whole(values: Tensor, scale: float, dtype: type) -> Array:
            return (values * scale).round().numpy().astype(dtype)

        offsets = np.arange(-NEAR, NEAR + 1)
        nearness = self.nearness[:, _offset_class(offsets[:, None], offsets)] - self.nearness[:, -1:, None]
        return Weights(
            whole(self.features(), FEATURE_SCALE, np.int16),
            whole(self.bias, FEATURE_SCALE, np.int32),
            whole(self.output, SCORE_SCALE * 2**OUTPUT_SHIFT / FEATURE_SCALE, np.int32),
            whole(self.priors(), SCORE_SCALE, np.int16),
            whole(nearness, SCORE_SCALE, np.int16),
        )


def _offset_class(rows: Array, cols: Array) -> Array:
    """Offsets that are the same up to symmetry share a number. The last is for all that are far away."""
    near, far = np.minimum(abs(rows), abs(cols)), np.maximum(abs(rows), abs(cols))
    return np.where(far <= NEAR, near * (NEAR + 1) + far, (NEAR + 1) ** 2)


@app.command()
def fit(out: Path, games: list[Path], epochs: int = 6, decay: float = 2e-4) -> None:
    """Fit weights to stored positions. The last 3% are held out, and their losses are printed."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    files = [np.load(path) for path in games]
    data = Games(*(np.concatenate([file[name] for file in files]) for name in Games._fields))
    model, rng, held = Model(), np.random.default_rng(0), len(data.move) * 97 // 100
    optimiser, batches = torch.optim.Adam(model.parameters()), held // 512
    if not batches:
        raise typer.BadParameter(f"{len(data.move)} positions are too few. Play for longer.")
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, total_steps=epochs * batches, pct_start=0.1)
    for _ in range(epochs):
        for rows in np.array_split(rng.permutation(held), batches):
            value_loss, move_loss = model.losses(Games(*(column[rows] for column in data)))
            penalty = decay * (model.features.own.square().sum() + 0.1 * model.priors.own.square().sum())
            optimiser.zero_grad()
            (value_loss + move_loss + penalty).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            value_loss, move_loss = model.losses(Games(*(column[held:] for column in data)))
        print(f"value loss {value_loss:.4f}, move loss {move_loss:.4f}", flush=True)
    write_weights(out, model.weights())


if __name__ == "__main__":
    app()
