"""Looking back through a table's game, and its review."""

import bisect
import time
from concurrent.futures import Future
from functools import partial
from typing import Any

from griddojo.rendering.view import ADVISED, PLAYED, View
from griddojo_agents.agent.grader import LOST, ReviewedMove
from griddojo_agents.evaluation.review import accuracy
from griddojo_agents.replays import Replay
from griddojo_app.games.review import MISTAKES, Review, Stop, stops_of, values_of
from griddojo_app.games.wording import move_text
from griddojo_app.looks.signs import SIGNS
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page, chart, element
from griddojo_app.web.tables.table import Table, progress_since, side_title

_STEP_SECONDS = 0.25
_SOUND = (30, 150, 90)  # the colour of a move that was no mistake
_LONGEST_LINE = 11  # of a forced win, in moves


class Playback:
    """`ply` is the place in `stops`. The table's game stands still meanwhile."""

    def __init__(self, table: Table, replay: Replay) -> None:
        self.table, self.replay, self.stops = table, replay, stops_of(replay)
        self.ply = len(self.stops) - 1
        self.review: Review | None = None
        self._stepped_at: float | None = None
        self._written: dict[tuple[str, int], str] = {}
        self._forget_advice()

    @property
    def stop(self) -> Stop:
        return self.stops[self.ply]

    @property
    def graded(self) -> ReviewedMove | None:
        """The move in question: a stone that has just been placed, or else the move that comes next."""
        number = self.stop.moves + (not self.replay.is_duel)
        return self.review.grading.moves.get(number) if self.review and self._place_of(number) == self.ply else None

    def go_to(self, ply: int) -> None:
        if (ply := min(max(ply, 0), len(self.stops) - 1)) != self.ply:
            is_animated = ply == self.ply + 1 and not (self.review or self.replay.is_duel)
            self.ply, self._stepped_at = ply, time.monotonic() if is_animated else None
            self._forget_advice()

    def go_to_action(self, count: int) -> None:
        self.go_to(bisect.bisect_left(self.stops, count, key=lambda stop: stop.actions))

    def start_review(self) -> Future[Any]:
        people = [side for side, entrant in self.table.seats.items() if side and not entrant]
        self.review = Review(self.replay, self.stops, people[0] if len(people) == 1 else None)
        return self.review.grading.job

    def poll(self) -> BaseException | None:
        """Returns an error that has ended the review, once."""
        if self.review:
            return self.review.poll()
        if self.table.advice:
            self.table.advice.poll(self.stop.state, may_analyse=True)
        return None

    def close(self) -> None:
        self._forget_advice()
        if self.review:
            self.review.close()

    def drawing(self, view: View) -> Drawing:
        state, move = self.stop.state, self.graded
        if (progress := progress_since(self._stepped_at, _STEP_SECONDS)) < 1:
            return [(view.draw, state, self.stop.before, progress)]
        if not (move and self.review):
            return [(view.draw, state), *self.table.advice_drawing(view, state)]
        before, is_mistake = self.stops[self.review.places[move.move]].state, move.verdict in MISTAKES
        drawing: Drawing = [(view.draw, state)]
        if is_mistake and move.allowed_win:
            drawing.append((view.draw_line, move.allowed_win[:_LONGEST_LINE], -move.side))
        drawing += [(view.draw_choice, before, best, ADVISED) for best in move.best_moves[:is_mistake]]
        colour = PLAYED if is_mistake else view.theme.muted if move.verdict == LOST else _SOUND
        return [*drawing, (view.draw_choice, before, move.actions, colour)]

    def panel(self, page: Page) -> list[Element]:
        if self.review:
            return [self._graph(page, self.review), self._verdict(page, self.review), self._list(page, self.review)]
        count = page.say("gomoku.ply_of", ply=self.stop.moves, plies=self.stops[-1].moves)
        status = element("div.well.status", element("h2", page.say("gomoku.status.reviewing")), element("p", count))
        return [
            *self.table.seat_rows(page, self.stop.state),
            element("div", self.table.analysis(page, self.stop.state) or status, role="status"),
        ]

    def next_mistake_button(self, page: Page) -> Element:
        """After the last comes the first."""
        places = [self._place_of(number) for number in self.review.mistakes] if self.review else []
        go = partial(self.go_to, next((place for place in places if place > self.ply), min(places, default=0)))
        return page.button("mistake", go, page.say("reviewing.next"), keys="ArrowDown M", enabled=bool(places))

    def _place_of(self, number: int) -> int:
        """At which that move is shown, or -1."""
        assert self.review
        return self.review.places[number] + self.replay.is_duel if number in self.review.places else -1

    def _forget_advice(self) -> None:
        if self.table.advice:
            self.table.advice.forget()

    def _text_of(self, page: Page, review: Review, number: int) -> str:
        if (key := (page.language, number)) not in self._written:
            before, after = self.stops[review.places[number] :][:2]
            self._written[key] = move_text(page.say, before.state, self.replay.moves[before.actions : after.actions])
        return self._written[key]

    def _graph(self, page: Page, review: Review) -> Element:
        moves, game = review.grading.moves, self.replay.game
        side = review.person or int(self.replay.is_duel)
        values = values_of(moves, side)
        label = page.say("web.chances", side=side_title(page, game, side)) if side else ""
        label = label or page.say_or(f"{game.name}.graph", page.say("review"))
        dots = [(number, values[number], move.verdict) for number, move in review.mistakes.items() if number in values]
        span = (0, max([1, *values.values()]))
        line = chart(label, list(values.items()), len(review.places), span, dots, self.stop.moves)
        return element("figure.well", element("figcaption", label), line)

    def _verdict(self, page: Page, review: Review) -> Element:
        say, moves, shares = page.say, review.grading.moves, []
        for side in self.table.seats if review.grading.is_done else ():
            if (share := accuracy([move for move in moves.values() if move.side == side])) is not None:
                shares.append(f"{self.table.name_of(page, side)} {share:.0%}")
        summary = say("web.accuracy", shares=" \N{MIDDLE DOT} ".join(shares)) if shares else ""
        if not review.grading.is_done:
            summary = say("reviewing.progress", done=len(moves), moves=len(review.places))
        parts = []
        if move := self.graded:
            title = f"{self._text_of(page, review, move.move)}: {say(f'reviewing.verdicts.{move.verdict}')}"
            basis = element("small", say("reviewing.proved" if move.exact else "reviewing.estimated"))
            parts = [element("div.ends", element(f"h2.{move.verdict}", title), basis)]
            before = self.stops[review.places[move.move]].state
            better = (say("reviewing.better", move=move_text(say, before, best)) for best in move.best_moves)
            parts.append(element("p", page.translated(move.reason) or (move.verdict in MISTAKES and next(better, ""))))
        return element("div.well.verdict", *parts, element("small.summary", summary), role="status")

    def _list(self, page: Page, review: Review) -> Element:
        buttons = []
        for number in review.places:
            move, place = review.grading.moves.get(number), self._place_of(number)
            sign = move and move.verdict in SIGNS and element(f"mark.{move.verdict}", SIGNS[move.verdict][0])
            words = element("small", str(number)), self._text_of(page, review, number), sign
            button = page.button(f"move{number}", partial(self.go_to, place), *words, pressed=place == self.ply)
            button[1]["tabindex"] = -1  # the arrows reach them
            buttons.append(button)
        return element("div.moves", *buttons)
