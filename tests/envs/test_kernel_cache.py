import os

import pytest

from helpers import ONE_ID_EACH, python

CALLER = """
from griddojo.core.jit import kernel
from toy.callee import value

@kernel
def answer():
    return value()
"""
CALLEE = """
from griddojo.core.jit import inline
from toy.numbers import NUMBER

@inline
def value():
    return NUMBER
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in {"__init__": "", "caller": CALLER, "callee": CALLEE, "numbers": "NUMBER = 1"}.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)

    def run(home):
        env = {
            **os.environ,
            "GRIDDOJO_HOME": str(home),
            "PYTHONDONTWRITEBYTECODE": "1",
            "NUMBA_CACHE_DIR": "",
        }
        return python("from toy.caller import answer; print(answer())", cwd=tmp_path, env=env)

    return run


def test_a_kernel_is_cached_until_a_file_that_it_depends_on_changes(toy, tmp_path):
    first, second = toy(tmp_path / "home"), toy(tmp_path / "home")
    assert "compiling the kernels of toy" in first.stderr
    assert (first.stdout, second.stdout, second.stderr) == ("1\n", "1\n", "")
    (tmp_path / "toy" / "numbers.py").write_text("NUMBER = 2")
    assert toy(tmp_path / "home").stdout == "2\n"


def test_kernels_work_without_a_writable_cache(toy, tmp_path):
    (tmp_path / "file").touch()
    result = toy(tmp_path / "file")
    assert result.stdout == "1\n"
    assert "set GRIDDOJO_HOME" in result.stderr


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_a_warm_first_step_compiles_nothing_and_imports_nothing_heavy(env_id):
    code = f"""
import sys, gymnasium as gym, griddojo
env = gym.make({env_id!r})
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(sys.modules.keys() & {{"torch", "pygame", "pettingzoo", "PIL"}})
"""
    python(code)
    warm = python(code)
    assert (warm.stdout, warm.stderr) == ("set()\n", "")
