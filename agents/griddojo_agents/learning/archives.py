"""Nested dicts and lists of arrays and JSON values, as one safetensors file.

The header's `griddojo` entry is the JSON, in which `{"$array": name}` stands for the tensor of that name.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.folders import atomic_path

_HEADER, _ARRAY = "griddojo", "$array"


def write_archive(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    arrays: dict[str, Array] = {}

    def without_arrays(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name] = np.require(value, requirements="C")
            return {_ARRAY: name}
        if isinstance(value, dict):
            return {key: without_arrays(item, f"{name}/{key}".lstrip("/")) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [without_arrays(item, f"{name}/{index}") for index, item in enumerate(value)]
        return value

    header = json.dumps({"kind": kind, "version": version, **without_arrays(content, "")})
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, {_HEADER: header}))


def read_archive(path: Path, kind: str, version: int) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with safetensors.safe_open(path, "np") as file:
            content = json.loads(
                (file.metadata() or {})[_HEADER],
                object_hook=lambda table: file.get_tensor(table[_ARRAY]) if _ARRAY in table else table,
            )
        found_version, found_kind = int(content["version"]), str(content.get("kind"))
    except (SafetensorError, KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged, or is not a .safetensors file from `griddojo train`.") from None
    if found_version != version:
        raise InputError(
            f"{path} has format version {found_version}, and this release reads {version}. Upgrade griddojo."
        )
    if found_kind != kind:
        raise InputError(f"{path} holds {found_kind}, not {kind}.")
    return content
