"""A replay laid out in time."""

import bisect
import itertools
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from griddojo.core.agent_calls import offers
from griddojo.core.planning import legal_mask, observe
from griddojo.core.state import State
from griddojo.rendering.view import View
from griddojo_agents.agent.base import Analysis, CanAnalyse
from griddojo_agents.replays import Replay

_OPENING_SECONDS = 0.6
_THINKING_BEATS = 2.5  # for which an overlay stands before its move


class Track(NamedTuple):
    """One of the games that a film shows side by side."""

    replay: Replay
    analyst: Any = None  # whose `analyse` gives the overlay
    colour: int = 0  # of two sides, the only one whose moves it is asked about; 0 for both


class Moment(NamedTuple):
    """What one frame shows of a track."""

    moves: int  # the actions and passes so far, the one under way included
    state: State
    before: State | None = None
    progress: float = 1
    analysis: Analysis | None = None  # of the move to come
    is_end: bool = False


class Timeline:
    """Tells what a track shows in each frame.

    It holds only two states, and plays on from them. Going back starts the replay again.
    """

    _before: State | None
    _analysis: Analysis | None

    def __init__(self, track: Track, view: View, fps: int, speed: float) -> None:
        self.track, self.view, self.moves = track, view, track.replay.moves
        frames_per_beat = fps / track.replay.game.render_fps
        # The frames at which each move starts and ends. Between two moves an overlay may stand.
        self._starts, self._ends = array("d", [0]), array("d", [max(1, round(fps * _OPENING_SECONDS))])
        #: After each number of actions, how many whole moves have been made.
        self.counts = array("I", [0])
        self._rewind()
        for number in range(len(self.moves)):
            pause = max(1, round(frames_per_beat * _THINKING_BEATS)) if self._is_analysed(number) else 0
            self._seek(number + 1)
            self._starts.append(self._ends[-1] + pause / speed)
            self._ends.append(self._starts[-1] + max(1, round(frames_per_beat * view.beats(self._state))) / speed)
            self.counts.append(self.counts[-1] + track.replay.game.completed_move(self._state.position))

    @property
    def frames(self) -> float:
        return self._ends[-1]

    def move_ends(self) -> Iterator[float]:
        """The frame at which the opening ends, and then each whole move."""
        return (end for n, end in enumerate(self._ends) if not n or self.counts[n] > self.counts[n - 1])

    def postpone(self, ends: Sequence[float]) -> None:
        """Wait before each whole move, so that `move_ends` become the first of these."""
        delays = [due - end for due, end in zip(ends, self.move_ends(), strict=False)]
        for number in range(1, len(self._ends)):
            delay = delays[min(self.counts[number - 1] + 1, len(delays) - 1)]
            self._starts[number] += delay
            self._ends[number] += delay

    def at(self, frame: int) -> Moment:
        """The moment that this frame shows."""
        time = frame + 0.5  # so a move with only one frame is shown in its middle, where a link is lit
        number = bisect.bisect_right(self._starts, time) - 1
        if number and time < self._ends[number]:
            self._seek(number)
            progress = (time - self._starts[number]) / (self._ends[number] - self._starts[number])
            return Moment(number, self._state, self._before, progress)
        return self.after(number)

    def after(self, moves: int) -> Moment:
        """The position after so many moves, with the analysis of the next if there is one."""
        self._seek(moves)
        if self._analysis is None and self._is_analysed(moves):
            self._analysis = self.track.analyst.analyse(observe(self._state)[0], legal_mask(self._state)[0])
        return Moment(moves, self._state, self._before, 1, self._analysis, moves == len(self.moves))

    def last_analysed(self) -> int:
        """The number of moves before the last one that has an overlay, or of all if none has."""
        total, found = len(self.moves), None
        for number in range(total):
            self._seek(number)
            found = number if self._is_analysed(number) else found
        return total if found is None else found

    def _is_analysed(self, moves: int) -> bool:
        replay, analyst, colour = self.track
        is_position = not self.moves and replay.winner is None  # whose next move is still to be found
        is_chosen = replay.opening <= moves < len(self.moves) or is_position
        return offers(analyst, CanAnalyse) and is_chosen and (not colour or self._state.position.to_play[0] == colour)

    def _rewind(self) -> None:
        self._states, self._made = self.track.replay.positions(), 0
        self._state = next(self._states)
        self._before = self._analysis = None

    def _seek(self, moves: int) -> None:
        if moves < self._made:
            self._rewind()
        while self._made < moves:
            self._before, self._state, self._analysis = self._state, next(self._states), None
            self._made += 1


def keep_in_step(timelines: Sequence[Timeline]) -> None:
    """Make each move land on all boards at once, whatever overlays and clicks come before it."""
    if len(timelines) > 1:
        lengths = ((b - a for a, b in itertools.pairwise([0, *line.move_ends()])) for line in timelines)
        ends = list(itertools.accumulate(map(max, itertools.zip_longest(*lengths, fillvalue=0))))
        for line in timelines:
            line.postpone(ends)
