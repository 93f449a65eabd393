import numpy as np
import pytest

from checks import soak
from helpers import make


@pytest.mark.parametrize("name", soak.SOAKS)
def test_a_short_soak_passes_and_a_changed_cell_would_not(name):
    assert "no violation" in soak.soak(name, steps=400_000, threads=2)
    holds, options = soak.SOAKS[name]
    env = make(f"griddojo/{name}", observation="board", **options)
    before, info = env.reset(seed=0)
    after, reward, terminated, _, info = env.step(action := int(info["action_mask"].argmax()))
    step = soak.Step(before, action, after, info["action_mask"], reward, terminated, False)
    assert holds(step)
    after[-1, -1] = np.int8(after[-1, -1] != 1)
    assert not holds(step)
