import base64
import io
from html.parser import HTMLParser

import av
import pytest

from griddojo import InputError
from griddojo_agents import evaluate, load_replay, report, tournament, train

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
