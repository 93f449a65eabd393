import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faults import full_disk
from griddojo_app.storage.folder import data_folder
from griddojo_app.storage.records import Records, Score
from griddojo_app.storage.settings import Settings, SettingsFile
from helpers import DATA

SAMPLES = DATA / "desktop"


def untroubled(trouble):
    raise AssertionError(trouble)


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def names(records, board="b"):
    return [entry.name for entry in records.leaderboard(board)]


def test_the_data_folder_follows_griddojo_home(monkeypatch, tmp_path):
    monkeypatch.setenv("GRIDDOJO_HOME", str(tmp_path))
    assert data_folder() == tmp_path / "data"


def test_a_leaderboard_ranks_unaided_games_first_then_points_moves_and_time(tmp_path):
    records = Records(tmp_path / "新 folder", untroubled)
    scores = {"aided": (99, 1, 1, 2), "slow": (5, 9, 8), "王小明": (9, 50, 50), "quick": (5, 9, 7), "short": (5, 8, 99)}
    for name, score in scores.items():
        records.add_score(name, Score("b", *score))
    records.rename(records.add_score("", Score("other")), "'); DROP TABLE scores; --")
    assert names(records) == ["王小明", "short", "quick", "slow", "aided"]
    assert names(records, "other") == ["'); DROP TABLE scores; --"]
    assert sql(records.path, "PRAGMA user_version") == [(3,)]


def test_a_level_keeps_its_most_stars(tmp_path):
    for stars in (1, 3, 2):
        Records(tmp_path, untroubled).pass_level(4, stars)
    assert Records(tmp_path, untroubled).stars() == {4: 3}


WRITER = """
import pathlib, sys
from griddojo_app.storage.records import Records, Score
records = Records(pathlib.Path(sys.argv[1]), sys.exit)
for number in range(int(sys.argv[2])):
    print(records.add_score("x", Score("b", number)), flush=True)
"""


def writer(folder, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, folder, str(count)], stdout=subprocess.PIPE, text=True)


def test_windows_that_write_at_once_lose_no_score(tmp_path):
    writers = [writer(tmp_path, 40) for _ in range(3)]
    written = {key for process in writers for key in process.communicate()[0].split()}
    assert len(written) == 120
    assert {entry.id for entry in Records(tmp_path, untroubled).leaderboard("b")} == written


@pytest.mark.parametrize("damage", ["text", "truncated", "zeroed", "foreign", "no table"])
def test_a_damaged_database_is_set_aside_as_it_is(tmp_path, damage):
    records = Records(tmp_path, untroubled)
    records.add_score("old", Score("b"))
    data = records.path.read_bytes()
    if damage in ("foreign", "no table"):
        sql(records.path, "PRAGMA user_version = 0" if damage == "foreign" else "DROP TABLE levels")
    else:
        spoilt = {"text": b"hello" * 99, "truncated": data[:5000], "zeroed": data[:4096] + bytes(len(data) - 4096)}
        records.path.write_bytes(spoilt[damage])
    data, troubles = records.path.read_bytes(), []
    records = Records(tmp_path, troubles.append)
    records.add_score("new", Score("b"))
    (trouble,) = troubles
    assert (trouble.kind, (tmp_path / trouble.aside).read_bytes(), names(records)) == ("damaged", data, ["new"])


def test_values_of_the_wrong_type_are_read_as_their_columns_type(tmp_path):
    records = Records(tmp_path, untroubled)
    sql(records.path, "INSERT INTO scores VALUES (NULL, x'41', 7, 'b', 'many', 1.5, 'long', '', 3)")
    assert records.leaderboard("b") == [("", "A", "7", ("b", 0, 1, 0, 0, "3"))]


def test_files_of_a_newer_version_are_left_alone(tmp_path):
    path, troubles = Records(tmp_path, untroubled).path, []
    sql(path, "PRAGMA user_version = 4")
    (tmp_path / "settings.json").write_text('{"version": 3, "theme": "neon"}')
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    records, settings = Records(tmp_path, troubles.append), SettingsFile(tmp_path, troubles.append)
    records.add_score("kept in memory", Score("b"))
    settings.change(theme="dark")
    settings.save()
    assert (names(records), settings.current.theme) == (["kept in memory"], "dark")
    assert {trouble.kind for trouble in troubles} == {"newer"}
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_what_cannot_be_written_is_written_once_it_can(tmp_path):
    (blocked := tmp_path / "folder").touch()
    troubles = []
    records, settings = Records(blocked, troubles.append), SettingsFile(blocked, troubles.append)
    records.add_score("patient", Score("b"))
    settings.change(volume=5)
    settings.save()
    assert {(trouble.kind, trouble.path) for trouble in troubles} == {
        ("unwritable", f.path) for f in (records, settings)
    }
    blocked.unlink()
    records.flush(), settings.save()
    assert (names(Records(blocked, untroubled)), SettingsFile(blocked, untroubled).current.volume) == (["patient"], 5)


def test_a_full_disk_spoils_nothing(tmp_path):
    troubles = []
    records, settings = Records(tmp_path, troubles.append), SettingsFile(tmp_path, troubles.append)
    records.add_score("first", Score("b", 2))
    settings.change(volume=1), settings.save()
    with full_disk(20):
        records.add_score("second", Score("b", 1))
        settings.change(volume=2), settings.save()
    assert [trouble.kind for trouble in troubles] == ["unwritable"] * 2
    assert (names(Records(tmp_path, untroubled)), SettingsFile(tmp_path, untroubled).current.volume) == (["first"], 1)
    records.flush()
    assert names(Records(tmp_path, untroubled)) == ["first", "second"]


