"""Language models in evaluations, tournaments, videos, reviews, datasets and the desktop."""

import csv
import json
import shutil
import threading
from contextlib import closing

import pytest

from chat_server import Refuse, first_legal
from desk import Desk
from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo_agents import Replay, ServerError, dataset, evaluate, load_replay, record, review, tournament
from griddojo_agents.episodes.seeds import training_seed
from griddojo_agents.evaluation import Usage
from griddojo_agents.runtime.trust import trusting
from griddojo_app.cli import main
from helpers import DATA, eventually, tiles

SHORT = {"scramble": 6, "max_steps": 2}
SMALL = {"size": 5, "opponent": "random"}
HOSTILE = "<script>alert(1)</script> {{ 7*7 }}"


def counted(replies, **faults):
    return Usage(replies, prompt_tokens=7 * replies, completion_tokens=3 * replies, **faults)


def moves_said(replay, side):
    """The moves in a side's replies, and those that were played on the boards that they were about."""
    own = [exchange for exchange in replay.transcript if exchange.side == side]
    return [each.move for each in own], [replay.game.format_moves([replay.actions[each.index]]) for each in own]


pytestmark = pytest.mark.filterwarnings("ignore:A game is forfeited")


def test_episodes_run_at_once_up_to_the_limit_with_the_same_results(server):
    together, lock, active = threading.Barrier(3, timeout=60), threading.Lock(), [0]

    def model(request):
        with lock:
            active.append(active[-1] + 1)
        together.wait()
        with lock:
            active.append(active[-1] - 1)
        return first_legal(request)

    options = {"episodes": 6, "env_args": {"scramble": 6, "max_steps": 1}}
    alone = evaluate("Puzzle8-v0", [server.agent("concurrency=1,label=m"), "random"], **options)
    server.model = model
    assert evaluate("Puzzle8-v0", [server.agent("concurrency=3,label=m"), "random"], **options) == alone
    assert (max(active), len(server.requests), alone[0].usage, alone[1].usage) == (3, 12, counted(6), None)


@pytest.mark.parametrize("time_limit", [None, 60])
def test_a_server_that_stays_down_stops_an_evaluation_which_resumes(server, tmp_path, time_limit):
    options = {"episodes": 4, "env_args": SHORT, "out": tmp_path, "time_limit": time_limit}
    server.script, server.model = [first_legal] * 5, Refuse(503)
    with pytest.raises(ServerError, match="same command with --out"):
        evaluate("Puzzle8-v0", server.agent("concurrency=1,max_retries=1"), **options)
    server.model, server.requests = first_legal, []
    (result,) = evaluate("Puzzle8-v0", server.agent("timeout=99"), **options)
    assert (len(server.requests), result.forfeits, result.usage) == (4, 0, counted(8))
    assert [len(load_replay(path).transcript) for path in tmp_path.glob("transcripts/*")] == [2] * 4
    rows = csv.DictReader((tmp_path / "episodes.csv").read_text("utf-8-sig").splitlines())
    assert [row["prompt_tokens"] for row in rows] == ["14"] * 4


def test_after_a_fault_the_other_episodes_stop_asking(server):
    before, server.script = set(threading.enumerate()), [Refuse(400)]
    with pytest.raises(ServerError, match="With --out DIR"):
        evaluate("Puzzle15-v0", server.agent("concurrency=2"), episodes=9, env_args={"max_steps": 5000})
    eventually(lambda: set(threading.enumerate()) <= before)
    assert len(server.requests) < 1000


def test_waiting_for_a_busy_server_is_not_on_the_clock(server):
    server.script = [Refuse(429, headers=[("retry-after", "2")])]
    (result,) = evaluate("Puzzle8-v0", server.agent(), episodes=1, env_args=SHORT, time_limit=1.9)
    assert (result.forfeits, result.usage) == (0, counted(2))


