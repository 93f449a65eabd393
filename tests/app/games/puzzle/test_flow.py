import numpy as np
import pytest

from desk import COMPILING_SECONDS
from griddojo.puzzle import is_solvable
from griddojo_agents import solve_puzzle
from griddojo_app.games.puzzle.flow import PuzzleFlow
from griddojo_app.games.puzzle.setup import PuzzleSetup, SavedPuzzle
from helpers import eventually


@pytest.fixture
def begin(clock):
    flows = []

    def make(size=3, seed=0, **more):
        flows.append(PuzzleFlow(SavedPuzzle(setup=PuzzleSetup(size=size, **more), seed=seed), clock))
        flows[-1].resume()
        return flows[-1]

    yield make
    for flow in flows:
        flow.close()


def polled(flow, condition):
    eventually(lambda: flow.poll() or condition(), COMPILING_SECONDS)


def test_a_seed_fixes_a_solvable_deal(begin):
    boards = [begin(seed=seed).state.board[0] for seed in (1, 1, 2)]
    assert (np.array_equal(*boards[:2]), np.array_equal(*boards[1:])) == (True, False)
    assert all(map(is_solvable, boards))


def test_a_click_in_the_blanks_row_or_column_slides_every_tile_between_and_each_is_a_move(begin):
    flow = begin(size=4)
    flow.click(None)
    for cell in np.random.default_rng(0).integers(16, size=60).tolist():
        board, blank, moves = flow.state.board.ravel().copy(), int(flow.state.position.blank[0]), len(flow.actions)
        down, right = abs(cell // 4 - blank // 4), abs(cell % 4 - blank % 4)
        slid = 0 if down and right else down + right
        line = np.linspace(blank, cell, slid + 1).astype(int)
        board[line] = np.roll(board[line], -1)
        flow.click(cell)
        assert (flow.state.board.ravel().tolist(), len(flow.actions)) == (board.tolist(), moves + slid)


def test_a_short_scramble_is_that_near_the_goal_and_gives_no_score(begin):
    flow = begin(size=4, scramble=10)
    for move in (moves := solve_puzzle(flow.state.board[0]).moves):
        flow.move(move)
    assert (0 < len(moves) <= 10, flow.is_over, flow.score()) == (True, True, None)


def test_nothing_moves_and_no_time_passes_in_a_pause(begin, clock):
    flow = begin()
    flow.pause()
    clock.seconds += 50
    for move in range(4):
        flow.move(move)
    assert (flow.actions, flow.clock.seconds) == ([], 0)


def test_undo_goes_back_to_the_start_with_the_counter(begin):
    flow = begin()
    deal = flow.state.board
    for move in (0, 2, 1, 3, 0, 2):
        flow.move(move)
    for left in reversed(range(len(flow.actions))):
        flow.undo()
        assert len(flow.actions) == left
    flow.undo()
    assert np.array_equal(flow.state.board, deal)


def test_a_win_locks_the_board_and_knows_the_optimum(begin, clock):
    flow = begin()
    moves = solve_puzzle(flow.state.board[0]).moves
    for move in (moves[0], moves[0] ^ 1, *moves):
        clock.seconds += 1
        flow.move(move)
    clock.seconds += 9
    flow.undo(), flow.rewind(), flow.move(0), flow.move(2)
    polled(flow, lambda: flow.optimal)
    assert (flow.is_over, len(flow.actions), flow.optimal) == (True, len(moves) + 2, len(moves))
    assert flow.score() == ("puzzle/3x3", 0, len(moves) + 2, len(moves) + 2, 0, str(len(moves)))


def test_following_hints_after_a_detour_is_optimal_from_there(begin):
    flow = begin(seed=3)
    for move in (0, 2, 1, 3):
        flow.move(move)
    made, left = len(flow.actions), len(solve_puzzle(flow.state.board[0]).moves)
    while not flow.is_over:
        flow.hint()
        polled(flow, lambda: flow.hinted is not None)
        flow.click(flow.hinted)
    assert (len(flow.actions), flow.score().helps) == (made + left, left)


@pytest.mark.parametrize("size", [3, 4, 5])
def test_auto_solve_takes_a_move_at_a_time_and_is_never_ranked(begin, clock, size):
    flow = begin(size)
    flow.toggle_solving()
    polled(flow, lambda: flow.actions)
    flow.poll(), flow.move(0), flow.move(1)
    assert len(flow.actions) == 1
    flow.toggle_solving(), flow.rewind()
    assert not flow.saved().is_ranked
    flow.toggle_solving()
    for _ in range(400):
        clock.seconds += 0.25
        flow.poll()
    assert (flow.is_over, flow.score()) == (True, None)
    assert flow.optimal == (len(flow.actions) if size < 5 else None)
