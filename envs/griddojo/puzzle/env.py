"""The sliding puzzle as single and batched environments."""

from griddojo.core.env import GameEnv
from griddojo.core.vector import GameVectorEnv
from griddojo.puzzle.game import Puzzle


class PuzzleEnv(GameEnv):
    """The sliding puzzle on one board: `gym.make("griddojo/Puzzle15-v0")`, or `Puzzle8-v0` or `Puzzle24-v0`.

    A tile beside the blank slides into it. The goal is 1, 2, 3 and so on in reading order, with the blank last.

    Arguments:
        rows, cols: The board's size, each from 2 to 10.
        scramble: None deals uniformly from the solvable boards. A number deals a random walk of that length away
            from the goal, and `(LOW, HIGH)` draws the length from that range, both ends included.
        image: None draws numbered tiles. "sunset", a picture's path, a folder or a list draws pieces of a picture,
            and each episode draws one of the pictures.
        image_pool: Use only this many of the pictures, from the first.
        reward: "moves" (the default), "sparse" or "shaped".

    Action space:
        `Discrete(4)`. The blank moves up (0), down (1), left (2) or right (3).

    Observation space:
        `MultiBinary((rows * cols, rows, cols))`. Plane 0 marks the blank, and plane `t` marks tile `t`.
        The "board" observation holds the tiles' numbers, and 0 for the blank.

    Rewards:
        "moves" pays -1 for each action. "sparse" pays 1 for the move that solves the board, and -0.01 for an illegal
        action. "shaped" pays 0 for a move that lowers the Manhattan distance, and -2 for any other action.

    Episode end:
        It terminates when the board is solved. It is truncated at the step limit, which is 200 up to 9 cells, 500
        up to 16, and beyond that `8 * cells * (rows + cols)` but at least 2,000.
    """

    game_type = Puzzle


class PuzzleVectorEnv(GameVectorEnv):
    """The sliding puzzle on many boards at once: `gym.make_vec("griddojo/Puzzle15-v0", num_envs=1024)`."""

    game_type = Puzzle
