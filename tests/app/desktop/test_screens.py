"""The whole application, driven by mouse and key events."""

import json
import os
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pygame
import pytest
from PIL import Image

from desk import Clock, Desk
from griddojo import ForfeitError
from griddojo.core.compiler import progress
from griddojo.lianliankan import find_links
from griddojo.rendering.themes import THEMES
from griddojo_agents import solve_lianliankan, solve_puzzle
from griddojo_agents.replays import load_replay
from griddojo_app.desktop import launch
from griddojo_app.desktop.routes import imports
from griddojo_app.desktop.ui.canvas import DESIGN_SIZE
from griddojo_app.desktop.window import SMALLEST_SIZE, first_size
from griddojo_app.games import GAMES
from griddojo_app.games.gomoku.setup import GomokuSetup
from griddojo_app.storage.records import Score

ARROWS = ("down", "up", "right", "left")  # that make the blank's moves


def links(desk):
    return find_links(desk.flow.state.board[0], desk.flow.game.border)


def has_colour(desk, colour):
    return (desk.pixels(desk.screen.board_rect) == colour).all(axis=2).any()


def play_something(desk, game):
    desk.start(game, **({"white": None, "size": 9} if game == "gomoku" else {"size": 3} if game == "puzzle" else {}))
    desk.key("space")
    if game == "puzzle":
        desk.key("up", "left", "down", "right")
    else:
        desk.click(*(links(desk)[0] if game == "lianliankan" else (40, 41)))
        desk.key("s")
    assert desk.flow.actions


def test_a_level_from_the_menu_to_the_leaderboard_and_the_next(desk):
    desk.press("new.lianliankan", "mode.levels")
    assert not desk.widget("level.2").is_enabled
    desk.press("start", "resume")
    for pair in solve_lianliankan(desk.flow.state.board[0], border=True).moves:
        desk.click(*pair)
    desk.type("name", "王小明 n")
    desk.key("return", "l")
    assert [(entry.name, entry.score.detail) for entry in desk.app.foremost.entries] == [("王小明 n", "1")]
    desk.key("escape")
    desk.press("restart")
    assert (desk.flow.setup.level, desk.app.records.stars(), desk.app.records.saved_games()) == (2, {1: 3}, {})


def test_a_link_shows_briefly_and_does_not_block_the_next_click(desk):
    desk.start("lianliankan")
    desk.key("space")
    desk.wait(1)
    desk.click(links(desk)[0][0])
    assert has_colour(desk, THEMES["light"].highlight)
    desk.click(links(desk)[0][1])
    desk.click(*links(desk)[0])
    desk.wait(0.15)
    assert (desk.flow.pairs_left, has_colour(desk, THEMES["light"].highlight)) == (78, True)
    desk.wait(0.2)
    assert not has_colour(desk, THEMES["light"].highlight)


def test_while_a_link_shows_a_click_is_for_the_tile_that_is_seen(desk):
    desk.start("lianliankan", mode="levels", level=3)
    desk.key("space")
    before = desk.flow.state.board[0].ravel()
    first, second = next(pair for pair in links(desk) if pair[1] >= 8 and pair[1] - 8 != pair[0])
    desk.click(first, second, second)
    assert desk.flow.selected is None  # that tile is vanishing
    desk.click(second - 8)
    assert desk.flow.selected > second - 8
    assert desk.flow.state.board.flat[desk.flow.selected] == before[second - 8]


@pytest.mark.parametrize("game", ["lianliankan", "puzzle"])
def test_a_pause_hides_the_board_and_a_dialog_stops_the_clock(desk, game):
    frames = []
    for _ in range(2):  # two deals
        desk.start(game)
        desk.key("space")
        desk.wait(2)
        desk.key("f1")
        desk.wait(100)
        desk.key("escape")
        desk.wait(1)
        desk.key("space", "f10", "escape")
        desk.wait(100)
        assert (desk.flow.is_paused, desk.flow.clock.seconds) == (True, 3)
        frames.append(desk.pixels(desk.screen.board_rect))
    assert np.array_equal(*frames)


