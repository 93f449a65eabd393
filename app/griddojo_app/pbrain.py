"""`pbrain-griddojo`: our Gomoku engine behind the Gomocup protocol, for Piskvork, c-gomoku-cli and their like."""

import sys

import griddojo
from griddojo_agents.baselines.gomoku import SearchEngine, serve_gomocup


def main() -> None:
    """Serve a manager until it says END."""
    try:
        serve_gomocup(SearchEngine(), name="griddojo", version=griddojo.__version__)
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
