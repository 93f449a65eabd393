"""How the beam ranks its lines."""

import numpy as np
import pytest

from griddojo.core.planning import from_observation, legal_mask, next_state
from griddojo.puzzle import Puzzle
from griddojo_agents.learning.policy import MASKED, Policy
from griddojo_agents.learning.search.beam import BeamAgent

GAME = Puzzle(rows=3, cols=3, observation="board", reward="shaped")
START = np.array([[8, 1, 3], [4, 0, 2], [7, 6, 5]])


def by_the_definition(predict, width, depth):
    """The boards of each layer, from a beam of plain tuples: (return, log-probability, board)."""
    beam, seen, layers = [(0, 0, START)], {START.tobytes()}, []
    for _ in range(depth):
        layers.append([board.tolist() for *_, board in beam])
        children = []
        for total, prior, board in beam:
            logits, values = predict(board[None], np.ones((1, 4), bool))
            for action in np.flatnonzero(legal_mask(state := from_observation([board], GAME))[0]):
                after, reward, _ = next_state(state, [action])
                score = total + values[0] + 0.05 * (prior + logits[0, action])
                children.append(
                    (-score, total + 0.1 * reward[0], prior + logits[0, action], after.board[0].astype(int))
                )
        beam = []
        for _, *child in sorted(children, key=lambda child: child[0]):
            if len(beam) < width and child[2].tobytes() not in seen:
                seen.add(child[2].tobytes())
                beam.append(child)
    return layers


@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_line_is_ranked_by_its_return_its_value_and_its_probability(width):
    weights, layers = np.random.default_rng(0).normal(size=(9, 5)), []

    def predict(boards, masks):
        numbers = np.sin(boards.reshape(-1, 9) @ weights)
        return np.where(masks, numbers[:, :4] - 1, MASKED), 0.1 * numbers[:, 4]

    def watched(boards, masks):
        layers.append(boards.tolist())
        if len(layers) == 6:
            agent.interrupt()
        return predict(boards, masks)

    agent = BeamAgent(GAME, Policy(watched, GAME, reward_scale=0.1), width)
    agent.act(START, np.ones(4))
    assert layers == by_the_definition(predict, width, 6)
