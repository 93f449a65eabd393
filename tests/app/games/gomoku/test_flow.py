import sys
from pathlib import Path

import numpy as np
import pytest

from desk import COMPILING_SECONDS, Gated
from griddojo import ForfeitError
from griddojo.gomoku import parse_moves
from griddojo_agents import Analysis
from griddojo_agents.agent.names import absolute_name
from griddojo_app.games.gomoku.flow import GomokuFlow
from griddojo_app.games.gomoku.players import Player, seat_players
from griddojo_app.games.gomoku.setup import GomokuSetup, SavedGomoku, short_name
from helpers import eventually

BLACK, WHITE = 1, -1


@pytest.fixture
def begin(clock):
    """Each side is None for a person, a name, or an agent."""
    flows = []

    def make(black=None, white=None, moves="", size=9, rule="freestyle", **more):
        sides = {BLACK: black, WHITE: white}
        names = [side if side is None or isinstance(side, str) else "mine" for side in sides.values()]
        setup = GomokuSetup(size=size, rule=rule, black=names[0], white=names[1], **more)
        if "mine" in names:
            players = {colour: Player("mine", lambda a=agent: a) for colour, agent in sides.items() if agent}
        else:
            players = seat_players(setup, 0)
        flows.append(GomokuFlow(SavedGomoku(setup=setup, seed=0, actions=parse_moves(moves, size)), players, clock))
        flows[-1].resume()
        return flows[-1]

    yield make
    for flow in flows:
        flow.close()


def stones_of(flow):
    return {int(cell): int(flow.state.board.flat[cell]) for cell in np.flatnonzero(flow.state.board)}


def polled(flow, condition):
    def step():
        flow.now.seconds += 1
        flow.poll()
        return condition()

    eventually(step, COMPILING_SECONDS)


def answered(flow, agent):
    ply = flow.ply
    agent.gate.release()
    polled(flow, lambda: flow.ply > ply)


def asked(flow, agent):
    flow.poll()
    assert agent.asked.acquire(timeout=COMPILING_SECONDS)


def test_the_default_is_15x15_freestyle_with_the_person_first():
    setup = GomokuSetup.of_options(opponent="sparring:2")
    assert (setup.size, setup.rule, setup.black) == (15, "freestyle", None)
    assert GomokuSetup.of_options(color="white", opponent="random").agents == {BLACK: "random"}
    boards = (GomokuSetup.of_options(opponent="pretrained:gomoku9", **given) for given in ({}, {"rule": "renju"}))
    assert [(setup.size, setup.rule) for setup in boards] == [(9, "freestyle"), (9, "renju")]
    assert GomokuSetup.of_options(opponent="pretrained:gomoku9", size=11).size == 11


def test_clicks_count_only_on_a_free_cell_on_ones_own_turn(begin):
    flow = begin(white=(agent := Gated()))
    for cell in (None, 0, 1):
        flow.click(cell)
    assert (stones_of(flow), flow.is_thinking) == ({0: BLACK}, True)
    answered(flow, agent)
    flow.click(80)
    assert stones_of(flow) == {0: BLACK, 80: WHITE}
    for cell in (1, 3, 4):
        flow.click(cell)
        answered(flow, agent)
    flow.click(2)  # the gap in XX_XX
    flow.click(5)
    assert (flow.is_over, flow.winner, flow.is_thinking, len(stones_of(flow))) == (True, BLACK, False, 9)
    assert (flow.score().board, flow.score().moves, flow.score().helps) == ("gomoku/other", 5, 0)


def test_a_move_that_was_being_thought_about_never_lands_after_undo(begin):
    flow = begin(white=(agent := Gated()))
    flow.click(0)
    asked(flow, agent)
    flow.undo()
    flow.click(80)
    agent.gate.release()
    asked(flow, agent)
    flow.now.seconds += 5
    flow.poll()
    assert flow.ply == 1
    answered(flow, agent)
    assert stones_of(flow) == {80: BLACK, 79: WHITE}


