"""Sweeps: a folder of runs for each combination of some recipe keys' values, and their table and plot."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.files.folders import atomic_path
from griddojo.files.text import parse_file
from griddojo_agents.agent.names import format_value, parse_value
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
from griddojo_agents.evaluation.intervals import mean_interval
from griddojo_agents.learning.stored.runs import SCORE, Row, Run
from griddojo_agents.learning.training.checkpoints import was_validated_on_training_starts
from griddojo_agents.reports.tables import Cell, Interval, Table, figure_cell
from griddojo_agents.runtime.documents import Document, write_csv, write_text
from griddojo_agents.runtime.folders import seed_folders

MAX_VARIANTS = 64

_FOLDER_NAME = re.compile(r"\w[\w.=,+-]{0,99}", re.ASCII)
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|.""", re.DOTALL)


class Sweep(Document):
    """`sweep.json`."""

    kind: ClassVar[str] = "sweep"
    version: ClassVar[int] = 1

    variants: dict[str, dict[str, Any]]  # the swept keys' values, by the name of the folder with their runs

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Sweep":
        """Every combination of these keys' values. The last key changes fastest."""
        if not isinstance(values, Mapping) or not values:
            raise InputError(
                f"A sweep maps recipe keys to their values, as in {{'ppo.clip': [0.1, 0.2]}}, not {values!r}."
            )
        lists = {key: _plain_values(key, each) for key, each in values.items()}
        check_int("The number of combinations in a sweep", math.prod(map(len, lists.values())), 1, MAX_VARIANTS)
        variants = [dict(zip(lists, chosen, strict=True)) for chosen in itertools.product(*lists.values())]
        return cls(variants={_folder_name(number, variant): variant for number, variant in enumerate(variants, 1)})

    @classmethod
    def read(cls, folder: Path) -> "Sweep | None":
        if not (path := folder / "sweep.json").is_file():
            return None
        sweep = parse_file(path, cls.parse)
        if not sweep.variants or not all(map(_FOLDER_NAME.fullmatch, sweep.variants)):
            raise InputError(f"{path} is damaged: its variants must be the names of folders beside it.")
        return sweep

    def write(self, folder: Path) -> None:
        write_text(folder / "sweep.json", self.text())

    def runs(self, folder: Path) -> dict[str, list[Path]]:
        """Each variant's runs, by its label."""
        return {
            _label(values): seed_folders(folder / name) or [folder / name] for name, values in self.variants.items()
        }


class VariantResult(NamedTuple):
    """A variant's runs at their last validation. `improvement` is over the first variant."""

    variant: str
    runs: int
    steps: int  # of the run that has the fewest
    success_rate: float
    success_interval: Interval | None
    mean_length: float
    iqm_return: float
    iqm_interval: Interval | None
    improvement: float | None
    improvement_interval: Interval | None
    task: str
    on_training_starts: bool


def run_folders(folder: Path) -> list[Path]:
    """The runs in a sweep or in a folder of seeds, or else the folder itself."""
    if sweep := Sweep.read(folder):
        return [run for runs in sweep.runs(folder).values() for run in runs]
    return seed_folders(folder) or [folder]


def parse_sweep(texts: Iterable[str]) -> dict[str, list[Any]]:
    """`KEY=A,B,C` texts from a command line. A comma inside brackets or quotes belongs to its value."""
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = (part.strip() for part in text.partition("="))
        words, depth = [""], 0
        for token in _TOKEN.findall(listed):
            depth += (token in "[({") - (token in "])}")
            if token in ",\N{FULLWIDTH COMMA}" and not depth:
                words.append("")
            else:
                words[-1] += token
        if depth or not (key and all(map(str.strip, words))):
            raise InputError(f"Expected KEY=A,B,C, such as ppo.clip=0.1,0.2, not {text!r}.")
        if key in sweep:
            raise InputError(f"{key} is swept twice. Give all its values at once, as in {key}=A,B,C.")
        sweep[key] = [parse_value(word.strip()) for word in words]
    return sweep


def sweep_results(folder: Path, sweep: Sweep) -> list[VariantResult]:
    """The last validation counts, and not the best, which was picked for its luck as well as for its strength."""
    results, first, runs = [], np.zeros(0), sweep.runs(folder)
    for number, (label, curves) in enumerate(_curves(folder, sweep).items()):
        if not (last := [curve[-1] for curve in curves]):
            continue
        successes, lengths, returns = (
            np.array([row[f"validation/{name}"] for row in last])
            for name in ("success_rate", "mean_length", "mean_return")
        )
        first = returns if number == 0 else first
        iqm, iqm_interval = interquartile_mean(returns, _return_range(Run(runs[label][0])))
        gain, gain_interval = probability_of_improvement(returns, first) if number and len(first) else (None, None)
        results.append(
            VariantResult(
                label,
                len(last),
                int(min(row["steps"] for row in last)),
                float(successes.mean()),
                mean_interval(successes, (0, 1)) if len(last) > 1 else None,
                float(lengths.mean()),
                iqm,
                iqm_interval,
                gain,
                gain_interval,
                _task_title(Run(runs[label][0]), last[0]),
                any(was_validated_on_training_starts(Run(run)) for run in runs[label]),
            )
        )
    return results


