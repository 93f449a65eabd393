"""How a review marks mistakes."""

from griddojo_agents.agent.grader import BLUNDER, INACCURACY, MISTAKE, SLOW
from griddojo_app.looks.palette import GOLD

#: The sign that follows each kind of mistake, and its colour.
SIGNS = {
    SLOW: ("\N{HORIZONTAL ELLIPSIS}", (146, 104, 208)),
    INACCURACY: ("?!", GOLD),
    MISTAKE: ("?", (236, 120, 28)),
    BLUNDER: ("??", (222, 52, 52)),
}
