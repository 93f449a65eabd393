"""The single Gymnasium environment, and what it shares with the batched and the PettingZoo one."""

import inspect
import operator
import sys
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium as gym
import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.batch import Batch, refusal
from griddojo.core.errors import InputError, check_arguments, check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, StepOutput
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
        `gym.make` keeps it for that wrapper, which can only shorten episodes. There, `max_steps` makes them longer.
    illegal_action: "penalize" (the default) keeps the board as it is, "terminate" ends the episode, and "raise"
        raises `IllegalActionError`.
    render_mode: "human", "rgb_array" or "ansi".
    render_size: The longer side of a rendered frame, or `(width, height)`. The default is 640.
    theme: The colours of a rendered frame: "light" (the default), "dark" or "jade".

Info:
    `action_mask` (int8; `action_masks()` gives it as bool), `illegal_action` and `is_success`."""

_ENV_OF_GAME: dict[type[Game], type["GameEnv"]] = {}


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
            options = {**self.game_type.level_options(options), **options}
        self.game = self.game_type(**{name: options[name] for name in game_names if name in options})
        batch_options = {name: options[name] for name in batch_names if name in options}
        self.batch = self.batch_type(self.game, size, autoreset=autoreset, **batch_options)
        self._camera: Camera | None = None
        self._window: Window | None = None
        _draw_through_wrappers()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_camera": None, "_window": None}

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        if self.batch.started:
            return self.game.view(self.theme).png(self.get_state())
        (example := Batch(self.game, 1)).reset(example.all, [0])
        return self.game.view(self.theme).png(example.get_state(), "An example: the env is not reset yet")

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


class GameEnv(BaseEnv, gym.Env[Any, Any]):
    """A batch of one board. A game's subclass names its `game_type`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "game_type" in vars(cls):
            _ENV_OF_GAME.setdefault(cls.game_type, cls)
            summary = cls.__doc__ or f"{cls.game_type.title()} on one board."
            cls.__doc__ = f"{inspect.cleandoc(summary)}\n\n{SHARED_ARGUMENTS}"

    def __init__(self, **options: Any) -> None:
        self._open(1, False, options)
        self.observation_space = self.batch.observation_space()
        self.action_space = gym.spaces.Discrete(self.game.num_actions)
        self._shape = self.game.observations.shape
        self._is_plain = self.game.observation in ("planes", "board") and self.batch.observation_keys is None
        self._action = np.zeros(1, np.int64)
        self._report = self.game.observations.new_output(1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and return `(observation, info)`.

        `seed` fixes this episode and all that follow. `options` gives a start of your own, such as `{"board": rows}`.
        """
        seed = None if seed is None else check_int("seed", seed, 0)
        if self.render_mode == "human":
            self._open_window()
        first = seed is None and not self.batch.started
        report = self.batch.reset(self.batch.all, [int(self.np_random.integers(2**63)) if first else seed], [options])
        super().reset(seed=seed)
        return self._deliver(report, report.flags.tolist())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action, and return `(observation, reward, terminated, truncated, info)`.

        An action outside the space raises `InputError`, and a step after the end raises `ResetNeeded`.
        """
        try:
            self._action[0] = operator.index(action)
        except TypeError:
            raise InputError(f"An action must be one integer, not {action!r}.") from None
        except OverflowError:
            raise refusal(self.game, action) from None
        report, batch = self._report, self.batch
        batch.step(batch.all, self._action, report)
        flags = report.flags.tolist()
        observation, info = self._deliver(report, flags)
        return observation, report.reward.item(), flags[0][0], flags[1][0], info

    def action_masks(self) -> Array:
        """bool `(actions,)`, as MaskablePPO asks for it."""
        return self.batch.masks()[0]

    def set_state(self, state: State, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Continue from `state`, and return what `reset` would. A `seed` replaces its future randomness."""
        report = self.batch.set_state(state, None if seed is None else [seed])
        return self._deliver(report, report.flags.tolist())

    def render(self) -> Any:
        """By `render_mode`: a uint8 `(height, width, 3)` frame, the board as text, or None for the window."""
        return self._frames()[0]

    def close(self) -> None:
        """Close the window, and any opponent that the env has made. It is safe to call this twice."""
        self._shut()

    def _deliver(self, report: StepOutput, flags: list[list[bool]]) -> tuple[Any, dict[str, Any]]:
        info = {
            "action_mask": report.mask.flatten(),
            "illegal_action": flags[IS_ILLEGAL][0],
            "is_success": flags[IS_SUCCESS][0],
        }
        for name in self.game.info_fields:
            info[name] = getattr(self.batch.position, name).item()
        if self.render_mode == "human":
            self._show()
        if self._is_plain:
            return report.observation.reshape(self._shape).copy(), info
        observation = self.batch.observations(self.batch.all, report.observation.copy())[0]
        return self.batch.keyed(observation, report.mask[0]), info


def _draw_through_wrappers() -> None:
    """`gym.make` wraps an env, and a wrapper hides its `_repr_png_` from a notebook."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        for wrapper_type in (gym.Wrapper, gym.vector.VectorWrapper):
            shell.display_formatter.formatters["image/png"].for_type(wrapper_type, _wrapped_png)


def _wrapped_png(wrapper: Any) -> Any:
    return next((each._repr_png_() for each in (wrapper, wrapper.unwrapped) if hasattr(each, "_repr_png_")), None)


def describe_game(game_type: type[Game]) -> str:
    """The docstring of a game's single env, from its second paragraph on."""
    env_type = _ENV_OF_GAME.get(game_type)
    return str(env_type.__doc__).partition("\n\n")[2] if env_type else SHARED_ARGUMENTS


def single_env(game: Game, **options: Any) -> GameEnv:
    """An env of this game, without an opponent, for agents to be made for."""
    env_type = _ENV_OF_GAME[type(game)]
    alone = {"opponent": None} if "opponent" in env_type.batch_type.option_names else {}
    return env_type(**game.options(), **alone, **options)
