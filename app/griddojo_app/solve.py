"""`griddojo solve`."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo_app.options import AsJson, Seed, TimeLimit
from griddojo_app.output import print_json, results_only

app = typer.Typer(help="Solve given boards.", no_args_is_help=True)


@app.command()
def puzzle(
    board: Annotated[list[str] | None, typer.Argument(help="Tiles row by row, as in '1 2 3 / 4 5 6 / 0 7 8'.")] = None,
    file: Annotated[Path | None, typer.Option(help="A board a line, or grids with empty lines between.")] = None,
    agent: Annotated[str, typer.Option(help="Any puzzle agent.")] = "idastar",
    size: Annotated[str | None, typer.Option(metavar="RxC", help="For a board that is not square.")] = None,
    goal: Annotated[str, typer.Option(help="blank-last or blank-first.")] = "blank-last",
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print the blank's moves (U, D, L, R) that solve a sliding puzzle."""
    from griddojo.puzzle.notation import format_moves, from_blank_first, parse_board, parse_size, read_boards
    from griddojo_agents.puzzle.solving import solve_boards

    is_turned = check_choice("goal", goal, ["blank-last", "blank-first"]) == "blank-first"
    shape = parse_size(size) if size else None
    if bool(board) == bool(file):
        raise InputError("Give either a board, such as '1 2 3 / 4 5 6 / 0 7 8', or --file FILE.")
    boards = read_boards(file, shape) if file else [parse_board(" ".join(board or []), shape)]
    solutions = solve_boards(
        map(from_blank_first, boards) if is_turned else boards, agent, time_limit=time_limit, seed=seed
    )
    for number in range(1, len(boards) + 1):
        with results_only(as_json):
            solution = next(solutions)
        moves, is_solved = (
            format_moves(move ^ is_turned for move in solution.moves),
            solution.status == "solved",
        )
        if as_json:
            found = {"status": solution.status, "moves": moves, "length": len(moves) if is_solved else None}
            effort = {
                "optimal": solution.optimal,
                "nodes": solution.nodes,
                "seconds": round(solution.seconds, 6),
            }
            print_json({**found, **effort, **({} if is_solved else {"reason": solution.reason})})
            continue
        quality = "optimal" if solution.optimal else "not proved optimal"
        summary = f"{len(moves)} moves, {quality} ({solution.nodes:,} nodes, {solution.seconds:.3f} s) {moves}"
        print(
            f"{number}: " if file else "",
            summary.rstrip() if is_solved else solution.reason,
            sep="",
            flush=True,
        )
