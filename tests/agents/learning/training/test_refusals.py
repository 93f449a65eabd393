"""What is refused is refused before torch is loaded, which takes seconds."""

import json
import shutil

import pytest

from griddojo_agents import train
from griddojo_agents.learning.stored.runs import Run
from helpers import python

PUZZLE, STONES, TILES = "puzzle8-ppo", "gomoku9-ppo", "lianliankan-small-ppo"
IMITATION, NETWORK = "puzzle15-imitation", "pretrained:gomoku9"


def training(recipe, overrides=None, **arguments):
    return "train", [recipe, arguments.pop("out", "new")], {"overrides": overrides, **arguments}


def resuming(folder, **arguments):
    return "train", [], {"resume": folder, **arguments}


def playing(name, env="Puzzle8-v0", **env_args):
    return "play", [name, env], env_args


CASES = [
    (training("puzzle9"), "Unknown recipe"),
    (training(PUZZLE, {"ppo.clipp": 1}), "Unknown recipe key"),
    (training(PUZZLE, {"ppo.clip": -1}), "greater than 0"),
    (training(PUZZLE, {"version": 3}), "newer format version"),
    (training(PUZZLE, {"env": "Puzzle9-v0"}), "Unknown environment"),
    (training(PUZZLE, {"env_args.rowz": 3}), "rowz"),
    (training(PUZZLE, {"train_args.scramble": -1}), "scramble"),
    (training(PUZZLE, {"env_args.boards": "missing.txt"}), "missing.txt"),
    (training(PUZZLE, {"curriculum.stages": [{"scramble": 2}, {"scramble": -2}]}), "scramble"),
    (training(PUZZLE, {"pool.share": 0.5}), "needs an opponent's seat"),
    (training(PUZZLE, {"ppo.envs": 1, "ppo.rollout": 9, "ppo.batch": 8}), "one sample over"),
    (training(PUZZLE, {"ppo.envs": 65536, "ppo.rollout": 65536}), "A rollout would take over"),
    (training(PUZZLE, {"network.kind": "lines"}), "does not suit puzzle"),
    (training(PUZZLE, {"network.kind": "patches"}), "for pixels alone"),
    (training(PUZZLE, {"network.kind": "sparse", "network.layers": [33]}), "multiples of 32"),
    (training(PUZZLE, {"network.options.patch": 3}), "network option 'patch'"),
    (training(PUZZLE, {"network.kind": "python:nowhere:Net"}), "Cannot import"),
    (training(PUZZLE, {"algorithm": "python:nowhere:Learner"}), "Cannot import"),
    (training(PUZZLE, {"algorithm": "alphazero", "alphazero.search": "puct"}), "for games of two sides"),
    (training(PUZZLE, {"start_from": "pretrained:puzzle15"}), "does not fit"),
    (training(PUZZLE, {"validation.opponents": ["random"]}), "has no opponent"),
    (training("puzzle8-pixels", {"network.options.shrink": 5}), "shrink"),
    (training(TILES, {"env_args.mask": "tiles", "train_args.mask": "links"}), "cannot play under 'tiles'"),
    (training(IMITATION, {"imitation.teacher": "desent"}), "Unknown agent"),
    (training(IMITATION, {"imitation.teacher": "pretrained:puzzle15,bean=3"}), "Did you mean 'beam'"),
    (training(IMITATION, {"imitation.teacher": "pretrained:puzzle24"}), "does not fit"),
    (training(STONES, {"validation.opponents": [NETWORK, "thret:1"]}), "Unknown agent"),
    (training(STONES, {"env_args.opponent": NETWORK, "curriculum.stages": [{"opponent": "x"}]}), "Unknown agent"),
    (training(STONES, {"env_args.opponent": NETWORK, "validation.beam": 4}), "no account of an opponent"),
    (training(STONES, {"play.beam": 4}), "no account of an opponent"),
    (training(PUZZLE, seeds=0), "seeds must be"),
    (training(PUZZLE, sweep={"network.kind": ["mlp", "pairs"]}), "does not suit puzzle"),
    (training(PUZZLE, workers=0), "workers must be"),
    (training(PUZZLE, time_limit=-1), "time_limit"),
    (training(PUZZLE, out="run"), "in use already"),
    (training(PUZZLE, out="starting"), "Another process"),
    (training(PUZZLE, out="run/run.json/inside"), "Cannot write to"),
    (resuming("nothing"), "has no run.json"),
    (resuming("busy"), "Another process"),
    (resuming("run", overrides={"ppo.clip": 0.1}), "but not ppo.clip"),
    (resuming("run", workers=0), "workers must be"),
    (resuming("edited"), "has been edited"),
    (resuming("damaged"), "is damaged"),
    (("report", ["run", "a.docx"], {}), "file type"),
    (("report", [["run", "nothing"], "a.html"], {}), "has no run.json"),
    (("report", [["run", "damaged"], "a.html"], {}), "is damaged"),
    (("report", ["run", "a.html"], {"workers": 0}), "workers must be"),
    (("export", ["random", "a.onnx"], {}), "is no network"),
    (("export", ["run,checkpoint=worst", "a.onnx"], {}), "Unknown checkpoint"),
    (("export", ["run,beam=-1", "a.onnx"], {}), "beam must be"),
    (("export", ["run", "a.onnx", "Gomoku9-v0"], {}), "does not fit"),
    (playing("run,tempreature=1"), "Did you mean 'temperature'"),
    (playing("run,temperature=-1"), "temperature must be"),
    (playing("run,checkpoint=worst"), "Unknown checkpoint"),
    (playing("run,sims=8,search=puct"), "for games of two sides"),
    (playing("run", "Gomoku9-v0"), "does not fit"),
    (playing("pretrained:lianliankan-small", "Lianliankan-v0", observation="board"), "reshuffles are left"),
    (playing("model.zip"), "add --trust"),
    (playing("model.zip,trust=true"), "is damaged"),
]

SCRIPT = """
import json, sys
import gymnasium, griddojo_agents
from griddojo import InputError

def play(name, env, **env_args):
    griddojo_agents.make_agent(name, gymnasium.make(f"griddojo/{env}", **env_args))

answers = []
for function, positional, named in json.loads(CALLS):
    try:
        answer = (play if function == "play" else getattr(griddojo_agents, function))(*positional, **named)
    except InputError as error:
        answer = error
    answers.append([str(answer), "torch" in sys.modules])
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """Each call's message, and whether torch was loaded by then. One process makes them all."""
    folder = tmp_path_factory.mktemp("refusals")
    run = train(PUZZLE, folder / "run", overrides={"ppo.envs": 2, "network.layers": [8]}, time_limit=0)
    busy, edited, damaged = (Run(shutil.copytree(run, folder / name)) for name in ("busy", "edited", "damaged"))
    edited.recipe_path.write_text(edited.recipe_text().replace("Puzzle8", "Puzzle15"))
    for path in (damaged.state_path, damaged.weights_path("latest"), folder / "model.zip"):
        path.write_bytes(b"cut short")
    with busy.locked(), Run(folder / "starting").locked():
        calls = json.dumps([call for call, _ in CASES])
        printed = python(f"CALLS = {calls!r}\n{SCRIPT}", cwd=folder).stdout
    assert not (folder / "new").exists()
    return json.loads(printed)


@pytest.mark.parametrize("number", range(len(CASES)))
def test_a_refusal_comes_before_torch(answers, number):
    message, has_torch = answers[number]
    assert CASES[number][1] in message
    assert not has_torch
