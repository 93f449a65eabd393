import os
import re
import subprocess
import sys

import pytest

from griddojo import GriddojoError, InputError
from griddojo_app.terminal.launch import play

FOLLOW = object()  # in a script: ask for hints and play them, to the end
NOUGHTS = {"size": 3, "n_in_row": 3}


@pytest.fixture
def typed(monkeypatch, capsys, tmp_path):
    """Plays with these lines as the input, and returns what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(game, lines, language=None, **options):
        printed = []

        def script():
            for line in lines:
                while line is FOLLOW:
                    yield "hint"
                    yield re.fullmatch("Hint: (.*)\n", printed[-1])[1]
                yield line

        def read(_, waiting=script()):  # noqa: B008
            printed.append(capsys.readouterr().out)
            if (line := next(waiting, None)) is None:
                raise EOFError
            return line

        monkeypatch.setattr("builtins.input", read)
        play(game, options, language=language, seed=1)
        return [*printed, capsys.readouterr().out]

    return run


def test_a_mistyped_move_gets_its_reason_and_another_try(typed):
    lines = ["undo", "hello\x1b", "z9", " Ｈ８ ", "h8", "undo", "quit", "a1"]
    first, *answers, last = typed("gomoku", lines, size=9, opponent="threat:1")
    assert answers[0] == "There is no move that can be taken back.\n"
    assert answers[1].startswith("'hello\\x1b' is not a move. Write a move as")
    assert answers[2] == "Your move z9 is illegal: the board runs from a1 to i9. Try again.\n"
    assert re.match(r"Engine, level 1 plays [a-i]\d\.\n", answers[3])
    assert re.search(r"\n *8( +[.O]){7} +X", answers[3])
    assert "there is a stone on that point" in answers[4]
    assert first.endswith(answers[5])
    assert (len(answers), last) == (6, "")


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("puzzle", {"size": 3, "scramble": 5}),
        ("Puzzle8-v0", {"env_arg": {"scramble": 5}}),
        ("LianliankanSmall-v0", {"env_arg": {"rows": 4, "cols": 4, "kinds": 4}}),
        ("gomoku", {"size": 5, "n_in_row": 3, "opponent": "random"}),
        ("Gomoku9-v0", {"env_arg": {"size": 5, "n_in_row": 3}, "opponent": "random"}),
    ],
)
def test_following_the_hints_wins(typed, game, options):
    assert typed(game, [FOLLOW], **options)[-1].endswith("The game is over. You have won.\n")


def test_a_few_legal_moves_are_listed_and_clocks_have_their_sides(typed):
    start, _, answer, _ = typed("gomoku", ["b2", "x"], opponent="random", clock="5", **NOUGHTS)
    assert start.endswith("Time left: Black 5:00, White 5:00\n")
    assert re.search(r"\nLegal moves: ([a-c][1-3], ){6}[a-c][1-3]\n", answer)


def test_an_agent_can_open_and_win(typed):
    printed = typed("gomoku", ["a1", "a2", "a3", "a4", "a5"], size=7, n_in_row=3, color="white", opponent="threat:2")
    assert "Engine, level 2 plays" in printed[0]
    assert printed[-1].endswith("You have lost.\n")


@pytest.mark.parametrize("game", ["lianliankan", "LianliankanSmall-v0"])
def test_undo_takes_back_a_whole_pair(typed, game):
    pair = typed(game, ["hint"])[1].split()[1]
    start, wrong, after, undone, _ = typed(game, ["r1c1 r1c1", pair, "undo"])
    assert "cannot be paired with itself" in wrong
    assert after.count(" .") == undone.count(" .") + 2
    assert start.endswith(undone)


def test_swap2_is_typed_too(typed):
    printed = typed("gomoku", ["a1", "two", "a1", "a2"], size=9, swap2=True, color="white", opponent="threat:1")
    assert printed[0].endswith("Swap2: type one of black, white, two.\n")
    assert printed[1].endswith("Swap2: type one of black, white, two.\n")
    assert printed[2].endswith("Swap2: place a stone for White.\n")
    assert re.search(r"You are (Black|White) \(.\)\.\n$", printed[4])


def test_a_network_is_met_on_its_own_board_and_rows_may_count_from_the_bottom(typed):
    printed = typed(None, ["a1"], "zh", opponent="pretrained:gomoku9,sims=0", rows_from="bottom")
    assert "9x9" in printed[0]
    assert "Pretrained gomoku9 (sims=0) 走了" in printed[1]
    assert re.search(r"\n *2 .*\n *1 +X", printed[1])


def test_an_agent_that_fails_ends_the_game_with_its_fault(typed, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = "class Agent:\n    def __init__(self, env, seed): pass\n    def act(self, *_): return 0\n"
    (tmp_path / "stubborn.py").write_text(source)
    with pytest.raises(GriddojoError, match=r"Agent could not move\. Its move, 0, is illegal"):
        typed("gomoku", ["a1"], opponent="python:stubborn:Agent", **NOUGHTS)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (None, {}, "Say which game"),
        ("gomuku", {}, "Did you mean 'gomoku'"),
        ("puzzle", {"picture": "sunset"}, "--picture is for the window"),
        ("puzzle", {"opponent": "random"}, "--opponent does not go with puzzle"),
        ("Puzzle8-v0", {"size": 4}, "which takes --env-arg"),
        ("Gomoku9-v0", {"opponent": "astar"}, "plays puzzle"),
    ],
)
def test_refusals(typed, game, options, message):
    with pytest.raises(InputError, match=message):
        typed(game, [], **options)


def test_the_command_reads_a_pipe_and_needs_no_display():
    command = [sys.executable, "-m", "griddojo_app", "play", "gomoku", "--opponent", "random", "--size", "9"]
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run([*command, "--terminal"], input=b"\xff\r\ne5\r\n", capture_output=True, env=environment)
    assert (done.returncode, done.stdout.count(b"is not a move"), done.stdout.count(b"Random plays")) == (0, 1, 1)
    refusal = subprocess.run(command, capture_output=True, env=environment).stderr
    assert re.search(rb"no display.*--terminal.*griddojo serve", refusal)
