import av
import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from griddojo import InputError
from griddojo_agents import evaluate, evaluation, record
from griddojo_agents.evaluation import wilson_interval
from helpers import ONE_ID_EACH, make


class Diarist:
    """Has only `reset` and `act`, and notes each episode's first observation."""

    def __init__(self, action=None):
        self.starts, self.action = [], action

    def reset(self, seed=None):
        self.starts.append(None)

    def act(self, observation, action_mask):
        self.starts[-1] = self.starts[-1] or observation.tobytes()
        return action_mask.argmax() if self.action is None else self.action


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_all_agents_get_the_same_varied_starts(env_id):
    first, second = Diarist(), Diarist()
    results = evaluate(env_id, [first, second], episodes=6, seed=3)
    assert first.starts == second.starts
    assert len(set(first.starts)) == 6
    assert results[0] == results[1]


def test_episode_k_has_seed_plus_k_and_illegal_actions_are_counted():
    agent, env = Diarist(action=0), make("Puzzle8")
    (result,) = evaluate(gym.make("griddojo/Puzzle8-v0", max_steps=5), agent, episodes=4, seed=10)
    starts = [env.reset(seed=10 + k)[0] for k in range(4)]
    assert agent.starts == [start.tobytes() for start in starts]
    assert result.illegal_actions == sum(5 - start[0].argmax() // 3 for start in starts)
    assert (result.agent, result.success_rate, result.mean_return, result.mean_length) == ("Diarist", 0, -5, 5)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_results_do_not_depend_on_the_batch_size(env_id, monkeypatch):
    whole = evaluate(env_id, "random", episodes=20)
    monkeypatch.setattr(evaluation, "BATCH_SIZE", 3)
    assert evaluate(env_id, "random", episodes=20) == whole


def test_wilson_intervals():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson_interval(20, 20)[1] == 1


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
    from griddojo_agents.film import Film

    (path := tmp_path / "a.mp4").write_bytes(b"old")
    draw = Film.__getitem__
    monkeypatch.setattr(Film, "__getitem__", lambda self, frame: draw(self, frame) if frame < 3 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        record("Puzzle8-v0", "random", path, resolution=64)
    with pytest.raises(InputError, match=r"Did you mean '\.mp4'"):
        record("Puzzle8-v0", "random", tmp_path / "a.mp3")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]
