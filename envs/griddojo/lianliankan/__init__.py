"""Lianliankan: its environments, planning functions and link rule."""

from griddojo.core.planning import from_observation, legal_mask, next_state, observe, symmetries
from griddojo.core.state import State
from griddojo.lianliankan.env import LianliankanEnv, LianliankanVectorEnv
from griddojo.lianliankan.game import Lianliankan
from griddojo.lianliankan.links import find_links, find_path
from griddojo.lianliankan.notation import parse_board, read_board

__all__ = [
    "Lianliankan",
    "LianliankanEnv",
    "LianliankanVectorEnv",
    "State",
    "find_links",
    "find_path",
    "from_observation",
    "legal_mask",
    "next_state",
    "observe",
    "parse_board",
    "read_board",
    "symmetries",
]
