"""Nested dicts and lists of arrays and JSON values, as one safetensors file.

The header's `griddojo` entry is the JSON, in which `{"$array": name}` stands for the tensor of that name.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.files.folders import atomic_path
from griddojo.files.text import MAX_TEXT_BYTES, in_file
from griddojo.files.versions import check_version

_HEADER, _ARRAY = "griddojo", "$array"


def write_archive(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write `content` atomically, labelled with what it is and with the version of its format."""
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


def read_archive(path: Path, kind: str, version: int, most_bytes: float = math.inf) -> dict[str, Any]:
    """The content of a file of this kind, in a format from version 1 to `version`."""
    if not path.is_file():
        raise InputError("There is no file {path}.", path=path)
    if path.stat().st_size > most_bytes:
        raise InputError(
            "{path} is larger than {megabytes} MB, which is the limit.", path=path, megabytes=int(most_bytes) // 2**20
        )
    try:
        with safetensors.safe_open(path, "np") as file:
            header, unread = (file.metadata() or {})[_HEADER], set(file.keys())

            def with_array(table: dict[str, Any]) -> Any:
                if _ARRAY not in table:
                    return table
                unread.remove(table[_ARRAY])  # named many times, one tensor could fill all memory
                return file.get_tensor(table[_ARRAY])

            if len(header) > MAX_TEXT_BYTES:
                raise ValueError
            _check_label(json.loads(header), path, kind, version)
            return json.loads(header, object_hook=with_array)
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise InputError("{path} is damaged, or is not a .safetensors file from `griddojo train`.", path=path) from None


def _check_label(header: dict[str, Any], path: Path, kind: str, version: int) -> None:
    with in_file(path):
        check_version(header["version"], version)
    if header["kind"] != kind:
        raise InputError("{path} holds {found}, not {kind}.", path=path, found=header["kind"], kind=kind)
