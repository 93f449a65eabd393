"""A position as text, for copying and pasting."""

from griddojo import InputError
from griddojo.core.text import check_size, decode
from griddojo.gomoku import Gomoku
from griddojo.gomoku.positions import format_text, text_entries
from griddojo.gomoku.sgf import sgf_entries
from griddojo.gomoku.sgf_syntax import GAME_START
from griddojo_agents.replays import Replay
from griddojo_agents.replays.records import record_of, replay_from
from griddojo_app.desktop.study.tree import Tree


def position_text(tree: Tree, game: Gomoku) -> str:
    """The moves that lead to the position on the board, as in `h8i9`, after any stones that were set up."""
    start = Replay.of(tree.state_of(tree.root), ()).start
    return format_text(record_of(Replay.of_moves(game, tree.moves, start=start))).strip()


def parse_position(text: str, game: Gomoku) -> tuple[Replay, list[str]]:
    """The game in moves, lists of stones or SGF, and what had to be left out. Only SGF brings its own size and rule."""
    text = decode(check_size(text.encode(errors="replace")), "utf-8").strip()
    is_sgf = GAME_START.match(text)
    entries = list(sgf_entries(text, {}) if is_sgf else text_entries(text + "\n", game.options()))
    if not entries:
        raise InputError("The clipboard holds no position. Copy moves such as h8i9, or a game in SGF.")
    if len(entries) > 1:
        raise InputError(
            f"The clipboard holds {len(entries):,} positions. Copy one, or save them as a file and open that."
        )
    record, omissions = entries[0](), list[str]()
    return replay_from(record, Gomoku(**record.options), omissions.append), omissions