def test_a_stuck_board_lights_the_reshuffle_button(desk):
    while not (desk.front == "LianliankanScreen" and desk.flow.is_stuck):
        desk.start("lianliankan", mode="levels", level=11)
        desk.key("space")
        assert not desk.widget("shuffle").is_selected
        while links(desk):
            for cell in links(desk)[-1]:
                desk.flow.click(cell)
    desk.wait(1)
    assert desk.widget("shuffle").is_selected
    desk.press("shuffle")
    assert (desk.flow.is_stuck, desk.widget("shuffle").is_selected) == (False, False)


def test_the_puzzle_by_its_keys(desk):
    desk.press("new.puzzle", "size.3", "face.sunset", "start")
    desk.key(*ARROWS)
    assert not desk.flow.actions
    desk.key("space", *(ARROWS[move] for move in solve_puzzle(desk.flow.state.board[0]).moves))
    assert desk.flow.is_over
    desk.key("f2", "space", "a")
    desk.until(lambda: desk.flow.is_over, 0.3)
    assert len(desk.app.records.leaderboard("puzzle/3x3")) == 1


@pytest.mark.parametrize(("name", "mode"), [("图 片.JPG", "RGB"), ("a.png", "RGBA"), ("a.bmp", "P"), ("a.png", "I;16")])
def test_a_dropped_picture_goes_onto_the_tiles_of_the_game_in_hand(desk, name, mode):
    if mode == "I;16":
        Image.fromarray(np.full((30, 700), 102 * 257, np.uint16)).save(name)
    else:
        Image.new("RGB", (700, 30), (102, 102, 102)).convert(mode).save(name)
    play_something(desk, "puzzle")
    moves = list(desk.flow.actions)
    desk.drop(Path(name).absolute())
    assert (has_colour(desk, (102, 102, 102)), desk.flow.actions, desk.flow.is_live) == (True, moves, True)


def test_a_picture_is_chosen_in_the_file_dialog_and_may_be_gone_next_time(desk):
    Path("相册").mkdir()
    Image.new("RGB", (9, 9), "red").save("相册/猫.png")
    Path(os.fsdecode(b"\xff not utf-8.png")).touch()
    desk.press("new.puzzle", "face.own")
    desk.type("path", str(Path.cwd()))
    desk.key("return")
    desk.press(f"line.{desk.app.foremost.listing.index((False, '相册'))}", "line.0", "start")
    desk.key("space", *ARROWS)
    assert has_colour(desk, (255, 0, 0))
    desk.key("up", "left", "escape")
    Path("相册/猫.png").unlink()
    desk.press("continue.puzzle")
    assert "猫.png" in desk.app.foremost.text
    desk.key("return")
    assert (desk.flow.setup.face, bool(desk.flow.actions)) == ("numbers", True)


@pytest.mark.parametrize("kind", ["text", "truncated", "huge", "postscript"])
def test_a_bad_picture_is_refused_with_its_cause(desk, kind):
    if kind == "huge":
        Image.new("1", (9000, 9000)).save("a.png")
    else:
        Image.effect_noise((99, 99), 50).save("a.png", "EPS" if kind == "postscript" else "PNG")
        data = Path("a.png").read_bytes()
        Path("a.png").write_bytes({"text": b"hello", "truncated": data[:900]}.get(kind, data))
    desk.drop(Path("a.png").absolute())
    assert "Cannot use" in desk.app.foremost.text
    desk.key("return")
    assert (desk.front, desk.app.foremost.setup.face) == ("PuzzleDialog", "numbers")


@pytest.mark.parametrize("size", [SMALLEST_SIZE, (1366, 701), (801, 1003)])
def test_clicks_are_accurate_to_the_last_pixel_at_any_size(desk, size):
    desk.start("gomoku", white=None)
    desk.window.native.size = size
    desk.send()
    rect = desk.screen.board_rect
    unit, left, top = desk.screen.view.layout(rect.size)
    left, top, side = rect.x + left, rect.y + top, 19 * unit
    off = [(left - 1, top), (left, top - 1), (left + side, top), (left, top + side), (size[0] - 1, size[1] - 1)]
    for point in (*off, (left, top), (left + side - 1, top + side - 1), (left + unit, top + unit - 1)):
        desk.send(*desk.click_events(point))
    assert desk.flow.actions == [0, 360, 1]
    window = pygame.Rect((0, 0), size)
    assert all(window.contains(element.rect) for element in desk.window.widgets.elements.values())


