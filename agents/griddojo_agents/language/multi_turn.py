"""Whole games for TRL's `GRPOTrainer`, in which the model plays each move by calling a tool."""

import functools
from collections.abc import Callable
from typing import Any

from griddojo import InputError
from griddojo.text import make_text_env
from griddojo_agents.episodes.seeds import training_seed


class ToolEnv:
    """A text env in the form that TRL's `environment_factory` makes. `text_environment` returns such a factory.

    TRL offers every public method to the model as a tool, except `reset` and `get_reward`. So `move` is the only other.
    `env` is the text env inside, and `info` is its latest.
    """

    def __init__(self, id: str, **kwargs: Any) -> None:
        self.env = make_text_env(id, **kwargs)
        self.info: dict[str, Any] = {}
        self._return, self._is_over = 0.0, True

    def reset(self, seed: int | None = None, **columns: Any) -> str:
        """Start a game, and return its prompt. TRL passes a row of the dataset, whose `seed` fixes the board.

        The board is dealt from the seeds for training, so it is not the one that `make_text_env` has for that seed.
        """
        if seed is None:
            raise InputError(
                "GRPO compares the games of a group, so they need one board. Give the trainer a dataset with a column "
                "seed, as in [{'prompt': [{'role': 'user', 'content': ''}], 'seed': n} for n in range(1000)]."
            )
        _, self.info = self.env.reset(seed=training_seed(seed))
        self._return, self._is_over = 0.0, False
        prompter = self.env.prompter
        return prompter.prompt(self.env.get_state(), how_to_answer=prompter.rules.say("how to call"))

    def move(self, move: str) -> str:
        """Play one move.

        Args:
            move: The move, written as the prompt says.

        Returns:
            The board after the move, or why it could not be played.
        """
        env, prompter = self.env, self.env.prompter
        if self._is_over:
            return self.info["message"]
        self._note(env.play(prompter.read_answer(str(move).strip(), env.get_state())))
        return "\n\n".join(filter(None, [self.info["message"], prompter.position(env.get_state())]))

    def get_reward(self) -> float:
        """The game's return. An unfinished game is forfeited first, or stopping early would spare a model its costs."""
        if not self._is_over:
            self._note(self.env.resign())
        return self._return

    def _note(self, step: tuple[str, float, bool, bool, dict[str, Any]]) -> None:
        _, reward, terminated, truncated, self.info = step
        self._return, self._is_over = self._return + reward, terminated or truncated


def text_environment(id: str, **kwargs: Any) -> Callable[[], ToolEnv]:
    """The `environment_factory` with which TRL's `GRPOTrainer` trains a model on whole games.

    The arguments are those of `make_text_env`. The model plays by calling the tool `move`, and the reward is the game's
    return. The trainer's dataset needs a column `seed`, so that the games of one group start from the same board.
    """
    make_text_env(id, **kwargs).close()  # so that a wrong argument is refused now
    return functools.partial(ToolEnv, id, **kwargs)
