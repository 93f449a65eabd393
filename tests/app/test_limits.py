"""Whatever is beyond a limit in docs/limits.md is refused before memory is taken for it."""

import json
import shlex
import struct
import zlib

import numpy as np
import pytest
import safetensors.numpy

from faults import memory_cap
from griddojo import InputError
from griddojo_agents import dataset, make_agent, make_sb3_vec_env, train
from griddojo_agents.datasets import open_dataset
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.pretrained import pretrained_path
from helpers import make, make_vec

LARGEST = {"rows": 32, "cols": 25, "kinds": 100}


@pytest.fixture
def files(tmp_path):
    for name in ("huge.txt", "huge.toml", "huge.json", "huge.webp", "huge.safetensors"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(3 * 2**30)  # it takes no room on the disk
    header = b"IHDR" + struct.pack(">IIBBBBB", 9000, 9000, 8, 6, 0, 0, 0)
    chunks = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in (header, b"IDAT"))
    (tmp_path / "wide.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    (tmp_path / "wide.sgf").write_text("(;FF[4]GM[4]SZ[1000000];B[aa])")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate Gomoku-v0 random --env-arg size=100000", "from 5 to 25"),
        ("evaluate Lianliankan-v0 random --env-arg rows=100000", "from 1 to 32"),
        ("solve puzzle '1 2 3 0' --size 100000x100000", "10"),
        ("record --replay wide.sgf --out a.png", "1000000"),
        ("solve puzzle --file huge.txt", "larger than 16 MB"),
        ("record --replay huge.json --out a.png", "larger than 16 MB"),
        ("train huge.toml", "larger than 16 MB"),
        ("evaluate Puzzle8-v0 huge.safetensors", "larger than 256 MB"),
        ("record Puzzle8-v0 random --env-arg image=huge.webp --out a.png", "larger than 256 MB"),
        ("record Puzzle8-v0 random --env-arg image=wide.png --out a.png", "64,000,000 pixels"),
        ("record Puzzle8-v0 random --resolution 100000 --out a.mp4", "to 4,096"),
        ("record Puzzle8-v0 random random random --resolution 4096 --out a.mp4", "limit is 8192"),
        ("record Gomoku9-v0 --out a.mp4" + " threat:ms=9000" * 13, "from 1 to 12"),
        ("evaluate Puzzle8-v0 random --episodes 10000000000", "to 10,000,000"),
        ("evaluate Puzzle8-v0 random astar --episodes 6000000", "to 10,000,000"),
        ("evaluate Puzzle8-v0 random --workers 100000", "to 256"),
        ("tournament" + " threat:ms=9000" * 65, "to 64"),
        ("tournament random random --games 10000000000", "to 100,000"),
        ("evaluate Puzzle15-v0 pretrained:puzzle15,sims=100000000", "to 30,000"),
        ("train puzzle8-ppo --seeds 100000000", "to 1,000"),
    ],
    ids=lambda text: text[:60],
)
def test_commands(griddojo, files, command, message):
    make_agent("pretrained:puzzle15", make("Puzzle15"))  # torch's libraries are mapped outside the cap
    with memory_cap():
        status, _, errors = griddojo(*shlex.split(command))
    assert (status, message in errors) == (2, True), errors


def test_batches_opponents_and_beams():
    for call, message in (
        (lambda: make_vec("Puzzle8", 2**20 + 1), "to 1,048,576"),
        (lambda: make_vec("Gomoku", 2**20), r"to 4\d\d,\d\d\d"),
        (lambda: make_vec("Lianliankan", 2**20, observation="board", **LARGEST), r"to \d\d\d,\d\d\d"),
        (lambda: make_sb3_vec_env("Lianliankan-v0", 20_000, **LARGEST), r"to 1\d,\d\d\d"),
        (lambda: make("Gomoku", opponent=[("threat:ms=9000", 1)] * 257), "to 256"),
        (lambda: make_agent("pretrained:lianliankan-small,beam=60000", make("Lianliankan", **LARGEST)), "to 3,"),
    ):
        with memory_cap(), pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("recipe", "overrides", "message"),
    [
        ("puzzle8-ppo", {"network.layers": [4096] * 64}, "limit is 50,000,000"),
        ("gomoku9-ppo", {"network.layers": [4096] * 2}, "limit is 50,000,000"),
        ("gomoku9-ppo", {"env_args.size": 25, "ppo.envs": 4096, "ppo.batch": 65536}, "ppo.batch can be at most"),
        ("puzzle8-ppo", {"ppo.envs": 60_000, "ppo.rollout": 60_000}, "rollout would take over 16 GB"),
        ("gomoku9-ppo", {"algorithm": "alphazero", "alphazero.buffer": 10**8}, "samples would take over 16 GB"),
    ],
)
def test_recipes(recipe, overrides, message, tmp_path):
    with memory_cap(), pytest.raises(InputError, match=message):
        train(recipe, tmp_path / "run", overrides=overrides)


def test_weights_that_describe_more_than_they_hold(tmp_path):
    content, path = read_archive(pretrained_path("puzzle15"), "weights", 1), tmp_path / "a.safetensors"
    write_archive(path, "weights", 1, content | {"network": {"layers": [4096] * 64}})
    with memory_cap(), pytest.raises(InputError, match="do not match the network"):
        make_agent(path, make("Puzzle15"))
    header = json.dumps(content | {"tensors": {str(n): {"$array": "a"} for n in range(10_000)}})
    safetensors.numpy.save_file({"a": np.zeros(2**20, np.int8)}, path, {"griddojo": header})
    with memory_cap(), pytest.raises(InputError, match="damaged"):
        make_agent(path, make("Puzzle15"))


def test_datasets_that_describe_more_than_they_hold():
    pytest.importorskip("minari")
    data = dataset("Puzzle8-v0", "random", name="a-v0", episodes=1) / "data"
    with pytest.importorskip("h5py").File(data / "main_data.hdf5", "a") as file:
        file.create_dataset("episode_0/infos/more", (2**20, 2**20), np.int8, compression="gzip")
    with memory_cap(), pytest.raises(InputError, match="unpacks to over 1 GB"):
        list(open_dataset("a-v0"))
    metadata = data / "metadata.json"
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"total_episodes": 10**10}))
    with memory_cap(), pytest.raises(InputError, match="to 10,000,000"):
        open_dataset("a-v0")


def test_too_little_memory_within_the_limits_is_a_message(griddojo):
    with memory_cap():
        status, _, errors = griddojo("train", "puzzle15-imitation", "--set", "imitation.buffer=100000000")
    assert (status, "not enough memory" in errors) == (1, True)
