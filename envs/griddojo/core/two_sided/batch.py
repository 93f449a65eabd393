"""Boards of a game of two sides, on which an opponent answers each move."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from griddojo.core.agent_calls import (
    CanActSeeded,
    CanNoteOpening,
    get_actions,
    is_thread_safe,
    move_seeds,
    offers,
    start_episode,
    takes_planes,
    tell_opening,
)
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.env import single_env
from griddojo.core.errors import IllegalActionError, check_names
from griddojo.core.hooks import RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.starts import START_OPTIONS, GivenBoards
from griddojo.core.state import take
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, NO_REPLY, RESIGN, StepOutput
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.core.two_sided.hooks import BOTH, RANDOM
from griddojo.core.two_sided.opponents import OpponentMix


class TwoSidedBatch(Batch):
    """Boards whose games each have an opponent, unless the agent plays both sides.

    A game keeps the mix of opponents that was in force when it began. Mixes are numbered in the order that they
    were set, and dropped when no game uses them any more.

    A reset cannot report the end of a game. So if an opponent forfeits before the agent has acted, its board stays
    as it is, with the opponent to move, and the agent's next action wins without being played.
    """

    option_names = (*Batch.option_names, "opponent")
    game: TwoSidedGame

    def __init__(self, game: TwoSidedGame, size: int, **options: Any) -> None:
        opponent = options.pop("opponent", game.default_opponent)
        super().__init__(game, size, **options)
        self._mixes: dict[int, OpponentMix | None] = {}
        self._newest = -1
        self._mix_of = np.zeros(self.size, np.int64)
        self._level_seeds = np.zeros(self.size, np.uint64)  # for an opponent's first move on a level, until made
        self._holds_forfeits = False
        #: How many games the opponents have forfeited on each board so far.
        self.opponent_forfeits = np.zeros(self.size, np.int64)
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        """Change who answers in the games that begin from now on. None leaves both sides to the agent."""
        make_env = functools.partial(single_env, self.game, observation_keys=self.observation_keys)
        mix = None if opponent is None else OpponentMix(opponent, make_env)
        self._newest += 1
        self._mixes[self._newest] = mix
        self._drop_unused_mixes()
        self._update_rules({})

    def set_difficulty(self, **difficulty: Any) -> None:
        """As for any batch, and `opponent` is taken too. If a value is refused, nothing changes."""
        check_names("difficulty setting", difficulty, [*self.game.dealing_fields, *START_OPTIONS, "opponent"])
        dealing = {name: value for name, value in difficulty.items() if name != "opponent"}
        before = dict(vars(self))
        self._update_rules(dealing)
        if "opponent" in difficulty:
            try:
                self.set_opponent(difficulty["opponent"])
            except BaseException:
                vars(self).update(before)
                raise

    def reset(self, boards: Array, seeds: Any = None, starts: Any = None) -> StepOutput:
        mix = self._mixes[self._newest]
        for agent in mix.agents if mix and starts else ():
            for start in filter(None, starts) if offers(agent, CanNoteOpening) else ():
                self.game.checked_start(start, self._rules)
                tell_opening(agent, self.game, start)
        return super().reset(boards, seeds, starts)

    def opponent_numbers(self) -> Array:
        """For each board, its opponent's place in the list that was set last."""
        mix = self._mixes[self._newest]
        return np.zeros(self.size, np.int64) if mix is None else mix.pick(self.position.opponent_seed)

    def close(self) -> None:
        """Also close the opponents that were made from names."""
        super().close()
        for mix in filter(None, self._mixes.values()):
            mix.close()

    def _update_rules(self, difficulty: dict[str, Any]) -> None:
        super().set_difficulty(**difficulty)
        if self._mixes[self._newest] is None:
            self._rules = self._rules._replace(seat=BOTH)

    def _drop_unused_mixes(self) -> None:
        used = {self._newest, *(np.unique(self._mix_of).tolist() if self.started else ())}
        for number in self._mixes.keys() - used:
            if mix := self._mixes.pop(number):
                mix.close()
        if len(self._mixes) == 1:
            self._mix_of[:] = self._newest

    def _begin(self, boards: Array) -> None:
        """A level fixes a random colour and the opponent's first move. On a given board the agent is to move."""
        if self.levels is None:
            return super()._begin(boards)
        position, is_given = self.position, isinstance(self.levels, GivenBoards)
        seats, seeds = position.seat[boards], position.opponent_seed[boards]
        super()._begin(boards)
        if self._rules.seat == RANDOM:
            position.seat[boards] = position.to_play[boards] if is_given else seats
        self._level_seeds[boards] = seeds * (position.seat[boards] == -position.to_play[boards])

    def _fit_to_players(self) -> None:
        """A state from self-play gives the agent the side to move. Games meet the newest mix."""
        position = self.position
        self._mix_of[:] = self._newest
        if self._mixes[self._newest] is None:
            position.seat[:] = BOTH
        else:
            np.copyto(position.seat, position.to_play, where=position.seat == BOTH)

    def _check_shown(self, positions: Iterable[Any]) -> None:
        for position in positions if self.game.observation == "board" else ():
            self.game.check_board_shows_turn(position)

    def _play(self, replying: bool, boards: Array, actions: Array, out: StepOutput) -> int:
        if replying or not self._holds_forfeits:
            return super()._play(replying, boards, actions, out)
        won = self._awaiting()[boards] & ((actions >= 0) & (actions < self.game.num_actions) | (actions == RESIGN))
        if (refused := super()._play(False, boards, np.where(won, RESIGN, actions), out)) < 0:
            # It is the side to move that has resigned, and so the kernel has reported the opponent's result.
            out.reward[won] *= -1
            out.flags[IS_ILLEGAL, won], out.flags[IS_SUCCESS, won] = False, True
            self.episodes.status[boards[won]] = SUCCEEDED
            self._holds_forfeits = bool(np.delete(self._awaiting(), boards).any())
        return refused

    def _awaiting(self) -> Array:
        """For each board, whether its opponent is to move."""
        return (self.position.seat == -self.position.to_play) & (self.episodes.status == RUNNING)

    def _respond(self, boards: Array, out: StepOutput, *, is_step: bool = False) -> None:
        if len(self._mixes) > 1:
            self._mix_of[boards[self.episodes.steps[boards] == 0]] = self._newest
            self._drop_unused_mixes()
        elif self._mixes[self._newest] is None:
            return
        waiting = self._awaiting()[boards]
        if self.spectator is not None and waiting[boards == 0].any():
            self.spectator.show(self._snapshot(self.all[:1]))
        try:
            for agent, meets in self._opponents_of(boards):
                if not offers(agent, CanActSeeded):
                    for i in boards[meets & (self.episodes.steps[boards] == 0)]:
                        start_episode(agent, self.position.opponent_seed[i])
                if len(rows := np.flatnonzero(waiting & meets)):
                    self._reply(agent, boards, out, rows, is_step)
                    waiting[rows] = False
        except BaseException:
            # Otherwise the agent's next action would be played in the opponent's place.
            self.episodes.status[boards[waiting]] = TRUNCATED
            raise

    def _opponents_of(self, boards: Array) -> Iterator[tuple[Any, Array]]:
        """Each opponent once, with a flag for each of `boards` that says whether it plays there."""
        found: dict[int, tuple[Any, Array]] = {}
        for number, mix in self._mixes.items():
            if mix is not None:
                current = self._mix_of[boards] == number
                picks = mix.pick(self.position.opponent_seed[boards]) if len(mix.agents) > 1 else 0
                for index, agent in enumerate(mix.agents):
                    _, earlier = found.get(id(agent), (agent, False))
                    found[id(agent)] = agent, earlier | (current & (picks == index))
        return iter(found.values())

    def _reply(self, agent: Any, boards: Array, out: StepOutput, rows: Array, is_step: bool) -> None:
        """A board that awaits a reply is reported as the opponent sees it, so `out` has all that it needs."""
        seeds = move_seeds(self.position.opponent_seed ^ self.episodes.rng, self.episodes.steps)[boards[rows]]
        if self.levels is not None:
            fixed, self._level_seeds[boards[rows]] = self._level_seeds[boards[rows]], 0
            np.copyto(seeds, fixed, where=fixed != 0)
        actions = np.full(len(boards), NO_REPLY)

        def think(part: slice = slice(None)) -> None:
            written, masks = out.observation.take(rows[part], axis=0), out.mask.take(rows[part], axis=0).view(np.bool_)
            if takes_planes(agent):
                observations = written.reshape(-1, *self.game.observations.kernel_shape)
            else:
                position, status = take(self.position, boards[rows[part]]), self.episodes.status[boards[rows[part]]]
                observations = self.keyed(self.game.observations.of(written, position, status), masks)
            actions[rows[part]] = get_actions(agent, observations, masks, seeds[part])

        if self.spectator is not None:
            self.spectator.wait_for(think)
        elif is_thread_safe(agent):
            self.threads.map(think, len(rows))
        else:
            think()
        if (resigned := actions == RESIGN).any():
            self.opponent_forfeits[boards[resigned]] += 1
            held = resigned & (self.episodes.steps[boards] == 0) if is_step else resigned
            actions[held] = NO_REPLY
            self._holds_forfeits |= bool(held.any())
        if (refused := self._play(True, boards, actions, out)) >= 0:
            raise IllegalActionError(f"The opponent chose action {actions[refused]}, which its mask does not offer.")
