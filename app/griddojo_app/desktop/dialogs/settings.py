"""The settings. Each takes effect at once."""

from functools import partial
from typing import Any

from griddojo.rendering.themes import THEMES
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.dialogs.skill import SkillDialog
from griddojo_app.desktop.sound.music import TRACKS
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.rating import rating_of
from griddojo_app.storage.settings import MAX_NAME_LENGTH
from griddojo_app.texts import LANGUAGES


class SettingsDialog(Dialog):
    """Changes the player's settings, each of which takes effect at once."""

    width = 620
    label_width = 124

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._rating = rating_of(app.records.rated_games())

    @property
    def title(self) -> str:
        return self.say("settings.title")

    def close(self) -> None:
        self.app.settings.save()

    def _height(self, canvas: Canvas) -> float:
        return 10 * (ROW + 10) + (0 if self.app.speaker.has_device else 22)

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, current = self.say, self.app.settings.current
        row, prompt = self._row(canvas, body, "settings.name"), say("settings.name_prompt")
        widgets.entry("name", row, current.name, partial(self._change, "name"), prompt, MAX_NAME_LENGTH)
        row = self._row(canvas, body, "settings.rating")
        widgets.button("skill", row.take_right(row.width / 2 - 3), self._ask_skill, say("settings.reset_rating"))
        canvas.text("\N{EN DASH}" if self._rating is None else str(self._rating), row, 17, bold=True, align="centre")
        switch = {True: say("settings.on"), False: say("settings.off")}
        choices: dict[str, dict[Any, str]] = {
            "language": LANGUAGES,
            "theme": {theme: say(f"settings.themes.{theme}") for theme in THEMES},
            "full_screen": switch,
            "rows_from": {end: say(f"settings.rows.{end}") for end in ("top", "bottom")},
            "music": switch,
            "track": {track: say(f"settings.tracks.{track}") for track in TRACKS},
            "effects": switch,
        }
        for name, options in choices.items():
            chosen = self.app.language if name == "language" else getattr(current, name)
            row = self._row(canvas, body, f"settings.{name}")
            widgets.choice(name, row, options, chosen, partial(self._change, name))
        row = self._row(canvas, body, "settings.volume")
        canvas.text(f"{current.volume}%", row.take_right(48, 8), align="right")
        widgets.slider("volume", row.centred(row.width, 22), current.volume, 100, partial(self._change, "volume"))
        if not self.app.speaker.has_device:
            self._note(canvas, body, say("settings.silent"))

    def _ask_skill(self) -> None:
        def remember(_: str) -> None:
            self._rating = rating_of(self.app.records.rated_games())

        self.app.open(SkillDialog(self.app, remember))

    def _change(self, name: str, value: object) -> None:
        self.app.settings.change(**{name: value})
