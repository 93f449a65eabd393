"""A replay: one game, with its variations and comments, and the forms in which it is saved."""

import dataclasses
import functools
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.catalogue import find_game_type
from griddojo.core.errors import Message, check_choice, check_int, check_names
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.folders import atomic_path
from griddojo.files.paths import user_path
from griddojo.files.records import PASS, Record, Variation
from griddojo_agents.agent.titles import agent_titles
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.replays.playing import Setup, play_action, play_move, reshuffled, set_up, setup_of
from griddojo_agents.replays.stored import MAX_ACTIONS, StoredReplay, StoredVariation
from griddojo_agents.replays.variations import checked_comments, checked_variations, lineage
from griddojo_agents.runtime.documents import write_text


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
            raise InputError(
                "players is a list of {sides} for {name}, not {players!r}.",
                sides=sides,
                name=self.game.name,
                players=self.players,
            )
        if self.winner not in ((None, 0, 1, -1) if self.is_duel else (None,)):
            raise InputError(
                "winner is for a game of two sides: 1 for the first, -1 for the second or 0, not {winner!r}.",
                winner=self.winner,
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
                    "In {game}, an entry in the transcript cannot have side {side}.",
                    game=Message(self.game.title()),
                    side=exchange.side,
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
        """The `ending`, and for one player the number of its whole moves, as in "solved at move 6" or "at pair 6"."""
        return self.ending if self.is_duel else f"{self.ending} at {self.game.move_name} {len(self.move_ends) - 1}"

    @functools.cached_property
    def move_ends(self) -> tuple[int, ...]:
        """How many of `moves` make 0, 1, 2 and so on whole moves. A pair in Lianliankan takes two clicks."""
        positions = enumerate(self.positions())
        return tuple(count for count, state in positions if not count or self.game.completed_move(state.position))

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
        path = user_path(path)
        suffix = check_choice("file type", path.suffix.lower(), replay_suffixes(self.game))
        write = None if suffix == ".json" else self.game.record_formats[suffix].format
        content = write(record_of(self)) if write else format_json(self)
        if isinstance(content, str):
            return write_text(path, content)
        with atomic_path(path) as partial:
            partial.write_bytes(content)
        return path

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from griddojo_agents.replays.slider import slider_html

        titles = agent_titles(self.players)
        players = " against ".join(titles[name] for name in self.players) or self.game.title()
        return slider_html(f"{players}: {self.outcome}", self.positions(), self.move_ends, self.comments)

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
                raise InputError("The foul, action {foul}, is no forbidden move.", foul=self.foul)
            return -int(self.final.position.to_play[0])
        if self.is_duel and self.final.terminated[0]:
            return int(self.final.position.winner[0])
        return 0 if self.winner is None and self.moves[-2:] == (PASS, PASS) else self.winner


def replay_suffixes(game: Game | type[Game]) -> list[str]:
    """The kinds of file that a replay of this game can be saved as."""
    return [".json", *(suffix for suffix, form in game.record_formats.items() if form.format)]


def record_of(replay: Replay) -> Record:
    """What a notation's `format` writes. A start that is set up becomes its board and the side to move."""
    start: Mapping[str, Any] = {}
    if replay.start:
        first = set_up(replay.game, replay.start)
        start = {"board": first.board[0].tolist(), "to_play": int(first.position.to_play[0])}
    facts = (replay.players, replay.winner, replay.note, start, replay.comments, replay.variations, replay.info)
    return Record(replay.game.options(), replay.moves, *facts)


def format_json(replay: Replay) -> str:
    """The text of a replay's `.json` file."""
    game = replay.game
    implied = [(name, game.default_options()[name]) for name in game.added_options]
    return StoredReplay(
        game=game.name,
        options=_portable(type(game), dict(each for each in game.options().items() if each not in implied)),
        players=list(replay.players),
        start=dict(replay.start),
        opening=replay.opening,
        actions=list(replay.actions),
        reshuffles=_with_text_keys(replay.reshuffles),
        winner=next(name for name, winner in _winners(type(game)).items() if winner == replay.winner),
        note=replay.note,
        info=dict(replay.info),
        passes=list(replay.passes),
        foul=replay.foul,
        comments=_with_text_keys(replay.comments),
        variations=[
            StoredVariation(parent=parent, branch=branch, moves=list(moves), comments=_with_text_keys(comments))
            for parent, branch, moves, comments in replay.variations
        ],
        transcript=list(replay.transcript),
    ).text()


def parse_json(text: str, given: Mapping[str, Any]) -> Replay:
    """The replay in the text of a `.json` file. Of the caller's options, only those on how it is shown count."""
    stored = StoredReplay.parse(text)
    game_type = find_game_type(stored.game)
    check_names("option", stored.options, game_type.option_names())
    if stored.winner not in (winners := _winners(game_type)):
        choices = " or ".join(map(repr, filter(None, winners)))
        raise InputError("The entry winner is wrong: it must be {choices}.", choices=choices)
    return Replay(
        game=make_game(game_type, _portable(game_type, stored.options), given),
        start=stored.start,
        actions=tuple(stored.actions),
        reshuffles={key: board for key, board in _with_number_keys(stored.reshuffles).items() if isinstance(key, int)},
        players=tuple(stored.players),
        opening=stored.opening,
        winner=winners[stored.winner],
        note=stored.note,
        info=stored.info,
        passes=tuple(stored.passes),
        foul=stored.foul,
        comments=_with_number_keys(stored.comments),
        variations=tuple(
            Variation(each.parent, each.branch, tuple(each.moves), _with_number_keys(each.comments))
            for each in stored.variations
        ),
        transcript=tuple(stored.transcript),
    )


def make_game(game_type: type[Game], options: Mapping[str, Any], given: Mapping[str, Any]) -> Game:
    """The game of a file's options, and of those of the caller's that change how it is shown."""
    return game_type(**{**options, **{name: given[name] for name in game_type.cosmetic_options if name in given}})


def _portable(game_type: type[Game], options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that change no rule and mean nothing elsewhere: the observation, and a picture's path."""
    return game_type.portable({name: value for name, value in options.items() if name != "observation"})


def _winners(game_type: type[Game]) -> dict[Any, int | None]:
    return {**(game_type.sides() if issubclass(game_type, TwoSidedGame) else {}), "draw": 0, None: None}


def _with_text_keys(by_move: Mapping[int, Any]) -> dict[str, Any]:
    return {str(number): value for number, value in by_move.items()}


def _with_number_keys(by_move: Mapping[str, Any]) -> dict[Any, Any]:
    return {int(key) if key.isdecimal() and len(key) < 9 else key: value for key, value in by_move.items()}
