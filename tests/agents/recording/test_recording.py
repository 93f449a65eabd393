import gc
import tracemalloc

import av
import numpy as np
import pygame
import pytest
from PIL import Image

from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo.rendering.paint import to_pixels
from griddojo.rendering.view import ADVISED
from griddojo_agents import Analysis, evaluate, load_replay, record
from griddojo_agents.agent.titles import agent_titles
from griddojo_agents.recording.film import Film, Style, _status, _value
from griddojo_agents.recording.timeline import Track
from griddojo_agents.replays import Replay
from helpers import ONE_ID_EACH, make


def frames_of(path):
    with av.open(str(path)) as video:
        return video.streams.video[0], [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_a_video_ends_as_its_still_does_in_every_format(env_id, tmp_path):
    options = {"seed": 1, "fps": 10, "resolution": 161, "env_args": {"max_steps": 8}}
    paths = [
        record(env_id, ["random", "random,label=随机"], tmp_path / f"a b.{kind}", **options)
        for kind in ("png", "mp4", "gif")
    ]
    still = np.asarray(Image.open(paths[0])).astype(int)
    (_, mp4), (_, gif) = frames_of(paths[1]), frames_of(paths[2])
    with av.open(str(paths[1])) as video:
        stream = video.streams.video[0]
        assert (stream.codec.name, stream.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 10)
    assert (still.shape[1], len(mp4)) == (2 * 161, len(gif))
    for frames in (mp4, gif):
        assert np.abs(frames[-1][: len(still)] - still).mean() < 6
        assert np.abs(frames[0][: len(still)] - still).max() > 100
    assert sorted(tmp_path.iterdir()) == sorted(paths)


def test_each_stone_has_its_own_moment(tmp_path):
    options = {"color": "black", "opening": 0, "max_steps": 3}
    _, frames = frames_of(record("Gomoku9-v0", "threat:1", tmp_path / "a.gif", fps=3, resolution=120, env_args=options))
    assert len({frame[14:].tobytes() for frame in frames}) == 1 + 6


def test_a_failed_recording_leaves_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "a.mp4").write_bytes(b"old")
    draw = Film.__getitem__
    monkeypatch.setattr(Film, "__getitem__", lambda self, frame: draw(self, frame) if frame < 3 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        record("Puzzle8-v0", "random", path, resolution=64)
    with pytest.raises(InputError, match=r"Did you mean '\.mp4'"):
        record("Puzzle8-v0", "random", tmp_path / "a.mp3")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_a_recording_is_the_first_evaluated_episode_and_its_replay_looks_the_same(env_id, tmp_path):
    evaluate(env_id, "random", episodes=3, seed=5, replays=tmp_path / "all")
    first = min((tmp_path / "all").iterdir())
    assert load_replay(record(env_id, "random", tmp_path / "a.json", seed=5)) == load_replay(first)
    direct = record(env_id, "random", tmp_path / "a.png", seed=5, resolution=100)
    assert record(replay=first, out=tmp_path / "b.png", resolution=100).read_bytes() == direct.read_bytes()


class Certain:
    def __init__(self):
        self.asked = 0

    def act(self, observation, action_mask):
        return action_mask.argmax()

    def analyse(self, observation, action_mask):
        self.asked += 1
        return Analysis(np.arange(len(action_mask)) == action_mask.argmax(), 0.5)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_an_overlay_marks_the_likely_move_before_each_of_the_agents_own(env_id, tmp_path):
    agent, options = Certain(), {"resolution": 300, "env_args": {"max_steps": 3}}
    record(env_id, agent, tmp_path / "a.mp4", overlay=True, fps=5, **options)
    assert agent.asked == 3
    replay = load_replay(record(env_id, agent, tmp_path / "a.json", **options))
    still = {"move": replay.move_ends.index(2), "resolution": 300}
    plain, marked = (
        np.asarray(Image.open(record(replay=replay, out=tmp_path / "a.png", overlay=analyst, **still)))
        for analyst in (None, agent)
    )
    view, bar = replay.game.view("light"), len(plain) - replay.game.view("light").frame_size(300)[1]
    y, x = np.argwhere((plain != marked)[bar:].any(axis=2)).mean(axis=0)
    cell = list(replay.states())[3].position.blank[0] if "Puzzle" in env_id else replay.actions[2]
    assert view.cell_at(view.frame_size(300), (x, y)) == cell


def test_a_caption_and_any_name_are_drawn(tmp_path):
    agent = Certain()
    agent.label = "a\0b\n" + "长" * 500
    plain, captioned = (
        np.asarray(Image.open(record("Gomoku9-v0", [agent] * 5, tmp_path / "a.png", resolution=200, caption=caption)))
        for caption in ("", "连连看 " * 40)
    )
    assert np.array_equal(captioned[: len(plain)], plain)
    assert captioned[len(plain) :].std() > 5


def test_a_film_keeps_the_times_of_its_moves_but_no_states_or_frames(tmp_path):
    def peak(steps):
        path = record("Puzzle15-v0", "random", tmp_path / "a.json", env_args={"max_steps": steps})
        take = Track(load_replay(path))
        gc.collect()  # empties Python's free lists, so that each measurement counts them in full
        tracemalloc.start()
        film = Film([take], Style(32, "light"), 25)
        for frame in range(0, len(film), 20):
            film[frame]
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(100)  # loads fonts and kernels
    short, long = 3_000, 20_000  # Python's own caches vary by tens of kB, which would swamp a short film
    # A table of the whole process may happen to grow by megabytes during one measurement, but a leak shows in both.
    assert any(0 < (peak(long) - peak(short)) / (long - short) < 44 for _ in range(2))


def timelines(*tracks):
    return Film(tracks, Style(100, "light"), 10, 1)._timelines


class Uniform:
    def analyse(self, observation, action_mask):
        return Analysis(action_mask / action_mask.sum())


@pytest.mark.parametrize("env_id", ["Gomoku9-v0", "LianliankanSmall-v0"])
def test_boards_side_by_side_stay_in_step_when_only_one_has_an_overlay(env_id, tmp_path):
    replay = load_replay(record(env_id, "random", tmp_path / "a.json"))
    plain, analysed = timelines(Track(replay), Track(replay, Uniform()))
    assert list(plain.move_ends()) == pytest.approx(list(analysed.move_ends()))
    assert plain.frames > timelines(Track(replay))[0].frames


def test_lianliankan_is_counted_in_pairs(tmp_path):
    replay = load_replay(record("LianliankanSmall-v0", "greedy", tmp_path / "a.json", env_args={"max_steps": 7}))
    (line,) = timelines(Track(replay))
    assert _status(line, line.at(10**6)) == "stopped at pair 3"


@pytest.mark.parametrize("analyst", ["threat:1", "threat:3", "threat:ms=5", "sparring:4"])
def test_any_agent_is_an_analyst(analyst, tmp_path):
    replay = Replay.of_moves(Gomoku(size=9), [40, 41, 31])
    plain, analysed = (
        np.asarray(Image.open(record(replay=replay, out=tmp_path / "a.png", move=2, overlay=overlay)))
        for overlay in (False, analyst)
    )
    assert [(picture == ADVISED).all(axis=2).any() for picture in (plain, analysed)] == [False, True]


def test_the_winning_line_leaves_the_stones_and_their_numbers_as_they_are():
    game, moves, pictures = Gomoku(size=9), [36, 0, 37, 2, 38, 4, 39, 6, 40], []
    for count in (8, 9):
        view, surface, state = (
            game.view("light"),
            pygame.Surface((500, 500)),
            Replay.of_moves(game, moves[:count]).final,
        )
        view.draw(surface, state)
        view.draw_numbers(surface, state, moves[:count])
        pictures.append(
            to_pixels(surface.subsurface(pygame.Rect(view.layout((500, 500)).centre(4, 1), (0, 0)).inflate(24, 24)))
        )
    assert np.array_equal(*pictures)


def test_a_long_name_is_shown_whole(tmp_path):
    def still(name):
        return Image.open(record("Gomoku9-v0", f"random,label={name}", tmp_path / "a.png", resolution=480)).tobytes()

    name = "runs/gomoku15-alphazero-2026-seed-3"
    assert len({still(name), still("X" + name[1:]), still(name[:-1] + "X")}) == 3


def test_a_still_counts_lianliankans_pairs(tmp_path):
    def still(**more):
        return np.asarray(Image.open(record("LianliankanSmall-v0", "solver", tmp_path / "a.png", **more)))

    assert np.array_equal(still(move=32, resolution=161), still(resolution=161))
    with pytest.raises(InputError, match="from 0 to 32"):
        still(move=33)


@pytest.mark.parametrize("name", ["Puzzle15", "LianliankanSmall"])
def test_a_badge_leaves_its_tiles_figure_clear(name):
    (env := make(name)).reset(seed=0)
    view, state, action = env.game.view("light"), env.get_state(), int(env.action_masks().argmax())
    view.draw(surface := pygame.Surface((500, 500)), state)
    plain = to_pixels(surface)
    view.draw_policy(surface, state, np.eye(env.game.num_actions)[action])
    is_changed, layout = (plain != to_pixels(surface)).any(axis=2), view.layout((500, 500))
    row, col = divmod(view.cell_of(state, action), view.cols)
    (left, top), (right, bottom) = np.int64([layout.centre(row - 0.3, col - 0.3), layout.centre(row + 0.2, col + 0.3)])
    assert is_changed[bottom : bottom + layout.unit // 4, left:right].any()
    assert not is_changed[top:bottom, left:right].any()


@pytest.mark.parametrize(("moves", "is_light"), [([40], False), ([0, 40], True)])
def test_the_last_numbered_stone_keeps_its_colour(moves, is_light):
    view, state = Gomoku(size=9).view("light"), Replay.of_moves(Gomoku(size=9), moves).final
    view.draw(surface := pygame.Surface((500, 500)), state)
    view.draw_numbers(surface, state, moves)
    middle = to_pixels(surface.subsurface(pygame.Rect(view.layout((500, 500)).centre(4, 4), (0, 0)).inflate(24, 24)))
    assert (np.median(middle) > 200, np.median(middle) < 100) == (is_light, not is_light)
    assert not (middle == view.theme.accent).all(axis=2).any()


def test_a_value_says_what_it_is_and_whose(tmp_path):
    (duel,) = timelines(Track(Replay.of_moves(Gomoku(size=9), [40, 41]), Certain()))
    assert _value(duel, duel.after(1)) == "White's expected score: 75%"
    (alone,) = timelines(Track(load_replay(record("Puzzle8-v0", "astar", tmp_path / "a.json")), Certain()))
    assert _value(alone, alone.after(0)) == "Expected return: +0.50"


def test_agents_have_titles():
    titles = {
        "sparring:2": "Sparring, level 2",
        "threat:ms=100": "Engine (ms=100)",
        "astar:weight=2": "A* (weight=2)",
        "random": "Random",
        "pretrained:gomoku9,sims=0": "Pretrained gomoku9 (sims=0)",
        "llm:Qwen/Qwen3:8b,url=http://localhost/v1": "Qwen3:8b",
        "python:mine:Agent": "Agent",
        "gomocup:C:\\engines\\wine.exe": "wine.exe",
        "hf:someone/net": "net",
        "/home/someone/runs/a": "a",
    }
    unchanged = ["runs/mine", "Lee, Kim", "/a/seed-0", "/b/seed-0", "", "x=1,x=2"]
    assert agent_titles([*titles, *unchanged]) == titles | {name: name for name in unchanged}


def test_an_analyst_is_asked_about_both_sides_moves(tmp_path):
    options = {"color": "black", "opening": 0, "max_steps": 2}
    record("Gomoku9-v0", "random", tmp_path / "a.mp4", overlay=(analyst := Certain()), resolution=64, env_args=options)
    assert analyst.asked == 4
