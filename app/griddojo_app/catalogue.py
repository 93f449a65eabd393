"""`griddojo list`."""

from typing import Any

from griddojo.core.catalogue import installed_specs
from griddojo_agents.agent.baselines import installed_baselines
from griddojo_agents.agent.kinds import KINDS
from griddojo_agents.learning.stored.recipes import load_recipe, shipped_recipes
from griddojo_agents.pretrained import PREFIX, cards
from griddojo_app.output import print_json, print_table


def print_catalogue(as_json: bool) -> None:
    envs = [{"id": spec.id, "preset": spec.kwargs} for spec in installed_specs()]
    agents = [
        {"name": name, "game": each.game or "all", "summary": agent.summary}
        for each in installed_baselines()
        for name, agent in each.agents.items()
    ]
    agents += [{"name": PREFIX + name, "game": c["game"], "summary": c["summary"]} for name, c in cards().items()]
    agents += [{"name": kind.usage, "game": "all", "summary": kind.summary} for kind in KINDS if kind.usage]
    loaded = {name: load_recipe(name) for name in shipped_recipes()}
    recipes = [{"name": n, "algorithm": r.algorithm, "env": r.env, "steps": r.total_steps} for n, r in loaded.items()]
    sections: dict[str, list[dict[str, Any]]] = {"environment": envs, "agent": agents, "recipe": recipes}
    for section, entries in sections.items():
        if as_json:
            for entry in entries:
                print_json({"kind": section, **entry})
        else:
            print_table(f"{section.title()}s", list(entries[0]), ([_text(v) for v in e.values()] for e in entries))


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    return f"{value:,}" if isinstance(value, int) else str(value)
