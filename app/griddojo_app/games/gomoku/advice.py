"""Hints and analysis of the position on a board, which games and studies share."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from griddojo.core.errors import describe
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo_agents import Analysis
from griddojo_app.games.gomoku.players import Player, new_adviser


class Advice:
    """Call `forget` whenever the position changes, so that no answer outlives its question."""

    def __init__(self, game: Gomoku, players: Iterable[Player] = ()) -> None:
        self.adviser, self._players = new_adviser(game), list(players)
        self.hinted: int | None = None
        self.analyst: Player | None = None
        self.analysis: Analysis | None = None
        self.fault = ""  # why there is no hint or analysis
        self._requests: dict[str, tuple[Player, Future[Any]]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._requests)

    @property
    def is_analysing(self) -> bool:
        return "analysis" in self._requests

    @property
    def can_hint(self) -> bool:
        return self.hinted is None and "hint" not in self._requests

    def ask_for_hint(self, state: State) -> None:
        if self.can_hint:
            self._requests["hint"] = self.adviser, self.adviser.move(state)

    def switch_analysis(self) -> None:
        """From off to the adviser's, then to that of each agent that has its own, and then off again."""
        analysts = [None, self.adviser, *(player for player in self._players if player.has_own_analysis)]
        self.analyst, self.analysis = analysts[(analysts.index(self.analyst) + 1) % len(analysts)], None
        self._cancel("analysis")

    def poll(self, state: State, *, may_analyse: bool) -> set[str]:
        """Returns which of "hint" and "analysis" have just come."""
        answers = {topic: self._requests.pop(topic)[1] for topic, (_, job) in [*self._requests.items()] if job.done()}
        if errors := [error for job in answers.values() if (error := job.exception())]:
            self.analyst, self.fault = None, describe(errors[0])
            return set()
        if "hint" in answers:
            self.hinted = answers["hint"].result()
        if "analysis" in answers:
            self.analysis = answers["analysis"].result()
        if self.analyst and not (self.analysis or self.is_analysing or state.terminated[0]) and may_analyse:
            self._requests["analysis"] = self.analyst, self.analyst.analyse(state)
        return set(answers)

    def forget(self) -> None:
        self._cancel(*self._requests)
        self.hinted, self.analysis, self.fault = None, None, ""

    def close(self) -> None:
        self.adviser.close()

    def _cancel(self, *topics: str) -> None:
        for topic in topics:
            if request := self._requests.pop(topic, None):
                request[0].cancel(request[1])