def test_two_windows_keep_each_others_settings(tmp_path):
    first, second = SettingsFile(tmp_path, untroubled), SettingsFile(tmp_path, untroubled)
    first.change(theme="jade"), second.change(name="李"), second.override(volume=0)
    first.save(), second.save()
    assert SettingsFile(tmp_path, untroubled).current == Settings(theme="jade", name="李")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_settings_as_an_editor_saves_them(tmp_path, encoding):
    (tmp_path / "settings.json").write_bytes('{\r\n"version": 1,\r\n"name": "王小明"}\r\n'.encode(encoding))
    assert SettingsFile(tmp_path, untroubled).current.name == "王小明"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version":\n}', "line 2"), ('{"version": 1, "volume": 200}', "volume: "), ("[]", "version")],
)
def test_damaged_settings_are_reported_with_the_cause(tmp_path, text, cause):
    troubles = []
    (tmp_path / "settings.json").write_text(text)
    assert SettingsFile(tmp_path, troubles.append).current == Settings()
    assert cause in troubles[0].cause


JSON = st.recursive(st.none() | st.floats() | st.text() | st.integers(), lambda inner: st.lists(inner, max_size=2))
SETTINGS = st.dictionaries(st.sampled_from(list(Settings.model_fields)), JSON).map(lambda more: {"version": 1, **more})


@given(st.binary() | (JSON | SETTINGS).map(lambda value: json.dumps(value).encode()))
def test_any_settings_file_is_read_or_set_aside(tmp_path_factory, data):
    folder, troubles = tmp_path_factory.mktemp("settings"), []
    (folder / "settings.json").write_bytes(data)
    SettingsFile(folder, troubles.append)
    (kept,) = folder.iterdir()
    assert (kept.read_bytes(), kept.name) == (data, troubles[0].aside if troubles else "settings.json")


def test_the_files_of_the_first_release_open(open_desk, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "数据 folder")
    desk = open_desk()
    assert (desk.app.settings.current.name, desk.app.language, desk.app.records.stars()) == ("小明", "zh", {1: 3})
    assert names(desk.app.records, "lianliankan/levels") == ["小明"]
    moves = []
    for game in ("lianliankan", "puzzle", "gomoku"):
        desk.press(f"continue.{game}")
        moves.append(len(desk.flow.actions))
        desk.press("menu")
    assert (moves, desk.front) == ([5, 3, 4], "Menu")


def test_the_first_releases_database_is_migrated_whole_by_its_first_write_and_not_by_reading(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "records.sqlite3"
    before = {table: sql(path, f"SELECT * FROM {table}") for table in ("scores", "levels", "games")}
    records = Records(tmp_path, untroubled)
    assert {entry.kind: records.stored_text(entry.id) for entry in records.history()} == dict(before["games"])
    assert path.read_bytes() == (SAMPLES / path.name).read_bytes()
    records.claim_rating(840)
    assert (sql(path, "PRAGMA user_version"), records.rated_games()) == ([(3,)], [("claim", 840, 0)])
    assert {table: sql(path, f"SELECT * FROM {table}") for table in before} == before
    assert dict(sql(path, "SELECT kind, saved FROM history")) == dict(before["games"])


def test_a_game_of_the_first_release_has_one_entry_in_the_history_when_it_is_played_on(open_desk, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "数据 folder")
    desk = open_desk()
    desk.press("continue.gomoku")
    desk.click(desk.flow.state.board.ravel().tolist().index(0))
    desk.press("menu")
    (entry,) = (entry for entry in desk.app.records.history() if entry.kind == "gomoku")
    assert len(json.loads(desk.app.records.stored_text(entry.id))["actions"]) >= 5


def test_the_files_of_version_2_open(open_desk, tmp_path):
    shutil.copytree(DATA / "desktop-2", tmp_path / "数据 folder")
    desk = open_desk()
    settings, records = desk.app.settings.current, desk.app.records
    assert (settings.rows_from, settings.tile_numbers, len(records.rated_games())) == ("bottom", False, 2)
    kinds = [(entry.kind, entry.result) for entry in records.history()]
    assert kinds == [("study", ""), ("gomoku", ""), ("lianliankan", ""), ("puzzle", "solved"), ("gomoku", "lost")]
    desk.press("continue.gomoku")
    assert (desk.flow.is_swapped, desk.flow.clocks, desk.flow.ply) == (True, (300, 303), 4)
    desk.press("menu", "continue.lianliankan", "resume", "undo")
    assert (desk.flow.game.border, desk.flow.pairs_left, desk.flow.points) == (True, 79, 10)
    desk.press("menu", "history", "kind.study", "open")
    study = desk.screen.replay()
    assert (study.moves, study.variations[0].moves, study.variations[0].comments) == ((40, 41), (31,), {2: "好棋"})
    for kind, line in (("puzzle", 0), ("gomoku", 1)):
        desk.press("menu", "history", f"kind.{kind}", f"line.{line}", "replay")
        assert desk.screen.replay().ending in ("solved", "White wins")


def test_the_files_of_version_3_keep_a_studys_marks_and_who_was_stood_in_for(open_desk, tmp_path):
    shutil.copytree(DATA / "desktop-3", tmp_path / "数据 folder")
    desk = open_desk()
    desk.press("history", "open")
    assert (desk.screen.tree.moves, "TR[ee]" in desk.screen.study.as_sgf()) == ([40, 0], True)
    desk.press("menu", "continue.gomoku")
    assert desk.screen.replay().info == {"swap2_stand_ins": ["black"]}
