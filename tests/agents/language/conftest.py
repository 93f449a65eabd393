from contextlib import closing

import pytest

from griddojo_agents import make_agent
from helpers import make, tiles


@pytest.fixture
def ask(server, monkeypatch):
    """Has a new agent move in a puzzle, where up and right are legal. The agent stays at hand as `ask.agent`."""
    monkeypatch.setattr("griddojo_agents.language.client.FIRST_WAIT", 0.01)

    def move(*script, options=""):
        env, server.script = make("Puzzle8"), list(script)
        with closing(make_agent(server.agent(options), env)) as move.agent:
            return move.agent.act(env.reset(options={"board": tiles("1 2 3 / 4 5 6 / . 7 8")})[0], env.action_masks())

    return move
