"""Illegal actions, the step limit, masks and autoreset, written once for all games.

The functions here are templates. `specialise` copies them with the names from `griddojo.core.hooks` bound
to one game's functions, and compiles the copies, so that a step of a whole batch is one call with the
rules inlined. (Passing the hooks as arguments, or in a closure, would defeat Numba's disk cache.)

`boards` lists the boards to act on. Row `row` of `actions` and of the report is board `boards[row]`.
"""

import functools
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from griddojo.core import hooks
from griddojo.core.arrays import Array
from griddojo.core.hooks import (
    FINISHED,
    RUNNING,
    SUCCEEDED,
    TRUNCATED,
    awaits_reply,
    deal,
    forfeit,
    is_legal,
    penalty,
    play,
    take_seats,
    time_out,
    write_board,
    write_mask,
    write_planes,
)
from griddojo.core.intrinsics import fill_bytes
from griddojo.core.jit import inline, kernel, subroutine

ILLEGAL_ACTION_MODES = ("penalize", "terminate", "raise")
PENALIZE, TERMINATE, RAISE = range(3)

# What `step` does with a board whose episode is over.
REFUSE, RESTART, LEAVE = range(3)

#: Among an opponent's actions, it leaves the board and its row of the report as they are.
NO_REPLY = -(2**62) + 1
#: The action of an agent that has forfeited. It ends the game as `illegal_action="terminate"` would.
RESIGN = NO_REPLY + 1

_NO_SIGN = 2**31 - 1  # an index that cannot be negative spares each access a test for that
# The rows of `StepOutput.flags`.
IS_TERMINATED, IS_TRUNCATED, IS_ILLEGAL, IS_SUCCESS = range(4)


class Episodes(NamedTuple):
    """What every game keeps for each board: its random generator, its step count and its status."""

    rng: Array  # uint64 (boards,)
    steps: Array  # int32 (boards,)
    status: Array  # int8 (boards,)


class StepConfig(NamedTuple):
    """The settings that `step` reads.

    `planes` says whether it writes the planes or the board, and `is_validated` that the caller has run `validate`.
    """

    max_steps: int
    on_illegal: int
    on_ended: int
    planes: bool
    num_actions: int
    is_validated: bool = False


class StepOutput(NamedTuple):
    """The arrays that the kernels report in, with a row for each board. `flags` has a column for each."""

    observation: Array  # int8 (rows, flat observation); with no columns, none is written
    mask: Array  # int8 (rows, actions); likewise
    reward: Array  # float64 (rows,)
    flags: Array  # bool (4, rows)


def _restart(rules: Any, position: Any, episodes: Episodes, i: int, dealing: bool) -> None:
    if dealing:
        deal(rules, position, i, episodes.rng)
    take_seats(rules, position, i, episodes.rng)
    episodes.steps[i] = 0
    episodes.status[i] = RUNNING


def _describe(rules: Any, position: Any, status: int, planes: bool, i: int, out: StepOutput, row: int) -> None:
    out.flags[IS_TERMINATED, row] = status >= FINISHED
    out.flags[IS_TRUNCATED, row] = status == TRUNCATED
    out.flags[IS_SUCCESS, row] = status == SUCCEEDED
    if out.observation.shape[1]:
        if planes:
            write_planes(rules, position, i, status >= FINISHED, out.observation[row])
        else:
            write_board(rules, position, i, status >= FINISHED, out.observation[row])
    if out.mask.shape[1]:
        if status >= FINISHED:
            fill_bytes(out.mask[row], 1)
        else:
            write_mask(rules, position, i, out.mask[row])


def _act(
    rules: Any, position: Any, episodes: Episodes, config: StepConfig, i: int, action: int, replying: bool
) -> tuple[float, bool]:
    """Play one action on a running board. Returns the agent's reward, and whether the action was legal."""
    legal = action != RESIGN and (replying or is_legal(rules, position, i, action))
    if legal:
        reward, status = play(rules, position, i, action, episodes.rng)
    elif config.on_illegal == TERMINATE or action == RESIGN:
        stalling = penalty(rules, position, i) * max(1, config.max_steps - episodes.steps[i])
        reward, status = forfeit(rules, position, i, stalling), FINISHED
    else:
        reward, status = penalty(rules, position, i), RUNNING
    if replying:
        reward, status, legal = 0.0 - reward, min(status, FINISHED) if legal else SUCCEEDED, True
    else:
        episodes.steps[i] += 1
    if status == RUNNING and episodes.steps[i] >= config.max_steps and not awaits_reply(rules, position, i):
        reward, status = time_out(rules, position, i, reward, legal), TRUNCATED
    episodes.status[i] = status
    return reward, legal


