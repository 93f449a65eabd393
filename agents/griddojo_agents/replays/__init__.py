"""Games that have been played, by agents or by people, in a form that plays again without them."""

from griddojo.files.records import PASS, Variation
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.replays.files import iter_replays, load_replay, load_replays
from griddojo_agents.replays.replay import Replay

__all__ = ["PASS", "Exchange", "Replay", "Variation", "iter_replays", "load_replay", "load_replays"]
