"""Records agents' episodes as video."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from griddojo.core.env import GameEnv
from griddojo.core.errors import check_int
from griddojo.core.state import State
from griddojo.rendering.themes import MAX_RENDER_SIZE, MIN_RENDER_SIZE
from griddojo_agents.evaluation import play_episodes
from griddojo_agents.film import Film, Take
from griddojo_agents.progress import progress_bar
from griddojo_agents.registry import agents_in_use
from griddojo_agents.tasks import Task
from griddojo_agents.video import MAX_GIF_FPS, check_suffix, write_video

T = TypeVar("T")

MAX_FPS = 120


def record(
    env: Any,
    agents: Any,
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    fps: int = 25,
    resolution: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Path:
    """Write one episode of each agent, side by side on the same start, to an `.mp4`, `.gif` or `.png`.

    It is the episode that `evaluate` plays first with this seed. `resolution` is a board's longer side.
    """
    path = Path(out).expanduser()
    fps = check_int("fps", fps, 1, MAX_GIF_FPS if check_suffix(path) == ".gif" else MAX_FPS)
    seed, task = check_int("seed", seed, 0), Task.of(env, env_args).varied()
    if resolution is not None:
        task = task.changed({"render_size": check_int("resolution", resolution, MIN_RENDER_SIZE, MAX_RENDER_SIZE)})
    with task.make() as single, agents_in_use(agents, single, seed) as players:
        takes = [_shoot(single, label, agent, seed) for label, agent in players]
    view = single.game.view(single.theme)
    film = Film(takes, view, view.frame_size(single.render_size), fps, single.game.render_fps)
    with progress_bar(path.name, len(film), show=progress) as update:
        write_video(path, film, fps, update)
    return path


class _Witness:
    """Collects the position after every ply, the opponent's included."""

    def __init__(self) -> None:
        self.states: list[State] = []

    def show(self, state: State) -> None:
        self.states.append(state)

    def wait_for(self, thinker: Callable[[], T]) -> T:
        return thinker()


def _shoot(env: GameEnv, label: str, agent: Any, seed: int) -> Take:
    env.batch.spectator = witness = _Witness()
    play_episodes(env.batch, agent, range(seed, seed + 1), lambda _: witness.show(env.get_state()))
    title, outcome = env.game.captions(label, witness.states[-1])
    return Take(title, witness.states, outcome)