def begin(rules: Any, position: Any, episodes: Episodes, boards: Array, dealing: bool) -> None:
    """Start new episodes: from a deal, or from what the caller has put in `position`."""
    for i in boards:
        _restart(rules, position, episodes, i, dealing)


def look(rules: Any, position: Any, episodes: Episodes, planes: bool, boards: Array, out: StepOutput) -> None:
    """Report on the boards as they stand."""
    for row in range(len(boards)):
        out.reward[row] = 0.0
        out.flags[IS_ILLEGAL, row] = False
        _describe(rules, position, episodes.status[boards[row]], planes, boards[row], out, row)


def validate(
    rules: Any, position: Any, episodes: Episodes, config: StepConfig, replying: bool, boards: Array, actions: Array
) -> int:
    """The first row whose action must be refused, or -1."""
    strict = replying or config.on_illegal == RAISE
    if not strict and config.on_ended != REFUSE:  # only the range matters, and that check is vectorised
        signs = 0
        for row in range(len(actions)):
            signs |= actions[row] | config.num_actions - 1 - actions[row]
        if signs >= 0:
            return -1
    for row in range(len(boards)):
        i, action = boards[row] & _NO_SIGN, actions[row]
        if replying and action == NO_REPLY:
            continue
        if episodes.status[i] != RUNNING:
            if config.on_ended == REFUSE:
                return row
        elif not 0 <= action < config.num_actions:
            if action != RESIGN:
                return row
        elif strict and not is_legal(rules, position, i, action):
            return row
    return -1


def step(
    rules: Any,
    position: Any,
    episodes: Episodes,
    config: StepConfig,
    replying: bool,
    boards: Array,
    actions: Array,
    out: StepOutput,
) -> int:
    """Play one action on each board, and report. With `replying` they are the opponent's actions.

    Returns what `validate` does. If a row is refused, nothing has changed.
    """
    refused = -1 if config.is_validated else validate(rules, position, episodes, config, replying, boards, actions)
    if refused >= 0:
        return refused
    for row in range(len(boards)):
        if replying and actions[row] == NO_REPLY:
            continue
        i = boards[row] & _NO_SIGN
        reward, legal = 0.0, True
        if episodes.status[i] == RUNNING:
            reward, legal = _act(rules, position, episodes, config, i, actions[row], replying)
        elif config.on_ended == RESTART:
            _restart(rules, position, episodes, i, True)
        out.reward[row] = reward
        out.flags[IS_ILLEGAL, row] = not legal
        _describe(rules, position, episodes.status[i], config.planes, i, out, row)
    return -1


class Kernels(NamedTuple):
    """One game's compiled copies of this module's functions of the same names."""

    begin: Callable[..., None]
    look: Callable[..., None]
    validate: Callable[..., int]
    step: Callable[..., int]


def specialise(dynamics: ModuleType, defaults: ModuleType = hooks) -> Kernels:
    """The kernels of the game whose hooks `dynamics` defines. Those that it leaves out come from `defaults`."""
    names = dict(globals())
    for name, hook in vars(hooks).items():
        if getattr(hook, "__module__", None) == hooks.__name__:
            names[name] = getattr(dynamics, name, getattr(defaults, name, hook))
    entry_point = functools.partial(kernel, module=dynamics.__name__)
    templates: list[tuple[Any, Callable[[Any], Any]]] = [
        (_restart, subroutine),
        (_describe, inline),
        (_act, inline),
        (begin, entry_point),
        (look, entry_point),
        (validate, entry_point),
        (step, entry_point),
    ]
    for template, compile_as in templates:
        copy = FunctionType(template.__code__, names)
        copy.__qualname__ = f"{dynamics.__name__}.{template.__name__}"
        names[template.__name__] = compile_as(copy)
    return Kernels._make(names[name] for name in Kernels._fields)
