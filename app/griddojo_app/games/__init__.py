"""The games as people play them, with no drawing in them, so that any front end can share them."""

GAMES = ("lianliankan", "puzzle", "gomoku")
