"""Where Minari keeps its datasets."""

import importlib.util
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from griddojo import GriddojoError, InputError
from griddojo_agents.runtime.folders import locked_folder

#: In the metadata: the version of what we put in a dataset. Minari records that of its own layout.
VERSION_KEY, VERSION = "griddojo_format", 2
#: Since version 2: the starts in the dataset, and those that its agent was trained on.
PROVENANCE_KEY = "griddojo_provenance"

_SPARE_BYTES = 64 * 2**20  # more than HDF5 ever holds back in its caches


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
        raise InputError(
            f"A dataset's id is [NAMESPACE/]NAME-vN, such as puzzle8/astar-v0, not {name!r}. "
            "It takes letters, digits, - and _, and a namespace needs two or more."
        ) from None
    return get_dataset_path(name)


def unused_folder(name: str) -> Path:
    if (folder := folder_of(name)).exists():
        raise InputError(f"The dataset {name} exists already. Raise its version, or run: minari delete {name}")
    return folder


@contextmanager
def built_aside(name: str) -> Iterator[Path]:
    """Yields a folder for the data, which Minari does not see until the block has succeeded."""
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

    hidden = get_dataset_path() / f".{name.replace('/', '.')}"
    with locked_folder(hidden, f"writing the dataset {name}"):
        shutil.rmtree(aside := hidden / "dataset", ignore_errors=True)  # what a killed writer left
        try:
            aside.mkdir()
            yield aside / "data"
            if (namespace := name.rpartition("/")[0]) and namespace not in list_local_namespaces():
                create_namespace(namespace)
            aside.rename(unused_folder(name))
        finally:
            shutil.rmtree(hidden, ignore_errors=True)


def check_room(data: Path, size: int) -> None:
    """HDF5 crashes the process if it meets a full disk."""
    if shutil.disk_usage(data.parent).free < size + _SPARE_BYTES:
        raise GriddojoError("No space is left for the dataset. Free some, or set MINARI_DATASETS_PATH to another disk.")
