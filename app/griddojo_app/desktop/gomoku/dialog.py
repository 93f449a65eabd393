"""Sets up a game of Gomoku."""

from functools import partial
from pathlib import Path

from griddojo import InputError
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import N_IN_ROW
from griddojo_agents.agent.names import absolute_name
from griddojo_agents.pretrained import PREFIX, pretrained_names
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.files import FileDialog
from griddojo_app.desktop.dialogs.setup import FOOTER_HEIGHT, SetupDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.rating import RATINGS, SKILLS, rating_of, suggestion
from griddojo_app.games.gomoku.setup import DEFAULT_OPPONENT, LEVELS, GomokuSetup, rule_titles
from griddojo_app.looks.palette import GOLD

#: By the length of a winning line: the sizes on offer, and the usual one.
_SIZES = {5: (9, 11, 13, 15, 17, 19), 4: (5, 6, 7, 8, 9), 3: (3, 4, 5)}
_USUAL_SIZES = {5: 15, 4: 6, 3: 3}
_CLOCKS = ((0, 0), (1, 2), (3, 2), (5, 3), (10, 5), (20, 30))  # minutes, and the increment in seconds
_KINDS = ("people", "versus", "watch")  # by the number of agents
_LINE, _NOTE = ROW + 10, 26
_AGENT_HEIGHT = 2 * ROW + 16
_WEIGHTS = (".safetensors", ".zip", ".onnx")


