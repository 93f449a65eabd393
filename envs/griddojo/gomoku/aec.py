"""Gomoku as a PettingZoo AEC environment. Make it with `griddojo.gomoku.aec_env`."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_keys
from griddojo.core.planning import legal_mask, observe
from griddojo.core.state import State
from griddojo.gomoku.env import GomokuEnv
from griddojo.gomoku.rules import BLACK, WHITE

_PLAYERS = {BLACK: "player_0", WHITE: "player_1"}


class GomokuAECEnv(AECEnv):
    """Gomoku for two policies, which take turns. `griddojo.gomoku.aec_env` makes one, and describes it."""

    metadata: ClassVar[dict[str, Any]] = {
        **GomokuEnv.metadata,
        "name": "gomoku_v0",
        "is_parallelizable": False,
    }

    def __init__(self, **options: Any) -> None:
        super().__init__()
        if seated := options.keys() & {"opponent", "color"}:
            raise InputError(f"aec_env takes no {min(seated)!r}: the caller moves for both players.")
        self._keys = check_keys(options.pop("observation_keys", None)) or ("observation", "action_mask")
        self._env = GomokuEnv(opponent=None, **options)
        self.game = self._env.game
        self.render_mode = self._env.render_mode
        self.possible_agents = list(_PLAYERS.values())
        self.action_spaces = {agent: spaces.Discrete(self.game.num_actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                [(self._keys[0], self.game.observations.space()), (self._keys[1], spaces.MultiBinary(self.game.cells))]
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A `Dict` of the observation and the mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """`Discrete(size * size)`."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Options that describe no start are ignored, as PettingZoo's API requires."""
        start = {key: value for key, value in (options or {}).items() if key in self.game.start_keys}
        _, info = self._env.reset(seed=seed, options=start)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._record(info, terminated=False, truncated=False)

    def step(self, action: Any) -> None:
        """Play the selected player's move. Once the game is over, each player steps once with None."""
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        _, reward, terminated, truncated, info = self._env.step(action)
        self._cumulative_rewards[mover] = 0.0
        others_reward = 0.0 - reward if terminated or truncated else 0.0
        self.rewards = {agent: reward if agent == mover else others_reward for agent in self.agents}
        self._record(info, terminated=terminated, truncated=truncated, mover=mover)
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, Array]:
        """The board as this player sees it, and its mask, which is all zeros unless it is this player's turn."""
        state = self._env.get_state()
        colour = np.array([BLACK if agent == _PLAYERS[BLACK] else WHITE], np.int8)
        seen = State.unchecked(state.game, state.position._replace(to_play=colour), state.episodes)
        mask = legal_mask(seen)[0] & (agent == self.agent_selection)
        observation = state.board[0] * colour if self.game.observation == "board" else observe(seen)[0]
        return dict(zip(self._keys, (observation, mask.astype(np.int8)), strict=True))

    def get_state(self) -> State:
        """A snapshot for the planning functions."""
        return self._env.get_state()

    def render(self) -> Any:
        """A frame, the board as text, or None for the window, by `render_mode`."""
        return self._env.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._env.close()

    def _repr_png_(self) -> bytes:
        return self._env._repr_png_()

    def _record(self, info: dict[str, Any], *, terminated: bool, truncated: bool, mover: str = "") -> None:
        self.agent_selection = _PLAYERS[info["to_play"]]
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {
            agent: {
                "illegal_action": info["illegal_action"] and agent == mover,
                "is_success": info["winner"] == colour,
                "to_play": info["to_play"],
                "winner": info["winner"],
            }
            for colour, agent in _PLAYERS.items()
        }
