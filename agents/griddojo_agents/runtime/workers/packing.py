"""Functions, jobs and results as bytes, by cloudpickle, so that they may come from a script or a notebook."""

import functools
import io
import os
import pickle
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from griddojo import InputError

_OUR_PACKAGES = ("griddojo", "griddojo_agents", "griddojo_app")
_CACHED_FUNCTION = type(functools.cache(int))


def pack(value: Any, *, with_users_code: bool = False) -> bytes:
    """`with_users_code` is for other machines: modules from the user's folder travel by value, if they can."""
    if with_users_code:
        with suppress(InputError), ExitStack() as stack:
            for module in _users_modules():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            return pack(value)
    try:
        _Pickler(packed := io.BytesIO()).dump(value)
    except (pickle.PickleError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(
            f"Workers get copies by pickle, which failed: {error}. Give an agent by its name, or use one worker."
        ) from None
    return packed.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """By itself a function under `functools.cache` travels by name, even when its module travels by value."""
        if isinstance(value, _CACHED_FUNCTION):
            home = value.__module__
            if home in ("__main__", *cloudpickle.list_registry_pickle_by_value()) or home not in sys.modules:
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _users_modules() -> list[ModuleType]:
    """The Python files that were imported from the current folder or the script's, and not from an installation."""
    folders = tuple(os.path.join(Path(folder).absolute(), "") for folder in ("", sys.path[0]))  # noqa: PTH118
    library = str(Path(os.__file__).parent)
    return [
        module
        for name, module in sys.modules.copy().items()
        if isinstance(module, ModuleType)
        and (file := str(vars(module).get("__file__"))).startswith(folders)
        and file.endswith(".py")
        and not (file.startswith(library) or "-packages" in file)
        and name == module.__name__
        and name.partition(".")[0] not in _OUR_PACKAGES
    ]
