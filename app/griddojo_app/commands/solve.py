"""`griddojo solve`."""

import functools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int
from griddojo.files.text import in_file, parse_file
from griddojo_app.options import AsJson, Empty, Goal, NInRow, RowsFrom, Seed, TimeLimit, Trust
from griddojo_app.output import print_json, print_notice, print_text, results_only

if TYPE_CHECKING:
    from griddojo_agents.replays import Replay

app = typer.Typer(help="Solve given boards.", no_args_is_help=True)


class _Finished(NamedTuple):
    """The result for a game that is over, which takes no search."""

    status: str = "over"
    nodes: int = 0
    seconds: float = 0


class _Printer:
    """Prints each result, and reports each damaged board or game of a file, so that the others are still solved."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._results, self._faults = as_json, 0, 0

    def result(self, result: Any, facts: dict[str, Any], summary: str, number: int | None = None) -> None:
        """A JSON object has the key `number` where that is not its own place in the output."""
        self._results += 1
        if self._as_json:
            place = {} if number in (None, self._results) else {"number": number}
            effort = {"nodes": result.nodes, "seconds": round(result.seconds, 6)}
            print_json({"status": result.status, **facts, **effort, **place})
        else:
            cost = f" ({result.nodes:,} nodes, {result.seconds:.3f} s)" if result.nodes else ""
            first, newline, rest = summary.partition("\n")
            print_text(f"{f'{number}: ' if number else ''}{first}{cost}{newline}{rest}")

    def fault(self, error: InputError) -> None:
        print_notice(f"Error: {error}")
        self._faults += 1

    @contextmanager
    def faults_of(self, place: object) -> Iterator[None]:
        """Report an error in the block as one of this place in a file. Without a place it ends the command."""
        try:
            with in_file(place) if place else nullcontext():
                yield
        except InputError as error:
            if not place:
                raise
            self.fault(error)

    def finish(self) -> None:
        """Exit as for bad input, if there was any."""
        if self._faults:
            raise typer.Exit(2)


@app.command()
def puzzle(
    board: Annotated[
        list[str] | None,
        typer.Argument(help="Tiles row by row, as in '1 2 3 / 4 5 6 / 0 7 8', or a scramble, as in 'R2 D L U'."),
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A board a line, or grids with empty lines between.")] = None,
    agent: Annotated[str, typer.Option(help="Any puzzle agent. Beyond 4x4, try quick.")] = "idastar",
    size: Annotated[str | None, typer.Option(metavar="RxC", help="For an oblong board, or a scramble.")] = None,
    goal: Goal = None,
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Print the blank's moves (U, D, L, R) that solve a sliding puzzle."""
    from griddojo.puzzle.notation import GOALS, board_readers, format_moves, parse_size, why_unsolvable
    from griddojo_agents.baselines.puzzle.given_boards import solve_boards
    from griddojo_agents.runtime.trust import trusting

    read = functools.partial(board_readers, size=parse_size(size) if size else None, goal=goal)
    if bool(board) == bool(file):
        raise InputError("Give either a board, such as '1 2 3 / 4 5 6 / 0 7 8', or --file FILE.")
    goal, readers = parse_file(file, read) if file else read(_joined(board))
    is_turned, printer, boards = goal == "blank-first", _Printer(as_json), {}
    for number, (_, reader) in enumerate(readers, 1):
        with printer.faults_of(file and (f"{file}, board {number}" if len(readers) > 1 else file)):
            boards[number] = reader()
    solutions = solve_boards(boards.values(), agent, time_limit=time_limit, seed=seed)
    for number, tiles in boards.items():
        with results_only(as_json), trusting(trust):
            solution = next(solutions)
        moves, is_solved = format_moves(move ^ is_turned for move in solution.moves), solution.status == "solved"
        facts = {"moves": moves, "length": len(moves) if is_solved else None, "optimal": solution.optimal}
        if is_solved:
            summary = f"{len(moves)} moves, {'optimal' if solution.optimal else 'not proved optimal'}: {moves}"
        else:
            is_unsolvable, other_goal = solution.status == "unsolvable", GOALS[not is_turned]
            summary = facts["reason"] = why_unsolvable(tiles, other_goal) if is_unsolvable else solution.reason
        printer.result(solution, facts, summary, number if file or len(boards) > 1 else None)
    printer.finish()


def _joined(arguments: list[str] | None) -> str:
    """Arguments that were each put in quotes are lines. Others are the words of one line, which the shell split."""
    words = arguments or []
    return ("\n" if all(len(word.split()) > 1 for word in words) else " ").join(words)


