"""Which table a game gets."""

from griddojo.gomoku import Gomoku
from griddojo.lianliankan import Lianliankan
from griddojo.puzzle import Puzzle
from griddojo_app.games.saved import Saved
from griddojo_app.web.boards import Board, Seats
from griddojo_app.web.tables.general import GeneralTable
from griddojo_app.web.tables.gomoku import GomokuTable
from griddojo_app.web.tables.lianliankan import LianliankanTable
from griddojo_app.web.tables.puzzle import PuzzleTable
from griddojo_app.web.tables.table import Table


def open_table(board: Board, seats: Seats, saved: Saved | None = None) -> Table:
    """Our games have flows of their own, except where an agent plays alone."""
    own: dict[type, type[Table]] = {Gomoku: GomokuTable, Puzzle: PuzzleTable, Lianliankan: LianliankanTable}
    return (GeneralTable if seats.get(0) else own.get(type(board.game), GeneralTable))(board, seats, saved)
