"""Fills in what a recipe leaves out, to suit its task: from the game's own default, and else from a general one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.agent.baselines import Choices, games_with, load_part
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.kinds import ALGORITHMS, NETWORKS
from griddojo_agents.learning.stored.recipe_paths import pinned
from griddojo_agents.learning.stored.recipes import Recipe, checked_recipe, overridden, read_recipe
from griddojo_agents.learning.stored.weights import Description, find_weights, read_weights
from griddojo_agents.learning.training.general import general_recipe
from griddojo_agents.learning.training.random_play import from_random_play

MINUTES = 5

_WARM_STARTED = ALGORITHMS.keys() - {"imitation"}  # a user's own would get the credit for a teacher's work

Values = dict[str, Any]


def fitted_recipe(source: str | os.PathLike[str], overrides: Mapping[str, Any]) -> Recipe:
    """From an env's id, a shipped recipe's name or a file. A `complete` one gets only what another algorithm needs."""
    given = pinned(overridden(stated := read_recipe(source), overrides))
    if "minutes" in overrides:
        _keep_share_of_warm_start(stated, given, overrides)
    if not given.keys() & {"steps", "minutes"}:
        given["minutes"] = MINUTES
    if not given.get("complete"):
        given = _merged(_defaults(given, source, stated), given)
    elif (algorithm := overrides.get("algorithm")) in list(ALGORITHMS) and algorithm not in stated:
        tables = ALGORITHMS[algorithm].tables
        given = _merged({key: table for key, table in _defaults(given, source, stated).items() if key in tables}, given)
    recipe = checked_recipe(given, source)
    if recipe.steps > 1 and 0 < (share := recipe.imitation.steps) < 1:
        warm = min(max(1, round(share * recipe.steps)), recipe.steps - 1) * (len(recipe.algorithms) > 1)
        return checked_recipe(_merged(given, {"steps": recipe.steps - warm, "imitation": {"steps": warm}}), source)
    return recipe


def _keep_share_of_warm_start(stated: Values, given: Values, overrides: Mapping[str, Any]) -> None:
    with suppress(KeyError, TypeError, ZeroDivisionError):  # what is wrong with the keys is said later
        given["imitation"]["pace"] = []
        if "imitation.steps" not in overrides and (warm := stated["imitation"]["steps"]) >= 1:
            given["imitation"]["steps"] = warm / (warm + stated["steps"])


def _defaults(given: Values, source: str | os.PathLike[str], stated: Values) -> Values:
    """Nothing in them goes against what is given."""
    asked = checked_recipe(given, source, is_whole=False)
    task = Task.of(asked.env, asked.env_args)
    game, algorithm, kind = task.changed(asked.train_args).game(), _algorithm_of(asked), _network_of(asked, stated)
    game = game if game.observation == "pixels" else game.observing("planes")  # as our networks see it
    # A user's own algorithm gets the task and the network that suit PPO.
    ours = algorithm if algorithm in (None, *ALGORITHMS) else "ppo"
    choices = Choices(ours, kind, asked.minutes or MINUTES, frozenset(asked.env_args | asked.train_args))
    own = load_part(game.name, "recipe")(game, choices) if game.name in games_with("recipe") else {}
    if "algorithm" not in own and not game.two_sided:
        own = _merged(from_random_play(game, choices), own)
    choices = choices._replace(
        algorithm=ours or own.get("algorithm"), network=kind or own.get("network", {}).get("kind")
    )
    values = _merged(general_recipe(game, choices), own)
    values["algorithm"] = algorithm or values["algorithm"]
    if kind not in (None, values["network"]["kind"]) or "layers" not in values["network"]:
        kind = kind or values["network"]["kind"]
        values["network"] = {"kind": kind, **({"layers": list(NETWORKS[kind].layers)} if kind in NETWORKS else {})}
    if "kind" not in asked.network.model_fields_set and not _takes(values["network"], asked, game):
        return _defaults(_merged(given, {"network": {"kind": "mlp"}}), source, stated)
    _give_way(values, asked, game)
    return values


def _takes(network: Values, asked: Recipe, game: Game) -> bool:
    """Whether the default network can have the layers that were asked for. An MLP can have any."""
    if "layers" in asked.network.model_fields_set and not asked.start_from:
        try:
            asked.network.model_copy(update={"kind": network["kind"]}).check(game)
        except InputError:
            return False
    return True


def _algorithm_of(asked: Recipe) -> str | None:
    """A table that only one algorithm reads asks for that one, and so does an opponent to train against."""
    if "algorithm" in asked.model_fields_set:
        return asked.algorithm
    imitation = asked.imitation
    named = [
        name for name, kind in ALGORITHMS.items() if name != "imitation" and asked.model_fields_set & {*kind.tables}
    ]
    if len(named) > 1:
        raise InputError(f"The recipe has settings for both {' and '.join(named)}. Say which with the key algorithm.")
    if named or asked.train_args.get("opponent", "none") not in ("none", None):
        return named[0] if named else "ppo"
    return "imitation" if (imitation.teacher or imitation.dataset) and not imitation.steps else None


def _network_of(asked: Recipe, stated: Values) -> str | None:
    if asked.start_from:
        return _first_weights(asked).network.kind
    if "kind" in asked.network.model_fields_set:
        return asked.network.kind
    return "mlp" if "layers" in stated.get("network", ()) else None  # in a file, layers are those of a plain MLP


def _first_weights(asked: Recipe) -> Description:
    name = parse_name(asked.start_from)
    return read_weights(find_weights(name.head, name.options.get("checkpoint")))[0]


def _give_way(values: Values, asked: Recipe, game: Game) -> None:
    """Take out the defaults that would change the meaning of what was asked."""
    arguments = asked.env_args | asked.train_args
    fixed, own = {*asked.env_args, *["reward"] * bool(asked.imitation.dataset)}, values.get("train_args", {})
    if asked.start_from and (first := _first_weights(asked)).game == game.name:  # its values keep their meaning
        values["reward_scale"], own = first.reward_scale, own | ({"reward": first.reward} if first.reward else {})
    if isinstance(limit := asked.env_args.get("max_steps"), int) and limit > own.get("max_steps", limit):
        fixed.remove("max_steps")  # training may cut its episodes shorter still
    if arguments.keys() & {"boards", "num_levels"}:
        values.pop("curriculum", None)
        values |= {name: values[name] | {"easier": []} for name in ALGORITHMS if "easier" in values[name]}
        fixed |= {*game.dealing_fields}
    if arguments.keys() & {"boards", "num_levels", "opening"}:
        values["alphazero"].pop("opening", None)
    values["train_args"] = {key: value for key, value in own.items() if key not in fixed}
    imitation = values.get("imitation", {})
    if (
        asked.imitation.teacher
        or asked.imitation.dataset
        or asked.start_from
        or values["algorithm"] not in _WARM_STARTED
    ):
        imitation.pop("steps", None)
    if asked.imitation.teacher or asked.imitation.dataset:
        imitation.pop("teacher", None)
        values["train_args"].pop("reward", None)  # their values are for the task's own
    warm_start = (imitation | asked.imitation.model_dump(exclude_unset=True)).get("steps")
    if values["algorithm"] != "imitation" and not warm_start:
        imitation.pop("teacher", None)
    play, chosen = values.setdefault("play", {}), asked.play.model_dump(exclude_unset=True)
    if chosen.keys() & {"sims", "temperature"}:
        play.pop("beam", None)
    if "beam" in chosen:
        play.pop("sims", None)
    validation = values["validation"]
    for search in ("beam", "sims"):  # the default is the most that a validation can afford
        validation[search] = min((play | chosen).get(search, 0), validation.get(search, 0))
    if "beam" in asked.validation.model_fields_set:
        validation["sims"] = 0
    if asked.env_args.get("opponent", "none") not in ("none", None):
        validation.pop("opponents", None)


def _merged(below: Values, above: Values) -> Values:
    both = (key for key in below.keys() & above.keys() if isinstance(below[key], dict) and isinstance(above[key], dict))
    return below | above | {key: _merged(below[key], above[key]) for key in both}
