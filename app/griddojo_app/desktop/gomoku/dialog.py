"""Sets up a game of Gomoku."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from griddojo import InputError
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import RULES
from griddojo_agents.agent.names import absolute_name
from griddojo_agents.pretrained import PREFIX, pretrained_names
from griddojo_app.desktop.dialogs.files import FileDialog
from griddojo_app.desktop.dialogs.setup import FOOTER_HEIGHT, SetupDialog
from griddojo_app.desktop.gomoku.setup import DEFAULT_OPPONENT, LEVELS, GomokuSetup
from griddojo_app.desktop.scene import ROW
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets

if TYPE_CHECKING:
    from griddojo_agents.agent.names import absolute_name
from griddojo_app.desktop.app import App

_SIZES = (9, 11, 13, 15, 17, 19)
_KINDS = ("people", "versus", "watch")  # by the number of agents
_AGENT_HEIGHT = 2 * ROW + 16
_WEIGHTS = (".safetensors", ".zip")


class GomokuDialog(SetupDialog[GomokuSetup]):
    """Chooses the players, the board and the rule of a new game."""

    game = "gomoku"
    width = 780
    tallest = 3 * (ROW + 10) + 16 + 2 * _AGENT_HEIGHT + FOOTER_HEIGHT

    def __init__(self, app: "App", setup: GomokuSetup) -> None:
        super().__init__(app, setup)
        self._sizes = sorted({*_SIZES, setup.size})
        self._networks = {PREFIX + name: name for name in pretrained_names(self.game)}
        self._typing = {side for side in COLOURS if getattr(setup, side) not in (None, *LEVELS, *self._networks)}
        self._named: set[str] = set()  # the sides whose agent the player has typed or picked here

    @property
    def is_complete(self) -> bool:
        return all(name.strip() for name in self.setup.agents.values())

    def start(self) -> None:
        try:
            self.change(**{side: absolute_name(name) for side in COLOURS if (name := getattr(self.setup, side))})
        except InputError as error:
            self.app.complain("notice.no_game", error)
            return
        self.app.trusted.update(getattr(self.setup, side) for side in self._named)
        super().start()

    def _height(self, canvas: Canvas) -> float:
        return self.tallest - (2 * _AGENT_HEIGHT - 10, _AGENT_HEIGHT - ROW - 10, 0)[len(self.setup.agents)]

    def _draw_form(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, setup = self.say, self.setup
        kinds = {kind: say(f"gomoku.kinds.{kind}") for kind in ("versus", "people", "watch")}
        kind = _KINDS[len(setup.agents)]
        widgets.choice("kind", self._row(canvas, body, "setup.players"), kinds, kind, self._choose_kind)
        sizes = {size: say("square", size=size) for size in self._sizes}
        self._choice(widgets, self._row(canvas, body, "setup.board"), "size", sizes)
        rules = {rule: say(f"gomoku.rules.{rule}") for rule in RULES}
        self._choice(widgets, self._row(canvas, body, "setup.rule", 4), "rule", rules)
        self._note(canvas, body, say(f"gomoku.rule_notes.{setup.rule}"))
        if kind == "versus":
            own, other = COLOURS if setup.black is None else reversed(COLOURS)
            colours = {side: say(f"gomoku.play_as.{side}") for side in COLOURS}
            widgets.choice("colour", self._row(canvas, body, "setup.colour"), colours, own, self._choose_colour)
            self._draw_agent(canvas, widgets, body, other, "setup.opponent")
        elif kind == "watch":
            for side in COLOURS:
                self._draw_agent(canvas, widgets, body, side, f"gomoku.{side}")

    def _draw_agent(self, canvas: Canvas, widgets: Widgets, body: Area, side: str, label: str) -> None:
        say, name = self.say, getattr(self.setup, side)
        kinds = {level: say(f"gomoku.modes.{level}") for level in LEVELS}
        kinds |= {"network": say("gomoku.network")} if self._networks else {}
        kinds["other"] = say("gomoku.modes.other")
        kind = "other" if side in self._typing else "network" if name in self._networks else name
        widgets.choice(side, self._row(canvas, body, label, 6), kinds, kind, partial(self._choose_agent, side))
        row = body.take_top(ROW, 10)
        row.take_left(112)
        if kind == "other":
            widgets.button(
                f"{side}.browse", row.take_right(124, 6), partial(self._browse, side), say("browse"), "folder"
            )
            widgets.entry(f"{side}.name", row, name, partial(self._name, side), say("gomoku.agent_prompt"))
        elif kind == "network":
            widgets.choice(f"{side}.weights", row, self._networks, name, lambda name: self.change(**{side: name}))
        else:
            canvas.text(say(f"gomoku.level_notes.{name}"), row.take_top(18).move(2, 0), 13, canvas.palette.muted)

    def _choose_kind(self, kind: str) -> None:
        if kind != _KINDS[len(self.setup.agents)]:
            agent = self.setup.white or self.setup.black or DEFAULT_OPPONENT
            self._seat(black=DEFAULT_OPPONENT if kind == "watch" else None, white=None if kind == "people" else agent)

    def _choose_colour(self, side: str) -> None:
        if getattr(self.setup, side) is not None:
            self._seat(black=self.setup.white, white=self.setup.black)

    def _seat(self, **sides: str | None) -> None:
        named = {getattr(self.setup, side) for side in self._named}
        self.change(**sides)
        self._typing = {side for side, name in sides.items() if name not in (None, *LEVELS, *self._networks)}
        self._named = {side for side, name in sides.items() if name in named}

    def _choose_agent(self, side: str, kind: str) -> None:
        if kind != "other":
            fitting = [name for name in self._networks if str(self.setup.size) in name] or list(self._networks)
            self._typing.discard(side)
            self.change(**{side: fitting[0] if kind == "network" else kind})
        elif side not in self._typing:
            self._name(side, "")

    def _name(self, side: str, name: str) -> None:
        self._typing.add(side)
        self._named.add(side)
        self.change(**{side: name})

    def _browse(self, side: str) -> None:
        def choose(path: Path) -> None:
            is_engine = path.is_file() and path.suffix.lower() not in _WEIGHTS
            self._name(side, f"gomocup:{path}" if is_engine else str(path))

        self.app.open(FileDialog(self.app, "files.agent", Path.cwd(), None, choose, takes_folder=True))