@app.command()
def lianliankan(
    file: Annotated[Path, typer.Option(help="One row a line, a token a cell, and . for an empty one.")],
    empty: Empty = None,
    border: Annotated[bool, typer.Option("--border", help="Paths may use a ring around the board.")] = False,
    gravity: Annotated[str, typer.Option(help="none, down, up, left, right, split-vertical, ...")] = "none",
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print an order of pairs that clears a board, or prove that there is none."""
    from griddojo.lianliankan import read_board
    from griddojo_agents import solve_lianliankan

    board = read_board(file, empty=empty)
    found = solve_lianliankan(board, border=border, gravity=gravity, time_limit=time_limit, seed=seed)
    cols = board.shape[1]
    pairs = (" - ".join(f"{cell // cols + 1},{cell % cols + 1}" for cell in pair) for pair in found.moves)
    summaries = {
        "solved": "\n  ".join([f"Cleared by {len(found.moves)} pairs, each as row,column from 1:", *pairs]),
        "unsolvable": "No order clears this board without a reshuffle.",
        "unknown": "The search ran out before it could tell. Give a longer --time-limit.",
    }
    _Printer(as_json).result(found, {"moves": found.moves}, summaries[found.status])


@app.command()
def gomoku(
    position: Annotated[
        list[str] | None,
        typer.Argument(
            help="The moves so far, as in h8i9; or stones, as in 'black: h8 i8 white: a1'; or offsets from the centre "
            "after --, as in -- -1,0."
        ),
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A position a line, or any record, such as an SGF.")] = None,
    game: Annotated[int | None, typer.Option(help="Only this game, of a file that has several.")] = None,
    move: Annotated[int | None, typer.Option(help="The position after so many moves, and not the last.")] = None,
    to_play: Annotated[str | None, typer.Option(metavar="black|white", help="Solve it for this side.")] = None,
    size: Annotated[int | None, typer.Option(help="The board's side, where a file does not say it: 15.")] = None,
    rule: Annotated[
        str | None, typer.Option(help="freestyle, standard or renju. By default the file's own, or freestyle.")
    ] = None,
    n_in_row: NInRow = None,
    rows_from: RowsFrom = None,
    method: Annotated[str, typer.Option(help="vcf: by fours alone. vct: by fours and other threats.")] = "vcf",
    time_limit: TimeLimit = None,
    as_json: AsJson = False,
) -> None:
    """Print a forced win for the side to move, if it has one."""
    from griddojo.gomoku import Gomoku
    from griddojo_agents.replays import iter_replays, load_replay

    if (position is None) == (file is None):
        raise InputError("Give either a position, such as h8i9h9, or --file FILE.")
    flags = {"size": size, "rule": rule, "n_in_row": n_in_row, "rows_from": rows_from}
    options: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    Gomoku(**options)  # which checks them
    check_choice("method", method, ["vcf", "vct"])
    side = None if to_play is None else Gomoku.sides()[check_choice("side to play", to_play, Gomoku.sides())]
    printer, provers = _Printer(as_json), functools.cache(_prover)
    if file is None:
        typed = _typed_games(" ".join(position or []), options)
        games: Any = [(number if len(typed) > 1 else None, each) for number, each in enumerate(typed, 1)]
    elif game is None:
        games = iter_replays(file, on_error=printer.fault, game=Gomoku.name, **options)
    else:
        games = [(game, load_replay(file, game, game=Gomoku.name, **options))]
    for number, replay in games:
        state = None
        with printer.faults_of(file and f"{file}, game {number}"):
            if not isinstance(replay.game, Gomoku):
                raise InputError(f"It is a game of {replay.game.title()}, not of Gomoku.")
            state = list(replay.positions())[-1 if move is None else check_int("--move", move, 0, len(replay.moves))]
        if state is None:
            continue
        if state.terminated[0] or (move is None and replay.winner is not None):
            _print_ending(printer, replay, number, is_typed=file is None)
            continue
        mover = side or int(state.position.to_play[0])
        start = {"board": state.board[0], "to_play": mover}
        found = provers(replay.game.size, replay.game.rule, replay.game.n_in_row).solve(start, method, time_limit)
        name, line = Gomoku.side_name(mover), replay.game.format_moves(found.moves)
        summaries = {
            "solved": f"{name.title()} wins by {method.upper()} in {len(found.moves)} plies: {line}",
            "unsolvable": f"{name.title()} has no {method.upper()}.",
            "unknown": "The time ran out before the search could tell. Give a longer --time-limit.",
        }
        printer.result(found, {"moves": line, "to_play": name}, summaries[found.status], number)
    printer.finish()


def _prover(size: int, rule: str, n_in_row: int) -> Any:
    from griddojo_agents.baselines.gomoku.prover.prover import Prover

    return Prover(size, rule, n_in_row)


def _typed_games(text: str, options: dict[str, Any]) -> list["Replay"]:
    """The positions in an argument. An empty one is the empty board."""
    from griddojo.gomoku import Gomoku
    from griddojo.gomoku.formats.positions import text_entries
    from griddojo.gomoku.notation import NO_POSITION
    from griddojo_agents.replays.records import replay_from

    if not (entries := text_entries(text if text.strip() else "black:", options)):
        raise InputError(NO_POSITION)
    records = (entry() for entry in entries)
    return [replay_from(record, Gomoku(**{**options, **record.options}), warnings.warn) for record in records]


def _print_ending(printer: _Printer, replay: "Replay", number: int | None, *, is_typed: bool) -> None:
    """A record that is over is reported. To type such a position is a mistake."""
    summary = f"The game is over after {len(replay.moves)} moves: {replay.outcome}. {' '.join(replay.note.split())}"
    if is_typed:
        raise InputError(f"{summary.strip()} Start from an earlier position.")
    winner = {1: "black", -1: "white"}.get(replay.winner or 0, "draw")
    facts = {"moves": "", "winner": winner, "reason": summary.strip()}
    printer.result(_Finished(), facts, f"{summary.strip()} To solve an earlier position, give --move.", number)
