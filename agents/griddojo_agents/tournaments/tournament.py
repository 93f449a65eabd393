"""`tournament`."""

import dataclasses
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_choice, check_flag, check_int, check_names, check_number
from griddojo.core.notation import Start
from griddojo.core.starts import read_starts
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.paths import user_path
from griddojo.files.terminal import printable
from griddojo_agents.agent.baselines import games_with
from griddojo_agents.agent.fingerprints import Fingerprint, Fingerprinter
from griddojo_agents.agent.names import label_of, name_to_compare, parse_name, public_name
from griddojo_agents.agent.registry import as_list, check_agents
from griddojo_agents.agent.remote import advice_on_resuming
from griddojo_agents.episodes.boards import refuse_wrappers
from griddojo_agents.episodes.guarded import check_time_limit
from griddojo_agents.episodes.provenance import provenance_of
from griddojo_agents.episodes.seeds import first_seed
from griddojo_agents.episodes.specs import MAX_AGENTS, agent_specs
from griddojo_agents.episodes.tasks import Task, as_json
from griddojo_agents.evaluation.entries import each_checkpoint
from griddojo_agents.evaluation.overlap import other_task
from griddojo_agents.replays import Replay
from griddojo_agents.reports.markup import TABLE_SUFFIXES, write_table
from griddojo_agents.runtime.documents import Place, output_path, refuse_overwriting
from griddojo_agents.runtime.notebook import IN_NOTEBOOK
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import check_pool, open_pool
from griddojo_agents.tournaments.folder import Folder, Settings, check_folder, open_folder, result_files
from griddojo_agents.tournaments.games import GameRunner
from griddojo_agents.tournaments.schedule import Fixture, fixtures, pairings, random_openings
from griddojo_agents.tournaments.sprt import Sprt
from griddojo_agents.tournaments.standings import Games, SequentialMatch, Standing, standings
from griddojo_agents.tournaments.tables import Standings, tournament_tables

DEFAULT_GAMES, SPRT_GAMES, MAX_GAMES = 20, 10_000, 100_000
DEFAULT_ENV, DEFAULT_SIZE, DEFAULT_RULE, DEFAULT_N_IN_ROW = "Gomoku15-v0", 15, "freestyle", 5

_SET_BY_US = ("color", "opening")


