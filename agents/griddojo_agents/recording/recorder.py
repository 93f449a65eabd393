"""`record`."""

import dataclasses
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int, check_names, check_number
from griddojo.core.paths import user_path
from griddojo.puzzle import Puzzle
from griddojo.registration import GAMES
from griddojo.rendering.themes import DEFAULT_THEME, MAX_RENDER_SIZE, MIN_RENDER_SIZE, THEMES, check_render_size
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.episodes.playing import play_lot
from griddojo_agents.episodes.replaying import replay_of
from griddojo_agents.episodes.specs import Stage, agent_specs
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.recording.film import MAX_TRACKS, Film, Style
from griddojo_agents.recording.timeline import Track
from griddojo_agents.recording.video import MAX_GIF_FPS, PICTURE_SUFFIXES, write_still, write_video
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.files import REPLAY_SUFFIXES
from griddojo_agents.runtime.progress import progress_bar

MAX_FPS, MAX_SPEED = 120, 100

_LOOKS = ("theme", "render_size")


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
    progress: bool = False,
) -> Path:
    """Write an `.mp4`, a `.gif` or a `.png` still of agents in an env, or of replays. Several go side by side.

    Agents play the episode that `evaluate` plays first with this seed. `replay` is a `Replay`, a file, or a list,
    and `game` picks one in a file that has several. `resolution` is a board's longer side. `overlay` shows move
    probabilities: True for each agent's own, or an agent for its view of every move. `numbers` numbers Gomoku's
    stones. A still shows the end, or the position after `move` moves.

    If `out` is a file that `Replay.save` writes, the game itself is saved.
    """
    if out is None:
        raise InputError("Say where to write, as in out='game.mp4'.")
    if (replay is None) == (env is None) or (replay is not None and agents):
        raise InputError("Give either an env and agents, or a replay.")
    path, seed = user_path(out), check_int("seed", seed, 0)
    suffix = check_choice("file type", path.suffix.lower(), (*PICTURE_SUFFIXES, *REPLAY_SUFFIXES))
    fps = check_int("fps", fps, 1, MAX_GIF_FPS if suffix == ".gif" else MAX_FPS)
    speed = check_number("speed", speed, 1 / MAX_SPEED, MAX_SPEED)
    if move is not None and suffix != ".png":
        raise InputError("A move can be chosen only for a still. Write a .png.")
    task = None if env is None else Task.of(env, env_args).varied()
    arguments = dict(env_args or {}) if task is None else task.arguments
    if resolution is not None:
        check_int("resolution", resolution, MIN_RENDER_SIZE, MAX_RENDER_SIZE)
    size = check_render_size(resolution or arguments.get("render_size"))
    look = Style(size, check_choice("theme", arguments.get("theme", DEFAULT_THEME), THEMES), caption, numbers)
    with ExitStack() as stack:
        takes = _shown(replay, game, arguments) if task is None else _played(task, agents, seed, overlay is True, stack)
        if suffix in REPLAY_SUFFIXES:
            check_int(f"The number of games for a {suffix} file", len(takes), 1, 1)
            return takes[0].replay.save(path)
        if overlay is not True and overlay:
            takes = [take._replace(analyst=_analyst(overlay, take.replay, seed, stack)) for take in takes]
        if overlay and not any(hasattr(take.analyst, "analyse") for take in takes):
            raise InputError(
                "An overlay needs an agent that gives move probabilities by `analyse`, as a learned one does. "
                "For a replay, name it with --analyst."
            )
        film = Film(takes, look, fps, speed)
        if suffix == ".png":
            write_still(path, film.still(move))
        else:
            with progress_bar(path.name, len(film), show=progress) as update:
                write_video(path, film, fps, update)
    return path


def _played(task: Task, agents: Any, seed: int, with_analysis: bool, stack: ExitStack) -> list[Track]:
    env, takes = stack.enter_context(task.make()), []
    stage, lot = Stage.of(task), next(Starts.dealt(task, 1, seed).lots(in_batches=False))
    for entrant in agent_specs([] if agents is None else agents, env, seed, MAX_TRACKS):
        (played,) = play_lot(stage, entrant, lot, "moves")
        replay = _with_picture(replay_of(played, 0), task.arguments)
        analyst = stack.enter_context(entrant.playing(env, seed)) if with_analysis else None
        takes.append(Track(replay, analyst, int(played.results["colour"][0])))
    return takes


def _shown(replays: Any, game: int, arguments: dict[str, Any]) -> list[Track]:
    """`size` and `rule` complete a Gomoku notation, and `image` gives a puzzle its picture."""
    check_names("argument for a replay", arguments, [*_LOOKS, "image", "size", "rule"])
    takes = []
    for replay in replays if isinstance(replays, list | tuple) else [replays]:
        if isinstance(replay, str | os.PathLike):
            replay = load_replay(replay, game, size=arguments.get("size"), rule=arguments.get("rule"))
        if not isinstance(replay, Replay):
            raise InputError(f"Expected a Replay or the path of one, not {replay!r}.")
        takes.append(Track(_with_picture(replay, arguments)))
    return takes


def _with_picture(replay: Replay, arguments: dict[str, Any]) -> Replay:
    if not (isinstance(replay.game, Puzzle) and arguments.get("image")):
        return replay
    return dataclasses.replace(replay, game=dataclasses.replace(replay.game, image=arguments["image"]))


def _analyst(agent: Any, replay: Replay, seed: int, stack: ExitStack) -> Any:
    options = {**dataclasses.asdict(replay.game), **({"opponent": None} if replay.is_duel else {})}
    env = stack.enter_context(Task.of(next(iter(GAMES[replay.game.name])), options).make())
    return stack.enter_context(agents_in_use([agent], env, seed))[0][1]
