"""Shares the prover's nodes among its searches, so that none can keep another from a quick win."""

from typing import NamedTuple, TypeAlias

from griddojo_agents.baselines.gomoku.position.workspace import Workspace
from griddojo_agents.baselines.gomoku.prover.tables import INFINITY, Tables
from griddojo_agents.baselines.gomoku.prover.vcf import EVERY_FOUR, wins_by_fours
from griddojo_agents.baselines.gomoku.prover.vct import ALL, LIKELY, NEAR, UNBOUNDED, wins_by_threats

_FIRST_TURN_NODES = 2000
_SHORTENING_NODES = 3000


class Search(NamedTuple):
    """A search for a VCT of some breadth, or with None for a VCF, in which the attacker has this many moves."""

    breadth: int | None
    moves: int = UNBOUNDED


#: Queues of searches. The queues take turns, and in each a search begins when the one before it has failed.
Plan: TypeAlias = tuple[tuple[Search, ...], ...]

FOURS, LIKELY_THREATS, ALL_THREATS = Search(None), Search(LIKELY), Search(ALL)
SHORT_WINS = tuple(Search(NEAR, moves) for moves in (3, 4, 5))
LONGER_WINS = tuple(Search(NEAR, moves) for moves in (6, 7, 8))
LIKELY_SHORT_WINS = tuple(Search(LIKELY, moves) for moves in (5, 7, 10))

#: For each method, a plan that fails only if there is no such win.
COMPLETE: dict[str, Plan] = {
    "vcf": ((FOURS,),),
    "vct": ((FOURS,), (*SHORT_WINS, *LONGER_WINS), LIKELY_SHORT_WINS, (LIKELY_THREATS, ALL_THREATS)),
}
#: Plans that find nearly all wins, and soon fail where there is none: for the attacker's turn, and the defender's.
QUICK_ATTACK: Plan = ((FOURS,), SHORT_WINS, (LIKELY_THREATS,))
QUICK_DEFENCE: Plan = ((LIKELY_THREATS,), SHORT_WINS)


def attacker_wins(w: Workspace, t: Tables, plan: Plan, node_limit: int, *, attacking: bool = True) -> bool | None:
    """Whether the plan proves a win in the loaded position, or None if `stop` or the limit on `w.nodes` comes first.

    `attacking` says that the attacker is to move. Its winning move is then left in `w.pv[0, 0]`. A turn has twice the
    nodes of the queue's last one, and the tables let a search go on from where it was.
    """
    queues, nodes = [list(queue) for queue in plan], _FIRST_TURN_NODES
    while queues := [queue for queue in queues if queue]:
        for queue in queues:
            w["node_limit"] = node_limit if len(queues) == 1 else min(node_limit, int(w["nodes"]) + nodes)
            while queue and (wins := _run(w, t, queue[0], attacking, node_limit)) is not None:
                if wins or queue.pop(0) == ALL_THREATS:
                    return wins
            if w["stop"][0] or w["nodes"] >= node_limit:
                return None
        nodes *= 2
    return False


def _run(w: Workspace, t: Tables, search: Search, attacking: bool, node_limit: int) -> bool | None:
    """Whether this search proves the attacker's win, or None if it is stopped."""
    if search.breadth is None:
        mover_succeeds = _wins_by_few_fours(w, t, node_limit)
    else:
        mover_succeeds = wins_by_threats(w, t, attacking, search.breadth, search.moves, INFINITY, INFINITY)
    is_stopped = not mover_succeeds and (w["stop"][0] or w["nodes"] >= w["node_limit"])
    return None if is_stopped else mover_succeeds == attacking


def _wins_by_few_fours(w: Workspace, t: Tables, node_limit: int) -> bool:
    """Whether there is a VCF. The move that it leaves begins as short a one as a little more search finds."""
    if not wins_by_fours(w, t, UNBOUNDED, EVERY_FOUR):
        return False
    cell, w["node_limit"] = w["pv"][0, 0], min(node_limit, w["nodes"] + _SHORTENING_NODES)
    for fours in range(UNBOUNDED):
        if wins_by_fours(w, t, fours, EVERY_FOUR):
            return True
        if w["stop"][0] or w["nodes"] >= w["node_limit"]:
            break
    w["pv"][0, 0] = cell
    return True
