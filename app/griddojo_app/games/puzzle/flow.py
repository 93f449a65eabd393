"""A sliding puzzle in play: moves, clock, undo, hints and auto-solve."""

from concurrent.futures import Future
from typing import NamedTuple

from griddojo.core.errors import describe
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.puzzle import Puzzle
from griddojo.puzzle.rules import DOWN, LEFT, RIGHT, UP
from griddojo_agents.baselines.puzzle.solvers import IdaStar, Quick, Solution
from griddojo_app.games.flow import Flow, Now
from griddojo_app.games.jobs import Worker
from griddojo_app.games.puzzle.setup import PuzzleSetup, SavedPuzzle
from griddojo_app.storage.records import Score

AUTO_SECONDS = 0.2  # for each move


class Slide(NamedTuple):
    """A tile that has just moved, for the screen to animate."""

    before: State
    at: float  # by the flow's `now`


class PuzzleFlow(Flow):
    """Actions are the env's: they move the blank. The solver starts on the deal at once, on its own thread."""

    setup: PuzzleSetup
    game: Puzzle

    def __init__(self, saved: SavedPuzzle, now: Now) -> None:
        super().__init__(saved, now)
        self.slide: Slide | None = None
        self.optimal: int | None = None  # the fewest moves for this deal, once that is known
        self.wants_hint = self.is_solving = self.was_solved_for_them = False
        self.fault = ""
        self._solver = (IdaStar if max(self.game.shape) <= 4 else Quick)(self.game, 0)
        self._worker = Worker()
        self._plan: dict[bytes, int] = {}  # the next move on each board of the solutions found so far
        self._search: tuple[State, Future[Solution]] | None = None
        self._solve(self.states[0])

    @property
    def board(self) -> str:
        return f"puzzle/{self.setup.size}x{self.setup.size}"

    @property
    def result(self) -> str:
        return "solved" * self.is_over

    @property
    def can_move(self) -> bool:
        return self.is_live and not self.is_solving

    @property
    def can_undo(self) -> bool:
        return self.can_move and bool(self.actions)

    @property
    def can_hint(self) -> bool:
        return self.can_move and not self.wants_hint

    @property
    def is_thinking(self) -> bool:
        return (self.wants_hint or self.is_solving) and self._planned() is None

    @property
    def hinted(self) -> int | None:
        """The cell of the tile to slide next, if a hint is asked for and ready."""
        move = self._planned() if self.wants_hint else None
        return None if move is None else self._neighbours()[move]

    def sliding(self, cell: int | None) -> list[int]:
        """The tiles that a click on this cell would slide, from the blank outwards."""
        size, blank = self.game.cols, int(self.state.position.blank[0])
        if cell is None or not self.can_move or (cell // size != blank // size and cell % size != blank % size):
            return []
        step = (1 if cell // size == blank // size else size) * (1 if cell > blank else -1)
        return list(range(blank + step, cell + step, step)) if cell != blank else []

    def click(self, cell: int | None) -> None:
        """Each tile that slides is a move."""
        if cells := self.sliding(cell):
            before, size = self.state, self.game.cols
            move = {-size: UP, size: DOWN, -1: LEFT, 1: RIGHT}[cells[0] - int(before.position.blank[0])]
            for _ in cells:
                self.move(move)
            self.slide = Slide(before, self.now())

    def move(self, move: int) -> None:
        if self.can_move and move in self._neighbours():
            self._slide(move)

    def undo(self) -> None:
        if self.can_undo:
            self.slide, self.wants_hint = Slide(self.state, self.now()), False
            self._forget_after(len(self.actions) - 1)
            self.cues.append("undo")

    def rewind(self) -> None:
        """Undo every move. The clock runs on."""
        if self.can_undo:
            self._forget_after(0)
            self.slide, self.wants_hint = None, False
            self.cues.append("shuffle")

    def hint(self) -> None:
        if self.can_hint:
            self.wants_hint, self.fault = True, ""
            self.helps += 1
            self.cues.append("hint")

    def toggle_solving(self) -> None:
        if self.is_live:
            self.is_solving, self.wants_hint, self.fault = not self.is_solving, False, ""

    def poll(self) -> None:
        if self._search and self._search[1].done():
            (start, search), self._search = self._search, None
            if error := search.exception():
                self.fault, self.wants_hint, self.is_solving = describe(error), False, False
            else:
                self._learn(start, search.result())
        if not self.is_live:
            return
        if self.is_thinking and not self._search:
            self._solve(self.state)
        is_due = self.slide is None or self.now() - self.slide.at >= AUTO_SECONDS
        if self.is_solving and is_due and (move := self._planned()) is not None:
            self.is_ranked, self.was_solved_for_them = False, True
            self._slide(move)

    def score(self) -> Score | None:
        if not (self.is_over and self.is_ranked) or self.setup.scramble:
            return None
        return Score(self.board, 0, len(self.actions), self.clock.seconds, self.helps, str(self.optimal or ""))

    def close(self) -> None:
        super().close()
        self._worker.close()

    def _neighbours(self) -> dict[int, int]:
        """The cell that each legal move takes the blank to."""
        moves = [] if self.is_over else legal_mask(self.state)[0].nonzero()[0].tolist()
        blanks = next_state(self.state[[0] * len(moves)], moves).state.position.blank.tolist() if moves else []
        return dict(zip(moves, blanks, strict=True))

    def _slide(self, move: int) -> None:
        self.slide, self.wants_hint = Slide(self.state, self.now()), False
        self._act(move)
        self.cues += ["slide"] * ("slide" not in self.cues)
        if self.is_over:
            self.clock.stop()
            self.is_solving = False
            self.cues.append("win")

    def _planned(self) -> int | None:
        return self._plan.get(self.state.board.tobytes())

    def _solve(self, state: State) -> None:
        self._search = state, self._worker.submit(lambda: self._solver.solve(state.board[0]))

    def _learn(self, state: State, solution: Solution) -> None:
        if state is self.states[0] and solution.optimal:
            self.optimal = len(solution.moves)
        for move in solution.moves:
            self._plan[state.board.tobytes()] = move
            state = next_state(state, [move]).state
