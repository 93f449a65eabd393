"""What a notebook shows, in a real kernel."""

import base64
import html
import io
import json
import re

import pytest
from PIL import Image

from griddojo.gomoku import Gomoku
from griddojo_agents import Replay, evaluate, load_replay, record, review, tournament

nbformat, nbclient, pandas = map(pytest.importorskip, ("nbformat", "nbclient", "pandas"))

LABEL = '<script>"&'
CELLS = {
    "imports": "import gymnasium as gym, griddojo, griddojo_agents",
    "new env": "env = gym.make('griddojo/Puzzle8-v0'); env",
    "env": "env.reset(seed=1); env",
    "state": "env.unwrapped.get_state()",
    "batch": "envs = gym.make_vec('griddojo/Puzzle8-v0', 100); envs.reset(); gym.vector.VectorWrapper(envs)",
    "other env": "gym.make('CartPole-v1')",
    "results": f"griddojo_agents.evaluate('Puzzle8-v0', 'random,label={LABEL}', episodes=2)",
    "video": "griddojo_agents.record('Puzzle8-v0', 'random', 'a.mp4', resolution=64, env_args={'max_steps': 2})",
    "bar": "from griddojo_agents.runtime.progress import progress_bar\n"
    "with progress_bar('<b>', 4, keep=True) as update: update(1), update(3, 'a & b')",
    "completions": "from IPython.core.completer import provisionalcompleter\n"
    "with provisionalcompleter(): print([c.text for c in get_ipython().Completer.completions('griddojo_agents.', 16)])",
}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """Each cell's outputs."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in CELLS.values()])
    nbclient.execute(notebook, cwd=tmp_path_factory.mktemp("notebook"), timeout=600)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def size_of(outputs):
    return Image.open(io.BytesIO(base64.b64decode(outputs[-1].data["image/png"]))).size


def test_envs_and_states_draw_themselves(shown):
    assert shown["env"][-1].data["image/png"] == shown["state"][-1].data["image/png"]
    assert size_of(shown["state"]) == (400, 400) < size_of(shown["new env"])
    assert size_of(shown["batch"])[0] == 4 * 220
    assert "image/png" not in shown["other env"][-1].data


def test_results_are_tables_and_videos_play(shown):
    table = shown["results"][-1].data["text/html"]
    assert LABEL in map(html.unescape, re.findall("<td[^>]*>([^<]*)", table))
    assert "<script" not in table
    video = re.search('<video .*src="data:video/mp4;base64,([^"]+)"', shown["video"][-1].data["text/html"])
    assert base64.b64decode(video[1])[4:8] == b"ftyp"


def test_a_bar_moves_in_place_and_vanishes_unless_it_is_kept(shown):
    (bar,) = shown["bar"]
    assert re.search(r'&lt;b&gt; <progress value="0.750"></progress> 75% [\d:]+ a &amp; b', bar.data["text/html"])
    assert [output.data["text/html"] for output in shown["video"] if output.output_type == "display_data"] == [""]


def test_tab_completion_finds_the_functions(shown):
    assert re.search(r"'evaluate'.*'train'", shown["completions"][-1].text)


def stops_of(replay):
    return json.loads(html.unescape(re.search('data-stops="([^"]*)"', replay._repr_html_())[1]))


def test_a_replays_slider_has_a_stop_for_each_move():
    replay = Replay.of_moves(Gomoku(size=9), [40, 41], players=[LABEL, "sparring:2"], comments={1: LABEL})
    pictures, words = zip(*stops_of(replay), strict=True)
    assert words == ("Move 0 of 2", f"Move 1 of 2\n{LABEL}", "Move 2 of 2")
    assert len(set(pictures)) == 3
    assert "<script" not in replay._repr_html_()
    assert 'type="range" aria-label="Move" min="0" max="2"' in replay._repr_html_()


def test_a_long_games_slider_leaves_moves_out(tmp_path, monkeypatch):
    monkeypatch.setattr("griddojo_agents.replays.slider.MAX_STOPS", 4)
    replay = load_replay(record("LianliankanSmall-v0", "solver", tmp_path / "a.json"))
    assert [words for _, words in stops_of(replay)] == [f"Pair {n} of 32" for n in (0, 8, 16, 24, 32)]


def test_results_and_reviews_are_lists_that_pandas_takes(tmp_path):
    results = evaluate("Puzzle8-v0", ["astar", "random"], episodes=2)
    assert pandas.DataFrame(results).success_rate.tolist() == [1, 0]
    assert "100.0%" in results[0]._repr_html_()
    standings = tournament(["threat:1", "random"], size=9, games=2)
    assert pandas.DataFrame(standings).set_index("agent").wins.to_dict() == {"threat:1": 2, "random": 0}
    assert "Cross table" in standings._repr_html_()
    moves = review(record("Puzzle8-v0", "random", tmp_path / "a.json", env_args={"max_steps": 12}))
    assert pandas.DataFrame(moves).move.tolist() == [*range(1, 13)]
    assert (moves._repr_html_().count("Played: blank"), moves._repr_html_().count("image/svg+xml")) == (6, 1)