def test_the_command_counts_faults_apart_and_the_report_shows_words_as_text(server, tmp_path, capsys):
    (boards := tmp_path / "boards.txt").write_text("1 2 3 4 5 6 0 7 8\n")
    server.script, server.model = [f"{HOSTILE}<answer>up</answer>", "<answer>left</answer>"], "no idea"
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "evaluate",
                "Puzzle8-v0",
                server.agent(),
                "--boards",
                str(boards),
                "--json",
                "--report",
                str(tmp_path / "r.html"),
            ]
        )
    row, page = json.loads(capsys.readouterr().out), (tmp_path / "r.html").read_text("utf-8")
    assert (row["forfeits"], row["usage"]) == (1, vars(counted(4, illegal_replies=1, unreadable_replies=2)))
    assert "<script>" not in page
    first, second, *_ = page.split('<div class="turn">')[1:]
    assert all(text in first for text in ("r3  0  7  8", "&lt;script&gt;alert(1)", "{{ 7*7 }}", "blunder", "right"))
    assert all(text in second for text in ("r2  0  5  6", "illegal", "edge"))


def test_both_the_agents_and_its_opponents_words_are_kept(server, tmp_path):
    arguments = {**SMALL, "opponent": server.agent(), "max_steps": 3}
    (result,) = evaluate("Gomoku9-v0", server.agent(), episodes=2, env_args=arguments, replays=tmp_path)
    assert result.usage == counted(6)
    for replay in map(load_replay, tmp_path.glob("*.json")):
        assert [exchange.index for exchange in replay.transcript] == list(range(2, len(replay.actions)))
        assert all(said == played != [] for said, played in (moves_said(replay, side) for side in (1, -1)))


def test_a_tournament_stops_without_a_loss_and_resumes(server, tmp_path):
    options = {"size": 5, "games": 2, "out": tmp_path}
    agents = [server.agent("max_retries=0"), "random", "threat:1"]
    server.script = [Refuse(500)]
    with pytest.raises(ServerError, match="--out"):
        tournament(agents, **options)
    assert {"2-3-0001.json", "2-3-0002.json"} <= {path.name for path in tmp_path.glob("games/*")}
    model, rival, _ = tournament(agents, **options)
    games = [load_replay(path) for path in sorted(tmp_path.glob("games/1-*"))]
    assert (model.games, model.forfeits, rival.usage) == (4, 0, None)
    assert model.usage == counted(sum(len(game.transcript) for game in games))
    for game, side in zip(games, (1, -1, 1, -1), strict=True):
        said, played = moves_said(game, side)
        assert said == played != []


def test_a_recorded_game_is_reviewed_with_its_words(server, tmp_path):
    arguments = {"rows": 2, "cols": 4, "kinds": 2, "boards": [tiles("1 1 2 2 / . . . .")]}
    path = record("Lianliankan-v0", server.agent(), tmp_path / "game.json", env_args=arguments)
    assert [move.verdict for move in review(path, report=tmp_path / "r.html")] == ["best", "best"]
    assert "I would play **r1c3-r1c4**" in (tmp_path / "r.html").read_text("utf-8").split('<div class="turn">')[2]


def test_a_model_can_be_a_reviews_analyst(server):
    (move,) = review(Replay.of_moves(Gomoku(size=9), [0]), analyst=server.agent(), nodes=50)
    assert (move.verdict, move.best) == ("best", (0, 8, 72, 80))  # a corner is what this model plays


def test_a_dataset_has_the_transcripts_and_its_opponent_needs_trust(server):
    pytest.importorskip("minari")
    from griddojo_agents.datasets import open_dataset

    arguments = {**SMALL, "opponent": server.agent(), "max_steps": 2}
    folder = dataset("Gomoku9-v0", server.agent(), name="words-v0", episodes=2, env_args=arguments)
    with pytest.raises(InputError, match="--trust"):
        open_dataset(folder)
    with trusting(True):
        episodes = open_dataset(folder)
    for number, episode in enumerate(episodes):
        replay = load_replay(folder / "data" / "transcripts" / f"seed-{training_seed(0) + number}.json")
        assert episode.actions.tolist() in [
            [replay.actions[each.index] for each in replay.transcript if each.side == side] for side in (1, -1)
        ]


def test_in_a_dataset_a_forfeit_truncates_an_episode(server):
    minari = pytest.importorskip("minari")
    server.script = ["no", first_legal, "no"]
    with pytest.warns(UserWarning, match="1 of 3 episodes before its first move"):
        dataset("Puzzle8-v0", server.agent("retries=0,concurrency=1"), name="short-v0", episodes=3, env_args=SHORT)
    stored = minari.load_dataset("short-v0")
    assert [(each.id, each.truncations.tolist()) for each in stored] == [(0, [True]), (1, [False, True])]
    assert [each["seed"] - training_seed(0) for each in stored.storage.get_episode_metadata([0, 1])] == [1, 2]


