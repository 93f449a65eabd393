"""Makes agents from their names. Each agent's module is imported only when it is asked for."""

import inspect
import os
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.errors import check_names, unknown
from griddojo.core.planning import game_of
from griddojo.files.paths import user_path
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.keys import without_keys
from griddojo_agents.agent.names import LLM, check_no_key, label_of, parse_name, public_name
from griddojo_agents.agent.trust import is_trusting
from griddojo_agents.agent.user_code import PYTHON, call_checked, import_callable
from griddojo_agents.pretrained import PREFIX, pretrained_names


class BuiltIn(NamedTuple):
    """How to make a scripted agent, and the line that `griddojo list` prints for it."""

    game: str | None  # None for all games
    factory: str  # "module:name", called as name(game, seed, *arguments, **options)
    summary: str
    arguments: tuple[Any, ...] = ()


BUILT_INS = {
    "random": BuiltIn(None, "baselines.uniform:RandomAgent", "uniform over the mask"),
    "greedy": BuiltIn("lianliankan", "baselines.lianliankan.greedy:GreedyAgent", "the first link in reading order"),
    "solver": BuiltIn(
        "lianliankan", "baselines.lianliankan.solver:SolverAgent", "searches for a clearing order; option nodes="
    ),
    "rollout": BuiltIn(
        "lianliankan", "baselines.lianliankan.rollout:RolloutAgent", "tries each link at random; option playouts="
    ),
    "lookahead": BuiltIn(
        "lianliankan",
        "baselines.lianliankan.lookahead:LookaheadAgent",
        "rates the board after each link; option temperature=",
    ),
    "astar": BuiltIn("puzzle", "baselines.puzzle.solvers:AStar", "A*, optimal; options weight=, memory="),
    "idastar": BuiltIn("puzzle", "baselines.puzzle.solvers:IdaStar", "IDA*, optimal; options tables=7-8, nodes="),
    "quick": BuiltIn("puzzle", "baselines.puzzle.solvers:Quick", "a short solution at any size; option width="),
    "descent": BuiltIn("puzzle", "baselines.puzzle.descent:DescentAgent", "follows the tables; a cheap teacher"),
    "threat:1": BuiltIn(
        "gomoku", "baselines.gomoku.agent:WindowAgent", "one move ahead; cheap enough to train against; option noise="
    ),
    "threat:2": BuiltIn("gomoku", "baselines.gomoku.agent:LevelAgent", "one ply, with forced replies and VCF", (2,)),
    "threat:3": BuiltIn("gomoku", "baselines.gomoku.agent:LevelAgent", "a search of 450 nodes", (3,)),
    "threat:4": BuiltIn("gomoku", "baselines.gomoku.agent:LevelAgent", "a search of 3,000 nodes", (4,)),
    "threat:5": BuiltIn("gomoku", "baselines.gomoku.agent:LevelAgent", "a search of 200,000 nodes", (5,)),
    "threat": BuiltIn("gomoku", "baselines.gomoku.agent:TimedAgent", "the best in a time, as in threat:ms=100"),
    **{
        f"sparring:{level}": BuiltIn("gomoku", "baselines.gomoku.sparring:SparringAgent", summary, (level,))
        for level, summary in enumerate(
            ["errs as people do; for a first game", *["a step stronger"] * 10, "about as strong as threat:4"], 1
        )
    },
}

#: For each game that has one, the function that `evaluate` asks for the lengths of the shortest solutions.
OPTIMAL_SOLVERS = {"puzzle": "baselines.puzzle.optimum:shortest_lengths"}
#: For each game whose moves can be graded, what makes its `Grader` from `(game, nodes, analyst)`.
GRADERS = {
    "gomoku": "baselines.gomoku.grading:GomokuGrader",
    "lianliankan": "baselines.lianliankan.grading:LianliankanGrader",
    "puzzle": "baselines.puzzle.grading:make_grader",
}
#: For each game that can open with Swap2, what answers from `(game, moves, seed)` for an agent that cannot.
SWAP2_STAND_INS = {"gomoku": "baselines.gomoku.swap2:stand_in"}

