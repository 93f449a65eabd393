import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from chat_server import ChatServer

# Kernels and tables are kept between runs, but out of the user's own folders.
os.environ.setdefault("GRIDDOJO_HOME", str(Path(__file__).parents[1] / ".cache" / "tests"))
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = "1"  # on a busy machine, torch's threads spend their time waiting for each other
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime would report to its maker
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore Ctrl-C

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


class Reference:
    """Other people's cases with known answers."""

    def __init__(self, folder):
        self.folder = folder

    def cases(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text("utf-8").splitlines()]

    def optimal_lengths(self, name):
        return [int(n) for n in re.findall(r", optimal (\d+)", (self.folder / name).read_text("utf-8"))]


@pytest.fixture
def reference():
    folder = os.environ.get("GRIDDOJO_REFERENCE_DATA")
    if not folder:
        pytest.skip("GRIDDOJO_REFERENCE_DATA does not name a folder of reference cases")
    return Reference(Path(folder).absolute())


@pytest.fixture
def display():
    """The environment for a program that is to open real windows, on an X server of its own."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("real windows need Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
        finally:
            server.terminate()


@pytest.fixture
def server():
    """A mock of a language model's server."""
    pytest.importorskip("openai")
    with closing(ChatServer()) as mock:
        yield mock
