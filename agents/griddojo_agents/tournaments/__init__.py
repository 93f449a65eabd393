"""Tournaments in Gomoku and other games of two sides, and the ratings that come of them."""

from griddojo_agents.tournaments.sprt import SprtResult
from griddojo_agents.tournaments.standings import Standing
from griddojo_agents.tournaments.tournament import tournament

__all__ = ["SprtResult", "Standing", "tournament"]
