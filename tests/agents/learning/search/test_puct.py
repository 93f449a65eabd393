"""PUCT on graphs that are small enough to work out on paper, and on positions whose result the rules decide."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from griddojo import InputError
from griddojo.gomoku import format_moves
from griddojo_agents import make_agent, policy_agent
from griddojo_agents.learning.search import puct
from griddojo_agents.learning.search import puct_graph as graph
from helpers import make

CONSTANTS = graph.Constants(exploration=1, untried_loss=0.5, virtual_loss=1, softening=1, sharpness=2)
PRIORS = np.log([[0.64, 0.27, 0.09]]).astype(np.float32)


class Paper:
    """One root worth 0.2, in a game of three actions whose discount is 0.5."""

    def __init__(self, sims=100, constants=CONSTANTS):
        self.graph, self.size, self.sims = graph.allocate(1, sims, 3, 1, 0.5, constants), 1, sims
        graph.expand(self.graph, np.array([0]), PRIORS, np.float32([0.2]))
        self.nodes, self.edges = self.graph.nodes, self.graph.edges

    def simulate(self, value=0, observation=None, reward=0, ends=False):
        """One simulation. Returns its actions, and whether the network was asked."""
        first, (count, self.size) = self.size, graph.descend(self.graph, 1, self.sims, self.size)
        assert count == 1
        is_new = np.zeros(1, bool)
        if self.size > first:
            seen = np.int8([[observation or first]])
            graph.link(self.graph, first, seen, np.float64([reward]), np.array([ends]), is_new)
        if is_new[0]:
            graph.expand(self.graph, np.array([first]), PRIORS, np.float32([value]))
        graph.back_up(self.graph, count)
        path = self.graph.paths[0]
        return self.edges["action"][path[1 : 1 + path[0]]].tolist(), is_new[0]


@pytest.mark.parametrize(("value", "actions"), [(0.9, [0, 0]), (1, [1])])
def test_the_action_with_the_highest_upper_bound_is_chosen(value, actions):
    # With q = -value / 2, the first action's bound is q + √2 * 0.64 / 2, which is 0.003 or -0.047.
    # The second's is (0.2 + q) / 2 - 0.33 * √0.64 + √2 * 0.27, which is -0.007 or -0.032.
    paper = Paper(constants=CONSTANTS._replace(untried_loss=0.33))
    assert paper.simulate(value) == ([0], True)
    assert paper.simulate()[0] == actions


def test_a_node_weighs_its_moves_by_a_power_of_their_visits():
    paper = Paper(constants=CONSTANTS._replace(untried_loss=0))
    assert [paper.simulate(value)[0] for value in (0.8, -0.8, 0.4)] == [[0], [1], [1, 0]]
    reply = (-0.8 - 0.5 * 0.4) / 2
    assert paper.nodes["value"][[0, 2]] == pytest.approx([(0.2 - 0.5 * 0.8 - 4 * 0.5 * reply) / 6, reply])
    assert paper.nodes["visits"][:3].tolist() == [4, 1, 2]
    assert not paper.nodes["pending"].any()


def test_lines_that_meet_at_one_depth_share_a_node():
    paper = Paper(constants=CONSTANTS._replace(untried_loss=0))
    assert [paper.simulate(0.8, observation=7) for _ in range(2)] == [([0], True), ([1], False)]
    assert paper.edges["child"][1:3].tolist() == [1, 1]
    assert paper.simulate(observation=7) == ([0, 0], True)


def test_a_refuted_move_takes_the_networks_estimate_with_it():
    paper = Paper()
    paper.simulate(-1)
    assert paper.simulate(reward=1, ends=True)[0] == [0, 0]
    assert (paper.nodes["is_proved"][:2].tolist(), paper.nodes["value"][:2].tolist()) == ([False, True], [-0.5, 1])
    assert paper.simulate(0.6)[0] == [1]
    assert paper.nodes["value"][0] == pytest.approx(-0.3)
    graph.rate_moves(paper.graph, np.array([0]), weights := np.zeros((1, 3)))
    assert weights.tolist() == [[0, 1, 0]]


def test_a_node_is_proved_when_all_its_moves_are():
    paper = Paper()
    for reward in (-1, -1, 0):
        assert not paper.nodes["is_proved"][0]
        paper.simulate(reward=reward, ends=True)
    assert (paper.nodes["is_proved"][0], paper.nodes["value"][0]) == (True, 0)
    assert graph.descend(paper.graph, 1, 100, paper.size) == (0, 4)


def test_a_search_ends_when_its_leading_move_cannot_be_overtaken():
    paper = Paper(sims=5, constants=CONSTANTS._replace(untried_loss=9))
    assert [paper.simulate()[0] for _ in range(3)] == [[0], [0, 0], [0, 0, 0]]
    assert graph.descend(paper.graph, 1, 5, paper.size)[0] == 0


def knows_nothing(observations, masks):
    return np.zeros(masks.shape), np.zeros(len(masks))


def position(moves, sims=3000, predict=knows_nothing, **options):
    env = make("Gomoku", opponent=None, **{"size": 6} | options)
    observation, info = env.reset(options={"moves": moves})
    return policy_agent(predict, env, sims=sims, search="puct"), observation, info["action_mask"]


@pytest.mark.parametrize("observation", ["planes", "board", "box", "pixels"])
def test_the_rules_alone_block_a_four(observation):
    agent, seen, mask = position("a1f6b1f4c1d5d1", observation=observation, sims=1500)
    assert format_moves([agent.act(seen, mask)], 6) == "e1"


def test_the_rules_alone_prove_an_open_four():
    agent, seen, mask = position("b1a6c1f4d1d6", sims=30_000)
    probabilities, value, line = agent.analyse(seen, mask)
    assert (format_moves(line[:1], 6), len(line), probabilities.max()) == ("e1", 3, 1)
    assert value == pytest.approx(0.98**2)


def test_a_move_that_the_mask_withholds_is_not_played():
    agent, seen, mask = position("a1f6b1f4c1d5d1a4", sims=100)
    assert agent.act(seen, mask) == 4
    mask[4] = 0
    assert mask[agent.act(seen, mask)]
    assert agent.act(seen, np.arange(36) == 0) == 0  # which the rules do not allow, so the policy decides


def test_a_boards_advice_does_not_depend_on_its_batch():
    weights = np.random.default_rng(0).integers(-9, 9, size=(144, 37))

    def predict(observations, masks):
        numbers = np.sin(observations.reshape(len(masks), -1) @ weights)
        return 3 * numbers[:, 1:], numbers[:, 0]

    (agent, *first), (_, *second) = (position(moves, 400, predict) for moves in ("c3d4", "a1b2c4"))
    together = agent.advise(*map(np.array, zip(first, second, first, strict=True)), [0, 0, 0])
    for row, (seen, mask) in enumerate([first, second, first]):
        for joint, alone in zip(together, agent.advise(seen[None], mask[None], [0]), strict=True):
            assert np.array_equal(joint[row], alone[0])
    assert np.count_nonzero(together.probabilities[0]) > 2


def test_an_interrupted_search_answers_with_what_it_has():
    def predict(observations, masks):
        batches.append(len(masks))
        if len(batches) == 9:
            agent.interrupt()
        return knows_nothing(observations, masks)

    batches = []
    agent, seen, mask = position("c3", predict=predict)
    assert mask[agent.act(seen, mask)]
    assert len(batches) == 9


def test_it_is_refused_without_an_opponent():
    with pytest.raises(InputError, match="games of two sides"):
        policy_agent(knows_nothing, make("Puzzle8"), sims=8, search="puct")
    with pytest.raises(InputError, match="Did you mean 'puct'"):
        policy_agent(knows_nothing, make("Gomoku9"), sims=8, search="uct")


def test_with_ms_each_board_of_a_batch_is_searched_until_just_before_its_time_is_up(monkeypatch):
    env = make("Gomoku15", opponent=None)
    agent, (observation, info) = make_agent("pretrained:gomoku15-v2,ms=100", env), env.reset(options={"moves": "h8"})
    ticks = itertools.count()
    monkeypatch.setattr(puct, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 1000))
    agent.act_batch(np.stack([observation] * 3), np.stack([info["action_mask"]] * 3))
    assert 280 < next(ticks) <= 300


def test_without_time_a_network_still_moves():
    env = make("Gomoku15", opponent=None)
    observation, info = env.reset(options={"moves": "h8"})
    assert info["action_mask"][make_agent("pretrained:gomoku15-v2,ms=0", env).act(observation, info["action_mask"])]


@pytest.mark.parametrize(
    ("env", "name"),
    [("Puzzle15", "puzzle15,ms=5"), ("Gomoku9", "gomoku9,ms=5,search=gumbel"), ("Gomoku9", "gomoku9,ms=-1")],
)
def test_a_time_that_cannot_be_kept_is_refused(env, name):
    with pytest.raises(InputError, match="ms"):
        make_agent(f"pretrained:{name}", make(env))
