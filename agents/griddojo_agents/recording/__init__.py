"""Videos and stills of agents' episodes and of replays."""

from griddojo_agents.recording.recorder import record

__all__ = ["record"]
