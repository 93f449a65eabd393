"""The review of a game: its graph, its moves, and each mistake with the better move."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pygame

from griddojo.core.state import State
from griddojo.rendering.view import ADVISED, PLAYED
from griddojo_agents.agent.grader import BEST, Move
from griddojo_agents.evaluation.review import ReviewedMove
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.review.graph import MISTAKES, Graph
from griddojo_app.desktop.review.move_list import LINE, MoveList
from griddojo_app.desktop.review.playback import Playback
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.rating import SKILLS, rating_of, suggestion
from griddojo_app.games.gomoku.setup import SIDES, SavedGomoku
from griddojo_app.games.review import Grading
from griddojo_app.games.saved import Saved, Say
from griddojo_app.games.study.study import Study

_SOUND = (30, 150, 90)  # the colour of a move that was no mistake
_LONGEST_LINE = 11  # of a forced win, in moves


class ReviewScreen(Playback):
    """The board shows the position before the move in question, and the last position has the summary."""

    panel_width = 380

    def __init__(
        self,
        app: App,
        replay: Replay,
        write_move: Callable[[Say, Any, State, Move], str],
        name: str,
        origin: Saved | None = None,
        study: Study | None = None,
    ) -> None:
        super().__init__(app, replay, name, origin)
        self.study, self.leads_back, self._write_move = study, bool(study), write_move
        pairs = enumerate(itertools.pairwise(self.stops))
        #: The place in `stops` at which each move is made, by its number.
        self._places = {after.moves: place for place, (before, after) in pairs if after.moves > before.moves}
        self._moves, self._scale = replay.moves, 1.0
        self._graph = Graph(len(self._places), has_middle=replay.is_duel)
        self._list = MoveList(len(self._places), self._write_played)
        self.ply, self.grading = len(self.stops) - 1, Grading(replay)

    @property
    def title(self) -> str:
        return self.say("review")

    @property
    def number(self) -> int:
        """Of the move that is made in the position on the board, or that comes next."""
        return self.stops[self.ply].moves + 1

    @property
    def graded(self) -> ReviewedMove | None:
        return self.grading.moves.get(self.number) if self._places.get(self.number) == self.ply else None

    def go_to(self, number: int | None) -> None:
        if number in self._places:
            self.step(self._places[number] - self.ply)
            self._moved_at = None

    def next_mistake(self) -> None:
        """After the last comes the first."""
        if mistakes := self._mistakes():
            self.go_to(next((number for number in mistakes if self._places[number] > self.ply), mistakes[0]))

    def try_again(self) -> None:
        """Play on from the position on the board, in a game of its own."""
        app, saved, count = self.app, self._origin, self.stops[self.ply].actions
        if self._replay.is_duel and not (isinstance(saved, SavedGomoku) and len(saved.agents) < 2):
            rating = rating_of(app.records.rated_games())
            opponent = SKILLS["regular"] if rating is None else suggestion(rating)
            app.go.load(self.game.name, SavedGomoku.practice_from(self._replay, count, opponent, app.next_seed()))
        elif saved:
            app.go.load(self.game.name, saved.practice(count))

    def poll(self) -> None:
        super().poll()
        if error := self.grading.poll():
            self.app.complain("notice.failed", error)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._list.scroll(-event.y)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            point = (event.pos[0] / self._scale, event.pos[1] / self._scale)
            self.go_to(self._list.move_at(point) or self._graph.move_at(point))

    def close(self) -> None:
        self.grading.close()

    def replay(self) -> Replay:
        return self.study.tree.replay() if self.study else self._replay

    def _leave(self) -> None:
        if study := self.study:
            self.app.go.show_study(lambda: study)
        else:
            super()._leave()

    def _study_from(self, ply: int) -> None:
        """Go to the position on the board, in the study that is under review or else in a new one."""
        if not self.study:
            self.app.go.study(self.replay, ply)
            return
        tree = self.study.tree
        tree.node = [*tree.node.path()[:-1], *tree.line(tree.node)][ply]
        self._leave()

    def _mistakes(self) -> list[int]:
        return sorted(number for number, move in self.grading.moves.items() if move.verdict in MISTAKES)

    def _write(self, place: int, move: Move) -> str:
        return self._write_move(self.say, self.shown_game, self.stops[place].state, move)

    def _write_played(self, number: int) -> str:
        place = self._places[number]
        return self._write(place, self._moves[self.stops[place].actions : self.stops[place + 1].actions])

    def _draw_marks(self, board: pygame.Surface) -> None:
        if self.is_playing or not (move := self.graded):
            return
        view, state, is_mistake = self.view, self.stops[self.ply].state, move.verdict in MISTAKES
        if self._replay.is_duel:
            view.draw_preview(board, move.action, move.side)
        if is_mistake and move.best_moves:
            line: Sequence[int] = move.missed_win or move.allowed_win
            if self._replay.is_duel and move.best[0] not in line:
                view.draw_preview(board, move.best[0], move.side)
            view.draw_line(board, line[:_LONGEST_LINE], move.side if move.missed_win else -move.side)
            view.draw_choice(board, state, move.best_moves[0], ADVISED)
        view.draw_choice(board, state, move.actions, PLAYED if is_mistake else _SOUND)

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, stop, moves, self._scale = self.say, self.stops[self.ply], self.grading.moves, canvas.scale
        self._graph.draw(canvas, body.take_top(100, 8), say(f"{self.game.name}.graph"), moves, self.number)
        self._draw_player(widgets, body)
        row = body.take_bottom(ROW + 2, 8)
        if self._replay.is_duel:
            study = partial(self._study_from, stop.actions)
            widgets.button("study", row.take_right(46, 6), study, icon="study", key=pygame.K_s, tip=say("study"))
        left, right = row.columns(2, 6)
        has_mistakes = bool(self._mistakes())
        widgets.button(
            "mistake", left, self.next_mistake, say("reviewing.next"), key=pygame.K_DOWN, enabled=has_mistakes
        )
        is_playable = bool(self._origin or self._replay.is_duel) and not stop.state.terminated[0]
        words, tip = say("reviewing.retry"), say("reviewing.retry_tip")
        widgets.button(
            "retry", right, self.try_again, words, style="primary", key=pygame.K_t, enabled=is_playable, tip=tip
        )
        card = body.take_bottom(136, 8)
        self._list.draw(canvas, body.take_top(body.height // LINE * LINE), moves, self.number)
        canvas.box(card, canvas.palette.well, 12)
        if move := self.graded:
            self._draw_verdict(canvas, card.inset(14, 10), move)
        elif not self.grading.is_done:
            words = say("reviewing.progress", done=len(moves), moves=len(self._places))
            canvas.text(words, card.move(0, 18), 14, canvas.palette.muted, align="centre")
            canvas.spinner((card.centerx, card.centery - 16), 9)
        else:
            self._draw_summary(canvas, card.inset(14, 10))

    def _draw_verdict(self, canvas: Canvas, body: Area, move: ReviewedMove) -> None:
        say, heading = self.say, body.take_top(26, 2)
        verdict, colour = say(f"reviewing.verdicts.{move.verdict}"), MISTAKES.get(move.verdict, ("", _SOUND))[1]
        canvas.icon("dot", heading.take_left(14, 8).center, 14, colour)
        basis = say("reviewing.proved" if move.exact else "reviewing.estimated")
        canvas.text(basis, heading.take_right(76), 12, canvas.palette.muted, align="right")
        canvas.fitted(f"{self._write_played(move.move)}: {verdict}", heading, 17, bold=True)
        canvas.paragraph("\n".join(self._reasons(move)), body, 14)

    def _reasons(self, move: ReviewedMove) -> list[str]:
        say, name = self.say, self.game.name
        values = {
            key: value if math.isfinite(value) else 0 for key, value in (("before", move.before), ("after", move.after))
        }
        if move.verdict not in MISTAKES:
            return [say(f"{name}.{'sound' if values['after'] or name == 'puzzle' else 'hopeless'}", **values)]
        reasons = [say("reviewing.better", move=self._write(self.ply, best)) for best in move.best_moves[:1]]
        if line := move.missed_win or move.allowed_win:
            more = " \N{HORIZONTAL ELLIPSIS}" if len(line) > _LONGEST_LINE else ""
            moves = self._write(self.ply, line[:_LONGEST_LINE]) + more
            return [*reasons, say("reviewing.missed" if move.missed_win else "reviewing.allowed", moves=moves)]
        return [*reasons, say(f"{name}.loss", **values)]

    def _draw_summary(self, canvas: Canvas, body: Area) -> None:
        """A column for each player."""
        say, palette, sides = self.say, canvas.palette, tuple(SIDES) if self._replay.is_duel else (0,)
        labels = body.take_left(112)
        labels.take_top(24)
        for key in ("accuracy", *MISTAKES):
            row = labels.take_top(23)
            canvas.icon("dot", row.take_left(10, 8).center, 10, MISTAKES.get(key, ("", _SOUND))[1])
            canvas.text(say(f"reviewing.counts.{key}"), row, 14)
        for index, (side, column) in enumerate(zip(sides, body.columns(len(sides)), strict=True)):
            counts = Counter(move.verdict for move in self.grading.moves.values() if move.side == side)
            name = say(f"gomoku.{SIDES[side]}") if side else self._replay.players[index] if self._replay.players else ""
            canvas.fitted(name, column.take_top(24), 13, palette.muted, align="right")
            accuracy = f"{counts[BEST] / counts.total():.0%}" if counts else "\N{EN DASH}"
            for figure in (accuracy, *(str(counts[verdict]) for verdict in MISTAKES)):
                canvas.text(figure, column.take_top(23), 15, bold=True, align="right")
