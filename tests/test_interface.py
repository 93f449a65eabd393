"""What a release has offered stays: tests/data/interface.txt lists it, and lines are only ever added to that."""

import dataclasses
import importlib
import inspect
from pathlib import Path

import gymnasium as gym
import typer
from pydantic import BaseModel

import griddojo
from griddojo_agents.agent.registry import BUILT_INS
from griddojo_agents.learning.agent import load_agent
from griddojo_agents.learning.recipes import Recipe, shipped_recipes
from griddojo_agents.pretrained import cards
from griddojo_app.cli import app
from helpers import make

ROOT = Path(__file__).parents[1]
LISTED = ROOT / "tests" / "data" / "interface.txt"
INSIDES = ("unchecked", "position")  # of a State: the kernels' arrays may change


def parameters(name, function):
    """With the place of each that can be given without its name, and each default."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name != "self":
            where = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
            yield f"{name}({where}{parameter.replace(annotation=parameter.empty)})"


def members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("griddojo")]
    names = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    yield from (f"{name}.{member}" for member in names if not member.startswith("_") and member not in INSIDES)


def python_names():
    for path in ROOT.glob("[ae]*/griddojo*/**/__init__.py"):
        if "__all__" in path.read_text("utf-8"):
            module = importlib.import_module(".".join(path.parent.relative_to(ROOT).parts[1:]))
            for name in module.__all__:
                yield (full_name := f"{module.__name__}.{name}")
                if inspect.isfunction(value := getattr(module, name)):
                    yield from parameters(full_name, value)
                elif inspect.isclass(value) and (dataclasses.is_dataclass(value) or issubclass(value, tuple)):
                    yield from () if issubclass(value, griddojo.core.game.Game) else members(full_name, value)


def envs():
    for env_id in griddojo.ENV_IDS:
        env = make(env_id)
        yield f"{env_id}: {env.observation_space.shape} and {env.action_space.n} actions"
        yield from (f"{env_id}: {name}={value!r}" for name, value in gym.spec(env_id).kwargs.items())
        options = (*(field.name for field in dataclasses.fields(env.game)), *env.batch_type.option_names)
        yield from (f"{env.game.name} option {name}" for name in options)
        yield from (f"{env.game.name} info {key}" for key in env.reset(seed=0)[1])


def commands(name, command):
    yield name
    for place, parameter in enumerate(command.params):
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"{name} {flag}" if flag.startswith("-") else f"{name} ({place}: {flag})" for flag in flags)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", subcommand)


def agents():
    factories = {name: entry.factory.split(":") for name, entry in BUILT_INS.items()}
    made = {n: getattr(importlib.import_module(f"griddojo_agents.{m}"), f) for n, (m, f) in factories.items()}
    for name, factory in (made | {f"pretrained:{name}": load_agent for name in cards()}).items():
        yield f"agent {name}"
        options = inspect.signature(factory).parameters.values()
        yield from (f"agent {name},{option.name}=" for option in options if option.kind is option.KEYWORD_ONLY)


def recipe_keys(prefix, model):
    for name, field in model.model_fields.items():
        is_table = isinstance(field.default, BaseModel)
        yield from recipe_keys(f"{prefix}{name}.", type(field.default)) if is_table else [prefix + name]


def offered():
    recipes = [f"recipe {name}" for name in shipped_recipes()] + list(recipe_keys("recipe key ", Recipe))
    return {*python_names(), *envs(), *commands("griddojo", typer.main.get_command(app)), *agents(), *recipes}


def test_the_interface_is_the_listed_one():
    listed, now = set(LISTED.read_text("utf-8").splitlines()), offered()
    assert not listed - now, "This would break programs that are written against a release."
    assert not now - listed, f"Add these lines to {LISTED.name}:\n" + "\n".join(sorted(now - listed))
