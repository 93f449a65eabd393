import functools
import json
from collections import deque

import numpy as np
import pytest

from griddojo import InputError
from griddojo.core.planning import symmetries
from griddojo_agents import solve_lianliankan, text_environment, text_reward, text_tasks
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
        board, clears = parse_task(task["task"]).board[0], []
        assert 8 <= np.count_nonzero(board) <= 16
        for move in task["legal_moves"]:
            after = board.copy()
            after[int(move[1]) - 1, int(move[3]) - 1] = after[int(move[6]) - 1, int(move[8]) - 1] = 0
            clears.append(solve_lianliankan(after).status == "solved")
        assert rewards(task, task["legal_moves"]) == [1 if each else 0.2 for each in clears]
        assert set(clears) == {True, False}


def test_a_gomoku_task_has_a_best_move_and_a_worse_one():
    (task,) = text_tasks("Gomoku9-v0", 1, answers=True, size=7, moves_left=(1, 6))
    assert text_reward([task["completion"]], task=[task["task"]]) == [1]
    assert 0.2 in rewards(task, task["legal_moves"][:2])
    must_block = ["b1a1c1a9d1c9e1"]
    (task,) = text_tasks("Gomoku9-v0", 1, boards=must_block, split="all", rows_from="bottom", answers=True)
    assert task["completion"][0]["content"] == "<answer>f1</answer>"
    assert rewards(task, ["f1", "f9", "a1", "there"]) == [1, 0.2, 0.1, 0]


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
        with pytest.warns(UserWarning, match="so they repeat"):
            tasks = text_tasks("Puzzle8-v0", 300, seed=seed, split=split, scramble=(1, 6))
        assert len(tasks) == 300
        states = map(parse_task, {task["task"] for task in tasks})
        return {image.state.board.tobytes() for state in states for image in symmetries(state)}

    train, test = boards("train", 0), boards("test", 1)
    assert not train & test
    assert train | test == boards("all", 2)


def test_rewards_take_what_trl_passes_and_stored_tasks_still_open():
    tasks = json.loads((DATA / "tasks.json").read_text("utf-8"))
    columns = {name: [task[name] for task in tasks] for name in ("task", "legal_moves")}
    others = {"prompts": [task["prompt"] for task in tasks], "completion_ids": [[1]] * 3, "trainer_state": None}
    assert text_reward(completions=[task["completion"] for task in tasks], **columns, **others) == [1, 1, 1]
    answer, task = tasks[0]["completion"][0]["content"], tasks[0]["task"]
    chats = [
        [{"role": "assistant", "content": [{"type": "text", "text": answer}]}],
        [{"role": "assistant", "content": None}, {"role": "tool", "content": answer}],
        [],
    ]
    assert text_reward(chats, task=[task] * 3) == [1, 0, 0]
    assert format_task(parse_task(task)) == task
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
    with pytest.warns(UserWarning, match="column seed"):
        env.reset()
    env.move("right")
    assert env.get_reward() == env.get_reward() == -10  # stopping costs as much as failing
