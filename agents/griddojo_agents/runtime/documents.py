"""How results are stored: versioned JSON and CSV, in places that are checked first."""

import csv
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo.files.folders import atomic_path
from griddojo.files.paths import user_path
from griddojo.files.text import name_line
from griddojo.files.versions import check_version

Place = str | os.PathLike[str] | None


class Document(BaseModel):
    """A JSON object that says what it is, and in which version of that format."""

    model_config = ConfigDict(extra="forbid", strict=True)

    kind: ClassVar[str]
    version: ClassVar[int]

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            fields = json.loads(text, object_pairs_hook=_unique)
        except json.JSONDecodeError as error:
            raise InputError(
                "{line} is damaged or cut short: {msg}.", line=name_line(error.lineno), msg=error.msg
            ) from None
        except InputError:
            raise
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or fields.pop("format", None) != f"griddojo-{cls.kind}":
            raise InputError('This is no {kind} file: it lacks "format": "griddojo-{kind}".', kind=cls.kind)
        version = check_version(fields.pop("version", None), cls.version)
        try:
            return cls.model_validate(cls.migrate(fields, version))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                "The entry {entry} is wrong: {fault}.", entry=".".join(map(str, fault["loc"])), fault=fault["msg"]
            ) from None

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """The entries of a file in this version of the format, as the newest version has them."""
        return fields

    def text(self) -> str:
        """An entry a line. Those that have their default are left out."""
        fields = {"format": f"griddojo-{self.kind}", "version": self.version, **self.model_dump(exclude_defaults=True)}
        entries = (
            f'"{key}": {json.dumps(value, ensure_ascii=False, separators=(",", ":"))}' for key, value in fields.items()
        )
        return "{\n  " + ",\n  ".join(entries) + "\n}\n"


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError("The entry {repeated!r} occurs twice. Remove one.", repeated=repeated[:40])
    return fields


def output_path(given: Place, *suffixes: str) -> Path | None:
    """A file that is to be written after long work, checked before that work."""
    if given is None:
        return None
    path = user_path(given)
    check_choice("file type", path.suffix.lower(), suffixes)
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError("Cannot write {path}. Choose a file in a folder that you may write to.", path=path)
    return path


def refuse_overwriting(outputs: Iterable[Any], inputs: Iterable[Any]) -> None:
    """Refuse an output that is one of the inputs or another output, however it is spelled or linked.

    Whatever is no path, such as None or a list of boards, is passed over.
    """
    written, read = (
        [user_path(place) for place in places if isinstance(place, str | os.PathLike) and "\0" not in str(place)]
        for places in (outputs, inputs)
    )
    for number, output in enumerate(written):
        if any(_is_same(output, path) for path in read):
            raise InputError(
                "{output} is also an input, which writing it would destroy. Choose another name.", output=output
            )
        if any(_is_same(output, path) for path in written[:number]):
            raise InputError("Two outputs would be written to {output}. Choose another name for one.", output=output)


def _is_same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:  # one of them is not there yet
        return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def write_text(path: Path, text: str) -> Path:
    with atomic_path(path) as partial:
        partial.write_text(text, "utf-8", "replace", newline="\n")
    return path


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """The byte-order mark tells Excel that this is UTF-8."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        writer.writerows([_inert(row[heading]) for heading in headings] for row in rows)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does, unless a quote comes first."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
