"""A replay: one game, with its variations and comments."""

import dataclasses
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.paths import user_path
from griddojo.files.records import PASS, Variation
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.replays.playing import Setup, play_action, play_move, reshuffled, set_up, setup_of
from griddojo_agents.replays.variations import checked_comments, checked_variations, lineage

MAX_ACTIONS = 1_000_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Replay:
    """One game: its start, and each legal action in turn, in a game of two sides both sides'.

    Make one with `of`, `of_moves` or `load_replay`. It is checked by playing it, and an illegal action is named.

    A record of Gomoku may also hold passes and end in a foul, which no env offers. `actions` and `states` leave those
    out. `moves` and `positions` have them, and comments and variations count in moves. Without either, the two agree.
    """

    game: Game
    start: Setup
    actions: tuple[int, ...]
    #: The board after each reshuffle, by the number of that move, from 1.
    reshuffles: Mapping[int, Any] = dataclasses.field(default_factory=dict)
    players: tuple[str, ...] = ()  # one name, or the first side's and the second's
    opening: int = 0  # how many of the actions were given, and chosen by no player
    #: Of two sides 1 or -1, 0 for a draw, or None if it is unfinished. Give it for a resignation or a forfeit.
    winner: int | None = None
    note: str = ""
    info: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # anything else that JSON can hold
    passes: tuple[int, ...] = ()  # the numbers of the moves that are passes, from 1
    foul: int | None = None  # a forbidden action that follows all the others, and loses the game
    comments: Mapping[int, str] = dataclasses.field(default_factory=dict)  # by the number of moves made
    variations: tuple[Variation, ...] = ()
    transcript: tuple[Exchange, ...] = ()  # what its language models were told, and what they replied
    final: State = dataclasses.field(init=False, repr=False, compare=False)  # the last of `states`

    def __post_init__(self) -> None:
        count = check_int("The number of actions", len(self.actions) + len(self.passes), 0, MAX_ACTIONS)
        check_int("opening", self.opening, 0, len(self.actions))
        sides = 2 if self.is_duel else 1
        if isinstance(self.players, str) or len(self.players) not in (0, sides):
            raise InputError(f"players is a list of {sides} for {self.game.name}, not {self.players!r}.")
        if self.winner not in ((None, 0, 1, -1) if self.is_duel else (None,)):
            raise InputError(
                f"winner is for a game of two sides: 1 for the first, -1 for the second or 0, not {self.winner!r}."
            )
        self._set(passes=tuple(sorted({check_int("The number of a pass", each, 1, count) for each in self.passes})))
        self._set(final=deque(self.states(), 1)[0], actions=tuple(map(int, self.actions)), players=tuple(self.players))
        self._set(winner=self._result(), foul=None if self.foul is None else int(self.foul))
        self._set(comments=checked_comments(self.comments, 0, len(self.moves)))
        self._set(variations=checked_variations(self.variations, self.positions()))
        self._set(transcript=tuple(self.transcript))
        for exchange in self.transcript:
            check_int("The index of an entry in the transcript", exchange.index, 0, len(self.actions))
            if bool(exchange.side) != self.is_duel:
                raise InputError(
                    f"In {self.game.title()}, an entry in the transcript cannot have side {exchange.side}."
                )

    @classmethod
    def of(cls, start: State, actions: Iterable[int], **details: Any) -> "Replay":
        """Return the game that `actions` make from `start`, a state of one board such as `get_state` returns.

        `details` are `players`, `opening`, `winner`, `note`, `info`, `comments` and `variations`.
        """
        actions, state, reshuffles = tuple(actions), start, {}
        for number, action in enumerate(actions, 1):
            before, state = state, play_action(state, action, number)
            if state.episodes.rng[0] != before.episodes.rng[0]:
                reshuffles[number] = state.board[0].tolist()
        return cls(game=start.game, start=setup_of(start), actions=actions, reshuffles=reshuffles, **details)

    @classmethod
    def of_moves(cls, game: Game, moves: Sequence[int], **details: Any) -> "Replay":
        """Return a game of two sides, from its very start unless `start` is among the `details`.

        In Gomoku a move may be `PASS`, and the last one may be a foul.
        """
        actions = tuple(move for move in moves if move != PASS)
        passes = tuple(number for number, move in enumerate(moves, 1) if move == PASS)
        fields = {"game": game, "start": {}, "passes": passes, **details}
        try:
            return cls(actions=actions, **fields)
        except InputError:
            if not actions or moves[-1] == PASS:
                raise
            # Only an illegal last move is forgiven: a fault in any other part is met again.
            plain = cls(game=game, start=fields["start"], actions=actions[:-1], passes=passes)
            if not plain._is_foul(actions[-1]):
                raise
            return cls(actions=actions[:-1], foul=actions[-1], **fields)

    @property
    def is_duel(self) -> bool:
        """Whether it is a game of two sides."""
        return isinstance(self.game, TwoSidedGame)

    @property
    def moves(self) -> tuple[int, ...]:
        """The main line as a record has it: the actions, with `PASS` where a side passed, and then any foul."""
        moves = list(self.actions)
        for number in self.passes:
            moves.insert(number - 1, PASS)
        return tuple(moves if self.foul is None else [*moves, self.foul])

    @property
    def ending(self) -> str:
        """How it ended: for two sides as in "White wins" or "unfinished", and else "solved", "lost" or "stopped"."""
        if isinstance(self.game, TwoSidedGame):
            return "unfinished" if self.winner is None else self.game.describe_result(self.winner)
        return {RUNNING: "stopped", SUCCEEDED: "solved"}.get(int(self.final.episodes.status[0]), "lost")

    @property
    def outcome(self) -> str:
        """The `ending`, and for one player the number of its actions, as in "solved at move 6"."""
        return self.ending if self.is_duel else f"{self.ending} at move {len(self.actions)}"

    def states(self) -> Iterator[State]:
        """Yield the start, and then the state after each action. Each has the turn that any passes after it leave."""
        passes, positions = set(self.passes), self._positions_before_foul()
        return (state for number, state in enumerate(positions, 1) if number not in passes)

    def positions(self) -> Iterator[State]:
        """Yield the start, and then the state after each of `moves`."""
        yield from self._positions_before_foul()
        if self.foul is not None:
            yield play_move(self.final, self.foul, len(self.moves))

    def variation(self, number: int) -> "Replay":
        """Return the whole game in which variation `number`, from 1, is played, with the comments along its way."""
        check_int("The number of a variation", number, 1, len(self.variations))
        moves, comments = list(self.moves), dict(self.comments)
        for each in lineage(self.variations, number):
            moves[each.branch :] = each.moves
            comments = {ply: text for ply, text in comments.items() if ply <= each.branch} | dict(each.comments)
        return Replay.of_moves(self.game, moves, start=self.start, players=self.players, comments=comments)

    def with_moves(self, moves: Sequence[int], winner: int | None = None) -> "Replay":
        """Return a game of two sides with this main line. What that leaves of the old one becomes variation 1."""
        old = self.moves
        common = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, moves, strict=False)))
        variations = list(self.variations)
        if common < len(old):
            later = {ply: text for ply, text in self.comments.items() if ply > common}
            moved = (v._replace(parent=v.parent + 1) if v.parent or v.branch > common else v for v in variations)
            variations = [Variation(0, common, old[common:], later), *moved]
        return Replay.of_moves(
            self.game,
            moves,
            start=self.start,
            players=self.players,
            opening=min(self.opening, common),
            winner=winner,
            note=self.note if (tuple(moves), winner) == (old, self.winner) or self.winner is None else "",
            info=self.info,
            comments={ply: text for ply, text in self.comments.items() if ply <= common},
            variations=variations,
        )

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write `.json`, or for Gomoku also `.sgf`, `.psq`, `.pos`, or `.txt` with moves such as `h8i9`.

        Only `.json` and `.sgf` keep variations and comments, and only `.json` keeps a transcript.
        """
        from griddojo_agents.replays.files import save_replay

        return save_replay(self, user_path(path))

    def _set(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def _positions_before_foul(self) -> Iterator[State]:
        yield (state := set_up(self.game, self.start))
        actions, passes = iter(self.actions), set(self.passes)
        for number in range(1, len(self.actions) + len(passes) + 1):
            before = state
            state = play_move(state, PASS, number) if number in passes else play_action(state, next(actions), number)
            if state.episodes.rng[0] != before.episodes.rng[0]:
                state = reshuffled(state, self.reshuffles.get(number), number)
            yield state

    def _is_foul(self, action: Any) -> bool:
        """Whether the game would end by a foul with this action. One that is neither that nor legal raises."""
        play_move(self.final, action, len(self.actions) + len(self.passes) + 1)
        return action != PASS and not legal_mask(self.final)[0, action]

    def _result(self) -> int | None:
        """What the board shows counts before what is claimed. Two passes at the end claim a draw."""
        if self.foul is not None:
            if not self._is_foul(self.foul):
                raise InputError(f"The foul, action {self.foul}, is no forbidden move.")
            return -int(self.final.position.to_play[0])
        if self.is_duel and self.final.terminated[0]:
            return int(self.final.position.winner[0])
        return 0 if self.winner is None and self.moves[-2:] == (PASS, PASS) else self.winner
