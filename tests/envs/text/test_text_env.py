import random
import re
import string

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from griddojo import IllegalActionError, InputError, make_text_env
from griddojo.core.game import Game
from griddojo.gomoku import Gomoku
from griddojo.lianliankan import find_links
from griddojo.lianliankan.gravity import GRAVITIES
from griddojo.text import TextRules
from helpers import ONE_ID_EACH, make, tiles

CORNER = {"board": tiles("1 2 3 / 4 5 6 / . 7 8")}
SMALL = {"rows": 2, "cols": 4, "kinds": 2, "shuffles": 1}
PAIRS = {"board": tiles("1 2 1 1 / 2 1 . .")}


def said(move):
    return f"<answer>{move}</answer>"


def started(env_id, start, **options):
    env = make_text_env(env_id, **options)
    env.reset(seed=0, options=start)
    return env


def actions_of(game, move):
    """Worked out from the written move alone."""
    if game.name == "puzzle":
        return [["up", "down", "left", "right"].index(move)]
    if game.name == "gomoku":
        return [(int(move[1:]) - 1) * game.size + string.ascii_lowercase.index(move[0])]
    cells = [(int(row) - 1) * game.cols + int(col) - 1 for row, col in re.findall(r"r(\d+)c(\d+)", move)]
    return cells or [game.cells]


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_gymnasiums_checker_passes(env_id):
    check_env(make_text_env(env_id), skip_render_check=True)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Puzzle8-v0", {"max_steps": 15, "reward": "shaped"}),
        ("Gomoku9-v0", {"rule": "renju", "opening": 2}),
        ("Gomoku9-v0", {"size": 5, "opponent": None}),
        ("LianliankanSmall-v0", {"observation": "board"}),
        ("Lianliankan-v0", {"rows": 4, "cols": 4, "kinds": 4, "mask": "tiles", "gravity": "left"}),
    ],
)
def test_a_game_is_that_of_the_array_env(env_id, options):
    text, array, rng = make_text_env(env_id, **options), make(f"griddojo/{env_id}", **options), random.Random(0)
    for seed in range(2):
        (_, info), _, ends = text.reset(seed=seed), array.reset(seed=seed), (False, False)
        while not any(ends):
            assert np.array_equal(text.get_state().board, array.get_state().board)
            offered = {tuple(actions_of(text.game, move)) for move in info["legal_moves"]}
            if text.game.name == "lianliankan":
                shuffle = {(text.game.cells,)} if array.action_masks()[-1] else set()
                assert offered == {*find_links(array.get_state().board[0], text.game.border), *shuffle}
            else:
                assert offered == {(action,) for action in np.flatnonzero(array.action_masks())}
            _, reward, *ends, info = text.step(said(move := rng.choice(info["legal_moves"])))
            steps = [array.step(action) for action in actions_of(text.game, move)]
            assert (reward, *ends) == (sum(step[1] for step in steps), *steps[-1][2:4])
            assert (info["move"], info["is_success"]) == (move, steps[-1][4]["is_success"])
        assert info["legal_moves"] == []
        with pytest.raises(ResetNeeded):
            text.step(said(move))


@pytest.mark.parametrize(
    "reply",
    [
        "The 7 belongs on the left, so:\n\n<answer>right</answer>\nGood luck!",
        "<answer>up</answer> No, wait. <answer>right</answer>",
        "<think>I end with <answer>MOVE</answer>. Maybe <answer>up</think><answer>right</answer></answer>",
        "<answer>right</answer> and then perhaps <answer>up",
        "<ANSWER> Right </Answer>",
        "< answer >\n`right`\n</ answer >",
        "<answer>**RIGHT**.</answer>",
        "<answer>```text\nright\n```</answer>",
        "<answer>\\boxed{\\text{right}}</answer>",
        '<answer>"R"</answer>',
        "＜ａｎｓｗｅｒ＞　ＲＩＧＨＴ。＜／ＡＮＳＷＥＲ＞",
        "<answer>向右</answer>",
        "<answer>move the blank right</answer>",
    ],
)
def test_answers_are_read_as_models_write_them(reply):
    assert started("Puzzle8-v0", CORNER).step(reply)[4]["move"] == "right"


