"""Gomoku engines: the interface, ours behind it, the agent and the Gomocup brain around any, and the prover."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from griddojo_agents.baselines.gomoku.agent import EngineAgent
    from griddojo_agents.baselines.gomoku.gomocup.brain import serve_gomocup
    from griddojo_agents.baselines.gomoku.interface import Engine, Limits, SearchResult
    from griddojo_agents.baselines.gomoku.prover.prover import ForcedWin, Prover
    from griddojo_agents.baselines.gomoku.search.engine import SearchEngine

__all__ = ["Engine", "EngineAgent", "ForcedWin", "Limits", "Prover", "SearchEngine", "SearchResult", "serve_gomocup"]

# Importing the prover loads its kernels, which an env's opponent must not wait for.
_LAZY = {
    "Engine": "interface",
    "EngineAgent": "agent",
    "ForcedWin": "solving",
    "Limits": "interface",
    "Prover": "solving",
    "SearchEngine": "engine",
    "SearchResult": "interface",
    "serve_gomocup": "brain",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
