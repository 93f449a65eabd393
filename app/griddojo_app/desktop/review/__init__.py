"""Looking back at a game, of any of the three: its replay and its review."""
