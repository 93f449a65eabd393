"""How the beam ranks its lines."""

import numpy as np
import pytest

from griddojo.core.planning import Transition, from_observation, legal_mask, next_state
from griddojo.puzzle import Puzzle
from griddojo_agents.learning.policy import MASKED, Policy, sample_inputs
from griddojo_agents.learning.search.beam import BeamAgent, _highest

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


def test_the_highest_scores_come_in_the_order_of_a_stable_sort():
    scores = np.random.default_rng(0).integers(-50, 50, 300) / 8
    assert _highest(scores, 200).tolist() == np.argsort(-scores, kind="stable")[:200].tolist()


def test_without_a_success_it_plays_the_line_with_the_best_return(monkeypatch):
    """Here the game ends when the blank gets to the first cell, and that pays more than any line that goes on."""

    def with_an_exit(state, actions):
        children, _, _ = next_state(state, actions)
        ended = children.position.blank == 0
        return Transition(children, np.where(ended, 5.0, -1.0), ended)

    monkeypatch.setattr("griddojo_agents.learning.search.beam.next_state", with_an_exit)
    policy = Policy(lambda boards, masks: (np.where(masks, -1, MASKED), np.zeros(len(masks))), GAME)
    assert BeamAgent(GAME, policy, 2).analyse(np.array([[8, 1, 3], [4, 6, 2], [0, 7, 5]]), [1, 0, 0, 0]).line == (0, 0)


def test_a_beam_that_is_walled_in_starts_again_wider():
    game = Puzzle(rows=2, cols=3, observation="board")
    policy = Policy(lambda boards, masks: (np.where(masks, -1, MASKED), np.zeros(len(masks))), game)
    for board in sample_inputs(game, 10)[0]:
        state = from_observation([board], game)
        for action in BeamAgent(game, policy, 1).analyse(board, legal_mask(state)[0]).line:
            state = next_state(state, [action]).state
        assert state.terminated[0]
