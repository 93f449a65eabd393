"""A pack's model card, in the form that the Hugging Face Hub reads."""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

import griddojo
from griddojo_agents.agent.names import format_value
from griddojo_agents.evaluation import Evaluation
from griddojo_agents.evaluation.tables import titled_tables
from griddojo_agents.learning.stored.weights import Description
from griddojo_agents.reports.markup import markdown_table, markdown_text

VIDEO = "replay.mp4"  # which the Hub shows beside a card


class Training(NamedTuple):
    """What is known of how some weights came about."""

    algorithm: str = ""  # or nothing, if there is no recipe
    checkpoint: str = ""  # the one of a new run that has the same weights, if the recipe is sure to give them
    caution: str = ""  # why it is not
    missing: Sequence[str] = ()
    needs_trust: bool = False
    has_curve: bool = False


def model_card(
    title: str, description: Description, results: list[Evaluation], env_args: Mapping[str, Any], training: Training
) -> str:
    """`results` has the agent's first, and `env_args` are those that it was measured with."""
    own, table = results[0], titled_tables(results)[0]
    timed = table.headings.index("per move")  # which tells of the author's machine
    rows = [[*row[:timed], *row[timed + 1 :]] for row in (table.headings, *table.rows)]
    measure = ["griddojo", "evaluate", ".", "random", "--episodes", str(own.episodes), "--seed", str(own.seed)]
    measure += [word for key, value in env_args.items() for word in ("--env-arg", f"{key}={format_value(value)}")]
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["text"] = markdown_text
    return templates.from_string(Path(__file__).with_name("card.md").read_text("utf-8")).render(
        header={key: json.dumps(value) for key, value in _header(title, description, own).items()},
        title=title,
        weights=description,
        results_title=table.title,
        results=markdown_table(table._replace(headings=rows[0], rows=rows[1:])),  # type: ignore[arg-type]
        measure=" ".join(shlex.join(measure).splitlines()),
        trust=" --trust" * description.network.is_users,
        training=training,
        video=VIDEO,
        version=griddojo.__version__,
    )


def _header(title: str, description: Description, own: Evaluation) -> dict[str, Any]:
    """The card's YAML, of which JSON is a part."""
    env, task = description.env.rpartition("/")[2], "reinforcement-learning"
    figures = {"mean_reward": own.mean_return, "success_rate": own.success_rate, "score": own.score}
    result = {
        "task": {"type": task, "name": task},
        "dataset": {"type": env, "name": own.task},
        "metrics": [
            {"type": name, "name": name, "value": round(value, 4), "verified": False}
            for name, value in figures.items()
            if value is not None
        ],
    }
    return {
        "library_name": "griddojo",
        "pipeline_tag": task,
        "tags": [task, "deep-reinforcement-learning", description.game, env],
        "model-index": [{"name": title, "results": [result]}],
    }
