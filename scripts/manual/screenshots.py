"""Take the pictures of docs/playing.md again, with no display.

python scripts/manual/screenshots.py                  # the manual's
python scripts/manual/screenshots.py --sheets DIR     # every screen at 1366x768, in every theme and both languages
"""

import itertools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pygame
import typer
from PIL import Image

from griddojo.core.compiler.progress import Progress
from griddojo.gomoku import Gomoku, parse_moves
from griddojo.lianliankan import find_links
from griddojo.puzzle.rules import DOWN, LEFT, RIGHT, UP
from griddojo.rendering.paint import to_pixels
from griddojo.rendering.themes import THEMES
from griddojo_agents import Analysis, solve_lianliankan, solve_puzzle
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.files import FileDialog
from griddojo_app.desktop.dialogs.help import HelpDialog
from griddojo_app.desktop.dialogs.history import HistoryDialog
from griddojo_app.desktop.dialogs.leaderboard import LeaderboardDialog
from griddojo_app.desktop.dialogs.messages import Waiting
from griddojo_app.desktop.dialogs.saving import SaveDialog
from griddojo_app.desktop.dialogs.settings import SettingsDialog
from griddojo_app.desktop.review.replay_screen import ReplayScreen
from griddojo_app.desktop.routes import Routes, imports, screens_of
from griddojo_app.desktop.study.dialogs import CommentDialog, GamesDialog
from griddojo_app.desktop.study.editor import EditorScreen
from griddojo_app.desktop.study.screen import StudyScreen
from griddojo_app.desktop.ui.canvas import DESIGN_SIZE
from griddojo_app.desktop.window import Window
from griddojo_app.games import GAMES
from griddojo_app.games.gomoku.rating import RATINGS
from griddojo_app.games.gomoku.setup import GomokuSetup, SavedGomoku
from griddojo_app.games.kinds import KINDS
from griddojo_app.games.lianliankan.detours import detour_between
from griddojo_app.games.study.study import Source, Study
from griddojo_app.storage.records import Score
from griddojo_app.texts import LANGUAGES

ROOT = Path(__file__).parents[2]
#: The manual's pictures, each with its theme and language.
MANUAL = {
    "menu": ("light", "en"),
    "gomoku-analysis": ("light", "en"),
    "lianliankan": ("jade", "zh"),
    "puzzle": ("dark", "en"),
    "review": ("light", "en"),
    "study": ("light", "en"),
}
OPENING = "h8h7i7g9h6g5g7i6g8f8f6e5f5"
LOST_GAME = "g8g7h8f8e9f7f9e7d7h7i7g9d6h10i11e8f4g6d9e4c9b9d8d5d10"
SLOW_WIN = "h8a1i8a3j8a5k8a7c12a9d13a11l8"
MARKED = "(;SZ[15];B[hh];W[hg]CR[hh];B[ig];W[gi]TR[gi]SQ[ig]CR[hg]MA[jf]SL[ff]LB[hf:A][hh:12][ii:好]AR[ke:kh]LN[ek:ik])"
LAPTOP = (1366, 768)
OPPOSITE = {UP: DOWN, DOWN: UP, LEFT: RIGHT, RIGHT: LEFT}


