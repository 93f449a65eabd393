"""Grades batches of moves, and whole games."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import start_episode
from griddojo.core.arrays import as_actions
from griddojo.core.batch import refusal
from griddojo.core.env import single_env
from griddojo.core.errors import check_flag, check_int
from griddojo.core.game import Game
from griddojo.core.planning import game_of, legal_mask
from griddojo.core.state import State
from griddojo.files.records import PASS
from griddojo_agents.agent.baselines import games_with, load_part
from griddojo_agents.agent.grader import Grader, Grades, Move, ReviewedMove, Wanted
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.runtime.documents import Place, output_path, refuse_overwriting
from griddojo_agents.runtime.notebook import IN_NOTEBOOK
from griddojo_agents.runtime.progress import progress_bar

MAX_NODES = 10**12
_MOVES_AT_ONCE = 4096  # whose positions are held in memory


class _Turn(NamedTuple):
    number: int
    began: int
    side: int
    state: State  # before the last of its actions
    actions: Move


class _Review(list[ReviewedMove]):
    """The list of a game's graded moves, which a notebook draws."""

    replay: Replay

    def _repr_html_(self) -> str:
        from griddojo_agents.evaluation.review.report import review_html

        with Judge(self.replay.game) as judge:
            return review_html(self.replay, self, judge.grader)


class Judge:
    """Grades the moves of one game and size, and keeps its tables and engine from one call to the next.

    `env` is any griddojo env, or its game. `nodes` limits each search, and has a default that suits the game. In
    Gomoku a move that looks like a mistake gets a second look with more. `analyst` is an agent, or the name of one,
    that gives the estimates where nothing is proved.

    Each call starts afresh, so its result does not depend on earlier calls. With `remember=True` a call uses what
    earlier ones found, which is quicker when a game is graded a move at a time. A judge serves one thread at a time,
    but any thread may call `stop`.
    """

    def __init__(self, env: Any, *, nodes: int | None = None, analyst: Any = None, remember: bool = False) -> None:
        self.game = game = game_of(env)
        if game.name not in (graded := games_with("grader")):
            raise InputError(
                "{game} has no grader. Moves can be graded in: {games}.", game=game.title(), games=", ".join(graded)
            )
        limit = None if nodes is None else check_int("nodes", nodes, 1, MAX_NODES)
        self._remembers = check_flag("remember", remember)
        self._analyst_label = ""
        with ExitStack() as stack:
            if analyst is not None:
                ((self._analyst_label, analyst),) = stack.enter_context(agents_in_use([analyst], single_env(game), 0))
            self.grader: Grader = load_part(game.name, "grader")(game, limit, analyst)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def grade(self, state: State, actions: Any, *, best: bool = True) -> Grades:
        """Grade one action on each board, as the function `grade` does."""
        masks, actions = legal_mask(state), as_actions(actions, len(state))
        wanted = Wanted.BEST_ACTIONS if check_flag("best", best) else Wanted.LOSS
        rows = np.flatnonzero(~state.terminated)
        chosen = actions[rows].clip(0, masks.shape[1] - 1)
        for row in rows[(chosen != actions[rows]) | ~masks[rows, chosen]]:
            raise refusal(state.game, actions[row], f" on board {row}")
        self._begin(state.game)
        grades = Grades.blank(len(state), self.game.num_actions)
        self.grader.grade(state, actions, rows, wanted, grades)
        return grades

    def review(
        self,
        replay: Replay,
        *,
        side: int | None = None,
        on_move: Callable[[ReviewedMove], None] | None = None,
        report: Place = None,
        progress: bool = False,
    ) -> list[ReviewedMove]:
        """Grade each move of a game, as the function `review` does."""
        if not isinstance(replay, Replay):
            raise InputError(f"Expected a Replay, such as load_replay returns, not {type(replay).__name__}.")
        if side not in (sides := (None, 1, -1) if replay.is_duel else (None, 0)):
            raise InputError(f"In {replay.game.title()}, side is {' or '.join(map(str, sides))}, not {side!r}.")
        page = output_path(report, ".html")
        self._begin(replay.game)
        chosen = (turn for turn in self._turns(replay) if not self.grader.is_prescribed(turn.state, turn.actions[-1]))
        reviewed, turns = _Review(), (turn for turn in chosen if side in (None, turn.side))
        with progress_bar("Reviewing", len(replay.moves), show=progress) as update:
            done = 0
            while part := list(itertools.islice(turns, _MOVES_AT_ONCE)):
                for turn in reversed(part):
                    reviewed.append(self._reviewed(turn))
                    update(done := done + len(turn.actions))
                    if on_move is not None:
                        on_move(reviewed[-1])
        reviewed.sort(key=lambda each: each.move)
        reviewed.replay = replay
        if page is not None:
            from griddojo_agents.evaluation.review.report import write_review

            write_review(page, replay, reviewed, self.grader, self._analyst_label)
        return reviewed

    def review_move(self, state: State, move: Move) -> ReviewedMove:
        """Grade one whole move on a state of one board, as a review would if the rules did not prescribe it."""
        self._begin(state.game)
        if not (turns := list(self._turns(Replay.of(state, move)))):
            raise InputError(f"The actions {move} make no whole move.")
        return self._reviewed(turns[0])

    def forget(self) -> None:
        """Drop what earlier calls found. Only a judge with `remember=True` needs this."""
        self.grader.forget()
        start_episode(self.grader.analyst, np.uint64(0))

    def stop(self) -> None:
        """From any thread: make the running call, and every later one, raise `StoppedError`."""
        self.grader.stop()

    def close(self) -> None:
        """Close an analyst that was made from its name."""
        self._resources.close()

    def _begin(self, game: Game) -> None:
        if not self.game.plays_like(game):
            raise InputError(f"This judge is for {self.game!r}. Make another for {game!r}.")
        self.grader.check_stop()
        if not self._remembers:
            self.forget()

    def _turns(self, replay: Replay) -> Iterator[_Turn]:
        """The moves after any given opening, a foul included. A pass has a number, but is not judged."""
        number = played = 0
        for state, action in zip(replay.positions(), replay.moves, strict=False):
            if action == PASS:
                number += 1
                continue
            played += 1
            if actions := self.grader.completed_move(state, 0, action):
                number, began = number + 1, played - len(actions)
                if began >= replay.opening:
                    yield _Turn(number, began, int(state.position.to_play[0]) if replay.is_duel else 0, state, actions)

    def _reviewed(self, turn: _Turn) -> ReviewedMove:
        found = self.grader.judge(turn.state, 0, turn.actions[-1], Wanted.BEST_MOVES)
        self.grader.check_stop()
        return ReviewedMove(
            move=turn.number,
            action=turn.actions[-1],
            best=tuple(dict.fromkeys(move[-1] for move in found.best_moves)),
            index=turn.began,
            side=turn.side,
            actions=turn.actions,
            **found._asdict(),
        )


