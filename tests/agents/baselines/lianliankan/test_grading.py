import functools

import numpy as np
import pytest

import oracles
from griddojo.core.planning import legal_mask, next_state
from griddojo_agents import Replay, grade, review
from helpers import make, pick, tiles

TRAP = "1 1 2 / 1 2 1"  # the pair in the left column leaves two that cross


def random_game(env, seed):
    env.reset(seed=seed)
    start = state = env.get_state()
    rng, actions = np.random.default_rng(seed), []
    while not state.terminated[0]:
        actions.append(int(pick(rng, legal_mask(state)[0])))
        state = next_state(state, actions[-1:]).state
    return Replay.of(start, actions)


def start(sketch, **options):
    board = tiles(sketch)
    env = make("Lianliankan", rows=len(board), cols=board.shape[1], kinds=board.size // 2, **options)
    env.reset(options={"board": board})
    return env.get_state()


@pytest.mark.parametrize("games", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("gravity", "border"), [("none", False), ("down", False), ("split-horizontal", True)])
def test_pairs_agree_with_exhaustive_search(gravity, border, games):
    env = make("Lianliankan", rows=4, cols=4, kinds=4, shuffles=0, gravity=gravity, border=border)
    losses = estimates = 0

    @functools.cache
    def can_clear(cells):
        return oracles.can_clear(np.frombuffer(cells, np.int8).reshape(4, 4), border, gravity)

    for seed in range(games):
        replay = random_game(env, seed)
        states = list(replay.states())
        for move in review(replay):
            hurried = grade(states[move.index + 1], [move.action], nodes=2)
            board = states[move.index].board[0]
            before = can_clear(board.tobytes())
            best = {
                p
                for p in oracles.links(board, border)
                if can_clear(oracles.without(board, p, gravity).tobytes()) == before
            }
            loss = tuple(sorted(move.actions)) not in best
            verdict = "blunder" if loss else "best" if before else "lost"
            assert (move.loss, move.exact, move.verdict) == (loss, True, verdict)
            assert ("Even before this pair" in move.reason) != before
            assert {tuple(sorted(pair)) for pair in move.best_moves} == best
            assert (move.action in move.best) != loss
            assert hurried.loss[0] == loss or not hurried.exact[0]
            losses, estimates = losses + loss, estimates + (not hurried.exact[0])
    assert estimates > 0
    assert losses > 0 or border or games < 40


def test_the_second_click_bears_the_loss():
    state = start(TRAP, shuffles=0)
    first = grade(state, [0])
    assert (first.loss[0], first.exact[0], first.verdict[0]) == (0, True, "")
    assert np.flatnonzero(first.best[0]).tolist() == [0, 1]

    second = grade(next_state(state, [0]).state[[0, 0]], [3, 1])
    assert second.loss.tolist() == [1, 0]
    assert second.exact.all()


def test_a_loss_is_not_proved_while_a_reshuffle_may_repair_it():
    grades = grade(next_state(start(TRAP, shuffles=1), [0]).state, [3])
    assert (grades.loss[0], grades.exact[0], grades.verdict[0]) == (1, False, "mistake")


def test_a_reshuffle_loses_nothing_and_is_no_move_of_a_review():
    state = start(TRAP, shuffles=1)
    needless = grade(state, [6])
    assert (needless.loss[0], needless.exact[0], needless.verdict[0]) == (0, False, "inaccuracy")
    replay = Replay.of(state, [0, 3, 6])
    needed = grade(list(replay.states())[2], [6])
    assert (needed.loss[0], needed.exact[0], needed.verdict[0]) == (0, True, "best")
    assert [(move.move, move.index, move.actions) for move in review(replay)] == [(1, 0, (0, 3))]


def test_clicks_that_miss_are_no_moves():
    moves = review(Replay.of(start(TRAP, shuffles=0, mask="tiles"), [0, 2, 0, 0, 0, 1]))
    assert [(move.move, move.index, move.action) for move in moves] == [(1, 4, 1)]


def test_an_analyst_that_clears_the_board_is_a_proof():
    env = make("LianliankanSmall")
    env.reset(seed=0)
    state = next_state(env.get_state(), [env.action_masks().argmax()]).state
    action = grade(state, legal_mask(state).argmax(axis=1)).best.argmax(axis=1)
    assert not grade(state, action, nodes=1).exact[0]
    assert grade(state, action, nodes=1, analyst="solver").exact[0]


@pytest.mark.parametrize(
    ("shuffles", "actions", "said"),
    [
        (0, [0, 3], "This pair leaves no link, while another would have let the board be cleared."),
        (1, [0, 3], "Only a reshuffle can save it."),
        (0, [0, 1], "The board can still be cleared."),
    ],
)
def test_a_pair_has_its_reason(shuffles, actions, said):
    (move,) = review(Replay.of(start(TRAP, shuffles=shuffles), actions))
    assert move.reason.endswith(said)
