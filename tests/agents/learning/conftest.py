import sys
from pathlib import Path

import pytest


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes `mine.py` into a new current folder, as a user would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source):
        sys.modules.pop("mine", None)
        Path("mine.py").write_text(source)

    yield write
    sys.modules.pop("mine", None)


@pytest.fixture
def resumed(monkeypatch, tmp_path):
    """Trains twice: straight through, and with a kill between two checkpoints. Both must end alike."""
    from griddojo_agents import train
    from griddojo_agents.learning.training.trainer import Trainer

    class KillError(Exception):
        pass

    def check(recipe, overrides):
        overrides = overrides | {"checkpoint_seconds": 0}
        whole, advance, calls = train(recipe, tmp_path / "whole", overrides=overrides), Trainer.advance, []

        def advance_and_die(self, pool):
            calls.append(metrics := advance(self, pool))
            if len(calls) == 2:
                raise KillError
            return metrics

        with monkeypatch.context() as patch, pytest.raises(KillError):  # noqa: PT012
            patch.setattr(Trainer, "advance", advance_and_die)
            train(recipe, tmp_path / "killed", overrides=overrides)
        killed = train(resume=tmp_path / "killed", trust=True)
        first, second = ((run / "checkpoints" / "latest.safetensors").read_bytes() for run in (whole, killed))
        assert first == second
        return whole

    return check


@pytest.fixture(autouse=True)
def _no_curves(request, monkeypatch):
    """Drawing a run's curve takes longer than a tiny run. A module that never looks at one sets `CURVES = False`."""
    if not getattr(request.module, "CURVES", True):
        monkeypatch.setattr("griddojo_agents.learning.training.trainer.save_curve", lambda run: None)
