"""The study board in the window."""

from functools import partial
from typing import Any

import pygame

from griddojo.gomoku.rules import BLACK, WHITE
from griddojo.gomoku.view import GomokuView
from griddojo_agents.replays import PASS, Replay
from griddojo_app.desktop.app import SAVE_SECONDS, App
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.gomoku import panels
from griddojo_app.desktop.study.dialogs import CommentDialog, GamesDialog
from griddojo_app.desktop.study.tree_view import TreeView
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import CLIPBOARD_FAULTS, ROW, Action, Widgets
from griddojo_app.games.gomoku.setup import SIDES, board_title
from griddojo_app.games.study.flow import PROVER_SECONDS, StudyFlow
from griddojo_app.games.study.study import MOST_COUNTED, Source, Study
from griddojo_app.games.wording import written

_LONGEST_REMARK = 600  # characters, which is more than the panel has room for
_ANALYSIS_HEIGHT, _LEAST_NOTES, _LEAST_TREE = 132, 84, 98


class StudyScreen(BoardScreen):
    """Shows a study, and keeps it in the history."""

    panel_width = 424
    help_page = "study_board"
    view: GomokuView
    study: Study

    def __init__(self, app: App, study: Study) -> None:
        super().__init__(app, study.tree.state.game)
        self.study, self.tree, self.flow = study, study.tree, StudyFlow(study.tree, app.now)
        self._tree_view, self._scale, self._saved_at = TreeView(study), 1.0, app.now()

    @property
    def title(self) -> str:
        return self.say("study")

    @property
    def subtitle(self) -> str:
        return board_title(self.say, self.flow.game) + (
            f" \N{MIDDLE DOT} {self.study.source.path.name}" if self.study.source else ""
        )

    def replay(self) -> Replay:
        return self.tree.replay()

    def poll(self) -> None:
        flow = self.flow
        flow.poll()
        while flow.cues:
            self.app.speaker.play(flow.cues.pop(0))
        self._save_when_due()
        if omissions := self.study.omissions:
            self.study.omissions = ()
            self.app.tell("studying.omitted", "\n".join(map(self.app.translated, omissions)))
        if fault := flow.fault:
            flow.fault = ""
            self.app.tell("notice.failed", fault)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self.flow.step(-event.y)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.flow.click(self.cell_at(event.pos))
            self.flow.go_to(self._tree_view.node_at((event.pos[0] / self._scale, event.pos[1] / self._scale)))

    def close(self) -> None:
        self.save()
        self.flow.close()

    def save(self) -> None:
        self._saved_at = self.app.now()
        self.study.keep(self.app.records)

    def _save_when_due(self) -> None:
        if self.app.now() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def _copy(self) -> None:
        text = self.study.position_text(self.shown_game)
        try:
            pygame.scrap.put_text(text)
        except CLIPBOARD_FAULTS:
            self.app.toast(self.say("notice.clipboard"))
        else:
            self.app.toast(self.say("studying.copied", text=text))

    def _paste(self) -> None:
        try:
            text = pygame.scrap.get_text()
        except CLIPBOARD_FAULTS:
            self.app.toast(self.say("notice.clipboard"))
        else:
            fail = partial(self.app.complain, "studying.no_paste")
            self.app.go.show_study(partial(Study.of_text, text, self.shown_game), fail)

    def _comment(self) -> None:
        node = self.tree.node
        self.app.open(CommentDialog(self, node.comment, partial(self.tree.comment_on, node), self._save_when_due))

    def _delete(self) -> None:
        node = self.tree.node
        if node.children or node.comment:
            self.app.open(
                Question(self.app, "studying.delete", self.say("studying.sure"), "history.delete", self.flow.delete)
            )
        else:
            self.flow.delete()

    def _open_game(self, number: int) -> None:
        self.app.go.show_study(partial(self.study.neighbour, number))

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        flow, tree, view, board = self.flow, self.tree, self.view, self._board_surface(canvas, stage)
        progress, pointed = canvas.progress(flow.placed_at, panels.LANDING_SECONDS), self.cell_at(canvas.pointer)
        view.draw(board, flow.state, tree.state_of(tree.node.parent) if tree.node.parent else None, progress)
        if self.app.settings.current.move_numbers:
            view.draw_numbers(board, flow.state, tree.moves)
        if flow.proof and flow.proof.moves:
            panels.draw_line(board, view, flow.state, flow.proof.moves)
        elif flow.advice.analysis or flow.advice.hinted is not None:
            panels.draw_advice(board, view, flow.state, flow.advice)
        else:
            for cell in {child.move for child in tree.node.children if len(tree.node.children) > 1} - {PASS}:
                view.draw_branch(board, cell, flow.to_play)
            view.draw_marks(board, flow.state, self.study.marks_at(tree.node))
        if pointed is not None and flow.can_play(pointed):
            view.draw_preview(board, pointed, flow.to_play)
        widgets.on_top(partial(panels.draw_foul, canvas, self.say, flow.state, pointed))

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        flow, tree, say, self._scale = self.flow, self.tree, self.say, canvas.scale
        if (source := self.study.source) and source.games > 1:
            self._draw_games(widgets, body.take_top(34, 6), source)
        for colour, area in zip((BLACK, WHITE), body.take_top(38, 6).columns(2, 6), strict=True):
            self._draw_seat(canvas, widgets, area, colour)
        self._draw_edits(widgets, body.take_bottom(ROW, 8))
        analysis, prove, numbers = body.take_bottom(ROW, 8).columns(3, 6)
        advice, words = flow.advice, say("puzzle.stop" if flow.is_proving else "studying.prove")
        self._button(widgets, "analysis", analysis, advice.switch_analysis, pygame.K_a, selected=bool(advice.analyst))
        look: dict[str, Any] = {"enabled": flow.is_running, "selected": flow.is_proving}
        widgets.button("prove", prove, flow.toggle_proving, words, "solve", key=pygame.K_w, **look)
        self._draw_numbers_button(widgets, numbers, "move_numbers")
        middle = self._draw_stepper(widgets, body, flow.step, tree.node.ply, tree.node.ply + bool(tree.node.children))
        look = {"enabled": flow.is_running and flow.to_play in flow.handed, "tip": say("studying.play")}
        widgets.button(
            "play",
            middle,
            flow.toggle_playing,
            icon="pause" if flow.is_thinking else "play",
            key=pygame.K_SPACE,
            **look,
        )
        keys = {pygame.K_UP: partial(flow.switch_variation, -1), pygame.K_DOWN: partial(flow.switch_variation, 1)}
        keys |= {pygame.K_u: partial(flow.step, -1), pygame.K_y: partial(flow.step, 1), pygame.K_h: partial(flow.hint)}
        for key, action in keys.items():
            widgets.shortcut(key, action)
        widgets.command(pygame.K_s, partial(self._open, self._save_dialog))
        self._draw_notes(canvas, widgets, body)
        self._tree_view.draw(canvas, body)

    def _draw_games(self, widgets: Widgets, row: Area, source: Source) -> None:
        is_open_ended = source.games >= MOST_COUNTED
        back, on = partial(self._open_game, source.number - 1), partial(self._open_game, source.number + 1)
        widgets.button(
            "game.previous", row.take_left(44, 6), back, icon="previous", key=pygame.K_PAGEUP, enabled=source.number > 1
        )
        has_next = is_open_ended or source.number < source.games
        widgets.button("game.next", row.take_right(44, 6), on, icon="next", key=pygame.K_PAGEDOWN, enabled=has_next)
        words = self.say(
            "studying.game" if is_open_ended else "studying.game_of", number=source.number, count=source.games
        )
        widgets.button(
            "games",
            row,
            lambda: self.app.open(GamesDialog(self.app, source, self.study.origin.options, self._open_game)),
            words,
            "folder",
            key=pygame.K_g,
        )

    def _draw_seat(self, canvas: Canvas, widgets: Widgets, row: Area, colour: int) -> None:
        flow, side, players = self.flow, SIDES[colour], self.tree.players
        canvas.box(
            row, canvas.palette.chosen if flow.is_running and flow.to_play == colour else canvas.palette.well, 12
        )
        panels.draw_stone(canvas, row.take_left(34).move(2, 0).center, colour, 20)
        hand, tip = partial(flow.hand_over, colour), self.say(f"studying.hand.{side}")
        widgets.button(
            f"ai.{side}", row.take_right(44, 2).inset(5, 5), hand, "AI", selected=colour in flow.handed, tip=tip
        )
        canvas.fitted((players and players[colour == WHITE]) or self.say(f"gomoku.{side}"), row, 14)

    def _draw_edits(self, widgets: Widgets, row: Area) -> None:
        app, flow, tree = self.app, self.flow, self.tree
        edits: tuple[tuple[str, Action, int | None, bool], ...] = (
            ("comment", self._comment, pygame.K_c, True),
            ("promote", tree.promote, None, not tree.is_on_main_line),
            ("delete", self._delete, pygame.K_DELETE, bool(tree.node.parent)),
            ("pass", flow.pass_turn, pygame.K_p, flow.is_running),
            ("edit", partial(app.go.edit, self.study), pygame.K_e, True),
            ("copy", self._copy, None, bool(tree.node.parent or flow.state.position.board.any())),
            ("paste", self._paste, None, True),
            (
                "review",
                lambda: app.go.review(tree.line_replay, name=self.subtitle, study=self.study),
                pygame.K_r,
                bool(tree.root.children),
            ),
        )
        for (name, action, key, enabled), area in zip(edits, row.columns(len(edits), 4), strict=True):
            widgets.button(name, area, action, icon=name, key=key, enabled=enabled, tip=self.say(f"studying.{name}"))
            if enabled and name in ("copy", "paste"):
                widgets.command(pygame.K_c if name == "copy" else pygame.K_v, action)

    def _draw_notes(self, canvas: Canvas, widgets: Widgets, room: Area) -> None:
        """They take what they need from the foot of `room`, and leave the rest to the tree."""
        flow, node, say, palette = self.flow, self.tree.node, self.say, canvas.palette
        heading, text = self._findings() or self._remarks()
        words = text or say("studying.no_comment" if node.parent else "studying.how")
        has_analysis = flow.advice.analyst and not (flow.proof or flow.is_proving)
        height = _ANALYSIS_HEIGHT if has_analysis else 42 + canvas.height_of(words, room.width - 28, 13)
        area = room.take_bottom(min(max(height, _LEAST_NOTES), room.height - 6 - _LEAST_TREE), 6)
        canvas.box(area, palette.well, 12)
        body = area.inset(14, 8)
        if has_analysis and flow.advice.analysis:
            panels.draw_analysis(canvas, widgets, body, say, self.shown_game, flow.state, flow.advice, None)
            return
        if flow.is_proving or flow.advice.is_busy:
            canvas.spinner((body.right - 12, body.top + 12), 5)
        canvas.fitted(heading, body.take_top(24, 2), 15, bold=True)
        canvas.paragraph(words, body, 13, None if text else palette.muted)

    def _findings(self) -> tuple[str, str] | None:
        flow, say = self.flow, self.say
        if flow.is_proving:
            return say("studying.proving"), say("studying.proving_note", seconds=PROVER_SECONDS)
        if not flow.proof:
            return None
        if flow.proof.moves:
            line = written(say, self.shown_game, flow.proof.moves)
            return say(f"gomoku.forced.{SIDES[flow.to_play]}"), say("studying.solved", moves=line)
        return say("studying.no_win"), say(f"studying.{flow.proof.status}", seconds=PROVER_SECONDS)

    def _remarks(self) -> tuple[str, str]:
        """The move or the result, and what the record says about it."""
        say, node, state, recorded = self.say, self.tree.node, self.flow.state, self.tree.recorded_end
        last = written(say, self.shown_game, [node.move])
        heading = f"{say('gomoku.ply', ply=node.ply)} \N{MIDDLE DOT} {last}" if node.parent else say("studying.start")
        winner, remarks = recorded.winner if recorded else int(state.position.winner[0]), [node.comment]
        if recorded or state.terminated[0]:
            heading += " \N{MIDDLE DOT} " + say(f"gomoku.wins.{SIDES[winner]}" if winner else "gomoku.draw")
            if winner == self.flow.to_play and state.terminated[0]:
                remarks.insert(0, say("gomoku.endings.foul", plies=node.ply, move=last))
            elif recorded:
                remarks.insert(0, self.app.translated(recorded.note)[:_LONGEST_REMARK])
        lines = "\n".join(filter(None, remarks))[:_LONGEST_REMARK].splitlines()
        return heading, "\n".join(" ".join(line.split()) for line in lines if line.strip())
