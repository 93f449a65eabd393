"""Gomoku in the window."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pygame

from griddojo.gomoku import Gomoku, format_moves
from griddojo.gomoku.materials import stone
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import BLACK, WHITE
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import blit_centred
from griddojo_agents import Analysis
from griddojo_agents.agent.trust import trusting
from griddojo_agents.replays import PASS, Replay
from griddojo_app.desktop.dialogs.messages import Notice
from griddojo_app.desktop.game_screen import GameScreen
from griddojo_app.desktop.gomoku.dialog import GomokuDialog
from griddojo_app.desktop.gomoku.flow import GomokuFlow, SavedGomoku
from griddojo_app.desktop.gomoku.players import seat_players
from griddojo_app.desktop.gomoku.setup import LEVELS, GomokuSetup, short_name
from griddojo_app.desktop.scene import ROW
from griddojo_app.desktop.texts import clock_text
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App

_SIDES = {colour: side for side, colour in COLOURS.items()}
_STONES = {BLACK: (30, 32, 38), WHITE: (246, 245, 240)}
_LANDING_SECONDS = 0.35
_LONGEST_LINE = 9  # moves; further on, a search's line is mostly guesswork
_LONGEST_REMARK = 400  # characters, which is more than the panel has room for

_stone = functools.lru_cache(maxsize=4)(stone)


class GomokuScreen(GameScreen[GomokuFlow]):
    """Draws a game of Gomoku, whether it is being played or has been loaded."""

    setup_type, saved_type, setup_dialog = GomokuSetup, SavedGomoku, GomokuDialog
    has_pause = False
    view: GomokuView

    def __init__(self, app: "App", saved: SavedGomoku, *, is_stored: bool = False) -> None:
        super().__init__(app, saved, is_stored=is_stored)
        self._loaded: Replay | None = None  # with the comments and variations, which the flow does not keep
        self._told = ""  # the last fault that has been shown

    @classmethod
    def reviewing(cls, app: "App", replay: Replay) -> "GomokuScreen":
        """A loaded game. Its players are only names: whoever plays on from it is a person."""
        game: Any = replay.game
        claimed: Any = None if replay.final.terminated[0] or replay.foul is not None else replay.winner
        saved = SavedGomoku(
            setup=GomokuSetup(size=game.size, rule=game.rule, white=None),
            seed=app.next_seed(),
            start=dict(replay.start),
            actions=list(replay.moves),
            conceded=-claimed if claimed else 0,
            is_drawn=claimed == 0,
            names=replay.players,
            is_ranked=False,
        )
        screen = cls(app, saved)
        screen._loaded = replay
        return screen

    @property
    def subtitle(self) -> str:
        setup = self.flow.setup
        return self.say("gomoku.board", size=setup.size, rule=self.say(f"gomoku.rules.{setup.rule}"))

    def replay(self) -> Replay:
        flow = self.flow
        winner = flow.winner if flow.winner or flow.is_drawn else None
        if self._loaded:
            return self._loaded.with_moves(flow.actions, self._loaded.winner if self._is_as_loaded() else winner)
        names = [short_name(flow.players[c].name) if c in flow.players else self._name_of(c) for c in (BLACK, WHITE)]
        return Replay.of_moves(self._shown_game(), flow.actions, start=flow.start, players=names, winner=winner)

    def poll(self) -> None:
        super().poll()
        told, self._told = self._told, self.flow.fault or self.flow.advice_fault
        if self._told and not told:
            self.app.open(Notice(self.app, "gomoku.fault" if self.flow.fault else "notice.failed", self._told))

    def _make_flow(self, saved: SavedGomoku, app: "App") -> GomokuFlow:
        with trusting(app.trusts_all):
            players = seat_players(saved.setup, saved.seed)
        try:
            return GomokuFlow(saved, players, app.now)
        except BaseException:
            for player in players.values():
                player.close()
            raise

    def _shown_game(self) -> Gomoku:
        return dataclasses.replace(self.flow.game, rows_from=self.app.rows_from)

    def _make_view(self, theme: str) -> Any:
        return self._shown_game().view(theme)

    def _written(self, moves: Sequence[int]) -> str:
        size, rows_from = self.flow.game.size, self.app.rows_from
        words = (self.say("gomoku.pass") if m == PASS else format_moves([m], size, rows_from=rows_from) for m in moves)
        return " ".join(words)

    def _is_as_loaded(self) -> bool:
        """Whether the record still has the moves and the result of its file."""
        flow, loaded = self.flow, self._loaded
        return bool(loaded and tuple(flow.actions) == loaded.moves and flow.winner == (loaded.winner or 0))

    def _remarks(self) -> str:
        """What a loaded record says about the position on the board."""
        flow, loaded = self.flow, self._loaded
        parts = [self.say("gomoku.passed", side=self.say(f"gomoku.{_SIDES[-flow.to_play]}"))] * self._follows_pass()
        if loaded and loaded.moves[: flow.ply] == tuple(flow.actions[: flow.ply]):
            parts.append(" ".join(loaded.comments.get(flow.ply, "")[:_LONGEST_REMARK].split()))
            others = [each.moves[0] for each in loaded.variations if each[:2] == (0, flow.ply) and each.moves]
            parts.append(self.say("gomoku.variations", moves=self._written(others)) if others else "")
        return "\n".join(filter(None, parts))

    def _follows_pass(self) -> bool:
        return self.flow.actions[: self.flow.ply][-1:] == [PASS]

    def _click(self, cell: int | None) -> None:
        self.flow.click(cell)

    def _name_of(self, colour: int) -> str:
        flow = self.flow
        if player := flow.players.get(colour):
            return self.say(f"gomoku.levels.{player.name}") if player.name in LEVELS else short_name(player.name)
        if flow.person:
            return self.app.settings.current.name or self.say("you")
        return (len(flow.names) == 2 and flow.names[colour == WHITE]) or self.say(f"gomoku.{_SIDES[colour]}")

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        flow, view, board = self.flow, self.view, self._board_surface(canvas, stage)
        progress = canvas.progress(flow.placed_at, _LANDING_SECONDS)
        view.draw(board, flow.state, flow.states[flow.ply - 1] if progress < 1 else None, progress)
        if self.app.settings.current.move_numbers:
            view.draw_numbers(board, flow.state, flow.actions[: flow.ply])
        if flow.analysis and flow.analysis.probabilities is not None:
            view.draw_probabilities(board, flow.analysis.probabilities)
        elif flow.analysis:
            view.draw_line(board, flow.analysis.line[:_LONGEST_LINE], flow.to_play)
        if flow.hinted is not None:
            view.draw_hint(board, flow.hinted, flow.to_play)
        if (cell := self.cell_at(canvas.pointer)) is not None and flow.can_play(cell):
            view.draw_preview(board, cell, flow.to_play)
        if flow.is_over and flow.ply == len(flow.actions) and (opacity := canvas.fading(self.ended_at, 2.6)):
            is_low = flow.state.position.last[0] >= flow.game.cells / 2  # keep clear of the winning line
            canvas.banner(
                self._verdict(), (stage.centerx, stage.top + stage.height * (0.16 if is_low else 0.84)), 26, opacity
            )

    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        flow, settings = self.flow, self.app.settings
        for colour in (BLACK, WHITE):
            self._draw_seat(canvas, body.take_top(44, 6), colour)
        middle = self._draw_stepper(widgets, body, flow.step, flow.ply, len(flow.actions))
        if flow.is_watching and flow.is_thinking:
            widgets.button("play", middle, flow.hold, icon="pause", key=pygame.K_SPACE, tip=self.say("pause"))
        else:
            tip, is_due = self.say("gomoku.play_on"), flow.can_play_on
            widgets.button(
                "play", middle, flow.play_on, icon="play", key=pygame.K_SPACE, enabled=is_due, selected=is_due, tip=tip
            )
        cells = [area for _ in range(3) for area in body.take_bottom(ROW, 8).columns(2)]
        numbers = settings.current.move_numbers
        self._button(widgets, "undo", cells[4], flow.undo, pygame.K_u, enabled=flow.can_undo)
        self._button(widgets, "redo", cells[5], flow.redo, pygame.K_y, enabled=flow.can_redo)
        self._button(widgets, "hint", cells[2], flow.hint, pygame.K_h, enabled=flow.can_hint)
        self._button(widgets, "analysis", cells[3], flow.switch_analysis, pygame.K_a, selected=bool(flow.analyst))
        self._button(
            widgets,
            "numbers",
            cells[0],
            lambda: settings.change(move_numbers=not numbers),
            pygame.K_m,
            selected=numbers,
        )
        self._button(widgets, "resign", cells[1], flow.resign, None, enabled=flow.can_resign)
        body.take_top(2)
        if flow.is_over and flow.ply == len(flow.actions):
            self._draw_result(canvas, widgets, body, self._verdict(), self._ending())
        else:
            self._draw_status(canvas, body)

    def _draw_seat(self, canvas: Canvas, row: Area, colour: int) -> None:
        flow, palette = self.flow, canvas.palette
        is_at_end = flow.is_over and flow.ply == len(flow.actions)
        is_lit = colour == (flow.winner if is_at_end else flow.to_play)
        canvas.box(row, palette.chosen if is_lit else palette.well, 12)
        blit_centred(canvas.surface, _stone(round(26 * canvas.scale), colour), canvas.pixels(row.take_left(46)).center)
        corner = row.take_right(46).center
        canvas.text(self._name_of(colour), row, 15, bold=is_lit)
        if is_lit and is_at_end:
            canvas.icon("leaderboard", corner, 20, palette.primary)
        elif is_lit and flow.is_thinking:
            canvas.spinner(corner)
        elif is_lit:
            canvas.icon("previous", corner, 14, palette.primary)

    def _draw_status(self, canvas: Canvas, area: Area) -> None:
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
        if flow.is_advising:
            canvas.spinner((footer.centerx + 14, footer.centery), 5)
        if flow.analysis and flow.analyst:
            self._draw_analysis(canvas, body, flow.analysis, flow.analyst.name)
            return
        if flow.fault:
            state = "stalled"
        elif flow.is_reviewing:
            state = "reviewing"
        else:
            state = "thinking" if flow.to_play in flow.players else "yours" if flow.person else _SIDES[flow.to_play]
        remarks = self._remarks()
        body = body.centred(
            body.width, min(body.height, 32 + canvas.height_of(remarks, body.width, 13)) if remarks else 72
        )
        canvas.text(say(f"gomoku.status.{state}"), body.take_top(32), 20, bold=True, align="centre")
        canvas.paragraph(remarks or say(f"gomoku.advice.{state}"), body, 13, palette.muted, align="centre")

    def _draw_analysis(self, canvas: Canvas, body: Area, analysis: Analysis, analyst: str) -> None:
        flow, palette, say = self.flow, canvas.palette, self.say
        by = say("gomoku.engine") if flow.analyst is flow.adviser else short_name(analyst)
        canvas.text(by, body.take_top(20, 2), 13, palette.muted)
        if analysis.value is not None:
            black, line = (1 + analysis.value * flow.to_play) / 2, body.take_top(22, 4)
            if black in (0, 1):
                canvas.text(say(f"gomoku.forced.{'black' if black else 'white'}"), line, 15, bold=True)
            else:
                canvas.text(f"{say('gomoku.black')} {black:.0%}", line, 15, bold=True)
                canvas.text(f"{say('gomoku.white')} {1 - black:.0%}", line, 15, bold=True, align="right")
            bar = body.take_top(14, 6)
            canvas.box(bar, palette.faint, 7)
            canvas.box(bar := bar.inset(1), _STONES[WHITE], 6)
            canvas.box(bar.take_left(bar.width * black), _STONES[BLACK], 6)
        moves = self._written(analysis.line[:_LONGEST_LINE])
        canvas.paragraph(say("gomoku.best", moves=moves) if moves else "", body, 13)

    def _verdict(self) -> str:
        flow = self.flow
        if flow.winner and flow.person:
            return self.say("gomoku.you_win" if flow.winner == flow.person else "gomoku.you_lose")
        return self.say(f"gomoku.wins.{_SIDES[flow.winner]}" if flow.winner else "gomoku.draw")

    def _ending(self) -> str:
        flow = self.flow
        is_claimed, note = bool(flow.conceded or flow.is_drawn), ""
        if flow.actions[-2:] == [PASS, PASS] and flow.is_drawn:
            how = "passes"
        elif flow.is_drawn or (is_claimed and self._is_as_loaded()):
            how, note = "recorded", self._loaded.note if self._loaded else ""
        elif is_claimed:
            how = "forfeit" if flow.fault else "resignation"
        else:
            how = "full" if not flow.winner else "foul" if flow.winner == flow.to_play else "five"
        ending = self.say(f"gomoku.endings.{how}", plies=len(flow.actions), move=self._written(flow.actions[-1:]))
        said = " ".join(note[:_LONGEST_REMARK].split()) or ending
        return said if self._follows_pass() else "\n".join(filter(None, [said, self._remarks()]))
