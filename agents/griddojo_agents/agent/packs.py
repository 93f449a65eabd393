"""Finds the weights in a folder that `pack` wrote, on this machine or on the Hugging Face Hub."""

import os
from pathlib import Path

from griddojo import GriddojoError, InputError
from griddojo.files.paths import user_path

WEIGHTS, INPUTS = "weights.safetensors", "inputs/"
MAX_WEIGHTS_BYTES = 256 * 2**20


def is_pack(folder: Path) -> bool:
    """A run is none, whatever has been copied into it."""
    return os.path.isfile(folder / WEIGHTS) and not (folder / "run.json").exists()  # noqa: PTH113 - Path's may raise


def local_path(target: str) -> Path:
    """The path itself, or for a pack that of its weights."""
    return path / WEIGHTS if is_pack(path := user_path(target)) else path


def hub_path(target: str) -> Path:
    """The weights of `USER/REPO` or `USER/REPO@REVISION`, in the folder of their commit in the Hub's own cache.

    Nothing else is downloaded. The Hub is asked each time, except about a commit that is in the cache.
    """
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise InputError(
            "huggingface_hub is not installed. Install griddojo with its extra: pip install '.[hub]'."
        ) from None
    repo, _, revision = target.partition("@")
    try:
        if "/" not in repo:
            raise errors.HFValidationError
        found = hf_hub_download(repo, WEIGHTS, revision=revision or None, dry_run=True)
        if (found.file_size or 0) > MAX_WEIGHTS_BYTES:
            raise InputError(f"The weights of {repo} are larger than {MAX_WEIGHTS_BYTES >> 20} MB, which is the limit.")
        if Path(found.local_path).exists():
            return Path(found.local_path)
        return Path(hf_hub_download(repo, WEIGHTS, revision=revision or None))
    except errors.HFValidationError:
        raise InputError(f"A name on the Hub is hf:USER/REPO, not {f'hf:{repo}'!r}.") from None
    except errors.RepositoryNotFoundError:
        raise InputError(f"The Hub has no {repo} that you may read. For a private one, run `hf auth login`.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{repo} has no branch, tag or commit {revision!r}.") from None
    except errors.RemoteEntryNotFoundError:
        raise InputError(f"{repo} has no {WEIGHTS}, so it is no folder from `griddojo pack`.") from None
    except (OSError, errors.HTTPError) as error:
        raise GriddojoError(f"Cannot download {repo} from the Hub. {error}") from None
