"""The one check of the version that every stored file carries."""

from griddojo.core.errors import InputError


class NewerVersionError(InputError):
    """A file is from a later release, so it must be neither read nor written over."""


def check_version(found: object, newest: int) -> int:
    """The version that a file states, if this release reads it. Call it within `in_file`, which names the file."""
    if type(found) is not int or found < 1:
        raise InputError('Its "version" must be a whole number from 1.')
    if found > newest:
        raise NewerVersionError(
            "It has a newer format version, {found}, and this release reads up to {newest}. Upgrade griddojo.",
            found=found,
            newest=newest,
        )
    return found
