"""Fit the evaluation of the `lookahead` agent to games of LianliankanHard-v0, by TD(lambda).

    python scripts/fitting/lianliankan.py

It starts from random weights, and replaces those in the package unless --out names another file. A game says little
about any one weight, so the first phase takes more games than `lookahead` has time for. They are played by a linear
policy, which keeps learning to rate links as `lookahead` does. In the second phase `lookahead` plays for itself.
--first-phase names weights to use in place of the first phase's. The deals need not be solvable.
"""

import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer
from torch import nn

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.intrinsics import as_grid, as_int, fill_bytes, scratch
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.core.rng import random_below, seed_words
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dealing import deal_tiles
from griddojo.lianliankan.dynamics import NOTHING, Position, Rules
from griddojo.lianliankan.gravity import remove_pair
from griddojo.lianliankan.rules import EMPTY, joinable, mark_linkable
from griddojo_agents.baselines.lianliankan import evaluation
from griddojo_agents.baselines.lianliankan.evaluation import (
    HIDDEN,
    MOST_ROWS_A_KIND,
    STAGES,
    TABLE_ROWS,
    WIDTH,
    Weights,
    choose_rows,
    log_odds_of_rows,
)
from griddojo_agents.baselines.lianliankan.lookahead import find_safe_link, rate_link
from griddojo_agents.learning.algorithms.interface import TRAINING_SEED
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.networks.kernels.sums import RowSums

ROWS, COLS, KINDS, TWINS = 8, 18, 36, 4
GAME = Lianliankan(rows=ROWS, cols=COLS, kinds=KINDS, border=True, gravity="down", shuffles=0)
BATCH, ROUNDS_A_LINE = 256, 8
KIND_SHARE = 1 / 8  # brings the sum of all kinds near 1

POLICY_RATE, NOISE = 2e-3, 0.03
MOST_LINKS, MOST_FEATURES = KINDS * math.comb(TWINS, 2), 6 + 2 * ROWS * 2 * TWINS
ALL_FEATURES, TILE_SLOTS, KIND_SLOTS, PADDED_COLS = MOST_LINKS * MOST_FEATURES, (KINDS + 1) * TWINS, KINDS + 1, COLS + 2

# Where each of the policy's tables starts.
LINK, REST, VALLEY, OFFSET, ENDS, POLICY_SIZE = np.cumsum([0, 800, 800, 225, 2016, 128]).tolist()


class Phase(NamedTuple):
    """The settings for one part of the fit."""

    rounds: int
    games: int  # in a round
    lessons: int  # `lookahead` makes one choice in so many, and the linear policy learns from it
    stride: int  # the evaluation is fitted to one choice in so many
    lambdas: tuple[float, float]  # for each stride: at first, and after a fifth of the rounds
    learning_rate: float
    seed: int


BY_THE_POLICY = Phase(240, 512, 30, 3, (0.8, 0.4), 4e-3, TRAINING_SEED)
BY_LOOKAHEAD = Phase(40, 256, 1, 1, (0.8, 0.6), 1.2e-3, TRAINING_SEED + 1)


class Samples(NamedTuple):
    """Positions as the evaluation reads them, with their targets."""

    chosen: Array
    ends: Array
    pairs: Array
    targets: Array


class Survey(NamedTuple):
    """What the policy reads off a board."""

    heights: Array  # of the columns, with an empty one on either side
    counts: Array  # of the kinds
    places: Array  # each kind's tiles, as the tiles above << 16 | the tiles below << 8 | the column


class Evaluation(nn.Module):
    """`evaluation.log_odds_of_rows`, with gradients."""

    def __init__(self) -> None:
        super().__init__()
        self.tables = nn.Parameter(0.02 * torch.randn(TABLE_ROWS, WIDTH))
        self.hidden, self.output = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
        self.stages = nn.Parameter(torch.zeros(STAGES, HIDDEN + 1))

    def forward(self, chosen: Array, ends: Array, pairs: Array) -> torch.Tensor:
        rows = chosen[np.arange(chosen.shape[1], dtype=ends.dtype) < ends[:, -1:]]
        kinds = np.arange(ends.size, dtype=np.int32).repeat(np.diff(ends, prepend=0).ravel())
        sums = RowSums(torch.from_numpy(kinds), torch.from_numpy(rows), ends.size)(self.tables)
        total, biases = sums.relu_().reshape(len(ends), -1, WIDTH).sum(1), self.stages[pairs]
        return self.output((self.hidden(total * KIND_SHARE) + biases[:, :-1]).relu())[:, 0] + biases[:, -1]

    def weights(self) -> Weights:
        biases = self.stages + torch.cat([self.hidden.bias, self.output.bias])
        tensors = (self.tables, self.hidden.weight.T.contiguous() * KIND_SHARE, biases, self.output.weight[0])
        return Weights(*(tensor.numpy(force=True) for tensor in tensors))

    def load(self, weights: Weights) -> None:
        tables, hidden, stages, output = map(torch.from_numpy, weights)
        state = {
            "tables": tables,
            "stages": stages,
            "hidden.weight": hidden.T / KIND_SHARE,
            "output.weight": output[None],
        }
        self.load_state_dict(state | {"hidden.bias": torch.zeros(HIDDEN), "output.bias": torch.zeros(1)})