@pytest.mark.parametrize(
    ("env_id", "options", "start", "move", "answers"),
    [
        ("Gomoku15-v0", {}, {"moves": []}, "h12", ["H12", "h 12", "(h, 12)", "**Ｈ１２**"]),
        ("Lianliankan-v0", SMALL, PAIRS, "r1c3-r1c4", ["R1C3 R1C4", "(1,3), (1, 4)", "r1c3 and r1c4", "r1c3－r1c4"]),
        ("Lianliankan-v0", SMALL, PAIRS, "r1c4-r1c3", ["r1c4 -> r1c3", "（１，４）和（１，３）"]),
        ("Lianliankan-v0", SMALL, PAIRS, "shuffle", ["Reshuffle", "洗牌"]),
    ],
)
def test_each_games_moves_have_several_spellings(env_id, options, start, move, answers):
    assert {started(env_id, start, **options).step(said(answer))[4]["move"] for answer in answers} == {move}


@pytest.mark.parametrize(
    ("env_id", "options", "start", "illegal", "unreadable"),
    [
        ("Puzzle8-v0", {}, CORNER, {"left": "edge"}, ["up right", "7", "not up", "", "MOVE"]),
        (
            "Gomoku15-v0",
            {"rule": "renju", "opponent": None},
            {"moves": "f8a1g8a3h9a5h10a7"},
            {"f8": "a stone", "p1": "a1 to o15", "a0": "a1 to o15", "h8": "forbidden"},
            ["h8 h9", "h", "8", "h" + "9" * 150],
        ),
        (
            "Lianliankan-v0",
            {**SMALL, "shuffles": 0},
            PAIRS,
            {
                "r1c1-r1c2": "1 and 2",
                "r1c1-r2c2": "no path",
                "r1c1-r1c1": "itself",
                "r1c3-r2c3": "r2c3 is empty",
                "r1c4-r1c5": "r1c1 to r2c4",
                "shuffle": "no shuffle",
            },
            ["r1c3", "r1c3-r1c4-r1c1", "1,31,4"],
        ),
    ],
)
def test_a_bad_reply_is_explained_and_counted_and_moves_nothing(env_id, options, start, illegal, unreadable):
    env = started(env_id, start, retries=20, **options)
    before = env.get_state()
    for answer, reason in [*illegal.items(), *dict.fromkeys(unreadable, "Your").items()]:
        prompt, *outcome, info = env.step(said(answer))
        assert outcome == [0, False, False]
        assert (info["illegal_action"], info["unreadable_reply"]) == (answer in illegal, answer not in illegal)
        assert reason in info["message"]
        assert prompt == f"{info['message']}\n\n{env.prompter.prompt(before)}"
    assert (info["illegal_replies"], info["unreadable_replies"]) == (len(illegal), len(unreadable))
    assert all(map(np.array_equal, env.get_state().episodes, before.episodes))


def test_retries_are_for_each_move_and_then_the_game_is_forfeited():
    env, array = started("Puzzle8-v0", CORNER), make("Puzzle8", illegal_action="terminate")
    steps = [env.step(reply) for reply in ("", "right", said("up"), said("left"), "", said("left"))]
    assert [step[4]["retries_left"] for step in steps] == [1, 0, 2, 1, 0, 0]
    assert [step[2] for step in steps] == [step[4]["forfeit"] for step in steps] == [False] * 5 + [True]
    array.reset(options=CORNER)
    assert (steps[2][1], steps[5][1]) == (array.step(0)[1], array.step(2)[1]) == (-1, -199)
    assert started("Gomoku9-v0", None, illegal_action="terminate").step("")[1:3] == (-1, True)
    with pytest.raises(IllegalActionError, match="edge"):
        started("Puzzle8-v0", CORNER, illegal_action="raise").step(said("left"))


