"""Where a screen may send the player. It asks `app.go`, and so imports no other screen."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:  # the menu comes up without these, which are slow to import
    from griddojo_agents.replays import Replay
    from griddojo_app.games.saved import Saved, Setup
    from griddojo_app.games.study.study import Study

Fail = Callable[[BaseException], object]


class Navigator(Protocol):
    """What it is given as a function may be slow, and is called off the window's thread."""

    @property
    def is_ready(self) -> bool:
        """Whether the games' modules are imported. Asking starts that."""

    def menu(self) -> None:
        """Show the main menu."""

    def choose(self, game: str, setup: "Setup | None" = None) -> None:
        """Ask what kind of new game it is to be, starting from this setup or else from the last one."""

    def enter(self, game: str) -> None:
        """Continue the game in progress, or else start one like the last."""

    def start(self, game: str, setup: "Setup") -> None:
        """Start a new game, and remember its setup for the next."""

    def load(self, game: str, saved: "Saved") -> None:
        """Play on in a game. It may be somebody else's, so a program that it names needs the player's consent."""

    def replay(self, saved: "Saved") -> None:
        """Show a game of this window in the player."""

    def review(
        self,
        replay: "Callable[[], Replay]",
        origin: "Saved | None" = None,
        name: str = "",
        study: "Study | None" = None,
    ) -> None:
        """Review a replay, which may be that of a game of this window, or a line of a study."""

    def study(self, replay: "Callable[[], Replay] | None" = None, ply: int = 0) -> None:
        """Start a study of a game at this move, or else of an empty board like that of the last game."""

    def show_study(self, study: "Callable[[], Study]", fail: Fail | None = None) -> None:
        """Put a study on the board."""

    def edit(self, study: "Study") -> None:
        """Set up a position for a new study, starting from the one on this study's board."""

    def history(self, kind: str = "all") -> None:
        """Open the list of past games and studies."""

    def open_file(self, path: Path, number: int = 1, /, **options: Any) -> None:
        """Show game `number` of a file. The options are those of `load_replay`."""

    def take_dropped(self, path: Path) -> None:
        """A picture starts a puzzle, and anything else is tried as a replay."""

    def notice(self, title: str, text: str) -> None:
        """Tell the player something. `title` is a key of the texts."""

    def waiting(self, title: str, job: Future[Any], finish: Callable[[], None], abandon: Callable[[], None]) -> None:
        """Show that a job is under way, and call `finish` when it is done, or `abandon` if the player gives it up."""
