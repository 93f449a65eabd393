"""pygame-gui's widgets, declared anew in each frame.

A screen says which widgets it has now, and this keeps pygame-gui's elements in step with that. So no screen has
to react to a change of size, theme, language or state: it only draws.
"""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import pygame
import pygame_gui
from pygame_gui.core import ObjectID, UIElement
from pygame_gui.elements import UIButton, UIHorizontalSlider, UITextEntryLine, UIVerticalScrollBar

from griddojo.rendering.paint import mix
from griddojo.rendering.themes import Colour
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Align, Canvas
from griddojo_app.desktop.ui.lettering import printable
from griddojo_app.desktop.ui.styles import Style, ink, widget_theme
from griddojo_app.desktop.ui.text_box import TextBox, editable

T = TypeVar("T")
E = TypeVar("E", bound=UIElement)
Action = Callable[[], object]

ROW = 40  # the height of a button
#: On Windows the clipboard fails while another program holds it, and anywhere it may hold what is no text.
CLIPBOARD_FAULTS = (pygame.error, UnicodeError)

_ICON, _GAP, _PADDING = 17, 8, 10
_WHEEL_STEP = 66  # points
_SAME_KEYS = {pygame.K_KP_ENTER: pygame.K_RETURN}
_REPEATING_KEYS = (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT, pygame.K_PAGEUP, pygame.K_PAGEDOWN)
_MODIFIERS = pygame.KMOD_ALT | pygame.KMOD_CTRL | pygame.KMOD_META


