"""Baselines, training, evaluation and video for the griddojo environments.

`__init__.pyi` lists the public names. Each is imported on first use, as many bring torch, pygame or compiled searches.
"""

import lazy_loader

import griddojo  # noqa: F401 - registers the ids

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
