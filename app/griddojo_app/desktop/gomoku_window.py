"""The window of `griddojo play gomoku`."""

import sys
from contextlib import closing
from typing import Any

import pygame
import pygame_gui

from griddojo import InputError
from griddojo.core.asking import is_seeded
from griddojo.core.planning import next_state
from griddojo.gomoku import GomokuEnv
from griddojo.gomoku.notation import COLOUR_NAMES, parse_colour
from griddojo.gomoku.rules import RULES
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import Size, blit, label, mix
from griddojo.rendering.themes import Theme
from griddojo.rendering.window import start_display
from griddojo_agents.registry import agents_in_use
from griddojo_app.desktop.gomoku_match import GomokuMatch

TITLE = "griddojo: Gomoku"
WINDOW_SIZE, SMALLEST_SIZE = (640, 700), (520, 420)
BAR_HEIGHT = 60

_BUTTON_SIZE, _GAP = (100, 36), 8
_BUTTONS = {"Swap sides": pygame.K_s, "New game": pygame.K_n, "Undo": pygame.K_u}
_BUSY_MILLISECONDS, _IDLE_MILLISECONDS = 15, 200


def play_gomoku(opponent: str, *, size: int, rule: str, color: str, theme: str, seed: int | None) -> None:
    env, colour = GomokuEnv(size=size, rule=rule, opponent=None, theme=theme), parse_colour("color", color)
    with agents_in_use(opponent, env, seed) as [(name, agent)]:
        _require_display()
        # Whatever has to be compiled is compiled now, and not while the window waits.
        observation, _ = env.reset(seed=seed)
        next_state(env.get_state(), [0])
        if is_seeded(agent):
            agent.act(observation, env.action_masks())
        try:
            with closing(GomokuMatch(env.game, agent, colour, seed)) as match:
                GomokuWindow(match, GomokuView(size, RULES.index(rule), theme), name).run()
        finally:
            pygame.display.quit()


def _require_display() -> None:
    """Without a display SDL quietly picks a driver that shows nothing."""
    try:
        start_display()
    except pygame.error as error:
        raise InputError(f"Cannot open a window: {error}. Run this on a desktop.") from None
    if pygame.display.get_driver() in ("offscreen", "dummy"):
        raise InputError("There is no display to open a window on. Run this on a desktop, or use `griddojo record`.")


class GomokuWindow:
    """A bar with the game's status and three buttons, above the board."""

    def __init__(self, match: GomokuMatch, view: GomokuView, opponent: str) -> None:
        self._match, self._view, self._opponent = match, view, opponent
        self._window = pygame.Window(TITLE, WINDOW_SIZE, resizable=True)
        self._window.minimum_size = SMALLEST_SIZE
        self._window.get_surface()
        self._pointer: tuple[int, int] | None = None
        pygame.font.init()
        self._widgets = pygame_gui.UIManager(WINDOW_SIZE, _widget_theme(view.theme))
        self._buttons = {}
        for place, (text, key) in enumerate(_BUTTONS.items(), 1):
            area = pygame.Rect((-place * (_BUTTON_SIZE[0] + _GAP) - _GAP, 16), _BUTTON_SIZE)
            self._buttons[key] = pygame_gui.elements.UIButton(area, text, self._widgets, anchors={"right": "right"})

    def run(self) -> None:
        """Draws only after something has happened, so that an idle window costs nothing."""
        clock, frames_due = pygame.Clock(), 1
        while True:
            is_busy = frames_due or self._match.is_thinking
            first = pygame.event.wait(_BUSY_MILLISECONDS if is_busy else _IDLE_MILLISECONDS)
            events = [first, *pygame.event.get()] if first.type != pygame.NOEVENT else []
            for event in events:
                if event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or (
                    event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
                ):
                    return
                self._handle(event)
            if self._match.poll() or events:
                frames_due = 3  # widgets take a moment to show their new state
                if self._match.fault and not events:
                    print(f"{self._opponent} could not move: {self._match.fault}", file=sys.stderr)
            if frames_due:
                frames_due -= 1
                self._draw(clock.tick(60) / 1000)

    def _board_size(self) -> Size:
        width, height = self._window.size
        return width, max(1, height - BAR_HEIGHT)

    def _cell_at(self, point: tuple[int, int] | None) -> int | None:
        return None if point is None else self._view.cell_at(self._board_size(), (point[0], point[1] - BAR_HEIGHT))

    def _handle(self, event: pygame.Event) -> None:
        self._widgets.process_events(event)
        if event.type == pygame.MOUSEMOTION:
            self._pointer = event.pos
        elif event.type == pygame.WINDOWLEAVE:
            self._pointer = None
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._match.play(self._cell_at(event.pos))
        elif event.type == pygame.WINDOWSIZECHANGED:
            self._widgets.set_window_resolution(self._window.size)
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame_gui.UI_BUTTON_PRESSED:
            self._press(next(key for key, button in self._buttons.items() if button is event.ui_element))

    def _press(self, key: int) -> None:
        if key == pygame.K_u:
            self._match.undo()
        elif key in (pygame.K_n, pygame.K_s):
            self._match.restart(-self._match.colour if key == pygame.K_s else None)

    def _status(self) -> str:
        match = self._match
        if match.fault:
            return "Opponent failed"
        if match.is_over:
            winner = match.state.position.winner[0]
            return "You win!" if winner == match.colour else "You lose" if winner else "Draw"
        return "Thinking\N{HORIZONTAL ELLIPSIS}" if match.is_thinking else "Your move"

    def _draw(self, seconds: float) -> None:
        match, theme, surface = self._match, self._view.theme, self._window.get_surface()
        surface.fill(theme.background)
        board = pygame.Surface(self._board_size())
        self._view.draw(board, match.state)
        if (cell := self._cell_at(self._pointer)) is not None and match.can_play(cell):
            self._view.draw_preview(board, cell, match.colour)
        surface.blit(board, (0, BAR_HEIGHT))
        blit(
            surface,
            label(self._status(), 20, theme.accent if match.is_over else theme.text, bold=True),
            (18, 9),
        )
        players = label(f"{COLOUR_NAMES[match.colour]} against {self._opponent}", 13, theme.muted)
        surface.blit(players, (18, 37), (0, 0, self._buttons[pygame.K_u].rect.left - 26, BAR_HEIGHT))
        undo = self._buttons[pygame.K_u]
        if undo.is_enabled != match.can_undo:
            (undo.enable if match.can_undo else undo.disable)()
        self._widgets.update(seconds)
        self._widgets.draw_ui(surface)
        self._window.flip()


def _widget_theme(theme: Theme) -> dict[str, Any]:
    colours = {
        "normal_bg": mix(theme.background, theme.text, 0.1),
        "hovered_bg": mix(theme.background, theme.text, 0.2),
        "active_bg": mix(theme.background, theme.text, 0.3),
        "selected_bg": mix(theme.background, theme.text, 0.1),
        "disabled_bg": mix(theme.background, theme.text, 0.04),
        **{f"{state}_text": theme.text for state in ("normal", "hovered", "active", "selected")},
        "disabled_text": mix(theme.background, theme.text, 0.35),
    }
    return {
        "button": {
            "colours": {name: "#{:02x}{:02x}{:02x}".format(*colour) for name, colour in colours.items()},
            "misc": {
                "shape": "rounded_rectangle",
                "shape_corner_radius": "8",
                "border_width": "0",
                "shadow_width": "0",
            },
        }
    }
