"""Turns a game so that its tiles fall down, which is how `lookahead` and the `links` network know it."""

from griddojo.lianliankan import Lianliankan

# To the right where the halves may be unequal, since an odd middle line belongs to the right or the lower one.
_TURNS = {"left": 1, "up": 2, "right": 3, "split-horizontal": 3, "gather-horizontal": 3}


def upright(game: Lianliankan) -> tuple[int, Lianliankan]:
    """The number of quarter turns to the left, and the same rules on the turned board."""
    if not (turns := _TURNS.get(game.gravity, 0)):
        return 0, game
    rows, cols = game.shape[::-1] if turns % 2 else game.shape
    gravity = game.gravity.replace("horizontal", "vertical") if "-" in game.gravity else "down"
    others = {name: getattr(game, name) for name in ("kinds", "border", "shuffles", "mask")}
    return turns, Lianliankan(rows=rows, cols=cols, gravity=gravity, **others)
