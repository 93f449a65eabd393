import pytest

from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo_agents import Replay
from griddojo_agents.baselines.gomoku.prover.endgame import five_points
from griddojo_app.games.gomoku.setup import GomokuSetup, SavedGomoku
from griddojo_app.games.study.study import open_file

FOUR = Gomoku(size=6, n_in_row=4)


def test_a_game_that_is_chosen_in_the_dialog_is_played_and_not_rated(desk):
    desk.press("new.gomoku", "skill.casual", "rule.renju", "n_in_row.4", "start")
    assert (desk.flow.game, desk.flow.opponent) == (FOUR, "sparring:5")
    desk.click(14)
    desk.until(lambda: desk.flow.is_persons_turn, 0.3)
    desk.press("resign")
    assert (desk.flow.result, [game.kind for game in desk.app.records.rated_games()]) == ("lost", ["claim"])


def test_a_win_is_not_ranked(desk):
    desk.start("gomoku", size=15, n_in_row=3, white="threat:1")
    for cell in (112, 113):
        desk.click(cell if desk.flow.can_play(cell) else 111)
        desk.until(lambda: desk.flow.is_persons_turn, 0.3)
    desk.click(*five_points(desk.flow.state.board[0], 1, desk.flow.game.rule_code)[:1])
    assert (desk.flow.result, desk.flow.score()) == ("won", None)


def test_the_command_refuses_swap2():
    with pytest.raises(InputError, match="Swap2 is only for five"):
        GomokuSetup.of_options(size=6, n_in_row=4, swap2=True)


def test_a_record_stays_four_in_a_row_in_practice_and_in_a_study(tmp_path):
    assert SavedGomoku.practice_from(Replay.of_moves(FOUR, [14]), 1, "threat:2", 0).setup.game() == FOUR
    (path := tmp_path / "game.sgf").write_text("(;GM[4]SZ[6];B[cc])")
    assert "RU[freestyle, 4 in a row]" in open_file(path, 1, {"n_in_row": 4}).as_sgf()