@pytest.mark.parametrize("filler", ["<answer>", "</answer>", "< ", " ", "\u0301\u0316", "{0}%s\0\ud800"])
def test_a_megabyte_is_only_text(filler):
    env, text = started("Puzzle8-v0", CORNER), filler * (2**20 // len(filler))
    prompt, *_, info = env.step(said(f"a{text}b"))
    assert info["unreadable_reply"]
    assert len(prompt.encode()) < 1500
    assert env.step(f"<{text}{said('right')}")[4]["move"] == "right"


def test_the_styles_of_prompt():
    def prompt(**options):
        return make_text_env("Puzzle8-v0", **options).reset(options=CORNER)[0]

    assert "   c1 c2 c3\nr1  1  2  3\nr2  4  5  6\nr3  0  7  8\n\n" in prompt()
    assert "Legal" not in prompt()
    assert prompt(prompt="board") == "123\n456\n078"
    assert prompt(prompt="compact", list_moves=True) == (
        "123\n456\n078\nLegal moves: up, right\nReply with <answer>MOVE</answer>."
    )
    assert "空格" in prompt(language="zh")
    assert started("Puzzle8-v0", CORNER).step(prompt())[4]["unreadable_reply"]


def test_the_rules_in_force_are_told_in_both_languages():
    variants = [("Lianliankan-v0", {"gravity": gravity}) for gravity in GRAVITIES]
    variants += [("Lianliankan-v0", {"border": True}), ("Lianliankan-v0", {"shuffles": 0}), ("Puzzle8-v0", {})]
    variants += [("Gomoku9-v0", {"rule": rule, "opponent": None}) for rule in ("freestyle", "standard", "renju")]
    games = [make_text_env(env_id, **options).game for env_id, options in variants]
    assert len({game.text_rules(language).rules() for game in games for language in ("en", "zh")}) == 2 * len(games)
    for texts in (TextRules.texts, *(game.text_rules("en").texts for game in games)):
        english, chinese = ({key: set(re.findall(r"{\w+}", t)) for key, t in each.items()} for each in texts.values())
        assert english == chinese


def test_rows_may_count_from_the_bottom():
    env = started("Gomoku9-v0", None, rows_from="bottom", opponent=None)
    assert " 1 X . ." in env.step(said("a1"))[0]
    assert env.get_state().board[0, 8, 0] == 1


@pytest.mark.parametrize(("mask", "moves"), [("links", 1), ("tiles", 3)])
def test_a_move_that_the_array_env_has_begun_is_finished(mask, moves):
    env = started("Lianliankan-v0", {"board": tiles("1 1 2 2 / . . . .")}, mask=mask, **SMALL)
    env.array_env.step(0)
    assert len(env.prompter.legal_moves(env.get_state())) == moves
    assert env.step(said("r1c3-r1c4"))[4]["illegal_action"] == (mask == "links")
    assert env.step(said("r1c2-r1c1"))[4]["is_success"] == (mask == "tiles")
    assert not env.get_state().board[0, 0, :2].any()


def test_a_game_without_texts_of_its_own_has_a_text_env(monkeypatch):
    monkeypatch.setattr(Gomoku, "text_rules", Game.text_rules)
    env = started("Gomoku9-v0", {"moves": "a1"}, opponent=None)
    assert env.step(said("a1"))[4]["illegal_action"]
    assert env.step(said("b1 c1"))[4]["unreadable_reply"]
    assert "You are Black." in env.step(said("b1"))[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"langauge": "zh"}, "'language'"), ({"language": "fr"}, "en, zh"), ({"retries": -1}, "retries must")],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        make_text_env("Puzzle8-v0", **options)
    with pytest.raises(InputError, match="A reply is text"):
        started("Puzzle8-v0", CORNER).step(3)
