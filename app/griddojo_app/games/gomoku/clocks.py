"""The two clocks of a game of Gomoku, with Fischer's increment."""

from griddojo.gomoku.rules import BLACK, WHITE
from griddojo_app.games.flow import Stopwatch
from griddojo_app.games.gomoku.setup import GomokuSetup

_SECOND_CHANCE = 60  # seconds, for a side that takes back a game which it has lost on time


class Clocks:
    """They run on the game's stopwatch, so whatever pauses the game stops them."""

    def __init__(self, setup: GomokuSetup, left: tuple[float, float] | None, stopwatch: Stopwatch) -> None:
        self.left = dict(zip((BLACK, WHITE), left or (60.0 * setup.minutes,) * 2, strict=True))
        self._increment, self._stopwatch, self._charged_at = setup.increment, stopwatch, stopwatch.seconds

    def charge(self, colour: int) -> bool:
        """Take the time since the last call off this colour's clock, or with 0 off neither. True if it has run out."""
        spent, self._charged_at = self._stopwatch.seconds - self._charged_at, self._stopwatch.seconds
        if not colour:
            return False
        self.left[colour] = max(0, (self.left[colour] or _SECOND_CHANCE) - spent)
        return not self.left[colour]

    def add_increment(self, colour: int) -> None:
        self.left[colour] += self._increment
