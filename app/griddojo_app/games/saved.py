"""What is stored of a game: the choices before it, and its moves."""

import uuid
from abc import abstractmethod
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field

from griddojo.core.batch import Batch
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo_agents.replays import Replay


class Say(Protocol):
    """Gives the text of a key in the player's language, with its blanks filled in."""

    def __call__(self, key: str, /, **values: object) -> str: ...


def new_id() -> str:
    return uuid.uuid4().hex


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Setup(_Strict):
    """What a player chooses before a game."""

    @classmethod
    @abstractmethod
    def of_options(cls, **options: Any) -> Self:
        """From the options of the command, with a message for any that is wrong."""

    @abstractmethod
    def game(self) -> Game: ...

    @abstractmethod
    def title(self, say: Say) -> str:
        """The choices in a few words."""

    def deal(self, seed: int) -> State:
        batch = Batch(self.game(), 1)
        batch.reset(batch.all, [seed])
        return batch.get_state()

    @property
    def programs(self) -> list[str]:
        """The agents in it that run somebody's code."""
        return []

    def video_arguments(self) -> dict[str, Any]:
        """The `env_args` with which `record` draws it as the window does."""
        return {}


class Saved(_Strict):
    """A game, finished or not. The board is not stored: it is dealt and played again, which checks every move."""

    id: str = Field(default_factory=new_id)  # of its place in the history
    setup: Setup
    seed: int = Field(ge=0, lt=2**63)
    actions: list[int] = []
    seconds: float = Field(default=0, ge=0, le=1e9)
    helps: int = Field(default=0, ge=0, le=10**9)
    is_ranked: bool = True
    is_practice: bool = False  # tried again from a review, and so never in the place of the game in progress

    @property
    def moves(self) -> int:
        """How many moves have been made, as people count them."""
        return len(self.actions)

    def first_state(self) -> State:
        return self.setup.deal(self.seed)

    def replay(self, you: str) -> Replay:
        """`you` is the person's name."""
        return Replay.of(self.first_state(), self.actions, players=[you])

    def title(self, say: Say) -> str:
        return self.setup.title(say)

    def practice(self, count: int) -> Self:
        """A new game that has this one's first `count` actions."""
        actions = self.actions[:count]
        return type(self)(setup=self.setup, seed=self.seed, actions=actions, is_ranked=False, is_practice=True)
