"""Checks that 90% of the Gomoku moves called a mistake or a blunder lose at least half as much with 50 times the nodes.

    python scripts/checks/accusations.py --games 100 --workers 2

The games are between sparring levels of all strengths, on 15x15 under each rule in turn. `--share 0.2` checks a fifth
of the accused moves. Each game's findings are kept in `--keep`, so a later run goes on from them. A change to the
engine or to the grader starts afresh.
"""

import functools
import hashlib
import shelve
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from griddojo.gomoku import GomokuEnv
from griddojo.gomoku.rules import RULES
from griddojo_agents import Judge, Replay, make_agent
from griddojo_agents.agent.grader import BLUNDER, MISTAKE
from griddojo_agents.baselines import gomoku
from griddojo_agents.baselines.gomoku.sparring import SKILLS
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import open_pool

FACTOR, LEAST_SHARE = 50, 0.9


def play(seed: int) -> Replay:
    """Black's level goes through them all in turn, and White's is drawn."""
    levels = 1 + seed % len(SKILLS), np.random.default_rng(seed).integers(1, len(SKILLS) + 1)
    env = GomokuEnv(size=15, rule=RULES[(seed + seed // len(SKILLS)) % len(RULES)], opponent=None)
    players, (observation, _) = [make_agent(f"sparring:{level}", env, seed) for level in levels], env.reset(seed=seed)
    start, actions, is_over = env.get_state(), list[int](), False
    while not is_over:
        actions.append(players[len(actions) % 2].act(observation, env.action_masks()))
        observation, _, is_over, _, _ = env.step(actions[-1])
    return Replay.of(start, actions)


def examine(seed: int, share: float, nodes: int | None) -> dict[str, Any]:
    """One game's verdicts, the CPU time of its review, and a line for each accusation that holds or fails."""
    replay, rng, lines = play(seed), np.random.default_rng(seed), {True: list[str](), False: list[str]()}
    with Judge(replay.game, nodes=nodes) as usual:
        started, moves = time.process_time(), usual.review(replay)
        seconds, states = time.process_time() - started, list(replay.states())
    with Judge(replay.game, nodes=FACTOR * usual.grader.nodes, remember=True) as deep:
        for move in moves:
            if move.verdict in (MISTAKE, BLUNDER) and rng.random() < share:
                found = deep.grade(states[move.index], [move.action], best=False)
                lines[bool(found.loss[0] >= move.loss / 2)].append(
                    f"{replay.game.options()['rule']} {replay.game.format_moves(replay.actions[: move.index + 1])}: "
                    f"{move.verdict}, {move.before:.2f} to {move.after:.2f}, "
                    f"and deeper {found.before[0]:.2f} to {found.after[0]:.2f}"
                )
    verdicts = Counter(move.verdict for move in moves)
    return {"verdicts": verdicts, "seconds": seconds, "held": lines[True], "failed": lines[False]}


def main(
    games: int = 100,
    seed: Annotated[int, typer.Option(help="The first game's. The grader was tuned on those below 100.")] = 100,
    share: float = 1,
    nodes: Annotated[int | None, typer.Option(help="Those of the review, unless it has its default.")] = None,
    workers: int = 1,
    keep: Annotated[Path, typer.Option(help="The folder for the findings.")] = Path("runs/review"),
) -> None:
    files = sorted(path for path in Path(gomoku.__file__).parent.rglob("*.*") if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files if path.suffix != ".pyc")).hexdigest()[:12]
    keep.mkdir(parents=True, exist_ok=True)
    with shelve.open(keep / f"accusations-{share}-{nodes}-{digest}") as kept:
        seeds = range(seed, seed + games)
        missing = [each for each in seeds if str(each) not in kept]
        with open_pool(workers) as pool, progress_bar("Checking", len(missing), show=True) as update:
            jobs = pool.map(functools.partial(examine, share=share, nodes=nodes), missing)
            for done, (index, findings) in enumerate(jobs, 1):
                kept[str(missing[index])] = findings
                update(done)
        found = [kept[str(each)] for each in seeds]
    held, failed = ([line for game in found for line in game[name]] for name in ("held", "failed"))
    verdicts, checked = sum((game["verdicts"] for game in found), Counter[str]()), len(held) + len(failed)
    seconds = sum(game["seconds"] for game in found) / verdicts.total()
    print(*failed, f"{verdicts.total():,} moves, in {seconds:.2f} CPU s each: {dict(verdicts.most_common())}", sep="\n")
    print(f"{len(held)} of {checked} accusations hold: {len(held) / max(checked, 1):.1%}")
    raise typer.Exit(len(held) < LEAST_SHARE * checked)


if __name__ == "__main__":
    typer.run(main)