def test_the_first_window_fits_the_desktop():
    assert [first_size(desktop) for desktop in ((1366, 768), (1024, 600))] == [(1120, 680), (840, 510)]


def test_gomoku_is_set_up_in_its_dialog(desk):
    desk.press("new.gomoku", "skill.new", "size.9", "rule.renju", "colour.white", "black.other")
    assert not desk.widget("start").is_enabled
    desk.type("black.name", "treat:1")
    desk.key("return")
    assert "Did you mean 'threat:1'" in desk.app.foremost.text
    desk.key("return")
    desk.press("black.engine", "black.threat:1", "clock.5+3", "start")
    assert desk.flow.setup == GomokuSetup(size=9, rule="renju", black="threat:1", white=None, minutes=5, increment=3)
    desk.press("new", "kind.watch", "start")
    desk.until(lambda: len(desk.flow.actions) > 2, 0.7)


def test_pretrained_networks_are_offered_by_the_boards_size(desk):
    desk.press("new.gomoku", "skill.new", "white.network")
    assert desk.app.foremost.setup.white == "pretrained:gomoku15-zero"
    desk.press("white.engine", "size.9", "white.network")
    assert desk.app.foremost.setup.white == "pretrained:gomoku9"
    desk.press("white.pretrained:gomoku15", "colour.white")
    assert (desk.app.foremost.setup.black, desk.widget("black.network").is_selected) == ("pretrained:gomoku15", True)


AGENT = """
import pathlib
from desk import Gated
pathlib.Path("started").touch()
made = []
def make(env, seed):
    made.append(Gated())
    return made[-1]
"""


@pytest.fixture
def gated(tmp_path, monkeypatch):
    """The name of an agent that leaves a file behind when its code is run."""
    module = f"agent_{tmp_path.name}"
    (tmp_path / f"{module}.py").write_text(AGENT)
    monkeypatch.syspath_prepend(tmp_path)
    return f"python:{module}:make"


def test_a_restart_in_the_agents_turn_drops_its_move(open_desk, gated):
    desk = open_desk(trust=True)
    desk.start("gomoku", white=gated)
    desk.click(0)
    agent = desk.flow.players[-1].load()
    desk.press("restart")
    agent.gate.release()
    desk.until(lambda: agent.is_closed)
    assert desk.flow.actions == []


@pytest.mark.slow
def test_a_network_of_the_players_own_plays_with_trust(open_desk):
    from griddojo_agents import train

    Path("flat_network.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Linear):\n"
        "    def __init__(self, seen, actions): super().__init__(4 * 81, 82)\n"
        "    def forward(self, seen, masks): return (out := super().forward(seen.flatten(1)))[:, 1:], out[:, 0]\n"
    )
    settings = {"network.kind": "python:flat_network:Net", "validation.opponents": ["random"]}
    run = train("gomoku9-alphazero", "run", overrides=settings, time_limit=0)
    desk = open_desk(trust=True)
    desk.start("gomoku", size=9, white=f"{run},sims=4")
    desk.click(0)
    desk.until(lambda: len(desk.flow.actions) == 2)


def test_a_win_is_ranked_once_however_often_it_is_undone(open_desk, gated):
    desk = open_desk(trust=True)
    desk.start("gomoku", white=gated)
    desk.flow.players[-1].load().gate.release(9)
    for cell in range(5):
        desk.until(lambda: desk.flow.is_persons_turn, 0.3)
        desk.click(cell)
    desk.key("u", "y", "u")
    desk.click(4)
    assert (desk.flow.winner, len(desk.app.records.leaderboard("gomoku/other"))) == (1, 1)


