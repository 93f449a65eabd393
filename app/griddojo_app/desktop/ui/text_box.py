"""A box in which several lines of plain text are edited."""

from collections.abc import Callable

import pygame
from pygame_gui import UIManager
from pygame_gui.elements import UITextEntryBox

from griddojo_app.desktop.ui.lettering import printable


class TextBox(UITextEntryBox):
    """Lays its text out anew after each edit that `allows` agrees to.

    pygame-gui patches the layout in place, and raises once an edit across lines has put that out of step with the text.
    """

    def __init__(self, rect: pygame.Rect, manager: UIManager, allows: Callable[[str], bool]) -> None:
        super().__init__(rect, "", manager)
        self.should_html_unescape_input_text = False  # or a typed "&amp;" would become "&"
        self._allows = allows

    def process_event(self, event: pygame.Event) -> bool:
        key = event.key if event.type == pygame.KEYDOWN and self.is_focused else None
        start, end = sorted(self.select_range) if len(set(self.select_range)) > 1 else [self.edit_position] * 2
        if event.type == pygame.TEXTINPUT and self.is_focused:
            self._replace(start, end, event.text)
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._replace(start, end, "\n")
        elif key == pygame.K_BACKSPACE:
            self._replace(max(0, start - (start == end)), end, "")
        elif key == pygame.K_DELETE:
            self._replace(start, end + (start == end), "")
        elif key == pygame.K_x and event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META) and start < end:
            pygame.scrap.put_text(self.get_text()[start:end])
            self._replace(start, end, "")
        elif key == pygame.K_v and event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META):
            self._replace(start, end, pygame.scrap.get_text())
        else:
            return super().process_event(event)
        return True

    def _replace(self, start: int, end: int, new: str) -> None:
        head = self.get_text()[:start] + editable(new)
        if self._allows(text := head + self.get_text()[end:]):
            self.select_range = [0, 0]
            self.set_text(text)
            self.edit_position = len(head)


def editable(text: str) -> str:
    """The text with plain line breaks, spaces for tabs, and nothing that cannot be drawn."""
    return "\n".join(map(printable, text.expandtabs().replace("\r\n", "\n").split("\n")))
