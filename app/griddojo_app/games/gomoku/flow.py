"""A game of Gomoku between any two of people and agents: turns, Swap2, clocks, undo and redo, and stepping."""

from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from griddojo import ForfeitError, InputError
from griddojo.core.errors import describe
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import BLACK, EMPTY, N_IN_ROW, WHITE
from griddojo_agents.agent.swap2 import Reply
from griddojo_agents.replays.playing import play_move
from griddojo_app.games.advised import AdvisedFlow
from griddojo_app.games.flow import BrokenGameError, Now
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.clocks import Clocks
from griddojo_app.games.gomoku.players import Player, new_adviser
from griddojo_app.games.gomoku.rating import RATINGS
from griddojo_app.games.gomoku.setup import LEVELS, SIDES, GomokuSetup, SavedGomoku, short_name
from griddojo_app.storage.records import Score

_REPLY_SECONDS, _WATCHING_SECONDS = 0.25, 0.6  # an agent's move takes at least this long, so that it can be followed
_FIRST_STONES, _ALL_STONES = 3, 5  # of Swap2


class Request(NamedTuple):
    """A move that an agent has been asked for, and when."""

    player: Player
    job: Future[Any]
    at: float


class GomokuFlow(AdvisedFlow):
    """`actions` is the whole record, and the board shows its first `ply` moves.

    After `undo` the game goes on from there, and the next stone drops the rest. After `step` it is only being
    looked through: nobody moves until `play_on`. The flow takes `players` over, and closes them. Until Swap2 is
    settled, the opener has Black's seat.
    """

    setup: GomokuSetup
    game: Gomoku

    def __init__(self, saved: SavedGomoku, players: dict[int, Player], now: Now) -> None:
        super().__init__(saved, now)
        self.names, self.start, self.is_drawn = saved.names, saved.start, saved.is_drawn
        self.opening, self.adds_two, self.is_swapped = saved.opening, saved.adds_two, saved.is_swapped
        self.stand_ins = saved.stand_ins
        self.is_ranked &= self.setup.n_in_row == N_IN_ROW  # the leaderboards and the ratings are for five in a row
        if self.opening > len(self.actions) or (self.is_negotiating and len(self.actions) > _ALL_STONES):
            raise BrokenGameError("The saved game's opening does not fit its moves.")
        if self.setup.rule == "renju" and not (self.actions or self.start or self.setup.swap2):
            self._act(self.setup.size // 2 * (self.setup.size + 1))
            self.opening = 1
        self.players = {-colour if self.is_swapped else colour: player for colour, player in players.items()}
        self.ply = len(self.actions) if saved.ply is None else min(max(saved.ply, self.opening), len(self.actions))
        self.is_reviewing = saved.is_reviewing
        self.conceded: int = saved.conceded
        self.fault = ""  # why an agent could not move
        self.placed_at: float | None = None  # when the last stone landed, if that is what brought this position
        self.timing = Clocks(self.setup, saved.clocks, self.clock) if self.setup.minutes else None
        self.advice = Advice(new_adviser(self.game), players.values())
        self._request: Request | None = None
        for colour, player in players.items():
            player.start_game(self.seed + (colour == WHITE))

    @property
    def state(self) -> State:
        return self.states[self.ply]

    @property
    def clocks(self) -> tuple[float, float] | None:
        return (self.timing.left[BLACK], self.timing.left[WHITE]) if self.timing else None

    @property
    def opponent(self) -> str:
        """The name of the agent, or of the first of two."""
        return next(iter(self.setup.agents.values()), LEVELS[0])

    @property
    def board(self) -> str:
        opponent = self.opponent
        return f"gomoku/{opponent if opponent in LEVELS else 'sparring' if opponent in RATINGS else 'other'}"

    @property
    def to_play(self) -> int:
        """The colour of the next stone."""
        return int(self.state.position.to_play[0])

    @property
    def is_negotiating(self) -> bool:
        return self.setup.swap2 and not self.opening

    @property
    def mover(self) -> int:
        """The seat whose turn it is."""
        if not self.is_negotiating:
            return self.to_play
        return WHITE if _FIRST_STONES <= len(self.actions) < _ALL_STONES else BLACK

    @property
    def choices(self) -> tuple[str, ...]:
        """What Swap2 offers now: the colours, and perhaps "two" more stones."""
        if self.is_negotiating and len(self.actions) == _FIRST_STONES and not self.adds_two:
            return *COLOURS, "two"
        return tuple(COLOURS) if self.is_negotiating and len(self.actions) == _ALL_STONES else ()

    @property
    def is_over(self) -> bool:
        """Whether the record has an end that has not been taken back. It stays over while it is looked through."""
        is_at_end = self.is_reviewing or self.ply == len(self.actions)
        return is_at_end and (self.conceded != EMPTY or self.is_drawn or super().is_over)

    @property
    def winner(self) -> int:
        return -self.conceded or int(self.states[-1].position.winner[0])

    @property
    def result(self) -> str:
        if not (self.is_over and self.winner):
            return "drawn" * self.is_over
        return SIDES[self.winner] if self.person is None else "won" if self.winner == self.person else "lost"

    @property
    def is_out_of_time(self) -> bool:
        return bool(self.conceded and self.timing and not self.timing.left[self.conceded])

    @property
    def person(self) -> int | None:
        """The person's colour, in a game between a person and an agent."""
        return -next(iter(self.players)) if len(self.players) == 1 else None

    @property
    def has_persons_move(self) -> bool:
        return bool(self._persons_turns(range(len(self.actions))))

    @property
    def is_watching(self) -> bool:
        return len(self.players) == 2

    @property
    def is_persons_turn(self) -> bool:
        return self.is_live and not self.is_reviewing and self.mover not in self.players

    @property
    def is_thinking(self) -> bool:
        return self.is_live and not self.is_reviewing and self.mover in self.players and not self.fault

    @property
    def can_undo(self) -> bool:
        if self.is_negotiating:  # only the stones that the person is still placing
            return self.is_persons_turn and len(self.actions) not in (0, _FIRST_STONES, _ALL_STONES)
        return bool(self._persons_turns(range(self.ply)))

    @property
    def can_redo(self) -> bool:
        return not self.is_watching and self.ply < len(self.actions)

    @property
    def can_hint(self) -> bool:
        return self.is_persons_turn and not self.is_negotiating and self.advice.can_hint

    @property
    def can_resign(self) -> bool:
        return self.is_live and not (self.is_reviewing or self.is_watching or self.is_negotiating) and self.ply > 0

    @property
    def can_play_on(self) -> bool:
        is_at_end = self.is_over and self.ply == len(self.actions)
        return (self.is_reviewing or bool(self.fault)) and not is_at_end and self.ply >= self.opening

    def can_play(self, cell: int | None) -> bool:
        return cell is not None and self.is_persons_turn and not self.choices and bool(legal_mask(self.state)[0, cell])

    def click(self, cell: int | None) -> None:
        """Does nothing unless it is a person's legal move."""
        self._run_clocks()
        if cell is not None and self.can_play(cell):
            self._place(cell)

    def choose(self, choice: str) -> None:
        """A person's answer to Swap2, which is one of `choices`."""
        if self.is_persons_turn and choice in self.choices:
            self.adds_two |= choice == "two"
            self._take(() if choice == "two" else choice)

    def undo(self) -> None:
        """Go back to just before a person's last move."""
        if self.can_undo and self.is_negotiating:
            self._forget_after(self.ply - 1)
            self._go_to(self.ply - 1, is_reviewing=False)
        elif self.can_undo:
            self.helps += 1
            self._go_to(self._persons_turns(range(self.ply))[-1], is_reviewing=False)
            self.cues.append("undo")

    def redo(self) -> None:
        """A person who is only looking through the record goes on looking, up to its end."""
        if self.can_redo:
            turns = self._persons_turns(range(self.ply + 1, len(self.actions)))
            self._go_to(turns[0] if turns else len(self.actions), is_reviewing=self.is_reviewing and bool(turns))
            self.cues.append("stone")

    def step(self, plies: int) -> None:
        """Look through the record. A person who steps forward to its end is back in the game."""
        ply = min(max(self.ply + plies, 0), len(self.actions))
        if ply != self.ply and not self.is_negotiating:
            self._go_to(ply, is_reviewing=ply < len(self.actions) or self.is_watching)
            self.cues.append("select")

    def hold(self) -> None:
        """Stop the agents at the position on the board."""
        self._go_to(self.ply, is_reviewing=True)

    def play_on(self) -> None:
        """Continue from the position on the board. After an agent's fault, ask it again."""
        if self.can_play_on:
            self.helps += self.ply < len(self.actions)
            self._go_to(self.ply, is_reviewing=False)

    def resign(self) -> None:
        if self.can_resign:
            self._concede(self.person or self.to_play)

    def poll(self) -> None:
        self._run_clocks()
        answers = self.advice.poll(self.state, may_analyse=self.is_watching or not self.is_thinking)
        self.cues += answers & {"hint"}
        self.helps += "analysis" in answers and not self.is_over
        if self.is_thinking:
            self._poll_move()

    def score(self) -> Score | None:
        """A person's win against an agent. Among the sparring levels, a higher one counts for more."""
        if not (self.is_over and self.is_ranked and self.winner == self.person) or self.conceded:
            return None
        detail = f"{self.setup.size} {self.setup.rule} {short_name(self.opponent)}"
        points = RATINGS.get(self.opponent, 0)
        return Score(self.board, points, (len(self.actions) + 1) // 2, self.clock.seconds, self.helps, detail)

    def rated_score(self) -> float | None:
        """The person's 1, 0.5 or 0, if this is a finished game against a sparring level, with no help."""
        if self.is_over and self.person and self.saved().rated_opponent:
            return (1 + self.winner * self.person) / 2
        return None

    def _act(self, action: int) -> None:
        self.states.append(play_move(self.states[-1], action, len(self.states)))
        self.actions.append(action)

    def _persons_turns(self, plies: range) -> list[int]:
        colours = ((ply, int(self.states[ply].position.to_play[0])) for ply in plies if ply >= self.opening)
        return [ply for ply, colour in colours if colour not in self.players and not self.is_negotiating]

    def _run_clocks(self) -> None:
        """They start with the first move after the opening, and run on while a person looks back through the game."""
        if self.timing:
            ply = len(self.actions) if self.is_reviewing else self.ply
            is_held = self.is_over or self.fault or self.is_negotiating or (self.is_watching and self.is_reviewing)
            colour = EMPTY if is_held or ply <= self.opening else int(self.states[ply].position.to_play[0])
            if self.timing.charge(colour):
                self.ply = ply
                self._concede(colour)

    def _go_to(self, ply: int, *, is_reviewing: bool) -> None:
        """Every change of position comes through here, so no answer outlives its request."""
        if self._request:
            self._request.player.cancel(self._request.job)
        self.advice.forget()
        self.ply, self.is_reviewing, self.fault, self._request, self.placed_at = ply, is_reviewing, "", None, None
        (self.clock.stop if self.is_over else self.clock.start)()

    def _place(self, cell: int) -> None:
        self._forget_after(self.ply)
        self.conceded, self.is_drawn = EMPTY, False
        if self.timing and not self.is_negotiating:
            self.timing.add_increment(self.to_play)
        self._act(cell)
        self._go_to(self.ply + 1, is_reviewing=False)
        self.placed_at = self.now()
        self.cues.append("stone")
        if self.is_over:
            self._announce_end()

    def _take(self, reply: Reply, is_stand_ins: bool = False) -> None:
        """Carry out a reply in Swap2."""
        if is_stand_ins and self.mover not in self.stand_ins:
            self.stand_ins += (self.mover,)
        if isinstance(reply, str):
            self.is_swapped, self.opening = COLOURS[reply] != self.mover, len(self.actions)
            self.players = {-seat if self.is_swapped else seat: player for seat, player in self.players.items()}
            self._go_to(self.ply, is_reviewing=False)
            self.cues.append("select")
        else:
            for cell in reply:
                self._place(cell)

    def _concede(self, colour: int) -> None:
        self._forget_after(self.ply)
        self.conceded, self.is_drawn = colour, False
        self._go_to(self.ply, is_reviewing=False)
        self._announce_end()

    def _announce_end(self) -> None:
        self.cues.append("win" if self.winner and -self.winner != self.person else "lose")

    def _poll_move(self) -> None:
        if self._request is None:
            player = self.players[self.mover]
            asked = player.swap2(self.game, self.actions, self.seed) if self.is_negotiating else player.move(self.state)
            self._request = Request(player, asked, self.now())
        _, job, asked_at = self._request
        if self.is_watching and self.advice.is_analysing:  # leave time to read it
            self._request = self._request._replace(at=self.now())
        elif job.done() and self.now() - asked_at >= (_WATCHING_SECONDS if self.is_watching else _REPLY_SECONDS):
            self._request = None
            try:
                self._take(*job.result()) if self.is_negotiating else self._place(self._checked(job.result()))
            except ForfeitError as error:
                self._concede(self.mover)
                self.fault = describe(error)
            except (Exception, SystemExit) as error:  # whatever an agent gets wrong, the window stays and says so
                self.fault = describe(error)

    def _checked(self, action: Any) -> int:
        is_cell = isinstance(action, int | np.integer) and 0 <= action < self.game.cells
        if not (is_cell and legal_mask(self.state)[0, action]):
            raise InputError("Its move, {action!r}, is illegal.", action=action)
        return int(action)
