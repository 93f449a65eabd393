"""The review of a game: its graph, its moves, each mistake with the better move, and another try at it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pygame

from griddojo.rendering.themes import Colour
from griddojo.rendering.view import ADVISED, PLAYED
from griddojo_agents.agent.grader import Move
from griddojo_agents.evaluation.review import ReviewedMove
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.review import cards
from griddojo_app.desktop.review.graph import Graph
from griddojo_app.desktop.review.move_list import LINE, MoveList
from griddojo_app.desktop.review.playback import Playback
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.rating import SKILLS, rating_of, suggestion
from griddojo_app.games.gomoku.setup import SIDES, SavedGomoku
from griddojo_app.games.remarks import LONGEST_LINE, Remarks
from griddojo_app.games.review import MISTAKES, Attempt, Grading, Review
from griddojo_app.games.saved import Saved
from griddojo_app.games.study.study import Study
from griddojo_app.games.wording import move_text

_CARD_HEIGHT = 198


class ReviewScreen(Playback):
    """The board shows the position before the move in question, and the last position has the summary.

    It shows one line at a time: the move with its refutation, or with `shows_better` the better move with its win.
    """

    panel_width = 424

    def __init__(
        self,
        app: App,
        replay: Replay,
        name: str,
        origin: Saved | None = None,
        study: Study | None = None,
    ) -> None:
        super().__init__(app, replay, name, origin)
        self.study, self._moves, self._scale = study, replay.moves, 1.0
        self.review = review = Review(replay, self.stops, self._person(), self.shown_game)
        self._graph = Graph(len(review.places), review.person or int(replay.is_duel))
        self._list = MoveList(len(review.places), self._write_played)
        self.ply, self.shows_better = len(self.stops) - 1, False

    @property
    def title(self) -> str:
        return self.say("review")

    @property
    def grading(self) -> Grading:
        return self.review.grading

    @property
    def number(self) -> int:
        """Of the move that is made in the position on the board, or that comes next."""
        return self.stops[self.ply].moves + 1

    @property
    def graded(self) -> ReviewedMove | None:
        return self.grading.moves.get(self.number) if self.review.places.get(self.number) == self.ply else None

    def go_to(self, number: int | None) -> None:
        if number in self.review.places:
            self.step(self.review.places[number] - self.ply)
            self._moved_at = None

    def next_mistake(self) -> None:
        """After the last comes the first. A try leads on to the next try, and the last one to the summary."""
        review, is_trying = self.review, self.review.attempt is not None
        if number := review.mistake_after(self.ply) or (None if is_trying else review.mistake_after(-1)):
            self.go_to(number)
            if is_trying:
                review.try_again(number)
        elif is_trying:
            self.step(len(self.stops))

    def try_again(self) -> None:
        """Try the move on the board, or the player's next mistake if there is nothing to try here."""
        if not self._can_try_here():
            self.next_mistake()
        self.go_to(self.number)
        self.review.try_again(self.number)

    def switch_line(self) -> None:
        self.review.attempt, self.shows_better = None, not self.shows_better

    def play_on(self) -> None:
        """Play on from the position on the board, in a practice game."""
        app, saved, count = self.app, self._origin, self.stops[self.ply].actions
        if self._replay.is_duel and not (isinstance(saved, SavedGomoku) and len(saved.agents) < 2):
            rating = rating_of(app.records.rated_games())
            opponent = SKILLS["regular"] if rating is None else suggestion(rating)
            saved = SavedGomoku.practice_from(self._replay, count, opponent, app.next_seed())
        elif saved:
            saved = saved.practice(count)
        if saved:
            tried = self.review.attempt.move if self.review.attempt else ()
            app.go.load(self.game.name, saved.model_copy(update={"actions": [*saved.actions, *tried]}))

    def enter(self) -> None:
        self.app.visit(self)

    def wake(self) -> None:
        """The reasons name points, so they are found again if the settings now number the rows otherwise."""
        if self.shown_game != self.grading.game:
            self.review.close()
            self.review = Review(self._replay, self.stops, self.review.person, self.shown_game)
            self.step(0)

    def poll(self) -> None:
        super().poll()
        attempt = self.review.attempt
        was_open = attempt and not attempt.grade
        if error := self.review.poll():
            self.app.complain("notice.failed", error)
        elif attempt and was_open and attempt.grade:
            self.app.speaker.play("hint" if attempt.is_right else "blocked")

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._list.scroll(-event.y)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            if self.review.attempt:
                self.review.attempt.click(self.cell_at(event.pos))
            point = (event.pos[0] / self._scale, event.pos[1] / self._scale)
            self.go_to(self._list.move_at(point) or self._graph.move_at(point))

    def close(self) -> None:
        self.review.close()

    def replay(self) -> Replay:
        return self.study.tree.replay() if self.study else self._replay

    def _leave(self) -> None:
        self.step(0) if self.review.attempt else super()._leave()

    def _person(self) -> int | None:
        """The player's colour: in a game of this window against an agent, or in a file that has the player's name."""
        if isinstance(self._origin, SavedGomoku):
            return self._origin.person
        players = self._replay.players if self._replay.is_duel else ()
        own = [side for side, name in zip(SIDES, players, strict=False) if name == self.app.player_name]
        return own[0] if len(own) == 1 else None

    def _advance(self, plies: int) -> None:
        self.review.attempt, self.shows_better = None, False
        super()._advance(plies)

    def _can_try_here(self) -> bool:
        return self.graded is not None and self.review.can_try(self.number)

    def _study_from(self, ply: int) -> None:
        """Go to the position on the board, in the study that is under review or else in a new one."""
        if not (study := self.study):
            self.app.go.study(self.replay, ply)
            return
        study.tree.node = [*study.tree.node.path()[:-1], *study.tree.line(study.tree.node)][ply]
        self.app.go.show_study(lambda: study)

    def _write(self, move: Move, place: int | None = None) -> str:
        return move_text(self.say, self.stops[self.ply if place is None else place].state, move, self.shown_game)

    def _write_played(self, number: int) -> str:
        place = self.review.places[number]
        return self._write(self._moves[self.stops[place].actions : self.stops[place + 1].actions], place)

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        super()._draw_stage(canvas, widgets, stage)
        attempt, pointed = self.review.attempt, self.cell_at(canvas.pointer)
        if attempt and self._replay.is_duel and attempt.can_play(pointed):
            self.view.draw_preview(self._board_surface(canvas, stage), pointed, attempt.played.side)

    def _draw_marks(self, board: pygame.Surface) -> None:
        if self.is_playing or not (move := self.graded):
            return
        view, state, attempt = self.view, self.stops[self.ply].state, self.review.attempt
        if attempt and attempt.selected is not None:
            view.draw_choice(board, state, [attempt.selected], ADVISED)
        elif attempt:
            refutation = attempt.grade.allowed_win if attempt.grade and not attempt.is_right else ()
            self._draw_line(board, attempt.move, refutation, _colour_of(attempt))
        elif move.verdict not in MISTAKES:
            self._draw_line(board, move.actions, (), cards.colour_of(move.verdict))
        elif self.shows_better:
            self._draw_line(board, move.best_moves[0], move.missed_win[1:], ADVISED)
        else:
            self._draw_line(board, move.actions, move.allowed_win, PLAYED)

    def _draw_line(self, board: pygame.Surface, move: Move, sequel: Sequence[int], colour: Colour) -> None:
        """A move in a ring, and the moves that follow it."""
        state = self.stops[self.ply].state
        if self._replay.is_duel and move:
            side = int(state.position.to_play[0])
            self.view.draw_preview(board, move[0], side)
            self.view.draw_line(board, sequel[:LONGEST_LINE], -side)
        self.view.draw_choice(board, state, move, colour)

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, review, self._scale = self.say, self.review, canvas.scale
        label = say("gomoku.chances.you" if review.person else f"{self.game.name}.graph")
        self._graph.draw(canvas, body.take_top(92, 8), label, review, self.number)
        self._draw_player(widgets, body)
        self._draw_buttons(widgets, body.take_bottom(ROW + 2, 8))
        card = body.take_bottom(_CARD_HEIGHT, 6)
        self._list.draw(canvas, body.take_top(body.height // LINE * LINE), review.mistakes, self.number)
        canvas.box(card, canvas.palette.well, 12)
        self._draw_card_buttons(widgets, card := card.inset(14, 10))
        if move := self.graded:
            self._draw_remark(canvas, card, move)
        elif not self.grading.is_done:
            words = say("reviewing.progress", done=len(self.grading.moves), moves=len(review.places))
            canvas.text(words, card.move(0, 18), 14, canvas.palette.muted, align="centre")
            canvas.spinner((card.centerx, card.centery - 16), 9)
        elif self.ply < len(self.stops) - 1:
            canvas.text(say("reviewing.ungraded"), card, 14, canvas.palette.muted, align="centre")
        else:
            cards.draw_summary(canvas, card, say, list(self.grading.moves.values()), self._names())

    def _draw_buttons(self, widgets: Widgets, row: Area) -> None:
        """The button that is lit is the natural next step."""
        say, attempt = self.say, self.review.attempt
        if self._replay.is_duel:
            study = partial(self._study_from, self.stops[self.ply].actions)
            widgets.button("study", row.take_right(46, 6), study, icon="study", key=pygame.K_s, tip=say("study"))
        (left, right), has_mistakes = row.columns(2, 6), bool(self.review.mistakes)
        leads_on = attempt.is_right if attempt else self.graded is not None and self.number not in self.review.mistakes
        is_last = attempt and self.review.mistake_after(self.ply) is None
        look: dict[str, Any] = {"style": "primary" if leads_on else "plain", "enabled": has_mistakes or bool(attempt)}
        words = say("reviewing.summary" if is_last else "reviewing.next")
        widgets.button("mistake", left, self.next_mistake, words, key=pygame.K_DOWN, **look)
        can_try = bool(attempt.move) if attempt else has_mistakes or self._can_try_here()
        look = {"style": "plain" if leads_on else "primary", "enabled": can_try and self.grading.is_done}
        words = say("reviewing.retry" if self._can_try_here() else "reviewing.retry_mistakes")
        widgets.button("retry", right, self.try_again, words, key=pygame.K_t, **look)

    def _draw_card_buttons(self, widgets: Widgets, card: Area) -> None:
        """They take their row off the card, if there are any."""
        say, move, attempt = self.say, self.graded, self.review.attempt
        has_better = bool(move and move.verdict in MISTAKES and move.best_moves)
        state = attempt.state if attempt else self.stops[self.ply].state
        is_playable = bool(self._origin or self._replay.is_duel) and not state.terminated[0]
        if has_better or is_playable:
            left, right = card.take_bottom(32, 4).inflate(8, 0).columns(2, 6)
            if has_better:
                words = say("reviewing.show_played" if self.shows_better else "reviewing.show_better")
                widgets.button("better", left, self.switch_line, words, key=pygame.K_b)
            if is_playable:
                widgets.button("play_on", right, self.play_on, say("gomoku.play_on"), key=pygame.K_p)

    def _draw_remark(self, canvas: Canvas, body: Area, move: ReviewedMove) -> None:
        attempt, remarks = self.review.attempt, Remarks(self.say, self.app.translated, self._write, self.review.person)
        if attempt and attempt.move and not attempt.grade:
            canvas.spinner(body.center, 9)
        elif attempt:
            remark = remarks.on_attempt(attempt, is_last=self.review.mistake_after(self.ply) is None)
            cards.draw_remark(canvas, body, _colour_of(attempt), remark)
        elif self.shows_better:
            cards.draw_remark(canvas, body, ADVISED, remarks.on_better_move(move))
        else:
            basis = self.say("reviewing.proved" if move.exact else "reviewing.estimated")
            cards.draw_remark(canvas, body, cards.colour_of(move.verdict), remarks.on_move(move), basis)

    def _names(self) -> dict[int, str]:
        """Of the summary's columns, by side."""
        if not self._replay.is_duel:
            return {0: "".join(self._replay.players)}
        return {side: self.say("you" if side == self.review.person else f"gomoku.{SIDES[side]}") for side in SIDES}


def _colour_of(attempt: Attempt) -> Colour:
    return ADVISED if attempt.grade is None else cards.SOUND if attempt.is_right else PLAYED
