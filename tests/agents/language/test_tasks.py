import functools
import json
import re
from collections import deque

import numpy as np
import pytest

from checks.task_rewards import check, check_tasks
from griddojo import InputError, make_text_env
from griddojo.core.planning import symmetries
from griddojo.gomoku.rules import RULES
from griddojo_agents import Judge, solve_lianliankan, text_environment, text_reward, text_tasks
from griddojo_agents.baselines.gomoku.prover.endgame import five_points
from griddojo_agents.language.stored import format_task, parse_task
from helpers import DATA, tiles

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def rewards(task, moves):
    return text_reward([f"<answer>{move}</answer>" for move in moves], task=[task["task"]] * len(moves))


def slid(board, move):
    """On a board of two rows and three columns, as text."""
    row, col = np.add(divmod(board.index("0"), 3), STEPS[move])
    tile = board[3 * row + col] if 0 <= row < 2 and 0 <= col < 3 else None
    return tile and board.translate(str.maketrans("0" + tile, tile + "0"))


@functools.cache
def distances():
    found, queue = {"123450": 0}, deque(["123450"])
    while queue:
        board = queue.popleft()
        for after in {slid(board, move) for move in STEPS} - {None, *found}:
            found[after] = found[board] + 1
            queue.append(after)
    return found


@pytest.mark.parametrize("moves_left", [None, 9, (4, 12)])
def test_puzzle_rewards_follow_a_plain_search(moves_left):
    for task in text_tasks("Puzzle8-v0", 8, rows=2, prompt="board", moves_left=moves_left, answers=True):
        board = task["prompt"][0]["content"].replace("\n", "")
        after = [distances().get(slid(board, move)) for move in STEPS]
        expected = [0.1 if each is None else 1 if each < distances()[board] else 0.2 for each in after]
        assert rewards(task, [*STEPS, "north"]) == [*expected, 0]
        assert {1, 0.2} <= set(expected)
        assert moves_left is None or np.min(moves_left) <= distances()[board] <= np.max(moves_left)
        assert text_reward([task["completion"]], task=[task["task"]]) == [1]


def test_a_best_pair_is_one_after_which_the_board_can_be_cleared():
    for task in text_tasks("Lianliankan-v0", 3, rows=4, cols=6, kinds=6, moves_left=(4, 8)):
        board, clears = parse_task(task["task"]).state.board[0], []
        assert 8 <= np.count_nonzero(board) <= 16
        for move in task["legal_moves"]:
            after = board.copy()
            after[int(move[1]) - 1, int(move[3]) - 1] = after[int(move[6]) - 1, int(move[8]) - 1] = 0
            clears.append(solve_lianliankan(after).status == "solved")
        assert rewards(task, task["legal_moves"]) == [1 if each else 0.2 for each in clears]
        assert set(clears) == {True, False}
        turned = ["-".join(move.split("-")[::-1]) for move in task["legal_moves"]]
        assert rewards(task, turned) == rewards(task, task["legal_moves"])


def best_moves(task):
    paid = rewards(task, task["legal_moves"])
    assert set(paid) == {1, 0.2}
    return {move for move, reward in zip(task["legal_moves"], paid, strict=True) if reward == 1}


def gomoku_task(moves, **options):
    return text_tasks("Gomoku9-v0", 1, boards=[moves], split="all", **options)[0]


def test_a_gomoku_task_pays_every_defence_or_every_win():
    block = gomoku_task("b1a1c1a9d1c9e1", rows_from="bottom", answers=True)
    assert block["completion"][0]["content"] == "<answer>f1</answer>"
    assert rewards(block, ["f1", "f9", "a1", "there"]) == [1, 0.2, 0.1, 0]
    assert best_moves(gomoku_task("c1e5d1e6e1")) == {"b1", "f1"}
    assert best_moves(gomoku_task("b5a9c5b9d5c9e5d9")) == {"a5", "f5", "e9"}  # the block keeps the open four


@pytest.mark.parametrize(
    "moves",
    ["e5", "c5c1d5d1e5e1", "b1a1c1a9d1c9c5i1d5i3e5i7e1"],
    ids=["no threat", "moves that may still win", "a block that loses too"],
)
def test_a_gomoku_position_in_doubt_makes_no_task(moves):
    with pytest.raises(InputError, match="no position"):
        gomoku_task(moves)


