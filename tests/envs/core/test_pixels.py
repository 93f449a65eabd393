import copy
import sys

import numpy as np
import pytest
from PIL import Image

from griddojo import InputError
from griddojo.core.planning import from_observation, observe
from helpers import ALL_IDS, ONE_ID_EACH, make, make_vec, pick, tiles


@pytest.fixture
def folder(tmp_path):
    """Three pictures of noise, beside files that are no pictures."""
    for number, name in enumerate(["b.png", "a.PNG", "c.bmp"]):
        Image.fromarray(np.random.default_rng(number).integers(0, 256, (84, 84, 3), np.uint8)).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("no picture")
    (tmp_path / "._a.png").write_bytes(b"what macOS leaves behind")
    return tmp_path


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {}) for env_id in ALL_IDS),
        ("Gomoku9", {"opponent": None, "rule": "renju", "pixel_size": (31, 45)}),
        (
            "Lianliankan",
            {"rows": 10, "cols": 20, "kinds": 100, "shuffles": 100, "mask": "tiles", "pixel_size": (60, 32)},
        ),
        ("Puzzle8", {"rows": 2, "cols": 5, "image": "sunset", "pixel_size": (101, 37)}),
    ],
)
def test_a_frame_holds_all_that_the_planes_do(env_id, options):
    pixels, planes = make_vec(env_id, 3, observation="pixels", **options), make_vec(env_id, 3, **options)
    frames, expected, rng = pixels.reset(seed=0)[0], planes.reset(seed=0)[0], np.random.default_rng(0)
    width, height = options.get("pixel_size", (84, 84))
    assert (frames.shape, frames.dtype) == ((3, height, width, 3), np.uint8)
    for _ in range(25):
        assert np.array_equal(observe(from_observation(frames, pixels), "planes"), expected)
        assert np.array_equal(observe(planes.get_state(), "pixels"), frames)
        actions = pick(rng, planes.action_masks())
        frames, expected = pixels.step(actions)[0], planes.step(actions)[0]


def test_a_frame_is_the_picture_cut_up_with_nothing_written_on_it(folder):
    picture, board = np.asarray(Image.open(folder / "b.png")), tiles("4 1 3 / 7 2 6 / 0 5 8")
    frame = make("Puzzle8", observation="pixels", image=folder / "b.png").reset(options={"board": board})[0]

    def inside(image, cell):
        row, col = divmod(cell, 3)
        return image[28 * row + 2 : 28 * row + 26, 28 * col + 2 : 28 * col + 26]

    for cell, tile in enumerate(board.ravel()):
        assert (inside(frame, cell) == (inside(picture, tile - 1) if tile else (62, 84, 104))).all()


def test_a_gomoku_frame_shows_the_colours_and_whose_turn_it_is():
    env, board = make("Gomoku9", observation="pixels", opponent=None), np.zeros((9, 9), int)
    board[0, 0], board[8, 8] = 1, -1
    black, white = (env.reset(options={"board": board, "to_play": side})[0] for side in (1, -1))
    assert np.array_equal(black[:-2], white[:-2])
    assert (black[-2:].max(), white[-2:].min()) == (0, 255)
    assert black[4, 5].max() < 100 < 200 < black[76, 77].min()


@pytest.mark.parametrize("colour", ["white", "black", (62, 84, 104)])
def test_pieces_that_look_alike_are_numbered(tmp_path, colour):
    Image.new("RGB", (50, 50), colour).save(path := tmp_path / "flat.png")
    env = make_vec("Puzzle15", 8, observation="pixels", image=path)
    assert np.array_equal(from_observation(env.reset(seed=0)[0], env).board, env.get_state().board)


def test_each_episode_draws_one_of_the_first_pictures(folder):
    def frames(**options):
        env = make_vec("Puzzle8", 40, observation="pixels", num_levels=1, **options)
        return {frame.tobytes() for frame in env.reset(seed=0)[0]}

    a, b, c = (frames(image=folder / name) for name in ("a.PNG", "b.png", "c.bmp"))
    assert frames(image=folder) == a | b | c
    assert frames(image=str(folder), image_pool=2) == a | b
    assert frames(image=[folder / "c.bmp", "sunset", folder / "a.PNG"], image_pool=1) == c


