"""Play every shipped agent on every env that it fits, and write the table into docs/agents.md.

    python scripts/manual/agent_table.py --workers 2

An agent fits an env if `make_agent` takes the two together. With --only, just new agents and those whose names begin so
are played.
"""

import re
from pathlib import Path

import typer

from griddojo import ENV_IDS, GriddojoError, InputError
from griddojo_agents import evaluate, make_agent
from griddojo_agents.agent.registry import names_for
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation import Evaluation, wilson_interval
from griddojo_agents.pretrained import PREFIX

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"
HEADINGS = ("env", "agent", "episodes", "result", "95% interval", "mean length")
EPISODES, FEWER = 200, 20
#: These think for a tenth of a second or more a move, or for seconds an episode.
SLOW = (
    "threat:5",
    "threat:ms=100",
    "rollout",
    *(PREFIX + name for name in ("gomoku9", "gomoku15", "gomoku15-v2", "puzzle24")),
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


def cells(result: Evaluation) -> tuple[str, ...]:
    is_duel = result.score is not None
    share = result.score if is_duel else result.success_rate
    assert share is not None
    interval = wilson_interval(share * result.episodes, result.episodes)
    return str(result.episodes), f"{share:.1%}", f"{interval[0]:.0%} to {interval[1]:.0%}", f"{result.mean_length:.1f}"


def row(task: Task, name: str, workers: int) -> tuple[str, ...]:
    episodes = FEWER if name in SLOW or (task.id, name) == ("griddojo/Puzzle24-v0", "quick") else EPISODES
    try:
        return cells(evaluate(task.id, name, episodes=episodes, workers=workers)[0])
    except InputError:
        raise
    except GriddojoError:  # a solver has reached its limit
        return "", "gives up", "", ""


def listed() -> dict[tuple[str, str], tuple[str, ...]]:
    """The page's results, by env and agent."""
    results, env = {}, ""
    for line in re.findall(r"^\|(.*)\|$", PAGE.read_text("utf-8"), flags=re.M):
        title, name, *figures = (cell.strip(" `") for cell in line.split("|"))
        results[env := title or env, name] = tuple(figures)
    return results


def main(workers: int = 1, only: list[str] | None = None) -> None:
    rows, known = [HEADINGS, ("---",) * len(HEADINGS)], listed()
    for task in map(Task.of, ENV_IDS):
        names = [name for name in contestants(task.game_type.name) if fits(name, task)]
        for name in names:
            env = task.id.removeprefix("griddojo/")
            kept = known.get((env, name)) if only and not name.startswith(tuple(only)) else None
            rows.append((f"`{env}`" if name == names[0] else "", f"`{name}`", *(kept or row(task, name, workers))))
            print(*rows[-1], flush=True)
    table = "".join(f"| {' | '.join(each)} |\n".replace("|  ", "| ") for each in rows)
    PAGE.write_text(re.sub(r"(^\|.*\n)+", lambda _: table, PAGE.read_text("utf-8"), count=1, flags=re.M), "utf-8")


if __name__ == "__main__":
    typer.run(main)