class GomokuDialog(SetupDialog[GomokuSetup]):
    """Chooses the players, the board, the rule, the opening and the clocks of a new game."""

    game = "gomoku"
    width = 780
    tallest = 5 * _LINE + _NOTE + 2 * _AGENT_HEIGHT + FOOTER_HEIGHT

    def __init__(self, app: App, setup: GomokuSetup) -> None:
        super().__init__(app, setup)
        self._first, self._clocks = setup, sorted({*_CLOCKS, self._clock})
        self._rating = rating_of(app.records.rated_games())
        self._suggested = SKILLS["casual"] if self._rating is None else suggestion(self._rating)
        self._networks = {PREFIX + name: name for name in pretrained_names(self.game)}
        self._typing = {side for side in COLOURS if self._is_typed(getattr(setup, side))}
        self._named: set[str] = set()  # the sides whose agent the player has typed or picked here

    @property
    def is_complete(self) -> bool:
        return all(name.strip() for name in self.setup.agents.values())

    @property
    def _offers(self) -> dict[str, dict[str, str]]:
        """The agents of each kind, with the words on their buttons."""
        return {
            "sparring": {name: name.partition(":")[2] for name in RATINGS},
            "engine": {name: self.say(f"gomoku.modes.{name}") for name in LEVELS},
            "network": self._networks,
        }

    @property
    def _clock(self) -> tuple[int, int]:
        return self.setup.minutes, self.setup.increment * bool(self.setup.minutes)

    def start(self) -> None:
        try:
            self.change(**{side: absolute_name(name) for side in COLOURS if (name := getattr(self.setup, side))})
        except InputError as error:
            self.app.complain("notice.no_game", error)
            return
        self.app.trusted.update(getattr(self.setup, side) for side in self._named)
        super().start()

    def _is_typed(self, name: str | None) -> bool:
        return name is not None and not any(name in names for names in self._offers.values())

    def _height(self, canvas: Canvas) -> float:
        agents = (0, _LINE + _AGENT_HEIGHT + _NOTE, 2 * _AGENT_HEIGHT)[len(self.setup.agents)]
        return self.tallest - 2 * _AGENT_HEIGHT + agents

    def _draw_form(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, setup = self.say, self.setup
        kinds = {kind: say(f"gomoku.kinds.{kind}") for kind in ("versus", "people", "watch")}
        kind = _KINDS[len(setup.agents)]
        widgets.choice("kind", self._row(canvas, body, "setup.players"), kinds, kind, self._choose_kind)
        is_five, kept = setup.n_in_row == N_IN_ROW, [self._first.size] * (setup.n_in_row == self._first.n_in_row)
        sizes = {size: say("square", size=size) for size in sorted({*_SIZES[setup.n_in_row], *kept})}
        self._choice(widgets, self._row(canvas, body, "setup.board"), "size", sizes)
        rules, lengths = self._row(canvas, body, "setup.rule", 4).columns(2, 24)
        self._choice(widgets, rules, "rule", rule_titles(say, setup.n_in_row))
        in_row = {n: say("gomoku.in_row", n=n) for n in _SIZES}
        widgets.choice("n_in_row", lengths, in_row, setup.n_in_row, self._choose_length)
        self._note(canvas, body, say(f"gomoku.{'rule' if is_five else 'shorter'}_notes.{setup.rule}", n=setup.n_in_row))
        plain = say("gomoku.openings.centre" if setup.rule == "renju" else "gomoku.openings.free")
        openings = {False: plain, True: say("gomoku.openings.swap2")} if is_five else {False: plain}
        self._choice(widgets, self._row(canvas, body, "setup.opening"), "swap2", openings)
        clocks = {
            f"{m}+{s}": say("gomoku.clock" if m else "gomoku.no_clock", minutes=m, seconds=s) for m, s in self._clocks
        }
        chosen = "{}+{}".format(*self._clock)
        widgets.choice("clock", self._row(canvas, body, "setup.clock"), clocks, chosen, self._choose_clock)
        if kind == "versus":
            own, other = COLOURS if setup.black is None else reversed(COLOURS)
            colours = {side: say(f"gomoku.{'swap2.seats' if setup.swap2 else 'play_as'}.{side}") for side in COLOURS}
            widgets.choice("colour", self._row(canvas, body, "setup.colour"), colours, own, self._choose_colour)
            self._draw_agent(canvas, widgets, body, other, "setup.opponent")
            self._note(canvas, body.move(0, -6), self._about(getattr(setup, other)))
        elif kind == "watch":
            labels = ("gomoku.swap2.opener", "gomoku.swap2.second") if setup.swap2 else ("gomoku.black", "gomoku.white")
            for side, label in zip(COLOURS, labels, strict=True):
                self._draw_agent(canvas, widgets, body, side, label)

    def _about(self, name: str) -> str:
        if name in RATINGS:
            about = self.say("gomoku.sparring_note", rating=RATINGS[name])
            return about if self._rating is None else about + self.say("gomoku.suggested", rating=self._rating)
        return self.say(f"gomoku.level_notes.{name}") if name in LEVELS else ""

    def _draw_agent(self, canvas: Canvas, widgets: Widgets, body: Area, side: str, label: str) -> None:
        say, name = self.say, getattr(self.setup, side)
        offered = [kind for kind, names in self._offers.items() if names]
        kinds = {kind: say(f"gomoku.agents.{kind}") for kind in (*offered, "other")}
        kind = "other" if side in self._typing else next(kind for kind in offered if name in self._offers[kind])
        widgets.choice(side, self._row(canvas, body, label, 6), kinds, kind, partial(self._choose_agent, side))
        row = body.take_top(ROW, 10)
        row.take_left(112)
        if kind == "other":
            widgets.button(
                f"{side}.browse", row.take_right(124, 6), partial(self._browse, side), say("browse"), "folder"
            )
            widgets.entry(f"{side}.name", row, name, partial(self._name, side), say("gomoku.agent_prompt"))
            return
        widgets.choice(side, row, self._offers[kind], name, lambda name: self.change(**{side: name}))
        if kind == "sparring" and self._rating is not None:
            corner = row.columns(len(RATINGS), 6)[list(RATINGS).index(self._suggested)].inset(8).topright
            widgets.on_top(partial(canvas.icon, "star", corner, 12, GOLD))

    def _choose_kind(self, kind: str) -> None:
        if kind != _KINDS[len(self.setup.agents)]:
            agent = self.setup.white or self.setup.black or self._suggested
            self._seat(black=DEFAULT_OPPONENT if kind == "watch" else None, white=None if kind == "people" else agent)

    def _choose_length(self, n_in_row: int) -> None:
        if n_in_row != self.setup.n_in_row:
            size = self._first.size if n_in_row == self._first.n_in_row else _USUAL_SIZES[n_in_row]
            rule = "freestyle" if self.setup.rule == "renju" else self.setup.rule
            self.change(n_in_row=n_in_row, size=size, rule=rule, swap2=False)

    def _choose_clock(self, clock: str) -> None:
        minutes, increment = map(int, clock.split("+"))
        self.change(minutes=minutes, increment=increment)

    def _choose_colour(self, side: str) -> None:
        if getattr(self.setup, side) is not None:
            self._seat(black=self.setup.white, white=self.setup.black)

    def _seat(self, **sides: str | None) -> None:
        named = {getattr(self.setup, side) for side in self._named}
        self.change(**sides)
        self._typing = {side for side, name in sides.items() if self._is_typed(name)}
        self._named = {side for side, name in sides.items() if name in named}

    def _choose_agent(self, side: str, kind: str) -> None:
        if kind != "other":
            names = list(self._offers[kind])
            strongest = PREFIX + ("gomoku9" if self.setup.size <= 9 else "gomoku15-zero")
            preferred = [getattr(self.setup, side), self._suggested, DEFAULT_OPPONENT, strongest, *names]
            self._typing.discard(side)
            self.change(**{side: next(name for name in preferred if name in names)})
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
