"""What the single, the batched and the PettingZoo env have in common: options, state and rendering."""

from typing import TYPE_CHECKING, Any, ClassVar

from griddojo.core.batch import Batch
from griddojo.core.errors import check_arguments, check_choice
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.rendering.themes import DEFAULT_THEME, THEMES, check_render_size

if TYPE_CHECKING:
    from griddojo.rendering.camera import Camera
    from griddojo.rendering.window import Window

RENDER_MODES = ["human", "rgb_array", "ansi"]

#: The end of each game's env's docstring.
SHARED_ARGUMENTS = """\
Arguments of every game:
    observation: "planes" (the default), "box" (the planes as float32), "board" (int8, a number for each cell), or
        "pixels" (uint8 `(height, width, 3)`).
    pixel_size: The side of a "pixels" observation, or `(width, height)`. The default is 84.
    observation_keys: `(A, B)` makes the observation a dict, with the observation under A and the mask under B.
    num_levels, start_level: Each reset draws one of `num_levels` fixed starts, numbered from `start_level`.
    boards: Each reset draws one of these starts, from a list or a file.
    max_steps: The game's step limit.
    max_episode_steps: The step limit under Gymnasium's name. As with `TimeLimit`, reaching it changes no reward.
    illegal_action: "penalize" (the default) keeps the board as it is, "terminate" ends the episode, and "raise"
        raises `IllegalActionError`.
    render_mode: "human", "rgb_array" or "ansi".
    render_size: The longer side of a rendered frame, or `(width, height)`. The default is 640.
    theme: The colours of a rendered frame: "light" (the default), "dark" or "jade".

Info:
    `action_mask` (int8; `action_masks()` gives it as bool), `illegal_action` and `is_success`."""


class BaseEnv:
    """Owns a `Batch`, built from an env's keyword arguments, and draws it."""

    game_type: ClassVar[type[Game]]
    batch_type: ClassVar[type[Batch]] = Batch
    metadata: dict[str, Any]
    render_mode: str | None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if hasattr(cls, "game_type"):
            cls.metadata = {"render_modes": RENDER_MODES, "render_fps": cls.game_type.render_fps}

    def _open(self, size: int, autoreset: bool, options: dict[str, Any]) -> None:
        game_names, batch_names = self.game_type.option_names(), self.batch_type.option_names
        check_arguments(options, [*game_names, *batch_names, "render_mode", "render_size", "theme"])
        mode = options.get("render_mode")
        self.render_mode = None if mode is None else check_choice("render_mode", mode, RENDER_MODES)
        self.render_size = check_render_size(options.get("render_size"))
        self.theme = check_choice("theme", options.get("theme", DEFAULT_THEME), THEMES)
        self.metadata = dict(self.metadata)
        if options.get("num_levels") is not None:
            options = {**self.game_type.varied_levels, **options}
        self.game = self.game_type(**{name: options[name] for name in game_names if name in options})
        batch_options = {name: options[name] for name in batch_names if name in options}
        self.batch = self.batch_type(self.game, size, autoreset=autoreset, **batch_options)
        self._camera: Camera | None = None
        self._window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_camera": None, "_window": None}

    @property
    def max_steps(self) -> int:
        """The step limit in force."""
        return min(self.batch.config.max_steps, self.batch.max_episode_steps or self.batch.config.max_steps)

    def get_state(self) -> State:
        """A snapshot for `set_state` and the planning functions, with one board for each env."""
        return self.batch.get_state()

    def set_difficulty(self, **difficulty: Any) -> None:
        """Change how games start, from the next reset on. The spaces stay as they are."""
        self.batch.set_difficulty(**difficulty)

    def _frames(self) -> list[Any]:
        """What `render` returns for each board."""
        if self.render_mode in (None, "human"):
            if self.render_mode:
                self._open_window().draw(self.get_state()[0])
            return [None] * self.batch.size
        state = self.get_state()
        if self.render_mode == "ansi":
            return [self.game.text(state[i].position) for i in range(len(state))]
        if self._camera is None:
            from griddojo.rendering.camera import Camera

            self._camera = Camera(self.game.view(self.theme), self.render_size)
        return [self._camera.capture(state[i]) for i in range(len(state))]

    def _open_window(self) -> "Window":
        if self._window is None:
            from griddojo.rendering.window import Window

            view = self.game.view(self.theme)
            self._window = Window(view, self.render_size, self.game.name, self.metadata)
            self.batch.spectator = self._window
        return self._window

    def _show(self) -> None:
        """In the human mode, put the first board on the screen for one frame's time."""
        self._open_window().show(self.get_state()[0])

    def _shut(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = self.batch.spectator = None
        self.batch.close()