class Tour:
    """Goes through the screens, on a clock of its own."""

    def __init__(self, folder: Path, size: tuple[int, int]) -> None:
        self.seconds = 0.0
        self.app = App(folder, Routes, seed=4, now=lambda: self.seconds, compiling=Progress())
        self.screens = screens_of(self.app)
        self.window = Window(self.app, size)

    def picture(self, theme: str, language: str) -> Image.Image:
        self.app.settings.override(theme=theme, language=language)
        self.window.turn([])
        return Image.fromarray(to_pixels(self.window.native.get_surface()))

    def wait(self, seconds: float, until: Callable[[], object] = lambda: True) -> None:
        self.window.turn([])
        while isinstance(self.app.foremost, Waiting) or not until():
            time.sleep(0.02)
            self.window.turn([])
        self.seconds += seconds

    def start(self, game: str, **setup: Any) -> Any:
        self.app.go.start(game, KINDS[game].setup(**setup))
        self.wait(0)
        screen: Any = self.app.screen
        return screen.flow

    def show(self, screen: Any) -> Any:
        self.app.show(screen)
        return screen

    def review(self, name: str) -> Iterator[str]:
        """Of the game on the screen."""
        played: Any = self.app.screen
        (screen := self.screens.review(played.replay(), played.flow.saved())).enter()
        yield f"{name}-started"
        self.wait(0, lambda: screen.grading.is_done)
        yield f"{name}-summary"
        worst = max(screen.review.mistakes.values(), key=lambda move: (bool(move.allowed_win), move.loss))
        screen.go_to(worst.move)
        yield name
        screen.switch_line()
        yield f"{name}-better"
        for outcome, move in (("wrong", worst.actions), ("right", worst.best_moves[0])):
            screen.try_again()
            yield f"{name}-try"
            attempt = screen.review.attempt
            assert attempt
            for action in move:
                attempt.click(screen.view.cell_of(attempt.before, action))
            self.wait(0, lambda: screen.review.attempt and screen.review.attempt.grade)
            yield f"{name}-{outcome}"

    def behind(self, name: str, dialog: Any) -> Iterator[str]:
        self.app.open(dialog)
        yield name
        self.app.close_dialog()

    def setup(self, name: str, game: str, **setup: Any) -> Iterator[str]:
        self.app.open(self.screens.setup_dialog(game, KINDS[game].setup(**setup)))
        self.wait(0)
        yield name
        self.app.close_dialog()

    def stops(self) -> Iterator[str]:
        """Yields a name whenever there is something to see."""
        app = self.app
        self.wait(1, imports().done)
        yield "menu"
        yield from self.behind("leaderboard-empty", LeaderboardDialog(app))
        for number, name in enumerate(("Ada", "王小明", "", "Grace", "Łukasz", "李华") * 2):
            app.records.add_score(name, Score("lianliankan/basic", 3900 - 310 * number, number // 8 * 7, 170 + number))
            app.records.add_score(name, Score("gomoku/threat:3", 0, 14 + number, 95, number // 4, "15 renju threat:3"))
        yield from self.behind("leaderboard", LeaderboardDialog(app))
        yield from self.behind("leaderboard-gomoku", LeaderboardDialog(app, "gomoku/threat:3"))
        yield from self.behind("settings", SettingsDialog(app))
        for page in ("general", *GAMES, "study_board"):
            yield from self.behind(f"help-{page}", HelpDialog(app, page))
        yield from self.behind("history-empty", HistoryDialog(app))
        yield from self.behind("files", FileDialog(app, "files.agent", ROOT, None, print, takes_folder=True))
        yield from self.lianliankan()
        yield from self.puzzle()
        yield from self.gomoku()
        yield from self.club()
        yield from self.study()
        app.go.menu()
        yield "menu-continue"
        yield from self.behind("history", HistoryDialog(app))
        app.go.open_file(ROOT / "missing.sgf")
        self.wait(0)
        yield "error"
        app.close_dialog()
        app.go.start("gomoku", GomokuSetup.of_options(opponent="gomocup:pbrain-x"))
        yield "question"
        app.close_dialog()
        app.wait_for("waiting.game", lambda: time.sleep(60), print)
        self.seconds += 5
        yield "waiting"

    def lianliankan(self) -> Iterator[str]:
        def link(pairs: Any, seconds: float) -> None:
            for first, second in pairs:
                self.seconds += seconds
                flow.click(first)
                flow.click(second)

        yield from self.setup("lianliankan-setup", "lianliankan")
        flow = self.start("lianliankan", mode="levels")
        yield "lianliankan-ready"
        flow.resume()
        link(solve_lianliankan(flow.state.board[0], border=True).moves, 2)
        self.wait(1.1)
        yield "lianliankan-won"
        yield from self.setup("lianliankan-levels", "lianliankan", mode="levels")
        flow = self.start("lianliankan")
        flow.resume()
        link((max(find_links(flow.state.board[0]), key=lambda pair: pair[1] - pair[0]) for _ in range(27)), 2.5)
        self.wait(0.1)
        yield "lianliankan"
        self.wait(300)
        yield "lianliankan-late"
        flow = self.start("lianliankan", mode="levels", level=3)
        flow.resume()
        flow.hint()
        self.wait(99)
        yield "lianliankan-hint"
        while flow.is_cleared or not flow.is_stuck:
            flow = self.start("lianliankan", mode="levels", level=11)
            flow.resume()
            while links := find_links(flow.state.board[0], True):
                link(links[-1:], 1)
        self.wait(1)
        yield "lianliankan-stuck"
        yield from self.review("review-lianliankan")
        flow = self.start("lianliankan", mode="casual")
        flow.resume()
        link((max(find_links(flow.state.board[0]), key=lambda pair: pair[1] - pair[0]) for _ in range(40)), 2.5)
        board = flow.state.board[0]
        pairs = itertools.combinations(np.flatnonzero(board).tolist(), 2)
        equal = [pair for pair in pairs if board.flat[pair[0]] == board.flat[pair[1]] and pair not in find_links(board)]
        link([next(pair for pair in equal if detour_between(board, *pair, False).path)], 5)
        self.wait(2)
        yield "lianliankan-detour"
        flow.pause()
        yield "lianliankan-paused"

    def puzzle(self) -> Iterator[str]:
        yield from self.setup("puzzle-setup", "puzzle", face="sunset")
        flow = self.start("puzzle", size=5)
        yield "puzzle-ready"
        flow = self.start("puzzle", face="sunset")
        flow.resume()
        moves = solve_puzzle(flow.state.board[0]).moves
        for move in (moves[0], OPPOSITE[moves[0]], *moves[:-14]):
            flow.move(move)
        flow.hint()
        self.wait(47, lambda: flow.hinted is not None)
        yield "puzzle"
        for move in moves[-14:]:
            flow.move(move)
        self.wait(4)
        yield "puzzle-won"
        screen: Any = self.app.screen
        yield from self.review("review-puzzle")
        self.app.show(viewer := ReplayScreen(self.app, screen.replay(), "puzzle.json"))
        viewer.step(30)
        yield "replay"

    def gomoku(self) -> Iterator[str]:
        yield from self.setup("gomoku-setup", "gomoku")
        yield from self.setup("gomoku-setup-watch", "gomoku", black="runs/我的模型", white="threat:5")
        yield from self.setup("gomoku-setup-network", "gomoku", white="pretrained:gomoku15-zero")
        self.start("gomoku")
        yield "gomoku-empty"
        setup = GomokuSetup.of_options(size=15, color="white")
        screen = self.screens.game("gomoku", SavedGomoku(setup=setup, seed=0, actions=parse_moves(OPENING, 15)))
        self.app.show(screen)
        screen.flow.advice.switch_analysis()
        self.wait(83, lambda: screen.flow.advice.analysis)
        yield "gomoku-analysis"
        screen.flow.advice.switch_analysis()
        odds = np.where(screen.flow.state.position.board[0], 0, np.random.default_rng(0).random(225) ** 60)
        advice = screen.flow.advice
        advice.analyst, advice.analysis = advice.adviser, Analysis(odds / odds.sum(), 0.3)
        yield "gomoku-probabilities"
        screen.flow.advice.switch_analysis()
        yield from self.behind("save", SaveDialog(self.app, screen.replay()))
        flow = self.start("gomoku", size=13, rule="renju", white="random")
        self.app.settings.override(move_numbers=True)
        for number, cell in enumerate(parse_moves("f7h5h6i6h8i9j10k11", 13)):
            flow.click(cell)
            while flow.is_thinking:
                self.wait(0.3)
            if number == 3:
                flow.hint()
                self.wait(1, lambda: flow.advice.hinted is not None)
                yield "gomoku-renju"
        self.wait(1.9)
        yield "gomoku-won"
        self.wait(5)
        flow.step(-3)
        yield "gomoku-stepping"
        self.start("gomoku", size=9).click(40)
        yield "gomoku-thinking"

    def club(self) -> Iterator[str]:
        """A rating, Swap2 with clocks, and a lost game with its review."""
        self.app.go.choose("gomoku")
        yield "skill"
        self.app.close_dialog()
        self.app.records.claim_rating(RATINGS["sparring:5"])
        yield from self.setup("gomoku-setup-sparring", "gomoku", white="sparring:5", swap2=True, minutes=5, increment=3)
        flow = self.start("gomoku", size=15, black="sparring:5", white=None, swap2=True, minutes=5, increment=3)
        yield "swap2-waiting"
        while flow.is_thinking:
            self.wait(0.3)
        yield "swap2-choice"
        flow.choose("two")
        yield "swap2-two"
        actions = parse_moves(LOST_GAME, 15)
        setup = GomokuSetup.of_options(size=15, opponent="sparring:5", color="white", clock="5+3")
        flow = self.show(self.screens.game("gomoku", SavedGomoku(setup=setup, seed=0, actions=actions[:23]))).flow
        self.wait(42)
        yield "gomoku-clocks"
        self.window.turn([pygame.event.Event(pygame.KEYDOWN, key=pygame.K_h, mod=0, unicode="h")])
        yield "gomoku-helped"
        self.app.close_dialog()
        flow.resign()
        self.wait(0)
        self.wait(5)
        yield "gomoku-rated"
        yield from self.review("review")
        screen = self.show(self.screens.review(Replay.of_moves(setup.game(), parse_moves(SLOW_WIN, 15))))
        self.wait(0, lambda: screen.grading.is_done)
        yield "review-two-people"
        for verdict, number in {move.verdict: move.move for move in screen.grading.moves.values()}.items():
            screen.go_to(number)
            yield f"review-verdict-{verdict}"
        self.start("gomoku", size=15, white="sparring:5").click(112)
        self.start("gomoku", size=15, white="sparring:5")
        yield "gomoku-abandon"
        self.app.close_dialog()
        self.app.go.menu()
        self.app.records.drop_game("gomoku")

    def study(self) -> Iterator[str]:
        game = Gomoku(size=15, rule="renju")
        screen = self.show(StudyScreen(self.app, Study(Replay.of_moves(game, ()))))
        tree = screen.tree
        yield "study-empty"
        for back, moves in ((0, OPENING), (5, "f7j5k4"), (2, "i8j9"), (4, "h5h9i9")):
            screen.flow.step(-back)
            for cell in parse_moves(moves, 15):
                screen.flow.click(cell)
        screen.flow.go_to(list(tree.line(tree.root))[8])
        tree.comment_on(tree.node, "Black has two tries here. Which of them keeps the initiative?")
        self.wait(1)
        yield "study"
        yield from self.behind(
            "study-comment", CommentDialog(screen, "黑棋必胜 <b>&amp;</b>\nA second line.", print, str)
        )
        screen.flow.advice.switch_analysis()
        self.wait(1, lambda: screen.flow.advice.analysis)
        yield "study-analysis"
        screen.flow.advice.switch_analysis()
        screen.flow.step(5)
        for cell in parse_moves("a15", 15):
            screen.flow.click(cell)
        screen.flow.toggle_proving()
        self.wait(1, lambda: screen.flow.proof)
        yield "study-proof"
        self.show(EditorScreen(self.app, screen.study))
        yield "editor"
        fork = parse_moves("g8a1i8a3h7a5h9a7", 15)
        screen = self.show(StudyScreen(self.app, Study(Replay.of_moves(game, fork))))
        self.wait(0)
        x, y = screen.view.layout(screen.board_rect.size).centre(7, 7)
        self.window.turn([pygame.Event(pygame.MOUSEMOTION, pos=(screen.board_rect.x + x, screen.board_rect.y + y))])
        yield "study-forbidden"
        self.window.turn([pygame.Event(pygame.WINDOWLEAVE)])
        screen.flow.click(parse_moves("k11", 15)[0])
        self.wait(1)
        yield "study-forbidden-white"
        self.show(StudyScreen(self.app, Study.of_text(MARKED, game)))
        yield "study-marks"
        (path := self.app.folder / "club.pos.txt").write_text("\n".join([OPENING, LOST_GAME, "h8i9"] * 5), "utf-8")
        self.app.go.open_file(path, 2, size=15)
        self.wait(0)
        yield "study-file"
        self.app.open(dialog := GamesDialog(self.app, Source(path, 2, 15), {"size": 15}, print))
        self.wait(0, dialog.job.done)
        yield "study-games"


def main(sheets: Path | None = None) -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    looks, (width, height) = list(itertools.product(THEMES, LANGUAGES)), LAPTOP if sheets else DESIGN_SIZE
    with tempfile.TemporaryDirectory() as folder, closing((tour := Tour(Path(folder), (width, height))).app):
        for name in tour.stops():
            if sheets:
                sheet = Image.new("RGB", (len(LANGUAGES) * width, len(THEMES) * height))
                for index, look in enumerate(looks):
                    row, column = divmod(index, len(LANGUAGES))
                    sheet.paste(tour.picture(*look), (column * width, row * height))
                sheets.mkdir(parents=True, exist_ok=True)
                sheet.save(sheets / f"{name}.png", compress_level=1)
            elif name in MANUAL:
                tour.picture(*MANUAL[name]).save(ROOT / "docs" / "images" / f"play-{name}.webp", quality=88, method=6)


if __name__ == "__main__":
    typer.run(main)
