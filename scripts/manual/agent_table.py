"""Play every shipped agent on every env of its game that it fits, and write the tables into docs/figures.md.

    python scripts/manual/agent_table.py --workers 2

With --only, just new agents and those whose names begin so are played. With --game, just that game's agents are.
"""

import re
from pathlib import Path

import typer

from griddojo import ENV_IDS, GriddojoError, InputError
from griddojo_agents import evaluate, make_agent
from griddojo_agents.agent.registry import names_for
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.pretrained import PREFIX

PAGE = Path(__file__).parents[2] / "docs" / "figures.md"
EPISODES, FEWER = {"lianliankan": 1000, "puzzle": 200, "gomoku": 200}, 20
#: These think for a tenth of a second or more a move, or for seconds an episode.
SLOW = (
    "threat:5",
    "threat:6",
    "threat:ms=100",
    "rollout",
    *(PREFIX + name for name in ("gomoku9", "gomoku15", "gomoku15-v2", "gomoku15-zero", "puzzle24")),
)
#: Of the sparring levels, the table has only the first, a middle one and the last.
BETWEEN = {f"sparring:{level}" for level in range(1, 13)} - {"sparring:1", "sparring:6", "sparring:12"}


def contestants(game: str) -> list[str]:
    names = ["threat:ms=100" if name == "threat" else name for name in names_for(game) if name not in BETWEEN]
    return names + [f"{name},sims=0" for name in names if name.startswith(f"{PREFIX}gomoku")]


def fits(name: str, task: Task) -> bool:
    with task.make() as env:
        try:
            make_agent(name, env)
        except InputError:
            return False
    return True


def cell(task: Task, name: str, workers: int) -> str:
    """The agent's result, with its mean length in the puzzle, and a dagger if it has played few episodes."""
    if not fits(name, task):
        return ""
    game = task.game_type.name
    is_slow = name in SLOW or (task.id, name) == ("griddojo/Puzzle24-v0", "quick")
    try:
        (result,) = evaluate(task.id, name, episodes=FEWER if is_slow else EPISODES[game], seed=0, workers=workers)
    except InputError:
        raise
    except GriddojoError:  # a solver has reached its limit
        return "gives up"
    share = result.success_rate if result.score is None else result.score
    length = f" ({result.mean_length:.1f})" if game == "puzzle" and share == 1 else ""
    return f"{share:.1%}{'†' * is_slow}{length}"


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n".replace("|  ", "| ")


def rewrite(game: str, only: tuple[str, ...], workers: int) -> None:
    tasks = [task for task in map(Task.of, ENV_IDS) if task.game_type.name == game]
    heading = line("agent", *(f"`{task.id.removeprefix('griddojo/')}`" for task in tasks))
    table = re.compile(re.escape(heading) + r"(\|.*\n)+")
    old = table.search(PAGE.read_text("utf-8"))
    assert old, f"{PAGE} has no table with the heading {heading}"
    known = {row.split("`")[1]: row for row in old[0].splitlines(keepends=True)[2:]}
    rows = [heading, line(*["---"] * (len(tasks) + 1))]
    for name in contestants(game):
        kept = known.get(name) if only and not name.startswith(only) else None
        rows.append(kept or line(f"`{name}`", *(cell(task, name, workers) for task in tasks)))
        print(rows[-1], end="", flush=True)
    PAGE.write_text(table.sub(lambda _: "".join(rows), PAGE.read_text("utf-8")), "utf-8")


def main(workers: int = 1, only: list[str] | None = None, game: str | None = None) -> None:
    for each in [game] if game else EPISODES:
        rewrite(each, tuple(only or ()), workers)


if __name__ == "__main__":
    typer.run(main)
