"""Gymnasium environments for Lianliankan, the sliding puzzle and Gomoku. Importing registers their ids."""

import importlib
import os
from types import ModuleType

from griddojo.core.errors import ForfeitError, GriddojoError, IllegalActionError, InputError
from griddojo.registration import ENV_IDS, GAMES

__version__ = "0.1.0"
__all__ = ["ENV_IDS", "ForfeitError", "GriddojoError", "IllegalActionError", "InputError"]

# pygame's greeting would land in the middle of `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def __getattr__(name: str) -> ModuleType:
    """Import a game's package, and with it Numba, only when somebody asks for it."""
    if name in GAMES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
