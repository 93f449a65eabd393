"""A game of Gomoku in the window."""

import math
from collections.abc import Callable
from functools import partial

import pygame

from griddojo.gomoku.rules import BLACK, N_IN_ROW, WHITE
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import mix
from griddojo_agents.replays import PASS
from griddojo_agents.runtime.trust import trusting
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.dialogs.skill import SkillDialog
from griddojo_app.desktop.game_screen import GameScreen
from griddojo_app.desktop.gomoku import panels
from griddojo_app.desktop.gomoku.dialog import GomokuDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.abandoning import abandon, game_at_stake
from griddojo_app.games.gomoku.flow import GomokuFlow
from griddojo_app.games.gomoku.players import seat_players
from griddojo_app.games.gomoku.rating import RATINGS, rating_of, suggestion
from griddojo_app.games.gomoku.setup import SIDES, SavedGomoku, agent_title
from griddojo_app.games.kinds import last_setup
from griddojo_app.games.saved import Setup
from griddojo_app.games.wording import written
from griddojo_app.texts import clock_text

_HURRY_SECONDS = 20


class GomokuScreen(GameScreen[GomokuFlow]):
    """Draws a game of Gomoku."""

    setup_dialog = GomokuDialog
    has_pause = False
    view: GomokuView

    def __init__(self, app: App, saved: SavedGomoku, *, is_stored: bool = False) -> None:
        super().__init__(app, saved, is_stored=is_stored)
        self._told = ""  # the last fault that has been shown
        self._rated: tuple[int, int] | None = None  # the rating after this game, and what the game has added

    @staticmethod
    def greet(app: App, then: Callable[[], object]) -> None:
        """The answer chooses the opponent, unless the player has chosen one before."""

        def go_on(level: str) -> None:
            if "gomoku" not in app.settings.current.setups:
                app.remember("gomoku", last_setup(app.settings.current, "gomoku").model_copy(update={"white": level}))
            then()

        then() if app.records.rated_games() else app.open(SkillDialog(app, go_on))

    def enter(self) -> None:
        """It asks first if that would abandon a rated game."""
        app = self.app
        app.screen.save()
        stake = game_at_stake(app.records)
        if self.flow.is_practice or not (stake and stake.rated_opponent) or stake.id == self.flow.id:
            super().enter()
        else:
            text = self.say("gomoku.abandon.text", name=agent_title(self.say, stake.rated_opponent))
            app.open(Question(app, "gomoku.abandon.title", text, "gomoku.abandon.yes", self._take_over, self.close))

    def poll(self) -> None:
        super().poll()
        told, self._told = self._told, self.flow.fault or self.flow.advice.fault
        if self._told and not told:
            self.app.tell("gomoku.fault" if self.flow.fault else "notice.failed", self._told)

    def _make_flow(self, saved: SavedGomoku, app: App) -> GomokuFlow:
        with trusting(app.trusts_all):
            players = seat_players(saved.setup, saved.seed)
        try:
            return GomokuFlow(saved, players, app.now)
        except BaseException:
            for player in players.values():
                player.close()
            raise

    def _click(self, cell: int | None) -> None:
        self.flow.click(cell)

    def _take_over(self) -> None:
        super().enter()  # which closes the other game first, if that is on the screen
        self._tell_rating(self._rating_after(partial(abandon, self.app.records)))

    def _helped(self, action: Callable[[], object]) -> Callable[[], object]:
        """Help loses a rated game, or else a player's blunders would be left out of the rating. So it asks first."""

        def give_up() -> None:
            action()
            self.flow.helps = max(self.flow.helps, 1)
            self.save()
            self._tell_rating(self._rate(0))

        def ask() -> None:
            if self.flow.saved().is_at_stake:
                text = self.say("gomoku.helped.text")
                self.app.open(Question(self.app, "gomoku.helped.title", text, "gomoku.helped.yes", give_up))
            else:
                action()

        return ask

    def _rate(self, score: float) -> tuple[int, int] | None:
        return self._rating_after(partial(self.app.records.add_rated_game, RATINGS[self.flow.opponent], score))

    def _rating_after(self, change: Callable[[], object]) -> tuple[int, int] | None:
        """The new rating, and what it has gained. A first rating is counted from that of the opponent."""
        before = self.app.records.rated_games()
        change()
        games = self.app.records.rated_games()
        if games == before or (after := rating_of(games)) is None:
            return None
        earlier = rating_of(before)
        return after, after - (round(games[-1].rating) if earlier is None else earlier)

    def _tell_rating(self, rated: tuple[int, int] | None) -> None:
        if rated:
            self.app.toast(self.say("gomoku.rated", rating=rated[0], change=rated[1]))

    def _finish(self) -> None:
        score = self.flow.rated_score()
        self._rated = None if score is None else self._rate(score)
        super()._finish()

    def _next_game(self) -> tuple[str, Setup]:
        flow = self.flow
        if self._rated and flow.is_over and (level := suggestion(self._rated[0])) != flow.opponent:
            setup = flow.setup.model_copy(update={SIDES[next(iter(flow.setup.agents))]: level})
            return agent_title(self.say, level), setup
        return super()._next_game()

    def _name_of(self, colour: int) -> str:
        flow = self.flow
        if player := flow.players.get(colour):
            return agent_title(self.say, player.name)
        if flow.person:
            return self.app.player_name
        if flow.setup.swap2:
            return self.say("gomoku.swap2.opener" if (colour == WHITE) == flow.is_swapped else "gomoku.swap2.second")
        return (len(flow.names) == 2 and flow.names[colour == WHITE]) or self.say(f"gomoku.{SIDES[colour]}")

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        flow, view, board = self.flow, self.view, self._board_surface(canvas, stage)
        progress, pointed = canvas.progress(flow.placed_at, panels.LANDING_SECONDS), self.cell_at(canvas.pointer)
        view.draw(board, flow.state, flow.states[flow.ply - 1] if progress < 1 else None, progress)
        if self.app.settings.current.move_numbers:
            view.draw_numbers(board, flow.state, flow.actions[: flow.ply])
        panels.draw_advice(board, view, flow.state, flow.advice)
        if pointed is not None and flow.can_play(pointed):
            view.draw_preview(board, pointed, flow.to_play)
        widgets.on_top(partial(panels.draw_foul, canvas, self.say, flow.state, pointed))
        if flow.is_over and flow.ply == len(flow.actions) and (opacity := canvas.fading(self.ended_at, 2.6)):
            is_low = flow.state.position.last[0] >= flow.game.cells / 2  # keep clear of the winning line
            canvas.banner(
                self._verdict(), (stage.centerx, stage.top + stage.height * (0.16 if is_low else 0.84)), 26, opacity
            )

    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        flow = self.flow
        for colour in (BLACK, WHITE):
            self._draw_seat(canvas, body.take_top(44, 6), colour)
        if flow.choices and flow.is_persons_turn:
            for choice in reversed(flow.choices):
                words, choose = self.say(f"gomoku.swap2.choices.{choice}"), partial(flow.choose, choice)
                widgets.button(f"swap2.{choice}", body.take_bottom(ROW + 8, 8), choose, words, style="primary")
        else:
            self._draw_buttons(widgets, body)
        body.take_top(2)
        if flow.is_over and flow.ply == len(flow.actions):
            self._draw_result(canvas, widgets, body, self._verdict(), self._ending())
        else:
            self._draw_status(canvas, widgets, body)

    def _draw_buttons(self, widgets: Widgets, body: Area) -> None:
        flow, advice = self.flow, self.flow.advice
        steps = (0, 0) if flow.is_negotiating else (flow.ply, len(flow.actions))
        middle = self._draw_stepper(widgets, body, flow.step, *steps)
        if flow.is_watching and flow.is_thinking:
            widgets.button("play", middle, flow.hold, icon="pause", key=pygame.K_SPACE, tip=self.say("pause"))
        else:
            tip, is_due = self.say("gomoku.play_on"), flow.can_play_on
            play_on = self._helped(flow.play_on) if flow.ply < len(flow.actions) else flow.play_on
            widgets.button(
                "play", middle, play_on, icon="play", key=pygame.K_SPACE, enabled=is_due, selected=is_due, tip=tip
            )
        (numbers, resign), (hint, analysis), (undo, redo) = (body.take_bottom(ROW, 8).columns(2) for _ in range(3))
        analyse = advice.switch_analysis if advice.analyst else self._helped(advice.switch_analysis)
        self._button(widgets, "analysis", analysis, analyse, pygame.K_a, selected=bool(advice.analyst))
        self._draw_numbers_button(widgets, numbers, "move_numbers")
        if flow.is_over:  # the review comes first, right below the result
            undo, redo, hint, resign = hint, resign, undo, redo
            self._draw_review_button(widgets, hint)
            study = partial(self.app.go.study, self.replay, flow.ply)
            self._button(widgets, "study", resign, study, pygame.K_s)
        else:
            self._button(widgets, "hint", hint, self._helped(flow.hint), pygame.K_h, enabled=flow.can_hint)
            self._button(widgets, "resign", resign, flow.resign, None, enabled=flow.can_resign)
        self._button(widgets, "undo", undo, self._helped(flow.undo), pygame.K_u, enabled=flow.can_undo)
        self._button(widgets, "redo", redo, flow.redo, pygame.K_y, enabled=flow.can_redo)

    def _draw_seat(self, canvas: Canvas, row: Area, colour: int) -> None:
        flow, palette = self.flow, canvas.palette
        is_at_end = flow.is_over and flow.ply == len(flow.actions)
        is_lit = colour == (flow.winner if is_at_end else flow.mover)
        canvas.box(row, palette.chosen if is_lit else palette.well, 12)
        if flow.is_negotiating:
            canvas.icon("help", row.take_left(46).center, 24, palette.faint)
        else:
            panels.draw_stone(canvas, row.take_left(46).center, colour)
        if flow.timing:
            left, face = flow.timing.left[colour], row.take_right(72).inset(5, 7)
            canvas.box(face, palette.card if is_lit else mix(palette.well, palette.card, 0.5), 8)
            ink = palette.alert if left < _HURRY_SECONDS else palette.text if is_lit else palette.muted
            canvas.fitted(clock_text(math.ceil(left)), face, 17, ink, bold=True, align="centre")
        corner = row.take_right(34).move(-2 if flow.timing else -6, 0).center
        canvas.fitted(self._name_of(colour), row, 15, bold=is_lit)
        if is_lit and is_at_end:
            canvas.icon("leaderboard", corner, 20, palette.primary)
        elif is_lit and flow.is_thinking:
            canvas.spinner(corner)
        elif is_lit:
            canvas.icon("previous", corner, 14, palette.primary)

    def _draw_status(self, canvas: Canvas, widgets: Widgets, area: Area) -> None:
        flow, palette, say = self.flow, canvas.palette, self.say
        canvas.box(area, palette.well, 12)
        body = area.inset(14, 10)
        footer = body.take_bottom(20, 2)
        count = say(
            "gomoku.ply_of" if flow.ply < len(flow.actions) else "gomoku.ply", ply=flow.ply, plies=len(flow.actions)
        )
        canvas.text(count, footer, 13, palette.muted)
        if not flow.is_reviewing:
            canvas.text(clock_text(flow.clock.seconds), footer, 13, palette.muted, align="right")
        if flow.advice.is_busy:
            canvas.spinner((footer.centerx + 14, footer.centery), 5)
        if flow.advice.analysis and flow.advice.analyst:
            panels.draw_analysis(canvas, widgets, body, say, self.shown_game, flow.state, flow.advice, flow.person)
            return
        state, remark = self._status()
        body = body.centred(body.width, min(body.height, 32 + max(40, canvas.height_of(remark, body.width, 13))))
        canvas.fitted(say(f"gomoku.status.{state}"), body.take_top(32), 20, bold=True, align="centre")
        canvas.paragraph(remark, body, 13, palette.muted, align="centre")

    def _status(self) -> tuple[str, str]:
        """The key of a heading, and the words below it."""
        flow, say = self.flow, self.say
        if flow.fault or flow.is_reviewing:
            state = "stalled" if flow.fault else "reviewing"
        elif flow.mover in flow.players:
            state = "thinking"
        elif flow.is_negotiating:
            state = "choose" if flow.choices else "place_two" if flow.adds_two else "place_three"
        else:
            state = "yours" if flow.person else SIDES[flow.to_play]
        if flow.actions[: flow.ply][-1:] == [PASS]:
            return state, say("gomoku.passed", side=say(f"gomoku.{SIDES[-flow.to_play]}"))
        if flow.opening and flow.ply - flow.opening in (0, 1) and state in ("yours", "thinking", *SIDES.values()):
            if not flow.setup.swap2:
                return state, say("gomoku.centre")
            if flow.person:
                return state, say(f"gomoku.swap2.settled.{SIDES[flow.person]}")
        return state, say(f"gomoku.advice.{state}")

    def _verdict(self) -> str:
        flow = self.flow
        if flow.winner and flow.person:
            return self.say("gomoku.you_win" if flow.winner == flow.person else "gomoku.you_lose")
        return self.say(f"gomoku.wins.{SIDES[flow.winner]}" if flow.winner else "gomoku.draw")

    def _ending(self) -> str:
        flow, say = self.flow, self.say
        if flow.is_drawn:
            how = "passes" if flow.actions[-2:] == [PASS, PASS] else "recorded"
        elif flow.conceded:
            how = "forfeit" if flow.fault else "time" if flow.is_out_of_time else "resignation"
        else:
            line = "five" if flow.setup.n_in_row == N_IN_ROW else "shorter"
            how = "full" if not flow.winner else "foul" if flow.winner == flow.to_play else line
        last = written(say, self.shown_game, flow.actions[-1:])
        ending = say(f"gomoku.endings.{how}", plies=len(flow.actions), move=last, n=flow.setup.n_in_row)
        if self._rated:
            ending += "\n" + say("gomoku.rated", rating=self._rated[0], change=self._rated[1])
        return ending
