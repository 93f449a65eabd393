"""`evaluate`: it checks what is asked for, has a `Scoreboard` filled, and writes the outputs."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.catalogue import find_spec
from griddojo.core.errors import check_flag
from griddojo.core.game import Game
from griddojo.core.starts import read_starts
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.paths import user_path
from griddojo_agents.agent.fingerprints import Fingerprinter
from griddojo_agents.agent.kinds import FILE
from griddojo_agents.agent.names import parse_name, public_name
from griddojo_agents.agent.registry import as_list
from griddojo_agents.agent.remote import advice_on_resuming
from griddojo_agents.episodes.guarded import check_time_limit
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.seeds import first_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task, wrappers_of
from griddojo_agents.evaluation.entries import all_members, each_checkpoint, entries_of
from griddojo_agents.evaluation.folder import MISTAKES, TABLE, claim_replays, open_folder
from griddojo_agents.evaluation.overlap import overlaps, unseen_seed
from griddojo_agents.evaluation.results import Evaluation
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.evaluation.scoreboard import Scoreboard, check_episodes
from griddojo_agents.evaluation.settings import Settings
from griddojo_agents.evaluation.tables import Evaluations, titled_tables
from griddojo_agents.reports.markup import TABLE_SUFFIXES, write_table
from griddojo_agents.runtime.documents import Place, output_path, refuse_overwriting, write_text
from griddojo_agents.runtime.folders import check_folder, check_resumable
from griddojo_agents.runtime.notebook import IN_NOTEBOOK
from griddojo_agents.runtime.workers import check_pool, open_pool

DEFAULT_EPISODES = 100

_TRAINED_TASK = "griddojo_agents.learning.trained_task:trained_task"


class ConvertedBoards(NamedTuple):
    """A value for `boards=`: those of a file that follows another convention than the env, such as another goal."""

    file: Path
    boards: list[Any]  # as the env takes them
    restore: Callable[[str], str]  # from the text of a position in the env to its text in such a file


def evaluate(
    env: Any = None,
    agents: Any = None,
    *,
    episodes: int | None = None,
    boards: Any = None,
    openings: Any = None,
    seed: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    optimal: bool = False,
    review: bool = False,
    mistakes: Place = None,
    time_limit: float | None = None,
    out: Place = None,
    report: Place = None,
    csv: Place = None,
    table: Place = None,
    replays: Place = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = IN_NOTEBOOK,
) -> list[Evaluation]:
    """Play each agent, a name or an object, on the same episodes: 100, unless `episodes` or given starts say.

    `env` is an id, or an env from `gym.make` with any wrappers. `env_args` changes its arguments. `agents` is one
    agent or a list, and the result has an `Evaluation` for each. A folder from `train(seeds=)` counts as one agent,
    and `RUN,checkpoint=all` as one for each kept checkpoint.

    Without an env, as in `evaluate("runs/a")`, the task is the one that the first network among the agents was trained
    for: on starts that none of them has seen, and against an opponent.

    Each `seed` names an independent set of starts. By default it is that of the evaluation in `out`, or else the first
    whose starts none of the agents is known to have learned from. Against an opponent each is played from both sides.
    `boards` is a file or a list of starts to play once each, and `openings` one of starts to play from each side.
    `optimal` also solves the puzzles, for the excess over their shortest solutions.

    `review` grades each of the agents' moves. `mistakes` is then a text file for the positions where they went
    wrong, which `boards=` reads.

    `report` is an HTML page to write, `csv` a table of all episodes, and `replays` a folder for a replay of each.
    `table` is a `.md` or a `.tex` file for the table of results.
    The folder `out` gets the results as they come, and an evaluation that is there already is resumed. An agent
    whose weights or code have changed since then plays anew, and its earlier results are kept apart.
    With a `time_limit`, an agent forfeits an episode by taking more seconds for a move, or by failing.
    `workers` or a `ray` cluster share the episodes out, which does not change the results.
    Episodes with an `llm:` agent are played on threads instead. If its server fails, this raises `ServerError`.
    """
    page, sheet, markup = output_path(report, ".html"), output_path(csv, ".csv"), output_path(table, *TABLE_SUFFIXES)
    positions, review = output_path(mistakes, ".txt"), check_flag("review", review) or mistakes is not None
    env, agents = _told_apart(env, agents)
    agents, first = each_checkpoint(agents), None if seed is None else first_seed(seed)
    if env is None:
        trained = resolve_name(_TRAINED_TASK)(agents, env_args or {})
        env, env_args = trained.id, trained.arguments
    task, time_limit = _task(env, env_args), check_time_limit(time_limit)
    file, boards, restore = boards if isinstance(boards, ConvertedBoards) else (boards, boards, str)
    fingerprinter = Fingerprinter(agents, task.arguments)
    refuse_overwriting([page, sheet, markup, positions, replays, out], [file, openings, *fingerprinter.files])
    stored = None if out is None else Settings.read(user_path(out))
    with task.alone().make() as single:
        starts = _starts(task, single.game, episodes, boards, openings)
    if review:
        Judge(single).close()  # which refuses a game that has no grader
    if stored and stored.has_seed(seed):
        seed, first = stored.seed, stored.first_seed
    _check_outputs(out, replays)
    if stored:
        Settings.of(task, env, agents, starts, seed or 0, time_limit).check_resumes(stored, user_path(out or ""))
    check_pool(workers, ray)
    check_episodes(len(members := all_members(agents)), starts.count)
    TaskSpec.check(task, env, members)
    task_spec = TaskSpec.of(task, env)
    entries = entries_of(agents, task_spec)
    seed = unseen_seed(entries, task, single.game, starts.different) if seed is None else int(seed)
    starts.seed = first_seed(seed) if first is None else first
    scoreboard = Scoreboard(task_spec, single.game, entries, starts, single.max_steps, review=review)
    for row, caution in overlaps(entries, task, single.game, starts):
        scoreboard.cautions[row].append(caution)
        warnings.warn(caution, stacklevel=2)
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, ray))
        stack.enter_context(advice_on_resuming(out))
        folder = None
        if out is not None:
            settings = Settings.of(task, env, agents, starts, seed, time_limit)
            settings.add_fingerprints(agents, task_spec, fingerprinter)
            folder = stack.enter_context(open_folder(user_path(out), settings, entries))
        games = None if replays is None else claim_replays(user_path(replays), folder, stack)
        scoreboard.play(
            pool, with_examples=page is not None, replays=games, folder=folder, time_limit=time_limit, progress=progress
        )
        if optimal:
            scoreboard.find_optimum(pool, progress)
    title = _title(env, env_args, file if openings is None else openings)
    evaluations = Evaluations(
        dataclasses.replace(row, task=title, seed=seed, replays=str(games) if games else None)
        for row in scoreboard.summary()
    )
    if markup:
        write_table(markup, titled_tables(evaluations)[0])
    for path in filter(None, [sheet, folder.path / TABLE if folder else None]):
        scoreboard.write_table(path)
    for path in filter(None, [positions, folder.path / MISTAKES if folder and review else None]):
        write_text(path, "\n".join(f"{restore(mistake.position)}\n" for mistake in scoreboard.mistakes()))
    if page:
        from griddojo_agents.evaluation.report import write_evaluation

        write_evaluation(page, scoreboard, evaluations, task.arguments)
    return evaluations


def _told_apart(first: Any, rest: Any) -> tuple[Any, list[Any]]:
    """The env, or None, and the agents, which may begin in its place."""
    agents = [] if rest is None else as_list(rest)
    if _is_agent(first):
        return None, [*as_list(first), *agents]
    if not agents:
        raise InputError("Name at least one agent, such as 'random'.")
    return first, agents


def _is_agent(first: Any) -> bool:
    """An env's id wins over a folder of that name."""
    if not isinstance(first, str):
        return isinstance(first, os.PathLike | list | tuple)
    try:
        find_spec(public_name(first))
    except InputError as error:
        if (name := parse_name(first)).kind is FILE and name.path is None:
            raise InputError(f"{error} A run folder or a weights file may also come first.") from None
        return True
    return False


