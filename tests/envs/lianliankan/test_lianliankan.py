import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracles
from griddojo import InputError
from griddojo.core.jit import kernel
from griddojo.lianliankan import find_links, find_path, from_observation, legal_mask, next_state, rules
from griddojo.lianliankan.flooding import FLOOD_KINDS
from griddojo.lianliankan.gravity import GRAVITIES
from griddojo.lianliankan.links import _prepare
from helpers import make, make_vec, pick, tiles


def start(sketch, **options):
    board = tiles(sketch)
    options = {"kinds": int(board.max()), "observation": "board", **options}
    env = make("Lianliankan", rows=len(board), cols=board.shape[1], **options)
    env.reset(seed=0, options={"board": board})
    return env


def offered(env):
    return np.flatnonzero(env.action_masks()).tolist()


@st.composite
def boards(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.integers(1, 9, 2)
    return (rng.integers(1, rng.integers(2, 7), shape) * (rng.random(shape) < rng.random())).astype(np.int8)


@given(boards(), st.booleans())
@settings(max_examples=300)
def test_links_and_paths_agree_with_the_oracle(board, border):
    found = find_links(board, border)
    assert found == oracles.links(board, border)
    for first, second in found:
        path = find_path(board, first, second, border)
        assert (path[0], path[-1]) == (divmod(first, board.shape[1]), divmod(second, board.shape[1]))
        legs = np.diff(path, axis=0)
        assert (np.count_nonzero(legs, axis=1) == 1).all()
        assert (len(path) - 2, np.abs(legs).sum()) == oracles.link_cost(board, path[0], path[-1], border)
        walked = np.cumsum([path[0], *(np.sign(leg) for leg in legs for _ in range(np.abs(leg).sum()))], axis=0)
        assert not np.pad(board, 1)[tuple(walked[1:-1].T + 1)].any()


def test_links_agree_with_kshisen(reference):
    for case in reference.cases("lianliankan/links.jsonl"):
        assert [list(link) for link in find_links(case["board"], border=True)] == case["links"]


@pytest.fixture(scope="module")
def linkable():
    """The cells that `mark_linkable` marks."""
    mark = kernel(rules.mark_linkable)

    def cells(board, border):
        board, lines = _prepare(board, border)
        marks = np.full(board.size, 9, np.int8)
        assert mark(board, lines, marks) == marks.sum()
        return set(np.flatnonzero(marks))

    return cells


def test_the_sweep_over_all_tiles_agrees_with_kshisen(reference, linkable):
    for case in reference.cases("lianliankan/links.jsonl"):
        assert linkable(case["board"], True) == set(itertools.chain(*case["links"]))


@pytest.mark.parametrize("border", [False, True])
@pytest.mark.parametrize("highest", [FLOOD_KINDS, FLOOD_KINDS + 1])
def test_linkable_tiles_agree_with_the_links_on_both_sides_of_the_limits_of_flooding(linkable, border, highest):
    rng = np.random.default_rng(0)
    for shape, share in itertools.product(itertools.product((1, 2, 7, 14, 15, 16, 17), repeat=2), (0.1, 0.5, 0.9)):
        board = rng.integers(1, highest + 1, shape) * (rng.random(shape) < share)
        assert linkable(board, border) == set(itertools.chain(*find_links(board, border))), board


@pytest.mark.parametrize("gravity", GRAVITIES)
@pytest.mark.parametrize(
    ("rows", "cols", "kinds", "border"),
    [(5, 6, 5, True), (6, 5, 5, False), (1, 8, 2, True), (8, 1, 2, False)],
)
def test_whole_games_agree_with_the_oracle(gravity, rows, cols, kinds, border):
    env = make(
        "Lianliankan",
        rows=rows,
        cols=cols,
        kinds=kinds,
        border=border,
        gravity=gravity,
        shuffles=0,
        observation="board",
    )
    rng = np.random.default_rng(0)
    for seed in range(5):
        board, _ = env.reset(seed=seed)
        terminated = False
        while links := oracles.links(board, border):
            assert not terminated
            assert offered(env) == sorted(set(itertools.chain(*links)))
            first, second = rng.permutation(links[rng.integers(len(links))])
            assert env.step(first)[0].flat[first] == -board.flat[first]
            assert offered(env) == sorted(a + b - first for a, b in links if first in (a, b))
            expected = oracles.without(board, (first, second), gravity)
            board, _, terminated, _, info = env.step(second)
            assert np.array_equal(board, expected)
        assert terminated
        assert info["is_success"] == (not board.any())


def test_the_largest_board_links_around_its_ring():
    board = np.zeros((32, 32), np.int8)
    board[:, 1:-1] = 1
    board[31, 0] = board[31, 31] = 100
    assert find_path(board, 992, 1023, border=True) == [(31, 0), (32, 0), (32, 31), (31, 31)]
    assert find_path(board, 992, 1023, border=False) is None
    assert find_path(board.T, 31, 1023, border=True) == [(0, 31), (0, 32), (31, 32), (31, 31)]


@pytest.mark.parametrize("border", [False, True])
def test_crossed_pairs_are_stuck(border):
    assert find_links(tiles("1 2 / 2 1"), border) == []
    env = start("1 2 3 / 2 1 3", border=border, shuffles=0)
    env.step(2)
    _, _, terminated, _, info = env.step(5)
    assert (terminated, info["is_success"]) == (True, False)


def test_a_stuck_board_offers_only_the_reshuffle_and_that_always_leaves_a_link():
    env = start("1 2 3 / 2 1 3", shuffles=1)
    env.step(2)
    assert not env.step(5)[2]
    assert offered(env) == [6]
    stuck = env.get_state()
    for seed in range(300):
        env.set_state(stuck, seed=seed)
        board = env.step(6)[0]
        assert sorted(board[:, :2].flat) == [1, 1, 2, 2]
        assert oracles.links(board, False)
        assert 6 not in offered(env)


def test_deals_have_a_link_even_where_chance_rarely_gives_one():
    boards, _ = make_vec("Lianliankan", 200, rows=10, cols=20, kinds=100, observation="board").reset(seed=0)
    for board in boards:
        assert find_links(board)
        assert (np.bincount(board.ravel())[1:] == 2).all()


@pytest.mark.parametrize("mask", ["links", "tiles"])
def test_a_tile_does_not_match_itself_and_three_clicks_remove_two(mask):
    env = start("1 1 1 1", mask=mask)
    env.step(0)
    board, _, _, _, info = env.step(0)
    assert np.abs(board).tolist() == [[1, 1, 1, 1]]
    assert info["illegal_action"] == (mask == "links")
    env = start("1 1 1 1", mask=mask)
    assert [env.step(cell)[0] for cell in (0, 1, 2)][-1].tolist() == [[0, 0, -1, 1]]
    assert env.step(1)[4]["illegal_action"]  # a click on a tile that has just gone
    assert env.step(3)[4]["is_success"]


def test_with_all_tiles_offered_a_miss_is_legal_and_clears_the_selection():
    env = start("1 2 1 / 3 2 3", mask="tiles")
    assert offered(env) == list(range(7))
    env.step(0)
    assert offered(env) == list(range(6))
    board, reward, _, _, info = env.step(2)
    assert (board.tolist(), reward, info["illegal_action"]) == ([[1, 2, 1], [3, 2, 3]], 0, False)


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_solvable_deals_can_be_cleared(gravity):
    options = {"rows": 3, "cols": 4, "kinds": 6, "gravity": gravity, "observation": "board"}
    dealt, _ = make_vec("Lianliankan", 40, solvable=True, **options).reset(seed=0)
    assert all(oracles.can_clear(board, False, gravity) for board in dealt)
    plain, _ = make_vec("Lianliankan", 40, solvable=False, **options).reset(seed=0)
    assert not all(oracles.can_clear(board, False, gravity) for board in plain)


@pytest.mark.parametrize("gravity", ["none", "down", "gather-horizontal"])
def test_deals_that_have_to_be_mended_can_be_cleared(gravity):
    # With one pair of each kind and no ring, hardly any random deal of this size can be cleared.
    env = make_vec("Lianliankan", 6, rows=6, cols=8, kinds=24, gravity=gravity, solvable=True, observation="board")
    for board in env.reset(seed=0)[0]:
        assert (np.bincount(board.ravel())[1:] == 2).all()
        assert oracles.can_clear(board, False, gravity)


@pytest.mark.parametrize(("reward", "total"), [("pairs", 2), ("sparse", 1), ("shaped", 2 - 4 / 8)])
def test_returns_of_a_cleared_board(reward, total):
    env = start("1 1 / 2 2", reward=reward)
    assert sum(env.step(cell)[1] for cell in range(4)) == pytest.approx(total)


def test_planes():
    env = start("1 1 / 2 2", shuffles=2, observation="planes")
    planes = env.step(2)[0].reshape(6, 4).tolist()
    assert planes == [[1, 1, 1, 1], [0, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0], [1, 1, 1, 1]]


def test_planes_tell_the_reshuffles_left():
    env = make("Lianliankan")
    env.reset(seed=0)
    for left in (2, 1, 0):
        state = from_observation(env.step(160)[0][None], env)
        assert state.position.shuffles[0] == left
    assert not legal_mask(state)[0, 160]


def test_a_reshuffle_in_planning_is_repeatable():
    env = make("Lianliankan")
    env.reset(seed=0)
    planned = next_state(env.get_state(), [160]).state
    env.step(160)
    assert np.array_equal(planned.board, env.get_state().board)


def test_a_size_that_cannot_be_dealt_names_the_nearest():
    with pytest.raises(InputError, match=r"160 cells.*kinds=10; or kinds=16; or rows=16, cols=9"):
        make("Lianliankan", kinds=12)


@pytest.mark.parametrize(
    ("sketch", "options", "cause"),
    [
        ("1 2 / 2 1", {}, "stuck"),
        (". . / . .", {"kinds": 1}, "cleared"),
        ("1 1 / 1 2", {}, "3 of kind 1"),
        ("1 1 / . .", {"gravity": "down"}, "fall"),
        ("3 3 / 1 1", {"kinds": 2}, "from 0 to 2"),
    ],
)
def test_bad_starts_are_refused(sketch, options, cause):
    with pytest.raises(InputError, match=cause):
        start(sketch, **options)


def test_fewer_kinds_as_a_curriculum():
    env = make("LianliankanSmall")
    env.set_difficulty(kinds=4)
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    assert observation[2:].sum(axis=(1, 2)).tolist() == [16] * 4 + [0] * 12
    with pytest.raises(InputError, match="from 1 to 16"):
        env.set_difficulty(kinds=32)
    assert env.step(pick(np.random.default_rng(0), env.action_masks()))[4]["illegal_action"] is False
