"""Where Minari keeps its datasets."""

import importlib.util
from pathlib import Path

from griddojo import InputError


def require_minari() -> None:
    if not all(map(importlib.util.find_spec, ("minari", "h5py"))):
        raise InputError("Minari is not installed. Install griddojo with its extra: pip install '.[minari]'.")


def folder_of(name: str) -> Path:
    """The folder of the dataset with this id, whether or not it exists."""
    require_minari()
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path

    try:
        parse_dataset_id(name)
    except (ValueError, TypeError):  # the second for an id without a version
        raise InputError(f"A dataset's id is [NAMESPACE/]NAME-vN, such as puzzle8/astar-v0, not {name!r}.") from None
    return get_dataset_path(name)