def sweep_table(results: list[VariantResult]) -> Table:
    rows = [
        [
            Cell(row.variant, "on its training starts" * row.on_training_starts),
            Cell(str(row.runs)),
            Cell(f"{row.steps:,}"),
            figure_cell(row.success_rate, row.success_interval, ".1%"),
            Cell(f"{row.mean_length:.1f}"),
            figure_cell(row.iqm_return, row.iqm_interval, "z.2f"),
            _improvement_cell(row),
        ]
        for row in results
    ]
    headings = ("variant", "runs", "steps", "success", "length", "IQM return", "beats the first")
    note = "Each run's last validation. Intervals are 95%, and allow for kinds of run that these seeds have not shown."
    if any(row.on_training_starts for row in results):
        note += " Figures from training starts say nothing of new ones, on which `griddojo report` measures."
    return Table(f"Sweep on {'; '.join(dict.fromkeys(row.task for row in results))}", headings, rows, note)


def write_results(folder: Path, sweep: Sweep) -> None:
    """`sweep.csv` and `sweep.png`."""
    from griddojo_agents.learning.training.curves import variants_figure

    rows = []
    for result in sweep_results(folder, sweep):
        row = result._asdict()
        for name in ("success", "iqm", "improvement"):
            row[f"{name}_low"], row[f"{name}_high"] = row.pop(f"{name}_interval") or (None, None)
        rows.append(row)
    if rows:
        write_csv(folder / "sweep.csv", list(rows[0]), rows)
        with atomic_path(folder / "sweep.png") as partial:
            variants_figure(_curves(folder, sweep)).savefig(partial, dpi=100)


def _improvement_cell(row: VariantResult) -> Cell:
    """One run of each cannot tell how often one beats the other."""
    if row.improvement is None or row.improvement_interval is None:
        return Cell("" if row.improvement is None else "needs --seeds")
    return figure_cell(row.improvement, row.improvement_interval, ".0%")


def _task_title(run: Run, validation: Row) -> str:
    """With the opponents that were met in this validation."""
    recipe = run.recipe()
    opponents = " and ".join(name.removeprefix(SCORE) for name in validation if name.startswith(SCORE))
    return Task.of(recipe.env, recipe.env_args).alone().title() + (opponents and f" against {opponents}")


def _return_range(run: Run) -> Interval | None:
    """Of the run's task. This makes no opponent, and reads no file that the recipe names."""
    recipe = run.recipe()
    task = Task.of(recipe.env, recipe.env_args)
    unused = ("boards", *task.game_type.cosmetic_options)
    arguments = {name: None if name == "opponent" else v for name, v in task.arguments.items() if name not in unused}
    with Task(task.spec, arguments).make() as env:
        max_steps = env.max_steps
    return env.game.return_range(max_steps)


def _curves(folder: Path, sweep: Sweep) -> dict[str, list[list[Row]]]:
    """For each variant, the validations of each run that has had one."""
    return {
        label: [curve for run in runs if (curve := Run(run).validations())]
        for label, runs in sweep.runs(folder).items()
    }


def _plain_values(key: str, values: Any) -> list[Any]:
    if key == "seed":
        raise InputError("To train several seeds, use --seeds N, with --seed for the first.")
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"The values of {key} in a sweep are a list, not {values!r}.")
    try:
        listed = json.loads(json.dumps(list(values), default=lambda v: str(v) if isinstance(v, Path) else v.tolist()))
    except AttributeError:
        raise InputError(
            f"The values of {key} must be what a recipe can hold: text, numbers, lists or tables."
        ) from None
    if repeated := [value for number, value in enumerate(listed) if value in listed[:number]]:
        raise InputError(f"The sweep has {key}={format_value(repeated[0])} twice.")
    return listed


def _label(variant: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={format_value(value)}" for key, value in variant.items())


def _folder_name(number: int, variant: Mapping[str, Any]) -> str:
    """With only those characters that every file system takes, and that need no quotes in a shell."""
    words = (f"{key.rpartition('.')[2]} {value}" for key, value in variant.items())
    return re.sub(r"[^\w.+]+", "-", " ".join([str(number), *words]), flags=re.ASCII)[:80].rstrip("-.")
