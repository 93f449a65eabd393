"""Games that have been played, by agents or by people, in a form that plays again without them."""

from griddojo_agents.replays.files import load_replay, load_replays
from griddojo_agents.replays.replay import Replay

__all__ = ["Replay", "load_replay", "load_replays"]