def test_on_the_desktop_a_fault_is_no_loss(server, tmp_path):
    with closing(Desk(tmp_path)) as desk:
        desk.start("gomoku", size=9, white=server.agent("max_retries=0"))
        assert (desk.front, server.requests) == ("Question", [])
        desk.press("yes")
        server.script = [Refuse(500)]
        desk.click(40)
        desk.until(lambda: desk.flow.fault)
        assert (desk.front, desk.flow.is_over) == ("Notice", False)
        desk.key("escape")
        desk.flow.play_on()
        desk.until(lambda: desk.flow.actions == [40, 0])


def test_stored_transcripts_and_counts_still_open(tmp_path):
    folder = shutil.copytree(DATA / "evaluation-2", tmp_path / "stored")
    (name,) = json.loads((folder / "evaluation.json").read_text("utf-8"))["agents"]
    (result,) = evaluate("Puzzle8-v0", name, episodes=1, env_args=SHORT, out=folder)  # which is done, and asks nothing
    assert result.usage == counted(3, unreadable_replies=1)
    replay = load_replay(folder / "transcripts" / "1-1-0.json")
    assert [(each.index, each.outcome) for each in replay.transcript] == [(0, "unreadable"), (0, "legal"), (1, "legal")]
    (path := tmp_path / "bad.json").write_text(replay.save(path).read_text("utf-8").replace('"index":1', '"index":3'))
    with pytest.raises(InputError, match="index of an entry"):
        load_replay(path)


def test_a_key_in_extra_reaches_no_result_and_no_file(server, tmp_path):
    key = "Zq81secretXw0k"
    model = server.agent(f'extra={{"api_key": "{key}"}}')
    arguments, where = (
        {**SMALL, "opponent": model, "max_steps": 1},
        {"out": tmp_path / "e", "report": tmp_path / "e.html"},
    )
    results = evaluate("Gomoku9-v0", model, episodes=2, env_args=arguments, **where)
    standings = tournament([model, "random"], size=5, games=2, out=tmp_path / "t", report=tmp_path / "t.html")
    assert all(request["api_key"] == key for request in server.requests)
    assert key not in f"{results} {standings}"
    assert [path.name for path in tmp_path.rglob("*.*") if key.encode() in path.read_bytes()] == []
    server.requests = []
    evaluate("Gomoku9-v0", model, episodes=2, env_args=arguments, out=tmp_path / "e")
    assert not server.requests
    with pytest.raises(InputError, match="new folder") as caught:
        evaluate("Gomoku9-v0", model.replace(key, "another one"), episodes=2, env_args=arguments, out=tmp_path / "e")
    assert key not in str(caught.value)


def test_a_key_reaches_no_dataset_and_no_error_about_the_env(server):
    pytest.importorskip("minari")
    model = server.agent('extra={"api_key": "Zq81secretXw0k"}')
    folder = dataset("Gomoku9-v0", "random", name="key-v0", episodes=1, env_args={**SMALL, "opponent": model})
    with pytest.raises(InputError, match="Name an environment") as caught:
        evaluate(model, "random")
    assert "secret" not in (folder / "data" / "metadata.json").read_text("utf-8") + str(caught.value)


def test_a_tournament_that_stored_a_whole_name_resumes(server, tmp_path):
    agents = [server.agent('extra={"user": "someone"}'), "random"]
    tournament(agents, size=5, games=2, out=tmp_path)
    stored = json.loads((path := tmp_path / "tournament.json").read_text("utf-8"))
    path.write_text(json.dumps({**stored, "agents": agents}))
    server.requests = []
    assert (tournament(agents, size=5, games=2, out=tmp_path)[0].games, server.requests) == (2, [])


@pytest.mark.parametrize("rows_from", ["top", "bottom"])
def test_prompts_count_rows_as_the_env_does(server, tmp_path, rows_from):
    arguments = SMALL | {"rows_from": rows_from, "color": "black", "opening": 0}
    evaluate("Gomoku9-v0", server.agent(), episodes=1, env_args=arguments, replays=tmp_path)
    replay = load_replay(next(tmp_path.glob("*.json")))
    asked, game = replay.transcript[0], Gomoku(size=5, rows_from=rows_from)
    assert game.text_rules("en").rules() in asked.prompt
    assert asked.move == game.format_moves(replay.actions[:1])
