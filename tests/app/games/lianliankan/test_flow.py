import itertools

import numpy as np
import pytest

import oracles
from griddojo.core.planning import from_observation
from griddojo.lianliankan import Lianliankan, find_links
from griddojo.lianliankan.gravity import GRAVITIES
from griddojo_agents import solve_lianliankan
from griddojo_app.games.flow import BrokenGameError
from griddojo_app.games.lianliankan.detours import detour_between
from griddojo_app.games.lianliankan.flow import LianliankanFlow, SavedLianliankan
from griddojo_app.games.lianliankan.setup import LEVELS, LianliankanSetup, highest_open_level
from helpers import tiles


def begin(clock, mode="basic", level=1, seed=0):
    flow = LianliankanFlow(SavedLianliankan(setup=LianliankanSetup(mode=mode, level=level), seed=seed), clock)
    flow.resume()
    return flow


def on_board(clock, sketch, shuffles=3):
    flow, board = begin(clock), tiles(sketch)
    flow.game = Lianliankan(rows=len(board), cols=board.shape[1], kinds=board.max(), shuffles=shuffles)
    flow.states = [from_observation(board[None], flow.game)]
    return flow


def links(flow):
    return find_links(flow.state.board[0], flow.game.border)


def click(flow, *cells):
    for cell in cells:
        flow.click(cell)


def test_basic_is_lost_and_locked_when_its_five_minutes_are_up(clock):
    flow = begin(clock)
    assert (flow.game.shape, flow.seconds_left) == ((10, 16), 300)
    clock.seconds += 299
    click(flow, *links(flow)[0])
    clock.seconds += 1
    click(flow, *links(flow)[0])  # before any poll has seen the time
    flow.hint(), flow.reshuffle(), flow.resume()
    assert (flow.is_over, flow.pairs_left, flow.hinted, flow.shuffles_left) == (True, 79, (), 3)
    assert (flow.cues[-1], flow.score().seconds) == ("lose", 300)


def test_casual_has_no_clock(clock):
    flow = begin(clock, "casual")
    clock.seconds += 10**6
    flow.reshuffle()
    assert (flow.is_live, flow.clock.seconds) == (True, 10**6)


def test_pausing_again_and_again_gains_and_loses_no_time(clock):
    flow = begin(clock)
    for _ in range(500):
        clock.seconds += 0.25
        flow.pause(), flow.pause()
        clock.seconds += 7
        click(flow, *links(flow)[0]) if flow.seconds_left == 200 else None
        flow.resume(), flow.resume()
    assert (flow.seconds_left, flow.pairs_left) == (175, 80)


def test_a_tile_does_not_match_itself(clock):
    flow = on_board(clock, "1 1 2 2")
    click(flow, 0, 0)
    assert (flow.pairs_left, flow.selected) == (2, None)


def test_three_quick_clicks_remove_two_tiles(clock):
    flow = on_board(clock, "1 1 / 1 1")
    click(flow, 0, 1, 2)
    assert (flow.pairs_left, flow.selected) == (1, 2)


def test_a_click_on_a_vanished_tile_or_off_the_board_leaves_selection_working(clock):
    flow = on_board(clock, "1 1 2 2")
    click(flow, 0, 1, 1, 2, 0, None, 3)
    assert flow.is_cleared


def test_a_second_tile_that_does_not_link_becomes_the_selected_one(clock):
    flow = on_board(clock, "1 2 2 1")
    click(flow, 0, 3)
    assert (flow.pairs_left, flow.selected, flow.cues[-1]) == (2, 3, "blocked")


def test_a_stuck_board_is_announced_and_without_a_reshuffle_lost(clock):
    for shuffles, cue in ((1, "stuck"), (0, "lose")):
        flow = on_board(clock, "1 2 3 / 2 1 3", shuffles)
        click(flow, 2, 5)
        assert (flow.is_stuck, flow.cues[-1], flow.can_hint, flow.is_over) == (True, cue, False, not shuffles)
        flow.reshuffle()
        assert flow.is_stuck == (not shuffles)


def test_reshuffles_are_limited_and_cost_time(clock):
    flow = begin(clock)
    for _ in range(5):
        flow.reshuffle()
    assert (flow.shuffles_left, flow.seconds_left, flow.pairs_left) == (0, 270, 80)


def test_hints_are_limited_and_link_after_the_tiles_have_fallen(clock):
    for seed in range(10):
        flow, hints = begin(clock, "levels", 3, seed), []
        for _ in range(5):
            flow.hint(), flow.hint()  # asking again for the one that shows is free
            hints.append(flow.hinted in links(flow))
            click(flow, *links(flow)[-1])
            assert not flow.hinted
            if flow.is_stuck:
                flow.reshuffle()
        assert hints == [True, True, True, False, False]


