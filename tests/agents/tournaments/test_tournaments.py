import csv
import functools
import itertools
import json
import shutil
import sys
from pathlib import Path

import filelock
import numpy as np
import pytest

from faults import full_disk
from griddojo import InputError
from griddojo_agents import load_replay, tournament
from griddojo_agents.replays import load_replays
from griddojo_agents.tournaments.elo import PairResults, performance, rate
from helpers import DATA


def bouts(*rows):
    return PairResults(*map(np.array, zip(*rows, strict=True)))


def test_two_players_get_the_elo_of_their_score_with_one_more_draw():
    anchor, (elo, low, high) = rate(bouts(*[(0, 1, 2, points) for points in [0] * 9 + [1] * 6 + [2]]), 0)
    assert list(anchor) == [0, 0, 0]
    assert elo == pytest.approx(400 * np.log10(24.5 / 8.5), abs=0.01)
    assert 0 < low < elo < high


@pytest.mark.parametrize("players", [2, 3, 12])
def test_clean_sweeps_are_finite_and_in_order(players):
    table = rate(bouts(*[(*pair, 2, 0) for pair in itertools.combinations(range(players), 2)] * 10), 0)[1:]
    elo, low, high = table.T
    assert np.isfinite(table).all()
    assert (np.diff(elo, prepend=0) > 400).all()
    assert (low > 0).all()
    assert (high - elo > elo - low).all()


@pytest.mark.parametrize("draws", [0, 0.6])
def test_players_of_known_strength_fall_inside_their_intervals(draws):
    rng, truth, inside = np.random.default_rng(1), np.array([0, -150, 100, 300]), []
    first, second = np.repeat(list(itertools.combinations(range(4), 2)), 15, axis=0).T
    expected = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
    for _ in range(200):
        drawn, luck = draws * np.minimum(expected, 1 - expected), rng.random((2, len(first)))
        points = np.mean([luck < expected - drawn, luck < expected + drawn], axis=0).sum(axis=0)
        _, low, high = rate(PairResults(first, second, np.full(len(first), 2), points), 0).T
        inside.append(((low <= truth) & (truth <= high))[1:])
    assert 0.92 < np.mean(inside) < 0.98


def test_the_same_games_over_again_are_little_new_evidence():
    once, again, fresh = (
        np.ptp(rate(bouts(*[(0, 1, 2 * times, points * times) for points in [0, 1, 2, 0] * 5 * more]), 0)[1])
        for times, more in ((1, 1), (10, 1), (1, 10))
    )
    assert again == pytest.approx(once, rel=0.15)
    assert fresh < once / 2.5


def test_a_round_robin_swaps_colours_on_varied_openings(tmp_path):
    agents = ["random", "threat:1,label==1+1]", "random"]
    table = tournament(agents, size=9, games=6, anchor="=1+1]", anchor_elo=1500, out=tmp_path)
    assert [row.agent for row in table] == ["random", "=1+1]", "random #2"]
    assert [(row.games, row.wins + row.draws + row.losses) for row in table] == [(12, 12)] * 3
    assert table[0].elo_interval[1] < table[1].elo == 1500
    assert table[0].against["=1+1]"].losses == table[1].against["random"].wins == 6
    games = [load_replay(path) for path in sorted(tmp_path.glob("games/*"))]
    for first, second in zip(games[::2], games[1::2], strict=True):
        assert (first.actions[:4], first.players) == (second.actions[:4], second.players[::-1])
    assert len({game.actions[:4] for game in games}) == 3
    exported = load_replays(tmp_path / "games.sgf")
    assert {(g.players, g.actions, g.winner) for g in exported} == {(g.players, g.actions, g.winner) for g in games}
    assert {g.opening for g in exported} == {g.opening for g in games} != {0}
    for name, column in (("standings.csv", "agent"), ("games.csv", "black")):
        assert "'=1+1]" in [
            row[column] for row in csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())
        ]


def test_a_gauntlet_from_given_openings(tmp_path):
    table = tournament(["threat:1", "random", "threat:2"], size=9, gauntlet=True, openings=["e5", "a1b2"], out=tmp_path)
    assert [list(row.against) for row in table] == [["random", "threat:2"], ["threat:1"], ["threat:1"]]
    assert [load_replay(path).actions[0] for path in sorted(tmp_path.glob("games/1-2-*"))] == [40, 40, 0, 0]


