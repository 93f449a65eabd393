"""The Gymnasium environment whose observations and actions are text."""

import string
from collections import Counter
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from griddojo.core.catalogue import env_type, find_spec
from griddojo.core.env import GameEnv
from griddojo.core.errors import IllegalActionError, InputError, check_arguments, check_int
from griddojo.core.state import State
from griddojo.core.stepping import RAISE, RESIGN, TERMINATE
from griddojo.text.prompts import DEFAULT_RETRIES, FULL, ILLEGAL, LEGAL, MAX_RETRIES, UNREADABLE, Prompter, Reading

Step = tuple[str, float, bool, bool, dict[str, Any]]

_TEXT_OPTIONS = ("prompt", "language", "list_moves", "retries")


class AnyText(gym.spaces.Text):
    """Every string, of any length and alphabet. Samples are short, and in ASCII."""

    def __init__(self) -> None:
        super().__init__(64, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "AnyText()"


class TextEnv(gym.Env[str, str]):
    """A game for a language model. `make_text_env` makes one, and describes the arguments.

    The observation is a prompt, and the action is the model's whole reply. The last `<answer>...</answer>` after its
    reasoning holds the move. A step plays a whole move, with the rewards of the array env, which is `array_env`.

    A reply without a legal move changes nothing and pays 0, and the next observation says what was wrong. After
    `retries` of those in a row, one more forfeits the game, as `illegal_action="terminate"` does in the array env.

    Info:
        `legal_moves` lists each as it may stand in an answer, and `move` is the one that was played, or "".
        `illegal_action` and `unreadable_reply` tell of this reply, `message` says why, and `illegal_replies` and
        `unreadable_replies` count them over the episode. There are also `retries_left`, `forfeit`, `is_success`,
        and the game's own keys, such as `winner`.
    """

    def __init__(
        self,
        array_env: GameEnv,
        *,
        prompt: str = FULL,
        language: str = "en",
        list_moves: bool = False,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self.array_env, self.game = array_env, array_env.game
        self.prompter = Prompter(self.game, prompt=prompt, language=language, list_moves=list_moves)
        retries = check_int("retries", retries, 0, MAX_RETRIES)
        self.retries = 0 if array_env.batch.config.on_illegal == TERMINATE else retries
        self.observation_space, self.action_space = AnyText(), AnyText()
        self.metadata, self.render_mode = array_env.metadata, array_env.render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Start an episode, on the board that the array env has for this seed or these options."""
        _, self._array_info = self.array_env.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._counts, self._retries_left = Counter[str](), self.retries
        observation, *_, info = self._report(Reading(LEGAL))
        return observation, info

    def step(self, action: str) -> Step:
        """Play the move in a reply, and return `(observation, reward, terminated, truncated, info)`."""
        return self.play(self.prompter.read(action, self._running()))

    def play(self, reading: Reading) -> Step:
        """`step`, for a reply that `prompter` has read already."""
        state = self._running()
        if reading.outcome == LEGAL:
            self._retries_left = self.retries
            return self._report(reading, self._act(self.prompter.rules.actions(reading.move, state)))
        if self.array_env.batch.config.on_illegal == RAISE:
            raise (IllegalActionError if reading.outcome == ILLEGAL else InputError)(reading.message)
        self._counts[reading.outcome] += 1
        if not self._retries_left:
            return self._report(reading, self._act((RESIGN,)), is_forfeit=True)
        self._retries_left -= 1
        return self._report(reading)

    def _repr_png_(self) -> bytes:
        return self.array_env._repr_png_()

    def resign(self) -> Step:
        """Give the game up, and return what `step` would."""
        self._running()
        return self._report(Reading(LEGAL), self._act((RESIGN,)), is_forfeit=True)

    def get_state(self) -> State:
        """A snapshot of the board, for `grade` and the planning functions."""
        return self.array_env.get_state()

    def set_difficulty(self, **difficulty: Any) -> None:
        """Change how games start, from the next reset on."""
        self.array_env.set_difficulty(**difficulty)

    def render(self) -> Any:
        """What the array env renders."""
        return self.array_env.render()

    def close(self) -> None:
        """Close the array env."""
        self.array_env.close()

    def _running(self) -> State:
        if (state := self.get_state()).episodes.status[0]:
            raise ResetNeeded("The episode is over. Call reset() before stepping again.")
        return state

    def _act(self, actions: tuple[int, ...]) -> float:
        total = 0.0
        for action in actions:
            _, reward, terminated, truncated, self._array_info = self.array_env.step(action)
            total += reward
            if terminated or truncated:
                break
        return total

    def _report(self, reading: Reading, reward: float = 0.0, *, is_forfeit: bool = False) -> Step:
        state, rules = self.get_state(), self.prompter.rules
        terminated, truncated = bool(state.terminated[0]), bool(state.truncated[0])
        if terminated or truncated:
            ending = "forfeit" if is_forfeit and reading.message else self._ending(state)
            message, body = rules.sentences(reading.message, rules.say(ending)), self.prompter.position(state)
        else:
            message = reading.message and rules.sentences(reading.message, rules.say("try again"))
            body = self.prompter.prompt(state)
        info = {
            **{name: self._array_info[name] for name in ("is_success", *self.game.info_fields)},
            "legal_moves": self.prompter.legal_moves(state),
            "move": rules.write(reading.move) if reading.move else "",
            "message": message,
            "illegal_action": reading.outcome == ILLEGAL,
            "unreadable_reply": reading.outcome == UNREADABLE,
            "illegal_replies": self._counts[ILLEGAL],
            "unreadable_replies": self._counts[UNREADABLE],
            "retries_left": self._retries_left,
            "forfeit": is_forfeit,
        }
        return f"{message}\n\n{body}" if message else body, reward, terminated, truncated, info

    def _ending(self, state: State) -> str:
        if state.truncated[0]:
            return "out of steps"
        if self._array_info["is_success"]:
            return "decided" if self.game.two_sided and not state.position.seat[0] else "won"
        return "drawn" if self.game.two_sided and not state.position.winner[0] else "lost"


def make_text_env(id: str, **kwargs: Any) -> TextEnv:
    """A Gymnasium env over strings for the game with this id, such as "griddojo/Puzzle8-v0" or "Gomoku9-v0".

    It takes every argument of the array env, and these:
        prompt: "full" (the default) has the rules, the board with its coordinates, and how to answer. "compact" has
            the board and one short line on how to answer. "board" has the board alone.
        language: "en" (the default) or "zh".
        list_moves: Whether the prompt lists the legal moves. The default is False.
        retries: How many replies in a row may lack a legal move before the next forfeits. The default is 2.
    """
    if not isinstance(id, str):
        raise InputError(f"Expected an id such as 'Puzzle8-v0', not {id!r}.")
    array_type = env_type(spec := find_spec(id))
    known = [*array_type.game_type.option_names(), *array_type.batch_type.option_names]
    check_arguments(kwargs, [*_TEXT_OPTIONS, *known, "render_mode", "render_size", "theme"])
    own = {name: kwargs.pop(name) for name in _TEXT_OPTIONS if name in kwargs}
    limit = {} if spec.max_episode_steps is None else {"max_episode_steps": spec.max_episode_steps}
    array_env = array_type(**{**spec.kwargs, **limit, **kwargs})
    try:
        return TextEnv(array_env, **own)
    except BaseException:
        array_env.close()
        raise