def test_no_stored_file_starts_a_program_unasked(desk, gated):
    setup = {"size": 9, "white": gated}
    desk.app.records.save_game("gomoku", json.dumps({"setup": setup, "seed": 0, "actions": [0]}))
    desk.app.settings.change(setups={"gomoku": setup})
    replay = {"game": "gomoku", "options": {"size": 9}, "players": [gated, gated], "actions": [0]}
    Path("a.json").write_text(json.dumps({"format": "griddojo-replay", "version": 1, **replay}))
    desk.drop(Path("a.json"))
    assert desk.front == "StudyScreen"
    desk.key("space", "escape")
    desk.press("new.gomoku", "skill.club", "start")
    desk.key("return")
    assert gated in desk.app.foremost.text
    desk.press("no", "close", "continue.gomoku")
    assert not Path("started").exists()
    desk.press("yes")
    assert (desk.flow.actions, Path("started").exists()) == ([0], True)


@pytest.mark.parametrize("game", GAMES)
def test_a_game_in_progress_survives_closing_and_an_untouched_new_one(open_desk, game):
    desk = open_desk()
    play_something(desk, game)
    desk.wait(1.5)
    board, seconds = desk.flow.state.board, desk.flow.clock.seconds
    desk.press("restart")
    desk.send(pygame.Event(pygame.QUIT))
    assert not desk.app.is_running
    desk.close()
    desk = open_desk()
    desk.press(f"continue.{game}")
    assert (np.array_equal(desk.flow.state.board, board), desk.flow.clock.seconds) == (True, seconds)


def test_a_game_is_saved_as_it_goes(desk):
    play_something(desk, "gomoku")
    desk.wait(3)
    assert json.loads(desk.app.records.saved_games()["gomoku"])["actions"] == [40, 41]


@pytest.mark.parametrize("text", ["{", "[]", '{"setup": {}, "seed": 0, "actions": [7, 7]}'])
def test_a_damaged_saved_game_is_set_aside_with_a_message(desk, text):
    desk.app.records.save_game("gomoku", text)
    desk.app.go.menu()
    desk.send()
    desk.press("continue.gomoku")
    (aside,) = desk.app.folder.glob("gomoku-damaged*")
    assert (aside.read_text(), aside.name in desk.app.foremost.text) == (text, True)
    desk.key("return")
    assert "continue.gomoku" not in desk.window.widgets.elements


def test_damaged_files_are_each_announced_once(open_desk, tmp_path):
    (tmp_path / "数据 folder").mkdir()
    for name in ("settings.json", "records.sqlite3"):
        (tmp_path / "数据 folder" / name).write_text("oops " * 50)
    desk = open_desk()
    for name in ("settings-damaged", "records-damaged"):
        assert name in desk.app.foremost.text
        desk.key("return")
    assert desk.front == "Menu"


@pytest.mark.parametrize("game", GAMES)
def test_every_game_is_saved_as_a_replay_and_stepped_through(desk, game):
    play_something(desk, game)
    boards = [state.board for state in desk.flow.states]
    desk.press("save")
    desk.type("name", "我的 game")
    desk.key("return", "v")
    desk.type("name", "我的 game")
    desk.key("return")
    assert desk.front == "Question"  # it is there already
    desk.press("yes", "menu", "folder", "line.0")
    assert np.array_equal(load_replay(desk.app.folder / "replays" / "我的 game.json").final.board, boards[-1])
    shown = (lambda: desk.flow.state) if game == "gomoku" else lambda: desk.screen.stops[desk.screen.ply].state
    desk.key("end", "left")
    assert np.array_equal(shown().board, boards[-2])
    desk.key("home", "right")
    assert np.array_equal(shown().board, boards[2 if game == "lianliankan" else 1])  # a step is a pair
    if game != "gomoku":
        desk.send(*desk.click_events(desk.widget("ply").rect.move(-3, 0).midright))
        assert np.array_equal(shown().board, boards[-1])
        desk.key("space")
        assert not np.array_equal(shown().board, boards[-1])
        desk.until(lambda: np.array_equal(shown().board, boards[-1]))


def test_a_game_becomes_a_video_and_a_failure_is_shown(desk):
    play_something(desk, "gomoku")
    Path("file").touch()
    desk.press("save", "kind..mp4")
    desk.type("name", str(Path("file/a").absolute()))
    desk.key("return")
    assert "file" in desk.app.foremost.text
    desk.key("return")
    desk.type("name", "棋")
    desk.key("return")
    with av.open(str(desk.app.folder / "replays" / "棋.mp4")) as video:
        assert video.streams.video[0].frames > 10


