"""The size, the scramble and the picture of a sliding puzzle."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from griddojo.core.errors import check_int
from griddojo.files.paths import user_path
from griddojo.puzzle import Puzzle
from griddojo.puzzle.game import MAX_SCRAMBLE
from griddojo.puzzle.pictures import BUILT_IN, check_picture
from griddojo_app.games.saved import Saved, Say, Setup

SIZES = (3, 4, 5)


class PuzzleSetup(Setup):
    """The size of a puzzle, how far it is scrambled, and its picture."""

    size: int = Field(default=4, ge=SIZES[0], le=SIZES[-1])
    face: Literal["numbers", "sunset", "own"] = "numbers"
    picture: str = ""  # the path of the player's own
    scramble: int = Field(default=0, ge=0, le=MAX_SCRAMBLE)  # moves from the goal; 0 for any solvable board

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        size, picture = check_int("size", options.get("size", 4), SIZES[0], SIZES[-1]), options.get("picture")
        scramble = check_int("scramble", options["scramble"], 1, MAX_SCRAMBLE) if "scramble" in options else 0
        if picture in (None, BUILT_IN):
            return cls(size=size, scramble=scramble, face=picture or "numbers")
        check_picture(picture)
        return cls(size=size, scramble=scramble, face="own", picture=str(user_path(picture).absolute()))

    @property
    def image(self) -> str | None:
        """As the env's option of that name."""
        return {"numbers": None, BUILT_IN: BUILT_IN, "own": self.picture}[self.face]

    def game(self) -> Puzzle:
        return Puzzle(rows=self.size, cols=self.size, scramble=self.scramble or None)

    def title(self, say: Say) -> str:
        face = Path(self.picture).name if self.face == "own" else say(f"puzzle.faces.{self.face}")
        scramble = say("puzzle.scrambled", moves=self.scramble) if self.scramble else ""
        return " \N{MIDDLE DOT} ".join(filter(None, [say("square", size=self.size), face, scramble]))

    def video_arguments(self) -> dict[str, Any]:
        return {"image": self.image} if self.image == BUILT_IN or (self.image and Path(self.image).is_file()) else {}


class SavedPuzzle(Saved):
    """A sliding puzzle as it is stored."""

    setup: PuzzleSetup
