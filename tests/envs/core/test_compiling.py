import gc
import io
import sys
from types import SimpleNamespace

import pytest
from numba import TypingError

from griddojo.core.compiler import pipeline, progress
from griddojo.core.jit import inline, kernel, subroutine


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=100.0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr(progress, "time", clock)
    return clock


def compile_for(clock, compilation, parts):
    """A kernel with parts that take a second each."""
    with compilation.step():
        for _ in range(parts):
            with compilation.step():
                clock.seconds += 1


def test_a_log_gets_a_notice_and_a_line_every_five_seconds_of_compiling(clock, capsys):
    compilation = progress.Progress()
    assert not compilation.is_compiling
    compile_for(clock, compilation, 7)
    assert compilation.is_compiling
    clock.seconds += 60
    assert not compilation.is_compiling
    compile_for(clock, compilation, 4)
    out, err = capsys.readouterr()
    notice, *lines = err.splitlines()
    assert (out, "once" in notice) == ("", True)
    assert lines == ["griddojo: compiling, 6 functions in 5 s", "griddojo: compiling, 12 functions in 10 s"]


def test_a_terminal_gets_one_line_that_is_rewritten_and_then_wiped(clock, monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    for name in ("stderr", "__stderr__"):
        monkeypatch.setattr(sys, name, terminal)
    compile_for(clock, progress.Progress(), 7)
    _, line = terminal.getvalue().split("\n")
    *_, last, wiped, rest = line.split("\r")
    assert (last, wiped, rest) == ("griddojo: compiling, 8 functions in 7 s", " " * len(last), "")


def test_without_standard_error_nothing_goes_among_the_results(clock, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    compile_for(clock, progress.Progress(), 7)
    assert capsys.readouterr().out == ""


@inline
def twice(number):
    return 2 * number


@inline
def merged(number):
    return twice(number) + 1


@subroutine
def apart(number):
    return twice(number) + 2


def test_a_part_is_compiled_once_for_all_kinds_of_caller(monkeypatch, tmp_path):
    monkeypatch.setattr("griddojo.core.compiler.kernel_cache._folder_for", lambda *modules: tmp_path)
    monkeypatch.setattr(pipeline, "compilation", compilation := progress.Progress())
    assert kernel(lambda number: twice(number) + merged(number) + apart(number))(5) == 33
    assert compilation.functions == 4


def test_a_kernel_that_fails_to_compile_leaves_the_garbage_collector_running():
    with pytest.raises(TypingError):
        kernel(lambda number: number.missing)(1)
    assert gc.isenabled()