def grade(state: State, actions: Any, *, best: bool = True, nodes: int | None = None, analyst: Any = None) -> Grades:
    """Grade one action on each board of a state, and return arrays of `loss`, `exact`, `verdict` and `best`.

    The loss is 0 or 2 moves in the puzzle. In Lianliankan it is 1 for a pair after which the board can no longer be
    cleared. In Gomoku it is the drop in the mover's expected score, from 0 to 1. `exact` is true where it is proved.

    An illegal action raises `IllegalActionError`. A finished board, and a Lianliankan click that removes no pair,
    get a loss of 0 and the verdict "". `best=False` leaves `best` empty, and spares the searches for it.
    `nodes` and `analyst` are those of `Judge`, which is quicker for many calls and can be stopped.
    """
    if not isinstance(state, State):
        raise InputError(f"Expected a State from get_state or from_observation, not {type(state).__name__}.")
    with Judge(state.game, nodes=nodes, analyst=analyst) as judge:
        return judge.grade(state, actions, best=best)


def review(
    replay: Replay | str | os.PathLike[str],
    number: int = 1,
    *,
    side: int | None = None,
    nodes: int | None = None,
    analyst: Any = None,
    on_move: Callable[[ReviewedMove], None] | None = None,
    report: Place = None,
    progress: bool = IN_NOTEBOOK,
) -> list[ReviewedMove]:
    """Grade each move of a replay, or of game `number` in any file that `load_replay` reads.

    Moves that a given opening or the rules prescribe are left out, and with `side=1` or `side=-1` so are the other
    side's moves. `on_move` is called with each move as it is graded, the last move first. `report` is an `.html` file
    to write, and `progress` shows a bar. `nodes` and `analyst` are those of `Judge`.
    """
    output_path(report, ".html")
    if not isinstance(replay, Replay):
        refuse_overwriting([report], [replay])
        replay = load_replay(replay, number)
    with Judge(replay.game, nodes=nodes, analyst=analyst) as judge:
        return judge.review(replay, side=side, on_move=on_move, report=report, progress=progress)
