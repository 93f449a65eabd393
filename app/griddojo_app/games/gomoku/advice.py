"""Hints and analysis of the position on a board, which games and studies share."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from griddojo.core.errors import describe
from griddojo.core.state import State
from griddojo_agents import Analysis
from griddojo_app.games.gomoku.candidates import Candidate
from griddojo_app.games.gomoku.players import Player


class Advice:
    """Call `forget` whenever the position changes, so that no answer outlives its question."""

    def __init__(self, adviser: Player, players: Iterable[Player] = ()) -> None:
        self.adviser, self._players = adviser, list(players)
        self.hinted: int | None = None
        self.analyst: Player | None = None
        self.analysis: Analysis | None = None
        self.candidates: tuple[Candidate, ...] = ()  # the moves of the analysis, the best first
        self.chosen = 0  # the candidate whose line is on the board
        self.fault = ""  # why there is no hint or analysis
        self._requests: dict[str, tuple[Player, Future[Any]]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._requests)

    @property
    def is_analysing(self) -> bool:
        return "analysis" in self._requests

    @property
    def shown_line(self) -> tuple[int, ...]:
        return self.candidates[self.chosen].line if self.candidates else ()

    @property
    def can_hint(self) -> bool:
        return self.hinted is None and "hint" not in self._requests

    def ask_for_hint(self, state: State) -> None:
        if self.can_hint:
            self._requests["hint"] = self.adviser, self.adviser.move(state)

    def switch_analysis(self) -> None:
        """From off to the adviser's, then to that of each agent that has its own, and then off again."""
        analysts = [None, self.adviser, *(player for player in self._players if player.has_own_analysis)]
        self.choose_analyst(analysts[(analysts.index(self.analyst) + 1) % len(analysts)])

    def choose_analyst(self, analyst: Player | None) -> None:
        self.analyst = analyst
        self._cancel("analysis")
        self._show(None)

    def choose(self, index: int) -> None:
        """Put another candidate's line on the board, in place of any hint."""
        if 0 <= index < len(self.candidates):
            self.chosen, self.hinted = index, None

    def poll(self, state: State, *, may_analyse: bool) -> set[str]:
        """Returns which of "hint" and "analysis" have just come."""
        answers = {topic: self._requests.pop(topic)[1] for topic, (_, job) in [*self._requests.items()] if job.done()}
        if errors := [error for job in answers.values() if (error := job.exception())]:
            self.analyst, self.fault = None, describe(errors[0])
            return set()
        if "hint" in answers:
            self.hinted = answers["hint"].result()
        if "analysis" in answers:
            self._show(*answers["analysis"].result())
        if self.analyst and not (self.analysis or self.is_analysing or state.terminated[0]) and may_analyse:
            self._requests["analysis"] = self.analyst, self.analyst.analyse(state)
        return set(answers)

    def forget(self) -> None:
        self._cancel(*self._requests)
        self.hinted, self.fault = None, ""
        self._show(None)

    def close(self) -> None:
        self.adviser.close()

    def _show(self, analysis: Analysis | None, candidates: tuple[Candidate, ...] = ()) -> None:
        self.analysis, self.candidates, self.chosen = analysis, candidates, 0

    def _cancel(self, *topics: str) -> None:
        for topic in topics:
            if request := self._requests.pop(topic, None):
                request[0].cancel(request[1])
