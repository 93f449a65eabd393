"""A game of Lianliankan: clicks, clock, score, hints and reshuffles."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field

from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo_app.games.flow import BrokenGameError, Flow, Now
from griddojo_app.games.lianliankan.detours import Detour, detour_between
from griddojo_app.games.lianliankan.setup import LianliankanSetup
from griddojo_app.games.saved import Saved
from griddojo_app.storage.records import Score

PAIR_POINTS, MAX_COMBO, COMBO_SECONDS = 10, 5, 4
SECOND_POINTS, SPARE_POINTS = 5, 50  # on a cleared board: for each second, and each hint or reshuffle, left
RESHUFFLE_SECONDS = 10


class SavedLianliankan(Saved):
    """A game of Lianliankan in progress, with its points."""

    setup: LianliankanSetup
    points: int = Field(default=0, ge=0, le=10**9)
    gains: list[Annotated[int, Field(ge=0, le=10**9)]] = Field([])  # the points of each pair, for undo to take back
    undos: int = Field(default=0, ge=0, le=10**9)

    @property
    def moves(self) -> int:
        stage = self.setup.stage
        return sum(action < stage.rows * stage.cols for action in self.actions) // 2


class Removal(NamedTuple):
    """A pair that has just been removed, for the screen to animate."""

    before: State
    cell: int  # where the second click was
    points: int
    at: float  # by the flow's `now`


class LianliankanFlow(Flow):
    """The selection is kept here and not in the state, so that `actions` holds only pairs and reshuffles."""

    setup: LianliankanSetup

    def __init__(self, saved: SavedLianliankan, now: Now) -> None:
        super().__init__(saved, now)
        self.stage, self.points, self.bonus = saved.setup.stage, saved.points, 0
        if self.state.position.selected[0] >= 0:
            raise BrokenGameError("The saved game ends in the middle of a pair.")
        self.selected: int | None = None
        self.hinted: tuple[int, ...] = ()
        self.gains, self.undos = list(saved.gains), saved.undos
        self.removal: Removal | None = None
        self.detour: Detour | None = None  # why the last two tiles that were clicked do not link
        self.is_out_of_time = False
        self._combo, self._combo_ends = 0, 0.0

    @property
    def board(self) -> str:
        return f"lianliankan/{self.setup.leaderboard}"

    @property
    def is_over(self) -> bool:
        return self.is_out_of_time or super().is_over

    @property
    def result(self) -> str:
        return "cleared" if self.is_cleared else "failed" * self.is_over

    @property
    def is_cleared(self) -> bool:
        return self.pairs_left == 0

    @property
    def is_stuck(self) -> bool:
        return not self.is_cleared and not self.state.position.linkable[0]

    @property
    def pairs_left(self) -> int:
        return int(self.state.position.tiles[0]) // 2

    @property
    def hints_left(self) -> int:
        return max(0, self.stage.hints - self.helps)

    @property
    def shuffles_left(self) -> int:
        return int(self.state.position.shuffles[0])

    @property
    def seconds_left(self) -> float:
        return math.inf if self.stage.seconds is None else max(0, self.stage.seconds - self.clock.seconds)

    @property
    def combo(self) -> int:
        """How many pairs have gone in quick succession. It runs on the game's clock, so a pause keeps it."""
        return self._combo if self.clock.seconds <= self._combo_ends else 0

    @property
    def combo_share(self) -> float:
        """How much is left of the time in which the next pair keeps the combo going."""
        return max(0, self._combo_ends - self.clock.seconds) / COMBO_SECONDS if self.combo else 0

    @property
    def stars(self) -> int:
        """One for clearing, one for doing so unaided, and one for a third of the time to spare."""
        is_unaided = not self.helps and self.shuffles_left == self.stage.shuffles
        return self.is_cleared * (1 + is_unaided + (3 * self.seconds_left >= (self.stage.seconds or 0)))

    @property
    def can_hint(self) -> bool:
        return self.is_live and self.hints_left > 0 and not self.is_stuck and not self.hinted

    @property
    def can_reshuffle(self) -> bool:
        return self.is_live and self.shuffles_left > 0

    @property
    def can_undo(self) -> bool:
        """In a casual game, also out of a dead end."""
        return self.setup.mode == "casual" and bool(self.actions) and not (self.is_paused or self.is_cleared)

    def poll(self) -> None:
        if self.is_live and self.seconds_left == 0:
            self.is_out_of_time = True
            self._finish()

    def click(self, cell: int | None) -> None:
        self.poll()
        self.detour = None
        if not self.is_live or cell is None or not self.state.board.flat[cell]:
            return
        first, board = self.selected, self.state.board
        if first is not None and cell in self._partners(first):
            self._remove(first, cell)
        else:
            if first is not None and first != cell and board.flat[first] == board.flat[cell]:
                self.detour = detour_between(board[0], first, cell, self.setup.has_border)
            self.selected = None if cell == first else cell
            self.cues.append("blocked" if self.detour else "select")

    def undo(self) -> None:
        """Take back the last pair with its points, or the last reshuffle."""
        if self.can_undo:
            is_reshuffle = self.actions[-1] == self.game.cells
            self._forget_after(len(self.actions) - (1 if is_reshuffle else 2))
            if not is_reshuffle:
                self.points = max(0, self.points - (self.gains.pop() if self.gains else PAIR_POINTS))
            self.undos += 1
            self._clear_marks()
            self.clock.start()
            self.cues.append("undo")

    def hint(self) -> None:
        self.poll()
        if self.can_hint:
            first = int(legal_mask(self.state)[0].argmax())
            self.hinted, self.selected, self.detour = (first, self._partners(first)[0]), None, None
            self.helps += 1
            self.cues.append("hint")

    def reshuffle(self) -> None:
        self.poll()
        if self.can_reshuffle:
            self._act(self.game.cells)
            self._clear_marks()
            self.clock.add(0 if self.stage.seconds is None else RESHUFFLE_SECONDS)
            self.cues.append("shuffle")
            self.poll()

    def score(self) -> Score | None:
        if not (self.is_over and self.is_ranked and self.points):
            return None
        level = str(self.setup.level) if self.setup.mode == "levels" else ""
        seconds = min(self.clock.seconds, self.stage.seconds or math.inf)
        return Score(self.board, self.points, self.pairs_left, seconds, self.undos, level)

    def _clear_marks(self) -> None:
        self.selected, self.hinted, self.removal, self.detour, self._combo = None, (), None, None, 0

    def _partners(self, cell: int) -> list[int]:
        if not legal_mask(self.state)[0, cell]:
            return []
        return legal_mask(next_state(self.state, [cell]).state)[0].nonzero()[0].tolist()

    def _remove(self, first: int, second: int) -> None:
        before = self.state
        self._act(first)
        self._act(second)
        self._combo, self._combo_ends = self.combo + 1, self.clock.seconds + COMBO_SECONDS
        points = PAIR_POINTS * min(self._combo, MAX_COMBO)
        self.points += points
        self.gains.append(points)
        self.removal = Removal(before, second, points, self.now())
        # Without gravity a removal only opens paths, so a hint for another pair stays good.
        if self.stage.gravity != "none" or {first, second} & set(self.hinted):
            self.hinted = ()
        self.selected = None
        self.cues.append(f"link{min(self._combo, MAX_COMBO)}")
        if self.is_over:
            self._finish()
        elif self.is_stuck:
            self.cues.append("stuck")

    def _finish(self) -> None:
        self.clock.stop()
        self.selected, self.hinted, self.detour = None, (), None
        if self.is_cleared:
            seconds = 0 if self.stage.seconds is None else math.ceil(self.seconds_left)
            self.bonus = SECOND_POINTS * seconds + SPARE_POINTS * (self.hints_left + self.shuffles_left)
            self.points += self.bonus
        self.cues.append("win" if self.is_cleared else "lose")
