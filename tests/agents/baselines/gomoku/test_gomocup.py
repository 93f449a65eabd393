import os
import subprocess
import sys

import numpy as np
import pytest

import oracles
from griddojo import ForfeitError, InputError
from griddojo.gomoku import parse_moves
from griddojo_agents import evaluate, make_agent, tournament
from griddojo_agents.baselines.gomoku.gomocup.move_order import MoveOrders
from helpers import eventually, make, make_vec, stones

ENGINE = """#!{python}
import os, select, subprocess, sys, time
child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)
log, moves = open("log", "a", buffering=1), 0
say = lambda *lines: os.write(1, "".join(line + {ending!r} for line in lines).encode("latin-1"))
while True:  # it does not stop at END, nor at the end of its input
    line = sys.stdin.readline().strip()
    if line:
        print(line, file=log)
    if line.startswith("START"):
        say("MESSAGE \\xff\\xfe", "2024 edition", "OK")
    elif line == "RESTART":
        {restart}
    elif line.startswith("PLAY"):
        {play}
    elif line.startswith(("BEGIN", "TURN", "DONE")):
        {answer}
        moves += 1
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in engines are scripts")


@pytest.fixture
def engine(tmp_path):
    def write(answer='say(f"{moves},0")', restart='say("OK")', play="say(line[5:])", ending="\r\n"):
        habits = {"answer": answer, "restart": restart, "play": play, "ending": ending}
        (path := tmp_path / "my engine").write_text(ENGINE.format(python=sys.executable, **habits))
        path.chmod(0o755)
        return f"gomocup:{path},ms=50,grace=1"

    def is_gone(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] in ("", "Z")

    yield write
    eventually(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))


def told(folder):
    return [line for line in (folder / "log").read_text().splitlines() if "time_left" not in line]


def last_board(folder):
    """The cells of the last BOARD command, on 9x9."""
    lines = "|".join(told(folder)).rpartition("BOARD|")[2].partition("|DONE")[0].split("|")
    return [int(y) * 9 + int(x) for x, y, _ in (line.split(",") for line in lines)]


def test_what_an_engine_is_told(engine, tmp_path):
    env = make("Gomoku9", rule="renju", opponent=engine(), color="black")
    env.reset(options={"moves": "e5f6"})
    env.step(20)
    env.step(29)
    env.reset()
    env.step(80)
    env.close()
    settings = ["INFO timeout_turn 50", "INFO timeout_match 0", "INFO rule 4"]
    first_game = ["START 9", *settings, "BOARD", "4,4,2", "5,5,1", "2,2,2", "DONE", "TURN 2,3"]
    assert told(tmp_path) == [*first_game, "RESTART", *settings, "BOARD", "8,8,2", "DONE", "END"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("time.sleep(300)", "did not answer in time"),
        ("os._exit(7)", "exited with status 7"),
        ('print("4,4", flush=True)', "played e5, which is illegal"),
        ('print("9,0", flush=True)', "off the board"),
        ('print("ERROR no", flush=True)', "answered 'ERROR no'"),
        ('say("4;5")', "did not answer in time, though it said '4;5'"),
        ('say("SUGGEST 4,4")', "played e5, which is illegal"),
    ],
)
def test_a_failing_engine_forfeits_with_the_reason(engine, answer, reason):
    with make("Gomoku9", opponent=engine(answer), color="black") as env:
        env.reset()
        with pytest.warns(RuntimeWarning, match=reason):
            _, reward, terminated, _, info = env.step(40)
        assert (reward, terminated, info["winner"], info["is_success"], info["illegal_action"]) == (
            1,
            True,
            1,
            True,
            False,
        )


def test_a_failing_engine_loses_its_evaluation_games_and_raises_when_asked_directly(engine):
    with pytest.warns(RuntimeWarning, match="exited"):
        (result,) = evaluate("Gomoku9-v0", engine("os._exit(1)"), episodes=2)
    assert (result.success_rate, result.mean_return) == (0, -1)
    env = make("Gomoku9", opponent=None)
    with pytest.raises(ForfeitError, match="my engine exited"):
        make_agent(engine("os._exit(1)"), env).act(env.reset()[0], env.action_masks())


def test_what_is_no_engine_is_refused(tmp_path):
    with pytest.raises(InputError, match="not an executable"):
        make_agent(f"gomocup:{tmp_path}/missing", make("Gomoku9"))
    with pytest.raises(InputError, match="exited with status 0"):
        make_agent("gomocup:true", make("Gomoku9"))


@pytest.mark.parametrize(
    "habits",
    [
        {"ending": "\r"},
        {"ending": "\n"},
        {"answer": 'say(f"SUGGEST {moves},0")', "ending": "\r"},
        {"answer": 'say(f"SUGGEST {moves},0")', "play": "pass"},
        {"answer": 'say(f"SUGGEST {moves},0")', "play": "time.sleep(0.3); say(line[5:])"},
        {"answer": 'say("MESSAGE " + "x" * 4088 + "8,8", "DEBUG \\0", "UNKNOWN INFO", "OK", f"{moves},0")'},
        {"answer": 'say(f"{moves},0"); select.select([0], [], [], 0)[0] and os.read(0, 9999)'},
        {"restart": 'say("UNKNOWN")'},
        {"restart": 'say("ERROR")'},
        {"restart": "os._exit(0)"},
    ],
    ids=["CR", "LF", "SUGGEST", "no echo", "late echo", "chatter", "drops", "no RESTART", "RESTART fails", "exits"],
)
@pytest.mark.filterwarnings("error")
def test_engines_with_odd_habits_play_their_moves(engine, tmp_path, habits):
    with make("Gomoku9", opponent=engine(**habits).replace("grace=1", "grace=20"), color="black") as env:
        env.reset()
        env.step(40)
        assert np.flatnonzero(env.step(50)[0][1]).tolist() == [0, 1]
        env.reset()
        assert np.flatnonzero(env.step(40)[0][1]).tolist() == [0 if "restart" in habits else 2]
    plays = [line for line in told(tmp_path) if line.startswith("PLAY")]
    assert plays == (["PLAY 0,0", "PLAY 1,0", "PLAY 2,0"] if "SUGGEST" in habits.get("answer", "") else [])


def test_each_board_of_a_batch_is_sent_in_the_order_of_its_moves(engine, tmp_path):
    envs = make_vec("Gomoku9", 2, opponent=engine(), color="black")
    envs.reset(seed=0)
    for actions in ([40, 30], [20, 70], [60, 50]):
        envs.step(np.array(actions))
    envs.close()
    assert last_board(tmp_path) == [30, 1, 70, 3, 50]


@pytest.mark.parametrize("caller", ["env", "evaluate", "tournament"])
@pytest.mark.filterwarnings("ignore:A game is forfeited")
def test_a_given_opening_is_sent_in_its_order(engine, tmp_path, caller):
    name, opening = engine('say("ERROR enough")'), "e5 c3 b7 h8 f2"
    (path := tmp_path / "openings.txt").write_text(opening)
    if caller == "env":
        with make("Gomoku9", opponent=name, color="white") as env:
            env.reset(options={"moves": opening})
            env.step(80)
    elif caller == "evaluate":
        evaluate("Gomoku9-v0", name, boards=path)
    else:
        tournament([name, "random"], size=9, games=2, openings=path, out=tmp_path / "games")
    assert last_board(tmp_path)[:5] == parse_moves(opening, 9)


def test_an_opening_is_sent_in_its_order_if_the_agent_is_told_it(engine, tmp_path):
    env, moves = make("Gomoku9", opponent=None), parse_moves("e5 c3 b7 h8 f2", 9)
    agent = make_agent(engine(), env)
    agent.note_opening(moves[:-1])
    agent.act(env.reset(options={"moves": moves})[0], env.action_masks())
    agent.close()
    assert last_board(tmp_path) == moves


@pytest.mark.parametrize(
    ("rule", "sketch"),
    [
        ("standard", "XXXXXX... ......... O.O.O.O.. ......... O.O......"),
        ("renju", "......... ......... ...XXX... ...X..... ...X..... ......... ......... ......... O.O.O.O.O"),
    ],
)
def test_stones_of_unknown_order_are_sent_as_a_legal_game(rule, sketch):
    board, played = np.pad(stones(sketch), ((0, 9 - len(sketch.split())), (0, 0))), np.zeros((9, 9), np.int8)
    for ply, cell in enumerate(MoveOrders(9, rule).moves_to(board.ravel(), 1)):
        colour, cell = (-1) ** ply, divmod(cell, 9)
        assert not oracles.wins(played, cell, colour, rule)
        assert not (rule == "renju" and colour == 1 and oracles.forbidden(played, cell))
        played[cell] = colour
    assert np.array_equal(played, board)


@pytest.mark.parametrize(
    ("answer", "reply"), [("SWAP", "black"), ("3,0", "white"), ("3,0 4,1", (3, 13)), ("UNKNOWN what?", None)]
)
def test_an_engines_answer_to_swap2(engine, tmp_path, answer, reply):
    agent = make_agent(engine(answer=f"say({answer!r})"), make("Gomoku9"))
    assert agent.swap2([40, 41, 0]) == reply
    agent.close()
    assert told(tmp_path)[told(tmp_path).index("SWAP2BOARD") :][:5] == ["SWAP2BOARD", "4,4", "5,4", "0,0", "DONE"]


@pytest.mark.parametrize(("restart", "starts"), [('say("OK")', 1), ("pass", 2)])
def test_an_engine_that_wants_owners_in_swap2_gets_them(engine, tmp_path, restart, starts):
    """As Rapfi does, it refuses each stone without one, and then answers as if the board were empty."""
    has_owners = 'open("log").read().split()[-2].count(",") == 2'
    answer = f'say("SWAP") if {has_owners} else say(*["ERROR no colour"] * 3, "1,1 2,2 3,3")'
    agent = make_agent(engine(answer, restart), make("Gomoku9"))
    assert agent.swap2([40, 41, 0]) == "black"
    agent.close()
    assert told(tmp_path)[-6:-1] == ["SWAP2BOARD", "4,4,2", "5,4,1", "0,0,2", "DONE"]
    assert told(tmp_path).count("START 9") == starts


def test_the_standings_name_an_engine_that_refuses_swap2_in_both_forms(engine):
    is_swap2 = 'open("log").read().rpartition("BOARD")[0].endswith("SWAP2") and moves < 2'
    table = tournament(
        [engine(f'say("ERROR what?") if {is_swap2} else say("8,8")'), "threat:2"], size=9, games=2, swap2=True
    )
    assert [row.stand_ins for row in table] == [2, 0]


def test_an_engine_is_not_left_to_guess_its_colour_in_renju(engine):
    env = make("Gomoku9", rule="renju", opponent=None)
    observation, info = env.reset(options={"board": np.diag([1, -1, 0, 0, 0, 0, 0, 0, 0]), "to_play": -1})
    agent = make_agent(engine(), env)
    with pytest.raises(InputError, match="setup stones or passes"):
        agent.act(observation, info["action_mask"])
    agent.close()
