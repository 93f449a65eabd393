"""Tournaments in Gomoku and other games of two sides, and the ratings that come of them."""

from griddojo_agents.tournaments.running import tournament
from griddojo_agents.tournaments.sprt import SprtResult
from griddojo_agents.tournaments.standings import Standing

__all__ = ["SprtResult", "Standing", "tournament"]