def test_a_loaded_game_keeps_its_resignation_and_a_bad_file_gets_a_message(desk):
    Path("a.sgf").write_text("(;FF[4]GM[4]SZ[15]PB[甲]PW[乙]RE[W+R];B[hh];W[ii];B[hi])", "gbk")
    desk.drop(Path("a.sgf"))
    assert (desk.screen.replay().winner, desk.screen.replay().players) == (-1, ("甲", "乙"))
    Path("b.txt").write_text("h8h8")
    desk.drop(Path("b.txt"))
    assert "Move 2" in desk.app.foremost.text


def test_settings_change_in_the_middle_of_a_game_and_are_kept(open_desk):
    desk = open_desk()
    play_something(desk, "lianliankan")
    desk.press("settings", "theme.dark", "language.zh", "music.False", "track.night", "effects.False")
    desk.send(*desk.click_events((desk.widget("volume").rect.left + 9, desk.widget("volume").rect.centery)))
    desk.press("close")
    assert (desk.flow.is_live, has_colour(desk, THEMES["dark"].tray)) == (True, True)
    assert desk.window.native.title.startswith("连连看")
    kept = open_desk().app.settings.current
    assert (kept.theme, kept.language, kept.music, kept.track, kept.volume) == ("dark", "zh", False, "night", 0)


@pytest.mark.parametrize("name", ["help", "leaderboard"])
def test_long_pages_scroll(desk, name):
    for points in range(30):
        desk.app.records.add_score("x", Score("lianliankan/basic", points))
    desk.press(name)
    top = desk.pixels()
    desk.send(pygame.Event(pygame.MOUSEWHEEL, x=0, y=-2))
    assert not np.array_equal(desk.pixels(), top)
    desk.key("page up")
    assert np.array_equal(desk.pixels(), top)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_clicks_and_keys_break_nothing(desk, seed):
    rng, keys = np.random.default_rng(seed), ["space", "left", "up", "end", "home", *"uyhamsrtw", "return"]
    desk.start(GAMES[seed], **({}, {"size": 3}, {"size": 9, "white": "threat:1"})[seed])
    for _ in range(120):
        # Nothing that would leave the game, browse this machine or make a video.
        names = sorted(desk.window.widgets.elements.keys() - {"menu", "save", "browse", "face.own", "new"})
        choice = rng.random()
        if choice < 0.25:
            desk.press(rng.choice(names))
        elif choice < 0.55:
            desk.key(rng.choice(keys))
        else:
            desk.click(rng.integers(desk.screen.game.cells)) if not desk.app.dialogs else desk.key("escape")
        desk.wait(rng.exponential(0.3))


def test_a_held_arrow_repeats_but_a_held_toggle_does_not(desk):
    play_something(desk, "gomoku")
    desk.send(*(pygame.Event(pygame.KEYDOWN, key=key, mod=0) for key in [pygame.K_LEFT, pygame.K_m] * 2))
    assert (desk.flow.ply, desk.app.settings.current.move_numbers) == (0, True)


def test_a_picture_whose_name_is_not_text_is_played_and_saved(open_desk):
    desk = open_desk()
    Image.new("RGB", (9, 9), "red").save(name := os.fsdecode(b"\xff\n.png"))
    desk.drop(Path(name).absolute())
    desk.key("return", "space", "up", "left", "down")
    desk.close()
    desk = open_desk()
    desk.press("continue.puzzle", "resume")
    assert has_colour(desk, (255, 0, 0))


def test_an_agent_that_forfeits_its_first_move_is_reported(open_desk, gated):
    def give_up(observation, mask):
        raise ForfeitError("It crashed.")

    desk = open_desk(trust=True)
    desk.start("gomoku", black=gated, white=None)
    agent = desk.flow.players[1].load()
    desk.until(lambda: agent.asked.acquire(blocking=False))
    agent.act = give_up
    desk.flow.hold(), desk.flow.play_on(), agent.gate.release()
    desk.until(lambda: desk.app.dialogs)
    assert desk.app.foremost.text == "It crashed."
    desk.key("return")
    desk.wait(1)
    assert (desk.flow.winner, desk.app.records.leaderboard("gomoku/other")) == (-1, [])