@pytest.mark.parametrize(
    ("env_id", "n", "options"),
    [
        ("Puzzle8-v0", 10, {}),
        ("LianliankanSmall-v0", 5, {}),
        ("Gomoku9-v0", 2, {}),
        *(pytest.param("Gomoku15-v0", 3, {"rule": rule}, marks=pytest.mark.slow) for rule in RULES),
    ],
)
def test_a_deeper_judge_finds_no_move_underpaid(env_id, n, options):
    counts = check_tasks(env_id, n, 2, **options)
    assert counts["moves"] >= 2 * n
    assert counts["underpaid"] == 0


def test_the_check_finds_a_best_move_that_a_task_leaves_out():
    task = gomoku_task("b5a9c5b9d5c9e5d9")
    state, best = parse_task(task["task"])
    with Judge(state.game) as judge:
        assert check(task | {"task": format_task(state, sorted(best)[1:])}, judge, None)["underpaid"] == 1


def test_default_gomoku_tasks_are_not_mostly_about_a_five():
    states = [parse_task(task["task"]).state for task in text_tasks("Gomoku9-v0", 8, size=7)]
    assert sum(any(five_points(state.board[0], colour, 0) for colour in (1, -1)) for state in states) <= 4


def test_a_task_of_version_1_pays_a_win_that_is_deep():
    task = {"task": (DATA / "field" / "task_two_wins.json").read_text("utf-8")}
    assert rewards(task, ["e4", "c9", "a1"]) == [1, 1, 0.2]


def test_a_task_of_version_1_pays_a_move_in_doubt_between_a_win_and_a_loss():
    stored = json.loads(json.loads((DATA / "tasks.json").read_text("utf-8"))[2]["task"])
    stored["position"]["board"] = board = np.zeros((9, 9), int).tolist()
    board[4][2:5], board[0][2:5] = [1] * 3, [-1] * 3
    win, block, neither = rewards({"task": json.dumps(stored)}, ["f5", "f1", "i9"])
    assert (win, neither) == (1, 0.2)
    assert 0.2 < block < 1


def test_tasks_are_different_and_repeatable_and_hold_no_answer():
    tasks = text_tasks("griddojo/Puzzle8-v0", 100, seed=3)
    assert tasks == json.loads(json.dumps(tasks)) == text_tasks("Puzzle8-v0", 100, seed=3)
    assert len({task["task"] for task in tasks + text_tasks("Puzzle8-v0", 20, seed=4)}) == 120
    assert set(tasks[0]) == {"prompt", "legal_moves", "task"}
    prompts = [task["prompt"][0]["content"] for task in tasks]
    assert len({"".join(sorted(prompt)) for prompt in prompts}) == 1  # they differ only in the order of the tiles
    assert set(text_reward(prompts, task=[task["task"] for task in tasks])) == {0}


def test_test_tasks_and_their_reflections_are_never_trained_on():
    def boards(split, seed):
        with pytest.raises(InputError, match=r"only .* different positions") as refusal:
            text_tasks("Puzzle8-v0", 300, seed=seed, split=split, scramble=(1, 6))
        n = int(re.search(r"only (\d+)", str(refusal.value))[1])
        tasks = text_tasks("Puzzle8-v0", n, seed=seed, split=split, scramble=(1, 6))
        assert len({task["task"] for task in tasks}) == n
        states = [parse_task(task["task"]).state for task in tasks]
        return {image.state.board.tobytes() for state in states for image in symmetries(state)}

    train, test = boards("train", 0), boards("test", 1)
    assert not train & test
    assert train | test == boards("all", 2)


def test_training_never_deals_the_boards_of_an_evaluation():
    def board(prompt):
        return prompt.split("The board now:")[1].split("\n\n")[0]

    def boards(**options):
        return {board(task["prompt"][0]["content"]) for task in text_tasks("Puzzle24-v0", 30, **scramble, **options)}

    scramble = {"scramble": 24}
    env, tool = make_text_env("Puzzle24-v0", **scramble), text_environment("Puzzle24-v0", **scramble)()
    evaluated = {board(env.reset(seed=seed)[0]) for seed in range(400)}
    assert boards(split="test") <= evaluated
    sets = [evaluated, boards(split="all"), boards(seed=1), {board(tool.reset(seed=n)) for n in range(2, 32)}]
    assert len(set.union(*sets)) == len(evaluated) + 90


