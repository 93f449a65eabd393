"""The scripts that make shipped weights, each run briefly and into a temporary folder."""

import functools
import importlib
import json
import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from griddojo.core.jit import kernel
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import RULES
from griddojo_agents import evaluate
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.evaluation import network
from griddojo_agents.baselines.gomoku.evaluation.scores import SCORE_SCALE
from griddojo_agents.baselines.gomoku.evaluation.weights import read_weights
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.workspace import Tuning, new_workspace
from griddojo_agents.baselines.lianliankan.evaluation import WEIGHTS_PATH
from griddojo_agents.pretrained import cards
from helpers import ROOT

pytestmark = pytest.mark.slow

TINY_RECIPE = """
algorithm = "alphazero"
env = "Gomoku9-v0"
steps = 200
network = { kind = "lines", layers = [8] }
alphazero = { episodes = 4, sims = 4, considered = 4, batch = 16 }
validation = { times = 1, episodes = 2, opponents = ["random"] }
"""


@kernel
def kernel_value(e, w):
    network.start(e, w)
    return network.value(e, w)


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "scripts" / "fitting")
    monkeypatch.chdir(tmp_path)
    return importlib.import_module


def printed(capsys, pattern):
    return [float(number) for number in re.findall(pattern, capsys.readouterr().out)]


@pytest.fixture
def fitted(script, tmp_path, capsys):
    """A folder with one small generation."""
    script("gomoku").main(tmp_path / "run", generations=1, plies=2500, workers=1)
    return tmp_path / "run"


def test_the_engines_network_learns_from_its_games_and_the_engine_judges_as_the_fit_does(fitted, script, capsys):
    games, fitting = script("engine_games"), script("engine_model")
    assert printed(capsys, r"move loss ([\d.]+)")[0] < 2.8  # a guess has 3.5
    (model := fitting.Model()).load_state_dict(load_file(fitted / "model-1.safetensors"))
    for rule, path in (("freestyle", "games-000-freestyle.npy"), ("renju", "games-001-renju.npy")):
        samples = fitting.Samples({rule: np.load(fitted / path)})
        rows, w = samples.rows[:200], new_workspace(15, RULES.index(rule))
        e, scores = network.new_evaluator(read_weights(fitted / "weights-1.npz"), RULES.index(rule)), []
        for row in rows:
            game = games.Game(15, samples.plies["played"][row - samples.plies["stones"][row] : row].tolist())
            load(w, game.board, game.colour)
            scores.append(kernel_value(e, w))
        assert np.nanmean(abs(samples.judge(model(), rows)[0][:, 0] * SCORE_SCALE - scores)) < 15


def test_the_gradients_of_the_engines_network_are_the_slopes_of_its_losses(script):
    games, fitting = script("engine_games"), script("engine_model")
    plies = games.play_games(SearchEngine(), "renju", 300, 100, rng := np.random.default_rng(0))
    torch.manual_seed(0)
    samples, tables = fitting.Samples({"renju": plies}), fitting.Model()()

    def loss(changed):
        odds, policy = samples.judge(changed, samples.rows)[0].T
        return np.nansum(4 * (np.logaddexp(0, odds) - samples.targets[samples.rows] * odds) + policy)

    for name, gradient in samples.judge(tables, samples.rows)[1]._asdict().items():
        step = 3e-4 * (np.sign(gradient) * (rng.random(gradient.shape) < 0.5)).astype(np.float32)
        up, down = (tables._replace(**{name: getattr(tables, name) + torch.tensor(each)}) for each in (step, -step))
        assert (loss(up) - loss(down)) / 2 == pytest.approx((gradient * step).sum(), rel=0.1), name


