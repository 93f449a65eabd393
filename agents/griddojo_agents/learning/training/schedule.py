"""Where a run stands: in which phase, and how far into it. Learning rates and validations follow from that."""

import bisect
from typing import Any

from griddojo_agents.learning.stored.recipes import Recipe

_PARTS = 40  # of a run's minutes


class Schedule:
    """A run with `minutes` notes its steps whenever a part of the time is over, and only those notes steer it.

    They end up in its recipe as its `pace`, so that recipe gives the same run again at any speed. Without a pace,
    progress is the share of the steps.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._minutes = recipe, recipe.minutes
        self.seconds = self._last_note = 0.0  # of training, without compiling
        warm = recipe.imitation.steps if len(recipe.algorithms) > 1 else 0
        #: For the warm start, and then for the main phase. A length is None while it is open.
        self._lengths = [None if 0 < warm < 1 else int(warm), recipe.steps or None]
        paces = recipe.imitation.pace, recipe.pace
        self._paces = [
            [*pace] if pace[-1:] == [length] else [] for pace, length in zip(paces, self._lengths, strict=True)
        ]
        self._parts = [*map(len, self._paces)]
        if recipe.minutes:
            first = min(max(1, round(warm * _PARTS)), _PARTS - 1) if 0 < warm < 1 else self._parts[0]
            self._parts = [first, max(1, _PARTS - first)]

    def is_over(self, steps: int) -> bool:
        """Whether the run has nothing left to train."""
        warm, main = self._lengths
        return warm is not None and main is not None and steps >= warm + main

    def phase(self, steps: int) -> tuple[int, float]:
        """The number of the algorithm that is at work, and the share of its phase that is done."""
        phase, done = self._place(steps)
        number = phase * (len(self.recipe.algorithms) - 1)
        if parts := self._parts[phase]:
            return number, min(1, (bisect.bisect(self._paces[phase], done) + 0.5) / parts) if done else 0
        return number, min(1, done / (self._lengths[phase] or 1))

    def passed(self, steps: int, marks: int) -> int:
        """How many of so many evenly spread marks the run has passed. The last is at its end."""
        if not self._parts[1]:
            return steps * marks // self.recipe.total_steps
        phase, done = self._place(steps)
        return (phase * self._parts[0] + bisect.bisect(self._paces[phase], done)) * marks // sum(self._parts)

    def note(self, before: int, steps: int, seconds: float) -> None:
        """An iteration has led from `before` to `steps`. What is left of the time is shared among the parts left."""
        self.seconds += seconds
        phase, done = self._place(before)
        if self._lengths[phase] is not None:
            self._last_note = self.seconds
            return
        pace, done = self._paces[phase], done + steps - before
        while len(pace) < self._parts[phase]:
            left = sum(self._parts[phase:]) - len(pace)
            due = self._last_note + (60 * self._minutes - self._last_note) / left
            if self.seconds < due:
                return
            pace.append(done)
            self._last_note = due
        self._lengths[phase] = done
        self.recipe = self._settled()

    def get_state(self) -> dict[str, Any]:
        """What the recipe does not hold yet."""
        return {"minutes": self._minutes, "seconds": [self.seconds, self._last_note], "paces": self._paces}

    def set_state(self, state: dict[str, Any], steps: int) -> None:
        """Go on from what `get_state` gave. If the minutes have changed, the main phase's pace is laid out anew."""
        self.seconds, self._last_note = map(float, state["seconds"])
        for phase in (phase for phase, length in enumerate(self._lengths) if length is None):
            pace = self._paces[phase] = [int(done) for done in state["paces"][phase]][: self._parts[phase]]
            if phase and self._lengths[0] is not None and state["minutes"] != self._minutes:
                over = int(sum(self._parts) * self.seconds / (60 * self._minutes)) - self._parts[0]
                pace[:] = [self._place(steps)[1]] * min(max(0, over), self._parts[1] - 1)
                self._last_note = self.seconds
            if len(pace) == self._parts[phase]:
                self._lengths[phase] = pace[-1]
        self.recipe = self._settled()

    def _place(self, steps: int) -> tuple[int, int]:
        """The phase, and the steps into it."""
        warm = self._lengths[0]
        return (0, steps) if warm is None or steps < warm else (1, steps - warm)

    def _settled(self) -> Recipe:
        """The recipe with the steps and the pace of each phase that is over."""
        (warm, main), recipe = self._lengths, self.recipe
        if warm and warm != recipe.imitation.steps:
            imitation = recipe.imitation.model_copy(update={"steps": warm, "pace": self._paces[0]})
            recipe = recipe.model_copy(update={"imitation": imitation})
        if main and recipe.minutes:
            recipe = recipe.model_copy(update={"steps": main, "minutes": 0, "pace": self._paces[1]})
        return recipe


def round_step(every: int | str, before: int, steps: int) -> int | None:
    """The last step after `before` whose weights are kept. With "auto" those are 1, 2 and 5 times a power of 10."""
    if isinstance(every, int):
        last = every and steps // every * every
    else:
        power = 10 ** (len(str(steps)) - 1)
        last = max(each * power for each in (1, 2, 5) if each * power <= steps)
    return last if last > before else None
