"""Keeps a test away from the starts that its agents were trained on, and says so if the user asks for those."""

import itertools
from collections.abc import Iterator

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.starts import read_starts
from griddojo_agents.agent.names import format_value
from griddojo_agents.episodes.provenance import Provenance, board_digest, provenance_of, shared, task_options
from griddojo_agents.episodes.seeds import MAX_EPISODES, first_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task, as_json
from griddojo_agents.evaluation.entries import Entry

_SEEDS_TRIED = 10_000


def unseen_seed(entries: list[Entry], task: Task, game: Game, count: int) -> int:
    """The lowest `--seed` whose first `count` starts none of the entries was trained on.

    Weights that do not say may have learned from a dataset of version 0.1.0, which by default held the starts of 0.
    """
    if any(task.arguments.get(name) is not None for name in ("num_levels", "boards")):
        return 0  # a seed only chooses among those
    return _lowest_unseen(Provenance().including(*itertools.chain(*map(_provenances, entries))), count)


def _on_unseen_levels(task: Task, seen: Provenance) -> Task:
    """If some of the task's levels have been seen, the task with as many that have not."""
    if task.arguments.get("num_levels") is None:
        return task
    levels = Provenance.of_starts(task.arguments, task.game()).levels
    return task.changed({"start_level": _unseen_level(seen)}) if shared(seen.levels, levels) else task


def on_unseen_starts(task: Task, seen: Provenance) -> Task:
    """The task without the levels and boards that have been seen. If that leaves no board, its starts are dealt."""
    if (boards := task.arguments.get("boards")) is None or not seen.boards:
        return _on_unseen_levels(task, seen)
    starts, known = read_starts(boards, game := task.game()), set(seen.boards)
    left = [start for start in starts if board_digest(start, game) not in known]
    return task if len(left) == len(starts) else task.changed({"boards": left or None})


def overlaps(entries: list[Entry], task: Task, game: Game, starts: Starts) -> Iterator[tuple[int, str]]:
    """The number of each entry that knows some of these starts, or was trained for another task, and a sentence."""
    runs, count = [_provenances(entry) for entry in entries], starts.different
    everyone, tested = Provenance().including(*itertools.chain(*runs)), Provenance()
    if everyone != Provenance():
        tested = Provenance.of_starts({"boards": starts.given} if starts.given else task.arguments, game)
    seeds = [] if tested.levels or tested.boards else [[starts.seed, starts.seed + count]]
    for number, (entry, each) in enumerate(zip(entries, runs, strict=True)):
        own, trained = Provenance().including(*each), f"{entry.label} was trained on"
        if (both := shared(own.seeds, seeds)) or (seeds and starts.seed < MAX_EPISODES and not own.is_complete):
            known = f"{trained} {both:,} of these {count:,} starts."
            unknown = f"{entry.label} does not record what it was trained on, which may include these starts."
            yield number, f"{known if both else unknown} For new ones, use --seed {_lowest_unseen(everyone, count)}."
        if both := shared(own.levels, tested.levels):
            remedy = f"--env-arg start_level={_unseen_level(everyone)}"
            yield number, f"{trained} {both:,} of these levels. For new ones, use {remedy}."
        if both := len(set(own.boards) & set(tested.boards)):
            yield number, f"{trained} {both:,} of these boards. For new ones, give others, or let them be dealt."
        for other in filter(None, dict.fromkeys(other_task(entry.label, run, game) for run in each)):
            yield number, other


def other_task(label: str, provenance: Provenance, game: Game) -> str | None:
    """How an agent's task differs from this game, if it does. Every evaluation varies the openings and the colours."""
    now, varied = as_json(task_options(game)), {*game.varied_starts, *game.varied_levels, "color"}
    trained = {} if provenance.options is None else as_json(game.default_options()) | provenance.options
    options = {name: value for name, value in trained.items() if name not in varied}
    changes = [f"{name}={format_value(value)}" for name, value in options.items() if now.get(name, value) != value]
    task = f"{provenance.env.rpartition('/')[2]}, with {', '.join(changes)}"
    return f"{label} was trained for another task: {task}." if changes else None


def _provenances(entry: Entry) -> list[Provenance]:
    return [provenance_of(spec) for spec in entry.specs]


def _lowest_unseen(seen: Provenance, count: int) -> int:
    for seed in range(0 if seen.is_complete else 1, _SEEDS_TRIED):
        if not shared(seen.seeds, [[first_seed(seed), first_seed(seed) + count]]):
            return seed
    raise InputError(f"These agents were trained on starts of every seed below {_SEEDS_TRIED:,}. Give a --seed.")


def _unseen_level(seen: Provenance) -> int:
    return max(stop for _, stop in seen.levels)
