"""The page that `evaluate` writes."""

from pathlib import Path
from typing import Any

import numpy as np

from griddojo_agents.evaluation.evaluator import Evaluator
from griddojo_agents.evaluation.summary import Evaluation
from griddojo_agents.reports import plots
from griddojo_agents.reports.clips import example_clips
from griddojo_agents.reports.page import Page
from griddojo_agents.reports.tables import evaluation_tables


def write_evaluation(path: Path, evaluator: Evaluator, results: list[Evaluation], source: str) -> None:
    """`source` is the file that the starts came from, if any."""
    labels, task, is_duel = [result.agent for result in results], evaluator.task, bool(results[0].by_colour)
    rates: dict[str, Any] = {"score": [(r.score, r.score_interval) for r in results]} if is_duel else {}
    rates["wins" if is_duel else "success"] = [(r.success_rate, r.success_interval) for r in results]
    means = {} if is_duel else {"mean return": [(r.mean_return, r.return_interval) for r in results]}
    means["mean length"] = [(r.mean_length, r.length_interval) for r in results]
    figures = [plots.plot("Estimates and 95% intervals", plots.intervals, labels, rates, means)]
    lengths, success, points = (evaluator.results[name] for name in ("length", "success", "points"))
    kinds = {"won": success, "lost": points == 0} if is_duel else {"solved": success, "failed": ~success}
    if varied := {name: chosen for name, chosen in kinds.items() if chosen.any() and np.ptp(lengths[chosen])}:
        figures.append(plots.plot("When episodes end", plots.endings, labels, lengths, varied))
    arguments = {name: _plain(value) for name, value in task.arguments.items()}
    rival = f" against {arguments['opponent']}" if is_duel else ""
    Page(
        title=task.id.partition("/")[2],
        summary=f"{results[0].episodes:,} episodes for each agent{rival}, all on the same starts.",
        tables=evaluation_tables(results),
        plots=figures,
        clips=example_clips(labels, evaluator.examples),
        clips_note="Each agent's first failures, and then first successes.",
        settings={
            "env": task.id,
            "arguments": ", ".join(f"{name}={value}" for name, value in arguments.items()),
            "agents": "\n".join(entrant.name or entrant.label for entrant in evaluator.entrants),
            **({"starts": source} if source else {}),
            "seed": evaluator.starts.seed,
        },
    ).write(path)


def _plain(value: Any) -> Any:
    """An opponent that is an object goes by its label or its class."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return getattr(value, "label", type(value).__name__) if hasattr(value, "act") else value
