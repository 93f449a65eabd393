"""`pbrain-griddojo`: our Gomoku engine behind the Gomocup protocol, for Piskvork, c-gomoku-cli and their like."""

import sys

import griddojo
from griddojo_agents.baselines.gomoku import SearchEngine, serve_gomocup


def main() -> None:
    """Serve a manager until it says END."""
    # Numba imports SciPy's BLAS if it can, which no search uses, and which would take 14 MB of `max_memory`.
    sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]
    try:
        serve_gomocup(SearchEngine(), name="griddojo", version=griddojo.__version__)
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