def tournament(
    agents: Any,
    *,
    env: Any = None,
    size: int = DEFAULT_SIZE,
    rule: str = DEFAULT_RULE,
    n_in_row: int = DEFAULT_N_IN_ROW,
    games: int | None = None,
    openings: Any = None,
    swap2: bool = False,
    gauntlet: bool = False,
    anchor: str | None = None,
    anchor_elo: float = 0,
    time_limit: float | None = None,
    sprt: Sequence[float] | None = None,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    out: Place = None,
    report: Place = None,
    table: Place = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = IN_NOTEBOOK,
) -> list[Standing]:
    """Rate agents, names or objects, by a round robin. In a `gauntlet` only the first meets each other one.

    They play Gomoku with this `size`, `rule` and `n_in_row`, unless `env` is the id of a game of two sides. `env_args`
    changes the game's options. Returns a `Standing` for each agent, in the order given. `RUN,checkpoint=all` stands
    for each of a run's kept checkpoints.

    Each pairing has `games` games, two from each opening with the colours swapped. `openings` is a file or a list
    of move lists, all played by default; without it there are 20 games from random ones. `anchor` is the label
    of the agent that is rated `anchor_elo`, by default the first. An agent forfeits a game by failing, by an
    illegal move, or by taking more than `time_limit` seconds for a move.

    With `swap2`, Gomoku's players make their own openings by that rule, and take turns to place the first three stones.

    `sprt=(elo0, elo1)` ends a match of two agents as soon as it is clear whether the first leads by `elo1` or only
    by `elo0`. Two more numbers replace the error rates of 5%. `games` is then the most to play, 10,000 by default.

    Each `seed` has random openings and games of its own. `report` is an HTML page to write, and `table` a `.md` or a
    `.tex` file for the ratings.

    Each game is saved in the folder `out` as it ends, and is not played again while its agents' weights and code stay
    the same. If they change, their games move to `earlier/` in that folder.
    """
    page, markup, first = output_path(report, ".html"), output_path(table, *TABLE_SUFFIXES), first_seed(seed)
    anchor_elo = check_number("anchor_elo", anchor_elo, -100_000, 100_000)
    time_limit, test = check_time_limit(time_limit), None if sprt is None else Sprt.of(sprt)
    task = _task(env, {"size": size, "rule": rule, "n_in_row": n_in_row}, env_args or {})
    listed = each_checkpoint(as_list(agents))
    outputs = [] if out is None else [out, *result_files(user_path(out), task.game_type)]
    fingerprinter = Fingerprinter(listed, task.arguments)
    refuse_overwriting([page, markup, *outputs], [openings, *fingerprinter.files])
    with task.make() as single:
        game = single.game
    assert isinstance(game, TwoSidedGame)
    names = [os.fspath(agent) if isinstance(agent, str | os.PathLike) else None for agent in listed]
    pairs = pairings(check_int("The number of agents", len(listed), 2, MAX_AGENTS), gauntlet)
    labels = _distinct(
        [label_of(a) if name is None else parse_name(a).label for a, name in zip(listed, names, strict=True)]
    )
    anchored = _find_anchor(labels, names, anchor)
    given = None if openings is None else _read_openings(openings, game)
    if check_flag("swap2", swap2) and game.name not in (able := games_with("swap2_stand_in")):
        raise InputError(f"Swap2 is for {', '.join(able)}, not {game.name}.")
    if swap2 and (length := game.options().get("n_in_row", DEFAULT_N_IN_ROW)) != DEFAULT_N_IN_ROW:
        raise InputError(f"Swap2 is only for five in a row, not for n_in_row={length}.")
    if swap2 and given:
        raise InputError("With Swap2 the players make their own openings. Leave out either swap2 or openings.")
    if test and len(listed) != 2:
        raise InputError(f"An SPRT is a match between two agents, not {len(listed)}.")
    games = _count_games(SPRT_GAMES if test and games is None and not given else games, given, len(pairs))
    schedule = fixtures(pairs, games)
    portable = type(game)(**game.portable(game.options()))  # which writes its moves as every other run does
    settings = Settings(
        agents=[name_to_compare(name or label) for name, label in zip(names, labels, strict=True)],
        game=game.name,
        options={name: value for name, value in game.portable(game.options()).items() if name not in _SET_BY_US},
        seed=int(seed),
        first_seed=first,
        time_limit=time_limit,
        openings=None if given is None else [portable.format_moves(start["moves"]) for start in given],
        swap2=swap2,
    )
    is_resumed = out is not None and check_folder(user_path(out), settings, task.game_type)
    check_pool(workers, ray, is_needed=not is_resumed)
    with task.make() as single:
        check_agents(listed, single)
        made = agent_specs(listed, single, first)
        settings.fingerprints = None if out is None else _fingerprints(task, single, listed, fingerprinter)
    specs = [spec._replace(label=label) for spec, label in zip(made, labels, strict=True)]
    title = task.title() + ", Swap2" * swap2
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(open_folder(user_path(out), settings, task.game_type))
        settings = folder.settings if folder else settings
        runner = stack.enter_context(closing(GameRunner(task, specs, settings.first_seed, time_limit)))
        stored = runner.completed(folder.finished()) if folder else {}
        played = _counted(stored, schedule, test)
        if folder and (progress or stored or folder.news):
            news = [*folder.news, _reuse(len(played), len(schedule), len(stored), folder)]
            print(*map(printable, news), sep="\n", file=sys.stderr)
        match = SequentialMatch(test, played) if test else None
        waiting = [] if match and match.is_over else [fixture for fixture in schedule if fixture not in played]
        book: Sequence[Start | None] = (
            [None] if swap2 else given or random_openings(task, game, games // 2, settings.first_seed)
        )
        jobs = [(fixture, book[fixture.opening(len(book))]) for fixture in waiting]
        with (
            advice_on_resuming(out),
            open_pool(workers, ray if waiting else None) as pool,
            progress_bar("games", len(schedule), show=progress, keep=bool(waiting)) as update,
            closing(runner.play_all(pool, jobs)) as results,
        ):
            for index, replay in _in_order(results) if match else results:
                if folder:
                    folder.add(waiting[index], replay)
                played[waiting[index]] = stored[waiting[index]] = replay
                update(len(played), replay.note)
                if match and match.is_over:
                    break
        played = _counted(played, schedule, test)
        rows = standings(title, labels, played, anchored, anchor_elo, is_sequential=bool(test))
        if folder:
            kept = {each: stored[each] for each in sorted(stored, key=lambda each: (each.number // 2, each))}
            folder.write_results(
                rows if len(kept) == len(played) else standings(title, labels, kept, anchored, anchor_elo), kept
            )
    rows = Standings(
        dataclasses.replace(row, caution=other_task(spec.label, provenance_of(spec), game))
        for row, spec in zip(rows, specs, strict=True)
    )
    if match:
        rows[0] = dataclasses.replace(rows[0], sprt=match.result())
    if markup:
        write_table(markup, tournament_tables(rows)[0])
    if page:
        from griddojo_agents.tournaments.report import write_tournament

        write_tournament(page, settings, rows, played, anchored)
    return rows


def _counted(games: Games, schedule: list[Fixture], test: Sprt | None) -> dict[Fixture, Replay]:
    """Those of `games` that a run without a folder would have played, in its order."""
    asked = {fixture: games[fixture] for fixture in schedule if fixture in games}
    if test and (match := SequentialMatch(test, asked)).is_over:
        return {fixture: game for fixture, game in asked.items() if fixture.number < 2 * match.result().pairs}
    return asked


def _reuse(reused: int, asked: int, stored: int, folder: Folder) -> str:
    others = f" It keeps {stored - reused:,} more, which do not count here." if stored > reused else ""
    return f"{reused:,} of {asked:,} games are reused from {folder.path}.{others}"


def _fingerprints(task: Task, env: Any, agents: list[Any], fingerprinter: Fingerprinter) -> list[Fingerprint]:
    """The game's has the env's arguments that are no options of the game, such as a step limit or fixed starts."""
    others = {name: value for name, value in task.arguments.items() if name in env.batch.option_names}
    arguments = {
        f"argument {name}": hashlib.sha256(repr(value).encode()).hexdigest()
        for name, value in as_json(others).items()
        if value is not None
    }
    return [fingerprinter.of_env(env) | arguments, *(fingerprinter.of_agent(agent, env) for agent in agents)]


def _in_order(results: Iterable[tuple[int, Replay]]) -> Iterator[tuple[int, Replay]]:
    """Short games finish first, and a test must not stop on those."""
    early, due = {}, 0
    for index, replay in results:
        early[index] = replay
        while due in early:
            yield due, early.pop(due)
            due += 1


def _task(env: Any, gomoku: dict[str, Any], env_args: Mapping[str, Any]) -> Task:
    if env is not None and [*gomoku.values()] != [DEFAULT_SIZE, DEFAULT_RULE, DEFAULT_N_IN_ROW]:
        raise InputError("n_in_row, size and rule are for Gomoku, without env. With it, give them as env_args.")
    task = Task.of(DEFAULT_ENV, gomoku) if env is None else Task.of(env)
    if not issubclass(task.game_type, TwoSidedGame):
        raise InputError(f"A tournament needs a game of two sides. To compare agents on {task.id}, use evaluate.")
    refuse_wrappers(env, "in a tournament both sides play the game itself")
    check_names(
        "argument for a tournament", env_args, [n for n in task.game_type.option_names() if n not in _SET_BY_US]
    )
    kept = {name: value for name, value in task.arguments.items() if name not in _SET_BY_US}
    return task._replace(arguments=kept).changed({**env_args, "opponent": None})


def _distinct(labels: list[str]) -> list[str]:
    """An agent may meet itself: the second is labelled `name #2`."""
    found: list[str] = []
    for label in labels:
        choices = (label, *(f"{label} #{n}" for n in range(2, len(labels) + 1)))
        found.append(next(choice for choice in choices if choice not in found))
    return found


def _find_anchor(labels: list[str], names: list[str | None], anchor: str | None) -> int:
    """It may be given by its label or by its name."""
    if anchor is None:
        return 0
    if anchor in names and anchor not in labels:
        return names.index(anchor)
    return labels.index(check_choice("anchor", anchor if anchor in labels else public_name(str(anchor)), labels))


def _read_openings(openings: Any, game: TwoSidedGame) -> list[Start]:
    starts = read_starts(openings, game)
    if not all("moves" in start for start in starts):
        raise InputError("A tournament's openings are moves, such as 'h8i9', and not boards.")
    return [{"moves": [int(move) for move in start["moves"]]} for start in starts]


def _count_games(games: int | None, openings: list[Start] | None, pairs: int) -> int:
    default = DEFAULT_GAMES if openings is None else 2 * len(openings)
    games = check_int("games", default if games is None else games, 2, MAX_GAMES // pairs)
    if games % 2:
        raise InputError(f"games must be even, as each opening is played with both colours. Try {games + 1}.")
    return games