_FILE_LOADERS = {".zip": "sb3_agent:load_sb3_agent", ".onnx": "onnx.agent:load_onnx_agent"}


def make_agent(name: str | os.PathLike[str], env: Any, seed: int | None = None) -> Agent:
    """The agent of this name, for a single, batched, SB3 or PettingZoo env.

    A name is built in, `pretrained:NAME`, `python:MODULE:NAME`, `llm:MODEL,url=URL`, or the path of a run folder,
    a weights file, an ONNX file or an SB3 `.zip`.
    Options follow as `key=value`, the first after a colon or a comma and the rest after commas.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name is text such as 'random', not {without_keys(repr(name))}.")
    game = game_of(env)
    head, options, _ = parse_name(name)
    if head in BUILT_INS:
        entry = BUILT_INS[head]
        if entry.game not in (None, game.name):
            raise InputError(
                f"{head!r} plays {entry.game}. For {game.name}, choose from: {', '.join(names_for(game.name))}."
            )
        return _call(head, resolve(entry.factory), (game, seed, *entry.arguments), options)
    if head.startswith("gomocup:"):
        factory = resolve("baselines.gomoku.gomocup.manager:GomocupAgent")
        return _call("gomocup", factory, (game, head.removeprefix("gomocup:")), options)
    if head.startswith(LLM) or (head == "llm" and "url" in options):
        check_no_key(os.fspath(name))
        return _call("llm", resolve("language.agent:LanguageModelAgent"), (game, head[len(LLM) :].strip()), options)
    if head.startswith(PYTHON):
        factory = import_callable(head, "agent")
        return _checked(call_checked(head, factory, {"env": env}, **{"seed": seed, **options}), head)
    if head.startswith(PREFIX):
        return _call(head, resolve("learning.playing.loading:load_agent"), (game, seed, head), options)
    if os.path.exists(path := user_path(head)) and head:  # noqa: PTH110 - this never raises
        loader = _FILE_LOADERS.get("" if path.is_dir() else path.suffix.lower(), "agent:load_agent")
        options = options if loader.startswith("onnx") else {"trust": is_trusting(), **options}
        return _call(head, resolve(f"learning.{loader}"), (game, seed, path), options)
    error = unknown("agent", public_name(head), names_for(game.name))
    raise InputError(f"{error} A run folder, a weights file or python:MODULE:NAME also works.")


def resolve(target: str) -> Callable[..., Any]:
    """Import what one of the tables here names as "module:name", within this package."""
    return pkgutil.resolve_name(f"griddojo_agents.{target}")


def names_for(game: str) -> list[str]:
    """The names of the scripted and the pretrained agents that play this game."""
    scripted = [name for name, entry in BUILT_INS.items() if entry.game in (None, game)]
    return scripted + [PREFIX + name for name in pretrained_names(game)]


@contextmanager
def agents_in_use(agents: Any, env: Any, seed: int | None) -> Iterator[list[tuple[str, Any]]]:
    """One or several names or agent objects, as (label, agent). Those made from names are closed afterwards.

    All are made before any plays, so that a mistake in the last name does not cost a long wait.
    """
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    if not listed:
        raise InputError("Name at least one agent, such as 'random'.")
    with ExitStack() as stack:
        players = []
        for agent in listed:
            if isinstance(agent, str | os.PathLike):
                made = make_agent(agent, env, seed)
                stack.callback(getattr(made, "close", lambda: None))
                players.append((parse_name(agent).label, made))
            else:
                players.append((label_of(agent), _checked(agent, repr(agent))))
        yield players


def _call(head: str, factory: Callable[..., Agent], arguments: tuple[Any, ...], options: dict[str, Any]) -> Agent:
    parameters = inspect.signature(factory).parameters.values()
    check_names(f"{head} option", options, [*(p.name for p in parameters if p.kind is p.KEYWORD_ONLY), "label"])
    return factory(*arguments, **options)


def _checked(agent: Any, name: str) -> Any:
    if not callable(getattr(agent, "act", None)):
        raise InputError(f"{name} is no agent: it has no method act(observation, action_mask).")
    return agent
