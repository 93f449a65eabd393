import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from griddojo_agents import evaluate, make_agent
from griddojo_agents.baselines.gomoku import Engine, SearchEngine, SearchResult
from griddojo_agents.baselines.gomoku.gomocup.brain import Brain
from griddojo_agents.baselines.gomoku.gomocup.guest import AgentEngine
from griddojo_agents.baselines.gomoku.gomocup.protocol import read_lines

PBRAIN = Path(sys.executable).with_name("pbrain-griddojo")


class Listener(Engine):
    """Plays the first cell that it is offered, and keeps what it was asked."""

    def think(self, board, to_play, mask, limits, seed=None):
        self.board, self.to_play, self.mask, self.limits = board, to_play, mask, limits
        return SearchResult((int(mask.argmax()),))


def talk(text, engine=None):
    lines = read_lines(io.BytesIO(f"INFO timeout_turn 0|{text}".replace("|", "\r\n").encode()))
    return list(Brain(engine or SearchEngine(), lines, 'name="test"').replies())


def test_our_brain_speaks_the_protocol():
    replies = talk(
        "ABOUT|BEGIN|START 4|START 20|INFO folder x y|INFO time_left -5|FROB|BEGIN|START 20|TURN 0,0|END|ABOUT"
    )
    assert replies[0] == 'name="test"'
    assert [reply.split()[0] for reply in replies[1:5]] == ["ERROR", "ERROR", "OK", "UNKNOWN"]
    assert all(0 <= int(n) < 20 for n in [*replies[5].split(","), *replies[7].split(",")])
    assert len(replies) == 8


def test_our_brain_reads_boards_in_any_order_and_takes_back():
    board = "BOARD|3,1,1|4,1,1|5,1,1|6,1,1|2,1,2|0,5,2|9,9,2|1,7,2|DONE"
    replies = talk(f"START 15|{board}|TAKEBACK 7,1|TAKEBACK 7,1|TURN 3,1|TURN 15,0|BOARD|1,1,9|DONE|RESTART|BOARD|DONE")
    assert [reply.split()[0] for reply in replies[:-1]] == ["OK", "7,1", "OK", "ERROR", "ERROR", "ERROR", "ERROR", "OK"]


@pytest.mark.parametrize(("rule", "wins"), [(0, True), (1, False), (4, False)])
def test_our_brain_heeds_the_rule(rule, wins):
    own, other = (f"{x},0,1|" for x in (0, 1, 2, 4, 5)), (f"{x},9,2|" for x in (0, 2, 4, 6, 8))
    assert (talk(f"START 15|INFO rule {rule}|BOARD|{''.join([*own, *other])}DONE")[-1] == "3,0") == wins


@pytest.mark.parametrize(
    ("info", "milliseconds"),
    [
        ("turn 90", 90),
        ("match 1600", 100),
        ("match 9000|INFO time_left 320", 20),
        ("turn 90|INFO timeout_match 0|INFO time_left 0", 90),
    ],
)
def test_our_brain_budgets_its_time(info, milliseconds):
    brain = Brain(Listener(), iter(f"INFO timeout_{info}".split("|")), "")
    assert (list(brain.replies()), brain._milliseconds()) == ([], milliseconds)


@pytest.mark.parametrize("start", ["START 15", "START 15 15", "START 15,15", "start\t15"])
@pytest.mark.parametrize("command", ["BEGIN", "BOARD|DONE"])
def test_our_brain_opens_in_the_centre(start, command):
    assert talk(f"{start}|{command}|START 20|{command}") == ["OK", "7,7", "OK", "10,10"]


def test_our_brain_refuses_a_board_that_is_not_square():
    replies = talk("START 15 20|START 15 15 15|START|BEGIN")
    assert replies[0] == "ERROR The board must be square, not 15x20."
    assert [reply.split()[0] for reply in replies] == ["ERROR"] * 4


@pytest.mark.parametrize(("rule", "cause"), [(8, "Caro"), (9, "Caro"), (2, "continuous"), (16, "16"), (-1, "-1")])
def test_our_brain_refuses_a_rule_that_it_does_not_play(rule, cause):
    moves = "BEGIN|TURN 3,3|BOARD|3,3,2|DONE"
    first, *refusals, last = talk(f"START 15|INFO rule {rule}|{moves}|START 15|INFO rule 5|TURN 3,3", Listener())
    assert (first, len(refusals), last) == ("OK", 4, "0,0")
    assert all(reply.startswith("ERROR") and cause in reply for reply in refusals)


@pytest.mark.parametrize(("white", "colour"), [("", -1), ("9,9,1|", 1)])
def test_our_brain_offers_black_no_forbidden_cell(white, colour):
    stones = "5,7,1|6,7,1|7,5,1|7,6,1|0,0,2|0,2,2|0,4,2|0,6,2|0,8,2"
    talk(f"START 15|INFO rule 4|BOARD|{white}{stones}|DONE", engine := Listener())
    assert (engine.to_play, engine.board[7, 5], engine.mask[7 * 15 + 7]) == (colour, colour, colour == -1)


def test_our_brain_says_once_that_it_cannot_keep_to_a_tiny_memory():
    replies = talk("START 9|INFO max_memory 1000000|TURN 4,4|TURN 5,5", engine := Listener())
    assert [reply.split()[0] for reply in replies] == ["OK", "MESSAGE", "0,0", "1,0"]
    assert engine.limits.memory == 0


