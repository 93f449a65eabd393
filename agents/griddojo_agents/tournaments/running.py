"""`tournament`."""

import sys
from collections.abc import Mapping
from contextlib import closing, nullcontext
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int, check_names, check_number
from griddojo.core.paths import user_path
from griddojo.gomoku import Gomoku, format_moves
from griddojo_agents.episodes.specs import MAX_AGENTS, AgentSpec, agent_specs
from griddojo_agents.episodes.starts import read_starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.runtime.documents import Place, output_path
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import open_pool
from griddojo_agents.tournaments.folder import Settings, open_folder
from griddojo_agents.tournaments.runner import Referee
from griddojo_agents.tournaments.schedule import fixtures, pairings, random_openings
from griddojo_agents.tournaments.standings import Standing, standings

DEFAULT_GAMES, MAX_GAMES = 20, 100_000


def tournament(
    agents: Any,
    *,
    size: int = 15,
    rule: str = "freestyle",
    games: int | None = None,
    openings: Any = None,
    gauntlet: bool = False,
    anchor: str | None = None,
    anchor_elo: float = 0,
    time_limit: float | None = None,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    out: Place = None,
    report: Place = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = False,
) -> list[Standing]:
    """Rate Gomoku agents, names or objects, by a round robin. In a `gauntlet` only the first meets each other one.

    Each pairing has `games` games, two from each opening with the colours swapped. `openings` is a file or a list
    of move lists, all played by default; without it there are 20 games from random ones. `anchor` is the label
    of the agent that is rated `anchor_elo`, by default the first. An agent forfeits a game by failing, by an
    illegal move, or by taking more than `time_limit` seconds for a move.

    Each game is saved in the folder `out` as it ends, and those that are there already are not played again.
    """
    page, seed = output_path(report, ".html"), check_int("seed", seed, 0)
    anchor_elo = check_number("anchor_elo", anchor_elo, -100_000, 100_000)
    time_limit = None if time_limit is None else check_number("The time limit", time_limit, 0, 86_400)
    check_names("argument for a tournament", env_args or {}, ("observation", "size", "rule"))
    task = Task.of("Gomoku15-v0", {"size": size, "rule": rule, "opponent": None, **(env_args or {})})
    with task.make() as env:
        game, entrants = env.game, _distinct(agent_specs(agents, env, seed))
    assert isinstance(game, Gomoku)
    labels = [entrant.label for entrant in entrants]
    anchored = _find_anchor(entrants, anchor)
    pairs = pairings(check_int("The number of agents", len(entrants), 2, MAX_AGENTS), gauntlet)
    given = None if openings is None else _read_openings(openings, game)
    games = _count_games(games, given, len(pairs))
    book, schedule = given or random_openings(game, games // 2, seed), fixtures(pairs, games)
    settings = Settings(
        agents=[entrant.name or entrant.label for entrant in entrants],
        size=game.size,
        rule=game.rule,
        observation=game.observation,
        seed=seed,
        time_limit=time_limit,
        openings=None if given is None else [format_moves(moves, game.size) for moves in given],
    )
    with nullcontext() if out is None else open_folder(user_path(out), settings) as folder:
        played = folder.finished(schedule) if folder else {}
        if progress and folder:
            print(f"{len(played):,} of {len(schedule):,} games are in {folder.path}.", file=sys.stderr)
        waiting = [fixture for fixture in schedule if fixture not in played]
        jobs = ((fixture, book[fixture.opening(len(book))]) for fixture in waiting)
        with (
            open_pool(workers, ray if waiting else None) as pool,
            closing(Referee(task, game, entrants, seed, time_limit)) as referee,
            progress_bar("games", len(schedule), show=progress, keep=bool(waiting)) as update,
        ):
            for index, replay in pool.map(referee, jobs):
                if folder:
                    folder.add(waiting[index], replay)
                played[waiting[index]] = replay
                update(len(played), replay.note)
        played = {fixture: played[fixture] for fixture in schedule}
        table = standings(labels, played, anchored, anchor_elo)
        if folder:
            folder.write_results(table, played)
    if page:
        from griddojo_agents.tournaments.report import write_tournament

        write_tournament(page, settings, table, played, anchored)
    return table


def _distinct(entrants: list[AgentSpec]) -> list[AgentSpec]:
    """An agent may meet itself: the second is labelled `name #2`."""
    found: dict[str, AgentSpec] = {}
    for entrant in entrants:
        labels = (entrant.label, *(f"{entrant.label} #{n}" for n in range(2, len(entrants) + 1)))
        label = next(label for label in labels if label not in found)
        found[label] = entrant._replace(label=label)
    return list(found.values())


def _find_anchor(entrants: list[AgentSpec], anchor: str | None) -> int:
    """It may be given by its label or by its name."""
    if anchor is None:
        return 0
    labels, names = [entrant.label for entrant in entrants], [entrant.name for entrant in entrants]
    if anchor in names and anchor not in labels:
        return names.index(anchor)
    return labels.index(check_choice("anchor", anchor, labels))


def _read_openings(openings: Any, game: Gomoku) -> list[list[int]]:
    starts = read_starts(openings, game)
    if not all("moves" in start for start in starts):
        raise InputError("A tournament's openings are moves, such as 'h8i9', and not boards.")
    return [[int(move) for move in start["moves"]] for start in starts]


def _count_games(games: int | None, openings: list[list[int]] | None, pairs: int) -> int:
    default = DEFAULT_GAMES if openings is None else 2 * len(openings)
    games = check_int("games", default if games is None else games, 2, MAX_GAMES // pairs)
    if games % 2:
        raise InputError(f"games must be even, as each opening is played with both colours. Try {games + 1}.")
    return games
