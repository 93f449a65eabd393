import numpy as np
import pytest

import oracles
from griddojo import InputError
from griddojo.core.planning import from_observation, legal_mask, next_state
from griddojo.puzzle import Puzzle
from griddojo_agents import Replay, grade, review, solve_puzzle
from griddojo_agents.agent.grader import Grades, Wanted
from griddojo_agents.baselines.puzzle import grading
from helpers import make, make_vec, pick


def every_move(rows, cols, stride):
    """Boards with each of their legal moves, and the losses by breadth-first search."""
    distances = oracles.puzzle_distances(rows, cols)
    cases = [
        (board, move, distances[after] + 1 - distances[board], distances[board])
        for board in list(distances)[1::stride]
        for move in range(4)
        if (after := oracles.slide(board, move, rows, cols))
    ]
    boards, *rest = map(np.array, zip(*cases, strict=True))
    return from_observation(boards.reshape(-1, rows, cols), Puzzle(rows=rows, cols=cols, observation="board")), *rest


def assert_agree(grades, moves, losses, distances):
    assert grades.exact.all()
    assert (grades.loss == losses).all()
    assert (grades.before == distances).all()
    assert (grades.after == distances + losses - 1).all()
    assert (grades.best[np.arange(len(moves)), moves] == (losses == 0)).all()
    assert (grades.verdict == np.where(losses, "blunder", "best")).all()


@pytest.mark.parametrize("size", [(2, 2), (3, 2), (2, 4), pytest.param((3, 3), marks=pytest.mark.slow)])
def test_every_move_of_a_small_puzzle_agrees_with_breadth_first_search(size):
    state, moves, *truth = every_move(*size, 1)
    assert_agree(grade(state, moves), moves, *truth)


@pytest.mark.parametrize("nodes", [None, 30])
def test_the_search_for_large_boards_agrees_too_wherever_it_claims_a_proof(nodes):
    state, moves, losses, distances = every_move(2, 4, 200)
    grades = Grades.blank(len(moves), 4)
    grading.SearchGrader(state.game, nodes, None).grade(
        state, moves, np.arange(len(moves)), Wanted.BEST_ACTIONS, grades
    )
    proved = grades.exact
    assert proved.all() if nodes is None else 0.1 < proved.mean() < 0.9
    assert_agree(Grades(*(array[proved] for array in grades)), moves[proved], losses[proved], distances[proved])
    assert set(grades.loss) == {0, 2}


def test_the_losses_of_a_15_puzzle_game_add_up_to_its_detour():
    env, rng = make("Puzzle15", scramble=30), np.random.default_rng(0)
    env.reset(seed=1)
    start, actions = env.get_state(), []
    for _ in range(12):
        actions.append(int(pick(rng, env.action_masks())))
        env.step(actions[-1])
    actions += solve_puzzle(env.get_state().board[0]).moves
    moves = review(Replay.of(start, actions))
    assert all(move.exact and (move.action in move.best) == (move.loss == 0) for move in moves)
    assert 0 < sum(move.loss for move in moves) == len(actions) - len(solve_puzzle(start.board[0]).moves)


def test_a_board_beyond_the_limit_is_estimated_and_the_others_are_proved():
    env = make_vec("Puzzle15", 1).unwrapped
    env.reset(seed=0)
    hard, easy = env.get_state(), make("Puzzle15", scramble=4)
    easy.reset(seed=0)
    state = hard.concatenate([hard, easy.get_state(), hard])
    grades = grade(state, legal_mask(state).argmax(axis=1), nodes=100)
    assert grades.exact.tolist() == [False, True, False]
    assert grades.best.any(axis=1).all()

    advised = grade(hard, legal_mask(hard).argmax(axis=1), nodes=100, analyst="idastar")
    after = next_state(hard, advised.best.argmax(axis=1)).state
    assert not advised.exact[0]
    assert len(solve_puzzle(after.board[0]).moves) < len(solve_puzzle(hard.board[0]).moves)


@pytest.mark.parametrize("side", [3, 4])
def test_an_unsolvable_board_is_refused(side):
    board = np.array([2, 1, *range(3, side * side), 0]).reshape(1, side, side)
    with pytest.raises(InputError, match="solv"):
        grade(from_observation(board, Puzzle(rows=side, cols=side, observation="board")), [0])


def test_a_reason_names_the_tiles():
    env = make("Puzzle8")
    env.reset(options={"board": [[1, 2, 3], [4, 5, 6], [7, 0, 8]]})
    assert [move.reason for move in review(Replay.of(env.get_state(), [0, 1, 3]))] == [
        "Sliding 5 takes it out of its place, and costs two moves. A shortest way slides 8.",
        "Sliding 5 keeps to a shortest way to the goal.",
        "Sliding 8 solves the puzzle.",
    ]
