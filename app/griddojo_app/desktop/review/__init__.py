"""The review of a finished game, of any of the three."""