def test_lines_end_in_any_way_and_are_cut_when_long():
    stream = io.BytesIO(b"\xef\xbb\xbfa\rb\r\n\nc \xff\n" + b"x" * 9000 + b"7,7\nlast")
    assert list(read_lines(stream)) == ["a", "b", "c \ufffd", "x" * 4096, "last"]


def test_the_installed_brain_answers_a_line_that_ends_in_cr_and_keeps_within_max_memory():
    talk("START 15")  # so that the program has nothing to compile
    with subprocess.Popen([PBRAIN], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as brain:

        def ask(text):
            brain.stdin.write(f"{text}|".replace("|", "\r").encode())
            return brain.stdout.readline().decode().strip(), psutil.Process(brain.pid).memory_info().rss

        assert ask("ABOUT")[0].startswith('name="griddojo", version="')
        limit = ask("START 15 15")[1] + 14 * 2**20
        think = "INFO timeout_turn 300|BOARD|7,7,2|DONE"
        assert ask(f"INFO max_memory {limit}|{think}")[1] <= limit
        ask(f"INFO max_memory {2 * limit}|{think}")
        assert ask("RESTART")[1] > limit  # which has written to all of the larger table
        assert ask(f"INFO max_memory {limit}|{think}")[1] <= limit


def test_the_installed_brain_exits_at_the_end_of_input_and_plays_as_an_agent():
    assert subprocess.run([PBRAIN], input=b"\xff\nSTART 9\nBOARD\n", capture_output=True).stdout.endswith(b"OK\n")
    (result,) = evaluate("Gomoku9-v0", f"gomocup:{PBRAIN},ms=20,grace=60", episodes=2, env_args={"opponent": "random"})
    assert np.isclose(result.success_rate, 1)


def test_our_brain_plays_swap2():
    def reply(stones):
        return talk(f"INFO timeout_turn 300|START 15|SWAP2BOARD|{stones}DONE")[-1].split()

    assert len(set(reply(""))) == 3
    assert reply("7,7|0,0|8,7|") == reply("7,7|0,0|8,7|0,14|8,8|") == ["SWAP"]
    assert len(reply("0,0|7,7|14,14|8,7|0,14|")) == 1  # which takes White
    assert [reply(stones)[0] for stones in ("7,7|", "7,7|7,7|1,1|", "7,7|1,1|15,0|")] == ["ERROR"] * 3


@pytest.mark.parametrize("stones", ["4,4,2|8,8,1|5,4,2|8,7,1|3,3,2", "8,8,2|8,7,2|4,4,1|5,4,1|3,3,1"])
def test_our_brain_takes_swap2_stones_with_their_owners(stones):
    engine = Listener()
    talk(f"START 9|SWAP2BOARD|{stones}|DONE|TURN 1,1", engine)
    assert engine.board[[4, 4, 3, 8, 7], [4, 5, 3, 8, 8]].tolist() == [1, 1, 1, -1, -1]
    for wrong in ("1,1,1|2,2,1|3,3,1", "1,1,1|2,2,3|3,3,1", "1,1,1|2,2|3,3,1"):
        assert talk(f"START 9|SWAP2BOARD|{wrong}|DONE", engine)[-1].startswith("ERROR")


def test_our_brain_does_not_guess_its_colour_in_renju():
    assert "do not tell my colour" in talk("INFO rule 4|START 9|BOARD|1,1,1|2,2,1|DONE", Listener())[-1]


def test_after_swap2_our_brain_knows_the_stones():
    engine = Listener()
    talk("START 9|SWAP2BOARD|4,4|8,8|5,4|8,7|3,3|DONE|TURN 1,1", engine)
    assert (engine.board[4, 4], engine.board[8, 8], engine.board[1, 1], engine.to_play) == (1, -1, -1, 1)


def guest(name):
    return AgentEngine(lambda env: make_agent(name, env))


@pytest.mark.parametrize("name", ["sparring:9", "threat:ms=86400000", "pretrained:gomoku15-v2,ms=86400000"])
def test_any_agent_is_a_brain_that_the_managers_clock_interrupts(name):
    board = "BOARD|3,1,1|4,1,1|5,1,1|6,1,1|2,1,2|0,5,2|8,8,2|1,7,2|DONE"
    replies = talk(f"INFO timeout_turn 200|START 9|{board}|START 15|TURN 7,7|RESTART|SWAP2BOARD|DONE", guest(name))
    assert replies[:3] == ["OK", "7,1", "OK"]
    assert (replies[3].count(","), replies[5].count(",")) == (1, 3)


def test_an_agent_that_cannot_play_the_board_says_so_at_the_start():
    assert talk("START 15", guest("pretrained:puzzle15"))[0].startswith("ERROR")


def test_the_installed_brain_takes_an_agent_and_keeps_its_prints_from_the_manager(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "class Agent:\n"
        "    def __init__(self, env, seed): print('made')\n"
        "    def act(self, observation, mask): return print('5,5') or int(mask.argmax())\n"
    )

    def run(agent):
        command = [PBRAIN, "--agent", agent]
        return subprocess.run(command, input="START 9\nBEGIN\nTURN 1,0\n", capture_output=True, text=True, cwd=tmp_path)

    assert run("python:noisy:Agent").stdout.split() == ["OK", "0,0", "2,0"]
    assert ((refused := run("thread:3")).returncode, "Did you mean 'threat:3'" in refused.stderr) == (2, True)