def _task(env: Any, env_args: Mapping[str, Any] | None) -> Task:
    task = Task.of(env, env_args).varied()
    if issubclass(task.game_type, TwoSidedGame) and task.arguments["opponent"] is None:
        raise InputError(
            "With opponent=None an agent plays both sides, which says nothing of its strength. Name an opponent such "
            f"as {task.game_type.default_opponent}, or hold a tournament."
        )
    return task


def _title(env: Any, env_args: Mapping[str, Any] | None, given: Any) -> str:
    """`given` is the file or list of the starts, unless they are dealt."""
    task, wrappers = Task.of(env, env_args), ", ".join(wrappers_of(env))
    is_dealt = given is None and task.arguments.get("boards") is None
    title = (task.varied() if is_dealt else task).title() + (f", inside {wrappers}" if wrappers else "")
    if given is None:
        return title
    return f"{title}, from {os.fspath(given) if isinstance(given, str | os.PathLike) else 'given starts'}"


def _check_outputs(out: Place, replays: Place) -> None:
    if out is not None:
        check_resumable(user_path(out), "evaluation")
    if replays is not None:
        check_folder(user_path(replays))


def _starts(task: Task, game: Game, episodes: int | None, boards: Any, openings: Any) -> Starts:
    """Their seed is set later, since it depends on the agents."""
    if sum(given is not None for given in (episodes, boards, openings)) > 1:
        raise InputError("Give only one of episodes, boards and openings: given starts set the number of episodes.")
    if boards is not None:
        return Starts.from_boards(task, read_starts(boards, game), 0, game)
    if openings is None:
        return Starts.dealt(task, DEFAULT_EPISODES if episodes is None else episodes, 0)
    if not isinstance(game, TwoSidedGame):
        raise InputError(f"Openings are for Gomoku and other games of two sides. For {game.name}, give boards.")
    return Starts.from_openings(task, read_starts(openings, game), 0)
