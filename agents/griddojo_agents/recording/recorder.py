"""`record`, which writes agents' episodes or replays as a video, a still or a record."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import get_actions, offers
from griddojo.core.arrays import Array
from griddojo.core.catalogue import game_types
from griddojo.core.env import single_env
from griddojo.core.errors import check_choice, check_flag, check_int, check_names, check_number
from griddojo.files.folders import newest_copy
from griddojo.files.paths import user_path
from griddojo.rendering.themes import DEFAULT_THEME, MAX_RENDER_SIZE, MIN_RENDER_SIZE, THEMES, check_render_size
from griddojo_agents.agent.base import Analysis, CanAnalyse
from griddojo_agents.agent.fingerprints import env_files, files_of
from griddojo_agents.agent.registry import agents_in_use, as_list
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.seeds import MAX_SEED, first_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.episodes.traces import agent_replay
from griddojo_agents.recording.film import MAX_TRACKS, Film, Style
from griddojo_agents.recording.timeline import Track
from griddojo_agents.recording.video import MAX_GIF_FPS, PICTURE_SUFFIXES, write_still, write_video
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.files import READING_OPTIONS
from griddojo_agents.replays.replay import replay_suffixes
from griddojo_agents.runtime.documents import output_path, refuse_overwriting
from griddojo_agents.runtime.notebook import IN_NOTEBOOK, ShownPath
from griddojo_agents.runtime.progress import progress_bar

MAX_FPS, MAX_SPEED = 120, 100

_STYLE_ARGUMENTS = ("theme", "render_size", "tile_numbers")


def record(
    env: Any = None,
    agents: Any = None,
    out: str | os.PathLike[str] | None = None,
    *,
    replay: Any = None,
    game: int = 1,
    seed: int = 0,
    fps: int = 25,
    speed: float = 1,
    resolution: int | None = None,
    caption: str = "",
    overlay: Any = False,
    numbers: bool = False,
    move: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Path:
    """Write an `.mp4`, a `.gif` or a `.png` still of agents in an env, or of replays. Several go side by side.

    Agents play the episode that `evaluate` plays first with this seed, through the env's wrappers. `replay` is a
    `Replay`, a file that `load_replay` reads, or a list of those, and `game` picks one in a file that has several.
    For a replay, `env_args` takes `theme`, the options of `load_replay`, and a puzzle's `image` and
    `tile_numbers`.

    `resolution` is a board's longer side. `overlay` shows move probabilities or the best line: True for each agent's
    own, or any agent for its view of every move. `numbers` numbers Gomoku's stones. A still shows the end, or the
    position after `move` moves, which in Lianliankan are pairs.

    If `out` is a file that `Replay.save` writes, the game itself is saved. It may not be a file that the call reads.
    """
    if out is None:
        raise InputError("Say where to write, as in out='game.mp4'.")
    if (replay is None) == (env is None) or (replay is not None and agents):
        raise InputError("Give either an env and agents, or a replay.")
    path, seed = user_path(out), check_int("seed", seed, 0, MAX_SEED)
    if (suffix := path.suffix.lower()) not in (*PICTURE_SUFFIXES, ".json"):
        notations = (name for game_type in game_types() for name in replay_suffixes(game_type))
        check_choice("file type", suffix, [*PICTURE_SUFFIXES, *notations])
    fps = check_int("fps", fps, 1, MAX_GIF_FPS if suffix == ".gif" else MAX_FPS)
    speed = check_number("speed", speed, 1 / MAX_SPEED, MAX_SPEED)
    if move is not None and suffix != ".png":
        raise InputError("A move can be chosen only for a still. Write a .png.")
    if move is not None:
        check_int("move", move, 0)
    task = None if env is None else Task.of(env, env_args).varied()
    arguments = dict(env_args or {}) if task is None else task.arguments
    refuse_overwriting([path], _inputs(replay, [*as_list(agents), overlay], arguments))
    if resolution is not None:
        check_int("resolution", resolution, MIN_RENDER_SIZE, MAX_RENDER_SIZE)
    size = check_render_size(resolution or arguments.get("render_size"))
    theme = check_choice("theme", arguments.get("theme", DEFAULT_THEME), THEMES)
    style = Style(size, theme, caption, numbers, check_flag("tile_numbers", arguments.get("tile_numbers", True)))
    output_path(path, suffix)
    if task is not None:
        _check_played(task, env, [] if agents is None else as_list(agents), overlay, suffix)
    with ExitStack() as stack:
        if task is None:
            tracks = _shown(replay, game, arguments)
        else:
            tracks = _played(task, env, agents, seed, overlay is True, stack)
        if suffix not in PICTURE_SUFFIXES:
            check_int(f"The number of games for a {suffix} file", len(tracks), 1, 1)
            return newest_copy(tracks[0].replay.save(path))
        if overlay is not True and overlay:
            tracks = [Track(track.replay, _analyst(overlay, track.replay, seed, stack)) for track in tracks]
        if overlay and not any(offers(track.analyst, CanAnalyse) for track in tracks):
            raise InputError(
                "An overlay needs an agent that has `analyse`, as a network or an engine does. "
                "For a replay, or to show any other agent's moves, name the agent with --analyst."
            )
        film = Film(tracks, style, fps, speed)
        if suffix == ".png":
            write_still(path, film.still(move))
        else:
            with progress_bar(path.name, len(film), show=progress) as update:
                write_video(path, film, fps, update)
    return ShownPath(newest_copy(path))


def _inputs(replays: Any, agents: list[Any], arguments: Mapping[str, Any]) -> Iterator[Any]:
    """All that may name a file to be read. Pictures can be given as a list, and as folders."""
    yield from (*as_list(replays), *env_files(arguments))
    for agent in agents:
        yield from files_of(agent)
    for value in as_list(arguments.get("image")):
        yield value
        if value and isinstance(value, str | os.PathLike):
            with suppress(OSError, ValueError):
                yield from user_path(value).iterdir()


def _check_played(task: Task, env: Any, agents: list[Any], overlay: Any, suffix: str) -> None:
    if suffix not in PICTURE_SUFFIXES:
        check_choice("file type", suffix, [*PICTURE_SUFFIXES, *replay_suffixes(task.game_type)])
        check_int(f"The number of games for a {suffix} file", len(agents) or 1, 1, 1)
    TaskSpec.check(task, env, [*agents, overlay or None])


def _played(task: Task, given: Any, agents: Any, seed: int, with_analysis: bool, stack: ExitStack) -> list[Track]:
    env, tracks = stack.enter_context(task.make()), []
    task_spec, job = TaskSpec.of(task, given), next(Starts.dealt(task, 1, first_seed(seed)).jobs(in_batches=False))
    for spec in task_spec.agent_specs([] if agents is None else agents, seed, MAX_TRACKS):
        (played,) = task_spec.play(spec, job, "moves")
        cosmetics = env.game.pictures.cosmetics(played.rollout.first.position)
        replay = _with_cosmetics(agent_replay(played, 0, spec.label), cosmetics)
        analyst = stack.enter_context(spec.made(env, seed)) if with_analysis else None
        tracks.append(Track(replay, analyst, int(played.rollout.results["colour"][0])))
    return tracks


def _shown(replays: Any, game: int, arguments: dict[str, Any]) -> list[Track]:
    """Some arguments say how to read a file, and a cosmetic option such as `image` changes how a game is drawn."""
    cosmetics = (name for game_type in game_types() for name in game_type.cosmetic_options) if arguments else ()
    check_names("argument for a replay", arguments, [*_STYLE_ARGUMENTS, *cosmetics, *READING_OPTIONS])
    tracks = []
    for replay in as_list(replays):
        if isinstance(replay, str | os.PathLike):
            replay = load_replay(replay, game, **{name: arguments.get(name) for name in READING_OPTIONS})
        if not isinstance(replay, Replay):
            raise InputError(f"Expected a Replay or the path of one, not {replay!r}.")
        tracks.append(Track(_with_cosmetics(replay, arguments)))
    return tracks


def _with_cosmetics(replay: Replay, arguments: dict[str, Any]) -> Replay:
    game = replay.game
    given = {name: arguments[name] for name in game.cosmetic_options if arguments.get(name) not in (None, "")}
    changed = {name: value for name, value in given.items() if getattr(game, name) != value}
    return dataclasses.replace(replay, game=dataclasses.replace(game, **changed)) if changed else replay


def _analyst(agent: Any, replay: Replay, seed: int, stack: ExitStack) -> Any:
    env = stack.enter_context(single_env(replay.game))
    analyst = stack.enter_context(agents_in_use([agent], env, seed))[0][1]
    return analyst if offers(analyst, CanAnalyse) else _ByItsMove(analyst, seed)


class _ByItsMove:
    """An analyst whose whole analysis is the move that an agent would make."""

    def __init__(self, agent: Any, seed: int) -> None:
        self._agent, self._seeds = agent, np.array([seed % 2**64], np.uint64)

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        return Analysis(
            line=tuple(get_actions(self._agent, observation[None], action_mask[None], self._seeds).tolist())
        )