def test_quick_pairs_build_a_combo_which_a_pause_keeps(clock):
    flow, gains = begin(clock), []
    for delay in (0, 1, 1, 1, 3.9, 1, 4.1, 1):
        clock.seconds += delay
        flow.pause()
        clock.seconds += 60
        flow.resume()
        click(flow, *links(flow)[0])
        gains.append(flow.removal.points)
    assert (gains, flow.points) == ([10, 20, 30, 40, 50, 50, 10, 20], 230)


def test_the_levels_grow_and_go_through_every_gravity():
    assert len(LEVELS) >= 10
    assert {stage.gravity for stage in LEVELS} == set(GRAVITIES)
    assert all(a.rows * a.cols < b.rows * b.cols and a.kinds < b.kinds for a, b in itertools.pairwise(LEVELS))
    assert [highest_open_level(stars) for stars in ({}, {1: 1, 2: 3}, {12: 1})] == [1, 3, 12]


@pytest.mark.parametrize("level", range(1, len(LEVELS) + 1))
def test_each_level_can_be_cleared_for_three_stars(clock, level):
    flow = begin(clock, "levels", level)
    solution = solve_lianliankan(flow.state.board[0], border=True, gravity=flow.stage.gravity)
    click(flow, *np.ravel(solution.moves).tolist())
    assert (flow.is_cleared, flow.stars, flow.cues[-1]) == (True, 3, "win")
    assert flow.bonus == 5 * flow.stage.seconds + 50 * (flow.stage.hints + 3)


def test_a_saved_game_goes_on_where_it_was(clock):
    flow = begin(clock, "levels", 5)
    click(flow, *links(flow)[0])
    flow.reshuffle(), flow.hint()
    clock.seconds += 20
    again = LianliankanFlow(flow.saved(), clock)
    assert np.array_equal(again.state.board, flow.state.board)
    assert (again.is_paused, again.seconds_left, again.points, again.hints_left) == (True, 120, 10, 2)
    for actions in (flow.actions[:1], [0, 0], [10**30], [-1]):
        with pytest.raises(BrokenGameError):
            LianliankanFlow(flow.saved().model_copy(update={"actions": actions}), clock)


def test_undo_takes_back_pairs_points_and_reshuffles_in_a_casual_game_only(clock):
    flow, timed = begin(clock, "casual"), begin(clock)
    click(flow, *links(flow)[0])
    board, points = flow.state.board, flow.points
    click(flow, *links(flow)[0])
    flow.reshuffle(), flow.undo(), flow.undo()
    assert (np.array_equal(flow.state.board, board), flow.points, flow.shuffles_left) == (True, points, 5)
    click(timed, *links(timed)[0])
    timed.undo()
    assert timed.pairs_left == 79


def test_paths_round_the_edge_are_a_choice_with_its_own_leaderboard(clock):
    inside = begin(clock)
    round_it = LianliankanFlow(SavedLianliankan(setup=LianliankanSetup(border=True), seed=0), clock)
    assert (inside.game.border, round_it.game.border, inside.board == round_it.board) == (False, True, False)


@pytest.mark.parametrize(
    ("sketch", "cells", "reason"), [("1 2 1 / 3 3 2", (0, 2), "edge"), ("1 2 / 3 3 / 2 1", (0, 5), "walled")]
)
def test_two_equal_tiles_that_do_not_link_say_why(clock, sketch, cells, reason):
    flow = on_board(clock, sketch)
    click(flow, *cells)
    assert (flow.detour.reason, flow.cues[-1]) == (reason, "blocked")
    flow.click(None)
    assert flow.detour is None


@pytest.mark.parametrize("border", [False, True])
def test_a_detour_is_a_free_path_with_more_than_two_turns(border):
    rng, seen = np.random.default_rng(0), 0
    for board in (rng.random((40, 5, 6)) < 0.45).astype(np.int8):
        for pair in sorted(
            set(itertools.combinations(np.flatnonzero(board).tolist(), 2)) - set(oracles.links(board, border))
        ):
            if path := detour_between(board, *pair, border).path:
                seen, padded = seen + 1, np.pad(board, 1)
                for ends in itertools.pairwise(np.add(path, 1)):
                    (top, left), (bottom, right) = np.min(ends, 0), np.max(ends, 0)
                    padded[top : bottom + 1, left : right + 1] *= -1 if top == bottom or left == right else 0
                assert (len(path) > 4, (padded < 0).sum(), np.abs(padded).sum()) == (True, 2, board.sum())
    assert seen > 100
