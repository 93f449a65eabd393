"""`pbrain-griddojo`: our engine or any agent behind the Gomocup protocol, for Piskvork, c-gomoku-cli and their like."""

import functools
import sys
from argparse import ArgumentParser
from contextlib import closing

import griddojo
from griddojo_agents.baselines.gomoku import SearchEngine, serve_gomocup


def main() -> None:
    """Serve a manager until it says END."""
    parser = ArgumentParser(prog="pbrain-griddojo", description="A Gomoku program for Gomocup managers.")
    parser.add_argument("--agent", help="the agent that plays in place of our engine, such as runs/mine,ms=1000")
    parser.add_argument("--trust", action="store_true", help="let the agent's files run code")
    arguments = parser.parse_args()
    try:
        if arguments.agent:
            _serve_agent(arguments.agent, arguments.trust)
        else:
            # Numba imports SciPy's BLAS if it can, which no search uses, and which would take 14 MB of `max_memory`.
            sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]
            serve_gomocup(SearchEngine(), name="griddojo", version=griddojo.__version__)
    except griddojo.InputError as error:
        parser.error(str(error))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)


def _serve_agent(name: str, trust: bool) -> None:
    from griddojo.gomoku import GomokuEnv
    from griddojo_agents.agent.names import parse_name
    from griddojo_agents.agent.registry import check_name, make_agent
    from griddojo_agents.baselines.gomoku.gomocup.guest import AgentEngine
    from griddojo_agents.runtime.trust import trusting

    with trusting(trust), closing(AgentEngine(functools.partial(make_agent, name))) as engine:
        check_name(name, GomokuEnv(opponent=None))
        label = " ".join(parse_name(name).label.replace('"', "'").split())
        serve_gomocup(engine, name=f"griddojo {label}", version=griddojo.__version__)