@pytest.mark.parametrize("arguments", [{"size": 9}, {"opponent": "threat:1", "rule": "standard", "clock": "7+1"}])
def test_new_game_starts_from_the_choices_of_the_command(desk, arguments):
    desk.app.records.claim_rating(500)
    desk.app.show(launch._chosen_screen(desk.app, "gomoku", arguments, None))
    desk.send()
    desk.press("new", "start")
    assert desk.flow.setup == GomokuSetup.of_options(**arguments)


def test_the_same_puzzle_starts_again_unranked_and_its_numbers_can_be_hidden(desk):
    desk.press("new.puzzle", "size.3", "face.sunset", "start", "resume")
    deal, numbered = desk.flow.state.board, desk.pixels(desk.screen.board_rect)
    desk.key(*ARROWS)
    desk.press("same_board", "resume")
    assert (np.array_equal(desk.flow.state.board, deal), desk.flow.actions, desk.flow.is_ranked) == (True, [], False)
    assert has_colour(desk, (255, 255, 255))
    desk.press("numbers")
    assert 0 < (desk.pixels(desk.screen.board_rect) != numbered).any(axis=2).mean() < 0.1


def test_a_puzzles_video_shows_its_picture(desk):
    Image.new("RGB", (9, 9), "red").save("a.png")
    desk.drop(Path("a.png").absolute())
    desk.key("return", "space", *ARROWS)
    desk.press("menu", "history", "save")
    desk.type("name", "a")
    desk.key("return")
    with av.open(str(desk.app.folder / "replays" / "a.mp4")) as video:
        frame = next(video.decode(video=0)).to_ndarray(format="rgb24")
    assert (np.abs(frame - np.array([255, 0, 0])).max(axis=2) < 20).mean() > 0.4


def test_a_pause_in_lianliankan_shows_a_picture(desk):
    play_something(desk, "lianliankan")
    desk.key("space")
    assert (desk.flow.is_paused, has_colour(desk, THEMES["light"].tray)) == (True, False)


def test_row_1_at_the_bottom_changes_the_boards_numbers_and_the_moves_names(desk):
    play_something(desk, "gomoku")
    top = desk.pixels(desk.screen.board_rect)
    desk.press("settings", "rows_from.bottom", "close")
    assert (desk.screen.shown_game.format_moves([0]), desk.flow.actions) == ("a9", [40, 41])
    assert not np.array_equal(desk.pixels(desk.screen.board_rect), top)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_page_of_the_help_is_drawn_to_its_end_and_the_games_have_pictures(desk, language):
    desk.app.settings.change(language=language)
    imports().result()
    desk.press("help")
    for page in ("general", *GAMES, "study_board"):
        desk.press(f"page.{page}")
        desk.key(*["page down"] * 4)
        assert ("\n@ " in desk.app.say(f"{page}.help", folder="")) == (page in GAMES)


@pytest.mark.parametrize(("language", "words"), [("en", "2 functions in 0 s"), ("zh", "2 个函数")])
def test_the_window_tells_of_a_compilation_while_it_lasts(tmp_path, monkeypatch, language, words):
    clock, compilation = Clock(), progress.Progress()
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=clock))
    with closing(Desk(tmp_path, compiling=compilation)) as desk:
        desk.app.settings.override(language=language)
        desk.wait(5)
        foot = pygame.Rect(0, 0, 300, 30).move_to(center=(DESIGN_SIZE[0] // 2, DESIGN_SIZE[1] - 36))
        before = desk.pixels(foot)
        with compilation.step(), compilation.step():
            desk.wait(10)
            assert words in desk.app.last_toast[0]
            assert (desk.pixels(foot) != before).any()
            desk.app.toast("Saved")
            assert desk.app.last_toast[0] == "Saved"
        clock.seconds += 1
        desk.wait(10)
        assert (desk.pixels(foot) == before).all()
