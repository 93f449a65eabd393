"""Measure the desktop application in a real window: its start, its frames while the AI works, and its idle load.

    python scripts/benchmarks/desktop.py

On Linux with no display it starts Xvfb. With no audio device, the music is mixed all the same.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import pygame
import typer

from griddojo_agents import load_replay, record
from griddojo_agents.pretrained import PREFIX, pretrained_names
from griddojo_app.desktop.app import App
from griddojo_app.desktop.routes import Routes, imports, screens_of
from griddojo_app.desktop.window import Window, require_display
from griddojo_app.games import GAMES
from griddojo_app.games.jobs import spare_a_core, workers_have_stopped
from griddojo_app.games.kinds import KINDS
from griddojo_app.output import print_table

#: The command itself, which ends as soon as its window has been shown and drawn.
FIRST_FRAME = """
import os, griddojo_app.cli
from griddojo_app.desktop.sound.speaker import Speaker
Speaker.open = lambda _: os._exit(0)
griddojo_app.cli.main(["play"])
"""
SLOW_FRAME = 0.033
#: The env, the agent and the env's arguments of each game's reviewed episodes.
REVIEWED: dict[str, tuple[str, str, dict[str, Any]]] = {
    "gomoku": ("Gomoku-v0", "sparring:8", {"opponent": "sparring:8"}),
    "puzzle": ("Puzzle15-v0", "random", {"max_steps": 200}),
    "lianliankan": ("Lianliankan-v0", "greedy", {}),
}


class TimedWindow(Window):
    def run_for(self, seconds: float, act: Callable[[], bool] = lambda: False) -> list[float]:
        """Returns the time from each frame to the next, for the frames in which `act` returns true."""
        self._act, self._end, self._gaps = act, time.perf_counter() + seconds, list[float]()
        self._counted_at: float | None = None
        self.app.is_running = True
        self.run()
        return self._gaps

    def turn(self, events: list[pygame.Event]) -> None:
        super().turn(events)
        now = time.perf_counter()
        if self._counted_at is not None:
            self._gaps.append(now - self._counted_at)
        self._counted_at = now if self._act() else None
        self.app.is_running = now < self._end


def start_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_FRAME], check=True)
    return time.perf_counter() - started


def show(app: App, game: str, **setup: Any) -> Any:
    screens = screens_of(app)
    app.show(screen := screens.game(game, screens.new_game(game, KINDS[game].setup(**setup))))
    screen.flow.resume()
    return screen.flow


def thinking_frames(window: TimedWindow, agent: str, size: int, seconds: float) -> list[float]:
    """The agent plays itself, with move numbers and the engine's analysis on."""
    gaps: list[float] = []
    while sum(gaps) < seconds:
        flow = show(window.app, "gomoku", size=size, black=agent, white=agent)
        flow.advice.switch_analysis()
        while not flow.is_over and sum(gaps) < seconds:
            gaps += window.run_for(5, lambda: flow.is_thinking)  # noqa: B023
    return gaps


def reviewing_frames(window: TimedWindow, game: str, seconds: float) -> list[float]:
    """A review is computed while its game is played through, at four times the speed."""
    gaps: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.count():
            env, agent, arguments = REVIEWED[game]
            replay = load_replay(record(env, agent, Path(folder, "game.json"), seed=seed, env_args=arguments))
            window.app.show(screen := screens_of(window.app).review(replay))
            screen.speed = 4
            while not screen.grading.is_done and sum(gaps) < seconds:
                if not screen.is_playing:
                    screen.toggle_playing()
                gaps += window.run_for(1, lambda: not screen.grading.is_done)
            if sum(gaps) >= seconds:
                break
    return gaps


def summary(frames: list[float]) -> str:
    median, slow = 1000 * np.quantile(frames, (0.5, 0.99))
    share = f"{np.mean(np.array(frames) < SLOW_FRAME):.1%} of {len(frames):,} under 33 ms"
    return f"{share}; median {median:.1f} ms, 99% {slow:.1f} ms"


def idle_share(window: TimedWindow, seconds: float) -> float:
    window.run_for(4)  # until the music and the solver are ready
    started, used = time.perf_counter(), time.process_time()
    window.run_for(seconds)
    return (time.process_time() - used) / (time.perf_counter() - started)


def main(seconds: float = 30, opponent: list[str] | None = None, size: int = 19) -> None:
    """Frames are timed for `seconds` with each opponent: by default the engine, and a pretrained network."""
    networks = [(PREFIX + name, n) for name in pretrained_names("gomoku") for n in (15, 9) if str(n) in name]
    opponents = [(name, size) for name in opponent] if opponent else [("threat:ms=1000", size), *networks[:1]]
    with ExitStack() as stack:
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
            command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
            server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
            stack.callback(server.terminate)
            assert server.stdout
            os.environ.update(DISPLAY=f":{int(server.stdout.readline())}", SDL_AUDIODRIVER="dummy")
        starts = [start_seconds() for _ in range(6)][1:]
        rows = [("menu, warm start", f"median {statistics.median(starts):.2f} s, longest {max(starts):.2f} s")]

        require_display()
        spare_a_core()
        imports().result()
        stack.callback(workers_have_stopped, 60)
        stack.callback(pygame.display.quit)
        app = stack.enter_context(
            closing(App(Path(stack.enter_context(tempfile.TemporaryDirectory())), Routes, seed=0))
        )
        app.settings.override(move_numbers=True)
        window = TimedWindow(app)
        rows.append(("idle: menu", f"{idle_share(window, 5):.1%} of a core"))
        for game in GAMES:
            show(app, game)
            rows.append((f"idle: {game}, clock running", f"{idle_share(window, 5):.1%} of a core"))
        for name, side in opponents:
            rows.append((f"frames: {name}, {side}x{side}", summary(thinking_frames(window, name, side, seconds))))
        rows += [(f"frames: review, {game}", summary(reviewing_frames(window, game, seconds))) for game in REVIEWED]
    print_table("The desktop application", ("what", "measured"), rows)


if __name__ == "__main__":
    typer.run(main)
