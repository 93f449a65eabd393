"""The boards, clocks and allowances of Lianliankan's modes."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field

from griddojo.core.errors import check_choice
from griddojo.lianliankan import Lianliankan
from griddojo_app.games.saved import Say, Setup


class Stage(NamedTuple):
    """The board, the clock and the help of a mode or a level."""

    rows: int
    cols: int
    kinds: int
    gravity: str
    seconds: int | None
    hints: int = 3
    shuffles: int = 3


#: The classic board lies on its side, to suit a screen.
BASIC = Stage(10, 16, 20, "none", 300)
CASUAL = Stage(10, 16, 20, "none", None, hints=5, shuffles=5)
LEVELS = (
    Stage(4, 6, 6, "none", 60),
    Stage(6, 6, 9, "none", 90),
    Stage(6, 8, 12, "down", 110),
    Stage(6, 10, 15, "up", 140),
    Stage(8, 8, 16, "left", 150),
    Stage(8, 10, 20, "right", 190),
    Stage(8, 12, 24, "split-vertical", 230),
    Stage(8, 14, 28, "gather-vertical", 270),
    Stage(10, 12, 30, "split-horizontal", 290),
    Stage(8, 16, 32, "gather-horizontal", 310),
    Stage(10, 14, 35, "down", 320, hints=2),
    Stage(10, 16, 40, "gather-vertical", 360, hints=2),
)


MODES = ("basic", "casual", "levels")


class LianliankanSetup(Setup):
    """The mode of a game, and its level."""

    mode: Literal["basic", "casual", "levels"] = "basic"
    level: int = Field(default=1, ge=1, le=len(LEVELS))
    border: bool = False  # whether paths may run round the edge. In the levels they always may

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        check_choice("mode", options.get("mode", "basic"), MODES)
        return cls(**options)

    @property
    def stage(self) -> Stage:
        return {"basic": BASIC, "casual": CASUAL, "levels": LEVELS[self.level - 1]}[self.mode]

    @property
    def has_border(self) -> bool:
        return self.border or self.mode == "levels"

    @property
    def leaderboard(self) -> str:
        """A way round the edge makes a board easier, so such games are ranked apart."""
        return f"{self.mode}-edge" if self.border and self.mode != "levels" else self.mode

    def title(self, say: Say) -> str:
        return say(
            "lianliankan.level" if self.mode == "levels" else f"lianliankan.modes.{self.leaderboard}", level=self.level
        )

    def rules(self, say: Say) -> tuple[str, str]:
        """A sentence on its gravity, and one on its paths."""
        paths = "edge" if self.has_border else "board"
        return say(f"lianliankan.gravity.{self.stage.gravity}"), say(f"lianliankan.paths.{paths}")

    def game(self) -> Lianliankan:
        rows, cols, kinds, gravity, _, _, shuffles = self.stage
        is_level = self.mode == "levels"
        return Lianliankan(
            rows=rows,
            cols=cols,
            kinds=kinds,
            gravity=gravity,
            shuffles=shuffles,
            border=self.has_border,
            solvable=is_level,
        )


def highest_open_level(stars: dict[int, int]) -> int:
    """The level after the last one cleared, from the stars that each level has earned."""
    return min(len(LEVELS), max(stars, default=0) + 1)
