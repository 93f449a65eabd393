import os

import pytest

from faults import DAMAGES, READ_ONLY, full_disk
from griddojo.core.compiler import kernel_cache
from griddojo.core.jit import kernel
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

    def run(home, first=""):
        env = {
            **os.environ,
            "GRIDDOJO_HOME": str(home),
            "PYTHONDONTWRITEBYTECODE": "1",
            "NUMBA_CACHE_DIR": "",
        }
        return python(f"{first}\nfrom toy.caller import answer; print(answer())", cwd=tmp_path, env=env)

    return run


def test_a_kernel_is_cached_until_a_file_that_it_depends_on_changes(toy, tmp_path):
    first, second = toy(tmp_path / "home"), toy(tmp_path / "home", READ_ONLY)
    assert first.stderr.count("compiling for this computer") == 1
    assert (first.stdout, second.stdout, second.stderr) == ("1\n", "1\n", "")
    (tmp_path / "toy" / "numbers.py").write_text("NUMBER = 2")
    changed = toy(tmp_path / "home", READ_ONLY)
    assert changed.stdout == "2\n"
    assert "(Read-only file system). Set GRIDDOJO_HOME" in changed.stderr


RECURSIVE = """
from griddojo.core.jit import kernel

@kernel
def value(depth):
    return depth * value(depth - 1) if depth else 1
"""


def test_a_cached_kernel_finds_one_that_calls_itself_even_if_that_is_compiled_anew(toy, tmp_path):
    (tmp_path / "toy" / "callee.py").write_text(RECURSIVE)
    (tmp_path / "toy" / "caller.py").write_text(CALLER.replace("value()", "value(len(range(4)))"))
    first, second = toy(tmp_path / "home"), toy(tmp_path / "home")
    (answer,), values = (list(tmp_path.rglob(f"{name}-*.nbc")) for name in ("answer", "value"))
    written = answer.stat().st_mtime_ns
    for path in values:
        path.unlink()
    third = toy(tmp_path / "home", "import numba; numba.njit(lambda: 0)()")  # which shifts the names that Numba gives
    assert (first.stdout, second.stdout, third.stdout, second.stderr) == ("24\n", "24\n", "24\n", "")
    assert "compiling" in third.stderr
    assert answer.stat().st_mtime_ns == written


def doubled(number):
    return 2 * number


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Whether `doubled` has to be compiled for a number, as it would in a new process."""
    monkeypatch.setattr(kernel_cache, "_folder_for", lambda *modules: tmp_path)
    monkeypatch.setattr(kernel_cache.KernelCache, "_has_complained", False)

    def call(number):
        compiled = kernel(doubled)
        assert compiled(number) == 2 * number
        return not compiled.stats.cache_hits

    return call


def test_a_damaged_kernel_is_compiled_again(compiles, tmp_path):
    assert [compiles(3), compiles(3)] == [True, False]
    (path,) = tmp_path.iterdir()
    assert compiles(0.25)
    for damage in DAMAGES.values():
        path.write_bytes(damage(path.read_bytes()))
        assert [compiles(3), compiles(3), compiles(0.25)] == [True, False, False]


def test_kernels_work_on_a_full_disk(compiles, tmp_path, capsys):
    with full_disk(1000):
        assert [compiles(3), compiles(3)] == [True, True]
    assert capsys.readouterr().err.count("cannot keep kernels") == 1
    assert not list(tmp_path.iterdir())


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
