"""How long single-move tasks take to make and to grade, and a long reply to read, once the kernels are loaded.

python scripts/benchmarks/text_tasks.py
"""

import time

from griddojo import make_text_env
from griddojo_agents import text_reward, text_tasks

COUNTS = {"Puzzle8-v0": 1000, "Puzzle15-v0": 10, "LianliankanSmall-v0": 50, "Gomoku9-v0": 20, "Gomoku15-v0": 20}


def make_and_grade(env_id: str, count: int, seed: int) -> tuple[float, float]:
    started = time.process_time()
    tasks = text_tasks(env_id, count, seed=seed, answers=True)
    made = time.process_time()
    rewards = text_reward([task["completion"] for task in tasks], task=[task["task"] for task in tasks])
    assert set(rewards) == {1}
    return made - started, time.process_time() - made


if __name__ == "__main__":
    for env_id, count in COUNTS.items():
        make_and_grade(env_id, 1, 1)
        making, grading = make_and_grade(env_id, count, 0)
        print(f"{env_id}: {count:,} tasks made in {making:.2f} CPU s, and graded in {grading:.2f}", flush=True)
    env = make_text_env("Puzzle8-v0")
    for name, filler in {"words": "so I think ", "nothing but tags": "<answer>"}.items():
        env.reset(seed=0)
        started = time.process_time()
        env.step(filler * (2**20 // len(filler)) + "<answer>up</answer>")
        print(f"A megabyte of {name} is read in {1000 * (time.process_time() - started):.0f} CPU ms")
