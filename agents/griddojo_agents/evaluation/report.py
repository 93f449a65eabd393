"""The page that `evaluate` writes."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from griddojo.core.game import Game
from griddojo.rendering.themes import DEFAULT_THEME
from griddojo.rendering.view import ADVISED, PLAYED
from griddojo.text.rules import text_rules_of
from griddojo_agents.agent.baselines import games_with
from griddojo_agents.episodes.tasks import public_arguments
from griddojo_agents.evaluation.jobs import Example
from griddojo_agents.evaluation.results import Evaluation, Mistake
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.evaluation.review.transcripts import graded_transcript
from griddojo_agents.evaluation.scoreboard import Scoreboard
from griddojo_agents.evaluation.tables import evaluation_tables
from griddojo_agents.replays import Replay
from griddojo_agents.replays.playing import set_up
from griddojo_agents.reports import plots
from griddojo_agents.reports.boards import MAX_MISTAKES_SHOWN, move_picture
from griddojo_agents.reports.clips import MAX_CLIPS, clip
from griddojo_agents.reports.page import Clip, Comparison, Page, Picture, Transcript


def write_evaluation(path: Path, scoreboard: Scoreboard, results: list[Evaluation], arguments: dict[str, Any]) -> None:
    """`arguments` are the env's."""
    labels, task, is_duel = [result.agent for result in results], scoreboard.task, bool(results[0].by_colour)
    rates: dict[str, Any] = {"score": [(r.score, r.score_interval) for r in results]} if is_duel else {}
    rates["wins" if is_duel else "success"] = [(r.success_rate, r.success_interval) for r in results]
    means = {} if is_duel else {"mean return": [(r.mean_return, r.return_interval) for r in results]}
    means["mean length"] = [(r.mean_length, r.length_interval) for r in results]
    figures = [plots.plot("Estimates and 95% intervals", plots.intervals, labels, rates, means)]
    episodes = [results.ravel() for results in scoreboard.results]
    kinds = {"won" if is_duel else "solved": [own["success"] for own in episodes]}
    kinds["lost" if is_duel else "failed"] = [own["points"] == 0 if is_duel else ~own["success"] for own in episodes]
    lengths = [own["length"] for own in episodes]
    everyone = np.concatenate(lengths)
    if varied := {name: each for name, each in kinds.items() if len(np.unique(everyone[np.concatenate(each)])) > 1}:
        figures.append(plots.plot("When episodes end", plots.endings, labels, lengths, varied))
    worst = [(result.agent, mistake) for result in results for mistake in result.worst or ()]
    comparisons = _comparisons(scoreboard.game, worst[:MAX_MISTAKES_SHOWN]) if worst else []
    Page(
        title=results[0].task or task.id,
        summary=f"{results[0].episodes:,} episodes for each agent, all on the same starts.",
        tables=evaluation_tables(results),
        plots=figures,
        clips=example_clips(labels, scoreboard.examples),
        clips_note="Each agent's first failures, and then first successes.",
        settings={
            "env": task.id,
            "arguments": ", ".join(f"{name}={value}" for name, value in public_arguments(arguments).items()),
            "agents": "\n".join(entry.name for entry in scoreboard.entries),
            "seed": results[0].seed,
        },
        comparisons=comparisons,
        comparisons_note=f"The first {len(comparisons)} of the worst positions." * (len(comparisons) < len(worst)),
        transcripts=transcripts(
            (f"{label}, episode {episode}: {replay.ending}", replay)
            for label, examples in zip(labels, scoreboard.examples, strict=True)
            for _, episode, replay in examples
        ),
    ).write(path)


def _comparisons(game: Game, worst: Sequence[tuple[str, Mistake]]) -> list[Comparison]:
    """Each labelled mistake beside a better move. A mistake holds its moves as words, so they are looked up."""
    found, view, rules = [], game.view(DEFAULT_THEME), text_rules_of(game)
    with Judge(game) as judge:
        for label, mistake in worst:
            state = set_up(game, game.notation.parse_starts(mistake.position)[0][1])
            moves = {judge.grader.describe(m): m for move in rules.legal_moves(state) for m in (move[::-1], move)}
            shown = [("Played", mistake.played, PLAYED), *(("Better", best, ADVISED) for best in mistake.best[:1])]
            pictures = [
                Picture(f"{heading}: {words}", move_picture(view, state, moves.get(words, ()), colour))
                for heading, words, colour in shown
            ]
            title, basis = f"{label}, episode {mistake.episode}, move {mistake.move}", ("estimated", "proved")
            found.append(Comparison(title, f"loses {mistake.loss:.2g}", f"That is {basis[mistake.exact]}.", pictures))
    return found


def transcripts(games: Iterable[tuple[str, Replay]]) -> list[Transcript]:
    """Those of the titled games that have one. Their moves are graded here, if the game has a grader."""
    found = []
    for title, replay in games:
        if replay.transcript and replay.game.name in games_with("grader"):
            sides = {exchange.side for exchange in replay.transcript}
            with Judge(replay.game) as judge:
                moves = judge.review(replay, side=sides.pop() if len(sides) == 1 else None)
            found.append(graded_transcript(title, replay, moves, judge.grader))
        elif replay.transcript:
            found.append(graded_transcript(title, replay, [], None))
    return found


def example_clips(labels: Sequence[str], examples: Sequence[Sequence[Example]]) -> list[Clip]:
    """Failures first, a turn for each agent, with room left for two successes."""

    def in_turn(is_success: bool) -> list[tuple[str, Example]]:
        own = (
            [(label, e) for e in each if e.is_success == is_success]
            for label, each in zip(labels, examples, strict=True)
        )
        return [entry for turn in itertools.zip_longest(*own) for entry in turn if entry]

    failures, successes = in_turn(False), in_turn(True)
    chosen = [*failures[: MAX_CLIPS - min(2, len(successes))], *successes][:MAX_CLIPS]
    return [
        clip(
            replay,
            label,
            "success" if is_success else "draw" if replay.winner == 0 else "failure",
            is_failure=not is_success,
            note=f"Episode {episode}, from reset(seed={replay.info['seed']}).",
        )
        for label, (is_success, episode, replay) in chosen
    ]
