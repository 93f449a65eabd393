import numpy as np
import pytest

from griddojo_app.desktop import launch
from griddojo_app.games.gomoku.rating import RATINGS, rating_of, suggestion
from griddojo_app.storage.records import RatedGame


@pytest.mark.parametrize("true", ["sparring:2", "sparring:11"])
def test_a_wrong_claim_is_mended_by_playing_the_suggested_opponents(true):
    rng, games = np.random.default_rng(0), [RatedGame("claim", RATINGS["sparring:6"], 0)]
    for _ in range(60):
        opponent = RATINGS[suggestion(rating_of(games))]
        games.append(RatedGame("game", opponent, rng.random() < 1 / (1 + 10 ** ((opponent - RATINGS[true]) / 400))))
    assert rating_of(games) == pytest.approx(RATINGS[true], abs=160)


def test_the_first_game_asks_and_the_next_is_suggested_by_the_result(open_desk):
    desk = open_desk()
    desk.press("new.gomoku", "skill.casual", "size.9", "start")
    assert desk.flow.opponent == "sparring:5"
    desk.click(40)
    desk.press("resign")
    assert rating_of(desk.app.records.rated_games()) == RATINGS["sparring:5"] - 120
    desk.press("restart")
    assert desk.flow.opponent == "sparring:4"
    desk.close()
    desk = open_desk()
    desk.press("new.gomoku")
    assert (desk.front, desk.app.foremost.setup.white) == ("GomokuDialog", "sparring:4")


def test_the_answer_does_not_replace_an_opponent_that_was_chosen_before(desk):
    desk.app.settings.change(setups={"gomoku": {"white": "threat:2"}})
    desk.press("new.gomoku", "skill.new")
    assert desk.app.foremost.setup.white == "threat:2"


@pytest.mark.parametrize(("opponent", "keys"), [("sparring:1", "h"), ("threat:1", "")])
def test_a_game_that_begins_with_help_or_is_against_another_agent_is_not_rated(desk, opponent, keys):
    desk.start("gomoku", size=9, white=opponent)
    desk.key(*keys)
    for cell in (0, 80):
        desk.click(cell)
        desk.until(lambda: desk.flow.is_persons_turn, 0.3)
    desk.key("u")
    desk.press("resign")
    assert (desk.flow.result, desk.app.records.rated_games()) == ("lost", [])


def test_a_beginner_starts_on_15x15(desk):
    desk.press("new.gomoku", "skill.new", "start")
    assert desk.flow.setup.size == 15


def begin_rated_game(desk):
    desk.app.records.claim_rating(RATINGS["sparring:5"])
    desk.start("gomoku", size=9, white="sparring:5")
    desk.click(40)
    return desk.flow


def test_abandoning_a_rated_game_asks_first_and_counts_as_a_loss(desk):
    flow, records = begin_rated_game(desk), desk.app.records
    desk.press("restart", "no")
    assert (desk.flow, flow.is_live, len(records.rated_games())) == (flow, True, 1)
    desk.press("restart", "yes")
    assert (desk.flow.actions, rating_of(records.rated_games())) == ([], RATINGS["sparring:5"] - 120)
    assert ([entry.result for entry in records.history()], records.saved_games()) == (["lost"], {})
    desk.press("restart")  # nothing is at stake before the player's first move
    desk.press("menu", "history", "replay")
    assert (desk.screen.replay().winner, len(records.rated_games())) == (-1, 2)


@pytest.mark.parametrize("way", ["menu", "command", "history", "delete"])
def test_a_rated_game_waits_for_the_next_run_and_no_way_round_it_is_free(open_desk, way):
    desk = open_desk()
    desk.start("gomoku", size=9, white=None)
    desk.click(0)
    begin_rated_game(desk)
    desk.close()
    desk = open_desk()
    desk.press("continue.gomoku", "menu")
    if way == "command":
        launch._chosen_screen(desk.app, "gomoku", {"size": 9}, None).enter()
        desk.send()
    else:
        paths = {"menu": "new.gomoku start", "history": "history line.1 continue", "delete": "history delete"}
        desk.press(*paths[way].split())
    assert ("counts as a loss" in desk.app.foremost.text, len(desk.app.records.rated_games())) == (True, 1)
    desk.press("yes")
    assert desk.app.records.rated_games()[1:] == [("game", RATINGS["sparring:5"], 0)]


@pytest.mark.parametrize("keys", ["h", "u", "a", "home space"])
def test_help_in_a_rated_game_asks_first_and_counts_as_one_loss(desk, keys):
    flow, records = begin_rated_game(desk), desk.app.records
    desk.until(lambda: flow.is_persons_turn, 0.3)
    desk.key(*keys.split())
    desk.press("no")
    assert (flow.helps, len(records.rated_games())) == (0, 1)
    desk.key(keys.split()[-1])
    desk.press("yes")
    assert (flow.is_live, records.rated_games()[1:]) == (True, [("game", RATINGS["sparring:5"], 0)])
    desk.press("restart")  # which has nothing left to ask
    assert (desk.front, len(records.rated_games())) == ("GomokuScreen", 2)


def test_neither_redo_nor_the_history_gives_free_help(desk, texts):
    flow = begin_rated_game(desk)
    desk.until(lambda: flow.is_persons_turn, 0.3)
    desk.click(int(flow.state.board.argmin() == 0))
    desk.key("home", "y")
    assert (flow.ply, flow.is_persons_turn) == (2, False)
    desk.press("menu")
    texts.clear()
    desk.press("history")
    assert ("Continue" in texts, "Review" in texts) == (True, False)
