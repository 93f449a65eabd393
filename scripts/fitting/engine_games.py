"""The Gomoku engine's games against itself, and the targets that its network learns from them."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel
from griddojo.gomoku.rules import BLACK, EMPTY
from griddojo_agents.baselines.gomoku import Limits, SearchEngine, SearchResult
from griddojo_agents.baselines.gomoku.evaluation.scores import SCORE_SCALE
from griddojo_agents.baselines.gomoku.position.board import has, is_forbidden_to, load
from griddojo_agents.baselines.gomoku.position.patterns import FIVE
from griddojo_agents.baselines.gomoku.position.tactics import static_outcome
from griddojo_agents.baselines.gomoku.position.workspace import CELL_MASK, DECISIVE, STRIDE, Workspace, action_of

SIZES = (*[15] * 12, 20, 19, 12, 9)
TABLE_BYTES_PER_NODE = 512  # of a move's search, which leaves room for a whole game
RANDOM_MOVE_CHANCE = 0.08
MAX_STONES = 110
LOPSIDED = 300  # the score of an opening that is seldom worth playing
LATER_SHARE = 0.6  # the λ of TD(λ)

#: A row for each ply. One that `is_sample` had a choice of moves, and no outcome that its threats alone decide.
PLY = np.dtype(
    [("size", "u1"), ("stones", "u1"), ("played", "i2"), ("best", "i2"), ("score", "i2"), ("is_sample", "?")]
)


@kernel
def _look(w: Workspace, board: Array, colour: int, mask: Array) -> tuple[int, bool]:
    """Write the legal moves. Returns the outcome that the threats decide, and whether a four must be blocked."""
    load(w, board, colour)
    for action in range(len(board)):
        cell = action // w.size * STRIDE + action % w.size
        mask[action] = board[action] == EMPTY and not is_forbidden_to(w, w.side, cell)
    return static_outcome(w), has(w, 1 - w.side, FIVE)


class Game:
    """A board on which the next side is to move after these."""

    def __init__(self, size: int, moves: list[int]) -> None:
        self.size, self.board, self.moves = size, np.zeros(size**2, np.int8), list[int]()
        self._mask = np.empty(size**2, bool)
        for move in moves:
            self.play(move)

    @property
    def colour(self) -> int:
        return -BLACK if len(self.moves) % 2 else BLACK

    def play(self, move: int) -> None:
        self.board[move] = self.colour
        self.moves.append(move)

    def look(self, engine: SearchEngine) -> tuple[int | None, bool]:
        """The score if the game is as good as over, and whether the move is forced. It comes before `think`."""
        outcome, is_forced = _look(engine.workspace, self.board, self.colour, self._mask)
        return outcome if outcome or not self._mask.any() else None, is_forced

    def think(self, engine: SearchEngine, nodes: int, seconds: float | None = None) -> SearchResult:
        """Search with what the engine remembers of the game so far."""
        limits = Limits(nodes=nodes, seconds=seconds, memory=TABLE_BYTES_PER_NODE * nodes)
        return engine.think(self.board.reshape(self.size, self.size), self.colour, self._mask, limits)


def random_opening(size: int, rng: np.random.Generator) -> list[int]:
    """Two to eight stones close together, anywhere on the board."""
    span = rng.integers(4, 8)
    top, left = rng.integers(0, size - span + 1, 2)
    cells = rng.choice(span * span, rng.integers(2, 9), replace=False)
    return ((top + cells // span) * size + left + cells % span).tolist()


def play_game(engine: SearchEngine, size: int, nodes: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Now and then a random move is played, since a search meets many positions that follow bad moves."""
    game, w, decided = Game(size, opening := random_opening(size, rng)), engine.workspace, 0
    rows: list[tuple[int, ...]] = [(size, stones, move, -1, 0, False) for stones, move in enumerate(opening)]
    while len(rows) < MAX_STONES and decided < 4:
        outcome, is_forced = game.look(engine)
        if outcome is not None:
            return [*rows, (size, len(rows), -1, -2, outcome, False)]
        result = game.think(engine, nodes)
        move, listed = result.line[0], w["moves"][0, : w["root_count"]]
        if is_sample := len(listed) > 1 and not is_forced and result.depth > 0:
            decided = decided + 1 if abs(result.score) >= DECISIVE else 0
            if rng.random() < RANDOM_MOVE_CHANCE:
                move, decided = action_of(rng.choice(np.sort(listed)[-12:]) & CELL_MASK, size), 0
        rows.append((size, len(rows), move, result.line[0], result.score, is_sample))
        if len(rows) == len(opening) + 1 and abs(result.score) > LOPSIDED and rng.random() < 0.8:
            break
        game.play(move)
    return rows


def play_games(engine: SearchEngine, rule: str, plies: int, nodes: int, rng: np.random.Generator) -> Array:
    """At least this many rows of PLY."""
    rows: list[tuple[int, ...]] = []
    for share, size in enumerate(SIZES, 1):
        while len(rows) < plies * share / len(SIZES):
            engine.new_game(size, rule)
            rows += play_game(engine, size, nodes, rng)
    return np.array(rows, PLY)


@kernel
def write_targets(plies: Array, targets: Array) -> None:
    """Each ply's chance of winning: by its own search, and by the later ones up to the next random move."""
    for row in range(len(plies) - 1, -1, -1):
        ply = plies[row]
        targets[row] = 1 / (1 + np.exp(-ply.score / SCORE_SCALE))
        goes_on = row + 1 < len(plies) and plies[row + 1].stones == ply.stones + 1
        if goes_on and ply.played == ply.best and abs(ply.score) < DECISIVE:
            targets[row] += (LATER_SHARE if ply.is_sample else 1) * (1 - targets[row + 1] - targets[row])