@inline
def _unpacked(place: int) -> tuple[int, int, int]:
    return place >> 16, place >> 8 & 255, place & 255


@inline
def _cell(place: int) -> int:
    return (ROWS - 1 - (place >> 8 & 255)) * COLS + (place & 255)


@subroutine
def _list_links(board: Array, lines: Array, linkable: Array, survey: Survey, links: Array) -> int:
    """Fill in the survey, list the links as pairs of places, and return their number."""
    heights, counts, places = survey
    fill_bytes(heights, 0)
    fill_bytes(counts, 0)
    found = 0
    for col in range(COLS):
        height = 0
        for row in range(ROWS):
            height += board[row, col] != EMPTY
        heights[col + 1] = height
        for below in range(height):
            kind, place = np.uint8(board[ROWS - 1 - below, col]), height - 1 - below << 16 | below << 8 | col
            for twin in range(counts[kind] if linkable[_cell(place)] else 0):
                other = places[kind * TWINS + twin]
                other_row, other_col = row_col(_cell(other), COLS)
                if linkable[_cell(other)] and joinable(lines, ROWS, ROWS - 1 - below, col, other_row, other_col):
                    links[found, 0], links[found, 1] = other, place
                    found += 1
            places[kind * TWINS + counts[kind]] = place
            counts[kind] += 1
    return found


@inline
def _pair_features(first: int, second: int, many: int) -> tuple[int, int]:
    """Two numbers below 800 for where two twins lie."""
    is_lower = first & 0xFF00 <= second & 0xFF00
    above, below, col = _unpacked(first if is_lower else second)
    other_above, other_below, other_col = _unpacked(second if is_lower else first)
    ends = (((many * 4 + min(above, 3)) * 4 + min(other_above, 3)) * 4 + min(below, 3)) * 4 + min(other_below, 3)
    offset = (many * 4 + min(abs(col - other_col), 3)) * 4 + min(other_below - below, 3)
    return ends, 512 + (offset * 3 + min(above, 2)) * 3 + min(other_above, 2)


@subroutine
def _list_features(board: Array, survey: Survey, first: int, second: int, features: Array) -> int:
    """List the policy's weights that apply to a link, and return their number."""
    heights, counts, places = survey
    kind = as_int(board[row_col(_cell(first), COLS)])
    features[0], features[1] = _pair_features(first, second, as_int(counts[kind] > 2))
    count, is_vertical = 2, as_int(first & 255 == second & 255)
    if counts[kind] == TWINS:
        one, other = 0, 0
        for place in places[kind * TWINS : (kind + 1) * TWINS]:
            if place != first and place != second:
                one, other = place, one
        ends, offset = _pair_features(one, other, as_int(0))
        features[2], features[3], count = REST + ends, REST + offset, 4
    for end in range(2 - is_vertical):
        _, level, col = _unpacked(second if end else first)
        height, partners_col = heights[col + 1], (first if end else second) & 255
        left, right = min(max(heights[col] - height, -2), 2), min(max(heights[col + 2] - height, -2), 2)
        features[count] = VALLEY + (height * 5 + min(left, right) + 2) * 5 + max(left, right) + 2
        count += 1
        for below in range(height):
            own, above, falls = as_int(board[ROWS - 1 - below, col]), height - 1 - below, as_int(below > level)
            role = falls * 2 + (counts[own] > 2)
            for twin in range(counts[own] if own != kind else 0):
                twins_above, twins_below, twins_col = _unpacked(places[np.uint64(own * TWINS + twin)])
                offset = (role * 2 + is_vertical) * 4 + min(abs(twins_col - col), 3)
                offset = (offset * 7 + min(max(twins_below - below, -3), 3) + 3) * 3 + min(above, 2)
                near, twins_near = (below, twins_below) if falls else (above, twins_above)
                ends = ((role * 4 + min(near, 3)) * 4 + min(twins_near, 3)) * 2 + (twins_col == partners_col)
                features[np.uint64(count)] = OFFSET + offset * 3 + min(twins_above, 2)
                features[np.uint64(count + 1)] = ENDS + ends
                count += 2 * (twins_col != col or twins_below != below)
    return count


