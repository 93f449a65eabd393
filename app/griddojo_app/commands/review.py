"""The command that judges every move of a game."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import AsJson, NInRow, RowsFrom, Trust
from griddojo_app.output import print_json, print_table, print_tables, print_text, results_only

app = typer.Typer()


@app.command()
def review(
    file: Annotated[Path, typer.Argument(help="A replay, or a Gomoku record in any format that we read.")],
    game: Annotated[int, typer.Option(help="Which game, in a file that has several.")] = 1,
    analyst: Annotated[str | None, typer.Option(metavar="AGENT", help="Who estimates what is not proved.")] = None,
    nodes: Annotated[int | None, typer.Option(help="The limit of each search. More proves more.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page with each mistake.")] = None,
    size: Annotated[int | None, typer.Option(help="The board's side, where a file does not say it.")] = None,
    rule: Annotated[str | None, typer.Option(help="Gomoku: the rule, in place of a file's own.")] = None,
    n_in_row: NInRow = None,
    rows_from: RowsFrom = None,
    as_json: AsJson = False,
    trust: Trust = False,
) -> None:
    """Judge each move of a game: the best moves, the loss, and whether that is proved."""
    from griddojo_agents import Judge, load_replay
    from griddojo_agents.evaluation.review.tables import move_rows, summary_table
    from griddojo_agents.runtime.documents import output_path, refuse_overwriting
    from griddojo_agents.runtime.trust import trusting

    refuse_overwriting([output_path(report, ".html")], [file])
    replay = load_replay(file, game, size=size, rule=rule, n_in_row=n_in_row, rows_from=rows_from)
    with (
        results_only(as_json),
        trusting(trust),
        Judge(replay.game, nodes=nodes, analyst=analyst) as judge,
        ThreadPoolExecutor(1) as pool,  # Ctrl-C cannot interrupt a kernel on this thread
    ):
        try:
            moves = pool.submit(judge.review, replay, report=report, progress=True).result()
        finally:
            judge.stop()
    if as_json:
        for move in moves:
            print_json(move.to_json())
        return
    if moves:
        print_table(f"{replay.game.title()}: {replay.ending}", *move_rows(replay, moves, judge.grader.describe))
        print_tables([summary_table(replay, moves)])
    else:
        print_text("This game has no move that a player chose, so there is nothing to judge.")
    if report is not None:
        print_text(f"Wrote {report}")
