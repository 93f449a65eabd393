"""The commands that measure agents."""

import itertools
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from griddojo.files.paths import user_path
from griddojo_app.options import (
    Agents,
    AsJson,
    Empty,
    EnvArgs,
    Goal,
    Ray,
    RowsFrom,
    Seed,
    Trust,
    Workers,
    assignments,
    boards_for_goal,
)
from griddojo_app.output import print_evaluations, print_notice, print_standings, print_text, results_only

app = typer.Typer()

Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page with tables, plots and replays.")]
TableFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table as .md or .tex.")]
MoveLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="A slower move forfeits.")]
UnseenSeed = Annotated[
    int | None,
    typer.Option(help="Each gives an independent set of starts; by default the first that no agent learned from."),
]
Openings = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Openings to play with both colours: one a line, as h8i9 or 0,0, 1,1."),
]


@app.command()
def evaluate(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="[ENV] AGENT",
            help="An id such as Puzzle15-v0, and agents such as random or runs/a. With no id, the first run's task.",
        ),
    ],
    episodes: Annotated[int | None, typer.Option(help="Episodes for each agent; 100 by default.")] = None,
    boards: Annotated[Path | None, typer.Option(metavar="FILE", help="Play these boards, each once.")] = None,
    openings: Openings = None,
    rows_from: RowsFrom = None,
    goal: Goal = None,
    empty: Empty = None,
    optimal: Annotated[bool, typer.Option(help="Solve the puzzles too, for the excess over the shortest.")] = True,
    review: Annotated[bool, typer.Option("--review", help="Grade every move, for accuracy and blunders.")] = False,
    mistakes: Annotated[
        Path | None, typer.Option(metavar="FILE.txt", help="Where --review writes the positions that went wrong.")
    ] = None,
    report: Report = None,
    table: TableFile = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each episode.")] = None,
    replays: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a replay of each episode.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save results as they come, or resume.")] = None,
    time_limit: MoveLimit = None,
    seed: UnseenSeed = None,
    env_args: EnvArgs = None,
    workers: Workers = 1,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Compare agents on the same episodes."""
    import griddojo_agents
    from griddojo_agents.evaluation.settings import Settings
    from griddojo_agents.runtime.folders import numbered
    from griddojo_agents.runtime.trust import trusting

    is_free = seed is None and (out is None or Settings.read(user_path(out)) is None)
    if review and not (mistakes or out):
        mistakes = next(path for stem in numbered(Path("mistakes")) if not (path := stem.with_suffix(".txt")).exists())
    with results_only(as_json), trusting(trust):
        results = griddojo_agents.evaluate(
            names[0],
            names[1:],
            episodes=episodes,
            boards=boards_for_goal(boards, goal),
            openings=openings,
            seed=seed,
            env_args=assignments(env_args, rows_from=rows_from, empty=empty),
            time_limit=time_limit,
            out=out,
            optimal=optimal,
            review=review,
            mistakes=mistakes,
            report=report,
            table=table,
            csv=csv,
            replays=replays,
            workers=workers,
            ray=ray,
            progress=True,
        )
    first = results[0]
    print_evaluations(results, as_json)
    if is_free and first.seed:
        print_notice(f"Took --seed {first.seed}, since an agent may have learned from the starts of seed 0.")
    if reused := sum(result.reused or 0 for result in results):
        total = sum(result.episodes * (result.runs or 1) for result in results)
        print_notice(f"Reused {reused:,} of {total:,} episodes from {out}, and played {total - reused:,}.")
    _announce(as_json, out, report, table, csv, mistakes, results[0].replays)


@app.command()
def tournament(
    agents: Agents,
    env: Annotated[str | None, typer.Option(metavar="ID", help="A game of two sides, in place of Gomoku.")] = None,
    size: Annotated[int, typer.Option(help="Gomoku: the board's side.")] = 15,
    rule: Annotated[str, typer.Option(help="Gomoku: freestyle, standard or renju.")] = "freestyle",
    n_in_row: Annotated[int, typer.Option(metavar="3|4|5", help="Gomoku: how many in a row win.")] = 5,
    games: Annotated[int | None, typer.Option(help="For each pair, and even; 20, or two for each opening.")] = None,
    openings: Openings = None,
    rows_from: RowsFrom = None,
    swap2: Annotated[bool, typer.Option("--swap2", help="Gomoku: the players open by Swap2.")] = False,
    gauntlet: Annotated[bool, typer.Option("--gauntlet", help="Only the first agent meets each of the rest.")] = False,
    anchor: Annotated[str | None, typer.Option(metavar="AGENT", help="Whose Elo is fixed; the first's.")] = None,
    anchor_elo: Annotated[float, typer.Option(help="The anchor's Elo.")] = 0,
    time_limit: MoveLimit = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the games, or to resume; a new one in tournaments/.")
    ] = None,
    report: Report = None,
    table: TableFile = None,
    sprt: Annotated[
        str | None, typer.Option(metavar="ELO0,ELO1", help="Stop a match of two when it is clear which lead is true.")
    ] = None,
    seed: Seed = 0,
    env_args: EnvArgs = None,
    workers: Workers = 1,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Rate agents by playing them against each other, in Gomoku or another game of two sides."""
    import griddojo_agents
    from griddojo_agents.agent.names import parse_value
    from griddojo_agents.runtime.folders import claim_folder
    from griddojo_agents.runtime.trust import trusting

    folder = out or claim_folder(Path("tournaments", str(number)) for number in itertools.count(1))
    try:
        with results_only(as_json), trusting(trust):
            standings = griddojo_agents.tournament(
                agents,
                env=env,
                size=size,
                rule=rule,
                n_in_row=n_in_row,
                games=games,
                openings=openings,
                swap2=swap2,
                gauntlet=gauntlet,
                anchor=anchor,
                anchor_elo=anchor_elo,
                time_limit=time_limit,
                sprt=None if sprt is None else parse_value(sprt),
                seed=seed,
                env_args=assignments(env_args, rows_from=rows_from),
                out=folder,
                report=report,
                table=table,
                workers=workers,
                ray=ray,
                progress=True,
            )
    except KeyboardInterrupt:
        print_notice(f"Stopped. To go on, run the same command with --out {folder}")
        raise
    except Exception:
        if out is None:
            with suppress(OSError):  # only folders that are still empty go
                os.removedirs(folder)
        raise
    print_standings(standings, as_json)
    _announce(as_json, folder, report, table)


@app.command()
def report(
    runs: Annotated[list[Path], typer.Argument(help="Folders that `griddojo train` wrote.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .html page, or only the curves: .svg, .pdf or .png.")],
    episodes: Annotated[int, typer.Option(help="For each run's agent to play; 0 for none.")] = 50,
    seed: UnseenSeed = None,
    trust: Trust = False,
    workers: Workers = 1,
    ray: Ray = None,
) -> None:
    """Write one page with training runs' tables, learning curves and replays, or a figure of the curves."""
    import griddojo_agents

    page = griddojo_agents.report(
        runs, out, episodes=episodes, seed=seed, trust=trust, workers=workers, ray=ray, progress=True
    )
    _announce(False, page)


def _announce(as_json: bool, *paths: Path | str | None) -> None:
    for path in filter(None, paths):
        (print_notice if as_json else print_text)(f"Wrote {path}")