@subroutine
def _choose_link(
    weights: Weights, policy: Array, rules: Rules, position: Position, rng: Array, is_lesson: bool
) -> tuple[int, int]:
    """The cells of the policy's best link. In a lesson it learns from `lookahead`, whose link is then chosen."""
    board = as_grid(position.board[0], ROWS, COLS)
    survey = Survey(scratch(PADDED_COLS, np.int64), scratch(KIND_SLOTS, np.int64), scratch(TILE_SLOTS, np.int64))
    links = as_grid(scratch(ALL_FEATURES, np.int64), MOST_LINKS, 3)  # two places, and the number of features
    features = as_grid(scratch(ALL_FEATURES, np.uint16), MOST_LINKS, MOST_FEATURES)
    scores, ratings = scratch(MOST_LINKS, np.float64), scratch(MOST_LINKS, np.float64)
    count, best = _list_links(board, position.lines[0], position.marks[0], survey, links), 0
    for link in range(count):
        links[link, 2], score = _list_features(board, survey, links[link, 0], links[link, 1], features[link]), 0.0
        for feature in features[link, : links[link, 2]]:
            score += policy[feature]
        scores[link], ratings[link] = score, score + NOISE * random_below(rng, 0, 1024) / 1024
        if is_lesson:
            ratings[link] = rate_link(weights, rules, position, 0, _cell(links[link, 0]), _cell(links[link, 1]))
        if ratings[link] > ratings[best]:
            best = link
    if is_lesson:
        mean = 0.0
        for link in range(count):
            scores[link] -= max(ratings[link] - ratings[best], -1.5)  # now its error
            mean += scores[link] / count
        for link in range(count):
            for feature in features[link, : links[link, 2]]:
                policy[feature] -= POLICY_RATE * (scores[link] - mean)
    return _cell(links[best, 0]), _cell(links[best, 1])


@kernel
def _play(
    weights: Weights,
    policy: Array,
    rules: Rules,
    position: Position,
    rng: Array,
    phase: Phase,
    trace_decay: float,
    samples: Samples,
) -> tuple[int, int]:
    """Play games on deals that need not be solvable. Returns how many samples they gave, and how many were cleared."""
    board, lines, marks = as_grid(position.board[0], ROWS, COLS), position.lines[0], position.marks[0]
    count, cleared = 0, 0
    for _ in range(phase.games):
        deal_tiles(board, lines, rules.kinds, rules.border, rng, 0)
        start, pairs, choices = count, board.size // 2, random_below(rng, 0, phase.stride)
        while pairs:
            first, second = find_safe_link(board, lines)
            if first == NOTHING:
                if not mark_linkable(board, lines, marks):
                    break
                if choices % phase.stride == 0:
                    choose_rows(board, lines, marks, samples.chosen[count], samples.ends[count])
                    odds = log_odds_of_rows(weights, samples.chosen[count], samples.ends[count], pairs)
                    samples.pairs[count], samples.targets[count] = pairs, 1 / (1 + np.exp(-odds))
                    count += 1
                position.tiles[0], choices = 2 * pairs, choices + 1
                is_lesson = random_below(rng, 0, phase.lessons) == 0
                first, second = _choose_link(weights, policy, rules, position, rng, is_lesson)
            remove_pair(board, lines, rules.gravity, first, second)
            pairs -= 1
        later, cleared = 1.0 * (pairs == 0), cleared + (pairs == 0)
        for sample in range(count - 1, start - 1, -1):
            samples.targets[sample], later = later, later + (1 - trace_decay) * (samples.targets[sample] - later)
    return count, cleared


def read_weights(path: Path) -> Weights:
    with np.load(path) as arrays:
        return Weights(*(arrays[name] for name in Weights._fields))


def fit(model: Evaluation, phase: Phase, out: Path) -> None:
    """Play and fit by turns, and write the weights."""
    policy, order, rng = np.zeros(POLICY_SIZE), np.random.default_rng(0), seed_words([phase.seed])
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    room, rules, position = phase.games * math.ceil(GAME.cells / 2 / phase.stride), GAME.rules(), GAME.allocate(1)
    arrays = np.empty((room, KINDS * MOST_ROWS_A_KIND), np.uint16), np.empty((room, KINDS), np.int16)
    samples, started, wins = (
        Samples(*arrays, np.empty(room, np.int64), np.empty(room, np.float32)),
        time.process_time(),
        0,
    )
    for number in range(1, phase.rounds + 1):
        progress = (number - 1) / phase.rounds
        trace_decay = np.interp(progress, (0, 0.2), phase.lambdas)
        count, cleared = _play(model.weights(), policy, rules, position, rng, phase, trace_decay, samples)
        optimizer.param_groups[0]["lr"], wins = scheduled(phase.learning_rate, progress), wins + cleared
        for rows in np.array_split(order.permutation(count), count // BATCH):
            *inputs, targets = (array[rows] for array in samples)
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(*inputs), torch.from_numpy(targets)).backward()
            optimizer.step()
        if number % ROUNDS_A_LINE == 0:
            share, wins, seconds = wins / ROUNDS_A_LINE / phase.games, 0, time.process_time() - started
            print(f"{number * phase.games:,} games, {seconds:.0f} s: {share:.1%} cleared", flush=True)
    np.savez_compressed(out, **{name: array.astype(np.float16) for name, array in model.weights()._asdict().items()})


def main(out: Path = evaluation.WEIGHTS_PATH, first_phase: Path | None = None) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = Evaluation()
    if first_phase is None:
        fit(model, BY_THE_POLICY, first_phase := out)
    model.load(read_weights(first_phase))
    fit(model, BY_LOOKAHEAD, out)


if __name__ == "__main__":
    typer.run(main)