def test_tuning_prints_margins_for_a_duel_and_a_duel_tells_worse_weights(script, fitted, capsys):
    tune_search = script("tune_search")
    tune_search.spsa(minutes=0.01, ms=1)
    changes = re.findall(r"\w+=\d+", capsys.readouterr().out)
    assert [change.partition("=")[0] for change in changes] == list(Tuning._fields)
    tune_search.duel(changes, fitted / "weights-1.npz", games=200, nodes=200)
    assert 0 < printed(capsys, r"to ([\d.]+)%")[0] < 50


def test_lookaheads_evaluation_comes_to_judge_boards_as_the_shipped_one_does(script, tmp_path, monkeypatch):
    lianliankan, out, batches = script("lianliankan"), tmp_path / "weights.npz", []
    forward = lianliankan.Evaluation.forward
    monkeypatch.setattr(lianliankan.Evaluation, "forward", lambda *given: batches.append(given[1:]) or forward(*given))
    monkeypatch.setattr(lianliankan, "BY_THE_POLICY", lianliankan.BY_THE_POLICY._replace(rounds=40, games=128))
    monkeypatch.setattr(lianliankan, "BY_LOOKAHEAD", lianliankan.BY_LOOKAHEAD._replace(rounds=1, games=64))
    lianliankan.main(out)
    boards = [np.concatenate(column) for column in zip(*batches[-8:], strict=True)]
    made, shipped = map(lianliankan.read_weights, (out, WEIGHTS_PATH))
    assert [(array.shape, array.dtype) for array in made] == [(array.shape, array.dtype) for array in shipped]

    def chances(weights):
        (model := lianliankan.Evaluation()).load(weights)
        return model(*boards).sigmoid().numpy(force=True)

    assert np.corrcoef(chances(made), chances(shipped))[0, 1] > 0.6


def test_pretraining_writes_weights_and_a_card_that_is_true_of_them(script, tmp_path, monkeypatch):
    pretrain = script("pretrain")
    (tmp_path / "tiny.toml").write_text(TINY_RECIPE)
    trial = pretrain.Trial("Gomoku9-v0", "sims=0", 10, {"opponent": "random"})
    monkeypatch.setattr(pretrain, "FOLDER", tmp_path)
    monkeypatch.setattr(pretrain, "SHIPPED", {"tiny": pretrain.Shipped("tiny.toml", "a small one", (trial,))})
    monkeypatch.setattr(pretrain.tactics, "measure", functools.partial(pretrain.tactics.measure, count=20))
    pretrain.main("tiny")
    card, shipped = json.loads((tmp_path / "tiny.json").read_text("utf-8")), cards()["gomoku9"]
    assert (card.keys(), card["tactics"].keys()) == (shipped.keys(), shipped["tactics"].keys())
    assert card["steps"] >= 200
    (result,) = evaluate(trial.env, "tiny.safetensors,sims=0", episodes=10, env_args=trial.env_args)
    assert [card["results"][0][name] for name in ("wins", "mean_length")] == [result.wins, round(result.mean_length, 3)]


def test_the_reviews_curve_is_fitted_to_the_results_of_games(script, monkeypatch, capsys):
    review_curve = script("review_curve")
    monkeypatch.setattr(review_curve, "PLAYERS", ("sparring:2", "threat:2"))
    review_curve.main(games=4)
    first = printed(capsys, r"CURVE = Curve\(scale=(\d+)")
    monkeypatch.setattr(review_curve, "sample", None)
    review_curve.main(games=4)
    assert printed(capsys, r"CURVE = Curve\(scale=(\d+)") == first

    rng, true, games = np.random.default_rng(0), review_curve.Curve(150, 300, 60, 30, 0.7, 0.3), []
    for game in (Gomoku(size=15), Gomoku(size=6, n_in_row=4)):
        stones, scores = rng.integers(game.cells, size=(2000, 50)), rng.normal(0, 600, (2000, 50))
        wins = rng.random(scores.shape) < review_curve.expected_score(scores, game, stones, true)
        games += (review_curve.Samples(game, *each) for each in zip(stones, scores, wins, strict=True))
    assert review_curve.fitted(games) == pytest.approx(true, rel=0.25)
