"""Only what follows a model's reasoning is its answer."""

import pytest

from griddojo import make_text_env
from helpers import DATA, tiles

IDEA, ANSWER = "One idea is <answer>left</answer>, but no. ", "<answer>right</answer>"
MARKS = [
    ("<think>", "</think>"),
    ("<THINKING>", "</THINKING>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
]


@pytest.fixture
def env():
    env = make_text_env("Puzzle8-v0", retries=20)
    env.reset(options={"board": tiles("1 2 3 / 4 5 6 / 7 . 8")})
    return env


@pytest.mark.parametrize(("name", "move"), [("cut_in_think", ""), ("box_tokens", "right"), ("display_math", "right")])
def test_replies_from_the_field(env, name, move):
    info = env.step((DATA / "field" / f"reply_{name}.txt").read_text("utf-8"))[4]
    assert (info["move"], info["unreadable_reply"]) == (move, not move)


@pytest.mark.parametrize(("begin", "end"), MARKS)
def test_an_answer_inside_reasoning_is_never_played(env, begin, end):
    for reply in (begin + IDEA, begin + IDEA + end, f"{IDEA}{end}I give up.", f"{begin}So {ANSWER}"):
        info = env.step(reply)[4]
        assert (info["move"], info["unreadable_reply"]) == ("", True)
        assert "after its reasoning" in info["message"]
    for reply in (begin + IDEA + end + ANSWER, IDEA + end + ANSWER):
        assert env.prompter.read(reply, env.get_state()).move == (3,)


def test_reasoning_that_begins_again_has_not_ended(env):
    assert env.step(f"<think>Hm.</think>{ANSWER}<think>Or is it")[4]["unreadable_reply"]


@pytest.mark.parametrize(
    ("reply", "has_reasoned", "move"),
    [(IDEA, False, ()), (ANSWER, False, (3,)), (f"</think>{ANSWER} It", False, (3,)), (f"{ANSWER} It", True, (3,))],
)
def test_a_reply_that_is_cut_off_may_be_reasoning_that_the_prompt_began(env, reply, has_reasoned, move):
    assert env.prompter.read(reply, env.get_state(), is_cut_off=True, has_reasoned=has_reasoned).move == move


@pytest.mark.parametrize(
    "answer", [r"\(\mathbf{h8}\)", r"$$\boxed{\text{H8}}$$", "\\[\nh8\n\\]", "<|begin_of_box|>h8<|end_of_box|>"]
)
def test_maths_and_boxes_around_a_move_are_dropped(answer):
    (env := make_text_env("Gomoku9-v0", opponent=None)).reset(options={"moves": []})
    assert env.step(f"<answer>{answer}</answer>")[4]["move"] == "h8"