def test_closing_does_not_wait_for_an_agent_but_closes_it_afterwards(begin):
    flow = begin(black=(agent := Gated()))
    asked(flow, agent)
    flow.close()
    agent.gate.release()
    eventually(lambda: agent.is_closed)
    flow.poll()
    assert not flow.actions


def test_undo_stops_a_search_that_would_take_a_day(begin):
    flow = begin(white="threat:ms=86400000", moves="h8i9", size=15)
    flow.click(parse_moves("i7", 15)[0])
    flow.poll()
    job = flow._request.job
    eventually(job.running)
    flow.undo()
    eventually(job.done)


SLOW_ENGINE = """
import pathlib, sys, time
for line in sys.stdin:
    if line.startswith(("START", "RESTART")):
        print("OK", flush=True)
    elif line.startswith(("DONE", "TURN")):
        if not (mark := pathlib.Path("asked")).exists():
            mark.touch()
            time.sleep(600)
        print("8,8", flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in engine is a script")
def test_undo_stops_a_gomocup_engine_which_then_plays_on(begin, tmp_path):
    (engine := tmp_path / "引擎 x").write_text(f"#!{sys.executable}{SLOW_ENGINE}")
    engine.chmod(0o755)
    flow = begin(white=f"gomocup:{engine},ms=600000")
    flow.click(0)
    polled(flow, (tmp_path / "asked").exists)
    flow.undo()
    flow.click(1)
    polled(flow, lambda: flow.ply == 2 or flow.fault)
    assert stones_of(flow) == {1: BLACK, 80: WHITE}


def test_undo_and_redo_go_from_one_of_the_persons_turns_to_the_next(begin):
    flow = begin(black=Gated(), moves="a1b1a2b2a3")
    plies = []
    for order in (flow.undo, flow.undo, flow.undo, flow.redo, flow.redo, flow.redo, flow.undo):
        order()
        plies.append(flow.ply)
    assert plies == [3, 1, 1, 3, 5, 5, 3]
    flow.click(40)
    assert (flow.actions[3:], flow.can_redo) == ([40], False)


def test_stepping_reviews_without_anybody_moving(begin):
    flow = begin(white=(agent := Gated()), moves="a1b1a2b2")
    flow.step(-1)
    flow.poll(), flow.click(40)
    assert (flow.ply, len(flow.actions), flow.is_thinking) == (3, 4, False)
    flow.play_on()
    answered(flow, agent)
    assert flow.actions[3:] == [80]


def test_resigning_ends_the_game_until_it_is_undone(begin):
    flow = begin(white=Gated(), moves="a1b1a2")
    flow.resign()
    assert (flow.is_over, flow.winner, flow.score(), flow.cues) == (True, WHITE, None, ["lose"])
    flow.step(-1)
    assert flow.is_over
    flow.undo()
    flow.click(40)
    assert (flow.is_over, flow.winner) == (False, 0)


def test_an_overline_wins_in_freestyle_and_is_forbidden_to_black_in_renju(begin):
    moves = "a1a9b1c9c1e9e1g9f1i9"
    ends = []
    for rule in ("freestyle", "standard", "renju"):
        flow = begin(moves=moves, rule=rule)
        flow.click(3)
        ends.append((flow.ply, flow.winner))
    assert ends == [(11, BLACK), (11, 0), (10, 0)]


@pytest.mark.parametrize(
    ("rows", "winner"), [("XXOOX OOXXO XXOOX OOXXO XXOOX", 0), ("XXOOO OOXXO XOXOO OOXXO XXXXX", BLACK)]
)
def test_a_full_board_is_a_draw_unless_its_last_stone_wins(begin, rows, winner):
    flow, board = begin(size=5), rows.replace(" ", "")
    black, white = ([cell for cell, stone in enumerate(board) if stone == own] for own in "XO")
    for cell in [*np.ravel([black[:-1], white], "F").tolist(), black[-1]]:
        flow.click(cell)
    assert (flow.ply, flow.is_over, flow.winner) == (25, True, winner)


@pytest.mark.parametrize("answer", [0, 81, -1, "e5", None, 2.5])
def test_an_illegal_move_is_shown_and_never_replaced(begin, answer):
    agent = Gated()
    agent.act = lambda observation, mask: answer
    flow = begin(white=agent, moves="a1")
    polled(flow, lambda: flow.fault)
    assert ("illegal" in flow.fault, flow.ply, flow.is_over) == (True, 1, False)
    agent.act = lambda observation, mask: 1
    flow.play_on()
    polled(flow, lambda: flow.ply == 2)


def test_an_agent_that_forfeits_loses_but_gives_no_score(begin):
    def give_up(observation, mask):
        raise ForfeitError("It crashed.")

    agent = Gated()
    agent.act = give_up
    flow = begin(white=agent, moves="a1")
    polled(flow, lambda: flow.is_over)
    assert (flow.winner, flow.fault, flow.score()) == (BLACK, "It crashed.", None)


def test_the_hint_blocks_a_four(begin):
    flow = begin(moves="a1e5b1e6c1f7d1")
    flow.hint()
    polled(flow, lambda: flow.advice.hinted is not None)
    assert (flow.advice.hinted, flow.helps) == (4, 1)


def test_analysis_sees_a_forced_win_and_then_shows_a_networks_probabilities(begin):
    network = Gated()
    network.analyse = lambda observation, mask: Analysis(np.where(mask, 0.1, np.nan), np.float32(3), (80, 80, 999))
    flow = begin(white=network, moves="c5a1d5a9e5i1")
    flow.advice.switch_analysis()
    polled(flow, lambda: flow.advice.analysis)
    assert (flow.advice.analysis.value, flow.advice.analysis.line[0] in parse_moves("b5f5", 9)) == (1, True)
    flow.advice.switch_analysis()
    polled(flow, lambda: flow.advice.analysis)
    assert (np.count_nonzero(flow.advice.analysis.probabilities), *flow.advice.analysis[1:]) == (75, 1, (80,))
    flow.advice.switch_analysis()
    assert (flow.advice.analyst, flow.advice.analysis) == (None, None)


def analysed(flow):
    flow.advice.switch_analysis()
    polled(flow, lambda: flow.advice.analysis)
    return flow.advice.candidates


def test_analysis_gives_three_different_moves_with_the_best_first_and_shows_one_line(begin):
    flow = begin(moves="h8h7i7", size=15)
    found = analysed(flow)
    values = [each.value for each in found]
    assert (len({each.line[0] for each in found}), values) == (3, sorted(values, reverse=True))
    assert all(each.depth > 1 and abs(each.value) < 1 for each in found)
    assert flow.advice.shown_line == flow.advice.analysis.line == found[0].line
    flow.advice.choose(2)
    assert flow.advice.shown_line == found[2].line
    flow.click(0)
    assert (flow.advice.candidates, flow.advice.shown_line) == ((), ())


def test_a_forced_block_is_the_only_candidate_and_is_worth_what_it_leads_to(begin):
    (block,) = analysed(begin(moves="a1h8b1i8c1j8o15h12o13i12m15j12d1", size=15))  # White has two open threes
    assert (block.line[0], block.value) == (4, 1)


def test_two_agents_play_to_the_end_and_can_be_held(begin):
    flow = begin("threat:2", "random")
    polled(flow, lambda: flow.ply == 2)
    flow.hold()
    flow.poll(), flow.click(0)
    assert (flow.ply, flow.is_thinking) == (2, False)
    flow.play_on()
    polled(flow, lambda: flow.is_over)
    assert (flow.winner, flow.score()) == (BLACK, None)


def test_a_run_folder_is_kept_by_its_whole_path_and_shown_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("runs/我的 run", "random"):
        Path(name).mkdir(parents=True)
    whole = absolute_name("runs/我的 run,sims=0")
    assert (whole, short_name(whole)) == (f"{tmp_path}/runs/我的 run,sims=0", "我的 run,sims=0")
    assert (absolute_name("random"), short_name("threat:2,label=Bob")) == ("random", "Bob")
    assert (short_name("python:a:B,weights=/home/c/w.pt"), short_name(".")) == (
        "python:a:B,weights=w.pt",
        tmp_path.name,
    )


def test_renju_opens_in_the_centre_and_that_stone_is_not_taken_back(begin):
    flow = begin(rule="renju", size=15)
    flow.click(0)
    flow.undo(), flow.undo()
    assert (stones_of(flow), flow.to_play) == ({112: BLACK}, WHITE)


@pytest.mark.parametrize(
    ("steps", "openers_colour", "stones"),
    [
        ([0, 1, 2, "black"], WHITE, 3),
        ([0, 1, 2, "white"], BLACK, 3),
        ([0, 1, 2, "two", 3, 4, "black"], BLACK, 5),
        ([0, 1, 2, "two", 3, 4, "white"], WHITE, 5),
    ],
)
def test_swap2_between_two_people_is_saved_at_every_step(begin, clock, steps, openers_colour, stones):
    flow = begin(swap2=True)
    for step in steps:
        flow.click(80) if flow.choices else flow.choose("black")  # neither is its turn
        flow.choose(step) if isinstance(step, str) else flow.click(step)
        again = GomokuFlow(SavedGomoku.model_validate(flow.saved().model_dump()), {}, clock)
        assert (again.choices, again.mover, again.is_swapped) == (flow.choices, flow.mover, flow.is_swapped)
        again.close()
    assert (flow.is_negotiating, flow.is_swapped, flow.mover) == (False, openers_colour == WHITE, WHITE)
    assert (list(stones_of(flow).values()), flow.can_undo) == ([BLACK, WHITE, BLACK, WHITE, BLACK][:stones], False)


@pytest.mark.parametrize("opponent", ["threat:4", "sparring:1"])
def test_the_ai_takes_black_in_swap2_when_the_opener_has_made_it_too_good(begin, opponent):
    flow = begin(white=opponent, size=15, swap2=True)
    for cell in parse_moves("h8a1i8", 15):
        flow.click(cell)
    polled(flow, lambda: not flow.is_negotiating)
    assert (flow.person, flow.is_persons_turn, flow.saved().replay("me").players) == (WHITE, True, (opponent, "me"))


@pytest.mark.parametrize(("opponent", "stood_in"), [("random", ["black"]), ("threat:3", None)])
def test_the_replay_says_when_our_engine_stood_in_for_an_agent(begin, opponent, stood_in):
    flow = begin(white=opponent, size=15, swap2=True)
    for cell in parse_moves("h8a1i8", 15):
        flow.click(cell)
    polled(flow, lambda: not flow.is_negotiating)
    assert flow.saved().replay("me").info.get("swap2_stand_ins") == stood_in


def test_the_ai_opens_swap2_and_chooses_after_two_more_stones(begin):
    flow = begin(black="threat:3", size=15, swap2=True)
    polled(flow, lambda: flow.choices)
    flow.choose("two")
    for cell in np.flatnonzero(flow.state.board == 0)[:2].tolist():
        flow.click(cell)
    polled(flow, lambda: not flow.is_negotiating)
    assert (flow.opening, flow.fault) == (5, "")


def test_clocks_gain_their_increment_stop_in_a_pause_and_lose_the_game(begin, clock):
    flow = begin(minutes=1, increment=2)
    for cell, seconds in ((0, 100), (1, 10), (2, 25)):  # the first move is free
        clock.seconds += seconds
        flow.click(cell)
    flow.pause()
    clock.seconds += 500
    flow.resume(), flow.poll()
    assert flow.saved().clocks == (60 + 2 - 25 + 2, 60 - 10 + 2)
    flow.step(-2)  # looking back does not stop White's clock
    clock.seconds += 52
    flow.click(3)
    assert (flow.winner, flow.is_out_of_time, flow.actions, flow.saved().replay("").winner) == (1, True, [0, 1, 2], 1)


@pytest.mark.parametrize(("text", "clock"), [("5+3", (5, 3)), (" 10 ", (10, 0)), ("５＋３", (5, 3))])
def test_a_clock_as_people_type_it(text, clock):
    setup = GomokuSetup.of_options(clock=text)
    assert (setup.minutes, setup.increment) == clock