class Widgets:
    """Declare widgets between `begin` and `finish`. A name is the same widget from frame to frame."""

    def __init__(self, on_press: Action, on_clipboard_fault: Action) -> None:
        self.elements: dict[str, Any] = {}
        self._on_press, self._on_clipboard_fault = on_press, on_clipboard_fault
        self._made_as: dict[str, Hashable] = {}
        self._look: Hashable = None
        self._owner: object = None
        self._actions: dict[str, Callable[..., object]] = {}  # of each widget that this frame has declared
        self._shortcuts: dict[int, Action] = {}
        self._commands: dict[int, Action] = {}
        self._faces: list[Action] = []
        self._scroll: Callable[[float], None] | None = None
        self._typing_in: UITextEntryLine | TextBox | None = None
        self._held_keys: set[int] = set()
        self._updated_at = 0.0
        _take_keys()

    def begin(self, canvas: Canvas, owner: object) -> None:
        size, look = canvas.surface.get_size(), (canvas.palette, canvas.scale)
        if owner is not self._owner or look != self._look:
            self._drop(*self.elements)
        if look != self._look:
            self._manager = pygame_gui.UIManager(size, widget_theme(*look), enable_live_theme_updates=False)
        if size != self._manager.window_resolution:
            self._manager.set_window_resolution(size)
        self._canvas, self._owner, self._look = canvas, owner, look
        self._actions, self._shortcuts, self._commands, self._faces, self._scroll = {}, {}, {}, [], None

    def finish(self) -> None:
        self._drop(*(self.elements.keys() - self._actions.keys()))
        self._manager.update(min(0.25, max(0, self._canvas.now - self._updated_at)))
        self._updated_at = self._canvas.now
        self._manager.draw_ui(self._canvas.surface)
        for face in self._faces:
            face()
        self._follow_focus()

    def handle(self, event: pygame.Event) -> bool:
        """Returns whether a widget has taken the event."""
        if event.type == pygame.KEYDOWN:
            self._handle_key(event)
            return True
        if event.type == pygame.KEYUP:
            self._held_keys.discard(event.key)
        elif event.type == pygame.MOUSEWHEEL and self._scroll:
            self._scroll(-event.y * _WHEEL_STEP)
            return True
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._bring_handle(event.pos)
        return self._pass_on(event)

    def shortcut(self, key: int, action: Action) -> None:
        self._shortcuts[key] = action

    def command(self, key: int, action: Action) -> None:
        """A shortcut with Ctrl, or on a Mac with Command."""
        self._commands[key] = action

    def button(
        self,
        name: str,
        area: Area,
        action: Action,
        text: str = "",
        icon: str = "",
        *,
        style: Style = "plain",
        key: int | None = None,
        enabled: bool = True,
        selected: bool = False,
        align: Align = "centre",
        tip: str = "",
    ) -> None:
        def make(rect: pygame.Rect) -> UIButton:
            return UIButton(rect, "", self._manager, object_id=ObjectID(class_id=f"@{style}"), command=press)

        def press() -> None:
            self._on_press()
            self._fire(name)

        button = self._element(name, area, action, make, style)
        (button.enable if enabled else button.disable)()
        if enabled and not button.held and (selected or button.is_selected):
            (button.select if selected else button.unselect)()
        if enabled and key is not None:
            self.shortcut(key, action)
        colour = ink(self._canvas.palette, style, enabled, selected)
        self._faces.insert(0, functools.partial(self._face, area, text, icon, colour, style == "primary", align))
        if tip and button.hovered and self._canvas.pointer:
            self.on_top(lambda: self._canvas.banner(tip, (area.centerx, area.top - 19), 12))

    def choice(
        self, name: str, area: Area, options: Mapping[T, str], chosen: T | None, choose: Callable[[T], object]
    ) -> None:
        """A row of buttons, of which one is lit."""
        for (value, text), part in zip(options.items(), area.columns(len(options), 6), strict=True):
            self.button(f"{name}.{value}", part, functools.partial(choose, value), text, selected=value == chosen)

    def entry(
        self, name: str, area: Area, text: str, change: Callable[[str], object], prompt: str = "", limit: int = 1000
    ) -> None:
        entry = self._element(name, area, change, lambda rect: UITextEntryLine(rect, self._manager))
        entry.set_text_length_limit(limit)
        if entry.get_text() != (shown := printable(text)[:limit]):
            entry.set_text(shown)
        if not text and not entry.is_focused:
            palette = self._canvas.palette
            self.on_top(lambda: self._canvas.text(prompt, area.inset(12), 14, mix(palette.faint, palette.muted, 0.6)))

    def text_box(
        self, name: str, area: Area, text: str, change: Callable[[str], object], allows: Callable[[str], bool]
    ) -> None:
        """For several lines. It takes the keyboard when it appears."""
        is_new, shown = name not in self.elements, editable(text)
        box = self._element(name, area, change, lambda rect: TextBox(rect, self._manager, allows))
        if box.get_text() not in (text, shown):
            box.set_text(shown)
        if is_new:
            self._manager.set_focus_set(box)

    def slider(self, name: str, area: Area, value: int, most: int, change: Callable[[int], object]) -> None:
        """For a whole number from 0 to `most`."""
        span = (0, max(1, most))
        slider = self._element(name, area, change, lambda rect: UIHorizontalSlider(rect, value, span, self._manager))
        is_moved, moved_to = slider.has_moved_recently, round(slider.get_current_value())
        if is_moved and moved_to != value:
            change(moved_to)
        elif moved_to != value:
            slider.set_current_value(value)
            slider.has_moved_recently = False

    def scroller(self, name: str, area: Area, height: float) -> float:
        """A bar to the right of `area`, if `height` does not fit in it. Returns how far that is scrolled."""
        if height <= area.height:
            return 0

        def scroll(points: float) -> None:
            bar.set_scroll_from_start_percentage(bar.start_percentage + points / height)

        track, share = Area(area.right + 8, area.top, 9, area.height), area.height / height
        bar = self._element(name, track, scroll, lambda rect: UIVerticalScrollBar(rect, share, self._manager), height)
        self._scroll, page = scroll, area.height - _WHEEL_STEP
        steps = {pygame.K_UP: -_WHEEL_STEP, pygame.K_DOWN: _WHEEL_STEP, pygame.K_PAGEUP: -page, pygame.K_PAGEDOWN: page}
        for key, points in steps.items():
            self.shortcut(key, functools.partial(scroll, points))
        travel = max(1, bar.scrollable_height - bar.sliding_button.rect.height) if bar.sliding_button else 1
        return min(1, bar.scroll_position / travel) * (height - area.height)

    def on_top(self, draw: Action) -> None:
        """Draw something after the widgets."""
        self._faces.append(draw)

    def _handle_key(self, event: pygame.Event) -> None:
        key, is_repeat = _SAME_KEYS.get(event.key, event.key), event.key in self._held_keys
        self._held_keys.add(event.key)
        if self._typing_in:
            if key != pygame.K_ESCAPE and (key != pygame.K_RETURN or isinstance(self._typing_in, TextBox)):
                try:
                    self._pass_on(event)
                except CLIPBOARD_FAULTS:
                    self._on_clipboard_fault()
                return
            self._manager.set_focus_set(None)
            if key == pygame.K_ESCAPE and isinstance(self._typing_in, UITextEntryLine):
                return
        if key in self._commands and event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META) and not is_repeat:
            self._commands[key]()
        elif key in self._shortcuts and not event.mod & _MODIFIERS and (key in _REPEATING_KEYS or not is_repeat):
            self._shortcuts[key]()

    def _pass_on(self, event: pygame.Event) -> bool:
        entry = self._typing_in
        text = entry and entry.get_text()
        is_taken = self._manager.process_events(event)
        if entry and entry.get_text() != text:
            self._fire(next(name for name, element in self.elements.items() if element is entry), entry.get_text())
        return is_taken

    def _element(
        self, name: str, area: Area, action: Callable[..., object], make: Callable[[pygame.Rect], E], *kind: Hashable
    ) -> E:
        rect = self._canvas.pixels(area)
        if name not in self.elements or self._made_as[name] != (*rect, *kind):
            self._drop(name)
            self.elements[name], self._made_as[name] = make(rect), (*rect, *kind)
        self._actions[name] = action
        return self.elements[name]

    def _fire(self, name: str, *values: object) -> None:
        self._actions[name](*values)

    def _drop(self, *names: str) -> None:
        for name in names:
            if element := self.elements.pop(name, None):
                if element.is_focused:
                    self._manager.set_focus_set(None)
                element.kill()

    def _bring_handle(self, point: tuple[int, int]) -> None:
        """A press on the track of a slider or a scroll bar brings its handle there, to be dragged on."""
        for name, bar in self.elements.items():
            handle = getattr(bar, "sliding_button", None)
            if handle and bar.rect.collidepoint(point) and not handle.rect.collidepoint(point):
                if isinstance(bar, UIHorizontalSlider):
                    share = (point[0] - bar.rect.left - handle.rect.width / 2) / (bar.rect.width - handle.rect.width)
                    bar.set_current_value(round(share * bar.value_range[1]), warn=False)
                    self._fire(name, bar.get_current_value())
                else:
                    bar.set_scroll_from_start_percentage(
                        (point[1] - bar.rect.top - handle.rect.height / 2) / bar.rect.height
                    )

    def _follow_focus(self) -> None:
        entries = (element for element in self.elements.values() if isinstance(element, UITextEntryLine | TextBox))
        entry = next((entry for entry in entries if entry.is_focused), None)
        if entry and entry is not self._typing_in:
            pygame.key.set_text_input_rect(entry.rect)
            pygame.key.start_text_input()
        elif self._typing_in and not entry:
            _take_keys()
        self._typing_in = entry

    def _face(self, area: Area, text: str, icon: str, colour: Colour, bold: bool, align: Align) -> None:
        canvas, room = self._canvas, area.inset(_PADDING if icon else 4, 0)
        if align == "centre":
            width = canvas.width_of(text, 15, bold=bold) + (_ICON + _GAP * bool(text) if icon else 0)
            room = room.centred(min(width, room.width), room.height)
        if icon:
            canvas.icon(icon, room.take_left(_ICON, _GAP).center if text else area.center, _ICON, colour)
        if text:
            (canvas.fitted if align == "centre" else canvas.text)(text, room.inflate(1, 0), 15, colour, bold=bold)


def _take_keys() -> None:
    """An input method is on only while text is typed, as it would swallow the games' keys."""
    pygame.key.stop_text_input()
    pygame.key.set_repeat(350, 70)
