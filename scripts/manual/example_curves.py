"""Plot the CSV files of the single-file examples, for the manual.

python examples/masked_ppo.py --out ppo.csv
python scripts/manual/example_curves.py ppo.csv docs/images/masked-ppo.png
"""

from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter


def main(table: Path, out: Path) -> None:
    rows, figure = np.genfromtxt(table, delimiter=",", names=True), Figure((8, 2.6), layout="constrained")
    solved, returns = figure.subplots(1, 2)
    for axes, column in ((solved, "success_rate"), (returns, "mean_return")):
        axes.plot(rows["steps"], rows[column], color="#0072b2")
        axes.set(xlabel="steps", title=column, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    solved.yaxis.set_major_formatter(PercentFormatter(1))
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    typer.run(main)
