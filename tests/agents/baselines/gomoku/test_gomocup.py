import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from griddojo import ForfeitError, InputError
from griddojo_agents import evaluate, make_agent
from griddojo_app.pbrain import Brain
from helpers import eventually, make

PBRAIN = Path(sys.executable).with_name("pbrain-griddojo")

ENGINE = """#!{python}
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)
log, moves = open("log", "a", buffering=1), 0
while True:  # it does not stop at END, nor at the end of its input
    line = sys.stdin.readline().strip()
    if line:
        print(line, file=log)
    if line.startswith(("START", "RESTART")):
        os.write(1, b"MESSAGE \\xff\\xfe\\r\\nOK\\r\\n")
    elif line.startswith(("BEGIN", "TURN", "DONE")):
        {answer}
        moves += 1
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in engines are scripts")


@pytest.fixture
def engine(tmp_path):
    def write(answer='print(f"{moves},0", flush=True)'):
        (path := tmp_path / "my engine").write_text(ENGINE.format(python=sys.executable, answer=answer))
        path.chmod(0o755)
        return f"gomocup:{path},ms=50,grace=1"

    def is_gone(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] in ("", "Z")

    yield write
    eventually(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))


def test_what_an_engine_is_told(engine, tmp_path):
    env = make("Gomoku9", rule="renju", opponent=engine(), color="black")
    env.reset(options={"moves": "e5f6"})
    env.step(20)
    env.step(29)
    env.reset()
    env.step(80)
    env.close()
    told = [line for line in (tmp_path / "log").read_text().splitlines() if "time_left" not in line]
    settings = ["INFO timeout_turn 50", "INFO timeout_match 0", "INFO rule 4"]
    first_game = ["START 9", *settings, "BOARD", "4,4,2", "5,5,1", "2,2,2", "DONE", "TURN 2,3"]
    assert told == [*first_game, "RESTART", *settings, "BOARD", "8,8,2", "DONE", "END"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("time.sleep(300)", "did not answer in time"),
        ("os._exit(7)", "exited with status 7"),
        ('print("4,4", flush=True)', "played e5, which is illegal"),
        ('print("9,0", flush=True)', "off the board"),
        ('print("ERROR no", flush=True)', "answered 'ERROR no'"),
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


def talk(text):
    return list(Brain(io.StringIO("INFO timeout_turn 0\n" + text.replace("|", "\r\n"))).replies())


def test_our_brain_speaks_the_protocol():
    replies = talk(
        "ABOUT|BEGIN|START 4|START 20|INFO folder x y|INFO time_left -5|FROB|BEGIN|START 20|TURN 0,0|END|ABOUT"
    )
    assert replies[0].startswith('name="griddojo", version="')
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
    brain = Brain(iter(f"INFO timeout_{info}".split("|")))
    assert (list(brain.replies()), brain._milliseconds()) == ([], milliseconds)


def test_the_installed_brain_exits_at_the_end_of_input_and_plays_as_an_agent():
    assert subprocess.run([PBRAIN], input=b"\xff\nSTART 9\nBOARD\n", capture_output=True).stdout.endswith(b"OK\n")
    (result,) = evaluate("Gomoku9-v0", f"gomocup:{PBRAIN},ms=20,grace=60", episodes=2, env_args={"opponent": "random"})
    assert np.isclose(result.success_rate, 1)