@pytest.mark.parametrize(
    ("prompt", "reply", "reward"),
    [
        ("Go.", "<think>Perhaps {0}, but", 0),
        ("Go.", "<think>Perhaps {0}. No.</think>I give up.", 0),
        ("Go.", "Perhaps {0}. No.</think>I give up.", 0),
        ("Go.", "<think>Perhaps <answer>north</answer>.</think>{0}", 1),
        ("Go.<think>\n", "Perhaps {0}", 0),
        ("Go.<think>\n", "Well.</think>{0}", 1),
        ("Go.<think>\n\n</think>\n\n", "{0} It is the best.", 1),
    ],
)
def test_only_an_answer_after_the_reasoning_is_paid(prompt, reply, reward):
    (task,) = text_tasks("Puzzle8-v0", 1, answers=True)
    text = reply.format(task["completion"][0]["content"])
    completions = [text, [{"role": "assistant", "content": text}]]
    prompts = [prompt, [*task["prompt"], {"role": "assistant", "content": prompt}]]
    assert text_reward(completions, prompts=prompts, task=[task["task"]] * 2) == [reward] * 2


@pytest.mark.parametrize("sample", ["tasks.json", "tasks-2.json"])
def test_rewards_take_what_trl_passes_and_stored_tasks_still_open(sample):
    tasks = json.loads((DATA / sample).read_text("utf-8"))
    columns = {name: [task[name] for task in tasks] for name in ("task", "legal_moves")}
    others = {"prompts": [task["prompt"] for task in tasks], "completion_ids": [[1]] * 3, "trainer_state": None}
    assert text_reward(completions=[task["completion"] for task in tasks], **columns, **others) == [1, 1, 1]
    answer, task = tasks[0]["completion"][0]["content"], tasks[0]["task"]
    chats = [
        [{"role": "assistant", "content": [{"type": "text", "text": answer}]}],
        [{"role": "assistant", "content": None}, {"role": "tool", "content": answer}],
        [],
        [{"role": "assistant", "reasoning_content": answer, "content": ""}],
        [{"role": "assistant", "content": [{"type": "reasoning", "text": answer}]}],
    ]
    assert text_reward(chats, task=[task] * 5) == [1, 0, 0, 0, 0]
    assert sample == "tasks.json" or format_task(*parse_task(task)) == task
    assert text_reward([], task=[]) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: text_tasks("Puzzle8-v0", 0), "n must"),
        (lambda: text_tasks("Puzzle8-v0", 1, split="dev"), "split"),
        (lambda: text_tasks("Puzzle8-v0", 1, moves_left=(5, 2)), "LOW must not"),
        (lambda: text_tasks("Puzzle8-v0", 1, scrambel=3), "'scramble'"),
        (lambda: text_tasks("Lianliankan-v0", 1, shuffles=1), "shuffles=0"),
        (lambda: text_tasks("Lianliankan-v0", 1, rows=1, cols=2, kinds=1), "no position"),
        (lambda: text_reward(["up"]), "column task"),
        (lambda: text_reward(["up"], task=[]), "one task each"),
        (lambda: text_reward(["up"], task=["{}"]), "no task file"),
        (lambda: text_environment("Puzzle8-v0", size=3), "size"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_whole_game_through_the_tool():
    env = text_environment("Puzzle8-v0", boards=[tiles("1 2 3 / 4 5 6 / . 7 8")], max_steps=10)()
    assert "calling the tool" in env.reset(seed=0, prompt=[])
    assert "edge" in env.move("left")
    assert "r3  7  0  8" in env.move(" Right ")
    assert "won" in env.move("right")
    assert "over" in env.move("up")
    assert env.get_reward() == -2
    with pytest.raises(InputError, match="column seed"):
        env.reset(prompt=[])
    env.reset(seed=1)
    env.move("right")
    assert env.get_reward() == env.get_reward() == -10  # stopping costs as much as failing
