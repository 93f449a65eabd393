"""Other programs' files of Gomoku games and positions. `catalogue` lists them by their suffix."""
