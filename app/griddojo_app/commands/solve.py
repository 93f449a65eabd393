"""`griddojo solve`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo_app.options import AsJson, Seed, TimeLimit, Trust
from griddojo_app.output import print_json, results_only

app = typer.Typer(help="Solve given boards.", no_args_is_help=True)


@app.command()
def puzzle(
    board: Annotated[list[str] | None, typer.Argument(help="Tiles row by row, as in '1 2 3 / 4 5 6 / 0 7 8'.")] = None,
    file: Annotated[Path | None, typer.Option(help="A board a line, or grids with empty lines between.")] = None,
    agent: Annotated[str, typer.Option(help="Any puzzle agent. Beyond 4x4, try quick.")] = "idastar",
    size: Annotated[str | None, typer.Option(metavar="RxC", help="For a board that is not square.")] = None,
    goal: Annotated[str, typer.Option(help="blank-last or blank-first.")] = "blank-last",
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Print the blank's moves (U, D, L, R) that solve a sliding puzzle."""
    from griddojo.puzzle.notation import format_moves, from_blank_first, parse_boards, parse_size, read_boards
    from griddojo_agents.agent.trust import trusting
    from griddojo_agents.baselines.puzzle.solving import solve_boards

    is_turned = check_choice("goal", goal, ["blank-last", "blank-first"]) == "blank-first"
    shape = parse_size(size) if size else None
    if bool(board) == bool(file):
        raise InputError("Give either a board, such as '1 2 3 / 4 5 6 / 0 7 8', or --file FILE.")
    boards = read_boards(file, shape) if file else [each for _, each in parse_boards(_joined(board), shape)]
    solutions = solve_boards(
        map(from_blank_first, boards) if is_turned else boards, agent, time_limit=time_limit, seed=seed
    )
    for number in range(1, len(boards) + 1):
        with results_only(as_json), trusting(trust):
            solution = next(solutions)
        moves, is_solved = format_moves(move ^ is_turned for move in solution.moves), solution.status == "solved"
        quality = "optimal" if solution.optimal else "not proved optimal"
        facts = {"moves": moves, "length": len(moves) if is_solved else None, "optimal": solution.optimal}
        summary = f"{len(moves)} moves, {quality}: {moves}" if is_solved else solution.reason
        _print_result(
            solution,
            facts if is_solved else {**facts, "reason": solution.reason},
            summary,
            number if file or len(boards) > 1 else None,
            as_json,
        )


def _joined(arguments: list[str] | None) -> str:
    """Arguments that were each put in quotes are lines. Others are the words of one line, which the shell split."""
    words = arguments or []
    return ("\n" if all(len(word.split()) > 1 for word in words) else " ").join(words)


@app.command()
def lianliankan(
    file: Annotated[Path, typer.Option(help="One row a line, a token a cell; 0 or . is empty.")],
    border: Annotated[bool, typer.Option("--border", help="Paths may use a ring around the board.")] = False,
    gravity: Annotated[str, typer.Option(help="none, down, up, left, right, split-vertical, ...")] = "none",
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print an order of pairs that clears a board, or prove that there is none."""
    from griddojo.lianliankan import read_board
    from griddojo_agents import solve_lianliankan

    board = read_board(file)
    found = solve_lianliankan(board, border=border, gravity=gravity, time_limit=time_limit, seed=seed)
    cols = board.shape[1]
    pairs = (" - ".join(f"{cell // cols + 1},{cell % cols + 1}" for cell in pair) for pair in found.moves)
    summaries = {
        "solved": "\n  ".join([f"Cleared by {len(found.moves)} pairs, each as row,column from 1:", *pairs]),
        "unsolvable": "No order clears this board without a reshuffle.",
        "unknown": "The search ran out before it could tell. Give a longer --time-limit.",
    }
    _print_result(found, {"moves": found.moves}, summaries[found.status], None, as_json)


@app.command()
def gomoku(
    position: Annotated[
        list[str] | None,
        typer.Argument(help="The moves so far, Black first: h8i9, or offsets from the centre after --, as in -- -1,0."),
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A position a line.")] = None,
    size: Annotated[int, typer.Option(help="The board's side.")] = 15,
    rule: Annotated[str, typer.Option(help="freestyle, standard or renju.")] = "freestyle",
    method: Annotated[str, typer.Option(help="vcf: by fours alone. vct: by fours and other threats.")] = "vcf",
    time_limit: TimeLimit = None,
    as_json: AsJson = False,
) -> None:
    """Print a forced win for the side to move, if it has one."""
    from griddojo.gomoku import Gomoku, format_moves, read_positions
    from griddojo.gomoku.notation import playable_positions

    if (position is None) == (file is None):
        raise InputError("Give either a position, such as h8i9h9, or --file FILE.")
    game = Gomoku(size=size, rule=rule)
    check_choice("method", method, ["vcf", "vct"])
    if file:
        positions = read_positions(file, game)
    else:
        text = " ".join(position or [])
        positions = playable_positions(text, game) if text.strip() else [[]]
    from griddojo_agents.baselines.gomoku.solving import Prover

    prover = Prover(size, rule)
    for number, moves in enumerate(positions, 1):
        found, side = prover.solve(moves, method, time_limit), "White" if len(moves) % 2 else "Black"
        line = format_moves(found.moves, size)
        summaries = {
            "solved": f"{side} wins by {method.upper()} in {len(found.moves)} plies: {line}",
            "unsolvable": f"{side} has no {method.upper()}.",
            "unknown": "The time ran out before the search could tell. Give a longer --time-limit.",
        }
        _print_result(
            found, {"moves": line}, summaries[found.status], number if file or len(positions) > 1 else None, as_json
        )


def _print_result(result: Any, facts: dict[str, Any], summary: str, number: int | None, as_json: bool) -> None:
    if as_json:
        print_json({"status": result.status, **facts, "nodes": result.nodes, "seconds": round(result.seconds, 6)})
    else:
        effort = f" ({result.nodes:,} nodes, {result.seconds:.3f} s)" if result.nodes else ""
        first, newline, rest = summary.partition("\n")
        print(f"{number}: " if number else "", first, effort, newline, rest, sep="", flush=True)
