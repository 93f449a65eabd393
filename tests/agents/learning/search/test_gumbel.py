"""The tree search's maths (Danihelka et al., 2022), on trees that are small enough to work out on paper."""

import math

import numpy as np
import pytest

from griddojo.core.planning import from_observation, next_state
from griddojo.core.rng import seed_words
from griddojo.gomoku import Gomoku
from griddojo.puzzle import Puzzle
from griddojo_agents.learning.policy import MASKED, Policy, perturbed
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.search.gumbel_tree import allocate, back_up, complete_roots, descend


def small_tree(discount=0.5):
    """Node 0 has the priors 0.5, 0.3 and 0.2 and the value 0.1. Its first two actions lead to nodes 1 and 2."""
    tree = allocate(4, 3, discount)
    tree.logits[:] = np.log([0.5, 0.3, 0.2])
    tree.children[0, :2], tree.parent[1:3] = [1, 2], 0
    tree.value[0], tree.reward[1:3] = 0.1, [0.2, -0.1]
    tree.visits[:3], tree.total[1:3] = [5, 3, 1], [1.2, 0.6]
    return tree


def test_completed_q_values():
    values, scales = np.empty((1, 3)), np.empty(1)
    complete_roots(small_tree(), values, scales)
    # Tried: 0.2 + 0.5 * 1.2 / 3, and -0.1 + 0.5 * 0.6. Their mean by prior is 0.325, and they have 4 visits.
    assert values[0] == pytest.approx([0.4, 0.2, (0.1 + 4 * 0.325) / 5])
    assert scales[0] == pytest.approx((50 + 3) * 0.4)


@pytest.mark.parametrize(("discount", "totals"), [(0.5, [0.55, 0.7, 0.8]), (-1, [0.7, -0.5, 0.8])])
def test_a_leafs_value_is_discounted_on_its_way_up(discount, totals):
    tree = small_tree(discount)
    tree.total[:], tree.parent[3], tree.reward[3], tree.value[3] = 0, 1, 0.3, 0.8
    back_up(tree, np.array([3]))
    assert tree.total[[0, 1, 3]] == pytest.approx(totals)
    assert tree.visits.tolist() == [6, 4, 1, 1]


@pytest.mark.parametrize(
    ("visits", "gain", "chosen"),
    [
        ([1, 1], 0, 2),  # 0.5 - 1/3, 0.3 - 1/3 and 0.2
        ([1, 2], 0, 0),  # 0.5 - 1/4, 0.3 - 2/4 and 0.2
        ([1, 2], 0.05, 2),  # the improved policy is 0.31, 0.52 and 0.17, which leaves 0.06, 0.02 and 0.17
        ([1, 2], 0.2, 1),  # and here 0.02, 0.94 and 0.04
    ],
)
def test_below_the_root_the_action_that_lags_its_improved_policy_is_chosen(visits, gain, chosen):
    tree = allocate(4, 3, 1)
    tree.logits[:], tree.children[0, 0], tree.children[1, :2] = np.log([0.5, 0.3, 0.2]), 1, [2, 3]
    tree.visits[1:], tree.reward[3], tree.has_ended[2:] = [1 + sum(visits), *visits], gain, True
    descend(tree, nodes := np.array([0]), actions := np.array([0]), np.empty(3))
    assert (nodes[0], actions[0]) == (1, chosen)


def test_gumbel_noise_samples_the_softmax_at_the_temperature():
    count, logits = 40_000, np.log([[0.1, 0.2, 0.4, 0.3]])
    masks, logits = np.tile([True, True, True, False], (count, 1)), logits.repeat(count, 0)
    scores = perturbed(logits, masks, 0.5, seed_words(range(count)))
    assert np.bincount(scores.argmax(1), minlength=4) / count == pytest.approx([1 / 21, 4 / 21, 16 / 21, 0], abs=0.006)
    noise = (scores - logits)[masks] / 0.5
    assert (noise.mean(), noise.var()) == pytest.approx((np.euler_gamma, math.pi**2 / 6), abs=0.03)
    assert np.array_equal(perturbed(logits, masks, 0, seed_words(range(count)))[masks], logits[masks])


def test_one_round_improves_the_policy_by_its_q_values():
    """The blank is in the middle, and a position's value depends on where it has gone."""
    game, priors = Puzzle(rows=3, cols=3, observation="board"), np.array([0.4, 0.3, 0.2, 0.1])
    board = np.array([[1, 2, 3], [4, 0, 5], [6, 7, 8]])

    def predict(boards, masks):
        by_cell = np.array([0, 0.2, 0, 0.4, 0.5, 0.6, 0, 0.3, 0])
        return np.where(masks, np.log(priors), MASKED), by_cell[boards.reshape(-1, 9).argmin(1)]

    after = next_state(from_observation([board] * 4, game), range(4)).state.board
    agent = TreeAgent(game, 0, Policy(predict, game, 0.1, 0.5), sims=4, temperature=0, considered=4)
    probabilities, value, line = agent.analyse(board, np.ones(4))
    q_values = -0.1 + 0.5 * predict(after, True)[1]  # a move costs 1, which is 0.1 in the policy's units
    expected = priors * np.exp((50 + 1) * 0.4 * q_values)
    expected /= expected.sum()
    assert probabilities == pytest.approx(expected, rel=1e-5)
    assert value == pytest.approx(expected @ q_values / 0.1, rel=1e-5)
    assert line == (expected.argmax(),)


def searched(sims, considered, reply=None, good=None):
    """On an empty 9x9 board the policy prefers low cells. Returns the move, and the visits of each first move.

    Later moves all go to the last cells, except that `reply` is the favourite answer. Only a first move on `good`
    has any value.
    """
    game, visits = Gomoku(size=9), np.zeros(81, int)

    def predict(planes, masks):
        own, other = planes[:, :2].reshape(-1, 2, 81).transpose(1, 0, 2)
        stones = (own + other).sum(1)
        black = np.where(stones[:, None] % 2, other, own)[:, :40]
        np.add.at(visits, black.argmax(1)[stones > 0], 1)
        logits = np.where(stones[:, None] == 0, -0.01 * np.arange(81), np.arange(81) - 90.0)
        if reply is not None:
            logits[stones == 1, reply] = 0
        values = 0 * stones if good is None else 0.5 * black[:, good] * (-1.0) ** stones
        return np.where(masks, logits, MASKED), values

    agent = TreeAgent(game, 0, Policy(predict, game), sims=sims, temperature=0, considered=considered)
    empty = np.zeros((9, 9))
    return agent.act(empty, np.ones(81)), {cell: count for cell, count in enumerate(visits.tolist()) if count}


def test_sequential_halving_shares_each_round_evenly_among_the_better_half():
    # 24 simulations in three rounds of 8: one each for 8 moves, two each for 4, and four each for 2.
    assert searched(24, 8) == (0, {0: 7, 1: 7, 2: 3, 3: 3, 4: 1, 5: 1, 6: 1, 7: 1})
    assert searched(24, 8, good=6) == (6, {0: 7, 1: 3, 2: 3, 3: 1, 4: 1, 5: 1, 6: 7, 7: 1})
    # Five moves halve to 3 and then 2: one each, then (20 - 5) // (3 * 2) = 2 each, and then 9 // 2 = 4 each.
    assert searched(20, 5) == (0, {0: 7, 1: 7, 2: 3, 3: 1, 4: 1})


def test_the_opponents_favourite_reply_is_considered_too():
    assert searched(4, 4, reply=30)[1] == {0: 1, 1: 1, 2: 1, 30: 1}
