"""Gymnasium environments for Lianliankan, the sliding puzzle and Gomoku. Importing registers their ids."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from griddojo.core.errors import ForfeitError, GriddojoError, IllegalActionError, InputError
from griddojo.registration import ENV_IDS, GAMES

if TYPE_CHECKING:
    from griddojo.text import make_text_env

__version__ = "0.1.0"
__all__ = ["ENV_IDS", "ForfeitError", "GriddojoError", "IllegalActionError", "InputError", "make_text_env"]

# pygame's greeting would land in the middle of `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def __getattr__(name: str) -> Any:
    """Import a game's package or the text env, and with it Numba, only when somebody asks for it."""
    if name in GAMES:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "make_text_env":
        return importlib.import_module(f"{__name__}.text").make_text_env
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
