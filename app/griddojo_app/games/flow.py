"""What the flows of all games share. A flow is a game in play with no drawing in it: tests drive it directly."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from griddojo import GriddojoError, InputError
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo_app.games.saved import Saved
from griddojo_app.storage.records import Score

Now = Callable[[], float]


class BrokenGameError(GriddojoError):
    """A saved game's actions cannot be played."""


class Stopwatch:
    """Counts the seconds for which a game has been running, by the clock that it is given."""

    def __init__(self, now: Now, seconds: float) -> None:
        self._now, self._banked = now, seconds
        self._started: float | None = None

    @property
    def is_running(self) -> bool:
        return self._started is not None

    @property
    def seconds(self) -> float:
        return self._banked + (0 if self._started is None else self._now() - self._started)

    def start(self) -> None:
        if self._started is None:
            self._started = self._now()

    def stop(self) -> None:
        self._banked, self._started = self.seconds, None

    def add(self, seconds: float) -> None:
        self._banked += seconds


class Flow(ABC):
    """A flow begins paused. Call `poll` often: it lets time pass, and lets what was being thought about land."""

    setup: Any

    def __init__(self, saved: Saved, now: Now) -> None:
        self.setup, self.game, self.seed, self.now = saved.setup, saved.setup.game(), saved.seed, now
        self.started_as = saved
        self.id, self.is_practice = saved.id, saved.is_practice
        self.helps, self.is_ranked = saved.helps, saved.is_ranked
        self.clock = Stopwatch(now, saved.seconds)
        self.cues: list[str] = []  # what has happened since the screen last looked, as names of sounds
        self.actions: list[int] = []
        try:
            self.states = [saved.first_state()]  # and then one after each action
            next_state(self.states[0], legal_mask(self.states[0]).argmax(axis=1))  # so that no move waits for a kernel
            for action in saved.actions:
                if self.states[-1].terminated[0]:
                    raise BrokenGameError("The saved game goes on after its end.")
                self._act(action)
        except (InputError, OverflowError) as error:
            raise BrokenGameError(error) from None

    @property
    def state(self) -> State:
        return self.states[-1]

    @property
    def is_over(self) -> bool:
        return bool(self.states[-1].terminated[0])

    @property
    def has_begun(self) -> bool:
        return bool(self.clock.seconds or self.actions)

    @property
    def has_persons_move(self) -> bool:
        return bool(self.actions)

    @property
    @abstractmethod
    def result(self) -> str:
        """A word for the history, or nothing while it is unfinished."""

    @property
    def is_paused(self) -> bool:
        return not self.is_over and not self.clock.is_running

    @property
    def is_live(self) -> bool:
        return not self.is_over and self.clock.is_running

    def pause(self) -> None:
        self.clock.stop()

    def resume(self) -> None:
        if not self.is_over:
            self.clock.start()

    @property
    @abstractmethod
    def board(self) -> str:
        """The leaderboard that it belongs to."""

    @abstractmethod
    def poll(self) -> None: ...

    @abstractmethod
    def score(self) -> Score | None:
        """What a finished game puts on a leaderboard, if anything."""

    def saved(self) -> Any:
        """The game as it stands. Each field of a `Saved` is the attribute of that name."""
        fields = {name: getattr(self, name) for name in type(self.started_as).model_fields if name != "seconds"}
        return type(self.started_as)(**fields, seconds=self.clock.seconds)

    def close(self) -> None:
        self.clock.stop()

    def _act(self, action: int) -> None:
        self.states.append(next_state(self.states[-1], [action]).state)
        self.actions.append(action)

    def _forget_after(self, count: int) -> None:
        del self.actions[count:], self.states[count + 1 :]