class Faulty:
    def __init__(self, answer):
        self.answer = answer

    def act(self, observation, action_mask):
        return self.answer(action_mask)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda mask: 1 / 0, "raised ZeroDivisionError in test_tournaments.py, line"),
        (lambda mask: sys.exit(3), "raised SystemExit"),
        (lambda mask: mask.argmin(), "is illegal"),
        (lambda mask: mask.fill(True) or 40, "e5, which is illegal"),
        (lambda mask: -1, "off the board"),
        (lambda mask: 2.0, "answered 2.0"),
    ],
)
def test_a_failing_agent_forfeits_and_the_rest_go_on(answer, reason, tmp_path):
    table = tournament(["random", Faulty(answer), "threat:1"], size=9, openings=["e5"], out=tmp_path)
    assert [(row.wins, row.forfeits) for row in table] == [(2, 0), (0, 4), (4, 0)]
    assert reason in table[1].first_forfeit
    assert reason in load_replay(tmp_path / "games" / "1-2-0001.json").note


def test_a_users_agent_may_even_crash_or_hang(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("unsound.py").write_text(
        "import os, time\n"
        "class Agent:\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, observation, mask): os._exit(1) if observation[2].any() else time.sleep(600)\n"
    )
    table = tournament(["python:unsound:Agent,label=it", "random"], size=9, games=2, time_limit=1, out="out")
    assert table[0].forfeits == 2
    assert [load_replay(path).note for path in sorted(Path("out/games").iterdir())] == [
        "it forfeited: its process crashed.",
        "it forfeited: it went over the time limit of 1 s.",
    ]


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.glob("games/[!.]*")}


def test_a_tournament_goes_on_after_a_full_disk(tmp_path):
    play = functools.partial(tournament, ["random", "threat:1"], size=9, games=20)
    expected = play()
    with full_disk(800), pytest.raises(OSError, match=r"File too large: .*games\.csv"):
        play(out=tmp_path)
    kept = stamps(tmp_path)
    assert (play(out=tmp_path), len(kept), stamps(tmp_path)) == (expected, 20, kept)
    assert not list(tmp_path.rglob("*partial*"))


@pytest.mark.parametrize("fewer", [{"games": 2}, {"gauntlet": True}])
def test_only_the_games_that_are_asked_for_count_and_none_is_lost(fewer, tmp_path):
    play = functools.partial(tournament, ["random", "threat:1", "random"], size=9, games=4, out=tmp_path)
    table, files = play(), {path: path.read_bytes() for path in tmp_path.glob("[gs]*.*")}
    assert table != play(**fewer) == play(**fewer, out=None)
    assert len(files) == 3
    assert {path: path.read_bytes() for path in files} == files


@pytest.fixture(params=["tournament", "tournament-2", "tournament-4"])
def stored(request, tmp_path):
    """A folder in each version of the format."""
    return shutil.copytree(DATA / request.param, tmp_path / "old")


def test_the_stored_games_are_played_again_move_for_move(stored, tmp_path):
    tournament(["random", "threat:1"], size=9, games=2, out=tmp_path / "new")
    for name in ("1-2-0001.json", "1-2-0002.json"):
        old, new = (load_replay(folder / "games" / name) for folder in (stored, tmp_path / "new"))
        assert (new.actions, new.opening, new.players, new.winner) == (
            old.actions,
            old.opening,
            old.players,
            old.winner,
        )


def test_a_stored_tournament_takes_more_games_and_agents(stored):
    before = stamps(stored)
    assert [row.games for row in tournament(["random", "threat:1", "threat:2"], size=9, games=4, out=stored)] == [8] * 3
    assert stamps(stored).items() > before.items()


def test_a_folder_is_never_mixed_up_or_shared(stored):
    def resume(agents=("random", "threat:1"), **changes):
        return tournament(agents, **{"size": 9, "games": 2, "out": stored, **changes})

    for changes in (
        {"seed": 1},
        {"size": 11},
        {"agents": ["threat:1", "random"]},
        {"openings": ["e5"]},
        {"swap2": True},
    ):
        with pytest.raises(InputError, match=f"has (other )?{next(iter(changes))}"):
            resume(**changes)
    with filelock.FileLock(stored / ".lock"), pytest.raises(InputError, match="Another process"):
        resume()
    (game := stored / "games" / "1-2-0001.json").write_text(game.read_text()[:90])
    with pytest.raises(InputError, match=r"1-2-0001\.json.*delete its file"):
        resume()
    (settings := stored / "tournament.json").write_text(json.dumps(json.loads(settings.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="newer format version"):
        resume()


def test_a_performance_rating_expects_the_scores_and_stays_finite():
    assert performance([100], [0.75], 10**6) == pytest.approx(100 + 400 * np.log10(3), abs=0.1)
    assert performance([0, 400], [10 / 11, 0.5], 10**6) == pytest.approx(400, abs=0.1)
    assert performance([0], [1], 10) == pytest.approx(400 * np.log10(21), abs=0.1)
