import base64
import io
from html.parser import HTMLParser

import av
import numpy as np
import pytest
from PIL import Image

from griddojo import InputError
from griddojo.rendering.view import ADVISED, PLAYED
from griddojo_agents import evaluate, load_replay, report, tournament, train
from griddojo_agents.learning.training.curves import variants_figure
from helpers import DATA

NAME = '<script>$\\x{</script>&"_随机'


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def files(self, kind):
        links = [value for _, attrs in self.tags for key, value in attrs.items() if key in ("src", "href", "poster")]
        assert all(link.startswith("data:") for link in links)
        assert "script" not in dict(self.tags)
        return [base64.b64decode(link.partition(",")[2]) for link in links if link.startswith(f"data:{kind}")]

    def replays(self, folder):
        for data in self.files("application/json"):
            (folder / "embedded.json").write_bytes(data)
            yield load_replay(folder / "embedded.json")


def test_an_evaluations_page_stands_alone_with_failures_first(tmp_path):
    arguments = {"scramble": 4, "max_steps": 4}
    evaluate(
        "Puzzle8-v0", ["astar", f"random,label={NAME}"], episodes=2, env_args=arguments, report=tmp_path / "a.html"
    )
    page = Parsed(tmp_path / "a.html")
    assert {NAME, f"{NAME} minus astar", "100.0%"} <= set(page.texts)
    assert [replay.outcome.split()[0] for replay in page.replays(tmp_path)] == ["stopped"] * 2 + ["solved"] * 2
    assert [b"<svg" in data and b"<script" not in data for data in page.files("image/svg")] == [True] * 2
    with av.open(io.BytesIO(page.files("video/mp4")[0])) as video:
        assert video.streams.video[0].codec.name == "h264"


def test_a_tournaments_page_has_forfeits_first(tmp_path):
    class Moody:
        label = NAME

        def act(self, observation, action_mask):
            if observation[3].any():
                raise ValueError(NAME)
            return action_mask.argmax()

    tournament([Moody(), "threat:1"], size=9, games=2, report=tmp_path / "a.html")
    page = Parsed(tmp_path / "a.html")
    assert {NAME, "Cross table", "+2 =0 -0"} <= set(page.texts)
    assert [NAME in replay.note for replay in page.replays(tmp_path)] == [True, False]


def test_a_page_about_training_runs(tmp_path):
    settings = {"steps": 64, "ppo.envs": 2, "ppo.batch": 64, "validation.episodes": 2, "env_args.max_steps": 4}
    runs = [train("puzzle8-ppo", tmp_path / f"&amp;{seed}", overrides={**settings, "seed": seed}) for seed in (1, 2)]
    page = Parsed(report(runs, tmp_path / "a.html", episodes=1))
    assert {*map(str, runs), "finished"} <= set(page.texts)
    assert any(text.startswith("Learning curves") for text in page.texts)
    assert len(page.files("video/mp4")) == 2

    recipe = runs[0] / "recipe.toml"
    recipe.write_text(recipe.read_text().replace("[env_args]", '[env_args]\nopponent = "python:mine:Agent"'))
    with pytest.raises(InputError, match="--trust"):
        report(runs[0], tmp_path / "b.html")
    assert not Parsed(report(runs[0], tmp_path / "b.html", episodes=0)).files("video/mp4")


@pytest.mark.parametrize(
    ("env", "arguments", "episodes"),
    [
        ("Puzzle8-v0", {"max_steps": 4}, 2),
        ("Gomoku9-v0", {"size": 5, "n_in_row": 4, "rows_from": "bottom"}, 2),
        ("LianliankanSmall-v0", {"rows": 4, "cols": 6, "kinds": 6, "border": False}, 12),
    ],
)
def test_each_worst_position_has_its_board_with_both_moves(env, arguments, episodes, tmp_path):
    (result,) = evaluate(env, "random", episodes=episodes, env_args=arguments, review=True, report=tmp_path / "a.html")
    page = Parsed(tmp_path / "a.html")
    pictures = page.files("image/webp")[: 2 * len(result.worst)]
    assert {f"Played: {result.worst[0].played}", f"Better: {result.worst[0].best[0]}"} <= set(page.texts)
    for picture, colour in zip(pictures, [PLAYED, ADVISED] * len(result.worst), strict=True):
        assert (np.abs(np.asarray(Image.open(io.BytesIO(picture))).astype(int) - colour).sum(axis=2) < 40).sum() > 100


def test_curves_are_saved_as_svg_or_pdf(tmp_path):
    assert b"<svg" in report(DATA / "sweep", tmp_path / "a.svg").read_bytes()
    pdf = report(DATA / "runs" / "levels", tmp_path / "a.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf


def test_a_band_spans_the_runs_and_says_so():
    def run(rate):
        return [{"steps": steps, "validation/success_rate": rate, "validation/mean_return": 0} for steps in (1, 2)]

    figure = variants_figure({"a": [run(0.2), run(0.3), run(0.7)], "b": [run(0.5)]})
    (band,) = figure.axes[0].collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {0.2, 0.7}
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [
        "a: mean of 3 runs",
        "b",
        "band: lowest to highest run, not a confidence interval",
    ]
