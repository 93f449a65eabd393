"""`griddojo list`."""

from typing import Any

from griddojo.core.catalogue import installed_specs
from griddojo_agents.agent.registry import BUILT_INS
from griddojo_agents.learning.stored.recipes import load_recipe, shipped_recipes
from griddojo_agents.pretrained import PREFIX, cards
from griddojo_app.output import print_json, print_table

_OTHER_AGENTS = {
    "FOLDER or FILE": "a run from `griddojo train`, or its weights; options checkpoint=, temperature=, beam=, sims=",
    "gomocup:PATH": "Gomoku only: any Gomocup engine; options ms=, grace=",
    "llm:MODEL,url=URL": "a language model behind an OpenAI-compatible server; options key_env=, prompt=, board=",
    "python:MODULE:NAME": "your own, called as NAME(env, seed=seed, **options)",
}


def print_catalogue(as_json: bool) -> None:
    envs = [{"id": spec.id, "preset": spec.kwargs} for spec in installed_specs()]
    agents = [{"name": name, "game": a.game or "all", "summary": a.summary} for name, a in BUILT_INS.items()]
    agents += [{"name": PREFIX + name, "game": c["game"], "summary": c["summary"]} for name, c in cards().items()]
    agents += [{"name": name, "game": "all", "summary": summary} for name, summary in _OTHER_AGENTS.items()]
    loaded = {name: load_recipe(name) for name in shipped_recipes()}
    recipes = [{"name": n, "algorithm": r.algorithm, "env": r.env, "steps": r.total_steps} for n, r in loaded.items()]
    sections: dict[str, list[dict[str, Any]]] = {"environment": envs, "agent": agents, "recipe": recipes}
    for kind, entries in sections.items():
        if as_json:
            for entry in entries:
                print_json({"kind": kind, **entry})
        else:
            print_table(f"{kind.title()}s", list(entries[0]), ([_text(v) for v in e.values()] for e in entries))


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    return f"{value:,}" if isinstance(value, int) else str(value)
