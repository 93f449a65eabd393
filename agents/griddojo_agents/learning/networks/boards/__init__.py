"""Networks that read any game's planes or pixels, and the one for the puzzle's slides."""
