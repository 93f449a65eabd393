"""The page inside a notebook's cell. Its messages travel with the notebook's own, so it needs no port."""

from typing import Any

import anywidget

from griddojo_app.web.page import static_text, stylesheet
from griddojo_app.web.visit import Request, Visit


class BoardWidget(anywidget.AnyWidget):
    """What `widget` returns."""

    _esm, _css = static_text("page.js", "widget.js"), stylesheet()

    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._visit, visit.send = visit, self.send
        self.on_msg(lambda _, content, __: visit.receive(Request.model_validate(content)))

    @property
    def replay(self) -> Any:
        """The game on the board as a `Replay`, or None before the widget has been shown."""
        return self._visit.screen.replay()

    def close(self) -> None:
        """End the game, and close its agents."""
        self._visit.close()
        super().close()

    def __repr__(self) -> str:
        return "A griddojo board. Run this cell to play on it."
