"""The player's settings, in `settings.json`."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from griddojo.core.errors import Message, check_choice, reason
from griddojo.files.folders import atomic_path
from griddojo.files.text import read_text
from griddojo.files.versions import NewerVersionError, check_version
from griddojo.rendering.themes import DEFAULT_THEME, THEMES
from griddojo_app.storage.folder import Report, Trouble, set_aside

VERSION = 2  # which only added entries, so a file of version 1 is read as it is
MAX_NAME_LENGTH = 20


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""
    language: Literal["en", "zh"] | None = None  # None follows the system
    theme: str = DEFAULT_THEME
    track: Literal["bamboo", "waltz", "night"] = "bamboo"
    music: bool = True
    effects: bool = True
    volume: int = Field(default=60, ge=0, le=100)
    move_numbers: bool = False
    tile_numbers: bool = True  # on the pieces of a puzzle's picture
    rows_from: Literal["top", "bottom"] = "top"  # where Gomoku's row 1 is
    full_screen: bool = False
    setups: dict[str, dict[str, Any]] = {}  # each game's last choices, which that game checks

    @field_validator("name")
    @classmethod
    def _shorten_name(cls, name: str) -> str:
        return name[:MAX_NAME_LENGTH]

    @field_validator("theme")
    @classmethod
    def _check_theme(cls, theme: str) -> str:
        return check_choice("theme", theme, THEMES)


class SettingsFile:
    """`current` is in force. Only what changes is written, so that two windows keep each other's changes."""

    def __init__(self, folder: Path, report: Report) -> None:
        self.path, self._report = folder / "settings.json", report
        self._unsaved: dict[str, Any] = {}
        self.current = self._read() or Settings()

    def override(self, **changes: Any) -> None:
        """Change settings for this run only."""
        self.current = Settings(**{**self.current.model_dump(), **changes})

    def change(self, **changes: Any) -> None:
        """Takes effect at once, and is written by the next `save`."""
        self.override(**changes)
        self._unsaved.update(changes)

    def save(self) -> None:
        if not self._unsaved or (stored := self._read()) is None:
            return
        text = json.dumps({"version": VERSION, **stored.model_dump(), **self._unsaved}, indent=2, ensure_ascii=False)
        try:
            with atomic_path(self.path) as partial:
                partial.write_text(text + "\n", "utf-8", "backslashreplace")
            self._unsaved.clear()
        except OSError as error:
            self._report(Trouble("unwritable", self.path, reason(error)))

    def _read(self) -> Settings | None:
        """None if there is a file that must be left as it is."""
        try:
            if not self.path.exists():
                return Settings()
            self.path.open("rb").close()  # a file that may not be read is not a damaged one
            try:
                stored = json.loads(read_text(self.path))
                check_version(stored["version"], VERSION)
                return Settings(**{key: value for key, value in stored.items() if key != "version"})
            except NewerVersionError:
                self._report(Trouble("newer", self.path))
                return None
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                self._report(Trouble("damaged", self.path, _cause(error), set_aside(self.path).name))
                return Settings()
        except OSError as error:
            self._report(Trouble("unwritable", self.path, reason(error)))
            return None


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    if isinstance(error, ValueError):
        return reason(error)
    return Message('it is no JSON object with a number as its "version"')
