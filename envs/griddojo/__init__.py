"""Gymnasium environments for Lianliankan, the sliding puzzle and Gomoku. Importing registers their ids.

`__init__.pyi` lists the public names. Each is imported on first use, since the games bring Numba with them.
"""

import os

import lazy_loader

from griddojo import registration  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"

# pygame's greeting would land in the middle of `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
