"""Gomoku as single and batched environments, in which an opponent answers each move."""

from griddojo.core.two_sided.env import TwoSidedEnv, TwoSidedVectorEnv
from griddojo.gomoku.game import Gomoku


class GomokuEnv(TwoSidedEnv):
    """Gomoku against an opponent, on one board: `gym.make("griddojo/Gomoku-v0")`, or `Gomoku15-v0` or `Gomoku9-v0`.

    Black and White take turns to place a stone, and five in a line win. A step is the agent's move and the reply.

    Arguments:
        size: The board's side, from `n_in_row` to 25.
        rule: "freestyle" (the default; five or more win), "standard" (exactly five) or "renju".
        n_in_row: The length of a winning line, in place of five: 3, 4 or 5. Renju needs 5.
        opponent: An agent, its name, or a list of (either, weight) pairs to draw from for each episode. The default
            is "threat:1". With None the agent plays both colours.
        color: The agent's colour: "random" (the default), "black" or "white".
        opening: How many random stones a game starts with: up to 6, or with `n_in_row` of 4 or 3 up to 4 or 2. The
            default is 0, or with `num_levels` 4 where that fits.
        rows_from: Where row 1 is in moves such as "h8", and on a rendered board: "top" (the default) or "bottom".

    Action space:
        `Discrete(size * size)`. Action `row * size + col` places a stone.

    Observation space:
        `MultiBinary((4, size, size))`. The planes mark the observer's stones and the other side's. Then plane 2 is
        all ones if the observer is Black, and plane 3 if it is White. The "board" observation holds 1 for the
        observer's stones and -1 for the other's. `info` adds `to_play` and `winner`: 1 for Black, -1 for White.

    Rewards:
        1 for a win, -1 for a loss or an illegal action, and otherwise 0.

    Episode end:
        It terminates when a side wins, or as a draw when no legal move is left. It is truncated at `max_steps`,
        which is twice the cells, and that counts as a loss.
    """

    game_type = Gomoku
    game: Gomoku


class GomokuVectorEnv(TwoSidedVectorEnv):
    """Gomoku against an opponent, on many boards at once: `gym.make_vec("griddojo/Gomoku9-v0", num_envs=1024)`."""

    game_type = Gomoku
    game: Gomoku
