"""Gomoku engines: the interface, ours behind it, the agent and the Gomocup brain around any, and the prover.

`__init__.pyi` lists the public names. Each is imported on first use, so an env's opponent never waits for the prover.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
