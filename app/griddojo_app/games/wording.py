"""Moves in a player's language."""

from collections.abc import Sequence

from griddojo.core.game import Game
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.files.records import PASS
from griddojo.lianliankan import Lianliankan
from griddojo.puzzle import Puzzle
from griddojo.puzzle.rules import DOWN, LEFT, RIGHT, UP
from griddojo_app.games.saved import Say

_TILE_WAYS = {UP: "down", DOWN: "up", LEFT: "right", RIGHT: "left"}


def move_text(say: Say, state: State, move: Sequence[int], game: Game | None = None) -> str:
    """A move in this position, or in a game of two sides a line of them. `game` may number the rows otherwise."""
    game = game or state.game
    if isinstance(game, Puzzle):
        tile = state.position.board[0, next_state(state, move).state.position.blank[0]]
        return say(f"puzzle.slides.{_TILE_WAYS[move[0]]}", tile=tile)
    if isinstance(game, Lianliankan):
        return " \N{EN DASH} ".join(f"{cell // game.cols + 1},{cell % game.cols + 1}" for cell in move[-2:])
    return written(say, game, move)


def written(say: Say, game: Game, moves: Sequence[int]) -> str:
    """With commas, since at a panel's size a space is no wider than the gap between two letters."""
    return ", ".join(say("gomoku.pass") if move == PASS else game.format_moves([move]) for move in moves)