def test_a_picture_stays_for_its_episode_and_travels_with_the_state(folder):
    env, rng = (
        make_vec(
            "Puzzle8", 12, observation="pixels", image=folder, render_mode="rgb_array", render_size=32, num_levels=1
        ),
        np.random.default_rng(0),
    )
    env.reset(seed=0)
    drawn = env.get_state().position.picture
    assert len({frame.tobytes() for frame in env.render()}) == len(set(drawn)) == 3
    frames = env.step(pick(rng, env.action_masks()))[0]
    assert np.array_equal(from_observation(frames, env).position.picture, drawn)
    assert np.array_equal(copy.deepcopy(env).set_state(env.get_state())[0], frames)
    fewer = make_vec("Puzzle8", 12, observation="pixels", image=folder, image_pool=1)
    assert np.array_equal(fewer.set_state(env.get_state())[0][drawn == 0], frames[drawn == 0])


def test_a_picture_that_is_saved_again_is_read_again(folder):
    before = make("Puzzle8", observation="pixels", image=folder / "b.png").reset(seed=0)[0]
    Image.open(folder / "c.bmp").resize((90, 90)).save(folder / "b.png")
    assert not np.array_equal(make("Puzzle8", observation="pixels", image=folder / "b.png").reset(seed=0)[0], before)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_frames_belong_to_the_caller_and_no_step_calls_pygame(env_id):
    env, twin = (make_vec(env_id, 2, observation="pixels", max_steps=3) for _ in range(2))
    kept, rng, called = [(env.reset(seed=0)[0], twin.reset(seed=0)[0])], np.random.default_rng(0), set()
    for step in range(8):
        actions = pick(rng, env.action_masks())
        sys.setprofile(lambda frame, _, function: called.update([frame.f_code.co_filename, repr(function)]))
        try:
            frames = env.step(actions)[0]
        finally:
            sys.setprofile(None)
        kept.append((frames, twin.step(actions)[0].copy()))
        if step % 2:
            kept.pop()[0][:] = 0
    assert all(np.array_equal(*pair) for pair in kept)
    assert not [name for name in called if "pygame" in name]


def test_threads_draw_the_same_frames():
    alone, shared = (make_vec("Gomoku9", 600, observation="pixels", pixel_size=32, num_threads=n) for n in (1, 2))
    assert np.array_equal(alone.reset(seed=0)[0], shared.reset(seed=0)[0])


def test_a_changed_frame_is_not_read_as_a_board():
    env = make_vec("Puzzle8", 2, observation="pixels")
    frames = env.reset(seed=0)[0]
    frames[1, 40, 40] ^= 1
    with pytest.raises(InputError, match="Frame 1 shows no board"):
        from_observation(frames, env)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Gomoku", {"pixel_size": 58}, "width of at least 57 and a height of at least 59"),
        ("LianliankanHard", {"pixel_size": (53, 84)}, "too small"),
        ("Puzzle15", {"pixel_size": 16}, "too small"),
        ("Puzzle8", {"pixel_size": 5000}, "from 1 to 1,024"),
        ("Puzzle8", {"pixel_size": (84, 84, 3)}, r"\(width, height\)"),
        ("Puzzle8", {"image": []}, "empty list"),
        ("Puzzle8", {"image": ["sunset", 3]}, "path of a picture"),
        ("Puzzle8", {"image": ["sunset", "missing.png"]}, "missing.png"),
        ("Puzzle8", {"image": "sunset", "image_pool": 2}, "more than the 1"),
        ("Puzzle8", {"image_pool": 2}, "needs pictures"),
        ("Puzzle8", {"image": ["sunset"] * 400, "pixel_size": 1024}, "Lower image_pool"),
        ("Puzzle8", {"image": ["sunset"] * 10_001}, "the limit is 10,000"),
    ],
)
def test_bad_sizes_and_pictures_are_refused_when_the_env_is_made(name, options, message):
    with pytest.raises(InputError, match=message):
        make(name, observation="pixels", **options)
